"""The textbook interval for a proportion does not cover 95% of the time. Clopper and Pearson's does."""

import numpy as np
from scipy import stats

import rvtheory as rv


def clopper_pearson(k: int, n: int, delta: float) -> tuple[float, float]:
    """Each end is where a binomial tail has mass δ/2, so each side misses with at most that probability."""
    return stats.binomtest(k, n).proportion_ci(1 - delta, method="exact")


def wald(k: int, n: int, delta: float) -> tuple[float, float]:
    radius = stats.norm.isf(delta / 2) * np.sqrt(k * (n - k) / n**3)
    return k / n - radius, k / n + radius


@rv.high_probability(
    bound=0,
    assumptions={"the law is a coin": lambda law: law.atoms.tolist() == [0, 1]},
    subjects={"interval": rv.Subject(clopper_pearson, ignores_order=True)},
    instances=[rv.Instance("rare", stats.bernoulli(0.005), n=592, delta=0.05)],
    ignores_order=True,
)
def coverage(x: np.ndarray, interval: rv.Subject, mean: float, delta: float) -> float:
    """The interval holds the true proportion with probability 1 − δ."""
    low, high = interval(int(x.sum()), len(x), delta=delta)
    return max(low - mean, mean - high)


# It covers with probability 0.7922 here, although at n = 591 it covers with probability 0.945.
wald_coverage = coverage.restate(
    name="coverage.wald", subjects={"interval": rv.Subject(wald, ignores_order=True)}, holds=False
)
