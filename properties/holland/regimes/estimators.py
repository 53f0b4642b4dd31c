"""The estimators of a mean, of a scale and of a centre."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from rvtheory import algorithms
from rvtheory.algorithms import baselines
from rvtheory.properties.holland.regimes.parts import Rng, splits
from rvtheory.properties.holland.roles import compiled_catoni
from rvtheory.properties.regimes import CHUNKS, CROWD, Arguments, Function, Regime
from rvtheory.properties.special_values import ONE, ZEROS

PSI: dict[str, Callable[[Any], Any]] = {  # on u ≥ 0; each is odd
    "widest": lambda u: np.log1p(u + u * u / 2),
    "narrowest": lambda u: -np.log1p(np.where(u < 1, u * u / 2 - u, -0.5)),
    "gudermannian": lambda u: 2 * np.arctan(np.tanh(u / 2)),
    "cubic": lambda u: np.where(u * u < 2, u - u * u * u / 6, 2 * math.sqrt(2) / 3),
}
NORMAL = 1 - math.sqrt(math.pi * math.e / 2) * math.erfc(math.sqrt(0.5))  # E Z²/(1 + Z²)


def _skewed(r: Regime, rng: Rng) -> Arguments:
    """Positive samples that drift, so that no part of one stands for the whole, each at its own scale."""
    x = rng.lognormal(0, 1, (*r.batch, r.n)) * np.linspace(0.5, 1.5, r.n) * rng.uniform(0.5, 2, (*r.batch, 1))
    return {"x": r.stored(r.unit * x)}


def _with_level(r: Regime, rng: Rng) -> Arguments:
    return _skewed(r, rng) | {"delta": r.delta}


def _scales(r: Regime, rng: Rng) -> Any:
    return r.stored(r.unit * rng.uniform(0.5, 3, r.batch))


def _secant(falling: Callable[[Any], Any], at: Any, step: Any) -> Any:
    """One step towards the root. From within ε of it, the step is off by a small multiple of ε·`step`."""
    here = falling(at)
    solved = np.abs(here) < 1e-13  # rounding; a bounded ψ may be flat there
    return at + step * here / np.where(solved, np.inf, here - falling(at + step))


def _root(theta: Any, x: Any, scale: Any, psi: str = "widest") -> Any:
    """At scale 0, the median."""
    if not np.all(scale):
        return np.where(scale, _root(theta, x, np.where(scale, scale, 1), psi), np.median(x, axis=-1))

    def total(at: Any) -> Any:
        u = (x - np.asarray(at)[..., None]) / np.asarray(scale)[..., None]
        return (np.sign(u) * PSI[psi](np.abs(u))).sum(axis=-1)

    return _secant(total, theta, 1e-4 * scale)


def _catoni(theta: Any, x: Any, sigma: Any, delta: float, psi: str = "widest") -> Any:
    n, log = x.shape[-1], math.log(2 / delta)
    q2 = 2 * sigma**2 * log / (n - 2 * log)
    return _root(theta, x, np.sqrt(n * (sigma**2 + q2) / (2 * log)), psi)


def _dispersion(s: Any, x: Any) -> Any:
    squares = (x - x.mean(axis=-1, keepdims=True)) ** 2
    return _secant(lambda at: (squares / (squares + at[..., None] ** 2)).mean(axis=-1) - NORMAL, s, 1e-4 * s)


def _median_of_means(_: Any, x: Any, delta: float) -> Iterator[Any]:
    for blocks in splits(x.shape[-1], math.ceil(-math.log(delta))):
        yield np.median([x[..., rows].mean(axis=-1) for rows in blocks], axis=0)


def _truncated_mean(_: Any, x: Any, delta: float) -> Any:
    half = x.shape[-1] // 2
    first, j = np.sort(x[..., :half]), min(math.ceil(16 / 3 * math.log(8 / delta)), math.ceil(half / 2))
    return np.clip(x[..., half:], first[..., [j - 1]], first[..., [half - j]]).mean(axis=-1)


def _cloud(r: Regime, rng: Rng) -> Arguments:
    shape = (*r.batch, r.blocks)
    return {"points": r.stored(r.unit * rng.normal(1, 1, (*shape, r.d)) * rng.lognormal(size=(*shape, 1)))}


def towards_geometric_median(centre: Any, points: Any) -> Any:
    """A step along the shortest subgradient of the mean distance. A point within 1e-7 counts as reached."""
    offsets = points - centre[..., None, :]
    distances, size = np.linalg.norm(offsets, axis=-1, keepdims=True), np.abs(points).mean()
    reached = distances <= 1e-7 * size
    pull = (offsets / np.where(reached, np.inf, distances)).mean(axis=-2)
    length = np.linalg.norm(pull, axis=-1, keepdims=True)
    return centre + size * pull * np.maximum(1 - reached.mean(axis=-2) / np.maximum(length, 1e-300), 0)


def least(answer: Any, candidates: Any, scores: Any) -> Any:
    """The candidate with the least score. Of several that tie up to rounding, the nearest to `answer`."""
    best = scores.min(axis=-1, keepdims=True)
    distances = np.abs(candidates - answer[..., None, :]).max(axis=-1)
    index = np.where(scores <= best + 1e-9 * np.abs(best), distances, np.inf).argmin(axis=-1)
    return np.take_along_axis(candidates, index[..., None, None], axis=-2)[..., 0, :]


def in_smallest_ball(answer: Any, points: Any) -> Any:
    squares = ((points[..., None, :] - points[..., None, :, :]) ** 2).sum(axis=-1)
    return least(answer, points, np.sort(squares)[..., points.shape[-2] // 2])


def _with_sigma(r: Regime, rng: Rng) -> Arguments:
    return _with_level(r, rng) | {"sigma": _scales(r, rng)}


def _with_scale(r: Regime, rng: Rng) -> Arguments:
    return _skewed(r, rng) | {"scale": _scales(r, rng)}


def _with_outliers(r: Regime, rng: Rng) -> Arguments:
    arguments: Arguments = _with_level(r, rng) | {"sigma": r.unit}
    arguments["x"][..., 5::17] *= 1e30
    return arguments


def _far_off(r: Regime, rng: Rng) -> Arguments:
    return _with_level(r, rng) | {"shift": 2**20 * r.unit}


def _shifted(x: Any, delta: float, shift: float) -> Any:
    return algorithms.catoni(np.add(x, shift, dtype=float), sigma="sample", delta=delta) - shift


_SCALES = {**ZEROS, **ONE}
_of_x = partial(Function, each=("x",), data="x")
_of_points = partial(Function, each=("points",), data="points")
FUNCTIONS = [
    _of_x("catoni", _with_sigma, algorithms.catoni, _catoni, each=("x", "sigma"), special={"sigma": _SCALES}),
    _of_x(
        "fast.catoni",
        _with_sigma,
        compiled_catoni,
        _catoni,
        each=("x", "sigma"),
        special={"sigma": _SCALES},
        only="numba",
    ),
    _of_x(
        "catoni, one σ and the cubic ψ",
        lambda r, rng: _with_level(r, rng) | {"sigma": r.unit},
        partial(algorithms.catoni, psi="cubic"),
        partial(_catoni, psi="cubic"),
        skips=(CHUNKS,),
    ),
    _of_x("catoni, outliers", _with_outliers, algorithms.catoni, _catoni, skips=(CHUNKS, CROWD)),
    _of_x(
        "catoni, the sample's σ, far from 0",
        _far_off,
        _shifted,
        lambda theta, x, delta, shift: _catoni(theta, x, x.std(axis=-1, ddof=1), delta),
        tolerance=1e-8,  # the shift rounds each value by 1e-10
    ),
    _of_x(
        "catoni, the dispersion",
        _with_level,
        partial(algorithms.catoni, sigma="dispersion"),
        lambda theta, x, delta: _catoni(theta, x, algorithms.dispersion(x), delta),
    ),
    *(
        _of_x(
            f"m_estimate, the {psi} ψ",
            _with_scale,
            partial(algorithms.m_estimate, psi=psi),
            partial(_root, psi=psi),
            each=("x", "scale"),
            special={"scale": _SCALES},
            skips=() if psi == "widest" else (CHUNKS,),
        )
        for psi in PSI
    ),
    _of_x("dispersion", _skewed, algorithms.dispersion, _dispersion),
    _of_x("median_of_means", _with_level, algorithms.median_of_means, _median_of_means),
    _of_x("truncated_mean", _with_level, algorithms.truncated_mean, _truncated_mean),
    # A direction from 1e-7 away is good to the solver's 1e-13 over that.
    _of_points(
        "geometric_median", _cloud, baselines.geometric_median, towards_geometric_median, tolerance=1e-6
    ),
    _of_points("smallest_ball", _cloud, baselines.smallest_ball, in_smallest_ball),
]
