"""Remark 2 extends Theorem 1 to any algorithm. It extends to the equivariant ones."""

from functools import partial

import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems.samples import SEEDS, X4, Data, build, data, dense, small, source

before, after = sp.symbols("before after")

PAIR = data([[1], [1]], [1, -1], 10, shape="ellipsoid", rows=[[1]])
R4 = data(X4, [1, 2, 2, 0], 10, shape="ellipsoid", rows=[[1, 0], [0, 1]])


@rv.for_all(
    name="gonen.invariance.equivariant",
    source=source("Remark 2"),
    note="The repaired form of gonen.invariance.any-algorithm.",
    quantity=sp.Abs(before - after),
    bound=1e-9 * (1 + sp.Abs(before)),  # rounding, magnified by √cond P = 100 and by the domain's rows
    examples=25,
    instances=[
        rv.Instance("pair", problem=PAIR, method="preconditioned-sgd", step=0.25, condition=0.25, seed=0),
        rv.Instance("four-points", problem=R4, method="preconditioned-sgd", step=0.1, condition=1e4, seed=0),
        rv.Instance(
            "random",
            problem=small(["ellipsoid"], n=6).filter(lambda problem: len(problem["y"]) > 1),
            method="preconditioned-sgd",
            step=0.05,
            condition=st.sampled_from([1e4, 10.0]),
            seed=SEEDS,
        ),
    ],
)
def equivariant(problem: Data, method: str, step: float, condition: float, seed: int) -> Data:
    """Δ is invariant for an algorithm whose predictions are, such as SGD in the domain's own norm."""
    first = build(problem)
    values = {}
    for name, case in (
        ("before", first),
        ("after", first.preconditioned(dense(first.x.shape[1], condition, seed))),
    ):
        learner = {
            "ridge": glm.ridge,
            "sgd": partial(glm.sgd, step=step),
            "preconditioned-sgd": partial(glm.sgd, step=step, loss=case.loss, domain=case.domain),  # type: ignore[arg-type]
        }[method]
        values[name] = rv.Subject(glm.average_stability)(case.x, case.y, loss=case.loss, learner=learner)
    return values


any_algorithm = equivariant.restate(
    name="gonen.invariance.any-algorithm",
    statement="Δ is invariant for every algorithm.",
    note="A false reading. Doubling x takes ridge from 5/8 to 28/25, and a pass of SGD from 143/512 to 1.",
    holds=False,
    instances=[
        rv.Instance(method, problem=PAIR, method=method, step=0.25, condition=0.25, seed=0)
        for method in ("ridge", "sgd")
    ],
)
