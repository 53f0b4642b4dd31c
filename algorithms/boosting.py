"""Algorithm 1 (partition, train, validate) for any learner and validator, as in Lemma 2."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rvtheory.algorithms._inputs import Array
from rvtheory.algorithms._subprocesses import Learn, partition, train_each

__all__ = ["Selection", "boost", "partition"]


@dataclass(frozen=True)
class Selection:
    """The chosen `w` (..., d), its `index` (...), the `candidates` (..., k, d), their `scores` (..., k)."""

    w: Array
    index: NDArray[np.intp]
    candidates: Array
    scores: Array


def boost(
    train: ArrayLike,
    holdout: ArrayLike,
    *,
    learn: Learn,
    losses: Callable[[Array, Any], Any],
    valid: Callable[[Any], Array],
    k: int,
    n_jobs: int = 1,
    rng: np.random.Generator | int | None = None,
) -> Selection:
    """Train a candidate on each of k blocks of `train`, and keep the best on `holdout` (the first, in a tie).

    `learn(block, rng)` maps (..., m, p) to (..., d), `losses(candidates, holdout)` gives (..., k, n),
    and `valid` reduces that to (..., k). Each block has its own stream, spawned from `rng`, so the
    result is the same for any number of worker processes `n_jobs` (−1: one a core).
    """
    train, holdout = np.asarray(train), np.asarray(holdout)  # Zₙ and Z′ₙ
    if train.ndim < 2:
        raise ValueError(f"train has shape {train.shape}; give shape (..., rows, columns)")

    blocks = partition(train.shape[-2], k)  # split [n] into I₁, …, Iₖ
    candidates = train_each(learn, train, blocks, rng, n_jobs)  # w⁽ʲ⁾ from the rows in Iⱼ
    scores = _checked(valid(losses(candidates, holdout)), candidates)  # Valid[w⁽ʲ⁾; Z′ₙ]
    index = np.argmin(scores, axis=-1)  # ⋆
    w = np.take_along_axis(candidates, index[..., None, None], axis=-2)[..., 0, :]  # w⁽⋆⁾
    return Selection(w, index, candidates, scores)


def halves(z: Array, k: int) -> list[Array]:
    """One sample as Algorithm 1's two: the first ⌊n/2⌋ rows to train on, and the rest to validate on."""
    if (n := z.shape[-2]) < 2 * k:
        raise ValueError(f"Algorithm 1 needs 2k = {2 * k} rows, not {n}; add rows, raise delta or lower k")
    return np.split(z, [n // 2], axis=-2)


def _checked(scores: ArrayLike, candidates: Array) -> Array:
    scores, shape = np.asarray(scores, dtype=float), candidates.shape[:-1]
    if scores.shape != shape:
        raise ValueError(f"valid gave shape {scores.shape}, not {shape}; reduce the last axis")
    if np.isnan(scores).any():
        raise ValueError("valid gave a score of nan; check the losses and the validator")
    return scores
