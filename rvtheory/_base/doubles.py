"""Expressions on many trials at once: in doubles that carry their error, and exactly where that is too large.

Each value is a pair of arrays that enclose it. NaN means that nothing is known.
"""

import functools
import itertools
import math
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._base.exact.evaluation import HOLDS_AT, difference

Floats = NDArray[np.float64]
Range = tuple[Any, Any]

# A double is good enough if its error is this share of itself, or of the gap between quantity and bound.
OF_ITSELF, OF_THE_GAP = 1e-13, 1e-9
ULP = 2.0**-52
# NumPy's functions are good to a few ulps, and SciPy's special functions to about this.
SPECIAL_ERROR = 1e-12
MOST_UNROLLED = 2000
_RISING = {sp.exp: np.exp, sp.log: np.log, sp.atan: np.arctan, sp.tanh: np.tanh}
_STEPS = {sp.floor: np.floor, sp.ceiling: np.ceil, sp.sign: np.sign}


def sides(quantity: sp.Expr, bound: sp.Expr | float, values: Mapping[str, Any]) -> tuple[Floats, Floats]:
    """The quantity and the bound of each trial, accurate enough to compare. NaN where one is undefined."""
    expressions = (quantity, bound)
    with np.errstate(all="ignore"):
        ranges = [_outermost(expression, values) for expression in expressions]
        middles = [low if low is high else low + (high - low) / 2 for low, high in ranges]
        results = [np.array(middle, dtype=float) for middle in np.broadcast_arrays(*middles)]
        gap = np.abs(results[0] - results[1])
        for expression, (low, high), result in zip(expressions, ranges, results, strict=True):
            if low is not high:
                allowed = np.fmax(OF_ITSELF * np.abs(result), np.where(gap < math.inf, OF_THE_GAP * gap, 0))
                _redo(expression, values, result, ~((high - low <= allowed) & np.isfinite(result)))
        if any(low is not high for low, high in ranges) and isinstance(bound, sp.Basic):
            _rescale(quantity, bound, values, *results)
    return results[0], results[1]


def out_of_range(quantity: Any, bound: Any) -> Any:
    """Whether two doubles have overflowed or underflowed together, and so may have lost their order."""
    sizes = np.abs(np.broadcast_arrays(quantity, bound))
    extreme = (sizes.min(axis=0) == math.inf) | (sizes.max(axis=0) < sys.float_info.min)
    return extreme & (np.sign(quantity) * np.sign(bound) == 1)


def ratio(quantity: sp.Expr, bound: sp.Expr) -> sp.Expr:
    return sp.Mul(quantity, sp.Pow(bound, -1, evaluate=False), evaluate=False)


def _rescale(
    quantity: Any, bound: Any, values: Mapping[str, Any], quantities: Floats, bounds: Floats
) -> None:
    """Bring pairs that are out of range just inside it, in their exact ratio."""
    if (which := out_of_range(quantities, bounds)).any():
        ratios = np.full(which.shape, math.nan)
        _redo(ratio(quantity, bound), values, ratios, which)
        known = ~np.isnan(ratios)
        bounds[known] = np.copysign(np.where(np.isinf(bounds), 1e300, 1e-300), bounds)[known]
        quantities[known] = (bounds * np.clip(ratios, 1e-6, 1e6))[known]


def at(expression: sp.Expr, values: Mapping[str, Any]) -> Any:
    """The exact value on one trial. A pole there makes it infinite, as in NumPy, but may not be hidden."""
    if not math.isnan(formula.as_float(value := formula.number(expression, values))):
        return value
    plain = {name: formula.as_float(values[name]) for name in formula.names(expression)}
    rough = math.nan
    with suppress(Exception):  # NumPy lacks the function, so the value stays undefined
        rough = float(formula.vectorised(expression)(plain))
    if math.isfinite(rough) and not any(map(math.isnan, plain.values())):
        where = ", ".join(f"{name} = {value:g}" for name, value in sorted(plain.items()))
        raise UsageError(f"{expression} is undefined at {where}; give it a value there with sympy.Piecewise")
    return math.nan if math.isfinite(rough) else rough


def _outermost(expression: Any, values: Mapping[str, Any]) -> Range:
    """A number that needs no arithmetic is both of its ends."""
    if not isinstance(expression, sp.Basic):
        value = expression
    elif not _varying(expression, values):
        value = formula.as_float(at(expression, values))
    elif expression.is_Symbol:
        value = np.asarray(values[expression.name], dtype=float)
    else:
        return _enclose(expression, values)
    return value, value


def _varying(node: Any, values: Mapping[str, Any]) -> list[str]:
    return [name for name in formula.names(node) if np.ndim(values[name])]


def _redo(expression: sp.Expr, values: Mapping[str, Any], result: Floats, which: Any) -> None:
    if not which.any():
        return
    varying = _varying(expression, values)
    rows = np.stack([np.broadcast_to(values[name], which.shape)[which] for name in varying], axis=1)
    distinct, places = np.unique(rows, axis=0, return_inverse=True)
    exact = [at(expression, {**values, **dict(zip(varying, row, strict=True))}) for row in distinct.tolist()]
    result[which] = np.array([formula.as_float(value) for value in exact])[places.ravel()]


def _widened(low: Any, high: Any, error: float = ULP) -> Range:
    """An end that has overflowed becomes NaN."""
    spoilt = (high - low) * 0
    return low - abs(low) * error - formula.LEAST + spoilt, high + abs(high) * error + formula.LEAST + spoilt


def _corners(function: Callable[..., Any], ranges: list[Range], error: float = ULP) -> Range:
    found = [function(*corner) for corner in itertools.product(*ranges)]
    return _widened(functools.reduce(np.minimum, found), functools.reduce(np.maximum, found), error)


def _unless(doubt: Any, ends: Range) -> Range:
    return np.where(doubt, math.nan, ends[0]), np.where(doubt, math.nan, ends[1])


def _enclose(node: Any, values: Mapping[str, Any]) -> Range:
    if not _varying(node, values):
        value = np.float64(formula.as_float(formula.number(node, values)))
        return _widened(value, value)
    if node.is_Symbol:
        array = np.asarray(values[node.name], dtype=float)
        return _widened(array, array)
    if isinstance(node, sp.Piecewise):
        ends: Range = (math.nan, math.nan)
        for piece, condition in reversed(node.args):
            met, (low, high) = _condition(condition, values), _enclose(piece, values)
            ends = _unless(
                np.isnan(met), (np.where(met == 1, low, ends[0]), np.where(met == 1, high, ends[1]))
            )
        return ends
    if isinstance(node, sp.Sum | sp.Product | sp.Integral):
        return _series(node, values)
    ranges = [_enclose(argument, values) for argument in node.args]
    low, high = ranges[0]
    if node.is_Add or node.is_Mul:
        return _fold(ranges, node.is_Add)
    if node.is_Pow:
        return _power(node, ranges, values)
    if node.func in _RISING and len(ranges) == 1:
        return _widened(_RISING[node.func](low), _RISING[node.func](high), 4 * ULP)
    if node.func in _STEPS:
        return _STEPS[node.func](low), _STEPS[node.func](high)
    if node.func is sp.Abs:
        return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)
    if node.func in (sp.Max, sp.Min):
        choose = np.maximum if node.func is sp.Max else np.minimum
        lows, highs = zip(*ranges, strict=True)
        return functools.reduce(choose, lows), functools.reduce(choose, highs)
    return _special(node.func, ranges)


def _fold(ranges: list[Range], adding: bool) -> Range:
    if adding:
        return functools.reduce(lambda a, b: _widened(a[0] + b[0], a[1] + b[1]), ranges)
    return functools.reduce(lambda a, b: _corners(np.multiply, [a, b]), ranges)


def _power(node: Any, ranges: list[Range], values: Mapping[str, Any]) -> Range:
    (low, high), exponent = ranges
    whole = None if _varying(node.exp, values) else formula.number(node.exp, values)
    if isinstance(whole, int) and abs(whole) < 2**53:
        ends = _corners(lambda base: np.power(base, float(whole)), [(low, high)], 4 * ULP)
        return _unless((low <= 0) & (high >= 0), ends)
    return _unless(~(low > 0) | np.isnan(exponent[0]), _corners(np.power, ranges, 4 * ULP))


def _special(function: Any, ranges: list[Range]) -> Range:
    """Any other function is taken to be monotone across a range that is a few ulps wide."""
    wide = functools.reduce(np.logical_or, (~(high - low <= 1e-12 * abs(high)) for low, high in ranges))
    symbols = sp.symbols(f"argument:{len(ranges)}")

    def apply(*point: Any) -> Any:
        return formula.vectorised(function(*symbols))(dict(zip(map(str, symbols), point, strict=True)))

    try:
        low, high = _corners(apply, ranges, SPECIAL_ERROR)
        return _unless(wide | ((low <= 0) & (high >= 0)), (low, high))  # SciPy gives 0 outside some domains
    except (NameError, TypeError, ValueError, NotImplementedError):  # SciPy lacks it
        return _unless(np.ones_like(wide), ranges[0])


def _condition(node: Any, values: Mapping[str, Any]) -> Any:
    """1 where it holds, 0 where it does not, and NaN where doubles cannot tell."""
    if node is sp.true or node is sp.false:
        return np.float64(bool(node))
    if node.is_Relational:
        low, high = _enclose(difference(node.lhs, node.rhs), values)
        above, below = (sign in HOLDS_AT[node.rel_op] for sign in (1, -1))
        return np.where(low > 0, above, np.where(high < 0, below, math.nan))
    if isinstance(node, sp.And | sp.Or):
        parts = (_condition(part, values) for part in node.args)
        return functools.reduce(np.minimum if isinstance(node, sp.And) else np.maximum, parts)
    return np.float64(math.nan)


def _series(node: Any, values: Mapping[str, Any]) -> Range:
    *inner, (index, *ends) = node.limits
    if not isinstance(node, sp.Integral):
        if any(_varying(end, values) for end in ends):
            shapes = (np.shape(values[name]) for name in _varying(node, values))
            return _unless(np.full(np.broadcast_shapes(*shapes), True), (0.0, 0.0))
        first, last = (formula.number(end, values) for end in ends)
        if isinstance(first, int) and isinstance(last, int) and 0 <= last - first < MOST_UNROLLED:
            body = node.func(node.function, *inner) if inner else node.function
            terms = [_enclose(body, {**values, index.name: k}) for k in range(first, last + 1)]
            return _fold(terms, isinstance(node, sp.Sum))
    raise UsageError(
        f"{node} depends on what the function returns, and would take too long on every trial; "
        "compute it in the function and return it under a name"
    )


def lost_by_subtraction(number: float) -> float:
    """The relative error of a float that looks like what is left of 1, as 1 − 0.9999 does. Else 0."""
    whole_units = 1e-9 < abs(number) < 1 and (number * 2**53).is_integer() and (number * 2**30) % 1
    return 2**-52 / abs(number) if whole_units and float(f"{number:.12g}") != number else 0.0
