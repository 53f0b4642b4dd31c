"""The domain that constraints describe, covered by parameters that are free, positive or not negative."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy as sp

from rvtheory._prover.algebra import coefficients, expanded, fraction, whole_multiple
from rvtheory._prover.numbers import NONNEGATIVE, NONZERO, POSITIVE, ZERO, Constraint, Point, floor, sign
from rvtheory._prover.signs import Algebra, times

__all__: list[str] = []


class Range(NamedTuple):
    low: sp.Expr
    high: sp.Expr
    closed: tuple[bool, bool]

    @property
    def empty(self) -> bool:
        return (1 if sp.oo in (self.high, -self.low) else sign(self.high - self.low)) < (
            0 if all(self.closed) else 1
        )


class Chart(NamedTuple):
    """The variables in terms of parameters, and the constraints that those do not build in."""

    values: Point
    facts: list[Constraint]


def tightened(e: sp.Expr, signs: frozenset[int]) -> Constraint:
    """A positive integer is at least 1."""
    whole = whole_multiple(e) if signs == POSITIVE else None
    return (e, signs) if whole is None else (whole - 1, NONNEGATIVE)


def range_of(x: sp.Symbol, constraints: Sequence[Constraint]) -> Range:
    """The interval to which the linear constraints on `x` alone confine it."""
    ends = {1: (-sp.oo, False), -1: (sp.oo, False)}
    for e, signs in constraints:
        terms = coefficients(sp.expand_mul(e), x) if e.free_symbols == {x} and signs <= NONNEGATIVE else None
        if terms and max(terms) == 1 and (slope := sign(terms[1])):
            for side in (1, -1) if signs == ZERO else (slope,):
                end, closed = -terms.get(0, 0) / terms[1], 0 in signs
                if x.is_integer and closed:
                    end = -side * floor(-side * end)
                gain = 1 if ends[side][0].is_infinite else side * sign(end - ends[side][0])
                if gain > 0 or (gain == 0 and not closed):
                    ends[side] = end, closed
    return Range(ends[1][0], ends[-1][0], (ends[1][1], ends[-1][1]))


def charts(variables: Sequence[sp.Symbol], constraints: Sequence[Constraint]) -> Iterator[Chart]:
    """Charts whose images together hold every point that meets the constraints, and perhaps more."""
    queue = sorted(constraints, key=lambda c: (c[1] == NONZERO, len(c[0].free_symbols), c[1] != ZERO))
    return _charts({x: x for x in variables}, queue, [])


def _charts(values: Point, queue: list[Constraint], facts: list[Constraint]) -> Iterator[Chart]:
    if not queue:
        yield Chart(values, facts)
        return
    (e, signs), *queue = queue
    algebra = Algebra(steps=20)
    possible = algebra.signs(e)
    if not possible & signs:
        return
    moves = [] if possible <= signs else _moves(e, signs, algebra)
    if not moves:
        yield from _charts(values, queue, facts if possible <= signs else [*facts, (e, signs)])
    for move, implied in moves:
        yield from _charts(
            {x: v.xreplace(move) for x, v in values.items()},
            [(g.xreplace(move), s) for g, s in implied + queue + facts],
            [],
        )


def _moves(e: sp.Expr, signs: frozenset[int], algebra: Algebra) -> list[tuple[Point, list[Constraint]]]:
    """Substitutions that between them build the constraint in, each with the constraints it leaves."""
    top, bottom, atoms = fraction(e)
    below = algebra.signs(bottom.xreplace(atoms)) - ZERO
    if not (signs == ZERO or (signs <= NONNEGATIVE and len(below) == 1)):
        return []
    top = expanded(top).xreplace(atoms)
    t = sp.Dummy("t", nonnegative=True) if 0 in signs else sp.Dummy("t", positive=True)
    options: list[tuple[int, list[tuple[Point, list[Constraint]]]]] = []
    for x in sp.ordered(top.free_symbols):
        terms = coefficients(top, x) or {0: top}
        degree, own = max(terms), algebra.signs(x)
        if degree not in (1, 2) or 0 in (lead := algebra.signs(terms[degree])):
            continue
        c, b, a = (terms.get(j, sp.S.Zero) for j in range(3))
        if degree == 2:
            gap = b**2 - 4 * a * c
            roots = [(s * sp.sqrt(gap) - b) / (2 * a) for s in (1, -1)]
            if signs == ZERO:
                options.append((4, [({x: root}, [(gap, NONNEGATIVE), (x, own)]) for root in roots]))
            elif gap.is_number and gap.is_positive and not a.free_symbols and times(lead, below) == {-1}:
                between = [(min(lead) * (roots[0] - x), signs), (min(lead) * (x - roots[1]), signs)]
                options.append((4, [({}, between)]))
            continue
        end, side = -c / b, times(lead, below)
        if signs == ZERO:
            options.append((bool(x.is_integer), [({x: end}, [(x, own)])]))
        elif len(side) > 1:
            continue
        elif not x.is_nonnegative:
            options.append((0, [({x: end + min(side) * t}, [])]))
        elif side != POSITIVE:  # 0 ≤ x ≤ end
            u = sp.Dummy("t", positive=True) if x.is_positive else sp.Dummy("t", nonnegative=True)
            inside = [(end, NONNEGATIVE if 0 in own & signs else POSITIVE)]
            if x.is_positive and 0 in signs:
                options.append((2, [({x: end / (1 + t)}, inside)]))
            else:
                options.append((2, [({x: v}, inside) for v in [end * u / (1 + u), end][: len(signs)]]))
        elif algebra.signs(end) <= NONNEGATIVE:
            options.append((1, [({x: end + t}, [])]))
    return min(options, key=lambda option: option[0])[1] if options else []
