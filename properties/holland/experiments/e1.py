"""E1: excess risk against gradient cost, for every method (the paper's Figure 2)."""

from functools import partial
from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.properties.holland.experiments import setting
from rvtheory.properties.holland.experiments.figures import trajectories
from rvtheory.properties.holland.experiments.setting import PAPER, SOURCE, sizes, spread, task
from rvtheory.properties.holland.problems.baselines import METHODS

SHARES = np.array([1 / 80, 1 / 40, 1 / 20, 1 / 10, 1 / 4, 1 / 2, 1])  # of the whole budget
EARLY = 3  # the place of 1/10
NAMES = [m.__name__ for label, m in METHODS.items() if "CV" not in label]

STEPS: dict[str, Any] = {"step": 0.01, "batch_step": 0.1, "clip": 10.0}
S = sp.Symbol
NORMAL, LOGNORMAL = (
    rv.Instance(noise, noise=noise, **PAPER, **STEPS, derive=sizes(trials=(320, 1000)))
    for noise in ("normal", "lognormal")
)


def summary(records: Any) -> dict[str, float]:
    return spread(records) | {f"{name}.early": float(np.median(records[f"{name}_early"])) for name in NAMES}


@rv.comparison(
    name="holland.e1",
    source=f"{SOURCE}, Figure 2",
    quantity=S("rv_sgd") / S("sub_process"),
    bound=1,
    instances=[NORMAL, LOGNORMAL],
    summary=summary,
    figure=trajectories,
    batched=True,
)
def e1(
    rng: Any,
    trials: int,
    noise: str,
    n: int,
    d: int,
    k: int,
    passes: int,
    step: float,
    batch_step: float,
    clip: float,
) -> dict[str, Any]:
    """Validation irons out noisy sub-processes: RV-SGD ends below a single one of them in most trials.

    Every method has a budget of passes·n gradients; `early` is a tenth of it.
    """
    t = task(rng, trials, n, d, noise, k=k, step=step, batch_step=batch_step)
    budgets = np.round(SHARES * passes * n)
    paths = {name: t.run(name, budgets, clip=clip * d**0.5) for name in NAMES}
    paths["sub_process"] = t.run("sgd", budgets // k, rows=slice(n // (2 * k)))
    found = {"budgets": np.tile(budgets, (trials, 1))}
    for name, path in paths.items():
        found |= {name: path[:, -1], f"{name}_early": path[:, EARLY], f"{name}_path": path}
    return found


def ends(rng: Any, trials: int, n: int, d: int, passes: int) -> dict[str, Any]:
    """The final excess risk of four methods alone, for close comparisons that need many more trials."""
    t = task(rng, trials, n, d, "lognormal")
    return {name: t.run(name, passes * n) for name in ("rv_sgd", "rv_sgd_ave", "sgd", "erm_gd")}


CLOSE = {"function": ends, "instances": [rv.Instance("lognormal", n=500, d=2, passes=40, trials=2000)]}


variant = partial(setting.variant, e1)
CLAIMS = [
    variant(
        "cheaper",
        "On a tenth of the budget, RV-SGD is below both RGD-M and RGD-MoM in most trials.",
        S("rv_sgd_early") / sp.Min(S("rgd_m_early"), S("rgd_mom_early")),
        note="It rests on the small batch step 0.1/√d: at step 1/λ both converge within that tenth.",
    ),
    variant(
        "cheaper-than-lec",
        "On a tenth of the budget, RV-SGD is below RGD-Lec in most trials.",
        S("rv_sgd_early") / S("rgd_lec_early"),
        note="Not reproduced under Normal noise: a step of RGD-Lec takes only n/k gradients (and n loss "
        "values, which are free here). Under log-normal noise the two cannot be separated.",
        holds=False,
        instances=[NORMAL],
    ),
    variant(
        "comparable",
        "RV-SGDAve ends within a factor 5 of RGD-MoM in most trials.",
        S("rv_sgd_ave") / S("rgd_mom"),
        bound=5,
    ),
    variant(
        "beats-sgd",
        "Under log-normal noise, RV-SGD ends below SGD in most trials.",
        S("rv_sgd") / S("sgd"),
        **CLOSE,
    ),
    variant(
        "beats-erm",
        "Under log-normal noise, RV-SGDAve ends below ERM-GD in most trials.",
        S("rv_sgd_ave") / S("erm_gd"),
        **CLOSE,
    ),
    variant(
        "beats-clipping",
        "Under log-normal noise, RV-SGDAve ends below clipped SGD in most trials.",
        S("rv_sgd_ave") / S("clipped_sgd"),
        source="Holland (2021), section 5, as an open question",
        note="False here. The features are symmetric, so clipping leaves the gradient's mean at w* zero; "
        "with skewed gradients it would add a bias.",
        holds=False,
        instances=[LOGNORMAL],
    ),
]
