"""E4: cross-validation in place of the held-out half (the paper's Figure 1)."""

from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import catoni
from rvtheory.properties.holland.experiments.figures import cross_validation
from rvtheory.properties.holland.experiments.setting import PAPER, SOURCE, sizes, spread, task, variant

ours, cv, ours_last, cv_last, plain = sp.symbols("rv_sgd_ave rv_sgd_ave_cv rv_sgd rv_sgd_cv mean_valid")
least, most = sp.symbols("least most")

NORMAL, LOGNORMAL = (
    rv.Instance(noise, noise=noise, least=low, most=high, **PAPER, derive=sizes(trials=(2000, 4000)))
    for noise, low, high in [("normal", 0.25, 4.0), ("lognormal", 3.0, np.inf)]
)


@rv.comparison(
    name="holland.e4",
    source=f"{SOURCE}, Figure 1",
    quantity=sp.Max(least * ours / cv, cv / ours / most),
    bound=1,
    instances=[NORMAL, LOGNORMAL],
    summary=lambda records: spread(records) | {"ratio": float(np.median(records["ratio"]))},
    figure=cross_validation,
    batched=True,
)
def e4(rng: Any, trials: int, noise: str, n: int, d: int, k: int, passes: int) -> dict[str, Any]:
    """In most trials RV-SGDAve-CV is at least 3 times worse than RV-SGDAve under log-normal noise.

    Under Normal noise the two are within a factor 4. Both make `passes` passes over their training rows.
    """
    t, half = task(rng, trials, n, d, noise, k=k), passes * (n // 2)
    found = {name: t.run(name, half) for name in ("rv_sgd", "rv_sgd_ave")}
    found |= {name: t.run(name, passes * n) for name in ("rv_sgd_cv", "rv_sgd_ave_cv")}
    return found | {
        "sub_process": t.run("sgd", half // k, rows=slice(n // (2 * k))),
        "catoni_scale": t.run("rv_sgd_ave", half, valid=catoni),
        "mean_valid": t.run("rv_sgd_ave", half, valid=lambda x, **_: x.mean(axis=-1)),
        "ratio": found["rv_sgd_ave_cv"] / found["rv_sgd_ave"],
    }


last = variant(
    e4,
    "last",
    "Under log-normal noise, RV-SGD-CV is at least 3 times worse than RV-SGD in most trials.",
    least * ours_last / cv_last,
    note="Under Normal noise they are within a factor 4 in 58% of trials, too near a half to settle here.",
    instances=[LOGNORMAL],
)

robust = last.restate(
    name="holland.e4.robust",
    statement="Under log-normal noise, validating by the mean is twice as bad in over a quarter of trials.",
    quantity=2 * ours / plain,
    probability=0.75,
    note="",
)
