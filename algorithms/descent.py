"""Projected stochastic gradient descent: Holland's eq. (4)."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from rvtheory.algorithms._inputs import Array, count, finite, floats, non_negative
from rvtheory.algorithms._layout import NARROW, arranged, inner_loop
from rvtheory.algorithms.domains import Domain
from rvtheory.algorithms.losses import Loss

__all__ = ["sgd"]

Randomness = np.random.Generator | int | list[np.random.Generator] | None
_STEPS = 16  # examples fetched at once


def sgd(
    z: ArrayLike,
    *,
    w0: ArrayLike,
    loss: Loss,
    domain: Domain | None,
    step: float,
    average: bool = True,
    passes: int = 1,
    rng: Randomness = None,
) -> Array:
    """One step on each row of z, (..., m, p): the mean of w₁, …, w_m (without w₀), or else w_m.

    The first pass takes the rows in order; `rng` reshuffles them for each later one. A list of
    generators gives one to each sample along axis −3. With `domain=None` nothing is projected.
    """
    z, step, passes = floats("z", z, 2), non_negative("step", step), count("passes", passes)
    w, steps = start(w0, z, loss, domain), passes * z.shape[-2]
    rows = examples(z, w.shape[-1], rng)
    return descend(w, loss.guarded().gradient, rows, domain, step, stops=[steps], average=average)[0]


def descend(
    w: Array,
    gradient: Callable[[Array, Array], Array],
    data: Iterable[Array],
    domain: Domain | None,
    step: float,
    *,
    stops: Sequence[int],
    average: bool = False,
) -> Array:
    """Eq. (4). The last iterate, or the mean of w₁, w₂, …, after each number of steps in `stops` (axis 0)."""
    w = arranged(w, w.shape[-1])
    project = np.asarray if domain is None else domain.project
    total, path = np.zeros_like(w), dict.fromkeys(stops, w)
    with inner_loop():
        for t, row in enumerate(itertools.islice(data, max(stops)), start=1):
            w = project(w - step * gradient(w, row))
            total += w
            if t in path:
                path[t] = total / t if average else w
    return converged(np.stack([path[t] for t in stops]), step)


def start(w0: ArrayLike, z: Array, loss: Loss, domain: Domain | None) -> Array:
    """w₀ for each sample of the batch, once it is seen to fit the data, the loss and the domain."""
    if not isinstance(loss, Loss):
        raise ValueError(
            f"loss must be SQUARE, LOGISTIC, huber(width) or Loss(value, gradient), not {loss!r}"
        )
    if domain is not None and not hasattr(domain, "project"):
        raise ValueError(f"domain must be a Ball, a Box or None, not {domain!r}")
    w0 = finite("w0", w0, 1)
    loss.check(z, w0.shape[-1])
    try:
        w = np.broadcast_to(w0, (*np.broadcast_shapes(w0.shape[:-1], z.shape[:-2]), w0.shape[-1])).copy()
        fits = domain is None or np.shape(domain.project(w)) == w.shape
    except ValueError:
        fits = False
    if not fits:
        raise ValueError(f"w0 has shape {w0.shape}; make it fit z, of shape {z.shape}, and domain={domain}")
    return w


def feasible_start(w0: ArrayLike, z: Array, loss: Loss, domain: Domain | None) -> Array:
    """As `start`, for a w₀ in the domain, or one that rounding left just outside its boundary."""
    w = start(w0, z, loss, domain)
    slack = 1e-9 * np.abs(w).max(axis=-1, keepdims=True, initial=1)
    if domain is not None and (np.abs(domain.project(w) - w) > slack).any():
        raise ValueError(f"w0 lies outside {domain}; start from domain.project(w0)")
    return w


def converged(w: Array, step: float) -> Array:
    if not np.isfinite(w).all():
        raise ValueError(f"SGD left the finite numbers at step={step:g}; lower it, or check the gradient")
    return w


def examples(z: Array, d: int, rng: Randomness) -> Iterator[Array]:
    """The example of each step, (..., p), without end: one pass in order, then reshuffled passes."""
    for t in range(0, z.shape[-2], _STEPS):
        rows = z[..., t : t + _STEPS, :]
        if not np.isfinite(rows).all():  # checked here, on their way into the cache
            finite("z", z)
        yield from _steps(rows, d)
    rng = rng if isinstance(rng, list) else np.random.default_rng(rng)
    batch = np.ix_(*map(range, z.shape[:-1]))[:-1]
    while True:
        order = shuffled(z.shape[:-1], rng)
        for t in range(0, z.shape[-2], _STEPS):
            yield from _steps(z[(*batch, order[..., t : t + _STEPS])], d)


def _steps(rows: Array, d: int) -> list[Array]:
    columns = arranged(rows.mT, d) if d <= NARROW else arranged(rows, d).mT
    return [columns[..., t] for t in range(columns.shape[-1])]


def shuffled(shape: tuple[int, ...], rng: np.random.Generator | list[np.random.Generator]) -> np.ndarray:
    """Independent permutations along the last axis."""
    if isinstance(rng, list):
        return np.stack([shuffled((*shape[:-2], shape[-1]), stream) for stream in rng], axis=-2)
    return rng.permuted(np.broadcast_to(np.arange(shape[-1]), shape), axis=-1)
