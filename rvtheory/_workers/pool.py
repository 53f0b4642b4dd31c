"""Where tasks run: in this process, or in worker processes."""

import math
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cloudpickle

from rvtheory._base import guard
from rvtheory._base.errors import Stopped
from rvtheory._workers.journal import Journal
from rvtheory._workers.parcel import Parcel
from rvtheory._workers.worker import Worker, opened


class Pool:
    """Runs each task at once, in this process. No task goes on past the `deadline`, a time.monotonic()."""

    size = 1
    inline = True

    def __init__(self, deadline: float = math.inf) -> None:
        self.deadline = deadline
        self.code: dict[str, str] = {}  # the marks of the files that workers loaded

    def submit(self, task: Callable[..., Any], parcel: Parcel, *args: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            with guard.watching(self.deadline), Journal(parcel.steps, parcel.listener).opened():
                future.set_result(task(parcel.content, *args))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self, *, kill: bool) -> None:
        pass


class Workers(Pool):
    inline = False

    def __init__(self, size: int, deadline: float) -> None:
        super().__init__(deadline)
        self.size = size
        self._closed = threading.Event()
        self._all = [Worker(self._closed, self.code) for _ in range(size)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._all:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)

    def submit(self, task: Callable[..., Any], parcel: Parcel, *args: Any) -> Future[Any]:
        try:
            return self._threads.submit(self._run, task, parcel, args)
        except RuntimeError:  # it has been shut down
            raise Stopped from None

    def _run(self, task: Callable[..., Any], parcel: Parcel, args: tuple[Any, ...]) -> Any:
        worker = self._idle.get()
        try:
            return opened(worker.run(parcel.packed, cloudpickle.dumps((task, args)), parcel.listener))
        finally:
            self._idle.put(worker)

    def close(self, *, kill: bool) -> None:
        self._closed.set()
        self._threads.shutdown(cancel_futures=True)
        with ThreadPoolExecutor(self.size) as threads:
            list(threads.map(lambda worker: worker.stop(kill=kill), self._all))
