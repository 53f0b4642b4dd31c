"""Evaluating a claim's sympy expressions. Symbols are matched to values by name."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np
import sympy as sp


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def finite_numbers(values: Mapping[str, Any]) -> dict[str, float]:
    """The entries that strict JSON can hold as numbers."""
    scalars = {key: v[()] if isinstance(v, np.ndarray) else v for key, v in values.items()}
    return {
        key: int(value) if isinstance(value, Integral) else float(value)
        for key, value in scalars.items()
        if is_number(value) and math.isfinite(value)
    }


def names(expression: sp.Basic) -> set[str]:
    return {symbol.name for symbol in expression.free_symbols}


class Rounded(float):
    """A float that remembers the exact value, so that definitions can build on it without rounding."""

    exact: sp.Expr


def _exact(value: Any) -> sp.Expr:
    """A short decimal is taken as typed, and any other float as it is, so that ceilings land right."""
    if isinstance(value, Rounded):
        return value.exact
    if isinstance(value, Integral | Fraction) or not math.isfinite(value):
        return sp.sympify(value)
    short = f"{float(value):.9g}"
    return sp.Rational(short) if float(short) == value else sp.Float(float(value), 40)


def substitute(expression: sp.Basic, values: Mapping[str, Any]) -> Any:
    known = {s: _exact(values[s.name]) for s in expression.free_symbols if is_number(values.get(s.name))}
    return expression.xreplace(known)


def number(expression: sp.Expr, values: Mapping[str, Any]) -> Any:
    """Its value, as an int where it is one; NaN where it is not real; None while a symbol has no value."""
    try:
        value = substitute(expression, values)
        if value.free_symbols or value.is_Integer:
            return None if value.free_symbols else int(value)
        rounded = Rounded(value)
        rounded.exact = value
        return rounded
    except (TypeError, ValueError, OverflowError):
        return math.nan


def truth(relation: sp.Basic, values: Mapping[str, Any]) -> bool | None:
    try:
        value = substitute(relation, values)
        return None if value.free_symbols else bool(value)
    except TypeError:  # a comparison with NaN or a complex number
        return False


def broken_flag(symbol: sp.Symbol, value: Any) -> str | None:
    """A symbol made with positive=True or the like is an assumption, which sympy may have simplified away."""
    for flag in ("finite", "integer", "positive", "nonnegative"):
        if symbol.assumptions0.get(flag) and is_number(value) and not getattr(_exact(value), f"is_{flag}"):
            return f"{symbol} is {flag}"
    return None


def expand(expression: sp.Basic, where: Mapping[sp.Symbol, sp.Expr]) -> Any:
    """The expression with the definitions written out."""
    for symbol, definition in reversed(list(where.items())):
        expression = expression.xreplace(
            {s: definition for s in expression.free_symbols if s.name == symbol.name}
        )
    return expression


@lru_cache(maxsize=512)
def vectorised(expression: sp.Expr) -> Callable[[Mapping[str, Any]], Any]:
    """The expression as a function of named floats and arrays."""
    symbols = list(expression.free_symbols)
    if expression.is_Symbol:
        return lambda values: np.asarray(values[expression.name], dtype=float)
    plain = all(type(f).__name__ in _NUMPY for f in expression.atoms(sp.Function))
    compiled = sp.lambdify(symbols, expression, ["numpy"] if plain else ["scipy", "numpy"], dummify=True)

    def evaluate(values: Mapping[str, Any]) -> Any:
        with np.errstate(all="ignore"):
            return np.asarray(
                compiled(*(np.asarray(values[s.name], dtype=float) for s in symbols)), dtype=float
            )

    return evaluate


# Importing scipy takes longer than most checks, so it is left to the special functions that need it.
_NUMPY = {"log", "exp", "Abs", "ceiling", "floor", "sign", "Piecewise", "sin", "cos", "tanh", "Min", "Max"}
