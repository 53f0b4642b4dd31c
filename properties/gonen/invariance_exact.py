"""Theorem 1 in exact rationals, and the two readings of it that are false."""

from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems import rational
from rvtheory.properties.gonen.problems.samples import Data, Problem, build, data, integers, small, source

before, after = sp.symbols("before after")
misreading = partial(
    rv.for_all, source=source("Theorem 1"), holds=False, quantity=abs(before - after), bound=0
)

TIE = {"problem": data([[1, 0], [0, 1]], [1, 1]), "t": [[2, 1], [1, 2]]}
ACTIVE = {"problem": data([[1], [1]], [1, -1]), "t": [[Fraction(1, 2)]]}


@st.composite
def _cases(draw: st.DrawFn) -> Data:
    problem = draw(small(["polytope"], ["square"], n=3, d=2))
    d = len(problem["x"][0])
    # A strictly dominant diagonal makes T invertible.
    t = rational.fractions(draw(integers(d, d))) / 7 + np.eye(d, dtype=int)
    return {"problem": problem, "t": (t * draw(st.sampled_from([1, -3, Fraction(1, 5)]))).tolist()}


def _exact(case: Data) -> tuple[np.ndarray, Any, np.ndarray, Any, np.ndarray]:
    problem = case["problem"]
    x, rows = rational.fractions(problem["x"]), rational.fractions(problem["rows"] or problem["x"])
    return x, problem["y"], rows, problem["bound"], rational.fractions(case["t"])


@rv.for_all(
    name="gonen.invariance.exact",
    source=source("Theorem 1"),
    note="The repaired form of gonen.invariance.min-norm-ties and gonen.invariance.fixed-domain.",
    examples=15,
    instances=[
        rv.Instance("rational", case=_cases()),
        rv.Instance("tie", case=TIE),
        rv.Instance("active", case=ACTIVE),
    ],
)
def exact(case: Data) -> None:
    """In rationals, Δ is exactly the same after x → Tx, W → T⁻ᵀW and M → TMTᵀ, for any invertible T.

    Ties go to the least wᵀMw. The floating-point solver finds the same value, to 1e-10.
    """
    x, y, rows, bound, t = _exact(case)
    value, moved = rational.stability(x, y, rows, bound), rational.stability(x @ t.T, y, rows @ t.T, bound)
    assert value == moved, f"Δ moved from {value} to {moved}"
    problem = build(case["problem"])
    other, domain = rv.Subject(glm.transform)(problem.x, problem.domain, t)
    found = Problem(other, problem.y, problem.loss, domain).solve().average
    assert abs(found - value) <= 1e-10 * (1 + value), f"the solver gives {found} for {value}"


@misreading(
    name="gonen.invariance.min-norm-ties",
    note="A false reading: Δ goes from 1/2 to 1/50. See gonen.invariance.exact.",
    instances=[rv.Instance("tie", case=TIE)],
)
def min_norm_ties(case: Data) -> Data:
    """Δ is invariant when ties go to the least Euclidean norm in whichever coordinates are in use."""
    x, y, rows, bound, t = _exact(case)
    euclidean = np.eye(len(t), dtype=int)
    return {
        "before": float(rational.stability(x, y, rows, bound, euclidean)),
        "after": float(rational.stability(x @ t.T, y, rows @ t.T, bound, euclidean)),
    }


@misreading(
    name="gonen.invariance.fixed-domain",
    note="A false reading: Δ goes from 3/2 to 5/8, at an active constraint. See gonen.invariance.exact.",
    instances=[rv.Instance("active", case=ACTIVE)],
)
def fixed_domain(case: Data) -> Data:
    """Δ is invariant when the data is preconditioned and W is left as it was."""
    x, y, rows, bound, t = _exact(case)
    return {
        "before": float(rational.stability(x, y, rows, bound)),
        "after": float(rational.stability(x @ t.T, y, rows, bound)),
    }
