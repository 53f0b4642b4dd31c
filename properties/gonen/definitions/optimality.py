"""The solvers against the optimality conditions, written out here from the losses' definitions."""

from functools import partial

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems.samples import (
    PAPER,
    TALL,
    Data,
    Problem,
    build,
    data,
    erm,
    gaussian,
    small,
)

SOURCE = f"the ERM of {PAPER}, section 2, in our reconstruction, with our tie-break"
definition = partial(rv.for_all, category="definition", source=SOURCE)
ACCURACY = 1e-9  # the solvers stop at steps of this size, and a residual is relative to the terms in it
TIGHT = 2e-8  # twice the share of the bound by which a solver may overstep a constraint
PUSHED = data([[1, 0]] * 4, [1.5, 1.6, 1.7, 2], rows=[[1, 1], [0, 1], [0, 1]])
FAR = data([[1]] * 6 + [[1e4]], [1, 1, -1] * 2 + [1], loss="logistic", shape="free")
OVERSHOOT = data([[10, 10], [0, -1], [100, -100], [-1, 100]] * 2, [1] * 8, loss="logistic", shape="free")


def _gap(target: np.ndarray, generators: np.ndarray) -> float:
    """The distance from `target` to the cone of these rows."""
    from scipy.optimize import nnls

    return float(nnls(np.vstack([generators, 0 * target]).T, target)[1])


def _certify(problem: Problem, w: np.ndarray, kept: np.ndarray, who: str) -> None:
    x, y, domain = problem.x[kept], problem.y[kept], problem.domain
    rows, bound = (domain.rows, domain.bound) if domain else (problem.x, np.inf)
    image = rows @ w
    if isinstance(domain, glm.Polytope):
        sizes, normals = np.abs(image), np.sign(image)[:, None] * rows
    else:
        sizes, normals = np.linalg.norm([image], axis=1), np.array([image @ rows])
    assert sizes.max() <= bound * (1 + TIGHT), f"{who} lies outside W"
    normals = normals[sizes >= bound * (1 - TIGHT)]
    slopes = x @ w - y if problem.loss.name == "square" else -y * np.exp(-np.logaddexp(0, y * (x @ w)))
    scale = (np.abs(slopes).sum() + np.abs(problem.y).max()) * np.abs(problem.x).max()
    assert _gap(-slopes @ x, normals) <= ACCURACY * scale, f"{who} is not a minimiser"
    # Among minimisers the predictions are fixed, so the data's rows may push either way.
    span = np.linalg.svd(x, full_matrices=False)[2][: np.linalg.matrix_rank(x) if x.size else 0]
    normals = normals - normals @ span.T @ span
    pushing = (
        normals[np.linalg.norm(normals, axis=1) > ACCURACY] if isinstance(domain, glm.Polytope) else x[:0]
    )
    pull, scale = image @ rows, (np.abs(image).sum() + np.abs(problem.y).max()) * np.abs(rows).max()
    assert _gap(pull @ span.T @ span - pull, pushing) <= ACCURACY * scale, (
        f"{who} is not the shortest minimiser"
    )


@definition(
    name="gonen.erm.optimality",
    examples=40,
    instances=[
        rv.Instance("polytope", problem=small(["polytope"], d=4)),
        rv.Instance("ellipsoid", problem=small(["ellipsoid"], d=4)),
        rv.Instance("free", problem=small(["free"], d=4)),
        rv.Instance("tall", problem=TALL),
        rv.Instance("free-logistic", derive=lambda: {"problem": gaussian(0, 70, 3, "logistic", "free")}),
        rv.Instance("pushed", problem=PUSHED, note="a face holds the weights off the data's span"),
        rv.Instance("far-point", problem=FAR, note="short Newton steps never arrive here"),
        rv.Instance("overshoot", problem=OVERSHOOT, note="full Newton steps diverge here"),
    ],
)
def optimality(problem: Data) -> None:
    """ŵ and every ŵᵢ are the shortest minimisers in W of their empirical risk, and Δᵢ follows from them."""
    built = build(problem)
    x, y, fits, everyone = built.x, built.y, built.solve(), np.arange(len(built.y))
    _certify(built, erm(x, y, loss=built.loss, domain=built.domain), everyone, "the result of erm")
    _certify(built, fits.w, everyone, "ŵ")
    for i in everyone:
        _certify(built, fits.without[i], everyone != i, f"the fit without row {i}")
    z = np.array([np.vecdot(x, fits.without), x @ fits.w])
    out, kept = (z - y) ** 2 / 2 if built.loss.name == "square" else np.logaddexp(0, -y * z)
    assert np.allclose(fits.terms, out - kept, rtol=ACCURACY, atol=ACCURACY), "Δᵢ is not the rise in loss i"
    assert np.isclose(fits.average, fits.terms.sum() / len(y)), "Δ is not the mean of the Δᵢ"


def _tall(kind: str, shape: str, collinear: bool) -> Data:
    """For the square loss: labels far from 1 in size and, at full rank, a row alone in its direction."""
    problem = gaussian(0, 150, 4, kind, shape, collinear)
    unit = (1e-12 if collinear else 1e6) if kind == "square" else 1
    alone = kind == "square" and not collinear
    if alone:
        problem["x"][:, -1] = np.eye(150)[0]
    return {
        "problem": {**problem, "y": unit * problem["y"], "bound": unit * problem["bound"]},
        "alone": int(alone),
    }


@definition(
    name="gonen.erm.downdates",
    instances=[
        rv.Instance(
            f"{kind}-{shape}{'-collinear' * collinear}",
            derive=_tall,
            kind=kind,
            shape=shape,
            collinear=collinear,
        )
        for kind in ("square", "logistic")
        for shape, collinear in (
            ("free", False),
            ("ellipsoid", False),
            ("polytope", False),
            ("polytope", True),
        )
    ],
)
def downdates(problem: Data, alone: int) -> None:
    """On tall data only a row of high leverage is solved afresh, and the downdates equal cold refits."""
    built = build(problem)
    x, y, fits, points = built.x, built.y, built.solve(), [1, 63, 64, 65, 149]
    assert fits.refits == alone, f"{fits.refits} removals were solved afresh, not {alone}"

    def cold(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return erm(x, y, loss=built.loss, domain=built.domain)

    for i in points:
        refit = cold(np.delete(x, i, axis=0), np.delete(y, i))
        assert np.abs(fits.without[i] - refit).max() <= 1e-11 * y.max(), f"the fit without row {i} is off"
    average = rv.Subject(glm.average_stability)
    expected = average(x, y, loss=built.loss, learner=cold, points=points)
    found = average(x, y, loss=built.loss, domain=built.domain, points=points)
    assert abs(found - expected) <= 1e-11 * y.max() ** 2, f"{found} by downdates, {expected} by refits"
