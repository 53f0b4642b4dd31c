"""A last look before a sampled claim is decided: did its function lose both sides to underflow or overflow?

A likelihood of 600 points is 0 in doubles, and so is the one that it is compared with.
"""

from rvtheory._base import formula
from rvtheory._model.case import Case
from rvtheory._sampling import rounding
from rvtheory._sampling.last_digits import FLUSHED
from rvtheory._sampling.loops import Batch, Tally, accumulate, was_seen
from rvtheory._sampling.prepare import is_our_function
from rvtheory._sampling.trials import Trial
from rvtheory._workers.bench import Bench

# The first of so many trials on which both sides are 0 are run again, to see why.
TRIALS, JITTERED = 4096, 2
LOST = "on some trials the function {} and its bound is as {}, so they cannot be compared; return logarithms"


def why_out_of_range(case: Case, bench: Bench, trial: Trial) -> str | None:
    if is_our_function(trial.function):
        return None
    if was_seen(case, bench, "overflows"):
        return LOST.format("overflows", "large")
    if not was_seen(case, bench, "tiny"):
        return None

    def add(_: Tally, batch: Batch) -> Tally:
        return {"lost": _underflows(batch)}

    tally = accumulate(case, bench, trial, TRIALS, {"lost": False}, add, lambda t: "tiny" in t, "range")
    return LOST.format("underflows", "small") if tally["lost"] else None


def _underflows(batch: Batch) -> bool:
    """Rounded away from 0, a product that underflows stays at the least double. A true 0 stays 0."""
    claim, trials = batch.case.claim, batch.tiny()[:JITTERED]
    sides = (formula.expand(side, claim.where) for side in (claim.quantity, claim.bound))
    used = batch.outputs.keys() & frozenset().union(*map(formula.names, sides))
    return any(
        ((batch.outputs[name][trials] == 0) & (outputs[name] != 0) & (abs(outputs[name]) < FLUSHED)).any()
        for outputs in (rounding.jittered_outputs(batch, trials) if len(trials) else ())
        for name in used
    )
