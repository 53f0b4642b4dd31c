"""Quadratics over an ellipsoid: Newton's method on the Lagrange multiplier, for many removals at once."""

import numpy as np

from rvtheory.algorithms.glm._domain import Domain
from rvtheory.algorithms.glm._errors import ConvergenceError

__all__ = ["Ellipsoid", "downdated"]

STEPS = 100
ACCURACY = 1e-14  # relative, in the radius: the rounding of a sum of squares


def downdated(diagonal: np.ndarray | float, q: np.ndarray, g: np.ndarray) -> np.ndarray:
    """Solve (diag(diagonal) − qqᵀ) u = g along the last axis, by the Sherman–Morrison formula."""
    p = q / diagonal
    return g / diagonal + p * (np.vecdot(p, g) / (1 - np.vecdot(p, q)))[..., None]


class Ellipsoid(Domain):
    """W = {w : ‖rows @ w‖₂ ≤ bound}. `Ellipsoid(np.eye(d), radius)` is a ball.

    An infinite bound leaves w free, and the rows then only break ties.
    """

    def _minimise(
        self, basis: np.ndarray, g: np.ndarray, q: np.ndarray, faces: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.bound == np.inf:
            return downdated(1, q, g), faces
        weights, multiplier = np.square(basis).sum(axis=0), np.zeros(len(g))
        for _ in range(STEPS):
            diagonal = 1 + np.outer(multiplier, weights)
            u = downdated(diagonal, q, g)
            normal = weights * u
            squared = np.vecdot(normal, u)
            excess = np.sqrt(squared) / self.bound - 1
            out = excess > ACCURACY
            if not out.any():
                return u, faces
            # 1/‖basis @ u‖ is concave in the multiplier, so these steps never pass the root.
            multiplier[out] += (excess * squared)[out] / np.vecdot(normal, downdated(diagonal, q, normal))[
                out
            ]
        raise ConvergenceError(
            f"The ellipsoid's multiplier did not settle in {STEPS} steps; rescale the data."
        )

    def _shortest(self, v: np.ndarray, null: np.ndarray) -> np.ndarray:
        return v  # the solvers start from 0, and a ball never pushes them along `null`
