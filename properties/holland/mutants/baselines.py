"""Mistakes in the baselines that their claims must catch."""

from collections.abc import Callable
from typing import Any

import rvtheory as rv
from rvtheory.algorithms import baselines as b
from rvtheory.algorithms import boost, budgeted, descent, geometry

__all__ = ["MUTANTS"]


def edit(name: str, claims: str, function: Callable[..., Any], old: str, new: str) -> rv.Mutant:
    ids = [f"holland.baselines.{claim}" for claim in claims.split()]
    return rv.Mutant(f"baselines-{name}", claims=ids, edit=(getattr(function, "rule", function), old, new))


MUTANTS = [
    edit("erm-sums", "erm_gd", b.erm_gd, "@ g / run.n", "@ g"),
    edit("mom-takes-the-mean", "rgd_mom outlier", b.rgd_mom, "geometric_median(", "(lambda x: x.mean(-2))("),
    edit("m-without-the-factor", "rgd_m", b.rgd_m, "factor * dispersion", "dispersion"),
    edit("m-takes-the-mean", "outlier", b.rgd_m, "factor * dispersion", "1e9 * dispersion"),
    edit("lec-takes-the-worst-block", "rgd_lec outlier", b.rgd_lec, "(run.k - 1) // 2", "-1"),
    edit("lec-keeps-its-blocks", "rgd_lec.blocks", b.rgd_lec, "run.rng)", "run.rng) * 0 + np.arange(run.n)"),
    edit("sgd-averages", "sgd", b.sgd, "average=False", "average=True"),
    edit("average-counts-the-start", "sgd_ave", descent.descend, "np.zeros_like(w)", "w.copy()"),
    edit(
        "clips-each-coordinate",
        "clipped_sgd",
        b.clipped_sgd,
        "np.hypot.reduce(g, axis=-1, keepdims=True, initial=0)",
        "abs(g)",
    ),
    edit("picks-the-worst", "rv_sgd rv_sgd_ave outlier", boost, "argmin", "argmax"),
    edit(
        "validates-on-training-rows", "rv_sgd_ave", b._validated, "run, train, holdout", "run, train, train"
    ),
    edit("validates-at-delta", "rv_sgd", b._boosted, "schedule(run.delta)[1]", "run.delta"),
    edit(
        "cv-scores-its-own-block",
        "rv_sgd_cv rv_sgd_ave_cv",
        b._cross_validated,
        "np.delete(z, block, axis=-2)",
        "z[..., block, :]",
    ),
    edit(
        "median-takes-the-mean",
        "median_sgd_ave outlier",
        b.median_sgd_ave,
        "geometric_median(",
        "(lambda x: x.mean(-2))(",
    ),
    edit("ball-on-last-iterates", "ball_sgd_ave", b._candidates, "average=True", "average=False"),
    edit(
        "stops-after-one-pass",
        "passes budget",
        b._single,
        "run.budget(run.n)",
        "[min(b, run.n) for b in run.budget(run.n)]",
    ),
    edit("batch-overspends", "budget", b._batch, "b // size", "b // size + 1"),
    edit("each-block-spends-it-all", "budget", b._learner, " * blocks.shape[-2] // n", ""),
    edit("no-projection", "feasible", descent.descend, "else domain.project", "else np.asarray"),
    edit("trajectory-is-sorted", "trajectory", descent.descend, "for t in stops]", "for t in sorted(stops)]"),
    edit("takes-negative-budgets", "refusals", budgeted._budgets, "(values < 0) | ", ""),
    edit(
        "median-is-coordinatewise",
        "geometric_median geometric_median.known",
        geometry.geometric_median,
        "range(200)",
        "range(0)",
    ),
    edit(
        "median-by-weiszfeld-alone",
        "geometric_median.known",
        geometry.geometric_median,
        "+= _newton(offsets - move)",
        "+= 0",
    ),
    edit(
        "median-ignores-duplicates",
        "geometric_median",
        geometry._weiszfeld,
        "same.sum(axis=1, keepdims=True)",
        "1",
    ),
    edit("ball-holds-only-half", "smallest_ball", geometry.smallest_ball, "k // 2", "(k - 1) // 2"),
]
