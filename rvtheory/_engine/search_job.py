"""When a claim is searched, how the search's proposals are put to a full check, and what it reports."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rvtheory._base.errors import Failed
from rvtheory._base.options import PROFILES
from rvtheory._engine.plan import Request
from rvtheory._engine.search.race import Effort, Findings, search
from rvtheory._engine.search.space import Space, check_ranges, reaches, spaces_of
from rvtheory._engine.witness import Witness
from rvtheory._model import names
from rvtheory._model.case import Case, bind
from rvtheory._model.laws import Finite
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, Verdict
from rvtheory._model.signatures import keywords
from rvtheory._workers.bench import Bench

# A search that finds nothing takes about as many trials as one check of its profile may.
EFFORT = {
    "short": Effort(27, (8, 8, 16), 10_000),
    "quick": Effort(40, (16, 32, 64), 10_000),
    "ci": Effort(80, (32, 64, 128, 192, 256), 10_000),
    "deep": Effort(400, (32, 64, 128, 256, 256, 512, 512, 1024, 2048, 4096), 300_000),
}
AT_FAULT = "the claim fails with its own subjects too"
MOST_SAVED = 5
# A search confirms at most three proposals after the saved ones, and each takes a share of the error budget.
SEARCH_SHARES = MOST_SAVED + 3

Check = Callable[[Case], list[Result]]
Keep = Callable[[Recipe, Result], Result]  # saves a refutation as a witness
Judge = Callable[[Recipe], Result]
Starts = list[tuple[Case, Space]]


def search_job(
    cases: list[Case], saved: list[Witness], request: Request, bench: Bench, check: Check, keep: Keep
) -> tuple[Case, Callable[[], list[Result]]] | None:
    """For one claim's cases: the case to search from and the work, if a search is due.

    If one is due and cannot be made, the first case gets a note that says why.
    """
    claim = cases[0].claim
    check_ranges(claim)
    open_ended = request.instance is None and request.options.trials is None
    short = (
        request.search is None and open_ended and claim.search and claim.subjects.keys() & request.impl.keys()
    )
    effort = request.options.profile if request.search else "short" if short else None
    known, any_law = {case.recipe.instance.name: _as_search(case) for case in cases}, request.search == "laws"
    finds = [w for w in saved if open_ended and claim.search and w.origin == "search" and w.instance in known]
    finds = [w for w in finds if reaches(known[w.instance], w.found, w.law, any_law=any_law)]
    retries = [_retry(witness, known[witness.instance].recipe) for witness in finds[:MOST_SAVED]]
    starts: Starts = []
    if effort:
        spaces = spaces_of(cases, any_law=any_law, asked=bool(request.search))
        spaces = spaces if request.table is None else "--data fixes the instance"
        if not isinstance(spaces, str):
            starts = [(_as_search(case), space) for case, space in spaces]
        elif request.search:
            cases[0].notes.append(f"not searched: {spaces}")
    if not (starts or retries):
        return None
    judge = partial(_judge, check, keep, bool(short))
    return _as_search(cases[0]), partial(_search, starts, retries, effort or "", bench, judge)


def describe_find(case: Case) -> str:
    """Where a search has moved the case to."""
    law = case.values.get(names.LAW)
    start = repr(law) if isinstance(law, Finite) else f"from {case.recipe.instance.name}"
    return ", ".join([start, *(f"{name} = {value:.12g}" for name, value in case.recipe.found.items())])


def _as_search(case: Case) -> Case:
    return replace(case, recipe=replace(case.recipe, origin="search"))


def _within(recipe: Recipe, profile: str) -> Recipe:
    """The recipe, with no more trials than `profile` allows."""
    lighter = min(recipe.options.profile, profile, key=lambda name: PROFILES[name].trials)
    return replace(recipe, options=replace(recipe.options, profile=lighter))


def _retry(witness: Witness, recipe: Recipe) -> Recipe:
    return _within(witness.onto(recipe), witness.options.profile)


def _search(starts: Starts, retries: list[Recipe], effort: str, bench: Bench, judge: Judge) -> list[Result]:
    """A saved find that still fails; or else a new find; or else the tightest instance seen."""
    began = time.perf_counter()
    for recipe in retries:
        if (result := judge(recipe)).verdict == Verdict.REFUTED:
            return [replace(result, notes=(*result.notes, "from a saved witness"))]
    if not starts:
        return []
    first = starts[0][0]
    if stuck := first.recipe.impl.keys() & bench.hung:
        return [_nothing(first, f"not searched: {min(stuck)} hung or ended its process in another check")]
    try:
        found = bench.call(search, [(case.recipe, s) for case, s in starts], first.claim.name, EFFORT[effort])
    except Failed as failed:
        return [_nothing(first, f"the search was cut short: {failed.message}", Verdict.INCONCLUSIVE)]
    result = _confirm(found, starts, effort, judge)
    values = {**result.values, "search_candidates": found.candidates, "search_trials": found.trials}
    notes = (*result.notes, *_account(found, starts))
    return [replace(result, values=values, notes=notes, seconds=round(time.perf_counter() - began, 4))]


def _confirm(found: Findings, starts: Starts, effort: str, judge: Judge) -> Result:
    """Check the proposals in turn, each on a random stream that the search never saw."""
    brief = "ci" if effort == "deep" else "quick"
    proposals = [(candidate, brief if effort == "short" else effort) for candidate in found.suspects]
    proposals += [(found.tightest, brief)] if found.tightest else []
    results = []
    for stream, (candidate, profile) in enumerate(proposals, start=1):
        recipe = _within(starts[candidate.space][0].recipe, profile)
        recipe = replace(recipe, found=candidate.parameters, law=candidate.law, stream=stream)
        results.append(judge(recipe))
        if results[-1].verdict == Verdict.REFUTED or results[-1].detail.startswith(AT_FAULT):
            return results[-1]
    if not results:
        why = found.refusal or "each broke an assumption, or made the bound vacuous"
        return _nothing(starts[0][0], f"the search could try none of its candidates: {why}")
    result = next((r for r in results[: len(found.suspects)] if r.verdict == Verdict.INCONCLUSIVE), None)
    remark = "the claim seemed to fail here in the search, but fresh trials did not confirm it"
    if result is None:
        result, remark = (
            results[-1],
            "the search found no counterexample; this is the tightest instance that it saw",
        )
    return replace(result, notes=(*result.notes, remark))


def _judge(check: Check, keep: Keep, unasked: bool, recipe: Recipe) -> Result:
    """A search that nobody asked for is about the replacement, which need do no better than the original."""
    [found] = check(bind(recipe))
    if found.verdict == Verdict.REFUTED and unasked and recipe.claim.holds:
        [own] = check(case := bind(replace(recipe, impl={})))
        if own.verdict == Verdict.REFUTED:
            return _nothing(
                case,
                f"{AT_FAULT}, on {describe_find(case)}; that says nothing against the replacement. Add an "
                "assumption to the claim, or see the failure with --search",
            )
    return keep(recipe, found)


def _nothing(case: Case, detail: str, verdict: Verdict = Verdict.INAPPLICABLE) -> Result:
    return replace(case.result(verdict, "monte-carlo", detail=detail), values={}, assumptions={}, notes=())


def _account(found: Findings, starts: Starts) -> list[str]:
    """What was varied, and at what cost."""
    varied = "; ".join(dict.fromkeys(str(space) for _, space in starts))
    lines = [f"searched {varied}: {found.candidates:,} candidates, {found.trials:,} trials"]
    if found.passed_over:
        lines[0] += f" ({found.passed_over:,} more were outside the claim)"
    case, space = starts[0]
    if (
        space.point is None
        and case.recipe.instance.law is not None
        and names.SAMPLE in keywords(case.claim.function)
    ):
        lines.append(
            "the law was kept; distribution_free=True or --search-laws varies it, unless it is derived"
        )
    return lines
