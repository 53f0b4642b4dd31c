"""Lemma 1: a ρ-Lipschitz, α-strongly convex function of a prediction is α/ρ²-exp-concave."""

import math
from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.properties.gonen.problems.samples import LOSSES, source

BOUNDS = st.floats(0.1, 5)


@rv.for_all(
    name="gonen.lemma1",
    source=source("Lemma 1"),
    note="A1 and A2 cannot both hold on the whole line; they are read on the range of predictions.",
    examples=30,
    instances=[
        rv.Instance("square", kind="square", limit=BOUNDS, label=st.floats(-3, 3)),
        rv.Instance("logistic", kind="logistic", limit=BOUNDS, label=st.sampled_from([1.0, -1.0])),
    ],
    steps=["gonen.lemma1.algebra"],
)
def lemma1(kind: str, limit: float, label: float) -> None:
    """φ″ ≥ (α/ρ²) φ′² on the range of predictions, with equality at one end for both losses.

    The derivatives are held against differences of the loss itself, and K against (B + |y|)² and e^B.
    """
    loss, z, y, step = LOSSES[kind], np.linspace(-limit, limit, 41), np.full(41, label), 1e-5
    for function, derivative in ((loss.value, loss.slope), (loss.slope, loss.curvature)):
        difference = (function(z + step, y) - function(z - step, y)) / (2 * step)
        # A central difference is good to step² and to rounding / step: under 1e-8 here.
        assert np.abs(difference - derivative(z, y)).max() < 1e-8, "a derivative is wrong"
    rho, alpha = loss.constants(limit, [label])
    ratio = float((alpha / rho**2 * loss.slope(z, y) ** 2 / loss.curvature(z, y)).max())
    assert math.isclose(ratio, 1), f"(α/ρ²) φ′² / φ″ peaks at {ratio}, not at 1"
    expected = (limit + abs(label)) ** 2 if kind == "square" else math.exp(limit)
    assert math.isclose(rho**2 / alpha, expected), f"K is {rho**2 / alpha}, not {expected}"


rho, alpha, odds = sp.symbols("rho alpha odds", positive=True)
slope, curvature, along = sp.symbols("slope curvature along", real=True)


@rv.symbolic(
    name="gonen.lemma1.algebra",
    source=source("Lemma 1"),
    note="Only the inequality and the logistic K are proved. That it is tight is sampled, in gonen.lemma1.",
    assumptions={"A1": slope**2 <= rho**2, "A2": curvature >= alpha},
)
def algebra() -> dict[str, Any]:
    """Along any direction u, the Hessian φ″(x·u)² is at least α/ρ² times the squared gradient φ′²(x·u)².

    For the logistic loss on |z| ≤ B, with odds = e^B, ρ = σ(B) and α = σ(B)σ(−B) give K = e^B.
    """
    sigma = odds / (1 + odds)
    return {
        "exp-concave": alpha / rho**2 * (slope * along) ** 2 <= curvature * along**2,
        "logistic": sp.Eq(sigma**2 / (sigma * (1 - sigma)), odds, evaluate=False),
    }
