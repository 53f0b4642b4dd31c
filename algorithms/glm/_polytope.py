"""Quadratics over a polytope: in closed form on a known face, by least distance when the face changes."""

from dataclasses import replace

import numpy as np

from rvtheory.algorithms.glm._domain import Domain
from rvtheory.algorithms.glm._ellipsoid import downdated
from rvtheory.algorithms.glm._least_distance import SLACK, least_distance

__all__ = ["Polytope"]

MISSES = 3  # after so many new faces in a row that suit no other problem, they are no longer offered


class Polytope(Domain):
    """W = {w : |row · w| ≤ bound for every row}.

    `Polytope(x, Y)` is the domain of the paper's Example 1, and `Polytope(np.eye(d), b)` is a box.
    """

    def _minimise(
        self, basis: np.ndarray, g: np.ndarray, q: np.ndarray, faces: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        u, optimal = self._on_face(basis, g, q, faces)
        waiting, found, misses = np.flatnonzero(~optimal), faces, 0
        while waiting.size:
            i, waiting = waiting[0], waiting[1:]
            rest = np.sqrt(1 - q[i] @ q[i])
            root = np.eye(len(basis)) + np.outer(q[i], q[i]) / (rest * (1 + rest))  # (I − qqᵀ)^(−1/2)
            u[i], found = least_distance(self.rows, self.bound, basis, root @ (root @ g[i]), root, faces)
            if waiting.size and misses < MISSES:  # many problems often end on the same few faces
                u[waiting], optimal = self._on_face(basis, g[waiting], q[waiting], found)
                waiting, misses = waiting[~optimal], 0 if optimal.any() else misses + 1
        return u, found

    def _on_face(
        self, basis: np.ndarray, g: np.ndarray, q: np.ndarray, faces: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The minimisers with these faces held as equalities, and which of them are the minimisers in W."""
        if not len(faces):
            u = downdated(1, q, g)
            return u, ~self._outside(basis, u)
        normals = faces @ basis
        lengths = np.linalg.norm(normals, axis=1)
        inverse = np.linalg.pinv(normals / lengths[:, None]) / lengths
        along, foot = np.eye(len(basis)) - inverse @ normals, inverse.sum(axis=1) * self.bound
        u = foot + downdated(1, q @ along, (g + q * (q @ foot)[:, None]) @ along)
        u += (self.bound - u @ normals.T) @ inverse.T  # rounding left u off the face
        multipliers = (g + q * np.vecdot(q, u)[:, None] - u) @ inverse
        return u, ~((multipliers < 0).any(axis=1) | self._outside(basis, u))

    def _outside(self, basis: np.ndarray, u: np.ndarray) -> np.ndarray:
        return (np.abs(u @ basis.T @ self.rows.T) > self.bound * (1 + SLACK)).any(axis=1)

    @property
    def _cost(self) -> int:
        return sum(self.rows.shape)

    def _near(self, basis: np.ndarray, u: np.ndarray, reach: float) -> "Polytope":
        rows = self.rows @ basis
        furthest = np.abs(rows @ u) + reach * np.linalg.norm(rows, axis=1)
        return replace(self, rows=self.rows[furthest >= min(self.bound, furthest.max())])

    def _shortest(self, v: np.ndarray, null: np.ndarray) -> np.ndarray:
        centre = v - null @ (v @ null)
        return least_distance(self.rows, self.bound, np.eye(len(v)), centre, null, self.rows[:0])[0]
