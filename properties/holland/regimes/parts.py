"""The schedule, the blocks, the domains and the losses."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from rvtheory import algorithms
from rvtheory.algorithms import LOGISTIC, SQUARE, Ball, Box, Loss, huber
from rvtheory.properties.regimes import CHUNKS, LARGE, Arguments, Function, Regime, theorem1_schedule
from rvtheory.properties.special_values import ONE, POINT, ZERO, ZEROS

Rng = np.random.Generator


def splits(n: int, k: int) -> Iterator[list[Any]]:
    """The rows of k blocks, in each way to be tried: the paper does not say which blocks are the longer."""
    yield [np.arange(n)[block] for block in algorithms.partition(n, k)]
    if n % k:
        sizes = n // k + (np.arange(k) < n % k)
        for order in (sizes, sizes[::-1]):
            yield np.split(np.arange(n), np.cumsum(order)[:-1])


def _schedule(rule: Callable[[float], tuple[int, float]], delta: float) -> dict[str, Any]:
    return dict(zip(("k", "δ₀"), rule(delta), strict=True))


def _blocks(n: int, k: int) -> dict[str, Any]:
    blocks = [np.arange(n)[block] for block in algorithms.partition(n, k)]
    return {"the rows": np.sort(np.concatenate(blocks)), "the sizes": sorted(map(len, blocks))}


def _even_blocks(_: Any, n: int, k: int) -> dict[str, Any]:
    return {"the rows": np.arange(n), "the sizes": [n // k] * (k - n % k) + [n // k + 1] * (n % k)}


def _constants(r: Regime, rng: Rng) -> Arguments:
    constants = {"diameter": 3 * r.unit, "smoothness": float(r.d), "sigma_g": 7 * r.unit}
    return {"n": r.n * math.prod(r.batch) * r.d, "k": r.blocks, **constants}


def _step(_: Any, n: int, k: int, diameter: float, smoothness: float, sigma_g: float) -> float:
    return diameter / (smoothness * diameter + math.sqrt(n * sigma_g**2 / (2 * k)))


def onto_ball(w: Any, radius: float, centre: Any) -> Any:
    offset = w - centre
    return centre + offset * (radius / np.maximum(np.sqrt(np.vecdot(offset, offset)), radius))[..., None]


def _points(r: Regime, rng: Rng) -> Any:
    """Near the unit sphere, some inside it and some outside."""
    shape = (*r.batch, r.n)
    return r.stored(r.unit * rng.uniform(-2, 2, (*shape, r.d)) * rng.uniform(0, 2, (*shape, 1)) / r.d**0.5)


def _ball(r: Regime, rng: Rng) -> Arguments:
    return {"w": _points(r, rng), "radius": r.unit, "centre": r.stored(r.unit * rng.normal(size=r.d) / r.d)}


def _box(r: Regime, rng: Rng) -> Arguments:
    low, high = r.unit * rng.random((2, r.d)) / r.d**0.5
    return {"w": _points(r, rng), "low": r.stored(-low), "high": r.stored(high)}


def _diameters(low: Any, high: Any, side: float, **_: Any) -> list[float]:
    cube, d = Box(-float(side), side), len(low)
    return [Box(low, high).diameter(d), cube.diameter(d), cube.diameter(d + 1), Ball(side, low).diameter(d)]


def _longest_chords(_: Any, low: Any, high: Any, side: float) -> list[float]:
    return [math.dist(low, high), 2 * side * len(low) ** 0.5, 2 * side * (len(low) + 1) ** 0.5, 2 * side]


def _sides(r: Regime, rng: Rng) -> Arguments:
    low, high = r.stored(7 * r.unit * rng.random((2, r.d)))
    return {"low": -low, "high": high, "side": 7 * r.unit}


def sample(r: Regime, rng: Rng, signs: bool = False) -> Any:
    """Rows (x, y), with x of order 1 in each coordinate and heavy-tailed labels, or labels ±1."""
    z = rng.random((*r.batch, r.n, r.d + 1))
    z *= 4
    z -= 2
    labels = z[..., 0] + rng.standard_t(2, (*r.batch, r.n))
    z[..., -1] = np.where(labels > 0, 1, -1) if signs else r.unit * labels
    return r.stored(z) if r.whole else z


def own_loss() -> Loss:
    """The square loss as a user would give it."""

    def residual(w: Any, z: Any) -> Any:
        return np.vecdot(np.asarray(w, dtype=float), z[..., :-1]) - z[..., -1]

    return Loss(lambda w, z: residual(w, z) ** 2 / 2, lambda w, z: residual(w, z)[..., None] * z[..., :-1])


# name: (the loss for a width, its value and its slope in terms of prediction, label and width)
LOSSES: dict[str, tuple[Callable[[float], Loss], Callable[..., Any], Callable[..., Any]]] = {
    "square": (lambda _: SQUARE, lambda p, y, _: (p - y) ** 2 / 2, lambda p, y, _: p - y),
    "own": (lambda _: own_loss(), lambda p, y, _: (p - y) ** 2 / 2, lambda p, y, _: p - y),
    "huber": (
        huber,
        lambda p, y, h: np.where(abs(p - y) <= h, (p - y) ** 2 / 2, h * (abs(p - y) - h / 2)),
        lambda p, y, h: np.where(abs(p - y) <= h, p - y, h * np.sign(p - y)),
    ),
    "logistic": (
        lambda _: LOGISTIC,
        lambda p, y, _: np.maximum(-y * p, 0) + np.log1p(np.exp(-abs(p))),
        lambda p, y, _: -y * np.exp(-np.maximum(y * p, 0)) / (1 + np.exp(-abs(p))),
    ),
}


def _candidates(name: str, r: Regime, rng: Rng) -> Arguments:
    k = min(r.blocks, 2 + 100_000 // (r.n * math.prod(r.batch)))
    w = r.stored(r.unit * rng.normal(size=(*r.batch, k, r.d)))
    return {"w": w, "z": sample(r, rng, signs=name == "logistic"), "width": r.unit}


def _evaluated(name: str, w: Any, z: Any, width: float) -> dict[str, Any]:
    loss = LOSSES[name][0](width)
    table = loss.table(w, z)
    last, z = np.asarray(w, dtype=float)[..., -1:, :], np.asarray(z, dtype=float)  # these two take floats
    return {"the table": table, "the value": loss.value(last, z), "the gradient": loss.gradient(last, z)}


def _by_formula(name: str, _: Any, w: Any, z: Any, width: float) -> dict[str, Any]:
    _, value, slope = LOSSES[name]
    x, y = z[..., :-1], z[..., -1]
    predictions = np.einsum("...kd,...nd->...kn", w, x)
    table, gradient = value(predictions, y[..., None, :], width), slope(predictions[..., -1, :], y, width)
    return {"the table": table, "the value": table[..., -1, :], "the gradient": gradient[..., None] * x}


_of_numbers = partial(Function, takes_arrays=False)
FUNCTIONS = [
    _of_numbers(
        "schedule",
        lambda r, _: {"delta": r.delta},
        partial(_schedule, algorithms.schedule),
        lambda _, delta: _schedule(theorem1_schedule, delta),
    ),
    _of_numbers(
        "step_size",
        _constants,
        algorithms.step_size,
        _step,
        special={key: {**ZERO, **ONE} for key in ("diameter", "smoothness", "sigma_g")},
    ),
    _of_numbers("partition", lambda r, _: {"n": r.n, "k": r.blocks}, _blocks, _even_blocks),
    Function(
        "Ball.project",
        _ball,
        lambda w, radius, centre: Ball(radius, centre).project(w),
        lambda _, **arguments: onto_ball(**arguments),
        special={"centre": POINT, "w": POINT, "radius": {**ZERO, **ONE}},
        each=("w",),
        skips=(CHUNKS,),
    ),
    Function(
        "Box.project",
        _box,
        lambda w, low, high: Box(low, high).project(w),
        lambda _, w, low, high: np.where(w < low, low, np.where(w > high, high, w)),
        special={"low": ZEROS, "high": ZEROS, "w": POINT},
        each=("w",),
        skips=(CHUNKS,),
    ),
    Function(
        "diameter", _sides, _diameters, _longest_chords, special={"low": ZEROS, "high": ZEROS, "side": ZERO}
    ),
    *(
        Function(
            f"{name} loss",
            *(partial(part, name) for part in (_candidates, _evaluated, _by_formula)),
            each=("w", "z"),
            data="z",
            special={"w": POINT, "width": ONE},
            skips=() if name == "square" else (CHUNKS, LARGE),
        )
        for name in LOSSES
    ),
]
