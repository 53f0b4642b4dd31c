"""Finding the chance that a quantity exceeds its bound: by enumeration, by sampling, or by both."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from rvtheory._base.doubles import lost_by_subtraction
from rvtheory._base.options import FALSE_SUPPORT
from rvtheory._model.case import Case
from rvtheory._sampling.enumeration import (
    ERROR_SHARES,
    Enumerated,
    NotRepeatable,
    confirm,
    enumerate_samples,
    likeliest_sample,
    order_matters,
)
from rvtheory._sampling.evidence import LONGEST_SHOWN, failing_input, place_of
from rvtheory._sampling.loops import DRAWS, Batch, Tally, accumulate
from rvtheory._sampling.outcomes import outcomes, shares
from rvtheory._sampling.slips import why_unsound
from rvtheory._sampling.split import OUT_OF_REACH, SUPPORT_TRIALS, split_strata
from rvtheory._sampling.strata import Strata, log_sum, mass_rounding
from rvtheory._sampling.tail import Limit, Tail, histogram
from rvtheory._sampling.trials import Trial, chunks, generator
from rvtheory._workers.bench import Bench

# A constant is fitted on trials enough to expect this many failures.
FIT_FAILURES = 400
# Where support is out of all reach, only a gross fault is looked for, among this many numbers.
BRIEF_NUMBERS = 1e7


@dataclass(frozen=True)
class Finding:
    """The evidence on a chance. `wary` and `as_computed` allow for less rounding, as in `Outcomes`."""

    tail: Tail
    wary: Tail
    as_computed: Tail
    forgiven: float = 0.0  # the largest difference from the bound that was put down to rounding
    failures: int = 0
    failing_input: Callable[[], dict[str, Any]] = dict
    values: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    doubt: str | None = None  # why no verdict can be given
    weighted: bool = False
    infinite: bool = False  # the quantity was, on some trial

    @property
    def decided(self) -> bool:
        return all(tail.refuted() or tail.supported() for tail in (self.tail, self.wary))


def nothing_yet(case: Case, limit: Limit, error_shares: int = 1) -> Finding:
    tail = Tail(limit, case.options.alpha / error_shares, FALSE_SUPPORT / error_shares)
    return Finding(tail, tail, tail)


def find_chance(case: Case, bench: Bench, trial: Trial, limit: Limit, budget: int) -> Finding:
    if (split := split_strata(case, trial, limit)) is None:
        return sample(case, bench, trial, nothing_yet(case, limit), budget)
    start = nothing_yet(case, limit, ERROR_SHARES)
    strata, first = split
    if not first and ((found := sample(case, bench, trial, start, budget)).decided or case.unspecified):
        return found
    try:
        return _enumerate(case, bench, trial, start, budget, strata, first or len(strata))
    except NotRepeatable as error:
        return sample(case, bench, trial, replace(start, notes=error.notes), budget)


def _enumerate(
    case: Case, bench: Bench, trial: Trial, start: Finding, budget: int, strata: Strata, split: int
) -> Finding:
    """Enumerate the first strata and sample the rest. If that settles nothing, enumerate all, if possible."""
    listed, rest = enumerate_samples(case, bench, trial, strata[:split]), strata[split:]
    found = _from_enumeration(trial, start, listed, rest)
    rough = case.unspecified and found.tail.limit.relative(found.tail.log_rest) > 1e-3
    if len(rest) and (rough or not found.decided):
        work = strata.sizes(order_matters(case)).sum()
        possible = work <= case.options.budget(trial.cost) and not case.unspecified
        found = sample(case, bench, trial, found, int(work) if possible else budget, rest)
        if possible and not found.decided:
            return _enumerate(case, bench, trial, start, budget, strata, len(strata))
    exceeding, spare = found.tail.spare()
    log_weights = np.where(listed.exceeds == exceeding, listed.log_mass, -math.inf)
    error = found.tail.alpha if found.tail.refuted() else found.tail.beta
    repeats, notes = confirm(case, bench, trial, listed, log_weights, spare, error)
    return replace(found, values=found.values | {"repeats": repeats}, notes=notes if found.decided else [])


def _from_enumeration(trial: Trial, start: Finding, listed: Enumerated, rest: Strata) -> Finding:
    limit = start.tail.limit
    masses = {"log_mass": listed.log_mass, "log_rest": log_sum(rest.log_mass), "log_unseen": rest.log_dropped}
    tail, wary, computed = (
        replace(start.tail, shares=shares(listed.quantity, listed.bound, over), **masses)  # type: ignore[arg-type]
        for over in (listed.exceeds, listed.wary, listed.as_computed)
    )
    rounding = mass_rounding(trial.law, trial.n, limit.log_rare) if limit.log_rare > -math.inf else 0
    rounding += min(lost_by_subtraction(limit.value), 1e-9) if limit.value < 0.5 else 0
    failed, declined = listed.exceeds != limit.at_least, int(np.isnan(listed.quantity).sum())
    shown = failed.any() and trial.n <= LONGEST_SHOWN
    return Finding(
        replace(tail, rounding=float(rounding)),
        replace(wary, rounding=float(rounding)),
        computed,
        listed.forgiven,
        int(failed.sum()),
        (lambda: {"sample": likeliest_sample(trial, listed, failed)}) if shown else dict,
        {"declined": declined} if declined else {},
        infinite=bool(np.isposinf(listed.quantity).any()),
    )


def _trials_for_support(tail: Tail, trial: Trial, total: int) -> int:
    """About how many it takes if none fails, in whole chunks; 0 if that is more than the `total`."""
    needed = (
        SUPPORT_TRIALS * tail.limit.relative(tail.log_rest) if tail.limit.log_rare > -math.inf else math.inf
    )
    ends = itertools.accumulate(chunks(total, trial.cost)) if needed < min(total, 1e6) else ()
    return next((end for end in ends if end >= needed), 0)


def sample(
    case: Case, bench: Bench, trial: Trial, known: Finding, budget: int, among: Strata | None = None
) -> Finding:
    """Add sampled trials to what is `known`. With `among`, the samples are drawn from those strata alone."""
    limit = known.tail.limit

    def add(tally: Tally, batch: Batch) -> Tally:
        found = outcomes(batch)
        counts = histogram(shares(batch.quantity, batch.bound, found.exceeds))
        wary, computed = (
            histogram(shares(batch.quantity, batch.bound, over)) if found.forgiven else counts
            for over in (found.wary, found.as_computed)
        )
        return {
            "counts": tally["counts"] + counts,
            "wary": tally["wary"] + wary,
            "computed": tally["computed"] + computed,
            "forgiven": max(tally["forgiven"], found.forgiven),
            "declined": tally["declined"] + int(np.isnan(batch.quantity).sum()),
            "infinite": tally["infinite"] or bool(np.isposinf(batch.quantity).any()),
            "first": tally["first"] or place_of(batch, found.exceeds != limit.at_least),
        }

    def so_far(tally: Tally) -> Finding:
        return replace(
            known,
            tail=replace(known.tail, counts=tally["counts"]),
            wary=replace(known.wary, counts=tally["wary"]),
            as_computed=replace(known.as_computed, counts=tally["computed"]),
        )

    def settled(tally: Tally) -> bool:
        return case.options.trials is None and not case.unspecified and so_far(tally).decided

    if case.unspecified:
        budget = min(budget, math.ceil(FIT_FAILURES * limit.relative(0)))
    if limit.log_rare > -math.inf and SUPPORT_TRIALS * limit.relative(known.tail.log_rest) > OUT_OF_REACH:
        budget = min(budget, math.ceil(BRIEF_NUMBERS / trial.cost))
    total, empty = case.options.trials or budget, known.tail.counts
    rows = among and (
        among.draw(generator(trial.key, index).spawn(1)[0], size)
        for index, size in zip(itertools.count(), chunks(total, trial.cost))
    )
    start = {"counts": empty, "wary": empty, "computed": empty, "forgiven": known.forgiven, "first": None}
    start |= {"declined": known.values.get("declined", 0), "infinite": known.infinite}
    stops = limit.caps_rare and not (limit.at_least or case.options.trials or case.unspecified)
    likely = _trials_for_support(known.tail, trial, total) if stops else 0
    stage = "rest" if among else DRAWS
    tally = accumulate(case, bench, trial, total, start, add, settled, stage, rows or None, likely)
    tail = so_far(tally).tail
    drawn = partial(failing_input, case, bench, trial, tally["first"])
    return replace(
        so_far(tally),
        forgiven=tally["forgiven"],
        infinite=tally["infinite"],
        failures=known.failures + int(tail.trials - tail.seen() if limit.at_least else tail.seen()),
        failing_input=known.failing_input if known.failures else drawn,
        values={"declined": tally["declined"]} if tally["declined"] else {},
        doubt=why_unsound(case, bench, trial, tally["early"]),
    )
