"""What the kinds that repeat a random trial have in common."""

import math
from collections.abc import Mapping
from typing import Any

import sympy as sp

from rvtheory._base.errors import UsageError
from rvtheory._base.text import numeral
from rvtheory._kinds.kind import Decorator, Kind
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.claim import Claim
from rvtheory._sampling.confidence import RateTest
from rvtheory._sampling.measure import Floats, exceeds, fixed_bound, measure, shares, trial_of
from rvtheory._sampling.tail import Tail
from rvtheory._sampling.trials import Outputs, Trial

Search = bool | Mapping[str, tuple[float, float]]
ENUMERATED = "enumerated, so it detects any violation; with a random subject it "


class Sampled(Kind):
    @classmethod
    def decorator(cls, shared: Mapping[str, Any], **own: Any) -> Decorator:
        decorate = super().decorator(shared, **own)
        if own["bound"] is None:
            raise UsageError(f"a {cls.name} claim needs bound=, a number or a sympy expression")
        return decorate

    def method(self, case: Case) -> str:
        return "monte-carlo"

    def trial(self, case: Case) -> Trial:
        return trial_of(case)

    def as_mean(self, case: Case, outputs: Outputs) -> tuple[Floats, float, float]:
        """For a search: one number a trial, and the least and the most that their mean may be."""
        raise NotImplementedError

    def most_trials(self, case: Case) -> int:
        options = case.options
        return options.trials or case.values.get(names.TRIALS) or options.budget(trial_of(case).cost)

    def ceiling(self, case: Case) -> float:
        """The most that the quantity can be."""
        return math.inf if case.claim.ceiling is None else case.number("ceiling", case.claim.ceiling)

    def why_vacuous(self, case: Case) -> str | None:
        ceiling, bound = self.ceiling(case), fixed_bound(case)
        if bound is not None and (bound > ceiling or (bound == ceiling and not case.claim.strict)):
            return f"the bound {bound:.6g} is not below the worst possible outcome, {ceiling:.6g}"
        return None


class FailureRate(Sampled):
    """The quantity exceeds its bound with at most the claim's `probability`."""

    def statements(self, claim: Claim) -> dict[str, Any]:
        failure = (sp.Ge if claim.strict else sp.Gt)(claim.quantity, claim.bound, evaluate=False)
        return {"": sp.Le(sp.Function("P")(failure), claim.probability, evaluate=False)}

    def why_vacuous(self, case: Case) -> str | None:
        allowed = case.number("probability", case.claim.probability)
        if allowed < 0:
            raise UsageError(
                f"{case.title}: the probability of failure is {allowed:g}; it cannot be negative"
            )
        if allowed >= 1 - 1e-15:  # 3·(1/3) is 1, whatever the float
            return f"the bound may fail with probability {allowed:.4g}"
        return super().why_vacuous(case)

    def power(self, case: Case) -> str:
        allowed, trials = case.number("probability", case.claim.probability), self.most_trials(case)
        rate = numeral(RateTest(allowed, case.options.alpha).detectable(trials))
        return f"detects a failure rate of {rate} ({numeral(allowed)} is allowed) within {trials:,} trials"

    def score(self, case: Case, quantity: Floats, bound: Floats, mass: Floats) -> float:
        tail = Tail(
            case.number("probability", case.claim.probability), 1, shares(case, quantity, bound), mass, rest=0
        )
        return max(tail.estimate() / max(tail.allowed, 1e-300), min(tail.quantile()[0], 1))

    def as_mean(self, case: Case, outputs: Outputs) -> tuple[Floats, float, float]:
        failed = exceeds(case, *measure(case, outputs, fixed_bound(case)))
        return 1.0 * failed, -math.inf, case.number("probability", case.claim.probability)
