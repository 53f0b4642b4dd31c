"""Rigorous enclosures, in decimals that are rounded outwards.

`decimal` rounds +, × and ÷ as it is told, and exp, ln and sqrt to the nearest; those are widened by a unit.
"""

import decimal
import functools
import itertools
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from rvtheory._certificates.terms import Signs, Term

INFINITY = Decimal("Infinity")


class Interval(NamedTuple):
    """The reals from low to high. An infinite end means that there is no bound on that side."""

    low: Decimal
    high: Decimal

    @property
    def signs(self) -> Signs:
        possible = {-1: self.low < 0, 0: self.low <= 0 <= self.high, 1: self.high > 0}
        return frozenset(sign for sign in possible if possible[sign])

    def within(self, other: "Interval") -> "Interval":
        """What both hold. If that is nothing, any interval is right."""
        both = Interval(max(self.low, other.low), min(self.high, other.high))
        return both if both.low <= both.high else self

    def __neg__(self) -> "Interval":
        return Interval(self.high.copy_negate(), self.low.copy_negate())

    def __abs__(self) -> "Interval":
        return Interval(max(self.low, (-self).low, Decimal(0)), max(self.high, (-self).high))


def exactly(value: Decimal | int) -> Interval:
    return Interval(Decimal(value), Decimal(value))


EVERYTHING, ONE, UNIT = (
    Interval(Decimal("-Infinity"), INFINITY),
    exactly(1),
    Interval(Decimal(-1), Decimal(1)),
)


def enclose(term: Term, digits: int = 30, box: Mapping[Term, Interval] | None = None) -> Interval:
    """Holds the term's value wherever it is defined and the subterms in `box` lie in their intervals."""
    return enclosures(digits, box or {})(term)


def enclosures(digits: int, box: Mapping[Term, Interval]) -> Callable[[Term], Interval]:
    """`enclose` for one box, remembering what it has worked out."""
    by = arithmetic(digits)

    seen: dict[Term, Interval] = {}

    def enclosure(term: Term) -> Interval:
        if term not in seen:
            if term.op in ("var", "index", "call", "sum"):
                found = EVERYTHING
            elif term.op == "number":
                found = by.rational(term.value)
            else:
                found = getattr(by, term.op)(*map(enclosure, term.args))
            seen[term] = found.within(box[term]) if term in box else found
        return seen[term]

    return enclosure


class Arithmetic:
    """Each operation on terms, as one on intervals."""

    def __init__(self, digits: int) -> None:
        self.digits = digits
        self.down, self.up = (
            decimal.Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX, clamp=0, traps=[])
            for rounding in (decimal.ROUND_FLOOR, decimal.ROUND_CEILING)
        )
        self._nearest = functools.lru_cache(4096)(self._around)

    def rational(self, value: Fraction) -> Interval:
        return Interval(*(way.divide(value.numerator, value.denominator) for way in (self.down, self.up)))

    def add(self, *terms: Interval) -> Interval:
        lows, highs = zip(*terms, strict=True)
        return Interval(functools.reduce(self.down.add, lows), functools.reduce(self.up.add, highs))

    def mul(self, product: Interval, *factors: Interval) -> Interval:
        for factor in factors:
            pairs = [(a, b) if a and b else (0, 0) for a in product for b in factor]
            lows, highs = (itertools.starmap(way.multiply, pairs) for way in (self.down, self.up))
            product = Interval(min(lows), max(highs))
        return product

    def inverse(self, x: Interval) -> Interval:
        if x.low < 0:
            return -self.inverse(-x) if x.high <= 0 else EVERYTHING
        if x.high == 0:
            return EVERYTHING
        return Interval(self.down.divide(1, x.high), self.up.divide(1, x.low) if x.low else INFINITY)

    def pow(self, base: Interval, power: Interval) -> Interval:
        whole = Interval(self.ceiling(power).low, self.floor(power).high)
        if power.low == power.high == whole.low and abs(power).high < 10**18:
            count = int(power.low)
            return self._repeated(self.inverse(base), -count) if count < 0 else self._repeated(base, count)
        if base.low < 0 and whole.low <= whole.high:  # a negative base has whole powers
            return EVERYTHING
        if power.low == power.high == Decimal("0.5"):
            ends = (self._nearest("sqrt", max(end, Decimal(0))) for end in base)
            return Interval(max(next(ends).low, Decimal(0)), next(ends).high)
        return self.exp(self.mul(power, self.log(base)))

    def _repeated(self, base: Interval, count: int) -> Interval:
        if count < 2:
            return base if count else ONE
        even = self._repeated(self.mul(abs(base), abs(base)), count // 2)
        return self.mul(base, even) if count % 2 else even

    def _around(self, function: str, x: Decimal) -> Interval:
        """exp, ln, sqrt, sin, atan or erf at one number."""
        if function in ("sin", "atan", "erf"):
            return getattr(self, f"_{function}")(x) if x >= 0 else -self._around(function, x.copy_negate())
        if (function, x) in (("exp", 0), ("ln", 1), ("sqrt", 0), ("sqrt", 1)):
            return exactly(int(function == "exp" or (function, x) == ("sqrt", 1)))
        nearest = getattr(self.down, function)(x)
        return Interval(self.down.next_minus(nearest), self.up.next_plus(nearest))

    def _rising(self, function: str, x: Interval, least: Decimal, most: Decimal) -> Interval:
        low, high = self._nearest(function, x.low).low, self._nearest(function, x.high).high
        return Interval(max(low, least), min(high, most))

    def exp(self, x: Interval) -> Interval:
        return self._rising("exp", x, Decimal(0), INFINITY)

    def log(self, x: Interval) -> Interval:
        return self._rising("ln", Interval(max(x.low, Decimal(0)), max(x.high, Decimal(0))), *EVERYTHING)

    def atan(self, x: Interval) -> Interval:
        return self._rising("atan", x, *EVERYTHING)

    def erf(self, x: Interval) -> Interval:
        return self._rising("erf", x, *UNIT)

    def pi(self) -> Interval:
        return self.mul(exactly(4), self._nearest("atan", Decimal(1)))

    def sin(self, x: Interval) -> Interval:
        if abs(x).high > 10 ** (self.digits - 5):
            return UNIT
        values = [*self._nearest("sin", x.low), *self._nearest("sin", x.high)]
        turns = self.mul(x, self.inverse(self.pi()), self.rational(Fraction(1, 2)))
        for peak in (1, -1):  # at a whole number of turns, plus or minus a quarter
            shifted = self.add(turns, self.rational(Fraction(-peak, 4)))
            if self.ceiling(shifted).low <= shifted.high:
                values.append(Decimal(peak))
        return Interval(max(min(values), UNIT.low), min(max(values), UNIT.high))

    def cos(self, x: Interval) -> Interval:
        return self.sin(self.add(x, self.mul(self.pi(), self.rational(Fraction(1, 2)))))

    def _series(self, x: Interval, ratio: Callable[[int], Fraction], settled: int) -> Interval:
        """The sum of t₀ = x, tⱼ = −tⱼ₋₁ x² ratio(j). From j = settled on, each term bounds the rest."""
        total, term, square = x, x, self._repeated(x, 2)
        small = self.up.scaleb(abs(x).high, -self.digits)
        for j in range(1, 100 * self.digits):
            term = self.mul(-term, square, self.rational(ratio(j)))
            if j >= settled and abs(term).high <= max(small, self.up.next_plus(Decimal(0))):
                return self.add(total, self.mul(term, UNIT))
            total = self.add(total, term)
        return EVERYTHING

    def _sin(self, x: Decimal) -> Interval:
        turns = self.down.divide_int(x, self.down.multiply(2, self.pi().low))
        rest = self.add(exactly(x), self.mul(exactly(-2), exactly(turns), self.pi()))  # below 7
        return self._series(rest, lambda j: Fraction(1, 2 * j * (2 * j + 1)), 4)

    def _atan(self, x: Decimal) -> Interval:
        half = self.rational(Fraction(1, 2))
        if x > 1:
            rest = self.atan(Interval(self.down.divide(1, x), self.up.divide(1, x)))
            return self.add(self.mul(self.pi(), half), -rest)
        y = exactly(x)
        for _ in range(4):  # atan y = 2 atan(y / (1 + √(1 + y²)))
            y = self.mul(y, self.inverse(self.add(ONE, self.pow(self.add(ONE, self.mul(y, y)), half))))
        return self.mul(exactly(16), self._series(y, lambda j: Fraction(2 * j - 1, 2 * j + 1), 1))

    def _erf(self, x: Decimal) -> Interval:
        square = self.down.multiply(x, x)
        if square > 2 * self.digits:  # 1 − exp(−x²) ≤ erf x ≤ 1
            return Interval(self.add(ONE, -self.exp(-Interval(square, INFINITY))).low, Decimal(1))
        by = arithmetic(self.digits + int(square) // 2)  # the terms cancel
        total = by._series(exactly(x), lambda j: Fraction(2 * j - 1, j * (2 * j + 1)), int(square) + 2)
        return self.mul(exactly(2), total, self.pow(self.pi(), self.rational(Fraction(-1, 2))))

    def floor(self, x: Interval) -> Interval:
        return Interval(*map(self.down.to_integral_value, x))

    def ceiling(self, x: Interval) -> Interval:
        return Interval(*map(self.up.to_integral_value, x))

    def step(self, x: Interval) -> Interval:
        return Interval(Decimal(x.low >= 0), Decimal(x.high >= 0))

    def abs(self, x: Interval) -> Interval:
        return abs(x)

    def max(self, *terms: Interval) -> Interval:
        return Interval(max(term.low for term in terms), max(term.high for term in terms))

    def min(self, *terms: Interval) -> Interval:
        return Interval(min(term.low for term in terms), min(term.high for term in terms))


arithmetic = functools.lru_cache(64)(Arithmetic)
