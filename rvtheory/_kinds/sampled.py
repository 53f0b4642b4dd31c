"""What the kinds that repeat a random trial have in common."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._base.text import numeral
from rvtheory._kinds.kind import Decorator, Kind
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.claim import Claim
from rvtheory._sampling.confidence import RateTest
from rvtheory._sampling.measure import Floats, fixed_bound, measure
from rvtheory._sampling.outcomes import exceeds, shares
from rvtheory._sampling.prepare import trial_of
from rvtheory._sampling.proposal import is_weighted, weights
from rvtheory._sampling.rounding import SAFETY, relative_error
from rvtheory._sampling.tail import Limit, Tail
from rvtheory._sampling.trials import Outputs, Trial

Search = bool | Mapping[str, tuple[float, float]]
# A margin ends nearly every check one way or the other, so it may take this many times the usual trials.
MARGIN_BUDGET = 10


class Sampled(Kind):
    @classmethod
    def decorator(cls, shared: Mapping[str, Any], **own: Any) -> Decorator:
        decorate = super().decorator(shared, **own)
        if own["bound"] is None and own.get("equals") is None:
            raise UsageError(f"a {cls.name} claim needs bound=, a number or a sympy expression")
        return decorate

    def method(self, case: Case) -> str:
        return "monte-carlo"

    def trial(self, case: Case) -> Trial | None:
        return trial_of(case)

    def as_mean(self, case: Case, outputs: Outputs) -> tuple[Floats, float, float]:
        """For a search: one number a trial, and the least and the most that their mean may be."""
        raise NotImplementedError

    def most_trials(self, case: Case) -> int:
        return case.options.trials or case.values.get(names.TRIALS) or budget(case, trial_of(case))

    def ceiling(self, case: Case) -> float:
        """The most that the quantity can be."""
        return math.inf if case.claim.ceiling is None else case.number("ceiling", case.claim.ceiling)

    def why_vacuous(self, case: Case) -> str | None:
        ceiling, bound = self.ceiling(case), fixed_bound(case)
        if bound == ceiling and _is_below(case, ceiling):
            return None
        if bound is not None and (bound > ceiling or (bound == ceiling and not case.claim.strict)):
            return f"the bound {bound:.6g} is not below the worst possible outcome, {ceiling:.6g}"
        return None


def _is_below(case: Case, ceiling: float) -> bool:
    """Whether the bound has only been rounded up to a whole or infinite ceiling, as 1 − exp(−40) is."""
    exact = sp.oo if ceiling == math.inf else int(ceiling) if ceiling % 1 == 0 else None
    return exact is not None and formula.compare(case.claim.bound, exact, case.trial_values) == -1


def budget(case: Case, trial: Trial) -> int:
    return case.options.budget(trial.cost) * (MARGIN_BUDGET if case.claim.margin else 1)


def with_margin(claim: Claim, statement: Any) -> dict[str, Any]:
    return {f"to within {claim.margin:g}" if claim.margin else "": statement}


class FailureRate(Sampled):
    """The quantity exceeds its bound with at most the claim's `probability`; or with `at_least` that."""

    def statements(self, claim: Claim) -> dict[str, Any]:
        chance = sp.Function("P")(
            (sp.Ge if claim.strict else sp.Gt)(claim.quantity, claim.bound, evaluate=False)
        )
        relation = sp.Le if claim.at_least is None else sp.Ge
        return with_margin(claim, relation(chance, claim.probability, evaluate=False))

    def why_vacuous(self, case: Case) -> str | None:
        claim = case.claim
        value, rest = (case.number("probability", p) for p in (claim.probability, _complement(claim)))
        if claim.at_least is not None:
            if rest < 0:
                raise UsageError(f"{case.title}: at_least is {value:g}; a probability cannot be above 1")
            sure = formula.compare(claim.probability, 0, case.trial_values) != 1
            return f"every probability is at least {value:.4g}" if sure else None
        if value < 0:
            raise UsageError(f"{case.title}: the probability of failure is {value:g}; it cannot be negative")
        if formula.compare(claim.probability, 1, case.trial_values) != -1 or (
            rest < 1e-15 and _rounded(case)
        ):
            return f"the bound may fail with probability {value:.4g}"
        return super().why_vacuous(case)

    def power(self, case: Case) -> str:
        limit, trials = limit_of(case), self.most_trials(case)
        if limit.at_least:
            missed = RateTest(1 - limit.value, case.options.alpha).detectable(trials)
            rate = f"a probability of {numeral(1 - missed)} ({numeral(limit.value)} is claimed)"
        else:
            failing = RateTest(limit.value, case.options.alpha).detectable(trials)
            rate = f"a failure rate of {numeral(failing)} ({numeral(limit.value)} is allowed)"
        hidden = f"; a miss of under {100 * limit.margin:g}% may pass" if limit.margin else ""
        return f"detects {rate} within {trials:,} trials{hidden}"

    def score(self, case: Case, quantity: Floats, bound: Floats, mass: Floats) -> float:
        limit, over = limit_of(case), _clearly_exceeds(case, quantity, bound)
        with np.errstate(divide="ignore"):
            used, log_mass = shares(quantity, bound, over), np.log(mass)
        tail = Tail(limit, 1, shares=used, log_mass=log_mass, log_rest=-math.inf)
        if limit.at_least:
            return limit.value / max(tail.estimate(), 1e-300)
        return max(tail.estimate() / max(limit.value, 1e-300), min(tail.quantile()[0], 1))

    def as_mean(self, case: Case, outputs: Outputs) -> tuple[Floats, float, float]:
        over = 1.0 * _clearly_exceeds(case, *measure(case, outputs, fixed_bound(case)))
        over = over * weights(case, outputs) if is_weighted(case) else over
        value = case.number("probability", case.claim.probability)
        return (over, -math.inf, value) if case.claim.at_least is None else (over, value, math.inf)


def limit_of(case: Case) -> Limit:
    claim = case.claim
    value, at_least = case.number("probability", claim.probability), claim.at_least is not None
    if case.unspecified and value >= 0.5:
        return Limit(0.5, math.log(0.5), at_least)
    rare = claim.probability if value <= 0.5 else _complement(claim)
    if (size := case.number("probability", rare)) > 1e-300:
        log_rare = math.log(size)
    elif formula.compare(rare, 0, case.trial_values) == 1:
        log_rare = case.number("probability", sp.log(rare, evaluate=False))
    else:
        log_rare = -math.inf
    return Limit(value, log_rare, at_least, claim.margin or 0.0)


def _complement(claim: Claim) -> Any:
    return sp.Add(1, sp.Mul(-1, claim.probability, evaluate=False), evaluate=False)


def _rounded(case: Case) -> bool:
    """Whether the probability is made from a float that fills all its digits: 3·(1/3) is meant as 1."""
    expression = formula.expand(case.claim.probability, case.claim.where)
    numbers = [*expression.atoms(sp.Float), *(case.values.get(name) for name in formula.names(expression))]
    return any(isinstance(v, float | sp.Float) and float(f"{float(v):.15g}") != float(v) for v in numbers)


def _clearly_exceeds(case: Case, quantity: Floats, bound: Floats) -> Any:
    """With ties in the last digits taken for equal. It only guides a search, so no rounding is measured."""
    tied = np.isclose(quantity, bound, SAFETY * relative_error(10**6), 0)
    return np.where(tied, case.claim.strict, exceeds(case.claim, quantity, bound))
