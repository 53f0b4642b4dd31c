"""What a task needs, on its way to another process."""

import os
import warnings
from functools import cached_property
from typing import Any, NamedTuple

import cloudpickle

from rvtheory._base import loading
from rvtheory._base.errors import UsageError, describe
from rvtheory._workers.journal import Listener


class Packed(NamedTuple):
    """A parcel as bytes, with the surroundings that its code expects."""

    key: bytes
    title: str
    content: bytes
    sources: loading.Sources
    warning_filters: list[tuple[Any, ...]]
    steps: dict[str, Any]


class Parcel:
    """What all the tasks of one check have in common. It is pickled once, and a worker keeps the latest.

    Their journals start with `steps`, and what they add goes to the `listener`.
    """

    def __init__(
        self, content: Any, title: str, steps: dict[str, Any] | None = None, listener: Listener | None = None
    ) -> None:
        self.content, self.title, self.steps = content, title, steps or {}
        self.listener: Listener = listener or (lambda _: None)

    @cached_property
    def packed(self) -> Packed:
        try:
            content = cloudpickle.dumps(self.content)
        except Exception as error:
            raise UsageError(
                f"{self.title} cannot be sent to a worker ({describe(error)}); make that object inside the "
                "function, or use rvtheory.run with jobs=1"
            ) from None
        # A library's own filters come back when the worker imports it.
        filters = [entry for entry in warnings.filters if entry[2].__module__ == "builtins"]
        return Packed(os.urandom(8), self.title, content, dict(loading.SOURCES), filters, self.steps)
