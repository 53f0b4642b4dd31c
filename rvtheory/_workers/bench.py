"""What the checks of one run share: the pool, the checkpoint, and trials that several of them need."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any, Protocol

from rvtheory._base.errors import Stopped
from rvtheory._workers.checkpoint import Checkpoint
from rvtheory._workers.journal import News
from rvtheory._workers.parcel import Parcel
from rvtheory._workers.pool import Pool

MOST_SHARED_TASKS = 1024


class Progress(Protocol):
    def __call__(self, title: str, done: int | None, total: int, likely: int = 0, /) -> None:
        """A check's trials: those done (None once it ends), the most, and the likely number. 0 is unknown."""


class Bench:
    def __init__(
        self, pool: Pool, checkpoint: Checkpoint | None = None, progress: Progress | None = None
    ) -> None:
        self.pool = pool
        self.checkpoint = checkpoint or Checkpoint()
        self.checkpoint.code = pool.code
        self.progress: Progress = progress or (lambda *_: None)
        self.running = 0
        self.hung: set[str] = set()
        self.sharing: dict[str, Hashable] = {}  # by a recipe's key
        self._shared: dict[Hashable, Future[Any]] = {}
        self._lock = threading.RLock()
        self._check = threading.local()

    @contextmanager
    def checking(self, key: str, title: str) -> Iterator[None]:
        """The journals of the tasks that this thread starts within belong to that check."""
        self._check.names = key, title
        try:
            yield
        finally:
            self._check.names = None

    def parcel(self, content: Any, title: str, *, counts: bool = False) -> Parcel:
        """With `counts`, its one task is all of the check, and says how far that has come."""
        if getattr(self._check, "names", None) is None:
            return Parcel(content, title)
        key, shown = self._check.names

        def hear(news: News) -> None:
            self.checkpoint.note(key, news.steps, **{"trials": news.done} if counts else {})
            if counts:
                self.progress(shown, news.done, news.total)

        return Parcel(content, title, dict(self.checkpoint.tallies.get(key, {}).get("steps", {})), hear)

    def call(self, task: Callable[..., Any], content: Any, title: str, *args: Any) -> Any:
        return _result(self.pool.submit(task, self.parcel(content, title, counts=True), *args))

    def map(
        self,
        task: Callable[..., Any],
        parcel: Parcel,
        jobs: Iterable[tuple[Any, ...]],
        share: Hashable = None,
    ) -> Generator[Any, None, None]:
        """The results of `task` on each job, in order. Workers that other checks leave idle run ahead.

        Calls with the same `share` run each job only once.
        """
        ahead: deque[Future[Any]] = deque()
        waiting = iter(jobs)
        try:
            while True:
                spare = self.pool.size > max(self.running, 1)
                width = 2 * self.pool.size // max(self.running, 1) if spare or share else 1
                for job in itertools.islice(waiting, max(0, (1 if self.pool.inline else width) - len(ahead))):
                    ahead.append(self._submit(task, parcel, job, share))
                if not ahead:
                    return
                yield _result(ahead.popleft())
        finally:
            for future in ahead if share is None else ():
                future.cancel()

    def _submit(self, task: Callable[..., Any], parcel: Parcel, job: tuple[Any, ...], share: Hashable) -> Any:
        if share is None:
            return self.pool.submit(task, parcel, *job)
        with self._lock:
            if (share, job) not in self._shared:
                if len(self._shared) >= MOST_SHARED_TASKS:
                    del self._shared[next(iter(self._shared))]
                self._shared[share, job] = self.pool.submit(task, parcel, *job)
            return self._shared[share, job]


def _result(future: Future[Any]) -> Any:
    try:
        return future.result()
    except CancelledError:
        raise Stopped from None
