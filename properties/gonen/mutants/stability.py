"""Plausible mistakes in `glm` that the claims about this paper must catch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rvtheory.algorithms import glm
from rvtheory.properties.mutating import Wrong, given, instead, mutant, then, when

_mutant = partial(mutant, "gonen")


def removals(change: Callable[..., Any]) -> Wrong:
    """Leave-one-out with the fits `change(fits, x, y)` in place of the ŵᵢ, and the Δᵢ that follow."""

    def wrong(right: Wrong, x: Any, y: Any, *, loss: glm.Loss, domain: Any) -> glm.LeaveOneOut:
        fits, x, y = right(x, y, loss=loss, domain=domain), np.asarray(x, float), np.asarray(y, float)
        without = np.broadcast_to(change(fits, x, y), x.shape)
        terms = loss.value(np.vecdot(x, without), y) - loss.value(x @ fits.w, y)
        return glm.LeaveOneOut(fits.w, without, terms, fits.refits)

    return wrong


def _moves(share: Callable[[Any], Any]) -> Wrong:
    """Each removal moves the fit by this function of its leverage, times what it should."""
    return removals(lambda fits, x, _: fits.w + share(glm.leverages(x))[:, None] * (fits.without - fits.w))


def _euclidean_ties(fits: glm.LeaveOneOut, x: Any, _: Any) -> Any:
    rests = (np.delete(x, i, axis=0) for i in range(len(x)))
    return [np.linalg.pinv(rest) @ rest @ w for rest, w in zip(rests, fits.without, strict=True)]


def _newton_step(w: Any, x: Any, y: Any) -> Any:
    hessian = x.T * glm.LOGISTIC.curvature(x @ w, y) @ x
    return w - np.linalg.pinv(hessian) @ (glm.LOGISTIC.slope(x @ w, y) @ x)


def one_newton_step(fits: glm.LeaveOneOut, x: Any, y: Any) -> Any:
    slopes, curvatures = glm.LOGISTIC.slope(x @ fits.w, y), glm.LOGISTIC.curvature(x @ fits.w, y)
    moves = x @ np.linalg.inv(x.T * curvatures @ x)
    return fits.w + moves * (slopes / (1 - curvatures * np.vecdot(x, moves)))[:, None]


def _full_newton_steps(x: Any, y: Any, **_: Any) -> Any:
    w = np.zeros(x.shape[1])
    for _step in range(30):
        w = _newton_step(w, x, y)
    return w


def _free_logistic(x: Any, y: Any, *, loss: glm.Loss, domain: Any) -> bool:
    return loss.name == "logistic" and domain is None


def _no_training_loss(right: Wrong, x: Any, y: Any, *, loss: glm.Loss, domain: Any) -> glm.LeaveOneOut:
    fits = right(x, y, loss=loss, domain=domain)
    return glm.LeaveOneOut(fits.w, fits.without, fits.terms + loss.value(x @ fits.w, y), fits.refits)


def _no_tie_break(right: Wrong, x: Any, y: Any, **options: Any) -> Any:
    unseen = np.eye(x.shape[1]) - np.linalg.pinv(x) @ x
    return right(x, y, **options) + unseen.sum(axis=1) / 100


def _bound(change: Callable[[float], float]) -> Wrong:
    return given(domain=lambda o: o["domain"] and replace(o["domain"], bound=change(o["domain"].bound)))


def projected_together(right: Wrong, x: Any, y: Any, **options: Any) -> Any:
    w, domain = right(x, y, **options), options["domain"]
    return w if domain is None else w / max(1, np.linalg.norm(w @ domain.rows.T) / domain.bound)


def _penalty_on_singular_values(x: Any, y: Any, *, penalty: float) -> Any:
    left, values, right = np.linalg.svd(x, full_matrices=False)
    return (y @ left / (values + penalty)) @ right


def _learns_from_all(right: Wrong, x: Any, y: Any, *, learner: Any, **options: Any) -> float:
    return right(x, y, learner=learner and (lambda *_: learner(x, y)), **options)


def _fixed_domain(right: Wrong, x: Any, domain: Any, p: Any) -> Any:
    return right(x, domain, p)[0], domain


def _by_largest_eigenvalue(x: Any) -> float:
    return float(np.square(x).sum() / max(np.linalg.norm(x, 2) ** 2, 1e-300))


_LOO = glm.leave_one_out
LEAVE_ONE_OUT = [
    _mutant(
        "leave-one-out keeps the point", "lemma2 lemma2.sampled lemma2.excess", _LOO, _moves(np.zeros_like)
    ),
    _mutant("a refit keeps the point", "erm.reference", _LOO, _moves(lambda h: h <= 0.5)),
    _mutant("residual not divided by 1 - h", "erm.downdates", _LOO, _moves(lambda h: 1 - h)),
    _mutant("an update for a downdate", "erm.reference", _LOO, _moves(lambda h: (1 - h) / (1 + h))),
    _mutant(
        "one Newton step for a logistic removal",
        "erm.downdates",
        _LOO,
        when(_free_logistic, removals(one_newton_step)),
    ),
    _mutant(
        "removals break ties by the Euclidean norm",
        "invariance erm.optimality",
        _LOO,
        removals(_euclidean_ties),
    ),
    _mutant(
        "training loss not subtracted", "lemma3.sharp.pointwise lemma3.pointwise", _LOO, _no_training_loss
    ),
    _mutant(
        "stability summed, not averaged",
        "lemma3.regression lemma3.sharp lemma3.sharp.attained",
        glm.LeaveOneOut.average,
        instead(lambda fits: float(fits.terms.sum())),
    ),
    _mutant("squared radius for radius", "erm.reference", _LOO, _bound(np.sqrt)),
    _mutant(
        "faces give way by a millionth",
        "erm.reference invariance.exact",
        _LOO,
        _bound(lambda b: b * 1.000001),
    ),
    _mutant(
        "the data is rounded to single precision",
        "invariance",
        _LOO,
        lambda right, x, y, **options: right(x.astype(np.float32), y, **options),
    ),
    _mutant("a learner is tested on a point it saw", "erm.controls", glm.average_stability, _learns_from_all),
]
FITS = [
    _mutant("the fit skips the tie-break", "erm.optimality", glm.erm, _no_tie_break),
    _mutant("Newton stops early", "erm.optimality", glm.erm, then(lambda w: w * (1 - 1e-6))),
    _mutant(
        "Newton without a line search",
        "erm.optimality",
        glm.erm,
        when(_free_logistic, instead(_full_newton_steps)),
        instance="overshoot",
    ),
    _mutant(
        "Newton climbs",
        "corollary1 corollary2 corollary1.sharp",
        glm.erm,
        lambda right, x, y, **options: right(
            x, -y * (50 if options["loss"].name == "square" else 1), **options
        ),
    ),
    _mutant(
        "labels 0 and 1 are accepted",
        "erm.refusals",
        glm.erm,
        lambda right, x, y, **options: right(x, np.where(np.equal(y, 0), 1, y), **options),
    ),
    _mutant("SGD is not projected", "sgd erm.controls", glm.sgd, _bound(lambda _: np.inf)),
    _mutant("runs of SGD are projected together", "erm.edges", glm.sgd, projected_together),
    _mutant(
        "ridge adds the penalty to the singular values",
        "erm.controls",
        glm.ridge,
        instead(_penalty_on_singular_values),
    ),
    _mutant(
        "ridge passed off as ERM",
        "invariance invariance.predictions erm.learner",
        subjects={"learner": glm.ridge},
    ),
    _mutant(
        "logistic curvature without its second factor",
        "lemma1",
        glm.LOGISTIC.curvature,
        instead(lambda z, y: -y * glm.LOGISTIC.slope(z, y)),
    ),
    _mutant("the square loss without its half", "lemma1", glm.SQUARE.value, then(lambda value: 2 * value)),
]
COORDINATES = [
    _mutant(
        "rank by a loose cut-off",
        "erm.edges",
        glm.rank,
        instead(partial(np.linalg.matrix_rank, rtol=1e-6)),
        instance="copies",
    ),
    _mutant(
        "rank depends on units",
        "preconditioner",
        glm.rank,
        instead(partial(np.linalg.matrix_rank, rtol=1e-11)),
    ),
    _mutant(
        "largest eigenvalue in the condition number",
        "preconditioner",
        glm.condition_number,
        instead(_by_largest_eigenvalue),
    ),
    _mutant(
        "the domain is not preconditioned",
        "invariance invariance.equivariant",
        glm.precondition,
        _fixed_domain,
    ),
    _mutant(
        "the domain moves by the transpose",
        "invariance.exact",
        glm.transform,
        lambda right, x, domain, t: (right(x, domain, t)[0], right(x, domain, np.transpose(t))[1]),
    ),
    _mutant(
        "P for its square root",
        "preconditioner",
        glm.precondition,
        lambda right, x, domain, p: right(*right(x, domain, p), p),
    ),
    _mutant(
        "a singular covariance is not filled",
        "preconditioner",
        glm.optimal_preconditioner,
        instead(lambda x, delta: x.T @ x / len(x)),
    ),
]
