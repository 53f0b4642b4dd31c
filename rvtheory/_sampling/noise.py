"""How much rounding error a function shows near one input.

It is called at evenly spaced inputs close by. High differences remove all that is smooth in its values, and
what they leave is noise.
"""

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

ULP = 2.0**-52
# The inputs lie this many steps away, so that a jump or a pole at the input itself is not among them.
STEPS = range(1000, 1012)
ORDER = 4
# Large inputs move by no more than this, or a few ulps, so that a wave or a staircase is not taken for noise.
LONGEST_STEP = 2.0**-10


def size_of(value: Any) -> float:
    """The largest finite float in a number, an array or a container; −1 if there is none."""
    if isinstance(value, float | np.floating | np.ndarray) and np.asarray(value).dtype.kind == "f":
        return float(np.max(np.abs(value), where=np.isfinite(value), initial=-1))
    parts = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
    return max(map(size_of, parts), default=-1.0)


def looks_cancelled(number: float) -> bool:
    """Whether it is small and has few digits, like what is left when two rounded numbers cancel."""
    return number <= 1e-9 and (math.frexp(number)[0] * 2**12).is_integer()


def estimates(
    function: Callable[[dict[str, Any]], float | None], inputs: Mapping[str, Any]
) -> Iterator[float]:
    """Estimates of the function's rounding error. It returns None where it has no value.

    Each float moves by a share of itself; then by a few ulps of the largest input, and of 1, which shows
    where a small number is absorbed by a large one.
    """
    size = size_of(dict(inputs))
    # A step may happen to be a whole number of ulps, and so hide the noise. Each line has steps of its own.
    for line, direction in enumerate((1, -1, 1)):
        for scale in (None, *dict.fromkeys([size, 1.0])):
            nearby = (_moved(dict(inputs), direction * t, scale, np.random.default_rng(line)) for t in STEPS)
            found = np.array([function(moved) for moved in nearby], dtype=float)
            noise = float(np.abs(np.diff(found, ORDER)).max())
            # A small input that was moved far brings errors of its own, which are no sign of absorption.
            if np.isfinite(noise) and (scale is None or noise > 1e-8 * np.abs(found).max()):
                yield noise


def stairs(function: Callable[[dict[str, Any]], float | None], inputs: Mapping[str, Any]) -> Iterator[float]:
    """The first jumps of a function that is flat near the input, as 1 − cos(a) is in doubles at a = 1e-5."""
    here = function(_scaled(dict(inputs), 1.0))
    for direction in (1, -1):
        for power in range(-36, 0):
            there = function(_scaled(dict(inputs), 1 + direction * 2.0**power))
            if here is None or there is None:
                break
            if there != here:
                if power > -36:
                    yield abs(there - here)
                break


def _scaled(value: Any, factor: float) -> Any:
    if type(value) is dict:
        return {key: _scaled(item, factor) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_scaled(item, factor) for item in value)
    if size_of(value) < 0:
        return copy.copy(value) if isinstance(value, np.ndarray) else value
    return value * factor


def _moved(value: Any, steps: int, scale: float | None, rng: np.random.Generator) -> Any:
    if type(value) is dict:
        return {key: _moved(item, steps, scale, rng) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_moved(item, steps, scale, rng) for item in value)
    if size_of(value) < 0:
        return copy.copy(value) if isinstance(value, np.ndarray) else value
    size, share = (np.abs(value), 2.0**-36) if scale is None else (scale, 128 * ULP)
    unit = np.copysign(np.minimum(share * size, np.maximum(LONGEST_STEP, 2 * ULP * size)), value)
    moved = value + steps * rng.uniform(1, 2, np.shape(value)) * unit
    return moved if isinstance(value, np.ndarray | np.generic) else float(moved)
