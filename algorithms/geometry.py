"""Two robust centres of a few points in ℝᵈ. Points are (..., k, d) and the centre is (..., d)."""

import numpy as np
from numpy.typing import ArrayLike

from rvtheory.algorithms._inputs import Array, finite

__all__ = ["geometric_median", "smallest_ball"]

# In units of the points' median spread: nearer than NEAR is the same place, and beyond FAR only
# a point's direction matters. Squares of both are well inside the range of a float.
NEAR, FAR = 1e-13, 1e50
ROUNDING = 1e-15  # of the centre, relative to its size


def smallest_ball(points: ArrayLike) -> Array:
    """The point whose ball must be smallest to hold more than half of the points; the first, in a tie."""
    x = finite("points", points, 2)
    k = x.shape[-2]
    distances = [np.hypot.reduce(x - x[..., [j], :], axis=-1, initial=0) for j in range(k)]
    best = np.sort(distances, axis=-1)[..., k // 2].argmin(axis=0)
    return np.take_along_axis(x, best[..., None, None], axis=-2)[..., 0, :]


def geometric_median(points: ArrayLike) -> Array:
    """A minimiser of the sum of distances to the points, counted with their multiplicity.

    It is unique unless the points are collinear and even in number: then this is the midpoint of the
    middle two. Accuracy is relative to the spread of the central half, however far the rest are.
    """
    x = finite("points", points, 2)
    centre = np.median(x, axis=-2, keepdims=True)
    reach = np.abs(x - centre).max(axis=-1, keepdims=True)
    spread = np.quantile(reach, 0.5, axis=-2, keepdims=True, method="lower")
    # With no spread, half of the points are at the centre, which is then a minimiser.
    x = (x - centre) / np.where(spread > 0, np.maximum(spread, reach / FAR), np.inf)
    level = NEAR + _ratio(ROUNDING * np.abs(centre).max(axis=-1, keepdims=True), spread)
    basis = np.linalg.qr(x.mT).Q  # the answer is in the points' span: at most k dimensions
    x = x @ basis
    y = np.zeros_like(x[..., :1, :])
    moving = np.ones(x.shape[:-2], dtype=bool)
    for _ in range(200):
        offsets = x[moving] - y[moving]
        slope = _norm(_ratio(offsets, _norm(offsets)).mean(axis=1, keepdims=True))
        move = _weiszfeld(offsets)
        move += _newton(offsets - move)
        move *= slope > level[moving]  # on a flat stretch, rounding alone would move the point
        y[moving] += move
        moving[moving] = _norm(move)[:, 0, 0] > NEAR
        if not moving.any():
            break
    return (centre + spread * (y @ basis.mT))[..., 0, :]


def _weiszfeld(x: Array) -> Array:
    """A step from the origin that never goes uphill.

    Each distance is bounded by a quadratic, as in Weiszfeld's iteration, except that to the nearest
    point. Keeping that kink lets the step land on a data point, or leave one.
    """
    nearest = np.take_along_axis(x, _norm(x).argmin(axis=1, keepdims=True), axis=1)
    same = _norm(x - nearest) < NEAR
    weights = ~same / np.maximum(_norm(x), NEAR)
    pull = weights.mT @ (x - nearest)
    surplus = np.maximum(_norm(pull) - same.sum(axis=1, keepdims=True), 0)
    return nearest + _ratio(surplus * pull, _norm(pull) * weights.sum(axis=1, keepdims=True))


def _newton(x: Array) -> Array:
    """Newton's step from the origin, at the best of many lengths; no step if none goes downhill.

    It is what crosses the long flat valley of nearly collinear points.
    """
    weights = 1 / np.maximum(_norm(x), NEAR)
    units = weights * x
    total = (1 + NEAR) * weights.sum(axis=1, keepdims=True)  # invertible even on a line
    hessian = total * np.eye(x.shape[-1]) - units.mT @ (weights * units)
    step = np.linalg.solve(hessian, units.sum(axis=1)[..., None]).mT
    steps = np.append(0, 0.25 ** np.arange(12))[:, None, None, None] * step / np.maximum(_norm(step), 1)
    # |x - s| - |x|, written so that nothing cancels
    rise = _ratio(np.vecdot(steps, steps - 2 * x)[..., None], _norm(x - steps) + _norm(x))
    return steps[rise.sum(axis=(2, 3)).argmin(axis=0), np.arange(len(x))]


def _norm(x: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i", x, x))[..., None]


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, np.inf)
