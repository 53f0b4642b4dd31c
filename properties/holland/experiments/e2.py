"""E2: many dimensions, half of them flat (the paper's Figure 3, left)."""

from typing import Any

import sympy as sp

import rvtheory as rv
from rvtheory.properties.holland.experiments.figures import boxes
from rvtheory.properties.holland.experiments.setting import BATCH, RGD, SOURCE, sizes, spread, task, variant

ours, start = sp.symbols("rv_sgd_ave start")


def instance(name: str, tuned: bool) -> rv.Instance:
    derive = sizes(n=(320, 2500), d=(256, 1024), trials=(40, 40))
    return rv.Instance(name, tuned=tuned, mu=1e-4, k=10, steps=40, n=None, d=None, trials=None, derive=derive)


@rv.comparison(
    name="holland.e2",
    source=f"{SOURCE}, Figure 3",
    quantity=ours / sp.Min(*sp.symbols(RGD)),
    bound=2,
    instances=[instance("lognormal", tuned=False)],
    summary=spread,
    figure=boxes,
    batched=True,
)
def e2(rng: Any, trials: int, n: int, d: int, mu: float, k: int, steps: int, tuned: bool) -> dict[str, Any]:
    """In most trials, one pass of RV-SGDAve is within a factor 2 of the best RGD method after 40 steps."""
    # `task` divides by √d. SGD diverges from about 2/trΣ = 4/d, and RGD-Lec from about 0.2.
    rates = {"step": d**-0.5, "batch_step": 0.1 * d**0.5} if tuned else {}
    t = task(rng, trials, n, d, "lognormal", k=k, mu=mu, **rates)
    batch = {name: t.run(name, steps * (n // k if name == "rgd_lec" else n)) for name in BATCH}
    return {"start": t.excess(t.w0), "rv_sgd_ave": t.run("rv_sgd_ave", n // 2), **batch}


progress = variant(
    e2,
    "progress",
    "In most trials, that pass removes at least a tenth of the excess risk of the start.",
    ours / start,
    bound=0.9,
    note="Not reproduced: at step 0.01/√d it removes 2% to 4%, so the factor 2 says little. The supplement's "
    "settings for this experiment were not available; these are E1's.",
    holds=False,
)

tuned = e2.restate(
    name="holland.e2.tuned",
    statement="The factor 2 survives steps that suit the curvature: 1/d for SGD, 0.1 for batch methods.",
    instances=[instance("lognormal-tuned", tuned=True)],
    note="Not reproduced: a sub-process takes n/2k steps, fewer than there are curved directions.",
    holds=False,
    figure=None,
)
