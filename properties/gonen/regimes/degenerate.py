"""Large designs that are ill conditioned, or that lose rank, against LAPACK's least squares."""

from functools import partial
from typing import Any

import numpy as np

from rvtheory.algorithms import glm
from rvtheory.properties.gonen.regimes.matrices import Rng
from rvtheory.properties.regimes import LARGE, MANY_BLOCKS, TINY_DELTA, Arguments, Function, Regime

PENALTY = 1e-12  # about the square of the least singular value


def _sample(r: Regime, rng: Rng) -> Arguments:
    n = max(r.n, 4 * r.d)
    return {"g": r.stored(rng.uniform(-2, 2, (n, r.d))), "y": r.stored(r.unit * rng.standard_t(3, n))}


def _squashed(g: Any) -> Any:
    """The same span, with singular values from 1 down to 1e-6 along no axis: XᵀX loses 12 digits."""
    n, d = np.shape(g)
    mirror = np.eye(d) - 2 * np.outer(*[np.arange(1, d + 1)] * 2) / (np.arange(1, d + 1) ** 2).sum()
    return np.asarray(g, dtype=float) * np.geomspace(1, 1e-6, d) / n**0.5 @ mirror


def _ill_conditioned(g: Any, y: Any) -> dict[str, Any]:
    x = _squashed(g)
    fits = {"ERM's predictions": x @ glm.erm(x, y), "ridge's": x @ glm.ridge(x, y, penalty=PENALTY)}
    return fits | {"rank": glm.rank(x), "leverages": glm.leverages(x), "κ": glm.condition_number(x)}


def _by_factoring(_: Any, g: Any, y: Any) -> dict[str, Any]:
    x, q = _squashed(g), np.linalg.qr(g).Q
    (n, d), values = x.shape, np.linalg.svd(x, compute_uv=False)
    padded = np.linalg.qr(np.vstack([x, PENALTY**0.5 * np.eye(d)])).Q[:n]
    fits = {"ERM's predictions": q @ (y @ q), "ridge's": padded @ (y @ padded)}
    return fits | {"rank": d, "leverages": np.vecdot(q, q), "κ": (values**2).sum() / values[-1] ** 2}


def _deficient(g: Any) -> tuple[Any, list[int]]:
    """A repeated column, and one that only the last row has; and the removals to check."""
    g = np.asarray(g, dtype=float)
    n = len(g)
    return np.column_stack([g, 2 * g[:, 0], np.arange(n) == n - 1]), [0, n // 2, n - 2, n - 1]


def _ties(shape: Any, g: Any, y: Any) -> Any:
    """The bound is slack, so the domain only breaks ties: by the Euclidean norm."""
    x, removed = _deficient(g)
    fits = glm.leave_one_out(x, y, domain=shape(np.eye(x.shape[1]), 100 * float(np.abs(y).max())))
    return np.vstack([fits.w, fits.without[removed]])


def _shortest(_: Any, g: Any, y: Any) -> Any:
    x, removed = _deficient(g)
    everyone = np.arange(len(y))
    return [np.linalg.lstsq(x[everyone != i], y[everyone != i], rcond=1e-10)[0] for i in [-1, *removed]]


_hard = partial(Function, skips=(MANY_BLOCKS, TINY_DELTA, LARGE), tolerance=1e-7)  # 1e6 × rounding, with room
FUNCTIONS = [
    _hard("an ill-conditioned design", _sample, _ill_conditioned, _by_factoring, most={"n": 21_001, "d": 67}),
    *(
        _hard(
            f"leave_one_out, lost rank, {name}",
            _sample,
            partial(_ties, shape),
            _shortest,
            most={"n": n, "d": 9},
        )
        for name, shape, n in (("an ellipsoid", glm.Ellipsoid, 2503), ("a box", glm.Polytope, 613))
    ),
]
