"""The methods of Holland's section 4 and their rivals, under one calling convention.

    w = method(z, w0=, loss=, domain=, step=, budget=, ...)

z is (..., n, p) and w is (..., d). Every method takes every keyword and ignores those it has no use
for, so any of them can sit in Theorem 1's seat.

budget       The most gradients, one for each row used, that a sample may cost; loss values are free.
             By default one pass for the SGD family and 40 steps for the batch methods. A list of
             budgets gives the result at each, along a new first axis, from a single run.
step         By default Theorem 1's for the default budget; that needs `smoothness` and `sigma_g`.
delta, k     The confidence level, and the number of blocks (by default Theorem 1's for `delta`).
valid, sigma The validator and its σ. The default, "dispersion", carries no guarantee.
clip         The longest gradient that `clipped_sgd` follows.
rng          Reshuffles the rows after each pass, and the blocks of `rgd_lec`.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from rvtheory.algorithms._inputs import Array, non_negative
from rvtheory.algorithms._subprocesses import Stacked, train_each
from rvtheory.algorithms.boosting import boost, halves, partition
from rvtheory.algorithms.budgeted import Run, method
from rvtheory.algorithms.descent import converged, descend, examples, shuffled
from rvtheory.algorithms.geometry import geometric_median, smallest_ball
from rvtheory.algorithms.m_estimation import dispersion, m_estimate
from rvtheory.algorithms.robust_sgd import schedule

__all__ = [
    "ball_sgd_ave",
    "clipped_sgd",
    "erm_gd",
    "geometric_median",
    "median_sgd_ave",
    "rgd_lec",
    "rgd_m",
    "rgd_mom",
    "rv_sgd",
    "rv_sgd_ave",
    "rv_sgd_ave_cv",
    "rv_sgd_cv",
    "sgd",
    "sgd_ave",
    "smallest_ball",
]

BATCH_STEPS = 40


@method
def erm_gd(run: Run) -> Array:
    """ERM-GD: follow the mean of all n gradients."""
    return _full_batch(run, lambda g: np.ones(run.n) @ g / run.n)


@method
def rgd_mom(run: Run) -> Array:
    """RGD-MoM: follow the geometric median of the mean gradients of k blocks."""
    blocks = partition(run.n, run.k)

    def estimate(g: Array) -> Array:
        return geometric_median(np.stack([g[..., block, :].mean(axis=-2) for block in blocks], axis=-2))

    return _full_batch(run, estimate)


@method
def rgd_m(run: Run) -> Array:
    """RGD-M: follow an M-estimate of each partial derivative, at scale dispersion·√(n/ln(1/δ))."""
    factor = math.sqrt(run.n / -math.log(run.delta))

    def estimate(g: Array) -> Array:
        partials = np.ascontiguousarray(g.mT)
        return m_estimate(partials, scale=factor * dispersion(partials))

    return _full_batch(run, estimate)


@method
def rgd_lec(run: Run) -> Array:
    """RGD-Lec: draw k blocks of ⌊n/k⌋ rows, and follow the one whose loss is the (lower) median.

    A step costs only that block's gradients, but also n loss values.
    """
    size = min(block.stop - block.start for block in partition(run.n, run.k))
    batch = run.z.shape[:-2]

    def gradient(w: Array, z: Array) -> Array:
        order = shuffled(z.shape[:-1], run.rng)[..., : run.k * size]
        losses = np.take_along_axis(run.loss.table(w[..., None, :], z)[..., 0, :], order, axis=-1)
        middle = losses.reshape(*batch, run.k, size).sum(axis=-1).argsort()[..., [(run.k - 1) // 2]]
        rows = np.take_along_axis(order, middle * size + np.arange(size), axis=-1)
        block = z[(*np.indices((*batch, 1), sparse=True)[:-1], rows)]
        return _gradients(run, w, block).mean(axis=-2)

    return _batch(run, gradient, size)


@method
def sgd(run: Run) -> Array:
    """SGD: the last iterate."""
    return _single(run, run.loss.guarded().gradient, average=False)


@method
def sgd_ave(run: Run) -> Array:
    """SGD-Ave: the mean of the iterates."""
    return _single(run, run.loss.guarded().gradient, average=True)


@method
def clipped_sgd(run: Run) -> Array:
    """SGD-Ave with each gradient shortened to length `clip`, by default λΔ + σ_G·√(n/ln(1/δ))."""
    if run.clip is None:
        diameter, smoothness, sigma_g = run.constants("clip")
        clip = smoothness * diameter + sigma_g * math.sqrt(run.n / -math.log(run.delta))
    else:
        clip = non_negative("clip", run.clip)
    loss = run.loss.guarded()

    def gradient(w: Array, row: Array) -> Array:
        g = loss.gradient(w, row)
        length = np.hypot.reduce(g, axis=-1, keepdims=True, initial=0)
        return g * np.divide(clip, length, out=np.ones_like(length), where=length > clip)

    return _single(run, gradient, average=True)


@method
def rv_sgd(run: Run) -> Array:
    """RV-SGD: Algorithm 1 on last iterates. It does not average; `rvtheory.algorithms.rv_sgd` does."""
    return _validated(run, average=False)


@method
def rv_sgd_ave(run: Run) -> Array:
    """RV-SGDAve: Algorithm 1, with the budget shared among the k sub-processes."""
    return _validated(run, average=True)


@method
def rv_sgd_cv(run: Run) -> Array:
    """RV-SGD-CV: the blocks cover the whole sample; each candidate is scored on the other blocks."""
    return _cross_validated(run, average=False)


@method
def rv_sgd_ave_cv(run: Run) -> Array:
    """RV-SGDAve-CV: the blocks cover the whole sample; each candidate is scored on the other blocks."""
    return _cross_validated(run, average=True)


@method
def median_sgd_ave(run: Run) -> Array:
    """Distance-based boosting: the geometric median of SGD-Ave on k blocks of the whole sample."""
    w = geometric_median(_candidates(run))
    return w if run.domain is None else run.domain.project(w)  # against rounding only


@method
def ball_sgd_ave(run: Run) -> Array:
    """Distance-based boosting: of SGD-Ave on k blocks, the result with the nearest majority."""
    return smallest_ball(_candidates(run))


def _gradients(run: Run, w: Array, z: Array) -> Array:
    """One for each row, (..., rows, d), even if the loss's gradient ignores the rows."""
    return np.broadcast_to(run.loss.gradient(w[..., None, :], z), (*z.shape[:-1], w.shape[-1]))


def _batch(run: Run, gradient: Callable[[Array, Array], Array], size: int) -> Array:
    step, stops = run.step_for(BATCH_STEPS, size), [b // size for b in run.budget(BATCH_STEPS * size)]
    return descend(run.w0, gradient, itertools.repeat(run.z), run.domain, step, stops=stops)


def _full_batch(run: Run, estimate: Callable[[Array], Array]) -> Array:
    step = run.step_for(BATCH_STEPS, run.n)
    return _batch(run, lambda w, z: estimate(converged(_gradients(run, w, z), step)), run.n)


def _single(run: Run, gradient: Callable[[Array, Array], Array], *, average: bool) -> Array:
    rows, step = examples(run.z, run.w0.shape[-1], run.rng), run.step_for(run.n)
    return descend(run.w0, gradient, rows, run.domain, step, stops=run.budget(run.n), average=average)


def _learner(run: Run, n: int, m: float, *, average: bool) -> Stacked:
    """SGD on blocks of n rows in all, at the step for m: (budgets, ..., k, d). Budgets are shared by size."""
    step, gradient = run.step_for(m), run.loss.guarded().gradient

    def learn(blocks: Array, streams: Any) -> Array:
        w = np.repeat(run.w0[..., None, :], len(streams), axis=-2)
        stops = [budget * blocks.shape[-2] // n for budget in run.budget(n)]
        rows = examples(blocks, w.shape[-1], streams)
        return descend(w, gradient, rows, run.domain, step, stops=stops, average=average)

    return Stacked(learn)


def _candidates(run: Run) -> Array:
    learn = _learner(run, run.n, run.n / run.k, average=True)
    return train_each(learn, run.z, partition(run.n, run.k), run.rng)


def _validated(run: Run, *, average: bool) -> Array:
    train, holdout = halves(run.z, run.k)
    learn = _learner(run, train.shape[-2], run.n / (2 * run.k), average=average)
    return _boosted(run, train, holdout, learn, lambda w, z: [run.loss.table(w, z)])


def _cross_validated(run: Run, *, average: bool) -> Array:
    if run.k == 1:
        raise ValueError("cross-validation with k=1 leaves no rows to validate on; raise k")

    def tables(w: Array, z: Array) -> Iterator[Array]:
        for j, block in enumerate(partition(run.n, run.k)):
            yield run.loss.table(w[..., [j], :], np.delete(z, block, axis=-2))

    return _boosted(run, run.z, run.z, _learner(run, run.n, run.n / run.k, average=average), tables)


def _boosted(
    run: Run, train: Array, holdout: Array, learn: Stacked, tables: Callable[[Array, Array], Iterable[Array]]
) -> Array:
    """Algorithm 1 at each budget. `tables` are made and scored one at a time, to hold only one in memory."""
    valid = partial(run.valid, sigma=run.sigma, delta=schedule(run.delta)[1])

    def scores(candidates: Array, z: Array) -> list[Array]:
        return [np.concatenate([np.atleast_1d(valid(t)) for t in tables(w, z)], axis=-1) for w in candidates]

    return boost(train, holdout, learn=learn, losses=scores, valid=np.stack, k=run.k, rng=run.rng).w
