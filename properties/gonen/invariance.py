"""Theorem 1: preconditioning the data and the domain together does not change average stability."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems import learners, tables
from rvtheory.properties.gonen.problems.measures import both_coordinates
from rvtheory.properties.gonen.problems.samples import SEEDS, TALL, Data, data, small, source

before, after, allowed = sp.symbols("average_stability preconditioned_stability allowed")

# Leaving out either of the last two rows lowers the rank, and a constraint is active.
LOST_RANK = {
    "problem": data([[1, 2, 0], [2, 4, 0], [0, 1, 1], [1, 0, 3]], [1, 3, -1, 2], 2),
    "condition": 1e12,
    "seed": 0,
}


def _erm(name: str, case: Any) -> rv.Instance:
    return rv.Instance(name, case=case, learner=glm.erm, derive=lambda: {"compare": both_coordinates})


def _cases(problems: st.SearchStrategy[Data]) -> st.SearchStrategy[Data]:
    conditions = st.sampled_from([1e4, 1e8, 1e12, 10.0])
    return st.fixed_dictionaries({"problem": problems, "condition": conditions, "seed": SEEDS})


def _from_table(table: rv.Table) -> rv.Instance:
    def derive(loss: str, bound: Any, accuracy: float | None) -> Data:
        learners.check_settings(loss, accuracy)
        made = tables.prepare(table, loss, bound)
        compare = partial(tables.invariance, bound=made["bound"], accuracy=accuracy)
        return {
            "case": made.pop("problem"),
            "compare": compare,
            "accuracy": accuracy or learners.ACCURACY,
            **made,
        }

    return rv.Instance("table", derive=derive, loss="square", bound=None, accuracy=None)


@rv.for_all(
    name="gonen.invariance",
    source=source("Theorem 1"),
    note="Where the minimiser is not unique this needs a tie-break that moves with the coordinates.",
    quantity=sp.Abs(before - after),
    bound=allowed,
    examples=40,
    subjects={"learner": learners.LEARNER},
    instances=[
        *(_erm(shape, _cases(small([shape]))) for shape in ("polytope", "ellipsoid", "free")),
        _erm("tall", _cases(TALL)),
        _erm("lost-rank", LOST_RANK),
        learners.instance(
            "learner",
            case=learners.regular(),
            note="full rank, with P of condition up to 1e4; accuracy is what the learner's solver is good to",
        ),
    ],
    steps=[
        "gonen.invariance.identity",
        "gonen.invariance.predictions",
        "gonen.erm.optimality",
        "gonen.erm.learner",
    ],
    from_table=_from_table,
)
def invariance(case: Any, compare: Callable[..., Data], learner: rv.Subject) -> Data:
    """Average stability is unchanged by x → P^(−1/2) x with W → P^(1/2) W, for any positive definite P.

    The two values may differ by `allowed`, which is rounding: (1e-12 + 1e-14 s √cond P)(Δ + max y²), where s
    is the ratio of extreme singular values of the data, its subsamples and the domain's rows.
    """
    return compare(case, learner) | {"tolerance": 0}  # so no more rounding is forgiven


@rv.for_all(
    name="gonen.invariance.predictions",
    category="law",
    source=source("proof of Theorem 1"),
    subjects={"learner": learners.LEARNER},
    instances=[learners.instance("twelve-problems")],
)
def equivariant_fit(learner: rv.Subject, chosen: Data) -> None:
    """The learner predicts the same in both coordinates.

    A loss within `accuracy` of its least leaves the predictions within √accuracy, in units of the labels.
    """
    pairs = [learners.both_problems(case, learner, chosen["loss"]) for case in learners.fixed_cases()]
    moved = max(
        np.abs(learners.predictions(learner, one) - learners.predictions(learner, other)).max()
        / np.abs(one.y).max()
        for one, other in pairs
    )
    accuracy = chosen["accuracy"] or learners.own_accuracy(learner, pairs[0][0])
    assert moved <= accuracy**0.5, (
        f"its predictions move with the coordinates, by up to {moved:.2g} of the largest label"
    )


@rv.symbolic(name="gonen.invariance.identity", source=source("proof of Theorem 1"))
def identity() -> dict[str, Any]:
    """A prediction is the same after x → Tx and w → T⁻ᵀw: the first step of the proof, and no more.

    Proved for matrices of symbols in dimensions 1 to 3, with the inverse cleared of its determinant.
    """
    relations = {}
    for d in (1, 2, 3):
        x, w = sp.Matrix(sp.symbols(f"x:{d}")), sp.Matrix(sp.symbols(f"w:{d}"))
        t = sp.Matrix(d, d, sp.symbols(f"t:{d}:{d}"))
        relations[f"d = {d}"] = sp.Eq((t * x).T * t.T.adjugate() * w, t.det() * x.T * w, evaluate=False)
    return relations
