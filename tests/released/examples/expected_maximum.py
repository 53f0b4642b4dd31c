"""An expectation of an unbounded quantity: the largest of n standard normal draws.

By Jensen's inequality exp(s·E max) ≤ n·exp(s²/2), and s = √(2 ln n) gives the bound. No sample can bound the
mean of an unbounded quantity without more to go on. Here the variance is at most 1, by the Gaussian Poincaré
inequality, since the maximum is 1-Lipschitz.
"""

import numpy as np
import sympy as sp
from scipy import stats

import rvtheory as rv

n = sp.Symbol("n")


@rv.expectation(
    bound=sp.sqrt(2 * sp.log(n)),
    variance=1,
    instances=[rv.Instance("normal", stats.norm(), n=100)],
    search=False,
)
def maximum(x: np.ndarray) -> float:
    """The largest of n standard normal draws has mean at most √(2 ln n)."""
    return x.max()


# At n = 100 the mean is 2.508, and √(ln n) is 2.146.
without_factor_2 = maximum.restate(
    name="maximum.without-factor-2",
    statement="The largest of n standard normal draws has mean at most √(ln n).",
    bound=sp.sqrt(sp.log(n)),
    holds=False,
)
