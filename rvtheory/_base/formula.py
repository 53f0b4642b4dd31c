"""Evaluating a claim's sympy expressions. Symbols are matched to values by name.

`number`, `truth`, `compare` and `broken_flag` are exact; docs/exactness.md says how. `substitute` and
`vectorised` let sympy and doubles have their way, so they may propose a value but never decide a verdict.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base.exact.evaluation import PRECISIONS, Evaluation, Undecided, settle
from rvtheory._base.exact.reading import (
    Definition,
    Rounded,
    as_sympy,
    define,
    is_beyond_doubles,
    is_number,
    names,
    read,
    replaced,
)
from rvtheory._base.exact.reals import Imprecise, Undefined, is_interval

__all__ = ["Rounded", "Undecided", "is_beyond_doubles", "is_number", "names", "read"]

LEAST = math.ulp(0.0)
# A whole number longer than this is handed on as a float.
LONGEST_WHOLE = 14_000


def as_float(value: Any) -> float:
    """The nearest double, which is infinite beyond their range but 0 only for 0."""
    try:
        return float(value) or (LEAST if value > 0 else -LEAST if value < 0 else 0.0)  # Float(0) != 0
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def finite_numbers(values: Mapping[str, Any]) -> dict[str, float]:
    """The entries that strict JSON can hold as numbers."""
    scalars = {key: v[()] if isinstance(v, np.ndarray) else v for key, v in values.items()}
    return {
        key: int(value) if isinstance(value, Integral) else float(value)
        for key, value in scalars.items()
        if is_number(value) and math.isfinite(as_float(value))
    }


def number(expression: sp.Expr, values: Mapping[str, Any]) -> Any:
    """Its value, as an int where it is one; NaN where it is not real; None while a symbol has no value."""
    definition = define(expression, values)
    return None if definition is None else _number(definition)


@lru_cache(maxsize=4096)
def _number(definition: Definition) -> int | Rounded | float:
    try:
        value = settle(definition, _nearest)
    except Undefined:
        return math.nan
    if type(value) is Fraction and value.denominator == 1 and value.numerator.bit_length() <= LONGEST_WHOLE:
        return value.numerator
    rounded = Rounded(as_float(value))
    rounded.reading = value if type(value) is Fraction else definition
    return rounded


def _nearest(evaluation: Evaluation, node: Any) -> Fraction | float:
    if not is_interval(value := evaluation.value(node)):
        return value
    low, high = evaluation.reals.ends(value)
    last = evaluation.reals.bits == PRECISIONS[-1]
    if not (last and float(low) == float(high)):
        if evaluation.sign(node) == 0:
            return Fraction(0)
        if as_float(low) != as_float(high) and not high - low <= abs(low) * 2.0**-70:
            raise Imprecise
    nearest = 0.0 if low < 0 < high else as_float(low) or as_float(high)
    if nearest.is_integer() and abs(nearest) < 2**53 and low <= nearest <= high:
        try:
            if Evaluation(evaluation.given, PRECISIONS[1]).order(node, sp.Integer(int(nearest))) == 0:
                return Fraction(nearest)
        except Imprecise:
            pass  # the double is right either way
    return nearest


def truth(relation: sp.Basic, values: Mapping[str, Any]) -> bool | None:
    """Whether it holds: False where a side is not a real number, None while a symbol has no value."""
    definition = define(relation, values)
    return None if definition is None else _truth(definition)


@lru_cache(maxsize=4096)
def _truth(definition: Definition) -> bool:
    try:
        return settle(definition, Evaluation.holds)
    except Undefined:
        return False


def compare(left: Any, right: Any, values: Mapping[str, Any] = {}) -> int | None:
    """The sign of left − right, each an expression or a number; None if it has none that can be found."""
    sides = (side if isinstance(side, sp.Basic) else exact(side) for side in (left, right))
    if (definition := define(sp.Tuple(*sides), values)) is None:
        return None
    try:
        return settle(definition, lambda evaluation, pair: evaluation.order(*pair))
    except (Undefined, Undecided):
        return None


_X = sp.Symbol("x")
_FINITE = sp.Lt(abs(_X), sp.oo, evaluate=False)
_WHOLE = sp.Eq(sp.floor(_X), _X) & _FINITE
# In the order in which they are reported: each after those that sympy derives it from.
_FLAGS = {
    "finite": _FINITE,
    "integer": _WHOLE,
    "positive": _X > 0,
    "negative": _X < 0,
    "zero": sp.Eq(_X, 0),
    "nonnegative": _X >= 0,
    "nonpositive": _X <= 0,
    "nonzero": sp.Ne(_X, 0),
    "even": sp.Eq(sp.Mod(_X, 2), 0),
    "odd": sp.Eq(sp.Mod(_X, 2), 1),
}


def broken_flag(symbol: sp.Symbol, value: Any) -> str | None:
    """A symbol made with positive=True or the like is an assumption, which sympy may have simplified away."""
    if not (flags := flags_of(symbol)) or (reading := read(value)) is None:
        return None
    if isinstance(reading, Definition):
        met = {
            flag: truth(_FLAGS.get(flag.removeprefix("extended_"), _X), {"x": value})
            for flag in _asked(flags)
        }
    else:
        met = _facts(reading, tuple(flags))
    for flag, wanted in flags.items():
        if met.get(flag) not in (None, wanted):
            return f"{symbol} is {'' if wanted else 'not '}{flag.replace('_', ' ')}"
    return None


def _asked(flags: Mapping[str, bool]) -> list[str]:
    return [flag for flag in flags if flag.removeprefix("extended_") in _FLAGS]


@lru_cache(maxsize=4096)
def _facts(reading: Fraction | float, flags: tuple[str, ...]) -> dict[str, bool | None]:
    """What sympy knows of a rational number or an infinity, it knows exactly."""
    value = sp.sympify(reading)
    return {flag: reading == reading and getattr(value, f"is_{flag}") for flag in flags}


@lru_cache(maxsize=4096)
def flags_of(symbol: sp.Symbol) -> dict[str, bool]:
    """All that sympy assumes of the symbol, the plainest first."""
    flags = {flag: wanted for flag, wanted in symbol.assumptions0.items() if flag != "commutative"}
    order = {flag: place for place, flag in enumerate(_FLAGS)}
    ranked = sorted(flags, key=lambda flag: (not flags[flag], order.get(flag, len(order)), len(flag), flag))
    return {flag: flags[flag] for flag in ranked}


def exact(value: Any) -> sp.Expr:
    """A number as sympy's: a float as its shortest decimal, and a defined value as its definition."""
    return sp.nan if (reading := read(value)) is None else as_sympy(reading)


def written(expression: sp.Basic, values: Mapping[str, Any]) -> Any:
    """The expression with the values written in, and nothing evaluated."""
    known = (name for name in names(expression) if read(values.get(name)) is not None)
    return replaced(expression, {name: exact(values[name]) for name in known})


def expand(expression: sp.Basic, where: Mapping[sp.Symbol, sp.Expr]) -> Any:
    """The expression with the definitions written out, and nothing evaluated."""
    for symbol, definition in reversed(list(where.items())):
        if symbol.name in names(expression):
            expression = replaced(expression, {symbol.name: definition})
    return expression


def why_misnested(expression: sp.Basic) -> str | None:
    """sympy lifts a Piecewise out of an inner sum as it builds an outer one, with the index that it tests."""
    for cases in expression.atoms(sp.Piecewise):
        tested = set().union(*(condition.free_symbols for _, condition in cases.args))
        for total in cases.atoms(sp.Sum, sp.Product, sp.Integral):
            for index in sorted(tested & set(total.variables), key=str):
                return (
                    f"a Piecewise tests {index} outside a sum over {index}, where sympy may have moved it; "
                    "split the inner sum at that point, or rename the index"
                )
    return None


def substitute(expression: sp.Basic, values: Mapping[str, Any]) -> Any:
    """The expression at these values, as sympy simplifies it. Large powers are taken in floating point."""

    def evaluated(node: Any) -> Any:
        if not node.args:
            return node
        arguments = [evaluated(argument) for argument in node.args]
        grows = node.is_Pow or node.func in (sp.exp, sp.factorial, sp.gamma, sp.binomial)
        if grows and any(abs(part) > 10_000 for part in arguments[-1].atoms(sp.Rational)):
            arguments = [argument.evalf(40) for argument in arguments]
        return node.func(*arguments)

    return evaluated(written(expression, values))


@lru_cache(maxsize=512)
def vectorised(expression: sp.Expr) -> Callable[[Mapping[str, Any]], Any]:
    """The expression as a function of named floats and arrays, in plain doubles."""
    symbols = list(expression.free_symbols)
    if expression.is_Symbol:
        return lambda values: np.asarray(values[expression.name], dtype=float)
    plain = all(type(f).__name__ in _NUMPY for f in expression.atoms(sp.Function))
    compiled = sp.lambdify(symbols, expression, ["numpy"] if plain else ["scipy", "numpy"], dummify=True)

    def evaluate(values: Mapping[str, Any]) -> Any:
        with np.errstate(all="ignore"):
            found = np.asarray(compiled(*(np.asarray(values[s.name], dtype=float) for s in symbols)))
            return np.where(found.imag == 0, found.real, math.nan).astype(float)

    return evaluate


# Importing scipy takes longer than most checks, so it is left to the special functions that need it.
_NUMPY = {"log", "exp", "Abs", "ceiling", "floor", "sign", "Piecewise", "sin", "cos", "tanh", "Min", "Max"}
