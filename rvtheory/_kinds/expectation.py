"""The claim that an expectation is at most a bound, or equals a value."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base.errors import UsageError
from rvtheory._base.text import numeral
from rvtheory._kinds.kind import Decorator, keywords_only
from rvtheory._kinds.remarks import ENUMERATED, apart, noted, to_within, undecided
from rvtheory._kinds.sampled import Sampled, Search, budget, with_margin
from rvtheory._model.case import Case
from rvtheory._model.claim import Claim
from rvtheory._model.result import Result, Verdict
from rvtheory._sampling import rounding
from rvtheory._sampling.averages import Average, allowed_values, enumerable, find_average
from rvtheory._sampling.confidence import bounded_radius, variance_radius
from rvtheory._sampling.fit import fit, unspecified_detail
from rvtheory._sampling.means import Spread
from rvtheory._sampling.measure import Floats, measure
from rvtheory._sampling.prepare import trial_of
from rvtheory._sampling.remains import why_only_remains
from rvtheory._sampling.trials import Outputs
from rvtheory._workers.bench import Bench

REMEDY = "state its range with within=(low, high), or a bound on its variance with variance="
UNBOUNDED = f"no sample can bound the expectation of an unbounded quantity; {REMEDY}"
ONE_END = f"one end of the quantity's range limits its expectation on that side only; {REMEDY}"


@keywords_only
def expectation(
    *,
    bound: Any = None,
    equals: Any = None,
    margin: float | None = None,
    within: tuple[Any, Any] | None = None,
    variance: Any = None,
    two_sided: bool = False,
    ceiling: Any = None,
    batched: bool = False,
    ignores_order: bool = False,
    search: Search = True,
    distribution_free: bool = False,
    **shared: Any,
) -> Decorator:
    """The quantity's expectation is at most `bound`; with `two_sided`, its absolute value is.

    equals: in place of `bound`, for an identity. Sampling supports it only to within a `margin`.
    within, variance: the quantity's range, as (low, high), or a bound on its variance. Sampling needs one of
        them. With `low` alone, as in (0, sympy.oo), a bound can still be refuted.

    The rest is as in `high_probability`.
    """
    if equals is not None and (bound is not None or two_sided):
        raise UsageError("equals= takes the place of bound= and two_sided=; give one or the other")
    own = {"bound": bound, "equals": equals, "margin": margin, "within": within, "variance": variance}
    own |= {"two_sided": two_sided, "ceiling": ceiling, "batched": batched, "ignores_order": ignores_order}
    return Expectation.decorator(shared, search=search, distribution_free=distribution_free, **own)


class Expectation(Sampled):
    name = "expectation"

    def check(self, case: Case, bench: Bench) -> list[Result]:
        trial = trial_of(case)
        found = find_average(case, bench, trial, spread_of(case), budget(case, trial))
        if found.refuted() and not found.doubt:
            found = replace(found, doubt=why_only_remains(case, bench, trial))
        return [_result(case, found)]

    def statements(self, claim: Claim) -> dict[str, Any]:
        mean = sp.Function("E")(claim.quantity)
        if claim.equals is not None:
            return with_margin(claim, sp.Eq(mean, claim.bound, evaluate=False))
        size = sp.Abs(mean, evaluate=False) if claim.two_sided else mean
        return with_margin(claim, sp.Le(size, claim.bound, evaluate=False))

    def why_vacuous(self, case: Case) -> str | None:
        return super().why_vacuous(case) if case.claim.equals is None else None

    def ceiling(self, case: Case) -> float:
        spread = spread_of(case)
        most = min(super().ceiling(case), spread.high)
        return max(most, -spread.low) if case.claim.two_sided else most

    def power(self, case: Case) -> str:
        exact = "" if enumerable(case, trial_of(case)) is None else ENUMERATED
        spread, trials, claim = spread_of(case), self.most_trials(case), case.claim
        if math.isfinite(spread.width):
            excess = spread.width * bounded_radius(trials, trials / 4, case.options.alpha)
        elif math.isinf(excess := variance_radius(trials, spread.variance, case.options.alpha)):
            lacking = f"only estimates the mean: {UNBOUNDED}"
            return exact + (lacking if spread.end is None else f"decides in one direction: {ONE_END}")
        where = "above the bound" if claim.equals is None else "from its value"
        hidden = f"; a miss of under {100 * claim.margin:g}% may pass" if claim.margin else ""
        return f"{exact}detects a mean {numeral(excess)} {where} within {trials:,} trials{hidden}"

    def as_mean(self, case: Case, outputs: Outputs) -> tuple[Floats, float, float]:
        least, most = allowed_values(case)
        return measure(case, outputs, most)[0], least, most

    def score(self, case: Case, quantity: Floats, bound: Floats, mass: Floats) -> float:
        with np.errstate(all="ignore"):
            mean, limit = float(mass @ quantity), float(bound[0])
        if case.claim.equals is not None:
            return abs(mean - limit) / ((case.claim.margin or 0.01) * (abs(limit) or 1))
        mean = abs(mean) if case.claim.two_sided else mean
        return mean / limit if limit > 0 else 1 + mean - limit


def spread_of(case: Case) -> Spread:
    within, variance = case.claim.within, case.claim.variance
    low, high = (-math.inf, math.inf) if within is None else (case.number("range", end) for end in within)
    stated = math.inf if variance is None else case.number("variance", variance)
    if low > high or stated < 0 or low == math.inf or high == -math.inf:
        raise UsageError(
            f"{case.title}: the range ({low:g}, {high:g}) or the variance {stated:g} is impossible"
        )
    return Spread(low, high, stated, case.number("bound", case.claim.bound))


def _shown(case: Case, found: Average) -> tuple[float, float, float]:
    """The estimate and its limits, of what the claim speaks of."""
    (low, high), (least, most) = found.to_refute, found.to_support
    if case.claim.equals is not None:
        return found.centre, *((least, most) if found.supported() else (low, high))
    if case.claim.two_sided:
        return abs(found.centre), max(0, low, -high), max(most, -least)
    return found.centre, low, most


def _result(case: Case, found: Average) -> Result:
    bound, unit = case.number("bound", case.claim.bound), math.exp(found.log_unit)
    estimate, lower, upper = (value if math.isinf(value) else value * unit for value in _shown(case, found))
    values = {"bound": bound, "allowed": bound, "estimate": estimate, "lower": lower, "upper": upper}
    if bound > 0 and not math.isnan(estimate):
        values |= fit(case, [value / bound for value in (estimate, lower, upper)])
    values |= found.values | ({"margin": found.margin} if found.margin else {})
    verdict, detail = _judge(case, found, values)
    notes = found.notes
    if verdict == Verdict.SUPPORTED and (gap := max(found.excess, -found.room())) > 0:
        notes = [*notes, rounding.note(gap * unit)]
    method = "exact" if found.exact else "monte-carlo"
    return noted(case.result(verdict, method, values, trials=found.trials, detail=detail), notes)


def _judge(case: Case, found: Average, values: dict[str, Any]) -> tuple[Verdict, str]:
    if case.unspecified:
        return Verdict.VACUOUS, unspecified_detail(case, values)
    if found.doubt is not None:
        return Verdict.INCONCLUSIVE, found.doubt
    if found.refuted():
        return Verdict.REFUTED, _refutation(case, found)
    if found.supported():
        return Verdict.SUPPORTED, "" if found.supported(margin=False) else to_within(found.margin)
    spread = spread_of(case)
    if math.isinf(spread.width) and not spread.by_variance:
        detail = f"the mean of {found.trials:,} trials is {found.centre:.4g}, but "
        if spread.end is None or found.needed is None:
            return Verdict.INCONCLUSIVE, detail + (UNBOUNDED if spread.end is None else ONE_END)
    tight = case.claim.equals is not None and not found.margin
    near = abs(found.centre - spread.target) <= (values["upper"] - values["lower"]) / 4
    return Verdict.INCONCLUSIVE, undecided(values, None if tight and near else found.needed, found.margin)


def _refutation(case: Case, found: Average) -> str:
    (estimate, lower, upper), bound = _shown(case, found), found.allowed[1]
    if found.exact and math.isinf(estimate):
        return "the quantity is infinite on some sample; if that is an overflow, return it in a safer form"
    size, stated = apart(lower if lower > bound else upper, bound, 6)
    hedge = "" if lower == upper else "at least " if lower > bound else "at most "
    claimed = f"the bound is {stated}" if case.claim.equals is None else f"{stated} is claimed"
    units = f", in units of exp({found.log_unit})" if found.log_unit else ""
    return f"the expectation is {hedge}{size}, where {claimed}{units}"
