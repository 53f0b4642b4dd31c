"""Two slips of NumPy code that raise no error and change what is checked. Each is found by extra calls."""

from contextlib import suppress
from typing import Any

import numpy as np

from rvtheory._base.errors import Failed, UsageError
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._sampling.cutting import cut_for
from rvtheory._sampling.global_generators import borrowed_globals, seed_globals
from rvtheory._sampling.independence import why_dependent
from rvtheory._sampling.measure import Floats
from rvtheory._sampling.pooling import POOLED, pools
from rvtheory._sampling.prepare import is_our_function
from rvtheory._sampling.trials import CHUNK_NUMBERS, Trial, as_table, generator, stream_key
from rvtheory._workers.bench import Bench

WRAPPED = "the draws are integers, and their powers or products wrap around; convert them with astype(float)"
# A difference counts if it comes back this often. Random code does that with a chance below 1e-7.
REPEATS = 12
# Slow code whose calls cannot be cut is tried on a batch of this size.
SLOW_BATCH = 32
# Integers are tried on the first samples of so many, and on as many with the largest numbers.
DRAWN, TRIED = 2**14, 8


def why_unsound(
    case: Case, bench: Bench, trial: Trial, early: list[Floats], *, may_be_fixed: bool = False
) -> str | None:
    """Why no verdict can rest on these trials. This package's own functions are spared the extra calls."""
    if reason := why_dependent(case, bench, trial, early, may_be_fixed=may_be_fixed):
        return reason
    if not is_our_function(trial.function):
        with suppress(Failed, UsageError):
            reason = bench.call(_slip, trial, case.title, min(trial.batch, max(map(len, early))))
    return reason


def _slip(trial: Trial, batch: int) -> str | None:
    """A task. `batch` is the most trials that the function was given in one call."""
    rng = generator(stream_key(trial.key[0], trial.key[1], "slips"), 0)
    with borrowed_globals(), np.errstate(all="ignore"):
        seed_globals(*trial.key, 0)
        with suppress(Failed, UsageError):  # it refuses floats
            if names.SAMPLE in trial.asks and trial.draw(rng, 1).dtype.kind in "iu" and _wraps(trial, rng):
                return WRAPPED
        if trial.batched and (cut := cut_for(trial)):
            batch = min(batch, cut.size or SLOW_BATCH)
        return POOLED if trial.batched and batch > 2 and pools(trial, rng, batch) else None


def _outputs(trial: Trial, x: Any) -> Floats:
    """A row of numbers for each sample, always from the same random numbers."""
    rng = generator(trial.key, 0)
    return as_table(trial.on_copies().call(x.copy(), range(len(x)), rng, global_seed=(*trial.key, 0)))


def _wraps(trial: Trial, rng: np.random.Generator) -> bool:
    """Whether wider kinds of number all give one answer, and the kinds of integer give others.

    Code that truncates to the type of its data treats all integers alike, and its faults are its own. A hash
    may wrap on purpose, but it refuses floats or tells the wider kinds apart.
    """
    x = trial.draw(rng, max(1, min(DRAWN, CHUNK_NUMBERS // 8 // trial.cost)))
    sizes = np.abs(x.astype(float)).reshape(len(x), -1).max(axis=1)
    x = x[np.union1d(np.arange(len(x))[:TRIED], np.argsort(sizes)[-TRIED:])]
    as_drawn, as_floats = (_outputs(trial, data) for data in (x, x.astype(float)))

    def gives(kind: Any, table: Floats) -> bool | None:
        with suppress(Failed, UsageError):
            return _agree(_outputs(trial, x.astype(kind)), table)
        return None

    if _agree(as_drawn, as_floats) or False in (gives(object, as_floats), gives(np.longdouble, as_floats)):
        return False
    others = (np.int32, np.uint64) if x.itemsize == 8 else (np.int64,)
    if all(gives(kind, as_drawn) for kind in others):
        return False
    return all(np.array_equal(_outputs(trial, x), as_drawn, equal_nan=True) for _ in range(REPEATS))


def _agree(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and np.allclose(first, second, 1e-6, 1e-9, equal_nan=True)
