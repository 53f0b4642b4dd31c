"""What a pass is worth: which known mistakes in a role the same checks would also have passed.

A known mistake is a mutant that puts wrong code in the role, and it lists every claim that catches it.
That list speaks only of claims that apply, and that run whole and as written. Otherwise it is `untried`.
"""

from collections.abc import Sequence

from rvtheory._engine.catalogue import installed, is_published
from rvtheory._engine.plan import Request, for_steps, instances
from rvtheory._engine.scope import Scope
from rvtheory._model.case import settable
from rvtheory._model.claim import Claim
from rvtheory._model.mutant import Mutant
from rvtheory._model.result import Result, Verdict

FATES = ("caught", "differ", "missed", "untried")
DECIDED = (Verdict.PROVED, Verdict.SUPPORTED, Verdict.REFUTED)


def known_mistakes(
    scope: Scope, request: Request, results: Sequence[Result]
) -> dict[str, dict[str, list[str]]]:
    """For each role, the mistakes that would be caught, would only differ, would pass, or are untried."""
    claims = {claim.name: claim for claim in (*scope.steps(scope.claims), *scope.claims)}
    asked = {result.claim: for_steps(request) if result.origin == "step" else request for result in results}
    altered = {name for name in asked if name in claims and _is_altered(claims[name], asked[name])}
    options = request.options

    def is_sure(result: Result, mutant: Mutant) -> bool:
        whole = mutant.instance or not asked[result.claim].instance
        return bool(whole) and result.claim not in altered and result.verdict in DECIDED

    def binds(result: Result) -> bool:
        return result.category != "definition" or request.conform or result.claim in scope.named

    def fate(mutant: Mutant, role: str) -> str:
        named = {claim.name for name in mutant.claims for claim in scope.targets(name)}
        named = named if mutant.profile in (None, options.profile, options.backend) else set()
        own = [r for r in results if r.claim in named and mutant.instance in (None, r.instance)]
        sure = [r for r in own if is_sure(r, mutant)]
        if any(map(binds, sure)):
            return "caught"
        if any(map(binds, own)) or any(role in claims[name].subjects for name in altered):
            return "untried"
        return "differ" if sure else "missed"

    found: dict[str, dict[str, list[str]]] = {}
    published = installed().mutants if any(map(is_published, scope.claims)) else []
    for mutant in dict.fromkeys([*published, *scope.own.mutants]):
        for role in sorted(mutant.subjects.keys() & request.impl.keys()):
            found.setdefault(role, {name: [] for name in FATES})[fate(mutant, role)].append(mutant.name)
    return found


def _is_altered(claim: Claim, request: Request) -> bool:
    """Whether the request makes the claim's checks other than those of `--mutants`."""
    options = request.options
    if request.table is not None or request.search or options.trials is not None or options.profile != "ci":
        return True
    return any(
        instance.only not in (None, options.backend) or settable(claim, instance) & request.settings.keys()
        for instance in instances(claim, request)
    )
