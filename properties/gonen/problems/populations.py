"""Finite distributions over (x, y), on which the true risk of any weights is a finite sum."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems.samples import LOSSES, SHAPES, Data, erm


@dataclass(frozen=True)
class Population:
    """Atoms (x..., y) with their weights, and a domain that is fixed before any sample is drawn."""

    atoms: np.ndarray
    weights: np.ndarray
    loss: glm.Loss
    domain: glm.Domain

    def fit(self, sample: np.ndarray) -> np.ndarray:
        return erm(sample[:, :-1], sample[:, -1], loss=self.loss, domain=self.domain)

    def losses(self, w: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.loss.value(rows[:, :-1] @ w, rows[:, -1])

    def risk(self, w: np.ndarray) -> float:
        return float(self.weights @ self.losses(w, self.atoms))


def instance(
    name: str,
    law: tuple[Any, Any],
    *,
    loss: str = "square",
    limit: float = 1,
    shape: str = "polytope",
    sampled: bool = False,
    **parameters: Any,
) -> rv.Instance:
    """`law` is (atoms, weights). W is the polytope |x·w| ≤ limit on the atoms, or a ball of that radius.

    `sampled` hides the atoms from the checker, which then cannot enumerate them.
    """

    def derive() -> Data:
        rows, chances = np.array(law[0], dtype=float), np.array(law[1]) / sum(law[1])
        x, finite = rows[:, :-1], rv.Finite(rows, chances)
        domain = SHAPES[shape](np.unique(x, axis=0) if shape == "polytope" else np.eye(x.shape[1]), limit)
        largest = limit if shape == "polytope" else limit * np.linalg.norm(x, axis=1).max()
        rho, alpha = LOSSES[loss].constants(largest, rows[:, -1])
        return {
            "law": rv.Sampler(finite.draw) if sampled else finite,
            "population": Population(rows, chances, LOSSES[loss], domain),
            "K": rho**2 / alpha,
            "Y": limit,
            "d": x.shape[1],
        }

    return rv.Instance(name, derive=derive, **parameters)


COIN = [[1, 1], [1, -1]], [1, 1]
LINE = [[1, 1], [2, 1], [2, -1]], [2, 1, 1]
PLANE = [[1, 0, 1], [0, 1, 1], [1, 1, -1]], [2, 1, 1]
