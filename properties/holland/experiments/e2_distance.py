"""Why Algorithm 1 validates: along flat directions, good candidates need not be near one another.

The loss is ½wᵀΣw + ⟨w, ξ⟩ with Σ = diag(1, μ, …, μ). In the flat coordinates ξ is Normal, so candidates drift
apart at almost no cost in risk. In the first it is a rare shock, which spoils a minority of them.
"""

from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import Loss, baselines
from rvtheory.properties.holland.experiments.setting import dispersion_valid, spread

ours, median, nearest = sp.symbols("rv_sgd_ave median_sgd_ave ball_sgd_ave")
TIE = 1e-12  # so that two risks of zero do not count as one being 4 times worse


@rv.comparison(
    name="holland.e2.distance",
    source="Holland (2021), section 3.2, proof sketch",
    note="The instance is ours. With drift=0 the good candidates coincide, and distances find them.",
    quantity=4 * ours + TIE - median,
    bound=0,
    instances=[
        rv.Instance("drift", n=1000, d=16, k=10, mu=1e-4, drift=1.0, shock=150.0, rate=0.005, trials=1200)
    ],
    summary=spread,
    batched=True,
)
def distance(
    rng: Any, trials: int, n: int, d: int, k: int, mu: float, drift: float, shock: float, rate: float
) -> dict[str, Any]:
    """Given the same candidates, their geometric median is 4 times worse than validation in most trials."""
    spectrum = np.append(1, np.full(d - 1, mu))
    loss = Loss(lambda w, z: w**2 @ spectrum / 2 + np.vecdot(w, z), lambda w, z: spectrum * w + z)
    z = rng.standard_normal((trials, n, d))
    z[..., 0] *= shock * (rng.random((trials, n)) < rate)
    z[..., 1:] *= drift
    options = {
        "w0": np.zeros(d),
        "loss": loss,
        "domain": None,
        "step": 0.2,
        "k": k,
        "valid": dispersion_valid,
    }
    found = {
        "rv_sgd_ave": baselines.rv_sgd_ave(z, **options),
        "median_sgd_ave": baselines.median_sgd_ave(z[:, : n // 2], **options),
        "ball_sgd_ave": baselines.ball_sgd_ave(z[:, : n // 2], **options),
    }
    return {name: w**2 @ spectrum / 2 for name, w in found.items()}


ball = distance.restate(
    name="holland.e2.distance.ball",
    statement="The smallest ball is 4 times worse than validation in at least one trial in 50.",
    quantity=4 * ours + TIE - nearest,
    probability=0.98,
    summary=None,
)
