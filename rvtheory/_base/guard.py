"""Keeping a foreign call from stalling the run.

An alarm interrupts Python code. For what an alarm cannot stop (a loop in C, a crash, `os._exit`), a worker
process notes each call's deadline in a file that its supervisor reads; see `_pool`.
"""

import mmap
import signal
import struct
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rvtheory._base.codec import dumps, encode
from rvtheory._base.errors import Hang

DEADLINE = struct.Struct("d")


class _State(threading.local):
    inside = False
    beacon: mmap.mmap | None = None
    recorder: Path | None = None


_state = _State()


def report_to(folder: Path, *, record: bool) -> None:
    """In a worker: publish deadlines in `folder`, and with `record` each call's arguments too."""
    if _state.beacon is None:
        with (folder / "deadline").open("r+b") as file:
            _state.beacon = mmap.mmap(file.fileno(), DEADLINE.size)
    _state.recorder = folder / "call" if record else None


def hang_message(who: str, seconds: float) -> str:
    return f"{who} did not return within {seconds:g} s (--timeout allows it longer)"


def call_with_timeout(call: Callable[[], Any], seconds: float | None, who: str, inputs: Any = None) -> Any:
    """The result of `call()`, or Hang after `seconds`."""
    if seconds is None or _state.inside:
        return call()

    def ring(*_: object) -> None:
        raise Hang(hang_message(who, seconds), inputs)

    if _state.recorder is not None:
        _state.recorder.write_text(dumps(encode(inputs)))
    _publish(time.time() + seconds)
    alarm = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if alarm:
        handler = signal.signal(signal.SIGALRM, ring)
        timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    _state.inside = True
    try:
        return call()
    finally:
        _state.inside = False
        if alarm:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)
        _publish(0)


def _publish(deadline: float) -> None:
    if _state.beacon is not None:
        DEADLINE.pack_into(_state.beacon, 0, deadline)
