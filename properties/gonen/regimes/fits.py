"""ERM, leave-one-out and SGD. A minimiser is the one point that a projected gradient step leaves in place.

The domains are balls and boxes in the coordinates u = rows @ w, where the data are well conditioned. So the
step is simple there, and moves a wrong answer by a fair share of its error.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rvtheory.algorithms import glm
from rvtheory.properties.gonen.regimes.matrices import LOSSES, Rng, invertible
from rvtheory.properties.regimes import LARGE, MANY_BLOCKS, TINY_DELTA, Arguments, Function, Regime
from rvtheory.properties.special_values import MATRIX, ONE, ZEROS

# name: (the domain for rows and a bound, its projection in the coordinates u)
SHAPES: dict[str, tuple[Callable[..., Any], Callable[[Any, float], Any]]] = {
    "no domain": (lambda *_: None, lambda u, _: u),
    "an ellipsoid": (glm.Ellipsoid, lambda u, b: u / np.maximum(1, np.sqrt(np.vecdot(u, u))[..., None] / b)),
    "a box": (glm.Polytope, lambda u, b: u.clip(-b, b)),
}
_NO_LEVEL = (MANY_BLOCKS, TINY_DELTA)  # nothing here has a k or a δ
SLACK = 1e-7  # a polytope's face may be overstepped by 1e-8 of the bound


def _problem(loss: str, shape: str, r: Regime, rng: Rng) -> Arguments:
    """The bound binds; a box's binds in some coordinates. One row has high leverage.

    Without a domain, 2d rows come twice with opposite signs, so that no removal separates the classes.
    """
    r = replace(r, n=max(r.n, 6 * r.d))
    rows, g = invertible(r, rng), r.stored(rng.uniform(-2, 2, (r.n, r.d)))
    y = g[:, ::2].sum(axis=1) / r.d**0.5 + rng.standard_t(3, r.n)
    unit = r.unit if loss == "square" else 1.0
    y = r.stored(unit * y if loss == "square" else np.where(y > 0, 1, -1))
    if loss == "square":
        g[r.n // 2] *= round((2 * r.n / r.d) ** 0.5)
    elif shape == "no domain":
        g[: 2 * r.d], y[: 2 * r.d] = g[-2 * r.d :], -y[-2 * r.d :]
    bound = unit * (0.25 if shape == "an ellipsoid" else 2.0 ** -round(1 + np.log2(r.d) / 2))
    return {"x": r.stored(g @ rows), "y": y, "rows": rows, "bound": bound}


def _special(loss: str, shape: str) -> dict[str, Any]:
    labels = {"y": ZEROS} if loss == "square" else {}
    return labels if shape == "no domain" else labels | {"rows": MATRIX, "bound": ONE}


def _stepped(loss: str, shape: str, w: Any, removed: Any, x: Any, y: Any, rows: Any, bound: float) -> Any:
    """Each w after a step on the loss of all rows, or of all but the one that `removed` names for it."""
    inverse, slope = np.linalg.inv(rows), LOSSES[loss][2]
    g, u = x @ inverse, w @ rows.T
    gram = g.T @ g
    gradient = u @ gram - y @ g if loss == "square" else slope(u @ g.T, y) @ g
    if removed is not None:
        gradient -= slope(np.vecdot(u, g[removed]), y[removed])[:, None] * g[removed]
    step = len(rows) / np.trace(gram) * (1 if loss == "square" else 4)
    return SHAPES[shape][1](u - step * gradient, bound) @ inverse.T


def _solve(solver: Any, loss: str, shape: str, x: Any, y: Any, rows: Any, bound: float, **more: Any) -> Any:
    return solver(x, y, loss=LOSSES[loss][0], domain=SHAPES[shape][0](rows, bound), **more)


def _checked_rows(n: int, most: int) -> Any:
    """Every row; or the first, the last and others evenly between, where each costs a pass over the data."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(int)


def _fits(x: Any, y: Any, most: int, **options: Any) -> dict[str, Any]:
    fits = glm.leave_one_out(x, y, **options)
    kept = LOSSES[options.get("loss", glm.SQUARE).name][1](x @ fits.w, np.asarray(y, dtype=float))
    found = {"ŵ": fits.w, "ŵᵢ": fits.without, "the checked ŵᵢ": fits.without[_checked_rows(len(y), most)]}
    return found | {"ℓᵢ(ŵ) + Δᵢ": kept + fits.terms, "the training loss + Δ": kept.mean() + fits.average}


def _rises(loss: str, answer: dict[str, Any], x: Any, y: Any) -> dict[str, Any]:
    """Δᵢ and Δ, each with the training loss added: their rounding is that of the losses, even at Δ = 0."""
    left_out = LOSSES[loss][1](np.vecdot(x, answer["ŵᵢ"]), y)
    return {"ℓᵢ(ŵ) + Δᵢ": left_out, "the training loss + Δ": left_out.mean()}


def _erm(loss: str, shape: str) -> Function:
    return Function(
        f"erm, {loss} loss, {shape}",
        partial(_problem, loss, shape),
        partial(_solve, glm.erm, loss, shape),
        lambda w, **problem: _stepped(loss, shape, w, None, **problem),
        data="x",
        special=_special(loss, shape),
        most={"n": 21_001, "d": 101},
        skips=_NO_LEVEL,
        tolerance=SLACK if shape == "a box" else 1e-9,  # the size of Newton's last step
    )


def _leave_one_out(loss: str, shape: str, n: int, d: int, *skips: Regime) -> Function:
    most = n if loss == "square" else 211

    def expect(answer: dict[str, Any], **problem: Any) -> dict[str, Any]:
        step: Any = partial(_stepped, loss, shape, **problem)
        removed = _checked_rows(len(problem["y"]), most)
        fits = {"ŵ": step(answer["ŵ"], None), "the checked ŵᵢ": step(answer["the checked ŵᵢ"], removed)}
        return fits | _rises(loss, answer, problem["x"], problem["y"])

    return Function(
        f"leave_one_out, {loss} loss, {shape}",
        partial(_problem, loss, shape),
        partial(_solve, _fits, loss, shape, most=most),
        expect,
        data="y",
        special=_special(loss, shape) if loss == "square" else {},
        most={"n": n, "d": d},
        skips=(*_NO_LEVEL, *skips),
        tolerance=SLACK if shape == "a box" else 1e-9,
    )


def _on_own_rows(x: Any, y: Any, bound: float, **_: Any) -> dict[str, Any]:
    """The domain of the paper's Example 1, with a face for every row of the data."""
    return _fits(x, y, 13, domain=glm.Polytope(x, bound))


def _by_projection(answer: dict[str, Any], x: Any, y: Any, bound: float, **_: Any) -> dict[str, Any]:
    """Least squares on a polytope is a projection, whose dual is non-negative least squares."""
    from scipy.optimize import nnls

    def fit(kept: Any) -> Any:
        root = np.linalg.inv(np.linalg.cholesky(x[kept].T @ x[kept])).T
        centre, faces = y[kept] @ x[kept] @ root / bound, np.vstack([x, -x]) @ root
        size = np.linalg.norm(centre)
        system, target = np.vstack([-faces.T, (faces @ centre - 1) / size]), np.eye(len(root) + 1)[-1]
        residual = system @ nnls(system, target, maxiter=10 * len(faces))[0] - target
        return bound * root @ (centre - size * residual[:-1] / residual[-1])

    everyone = np.arange(len(y))
    without = [fit(everyone != i) for i in _checked_rows(len(y), 13)]
    return {"ŵ": fit(everyone), "the checked ŵᵢ": without} | _rises("square", answer, x, y)


def _stability(x: Any, y: Any, **_: Any) -> dict[str, Any]:
    """By ERM, on all points and on some; and by a learner that predicts the mean label."""
    return {
        "Δ": glm.average_stability(x, y),
        "Δ on every third point": glm.average_stability(x, y, points=range(0, len(y), 3)),
        "the mean's Δ": glm.average_stability(x, y, learner=lambda _, y: lambda x: np.full(len(x), y.mean())),
    }


def _by_residuals(_: Any, x: Any, y: Any, **__: Any) -> dict[str, Any]:
    """Leaving a point out of least squares divides its residual by 1 − h."""
    q = np.linalg.qr(x).Q
    terms = (y - q @ (y @ q)) ** 2 / 2 * ((1 - np.vecdot(q, q)) ** -2 - 1)
    of_mean = y.var() / 2 * ((1 - 1 / len(y)) ** -2 - 1)
    return {"Δ": terms.mean(), "Δ on every third point": terms[::3].mean(), "the mean's Δ": of_mean}


def _sgd(loss: str, shape: str, n: int) -> Function:
    def draw(r: Regime, rng: Rng) -> Arguments:
        problem = _problem(loss, shape, r, rng)
        longest = np.vecdot(problem["x"], problem["x"]).max() if shape == "no domain" else 4 * r.d
        step = 2.0 ** -np.ceil(np.log2(longest))  # stable, and long enough to keep meeting the boundary
        return problem | {"step": float(step), "order": rng.integers(r.n, size=(*r.batch, r.n))}

    def call(order: Any, **problem: Any) -> Any:
        return _solve(glm.sgd, loss, shape, **problem, order=np.asarray(order, dtype=int))

    def expect(_: Any, x: Any, y: Any, rows: Any, bound: float, step: float, order: Any) -> Any:
        inverse = np.eye(len(rows)) if shape == "no domain" else np.linalg.inv(rows)
        g, u = x @ inverse, np.zeros((*order.shape[:-1], len(rows)))
        for i in np.moveaxis(order, -1, 0):
            u = SHAPES[shape][1](
                u - step * LOSSES[loss][2](np.vecdot(u, g[i]), y[i])[..., None] * g[i], bound
            )
        return u @ inverse.T

    name, most = f"sgd, {loss} loss, {shape}", {"n": n, "d": 101}
    return Function(
        name,
        draw,
        call,
        expect,
        each=("order",),
        data="x",
        special=_special(loss, shape) | {"order": ZEROS},
        most=most,
        skips=_NO_LEVEL,
    )


FUNCTIONS = [
    _erm("square", "a box"),
    _erm("logistic", "no domain"),
    _erm("logistic", "an ellipsoid"),
    _leave_one_out("square", "no domain", 140_009, 101),
    _leave_one_out("square", "an ellipsoid", 21_001, 101),
    _leave_one_out("square", "a box", 5003, 33),
    _leave_one_out("logistic", "no domain", 2503, 33, LARGE),
    _leave_one_out("logistic", "an ellipsoid", 2503, 9, LARGE),
    _leave_one_out("logistic", "a box", 2503, 4, LARGE),
    Function(
        "leave_one_out, a face for each row",
        partial(_problem, "square", "an ellipsoid"),
        _on_own_rows,
        _by_projection,
        most={"n": 2503, "d": 4},
        tolerance=SLACK,
    ),
    Function(
        "average_stability",
        partial(_problem, "square", "no domain"),
        _stability,
        _by_residuals,
        data="y",
        most={"n": 1103, "d": 19},
        skips=(*_NO_LEVEL, LARGE),
    ),
    _sgd("logistic", "an ellipsoid", 1103),
    _sgd("square", "no domain", 307),
]
