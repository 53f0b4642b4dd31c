"""SGD, the booster and Algorithm 1."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from rvtheory import algorithms
from rvtheory.algorithms import SQUARE, Ball, Box
from rvtheory.properties.holland.regimes.estimators import least
from rvtheory.properties.holland.regimes.parts import LOSSES, Rng, onto_ball, sample, splits
from rvtheory.properties.holland.roles import compiled_rv_sgd
from rvtheory.properties.regimes import (
    CHUNKS,
    MANY_BLOCKS,
    TINY_DELTA,
    Arguments,
    Function,
    Regime,
    theorem1_schedule,
)
from rvtheory.properties.special_values import ONE, POINT, ZERO


def problem(r: Regime, rng: Rng, signs: bool = False) -> Arguments:
    """A start for each sample, in a ball of `radius` about 0 that the iterates keep meeting."""
    unit = 1.0 if signs and not r.whole else r.unit
    w0 = r.stored(unit * rng.uniform(-0.4, 0.4, (*r.batch, r.d)) / math.sqrt(r.d))
    return {"z": sample(r, rng, signs), "w0": w0, "radius": unit}


def square_gradient(w: Any, z: Any) -> Any:
    return (np.vecdot(w, z[..., :-1]) - z[..., -1])[..., None] * z[..., :-1]


def square_losses(candidates: Any, z: Any) -> Any:
    return (candidates @ z[..., :-1].mT - z[..., None, :, -1]) ** 2 / 2


def walk(z: Any, w0: Any, blocks: list[Any], move: Callable[[Any, Any], Any], average: bool) -> Any:
    """(..., k, d): from w₀, w ← move(w, row) on each block's rows; then the mean of w₁, …, or the last."""
    ends = np.repeat(w0[..., None, :], len(blocks), axis=-2)
    for size in {len(rows) for rows in blocks} - {0}:
        group = [j for j, rows in enumerate(blocks) if len(rows) == size]
        w, total = ends[..., group, :], 0.0
        for rows in np.moveaxis(z[..., np.array([blocks[j] for j in group]), :], -2, 0):
            w = move(w, rows)
            total += w
        ends[..., group, :] = total / size if average else w
    return ends


def on_ball(step: float, radius: float, gradient: Any = square_gradient) -> Callable[[Any, Any], Any]:
    return lambda w, z: onto_ball(w - step * gradient(w, z), radius, 0)


# name: (the domain of a size, its projection)
DOMAINS: dict[str, tuple[Callable[[float], Any], Callable[[Any, float], Any]]] = {
    "a ball": (lambda size: Ball(size, size / 128), lambda w, size: onto_ball(w, size, size / 128)),
    "a box": (lambda size: Box(size / -2.0, size / 32), lambda w, size: w.clip(-size / 2, size / 32)),
    "no domain": (lambda _: None, lambda w, _: w),
}


def _sgd(loss: str, domain: str, average: bool, n: int, *skips: Regime) -> Function:
    (make, _, slope), (region, project) = LOSSES[loss], DOMAINS[domain]

    def draw(r: Regime, rng: Rng) -> Arguments:
        return problem(r, rng, loss == "logistic") | {"step": 2.0 ** -math.ceil(math.log2(4 * r.d))}

    def call(z: Any, w0: Any, radius: float, step: float) -> Any:
        return algorithms.sgd(z, w0=w0, loss=make(radius), domain=region(radius), step=step, average=average)

    def expect(_: Any, z: Any, w0: Any, radius: float, step: float) -> Any:
        def move(w: Any, row: Any) -> Any:
            x = row[..., :-1]
            return project(w - step * slope(np.vecdot(w, x), row[..., -1], radius)[..., None] * x, radius)

        return walk(z, w0, [np.arange(z.shape[-2])], move, average)[..., 0, :]

    name, skips = f"sgd, {loss} loss, {domain}", (MANY_BLOCKS, TINY_DELTA, *skips)
    return Function(
        name,
        draw,
        call,
        expect,
        each=("z", "w0"),
        data="z",
        special={"w0": POINT, "step": ZERO, "radius": ONE},
        most={"n": n},
        skips=skips,
    )


def scramble(x: Any, *, sigma: Any, delta: float) -> Any:
    """A validator that ranks the candidates anew if a mean loss, σ or δ is off by a thousandth."""
    return 2 + np.sin(
        1e4 * (np.log(np.mean(x, axis=-1)) + np.log(np.asarray(sigma, float)) + math.log(delta))
    )


def _boost(train: Any, holdout: Any, k: int) -> dict[str, Any]:
    chosen = algorithms.boost(
        train,
        holdout,
        learn=lambda block, _: np.asarray(block, dtype=float)[..., 1:].mean(axis=-2) + 0.1,
        losses=lambda w, z: square_losses(w, np.asarray(z, dtype=float)),
        valid=lambda losses: losses.mean(axis=-1),
        k=k,
    )
    indexed = np.take_along_axis(chosen.candidates, np.asarray(chosen.index)[..., None, None], axis=-2)
    return {
        "w": chosen.w,
        "w by index": indexed[..., 0, :],
        "all": chosen.candidates,
        "scores": chosen.scores,
    }


def _boosted(answer: Any, train: Any, holdout: Any, k: int) -> Iterator[dict[str, Any]]:
    for blocks in splits(train.shape[-2], k):
        candidates = np.stack([train[..., rows, 1:].mean(axis=-2) + 0.1 for rows in blocks], axis=-2)
        scores = square_losses(candidates, holdout).mean(axis=-1)
        w = least(answer["w"], candidates, scores)
        yield {"w": w, "w by index": w, "all": candidates, "scores": scores}


def settings(r: Regime, rng: Rng) -> Arguments:
    """Algorithm 1's arguments, with a σ for each sample."""
    sigma = r.stored(r.unit**2 * rng.uniform(0.05, 0.4, (*r.batch, 1)))
    constants = {"smoothness": 2.0 * r.d, "sigma_g": r.unit / 8}
    return problem(r, rng) | {"delta": r.delta, "sigma": sigma, "k": r.k, **constants}


def run(method: Callable[..., Any], z: Any, radius: float, **options: Any) -> Any:
    return method(z, loss=SQUARE, domain=Ball(radius), rng=0, **options)


def step_for(m: float, radius: float, smoothness: float, sigma_g: float, **more: Any) -> float:
    """The step given, or else Theorem 1's for m steps."""
    return float(more.get("step", 1 / (smoothness + sigma_g * math.sqrt(m) / (2 * radius))))


def _algorithm1(average: bool, valid: Any, answer: Any, z: Any, w0: Any, **given: Any) -> Iterator[Any]:
    n, (k, delta0) = z.shape[-2], theorem1_schedule(given["delta"])
    k = given["k"] or k
    move = on_ball(step_for(n / (2 * k), **given), given["radius"])
    for blocks in splits(n // 2, k):
        candidates = walk(z, w0, blocks, move, average)
        losses = square_losses(candidates, z[..., n // 2 :, :])
        yield least(answer, candidates, valid(losses, sigma=given["sigma"], delta=delta0))


_SPECIAL = {"w0": POINT, "sigma": ZERO, "smoothness": ZERO, "sigma_g": ZERO, "step": ZERO}


def _rv_sgd(name: str, rv_sgd: Any, only: str | None = None, **options: Any) -> Function:
    expect = partial(_algorithm1, options.get("average", True), options.get("valid", algorithms.catoni))
    call, each = partial(run, rv_sgd, **options), ("z", "w0", "sigma")
    return Function(
        name,
        settings,
        call,
        expect,
        each=each,
        data="z",
        special={} if options else _SPECIAL,
        most={"n": 12_007},
        only=only,
        skips=() if options else (CHUNKS,),
    )


FUNCTIONS = [
    _sgd("square", "a ball", True, 5003),
    _sgd("huber", "a box", False, 1103, CHUNKS),
    _sgd("logistic", "no domain", True, 307, CHUNKS),
    Function(
        "boost",
        lambda r, rng: {"train": sample(r, rng), "holdout": sample(r, rng), "k": r.blocks},
        _boost,
        _boosted,
        each=("train", "holdout"),
    ),
    _rv_sgd("rv_sgd", algorithms.rv_sgd),
    _rv_sgd("rv_sgd, last iterates", algorithms.rv_sgd, average=False, valid=scramble),
    _rv_sgd("fast.rv_sgd", compiled_rv_sgd, "numba"),
    _rv_sgd("fast.rv_sgd, last iterates", compiled_rv_sgd, "numba", average=False, valid=scramble),
]
