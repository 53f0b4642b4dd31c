"""Least squares with a table's rows as the population, for `theorem1 --data`.

With A = E xxᵀ, u = w − w* and the residual e = ⟨w*, x⟩ − y, the loss is (⟨u, x⟩ + e)²/2, the excess risk
is uᵀAu/2, and the gradient's noise is (xxᵀ − A)u + ex. docs/theorem1.md derives the constants.
"""

import functools
import math
from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import Ball, schedule
from rvtheory.properties.holland import formulas
from rvtheory.properties.holland.problems.convex import Problem

OFFSET = 0.5  # from the ball's centre to w*, in radii
SHARE = 0.75  # of the start's excess risk, to which n brings the bound
AFFORDABLE = 1_500_000  # numbers in one sample


def from_table(table: rv.Table) -> rv.Instance:
    @functools.cache
    def problem(standardize: bool) -> Problem:
        rows = np.column_stack([table.x, table.y])
        return least_squares(standardised(rows) if standardize else rows)

    def derive(n: int | None, delta: float, c: float, standardize: bool) -> dict[str, Any]:
        made = problem(standardize)
        notes = [
            "features and target are standardised (--set standardize=false keeps them as they are)"
            if standardize
            else "the columns are used as they are, with no intercept",
            f"the {len(table.y)} rows are the population; W is a ball of diameter "
            f"{made.constants['diameter']:.4g} that holds the minimiser, and the start is its worst point",
        ]
        if n is None:
            n = sample_size(made, delta, c)
            notes.append(f"n = {n} rows are drawn with replacement (--set n= changes it)")
        return made.values(n) | {"n": n, "d": len(made.w0), "note": notes}

    return rv.Instance("table", derive=derive, n=None, delta=0.05, c=2, standardize=True)


def standardised(rows: Any) -> Any:
    """Columns of mean 0 and variance 1; a constant one becomes 0."""
    varies = rows.max(axis=0) > rows.min(axis=0)
    rows = np.ldexp(rows, -np.frexp(np.abs(rows).max(axis=0))[1])  # exact, and the squares stay in range
    rows = rows - rows[0]
    return (rows - rows.mean(axis=0)) / np.where(varies, rows.std(axis=0), 1)


def least_squares(rows: Any) -> Problem:
    """The problem on rows (x…, y), with constants that hold on all of ‖u‖ ≤ D, and so on W."""
    x, y = rows[:, :-1], rows[:, -1]
    if not x.any():
        raise ValueError("every feature is constant; give one that varies")
    if not (np.abs(x).max() > 1e-30 and np.abs(rows).max() < 1e30):
        raise ValueError("fourth powers of these values leave the range of floats; set standardize=true")
    optimum = np.linalg.lstsq(x, y)[0]
    e, lengths = x @ optimum - y, (x * x).sum(axis=1)
    a = x.T @ x / len(x)
    curvatures, directions = np.linalg.eigh(a)
    smoothness, steepest = float(curvatures[-1]), directions[:, -1]
    # The gradient's variance is uᵀBu + 2⟨cross, u⟩ + floor.
    b = _norm((x.T * lengths) @ x / len(x) - a @ a)
    cross, floor = np.linalg.norm((e * lengths) @ x) / len(x), np.mean(e * e * lengths)
    # D is well beyond the noise, which otherwise would keep the bound vacuous for longer.
    noise = max(math.sqrt(floor) / smoothness, math.sqrt(np.std(e * e) / smoothness))
    far = max(4 * noise, float(np.linalg.norm(optimum))) or 1.0
    worst, radius = smoothness * far**2 / 2, far / (1 + OFFSET)
    # Minkowski's inequality on the three terms of the loss.
    quartic, linear = min(b, _quartic(x)), _norm((x.T * e * e) @ x / len(x))
    sigma = math.sqrt(quartic) * far**2 / 2 + math.sqrt(linear) * far + float(np.std(e * e)) / 2
    return Problem(
        law=rv.Sampler(lambda rng, shape: rows.take(rng.integers(len(rows), size=shape), axis=0)),
        domain=Ball(radius, optimum - OFFSET * radius * steepest),
        w0=optimum - far * steepest,
        excess=lambda w: np.vecdot((w - optimum) @ a, w - optimum) / 2,
        least=float(np.mean(e * e)) / 2,
        worst=worst,
        sigma=max(sigma, 1e-9 * worst),  # a validator may need σ > 0, and any upper bound will do
        sigma_g=math.sqrt(b * far**2 + 2 * cross * far + floor),
        smoothness=smoothness,
    )


def _norm(matrix: Any) -> float:
    return float(np.abs(np.linalg.eigvalsh(matrix)).max())


def _quartic(x: Any) -> float:
    """‖Cov vec(xxᵀ)‖, which bounds Var⟨u, x⟩² for unit u; infinite where it would take too long."""
    i, j = np.triu_indices(x.shape[1])
    if len(i) > 1000 or len(x) * len(i) > 1e7:
        return math.inf
    products = x[:, i] * x[:, j] * np.where(i == j, 1, math.sqrt(2))
    products -= products.mean(axis=0)
    return _norm(products.T @ products / len(x))


def sample_size(problem: Problem, delta: float, c: float) -> int:
    """A round n at which Theorem 1's bound is SHARE of the start's excess risk, or the most affordable."""
    k, delta0 = schedule(delta)
    known = problem.constants | {"sigma": problem.sigma, "c": c, "k": k, "delta0": delta0}
    bound = sp.lambdify(formulas.n, formulas.THEOREM1.subs(known), "math")
    step = 20 * k  # even halves, equal blocks, and enough points for the validator
    sizes = range(step, max(step, AFFORDABLE // (len(problem.w0) + 1)) + 1, step)
    return next((n for n in sizes if bound(n) <= SHARE * problem.worst), sizes[-1])
