"""`--replay`: checking a witness again."""

import warnings
from dataclasses import replace
from typing import Any

from rvtheory._base.errors import UsageError, suggest
from rvtheory._base.loading import is_module
from rvtheory._engine.catalogue import installed
from rvtheory._engine.scope import Scope, select
from rvtheory._engine.session import Session
from rvtheory._engine.witness import Witness
from rvtheory._model.case import bind
from rvtheory._model.result import Results, Verdict


def select_claim(witness: Witness, words: list[str]) -> Scope:
    """The witness's claim. Its name is only looked up, and never taken for a file to load."""
    scope = select([word for word in words if word.endswith(".py") or is_module(word)])
    claim = scope.own.claims.get(witness.claim) or installed().claims.get(witness.claim)
    if claim is None:
        raise UsageError(
            f"the witness is of the unknown claim {witness.claim!r}; name the file that defines it"
        )
    return replace(scope, claims=[claim], named={claim.name})


def again(witness: Witness, path: str, session: Session, chosen: dict[str, Any]) -> Results:
    """Make the stored check, under the stored options but for those `chosen` anew."""
    claim, request = session.scope.claims[0], session.request
    on_table = witness.data is not None and witness.origin != "step"
    if on_table and (witness.data != request.data or claim.from_table is None):
        raise UsageError("the witness was made on a table; give the same one with --data and --target")
    known = [claim.from_table(request.table)] if on_table and claim.from_table else claim.instances
    named = {instance.name: instance for instance in known}
    if witness.instance not in named:
        raise UsageError(
            f"{claim.name} has no instance {witness.instance!r} now; {suggest(witness.instance, named)}"
        )
    if unknown := request.impl.keys() - claim.subjects.keys() - witness.impl.keys():
        raise UsageError(
            f"{claim.name} has no role {min(unknown)!r}; {suggest(min(unknown), claim.subjects)}"
        )
    for role in sorted(witness.impl.keys() & claim.subjects.keys() - request.impl.keys()):
        warnings.warn(
            f"the witness was made with {role}={witness.impl[role]}; without --impl, the claim's own "
            "is checked",
            stacklevel=1,
        )
    options = replace(witness.options, timeout=request.options.timeout, **chosen)
    origin = "instance" if witness.origin == "step" else witness.origin
    request = replace(request, options=options, settings=witness.settings, search=False)
    case = bind(witness.onto(request.recipe(claim, named[witness.instance], origin=origin)))
    results = replace(session, request=request, store=None).check([case], premises=(), diagnose=False)
    # Of a symbolic claim's relations, the stored one.
    own = [result for result in results if result.instance == witness.label] or list(results)
    own = [replace(r, witness=path) if r.verdict == Verdict.REFUTED else r for r in own]
    return replace(results, _results=own, _run=replace(results._run, replay=path))
