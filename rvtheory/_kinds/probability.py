"""The claim that a failure is rare: enumerate the likeliest samples, and sample the rest."""

import math
from dataclasses import replace
from typing import Any

import sympy as sp

from rvtheory._base.errors import UsageError
from rvtheory._base.text import numeral
from rvtheory._kinds import every_law
from rvtheory._kinds.kind import Decorator, keywords_only
from rvtheory._kinds.remarks import ENUMERATED, apart, apart_from_logs, noted, to_within, undecided
from rvtheory._kinds.sampled import FailureRate, Search, budget, limit_of
from rvtheory._model import names
from rvtheory._model.case import Case, bind
from rvtheory._model.laws import LIGHT_ATOMS, Finite, is_partial
from rvtheory._model.result import Result, Verdict
from rvtheory._sampling import rounding
from rvtheory._sampling.chances import Finding, find_chance
from rvtheory._sampling.confidence import RateTest, trials_needed
from rvtheory._sampling.fit import fit, unspecified_detail
from rvtheory._sampling.importance import find_weighted, weight_cap
from rvtheory._sampling.measure import fixed_bound
from rvtheory._sampling.prepare import is_ours, trial_of
from rvtheory._sampling.proposal import is_weighted, proposed
from rvtheory._sampling.remains import why_only_remains
from rvtheory._sampling.split import split_strata, why_not_enumerated
from rvtheory._sampling.strata import log_sum
from rvtheory._sampling.tail import Tail
from rvtheory._sampling.trials import Trial
from rvtheory._workers.bench import Bench

ON_ROUNDING = "it fails by what may be the code's rounding error; put the error that is allowed in the bound"
DELTA = sp.Symbol(names.LEVEL)


@keywords_only
def high_probability(
    *,
    bound: Any = None,
    probability: Any = DELTA,
    at_least: Any = None,
    margin: float | None = None,
    ceiling: Any = None,
    strict: bool = False,
    batched: bool = False,
    ignores_order: bool = False,
    proposal: Any = None,
    weight: Any = None,
    weight_ceiling: Any = None,
    search: Search = True,
    distribution_free: bool = False,
    **shared: Any,
) -> Decorator:
    """The quantity exceeds `bound` with at most this `probability`, by default the symbol `delta`.

    at_least: in place of `probability`, for a lower bound: it exceeds `bound` at least this often.
    margin: for a claim that is tight by design. It is supported once it is shown to hold to within this
        share of the probability, and refuted as without it.
    ceiling: the most that the quantity can be; a bound at or above it is vacuous.
    strict: reaching the bound counts as a failure too.
    batched: `x` has a leading axis of trials, and the function returns one value a trial.
    ignores_order: the function gives the same for any order of `x`, if its subjects do.
    proposal: a law under which failures are common, or a function of the instance's values that returns one.
        `x` is drawn from it, and each trial is weighted by its likelihood ratio.
    weight: that ratio, in the names that the function returns, if it draws from a proposal itself.
    weight_ceiling: the most that the ratio can be on a failing trial. Support needs it.
    search: whether `--search` may vary the law, `n` and `delta`; or {parameter: (low, high)}, to vary
        those parameters as well.
    distribution_free: it holds for every law that meets the assumptions, so `--search` varies the law even
        if the claim never names it.
    """
    if at_least is not None and probability is not DELTA:
        raise UsageError("give probability= for an upper bound or at_least= for a lower one, not both")
    if proposal is not None and weight is not None:
        raise UsageError("give proposal= or weight=, not both: with a proposal the weights are worked out")
    if weight_ceiling is not None and proposal is None and weight is None:
        raise UsageError("weight_ceiling= bounds the weights of proposal= or weight=; give one of those")
    own = {"bound": bound, "probability": probability, "at_least": at_least, "margin": margin}
    own |= {"ceiling": ceiling, "strict": strict, "batched": batched, "ignores_order": ignores_order}
    own |= {"proposal": proposal, "weight": weight, "weight_ceiling": weight_ceiling}
    return HighProbability.decorator(shared, search=search, distribution_free=distribution_free, **own)


class HighProbability(FailureRate):
    name = "high-probability"

    def check(self, case: Case, bench: Bench) -> list[Result]:
        if every_law.applies(case):
            return [self._on_every_law(case, bench)]
        trial, find = trial_of(case), find_weighted if is_weighted(case) else find_chance
        found = find(case, bench, trial, limit_of(case), budget(case, trial))
        if found.tail.refuted() and not (found.doubt or case.claim.strict or found.tail.limit.at_least):
            found = replace(found, doubt=why_only_remains(case, bench, trial))
        return [_result(case, found)]

    def _on_every_law(self, case: Case, bench: Bench) -> Result:
        """Outputs are read as exact there, so a refutation is put to the check that measures rounding."""
        result, law = every_law.check(case, bench), case.values[names.LAW]
        if result.verdict != Verdict.REFUTED or law.ladder is not None or is_ours(case):
            return result
        worst, options = Finite(law.atoms, result.evidence["weights"]), replace(case.options, profile="quick")
        [there] = self.check(bind(replace(case.recipe, law=worst, options=options)), bench)
        passes = there.verdict == Verdict.SUPPORTED and not case.claim.margin
        if not (passes or rounding.is_doubt(there.detail)):
            return result
        return replace(
            result, verdict=Verdict.INCONCLUSIVE, detail=ON_ROUNDING, certificate=None, evidence={}
        )

    def trial(self, case: Case) -> Trial | None:
        return None if every_law.applies(case) else proposed(case, trial_of(case))

    def why_vacuous(self, case: Case) -> str | None:
        every_law.applies(case)  # it refuses a probability that depends on the weights
        return super().why_vacuous(case)

    def power(self, case: Case) -> str:
        if every_law.applies(case):
            return every_law.power(case)
        limit, sampled = limit_of(case), super().power(case)
        if is_weighted(case):
            cap, trials = weight_cap(case, limit), self.most_trials(case)
            rate = cap * RateTest(min(limit.value / cap, 1), case.options.alpha).detectable(trials)
            stated = case.claim.weight_ceiling is not None
            return (
                f"weighs its trials, and tells a probability of {numeral(rate)} from {numeral(limit.value)} "
                f"within {trials:,} of them, {'as' if stated else 'if'} the weights of failures are at most "
                f"{numeral(cap)}{'' if stated else '; an upper limit needs weight_ceiling='}"
            )
        if (split := split_strata(case, trial_of(case), limit)) is None or not split[1]:
            return sampled
        if limit.relative(rest := log_sum(split[0].log_mass[split[1] :])) <= 1e-9:
            return ENUMERATED + sampled
        partly = f"enumerates all but {numeral(math.exp(rest))} of the mass, and samples that"
        return f"{partly}; with a random subject it {sampled}"


def _result(case: Case, found: Finding) -> Result:
    tail, bound = found.tail, fixed_bound(case)
    (low, high), allowed, estimate = tail.limits(), tail.limit.value, tail.estimate()
    values = {"bound": bound, "allowed": allowed, "estimate": estimate, "lower": low, "upper": high}
    if (bound is None or bound > 0) and not found.weighted and (case.unspecified or not tail.limit.at_least):
        values |= fit(case, tail.quantile(), (estimate, low, high))
    else:  # no share of the bound is to be had, so the slack is that of the probability
        used, given = (allowed, estimate) if tail.limit.at_least else (estimate, allowed)
        values["slack"] = used / given if given else math.nan
    values |= found.values | ({"margin": tail.limit.margin} if tail.limit.margin else {})
    verdict, detail = _judge(case, found, values)
    refuted, notes = verdict == Verdict.REFUTED, found.notes
    if verdict == Verdict.SUPPORTED or refuted:
        notes = [*notes, *_rounding_notes(found, values)]
    if refuted and values.get("declined"):
        detail += f"; a subject gave no answer on {values['declined']:,} trials, which count against it"
    if refuted and found.infinite and not tail.limit.at_least:
        detail += "; the quantity was infinite on some trials, which count against it and may be an overflow"
    result = case.result(
        verdict,
        "monte-carlo" if tail.trials else "exact",
        values,
        trials=len(tail.shares) + tail.trials,
        failures=found.failures,
        detail=detail,
        evidence=_law(case) | found.failing_input() if refuted else {},
        records={} if found.weighted or tail.limit.at_least else {"tail": tail.curve()},
    )
    return noted(result, notes)


def _law(case: Case) -> dict[str, Any]:
    """What a person needs to check a refutation on paper. A search's find names its law already."""
    law = case.values.get(names.LAW)
    named = isinstance(law, Finite) and case.recipe.origin != "search"
    return {"law": f"{law!r}, n = {case.values.get(names.SIZE)}"} if named else {}


def _judge(case: Case, found: Finding, values: dict[str, Any]) -> tuple[Verdict, str]:
    tail = found.tail
    if case.unspecified:
        return Verdict.VACUOUS, unspecified_detail(case, values)
    if found.doubt is not None:
        return Verdict.INCONCLUSIVE, found.doubt
    if tail.limit.log_rare < -660 and is_partial(case.values.get(names.LAW)) and not _seen_enough(tail):
        return Verdict.INCONCLUSIVE, LIGHT_ATOMS
    if _side(tail) not in (None, _side(found.wary)):
        return Verdict.INCONCLUSIVE, rounding.doubt(found.forgiven)
    if tail.refuted():
        return Verdict.REFUTED, _refutation(tail)
    if tail.supported():
        return Verdict.SUPPORTED, "" if tail.supported(margin=False) else to_within(tail.limit.margin)
    sampled = max(tail.trials, 1)
    needed = trials_needed(lambda n: tail.refuted(n / sampled) or tail.supported(n / sampled))
    if tail.limit.log_rare == -math.inf:
        return (
            Verdict.INCONCLUSIVE,
            "no exception was seen, but no sample shows that there is none; see for_all",
        )
    if needed is None and not 0 < tail.seen() < tail.trials:
        remedy = f"{why_not_enumerated(case, trial_of(case), tail.limit)}; proposal= can make it common"
        return Verdict.INCONCLUSIVE, f"the event was never seen, and is too rare for plain sampling; {remedy}"
    return Verdict.INCONCLUSIVE, undecided(values, needed, tail.limit.margin)


def _seen_enough(tail: Tail) -> bool:
    """Whether the rare event has been shown to be more likely than its limit. More atoms cannot undo that."""
    return tail.refuted() if tail.limit.caps_rare else tail.supported()


def _side(tail: Tail) -> Verdict | None:
    return Verdict.REFUTED if tail.refuted() else Verdict.SUPPORTED if tail.supported() else None


def _refutation(tail: Tail) -> str:
    """In terms of the side that shows the difference."""
    limit, (low, high) = tail.limit, tail.rare_limits()
    shown, caps, of_exceeding = low if limit.caps_rare else high, limit.caps_rare, not limit.flipped
    rate, stated = apart_from_logs(shown, limit.log_rare)
    if limit.flipped and limit.value < 0.999:
        (rate, stated), caps, of_exceeding = apart(-math.expm1(shown), limit.value), not caps, True
    hedge = "" if low == high or high - low < 1e-6 else "at least " if caps else "at most "
    events = ("is not exceeded", "is exceeded") if limit.at_least else ("holds", "fails")
    claimed = f"{stated} is allowed" if caps else f"at least {stated} is claimed"
    return f"the bound {events[of_exceeding]} with probability {hedge}{rate}, where {claimed}"


def _rounding_notes(found: Finding, values: dict[str, Any]) -> list[str]:
    """Say so if the numbers as computed would not have given the verdict."""
    if _side(found.as_computed) == _side(found.tail):
        return []
    # A probability that ties with its limit is computed no better than to its last digit.
    return [
        rounding.note(
            found.forgiven or abs(values["estimate"] - values["allowed"]) or math.ulp(values["allowed"])
        )
    ]
