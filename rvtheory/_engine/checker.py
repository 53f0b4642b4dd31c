"""One case to its verdict. The claim's kind checks it, unless it is inapplicable or vacuous."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

from rvtheory._base.errors import Failed, UsageError
from rvtheory._kinds.kind import kind_of
from rvtheory._model import names
from rvtheory._model.case import Case, show_assumption
from rvtheory._model.law_digits import of_a_weight
from rvtheory._model.result import Result, Verdict
from rvtheory._sampling.given_values import try_on_trials
from rvtheory._sampling.measure import fixed_bound
from rvtheory._sampling.out_of_range import why_out_of_range
from rvtheory._sampling.prepare import is_ours
from rvtheory._sampling.rounding import CLOSE
from rvtheory._sampling.sharing import kept_apart
from rvtheory._sampling.steps import notes_on_ties
from rvtheory._workers.bench import Bench

LARGEST_N = 10**18
BRIEF_TRIALS, BRIEF_COST = 256, 10_000
WRONG_CEILING = "the quantity went above its stated ceiling, so the ceiling is ignored"
ROUGH_WEIGHTS = "it misses by no more than scipy's probabilities may; give exact ones, as a Finite law"


def check_case(case: Case, bench: Bench) -> list[Result]:
    start, method = time.perf_counter(), kind_of(case.claim).method(case)
    replaced = {role for role, subject in case.subjects.items() if subject.replaced}
    if case.broken:
        broken = "; ".join(show_assumption(case, label) for label in case.broken)
        results = [case.result(Verdict.INAPPLICABLE, method, detail=f"not met: {broken}")]
    elif stuck := replaced & bench.hung:
        detail = f"not run, because {min(stuck)} hung or ended its process in another check"
        results = [case.result(Verdict.INCONCLUSIVE, method, detail=detail)]
    else:
        try:
            results = _evaluate(case, bench)
        except Failed as failed:
            results = [case.refutation(failed, method, trials=failed.trials)]
        bench.hung |= replaced if any(result.evidence.get("hung") for result in results) else set()
    seconds = (time.perf_counter() - start) / len(results)
    return [replace(result, seconds=round(seconds, 4)) for result in results]


def why_vacuous(case: Case) -> str | None:
    """With an unspecified constant the check is still made, to fit it."""
    return None if case.unspecified else kind_of(case.claim).why_vacuous(case)


def _evaluate(case: Case, bench: Bench) -> list[Result]:
    if (reason := why_vacuous(case)) is None:
        return _check(case, bench)
    asked = case.options.trials is not None
    tried = _check(case, bench)[0] if asked else _tried_briefly(case, bench)
    if tried is not None and tried.verdict == Verdict.REFUTED:
        return [tried]
    if tried is not None and _belies_the_ceiling(case, tried):
        return _check(replace(case, notes=[*case.notes, WRONG_CEILING]), bench)
    untried = case.result(Verdict.VACUOUS, kind_of(case.claim).method(case), {"bound": fixed_bound(case)})
    return [_as_vacuous(case, tried if asked and tried else untried, reason)]


def _as_vacuous(case: Case, result: Result, reason: str) -> Result:
    values = {key: value for key, value in result.values.items() if key != "trials_needed"}
    if (n := _bites_from(case)) is not None:
        reason, values = f"{reason}; it bites from n = {n:,}", values | {"bites_from": n}
    return replace(result, verdict=Verdict.VACUOUS, detail=reason, values=values)


def _tried_briefly(case: Case, bench: Bench) -> Result | None:
    """A few trials, where it is a user's word for the ceiling or the range that makes the claim vacuous."""
    claim = case.claim
    if (claim.ceiling is None and claim.within is None) or is_ours(case):
        return None
    options = replace(case.options, trials=BRIEF_TRIALS)
    brief = replace(case, recipe=replace(case.recipe, options=options))
    with suppress(UsageError):
        if (first := kind_of(claim).first_trial(brief)) is not None and first[1].cost <= BRIEF_COST:
            return _check(brief, bench)[0]
    return None


def _belies_the_ceiling(case: Case, tried: Result) -> bool:
    """Whether the ceiling alone makes the claim vacuous, and the quantity was seen above the bound."""
    if why_vacuous(replace(case, recipe=replace(case.recipe, claim=replace(case.claim, ceiling=None)))):
        return False
    most = 0 if case.claim.probability is not None else tried.values.get("bound", math.inf)
    return bool(tried.values.get("estimate", -math.inf) > most + CLOSE * abs(most))


def _check(case: Case, bench: Bench) -> list[Result]:
    """The kind's verdicts. Code that is sampled is first tried for slips, and afterwards for overflow."""
    kind = kind_of(case.claim)
    if (first := kind.first_trial(case)) is None:
        return kind.check(case, bench)
    try_on_trials(*first, bench)
    case = kept_apart(replace(case, notes=[*case.notes, *notes_on_ties(case)]), bench, first[1])
    results = kind.check(case, bench)
    decided = results[0].verdict in (Verdict.SUPPORTED, Verdict.REFUTED)
    if decided and (trial := kind.trial(case)) and (doubt := why_out_of_range(case, bench, trial)):
        return [replace(results[0], verdict=Verdict.INCONCLUSIVE, detail=doubt, evidence={})]
    if results[0].verdict == Verdict.REFUTED and _is_within_the_weights(case, results[0].values):
        return [replace(results[0], verdict=Verdict.INCONCLUSIVE, detail=ROUGH_WEIGHTS, evidence={})]
    return results


def _is_within_the_weights(case: Case, values: Mapping[str, Any]) -> bool:
    """Whether the error in scipy's probabilities may be all that separates the estimate from its limit."""
    share = of_a_weight(case.values.get(names.LAW))
    if not share or not {"estimate", "allowed"} <= values.keys():
        return False
    size = abs(values["allowed"]) + (case.values.get("sigma", 0) if case.claim.probability is None else 0)
    return bool(abs(values["estimate"] - values["allowed"]) <= share * values.get(names.SIZE, 1) * size)


def _bites_from(case: Case) -> int | None:
    """The sample size from which the bound says something, if there is one."""
    if names.SIZE not in case.recipe.instance.parameters or not isinstance(case.values[names.SIZE], Integral):
        return None

    def bites(n: int) -> bool:
        try:
            larger = case.changed(n=n)
            return not why_vacuous(larger) if not larger.broken or n % 2 == 0 else bites(n + 1)
        except UsageError:
            return False

    low = high = max(1, int(case.values[names.SIZE]))
    while not bites(high):
        low, high = high, high * 16
        if high > LARGEST_N:
            return None
    while high - low > max(1, high // 10**6):
        middle = (low + high) // 2
        low, high = (low, middle) if bites(middle) else (middle, high)
    return high
