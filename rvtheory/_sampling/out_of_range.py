"""A last look before a sampled claim is decided: did its function lose both sides to underflow or overflow?

A likelihood of 600 points is 0 in doubles, and so is the one that it is compared with.
"""

import numpy as np

from rvtheory._base import formula
from rvtheory._model.case import Case
from rvtheory._sampling import rounding
from rvtheory._sampling.last_digits import FLUSHED
from rvtheory._sampling.loops import Batch, Tally, accumulate
from rvtheory._sampling.measure import fixed_bound
from rvtheory._sampling.prepare import is_our_function
from rvtheory._sampling.trials import Trial
from rvtheory._workers.bench import Bench

TRIALS, JITTERED = 8, 2
LOST = "on some trials the function {} and its bound is as {}, so they cannot be compared; return logarithms"


def why_out_of_range(case: Case, bench: Bench, trial: Trial) -> str | None:
    if is_our_function(trial.function) or FLUSHED < abs(fixed_bound(case) or 0) < np.inf:
        return None

    def add(_: Tally, batch: Batch) -> Tally:
        return {"doubt": _why(batch)}

    doubt: str | None = accumulate(case, bench, trial, TRIALS, {"doubt": None}, add, stage="range")["doubt"]
    return doubt


def _why(batch: Batch) -> str | None:
    claim = batch.case.claim
    sides = (formula.expand(side, claim.where) for side in (claim.quantity, claim.bound))
    used = batch.outputs.keys() & frozenset().union(*map(formula.names, sides))
    tied = np.isinf(batch.quantity) & (batch.quantity == batch.bound)
    if any(np.isinf(batch.outputs[name][tied]).any() for name in used):
        return LOST.format("overflows", "large")
    trials = np.flatnonzero(np.maximum(np.abs(batch.quantity), np.abs(batch.bound)) < FLUSHED)[:JITTERED]
    # Rounded away from 0, a product that underflows stays at the least double. A true 0 stays 0.
    for outputs in rounding.jittered_outputs(batch, trials) if len(trials) else ():
        for name in used:
            if (
                (batch.outputs[name][trials] == 0) & (outputs[name] != 0) & (abs(outputs[name]) < FLUSHED)
            ).any():
                return LOST.format("underflows", "small")
    return None
