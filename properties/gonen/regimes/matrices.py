"""The spectrum, changes of coordinates and ridge regression, against the normal equations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rvtheory.algorithms import glm
from rvtheory.properties.regimes import MANY_BLOCKS, TINY_DELTA, Arguments, Function, Regime
from rvtheory.properties.special_values import MATRIX, ONE, ZEROS

Rng = np.random.Generator


def invertible(r: Regime, rng: Rng) -> Any:
    """A d × d matrix that is neither symmetric nor far from orthogonal, up to its scale."""
    return r.stored(4 * np.eye(r.d) + rng.uniform(-2, 2, (r.d, r.d)) / r.d**0.5 + np.eye(r.d, k=1))


def _design(r: Regime, rng: Rng) -> Arguments:
    """From three columns on, the last one repeats the first. The rows grow, so that each of them counts."""
    x = r.stored(r.unit * rng.uniform(-2, 2, (r.n, r.d)) * np.linspace(1, 2, r.n)[:, None])
    if r.d > 2:
        x[:, -1] = x[:, 0]
    return {"x": x}


def _eigen(x: Any) -> tuple[Any, Any]:
    """XᵀX's non-zero eigenvalues and their vectors. These designs have none between 1e-13 and 1e-5."""
    values, vectors = np.linalg.eigh(x.T @ x)
    kept = values > 1e-9 * values[-1]
    return values[kept], vectors[:, kept]


def _whitened(x: Any) -> dict[str, Any]:
    z = np.asarray(x, dtype=float) @ glm.whitening(x)
    return {"the rank": z.shape[1], "the Gram matrix": z.T @ z}


def _white(_: Any, x: Any) -> dict[str, Any]:
    rank = len(_eigen(x)[0])
    return {"the rank": rank, "the Gram matrix": np.eye(rank)}


def _leverages(_: Any, x: Any) -> Any:
    values, vectors = _eigen(x)
    return (x @ vectors) ** 2 @ (1 / values)


def _preconditioner(_: Any, x: Any, delta: float) -> Any:
    vectors = _eigen(x)[1]
    return x.T @ x / len(x) + delta * (np.eye(x.shape[1]) - vectors @ vectors.T)


def _with_map(r: Regime, rng: Rng) -> Arguments:
    return _design(r, rng) | {"rows": invertible(r, rng), "t": invertible(r, rng)}


def _moved(change: Callable[..., Any], x: Any, rows: Any, t: Any) -> dict[str, Any]:
    x, domain = change(x, glm.Polytope(rows, 3), t)
    return {"x": x, "the domain's rows": domain.rows, "the bound": domain.bound}


def _mapped(_: Any, x: Any, rows: Any, t: Any) -> dict[str, Any]:
    return {"x": (t @ x.T).T, "the domain's rows": (t @ rows.T).T, "the bound": 3}


def _by_square(x: Any, domain: Any, t: Any) -> Any:
    """Precondition by P = S² for S = TTᵀ, so that P^(−1/2) is S⁻¹."""
    s = np.asarray(t, dtype=float) @ np.transpose(t)
    return glm.precondition(x, domain, s @ s)


def _with_labels(r: Regime, rng: Rng) -> Arguments:
    y = r.stored(r.unit * rng.standard_t(3, r.n))
    return _design(r, rng) | {"y": y, "penalty": r.unit**2 * 2.0 ** round(np.log2(r.n / 8))}


# name: (the loss, and φ, φ′ and φ″ in terms of prediction and label)
LOSSES: dict[str, tuple[glm.Loss, Callable[..., Any], Callable[..., Any], Callable[..., Any]]] = {
    "square": (glm.SQUARE, lambda p, y: (p - y) ** 2 / 2, lambda p, y: p - y, lambda p, y: 1 + 0 * (p - y)),
    "logistic": (
        glm.LOGISTIC,
        lambda p, y: np.maximum(-y * p, 0) + np.log1p(np.exp(-abs(p))),
        lambda p, y: (np.tanh(p / 2) - y) / 2,
        lambda p, y: np.exp(-abs(p)) / (1 + np.exp(-abs(p))) ** 2 + 0 * y,
    ),
}


def _loss(name: str) -> Function:
    loss, value, slope, curvature = LOSSES[name]

    def draw(r: Regime, rng: Rng) -> Arguments:
        y = r.unit * rng.normal(size=r.n) if name == "square" else rng.choice([-1, 1], r.n)
        p = r.unit * rng.standard_t(1, r.n)
        p[0] = 0  # the curvature is compared at the scale of its largest value
        return {"p": r.stored(p), "y": r.stored(y), "bound": 3.0}

    def call(p: Any, y: Any, bound: float) -> dict[str, Any]:
        rho, alpha = loss.constants(bound, y)
        p, y = np.asarray(p, dtype=float), np.asarray(y, dtype=float)  # φ and its derivatives take floats
        return {
            "φ": loss.value(p, y),
            "φ′": loss.slope(p, y),
            "φ″": loss.curvature(p, y),
            "ρ": rho,
            "α": alpha,
        }

    def expect(_: Any, p: Any, y: Any, bound: float) -> dict[str, Any]:
        grid = np.linspace(-bound, bound, 5)[:, None]
        constants = {"ρ": np.abs(slope(grid, y)).max(), "α": curvature(grid, y).min()}
        return {"φ": value(p, y), "φ′": slope(p, y), "φ″": curvature(p, y), **constants}

    return Function(f"{name} loss", draw, call, expect)


_of_x = partial(Function, data="x", most={"d": 131}, skips=(MANY_BLOCKS, TINY_DELTA))
FUNCTIONS = [
    *map(_loss, LOSSES),
    _of_x("rank", _design, glm.rank, lambda _, x: len(_eigen(x)[0])),
    _of_x("whitening", _design, _whitened, _white),
    _of_x("leverages", _design, glm.leverages, _leverages),
    _of_x("condition_number", _design, glm.condition_number, lambda _, x: (x * x).sum() / _eigen(x)[0][0]),
    _of_x(
        "optimal_preconditioner",
        lambda r, rng: _design(r, rng) | {"delta": r.unit**2 / 4},
        glm.optimal_preconditioner,
        _preconditioner,
        special={"delta": ONE},
    ),
    _of_x(
        "transform", _with_map, partial(_moved, glm.transform), _mapped, special={"t": MATRIX, "rows": MATRIX}
    ),
    _of_x(
        "precondition",
        _with_map,
        partial(_moved, _by_square),
        lambda _, x, rows, t: _mapped(_, x, rows, np.linalg.inv(t @ t.T)),
        special={"t": MATRIX},
    ),
    _of_x(
        "ridge",
        _with_labels,
        glm.ridge,
        lambda _, x, y, penalty: np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), y @ x),
        special={"y": ZEROS, "penalty": ONE},
    ),
]
