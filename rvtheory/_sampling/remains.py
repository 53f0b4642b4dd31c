"""A last look before a sampled claim is refuted: are its failures no more than rounding error?

Powers, and division by a tiny number, make that error far larger than the last digits of what went in.
"""

import math

import numpy as np

from rvtheory._model.case import Case
from rvtheory._sampling import rounding
from rvtheory._sampling.loops import Batch, Tally, accumulate
from rvtheory._sampling.measure import fixed_bound
from rvtheory._sampling.outcomes import exceeds
from rvtheory._sampling.trials import Trial
from rvtheory._workers.bench import Bench

TRIALS = 32
# The share of the failures that rounding must account for, and how many of them must have been seen.
MOST, FEWEST = 0.75, 4


def why_only_remains(case: Case, bench: Bench, trial: Trial) -> str | None:
    """Why the refutation is withheld, if the failures change with the last digits."""

    def add(tally: Tally, batch: Batch) -> Tally:
        return {"gap": max(tally["gap"], _left_of_zero(batch) or _magnified(batch))}

    if (bound := fixed_bound(case)) != 0 and (case.subjects or 0 < abs(bound or 0) <= rounding.SMALL_BOUND):
        return None
    gap = accumulate(case, bench, trial, TRIALS, {"gap": 0.0}, add, stage="remains")["gap"]
    return rounding.doubt(gap) if gap else None


def _left_of_zero(batch: Batch) -> float:
    """The largest value, if at a bound of 0 most are short binary fractions that move with the inputs."""
    trials = np.flatnonzero(np.abs(batch.quantity) > 0)
    gap = np.abs(batch.quantity[trials])
    if batch.bound.any() or (gap == 1).all() or rounding.is_short(gap).mean() < MOST:
        return 0
    covered = gap <= rounding.SAFETY * rounding.spread_of(batch, trials, gap, math.inf)
    return float(gap.max()) if covered.mean() >= MOST else 0


def _magnified(batch: Batch) -> float:
    """The largest gap, if most move with the direction of rounding. But that would be a subject's fault."""
    claim = batch.case.claim
    trials = np.flatnonzero(exceeds(claim, batch.quantity, batch.bound) == (claim.at_least is None))
    if batch.case.subjects or len(trials) < FEWEST:
        return 0
    gaps = rounding.jittered_gaps(batch, trials)
    with np.errstate(invalid="ignore"):
        gap, spread = np.abs(gaps[0]), np.ptp(gaps, axis=0)
        noise = (spread <= rounding.most_jitter(batch)) | rounding.is_scattered(gaps)
    covered = (
        noise
        & (gap > 0)
        & (gap <= rounding.SAFETY * np.maximum(spread, np.median(spread)))
        & (spread < math.inf)
    )
    repeats = covered.mean() >= MOST and not np.isnan(rounding.spread_of(batch, trials, gap, 0)).any()
    return float(gap[covered].max()) if repeats else 0
