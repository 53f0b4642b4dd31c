"""Empirical risk minimisation over a domain, by Newton's method with each step solved inside it."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from rvtheory.algorithms.glm._domain import Domain
from rvtheory.algorithms.glm._ellipsoid import Ellipsoid
from rvtheory.algorithms.glm._errors import ConvergenceError
from rvtheory.algorithms.glm._losses import SQUARE, Loss, sample
from rvtheory.algorithms.glm._spectrum import rank, singular, whitening

__all__ = ["Fit", "coordinates", "erm", "newton"]

STEPS = 100
ACCURACY = 1e-9  # of the last step, relative to the labels; the error left is about its square
# Directions the data does not see still matter, since moving along them can free a constraint. They get
# this share of the least singular value, as a proximal term that vanishes at convergence.
PROXIMAL = 1e-3


@dataclass(frozen=True)
class Fit:
    """A minimiser v, with the quadratic model that it was found in."""

    v: np.ndarray
    basis: np.ndarray  # orthogonal columns, in which the Hessian is the identity
    z: np.ndarray  # the data in that basis
    null: np.ndarray  # orthonormal columns that the data does not see
    faces: np.ndarray


def coordinates(x: np.ndarray, domain: Domain | None) -> tuple[np.ndarray, Domain]:
    """A frame with w = frame @ v in which ties go to the shortest v, and the domain in that frame."""
    if domain is None:
        frame = whitening(x)
        return frame, Ellipsoid(x @ frame, np.inf)
    if not isinstance(domain, Domain):
        raise ValueError(f"domain is {domain!r}; give a glm.Ellipsoid, a glm.Polytope or None.")
    if domain.rows.shape[1] != x.shape[1]:
        raise ValueError(
            f"The domain's rows have shape {domain.rows.shape} and x {x.shape}; match the columns."
        )
    frame = whitening(domain.rows)
    spanned = frame.shape[1] == x.shape[1] or np.array_equal(domain.rows, x)
    if not spanned and rank(np.vstack([domain.rows, x])) > frame.shape[1]:
        raise ValueError(
            "The domain's rows do not span the rows of x, so some predictions are free; add rows."
        )
    return frame, replace(domain, rows=domain.rows @ frame)


def newton(x: np.ndarray, y: np.ndarray, r: int, loss: Loss, domain: Domain, faces: np.ndarray) -> Fit:
    """Minimise the summed loss of data of rank r, given in the frame of `coordinates`."""
    v, unit = np.zeros(x.shape[1]), np.abs(y).max(initial=0)
    if not r:
        return Fit(v, np.eye(len(v)), x, np.eye(len(v)), faces[:0])
    # Overflow means that the curvature has underflowed, as it does far out on separable classes.
    with suppress(FloatingPointError), np.errstate(all="raise", under="ignore"):
        for _ in range(STEPS):
            fitted = x @ v
            values, vectors = singular(np.sqrt(loss.curvature(fitted, y))[:, None] * x, full=True)
            values = np.append(values[:r], np.full(len(v) - r, PROXIMAL * values[r - 1]))
            basis, u = vectors / values, v @ vectors * values
            z = x @ basis
            z[:, r:] = 0
            g = u - loss.slope(fitted, y) @ z
            (target,), faces = domain._minimise(basis, g[None], np.zeros((1, len(v))), faces)
            move = z @ (target - u)
            size = np.abs(move).max()
            if size <= ACCURACY * unit or (loss == SQUARE and r == len(v)):
                return Fit(domain._shortest(basis @ target, vectors[:, r:]), basis, z, vectors[:, r:], faces)
            # A step that moves no prediction by more than 1 always lowers the logistic loss.
            step, before = 1.0, loss.value(fitted, y).sum()
            while step * size > unit and loss.value(fitted + step * move, y).sum() > before:
                step /= 2
            v = basis @ (u + step * (target - u))
    raise ConvergenceError(
        f"Newton's method found no minimiser of the {loss.name} loss in {STEPS} steps. "
        "Separable classes have none unless the domain is bounded: give a domain, or a smaller bound."
    )


def erm(x: ArrayLike, y: ArrayLike, *, loss: Loss = SQUARE, domain: Domain | None = None) -> np.ndarray:
    """The weights ŵ that minimise the empirical risk over the domain (all of ℝᵈ if None).

    Ties go to the least ‖domain.rows @ w‖₂. Raises `ConvergenceError` if no minimiser is reached.
    """
    x, y = sample(x, y, loss)
    frame, domain = coordinates(x, domain)
    return frame @ newton(x @ frame, y, rank(x), loss, domain, domain.rows[:0]).v
