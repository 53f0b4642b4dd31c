"""Hoeffding's inequality, the form that forgets its factor 2, and a step of its proof."""

import numpy as np
import sympy as sp
from scipy import stats

import rvtheory as rv

n, t = sp.symbols("n t", positive=True)
low, high = sp.symbols("low high")


@rv.high_probability(
    bound=t,
    strict=True,
    probability=2 * sp.exp(-2 * n * t**2),
    assumptions=[low >= 0, high <= 1],
    instances=[
        rv.Instance("two-coins", rv.Finite([0, 1]), n=2, t=0.5),
        rv.Instance("uniform", stats.uniform(), n=50, t=0.15),
    ],
    search={"t": (0.01, 1.0)},
)
def hoeffding(x: np.ndarray, mean: float) -> float:
    """The mean of n draws from [0, 1] is off by t or more with probability at most 2·exp(−2nt²)."""
    return abs(x.mean() - mean)


# Two fair coins agree half of the time, and are then off by 1/2. But exp(−1) is 0.368.
without_factor_2 = hoeffding.restate(
    name="hoeffding.without-factor-2",
    statement="The mean of n draws from [0, 1] is off by t or more with probability at most exp(−2nt²).",
    probability=sp.exp(-2 * n * t**2),
    holds=False,
)

s = sp.Symbol("s", positive=True)


@rv.symbolic(name="hoeffding.exponent")
def exponent() -> dict[str, sp.Basic]:
    """Markov's inequality and Hoeffding's lemma bound one tail by exp(s²/8n − st). The best s is 4nt."""
    chernoff = s**2 / (8 * n) - s * t
    return {
        "reached": sp.Eq(chernoff.subs(s, 4 * n * t), -2 * n * t**2),
        "never beaten": chernoff >= -2 * n * t**2,
    }


@rv.symbolic(name="hoeffding.exponent.at-2nt", holds=False)
def at_2nt() -> sp.Basic:
    """Taking s = 2nt does as well."""
    return (s**2 / (8 * n) - s * t).subs(s, 2 * n * t) <= -2 * n * t**2
