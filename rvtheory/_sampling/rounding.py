"""How much of a difference may be rounding error. See "Rounding" in docs/method.md.

The size of the numbers that went in only says where to look. The allowance itself is measured: the trial is
run again with its last digits disturbed, and the outputs show how far rounding can carry them.
"""

import itertools
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rvtheory._base.errors import Failed, UsageError
from rvtheory._model.laws import Finite
from rvtheory._sampling.global_generators import borrowed_globals
from rvtheory._sampling.jitter import OF_CONSTANTS, PATTERNS, Pattern, is_underflow_of_a_power, jittered
from rvtheory._sampling.last_digits import EPSILON, moved
from rvtheory._sampling.loops import Batch
from rvtheory._sampling.measure import Floats, fixed_bound, measure
from rvtheory._sampling.pieces import Chunk, largest, run, samples, tapped
from rvtheory._sampling.trials import Outputs, Trial

Flags = NDArray[np.bool_]
Way = tuple[float, Pattern | None]  # how far a trial's inputs move, and how its arithmetic rounds

# A difference above this share of the largest number in sight is real; one above the next share may be.
CLOSE = 1e-8
ORDINARY = 1e-12
# The direction of rounding moves no sound result by more than this share of the inputs, in single precision.
FAINT = 1e-6
# One this large is real if the direction of rounding does not move it, whatever went in.
PLAIN = 1e-3
# A subtraction of ordinary numbers leaves nothing smaller than this, unless it leaves 0.
FAINTEST = 1e-19
# Code that cannot be repeated may lose this much on large numbers of its own, which are never seen.
UNSEEN = 1e-10
# The allowance is this many times the measured spread.
SAFETY = 4
# Each round moves the inputs up and then down, by this many times `relative_error`.
NUDGES = (0.51, 1.03, 0.69, 0.87, 0.57, 0.81, 0.63, 0.93)
# A difference is taken to be real once this many runs in all have stayed far from covering it.
ENOUGH_RUNS = 32
# Jitter is slow, so this many trials show whether it is worth trying on the others.
SCOUTS, FIRST_GROUP = 4, 16
JITTERS: list[Way] = [(0, pattern) for pattern in PATTERNS]
CONSTANTS: list[Way] = [(0, pattern) for pattern in OF_CONSTANTS]
HANGS = "it hangs on a difference of"


def relative_error(n: int) -> float:
    """What summing n numbers may cost."""
    return min(EPSILON * max(8, n / 4), 2.5e-13)


def reach(size: Any, level: Any) -> Any:
    """The largest difference that is worth measuring. Numbers of ordinary size may be in single precision."""
    return np.maximum(CLOSE * size, FAINT * np.maximum(np.minimum(size, 100), np.abs(level)))


def states_the_error(bound: float) -> bool:
    """Whether a number is one that people write as the error that is allowed: 1e-6 or 0.05, but not 1/24."""
    return 0 < abs(bound) <= 0.01 or abs(bound) in {hundredths / 100 for hundredths in range(1, 11)}


def note(gap: float) -> str:
    return f"this verdict counts a difference of {gap:.2g} as rounding error"


def doubt(gap: float, *, list_subjects: bool = False) -> str:
    advice = ", list the code under test in subjects=" if list_subjects else ""
    return (
        f"{HANGS} {gap:.2g}, which may be rounding error or real; put the error that "
        f"is allowed in the bound{advice}, or centre and scale the numbers"
    )


def is_doubt(detail: str) -> bool:
    return detail.startswith(HANGS)


def is_rounding(batch: Batch, gap: Floats, level: Any) -> Flags:
    """Where a quantity that is `gap` away from `level` may equal it but for rounding. Not where gap <= 0."""
    return ties(batch, gap, level)[0]


def ties(batch: Batch, gap: Floats, level: Any) -> tuple[Flags, Flags]:
    """Where the `gap` may be rounding error, and where nothing suggests that it is anything else."""
    if not (off := (gap > 0) & (gap < math.inf)).any():
        return off, off
    level, unit = np.abs(np.broadcast_to(level, gap.shape)), relative_error(batch.trial.n)
    possible, clear = off & (gap <= SAFETY * unit * level), off & (gap <= unit / SAFETY * level)
    size = scale(batch.trial, batch.quantity, batch.size_of_x)
    close = np.flatnonzero(off & ~clear & (gap <= reach(size, level)))
    if len(close):
        _, first, twin = np.unique(
            [gap[close], batch.quantity[close]], axis=1, return_index=True, return_inverse=True
        )
        trials = close[first]
        most, sure, repeats = allowance(
            batch, trials, gap[trials], level[trials], _scatter(batch, gap, level)
        )
        possible[close] |= gap[close] <= most[twin.ravel()]
        if not repeats:  # so nothing can show that a faint gap is more than what is left of 0
            possible |= (level == 0) & (gap > FAINTEST) & (gap <= ORDINARY * size)
            possible |= off & (gap <= np.maximum(ORDINARY * level, UNSEEN * np.minimum(level, 1)))
        clear[close] = gap[close] <= sure[twin.ravel()]
    if (beyond := clear & (gap > SAFETY * EPSILON * level)).any() and batch.submit(_is_crowded, batch.chunk):
        clear &= ~beyond
    return possible, clear & is_plausible(batch.bound, gap, np.maximum(size, level))


def _scatter(batch: Batch, gap: Floats, level: Floats) -> float:
    """How far values lie from the level, if they crowd it from both sides as a tie in rounded numbers does.

    A difference of two log-densities has the error of its terms, which may be far larger than it is.
    """
    size = np.where(level > 0, level, np.max(np.abs(batch.quantity), where=np.isfinite(gap), initial=0))
    near = gap[(np.abs(gap) > FAINTEST) & (np.abs(gap) <= np.minimum(ORDINARY, CLOSE * size))]
    return float(near.max()) if (near > 0).any() and (near < 0).any() else 0.0


def is_plausible(bound: Any, gap: Any, size: Any) -> Any:
    """Whether ordinary arithmetic on numbers of this `size` loses so much, and the claim may allow it.

    Whole numbers are exact in a double. A bound that is as small as the error says what error is allowed.
    """
    with np.errstate(invalid="ignore"):
        whole, share = (gap % 1 == 0) & (size < 2**53), gap / size
    stated = np.where(bound == 0, math.inf, np.abs(bound))
    ordinary = share <= ORDINARY * np.maximum(1, size / 100)  # large numbers may have been squared
    return ordinary & ~whole & (gap <= stated / 1000)


def scale(trial: Trial, quantity: Floats, size_of_x: float = 0) -> float:
    """The size of the numbers that went in, or that usually come out."""
    return max(_size_of_inputs(trial, size_of_x), _typical(quantity))


def _size_of_inputs(trial: Trial, size_of_x: float) -> float:
    of_x = largest(trial.law.atoms) if isinstance(trial.law, Finite) else size_of_x
    return max(1, of_x, *map(largest, trial.arguments.values()))


def allowance(
    batch: Batch, trials: NDArray[np.intp], gap: Floats, level: Any, scatter: float = 0
) -> tuple[Floats, Floats, bool]:
    """The most that these trials' rounding error may be, how much of that is shown, and whether they repeat.

    Where it cannot be measured, it may be as large as the `scatter`.
    """
    size = np.maximum(scale(batch.trial, batch.quantity, batch.size_of_x), np.abs(batch.bound[trials]))
    spread, (most, sure) = spread_of(batch, trials, gap, CLOSE * size), _unmeasured(batch, trials, level)
    repeats = not np.isnan(spread).any()
    scouts = np.union1d(np.arange(len(trials))[:SCOUTS], np.argmin(gap))
    responds = repeats and (gap[scouts] <= 1000 * jitter(batch, trials[scouts])).any()
    if responds:
        spread = _with_jitter(batch, trials, gap, spread)
    most, sure = (np.where(spread > 0, SAFETY * spread, other) for other in (np.maximum(most, scatter), sure))
    if not responds:  # a hash changes with the last digit of its input too, however large that is
        unit = SAFETY * relative_error(batch.trial.n)
        sure = np.minimum(sure, np.minimum(unit * size, np.maximum(FAINT, unit * level)))
        most = np.minimum(most, np.maximum(PLAIN, unit * level)) if repeats else most
    crowded = (gap <= most).any() and batch.submit(_is_crowded, batch.chunk)
    return most, sure * (not crowded), repeats


def _with_jitter(batch: Batch, trials: NDArray[np.intp], gap: Floats, spread: Floats) -> Floats:
    """The spreads, widened by jitter where they fall short: on a first group, then on all that still do."""
    spread = _shared(spread, gap, np.arange(len(trials)))
    for most in (FIRST_GROUP, None):
        if len(group := np.flatnonzero(gap > SAFETY * spread)[:most]):
            spread[group] = np.maximum(spread[group], jitter(batch, trials[group]))
            spread = _shared(spread, gap, group)
    return spread


def _shared(spread: Floats, gap: Floats, group: NDArray[np.intp]) -> Floats:
    """One trial's runs may agree by chance. If most of a group are rounding, others are allowed as much."""
    covered = group[gap[group] <= SAFETY * spread[group]]
    usual = spread[covered].max() if 2 * len(covered) > len(group) else 0
    return np.where(gap > SAFETY * spread, np.maximum(spread, usual), spread)


def jitter(batch: Batch, trials: NDArray[np.intp]) -> Floats:
    """How far the direction of rounding, or the code's constants, carry these trials. 0 for a jump."""
    gaps = (jittered_gaps(batch, trials, ways) for ways in (JITTERS, CONSTANTS))
    with np.errstate(invalid="ignore"):
        spreads = np.array([np.ptp(each, axis=0) for each in gaps])
    return np.asarray(np.where(spreads <= most_jitter(batch), spreads, 0).max(axis=0))


def most_jitter(batch: Batch) -> float:
    law = batch.trial.law
    of_x = largest(law.atoms) if isinstance(law, Finite) else batch.size_of_x
    return max(ORDINARY, FAINT * (of_x or 1), FAINT * largest(batch.bound))


def jittered_gaps(batch: Batch, trials: NDArray[np.intp], ways: list[Way] = JITTERS) -> Floats:
    """Quantity minus bound on these trials: as computed, and in each pattern of rounding."""
    with np.errstate(invalid="ignore"):
        computed = (batch.quantity - batch.bound)[trials]
    return np.array([computed, *_gaps(batch, trials, ways)])


def jittered_outputs(batch: Batch, trials: NDArray[np.intp]) -> list[Outputs]:
    return _outputs(batch, trials, JITTERS)


def _outputs(batch: Batch, trials: NDArray[np.intp], ways: list[Way]) -> list[Outputs]:
    """The outputs in each way of running the trials again. Inputs that fail can refute nothing."""
    with suppress(Failed, UsageError):
        return list(batch.submit(_disturbed, batch.chunk, trials, batch.drew, ways))
    return []


def _gaps(batch: Batch, trials: NDArray[np.intp], ways: list[Way]) -> list[Floats]:
    """Quantity minus bound in each of those ways."""
    with suppress(Failed, UsageError), np.errstate(all="ignore"):
        sides = [measure(batch.case, each, fixed_bound(batch.case)) for each in _outputs(batch, trials, ways)]
        return [quantity - bound for quantity, bound in sides]
    return []


def spread_of(batch: Batch, trials: NDArray[np.intp], gap: Floats, most: Any) -> Floats:
    """How far nudges carry these trials, measured until each is seen to cover its `gap` or to fall short.

    Spreads are taken among runs that were moved the same way, so that a jump at the very inputs, as in
    `x == 1`, is not taken for rounding. They are 0 above `most`, and NaN if the function cannot be repeated.
    """
    runs, spread = [], np.zeros(len(trials))
    for nudge in NUDGES:
        step = nudge * relative_error(batch.trial.n)
        runs.append(_gaps(batch, trials, [(0, None), (step, None), (-step, None)]))
        if not runs[-1]:
            return np.zeros(len(trials))
        with np.errstate(all="ignore"):
            unmoved, up, down = np.ptp(runs, axis=0)
        if unmoved.any():
            return np.full(len(trials), math.nan)
        spread = np.where(np.maximum(up, down) <= most, np.maximum(up, down), 0)
        real = (gap > 1000 * spread).all() and (len(runs) - 1) * len(trials) >= ENOUGH_RUNS
        if real or (gap <= SAFETY * spread).all():
            break
    return spread


def _unmeasured(batch: Batch, trials: NDArray[np.intp], level: Any) -> tuple[Floats, Floats]:
    """The same for a function that does not respond to nudges, such as one that counts.

    It is allowed its own last digits, those of a share between 0 and 1, and what a subtraction leaves of 0.
    Such remains are believed only if they are not all of one sign.
    """
    unit, quantity = relative_error(batch.trial.n), np.abs(batch.quantity[trials])
    size, larger = _size_of_inputs(batch.trial, batch.size_of_x), np.maximum(quantity, level)
    faint = larger <= SAFETY * unit * min(_typical(batch.quantity), size)
    residue = (level == 0) & is_short(quantity) & (quantity > FAINTEST) & (quantity < ORDINARY * size)
    remains = np.where(faint | residue, larger, 0)
    one_sign = (batch.quantity > 0).all() or (batch.quantity < 0).all()
    of_share = unit / SAFETY * (level > 1e-4)
    most = SAFETY * unit * quantity + of_share + remains
    return most, unit / SAFETY * quantity + of_share + remains * (not one_sign)


def _is_crowded(trial: Trial, chunk: Chunk) -> bool:
    """A task: whether the law's points differ only in their last digits, so that a nudge mixes them up.

    A mean of n points tells them apart √n times as finely.
    """
    with borrowed_globals():
        x = trial.law.atoms if isinstance(trial.law, Finite) else samples(trial, chunk)[0]
    if not (size := largest(x)):
        return False
    return bool(0 < np.ptp(x.astype(float)) <= 1000 * math.sqrt(trial.n) * relative_error(trial.n) * size)


def is_short(values: Floats) -> Flags:
    """Nearly equal numbers differ by a few units of their last binary digit, and so by a short fraction."""
    with np.errstate(invalid="ignore"):
        return np.frexp(values)[0] * 2**8 % 1 == 0


def is_scattered(values: Floats) -> Flags:
    """Whether they take three distinct values along the first axis, where a tie in a count gives two."""
    steps = np.diff(np.sort(values, axis=0), axis=0)
    return np.asarray((steps > steps.sum(axis=0) / 100).sum(axis=0) > 1)


def _typical(quantity: Floats) -> float:
    sizes = np.abs(quantity)
    sizes = sizes[(sizes > 0) & (sizes < math.inf)]
    return float(np.median(sizes)) if len(sizes) else 0.0


def _disturbed(trial: Trial, chunk: Chunk, trials: Any, drew: bool, ways: list[Way]) -> list[Outputs]:
    """A task: the trials again in each way. The draws move by its step, and the parameters against it."""
    whole = drew or bool(trial.uses_globals)  # a trial's random numbers depend on those before it

    def again(step: float, pattern: Pattern | None) -> Outputs:
        def alter(x: Any, rng: np.random.Generator) -> tuple[Any, np.random.Generator]:
            if x is not None:
                x = x if whole else x[trials]
                x = moved(x.astype(float), step) if step and x.dtype.kind in "iuf" else x
            return x, tapped(rng, lambda _, drawn: moved(drawn, step)) if step and drew else rng

        function = trial.function if pattern is None else jittered(trial.function, pattern)
        if pattern and whole and not trial.batched:
            function = _only_on(set(trials.tolist()), function, trial.function)
        changed = replace(trial, function=function, arguments=moved(dict(trial.arguments), -step))
        stop = len(trials) if not whole else chunk.size if trial.batched else int(trials.max()) + 1
        piece = run(replace(changed, log_ratio=None), chunk, stop=stop, alter=alter)
        if pattern and is_underflow_of_a_power(piece.error):  # so any 0 may be what is left of one
            return {name: np.where(v == 0, math.ulp(0), v) for name, v in again(step, None).items()}
        if piece.outputs is None:
            raise UsageError(str(piece.error))
        return {name: column[trials] if whole else column for name, column in piece.outputs.items()}

    return [again(*way) for way in ways]


def _only_on(calls: set[int], chosen: Callable[..., Any], other: Callable[..., Any]) -> Callable[..., Any]:
    count = itertools.count()
    return lambda **arguments: (chosen if next(count) in calls else other)(**arguments)
