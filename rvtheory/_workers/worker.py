"""One worker process, supervised, so that a death or a hang is traced to its task and spoils no other."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rvtheory._base import guard, loading
from rvtheory._base.codec import decode
from rvtheory._base.errors import Failed, Stopped
from rvtheory._workers.journal import Listener, News
from rvtheory._workers.parcel import Packed

LIBRARIES = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")
# One thread a worker; and assertions stay on, since claims use them.
ENVIRONMENT = {f"{library}_THREADS": "1" for library in LIBRARIES} | {"PYTHONOPTIMIZE": ""}
ATTEMPTS = 3
GRACE_SECONDS = 2
KILLED = -9  # the status of a process that was ended from outside, as when memory runs short

START = "import sys; sys.path[:] = sys.argv[2:]; import rvtheory._workers.child as c; c.serve(sys.argv[1])"
# Its stdin ends when we close it or die, however that happens. It then ends the worker and its children.
REAPER = "import os, sys; sys.stdin.read(); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"


@dataclass(eq=False)
class _Lost(Exception):
    """The process gave no answer. `blame` says what a subject did to it, if one was running."""

    blame: str | None = None


class Worker:
    def __init__(self, closed: threading.Event, code: dict[str, str]) -> None:
        """Once `closed` is set, tasks raise Stopped. `code` gathers the marks of what the process loads."""
        self._closed, self._code = closed, code
        self._process: Any = None
        self._pipe: ThreadPoolExecutor
        self._holds = b""  # the key of the parcel that the process has
        self._sources: loading.Sources = {}  # and the files

    def run(self, packed: Packed, work: bytes, listener: Listener) -> bytes:
        """The pickled (value, error) of a task. Only a repeated loss inside a subject counts against it."""
        blames = []
        for attempt in range(ATTEMPTS):
            try:
                return self._attempt(packed, work, listener, record=attempt > 0)
            except _Lost as lost:
                blames.append(lost.blame)
                record = Path(self._folder.name, "call")
                inputs = record.read_text() if lost.blame and record.exists() else "null"
                self.stop(kill=True)
            if len(blames) > 1 and all(blames[-2:]):
                raise Failed(str(blames[-1]), decode(json.loads(inputs), lenient=True), hung=True)
        raise Stopped(f"a worker died {ATTEMPTS} times on {packed.title}; it may be short of memory")

    def _attempt(self, packed: Packed, work: bytes, listener: Listener, *, record: bool) -> bytes:
        if self._closed.is_set():
            raise Stopped
        if self._process is None:
            self._start()
        news = {name: source for name, source in packed.sources.items() if self._sources.get(name) != source}
        order = None if self._holds == packed.key else packed._replace(sources=news)
        answer = self._pipe.submit(_exchange, self._process, (order, work, record), self._code, listener)
        seen, waited = 0, 0.0
        while not wait([answer], guard.TICK).done and self._process.poll() is None:
            if self._closed.is_set():
                self.stop(kill=True)
                raise Stopped
            call, seconds = self._beacon()
            seen, waited = call, waited + guard.TICK if call == seen else 0  # in ticks, which a pause misses
            if call and waited > seconds + GRACE_SECONDS:
                raise _Lost(guard.hang_message("the subject", seconds))
        try:
            outcome, holds = answer.result(GRACE_SECONDS)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE_SECONDS)
            blamed = self._beacon()[0] and self._process.returncode != KILLED
            raise _Lost("the subject ended its process, twice in a row" if blamed else None) from None
        self._holds = packed.key if holds else b""
        self._sources = packed.sources if holds else {}
        return bytes(outcome)

    def _start(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="rvtheory-", ignore_cleanup_errors=True)
        Path(self._folder.name, "beacon").write_bytes(guard.BEACON.pack(0, 0))
        self._holds, self._sources, self._pipe = b"", {}, ThreadPoolExecutor(1)
        # In sessions of their own, they are deaf to Ctrl-C.
        alone: dict[str, Any] = {"stdin": subprocess.PIPE, "start_new_session": True}
        command = [sys.executable, "-P", "-c", START, self._folder.name, *map(str, sys.path)]
        self._process = subprocess.Popen(
            command, stdout=subprocess.PIPE, env=os.environ | ENVIRONMENT, **alone
        )
        command = [sys.executable, "-I", "-S", "-c", REAPER, str(self._process.pid)]
        self._reaper = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **alone
        )

    def _beacon(self) -> tuple[int, float]:
        return guard.BEACON.unpack(Path(self._folder.name, "beacon").read_bytes())

    def stop(self, *, kill: bool) -> None:
        """Without `kill`, the code under test first has a moment to tidy up."""
        process, self._process = self._process, None
        if process is None:
            return
        if not kill:
            with suppress(OSError, subprocess.TimeoutExpired):
                process.stdin.close()
                process.wait(5 * GRACE_SECONDS)
        self._reaper.communicate()
        process.kill()
        self._pipe.shutdown()
        with suppress(OSError), process:  # which closes its pipes, and waits
            pass
        self._folder.cleanup()


def _exchange(process: Any, order: tuple[Any, ...], code: dict[str, str], listener: Listener) -> Any:
    process.stdin.write(pickle.dumps(order))
    process.stdin.flush()
    while True:
        *message, loaded = pickle.load(process.stdout)
        code.update(loaded)
        if not isinstance(message[0], News):
            return message
        listener(message[0])


def opened(outcome: bytes) -> Any:
    value, error = pickle.loads(outcome)
    if error is not None:
        raise error
    return value
