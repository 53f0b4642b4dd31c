"""A last look before a bound of 0 is refuted: is the quantity no more than what a subtraction leaves?

Powers and exponentials make numbers far larger than any that went in, and their rounding error is as large.
"""

import math

import numpy as np

from rvtheory._model.case import Case
from rvtheory._sampling import rounding
from rvtheory._sampling.loops import Batch, Tally, accumulate
from rvtheory._sampling.measure import fixed_bound
from rvtheory._sampling.trials import Trial
from rvtheory._workers.bench import Bench

TRIALS = 32
# The share of the values other than 0 that nudges must account for.
MOST = 0.75


def why_only_remains(case: Case, bench: Bench, trial: Trial) -> str | None:
    """Why the refutation is withheld, if the values are short fractions that change with the last digits."""

    def add(tally: Tally, batch: Batch) -> Tally:
        trials = np.flatnonzero(np.abs(batch.quantity) > 0)
        gap = np.abs(batch.quantity[trials])
        if (gap == 1).all() or rounding.is_short(gap).mean() < MOST:
            return {}
        covered = gap <= rounding.SAFETY * rounding.spread_of(batch, trials, gap, math.inf)
        return {"gap": max(tally["gap"], float(gap.max()))} if covered.mean() >= MOST else {}

    if fixed_bound(case) != 0:
        return None
    gap = accumulate(case, bench, trial, TRIALS, {"gap": 0.0}, add, stage="remains")["gap"]
    return rounding.doubt(gap) if gap else None
