"""Whether the calls of a slow batched function can be cut short without changing what it returns."""

import time
from contextlib import suppress
from typing import Any

import numpy as np

from rvtheory._base.errors import Failed, UsageError
from rvtheory._sampling.global_generators import borrowed_globals, global_state, seed_globals
from rvtheory._sampling.trials import LARGEST_CHUNK, Cut, Outputs, Trial, chunks, generator, joined
from rvtheory._workers import journal

CUT_SECONDS = 0.5
# A call that takes no longer than this is left whole.
WHOLE_SECONDS = 2.0
# A cut call lasts at least this many times the part of its time that does not depend on its size.
OVERHEADS = 10
MOST_COMPARED = 16


def cut_for(trial: Trial) -> Cut | None:
    """A task: how to cut the calls. None if they are short already."""
    book, key, found = journal.current(), f"cut {trial.key[1]}", None
    if key not in book.steps:
        with borrowed_globals(), suppress(UsageError):  # the real run reports it, if it meets it
            found = _measure(trial)
        book.keep(key, (found.size, found.seconds) if found else ())
    return Cut(*book.steps[key]) if book.steps[key] else None


def _measure(trial: Trial) -> Cut | None:
    """The first trials are run in small calls and then in one, and must give the same and draw the same."""
    largest, parts = min(trial.batch, max(chunks(4 * LARGEST_CHUNK, trial.cost))), _Calls(trial)
    for _ in range(2):  # the first call may load or compile something
        if largest < 2 or not parts.add(1) or (single := min(parts.seconds)) * largest <= WHOLE_SECONDS:
            return None
    size = int(min(max(CUT_SECONDS / 2 / single, 2), MOST_COMPARED, largest))
    with borrowed_globals():
        if not (whole := _Calls(trial)).add(size):
            return None
        drawn = whole.drawn()
    each = float(np.clip((whole.seconds[0] - single) / (size - 1), 1e-9, single))
    seconds = max(CUT_SECONDS, 2 * single, OVERHEADS * (single - each))
    if single + each * largest <= max(WHOLE_SECONDS, seconds):
        return None
    same = (size == 2 or parts.add(size - 2)) and parts.drawn() == drawn
    same = same and _bytes(whole.outputs) == _bytes(parts.outputs)
    return Cut(max(1, int((seconds - single) / each)) if same else 0, seconds)


def _bytes(parts: list[Outputs]) -> dict[str, bytes]:
    return {name: column.tobytes() for name, column in joined(parts).items()}


class _Calls:
    """The first chunk's trials, one call after another."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.size, self.done = (
            trial.on_copies(),
            next(chunks(LARGEST_CHUNK, trial.cost)),
            0,
        )
        self.rng = generator(trial.key, 0)
        seed_globals(*trial.key, 0)
        self.x = trial.draw(self.rng, self.size)
        self.outputs: list[Outputs] = []
        self.seconds: list[float] = []

    def add(self, size: int) -> bool:
        """False if the call fails every time, for that may be due to its size alone."""
        try:
            self._call(size)
        except Failed as failed:
            if not failed.hung:
                try:
                    self._call(size)
                except Failed:
                    return False
            raise
        return True

    def _call(self, size: int) -> None:
        start, left = time.monotonic(), range(self.done, self.size)
        self.outputs.append(self.trial.call(self.x, left, self.rng, 0, (*self.trial.key, 0), Cut(size, 0)))
        self.seconds.append(time.monotonic() - start)
        self.done += size

    def drawn(self) -> Any:
        return self.rng.random(), self.rng.spawn(1)[0].random(), global_state()
