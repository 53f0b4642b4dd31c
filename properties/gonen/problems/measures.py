"""What the claims measure on a solved problem: stability, its bounds, and the room that rounding needs."""

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems.samples import Data, Problem, build, dense

SLACK = 1e-8  # the share of the bound by which a solver may overstep a constraint


def reach(problem: Problem, fits: glm.LeaveOneOut) -> float:
    """The largest prediction of any of the fits.

    W may be cut down to that range without moving a minimiser, so the bounds apply with its constants, and
    are then as tight as they can be.
    """
    return float(np.abs(problem.x @ np.vstack([fits.w, fits.without]).T).max())


def constants(problem: Problem, bound: float) -> dict[str, float]:
    """ρ, α and K = ρ²/α for predictions up to `bound`, and the error in a loss that the slack allows."""
    rho, alpha = problem.loss.constants(bound, problem.y)
    tolerance = SLACK * rho * (bound + np.abs(problem.y).max())
    return {"rho": rho, "alpha": alpha, "K": rho**2 / alpha, "tolerance": tolerance}


def bounds(problem: Problem, stability: float, bound: float) -> dict[str, float]:
    """Δ beside Lemma 3's bound, that bound after the best preconditioner, and our sharp form."""
    k = constants(problem, bound)["K"]
    n, r, kappa = len(problem.y), glm.rank(problem.x), glm.condition_number(problem.x)
    return {
        "average_stability": stability,
        "condition_number": kappa,
        "raw_bound": 2 * k * kappa / n,
        "preconditioned_bound": 2 * k * r / n,
        "sharp_bound": k * r / n * (1 - r / (2 * n)),
        "K": k,
        "n": n,
        "r": r,
    }


def spread(x: np.ndarray) -> float:
    """The factor by which solving on x, or on x less one row, can magnify a rounding error.

    It is the ratio of the extreme singular values that count, times the size, in roundings, of those that
    were dropped. Removing a row of leverage under ½ changes it by at most √2, so only the others are tried.
    """

    def ratio(rows: np.ndarray) -> float:
        r, values = glm.rank(rows), np.linalg.svd(rows, compute_uv=False)
        return max(values[0], values[r:].max(initial=0) / np.finfo(float).eps) / values[r - 1] if r else 1.0

    return max([ratio(x), *(ratio(np.delete(x, i, axis=0)) for i in np.flatnonzero(glm.leverages(x) > 0.5))])


def rounding(
    problem: Problem, stability: float, condition: float, magnified: float, slope: float = np.inf
) -> float:
    """How far Δ may move under a preconditioner of this condition number, through rounding alone.

    Applying P^(−1/2) in floating point perturbs the data by a few dozen roundings times √condition. Δ is a
    difference of losses, so the size of the labels enters as well as its own: an error in a prediction costs
    the `slope` of the loss there, which is far below the labels if the fit is close.
    """
    error, size = 1e-12 + 1e-14 * np.sqrt(condition) * magnified, np.abs(problem.y).max()
    return error * (stability + size * min(size, slope + error * size))


def both_coordinates(case: Data, learner: rv.Subject) -> Data:
    """ERM's Δ before and after a dense preconditioner. The learner is ERM itself, solved by downdates."""
    problem, condition = build(case["problem"]), case["condition"]
    stability = problem.solve().average
    magnified = max(spread(problem.x), spread(problem.domain.rows) if problem.domain else 1)
    other = problem.preconditioned(dense(problem.x.shape[1], condition, case["seed"]))
    return {
        "average_stability": stability,
        "preconditioned_stability": other.solve().average,
        "condition_number": glm.condition_number(problem.x),
        "condition_of_P": condition,
        "allowed": rounding(problem, stability, condition, magnified),
    }
