"""Drawing from a proposal law, and the likelihood ratio that makes up for it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.laws import Finite, Law, Sampler, as_law
from rvtheory._sampling.global_generators import borrowed_globals
from rvtheory._sampling.measure import Floats
from rvtheory._sampling.trials import RATIO, Outputs, Trial, evaluating, stream_key

CENTRE_DRAWS = 1001


def is_weighted(case: Case) -> bool:
    return case.claim.proposal is not None or case.claim.weight is not None


def proposed(case: Case, trial: Trial) -> Trial:
    """The trial with `x` drawn from the claim's proposal, if it has one."""
    given = case.claim.proposal
    if given is None:
        return trial
    if names.SAMPLE not in trial.asks:
        raise UsageError(f"{case.title}: proposal= draws x, which the function does not take; use weight=")
    arguments = case.arguments(given) if callable(given) and not hasattr(given, "rvs") else None
    with evaluating(case.title), borrowed_globals():
        proposal = as_law(given if arguments is None else given(**arguments))
        if not all(isinstance(law, Finite) or law.log_density for law in (trial.law, proposal)):
            raise UsageError(
                "proposal= needs the density of both laws; use scipy.stats distributions, or "
                "Sampler(draw, log_density=...)"
            )
        if _is_discrete(trial.law) != _is_discrete(proposal):
            raise UsageError("the law and its proposal must be both discrete or both continuous")
    key = stream_key(trial.key[0], trial.key[1], "proposal")
    return replace(trial, law=proposal, key=key, log_ratio=partial(_log_ratio, trial.law, proposal))


def elsewhere(trial: Trial, drawn: Trial) -> Trial:
    """The trial on points where the event may also lie, though the proposal seldom or never goes there."""
    law = Sampler(partial(_draw_elsewhere, trial.law, drawn.law))
    return replace(drawn, law=law, key=stream_key(trial.key[0], trial.key[1], "elsewhere"))


def _draw_elsewhere(law: Law, proposal: Law, rng: np.random.Generator, shape: tuple[int, int]) -> Any:
    """The proposal's draws, drawn in towards the law's centre, and for half of the trials out beyond it."""
    usual, tilted = np.asarray(law.draw(rng, shape)), np.asarray(proposal.draw(rng, shape))
    seen = law.atoms if isinstance(law, Finite) else np.asarray(law.draw(rng, (1, CENTRE_DRAWS)))[0]
    ends = (seen.min(axis=0), seen.max(axis=0))
    centre = np.mean(ends, axis=0) if isinstance(law, Finite) else np.median(seen, axis=0)
    each = (len(tilted), *[1] * (tilted.ndim - 1))
    x = centre + rng.choice([-1, 1], each) * np.minimum(rng.uniform(0.5, 1.25, each), 1) * (tilted - centre)
    x = np.round(x).astype(usual.dtype) if _is_discrete(law) and not (seen % 1).any() else x
    possible = np.isfinite(_log_density(law, x))
    return np.where(possible.reshape(*shape, *[1] * (x.ndim - 2)), x, usual)


def weights(case: Case, outputs: Outputs) -> Floats:
    """Each trial's likelihood ratio."""
    claim = case.claim
    if claim.weight is None:
        return outputs[RATIO]
    values = case.values | outputs
    expression = formula.expand(claim.weight, {s: e for s, e in claim.where.items() if s.name not in values})
    if unknown := formula.names(expression) - values.keys():
        raise case.missing(min(unknown), *outputs)
    found = np.asarray(formula.vectorised(expression)(values))
    if found.ndim != 1 or not (found >= 0).all():
        raise UsageError(
            f"{case.title}: the weight {claim.weight} must be one number a trial, at least 0, written in "
            "what the function returns"
        )
    return found


def _is_discrete(law: Law) -> bool:
    return isinstance(law, Finite) or not (np.asarray(law.draw(np.random.default_rng(0), (1, 16))) % 1).any()


def _log_ratio(law: Law, proposal: Law, x: Any) -> Any:
    of_law = _log_density(law, x)
    if not (of_law > -np.inf).all():
        raise UsageError("the proposal drew a point that the law never gives; keep it within the law's range")
    with np.errstate(invalid="ignore"):
        return np.nan_to_num((of_law - _log_density(proposal, x)).sum(axis=1), nan=np.inf)


def _log_density(law: Any, x: Any) -> Any:
    with np.errstate(divide="ignore"):
        if not isinstance(law, Finite):
            return np.reshape(law.log_density(x), x.shape[:2])
        points = x.reshape(*x.shape[:2], -1)
        pairs = zip(law.atoms, law.weights, strict=True)
        return np.log(sum(weight * (points == atom).all(axis=2) for atom, weight in pairs))
