"""What a number means, and how to write values into an expression without sympy evaluating it."""

import math
import numbers
import sys
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import mpmath
import numpy as np
import sympy as sp


class Definition(NamedTuple):
    """An expression, with the reading of each of its names."""

    expression: sp.Basic
    given: tuple[tuple[str, Any], ...]


# A float here is an infinity or NaN.
Reading = Fraction | float | Definition
_NOT_NUMBERS = (bool, np.timedelta64)  # though both pass for integers


class Rounded(float):
    """A float that remembers its exact value, so that formulas can build on it without rounding."""

    reading: Reading


class RoundedScalar(np.float64):
    """The same, for a value that functions expect as a NumPy scalar."""

    reading: Reading


def is_number(value: Any) -> bool:
    return type(value) in (int, float) or (
        isinstance(value, numbers.Real) and not isinstance(value, _NOT_NUMBERS)
    )


def is_beyond_doubles(value: Any) -> bool:
    """Whether it is a wider float, which a double would turn into 0 or an infinity."""
    wide = isinstance(value, mpmath.mpf | np.longdouble) and 0 < abs(value) < math.inf
    return bool(wide and not sys.float_info.min <= abs(value) <= sys.float_info.max)


def read(value: Any) -> Reading | None:
    """The exact meaning of a value: for a float, its shortest decimal. None if it is not one number."""
    if isinstance(value, Rounded | RoundedScalar):
        return value.reading
    if is_beyond_doubles(value):
        mantissa, exponent = np.frexp(value) if isinstance(value, np.floating) else mpmath.frexp(value)
        power = sp.Pow(2, int(exponent), evaluate=False)
        return Definition(sp.Mul(sp.Rational(float(mantissa)), power, evaluate=False), ())
    if isinstance(value, float | np.floating):
        return Fraction(Decimal(repr(float(value)))) if math.isfinite(value) else float(value)
    if isinstance(value, Decimal):
        return Fraction(value) if value.is_finite() else math.nan if value.is_nan() else float(value)
    if isinstance(value, sp.Float):
        return read(float(value)) if sp.Float(float(value)) == value else Fraction(str(value))
    if isinstance(value, bool | np.bool_):
        return Fraction(int(value))
    if isinstance(value, np.timedelta64):
        return None
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, sp.Expr):
        return None if value.free_symbols else Definition(value, ())
    if isinstance(value, np.ndarray) and value.ndim == 0 and value.dtype.kind in "iuf":
        return read(value.item())
    return read(float(value)) if isinstance(value, numbers.Real) else None


@lru_cache(maxsize=4096)
def names(expression: sp.Basic) -> frozenset[str]:
    return frozenset(symbol.name for symbol in expression.free_symbols)


def define(expression: sp.Basic, values: Mapping[str, Any]) -> Definition | None:
    """The expression at these values; None while one of its names has no number."""
    given = tuple((name, read(values.get(name))) for name in names(expression))
    return None if any(reading is None for _, reading in given) else Definition(expression, given)


def as_sympy(reading: Reading) -> Any:
    if isinstance(reading, Definition):
        return replaced(reading.expression, {name: as_sympy(value) for name, value in reading.given})
    return sp.sympify(reading)


def replaced(node: Any, parts: Mapping[str, Any]) -> Any:
    """`node` with `parts` in place of their names, and its floats as decimals. Nothing is simplified."""
    if node.is_Symbol:
        return parts.get(node.name, node)
    if node.is_Float:
        return sp.sympify(read(node))
    if isinstance(node, sp.Sum | sp.Product | sp.Integral):
        free = {name: part for name, part in parts.items() if name in names(node)}
        indices = {index.name for index in node.variables}
        body = replaced(node.function, {name: part for name, part in free.items() if name not in indices})
        return node.func(body, *((index, *(replaced(e, free) for e in ends)) for index, *ends in node.limits))
    if isinstance(node, sp.Piecewise):
        pieces = ((replaced(piece, parts), replaced(condition, parts)) for piece, condition in node.args)
        return sp.Piecewise(*pieces, evaluate=False)
    arguments = tuple(replaced(argument, parts) for argument in node.args)
    if arguments == node.args:
        return node
    try:
        return node.func(*arguments, evaluate=False)
    except TypeError:  # a container, such as a set, which has nothing to evaluate
        return node.func(*arguments)
