"""Section 4.2: the stability of stochastic gradient descent when one point is replaced."""

from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems.samples import LOSSES, PAPER, Data, source

L, R, alpha, beta, least, least_of_rest, size, step = sp.symbols(
    "L radius alpha beta lambda_min lambda_rest size step"
)


def _instance(name: str, x: Any, y: Any, kind: str, **parameters: Any) -> rv.Instance:
    """Two samples that differ in the sign of the first label, on which the losses are then compared."""

    def derive(radius: float) -> Data:
        rows, labels, loss = np.array(x, dtype=float), np.array(y, dtype=float), LOSSES[kind]
        longest = np.linalg.norm(rows, axis=1).max()
        rho, curvature = loss.constants(radius * longest, labels)
        return {
            "law": rv.Finite(np.arange(len(rows))),
            "sample": (rows, labels, loss),
            "size": len(rows),
            "L": rho * longest,
            "alpha": curvature,
            "beta": float(loss.curvature(np.zeros(1), np.ones(1))[0]) * longest**2,
            "lambda_min": np.linalg.eigvalsh(rows.T @ rows)[0] / len(rows),
            "lambda_rest": np.linalg.eigvalsh(rows[1:].T @ rows[1:])[0] / len(rows),
        }

    return rv.Instance(name, derive=derive, **parameters)


@rv.expectation(
    name="gonen.sgd",
    source=f"our derivation for section 4.2 of {PAPER}, itself a reconstruction",
    note="Each step on a shared point contracts the distance between the runs in expectation.",
    assumptions={"a stable step": step * beta < 2},
    measures="change in the loss",
    bound=2 * L**2 / (size * alpha * least_of_rest * (1 - step * beta / 2)),
    within=(-2 * L * R, 2 * L * R),
    ceiling=2 * L * R,
    batched=True,
    search=False,
    instances=[
        _instance("line", [[1]] * 20, [1] + [0] * 19, "square", radius=0.2, step=0.05, n=100),
        _instance("plane", [[1, 0], [0, 1]] * 20, [1] + [0] * 39, "square", radius=0.2, step=0.1, n=100),
        _instance(
            "logistic", [[1, 0], [0, 1]] * 30, [1, 1, -1, -1] * 15, "logistic", radius=0.5, step=0.2, n=200
        ),
    ],
)
def derived(x: np.ndarray, sample: Any, radius: float, step: float) -> np.ndarray:
    """Replacing one point moves a loss of SGD by at most 2L²/(size α λ (1 − step β/2)) in expectation.

    SGD takes n projected steps on rows drawn uniformly from `size` points. L bounds the gradients, β the
    Hessians, and λ is the least eigenvalue of the other points' share of C.
    """
    rows, labels, loss = sample
    ball, flipped = glm.Ellipsoid(np.eye(rows.shape[1]), radius), np.append(-labels[0], labels[1:])
    seen, unseen = (
        rv.Subject(glm.sgd)(rows, y, step=step, loss=loss, domain=ball, order=x.astype(int))
        for y in (labels, flipped)
    )
    if np.linalg.norm([seen, unseen], axis=-1).max() > radius * (1 + 1e-12):
        raise rv.Violation("an iterate left the ball")
    return loss.value(unseen @ rows[0], labels[0]) - loss.value(seen @ rows[0], labels[0])


cited = derived.restate(
    name="gonen.sgd.cited",
    statement="Replacing one point moves a loss of SGD by at most 2L²/(size α λ_min(C)) in expectation.",
    source=source("section 4.2"),
    note="A gap: the theorem cited for it, as we recall it, takes each loss to be strongly convex, and "
    "here only their mean is. gonen.sgd is what can be derived.",
    assumptions={"a short step": step * beta <= 1},
    bound=2 * L**2 / (size * alpha * least),
)
