"""Problems as plain data, so that a witness can be read, and the strategies that draw them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.drawing import pick

Data = dict[str, Any]

PAPER = "Gonen and Shalev-Shwartz (arXiv:1601.04011)"
LOSSES = {"square": glm.SQUARE, "logistic": glm.LOGISTIC}
SHAPES: dict[str, type[glm.Domain]] = {"polytope": glm.Polytope, "ellipsoid": glm.Ellipsoid}
SEEDS = st.integers(0, 2**32 - 1)
X4 = [[1, 0], [0, 1], [1, 1], [1, -1]]

# Called as subjects, so that a solver which raises refutes the claim.
erm, leave_one_out = rv.Subject(glm.erm), rv.Subject(glm.leave_one_out)


def source(place: str) -> str:
    return f"{PAPER}, {place}; our reconstruction from the proofs"


@dataclass(frozen=True)
class Problem:
    x: np.ndarray
    y: np.ndarray
    loss: glm.Loss
    domain: glm.Domain | None

    def solve(self) -> glm.LeaveOneOut:
        return leave_one_out(self.x, self.y, loss=self.loss, domain=self.domain)

    def preconditioned(self, p: np.ndarray) -> "Problem":
        x, domain = rv.Subject(glm.precondition)(self.x, self.domain, p)
        return Problem(x, self.y, self.loss, domain)


def data(
    x: Any, y: Any, bound: Any = 1, *, loss: str = "square", shape: str = "polytope", rows: Any = None
) -> Data:
    """A problem over W = {‖rows @ w‖ ≤ bound}; the rows default to x, and the shape "free" has no W."""
    return {"x": x, "y": y, "loss": loss, "shape": shape, "rows": rows, "bound": bound}


def build(problem: Data) -> Problem:
    x, shape = np.array(problem["x"], dtype=float), SHAPES.get(problem["shape"])
    rows = x if problem["rows"] is None else np.array(problem["rows"], dtype=float)
    domain = shape(rows, float(problem["bound"])) if shape else None
    return Problem(x, np.array(problem["y"], dtype=float), LOSSES[problem["loss"]], domain)


def balanced(m: int, d: int) -> Data:
    """m copies of each basis vector with balanced labels, in the box where the sharp bound is attained."""
    x = np.repeat(np.eye(d), m, axis=0)
    return data(x, np.tile([1, -1], m * d // 2), 1 / (m - 1), rows=np.eye(d))


@cache  # to build a strategy costs more than to draw from it
def integers(rows: int, columns: int) -> st.SearchStrategy[list[list[int]]]:
    """Entries from −3 to 3: Hypothesis's own, which favour repeats and shrink well, or uniform ones."""
    row = st.lists(st.integers(-3, 3), min_size=columns, max_size=columns)
    uniform = SEEDS.map(lambda seed: np.random.default_rng(seed).integers(-3, 4, (rows, columns)).tolist())
    return st.lists(row, min_size=rows, max_size=rows) | uniform


@st.composite
def small(
    draw: st.DrawFn,
    shapes: Sequence[str] = ("polytope", "ellipsoid", "free"),
    losses: Sequence[str] = ("square", "logistic"),
    n: int = 8,
    d: int = 3,
) -> Data:
    """Small integers, which bring duplicates, zero rows, lost rank and degenerate vertices often."""
    n, d, shape = draw(st.integers(1, n)), draw(st.integers(1, d)), pick(draw, shapes)
    loss = "square" if shape == "free" else pick(draw, losses)  # classes may be separable
    x = draw(integers(n, d))
    (y,) = draw(integers(1, n))
    y = y if loss == "square" else [1 if label >= 0 else -1 for label in y]
    rows = pick(draw, [None, np.eye(d, dtype=int).tolist(), x])
    rows = x + draw(integers(2, d)) if rows is x else rows
    return data(x, y, pick(draw, [1, 0.5, 2, 0.25]), loss=loss, shape=shape, rows=rows)


def gaussian(seed: int, n: int, d: int, loss: str, shape: str, collinear: bool = False) -> Data:
    """Noisy linear data whose best unconstrained fit lies outside the domain."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, d))
    if collinear:
        x[:, -1] = x[:, 0] - x[:, 1]
    y = x[:, 0] + x[:, 1] / 2 + 2 * rng.normal(size=n)
    rows = rng.normal(size=(2 * d, d)) if collinear or shape == "ellipsoid" else None
    return data(x, y if loss == "square" else np.sign(y), 0.75, loss=loss, shape=shape, rows=rows)


TALL = st.builds(
    gaussian,
    SEEDS,
    n=st.integers(30, 80),
    d=st.integers(3, 6),
    loss=st.sampled_from(list(LOSSES)),
    shape=st.sampled_from(list(SHAPES)),
    collinear=st.booleans(),
)


def dense(d: int, condition: float, seed: int) -> np.ndarray:
    """A positive definite matrix with random eigenvectors, and eigenvalues from `condition` down to 1."""
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(d, d)))[0]
    return rotation * np.geomspace(condition, 1, d) @ rotation.T
