"""Finding a small chance from weighted trials. See "Rare events" in docs/method.md."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from rvtheory._base.errors import Failed, UsageError
from rvtheory._model.case import Case
from rvtheory._sampling import rounding
from rvtheory._sampling.chances import Finding, nothing_yet, sample
from rvtheory._sampling.evidence import failing_input, place_of
from rvtheory._sampling.loops import Batch, Tally, accumulate
from rvtheory._sampling.outcomes import outcomes
from rvtheory._sampling.proposal import elsewhere, proposed, weights
from rvtheory._sampling.slips import why_unsound
from rvtheory._sampling.tail import Limit, Tail
from rvtheory._sampling.trials import Trial
from rvtheory._workers.bench import Bench

# The verdict may rest on plain trials, on weighted ones under the stated ceiling, or on those without it.
ERROR_SHARES = 3
# Trials from the law itself, which show a fault in a region that the proposal never visits.
PLAIN_TRIALS = 1024
# Points that neither law is likely to draw, on which the stated ceiling is tried too.
ELSEWHERE_TRIALS = 256
NEVER_DRAWN = 1e300  # a weight above this stands for an infinite one
# An upper limit rests on the stated ceiling, so that is first tried on this many trials.
LEAST_TRIALS = 4096
# With no ceiling, weights are cut off at this multiple of the limit.
CUT = 100
_START = {"hits": 0, "sum": 0.0, "cut": 0.0, "heaviest": 0.0, "forgiven": 0.0, "unclear": 0, "first": None}
_SLACK = 1 + 1e-9  # a ceiling that is attained is passed by rounding


def weight_cap(case: Case, limit: Limit) -> float:
    stated = case.claim.weight_ceiling
    cap = CUT * limit.value if stated is None else case.number("weight ceiling", stated)
    if limit.flipped or case.unspecified or limit.value < 1e-290:
        raise UsageError(
            f"{case.title}: weighted trials need a probability between 1e-290 and 1/2, and a value for every "
            "constant; drop proposal= or weight="
        )
    if not 1e-300 < cap < math.inf:
        raise UsageError(f"{case.title}: weight_ceiling is {cap:g}; it must be a finite number above 0")
    return cap


def find_weighted(case: Case, bench: Bench, trial: Trial, limit: Limit, budget: int) -> Finding:
    cap, start, drawn = weight_cap(case, limit), nothing_yet(case, limit, ERROR_SHARES), proposed(case, trial)
    lacking = "no weight_ceiling= is stated" if case.claim.weight_ceiling is None else None
    heaviest = 0.0
    if case.claim.proposal is not None:
        plain = replace(trial, log_ratio=drawn.log_ratio)
        tally = accumulate(case, bench, plain, PLAIN_TRIALS, _START, partial(_add, cap), stage="plain")
        if tally["hits"] and (found := sample(case, bench, trial, start, PLAIN_TRIALS)).decided:
            return found
        heaviest = tally["heaviest"]
        if lacking is None:
            heaviest = max(heaviest, _heaviest_elsewhere(case, bench, trial, drawn, cap))
    if lacking is None and heaviest <= cap * _SLACK:
        found, heaviest = _weigh(case, bench, drawn, start, budget, cap, None)
        if heaviest <= cap * _SLACK:
            return found
    if heaviest > NEVER_DRAWN:
        lacking = lacking or "the proposal never draws some points that are in the event"
    lacking = (
        lacking or f"a trial in the event had the weight {heaviest:.4g}, above weight_ceiling = {cap:.4g}"
    )
    return _weigh(case, bench, drawn, start, budget, CUT * limit.value, lacking)[0]


def _heaviest_elsewhere(case: Case, bench: Bench, trial: Trial, drawn: Trial, cap: float) -> float:
    with suppress(Failed, UsageError):  # these points are our own, and refute nothing
        others, add = elsewhere(trial, drawn), partial(_add, cap)
        tally = accumulate(case, bench, others, ELSEWHERE_TRIALS, _START, add, stage="elsewhere")
        return float(tally["heaviest"])
    return 0.0


def _add(cap: float, tally: Tally, batch: Batch) -> Tally:
    found = outcomes(batch)
    hit = weights(batch.case, batch.outputs)[found.exceeds]
    return {
        "hits": tally["hits"] + len(hit),
        "sum": tally["sum"] + float(hit.sum()),
        "cut": tally["cut"] + float(np.minimum(hit, cap).sum() / cap),
        "heaviest": max(tally["heaviest"], float(hit.max(initial=0))),
        "forgiven": max(tally["forgiven"], found.forgiven),
        "unclear": tally["unclear"] + int((found.wary != found.exceeds).sum()),
        "first": tally["first"] or place_of(batch, found.exceeds != (batch.case.claim.at_least is not None)),
    }


def _weigh(
    case: Case, bench: Bench, trial: Trial, start: Finding, budget: int, cap: float, lacking: str | None
) -> tuple[Finding, float]:
    """Each trial in the event counts as its weight over `cap`. Returns the heaviest such weight too.

    Cutting weights off only lowers their mean, so the lower limit always holds. There is no upper limit if
    something is `lacking`.
    """

    def tail_of(tally: Tally) -> Tail:
        counts = np.zeros(len(start.tail.counts))
        counts[[0, -1]] = max(0, tally["trials"] - tally["cut"]), tally["cut"]
        unseen = 0.0 if lacking or not tally["sum"] else -math.inf
        return replace(start.tail, counts=counts, log_rest=math.log(cap), log_unseen=unseen)

    def settled(tally: Tally) -> bool:
        if lacking is None and tally["heaviest"] > cap * _SLACK:
            return True
        tail = tail_of(tally)
        above, below = (tail.refuted(), tail.supported())[:: -1 if tail.limit.at_least else 1]
        return case.options.trials is None and (above or (below and tally["trials"] >= LEAST_TRIALS))

    total, stage = case.options.trials or budget, "cut weights" if lacking else "weights"
    tally = accumulate(case, bench, trial, total, _START, partial(_add, cap), settled, stage)
    tail, at_least = tail_of(tally), start.tail.limit.at_least
    found = Finding(tail, tail, tail, weighted=True, values={"estimate": tally["sum"] / tally["trials"]})
    doubt, notes = why_unsound(case, bench, trial, tally["early"]), []
    if tally["unclear"]:
        doubt = doubt or rounding.doubt(tally["forgiven"])
    elif not found.decided and (lacking or not tally["sum"]):
        cause = lacking or "no trial was in the event, so nothing bears weight_ceiling out"
        doubt = doubt or f"the probability has no upper limit, because {cause}; mend that, or the proposal"
    elif found.decided and tail.refuted() == at_least:
        notes = [f"assumes that every trial in the event has a weight of at most {cap:.4g}, as all seen did"]
    if tally["forgiven"]:
        notes.append(rounding.note(tally["forgiven"]))
    failures = tally["trials"] - tally["hits"] if at_least else tally["hits"]
    shown = partial(failing_input, case, bench, trial, tally["first"])
    return replace(found, failures=failures, failing_input=shown, doubt=doubt, notes=notes), tally["heaviest"]
