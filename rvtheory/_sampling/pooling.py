"""Whether a batched function lets one trial's value depend on the rest of its batch.

A forgotten `axis` does that, and so does `len(x)` where n was meant.
"""

from typing import Any

import numpy as np

from rvtheory._base.errors import Failed, UsageError
from rvtheory._sampling.measure import Floats
from rvtheory._sampling.pieces import largest, tapped
from rvtheory._sampling.sharing import axis_of_trials
from rvtheory._sampling.trials import Trial, as_table, generator

POOLED = (
    "the trials are not independent: one trial's value depends on the rest of its batch; give every mean, "
    "sum or norm an axis=, take n from x.shape[1], or drop batched=True"
)
FIRST_ROWS = 8
# A smaller change may come from an iteration that runs until the whole batch has converged.
OF_THE_SPREAD, OF_THE_DATA = 1e-2, 1e-5


def pools(trial: Trial, rng: np.random.Generator, size: int) -> bool:
    """Whether a trial from a batch of this size gives another value in a batch of itself, twice.

    It keeps its own random numbers there. A batch of one would not do, as `squeeze` changes its shape.
    """
    x, draws = trial.draw(rng, size), list[Any]()

    def record(_: str, drawn: Any) -> Any:
        draws.append(np.copy(drawn))
        return drawn

    table = _table(trial, x, size, record)
    least = np.maximum(OF_THE_SPREAD * np.ptp(table, axis=0), OF_THE_DATA * min(largest(x) or 1, 1))
    for row in _telling_rows(x, table):
        try:
            alone = _table(trial, None if x is None else x[[row, row]], 2, _own_draws(draws, size, row))[0]
        except (Failed, UsageError):  # a batch of two is our own choice, and refutes nothing
            continue
        if (np.abs(table[row] - alone) > least + OF_THE_DATA * np.abs(alone)).any():
            return True
    return False


def _table(trial: Trial, x: Any, size: int, tap: Any) -> Floats:
    sample, rng = None if x is None else x.copy(), tapped(generator(trial.key, 0), tap)
    return as_table(trial.on_copies().call(sample, range(size), rng))


def _telling_rows(x: Any, table: Floats) -> list[int]:
    """The first and the most extreme. A count or a flag can hide a change, so it takes more of them."""
    points = table if x is None or x.dtype.kind not in "biuf" else x.astype(float).reshape(len(x), -1)
    sizes = np.abs(points)
    if all((column % 1).any() and len(set(column)) == len(table) for column in table.T):
        return [0, int(np.argmax(sizes.max(axis=1)))]
    scores = (table.sum(axis=1), points.sum(axis=1), sizes.sum(axis=1), sizes.max(axis=1))
    extremes = [row for score in scores for row in np.argsort(score)[[0, -1]].tolist()]
    return sorted({*range(min(FIRST_ROWS, len(table))), *extremes})


def _own_draws(draws: list[Any], size: int, row: int) -> Any:
    """A tap that gives both trials what this row got of each of the batch's draws."""
    earlier = iter(draws)

    def tap(_: str, drawn: Any) -> Any:
        whole = next(earlier, np.zeros(0))
        if (axis := axis_of_trials(np.asarray(drawn), whole, (2, size))) is None:
            raise UsageError("it draws otherwise than it did in the batch")
        drawn[...] = np.concatenate([np.split(whole, size, axis)[row]] * 2, axis)
        return drawn

    return tap
