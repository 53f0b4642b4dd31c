"""A simplex of laws on given atoms, and exact bounds on a term across it.

A term is held between two affine functions of the weights, each given by its values at the corners. Since a
convex function lies below the affine one that agrees with it at the corners, |T − mean| ≤ r·sigma is settled
with no loss, even at a corner where both sides vanish.
"""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from rvtheory._certificates.intervals import Interval, arithmetic
from rvtheory._certificates.terms import SIGNS, Fact, Signs, Term, Undecided, variable

Weights = tuple[Fraction, ...]
Corners = tuple[Fraction, ...]  # a value for each corner, or one for all
MOMENTS = frozenset(["mean", "variance", "sigma"])
DIGITS, ROOT_BITS, LARGEST_POWER = 40, 100, 64
ZERO, HALF = Fraction(0), Fraction(1, 2)


class Bounds(NamedTuple):
    low: Corners
    high: Corners

    @property
    def flat(self) -> "Bounds":
        return Bounds((min(self.low),), (max(self.high),))

    @property
    def signs(self) -> Signs:
        low, high = min(v.numerator for v in self.low), max(v.numerator for v in self.high)
        return frozenset(range((low > 0) - (low < 0), (high > 0) - (high < 0) + 1))


def exactly(*values: Fraction) -> Bounds:
    return Bounds(values, values)


class Cell:
    """The laws whose weights are mixtures of the `corners`. With one corner, it is one law."""

    def __init__(self, atoms: Sequence[Fraction], corners: Sequence[Weights]) -> None:
        self.atoms, self.corners = atoms, tuple(corners)
        self._known: dict[Term, Bounds] = {}

    @classmethod
    def whole(cls, atoms: Sequence[Fraction]) -> "Cell":
        places = range(len(atoms))
        return cls(atoms, [tuple(Fraction(i == j) for j in places) for i in places])

    def halves(self, i: int, j: int, share: Fraction) -> tuple["Cell", "Cell"]:
        """The two cells that cover it, cut at `share` of the way from corner i to corner j."""
        corners = self.corners
        if not (0 <= i < j < len(corners) and 0 < share < 1):
            raise Undecided("a cut misses its cell")
        cut = tuple(a + share * (b - a) for a, b in zip(corners[i], corners[j], strict=True))
        first, second = (Cell(self.atoms, [*corners[:k], cut, *corners[k + 1 :]]) for k in (j, i))
        return first, second

    @functools.cached_property
    def mean(self) -> Bounds:
        return exactly(*(_average(self.atoms, weights) for weights in self.corners))

    @functools.cached_property
    def variance(self) -> Bounds:
        """It is concave, and at most the second moment about any fixed point."""
        means, squares = self.mean.low, [atom * atom for atom in self.atoms]
        centre = sum(means, ZERO) / len(means)
        low = [_average(squares, w) - m * m for w, m in zip(self.corners, means, strict=True)]
        return Bounds(tuple(low), tuple(v + (m - centre) ** 2 for v, m in zip(low, means, strict=True)))

    def signs(self, term: Term, values: Mapping[str, Fraction] = {}) -> Signs:
        """The signs that the term may take. Where it may be undefined, nothing is known."""
        try:
            return self.bounds(term, values).signs
        except Undecided:
            return frozenset([-1, 0, 1])

    def meets(self, fact: Fact, values: Mapping[str, Fraction] = {}) -> bool:
        """Whether every law in it is shown to meet the fact."""
        return self.signs(fact.term, values) <= SIGNS[fact.relation]

    def breaks(self, fact: Fact, values: Mapping[str, Fraction] = {}) -> bool:
        """Whether every law in it is shown not to."""
        return not self.signs(fact.term, values) & SIGNS[fact.relation]

    def bounds(self, term: Term, values: Mapping[str, Fraction] = {}) -> Bounds:
        if not term.names:
            return _constant(term)
        if not term.names <= MOMENTS:
            if term.op == "var":
                return exactly(values[term.name])
            return _apply(term.op, [self.bounds(arg, values) for arg in term.args])
        if term not in self._known:
            if term.op != "var":
                self._known[term] = _apply(term.op, [self.bounds(arg) for arg in term.args])
            elif term.name == "sigma":
                self._known[term] = self.bounds(variable("variance") ** HALF)
            else:
                self._known[term] = self.mean if term.name == "mean" else self.variance
        return self._known[term]


def _average(values: Sequence[Fraction], weights: Weights) -> Fraction:
    return sum((value * weight for value, weight in zip(values, weights, strict=True) if value), ZERO)


@functools.lru_cache(4096)
def _constant(term: Term) -> Bounds:
    return exactly(term.value) if term.op == "number" else _apply(term.op, list(map(_constant, term.args)))


def _each(combine: Callable[..., Fraction], *parts: Corners) -> Corners:
    size = max(map(len, parts))
    return tuple(map(combine, *[part * (size // len(part)) for part in parts]))


def _apply(op: str, args: list[Bounds]) -> Bounds:
    if op in _PAIRWISE:
        return functools.reduce(_PAIRWISE[op], args)
    if op == "abs":
        [x] = args
        if min(x.low) >= 0 or max(x.high) <= 0:
            return x if min(x.low) >= 0 else _negated(x)
        return Bounds((ZERO,), _each(lambda a, b: max(-a, b), x.low, x.high))
    if op == "pow":
        return _power(*args)
    if op in _STEPPED:
        return Bounds(*((Fraction(_STEPPED[op](end)),) for (end,) in args[0].flat))
    if op not in ("exp", "log", "sin", "cos", "atan", "erf", "pi") or (op == "log" and min(args[0].low) <= 0):
        raise Undecided(f"{op} cannot be bounded here")
    return _in_decimals(op, args)


def _negated(x: Bounds) -> Bounds:
    low = tuple(-v for v in x.high)
    return Bounds(low, low if x.low is x.high else tuple(-v for v in x.low))


def _sum(x: Bounds, y: Bounds) -> Bounds:
    if not any(x.low + x.high):
        return y
    low = _each(Fraction.__add__, x.low, y.low)
    return Bounds(
        low, low if x.low is x.high and y.low is y.high else _each(Fraction.__add__, x.high, y.high)
    )


def _product(x: Bounds, y: Bounds) -> Bounds:
    """With one factor flat, the product lies between the least and the greatest of four affine functions."""
    if len(x.low + x.high) > len(y.low + y.high):
        x, y = y, x
    if x.low is x.high and len(x.low) == 1:  # a number
        if x.low[0] == -1:
            return _negated(y)
        low = tuple(x.low[0] * v for v in y.low)
        high = low if y.low is y.high else tuple(x.low[0] * v for v in y.high)
        return Bounds(low, high) if x.low[0] >= 0 else Bounds(high, low)
    products = [tuple(end * v for v in side) for (end,) in x.flat for side in y]
    return Bounds(_each(min, *products), _each(max, *products))


def _greater(x: Bounds, y: Bounds) -> Bounds:
    return Bounds(max(x.low, y.low, key=min), _each(max, x.high, y.high))


def _power(base: Bounds, exponent: Bounds) -> Bounds:
    (r,), (most,) = exponent.flat
    least = min(base.low)
    if r == most == HALF and least >= 0:  # concave
        return Bounds(tuple(_root(v, 0) for v in base.low), (_root(max(base.high), 1),))
    if r == most and r.denominator == 1 and abs(r) <= LARGEST_POWER and (r > 0 or 0 not in base.signs):
        base = base if r % 2 else _apply("abs", [base])
        ends = sorted(end ** int(r) for (end,) in base.flat)
        convex = r > 0 and min(base.low) >= 0
        return Bounds((ends[0],), tuple(v ** int(r) for v in base.high) if convex else (ends[1],))
    if least < 0 or (least == 0 and r <= 0):
        raise Undecided("a power may be undefined")
    return _in_decimals("pow", [base, exponent])


def _root(value: Fraction, upwards: int) -> Fraction:
    scaled = value.numerator * value.denominator << 2 * ROOT_BITS
    root = math.isqrt(scaled)
    return Fraction(root + upwards * (root * root < scaled), value.denominator << ROOT_BITS)


def _in_decimals(op: str, args: Iterable[Bounds]) -> Bounds:
    by = arithmetic(DIGITS)
    ends = getattr(by, op)(
        *(Interval(by.rational(min(x.low)).low, by.rational(max(x.high)).high) for x in args)
    )
    if not all(end.is_finite() and (not end or abs(end.adjusted()) < 1000) for end in ends):
        raise Undecided("a number is too large or too small")
    return Bounds((Fraction(ends.low),), (Fraction(ends.high),))


_PAIRWISE: dict[str, Callable[[Bounds, Bounds], Bounds]] = {
    "add": _sum,
    "mul": _product,
    "max": _greater,
    "min": lambda x, y: _negated(_greater(_negated(x), _negated(y))),
}
_STEPPED: dict[str, Callable[[Fraction], int]] = {
    "floor": math.floor,
    "ceiling": math.ceil,
    "step": lambda v: int(v >= 0),
}
