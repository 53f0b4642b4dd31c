"""A last look before a sampled claim is refuted: are its failures no more than rounding error?

Powers, and division by a tiny number, make that error far larger than the last digits of what went in.
A subject that loses so much is at fault, so its failures stand unless they are plainly what is left of 0.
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

TRIALS = 256
# The share of the failures that rounding must account for, and how many of them must have been seen.
MOST, FEWEST = 0.75, 4


def why_only_remains(case: Case, bench: Bench, trial: Trial) -> str | None:
    """Why the refutation is withheld, if the failures change with the last digits."""

    def add(tally: Tally, batch: Batch) -> Tally:
        gap = tally["gap"] or (_left_of_zero(batch) if batch.chunk.index == 0 else 0)
        return {"gap": gap, "failures": [*tally["failures"], *([] if case.subjects else _magnified(batch))]}

    def settled(tally: Tally) -> bool:
        return bool(tally["gap"] or case.subjects or len(tally["failures"]) >= FEWEST)

    if (bound := fixed_bound(case)) != 0 and (case.subjects or rounding.states_the_error(bound or 0)):
        return None
    tally = accumulate(case, bench, trial, TRIALS, {"gap": 0.0, "failures": []}, add, settled, "remains")
    gaps = np.array(tally["failures"])
    gap = tally["gap"] or (gaps.max() if len(gaps) >= FEWEST and (gaps > 0).mean() >= MOST else 0)
    return rounding.doubt(gap) if gap else None


def is_at_its_floor(case: Case, bench: Bench, trial: Trial) -> bool:
    """Whether an error, which is held to a bound of 0, has fallen to the rounding error of its own sums."""

    def add(_: Tally, batch: Batch) -> Tally:
        trials, size = np.arange(batch.chunk.size), np.abs(batch.quantity)
        with np.errstate(invalid="ignore"):
            gaps = rounding.jittered_gaps(batch, trials)
            # A larger value that takes only two values may be a count, at a tie.
            noise = np.ptp(gaps, axis=0) * ((size <= 10 * rounding.FAINT) | rounding.is_scattered(gaps))
        left_over = rounding.is_short(size) & (size > rounding.FAINTEST) & (size <= rounding.ORDINARY)
        return {"floor": bool(((size > 0) & (size <= rounding.SAFETY * noise) | left_over).mean() >= 0.5)}

    return bool(accumulate(case, bench, trial, FEWEST, {"floor": False}, add, stage="floor")["floor"])


def _left_of_zero(batch: Batch) -> float:
    """The largest value, if at a bound of 0 most are short binary fractions that move with the inputs."""
    trials = np.flatnonzero(np.abs(batch.quantity) > 0)
    gap = np.abs(batch.quantity[trials])
    if batch.bound.any() or (gap == 1).all() or rounding.is_short(gap).mean() < MOST:
        return 0
    covered = gap <= rounding.SAFETY * rounding.spread_of(batch, trials, gap, math.inf)
    if covered.mean() < MOST:
        return 0
    # A count of collisions moves with the inputs too, but not with the direction of rounding.
    counts = gap.min() > rounding.PLAIN and not np.ptp(rounding.jittered_gaps(batch, trials), axis=0).any()
    return 0 if counts else float(gap.max())


def _magnified(batch: Batch) -> list[float]:
    """The gap of each failure that moves with the direction of rounding, and 0 for each other."""
    claim = batch.case.claim
    either_side = claim.equals is not None or claim.two_sided
    failed = batch.quantity != batch.bound if either_side else exceeds(claim, batch.quantity, batch.bound)
    if not len(trials := np.flatnonzero(failed)[: 4 * FEWEST]):
        return []
    gaps = rounding.jittered_gaps(batch, trials)
    with np.errstate(invalid="ignore"):
        gap, spread = np.abs(gaps[0]), np.ptp(gaps, axis=0)
        noise = ((spread <= rounding.most_jitter(batch)) | rounding.is_scattered(gaps)) & (spread < math.inf)
    covered = noise & (gap <= rounding.SAFETY * np.maximum(spread, np.median(spread)))
    repeats = covered.any() and not np.isnan(rounding.spread_of(batch, trials, gap, 0)).any()
    return list(np.where(covered & repeats, gap, 0).tolist())
