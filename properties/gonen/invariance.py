"""Theorem 1: preconditioning the data and the domain together does not change average stability."""

from collections.abc import Callable
from functools import partial
from typing import Any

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


def _any_learner(loss: str | None, accuracy: float) -> Data:
    learners.check_settings(loss, accuracy)
    return {"compare": partial(learners.on_regular, loss=loss, accuracy=accuracy)}


def _from_table(table: rv.Table) -> rv.Instance:
    def derive(loss: str, bound: Any, accuracy: float) -> Data:
        learners.check_settings(loss, accuracy)
        made = tables.prepare(table, loss, bound)
        compare = partial(tables.invariance, bound=made["bound"], accuracy=accuracy)
        return {"case": made.pop("problem"), "compare": compare, **made}

    return rv.Instance("table", derive=derive, loss="square", bound=None, accuracy=learners.ACCURACY)


@rv.for_all(
    name="gonen.invariance",
    source=source("Theorem 1"),
    note="Where the minimiser is not unique this needs a tie-break that moves with the coordinates.",
    quantity=sp.Abs(before - after),
    bound=allowed,
    examples=60,
    subjects={"learner": learners.LEARNER},
    instances=[
        *(_erm(shape, _cases(small([shape]))) for shape in ("polytope", "ellipsoid", "free")),
        _erm("tall", _cases(TALL)),
        _erm("lost-rank", LOST_RANK),
        rv.Instance(
            "learner",
            case=learners.regular(),
            derive=_any_learner,
            loss=None,
            accuracy=learners.ACCURACY,
            note="full rank, with P of condition up to 1e4; accuracy is what the learner's solver is good to",
        ),
    ],
    steps=["gonen.invariance.identity", "gonen.erm.optimality"],
    from_table=_from_table,
)
def invariance(case: Any, compare: Callable[..., Data], learner: rv.Subject) -> Data:
    """Average stability is unchanged by x → P^(−1/2) x with W → P^(1/2) W, for any positive definite P.

    The two values may differ by `allowed`, which is rounding: (1e-12 + 1e-14 s √cond P)(Δ + max y²), where s
    is the ratio of extreme singular values of the data, its subsamples and the domain's rows.
    """
    return compare(case, learner)


@rv.symbolic(name="gonen.invariance.identity", source=source("proof of Theorem 1"))
def identity() -> dict[str, Any]:
    """Predictions, and so constraints and the tie-break, are the same after x → Tx and w → T⁻ᵀw.

    Proved for matrices of symbols in dimensions 1 to 3, with the inverse cleared of its determinant.
    """
    relations = {}
    for d in (1, 2, 3):
        x, w = sp.Matrix(sp.symbols(f"x:{d}")), sp.Matrix(sp.symbols(f"w:{d}"))
        t = sp.Matrix(d, d, sp.symbols(f"t:{d}:{d}"))
        relations[f"d = {d}"] = sp.Eq((t * x).T * t.T.adjugate() * w, t.det() * x.T * w, evaluate=False)
    return relations
