"""Least squares over a polytope in exact rationals: an oracle that shares nothing with the solvers."""

from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np


def fractions(values: Any) -> np.ndarray:
    exact: Any = np.frompyfunc(Fraction, 1, 1)(np.array(values, dtype=object))
    return exact


def _descend(
    w: np.ndarray, free: list[np.ndarray], a: np.ndarray, b: Any
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Minimise ‖a w − b‖ over w + span(free) by conjugate directions, and return those left free too."""
    left = []
    while free:
        direction, *free = free
        image = a @ direction
        if length := image @ image:
            w = w + direction * (image @ (b - a @ w) / length)
            free = [other - direction * (image @ (a @ other) / length) for other in free]
        else:
            left.append(direction)
    return w, left


def erm(x: np.ndarray, y: np.ndarray, rows: np.ndarray, bound: Fraction, ties: np.ndarray) -> np.ndarray:
    """The minimiser over |rows @ w| ≤ bound with the least ‖ties @ w‖, by trying every face."""
    d = x.shape[1]
    found = []
    for size in range(d + 1):
        for chosen, signs in product(combinations(range(len(rows)), size), product((1, -1), repeat=size)):
            w, free = fractions([0] * d), list(fractions(np.eye(d, dtype=int).tolist()))
            for a, b in ((rows[list(chosen)], bound * fractions(signs)), (x, y), (ties, 0)):
                w, free = _descend(w, free, a, b)
            if all(abs(rows @ w) <= bound):
                found.append(w)
        if found and not size:
            break
    return min(found, key=lambda w: (sum((x @ w - y) ** 2), sum((ties @ w) ** 2)))


def stability(x: Any, y: Any, rows: Any, bound: Any, ties: Any = None) -> Fraction:
    """Δ for the square loss. Ties are broken in the norm of `ties`, by default that of the rows."""
    x, y = fractions(x), fractions(y)
    domain = fractions(rows), Fraction(bound), fractions(rows if ties is None else ties)
    without = [x[i] @ erm(np.delete(x, i, axis=0), np.delete(y, i), *domain) for i in range(len(y))]
    return Fraction(sum((without - y) ** 2 - (x @ erm(x, y, *domain) - y) ** 2), 2 * len(y))
