"""Confidence limits for a mean, from what is stated: one end of its range, both ends, or a variance."""

import math
from dataclasses import dataclass

import numpy as np

from rvtheory._sampling.confidence import GROUPS, bounded_radius, group_median, variance_radius
from rvtheory._sampling.loops import Tally
from rvtheory._sampling.measure import Floats

# A quantity with no upper end is cut off at each of these multiples of a unit, and the best cut is used.
CUTS = 4.0 ** np.arange(-12, 12)


@dataclass(frozen=True)
class Spread:
    """The quantity's stated least value, greatest value and variance; infinite where none is stated.

    `target` is the value that its mean is held against.
    """

    low: float
    high: float
    variance: float
    target: float

    @property
    def width(self) -> float:
        return (self.high - self.low) or 1.0

    @property
    def end(self) -> float | None:
        """The one finite end of the range, if nothing else is known."""
        ends = [end for end in (self.low, self.high) if math.isfinite(end)]
        return ends[0] if len(ends) == 1 and math.isinf(self.variance) else None

    @property
    def by_variance(self) -> bool:
        return math.isinf(self.width) and math.isfinite(self.variance)

    def start(self) -> Tally:
        return {"sums": np.zeros(GROUPS), "squares": 0.0, "cut": np.zeros((3, len(CUTS)))}

    def add(self, tally: Tally, quantity: Floats) -> Tally:
        trials = tally["trials"]
        groups = (trials + np.arange(len(quantity))) % GROUPS
        found: Tally = {"sums": tally["sums"] + np.bincount(groups, quantity, GROUPS)}
        if math.isfinite(self.width):
            guess = tally["sums"].sum() / trials if trials else min(max(self.target, self.low), self.high)
            found["squares"] = tally["squares"] + float((((quantity - guess) / self.width) ** 2).sum())
        elif self.by_variance:  # half the squared difference of a pair has the variance for its mean
            with np.errstate(over="ignore"):
                pairs = (quantity[1::2] - quantity[:-1:2]) ** 2 / 2
            found["cut"] = _cut(tally["cut"], pairs, self._unit)
        elif self.end is not None:
            found["cut"] = _cut(tally["cut"], np.abs(quantity - self.end), self._unit)
        return found

    def centre(self, tally: Tally) -> float:
        if self.by_variance:
            return group_median(tally["sums"], tally["trials"])
        return float(tally["sums"].sum() / tally["trials"])

    def interval(self, tally: Tally, error: float, sides: int, scale: float = 1) -> tuple[float, float]:
        """Limits on `scale` times the trials. The `error` is shared among the `sides` that will be used."""
        trials, centre, radius = tally["trials"] * scale, self.centre(tally), math.inf
        if math.isfinite(self.width):
            radius = self.width * bounded_radius(trials, tally["squares"] * scale, error / sides)
        elif self.by_variance:
            radius = variance_radius(trials, self.variance, error)
        elif self.end is not None:
            away = _at_least(tally["cut"] * scale, self._unit, error)
            return (self.low + away, math.inf) if self.end == self.low else (-math.inf, self.high - away)
        return max(self.low, centre - radius), min(self.high, centre + radius)

    def least_variance(self, tally: Tally, error: float) -> float:
        return _at_least(tally["cut"], self._unit, error) if self.by_variance else 0.0

    @property
    def _unit(self) -> float:
        unit = self.variance if self.end is None else abs(self.target - self.end)
        return unit if 1e-290 < unit < 1e290 else 1.0


def _cut(totals: Floats, values: Floats, unit: float) -> Floats:
    """For each cut: the count, the sum and the squared errors of guesses, of the values as shares of it."""
    caps = unit * CUTS[:, None]
    shares, guesses = np.minimum(values, caps) / caps, totals[1] / np.maximum(totals[0], 1)
    squares = ((shares - guesses[:, None]) ** 2).sum(axis=1)
    return totals + np.array([np.full(len(CUTS), len(values)), shares.sum(axis=1), squares])


def _at_least(totals: Floats, unit: float, error: float) -> float:
    """A lower limit for the mean of values that are not negative: cutting them off only lowers it."""
    limits = [
        unit * cut * (total / count - bounded_radius(count, squares, error / len(CUTS)))
        for cut, (count, total, squares) in zip(CUTS, totals.T, strict=True)
        if count
    ]
    return float(max([0.0, *limits]))
