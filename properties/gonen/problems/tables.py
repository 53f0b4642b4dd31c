"""A user's table as a problem: raw features, no intercept, and W = {|x·w| ≤ bound on the rows}."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems import learners
from rvtheory.properties.gonen.problems.measures import SLACK, bounds, constants, rounding, spread
from rvtheory.properties.gonen.problems.samples import LOSSES, Data, Problem, dense

ROWS = {"square": 200_000, "logistic": 50_000}
RANK = {"square": 250, "logistic": 150}  # the most that min(rows, features) may be
FEATURES = 5_000
CELLS = 5_000_000
LOGIT = 30  # beyond it the logistic loss is flat to rounding
REFITS = 500  # the most removals that someone else's learner is refitted for
MIXED = 250  # the most columns that a dense preconditioner mixes


def prepare(table: rv.Table, loss: str, bound: Any) -> Data:
    """The problem, its bound and a note on how it was made; a ValueError if it cannot be checked."""
    learners.check_settings(loss or "")
    (n, d), y = table.x.shape, table.y
    for what, size, limit in (
        ("rows", n, ROWS[loss]),
        ("features", d, FEATURES),
        ("cells", n * d, CELLS),
        ("rows or features, whichever is fewer", min(n, d), RANK[loss]),
    ):
        if size > limit:
            raise ValueError(
                f"the table is {n:,} × {d:,}, and with the {loss} loss the stability claims take at most "
                f"{limit:,} {what}; sample the rows, or pick columns with --features"
            )
    if n < 2 or not table.x.any():
        raise ValueError(f"the table has {n} row(s); give at least two, and a feature that is not always 0")
    mapping = ""
    if loss == "logistic":
        classes = np.unique(y)
        if len(classes) != 2:
            raise ValueError(
                f"the logistic loss needs two classes and {table.target!r} has {len(classes)} distinct "
                "value(s); recode it, or use loss=square"
            )
        y = np.where(y == classes[1], 1.0, -1.0)
        mapping = f"; {table.target} = {classes[0]:g} is read as -1 and {classes[1]:g} as +1"
    largest = float(np.abs(y).max())
    if not 1e-100 < largest < 1e100:
        raise ValueError(f"the largest |{table.target}| is {largest:g}; rescale it, or choose another target")
    bound = largest if bound is None else bound
    low, high = 1e-6 * largest, LOGIT if loss == "logistic" else 1e12 * largest
    if not (isinstance(bound, int | float) and low <= bound <= high):
        raise ValueError(f"bound is {bound!r}; with the {loss} loss give a number from {low:g} to {high:g}")
    note = f"{n} × {d}, raw features, no intercept, {loss} loss, |x·w| ≤ {bound:g} on the rows{mapping}"
    return {
        "problem": Problem(table.x, y, LOSSES[loss], glm.Polytope(table.x, bound)),
        "bound": bound,
        "note": note,
    }


def solve(problem: Problem) -> glm.LeaveOneOut:
    """A table that defeats floating point is bad input, and no evidence against a theorem."""
    try:
        return glm.leave_one_out(problem.x, problem.y, loss=problem.loss, domain=problem.domain)
    except glm.ConvergenceError as error:
        raise rv.UsageError(f"this table could not be solved. {error}") from None


def stability(problem: Problem) -> Data:
    """On real data the lemma's own bound is far too loose to fail, so the same solve meets the sharp form."""
    assert problem.domain
    fits, known = solve(problem), constants(problem, problem.domain.bound)
    h, slack = glm.leverages(problem.x), known["tolerance"]
    broken = np.flatnonzero((fits.terms < -slack) | (fits.terms > known["K"] * h * (1 - h / 2) + slack))
    assert not broken.size, f"data row {broken[0] + 1} breaks 0 ≤ Δᵢ ≤ K hᵢ(1 − hᵢ/2)"
    return bounds(problem, fits.average, problem.domain.bound)


def invariance(problem: Problem, learner: rv.Subject, *, bound: float, accuracy: float | None) -> Data:
    """Δ on the table as it is, and in other coordinates."""

    def on(x: np.ndarray) -> Problem:
        return Problem(x, problem.y, problem.loss, glm.Polytope(x, bound))

    if learner.replaced:
        before, after, points = _for_others(problem.x)
        measured = learners.compare(learner, on(before), on(after), accuracy, points)
        return {
            **bounds(on(before), measured["average_stability"], bound),
            **measured,
            "removals": len(points),
        }
    fits = solve(problem)
    values = bounds(problem, fits.average, bound)
    residuals = np.abs(np.vecdot(problem.x, fits.without) - problem.y)  # the larger of each row's two
    slope = 2 * residuals.mean() if problem.loss == glm.SQUARE else np.inf
    room = partial(rounding, problem, fits.average, slope=slope)
    other, condition, magnified = _mixed(problem.x, lambda *sizes: room(*sizes) <= 1e-3 * fits.average)
    allowed = room(condition, magnified)
    return {
        **values,
        "preconditioned_stability": solve(on(other)).average,
        "condition_of_P": condition,
        # On real data a constraint can be broken by about the slack, and be imposed in one run only.
        "allowed": allowed + SLACK * values["average_stability"],
    }


def _mixed(x: np.ndarray, telling: Callable[[float, float], bool]) -> tuple[np.ndarray, float, float]:
    """Columns brought to one scale, then mixed by the harshest dense P that leaves the rank beyond doubt.

    P is made milder until the comparison is `telling`, so that rounding cannot excuse a real difference.
    """
    x = x / np.where(x.any(axis=0), np.abs(x).max(axis=0), 1)
    magnified = spread(x)
    if magnified < 1e7:
        condition = min(1e8, 100.0 ** np.floor(np.log10(1e8 / magnified)))
        while condition > 100 and not telling(condition, magnified):
            condition /= 100
        head, tail = x[:, :MIXED], x[:, MIXED:]
        other = np.hstack([glm.precondition(head, None, dense(head.shape[1], condition, 0))[0], tail])
        if glm.rank(other) == glm.rank(x):
            return other, condition, magnified
    return x, 1.0, magnified


def _for_others(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two coordinate systems of full rank that any sound solver can handle, and the removals that keep it.

    The first is the table itself if, with an intercept, its singular values lie within 3e4 of each other.
    """
    padded = np.column_stack([np.ones(len(x)), x])
    points = np.flatnonzero(glm.leverages(padded) < 0.99)
    if not points.size or glm.rank(padded) < 2:
        raise rv.UsageError(
            "a learner can be checked only where its fit is unique, which needs a feature that varies and "
            f"more rows than features; the table is {len(x)} × {x.shape[1]}, so pick columns with --features"
        )
    points = points[np.linspace(0, len(points) - 1, min(len(points), REFITS)).astype(int)]
    if len(x) > x.shape[1] and np.linalg.cond(padded) < 3e4:
        return x, x @ glm.whitening(x), points
    basis = padded @ glm.whitening(padded)
    white = np.linalg.svd(basis - basis.mean(axis=0), full_matrices=False)[0][:, :-1]
    return glm.precondition(white, None, dense(white.shape[1], learners.CONDITION, 0))[0], white, points
