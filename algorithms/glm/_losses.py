"""Losses φ_y(z) of a prediction z, with the constants of assumptions A1 and A2."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from rvtheory.algorithms.glm._errors import matrix

__all__ = ["LOGISTIC", "SQUARE", "Loss", "sample"]

Function = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Loss:
    """φ, φ′ and φ″, each a function of (prediction, label). Use `SQUARE` or `LOGISTIC`."""

    name: str
    value: Function = field(repr=False)
    slope: Function = field(repr=False)
    curvature: Function = field(repr=False)

    def constants(self, bound: float, y: ArrayLike) -> tuple[float, float]:
        """The least ρ and greatest α with |φ′| ≤ ρ and φ″ ≥ α, for |z| ≤ bound and these labels."""
        ends, labels = (
            float(bound) * np.array([[-1], [1]]),
            np.asarray(y, dtype=float),
        )  # the extremes lie at ends
        return float(np.abs(self.slope(ends, labels)).max()), float(self.curvature(ends, labels).min())


def _square(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (z - y) ** 2 / 2


def _square_slope(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    return z - y


def _square_curvature(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.ones(np.broadcast(z, y).shape)


def _logistic(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, -y * z)


def _logistic_slope(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):  # an infinite denominator gives the right limit
        return -y / (1 + np.exp(y * z))


def _logistic_curvature(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _logistic_slope(z, y) * _logistic_slope(-z, y)


SQUARE = Loss("square", _square, _square_slope, _square_curvature)
LOGISTIC = Loss("logistic", _logistic, _logistic_slope, _logistic_curvature)


def sample(x: ArrayLike, y: ArrayLike, loss: Loss) -> tuple[np.ndarray, np.ndarray]:
    """The sample as float arrays, once it is known to suit the loss."""
    rows, labels = matrix("x", x), np.asarray(y, dtype=float)
    if not isinstance(loss, Loss):
        raise ValueError(f"loss is {loss!r}; give glm.SQUARE or glm.LOGISTIC.")
    if not rows.size:
        raise ValueError(f"x has shape {rows.shape}; give at least one row and one column.")
    if labels.shape != (len(rows),):
        raise ValueError(f"y has shape {labels.shape}; give one label for each of the {len(rows)} rows.")
    if not np.isfinite(labels).all():
        raise ValueError("y holds NaN or infinity; remove or fill those entries.")
    if loss == LOGISTIC and (wrong := labels[np.abs(labels) != 1]).size:
        raise ValueError(f"y holds {wrong[0]:g}; the logistic loss needs labels -1 and +1.")
    return rows, labels
