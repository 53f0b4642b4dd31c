"""Running an experiment: a sign test on a fixed number of paired trials."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rvtheory._base.errors import UsageError
from rvtheory._base.options import require_whole
from rvtheory._kinds.kind import Decorator, keywords_only
from rvtheory._kinds.remarks import noted
from rvtheory._kinds.sampled import FailureRate, Search
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.result import Result, Verdict
from rvtheory._sampling import rounding
from rvtheory._sampling.confidence import RateTest, trials_needed
from rvtheory._sampling.loops import Batch, Tally, accumulate
from rvtheory._sampling.measure import Floats, fixed_bound, measure
from rvtheory._sampling.outcomes import outcomes
from rvtheory._sampling.prepare import trial_of
from rvtheory._sampling.remains import why_only_remains
from rvtheory._sampling.slips import why_unsound
from rvtheory._sampling.trials import evaluating, joined
from rvtheory._workers.bench import Bench

MOST_TRIALS = 50_000
MOST_KEPT = 1e8


@keywords_only
def comparison(
    *,
    bound: Any = None,
    probability: Any = 0.5,
    summary: Callable[[Any], Mapping[str, float]] | None = None,
    batched: bool = False,
    search: Search = False,
    **shared: Any,
) -> Decorator:
    """An experiment: on paired trials, the quantity's median is at most `bound` (a sign test).

    It runs exactly the instance's `trials`, and only when it is named. All that the function returns is
    kept in `Result.records`, and `summary(records)` adds named numbers to the result.
    """
    return Comparison.decorator(
        shared, bound=bound, probability=probability, summary=summary, batched=batched, search=search
    )


class Comparison(FailureRate):
    name = "comparison"
    in_gate = kills_mutants = False

    def check(self, case: Case, bench: Bench) -> list[Result]:
        return [_check(case, bench)]


def _check(case: Case, bench: Bench) -> Result:
    total = case.options.trials or case.values.get(names.TRIALS)
    if total is None:
        raise case.missing(names.TRIALS)
    require_whole(f"{case.title}: trials", total, 1)
    if total > MOST_TRIALS:
        raise UsageError(
            f"{case.title}: an experiment keeps every trial, so the limit is {MOST_TRIALS} trials"
        )

    def add(tally: Tally, batch: Batch) -> Tally:
        if (kept := total * sum(column[0].size for column in batch.outputs.values())) > MOST_KEPT:
            raise UsageError(
                f"{case.title}: an experiment keeps all that it returns, here {kept:.3g} numbers, and the "
                f"limit is {MOST_KEPT:.0e}; return less, or lower the trials"
            )
        found = outcomes(batch)
        return {
            "parts": [*tally["parts"], batch.outputs],
            "failures": tally["failures"] + int(found.exceeds.sum()),
            "wary": tally["wary"] + int(found.wary.sum()),
            "computed": tally["computed"] + int(found.as_computed.sum()),
            "forgiven": max(tally["forgiven"], found.forgiven),
        }

    trial, start = trial_of(case), {"parts": [], "failures": 0, "wary": 0, "computed": 0, "forgiven": 0.0}
    tally = accumulate(case, bench, trial, total, start, add)
    with evaluating(case.title):
        records = joined(tally["parts"])
    bound, failures = fixed_bound(case), tally["failures"]
    quantity = np.nan_to_num(
        measure(case, records, bound)[0], nan=math.inf, posinf=math.inf, neginf=-math.inf
    )
    allowed = case.number("probability", case.claim.probability)
    test = RateTest(allowed, case.options.alpha)
    lower, upper = test.limits(failures, total)
    values = {
        "bound": bound,
        "allowed": allowed,
        "estimate": failures / total,
        "lower": lower,
        "upper": upper,
    }
    values |= _median(quantity)
    if bound is not None and bound > 0 and allowed <= 1:
        values["slack"] = float(np.quantile(quantity, 1 - allowed, method="inverted_cdf")) / bound
    if case.claim.summary is not None:
        with evaluating(case.title):
            values |= case.claim.summary(records)

    def decided(trials: float) -> bool:
        scaled = (failures * trials / total, trials, allowed)
        return test.above(*scaled) or test.below(*scaled)

    detail = "median {median:.4g} (between {median_lower:.4g} and {median_upper:.4g})".format_map(values)
    notes = []
    if doubt := why_unsound(case, bench, trial, tally["early"]):
        verdict, detail = Verdict.INCONCLUSIVE, doubt
    elif test.below(failures, total, allowed) and not test.below(tally["wary"], total, allowed):
        verdict, detail = Verdict.INCONCLUSIVE, rounding.doubt(tally["forgiven"])
    elif test.above(failures, total, allowed) and (doubt := why_only_remains(case, bench, trial)):
        verdict, detail = Verdict.INCONCLUSIVE, doubt
    elif decided(total):
        verdict = Verdict.REFUTED if failures > allowed * total else Verdict.SUPPORTED
        if verdict == Verdict.SUPPORTED and not test.below(tally["computed"], total, allowed):
            notes = [rounding.note(tally["forgiven"])]
    else:
        verdict, needed = Verdict.INCONCLUSIVE, trials_needed(decided)
        values["trials_needed"] = needed
        detail += f"; about {needed:.2g} trials would settle it" if needed else "; the two sides are tied"
    found = {"trials": total, "failures": failures, "detail": detail, "records": records}
    return noted(case.result(verdict, "monte-carlo", values, **found), notes)


def _median(quantity: Floats) -> dict[str, float]:
    """The median, between the order statistics at which a sign test rejects."""
    test, ranked, size = RateTest(0.5, 0.5), np.sort(quantity), len(quantity)
    rank = bisect_left(range(size), True, key=lambda count: not test.below(count, size, 0.5))
    lower, upper = (ranked[rank - 1], ranked[-rank]) if rank else (-math.inf, math.inf)
    return {"median": float(np.median(ranked)), "median_lower": lower, "median_upper": upper}
