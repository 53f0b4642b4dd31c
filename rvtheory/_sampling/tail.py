"""The upper tail of quantity / bound: part of it enumerated, part of it sampled."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rvtheory._sampling.confidence import RateTest

Floats = NDArray[np.float64]

# Sampled values are counted in bins 1% wide, so that memory does not grow with the trials. 1 is an edge.
STEP = 1.01
EDGES = np.concatenate([[0], STEP ** np.arange(-3500.0, 1400), [np.inf]])


def histogram(shares: Floats) -> NDArray[np.int64]:
    return np.bincount(np.searchsorted(EDGES, shares), minlength=len(EDGES))


@dataclass(frozen=True)
class Tail:
    """Enumerated `shares` with their `mass`; `counts` sampled from the `rest`; and mass that is `unseen`."""

    allowed: float
    alpha: float
    shares: Floats = field(default_factory=lambda: np.zeros(0))
    mass: Floats = field(default_factory=lambda: np.zeros(0))
    rest: float = 1.0
    unseen: float = 0.0
    rounding: float = 1e-9  # the relative error of `mass`
    counts: NDArray[np.int64] = field(default_factory=lambda: histogram(np.zeros(0)))

    @property
    def trials(self) -> int:
        return int(self.counts.sum())

    @property
    def test(self) -> RateTest:
        """The test of the sampled part, against what the enumerated part leaves of the allowance."""
        left = (self.allowed - self.known(1)) / self.rest if self.rest else 1
        return RateTest(min(max(left, 0), 1), self.alpha)

    def known(self, level: float) -> float:
        return float(self.mass[self.shares > level].sum())

    def seen(self, level: float) -> int:
        return int(self.counts[np.searchsorted(EDGES, level, side="right") :].sum())

    def estimate(self, level: float = 1) -> float:
        return self.known(level) + self.rest * self.seen(level) / max(self.trials, 1)

    def limits(self) -> tuple[float, float]:
        low, high = self.test.limits(self.seen(1), self.trials) if self.trials else (0, 1)
        return self.known(1) + self.rest * low, min(1.0, self.known(1) + self.rest * high + self.unseen)

    def too_heavy(self, level: float = 1, scale: float = 1) -> bool:
        """Whether more than the allowed mass is shown to lie above `level`, on `scale` times the trials."""
        left = self.allowed * (1 + self.rounding) - self.known(level)
        if left < 0 or not self.rest:
            return left < 0
        return self.test.above(self.seen(level) * scale, self.trials * scale, left / self.rest)

    def light_enough(self, level: float = 1, scale: float = 1) -> bool:
        left = self.allowed * (1 + self.rounding) - self.known(level) - self.unseen
        if left < 0 or not self.rest:
            return left >= 0
        return self.test.below(self.seen(level) * scale, self.trials * scale, left / self.rest)

    def quantile(self) -> tuple[float, float, float]:
        """The least share of the bound that would still do: its estimate, lower and upper limit."""
        levels = self._levels()

        def first(true_from: Callable[[float], bool]) -> float:
            index = bisect_left(levels, True, key=true_from)
            return levels[index] if index < len(levels) else np.inf

        estimate = first(lambda level: self.estimate(level) <= self.allowed * (1 + self.rounding))
        low = first(lambda level: not self.too_heavy(level)) / (STEP if self.trials else 1)
        return estimate, min(low, estimate), max(first(self.light_enough), estimate)

    def curve(self) -> Floats:
        """Up to 120 rows of (level, chance of exceeding it), for plotting."""
        levels = np.array([level for level in self._levels() if 0 < level < np.inf])
        if len(levels) > 120:
            levels = np.concatenate([levels[np.linspace(0, len(levels) - 21, 100).astype(int)], levels[-20:]])
        return np.array([(level, self.estimate(level * (1 - 1e-9))) for level in levels]).reshape(-1, 2)

    def _levels(self) -> list[float]:
        return list(np.unique(np.concatenate([[0], self.shares, EDGES[self.counts > 0]])).tolist())
