"""Algorithm 1's parts where random problems rarely go: other number types, shapes and memory layouts."""

import decimal
import math
from fractions import Fraction
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Ball, Box, Loss, baselines, boost, rv_sgd, schedule, sgd
from rvtheory.properties.holland.definitions.sgd import PLAIN, assert_equal, plain_sgd
from rvtheory.properties.holland.probes import unit_rows


def number_types() -> None:
    """Small integers do not wrap around, single precision is widened, and Fractions become floats."""
    big: Any = np.array([[100, 0]], dtype=np.int8)
    third = np.array([Fraction(1, 3)])
    assert_equal(Ball(50).project(big), [[50, 0]], "the projection of 8-bit integers")
    assert_equal(Ball(1, third).project([2]), [4 / 3], "the projection around a Fraction")
    assert_equal(Box(0, 0.1).project(np.ones(1, np.float32)), [0.1], "the projection of single precision")
    assert_equal(Box(-big[0], big[0]).diameter(2), 200, "the diameter of a box of 8-bit integers")
    assert_equal(baselines.geometric_median([third, 2 * third]), [0.5], "the centre of two Fractions")
    rows = np.array([[Fraction(3), Fraction(1, 2), Fraction(1)]])
    squares = Loss(lambda w, z: (w * w).sum(-1), PLAIN.gradient)
    assert_equal(squares.table(big, rows), [[1e4]], "a table from 8-bit integers")
    assert_equal(SQUARE.table(np.array([[*third, 2]]), rows), [[0.5]], "a table from Fractions")
    exact = Loss(lambda w, z: third[None], lambda w, z: third)
    assert exact.table(big, rows).tolist() == [[1 / 3]], "a table must hold floats"
    assert_equal(sgd(rows, w0=[0], loss=exact, domain=None, step=3), [-1], "a step along a Fraction")
    scores: Any = [Fraction(1, 2), Fraction(1, 3)]
    chosen = boost(big.T, big, learn=lambda z, _: z[0], losses=np.add, valid=lambda _: scores, k=2)
    assert_equal(chosen.scores, [1 / 2, 1 / 3], "scores given as Fractions")


def shapes() -> None:
    """A table broadcasts, a learner of one's own gets one block at a time, and clipping works on a line."""
    rng = np.random.default_rng(0)
    w, z = rng.normal(size=(2, 1, 4, 2)), rng.normal(size=(3, 5, 3))
    expected = (np.einsum("akd,bnd->abkn", w[:, 0], z[..., :2]) - z[:, None, :, 2]) ** 2 / 2
    assert_equal(PLAIN.table(w, z), expected, "the table")
    line: dict[str, Any] = {"w0": [0], "loss": SQUARE, "domain": None, "step": 1}
    sizes = rv_sgd(np.ones((60, 2)), **line, delta=0.05, sigma=1, learner=lambda z, **_: np.array([len(z)]))
    assert_equal(sizes, [6], "the size of each of 5 blocks of 30 rows")
    assert_equal(baselines.clipped_sgd([[1, 5]], **line, clip=2), [2], "a step along 5, clipped at 2,")
    assert_equal(baselines.clipped_sgd([[1, 0]], **line, clip=0), [0], "a step along 0, clipped at 0,")


def layouts() -> None:
    """Long vectors take a path of their own: for a single sample, stored by rows or by columns."""
    z, w0 = np.random.default_rng(0).uniform(-1, 1, (5, 21)), np.zeros(20)
    order = np.argsort(-sgd(unit_rows(5)[0], w0=np.zeros(6), loss=SQUARE, domain=None, step=1)[:5])
    for stored in (z, np.asfortranarray(z)):
        w = sgd(stored, w0=w0, loss=SQUARE, domain=None, step=0.05)
        assert_equal(w, plain_sgd(z[order], w0, 0.05, lambda w: w), "w")


def precision() -> None:
    """The caller's decimal context does not reach the schedule: ⌈ln 20⌉ = 3, and ⌈ln 120⌉ = 5."""
    with decimal.localcontext(prec=2):
        k, delta0 = schedule(0.05)
    assert k == 5 and math.isclose(delta0, 0.05 / 6), f"(k, δ₀) is {k, delta0}"


CASES = {case.__name__.replace("_", "-"): case for case in (number_types, shapes, layouts, precision)}


@rv.for_all(
    name="holland.algorithm1.edges",
    category="contract",
    source="The definitions in docs/algorithms.md",
    instances=[rv.Instance(name, case=name) for name in CASES],
)
def edges(case: str) -> None:
    """Projections, losses and SGD take their closed forms for any type of number, shape and layout."""
    rv.Subject(CASES[case])()
