"""Keeping a foreign call from stalling the run.

Time is counted in ticks of a timer, and a paused process misses its ticks, so a pause is no hang. A tick
interrupts Python code. For what it cannot stop (a loop in C, a crash, `os._exit`), a worker process also
shows its present call to its supervisor, in a file that both have mapped.
"""

import math
import mmap
import signal
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rvtheory._base.codec import dumps, encode
from rvtheory._base.errors import Hang, OutOfTime

BEACON = struct.Struct("qd")  # the present call's number, and the seconds that it may take; 0 between calls
TICK = 0.1


class _Watch:
    """One thread's calls."""

    def __init__(self) -> None:
        self.calls = 0
        self.call: tuple[float, str, Any] | None = None  # its seconds, its caller's name and its inputs
        self.batch = 1
        self.deadline: float | None = None  # None outside `watching`
        self.beacon: mmap.mmap | None = None
        self.recorder: Path | None = None
        self._seen, self._ticks = 0, 0

    def tick(self, *_: object) -> None:
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise OutOfTime
        self._seen, self._ticks = self.calls, self._ticks + 1 if self._seen == self.calls else 0
        if self.call is not None and self._ticks * TICK >= self.call[0]:
            seconds, who, inputs = self.call
            raise Hang(hang_message(who, seconds), inputs)


class _Local(threading.local):
    def __init__(self) -> None:
        self.watch = _Watch()


_local = _Local()


def hang_message(who: str, seconds: float) -> str:
    return f"{who} did not return within {seconds:g} s (--timeout allows it longer)"


def report_to(folder: Path, *, record: bool) -> None:
    """In a worker: show each call in `folder`, and with `record` its inputs too."""
    watch = _local.watch
    if watch.beacon is None:
        with (folder / "beacon").open("r+b") as file:
            watch.beacon = mmap.mmap(file.fileno(), BEACON.size)
    watch.recorder = folder / "call" if record else None


@contextmanager
def watching(deadline: float = math.inf) -> Iterator[None]:
    """Keep the timer going, so that a call need not start it. Past the `deadline`, raise OutOfTime."""
    watch = _local.watch
    if watch.deadline is not None:
        yield
        return
    if time.monotonic() > deadline:
        raise OutOfTime
    timed = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if timed:
        start, handler = time.monotonic(), signal.signal(signal.SIGALRM, watch.tick)
        left, interval = signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
    try:
        watch.deadline = deadline
        yield
    finally:
        watch.deadline = None
        if timed:  # give back the timer of whoever had it, such as pytest-timeout
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
            signal.setitimer(
                signal.ITIMER_REAL, left and max(left + start - time.monotonic(), 1e-3), interval
            )


@contextmanager
def batch_of(size: int) -> Iterator[None]:
    """Within this, one call stands for `size` of them, and has the time of them all."""
    watch = _local.watch
    before, watch.batch = watch.batch, size
    try:
        yield
    finally:
        watch.batch = before


def call_with_timeout(call: Callable[[], Any], seconds: float | None, who: str, inputs: Any = None) -> Any:
    """The result of `call()`, or Hang after `seconds`."""
    watch = _local.watch
    if seconds is None or watch.call is not None:
        return call()
    if watch.deadline is None:
        with watching():
            return call_with_timeout(call, seconds, who, inputs)
    seconds *= watch.batch
    watch.calls += 1
    if watch.recorder is not None:
        watch.recorder.write_text(dumps(encode(inputs)))
    if (beacon := watch.beacon) is not None:
        BEACON.pack_into(beacon, 0, watch.calls, seconds)
    try:
        watch.call = seconds, who, inputs
        return call()
    finally:
        watch.call = None
        if beacon is not None:
            BEACON.pack_into(beacon, 0, 0, 0)
