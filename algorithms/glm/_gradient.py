"""The gradient of the summed loss near a fit, without a pass over all rows for each point."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rvtheory.algorithms.glm._losses import LOGISTIC, SQUARE, Loss

__all__ = ["CELLS", "Gradient"]

CELLS = 2**17  # numbers in a working array, which keeps memory linear in n
LONGEST = 64  # rows that are always summed as they are, since a few long ones would rule the remainder


def _blocks(count: int, width: int) -> Iterator[slice]:
    size = max(16, CELLS // max(width, 1))
    return (slice(first, first + size) for first in range(0, count, size))


@dataclass(frozen=True)
class Sum:
    """Maps moves δ, one a row, to Σⱼ φ′(fittedⱼ + zⱼ·δ) zⱼ."""

    z: np.ndarray
    fitted: np.ndarray
    y: np.ndarray
    loss: Loss

    def __call__(self, moves: np.ndarray) -> np.ndarray:
        result = np.empty_like(moves)
        for block in _blocks(len(moves), len(self.z)):
            result[block] = self.loss.slope(self.fitted + moves[block] @ self.z.T, self.y) @ self.z
        return result

    def over(self, rows: np.ndarray) -> "Sum":
        return Sum(self.z[rows], self.fitted[rows], self.y[rows], self.loss)


class Taylor:
    """The Taylor polynomial of a `Sum`: of degree 1 for the square loss, or up to 4 for the logistic."""

    def __init__(self, of: Sum, degree: int) -> None:
        self.of, self.degree, self.terms = of, degree, math.comb(of.z.shape[1] + degree, degree)

    def __call__(self, moves: np.ndarray) -> np.ndarray:
        result = np.empty_like(moves)
        for block in _blocks(len(moves), self.terms):
            result[block] = sum(
                m.T @ c for m, c in zip(self._monomials(moves[block]), self._coefficients, strict=True)
            )
        return result

    def error(self, moves: np.ndarray) -> np.ndarray:
        """A bound, from Lagrange's remainder.

        The logistic loss has |φ⁽ᵏ⁾(t + e)| ≤ φ″(t)·exp|e| for 2 ≤ k ≤ 6. So at degree p the error is at most
        exp(‖δ‖ max‖zⱼ‖) · ‖δ‖ᵖ⁺¹ · ‖Σⱼ φ″ⱼ ‖zⱼ‖ᵖ zⱼzⱼᵀ‖ / (p + 1)!.
        """
        if self.of.loss == SQUARE:
            return np.zeros(len(moves))
        size, (longest, moment) = np.linalg.norm(moves, axis=1), self._spread
        with np.errstate(over="ignore", invalid="ignore"):
            return (
                np.exp(size * longest) * size ** (self.degree + 1) * moment / math.factorial(self.degree + 1)
            )

    @cached_property
    def _spread(self) -> tuple[float, float]:
        z, lengths = self.of.z, np.linalg.norm(self.of.z, axis=1)
        weights = self.of.loss.curvature(self.of.fitted, self.of.y) * lengths**self.degree
        return lengths.max(), float(np.linalg.norm((z.T * weights) @ z, 2))

    def _monomials(self, points: np.ndarray) -> Iterator[np.ndarray]:
        """For each degree, an array with a row for each monomial and a column for each point."""
        variables, powers = np.ascontiguousarray(points.T), np.ones((1, len(points)))
        yield powers
        for p in range(self.degree):
            # The first C(k + p, p) monomials of degree p are those in the variables up to k.
            powers = np.concatenate([powers[: math.comb(k + p, p)] * v for k, v in enumerate(variables)])
            yield powers

    @cached_property
    def _coefficients(self) -> list[np.ndarray]:
        """For each degree p and each of its monomials δ^α: Σⱼ φ⁽ᵖ⁺¹⁾(fittedⱼ) zⱼ^α zⱼ / α!."""
        z, fitted, y, loss = self.of.z, self.of.fitted, self.of.y, self.of.loss
        c, tilt = loss.curvature(fitted, y), -np.tanh(fitted / 2)
        derivatives = [loss.slope(fitted, y), c, c * tilt, c * (1 - 6 * c), c * tilt * (1 - 12 * c)]
        factorials = [_factorials(z.shape[1], p) for p in range(self.degree + 1)]
        totals = [np.zeros((len(each), z.shape[1])) for each in factorials]
        for rows in _blocks(len(z), self.terms):
            for p, powers in enumerate(self._monomials(z[rows])):
                totals[p] += powers @ (derivatives[p][rows, None] * z[rows])
        return [total / each[:, None] for total, each in zip(totals, factorials, strict=True)]


def _factorials(d: int, p: int) -> np.ndarray:
    """α! for the monomials of degree p in d variables, in the order of `Taylor._monomials`."""
    monomials = sorted(itertools.combinations_with_replacement(range(d), p), key=lambda a: a[::-1])
    return np.array([math.prod(math.factorial(a.count(k)) for k in set(a)) for a in monomials], dtype=float)


class Gradient:
    """A `Sum` to within `tolerance`: by the cheapest polynomial, for the moves where its error allows."""

    def __init__(
        self, z: np.ndarray, fitted: np.ndarray, y: np.ndarray, loss: Loss, tolerance: float
    ) -> None:
        self.plain, self.tolerance = Sum(z, fitted, y, loss), tolerance
        self.built: set[Taylor] = set()
        self.passes = 0  # over all rows, so far

    @cached_property
    def _parts(self) -> tuple[Sum, list[Taylor]]:
        """The longest rows, and those polynomials for the rest that have fewer terms than there are rows."""
        order = np.argsort(-np.linalg.norm(self.plain.z, axis=1))
        longest, rest = map(self.plain.over, np.split(order, [LONGEST]))
        degrees = (1,) if rest.loss == SQUARE else (2, 3, 4) if rest.loss == LOGISTIC else ()
        return longest, [model for p in degrees if (model := Taylor(rest, p)).terms < len(rest.z)]

    def __call__(self, moves: np.ndarray) -> np.ndarray:
        longest, models = self._parts
        result, served = np.empty_like(moves), np.zeros(len(moves), dtype=bool)
        fits = {model: model.error(moves) <= self.tolerance for model in models}
        gains = {model: self._gain(model, small.sum()) for model, small in fits.items()}
        if gains and gains[best := max(gains, key=gains.__getitem__)] > 0:
            served = fits[best]
            result[served] = best(moves[served]) + longest(moves[served])
            self.built.add(best)
        result[~served] = self.plain(moves[~served])
        self.passes += len(moves) - served.sum()
        return result

    def _gain(self, model: Taylor, served: int) -> float:
        """In passes over the rows. Building takes about half a pass a term, and a move has three steps."""
        building = 0 if model in self.built else max(model.terms / 2 - self.passes, 0)
        return 3 * served * (1 - model.terms / (2 * len(self.plain.z))) - building
