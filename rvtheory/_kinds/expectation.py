"""Checking a bound on an expectation, exactly or by a confidence sequence."""

import math
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base.errors import Failed, UsageError
from rvtheory._base.options import FALSE_SUPPORT
from rvtheory._base.text import numeral
from rvtheory._kinds.kind import Decorator, keywords_only
from rvtheory._kinds.sampled import ENUMERATED, Sampled, Search
from rvtheory._model.case import Case
from rvtheory._model.claim import Claim
from rvtheory._model.result import Result, Verdict
from rvtheory._sampling.confidence import GROUPS, bounded_radius, group_median, trials_needed, variance_radius
from rvtheory._sampling.fit import fit, unspecified_detail
from rvtheory._sampling.loops import Tally, accumulate, enumerate_samples, order_matters, strata_of
from rvtheory._sampling.measure import Floats, measure, trial_of
from rvtheory._sampling.strata import Strata, mass_rounding
from rvtheory._sampling.trials import Outputs, Trial
from rvtheory._workers.bench import Bench

FIT_TRIALS = 20_000
UNBOUNDED = (
    "no sample can bound the expectation of an unbounded quantity; "
    "state its range with within=(low, high), or a bound on its variance with variance="
)


@keywords_only
def expectation(
    *,
    bound: Any = None,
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

    To be sampled, the quantity needs a range, `within=(low, high)`, or a bound on its `variance`. Without
    either it is inconclusive, unless the law can be enumerated. The rest is as in `high_probability`.
    """
    own = {"within": within, "variance": variance, "two_sided": two_sided, "ceiling": ceiling}
    own["distribution_free"] = distribution_free
    return Expectation.decorator(
        shared, bound=bound, batched=batched, ignores_order=ignores_order, search=search, **own
    )


class Expectation(Sampled):
    name = "expectation"

    def check(self, case: Case, bench: Bench) -> list[Result]:
        return [_check(case, bench)]

    def statements(self, claim: Claim) -> dict[str, Any]:
        mean = sp.Function("E")(claim.quantity)
        return {
            "": sp.Le(sp.Abs(mean, evaluate=False) if claim.two_sided else mean, claim.bound, evaluate=False)
        }

    def ceiling(self, case: Case) -> float:
        low, high, _ = spread(case)
        return min(super().ceiling(case), max(high, -low) if case.claim.two_sided else high)

    def power(self, case: Case) -> str:
        exact = "" if enumerable(case, trial_of(case)) is None else ENUMERATED
        (low, high, variance), trials = spread(case), self.most_trials(case)
        if math.isfinite(high - low):
            excess = (high - low) * bounded_radius(trials, trials / 4, case.options.alpha)
        elif math.isinf(excess := variance_radius(trials, variance, case.options.alpha)):
            return exact + UNBOUNDED
        return f"{exact}detects a mean {numeral(excess)} above the bound within {trials:,} trials"

    def as_mean(self, case: Case, outputs: Outputs) -> tuple[Floats, float, float]:
        bound = case.number("bound", case.claim.bound)
        return measure(case, outputs, bound)[0], -bound if case.claim.two_sided else -math.inf, bound

    def score(self, case: Case, quantity: Floats, bound: Floats, mass: Floats) -> float:
        mean = abs(float(mass @ quantity)) if case.claim.two_sided else float(mass @ quantity)
        return float(mean / bound[0]) if bound[0] > 0 else 1 + mean - float(bound[0])


def spread(case: Case) -> tuple[float, float, float]:
    """The quantity's stated least value, greatest value and variance; infinite where none is stated."""
    within, variance = case.claim.within, case.claim.variance
    low, high = (-math.inf, math.inf) if within is None else (case.number("range", end) for end in within)
    stated = math.inf if variance is None else case.number("variance", variance)
    if low > high or stated < 0:
        raise UsageError(
            f"{case.title}: the range ({low:g}, {high:g}) or the variance {stated:g} is impossible"
        )
    return low, high, stated


def _check(case: Case, bench: Bench) -> Result:
    trial, bound = trial_of(case), case.number("bound", case.claim.bound)
    if (exact := _exact(case, bench, trial, bound)) is not None:
        return exact
    low, high, variance = spread(case)
    width = high - low or 1.0
    if math.isinf(width) and math.isinf(variance):
        return case.result(Verdict.INCONCLUSIVE, "monte-carlo", {"bound": bound}, detail=UNBOUNDED)

    def add(tally: Tally, _: Outputs, quantity: Floats, __: Floats) -> Tally:
        margin = 1e-9 * width if math.isfinite(width) else 0
        outside = (quantity < low - margin) | (quantity > high + margin) | np.isinf(quantity)
        if outside.any():
            raise Failed(f"the quantity was {quantity[outside][0]:g}, outside ({low:g}, {high:g})")
        guess = tally["sums"].sum() / tally["trials"] if tally["trials"] else min(max(bound, low), high)
        groups = (tally["trials"] + np.arange(len(quantity))) % GROUPS
        return {
            "sums": tally["sums"] + np.bincount(groups, quantity, GROUPS),
            "squares": tally["squares"] + float((((quantity - guess) / width) ** 2).sum()),
        }

    def limits(tally: Tally, scale: float = 1) -> tuple[float, float, float]:
        trials = tally["trials"]
        levels = (case.options.alpha, FALSE_SUPPORT)
        if math.isfinite(width):
            centre = float(tally["sums"].sum()) / trials
            sides = 1 + case.claim.two_sided
            below, above = (
                width * bounded_radius(trials * scale, tally["squares"] * scale, a / sides) for a in levels
            )
        else:
            centre = group_median(tally["sums"], trials)
            below, above = (variance_radius(trials * scale, variance, level) for level in levels)
        if case.claim.two_sided:
            return abs(centre), max(0, abs(centre) - below), abs(centre) + above
        return centre, max(low, centre - below), min(high, centre + above)

    def decided(tally: Tally, scale: float = 1) -> bool:
        _, lower, upper = limits(tally, scale)
        return not lower <= bound < upper

    total = case.options.budget(trial.cost)
    total = case.options.trials or (min(total, FIT_TRIALS) if case.unspecified else total)
    early = case.options.trials is None and not case.unspecified
    start = {"sums": np.zeros(GROUPS), "squares": 0.0}
    tally = accumulate(case, bench, trial, total, start, add, lambda tally: early and decided(tally))
    needed = None if decided(tally) else trials_needed(lambda n: decided(tally, n / tally["trials"]))
    return _result(case, "monte-carlo", tally["trials"], bound, limits(tally), 0, needed)


def enumerable(case: Case, trial: Trial) -> Strata | None:
    """All the strata, if there are few enough samples in them."""
    strata = strata_of(case, trial, 0)
    if strata is None:
        return None
    work = strata.orderings.sum() if order_matters(case) else len(strata)
    return strata if work <= case.options.budget(trial.cost) / 10 else None


def _exact(case: Case, bench: Bench, trial: Trial, bound: float) -> Result | None:
    strata = enumerable(case, trial)
    if strata is None or (found := enumerate_samples(case, bench, trial, strata)) is None:
        return None
    mean = float(found.mass @ found.quantity)
    mean = abs(mean) if case.claim.two_sided else mean
    rounding = mass_rounding(trial.n) * float(found.mass @ np.abs(found.quantity))
    if not math.isfinite(rounding):
        raise Failed("the quantity is infinite on some sample")
    return _result(case, "exact", len(found.mass), bound, (mean, mean, mean), rounding, None)


def _result(
    case: Case,
    method: str,
    trials: int,
    bound: float,
    limits: tuple[float, ...],
    rounding: float,
    needed: Any,
) -> Result:
    estimate, lower, upper = limits
    values = {"bound": bound, "allowed": bound, "estimate": estimate, "lower": lower, "upper": upper}
    values |= fit(case, [value / bound for value in limits]) if bound > 0 else {}
    if case.unspecified:
        verdict, detail = Verdict.VACUOUS, unspecified_detail(case, values)
    elif lower > bound + rounding:
        size = f"{'at least ' if lower < upper else ''}{lower:.6g}"
        verdict, detail = Verdict.REFUTED, f"the expectation is {size}, where the bound is {bound:.6g}"
    elif upper <= bound + rounding:
        verdict, detail = Verdict.SUPPORTED, ""
    elif needed is None:
        verdict, detail = Verdict.INCONCLUSIVE, "the mean is at its bound, which only enumeration can settle"
    else:
        values["trials_needed"] = needed
        verdict, detail = (
            Verdict.INCONCLUSIVE,
            f"about {needed:.2g} trials would settle it (--trials, or --profile deep)",
        )
    return case.result(verdict, method, values, trials=trials, detail=detail)
