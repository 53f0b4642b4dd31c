"""Running tasks on a dask.distributed cluster."""

from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from rvtheory._base.errors import Stopped, UsageError, describe
from rvtheory._workers.pool import Parcel, Pool, unpack_and_run

CONNECT_SECONDS = 3


def _outcome(*task: Any) -> tuple[Any, Exception | None]:
    """Errors travel as values: a refutation is no failed task, and should not be logged as one."""
    try:
        return unpack_and_run(*task), None
    except Exception as error:
        return None, error


class Cluster(Pool):
    """The scheduler reruns a lost worker's tasks; as chunks are seeded, the results are the same."""

    inline = False

    def __init__(self, address: str) -> None:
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

    def submit(self, task: Callable[..., Any], parcel: Parcel, *args: Any) -> Future[Any]:
        future: Future[Any] = Future()
        packed = parcel.packed
        try:
            if parcel not in self._parcels:  # a task rather than scattered data, so it survives a lost worker
                self._parcels[parcel] = self._client.submit(bytes, packed, pure=False)
            remote = self._client.submit(_outcome, parcel.key, self._parcels[parcel], task, args, pure=False)
        except Exception as error:
            raise Stopped(f"the cluster was lost ({describe(error)})") from None
        self._pending[future] = remote
        remote.add_done_callback(lambda _: self._deliver(future))
        return future

    def _deliver(self, future: Future[Any]) -> None:
        try:
            value, error = self._pending.pop(future).result()
        except BaseException as lost:
            value, error = None, Stopped(f"the cluster lost a task ({describe(lost)})")
        with suppress(InvalidStateError):
            future.set_result(value) if error is None else future.set_exception(error)

    def close(self, *, kill: bool) -> None:
        for future in list(self._pending):
            with suppress(InvalidStateError):
                future.set_exception(Stopped())
        self._client.close(timeout=CONNECT_SECONDS)
