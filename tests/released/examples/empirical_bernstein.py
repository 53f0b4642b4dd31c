"""The empirical Bernstein bound, and why it needs its term in 1/n.

The statement is Theorem 4 of Maurer and Pontil, "Empirical Bernstein bounds and sample variance
penalization" (2009).
"""

import numpy as np
import sympy as sp
from scipy import stats

import rvtheory as rv

n, delta, low, high, gap, V = sp.symbols("n delta low high gap V")
leading = sp.sqrt(2 * V * sp.log(2 / delta) / n)


@rv.high_probability(
    quantity=gap,
    bound=leading + 7 * sp.log(2 / delta) / (3 * (n - 1)),
    assumptions=[low >= 0, high <= 1, n >= 2],
    instances=[
        rv.Instance("rare", stats.bernoulli(0.05), n=200, delta=0.05),
        rv.Instance("beta", stats.beta(2, 5), n=100, delta=0.05),
    ],
    ignores_order=True,
)
def bernstein(x: np.ndarray, mean: float) -> dict[str, float]:
    """On [0, 1], the mean exceeds the sample mean by at most √(2V·ln(2/δ)/n) + 7·ln(2/δ)/(3(n − 1))."""
    return {"gap": mean - x.mean(), "V": x.var(ddof=1)}


# All 20 draws are 0 with probability 0.95²⁰ = 0.3585. The sample variance is then 0, and so is the bound.
leading_term_alone = bernstein.restate(
    name="bernstein.leading-term-alone",
    statement="On [0, 1], the mean exceeds the sample mean by at most √(2V·ln(2/δ)/n).",
    bound=leading,
    instances=[rv.Instance("rare", stats.bernoulli(0.05), n=20, delta=0.05)],
    holds=False,
)
