"""Two slips of NumPy code that raise no error and change what is checked. Each is found by extra calls."""

from contextlib import suppress
from typing import Any

import numpy as np

from rvtheory._base.errors import Failed, UsageError
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._sampling.global_generators import borrowed_globals, global_state, seed_globals
from rvtheory._sampling.independence import why_dependent
from rvtheory._sampling.measure import Floats
from rvtheory._sampling.pieces import largest
from rvtheory._sampling.prepare import is_our_function
from rvtheory._sampling.trials import CHUNK_NUMBERS, Trial, as_table, chunks, generator, stream_key
from rvtheory._workers.bench import Bench

POOLED = (
    "the trials are not independent: one trial's value depends on the other samples of its batch; give "
    "every mean, sum or maximum an axis=, or drop batched=True"
)
WRAPPED = "the draws are integers, and their powers or products wrap around; convert them with astype(float)"
# So many batches of so many samples are tried, unless the first shows that the outputs are continuous.
BATCHES, ROWS = 32, 4
# A difference counts if it comes back this often. Random code does that with a chance below 1e-7.
REPEATS = 12
# A smaller change may come from an iteration that runs until the whole batch has converged.
OF_THE_SPREAD, OF_THE_DATA = 1e-2, 1e-5
# Integers are tried on the first samples of so many, and on as many with the largest numbers.
DRAWN, TRIED = 2**14, 8


def why_unsound(
    case: Case, bench: Bench, trial: Trial, early: list[Floats], *, may_be_fixed: bool = False
) -> str | None:
    """Why no verdict can rest on these trials. This package's own functions are spared the extra calls."""
    if reason := why_dependent(case, bench, trial, early, may_be_fixed=may_be_fixed):
        return reason
    if names.SAMPLE in trial.asks and not is_our_function(trial.function):
        with suppress(Failed, UsageError):
            reason = bench.call(_slip, trial, case.title)
    return reason


def _slip(trial: Trial) -> str | None:
    """A task."""
    rng = generator(stream_key(trial.key[0], trial.key[1], "slips"), 0)
    with borrowed_globals(), np.errstate(all="ignore"):
        seed_globals(*trial.key, 0)
        with suppress(Failed, UsageError):  # it refuses floats
            if trial.draw(rng, 1).dtype.kind in "iu" and _wraps(trial, rng):
                return WRAPPED
        return POOLED if trial.batched and _pools(trial, rng) else None


def _outputs(trial: Trial, x: Any) -> tuple[Floats, Any]:
    """A row of numbers for each sample, always from the same random numbers; and how many were used."""
    rng = generator(trial.key, 0)
    outputs = trial.on_copies().call(x.copy(), range(len(x)), rng, global_seed=(*trial.key, 0))
    return as_table(outputs), (rng.random(), global_state())


def _repeats(trial: Trial, *calls: tuple[Any, Floats]) -> bool:
    return all(np.array_equal(_outputs(trial, x)[0], table, equal_nan=True) for x, table in calls * REPEATS)


def _pools(trial: Trial, rng: np.random.Generator) -> bool:
    """Whether the first trial's value changes when copies of its sample replace the rest of the batch."""
    changed: list[tuple[Any, Floats]] = []
    for _ in range(BATCHES * (next(chunks(ROWS, trial.cost)) == ROWS)):
        x = trial.draw(rng, ROWS)
        copies = x[[0] * ROWS]
        (mixed, used), (alone, used_alone) = _outputs(trial, x), _outputs(trial, copies)
        if used != used_alone:  # the other samples decide which random numbers the first one gets
            return False
        least = np.maximum(OF_THE_SPREAD * np.ptp(mixed, axis=0), OF_THE_DATA * min(largest(x), 1))
        if (np.abs(mixed[0] - alone[0]) > least + OF_THE_DATA * abs(alone[0])).any():
            changed = [(x, mixed), (copies, alone)]
        elif not changed and _is_continuous(mixed) and np.allclose(mixed[0], alone[0], 1e-9, 0):
            break
    return bool(changed) and _repeats(trial, *changed)


def _is_continuous(table: Floats) -> bool:
    """A count or a flag may hide a small change on this batch, and show it on another."""
    return all((column % 1).any() and len(set(column)) == ROWS for column in table.T)


def _wraps(trial: Trial, rng: np.random.Generator) -> bool:
    """Whether wider kinds of number all give one answer, and the kinds of integer give others.

    Code that truncates to the type of its data treats all integers alike, and its faults are its own. A hash
    may wrap on purpose, but it refuses floats or tells the wider kinds apart.
    """
    x = trial.draw(rng, max(1, min(DRAWN, CHUNK_NUMBERS // 8 // trial.cost)))
    sizes = np.abs(x.astype(float)).reshape(len(x), -1).max(axis=1)
    x = x[np.union1d(np.arange(len(x))[:TRIED], np.argsort(sizes)[-TRIED:])]
    as_drawn, as_floats = (_outputs(trial, data)[0] for data in (x, x.astype(float)))

    def gives(kind: Any, table: Floats) -> bool | None:
        with suppress(Failed, UsageError):
            return _agree(_outputs(trial, x.astype(kind))[0], table)
        return None

    if _agree(as_drawn, as_floats) or False in (gives(object, as_floats), gives(np.longdouble, as_floats)):
        return False
    others = (np.int32, np.uint64) if x.itemsize == 8 else (np.int64,)
    return not all(gives(kind, as_drawn) for kind in others) and _repeats(trial, (x, as_drawn))


def _agree(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and np.allclose(first, second, 1e-6, 1e-9, equal_nan=True)
