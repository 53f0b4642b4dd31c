"""The solvers where random problems rarely go: other containers and units, batches, no data, bad input."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.definitions.optimality import SOURCE
from rvtheory.properties.gonen.problems.samples import X4, erm, leave_one_out
from rvtheory.properties.refusal import refuses

EYE, BAD = np.eye(2), np.diag([1, np.nan])
contract = partial(rv.for_all, category="contract", source=SOURCE)


def containers() -> None:
    """Lists and Fractions serve as arrays. The box's nearest point to (1/2, 3) is (1/2, 1)."""
    rows: Any = [[1, 0], [0, 1]]
    assert np.allclose(erm(rows, [Fraction(1, 2), 3], domain=glm.Polytope(rows, 1)), [0.5, 1]), "wrong ŵ"
    for z, y in ((np.zeros(3), np.ones(1)), (np.zeros(1), np.ones(3))):
        assert np.array_equal(glm.SQUARE.curvature(z, y), [1, 1, 1]), "φ″ is 1 for each prediction and label"


def no_data() -> None:
    """With nothing left to fit the shortest minimiser is 0, so Δ is the loss of predicting 0."""
    for domain in (None, glm.Polytope(EYE, 5), glm.Ellipsoid(EYE, 5)):
        assert np.isclose(leave_one_out([[1, 0]], [2], domain=domain).average, 2), "Δ of one point is y²/2"
    assert rv.Subject(glm.condition_number)(0 * EYE) == glm.rank(0 * EYE) == 0, "C = 0 has κ = rank = 0"
    filled = rv.Subject(glm.optimal_preconditioner)([[2, 0]])
    assert np.allclose(filled, [[4, 0], [0, 1]]), "by default the null space is filled with δ = 1"


def units() -> None:
    """ŵ scales with the labels and the bound: w₁ is their mean, and the face w₁ + w₂ = 1 holds w₂."""
    rows = np.array([[1, 1], [0, 1], [0, 1]])
    for unit in (1e-12, 1, 1e12):
        w = erm([[1, 0]] * 2, [1.5 * unit, 2 * unit], domain=glm.Polytope(rows, unit))
        assert np.allclose(w / unit, [1.75, -0.75], rtol=1e-9, atol=0), f"ŵ is {w} in units of {unit}"


def copies() -> None:
    """The rank counts singular values above 1e-11 of the largest, however often the rows are repeated."""
    for gap, rank in ((1e-12, 1), (1e-9, 2)):  # the singular values are near 2 and gap/2
        for times in (1, 1000):
            found = rv.Subject(glm.rank)([[1, 1], [1, 1 + gap]] * times)
            assert found == rank, f"{times} copies of rows {gap} apart have rank {found}"


def batches() -> None:
    """Each run of SGD is projected by its own length: one step of 1/2 ends at yᵢxᵢ/2, or on the sphere."""
    w = rv.Subject(glm.sgd)(X4, [1, 6, 0, 0], step=0.5, domain=glm.Ellipsoid(EYE, 1), order=[[0], [1]])
    assert np.allclose(w, np.diag([0.5, 1])), f"two runs at once end at {w.tolist()}"


def names() -> None:
    """An error names the argument at fault."""
    calls: list[tuple[str, Callable[[], Any]]] = [
        ("x holds", lambda: glm.transform(BAD, None, EYE)),
        ("t holds", lambda: glm.transform(EYE, None, BAD)),
        ("p holds", lambda: glm.precondition(EYE, None, BAD)),
        ("x holds", lambda: glm.optimal_preconditioner(BAD)),
        ("x holds", lambda: glm.whitening(BAD)),
        ("x holds", lambda: glm.condition_number(BAD)),
        ("of the logistic loss", lambda: glm.erm(EYE, [1, -1], loss=glm.LOGISTIC)),
    ]
    for words, call in calls:
        refuses(words, call)


CASES = {
    case.__name__.replace("_", "-"): case for case in (containers, no_data, units, copies, batches, names)
}


@contract(name="gonen.erm.edges", instances=[rv.Instance(name, case=name) for name in CASES])
def edges(case: str) -> None:
    """The solvers take their closed forms on lists, in extreme units, in batches and with no data left."""
    rv.Subject(CASES[case])()


@contract(name="gonen.erm.refusals", instances=[rv.Instance("bad-input")])
def refusals() -> None:
    """Bad input, and a problem whose minimiser is not reached, raise an error that names the cause."""
    x, y, ball = np.eye(2), np.array([1.0, -1.0]), glm.Ellipsoid(np.eye(2), 1)
    calls: list[tuple[str, Callable[[], Any]]] = [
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
    for cause, call in calls:
        refuses(cause, call)
