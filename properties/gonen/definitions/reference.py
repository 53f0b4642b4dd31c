"""Values that can be worked out on paper, and input that the algorithms must refuse."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.definitions.optimality import SOURCE
from rvtheory.properties.gonen.problems import rational
from rvtheory.properties.gonen.problems.samples import X4, Data, build, data

__all__ = ["controls", "reference", "refusals"]

I2 = [[1, 0], [0, 1]]
found, expected = sp.symbols("found expected")


def _signs(plus: int, minus: int, odds: float) -> Data:
    return data([[1]] * (plus + minus), [1] * plus + [-1] * minus, math.log(odds), loss="logistic")


VALUES = {
    "opposed": (data([[1], [1]], [1, -1]), 3 / 2),
    "line": (data([[1], [2], [3]], [1, 1, 2], rows=[[1]]), 527 / 23660),
    "always-binds": (data([[1], [1], [2]], [1, 1, 1], 0.5, rows=[[1]]), 0),
    "slack": (data(X4, [1, 2, 2, 0], 10), 7 / 24),
    "active": (data(X4, [1, 2, 2, 0], 2), 181 / 1200),
    "rank-one": (data([[1, 1], [2, 2], [3, 3]], [1, 1, 2], rows=[*I2, [1, 1]]), 527 / 23660),
    "tie": (data([[1, 0], [1, 0], [0, 1]], [1, 0, 1], rows=I2), 5 / 12),
    "ball": (data([[1, 0], [1, 0], [0, 1], [0, 1]], [1, -1, 1, -1], 0.5, shape="ellipsoid", rows=I2), 5 / 8),
    "logistic-1-1": (_signs(1, 1, 3), math.log(2)),
    "logistic-2-1": (_signs(2, 1, 3), math.log(4 / 3)),
    "logistic-2-2": (_signs(2, 2, 2), math.log(3 / 2)),
    "logistic-5-5": (_signs(5, 5, 10 / 8), math.log(9 / 8)),
}


def _outlier(row: list[float]) -> Data:
    """Without this row the unconstrained fit lies a billion bounds outside W. The value is from rationals."""
    x, y = [*X4, row], [1, 2, 2, 0, -1]
    return {"problem": data(x, y, 3), "expected": float(rational.stability(x, y, x, 3))}


@rv.for_all(
    name="gonen.erm.reference",
    source=SOURCE,
    quantity=sp.Abs(found - expected),
    bound=1e-12,  # rounding
    instances=[
        *(rv.Instance(name, problem=problem, expected=value) for name, (problem, value) in VALUES.items()),
        rv.Instance("huge-cell", derive=_outlier, row=[1e9, 1]),
        rv.Instance("huge-row", derive=_outlier, row=[1e9, 1e9]),
    ],
)
def reference(problem: Data) -> Data:
    """Δ takes its closed form on small cases: active and slack constraints, lost rank, ties, both losses."""
    built = build(problem)
    return {
        "found": rv.Subject(glm.average_stability)(built.x, built.y, loss=built.loss, domain=built.domain)
    }


@rv.for_all(name="gonen.erm.controls", source=SOURCE, instances=[rv.Instance("closed-forms")])
def controls() -> None:
    """Ridge and SGD, the controls for Remark 2, take their closed forms."""
    pair, doubled, signs = [[1], [1]], [[2], [2]], [1, -1]
    sgd, small_ball = partial(glm.sgd, step=1 / 4), glm.Ellipsoid(np.eye(1), 1 / 8)
    cases: list[tuple[Any, Any, Callable[..., Any], float]] = [
        (pair, signs, glm.ridge, 5 / 8),
        (doubled, signs, glm.ridge, 28 / 25),
        (doubled, signs, partial(glm.ridge, penalty=4), 5 / 8),
        (pair, signs, lambda x, y: lambda rows: rows @ glm.ridge(x, y), 5 / 8),
        (pair, signs, sgd, 143 / 512),
        (doubled, signs, sgd, 1),
        (pair, signs, partial(sgd, domain=small_ball), 1 / 8),
        (X4, [1, 2, 2, 0], partial(glm.sgd, step=1 / 10), 429 / 2000),
    ]
    for x, y, learner, value in cases:
        result = rv.Subject(glm.average_stability)(x, y, learner=learner)
        assert math.isclose(result, value), f"Δ is {result} on x = {x}, not {value}"


def _bad_calls() -> list[tuple[str, Callable[[], Any]]]:
    x, y, ball = np.eye(2), np.array([1.0, -1.0]), glm.Ellipsoid(np.eye(2), 1)
    return [
        ("2-D", lambda: glm.erm(y, y)),
        ("x holds NaN", lambda: glm.erm(np.diag([1, np.nan]), y)),
        ("y holds NaN", lambda: glm.leave_one_out(x, [1, np.inf])),
        ("one label for each", lambda: glm.erm(x, [1])),
        ("at least one row", lambda: glm.erm(x[:0], y[:0])),
        ("holds 0; the logistic loss", lambda: glm.erm(x, [0, 1], loss=glm.LOGISTIC)),
        ("glm.SQUARE", lambda: glm.erm(x, y, loss="square")),  # type: ignore[arg-type]
        ("glm.Polytope", lambda: glm.erm(x, y, domain=1.0)),  # type: ignore[arg-type]
        ("bound is 0", lambda: glm.Polytope(x, 0)),
        ("rows holds NaN", lambda: glm.Polytope(x * np.nan, 1)),
        ("match the columns", lambda: glm.erm(x, y, domain=glm.Polytope(np.eye(3), 1))),
        ("do not span", lambda: glm.erm(x, y, domain=glm.Polytope(x[:1], 1))),
        ("invertible", lambda: glm.transform(x, ball, np.ones((2, 2)))),
        ("invertible", lambda: glm.transform(x, ball, np.eye(3))),
        ("not symmetric", lambda: glm.precondition(x, ball, np.array([[1, 1e-9], [0, 1]]))),
        ("not symmetric", lambda: glm.precondition(x, ball, np.ones((2, 3)))),
        ("eigenvalue 0; it must be positive definite", lambda: glm.precondition(x, ball, [[1, 0], [0, 0]])),
        ("delta is 0", lambda: glm.optimal_preconditioner(x, delta=0)),
        ("penalty is -1", lambda: glm.ridge(x, y, penalty=-1)),
        ("step is 0", lambda: glm.sgd(x, y, step=0)),
        ("only on a glm.Ellipsoid", lambda: glm.sgd(x, y, step=1, domain=glm.Polytope(x, 1))),  # type: ignore[arg-type]
        ("points is empty", lambda: glm.average_stability(x, y, points=[])),
        ("Both learner and domain", lambda: glm.average_stability(x, y, learner=glm.erm, domain=ball)),
        ("predictions for", lambda: glm.average_stability(x, y, learner=lambda x, y: np.eye(2))),
        ("found no minimiser", lambda: glm.erm(x, y, loss=glm.LOGISTIC)),
        ("Rounding hides", lambda: glm.erm(X4, [1, 2, 2, 0], domain=glm.Polytope(np.array(X4), 1e-30))),
    ]


@rv.for_all(name="gonen.erm.refusals", source=SOURCE, instances=[rv.Instance("bad-input")])
def refusals() -> None:
    """Bad input, and a problem whose minimiser is not reached, raise an error that names the cause."""
    for cause, call in _bad_calls():
        try:
            outcome = f"it returned {call()!r}"
        except (ValueError, glm.ConvergenceError) as error:
            outcome = str(error)
        assert cause in outcome, f"expected an error saying {cause!r}, but: {outcome}"
