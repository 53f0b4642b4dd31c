"""The methods of section 4, each at two budgets from one run. No budget reaches a reshuffled pass."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from rvtheory.algorithms import baselines, dispersion, m_estimate
from rvtheory.properties.holland.regimes.descent import (
    on_ball,
    run,
    scramble,
    settings,
    square_gradient,
    square_losses,
    step_for,
    walk,
)
from rvtheory.properties.holland.regimes.estimators import in_smallest_ball, least
from rvtheory.properties.holland.regimes.parts import Rng, splits
from rvtheory.properties.regimes import (
    CHUNKS,
    CROWD,
    LINE,
    MANY_BLOCKS,
    TINY_DELTA,
    Arguments,
    Function,
    Regime,
    theorem1_schedule,
)
from rvtheory.properties.special_values import ZERO, ZEROS

# An oracle takes (answer, budget, z, w0, k) and the other arguments, and yields each allowed answer.
Oracle = Callable[..., Iterator[Any]]


def _full_batch(estimate: Callable[..., Any]) -> Oracle:
    def oracle(_: Any, budget: int, z: Any, w0: Any, k: int, **given: Any) -> Iterator[Any]:
        n = z.shape[-2]
        move = on_ball(step_for(40 / n, **given), given["radius"], lambda _, direction: direction)
        for blocks in splits(n, k):
            w = w0
            for _step in range(budget // n):
                w = move(w, estimate(square_gradient(w[..., None, :], z), blocks, given["delta"]))
            yield w

    return oracle


def _m_estimates(g: Any, _: Any, delta: float) -> Any:
    return m_estimate(g.mT, scale=dispersion(g.mT) * math.sqrt(g.shape[-2] / -math.log(delta)))


def _median_of_blocks(g: Any, blocks: list[Any], _: float) -> Any:
    return baselines.geometric_median(np.stack([g[..., rows, :].mean(axis=-2) for rows in blocks], axis=-2))


def _median_row(_: Any, budget: int, z: Any, w0: Any, k: int, **given: Any) -> Iterator[Any]:
    """Blocks of one row, with which the random partition does not matter."""
    w, move = w0, on_ball(step_for(40, **given), given["radius"])
    for _step in range(budget):
        middle = square_losses(w[..., None, :], z).argsort()[..., [(k - 1) // 2]]
        w = move(w, np.take_along_axis(z, middle, axis=-2)[..., 0, :])
    yield w


def _single(average: bool, clipped: bool = False) -> Oracle:
    def oracle(_: Any, budget: int, z: Any, w0: Any, k: int, **given: Any) -> Iterator[Any]:
        n = z.shape[-2]
        gradient: Any = square_gradient
        if clipped:
            clip = 2 * given["radius"] * given["smoothness"]
            clip += given["sigma_g"] * math.sqrt(n / -math.log(given["delta"]))
            gradient = on_ball(-1, clip, lambda w, row: square_gradient(w, row) - w)
        move = on_ball(step_for(n, **given), given["radius"], gradient)
        yield walk(z, w0, [np.arange(budget)], move, average)[..., 0, :]

    return oracle


def _blocks(average: bool, share: int, merge: Callable[..., Any]) -> Oracle:
    """SGD on k blocks of the first n/`share` rows, then `merge(answer, candidates, z, blocks, valid)`."""

    def oracle(answer: Any, budget: int, z: Any, w0: Any, k: int, **given: Any) -> Iterator[Any]:
        n = z.shape[-2] // share
        move = on_ball(step_for(z.shape[-2] / share / k, **given), given["radius"])
        valid = partial(scramble, sigma=given["sigma"], delta=theorem1_schedule(given["delta"])[1])
        for blocks in splits(n, k):
            candidates = walk(z, w0, [rows[: budget * len(rows) // n] for rows in blocks], move, average)
            yield merge(answer, candidates, z, blocks, valid)

    return oracle


def _validated(answer: Any, candidates: Any, z: Any, _: Any, valid: Any) -> Any:
    return least(answer, candidates, valid(square_losses(candidates, z[..., z.shape[-2] // 2 :, :])))


def _cross_validated(answer: Any, candidates: Any, z: Any, blocks: list[Any], valid: Any) -> Any:
    losses = square_losses(candidates, z)
    means = [np.delete(losses[..., j, :], rows, axis=-1).mean(axis=-1) for j, rows in enumerate(blocks)]
    return least(answer, candidates, valid(np.stack(means, axis=-1)[..., None]))


def _method(
    name: str, oracle: Oracle, budgets: Callable[[int], list[int]], *skips: Regime, **more: Any
) -> Function:
    def draw(r: Regime, rng: Rng) -> Arguments:
        arguments = settings(r, rng)
        if name == "rgd_lec":  # which of two rows with equal losses is the median is left free
            arguments["w0"] += r.unit * rng.uniform(0, 1e-3, r.d) / r.d
            del arguments["k"]
        return arguments

    def call(z: Any, **given: Any) -> dict[str, Any]:
        n = np.shape(z)[-2]
        path = run(getattr(baselines, name), z, **{"k": n} | given, valid=scramble, budget=budgets(n))
        return {f"w at the budget {budget}": w for budget, w in zip(budgets(n), path, strict=True)}

    def expect(answer: dict[str, Any], z: Any, w0: Any, **given: Any) -> Iterator[dict[str, Any]]:
        k = given.pop("k", z.shape[-2]) or theorem1_schedule(given["delta"])[0]
        stops = zip(answer.values(), budgets(z.shape[-2]), strict=True)
        for path in zip(*(oracle(w, budget, z, w0, k, **given) for w, budget in stops), strict=True):
            yield dict(zip(answer, path, strict=True))

    each, skips = ("z", "w0", "sigma"), (CHUNKS, *skips)
    more["special"] = {"w0": ZEROS, "sigma_g": ZERO, "step": ZERO}
    return Function(f"baselines.{name}", draw, call, expect, each=each, data="z", skips=skips, **more)


def _whole(n: int) -> list[int]:
    return [n, n // 7]


def _half(n: int) -> list[int]:
    return [n // 2, n // 7]


def _once(n: int) -> list[int]:
    return [n]


def _median(_: Any, candidates: Any, *__: Any) -> Any:
    return baselines.geometric_median(candidates)


def _ball(answer: Any, candidates: Any, *_: Any) -> Any:
    return in_smallest_ball(answer, candidates)


# Methods that share a loop take turns at the costly regimes.
_SHORT, _NARROW = {"n": 1103}, {"n": 1103, "d": 101}
_MEDIAN = 1e-8  # the geometric median is solved to about 1e-12, and a flat valley magnifies that
FUNCTIONS = [
    _method("erm_gd", _full_batch(lambda g, *_: g.mean(axis=-2)), lambda n: [(67 if n == LINE.n else 2) * n]),
    _method("rgd_m", _full_batch(_m_estimates), _once, CROWD, most={"n": 3761, "d": 101}),
    _method("rgd_mom", _full_batch(_median_of_blocks), lambda n: [2 * n - 1], CROWD, tolerance=_MEDIAN),
    _method("rgd_lec", _median_row, lambda n: [2], most={"n": 21_001}),
    _method("sgd", _single(False), _once, MANY_BLOCKS, TINY_DELTA, CROWD, most=_NARROW),
    _method("sgd_ave", _single(True), _whole, MANY_BLOCKS, TINY_DELTA, most=_SHORT),
    _method("clipped_sgd", _single(True, clipped=True), _once, MANY_BLOCKS, CROWD, most=_NARROW),
    _method("rv_sgd", _blocks(False, 2, _validated), _half, CROWD, TINY_DELTA, most=_NARROW),
    _method("rv_sgd_ave", _blocks(True, 2, _validated), _half, most={"n": 5003}),
    _method("rv_sgd_cv", _blocks(False, 1, _cross_validated), _once, CROWD, most={"n": 2503, "d": 101}),
    _method("rv_sgd_ave_cv", _blocks(True, 1, _cross_validated), _whole, TINY_DELTA, most=_NARROW),
    _method("median_sgd_ave", _blocks(True, 1, _median), _once, CROWD, most=_NARROW, tolerance=_MEDIAN),
    _method("ball_sgd_ave", _blocks(True, 1, _ball), _once, CROWD, most=_NARROW),
]
