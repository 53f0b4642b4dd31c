"""E3: cost as n and d grow (the paper's Figure 3, right). Work is counted; time is only shown."""

import time
from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import SQUARE
from rvtheory.properties.holland.experiments.figures import costs
from rvtheory.properties.holland.experiments.setting import BATCH, RGD, SOURCE, sizes, task, variant
from rvtheory.properties.holland.problems.baselines import Meter

NAMES = ("rv_sgd_ave", *BATCH)
STEPS, K = 40, 10


def summary(records: Any) -> dict[str, float]:
    points = [f"n{n:g}.d{d:g}" for n, d in zip(records["ns"][0], records["ds"][0], strict=True)]
    return {
        f"{name}.{kind}.{point}": float(value)
        for name in NAMES
        for kind in ("work", "seconds")
        for point, value in zip(points, np.median(records[f"{name}_{kind}"], axis=0), strict=True)
    }


def measure(rng: Any, trials: int, n: int, d: int) -> dict[str, Any]:
    """Each method's work and CPU time for a trial, and what RGD spends to get as low as RV-SGDAve."""
    t, found, paths, counts = task(rng, trials, n, d, "lognormal", k=K, mu=1e-4), {}, {}, {}
    for name in NAMES:
        stride = n // K if name == "rgd_lec" else n
        budgets = stride * np.arange(1, STEPS + 1) if name in BATCH else [n // 2]
        meter, began = Meter(SQUARE), time.process_time()
        paths[name] = t.run(name, budgets, loss=meter)
        counts[name] = {kind: total / trials for kind, total in meter.counts.items()}
        found[f"{name}_seconds"] = np.full(trials, (time.process_time() - began) / trials)
        found[f"{name}_work"] = np.full(trials, counts[name]["numbers"])
    for kind in ("gradients", "numbers"):
        spent = [
            counts[name][kind]
            * np.minimum((paths[name] > paths["rv_sgd_ave"]).cumprod(1).sum(1) + 1, STEPS)
            / STEPS
            for name in ("rgd_m", "rgd_mom")
        ]
        found[f"matched_{kind}"] = counts["rv_sgd_ave"][kind] / np.min(spent, axis=0)
    return found


@rv.comparison(
    name="holland.e3",
    source=f"{SOURCE}, Figure 3",
    quantity=sp.Symbol("share"),
    bound=0.2,
    instances=[
        rv.Instance("lognormal", n=2500, d=None, trials=None, derive=sizes(d=(48, 1024), trials=(40, 40)))
    ],
    summary=summary,
    figure=costs,
    batched=True,
)
def e3(rng: Any, trials: int, n: int, d: int) -> dict[str, Any]:
    """At every n and d tried, a pass of RV-SGDAve is at most a fifth of the work of 40 steps of any RGD.

    Work is d for each loss value and each gradient, validation's included.
    """
    low = min(2, d)
    grid = [(n // 10, low), (n // 3, low), (n, low), (n, round((low * d) ** 0.5)), (n, d)]
    points = [measure(rng, trials, *point) for point in grid]
    found = {key: np.stack([point[key] for point in points], axis=1) for key in points[0]}
    shares = found["rv_sgd_ave_work"] / np.min([found[f"{name}_work"] for name in RGD], axis=0)
    found["ns"], found["ds"] = (np.tile(axis, (trials, 1)) for axis in zip(*grid, strict=True))
    return (
        found | {key: found[key][:, -1] for key in found if "matched" in key} | {"share": shares.max(axis=1)}
    )


matched = variant(
    e3,
    "matched",
    "At the largest n and d, RV-SGDAve takes at most a fifth of the gradients that RGD-M or "
    "RGD-MoM needs to get as low, in most trials.",
    sp.Symbol("matched_gradients"),
)

matched_work = matched.restate(
    name="holland.e3.matched.work",
    statement="To match RV-SGDAve, RGD-M and RGD-MoM need 5 times its work, loss values included.",
    quantity=sp.Symbol("matched_numbers"),
    note="Not reproduced: validation takes kn/2 loss values, ten times the work of the training at k = 10.",
    holds=False,
)
