"""Lemma 3: average stability is at most 2Kκ(C)/n, with equation (11) and the preconditioned form."""

from functools import partial

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.figures import bounds_against_condition
from rvtheory.properties.gonen.problems import tables
from rvtheory.properties.gonen.problems.measures import bounds, constants, reach
from rvtheory.properties.gonen.problems.samples import (
    Data,
    Problem,
    balanced,
    build,
    data,
    dense,
    gaussian,
    small,
    source,
)

K, n, r, Y, stability, kappa = sp.symbols("K n r Y average_stability condition_number")


@rv.for_all(
    name="gonen.lemma3",
    source=source("Lemma 3"),
    note="No instance can tell the 2 from a 1: see gonen.lemma3.sharp, which a table is also held to.",
    quantity=stability,
    bound=2 * K * kappa / n,
    examples=30,
    instances=[rv.Instance("random", problem=small()), rv.Instance("balanced", problem=balanced(10, 3))],
    steps=["gonen.lemma3.pointwise", "gonen.erm.optimality"],
    from_table=lambda table: rv.Instance(
        "table", derive=partial(tables.prepare, table), loss="square", bound=None
    ),
)
def lemma3(problem: Data | Problem) -> Data:
    """Δ ≤ 2Kκ(C)/n, where K = ρ²/α and κ(C) is the trace of C over its least non-zero eigenvalue."""
    if isinstance(problem, Problem):
        return tables.stability(problem)
    built = build(problem)
    fits = built.solve()
    limit = reach(built, fits)
    return {**bounds(built, fits.average, limit), "tolerance": constants(built, limit)["tolerance"]}


def _example1(problem: Data) -> Data:
    return {**problem, "rows": None, "bound": max(1, *map(abs, problem["y"]))}


def _outlier(m: int, k: int, others: int) -> Data:
    """m points (1, −1) hold the fit at its constraint against many points (1/k, +1)."""
    return data([[1]] * m + [[1 / k]] * others, [-1] * m + [1] * others)


@rv.for_all(
    name="gonen.lemma3.regression",
    source=source("equation (11)"),
    quantity=stability,
    bound=8 * Y**2 * kappa / n,
    examples=25,
    instances=[
        rv.Instance("random", problem=small(["polytope"], ["square"]).map(_example1)),
        rv.Instance("outliers-94", problem=_outlier(5, 10, 89)),
        rv.Instance("outliers-389", problem=_outlier(10, 20, 379)),
    ],
)
def regression(problem: Data) -> Data:
    """In Example 1, with labels and predictions within ±Y, Δ ≤ 8Y²κ(C)/n."""
    return {**lemma3.function(problem), "Y": problem["bound"]}


@rv.for_all(
    name="gonen.lemma3.largest-eigenvalue",
    source=source("Lemma 3"),
    note="A false reading: Δ = 3/2 against 34/25. gonen.lemma3 divides by the least non-zero eigenvalue.",
    holds=False,
    quantity=stability,
    bound=2 * K * sp.Symbol("stable_rank") / n,
    instances=[
        rv.Instance("stretched", problem=data(np.repeat(np.diag([10, 1, 1]), 2, axis=0), [1, -1] * 3))
    ],
)
def largest_eigenvalue(problem: Data) -> Data:
    """Δ ≤ 2K tr C / (n λ_max), with the largest eigenvalue in the condition number."""
    x = build(problem).x
    return {**lemma3.function(problem), "stable_rank": np.square(x).sum() / np.linalg.norm(x, 2) ** 2}


def _stretched(condition: float) -> Data:
    problem = gaussian(0, 200, 5, "square", "polytope")
    x = glm.precondition(problem["x"], None, dense(5, condition, 0))[0]
    return {"problem": {**problem, "x": x, "y": np.sign(problem["y"])}}


preconditioned = lemma3.restate(
    name="gonen.lemma3.preconditioned",
    statement="Δ ≤ 2Kr/n, with r the rank of C, however badly the data is conditioned.",
    source=source("section 3"),
    note="",
    bound=2 * K * r / n,
    instances=[
        *(rv.Instance(f"condition-1e{e}", derive=_stretched, condition=10.0**e) for e in range(0, 13, 2)),
        rv.Instance("balanced", problem=balanced(10, 3)),
    ],
    steps=["gonen.lemma3", "gonen.invariance", "gonen.preconditioner"],
    from_table=None,
    figure=bounds_against_condition,
)
