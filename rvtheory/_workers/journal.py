"""What a long task tells its run as it goes, and is told again after an interruption.

A task that cannot be split, such as a search, is resumed by running it from its start. The slow steps that
it had finished are then looked up, and not done again.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

from rvtheory._base import codec

TELL_SECONDS = 1.0


class News(NamedTuple):
    steps: dict[str, Any]  # what came of each, as plain data; None for one that is no longer needed
    done: int  # trials
    total: int  # 0 if it is not known


Listener = Callable[[News], None]


class Journal:
    def __init__(self, steps: Mapping[str, Any], listener: Listener | None) -> None:
        self.steps, self.listener = dict(steps), listener
        self.resumed = bool(steps)
        self.done = self.total = 0
        self._fresh: dict[str, Any] = {}
        self._due = time.monotonic() + TELL_SECONDS

    def keep(self, key: str, outcome: Any) -> None:
        """Record a step. One that is not plain data will be done again."""
        with suppress(codec.Opaque):
            self.steps[key] = self._fresh[key] = codec.decode(codec.encode(outcome))

    def forget(self, prefix: str) -> None:
        for key in [key for key in self.steps if key.startswith(prefix)]:
            del self.steps[key]
            self._fresh[key] = None

    def count(self, done: int, total: int = 0) -> None:
        self.done, self.total = done, total
        self.tell_if_due()

    def tell_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._tell()

    def _tell(self) -> None:
        fresh, self._fresh = self._fresh, {}
        if self.listener is not None:
            self.listener(News(fresh, self.done, self.total))
        self._due = time.monotonic() + TELL_SECONDS

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Make this the journal of the task that runs within."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)
            if self._fresh:
                self._tell()


_current: ContextVar[Journal] = ContextVar("journal")


def current() -> Journal:
    """The running task's journal. Outside a task, nobody reads it."""
    return _current.get(None) or Journal({}, None)
