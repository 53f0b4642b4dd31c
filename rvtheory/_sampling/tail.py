"""The upper tail of quantity / bound against its limit: part of it enumerated, part of it sampled."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rvtheory._base.options import FALSE_SUPPORT
from rvtheory._sampling.confidence import RateTest
from rvtheory._sampling.strata import log_sum

Floats = NDArray[np.float64]

# Sampled values are counted in bins 1% wide, so that memory does not grow with the trials. 1 is an edge.
STEP = 1.01
EDGES = np.concatenate([[0], STEP ** np.arange(-3500.0, 1400), [np.inf]])


def histogram(shares: Floats) -> NDArray[np.int64]:
    return np.bincount(np.searchsorted(EDGES, shares), minlength=len(EDGES))


@dataclass(frozen=True)
class Limit:
    """The most that the chance of exceeding the bound may be; or with `at_least`, the least.

    It is compared on the rarer side: above 1/2, by the chance of not exceeding. `log_rare` is the logarithm
    of min(value, 1 - value), which keeps the digits that `value` has lost.
    """

    value: float
    log_rare: float
    at_least: bool = False
    margin: float = 0.0

    @property
    def flipped(self) -> bool:
        return self.value > 0.5

    @property
    def caps_rare(self) -> bool:
        """Whether the claim limits the rare side from above."""
        return self.flipped == self.at_least

    def relative(self, log_mass: float) -> float:
        """A probability in units of the rare side's limit."""
        return 0.0 if log_mass == -math.inf else math.exp(min(log_mass - self.log_rare, 700))


@dataclass(frozen=True)
class Tail:
    """Enumerated `shares` with their mass; `counts` sampled from the rest; and mass that is unseen."""

    limit: Limit
    alpha: float
    beta: float = FALSE_SUPPORT
    shares: Floats = field(default_factory=lambda: np.zeros(0))
    log_mass: Floats = field(default_factory=lambda: np.zeros(0))
    log_rest: float = 0.0
    log_unseen: float = -math.inf
    rounding: float = 0.0  # the relative error of the masses
    counts: NDArray[Any] = field(default_factory=lambda: histogram(np.zeros(0)))

    @property
    def trials(self) -> int:
        return round(float(self.counts.sum()))

    def seen(self, level: float = 1) -> float:
        return float(self.counts[np.searchsorted(EDGES, level, side="right") :].sum())

    def estimate(self, level: float = 1) -> float:
        known = math.exp(log_sum(self.log_mass[self.shares > level]))
        return min(1.0, known + math.exp(self.log_rest) * self.seen(level) / max(self.trials, 1))

    def refuted(self, scale: float = 1) -> bool:
        """Whether the claim is shown to be false, on `scale` times the trials."""
        return self._shown(not self.limit.caps_rare, 1, scale)

    def supported(self, scale: float = 1, margin: bool = True) -> bool:
        return self._shown(self.limit.caps_rare, 1, scale, self.limit.margin * margin)

    def rare_limits(self) -> tuple[float, float]:
        """Logarithms of the least and the most that the chance of the rare side can be."""
        low, high = self._test().limits(self._rare_seen(1), self.trials) if self.trials else (0, 1)
        known = self._log_known(1)
        with np.errstate(divide="ignore"):
            low, high = (float(np.logaddexp(known, self.log_rest + np.log(rate))) for rate in (low, high))
        return min(0.0, low), min(0.0, float(np.logaddexp(high, self.log_unseen)))

    def limits(self) -> tuple[float, float]:
        low, high = self.rare_limits()
        return (
            (-math.expm1(high), -math.expm1(low)) if self.limit.flipped else (math.exp(low), math.exp(high))
        )

    def quantile(self) -> tuple[float, float, float]:
        """The share of the bound at which the claim would just hold: its estimate, lower and upper limit."""
        levels, limit = self._levels(), self.limit

        def first(true_from: Callable[[float], bool]) -> float:
            index = bisect_left(levels, True, key=true_from)
            return levels[index] if index < len(levels) else np.inf

        def seems_light(level: float) -> bool:
            sampled = limit.relative(self.log_rest) * self._rare_seen(level) / max(self.trials, 1)
            return (sampled <= self._room(level)) != limit.flipped

        estimate = first(seems_light)
        low = first(lambda level: not self._shown(limit.flipped, level)) / (STEP if self.trials else 1)
        high = first(lambda level: self._shown(not limit.flipped, level))
        return estimate, min(low, estimate), max(high, estimate)

    def curve(self) -> Floats:
        """Up to 120 rows of (level, chance of exceeding it), for plotting."""
        levels = np.array([level for level in self._levels() if 0 < level < np.inf])
        if len(levels) > 120:
            levels = np.concatenate([levels[np.linspace(0, len(levels) - 21, 100).astype(int)], levels[-20:]])
        return np.array([(level, self.estimate(level * (1 - 1e-9))) for level in levels]).reshape(-1, 2)

    def spare(self) -> tuple[bool, float]:
        """Whether the verdict rests on the enumerated samples that exceed the bound, or on the others; and
        what share of their mass could go over to the other side without changing it."""
        limit, (low, high) = self.limit, self.rare_limits()
        if not (self.refuted() or self.supported()):
            return False, 0.0
        heavy = self.refuted() == limit.caps_rare  # the rare side was found above its limit
        threshold = self._threshold(0 if self.refuted() else limit.margin)
        gap = limit.relative(low) - threshold if heavy else threshold - limit.relative(high)
        exceeding = heavy != limit.flipped
        mass = limit.relative(log_sum(self.log_mass[(self.shares > 1) == exceeding]))
        return exceeding, gap / mass if mass else 1.0

    def _threshold(self, margin: float = 0) -> float:
        """The limit in its own units, moved in the claim's favour by rounding and by a margin."""
        factor = (1 + self.rounding) * (1 + margin)
        return factor if self.limit.caps_rare else 1 / factor

    def _shown(self, below: bool, level: float, scale: float = 1, margin: float = 0) -> bool:
        """Whether the chance of the rare side is shown to be at most its limit, or else to be above it."""
        room = self._room(level, margin) - (self.limit.relative(self.log_unseen) if below else 0)
        rest = self.limit.relative(self.log_rest)
        if room < 0 or not rest:
            return (room >= 0) == below
        test = self._test().below if below else self._test().above
        return test(self._rare_seen(level) * scale, self.trials * scale, room / rest)

    def _room(self, level: float, margin: float = 0) -> float:
        """What the enumerated part leaves of the limit."""
        return self._threshold(margin) - self.limit.relative(self._log_known(level))

    def _test(self) -> RateTest:
        rest = self.limit.relative(self.log_rest)
        errors = (self.alpha, self.beta) if self.limit.caps_rare else (self.beta, self.alpha)
        return RateTest(min(max(self._room(1) / rest, 0), 1) if rest else 1, *errors)

    def _log_known(self, level: float) -> float:
        return log_sum(self.log_mass[(self.shares > level) != self.limit.flipped])

    def _rare_seen(self, level: float) -> float:
        return self.trials - self.seen(level) if self.limit.flipped else self.seen(level)

    def _levels(self) -> list[float]:
        return list(np.unique(np.concatenate([[0], self.shares, EDGES[self.counts > 0]])).tolist())
