"""The gradient of the summed loss near a fit, without a pass over all rows for each point."""

import itertools
import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from rvtheory.algorithms.glm._losses import LOGISTIC, SQUARE, Loss

__all__ = ["CELLS", "Gradient"]

CELLS = 2**17  # numbers in a working array, which keeps memory linear in n
LONGEST = 64  # rows that are always summed as they are, since a few long ones would rule the remainder


def _in_blocks(
    function: Callable[[np.ndarray], np.ndarray], items: np.ndarray, cost: int
) -> list[np.ndarray]:
    size = max(16, CELLS // cost)
    return [function(items[first : first + size]) for first in range(0, len(items), size)]


class Gradient:
    """Maps moves δ, one a row, to Σⱼ φ′(fittedⱼ + zⱼ·δ) zⱼ, each to within `tolerance`.

    A Taylor polynomial in δ serves where Lagrange's remainder allows it. Other moves get the plain sum.
    """

    def __init__(
        self, z: np.ndarray, fitted: np.ndarray, y: np.ndarray, loss: Loss, tolerance: float
    ) -> None:
        self.z, self.fitted, self.y, self.loss, self.tolerance = z, fitted, y, loss, tolerance
        degrees = (1,) if loss == SQUARE else (4, 3) if loss == LOGISTIC else ()
        # A polynomial pays only if it has fewer terms than there are rows.
        affordable = (p for p in degrees if 2 * (math.comb(z.shape[1] + p, p) + LONGEST) < len(z))
        self.degree, self.used = next(affordable, 0), False
        self.lengths = np.linalg.norm(z, axis=1)
        self.long, self.rest = np.split(np.argpartition(-self.lengths, min(LONGEST, len(z) - 1)), [LONGEST])

    def __call__(self, moves: np.ndarray) -> np.ndarray:
        result, small = np.empty_like(moves), self._remainder(moves) <= self.tolerance
        # Building the polynomial is not worth it for a handful of moves.
        small &= self.used or 10 * small.sum() > math.comb(self.z.shape[1] + self.degree, self.degree)
        if small.any():
            self.used = True
            series = _in_blocks(self._series, moves[small], len(self._coefficients))
            result[small] = np.concatenate(series) + self._sum(moves[small], self.long)
        if not small.all():
            result[~small] = self._sum(moves[~small], slice(None))
        return result

    def _sum(self, moves: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        z, fitted, y = self.z[rows], self.fitted[rows], self.y[rows]
        return np.concatenate(_in_blocks(lambda m: self.loss.slope(fitted + m @ z.T, y) @ z, moves, len(z)))

    def _series(self, moves: np.ndarray) -> np.ndarray:
        return np.concatenate(self._monomials(moves)).T @ self._coefficients

    def _monomials(self, points: np.ndarray) -> list[np.ndarray]:
        """For each degree, an array with a row for each monomial and a column for each point."""
        variables, powers = np.ascontiguousarray(points.T), [np.ones((1, len(points)))]
        for p in range(self.degree):
            # The first C(k + p, p) monomials of degree p are those in the variables up to k.
            powers.append(
                np.concatenate([powers[p][: math.comb(k + p, p)] * v for k, v in enumerate(variables)])
            )
        return powers

    @cached_property
    def _coefficients(self) -> np.ndarray:
        """Of δ^α: Σⱼ φ⁽ᵖ⁺¹⁾(fittedⱼ) zⱼ^α zⱼ / α!, where p is the degree of α."""
        c, tilt = self.loss.curvature(self.fitted, self.y), -np.tanh(self.fitted / 2)
        # Beyond the second, these are the logistic loss's; the square loss stops at degree 1.
        derivatives = [
            self.loss.slope(self.fitted, self.y),
            c,
            c * tilt,
            c * (1 - 6 * c),
            c * tilt * (1 - 12 * c),
        ]
        exponents = [
            sorted(itertools.combinations_with_replacement(range(self.z.shape[1]), p), key=lambda a: a[::-1])
            for p in range(self.degree + 1)
        ]
        factorials = [
            math.prod(math.factorial(a.count(k)) for k in set(a)) for same in exponents for a in same
        ]
        total = np.zeros((len(factorials), self.z.shape[1]))
        for rows in _in_blocks(np.asarray, self.rest, len(total)):
            z = self.z[rows]
            terms = zip(self._monomials(z), derivatives, strict=False)
            total += np.concatenate([powers @ (derivative[rows, None] * z) for powers, derivative in terms])
        return total / np.array(factorials, dtype=float)[:, None]

    def _remainder(self, moves: np.ndarray) -> np.ndarray:
        """A bound on the polynomial's error.

        The logistic loss has |φ⁽ᵏ⁾(t + e)| ≤ φ″(t)·exp|e| for k ≤ 6. So at degree p the error is at most
        exp(‖δ‖ max‖zⱼ‖) · ‖δ‖ᵖ⁺¹ · ‖Σⱼ φ″ⱼ ‖zⱼ‖ᵖ zⱼzⱼᵀ‖ / (p + 1)!.
        """
        if not self.degree or self.loss == SQUARE:
            return np.full(len(moves), 0 if self.degree else np.inf)
        size, p = np.linalg.norm(moves, axis=1), self.degree
        with np.errstate(over="ignore", invalid="ignore"):
            growth = np.exp(size * self.lengths[self.rest].max())
            return growth * size ** (p + 1) * self._moment / math.factorial(p + 1)

    @cached_property
    def _moment(self) -> float:
        weights = self.loss.curvature(self.fitted, self.y) * self.lengths**self.degree
        return float(np.linalg.norm((self.z[self.rest].T * weights[self.rest]) @ self.z[self.rest], 2))
