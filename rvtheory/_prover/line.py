"""A smooth inequality in one variable: its interval is cut until, on each piece, an enclosure settles it or
the term rises from an end where it is not negative."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Protocol

from rvtheory._certificates.algebra import expand, normal
from rvtheory._certificates.intervals import enclose
from rvtheory._certificates.points import sign
from rvtheory._certificates.tasks import Task
from rvtheory._certificates.terms import Fact, Term, Undecided, add, multiply, number, substitute
from rvtheory._prover.algebraic import factored
from rvtheory._prover.analytic import isolated, logarithms
from rvtheory._prover.plans import Plan, Scene, Steps, guarded, simplest
from rvtheory._prover.polynomials import cancelled, coefficients, linear, slope_of, zeros


class Searcher(Protocol):
    def look(self, task: Task) -> Scene | Steps | None: ...

    def follow(self, plan: Plan, task: Task, depth: int) -> Steps | None: ...

    def deepen(self, task: Task, most: int) -> Steps | None: ...

    def within(self, steps: int, attempt: Callable[[], Steps | None]) -> Steps | None: ...


@dataclass(frozen=True)
class Line:
    """order: how many more derivatives may be taken. cuts: how many more times an interval may be cut.

    divides: whether it may divide by the coefficient of a logarithm.
    """

    search: Searcher
    x: Term
    order: int = 9
    cuts: int = 40
    divides: bool = True

    def __call__(self, task: Task) -> Steps | None:
        scene = self.search.look(task)
        if not isinstance(scene, Scene):
            return scene
        if scene.variables != [self.x] or not scene.samples or scene.relation not in (">", ">="):
            return self.search.deepen(task, 2)
        curved = any(base.op in ("log", "atan", "erf") for base in scene.bases)
        if curved and len((short := cancelled(scene.term)).key) < len(scene.term.key):
            return self._follow(
                Plan("have", ([Fact(short, scene.relation)],), (self, Plan("identity", (short,)))), scene
            )
        # A logarithm that stands alone goes with one derivative, so nothing is multiplied into it.
        slopes = (linear(scene.term, base) for base in scene.bases if base.op in ("log", "atan", "erf"))
        if not any(parts and not parts[0].names for parts in slopes) and (plan := factored(scene)):
            lemmas = plan.args[0] if plan.rule == "have" else []
            return self._follow(plan._replace(then=(*[self] * len(lemmas), *plan.then)), scene)
        ends = {side: next((e for e in scene.ends(self.x, side) if not e.names), None) for side in (1, -1)}
        for plan in guarded(self._plans(scene, ends)):
            if proof := self.search.within(200, functools.partial(self._follow, plan, scene)):
                return proof
        point = self._cut(scene, ends[1], ends[-1]) if self.cuts > 0 else None
        if point is None:
            return None
        rest = replace(self, cuts=self.cuts - (1 if all(ends.values()) else 2))
        return self._follow(Plan("cases", (Fact(self.x - point, ">="),), (rest, rest)), scene)

    def _follow(self, plan: Plan, scene: Scene) -> Steps | None:
        return self.search.follow(plan, scene.task, 2)

    def _plans(self, scene: Scene, ends: dict[int, Term | None]) -> Iterator[Plan]:
        x, strict = self.x, scene.relation == ">"
        slope = slope_of(scene.term, x)
        for side, end in ends.items() if self.order > 0 else ():
            far = [other] if (other := ends[-side]) else []
            first = _sign_at(scene.term, x, end) if end else None
            if first is not None and first >= 0 and scene.may(side * slope):
                touches = first == 0
                deeper = replace(self, order=self.order - 1)
                deeper = (
                    deeper if touches or not far else replace(deeper, order=min(self.order - 1, 1), cuts=0)
                )
                signs = (">=", ">" if strict else ">=") if touches else (">", ">=")
                yield Plan("monotone", (x, end, side, far, *signs), (deeper,))
            elif not end and scene.may(side * slope) and (self.cuts > 30 or not self.cuts):
                args = (_for_limit(scene.term, x), x, side, far, ">=", scene.relation)
                yield Plan("from_infinity", args, (replace(self, order=self.order - 1),))
        troubled = [side for side, end in ends.items() if not end or _sign_at(scene.term, x, end) is None]
        for divisor, quotient in isolated(scene) if troubled and self.divides else ():
            lemmas = [Fact(divisor, ">"), Fact(quotient, scene.relation)]
            once = replace(self, order=min(self.order, 4), cuts=0, divides=False)
            yield Plan(
                "have",
                (lemmas,),
                (replace(self, divides=False), once, Plan("identity", (divisor * quotient,))),
            )
        if self.cuts in (40, 36) and self.order > 7 and not all(ends.values()) and not x.name.startswith("~"):
            yield from self._changes(scene, ends)
        if self.cuts in (38, 34) and not all(ends.values()):  # on a tail, an exponential may swamp the rest
            again = functools.partial(self.search.deepen, most=0)
            yield from (plan._replace(then=(again,)) for cost, plan in logarithms(scene) if cost == 0)

    def _changes(self, scene: Scene, ends: dict[int, Term | None]) -> Iterator[Plan]:
        """Bring an infinite end in to 0, by u = 1/x or u = exp(−x)."""
        x, u, side = self.x, scene.fresh(), 1 if ends[1] else -1
        if any(node.op == "exp" and node.args[0] == x for node in scene.nodes):
            if not any(ends.values()):  # whichever of exp(x) and exp(−x) it is written in
                side = 1 if Term("exp", x) ** -1 in scene.nodes else -1
            new, meaning = -side * Term("log", u), Term("exp", -side * x)
        elif not any(node.op in ("exp", "sin", "cos") for node in scene.nodes) and scene.may(side * x, ">"):
            new, meaning = side / u, side / x
        else:
            return
        again = functools.partial(self.search.deepen, most=1)
        yield Plan("have", ([Fact(meaning, ">")],), (Plan("change", (x, new, u, meaning), (again,)),))

    def _cut(self, scene: Scene, low: Term | None, high: Term | None) -> Term | None:
        """An exact turning point or zero inside the interval, or else a simple fraction well inside it."""
        for point in [*zeros(slope_of(scene.term, self.x), self.x), *zeros(scene.term, self.x)]:
            with contextlib.suppress(Undecided):
                inside = (not low or sign(point - low) > 0) and (not high or sign(high - point) > 0)
                if inside and sign(point) is not None:
                    return point
        a, b = (enclose(end).low if end else None for end in (low, high))
        if any(end and not (end.is_finite() and abs(end.adjusted()) < 300) for end in (a, b)):
            return None
        if a is None or b is None:
            side, end = (1, a) if b is None else (-1, b)
            return number(0 if end is None or side * int(end) < 0 else 2 * int(end) + side)
        quarter = (Fraction(b) - Fraction(a)) / 4
        return number(simplest(Fraction(a) + quarter, Fraction(b) - quarter)) if quarter > 0 else None


def _sign_at(term: Term, x: Term, end: Term) -> int | None:
    try:
        return sign(substitute(term, {x: end}))
    except Undecided:
        return None


def _for_limit(term: Term, x: Term) -> Term:
    """The term with the leading power of x taken out of each denominator, so that its limit is plain."""
    parts = []
    for monomial, c in expand(term).items():
        degree, rest = Fraction(0), [number(c)]
        for base, r in monomial:
            top = max(coefficients(base, x)) if base.op == "add" or base == x else 0
            degree += top * r
            rest.append(normal(base * x**-top) ** r)
        parts.append(multiply([*rest, x**degree] if degree else rest))
    return add(parts)
