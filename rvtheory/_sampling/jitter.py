"""Running code again on the same inputs, with the processor rounding up or down in place of to the nearest.

That reaches the floats that a function makes itself, and the terms that a larger one absorbs.
"""

import cmath
import inspect
import itertools
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from rvtheory._model.subject import Subject
from rvtheory._sampling import processor
from rvtheory._sampling.last_digits import floats_in, with_floats
from rvtheory._sampling.processor import NEAREST
from rvtheory._sampling.stored_digits import anew, constants_moved, stored_digits_disturbed

# An instruction rounds one way if its number has the bit `mask`, and else the other way; `flip` swaps the
# two. Errors of one sign cancel in a difference, so any two nearby instructions differ in some pattern.
Pattern = tuple[int, bool]
PATTERNS: tuple[Pattern, ...] = ((0, False), (0, True), *((1 << bit, bool(bit % 2)) for bit in range(7)))
# In these, all round to the nearest, and the constants in the code are moved.
OF_CONSTANTS: tuple[Pattern, ...] = ((-1, False), (-1, True))
# After so many instructions, only lines are counted, and long stretches round to the nearest, as a loop may
# need that to end. After the last number of them, all do.
FIRST_INSTRUCTIONS, STRETCH, MOST_STEPS = 20_000, 2048, 1_000_000
# Libraries work these out whatever the direction of rounding, so their results are rounded once more.
# Those that are exact at powers are left alone, or ceil(log2(8)) would jump.
LIBRARY_FUNCTIONS = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "arcsin", "arccos", "arctan", "atan2", "arctan2"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "arcsinh", "arccosh", "arctanh", "phase", "polar"),
    *("exp", "expm1", "log", "log1p", "erf", "erfc", "gamma", "lgamma"),
)
LIBRARY_CONSTANTS = ("pi", "tau")
UNDERFLOWED = "_rvtheory_underflowed"
LEAST_COMPLEX = complex(sys.float_info.min, sys.float_info.min)


def rounded_again(value: Any) -> Any:
    """Within `jittered`, each float one unit further in the present direction; elsewhere as it is."""
    if isinstance(value, complex | np.ndarray) and np.iscomplexobj(value):
        return value + LEAST_COMPLEX - LEAST_COMPLEX
    return with_floats(lambda number: number + sys.float_info.min - sys.float_info.min, value)


def jittered(function: Callable[..., Any], pattern: Pattern) -> Callable[..., Any]:
    """The function, with each Python instruction, and all that it calls in C, rounding by the `pattern`."""

    def call(*arguments: Any, **named: Any) -> Any:
        roles = {role: value for role, value in named.items() if isinstance(value, Subject)}
        named |= {role: replace(value, function=anew(value.function)) for role, value in roles.items()}
        subjects = [value.function for value in roles.values()]
        if pattern in OF_CONSTANTS:
            with constants_moved([function, *subjects], pattern[1]):
                return function(*arguments, **named)
        sizes = (np.abs(part) for part in floats_in([arguments, named]))
        least = min((float(np.min(size, where=size > 0, initial=1)) for size in sizes), default=1)
        with (
            stored_digits_disturbed([function, *subjects], PATTERNS.index(pattern), least),
            _libraries_rounded_again(getattr(function, "__globals__", {}), pattern),
            _directed(pattern),
        ):
            return function(*arguments, **named)

    return call


def is_underflow_of_a_power(error: BaseException | None) -> bool:
    """Python's `**` raises OverflowError where it would have given 0, if that is rounded away from 0."""
    return any(hasattr(cause, UNDERFLOWED) for cause in _causes(error))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__context__


@contextmanager
def _directed(pattern: Pattern) -> Iterator[None]:
    (mask, flip), (set_direction, directions), numbers = pattern, processor.rounding(), itertools.count()

    def trace(frame: FrameType, *_: Any) -> Any:
        # The checker's timers fire at any moment, and must not shift the count.
        if str(frame.f_globals.get("__name__")).startswith(("rvtheory._", "hypothesis", "contextlib")):
            return None
        frame.f_trace_opcodes = (number := next(numbers)) < FIRST_INSTRUCTIONS
        if frame.f_trace_opcodes:
            set_direction(directions[bool(number & mask) != flip])
        elif number >= MOST_STEPS:
            sys.settrace(None)
            set_direction(NEAREST)
            return None
        elif not number % STRETCH:
            set_direction(directions[flip] if (number // STRETCH + mask.bit_length()) % 4 else NEAREST)
        return trace

    earlier = sys.gettrace()
    if frame := inspect.currentframe():
        frame.f_trace_opcodes = True  # Python 3.12 traces no instruction until some frame has asked
    try:
        processor.clear_flags()
        sys.settrace(trace)
        yield
    except BaseException as error:
        if (
            any(isinstance(cause, OverflowError) for cause in _causes(error))
            and not processor.has_overflowed()
        ):
            vars(error)[UNDERFLOWED] = True
        raise
    finally:
        set_direction(NEAREST)
        sys.settrace(earlier)


@contextmanager
def _libraries_rounded_again(own_names: dict[str, Any], pattern: Pattern) -> Iterator[None]:
    """π and the elementary functions lose their last digit, in every module that has them by name."""
    spaces = {id(names): names for names in (own_names, *_spaces_of_libraries(len(sys.modules)))}
    replaced = [(names, name, names[name]) for names in spaces.values() for name in _of_libraries(names)]
    towards = math.inf if pattern[1] else 0
    try:
        for names, name, original in replaced:
            is_constant = name in LIBRARY_CONSTANTS
            names[name] = math.nextafter(original, towards) if is_constant else _RoundingAgain(original)
        yield
    finally:
        for names, name, original in replaced:
            names[name] = original


@lru_cache(maxsize=1)
def _spaces_of_libraries(_loaded: int) -> list[dict[str, Any]]:
    """They are looked for again once another module is loaded."""
    modules = [module for module in sys.modules.copy().values() if type(module) is ModuleType]
    return list(filter(_of_libraries, map(vars, modules)))


def _of_libraries(names: dict[str, Any]) -> list[str]:
    return [
        name
        for name in (*LIBRARY_CONSTANTS, *LIBRARY_FUNCTIONS)
        if name in names and any(names[name] is vars(each).get(name, each) for each in (math, cmath, np))
    ]


@dataclass(frozen=True)
class _RoundingAgain:
    """It stands in for a library's function, and keeps its attributes, such as `outer`."""

    function: Callable[..., Any]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return rounded_again(self.function(*arguments, **keywords))

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattribute__("function"), name)
