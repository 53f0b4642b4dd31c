"""A function may change its inputs in place. The next call must get them as they were."""

import copy
import itertools
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rvtheory._model.laws import Finite
from rvtheory._sampling.last_digits import floats_in, is_frame, with_floats


@dataclass(repr=False)
class Data:
    """What `strategies.data()` gives. A copy starts again from the first draw, with the same values."""

    source: Any
    values: list[Any] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    position: int = 0

    def draw(self, strategy: Any, label: Any = None) -> Any:
        if self.position == len(self.values):
            self.values.append(value := self.source.draw(strategy, label=label))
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

    So is an empty container, which may be meant as a cache or a record.
    """
    if is_empty(value):
        return value
    if isinstance(value, dict):
        twin = copy.copy(value)
        dict.update(twin, {key: of_given(item) for key, item in value.items()})  # a Counter's own would add
        return twin
    if isinstance(value, Finite):
        law = copy.copy(value)
        law.atoms, law.weights = value.atoms.copy(), value.weights.copy()
        return law
    if type(value) in (list, tuple, set):
        return type(value)(map(of_given, value))
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(of_given, value))
    if isinstance(value, list | set | deque) or (_is_array(value) and value.dtype == object):
        return copy.copy(value)
    return copy.deepcopy(value) if _is_array(value) or is_frame(value) else value


def is_empty(value: Any) -> bool:
    return isinstance(value, dict | list | set | deque) and not value


class Copies:
    """An instance's values for a run of trials. Those known to be changed are copied for each call."""

    def __init__(self, given: Mapping[str, Any], each_time: set[str]) -> None:
        self.given, self.each_time = given, {name: given[name] for name in each_time}
        self.values = {name: value if name in each_time else of_given(value) for name, value in given.items()}
        self._at_first: set[str] = set()

    def around(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if not self.each_time and all(self.values[name] is value for name, value in self.given.items()):
            return function
        calls = itertools.count()

        def call(**arguments: Any) -> Any:
            answer = function(**arguments | of_given(self.each_time))
            if not next(calls):  # the next call may undo a change, as with a label that is flipped
                self._at_first = self.changed()
            return answer

        return call

    def changed(self) -> set[str]:
        now = {name for name, value in self.values.items() if not _same(value, self.given[name])}
        return now | self._at_first


def _same(one: Any, other: Any) -> bool:
    """Whether a copy by `of_given` is still as the original."""
    if one is other or type(one) is not type(other):
        return one is other
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, Finite):
        return _same([one.atoms, one.weights], [other.atoms, other.weights])
    if isinstance(one, list | tuple | deque):
        return len(one) == len(other) and all(map(_same, one, other))
    if _is_array(one):
        return bool(one.shape == other.shape and one.tobytes() == other.tobytes())
    return bool(one.equals(other)) if is_frame(one) else isinstance(one, set) and one == other


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.flags.writeable
