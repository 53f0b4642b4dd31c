"""What the checks of one run share: the pool, the checkpoint, and trials that several of them need."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable
from concurrent.futures import CancelledError, Future
from typing import Any

from rvtheory._base.errors import Stopped
from rvtheory._workers.checkpoint import Checkpoint
from rvtheory._workers.parcel import Parcel
from rvtheory._workers.pool import Pool

# Called with a check's name, the trials done and the most that it may take; with None when it ends.
Progress = Callable[[str, int | None, int], None]
MOST_SHARED_TASKS = 1024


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

    def call(self, task: Callable[..., Any], content: Any, title: str, *args: Any) -> Any:
        return _result(self.pool.submit(task, Parcel(content, title), *args))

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
