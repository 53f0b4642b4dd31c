"""The solvers where random problems rarely go: other containers and units, batches, and no data at all."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.definitions.optimality import SOURCE
from rvtheory.properties.gonen.problems.samples import X4, erm, leave_one_out

__all__ = ["edges"]

EYE, BAD = np.eye(2), np.diag([1, np.nan])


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
        try:
            outcome = f"it returned {call()!r}"
        except (ValueError, glm.ConvergenceError) as error:
            outcome = str(error)
        assert words in outcome, f"expected an error saying {words!r}, but: {outcome}"


CASES = {
    case.__name__.replace("_", "-"): case for case in (containers, no_data, units, copies, batches, names)
}


@rv.for_all(name="gonen.erm.edges", source=SOURCE, instances=[rv.Instance(name, case=name) for name in CASES])
def edges(case: str) -> None:
    """The solvers take their closed forms on lists, in extreme units, in batches and with no data left."""
    rv.Subject(CASES[case])()
