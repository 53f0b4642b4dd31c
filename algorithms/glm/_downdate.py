"""Many removals from one fit: each lowers the Hessian by a matrix of rank one."""

import numpy as np

from rvtheory.algorithms.glm._domain import Domain
from rvtheory.algorithms.glm._gradient import CELLS, Gradient
from rvtheory.algorithms.glm._losses import SQUARE, Loss
from rvtheory.algorithms.glm._newton import Fit

__all__ = ["LEVERAGE", "downdate", "downdate_least_squares"]

LEVERAGE = 0.5  # a downdate divides by 1 − h; fewer than 2 × rank points have h above this
REACH = 4  # twice the most that 1 / (1 − h) can be
STEPS = 15
ACCURACY = 1e-12  # of the last step, in root-mean-square prediction relative to the labels


def downdate_least_squares(z: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unconstrained fit and its removals, in closed form for z with orthonormal columns.

    Rows of high leverage are left NaN.
    """
    v, h = y @ z, np.vecdot(z, z)
    return v, v - z * ((y - z @ v) / np.where(h <= LEVERAGE, 1 - h, np.nan))[:, None]


def downdate(fit: Fit, y: np.ndarray, loss: Loss, domain: Domain) -> np.ndarray:
    """The minimiser without each point, by Newton steps that keep the downdated Hessian of the fit.

    One step is exact for the square loss at full rank. Rows of high leverage, and rows whose steps do not
    settle within their reach, are left NaN.
    """
    z, start = fit.z, np.linalg.solve(fit.basis, fit.v)
    fitted, seen = z @ start, z.any(axis=0)
    slopes, curvatures = loss.slope(fitted, y), loss.curvature(fitted, y)
    total, roots = slopes @ z, np.sqrt(curvatures)[:, None] * z
    accuracy = ACCURACY * np.abs(y).max() * np.sqrt(curvatures.sum())
    exact = loss == SQUARE and seen.all()
    gradient_after = Gradient(z, fitted, y, loss, tolerance=accuracy * (1 - LEVERAGE))

    def settle(points: np.ndarray, near: Domain) -> np.ndarray:
        settled, live = np.full((len(points), len(start)), np.nan), np.arange(len(points))
        u, gradient = start, total - slopes[points, None] * z[points]
        for _ in range(STEPS):
            q = roots[points[live]]
            new = near._minimise(fit.basis, u - q * np.vecdot(q, u)[:, None] - gradient, q, fit.faces)[0]
            done = exact | (np.linalg.norm((new - u)[:, seen], axis=1) <= accuracy)
            settled[live[done]] = new[done]
            live, u = live[~done], new[~done]
            if not live.size:
                break
            own = points[live]
            gradient = gradient_after(u - start) - loss.slope(np.vecdot(z[own], u), y[own])[:, None] * z[own]
        return settled

    # A first step is at most |slope|·‖z‖ / (1 − h), about 1/n in a prediction, so few constraints can
    # bind. The removals go from the furthest to the nearest, while the domain sheds those out of reach.
    reach = REACH * np.abs(slopes) * np.linalg.norm(z, axis=1) + 1e6 * accuracy
    waiting = np.flatnonzero(np.vecdot(roots, roots) <= LEVERAGE)
    waiting = waiting[np.argsort(-reach[waiting], kind="stable")]
    without, near = np.full(z.shape, np.nan), domain
    while waiting.size:
        radius = reach[waiting[0]]
        near = near._near(fit.basis, start, radius)
        points, waiting = np.split(waiting, [max(64, CELLS // max(near._cost, 1))])
        u = settle(points, near)
        valid = np.linalg.norm(u - start, axis=1) <= radius
        without[points[valid]] = u[valid] @ fit.basis.T
    if fit.null.size:
        for i in np.flatnonzero(np.isfinite(without).all(axis=1)):
            without[i] = domain._shortest(without[i], fit.null)
    return without
