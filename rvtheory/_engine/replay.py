"""`--replay`: checking a witness again."""

import warnings
from dataclasses import replace
from typing import Any

from rvtheory._base.errors import UsageError, suggest
from rvtheory._engine.catalogue import installed
from rvtheory._engine.plan import Request, Selection, select
from rvtheory._engine.witness import Witness
from rvtheory._entry.api import table_digest
from rvtheory._model.case import Case, Recipe, bind
from rvtheory._model.result import Results, Verdict


def select_claim(witness: Witness, files: list[str]) -> Selection:
    """The witness's claim. Its name is only looked up, and never taken for a file to load."""
    selection = select(files)
    claim = selection.own.claims.get(witness.claim) or installed().claims.get(witness.claim)
    if claim is None:
        raise UsageError(
            f"the witness is of the unknown claim {witness.claim!r}; name the file that defines it"
        )
    return replace(selection, claims=[claim])


def plan(
    witness: Witness, selection: Selection, request: Request, chosen: dict[str, Any]
) -> tuple[Request, list[Case]]:
    """The stored check, under the stored options but for those `chosen` anew."""
    claim = selection.claims[0]
    on_table = witness.data is not None and witness.origin != "step"
    if on_table and (witness.data != table_digest(request.table) or claim.from_table is None):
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
    recipe = Recipe(claim, named[witness.instance], options, witness.settings, request.impl, origin)
    return replace(request, options=options, search=False), [bind(witness.onto(recipe))]


def outcome(witness: Witness, path: str, results: Results) -> Results:
    """Of a symbolic claim's relations, the stored one."""
    own = [result for result in results if result.instance == witness.label] or list(results)
    own = [replace(r, witness=path) if r.verdict == Verdict.REFUTED else r for r in own]
    return replace(results, _results=own, _about={**results._about, "replay": path})
