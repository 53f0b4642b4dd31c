"""Where tasks run: in this process, in supervised worker processes, or on a dask cluster."""

import atexit
import gc
import json
import os
import pickle
import queue
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from rvtheory._base import guard, loading
from rvtheory._base.codec import decode
from rvtheory._base.errors import Failed, Stopped, UsageError, describe

ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}
ATTEMPTS = 3
GRACE_SECONDS = 2


class Parcel:
    """What all the tasks of one check have in common. It is pickled once, and a worker keeps the latest."""

    def __init__(self, content: Any, title: str) -> None:
        self.content, self.title, self.key = content, title, os.urandom(8)

    @cached_property
    def packed(self) -> bytes:
        import cloudpickle

        try:
            return pickle.dumps((loading.SOURCES, cloudpickle.dumps(self.content)))
        except Exception as error:
            raise UsageError(
                f"{self.title} cannot be sent to a worker ({describe(error)}); make that object inside the "
                "function, or use rvtheory.run with jobs=1"
            ) from None


class Unsent(Exception):
    """The worker does not hold the task's parcel."""


_latest: dict[bytes, Any] = {}


def unpack_and_run(key: bytes, packed: bytes | None, task: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    content = _latest.get(key)
    if content is None:
        if packed is None:
            raise Unsent
        sources, pickled = pickle.loads(packed)
        try:
            loading.adopt(sources)
            content = pickle.loads(pickled)
        except ImportError as error:
            raise UsageError(
                f"a worker cannot import the code ({describe(error)}); install it there"
            ) from None
        _latest.clear()
        _latest[key] = content
    return task(content, *args)


class Pool:
    """Runs each task at once, in this process."""

    size = 1
    inline = True

    def submit(self, task: Callable[..., Any], parcel: Parcel, *args: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(task(parcel.content, *args))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self, *, kill: bool) -> None:
        pass


class Workers(Pool):
    """Each worker is an executor of its own, so that a death is traced to its task and spoils no other."""

    inline = False

    def __init__(self, size: int, timeout: float) -> None:
        self.size = size
        self._closed = threading.Event()
        self._all = [_Worker(self._closed, timeout) for _ in range(size)]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._all:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)

    def submit(self, task: Callable[..., Any], parcel: Parcel, *args: Any) -> Future[Any]:
        if self._closed.is_set():
            raise Stopped
        return self._threads.submit(self._run, task, parcel, args)

    def _run(self, task: Callable[..., Any], parcel: Parcel, args: tuple[Any, ...]) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(task, parcel, args)
        finally:
            self._idle.put(worker)

    def close(self, *, kill: bool) -> None:
        self._closed.set()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._all:
            worker.stop(kill=kill)
            worker.folder.cleanup()


class _Worker:
    def __init__(self, closed: threading.Event, timeout: float) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="rvtheory-", ignore_cleanup_errors=True)
        self._closed, self._timeout = closed, timeout
        self._executor: Any = None
        self._holds = b""

    def run(self, task: Callable[..., Any], parcel: Parcel, args: tuple[Any, ...]) -> Any:
        """Try again after a death. Only a task that always dies inside a subject counts against it."""
        from joblib.externals.loky import BrokenProcessPool

        inside = []
        for attempt in range(ATTEMPTS):
            try:
                try:
                    return self._attempt(task, parcel, args, attempt > 0)
                except Unsent:  # loky replaces a worker that has grown large
                    self._holds = b""
                    return self._attempt(task, parcel, args, attempt > 0)
            except BrokenProcessPool:
                inside.append(self._deadline() > 0)
                self.stop(kill=True)
        if all(inside):
            call = decode(json.loads(Path(self.folder.name, "call").read_text()), lenient=True)
            raise Failed(f"the subject ended its process, {ATTEMPTS} times in a row", call, hung=True)
        raise Stopped(f"a worker died {ATTEMPTS} times on {parcel.title}; it may be short of memory")

    def _attempt(self, task: Callable[..., Any], parcel: Parcel, args: tuple[Any, ...], record: bool) -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        if self._closed.is_set():
            raise Stopped
        if self._executor is None:
            Path(self.folder.name, "deadline").write_bytes(guard.DEADLINE.pack(0))
            self._executor = ProcessPoolExecutor(
                1, initializer=_settle, initargs=(os.getpid(),), env=ONE_THREAD
            )
        packed = None if self._holds == parcel.key else parcel.packed
        self._holds = parcel.key
        future = self._executor.submit(_supervised, self.folder.name, record, parcel.key, packed, task, args)
        while not _finishes(future, 0.2):
            hung = 0 < self._deadline() < time.time() - GRACE_SECONDS
            if hung or self._closed.is_set():
                self.stop(kill=True)
                raise (
                    Failed(guard.hang_message("the subject", self._timeout), hung=True) if hung else Stopped
                )
        return future.result()

    def _deadline(self) -> float:
        return float(guard.DEADLINE.unpack(Path(self.folder.name, "deadline").read_bytes())[0])

    def stop(self, *, kill: bool) -> None:
        executor, self._executor, self._holds = self._executor, None, b""
        if executor is not None:
            if not kill:
                with suppress(Exception):
                    wait([executor.submit(_release)], 10 * GRACE_SECONDS)
            executor.shutdown(kill_workers=True)


def _finishes(future: Future[Any], seconds: float) -> bool:
    return bool(wait([future], seconds).done)


def _settle(parent: int) -> None:
    """Start a worker: deaf to Ctrl-C, unable to write into the run's output, and ending with its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)
    for descriptor in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _release() -> None:
    """Before a worker is ended, let it end the workers that the code under test started, and tidy up."""
    from joblib.externals.loky import reusable_executor

    if reusable_executor._executor is not None:
        reusable_executor._executor.shutdown()
    atexit._run_exitfuncs()


def _supervised(folder: str, record: bool, *task: Any) -> Any:
    guard.report_to(Path(folder), record=record)
    return unpack_and_run(*task)
