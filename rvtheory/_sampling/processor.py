"""The processor's direction of rounding and its flag for an overflow, through C. Each thread has its own."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache

NEAREST = 0
# C leaves the numbers of the two directions to the platform: x86, Arm, Windows, and the others.
DIRECTIONS = ((0x400, 0x800), (0x400000, 0x800000), (0x100, 0x200), (2, 3))
ALL_FLAGS = 0x3F  # on x86, Arm and Windows


@cache
def _library() -> ctypes.PyDLL:
    return ctypes.PyDLL("ucrtbase" if sys.platform == "win32" else None)


@cache
def rounding() -> tuple[Callable[[int], int], tuple[int, int]]:
    """What sets the direction, and the two that it accepts here besides NEAREST."""
    set_direction = _library().fesetround
    try:
        return set_direction, next(pair for pair in DIRECTIONS if not any(map(set_direction, pair)))
    finally:
        set_direction(NEAREST)


def clear_flags() -> None:
    _library().feclearexcept(ALL_FLAGS)


def has_overflowed() -> bool:
    """Since the flags were cleared. The flag's number is found by raising it."""
    raised = _library().fetestexcept(ALL_FLAGS)
    return bool(raised & _flags_of(sys.float_info.max, 3.0) & ~_flags_of(0.1, 3.0))


def _flags_of(first: float, second: float) -> int:
    clear_flags()
    _ = first * second
    return int(_library().fetestexcept(ALL_FLAGS))
