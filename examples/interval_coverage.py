"""For libraries of intervals: coverage of a proportion at every p at once. Needs statsmodels.

To check yours: --impl interval=my_module:my_interval, where my_interval(k, n, delta) returns (low, high).
"""

import numpy as np
import sympy as sp
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import rvtheory as rv

left, right, mean = sp.symbols("left right mean")


def scipy_exact(k: int, n: int, delta: float) -> tuple[float, float]:
    return stats.binomtest(k, n).proportion_ci(1 - delta, method="exact")


def scipy_wilson(k: int, n: int, delta: float) -> tuple[float, float]:
    return stats.binomtest(k, n).proportion_ci(1 - delta, method="wilson")


def statsmodels_exact(k: int, n: int, delta: float) -> tuple[float, float]:
    return proportion_confint(k, n, delta, method="beta")


def statsmodels_default(k: int, n: int, delta: float) -> tuple[float, float]:
    return proportion_confint(k, n, delta)


@rv.high_probability(
    quantity=sp.Max(left - mean, mean - right),
    bound=0,
    subjects={"interval": scipy_exact},
    instances=[rv.Instance("every-coin", rv.AnyWeights([0, 1]), n=100, delta=0.05)],
)
def covers(x: np.ndarray, interval: rv.Subject, delta: float) -> dict[str, float]:
    """Whatever the true proportion, the interval holds it with probability 1 − δ."""
    left, right = interval(int(x.sum()), len(x), delta=delta)
    return {"left": left, "right": right}


statsmodels = covers.restate(name="covers.statsmodels", subjects={"interval": statsmodels_exact})

# Both are approximate, as their authors say. The mistake is to rely on them as if they were exact.
wilson = covers.restate(name="covers.wilson", subjects={"interval": scipy_wilson}, holds=False)
normal = covers.restate(
    name="covers.statsmodels.normal", subjects={"interval": statsmodels_default}, holds=False
)
