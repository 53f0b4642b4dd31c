"""What a pass is worth: which known mistakes in a role the same checks would also have passed.

A known mistake is a mutant that puts wrong code in the role. `--mutants` shows that its claims catch it.
"""

from collections.abc import Sequence

from rvtheory._engine.catalogue import installed, is_published
from rvtheory._engine.plan import Request
from rvtheory._engine.scope import Scope
from rvtheory._model.mutant import Mutant
from rvtheory._model.result import Result, Verdict


def known_mistakes(
    scope: Scope, request: Request, results: Sequence[Result]
) -> dict[str, dict[str, list[str]]]:
    """For each role, the mistakes that would be caught, would only differ, and would pass."""
    passed = [result for result in results if result.verdict in (Verdict.PROVED, Verdict.SUPPORTED)]
    published = installed().mutants if any(map(is_published, scope.claims)) else []
    options = request.options

    def fate(mutant: Mutant) -> str:
        claims = {claim.name for name in mutant.claims for claim in scope.targets(name)}
        catching = [
            result
            for result in passed
            if result.claim in claims
            and mutant.profile in (None, options.profile, options.backend)
            and mutant.instance in (None, result.instance)
            and (mutant.instance or not request.instance or result.origin == "step")  # all its instances ran
        ]
        return "missed" if not catching else "differ" if all(r.advisory for r in catching) else "caught"

    found: dict[str, dict[str, list[str]]] = {}
    for mutant in dict.fromkeys([*published, *scope.own.mutants]):
        for role in sorted(mutant.subjects.keys() & request.impl.keys()):
            found.setdefault(role, {"caught": [], "differ": [], "missed": []})[fate(mutant)].append(
                mutant.name
            )
    return found
