"""Rounding that the processor's direction cannot reach: it was done earlier, or is done in software."""

import inspect
import math
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from decimal import getcontext, localcontext
from functools import cache, partial, wraps
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import mpmath
import numpy as np
import sympy as sp

from rvtheory._base.conversion import floats_read_as

MORE_DIGITS = 20
LARGEST_TABLE = 10**6
INSTALLED = tuple(sysconfig.get_path(part) for part in ("stdlib", "purelib", "platlib"))


class Slot(NamedTuple):
    """A global or an enclosed variable that some function reads, or one of its own parts."""

    value: Any
    put: Callable[[Any], None]


@contextmanager
def stored_digits_disturbed(functions: Iterable[Any], variant: int, least: float) -> Iterator[None]:
    """Their memoised floats are worked out anew, their tables lose a digit, and software floats gain some.

    Those gain enough that 1 does not absorb the `least` input.
    """
    more = MORE_DIGITS - round(math.log10(max(least, math.ulp(0))))
    with ExitStack() as stack:
        stack.enter_context(mpmath.workdps(mpmath.mp.dps + more))
        stack.enter_context(localcontext(prec=getcontext().prec + more))
        slots = list(_slots(list(functions)))
        if any(isinstance(slot.value, sp.Basic) or slot.value is sp for slot in slots):
            stack.enter_context(floats_read_as(lambda x: sp.Float(x, sys.float_info.dig + more)))
        for value, put in slots:
            other = anew(value) if _is_memoised(value) else _disturbed(value, variant)
            if other is not value:
                stack.callback(put, value)
                put(other)
        yield


@contextmanager
def constants_moved(functions: Iterable[Any], variant: int) -> Iterator[None]:
    """The floats that they hold or name lose their last digit. Python has rounded 1/3 before they run."""
    with ExitStack() as stack:
        for value, put in list(_slots(list(functions), "__code__", "__defaults__")):
            if (other := _moved(value, variant)) is not value:
                stack.callback(put, value)
                put(other)
        yield


def _moved(value: Any, variant: int) -> Any:
    if isinstance(value, CodeType):
        return value.replace(co_consts=_moved(value.co_consts, variant))
    if type(value) is tuple:
        return tuple(_moved(item, variant) for item in value)
    is_rounded = isinstance(value, float) and math.isfinite(value)
    return type(value)(_disturbed(np.array([value]), variant)[0]) if is_rounded else value


def _slots(waiting: list[Any], *own_parts: str) -> Iterator[Slot]:
    """Those of these functions, and of the functions that they name in turn, outside installed libraries."""
    seen = set()
    while waiting:
        item = waiting.pop()
        function = item.func if isinstance(item, partial) else item
        function = inspect.unwrap(function) if callable(function) else function
        if not isinstance(function, FunctionType) or function in seen or not _is_users(function.__globals__):
            continue
        seen.add(function)
        names, spaces = set(_names(function.__code__)), [function.__globals__]
        modules = (function.__globals__.get(name) for name in names)
        spaces += [vars(m) for m in modules if isinstance(m, ModuleType) and _is_users(vars(m))]
        slots = [Slot(s[name], partial(s.__setitem__, name)) for s in spaces for name in names & s.keys()]
        slots += [
            Slot(cell.cell_contents, partial(setattr, cell, "cell_contents"))
            for cell in function.__closure__ or ()
            if cell != CellType()
        ]
        slots += [Slot(getattr(function, name), partial(setattr, function, name)) for name in own_parts]
        waiting += [slot.value for slot in slots]
        yield from slots


def _is_users(namespace: dict[str, Any]) -> bool:
    ours = str(namespace.get("__name__")).startswith("rvtheory.")
    return not (ours or str(namespace.get("__file__")).startswith(INSTALLED))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()


def _is_memoised(value: Any) -> bool:
    return isinstance(value, type(cache(len)))


def anew(function: Any) -> Any:
    """If it is memoised, a twin that works floats out again. Other results, such as a data set, are kept."""
    if not _is_memoised(memoised := inspect.unwrap(function, stop=_is_memoised)):
        return function
    again = cache(memoised.__wrapped__)

    @wraps(memoised.__wrapped__)
    def call(*arguments: Any, **named: Any) -> Any:
        known = memoised(*arguments, **named)
        return again(*arguments, **named) if isinstance(known, float) else known

    return call


def _disturbed(table: Any, variant: int) -> Any:
    """A copy of a table of doubles, with each entry that fills its digits one unit up or down."""
    if type(table) in (list, tuple, dict) and 0 < len(table) <= LARGEST_TABLE:
        entries = list(table.values() if type(table) is dict else table)
        if all(isinstance(entry, float) for entry in entries):
            entries = _disturbed(np.array(entries), variant).tolist()
            return dict(zip(table, entries, strict=True)) if type(table) is dict else type(table)(entries)
    if type(table) is not np.ndarray or table.dtype != float or not 0 < table.size <= LARGEST_TABLE:
        return table
    bits = table.view(np.int64)
    step = (2 * ((bits >> variant) & 1) - 1) * (bits % 2**24 != 0)
    return (bits + step).view(float)
