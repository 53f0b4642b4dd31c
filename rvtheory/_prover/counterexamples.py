"""Proposes exact points: ones that meet the assumptions, and ones at which a goal may fail."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

from rvtheory._certificates.algebra import normal
from rvtheory._certificates.points import Point, at, holds, needs
from rvtheory._certificates.terms import SIGNS, Fact, Term, Undecided, number, subterms, variable
from rvtheory._prover.plans import guarded
from rvtheory._prover.polynomials import slope_of, zeros
from rvtheory._prover.samples import NOISE, Sample, draw, fails, ground, margin, meets


def is_true(fact: Fact, point: Point) -> bool | None:
    """None if it is undefined there, or cannot be told."""
    try:
        return holds(Fact(at(fact.term, point), fact.relation))
    except Undecided:
        return None


class Domain:
    """The points that meet the assumptions, with a value for every name in the goals too."""

    def __init__(self, goals: Sequence[Fact], assumptions: Sequence[Fact]) -> None:
        self.assumptions = assumptions
        self.terms = [fact.term for fact in (*goals, *assumptions)]
        implied = [need.fact for fact in assumptions for need in needs(fact.term) if need.necessary]
        self.facts = [Fact(normal(term), relation) for term, relation in (*implied, *assumptions)]

    def _admitted(self, points: Iterable[Point]) -> Iterator[Point]:
        return (point for point in points if all(is_true(fact, point) for fact in self.assumptions))

    def exact(self, samples: Iterable[Sample]) -> Iterator[Point]:
        for sample in samples:
            with contextlib.suppress(Undecided):
                yield sample.point(self.terms)

    def inside(self) -> Point | None:
        points = itertools.chain(self.exact(draw(self.facts, 200)), self._far(self.facts))
        return next(self._admitted(guarded(points)), None)

    def refuting(self, goal: Fact, points: Iterable[Point]) -> Point | None:
        failing = (point for point in guarded(points) if is_true(goal, point) is False)
        return next(self._admitted(failing), None)

    def plain(self, goal: Fact) -> Iterator[Point]:
        """Samples at which the goal seems to fail."""
        term = normal(goal.term)
        failures = (sample for sample in draw(self.facts, 48) if fails(Fact(term, goal.relation), sample))
        yield from self.exact(itertools.islice(failures, 12))

    def thorough(self, goal: Fact, suspects: Sequence[Sample]) -> Iterator[Point]:
        """Where the search for a proof failed, samples of the goal's negation, descents and far points."""
        term = normal(goal.term)
        samples = list(draw(self.facts, 300))
        yield from self.exact(suspects[:40])
        if goal.relation in (">", ">="):
            broken = Fact(-term, ">=")
            yield from guarded(self.exact(itertools.islice(draw([*self.facts, broken], 100), 30)))
        scored = [
            (s, sample) for sample in samples if not math.isnan(s := _score(term, goal.relation, sample))
        ]
        scored.sort(key=lambda pair: pair[0])
        yield from self.exact(sample for score, sample in scored[:12] if score < 1e-6)
        starts = [sample for score, sample in scored if score > NOISE]
        for start in starts[:2] + starts[2 :: max(len(starts) // 3, 1)]:
            yield from self.exact(self._descend(Fact(term, goal.relation), start))
        yield from self._far([*self.facts, Fact(term, goal.relation)])

    def _descend(self, goal: Fact, start: Sample) -> Iterator[Sample]:
        """Where a descent from the sample ends, to ever more digits."""
        from scipy.optimize import minimize

        names = sorted(frozenset().union(*(ground(term).names for term in self.terms)))

        def placed(values: Iterable[float]) -> Sample:
            sample = Sample(start.seed)
            for name, value in zip(names, values, strict=True):
                sample[name] = float(round(value) if Fact(variable(name), "integer") in self.facts else value)
            return sample

        def objective(values: Iterable[float]) -> float:
            sample = placed(values)
            score = _score(*goal, sample)
            return score if all(meets(fact, sample) for fact in self.facts) and not math.isnan(score) else 2

        if names:
            first = [start[name] for name in names]
            end = minimize(objective, first, method="Nelder-Mead", options={"maxfev": 400, "xatol": 1e-9})
            for digits in (2, 4, 8, 15) if end.fun < NOISE**0.5 else ():
                yield placed(float(f"{value:.{digits}g}") for value in end.x)

    def _far(self, facts: Sequence[Fact]) -> Iterator[Point]:
        """Points that floats cannot reach: one variable at or beside a root, or huge or tiny."""
        base = next(self.exact(itertools.chain(draw(self.facts, 8), [Sample(0)])))
        variables = sorted({node for fact in facts for node in subterms(fact.term) if node.op == "var"})
        for x in variables[:6]:
            others = {name: value for name, value in base.items() if name != x.name}
            places: list[Term] = []
            for term in (normal(at(fact.term, others)) for fact in facts if fact.relation in SIGNS):
                places += zeros(term, x)
                with contextlib.suppress(Undecided):
                    places += zeros(slope_of(term, x), x)
            tiny = number(10) ** -40
            near = [y for z in dict.fromkeys(places) for y in (z, 2 * z, z / 2, z + tiny, z - tiny)]
            extreme = [
                side * number(10) ** (way * j)
                for j in (8, 30, 500, 10**6)
                for way in (1, -1)
                for side in (1, -1)
            ]
            for value in near[:60] + extreme:
                with contextlib.suppress(Undecided):
                    yield {**base, x.name: normal(value)}


def _score(term: Term, relation: str, sample: Sample) -> float:
    """How well the relation is met, from −1 to 1."""
    share = margin(term, sample)
    return -abs(share) if relation == "==" else abs(share) if relation == "!=" else share
