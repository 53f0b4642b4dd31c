"""The functions that draw random numbers, on losses for which any fair draw gives the same answer."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from rvtheory import algorithms
from rvtheory.algorithms import Loss, baselines
from rvtheory.properties.holland.regimes.descent import scramble
from rvtheory.properties.holland.regimes.estimators import least
from rvtheory.properties.holland.regimes.parts import Rng, splits
from rvtheory.properties.regimes import (
    CHUNKS,
    CROWD,
    LARGE,
    LINE,
    MANY_BLOCKS,
    TINY_DELTA,
    Arguments,
    Function,
    Regime,
)

# The gradient is the row itself, so the last iterate counts each row's visits and ignores their order.
COUNTING = Loss(lambda w, z: np.vecdot(w, z) ** 2, lambda w, z: z + 0 * w)


def _laps(r: Regime, rng: Rng) -> Arguments:
    return {"z": r.stored(r.unit * rng.random((*r.batch, r.n, r.d))), "passes": 19 if r.n == LINE.n else 2}


def _counting(z: Any) -> dict[str, Any]:
    return {"w0": np.zeros(np.shape(z)[-1]), "loss": COUNTING, "domain": None, "step": 1, "rng": 0}


def _orders(n: int, samples: int, passes: int) -> dict[str, Any]:
    """Two of the orders agree by chance with probability below 1e-20 at these sizes."""
    seen = []

    def gradient(w: Any, row: Any) -> Any:
        seen.append(np.array(row))
        return 0 * w

    z = np.tile(np.arange(n, dtype=float)[:, None], (samples, 1, 1))
    options: Arguments = _counting(z) | {"loss": Loss(COUNTING.value, gradient)}
    algorithms.sgd(z, **options, passes=passes)
    orders = np.reshape(seen, (passes, n, samples)).mT
    return {
        "the rows of each pass": np.sort(orders),
        "the count of orders": len({*map(bytes, orders.reshape(-1, n))}),
    }


def _fresh_orders(_: Any, n: int, samples: int, passes: int) -> dict[str, Any]:
    rows = np.broadcast_to(np.arange(n), (passes, samples, n))
    return {"the rows of each pass": rows, "the count of orders": 1 + samples * (passes - 1)}


def _rv_passes(z: Any, passes: int, k: int) -> Any:
    return algorithms.rv_sgd(
        z, **_counting(z), delta=0.1, sigma=1, k=k, passes=passes, average=False, valid=scramble
    )


def _rv_counted(answer: Any, z: Any, passes: int, k: int) -> Iterator[Any]:
    half = z.shape[-2] // 2
    for blocks in splits(half, k):
        candidates = np.stack([-passes * z[..., rows, :].sum(axis=-2) for rows in blocks], axis=-2)
        losses = (candidates @ z[..., half:, :].mT) ** 2
        yield least(answer, candidates, scramble(losses, sigma=1, delta=0.1 / 6))


def _streams(k: int) -> list[int]:
    """How many different numbers the k sub-processes draw, from one seed used twice and from two seeds."""

    def draws(seed: int) -> set[float]:
        z, parts = np.ones((k, 1)), {"losses": lambda w, _: w, "valid": lambda x: x[..., 0]}
        chosen = algorithms.boost(z, z, learn=lambda _, rng: rng.random(1), k=k, rng=seed, **parts)  # type: ignore[arg-type]
        return set(chosen.candidates.flat)

    return [len(draws(0) | draws(0)), len(draws(0) | draws(1))]


def _median_blocks(n: int, k: int) -> Any:
    """Under half of the blocks can hold a high loss, and under half a low one: the median holds neither."""
    wild, z = (k - 1) // 2, np.tile([0.0, 1, 0], (n, 1))
    z[:wild], z[n - wild :] = [1e6, 1, 1], [-1, 1, 1]
    loss = Loss(lambda w, z: z[..., 0] + 0 * w[..., 0], lambda w, z: z[..., 1:] + 0 * w)
    return baselines.rgd_lec(
        z, w0=[0, 0], loss=loss, domain=None, step=1, k=k, budget=10 * (n // k) - 1, rng=0
    )


_of_z = partial(Function, each=("z",), most={"n": 1103}, skips=(MANY_BLOCKS, TINY_DELTA, CHUNKS, LARGE))
_of_numbers = partial(Function, takes_arrays=False)
FUNCTIONS = [
    _of_numbers(
        "sgd, orders",
        lambda r, _: {"n": r.n, "samples": 1 + 12_000 // r.n, "passes": 19 if r.n == LINE.n else 3},
        _orders,
        _fresh_orders,
        most={"n": 2503},
        skips=(MANY_BLOCKS, TINY_DELTA, LARGE),
    ),
    _of_z(
        "sgd, passes",
        _laps,
        lambda z, passes: algorithms.sgd(z, **_counting(z), passes=passes, average=False),
        lambda _, z, passes: -passes * z.sum(axis=-2),
    ),
    _of_z(
        "baselines.sgd, passes",
        _laps,
        lambda z, passes: baselines.sgd(z, **_counting(z), budget=passes * np.shape(z)[-2]),
        lambda _, z, passes: -passes * z.sum(axis=-2),
    ),
    _of_z(
        "rv_sgd, passes",
        lambda r, rng: _laps(r, rng) | {"k": r.blocks},
        _rv_passes,
        _rv_counted,
        skips=(TINY_DELTA, CHUNKS, CROWD, LARGE),
    ),
    _of_numbers("boost, streams", lambda r, _: {"k": r.blocks}, _streams, lambda _, k: [k, 2 * k]),
    _of_numbers(
        "baselines.rgd_lec, blocks",
        lambda r, _: {"n": r.n, "k": r.blocks},
        _median_blocks,
        lambda *_, **__: [-9, 0],
        most={"n": 21_001},
    ),
]
