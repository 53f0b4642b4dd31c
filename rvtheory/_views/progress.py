"""How far a run has come, and how long it may still take."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress

from rvtheory._base.text import printable
from rvtheory._views.terminal import Terminal
from rvtheory._workers.bench import Progress

FIRST_SECONDS = 4  # of a check, before its pace is trusted
STARTUP_SECONDS = 10  # first trials that come sooner mostly measure the start of a worker
LONG_SECONDS = 30  # a shorter wait needs no warning
EVERY_SECONDS = 60
OPEN_ENDED = 10_000  # about the trials of a short search, whose length is not known beforehand


class Forecast:
    """Says, of each check that may take long, how long. It goes by the pace so far."""

    def __init__(self, say: Callable[[str], None], clock: Callable[[], float] = time.monotonic) -> None:
        self._say, self._clock = say, clock
        self._starts: dict[str, tuple[float, int, int]] = {}
        self._quiet_until = -math.inf

    def __call__(self, title: str, done: int | None, total: int, likely: int = 0) -> None:
        if done is None:
            self._starts.pop(title, None)
            return
        now = self._clock()
        start, before, goal = self._starts.get(title, (now, done, -1))
        starting = not before and now < start + STARTUP_SECONDS
        if goal != total or done < before or starting:  # a new check, or a new stage of one
            self._starts[title] = now, done, total
        elif done > before and now >= self._quiet_until:
            pace = (now - start) / (done - before)
            if message := _forecast(title, done, total, likely, pace, now - start):
                self._quiet_until = now + EVERY_SECONDS
                self._say(f"{message} (--max-seconds sets a limit, and --resume goes on)")


def _forecast(title: str, done: int, total: int, likely: int, pace: float, waited: float) -> str | None:
    """An empty title is the whole run, counted in checks. They differ too much for an estimate."""
    left = (total - done if total else OPEN_ENDED) * pace
    if left <= LONG_SECONDS or waited < (FIRST_SECONDS if title else EVERY_SECONDS):
        return None
    if not title:
        return f"{done:,} of {total:,} checks are done after {_duration(waited)}"
    if not total:
        return f"{title}: {done:,} trials so far, and each {OPEN_ENDED:,} more take {_duration(left)}"
    sooner = "it may be decided sooner"
    if done < likely < total:
        sooner = f"if none fails, about {_duration((likely - done) * pace)}"
    return f"{title}: {done:,} of at most {total:,} trials, so up to {_duration(left)} more; {sooner}"


def _duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds < 120 else ("min", 60) if seconds < 7200 else ("h", 3600)
    return f"{seconds / size:,.0f} {unit}"


@contextmanager
def shown(say: Callable[[str], None]) -> Iterator[Progress]:
    """Forecasts; and in a terminal, bars for the run and its checks, which are gone when it ends."""
    console, forecast = Terminal(stderr=True), Forecast(say)
    if not console.is_terminal:
        yield forecast
        return
    columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
    counts = (progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    lock = threading.Lock()
    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(*columns, *counts, console=console, transient=True, refresh_per_second=4) as bars:

        def update(title: str, done: int | None, total: int, likely: int = 0) -> None:
            with lock:
                forecast(title, done, total, likely)
                if done is None:
                    if title in tasks:
                        bars.remove_task(tasks.pop(title))
                    return
                if title not in tasks:
                    tasks[title] = bars.add_task(printable(title) or "checks", total=total or None)
                bars.update(tasks[title], completed=done, total=total or None)

        yield update
