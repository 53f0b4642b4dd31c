"""Finding the floats in a value, and moving their last digits. What changes then is rounding error."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

EPSILON = sys.float_info.epsilon
# Libraries give 0 for a tail below 1e-308, so a difference up to this may be what that leaves.
FLUSHED = 1e-300
GOLDEN = 0x9E3779B97F4A7C15  # multiplying by it scatters neighbouring integers


def is_float(value: Any) -> bool:
    """Whether it is a float or an array of them."""
    return isinstance(value, float | np.floating) or (
        isinstance(value, np.ndarray) and value.dtype.kind == "f"
    )


def is_frame(value: Any) -> bool:
    """Whether it is a series or a table of pandas."""
    return type(value).__module__.startswith("pandas") and hasattr(value, "iloc")


def with_floats(change: Callable[[Any], Any], value: Any) -> Any:
    """The value with `change` applied to each float and each array of them, in containers too."""
    if type(value) is dict:
        return {key: with_floats(change, item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_floats(change, item) for item in value)
    if is_frame(value) and is_float(numbers := value.to_numpy()):
        if (changed := change(numbers)) is numbers:
            return value
        frame = value.copy()
        frame[:] = changed
        return frame
    return change(value) if is_float(value) else value


def floats_in(value: Any) -> list[Any]:
    found: list[Any] = []

    def note(floats: Any) -> Any:
        found.append(floats)
        return floats

    with_floats(note, value)
    return found


def last_digit(value: Any) -> float:
    """The relative spacing of the coarsest floats in a value."""
    if isinstance(value, dict | list | tuple):
        return max(map(last_digit, value.values() if isinstance(value, dict) else value), default=EPSILON)
    return max(float(np.finfo(np.asarray(value).dtype).eps), EPSILON) if is_float(value) else EPSILON


def size_of(value: Any) -> float:
    """The largest finite magnitude in a number, an array or a container; 0 if there is none."""
    sizes = (np.max(np.abs(part), where=np.isfinite(part), initial=0) for part in numbers_in(value))
    return float(max(sizes, default=0))


def numbers_in(value: Any) -> Iterator[Any]:
    """The numbers in a value, whole ones too, as arrays of doubles."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)
    elif isinstance(value, int | float | np.generic | np.ndarray) and np.asarray(value).dtype.kind in "biuf":
        yield np.asarray(value, float)


def moved(value: Any, step: float, least: float = 0) -> Any:
    """Each float moved by one to two times `step` of itself. Equal floats stay equal, and 0 stays 0.

    One that is smaller than `least` is first made about that large.
    """

    def move(old: Any) -> Any:
        numbers = np.array(old, float, ndmin=1)
        bits = numbers.view(np.uint64) ^ np.float64(step).view(np.uint64)
        for _ in range(2):
            bits = (bits ^ bits >> np.uint64(32)) * np.uint64(GOLDEN)
        factor = 1 + bits / 2.0**64
        with np.errstate(all="ignore"):
            lifted = np.where(np.abs(numbers) < least, np.sign(numbers) * least * factor, numbers)
            new = (lifted * (1 + step * factor)).reshape(np.shape(old))
            return new.astype(old.dtype) if isinstance(old, np.ndarray) else type(old)(new)

    return with_floats(move, value) if step else value
