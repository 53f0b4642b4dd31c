"""Mistakes in the baselines that their claims must catch."""

import math
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import Loss
from rvtheory.algorithms import baselines as b
from rvtheory.properties.holland.mutants.algorithm1 import at_delta, scaled_gradient
from rvtheory.properties.mutating import Wrong, given, instead, mutant, when


def _mutant(name: str, claims: str, function: Any, wrong: Wrong) -> rv.Mutant:
    return mutant("holland.baselines", f"baselines-{name}", claims, function, wrong)


def _sums(right: Wrong, z: Any, *, loss: Loss, **options: Any) -> Any:
    return right(z, loss=scaled_gradient(z.shape[-2], loss), **options)


def _blind(options: dict[str, Any]) -> Loss:
    return Loss(lambda w, z: 0 * options["loss"].value(w, z), options["loss"].gradient)


def _one_partition(right: Wrong, z: Any, *, rng: Any, **options: Any) -> Any:
    """Every sample of a batch of copies gets the same blocks."""
    return np.tile(right(z[0], rng=rng, **options), (len(z), 1))


def _counts_the_start(right: Wrong, z: Any, **options: Any) -> Any:
    return right(z, **options) + options["w0"] / z.shape[-2]


def _clips_coordinates(z: Any, *, loss: Loss, clip: float | None, **options: Any) -> Any:
    level = math.inf if clip is None else clip
    return b.sgd_ave(
        z, loss=Loss(loss.value, lambda w, z: loss.gradient(w, z).clip(-level, level)), **options
    )


def _first_half_twice(right: Wrong, z: Any, **options: Any) -> Any:
    n = z.shape[-2]
    return right(z[..., np.arange(n) % (n // 2), :], **options)


def _spends(change: Any) -> Wrong:
    """The budget becomes `change(budget, n, k)`."""

    def wrong(right: Wrong, z: Any, *, budget: Any, **options: Any) -> Any:
        return right(z, budget=change(np.asarray(budget), np.shape(z)[-2], options["k"]), **options)

    return when(lambda z, budget, **_: budget is not None and np.ndim(z) > 1, wrong)


def _weiszfeld(points: Any) -> Any:
    centre = points.mean(axis=-2, keepdims=True)
    for _ in range(200):
        weights = 1 / np.maximum(np.hypot.reduce(points - centre, axis=-1, keepdims=True), 1e-300)
        centre = (weights / weights.sum(axis=-2, keepdims=True)).mT @ points
    return centre[..., 0, :]


def _half_a_ball(points: Any) -> Any:
    distances = np.hypot.reduce(points[..., None, :] - points[..., None, :, :], axis=-1, initial=0)
    best = np.sort(distances)[..., (points.shape[-2] - 1) // 2].argmin(axis=-1)
    return np.take_along_axis(points, best[..., None, None], axis=-2)[..., 0, :]


_WORST = given(valid=lambda o: lambda x, **level: -o["valid"](x, **level))
_BY_THE_MEAN = given(valid=lambda _: lambda x, **level: x.mean(axis=-1))
MUTANTS = [
    _mutant("erm-sums", "erm_gd", b.erm_gd, _sums),
    _mutant("mom-takes-the-mean", "rgd_mom outlier", b.rgd_mom, instead(b.erm_gd)),
    _mutant(
        "m-without-the-factor",
        "rgd_m",
        b.rgd_m,
        lambda right, z, **o: right(z, **o | {"delta": math.exp(-len(z))}),
    ),
    _mutant("m-takes-the-mean", "outlier", b.rgd_m, instead(b.erm_gd)),
    _mutant("lec-ignores-the-losses", "rgd_lec", b.rgd_lec, given(loss=_blind)),
    _mutant("lec-keeps-its-blocks", "rgd_lec.blocks", b.rgd_lec, _one_partition),
    _mutant("sgd-averages", "sgd", b.sgd, instead(b.sgd_ave)),
    _mutant("average-counts-the-start", "sgd_ave", b.sgd_ave, _counts_the_start),
    _mutant("clips-each-coordinate", "clipped_sgd", b.clipped_sgd, instead(_clips_coordinates)),
    _mutant("picks-the-worst", "rv_sgd", b.rv_sgd, _WORST),
    _mutant("validates-on-training-rows", "rv_sgd_ave", b.rv_sgd_ave, _first_half_twice),
    _mutant("validates-at-delta", "rv_sgd", b.rv_sgd, given(valid=at_delta)),
    _mutant("cv-picks-the-worst", "rv_sgd_cv", b.rv_sgd_cv, _WORST),
    _mutant("cv-validates-by-the-mean", "rv_sgd_ave_cv", b.rv_sgd_ave_cv, _BY_THE_MEAN),
    _mutant("median-takes-a-candidate", "median_sgd_ave", b.median_sgd_ave, instead(b.ball_sgd_ave)),
    _mutant("ball-takes-the-median", "ball_sgd_ave", b.ball_sgd_ave, instead(b.median_sgd_ave)),
    _mutant("stops-after-one-pass", "passes budget", b.sgd, _spends(lambda budget, n, _: budget.clip(0, n))),
    _mutant("batch-overspends", "budget", b.erm_gd, _spends(lambda budget, n, _: budget + n)),
    _mutant("each-block-spends-it-all", "budget", b.rv_sgd, _spends(lambda budget, _, k: k * budget)),
    _mutant("no-projection", "feasible", b.sgd, given(domain=None)),
    _mutant(
        "trajectory-is-sorted",
        "trajectory",
        b.erm_gd,
        _spends(lambda budget, *_: np.sort(budget) if budget.ndim else budget),
    ),
    _mutant("takes-negative-budgets", "refusals", b.erm_gd, _spends(lambda budget, *_: abs(budget))),
    _mutant(
        "median-is-coordinatewise",
        "geometric_median geometric_median.known",
        b.geometric_median,
        instead(lambda points: np.median(points, axis=-2)),
    ),
    _mutant("median-by-weiszfeld-alone", "geometric_median.known", b.geometric_median, instead(_weiszfeld)),
    _mutant(
        "median-ignores-duplicates",
        "geometric_median",
        b.geometric_median,
        lambda right, batch: np.array([right(np.unique(points, axis=0)) for points in batch]),
    ),
    _mutant("ball-holds-only-half", "smallest_ball", b.smallest_ball, instead(_half_a_ball)),
]
