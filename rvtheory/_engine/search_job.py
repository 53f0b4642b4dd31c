"""When a claim is searched, and how the search's proposals are put to a full check."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rvtheory._base.errors import Failed
from rvtheory._engine.plan import Request
from rvtheory._engine.search import base_of, propose
from rvtheory._engine.witness import Witness
from rvtheory._model.case import Case, bind
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, Verdict
from rvtheory._workers.bench import Bench

EFFORT = {"short": 60, "quick": 100, "ci": 400, "deep": 4000}
MOST_SAVED = 5
# A search confirms at most three proposals after the saved ones, and each takes a share of the error budget.
SEARCH_SHARES = MOST_SAVED + 3

Check = Callable[[Case], list[Result]]


def search_job(
    cases: list[Case], saved: list[Witness], request: Request, bench: Bench, check: Check
) -> tuple[Case, Callable[[], list[Result]]] | None:
    """For one claim's cases: the case to search from and the work, if a search is due."""
    open_ended = request.instance is None and request.options.trials is None
    short = request.search is None and open_ended and cases[0].claim.subjects.keys() & request.impl.keys()
    effort = EFFORT[request.options.profile] if request.search else EFFORT["short"] if short else 0
    finds = [witness for witness in saved if open_ended and witness.origin == "search"][:MOST_SAVED]
    if request.table is not None or not (effort or finds) or not (base := base_of(cases)):
        return None
    base = replace(base, recipe=replace(base.recipe, origin="search"))
    return base, partial(_search, base.recipe, finds, effort, bench, check)


def _search(recipe: Recipe, saved: list[Witness], effort: int, bench: Bench, check: Check) -> list[Result]:
    """The saved finds that still fail; or else a new find; or else the tightest instance seen."""
    brief = replace(recipe.options, profile="quick") if recipe.options.profile == "ci" else recipe.options
    for witness in saved:
        if witness.instance == recipe.instance.name:
            [result] = check(bind(replace(witness.onto(recipe), options=brief)))
            if result.verdict == Verdict.REFUTED:
                return [replace(result, notes=(*result.notes, "from a saved witness"))]
    results = []
    try:
        stuck = not effort or recipe.impl.keys() & bench.hung
        candidates = [] if stuck else bench.call(propose, recipe, recipe.claim.name, effort)
    except Failed:  # a subject that ends its process; the claim's own instances report that
        return []
    for number, candidate in enumerate(candidates, start=1):
        moved = replace(recipe, found=candidate.parameters, law=candidate.law, stream=number, options=brief)
        if (results := check(bind(moved)))[0].verdict == Verdict.REFUTED:
            return results
    tightest = "the search found no counterexample; this is the tightest instance that it saw"
    return [replace(result, notes=(*result.notes, tightest)) for result in results]
