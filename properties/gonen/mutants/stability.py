"""Plausible mistakes, in code and in statements, that the claims about this paper must catch."""

from typing import Any

import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.algorithms.glm._downdate import downdate, downdate_least_squares
from rvtheory.algorithms.glm._ellipsoid import downdated
from rvtheory.algorithms.glm._least_distance import least_distance
from rvtheory.algorithms.glm._newton import newton
from rvtheory.algorithms.glm._spectrum import singular

__all__ = ["IN_CODE", "IN_STATEMENTS"]

K, L, Y, alpha, d, h, n, r, share, size, kappa = sp.symbols("K L Y alpha d h n r share size condition_number")


def _edit(name: str, claims: str, function: Any, old: str, new: str) -> rv.Mutant:
    return rv.Mutant(name, claims=[f"gonen.{claim}" for claim in claims.split()], edit=(function, old, new))


def _bound(name: str, claims: str, bound: Any) -> rv.Mutant:
    return rv.Mutant(name, claims=[f"gonen.{claim}" for claim in claims.split()], statement={"bound": bound})


IN_CODE = [
    _edit(
        "leave-one-out keeps the point",
        "lemma2 lemma2.sampled lemma2.excess",
        glm.leave_one_out,
        "np.vecdot(z, without)",
        "z @ v",
    ),
    _edit(
        "a refit keeps the point",
        "erm.reference",
        glm.leave_one_out,
        "np.arange(len(y)) != i",
        "np.arange(len(y)) >= 0",
    ),
    _edit(
        "a learner is tested on a point it saw",
        "erm.controls",
        glm.average_stability,
        "everyone != i",
        "everyone >= 0",
    ),
    _edit(
        "stability summed, not averaged",
        "lemma3.regression lemma3.sharp lemma3.sharp.attained",
        glm.LeaveOneOut.average,
        ".mean()",
        ".sum()",
    ),
    _edit(
        "training loss not subtracted",
        "lemma3.sharp.pointwise lemma3.pointwise",
        glm.leave_one_out,
        " - loss.value(z @ v, y)",
        "",
    ),
    _edit(
        "a removal never lowers the rank",
        "invariance",
        glm.leave_one_out,
        "rank(x[rest])",
        "rank(x), rest.sum()",
    ),
    _edit(
        "residual not divided by 1 - h", "erm.downdates", downdate_least_squares, "1 - h, np.nan", "1, np.nan"
    ),
    _edit(
        "an update for a downdate", "erm.reference", downdated, "1 - np.vecdot(p, q)", "1 + np.vecdot(p, q)"
    ),
    _edit(
        "one Newton step for a logistic removal",
        "erm.downdates",
        downdate,
        "loss == SQUARE and seen.all()",
        "True",
    ),
    _edit("later steps see the removed point", "erm.downdates", downdate, "points] = 0", "points] *= 1"),
    _edit("downdates skip the tie-break", "erm.optimality", downdate, "if fit.null.size:", "if False:"),
    _edit(
        "the fit skips the tie-break",
        "erm.optimality",
        glm.Polytope._shortest,
        "centre = v - null @ (v @ null)",
        "centre = v",
    ),
    _edit(
        "active faces are never released",
        "erm.optimality",
        glm.Polytope._minimise,
        "multipliers < 0",
        "multipliers < -np.inf",
    ),
    _edit(
        "only the upper faces are imposed",
        "invariance.exact",
        least_distance,
        "abs(values[worst]) <=",
        "values[worst] <=",
    ),
    _edit(
        "squared radius for radius",
        "erm.reference",
        glm.Ellipsoid._minimise,
        "np.sqrt(squared) / self.bound",
        "np.sqrt(squared / self.bound)",
    ),
    _edit("Newton stops early", "erm.optimality", newton, "ACCURACY * unit", "0.1 * unit"),
    _edit(
        "Newton climbs",
        "corollary1 corollary2 corollary1.sharp",
        newton,
        "u - loss.slope(fitted, y) @ z",
        "u + 50 * loss.slope(fitted, y) @ z",
    ),
    _edit(
        "the normal equations",
        "invariance",
        singular,
        "    return values, vectors.T",
        "    return np.sqrt(np.linalg.svd(x.T @ x)[1])[: len(values)], vectors.T",
    ),
    _edit("rank by a loose cut-off", "invariance", glm.whitening, "CUTOFF *", "1e-6 *"),
    _edit("rank depends on units", "preconditioner", glm.whitening, "units[units == 0] = 1", "units[:] = 1"),
    _edit(
        "largest eigenvalue in the condition number",
        "preconditioner",
        glm.condition_number,
        ".max(initial=0)",
        ".min(initial=1e9)",
    ),
    _edit(
        "the domain is not preconditioned",
        "invariance invariance.equivariant",
        glm.transform,
        "domain.rows @ t.T",
        "domain.rows",
    ),
    _edit(
        "the domain moves by the transpose",
        "invariance.exact",
        glm.transform,
        "domain.rows @ t.T",
        "domain.rows @ t",
    ),
    _edit("P for its square root", "preconditioner", glm.precondition, "np.sqrt(values)", "values"),
    _edit(
        "a singular covariance is not filled",
        "preconditioner",
        glm.optimal_preconditioner,
        "delta * null",
        "0 * null",
    ),
    _edit(
        "logistic curvature without its second factor",
        "lemma1",
        glm.LOGISTIC.curvature,
        "_logistic_slope(-z, y)",
        "-y",
    ),
    _edit("the square loss without its half", "lemma1", glm.SQUARE.value, " / 2", ""),
    _edit(
        "labels 0 and 1 are accepted", "erm.refusals", glm.erm, "sample(x, y, loss)", "sample(x, y, SQUARE)"
    ),
    _edit("SGD is not projected", "sgd erm.controls", glm.sgd, "/ ball.bound", "/ np.inf"),
    _edit(
        "ridge adds the penalty to the singular values",
        "erm.controls",
        glm.ridge,
        "values / (values**2 + penalty)",
        "1 / (values + penalty)",
    ),
    _edit("a far centre is left to cancel", "erm.reference", least_distance, "range(2)", "range(1)"),
    _edit("Newton without a line search", "erm.optimality", newton, "step * size > unit", "False"),
    rv.Mutant("ridge passed off as ERM", claims=["gonen.invariance"], subjects={"learner": glm.ridge}),
]

IN_STATEMENTS = [
    _bound("Lemma 3 without the condition number", "lemma3 lemma3.preconditioned", 2 * K / n),
    _bound("Lemma 3 at the rate 1/n²", "lemma3", 2 * K * kappa / n**2),
    _bound("equation (9) with a quarter of its constant", "lemma3.pointwise", K * share / (2 * n)),
    _bound("equation (11) with ρ = Y", "lemma3.regression", 2 * Y**2 * kappa / n),
    _bound("the sharp form without its half", "lemma3.sharp", K * (r / n) * (1 - r / n)),
    _bound("the sharp form as h(1 - h)", "lemma3.sharp.pointwise", K * h * (1 - h)),
    _bound("Corollary 1 at the rate 1/n²", "corollary1 corollary1.sharp", 2 * K * d / (n + 1) ** 2),
    _bound("Corollary 2 at the rate 1/n²", "corollary2", 8 * Y**2 * d / (n + 1) ** 2),
    _bound("approximate ERM at no cost", "approximate", 2 * K * r / n),
    _bound("SGD's bound without its 2", "sgd sgd.cited", L**2 / (size * alpha * sp.Symbol("lambda_min"))),
]

EDGE = rv.Mutant(
    "runs of SGD are projected together",
    claims=["gonen.erm.edges"],
    edit=(glm.sgd, "norm(v, axis=-1, keepdims=True)", "norm(v)"),
)
