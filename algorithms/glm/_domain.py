"""What a solver needs from the set W of weights."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rvtheory.algorithms.glm._errors import matrix, positive

__all__ = ["Domain"]


@dataclass(frozen=True, eq=False)
class Domain(ABC):
    """W = {w : ‖rows @ w‖ ≤ bound}, in the norm that `Ellipsoid` or `Polytope` names.

    The rows live in the space of the data and change coordinates with it. They also break ties: among
    minimisers, the solvers return the one of least Euclidean ‖rows @ w‖.
    """

    rows: np.ndarray
    bound: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", matrix("rows", self.rows))
        positive("bound", self.bound)
        object.__setattr__(self, "bound", float(self.bound))

    # The solvers call the methods below in coordinates where `rows` has orthonormal columns.

    @abstractmethod
    def _minimise(
        self, basis: np.ndarray, g: np.ndarray, q: np.ndarray, faces: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each row of g and q, the u that minimises ½‖u‖² − ½(q·u)² − g·u with basis @ u in W.

        `basis` has orthogonal columns, and ‖q‖ < 1. `faces` guesses the outward normals of the active
        constraints; the last set found is returned beside u.
        """

    @property
    def _cost(self) -> int:
        """How many numbers `_minimise` holds for each problem."""
        return self.rows.shape[1]

    def _near(self, basis: np.ndarray, u: np.ndarray, reach: float) -> "Domain":
        """A domain that is cheaper to solve over, and that equals W within `reach` of u."""
        return self

    @abstractmethod
    def _shortest(self, v: np.ndarray, null: np.ndarray) -> np.ndarray:
        """The shortest point of W that differs from v only along the orthonormal columns of `null`."""
