"""Approximate ERM (Remarks 1 and 2): an error ε in the training risk costs √ε in stability, not ε."""

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems.measures import constants
from rvtheory.properties.gonen.problems.samples import PAPER, Data, build, data, erm, small, source

K, n, r, rho, alpha, epsilon, stability = sp.symbols("K n r rho alpha epsilon average_stability")


def _overshoot(n: int) -> rv.Instance:
    """On the mean of n balanced signs, step ½ beyond the minimiser: ε = 1/8."""
    return rv.Instance(
        f"overshoot-{n}", problem=data([[1]] * n, [1, -1] * (n // 2)), push=0.5, rule="outward"
    )


@rv.for_all(
    name="gonen.approximate",
    source=f"our repair of the remarks on approximate ERM in {PAPER}, reconstructed from the proofs",
    note="The repaired form of gonen.approximate.additive.",
    quantity=stability,
    bound=2 * K * r / n + rho * sp.sqrt(2 * r * epsilon / alpha),
    examples=25,
    instances=[
        _overshoot(20),
        _overshoot(400),
        rv.Instance(
            "adversary",
            problem=small(["polytope"], n=10).map(lambda problem: {**problem, "rows": None}),
            push=st.floats(0, 1),
            rule="adversary",
        ),
    ],
)
def approximate(problem: Data, push: float, rule: str) -> Data:
    """If each fit is within ε of the least empirical risk, Δ ≤ 2Kr/n + ρ√(2rε/α).

    The adversary moves the fit without point i part of the way to the weights that suit that point worst.
    """
    built, limit = build(problem), problem["bound"]
    x, y, loss, fits = built.x, built.y, built.loss, built.solve()
    exact = np.vstack([fits.without, fits.w])
    if rule == "outward":
        moved = np.clip(exact + push * np.where(exact < -1e-12, -1, 1), -limit, limit)  # 0, rounded, goes up
    else:
        worst = [
            erm(x[[i]], [-1.0 if y[i] > 0 else 1.0], loss=glm.LOGISTIC, domain=built.domain)
            for i in range(len(y))
        ]
        moved = exact + push * (np.vstack([*worst, fits.w]) - exact)
    losses, trained = loss.value(moved @ x.T, y), 1 - np.eye(len(y) + 1, len(y))
    gaps = ((losses - loss.value(exact @ x.T, y)) * trained).sum(axis=1) / np.maximum(trained.sum(axis=1), 1)
    return {
        **constants(built, limit),
        "average_stability": np.mean(np.diag(losses) - losses[-1]),
        "epsilon": max(gaps.max(), 0),
        "n": len(y),
        "r": glm.rank(x),
    }


additive = approximate.restate(
    name="gonen.approximate.additive",
    statement="If each fit is within ε of the least empirical risk, Δ ≤ 2Kr/n + ε.",
    source=source("Remarks 1 and 2"),
    note="A false reading: Δ = 419/722 against 21/40. See gonen.approximate.",
    holds=False,
    bound=2 * K * r / n + epsilon,
    instances=[_overshoot(20)],
)
