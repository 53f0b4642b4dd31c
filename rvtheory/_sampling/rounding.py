"""How much of a difference may be rounding error. See "Rounding" in docs/method.md.

The size of the numbers that went in only says where to look. The allowance itself is measured: the trial is
run again with its inputs moved in their last digits, and the outputs show how far rounding can carry them.
"""

import math
import sys
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rvtheory._base.errors import Failed, UsageError
from rvtheory._model.laws import Finite
from rvtheory._sampling.loops import Batch
from rvtheory._sampling.measure import Floats, fixed_bound, measure
from rvtheory._sampling.pieces import Chunk, largest, run, tapped
from rvtheory._sampling.trials import Outputs, Trial

EPSILON = sys.float_info.epsilon
# A difference above this share of the largest number in sight is never put down to rounding.
CLOSE = 1e-8
# The allowance is this many times the measured spread.
SAFETY = 4
# Each round moves the inputs up and then down, by this many times `relative_error`.
NUDGES = (0.51, 1.03, 0.69, 0.87, 0.57, 0.81, 0.63, 0.93)
# A difference is taken to be real once this many runs in all have stayed far from covering it.
ENOUGH_RUNS = 32
GOLDEN = 0x9E3779B97F4A7C15  # multiplying by it scatters neighbouring integers


def relative_error(n: int) -> float:
    """What summing n numbers may cost."""
    return min(EPSILON * max(8, n / 4), 2.5e-13)


def note(gap: float) -> str:
    return f"this verdict counts a difference of {gap:.2g} as rounding error"


def is_rounding(batch: Batch, gap: Floats, level: Any) -> NDArray[np.bool_]:
    """Where a quantity that is `gap` away from `level` may equal it but for rounding. Not where gap <= 0."""
    if not (off := (gap > 0) & (gap < math.inf)).any():
        return off
    level = np.abs(np.broadcast_to(level, gap.shape))
    equal = off & (gap <= SAFETY * relative_error(batch.trial.n) * level)
    size = scale(batch.trial, batch.quantity, batch.size_of_x)
    close = np.flatnonzero(off & ~equal & (gap <= CLOSE * np.maximum(size, level)))
    if len(close):
        _, first, twin = np.unique(
            [gap[close], batch.quantity[close]], axis=1, return_index=True, return_inverse=True
        )
        equal[close] = gap[close] <= allowance(batch, close[first], gap[close[first]])[twin.ravel()]
    return equal


def scale(trial: Trial, quantity: Floats, size_of_x: float = 0) -> float:
    """The size of the numbers that went in."""
    of_x = largest(trial.law.atoms) if isinstance(trial.law, Finite) else size_of_x
    return max(1, of_x, _typical(quantity), *map(largest, trial.arguments.values()))


def allowance(batch: Batch, trials: NDArray[np.intp], gap: Any) -> Floats:
    """The rounding error of these trials, measured until each is seen to cover its `gap` or to fall short.

    Spreads are taken among runs that were moved the same way, so that a jump at the very inputs, as in
    `x == 1`, is not taken for rounding. A function that does not respond, or cannot be repeated, is allowed
    the last digits of its usual outputs, or what looks like the remains of a subtraction.
    """
    size, quantity = scale(batch.trial, batch.quantity, batch.size_of_x), np.abs(batch.quantity[trials])
    residue = (batch.bound[trials] == 0) & _is_residue(quantity, size)
    usual = SAFETY * relative_error(batch.trial.n) * _typical(batch.quantity)
    fallback, most = (
        usual + np.where(residue, quantity, 0),
        CLOSE * np.maximum(size, np.abs(batch.bound[trials])),
    )
    runs, spread = [], np.zeros(len(trials))
    for nudge in NUDGES:
        step = nudge * relative_error(batch.trial.n)
        try:
            outputs = batch.submit(_nudged, batch.chunk, trials, batch.drew, (0, step, -step))
            sides = [measure(batch.case, each, fixed_bound(batch.case)) for each in outputs]
        except (Failed, UsageError):  # inputs that the law never gives can refute nothing
            return fallback
        with np.errstate(all="ignore"):
            runs.append([quantity - bound for quantity, bound in sides])
            unmoved, up, down = np.ptp(runs, axis=0)
        if unmoved.any():
            return fallback
        spread = np.where(np.maximum(up, down) <= most, np.maximum(up, down), 0)
        real = (gap > 1000 * spread).all() and (len(runs) - 1) * len(trials) >= ENOUGH_RUNS
        if real or (gap <= SAFETY * spread).all():
            break
    return np.where(spread > 0, SAFETY * spread, fallback)


def _is_residue(values: Floats, size: float) -> NDArray[np.bool_]:
    """Nearly equal numbers differ by a few units of their last binary digit, and so by a short fraction."""
    with np.errstate(invalid="ignore"):
        return (np.frexp(values)[0] * 2**8 % 1 == 0) & (values > 1e-19) & (values < 1e-12 * size)


def _typical(quantity: Floats) -> float:
    sizes = np.abs(quantity)
    sizes = sizes[(sizes > 0) & (sizes < math.inf)]
    return float(np.median(sizes)) if len(sizes) else 0.0


def _nudged(trial: Trial, chunk: Chunk, trials: Any, drew: bool, steps: tuple[float, ...]) -> list[Outputs]:
    """A task: the trials again for each step, with the draws moved by it and the parameters against it."""
    whole = drew or bool(trial.uses_globals)  # a trial's random numbers depend on those before it

    def again(step: float) -> Outputs:
        def alter(x: Any, rng: np.random.Generator) -> tuple[Any, np.random.Generator]:
            if x is not None:
                x = x if whole else x[trials]
                x = _moved(x.astype(float), step) if step and x.dtype.kind in "iuf" else x
            return x, tapped(rng, lambda _, drawn: _moved(drawn, step)) if step and drew else rng

        moved = replace(trial, arguments={name: _moved(v, -step) for name, v in trial.arguments.items()})
        stop = len(trials) if not whole else chunk.size if trial.batched else int(trials.max()) + 1
        piece = run(replace(moved, log_ratio=None), chunk, stop=stop, alter=alter)
        if piece.outputs is None:
            raise UsageError(str(piece.error))
        return {name: column[trials] if whole else column for name, column in piece.outputs.items()}

    return [again(step) for step in steps]


def _moved(value: Any, step: float) -> Any:
    """Each float moved by one to two times `step` of itself. Equal floats stay equal."""
    if not step or not (
        isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")
    ):
        return value
    bits = np.array(value, float, ndmin=1).view(np.uint64)
    scrambled = (bits ^ np.float64(step).view(np.uint64)) * np.uint64(GOLDEN)
    moved = (bits.view(float) * (1 + step * (1 + scrambled / 2.0**64))).reshape(np.shape(value))
    return float(moved) if isinstance(value, float) else moved.astype(value.dtype)
