"""Checking that a failure is rare: enumerate the likeliest samples, and sample the rest."""

import itertools
import math
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base.text import numeral
from rvtheory._kinds.kind import Decorator, keywords_only
from rvtheory._kinds.sampled import ENUMERATED, FailureRate, Search
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.laws import Finite
from rvtheory._model.result import Result, Verdict
from rvtheory._sampling.confidence import trials_needed
from rvtheory._sampling.fit import fit, unspecified_detail
from rvtheory._sampling.loops import (
    LONGEST_SHOWN,
    Tally,
    accumulate,
    enumerate_samples,
    order_matters,
    redraw,
    strata_of,
)
from rvtheory._sampling.measure import Floats, fixed_bound, shares, trial_of
from rvtheory._sampling.strata import Strata, mass_rounding
from rvtheory._sampling.tail import Tail, histogram
from rvtheory._sampling.trials import Outputs, Trial
from rvtheory._workers.bench import Bench

# With no failure, support takes about this many trials divided by the allowed rate.
SUPPORT_TRIALS = 17
FIT_TRIALS = 400
DELTA = sp.Symbol(names.LEVEL)


@keywords_only
def high_probability(
    *,
    bound: Any = None,
    probability: Any = DELTA,
    ceiling: Any = None,
    strict: bool = False,
    batched: bool = False,
    ignores_order: bool = False,
    search: Search = True,
    distribution_free: bool = False,
    **shared: Any,
) -> Decorator:
    """The quantity exceeds `bound` with at most this `probability`, by default the symbol `delta`.

    ceiling: the most that the quantity can be; a bound at or above it is vacuous.
    strict: reaching the bound counts as a failure too.
    batched: `x` has a leading axis of trials, and the function returns one value a trial.
    ignores_order: the function gives the same for any order of `x`, if its subjects do.
    search: whether `--search` may vary the law, `n` and `delta`; or {parameter: (low, high)}, to vary
        those parameters as well.
    """
    own = {"ceiling": ceiling, "strict": strict, "batched": batched, "ignores_order": ignores_order}
    own["distribution_free"] = distribution_free
    return HighProbability.decorator(shared, bound=bound, probability=probability, search=search, **own)


class HighProbability(FailureRate):
    name = "high-probability"

    def check(self, case: Case, bench: Bench) -> list[Result]:
        return [_check(case, bench)]

    def power(self, case: Case) -> str:
        allowed, sampled = allowed_rate(case), super().power(case)
        if (parts := split_strata(case, trial_of(case), allowed)) is None:
            return sampled
        if (rest := float(parts[1].mass.sum())) <= 1e-9 * allowed:
            return ENUMERATED + sampled
        partly = f"enumerates all but {numeral(rest)} of the mass, and samples that"
        return f"{partly}; with a random subject it {sampled}"


def allowed_rate(case: Case) -> float:
    allowed = case.number("probability", case.claim.probability)
    return min(allowed, 0.5) if case.unspecified else allowed


def _check(case: Case, bench: Bench) -> Result:
    trial, allowed = trial_of(case), allowed_rate(case)
    tail, among, sample = _enumerate(
        case, bench, trial, Tail(allowed, case.options.alpha, rounding=mass_rounding(trial.n))
    )
    exact = among is not None and (tail.too_heavy() or tail.light_enough())
    if exact and case.unspecified and tail.rest > 1e-3 * allowed:
        exact = False
    if not exact and tail.rest > 0:
        tail, first = _sample(case, bench, trial, tail, among)
        if sample is None and first is not None and tail.too_heavy():
            sample = redraw(trial, among, *first)
    low, high = tail.limits()
    bound = fixed_bound(case)
    values = {"bound": bound, "allowed": allowed, "estimate": tail.estimate(), "lower": low, "upper": high}
    if bound is None or bound > 0:
        values |= fit(case, tail.quantile(), (tail.estimate(), low, high))
    else:  # no share can be taken of such a bound, so the slack is that of the probability
        values["slack"] = tail.estimate() / allowed if allowed else math.nan
    verdict, detail = _judge(case, tail, values)
    return case.result(
        verdict,
        "monte-carlo" if tail.trials else "exact",
        values,
        trials=len(tail.shares) + tail.trials,
        failures=int((tail.shares > 1).sum()) + tail.seen(1),
        detail=detail,
        evidence=_evidence(case, sample) if verdict == Verdict.REFUTED else {},
        records={"tail": tail.curve()},
    )


def _evidence(case: Case, sample: Any) -> dict[str, Any]:
    """What a person needs to check a refutation on paper. A search's find names its law already."""
    law = case.values.get(names.LAW)
    named = {"law": f"{law!r}, n = {case.values.get(names.SIZE)}"} if isinstance(law, Finite) else {}
    return ({} if case.recipe.origin == "search" else named) | ({} if sample is None else {"sample": sample})


def _judge(case: Case, tail: Tail, values: dict[str, Any]) -> tuple[Verdict, str]:
    if case.unspecified:
        return Verdict.VACUOUS, unspecified_detail(case, values)
    if tail.too_heavy():
        exactly = values["upper"] - values["lower"] < 1e-6 * values["lower"]
        rate = f"{'' if exactly else 'at least '}{values['lower']:.4g}"
        return (
            Verdict.REFUTED,
            f"the bound fails with probability {rate}, where {tail.allowed:.4g} is allowed",
        )
    if tail.light_enough():
        return Verdict.SUPPORTED, ""
    sampled = max(tail.trials, 1)
    needed = trials_needed(lambda n: tail.too_heavy(1, n / sampled) or tail.light_enough(1, n / sampled))
    if needed is None:
        return Verdict.INCONCLUSIVE, "the failure rate is at its limit, which only enumeration can settle"
    values["trials_needed"] = needed
    return Verdict.INCONCLUSIVE, f"about {needed:.2g} trials would settle it (--trials, or --profile deep)"


def split_strata(case: Case, trial: Trial, allowed: float) -> tuple[Strata, Strata] | None:
    """The strata to enumerate and those to sample; None where enumeration would not help.

    The split leaves the least work in all, but whatever is cheap is enumerated anyway.
    """
    strata = strata_of(case, trial, allowed * 1e-14)
    if strata is None:
        return None
    ordered = order_matters(case)
    if ordered:
        strata = strata[np.argsort(-strata.mass / strata.orderings, kind="stable")]
    work = np.concatenate([[0], np.cumsum(strata.orderings if ordered else np.ones(len(strata)))])
    rest = np.concatenate([np.cumsum(strata.mass[::-1])[::-1], [0]])
    total = work + SUPPORT_TRIALS * rest / max(allowed, 1e-300)
    best = int(np.argmin(np.where(work <= case.options.budget(trial.cost), total, np.inf)))
    cheap = min(1100 if ordered else 6000, 1e7 / trial.cost)
    split = max(best, int(np.searchsorted(work, cheap, side="right")) - 1)
    return None if rest[split] > 0.99 else (strata[:split], strata[split:])


def _enumerate(case: Case, bench: Bench, trial: Trial, tail: Tail) -> tuple[Tail, Strata | None, Any]:
    """The enumerated part, the strata left to sample (None: the whole law), and a sample that fails."""
    parts = split_strata(case, trial, tail.allowed)
    if parts is None or (found := enumerate_samples(case, bench, trial, parts[0])) is None:
        return tail, None, None
    listed, rest = parts
    used = shares(case, found.quantity, found.bound)
    sample = None
    if (used > 1).any() and trial.n <= LONGEST_SHOWN:
        likeliest = int(np.argmax(np.where(used > 1, found.mass, -1)))
        sample = trial.law.atoms[
            next(itertools.islice(listed.samples(order_matters(case)), likeliest, None))[0]
        ]
    tail = replace(tail, shares=used, mass=found.mass, rest=float(rest.mass.sum()), unseen=rest.dropped)
    return tail, rest, sample


def _sample(case: Case, bench: Bench, trial: Trial, tail: Tail, among: Strata | None) -> tuple[Tail, Any]:
    """The tail with its sampled part, and the place of the first failure."""

    def add(tally: Tally, _: Outputs, quantity: Floats, bound: Floats) -> Tally:
        used, first = shares(case, quantity, bound), tally["first"]
        if first is None and (used > 1).any():
            first = [tally["chunks"], len(used), int(np.argmax(used > 1))]
        return {"counts": tally["counts"] + histogram(used), "first": first}

    def settled(tally: Tally) -> bool:
        now = replace(tail, counts=tally["counts"])
        return (
            case.options.trials is None and not case.unspecified and (now.too_heavy() or now.light_enough())
        )

    total = case.options.budget(trial.cost)
    if case.unspecified:
        total = min(total, math.ceil(FIT_TRIALS / max(tail.allowed, 1e-300)))
    start = {"counts": tail.counts, "first": None}
    tally = accumulate(case, bench, trial, case.options.trials or total, start, add, settled, among)
    return replace(tail, counts=tally["counts"]), tally["first"]
