"""Inequalities in one variable, ceilings and floors included, by monotonicity and intervals."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from rvtheory._prover.algebra import factors, innermost, whole_multiple, zeros
from rvtheory._prover.numbers import (
    ANY,
    KINKS,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ROUNDING,
    ZERO,
    Signs,
    Undecided,
    by_size,
    enclose,
    floor,
    hull,
    iv,
    needs,
    sign,
    signs_within,
    split_logs,
    value,
)

__all__: list[str] = []


@dataclass
class Line:
    """Shows signs of functions of `x`. Intervals are open unless said otherwise; False means not shown."""

    x: sp.Symbol
    steps: int = 3000
    suspects: list[sp.Expr] = field(default_factory=list)  # where a comparison failed
    box: dict[sp.Symbol, Any] = field(default_factory=dict)  # the θ of relaxed ceilings

    def shows(self, f: sp.Expr, want: Signs, low: sp.Expr, high: sp.Expr, closed: tuple[bool, bool]) -> bool:
        """Whether the sign of f is in `want` from low to high, with the ends that are `closed`."""
        if want == ZERO:
            return all(self.shows(g, NONNEGATIVE, low, high, closed) for g in (f, -f))
        if want == NONZERO:
            return any(self.shows(g, POSITIVE, low, high, closed) for g in (f, -f))
        if f.has(*KINKS, AppliedUndef):
            return False
        try:
            ends = all(self._at(f, want, end) for end in itertools.compress((low, high), closed))
            return ends and (low == high or self._stepped(f, want, low, high))
        except (Undecided, RecursionError):
            return False

    def _spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Undecided

    def _sign_at(self, f: sp.Expr, point: sp.Expr) -> Signs:
        """The signs at a point, for every θ; all three unless f is defined, and so continuous, there."""
        if point.is_infinite:
            return ANY
        box = {self.x: hull(point, point), **self.box}
        defined = all(signs_within(enclose(e, box)) <= signs for e, signs in needs(f))
        if defined and (len(signs := signs_within(enclose(f, box))) == 1 or self.box):
            return signs
        try:
            return ANY if self.box else frozenset([sign(value(f, {self.x: point}))])
        except Undecided:
            return ANY

    def _at(self, f: sp.Expr, want: Signs, point: sp.Expr) -> bool:
        if not (met := self._sign_at(f, point) <= want):
            self.suspects.append(point)
        return met

    def _stepped(self, f: sp.Expr, want: Signs, low: sp.Expr, high: sp.Expr) -> bool:
        """Cut the interval where the innermost ceiling jumps, until none is left."""
        x, step = self.x, innermost(f, ROUNDING)
        if step is None:
            return self._smooth(f, want, low, high)
        self._spend(3)
        if low == -sp.oo and high == sp.oo:
            return self._cut(f, want, low, [sp.S.Zero], high)
        if low == -sp.oo:
            return self._changed(f, want, -x, -high, sp.oo)
        if high == sp.oo:
            for start in (floor(low) + 2**j for j in range(7)):
                if self._relaxed(f, want, start):
                    return self._stepped(f, want, low, start) and self._at(f, want, start)
            self._stepped(f, want, low, floor(low) + 16)  # only to gather suspects
            return False
        inner = step.args[0]
        if self._sign_at(inner, low) == ANY:  # the jumps may pile up at this end: send it to infinity
            return self._changed(f, want, low + sp.exp(-x), -sp.log(high - low), sp.oo)
        if self._sign_at(inner, high) == ANY:
            return self._changed(f, want, -x, -high, -low)
        slope = inner.diff(x)
        rising = self._defined(inner, low, high) and self._above(slope, POSITIVE, low, high)
        if not (rising or (self._defined(inner, low, high) and self._above(-slope, POSITIVE, low, high))):
            return self._cut(
                f, want, low, self._inside(zeros(slope, x), low, high) or [_middle(low, high)], high
            )
        least, most = (value(inner, {x: end}) for end in ((low, high) if rising else (high, low)))
        above = floor(least) + 1
        if sign(most - above) <= 0:
            return self._stepped(f.xreplace({step: above - int(step.func is sp.floor)}), want, low, high)
        jumps = self._inside(zeros(inner - max(above, floor((least + most) / 2)), x), low, high)
        return bool(jumps) and self._cut(f, want, low, jumps, high)

    def _cut(self, f: sp.Expr, want: Signs, low: sp.Expr, points: list[sp.Expr], high: sp.Expr) -> bool:
        return all(self._at(f, want, point) for point in points) and all(
            self._stepped(f, want, a, b) for a, b in itertools.pairwise([low, *points, high])
        )

    def _changed(self, f: sp.Expr, want: Signs, old: sp.Expr, low: sp.Expr, high: sp.Expr) -> bool:
        """Change variable: `old` is the former x in terms of the new one."""
        self._spend(50)
        known = len(self.suspects)
        shown = self._stepped(f.xreplace({self.x: old}), want, low, high)
        self.suspects[known:] = [old.xreplace({self.x: point}) for point in self.suspects[known:]]
        return shown

    def _relaxed(self, f: sp.Expr, want: Signs, start: sp.Expr) -> bool:
        """The tail beyond `start`, with each ⌈a⌉ as a + θ and each ⌊a⌋ as a − θ, for all θ in [0, 1]."""
        f = self._reduced(f, want, start, sp.oo)
        if want == NONNEGATIVE and (whole := whole_multiple(f)) is not None:
            f, want = whole + 1, POSITIVE  # an integer above −1 is not negative
        tail = Line(self.x, steps=100)
        while (step := innermost(f, ROUNDING)) is not None:
            theta = sp.Symbol(f"θ{len(tail.box)}", real=True)
            tail.box[theta] = iv.mpf([0, 1] if step.func is sp.ceiling else [-1, 0])
            f = f.xreplace({step: step.args[0] + theta})
        f = split_logs(f)
        try:
            return tail._defined(f, start, sp.oo) and tail._above(f, want, start, sp.oo)
        except Undecided:
            return False

    def _smooth(self, f: sp.Expr, want: Signs, low: sp.Expr, high: sp.Expr, depth: int = 0) -> bool:
        """Cut at exact turning points, then at simple fractions, until each piece is settled."""
        defined = self._defined(f, low, high)
        if defined and self._above(f, want, low, high):
            return True
        if depth > (20 if sp.oo in (high, -low) else 60):
            return False
        turns = [] if depth else self._inside(zeros(f.diff(self.x), self.x) + zeros(f, self.x), low, high)
        points = turns or [_middle(low, high)]
        return all(self._at(f, want, point) for point in points) and all(
            self._smooth(f, want, a, b, depth + 1) for a, b in itertools.pairwise([low, *points, high])
        )

    def _defined(self, f: sp.Expr, low: sp.Expr, high: sp.Expr) -> bool:
        """Whether f is infinitely differentiable on the interval."""
        return all(
            self._above(e, POSITIVE, low, high) or (signs == NONZERO and self._above(-e, POSITIVE, low, high))
            for e, signs in needs(f, smooth=True)
        )

    def _above(self, f: sp.Expr, want: Signs, low: sp.Expr, high: sp.Expr, order: int = 4) -> bool:
        """For smooth f: it is enclosed above zero, or is not negative at an end and rises from there."""
        self._spend(1)
        box = {self.x: hull(low, high), **self.box}
        signs = signs_within(enclose(f, box))
        if signs <= want or 1 not in signs:
            return signs <= want
        f = self._reduced(f, want, low, high)
        if signs_within(enclose(f, box)) <= want:
            return True
        ends = [self._sign_at(f, low), self._sign_at(f, high)]
        return (order > 0 and frozenset([-1]) not in ends) and any(
            end <= NONNEGATIVE
            and self._above(side * f.diff(self.x), NONNEGATIVE if end <= want else want, low, high, order - 1)
            for side, end in zip((1, -1), ends, strict=True)
        )

    def _reduced(self, f: sp.Expr, want: Signs, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        """f without the factors whose sign is plain; its sign is in `want` only if that of f is."""
        box, rest = {self.x: hull(low, high), **self.box}, sp.S.One
        for factor, power in factors(f):
            signs = POSITIVE if factor.func is sp.exp else signs_within(enclose(factor, box))
            signs = frozenset(s ** abs(power) for s in signs if s or (power > 0 and want == POSITIVE))
            rest *= min(signs) if len(signs) == 1 else factor ** abs(power)
        return rest

    def _inside(self, points: list[sp.Expr], low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
        inside = {
            p
            for p in points
            if (low.is_infinite or sign(p - low) > 0) and (high.is_infinite or sign(high - p) > 0)
        }
        return sorted(inside, key=by_size)


def _middle(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """A simple fraction well inside the interval, since that is where curves tend to touch."""
    if high == sp.oo:
        return sp.S.Zero if low == -sp.oo or sign(low) < 0 else 2 * floor(low) + 1
    if low == -sp.oo:
        return -_middle(-high, sp.oo)
    centre = (low + high) / 2
    rough = floor(centre * 2**100) / 2**100
    for point in (rough.limit_denominator(2**j) for j in range(90)):
        if abs(enclose(point - centre, {})).b < enclose(3 * (high - low) / 8, {}).a:
            return point
    return centre
