"""Running the mutants: which claims catch which mistakes."""

from dataclasses import replace
from functools import partial
from typing import Any

from rvtheory._base.errors import UsageError
from rvtheory._base.options import Options, versions
from rvtheory._engine.checker import check_case
from rvtheory._engine.plan import Request, instances
from rvtheory._engine.runner import side_by_side
from rvtheory._engine.scope import Scope
from rvtheory._kinds.kind import kind_of
from rvtheory._model.case import bind
from rvtheory._model.claim import Claim
from rvtheory._model.mutant import Mutant, applied, staleness
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, Results, Run, Verdict
from rvtheory._workers.bench import Bench
from rvtheory._workers.pool import Pool


def run_mutants(scope: Scope, options: Options, bench: Bench) -> Results:
    """Try each mutant on those of its claims that are selected. Only a refutation kills."""
    catalogue, chosen = scope.catalogue, set(scope.claims)
    trials: dict[Mutant, list[Claim]] = {}
    for mutant in catalogue.mutants:
        claims = [claim for name in mutant.claims for claim in _targets(scope, name, mutant)]
        if mutant.profile in (None, options.profile, options.backend) and chosen & set(claims):
            trials[mutant] = list(dict.fromkeys(claims))
    if not trials:
        raise UsageError("no mutant names these claims; define some with rvtheory.Mutant, beside the claims")
    if stale := list(filter(None, map(staleness, trials))):
        raise UsageError(
            "these mutants no longer fit the code. Run the claims without --mutants first, since the change "
            "may be a mistake. If they hold, mend each mutant, or give it wrap=, which needs no source text:"
            + "".join(f"\n  {line}" for line in stale)
        )
    outcomes: dict[Mutant, list[Result]] = {}

    def work(mutant: Mutant) -> None:
        outcomes[mutant] = bench.call(
            _try, (mutant, trials[mutant], replace(options, shrink=False)), mutant.name
        )
        bench.progress("", len(outcomes), len(trials))

    side_by_side(bench, [partial(work, mutant) for mutant in trials])
    rows = [_row(mutant, trials[mutant], outcomes[mutant]) for mutant in trials]
    killers = {name for row in rows for name in row["killed_by"]}
    about_code = [
        claim.name
        for claim in scope.claims
        if claim.holds and kind_of(claim).kills_mutants and instances(claim, Request(options))
    ]
    run = Run(
        options.profile,
        versions=versions(),
        mutants=rows,
        survivors=[row["name"] for row in rows if not row["killed_by"]],
        idle=[name for name in about_code if name not in killers],
    )
    results = [result for mutant in trials for result in outcomes[mutant]]
    return Results(
        results, seed=options.seed, _claims={c.name: c for cs in trials.values() for c in cs}, _run=run
    )


def _row(mutant: Mutant, claims: list[Claim], results: list[Result]) -> dict[str, Any]:
    killers = [result.claim for result in results if result.verdict == Verdict.REFUTED]
    return {
        "name": mutant.name,
        "kind": "statement" if mutant.statement else "code",
        "tried": [result.claim for result in results],
        "killed_by": killers,
        "categories": sorted({claim.category for claim in claims if claim.name in killers}),
    }


def _targets(scope: Scope, name: str, mutant: Mutant) -> list[Claim]:
    claims = scope.targets(name)
    if not all(claim.holds for claim in claims):
        raise UsageError(
            f"the mutant {mutant.name!r} names {name}, which is refuted without it; name another"
        )
    return claims


def _try(parcel: tuple[Mutant, list[Claim], Options]) -> list[Result]:
    """A task: for each claim, the first result that refutes the mutant, or else the last one."""
    mutant, claims, options = parcel
    request, results = Request(options, mutant.subjects, mutant.instance), []
    with applied(mutant):
        for claim in claims:
            claim = claim.restate(name=claim.name, **mutant.statement)
            found: list[Result] = []
            for instance in instances(claim, request):
                found += check_case(
                    bind(Recipe(claim, instance, options, impl=mutant.subjects)), Bench(Pool())
                )
                if refuted := [result for result in found if result.verdict == Verdict.REFUTED]:
                    found = refuted[:1]
                    break
            results += [
                replace(r, origin="mutant", notes=(f"mutant: {mutant.name}",), records={}) for r in found[-1:]
            ]
    return results
