"""The Dvoretzky–Kiefer–Wolfowitz inequality with Massart's constant, C = 2.

Massart, "The tight constant in the Dvoretzky-Kiefer-Wolfowitz inequality" (1990). No smaller constant serves
for every n, so the failure rate is close to its limit. That takes many trials, and the claim is batched.
"""

import numpy as np
import sympy as sp
from scipy import stats

import rvtheory as rv

n, t, C = sp.symbols("n t C")


@rv.high_probability(
    bound=t,
    probability=C * sp.exp(-2 * n * t**2),
    constant=C,
    instances=[rv.Instance("uniform", stats.uniform(), n=100, t=0.1, C=2)],
    batched=True,
    search=False,
)
def dkw(x: np.ndarray, n: int) -> np.ndarray:
    """The empirical distribution function strays more than t with probability at most C·exp(−2nt²)."""
    # F(X) is uniform for any continuous F, so the uniform law stands for them all.
    above = np.arange(1, n + 1) / n - np.sort(x, axis=1)
    return np.maximum(above, 1 / n - above).max(axis=1)


# At n = 100 and t = 0.1 the least constant is 1.867.
smaller_constant = dkw.restate(
    name="dkw.smaller-constant",
    instances=[rv.Instance("uniform", stats.uniform(), n=100, t=0.1, C=1.75)],
    holds=False,
)
