"""Arithmetic at one precision: exact while the numbers are rational and small, and else on intervals.

A real is a Fraction, a float infinity, or an mpmath interval that holds the true value.
"""

import itertools
import math
import threading
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import mpmath
import sympy as sp

Real = Any
ZERO, ONE = Fraction(0), Fraction(1)
# Beyond this, exp is only bounded from one side: even the exponent of the result would be too long.
LARGEST_EXPONENT = 2**1100


class Undefined(Exception):
    """The value is not a real number: a pole, the root of a negative number, ∞ − ∞."""


class Imprecise(Exception):
    """This precision does not settle it."""


class _PerThread(threading.local):
    """mpmath's functions change their context's precision while they run."""

    def __init__(self) -> None:
        self.made: dict[int, Reals] = {}


_per_thread = _PerThread()


def reals(bits: int) -> "Reals":
    if bits not in _per_thread.made:
        _per_thread.made[bits] = Reals(bits)
    return _per_thread.made[bits]


def is_interval(value: Real) -> bool:
    return type(value) not in (Fraction, float)


def length(value: Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


class Reals:
    def __init__(self, bits: int) -> None:
        self.bits, self.longest = bits, 4000 + 16 * bits  # the most bits that a fraction may take
        self.intervals, self.points = mpmath.MPIntervalContext(), mpmath.MPContext()
        self.intervals.prec, self.points.prec = bits, bits + 64
        self.unit = self.intervals.mpf([-1, 1])
        # mpmath rounds its functions outward from an approximation; this covers that one's error.
        self.slack = 1 + self.unit / 2 ** (bits - 4)

    def interval(self, value: Real) -> Any:
        if type(value) is Fraction:
            return self.intervals.mpf(value.numerator) / value.denominator
        return self.intervals.mpf(value) if type(value) is float else value

    def ends(self, value: Real) -> tuple[Any, Any]:
        interval = self.interval(value)
        return self.points.mpf(interval.a), self.points.mpf(interval.b)

    def sign(self, value: Real) -> int | None:
        """None where the interval leaves it open."""
        if not is_interval(value):
            return (value > 0) - (value < 0)
        low, high = self.ends(value)
        return 1 if low > 0 else -1 if high < 0 else 0 if low == high else None

    def add(self, terms: Sequence[Real]) -> Real:
        if infinite := {term for term in terms if type(term) is float}:
            if len(infinite) > 1:
                raise Undefined
            return infinite.pop()
        return self._fold(terms, ZERO, lambda a, b: a + b)

    def multiply(self, factors: Sequence[Real]) -> Real:
        """The product of finite factors."""
        if any(type(factor) is Fraction and not factor for factor in factors):
            return ZERO
        return self._fold(factors, ONE, lambda a, b: a * b)

    def _fold(self, parts: Sequence[Real], start: Fraction, combine: Callable[[Any, Any], Any]) -> Real:
        exact, rest = start, None
        for part in parts:
            if type(part) is Fraction and length(exact) + length(part) <= self.longest:
                exact = combine(exact, part)
            else:
                rest = self.interval(part) if rest is None else combine(rest, self.interval(part))
        return exact if rest is None else rest if exact == start else combine(rest, self.interval(exact))

    def power(self, base: Real, exponent: Real) -> Real:
        """Of a positive finite base, to a finite exponent."""
        if type(base) is Fraction and base == 1:
            return ONE
        if type(exponent) is Fraction:
            top, degree = exponent.numerator, exponent.denominator
            if type(base) is Fraction and degree <= 1000 and length(base) * abs(exponent) <= self.longest:
                roots = [sp.integer_nthroot(part, degree) for part in (base.numerator, base.denominator)]
                if all(is_exact for _, is_exact in roots):
                    return Fraction(*(int(root) for root, _ in roots)) ** top
            if degree <= 2 and abs(top) <= 1000:
                interval = self.interval(base)
                return (interval if degree == 1 else self.intervals.sqrt(interval)) ** top
        return self.exp(self.multiply([exponent, self.log(base)]))

    def exp(self, value: Real) -> Real:
        if not is_interval(value) and value in (0, math.inf, -math.inf):
            return ONE if value == 0 else math.inf if value > 0 else ZERO
        low, high = self.ends(value)
        low = -math.inf if low < -LARGEST_EXPONENT else min(low, LARGEST_EXPONENT)
        high = math.inf if high > LARGEST_EXPONENT else max(high, -LARGEST_EXPONENT)
        return self.intervals.exp(self.intervals.mpf([low, high])) * self.slack

    def log(self, value: Real) -> Real:
        """Of a positive number."""
        if not is_interval(value) and value in (1, math.inf):
            return ZERO if value == 1 else math.inf
        return self.intervals.log(self.interval(value)) * self.slack

    def wave(self, name: str, value: Real) -> Real:
        """The sine or the cosine."""
        if type(value) is float:
            raise Undefined
        if type(value) is Fraction and not value:
            return ZERO if name == "sin" else ONE
        if max(map(abs, self.ends(value))) > 2**self.bits:
            return self.unit
        return getattr(self.intervals, name)(self.interval(value)) * self.slack

    def extreme(self, choose: Callable[..., Any], values: Sequence[Real]) -> Real:
        """The `max` or the `min`."""
        exact = [value for value in values if not is_interval(value)]
        if len(exact) == len(values):
            return choose(exact)
        low, high = (choose(ends) for ends in zip(*map(self.ends, values), strict=True))
        if exact and self.ends(choose(exact)) == (low, high):
            others = [end for value in values if is_interval(value) for end in self.ends(value)]
            if not low <= choose(others) <= high:
                return choose(exact)
        return self.intervals.mpf([low, high])

    def special(self, function: Callable[..., Any], arguments: Sequence[Real]) -> Real:
        """A function that mpmath has only at points. Its values at the corners are trusted but for 64 bits.

        The box must be so narrow that the function is linear on it to that accuracy.
        """
        box, narrow = [self.ends(argument) for argument in arguments], self.points.ldexp(1, -self.bits // 2)
        if any(low != high and not high - low <= narrow * min(1, abs(low) + 1e-9) for low, high in box):
            raise Imprecise
        values: list[Any] = []
        for corner in itertools.product(*map(set, box)):
            try:
                value = self.points.convert(function(*corner))
            except (ValueError, ZeroDivisionError):
                value = self.points.nan
            values.append(value.real if value.imag == 0 and self.points.isfinite(value) else None)
        if all(value is None for value in values):
            if math.inf in (argument for argument in arguments if type(argument) is float):
                return self._at_infinity(function, box)
            raise Undefined
        if None in values:
            raise Imprecise
        hull = self.intervals.mpf([min(values), max(values)])
        return hull * self.slack + self.unit * hull.delta

    def _at_infinity(self, function: Callable[..., Any], box: Sequence[tuple[Any, Any]]) -> float:
        if function(*(low for low, _ in box)) != math.inf:
            raise Undefined
        return math.inf
