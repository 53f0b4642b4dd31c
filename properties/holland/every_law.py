"""Bound (3), proved of the running code for every law on two or three atoms."""

from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import catoni
from rvtheory.properties.holland.formulas import catoni_points, delta, n, radius
from rvtheory.properties.holland.roles import score

estimate, mean = sp.symbols("estimate mean")

# Finitely many calls cannot cover every σ, so the code is told the next of 2⁻¹⁰, 2⁻⁹·⁷⁵, ..., 1 above it.
LADDER = 2.0 ** (np.arange(-40, 1) / 4)
COINS = rv.AnyWeights([0, 1], ladder=LADDER[LADDER <= 0.5])
THREE_ATOMS = rv.AnyWeights([-1, 0, 1], ladder=LADDER)


def _instances(only: str | None) -> list[rv.Instance]:
    """A proof on three atoms takes some seconds, so it may be kept for a profile."""
    return [
        rv.Instance("two-atoms", COINS, n=100, delta=1e-3, c=2),
        rv.Instance("three-atoms", THREE_ATOMS, n=22, delta=0.01, c=2, only=only),
    ]


@rv.high_probability(
    name="holland.every-law",
    source="Holland (2021), eq. (3) and Algorithm 2",
    note="The radius has the true σ; the code is told σ rounded up to a power of 2^(1/4), and at least 2⁻¹⁰. "
    "Other atoms, shifts and scales are left to holland.bound3, which also tests your own validator.",
    quantity=abs(estimate - mean),
    bound=radius(n, delta),
    assumptions={"enough points": n >= catoni_points(delta)},
    subjects={"estimator": rv.Subject(catoni, batched=True)},
    instances=_instances(only="deep"),
    batched=True,
)
def every_law(x: Any, estimator: rv.Subject, rung: float, delta: float) -> dict[str, Any]:
    """Catoni's estimator meets bound (3) with c = 2 under every law on {0, 1}, and on {−1, 0, 1}."""
    return {"estimate": score(estimator, x, sigma=rung, delta=delta)}


def _sample_mean(x: Any) -> Any:
    return x.mean(axis=-1)


sample_mean = every_law.restate(
    name="holland.every-law.sample-mean",
    statement="The sample mean meets bound (3) with c = 2 under every law on {0, 1}, and on {−1, 0, 1}.",
    note="Not a claim of the paper: it is why a robust validator is needed. One rare outlier breaks it.",
    subjects={"estimator": rv.Subject(_sample_mean, batched=True)},
    instances=_instances(only=None),
    holds=False,
)
