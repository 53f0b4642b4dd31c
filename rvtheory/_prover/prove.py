"""Proves or refutes a sympy relation over the reals. docs/prover.md has its reach and what it trusts."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from rvtheory._base.errors import UsageError
from rvtheory._prover.algebra import innermost, whole_multiple
from rvtheory._prover.domain import Chart, charts, range_of, tightened
from rvtheory._prover.line import Line
from rvtheory._prover.numbers import (
    ANY,
    KINKS,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ROUNDING,
    ZERO,
    Constraint,
    Point,
    Signs,
    Undecided,
    enclose,
    floor,
    hull,
    needs,
    sign,
    signs_within,
    value,
)
from rvtheory._prover.search import Search
from rvtheory._prover.signs import Algebra

__all__ = ["Proof", "prove"]

_HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh)
_KNOWN = (
    sp.Symbol,
    sp.Rational,
    sp.Float,
    sp.Add,
    sp.Mul,
    sp.Pow,
    sp.exp,
    sp.log,
    sp.sin,
    sp.cos,
    AppliedUndef,
)
_SIGNS = {">": POSITIVE, ">=": NONNEGATIVE, "==": ZERO, "!=": NONZERO}
_OPERATORS = {signs: op for op, signs in _SIGNS.items()}
_FLAGS = {"positive": (1, POSITIVE), "negative": (-1, POSITIVE), "nonnegative": (1, NONNEGATIVE)}
_FLAGS |= {"nonpositive": (-1, NONNEGATIVE), "nonzero": (1, NONZERO)}
_CASES = 64  # the most charts, or branches of |a|, max and min, that one statement is split into


@dataclass(frozen=True)
class Proof:
    """The outcome. A counterexample is exact, meets the assumptions, and is keyed by the symbols' names."""

    status: Literal["proved", "refuted", "unknown"]
    detail: str
    counterexample: dict[str, sp.Expr] | None = None


class _Refuted(Exception):
    """Carries the detail and the counterexample."""


class _Comparison(NamedTuple):
    """left − right has one of these signs, and is defined where `needs` are met."""

    left: sp.Expr
    right: sp.Expr
    signs: Signs
    needs: list[Constraint]

    @property
    def constraint(self) -> Constraint:
        return self.left - self.right, self.signs

    def at(self, point: Point) -> bool | None:
        """Exactly whether it is true at the point; None if it is undefined there or cannot be told."""
        with contextlib.suppress(Undecided):
            if all(sign(value(e, point)) in signs for e, signs in self.needs):
                return sign(value(self.left, point) - value(self.right, point)) in self.signs
        return None


def prove(relation: sp.Basic | bool, assumptions: Sequence[sp.Basic | bool] = ()) -> Proof:
    """Decide whether the relation is defined and true at every real point that the assumptions allow."""
    try:
        return _Problem(relation, assumptions).settle()
    except _Refuted as found:
        return Proof("refuted", *found.args)
    except Undecided as error:
        return Proof("unknown", str(error) or "two constants are too close to tell apart")


class _Problem:
    def __init__(self, relation: sp.Basic | bool, assumptions: Sequence[sp.Basic | bool]) -> None:
        goals, given = list(_relations([relation])), list(_relations(assumptions))
        symbols = set().union(*(side.free_symbols for *sides, _ in goals + given for side in sides))
        # Symbols of one name are one variable. Their flags become constraints like any other.
        self.variables: Point = {}
        for symbol in sp.ordered(symbols):
            if not symbol.is_Symbol or symbol.is_real is False or (symbol.is_complex and not symbol.is_real):
                raise Undecided(f"{symbol} is not a real number; use real symbols and explicit matrices")
            twins = [
                s
                for s in symbols
                if s == symbol or (s.name == symbol.name and not (s.is_Dummy or symbol.is_Dummy))
            ]
            flags = {"integer": True} if any(s.is_integer for s in twins) else {"real": True}
            self.variables[symbol] = symbol.func(symbol.name, **flags)
            if flag := next((flag for flag in _FLAGS if getattr(symbol, f"is_{flag}")), None):
                side, signs = _FLAGS[flag]
                given.append((sp.Mul(side, symbol, evaluate=False), sp.S.Zero, signs))
        self.goals = [self._comparison(*goal) for goal in goals]
        self.given = [self._comparison(*assumption) for assumption in given]
        self.constraints = [tightened(*c.constraint) for c in self.given if c.signs != ANY]
        self.methods: dict[str, None] = {}

    def _comparison(self, left: sp.Expr, right: sp.Expr, signs: Signs) -> _Comparison:
        def plain(e: sp.Expr) -> sp.Expr:
            e = e.xreplace({f: sp.Rational(str(f)) for f in e.atoms(sp.Float)} | self.variables).doit()
            e = e.replace(lambda f: isinstance(f, AppliedUndef), lambda f: f.func(*map(sp.cancel, f.args)))
            return e.rewrite(list(_HYPERBOLIC), sp.exp)

        for node in itertools.chain(*map(sp.preorder_traversal, (left, right))):
            if not (isinstance(node, _KNOWN + _HYPERBOLIC + KINKS + ROUNDING) or node in (sp.E, sp.pi)):
                raise Undecided(f"the prover does not handle {node}")
        # Taken before anything is evaluated, since evaluation cancels poles.
        required = [(plain(e), s) for side in (left, right) for e, s in needs(side)]
        left, right = plain(left), plain(right)
        return _Comparison(left, right, signs, list(dict.fromkeys([*required, *needs(left), *needs(right)])))

    def settle(self) -> Proof:
        variables = list(dict.fromkeys(self.variables.values()))
        direct = Chart({x: x for x in variables}, self.constraints)
        searches = [Search(c) for c in [direct, *itertools.islice(charts(variables, self.constraints), 8)]]
        inside = next(self._admitted(point for search in searches for point in search.points()), None)
        if inside is None:
            return Proof(
                "unknown", "found no point that meets the assumptions; they may contradict each other"
            )
        self.inside, gap = inside, None
        for comparison in self.goals:
            self.goal, goal = comparison, comparison.constraint
            self._try(itertools.chain([inside], *(search.against(goal) for search in searches)))
            if reason := self._gap():
                self._try(itertools.chain(*(search.descend(goal) for search in searches)))
                gap = gap or reason
        if gap:
            return Proof("unknown", gap)
        return Proof("proved", f"by {'; '.join(self.methods) or 'evaluation'}")

    def _admitted(self, points: Iterable[Point]) -> Iterator[Point]:
        """The points, with integer variables rounded, that exactly meet the flags and assumptions."""
        for point in points:
            with contextlib.suppress(Undecided):
                point = {x: floor(v) if x.is_integer else value(v, {}) for x, v in point.items()}
                flagged = all(
                    point[x].is_real and getattr(point[x], f"is_{flag}") is wanted
                    for symbol, x in self.variables.items()
                    for flag, wanted in symbol.assumptions0.items()
                    if flag not in ("hermitian", "antihermitian")
                )
                if flagged and all(assumption.at(point) for assumption in self.given):
                    yield point

    def _try(self, points: Iterable[Point]) -> None:
        """End the search if one of the points is a counterexample to the present goal."""
        for point in self._admitted(points):
            if self.goal.at(point) is False:
                left, right = (value(side, point) for side in self.goal[:2])
                where = ", ".join(f"{x.name} = {v}" for x, v in point.items())
                detail = f"false at {where}" if where else "false"
                if self.goal.left != self.goal.right:
                    detail += f": it needs {left.evalf(8)} {_OPERATORS[self.goal.signs]} {right.evalf(8)}"
                raise _Refuted(detail, {x.name: v for x, v in point.items()})

    def _gap(self) -> str | None:
        """What could not be shown of the present goal, if anything."""
        methods = dict(self.methods)
        for e, signs in self.goal.needs:
            if not self._shows(e, signs, self.constraints):
                return f"it is defined only where {e} {_OPERATORS[signs]} 0; add that to the assumptions"
        self.methods = methods
        shown = self._shows(*self.goal.constraint, self.constraints)
        return None if shown else "found no proof and no counterexample"

    def _shows(self, e: sp.Expr, want: Signs, constraints: list[Constraint], cases: int = _CASES) -> bool:
        """Whether the sign of `e` is in `want` wherever it is defined and the constraints are met."""
        ranges = {x: range_of(x, constraints) for x in e.free_symbols}
        if any(r.empty for r in ranges.values()):
            return True
        if signs_within(enclose(e, {x: hull(r.low, r.high) for x, r in ranges.items()})) <= want:
            return self._by("interval arithmetic" if not e.is_Rational else "algebra")
        everything = sp.Tuple(e, *(g for g, _ in constraints))
        if (kink := innermost(everything, KINKS)) is not None:
            pieces = [kink.args[0], -kink.args[0]] if kink.func is sp.Abs else kink.args
            side = -1 if kink.func is sp.Min else 1
            return cases > 1 and all(
                self._shows(
                    e.xreplace({kink: piece}),
                    want,
                    [(g.xreplace({kink: piece}), signs) for g, signs in constraints]
                    + [(side * (piece - other), NONNEGATIVE) for other in pieces if other != piece],
                    cases // len(pieces),
                )
                for piece in pieces
            )
        attempts = [self._on_line, self._by_algebra][:: -1 if e.is_rational_function() else 1]
        return any(attempt(e, want, constraints) for attempt in attempts)

    def _by(self, method: str) -> bool:
        self.methods[method] = None
        return True

    def _on_line(self, e: sp.Expr, want: Signs, constraints: list[Constraint]) -> bool:
        if len(e.free_symbols) != 1:
            return False
        (x,) = e.free_symbols
        line = Line(sp.Symbol("x", real=True))
        shown = line.shows(e.xreplace({x: line.x}), want, *range_of(x, constraints))
        self._try(self.inside | {x: point} for point in line.suspects[-20:])
        return shown and self._by("monotonicity" + " between exact breakpoints" * e.has(*ROUNDING))

    def _by_algebra(self, e: sp.Expr, want: Signs, constraints: list[Constraint]) -> bool:
        # Each ceiling or floor becomes an integer within 1 of its argument.
        while (step := innermost(sp.Tuple(e, *(g for g, _ in constraints)), ROUNDING)) is not None:
            whole = {step: sp.Dummy("j", integer=True)}
            excess = (whole[step] - step.args[0]) * (1 if step.func is sp.ceiling else -1)
            e, constraints = e.xreplace(whole), [(g.xreplace(whole), signs) for g, signs in constraints]
            constraints += [(excess, NONNEGATIVE), tightened(1 - excess, POSITIVE)]
        variables = list(sp.ordered(e.free_symbols.union(*(g.free_symbols for g, _ in constraints))))
        cover = _cover(tuple(variables), tuple(constraints))
        forms = [(e, want)]
        if want == NONNEGATIVE and (multiple := whole_multiple(e)) is not None:
            forms.append((multiple + 1, POSITIVE))

        def on(chart: Chart) -> bool:
            return any(
                Algebra(chart.facts, eager=eager).signs(f.xreplace(chart.values)) <= signs
                for f, signs in forms
                for eager in (False, True)[: 1 + (signs != NONNEGATIVE)]
            )

        shown = Algebra(steps=20).signs(e) <= want or (len(cover) <= _CASES and all(map(on, cover)))
        return shown and self._by("algebra" if e.is_rational_function() else "algebra and calculus")


@functools.lru_cache(maxsize=64)
def _cover(variables: tuple[sp.Symbol, ...], constraints: tuple[Constraint, ...]) -> list[Chart]:
    return list(itertools.islice(charts(variables, constraints), _CASES + 1))


def _relations(statements: Iterable[sp.Basic | bool]) -> Iterator[tuple[sp.Expr, sp.Expr, Signs]]:
    """Statements as scalar (left, right, signs of left − right)."""
    for statement in statements:
        if isinstance(statement, bool | sp.logic.boolalg.BooleanAtom):
            yield sp.S.Zero, sp.S.Zero, ZERO if statement else POSITIVE
        elif isinstance(statement, sp.And):
            yield from _relations(statement.args)
        elif isinstance(statement, sp.Rel):
            left, op, right = statement.lhs, statement.rel_op, statement.rhs
            if op[0] == "<":
                left, op, right = right, op.replace("<", ">"), left
            if left.is_Matrix or right.is_Matrix:
                yield from _entries(left, op, right)
            elif op[0] == ">" and (left == sp.oo) != (right == -sp.oo):
                yield right if left == sp.oo else left, sp.S.Zero, ANY
            else:
                yield left, right, _SIGNS[op]
        elif isinstance(statement, sp.logic.boolalg.BooleanFunction):
            raise Undecided(f"the prover does not handle {statement.func}; state each case by itself")
        else:
            raise UsageError(f"{statement!r} is not a sympy relation; write sp.Eq(a, b), a <= b or a < b")


def _entries(left: sp.Expr, op: str, right: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr, Signs]]:
    if op != "==" or not all(isinstance(side, sp.MatrixBase) for side in (left, right)):
        raise Undecided("matrices can only be compared with sp.Eq, and must be explicit: use sp.Matrix")
    if left.shape != right.shape:
        raise UsageError(f"cannot compare matrices of shapes {left.shape} and {right.shape}")
    yield from ((a, b, ZERO) for a, b in zip(left, right, strict=True))
