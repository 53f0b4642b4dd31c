"""Confidence limits that stay valid however often they are looked at. See docs/method.md."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rvtheory._base.options import FALSE_SUPPORT

GROUPS = 128
BETS = np.array([0.95, 0.8, *(0.6 * 0.5 ** np.arange(22))])


@dataclass(frozen=True)
class RateTest:
    """A failure rate against the limit `allowed`, by a mixture likelihood ratio and Ville's inequality.

    Half of the mixture is Jeffreys' prior, which finds gross faults quickly. The other half has its mean at
    about the limit, which makes support cheaper when the limit is small. A trial may also count as a
    fraction of a failure: by convexity, no law on [0, 1] gives more evidence than a coin of the same mean.
    """

    allowed: float
    alpha: float
    beta: float = FALSE_SUPPORT

    def evidence(self, failures: float, trials: float, rate: float) -> float:
        """The logarithm of the mixture's likelihood over that of `rate`."""
        passes = trials - failures
        if (rate <= 0 and failures) or (rate >= 1 and passes):
            return math.inf
        # Beyond 1e9 the differences of lgamma lose their digits.
        shapes = (0.5, min(0.5 / max(self.allowed, 1e-300), 1e9))
        marginal = np.logaddexp.reduce(
            [_log_beta(failures + 0.5, passes + b) - _log_beta(0.5, b) for b in shapes]
        )
        null = (failures * math.log(rate) if failures else 0) + (passes * math.log1p(-rate) if passes else 0)
        return float(marginal) - math.log(2) - null

    def above(self, failures: float, trials: float, rate: float) -> bool:
        """Whether the true rate is shown to exceed `rate`."""
        if rate < 0:
            return True
        return failures > rate * trials and self.evidence(failures, trials, rate) >= -math.log(self.alpha)

    def below(self, failures: float, trials: float, rate: float) -> bool:
        """Whether the true rate is shown to be at most `rate`."""
        if rate >= 1:
            return True
        return failures < rate * trials and self.evidence(failures, trials, rate) >= -math.log(self.beta)

    def limits(self, failures: float, trials: int) -> tuple[float, float]:
        low = _boundary(lambda rate: not self.above(failures, trials, rate))[0] if failures else 0.0
        return low, _boundary(lambda rate: self.below(failures, trials, rate))[1]

    def detectable(self, trials: int) -> float:
        """The least rate that is refuted about half of the time within `trials`."""
        return _boundary(lambda rate: self.above(rate * trials, trials, self.allowed))[1]


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _boundary(true_from: Callable[[float], bool]) -> tuple[float, float]:
    """Rates just below and above the point in (0, 1) where the predicate turns true."""
    low, high = -700.0, 0.0
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if true_from(math.exp(middle)) else (middle, high)
    return math.exp(low), math.exp(high)


def bounded_radius(trials: float, squares: float, level: float) -> float:
    """One side of an empirical Bernstein sequence for values in [0, 1].

    `squares` sums the squared distances of the values from guesses that were made before seeing them.
    """
    penalty = -np.log1p(-BETS) - BETS
    return float(np.min((math.log(len(BETS) / level) + penalty * squares) / BETS)) / trials


def group_median(sums: NDArray[np.float64], trials: int) -> float:
    """The median of the group means, where trial i went to group i mod GROUPS."""
    counts = (trials - np.arange(GROUPS) + GROUPS - 1) // GROUPS
    return float(np.median(sums[counts > 0] / counts[counts > 0]))


def variance_radius(trials: float, variance: float, level: float) -> float:
    """How far `group_median` can be from the mean.

    Once a group has m values, its mean ever again strays by more than σ/√(mp) with chance at most p (the
    maximal inequality for reverse martingales). The median strays only if half the groups do, which has
    chance at most (4p(1−p))^(GROUPS/2). The level is spread over the epochs m = 2^(j/2).
    """
    if trials < GROUPS:
        return math.inf
    epoch = math.floor(2 * math.log2(trials // GROUPS))
    chance = (1 - math.sqrt(1 - (level / ((epoch + 1) * (epoch + 2))) ** (2 / GROUPS))) / 2
    return math.sqrt(variance / (2 ** (epoch / 2) * chance))


def trials_needed(settled: Callable[[float], bool]) -> float | None:
    """About the least number of trials that `settled` accepts, or None if there is none up to 1e18."""
    sizes = np.ceil(1.1 ** np.arange(436)).tolist()
    index = bisect_left(sizes, True, key=settled)
    return sizes[index] if index < len(sizes) else None
