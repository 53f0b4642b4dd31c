"""Values that can be worked out on paper."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.definitions.optimality import definition
from rvtheory.properties.gonen.problems import rational
from rvtheory.properties.gonen.problems.samples import X4, Data, build, data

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


@definition(
    name="gonen.erm.reference",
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


@definition(name="gonen.erm.controls", instances=[rv.Instance("closed-forms")])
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
