"""Running tasks on a dask.distributed cluster.

A dask worker only passes each task to a worker process of ours. So the code under test never shares a process
with another thread, leaves nothing behind, and is supervised as it is locally.
"""

import itertools
import os
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle

from rvtheory._base.errors import Failed, Stopped, UsageError, describe
from rvtheory._workers.journal import Listener
from rvtheory._workers.parcel import Parcel
from rvtheory._workers.pool import Pool
from rvtheory._workers.worker import Worker, opened

CONNECT_SECONDS = 3
IDLE_SECONDS = 30


class _Crew:
    """One run's workers, on one dask worker. They end with the run, or soon after its client is lost."""

    def __init__(self) -> None:
        self.closed = threading.Event()
        self.code: dict[str, str] = {}
        self.idle: list[Worker] = []
        self.timer = threading.Timer(IDLE_SECONDS, self.dismiss)

    def run(self, packed: bytes, work: bytes, listener: Listener) -> bytes:
        try:
            worker = self.idle.pop()
        except IndexError:
            worker = Worker(self.closed, self.code)
        try:
            return worker.run(pickle.loads(packed), work, listener)
        except (Failed, Stopped) as error:  # as values, since a refutation is no failed task
            return pickle.dumps((None, error))
        finally:
            self.idle.append(worker)
            self.timer.cancel()
            self.timer = timer = threading.Timer(0 if self.closed.is_set() else IDLE_SECONDS, self.dismiss)
            timer.daemon = True
            timer.start()

    def dismiss(self) -> None:
        with suppress(IndexError):
            while True:
                self.idle.pop().stop(kill=True)


_crews: dict[str, _Crew] = {}


def _pass_on(run: str, number: int, packed: bytes, work: bytes) -> tuple[bytes, dict[str, str]]:
    """News from the task's journal goes to the client as events, under the run's name."""
    from distributed import get_worker

    crew, log = _crews.setdefault(run, _Crew()), get_worker().log_event
    outcome = crew.run(packed, work, lambda news: log(run, pickle.dumps((number, news, dict(crew.code)))))
    return outcome, dict(crew.code)


def _end(run: str) -> None:
    crew = _crews.pop(run, _Crew())
    crew.closed.set()
    crew.dismiss()


class Cluster(Pool):
    """The scheduler reruns a lost worker's tasks; as chunks are seeded, the results are the same."""

    inline = False

    def __init__(self, address: str, deadline: float) -> None:
        super().__init__(deadline)
        self._run = f"rvtheory-{os.urandom(8).hex()}"
        try:
            from distributed import Client
        except ImportError:
            raise UsageError(
                "--scheduler needs dask.distributed; install rvtheory's `cluster` extra"
            ) from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise UsageError(
                f"cannot reach a dask scheduler at {address} ({describe(error)}); start one, or check "
                "the address"
            ) from None
        try:
            self._client.wait_for_workers(1, timeout=10 * CONNECT_SECONDS)
        except TimeoutError:
            self._client.close()
            raise UsageError(
                f"the scheduler at {address} has no workers; start some with `dask worker`"
            ) from None
        self.size = sum(self._client.nthreads().values())
        self._parcels: WeakKeyDictionary[Parcel, Any] = WeakKeyDictionary()
        self._pending: dict[Future[Any], Any] = {}
        self._listeners: dict[int, Listener] = {}
        self._numbers = itertools.count()
        self._client.subscribe_topic(self._run, self._hear)

    def submit(self, task: Callable[..., Any], parcel: Parcel, *args: Any) -> Future[Any]:
        future: Future[Any] = Future()
        packed, work = pickle.dumps(parcel.packed), cloudpickle.dumps((task, args))
        self._listeners[number := next(self._numbers)] = parcel.listener
        future.add_done_callback(lambda _: self._listeners.pop(number))
        try:
            if parcel not in self._parcels:  # a task rather than scattered data, so it survives a lost worker
                self._parcels[parcel] = self._client.submit(bytes, packed, pure=False)
            remote = self._client.submit(_pass_on, self._run, number, self._parcels[parcel], work, pure=False)
        except Exception as error:
            raise Stopped(f"the cluster was lost ({describe(error)})") from None
        self._pending[future] = remote
        remote.add_done_callback(lambda _: self._deliver(future))
        return future

    def _hear(self, event: tuple[float, bytes]) -> None:
        number, news, code = pickle.loads(event[1])
        self.code.update(code)
        if listener := self._listeners.get(number):
            listener(news)

    def _deliver(self, future: Future[Any]) -> None:
        with suppress(InvalidStateError):
            try:
                outcome, code = self._pending.pop(future).result()
            except BaseException as lost:
                return future.set_exception(Stopped(f"the cluster lost a task ({describe(lost)})"))
            self.code.update(code)
            try:
                future.set_result(opened(outcome))
            except BaseException as error:
                future.set_exception(error)

    def close(self, *, kill: bool) -> None:
        for future in list(self._pending):
            with suppress(InvalidStateError):
                future.set_exception(Stopped())
        with suppress(Exception):
            self._client.run(_end, self._run, callback_timeout=CONNECT_SECONDS)
        self._client.close(timeout=CONNECT_SECONDS)
