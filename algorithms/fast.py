"""Compiled `catoni` and `rv_sgd`: the `fast` extra. They agree with the NumPy code up to rounding.

The kernels cover the common case only. Whatever they cannot do goes to the NumPy code.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rvtheory.algorithms import descent, robust_sgd, validators
from rvtheory.algorithms._inputs import Array, count, finite, floats
from rvtheory.algorithms.domains import Ball
from rvtheory.algorithms.losses import SQUARE, Loss

try:
    import numba
except ImportError as error:
    raise ImportError("the numba backend needs numba, which is in the extra rvtheory[fast]") from error

__all__ = ["catoni", "rv_sgd"]

_LANES, _RUN = 64, 1024


def compiled(function: Callable[..., Any]) -> Any:
    """Sums may be reordered; NaN and infinity keep their meaning, since they signal the fallback."""
    jit = functools.partial(numba.njit, function, error_model="numpy", fastmath={"reassoc", "contract"})
    try:
        return jit(cache=True)
    except RuntimeError:  # numba found no folder that it can write to
        return jit()


def catoni(x: ArrayLike, *, sigma: ArrayLike | str, delta: float, psi: str = "widest") -> Array:
    """`rvtheory.algorithms.catoni`, compiled for the widest ψ."""
    if psi != "widest" or isinstance(sigma, str):
        return validators.catoni(x, sigma=sigma, delta=delta, psi=psi)
    x = floats("x", x, 1)
    sigma = validators.deviation(x, sigma)
    s = validators.catoni_scale(x.shape[-1], sigma, delta)
    theta = _roots(np.ascontiguousarray(x).reshape(-1, x.shape[-1]), np.ravel(s)).reshape(x.shape[:-1])
    if (hard := np.isnan(theta)).any():
        theta[hard] = validators.catoni(finite("x", x)[hard], sigma=sigma[hard], delta=delta)
    return theta[()]


@functools.wraps(robust_sgd.rv_sgd, assigned=())
def rv_sgd(z: ArrayLike, **options: Any) -> Array:
    """`rvtheory.algorithms.rv_sgd`, compiled for the square loss on a ball or with no domain."""
    if options.get("valid", validators.catoni) is validators.catoni:
        options["valid"] = catoni
    domain = options.get("domain")
    ball = domain is None or (type(domain) is Ball and np.ndim(domain.centre) <= 1)
    if options.get("loss") is SQUARE and ball and options.get("learner", descent.sgd) is descent.sgd:
        options |= {"loss": _Square(SQUARE.value, SQUARE.gradient), "learner": _sgd}
    return robust_sgd.rv_sgd(z, **options)


class _Square(Loss):
    def check(self, z: Array, d: int) -> None:
        SQUARE.check(z, d)

    def table(self, w: Array, z: Array) -> Array:
        table = np.empty((*w.shape[:-1], z.shape[-2]))
        batch = w.shape[:-2]
        _losses(np.ascontiguousarray(_flat(w, batch)), _flat(z, batch), table.reshape(-1, *table.shape[-2:]))
        return table if np.isfinite(table).all() else SQUARE.table(w, z)


def _sgd(
    z: Array, *, w0: Array, domain: Any, step: float, average: bool, passes: int, rng: Any, **_: Any
) -> Array:
    z, passes, (m, d) = np.asarray(z), count("passes", passes), (z.shape[-2], w0.shape[-1])
    radius, centre = (math.inf, 0) if domain is None else (float(domain.radius), domain.centre)
    w, total, centre = np.array(w0, order="C").reshape(-1, d), np.zeros(w0.shape), np.full(d, centre, float)
    rows, state, order = _flat(z, w0.shape[:-1]), rng.bit_generator.state, np.arange(m)
    for lap in range(passes):
        if lap:
            order = descent.shuffled(z.shape[:-1], rng)
        orders = _flat(order[..., None], w0.shape[:-1])
        _descend(rows, orders, w, total.reshape(-1, d), step, centre, radius)
    if radius > 1e-140 and np.isfinite(total).all():
        return total / (passes * m) if average else w.reshape(w0.shape)
    rng.bit_generator.state = state
    return descent.sgd(
        z, w0=w0, loss=SQUARE, domain=domain, step=step, average=average, passes=passes, rng=rng
    )


def _flat(a: np.ndarray, batch: tuple[int, ...]) -> Array:
    """Matrices, broadcast to the batch and put along one axis."""
    return np.broadcast_to(a, (*batch, *a.shape[-2:])).reshape(-1, *a.shape[-2:])


@compiled
def _descend(
    z: Array, order: Array, ws: Array, totals: Array, step: float, centre: Array, radius: float
) -> None:
    """One pass of eq. (4), in place. A norm that overflows leaves NaN."""
    m, d = z.shape[1], ws.shape[1]
    for b in range(len(z)):
        rows, w, total = np.ascontiguousarray(z[b]), ws[b].copy(), np.zeros(d)
        prediction = np.sum(w * rows[order[b, 0, 0], :d])
        for t in range(m):
            # One sweep adds up the last iterate, steps, and predicts the next row while it loads.
            row, following, counted = order[b, t, 0], order[b, min(t + 1, m - 1), 0], min(t, 1)
            slope, prediction, squares = step * (prediction - rows[row, d]), 0.0, 0.0
            for i in range(d):
                total[i] += counted * w[i]
                moved = w[i] - slope * rows[row, i]
                squares += (moved - centre[i]) ** 2
                prediction += moved * rows[following, i]
                w[i] = moved
            if squares >= radius * radius:
                shrink, prediction = radius / math.sqrt(squares) if squares < math.inf else math.nan, 0.0
                for i in range(d):
                    w[i] = centre[i] + shrink * (w[i] - centre[i])
                    prediction += w[i] * rows[following, i]
        for i in range(d):
            ws[b, i], totals[b, i] = w[i], totals[b, i] + total[i] + w[i]


@compiled
def _losses(w: Array, z: Array, table: Array) -> None:
    """The square losses, four rows by two candidates at a time so that each number read is reused."""
    k, d, n = w.shape[1], w.shape[2], z.shape[1]
    for b in range(len(z)):
        x, out = np.ascontiguousarray(z[b]), table[b]
        for t in range(0, n, 4):
            p, q, r, s = t, min(t + 1, n - 1), min(t + 2, n - 1), min(t + 3, n - 1)
            for j in range(0, k, 2):
                h = min(j + 1, k - 1)
                jp, jq, jr, js = hp, hq, hr, hs = -x[p, d], -x[q, d], -x[r, d], -x[s, d]
                for i in range(d):
                    u, v = w[b, j, i], w[b, h, i]
                    jp, jq, jr, js = jp + u * x[p, i], jq + u * x[q, i], jr + u * x[r, i], js + u * x[s, i]
                    hp, hq, hr, hs = hp + v * x[p, i], hq + v * x[q, i], hr + v * x[r, i], hs + v * x[s, i]
                out[j, p], out[j, q], out[j, r], out[j, s] = jp**2 / 2, jq**2 / 2, jr**2 / 2, js**2 / 2
                out[h, p], out[h, q], out[h, r], out[h, s] = hp**2 / 2, hq**2 / 2, hr**2 / 2, hs**2 / 2


@compiled
def _roots(x: Array, scales: Array) -> Array:
    """Newton's method from the mean, with the NumPy solver's stopping rule; NaN where it is not met."""
    n, roots, lanes = x.shape[1], np.full(len(x), np.nan), np.empty((3, _LANES))
    for b in range(len(x)):
        row, s, theta = x[b], scales[b], 0.0
        for i in range(n):
            theta += row[i]
        theta /= n
        for _ in range(10):
            total = slope = 0.0
            for i in range(0, n, _RUN):
                more, steeper = _widest(row[i : i + _RUN], theta, 1 / s, lanes)
                total, slope = total + more, slope + steeper
            h = total / slope
            if not (math.isfinite(h) and s < 1e290 and abs(total) + abs(theta) / s > 1e-250):
                break  # overflow, or underflow that could matter
            theta += s * h
            if n * h * h <= 2.0**-52 * slope:
                roots[b] = theta
                break
    return roots


@compiled
def _widest(x: Array, theta: float, rate: float, lanes: Array) -> tuple[float, float]:
    """Σψ and Σψ′, with two logarithms: of the products of 1 + |u| + u²/2 above θ, and below it.

    A product is held less 1, which keeps the digits of a small u. If it overflows, Σψ is not finite.
    """
    lanes[:] = 0
    for start in range(0, len(x), _LANES):
        part = x[start : start + _LANES]
        for j in range(len(part)):
            u = (part[j] - theta) * rate
            rise = abs(u) + 0.5 * u * u
            up, down = (rise, 0.0) if u > 0 else (0.0, rise)
            lanes[0, j] += up * (1 + lanes[0, j])
            lanes[1, j] += down * (1 + lanes[1, j])
            lanes[2, j] += (1 + abs(u)) / (1 + rise)
    above = below = slope = 0.0
    for j in range(_LANES):
        above = above * (1 + lanes[0, j]) + lanes[0, j]
        below = below * (1 + lanes[1, j]) + lanes[1, j]
        slope += lanes[2, j]
    return math.log1p(above) - math.log1p(below), slope
