"""Section 3: the best preconditioner brings the condition number down to the rank."""

import math

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems.samples import SEEDS, Data, dense, small, source


@rv.for_all(
    name="gonen.preconditioner",
    source=source("section 3"),
    examples=50,
    instances=[
        rv.Instance("random", problem=small(["free"]), fill=st.sampled_from([1.0, 0.01, 100.0]), seed=SEEDS)
    ],
)
def preconditioner(problem: Data, fill: float, seed: int) -> None:
    """P = C + δ(I − CC⁺) gives κ = rank C for any δ > 0, singular C included, and no other P gives less.

    The rank, κ and the leverages are held against their definitions, the rank in exact arithmetic.
    """
    x = np.array(problem["x"], dtype=float)
    (n, d), r = x.shape, sp.Matrix(problem["x"]).rank()
    c, inverse = x.T @ x / n, np.linalg.pinv(x, rtol=1e-9)  # small integers: no singular value is that small
    kappa, precondition = rv.Subject(glm.condition_number), rv.Subject(glm.precondition)
    p = rv.Subject(glm.optimal_preconditioner)(x, delta=fill)
    assert np.allclose(p, c + fill * (np.eye(d) - inverse @ x)), "P is not C + δ(I − CC⁺)"
    assert math.isclose(kappa(precondition(x, None, p)[0]), r), "the best P does not give κ = rank"
    assert kappa(precondition(x, None, dense(d, 100, seed))[0]) >= r * (1 - 1e-9), "another P does better"
    assert math.isclose(kappa(x), np.square(x).sum() * np.linalg.norm(inverse, 2) ** 2), (
        "κ is not tr C / λ_min"
    )
    units = 1e15 ** (np.arange(d) - 1.0)
    in_other_units = x * units
    assert glm.rank(in_other_units) == r, "the rank depends on the features' units"
    assert np.allclose(glm.leverages(in_other_units), np.diag(x @ inverse)), "the leverages are wrong"
    if r == d:  # with a zero column in front, so that C is singular
        expected = np.square(in_other_units).sum() * np.linalg.norm(inverse / units[:, None], 2) ** 2
        padded = np.column_stack([np.zeros(n), in_other_units])
        assert math.isclose(kappa(padded), expected), "κ loses accuracy on badly scaled features"
