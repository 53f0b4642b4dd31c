"""A function may change its inputs in place. The next call must get them as they were."""

import copy
import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rvtheory._sampling.last_digits import floats_in, with_floats


@dataclass(repr=False)
class Data:
    """What `strategies.data()` gives. A copy starts again from the first draw, with the same values."""

    source: Any
    values: list[Any] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    position: int = 0

    def draw(self, strategy: Any, label: Any = None) -> Any:
        if self.position == len(self.values):
            self.values.append(value := self.source.draw(strategy, label))
            self.shown.append(repr(value) if label is None else f"{label}={value!r}")
        self.position += 1
        value = self.values[self.position - 1]
        return with_floats(copy.copy, value) if floats_in(value) else value

    def __deepcopy__(self, _: Any) -> "Data":
        return replace(self, position=0)

    def __repr__(self) -> str:
        return f"data({', '.join(self.shown)})"


def of_drawn(value: Any) -> Any:
    """A copy of what a strategy made. Hypothesis's own objects draw as they are used, and are not copied."""
    if type(value) in (list, tuple):
        return type(value)(map(of_drawn, value))
    if type(value) is dict:
        return {key: of_drawn(item) for key, item in value.items()}
    if type(value).__module__.startswith("hypothesis"):
        return value
    with suppress(TypeError, copy.Error):
        return copy.deepcopy(value)
    return value


def of_given(value: Any) -> Any:
    """A copy of the data in an instance's value. Other objects are shared, as a generator must be.

    So is an empty container, which can only be meant as a cache or a record.
    """
    return _with_data(copy.deepcopy, value)


def fingerprint(value: Any) -> bytes:
    """Bytes that change when the data in an instance's value do."""
    return pickle.dumps(
        _with_data(lambda data: data, value, lambda other: other if np.isscalar(other) else None)
    )


def on_copies(function: Callable[..., Any], given: Mapping[str, Any]) -> Callable[..., Any]:
    return lambda **arguments: function(**arguments | of_given(dict(given)))


def _with_data(
    change: Callable[[Any], Any], value: Any, otherwise: Callable[[Any], Any] = lambda v: v
) -> Any:
    if type(value) is dict and value:
        return {key: _with_data(change, item, otherwise) for key, item in value.items()}
    if type(value) in (list, tuple, set) and value:
        return type(value)(_with_data(change, item, otherwise) for item in value)
    is_array = isinstance(value, np.ndarray) and value.flags.writeable and value.dtype != object
    is_frame = type(value).__module__.startswith("pandas") and hasattr(value, "iloc")
    return change(value) if is_array or is_frame else otherwise(value)
