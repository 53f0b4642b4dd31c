"""Instances for every combination of some parameters."""

import itertools
from collections.abc import Mapping
from typing import Any

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._model import names
from rvtheory._model.instance import Instance


class GridPoint(Instance):
    """An instance that knows its place, so that the results of a grid can be shown as a table."""

    title: str
    place: Mapping[str, str]  # for each crossed parameter, its value as text


def grid(law: Any = None, *, name: str = "", **parameters: Any) -> list[Instance]:
    """An instance for each combination of the parameters that are given as lists or ranges.

    Other values, tuples and arrays among them, are the same in every instance, and so are the keywords of
    `Instance`. `law` is one law, a list of laws, or {name: law}. The instances are named like
    "n=10,delta=0.05"; `name` goes in front, to tell two grids of one claim apart.
    """
    axes = {key: _labelled(key, v) for key, v in parameters.items() if isinstance(v, list | range)}
    if isinstance(law, Mapping):
        axes = {names.LAW: {str(label): value for label, value in law.items()}} | axes
    elif isinstance(law, list) and not any(
        formula.is_number(item) or hasattr(item, "__len__") for item in law
    ):
        axes = {names.LAW: _labelled(names.LAW, law)} | axes
    if empty := [key for key, values in axes.items() if not values]:
        raise UsageError(f"the grid has no value for {empty[0]}; list at least one")
    instances: list[Instance] = []
    for labels in itertools.product(*axes.values()):
        place = dict(zip(axes, labels, strict=True))
        words = ",".join(f"{key}={label}" for key, label in place.items())
        values = {names.LAW: law, **parameters} | {key: axes[key][label] for key, label in place.items()}
        point = GridPoint("/".join(filter(None, [name, words])) or "grid", **values)
        point.title, point.place = name, place
        instances.append(point)
    return instances


def _labelled(key: str, values: Any) -> dict[str, Any]:
    """A number, a word or a named function is its own label; anything else goes by its position."""

    def label(position: int, value: Any) -> str:
        if formula.is_number(value):
            return f"{float(value):.12g}"
        if value is None or isinstance(value, str | bool):
            return str(value)
        own = getattr(getattr(value, "function", value), "__name__", "")
        return (
            own
            if own.isidentifier() and sum(own == getattr(v, "__name__", "") for v in values) < 2
            else f"#{position}"
        )

    labelled = {label(position, value): value for position, value in enumerate(values, start=1)}
    if len(labelled) < len(values):
        raise UsageError(f"the grid lists a value of {key} twice; remove one")
    return labelled
