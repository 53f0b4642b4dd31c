"""The input of one failing trial again, for a witness."""

from contextlib import suppress
from typing import Any

import numpy as np

from rvtheory._base.errors import Failed, UsageError
from rvtheory._model.case import Case
from rvtheory._sampling.enumeration import order_matters
from rvtheory._sampling.global_generators import borrowed_globals
from rvtheory._sampling.loops import Batch
from rvtheory._sampling.pieces import Chunk, run, samples, tapped
from rvtheory._sampling.trials import Trial
from rvtheory._workers.bench import Bench

LONGEST_SHOWN = 5000
MOST_DRAWS = 50


def place_of(batch: Batch, failed: Any) -> dict[str, Any] | None:
    """Where the batch's first failing trial is, as plain data."""
    if not failed.any():
        return None
    chunk, row = batch.chunk, int(np.argmax(failed))
    sample = None if chunk.rows is None or batch.trial.n > LONGEST_SHOWN else chunk.rows[row]
    drew = batch.drew and chunk.rows is None
    return {"chunk": chunk.index, "size": chunk.size, "row": row, "atoms": sample, "drew": drew}


def failing_input(case: Case, bench: Bench, trial: Trial, place: dict[str, Any] | None) -> dict[str, Any]:
    """The `sample` of the trial at that place, and what it `draws` from rng, where they are short enough."""
    found: dict[str, Any] = {}
    if place is not None and place["atoms"] is not None:
        found = {"sample": trial.law.atoms[place["atoms"]]}
    elif place is not None and trial.n <= LONGEST_SHOWN:
        chunk, drew = Chunk(place["chunk"], place["size"]), place["drew"] and case.options.shrink
        with suppress(Failed, UsageError):
            found = bench.call(_again, trial, case.title, chunk, place["row"], drew)
    if np.ndim(found.get("sample", 0)) == 1 and not order_matters(case):
        found["sample"] = np.sort(found["sample"])
    return found


def _again(trial: Trial, chunk: Chunk, row: int, drew: bool) -> dict[str, Any]:
    """A task."""
    with borrowed_globals():
        x, _ = samples(trial, chunk)
    found = {} if x is None or np.size(x[row]) > 4 * LONGEST_SHOWN else {"sample": x[row]}
    if not drew:
        return found
    draws: list[tuple[str, Any]] = []

    def record(name: str, drawn: Any) -> Any:
        if len(draws) < MOST_DRAWS and drawn is not None:
            if not trial.batched:
                draws.append((name, np.array(drawn)[()]))
            elif np.shape(drawn)[:1] == (stop - start,):
                draws.append((name, np.array(drawn[row - start])[()]))
        return drawn

    step = trial.batch if trial.batched else 1
    start = row - row % step
    stop = min(start + step, chunk.size)
    if start:
        chunk = Chunk(chunk.index, chunk.size, None, start, run(trial, chunk, stop=start).position)
    run(trial, chunk, stop=stop, alter=lambda x, rng: (x, tapped(rng, record)))
    names = [name for name, _ in draws]
    shown = {
        f"{name} {names[: i + 1].count(name)}" if names.count(name) > 1 else name: drawn
        for i, (name, drawn) in enumerate(draws)
    }
    return found | {"draws": shown} if 0 < sum(map(np.size, shown.values())) <= LONGEST_SHOWN else found
