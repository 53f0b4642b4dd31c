"""Rank, whitening, leverages and the condition number, all without forming XᵀX."""

import numpy as np
from numpy.typing import ArrayLike

from rvtheory.algorithms.glm._errors import matrix

__all__ = ["condition_number", "leverages", "rank", "singular", "whitening"]

# Singular values below this share of the largest count as zero. It lies five orders above rounding, and
# five below what a preconditioner of condition 1e12 does to well-conditioned data.
CUTOFF = 1e-11
FEW = 24  # rows, up to which a QR factorisation costs more than it saves


def singular(x: np.ndarray, *, full: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Singular values, and right singular vectors as columns; the left ones are formed only for few rows."""
    _, values, vectors = np.linalg.svd(x if len(x) <= FEW else np.linalg.qr(x, mode="r"), full_matrices=full)
    return values, vectors.T


def whitening(x: ArrayLike) -> np.ndarray:
    """A matrix F of shape (d, rank) such that x @ F has orthonormal columns.

    Columns are brought to one scale first, so the rank does not depend on the features' units.
    """
    x = matrix("x", x)
    units = np.abs(x).max(axis=0, initial=0)
    units[units == 0] = 1
    values, vectors = singular(x / units)
    keep = values > CUTOFF * values.max(initial=0)
    return vectors[:, keep] / values[keep] / units[:, None]


def rank(x: ArrayLike) -> int:
    """The rank of the covariance C = XᵀX / n."""
    return whitening(x).shape[1]


def leverages(x: ArrayLike) -> np.ndarray:
    """hᵢ = xᵢᵀ(XᵀX)⁺xᵢ. They sum to the rank, and hᵢ = 1 when removing row i lowers it."""
    return np.square(np.asarray(x) @ whitening(x)).sum(axis=1)


def condition_number(x: ArrayLike) -> float:
    """κ(C): the trace of C over its least non-zero eigenvalue; 0, like the rank, when C = 0."""
    x = matrix("x", x)
    x = x[:, np.argsort(-np.abs(x).max(axis=0))]  # largest first, which keeps the QR below accurate
    frame = whitening(x)
    # On badly scaled features rounding hides the least singular value, but not the pseudo-inverse's largest.
    span = np.linalg.qr(x.T @ (x @ frame))[0]
    largest = np.linalg.svd(span.T @ frame, compute_uv=False).max(initial=0)
    return float(np.square(x * largest).sum())
