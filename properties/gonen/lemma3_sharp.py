"""Lemma 3 point by point, and a sharp form of it, which is ours."""

import math
from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.lemma3 import lemma3
from rvtheory.properties.gonen.problems.measures import constants, reach
from rvtheory.properties.gonen.problems.samples import PAPER, Data, balanced, build, small, source

K, n, r, h, term, share, stability = sp.symbols("K n r h term share average_stability")
OURS = f"our sharpening of Lemma 3 in {PAPER}, itself reconstructed from the proofs"
SHARP = K * (r / n) * (1 - r / (2 * n))
INSTANCES = [rv.Instance("random", problem=small()), rv.Instance("balanced", problem=balanced(4, 2))]


def _tightest(problem: Data, name: str, sizes: np.ndarray, shape: np.ndarray) -> Data:
    """The point whose Δᵢ is largest beside `shape`, to which its bound is proportional."""
    built = build(problem)
    fits = built.solve()
    known = constants(built, reach(built, fits))
    assert fits.terms.min() >= -known["tolerance"], f"Δᵢ = {fits.terms.min():g} is negative"
    i = np.argmax((fits.terms - known["tolerance"]) / np.maximum(shape, 1e-100))
    return {**known, "term": fits.terms[i], name: sizes[i], "n": len(sizes)}


@rv.for_all(
    name="gonen.lemma3.pointwise",
    source=source("equation (9)"),
    quantity=term,
    bound=2 * K * share / n,
    examples=30,
    instances=INSTANCES,
)
def pointwise(problem: Data) -> Data:
    """Δᵢ ≤ 2K share / n at every point, where share = ‖xᵢ‖² / λ_min(C)."""
    x = build(problem).x
    least = np.linalg.svd(x, compute_uv=False)[np.linalg.matrix_rank(x) - 1] ** 2 / len(x)
    shares = np.square(x).sum(axis=1) / (least or 1)
    return _tightest(problem, "share", shares, shares)


@rv.for_all(
    name="gonen.lemma3.sharp.pointwise",
    source=OURS,
    quantity=term,
    bound=K * h * (1 - h / 2),
    examples=100,
    instances=INSTANCES,
    steps=["gonen.lemma3.sharp.algebra", "gonen.erm.optimality"],
)
def sharp_pointwise(problem: Data) -> Data:
    """0 ≤ Δᵢ ≤ K hᵢ(1 − hᵢ/2), with hᵢ the leverage, for any convex W, any rank and any tie-break."""
    leverages = glm.leverages(build(problem).x)
    return _tightest(problem, "h", leverages, leverages * (1 - leverages / 2))


sharp = lemma3.restate(
    name="gonen.lemma3.sharp",
    statement="Δ ≤ K(r/n)(1 − r/2n), with r the rank of C.",
    source=OURS,
    note="Under half of the paper's bound at its best preconditioner, and attained.",
    bound=SHARP,
    instances=INSTANCES,
    steps=["gonen.lemma3.sharp.pointwise", "gonen.lemma3.sharp.algebra"],
    from_table=None,
)


@rv.for_all(
    name="gonen.lemma3.sharp.attained",
    source=OURS,
    quantity=sp.Abs(stability / SHARP - 1),
    bound=1e-12,  # rounding
    instances=[rv.Instance(f"{m}-copies", problem=balanced(m, d)) for m, d in ((2, 1), (4, 2), (10, 3))],
)
def attained(problem: Data) -> Data:
    """The sharp bound is met by m copies of each basis vector, balanced labels and |wⱼ| ≤ 1/(m − 1)."""
    values = lemma3.function(problem)
    assert math.isclose(values["sharp_bound"], values["average_stability"]), "the reported sharp bound is off"
    for name in ("raw_bound", "preconditioned_bound"):  # here κ = r
        assert math.isclose(values[name] * values["n"], 2 * values["K"] * values["r"]), f"{name} is off"
    return {**values, "tolerance": 0}


rho, alpha, t, N, leverage, mean = sp.symbols("rho alpha t N h m", positive=True)


@rv.symbolic(
    name="gonen.lemma3.sharp.algebra",
    source=OURS,
    note="It assumes t ≤ ρh/α, and t and h above 0. That the slacks in its first line are not negative, "
    "which gives that assumption, is only argued here; gonen.lemma3.sharp.proof does without it.",
    assumptions={"a leverage is at most 1": leverage <= 1, "the step is short": t <= rho * leverage / alpha},
)
def algebra() -> dict[str, Any]:
    """The algebra of the sharp form.

    With u = ŵᵢ − ŵ, t = |xᵢ·u| and N = uᵀXᵀXu, optimality gives Δᵢ ≥ αN − αt²/2, the assumptions give
    Δᵢ ≤ ρt − αt²/2, and t² ≤ hN. The first line writes ρh/α − t as a sum of the slacks in those, so the step
    is short. The second bounds Δᵢ, the third averages by concavity, and the last is the case of equality.
    """
    lower, upper = alpha * N - alpha * t**2 / 2, rho * t - alpha * t**2 / 2
    slacks = leverage * (upper - lower) / (alpha * t) + (leverage * N - t**2) / t
    copies = mean + 1
    return {
        "short step": sp.Eq(rho * leverage / alpha - t, slacks, evaluate=False),
        "one point": upper <= rho**2 / alpha * leverage * (1 - leverage / 2),
        "concavity": leverage * (1 - leverage / 2) <= mean * (1 - mean / 2) + (1 - mean) * (leverage - mean),
        "attained": sp.Eq(
            ((1 + 1 / mean) ** 2 - 1) / 2,
            (copies / mean) ** 2 / copies * (1 - 1 / (2 * copies)),
            evaluate=False,
        ),
    }
