"""Compact convex parameter sets W, with their Euclidean projections."""

import functools
import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from rvtheory.algorithms._inputs import Array, finite, non_negative
from rvtheory.algorithms._layout import dot

__all__ = ["Ball", "Box"]

_TINY = 1e-290  # a smaller sum of squares may have lost digits to underflow


class Domain(Protocol):
    """What SGD needs of W. Any object with these two methods will do."""

    def project(self, w: ArrayLike) -> Array: ...

    def diameter(self, d: int) -> float: ...


@dataclass(frozen=True)
class Ball:
    """The points within `radius` of `centre`, a vector or one number for every coordinate."""

    radius: float
    centre: ArrayLike = 0

    def __post_init__(self) -> None:
        non_negative("radius", self.radius)
        finite("centre", self.centre)

    @functools.cached_property
    def _centre(self) -> Array | None:
        centre = np.asarray(self.centre, dtype=float)
        return centre if centre.ndim or centre else None

    @np.errstate(over="ignore")
    def project(self, w: ArrayLike) -> Array:
        """The nearest point to each w, (..., d). Points inside come back unchanged."""
        w, radius, centre = np.asarray(w, dtype=float), float(self.radius), self._centre
        offset = w if centre is None else w - centre
        squares = dot(offset, offset)
        if not squares.size or (largest := squares.flat[squares.argmax()]) + _TINY < radius * radius:
            return w
        norm = np.sqrt(squares)
        if not (squares.flat[squares.argmin()] >= _TINY and largest < np.inf):
            unsafe = (squares < _TINY) | (squares == np.inf)
            norm = np.where(unsafe, np.hypot.reduce(offset, axis=-1, initial=0), norm)
        nearest = radius * (offset / np.maximum(norm, 5e-324)[..., None])
        return np.where((norm <= radius)[..., None], w, nearest if centre is None else centre + nearest)

    def diameter(self, d: int) -> float:
        return 2 * float(self.radius)


@dataclass(frozen=True)
class Box:
    """The points with low ≤ w ≤ high; each limit is a vector or one number for every coordinate."""

    low: ArrayLike
    high: ArrayLike

    def __post_init__(self) -> None:
        if (finite("low", self.low) > finite("high", self.high)).any():
            raise ValueError(f"the box is empty: low={self.low!r} exceeds high={self.high!r}; swap them")

    def project(self, w: ArrayLike) -> Array:
        """The nearest point to each w, (..., d)."""
        return np.minimum(np.maximum(np.asarray(w, dtype=float), self.low), self.high)

    def diameter(self, d: int) -> float:
        return math.hypot(*np.broadcast_to(np.subtract(self.high, self.low, dtype=float), (d,)))
