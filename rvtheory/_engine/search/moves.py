"""Where a search looks next: at the corners, anywhere, or beside a candidate that did well."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rvtheory._base import formula
from rvtheory._engine.search.space import Candidate, Range, Space
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.laws import Finite

MOST_CORNERS = 16


@dataclass(frozen=True)
class Moves:
    index: int
    case: Case
    space: Space
    rng: np.random.Generator

    def corners(self) -> Iterator[Candidate]:
        """Each parameter at either end, alone and then all together, on the own law and on a fair coin."""
        ranges, start = self.space.ranges, self.space.start
        ends = [(span.low, span.high) for span in ranges.values()]
        every: Any = itertools.product(*ends)
        if 2 ** len(ends) > MOST_CORNERS:
            every = ([pair[self.rng.integers(2)] for pair in ends] for _ in range(MOST_CORNERS))
        points = [start | {name: end} for name, pair in zip(ranges, ends, strict=True) for end in pair]
        points += [dict(zip(ranges, corner, strict=True)) for corner in every]
        laws = [None] if self.space.point is None else [self._on(np.array(self._ends()), [0.5, 0.5]), None]
        for point, law in itertools.product([start, *points], laws):
            yield Candidate(self.index, point, law)

    def fresh(self) -> Candidate:
        parameters = {name: self._anywhere(name, span) for name, span in self.space.ranges.items()}
        keep = self.space.point is None or (parameters and self.rng.random() < 0.1)
        return Candidate(self.index, parameters, None if keep else self._law(self.case.values | parameters))

    def beside(self, candidate: Candidate) -> Candidate:
        rng, stride = self.rng, self.rng.choice([0.1, 0.3, 1.0])

        def step() -> float:
            return float(rng.normal(0, stride) * (rng.random() < 0.7))

        def moved(value: float, span: Range) -> float:
            if span.low > 0 and rng.random() < 0.7:
                change = value * math.expm1(step())
            else:
                change = step() * min(span.high - span.low, 4 * abs(value) or math.inf) / 4
            return span.nearest(
                value + (math.copysign(math.ceil(abs(change)), change) if span.whole else change)
            )

        parameters = {
            name: moved(value, self.space.ranges[name]) for name, value in candidate.parameters.items()
        }
        if (law := candidate.law) is not None:
            law = with_short_weights(law.atoms, law.weights * np.exp([step() for _ in law.weights]))
        return Candidate(self.index, parameters, law)

    def _log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def _anywhere(self, name: str, span: Range) -> float:
        """At an end, at the instance's value, at any scale of distance from an end, or uniformly."""
        low, high, width = span.low, span.high, span.high - span.low
        options = [
            self.rng.choice([low, high]),
            self.space.start[name],
            self._log_uniform(low, high) if low > 0 else low + width * self._log_uniform(1e-3, 1),
            high - width * self._log_uniform(1e-2, 1),
            self.rng.uniform(low, high),
        ]
        return span.nearest(options[self.rng.choice(5, p=[0.1, 0.1, 0.55, 0.05, 0.2])])

    def _ends(self) -> tuple[float, float]:
        """The range of the instance's law, or a unit of it where it is unbounded."""
        low, high = (self.case.values[end] for end in ("low", "high"))
        if math.isinf(low):
            low = 0 if high >= 1 else high - 1
        return low, high if low < high < math.inf else low + 1

    def _law(self, values: dict[str, Any]) -> Finite:
        rng, n = self.rng, values[names.SIZE]
        delta = values[names.LEVEL] if formula.is_number(values.get(names.LEVEL)) else 0.05
        # The classical worst cases have an outlier about as likely as the failure that is allowed.
        rare = [
            delta * self._log_uniform(1, 5) / n,
            self._log_uniform(0.3, 10) / n,
            rng.uniform(0.02, 0.5),
            0.5,
        ]
        p = min(0.5, rare[rng.choice(4, p=[0.35, 0.3, 0.2, 0.15])])
        low, high = self._ends()
        if rng.random() < 0.3:
            shift, scale = rng.choice([-1, 0, 1]) * 10.0 ** rng.integers(0, 4), 10.0 ** rng.integers(-6, 7)
            far = scale * (low + shift), scale * (high + shift)
            if all(end in self.space.atoms for end in far):
                low, high = far
        shape = rng.random()
        if shape < 0.65:
            return self._on(np.array([low, high]), [1 - p, p] if rng.random() < 0.7 else [p, 1 - p])
        if shape < 0.88:
            middle = low + (high - low) * rng.choice([0.5, round(rng.random(), 2)])
            return self._on(np.array([low, middle, high]), [p / 2, 1 - p, p / 2])
        count = rng.choice([3, 4, 6, 10])  # some ties, and perhaps a skew
        return self._on(np.linspace(low, high, count), rng.choice([1, 0.5, 2]) ** np.arange(count))

    def _on(self, levels: Any, weights: Any) -> Finite:
        """A law on these numbers. Each coordinate of a vector takes them in order, or in reverse."""
        point = self.space.point or ()
        column = levels.reshape(-1, *[1] * len(point))
        reverse = self.rng.random(point) < (0.3 if point else 0)
        return with_short_weights(np.where(reverse, column[::-1], column), np.asarray(weights, dtype=float))


def with_short_weights(atoms: Any, weights: Any) -> Finite:
    """The law with weights in these proportions, to three digits; the heaviest takes up the difference."""
    short = np.array([float(f"{weight:.3g}") for weight in weights / weights.sum()])
    short[np.argmax(weights)] += 1 - short.sum()
    return Finite(atoms, short)
