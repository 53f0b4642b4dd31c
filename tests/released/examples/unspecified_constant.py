"""A bound "for some constant C" cannot be refuted, so the checker fits C and calls the claim undecided.

The run exits with 3. Add `--set C=1.5` to see that value supported, or `--set C=1` to see it refuted.
"""

import numpy as np
import sympy as sp
from scipy import stats

import rvtheory as rv

n, delta, C = sp.symbols("n delta C")


@rv.high_probability(
    bound=C * sp.sqrt(sp.log(2 / delta) / n),
    constant=C,
    instances=[rv.Instance("normal", stats.norm(), n=101, delta=0.05)],
    search=False,
)
def median(x: np.ndarray) -> float:
    """With probability 1 − δ, the median of n standard normal draws is within C·√(ln(2/δ)/n) of 0."""
    return abs(float(np.median(x)))
