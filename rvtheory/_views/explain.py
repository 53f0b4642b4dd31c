"""`--list` and `--explain`: what the claims say, and what their checks could detect."""

from dataclasses import replace

from rich.console import Console
from rich.table import Table
from rich.text import Text

from rvtheory._base import formula
from rvtheory._base.options import PROFILES
from rvtheory._base.text import printable
from rvtheory._engine.checker import why_vacuous
from rvtheory._engine.plan import Request
from rvtheory._engine.scope import Scope
from rvtheory._kinds.kind import kind_of
from rvtheory._model.case import Case, bind, is_strategy, settable, show_assumption
from rvtheory._model.claim import Claim
from rvtheory._model.recipe import Recipe
from rvtheory._model.subject import name_of
from rvtheory._views import wording


def list_claims(console: Console, scope: Scope) -> None:
    """One line a claim, unwrapped, so that it can be piped to grep."""
    rows = [("claim", "kind", "expected", "statement")]
    for claim in scope.claims:
        statement = printable(claim.statement.partition("\n")[0])
        rows.append((printable(claim.name), claim.kind, "holds" if claim.holds else "false", statement))
    width = max(len(row[0]) for row in rows)
    console.file.writelines(
        f"{name:{width}}  {kind:16}  {holds:8}  {text}\n" for name, kind, holds, text in rows
    )
    if short := scope.catalogue.short_names:
        console.print(Text(printable("\nShort names: " + ", ".join(f"{a} ({b})" for a, b in short.items()))))


def explain(console: Console, scope: Scope, request: Request) -> None:
    for claim in scope.claims:
        console.print(Text(printable(claim.name), "bold"))
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim")
        table.add_column(overflow="fold")
        for label, text in _entries(claim, request):
            if text:
                table.add_row(f"  {label}", Text(printable(text)))
        console.print(table)
        console.print()


def _entries(claim: Claim, request: Request) -> list[tuple[str, str]]:
    shown = [i for i in claim.instances if request.instance in (None, i.name)]
    if request.table is not None and claim.from_table is not None:
        shown = [claim.from_table(request.table)]
    modes = {
        i: replace(request.options, profile=i.only) if i.only in PROFILES else request.options for i in shown
    }
    cases = [bind(Recipe(claim, i, modes[i], request.settings, request.impl)) for i in shown]
    kind = kind_of(claim)
    checked = "\n".join(
        f"{label}{': ' * bool(label)}{said}" for label, said in wording.statements(claim).items()
    )
    assumptions = [
        label if callable(item) or label == str(item) else f"{label}: {item}"
        for label, item in claim.assumptions.items()
    ]
    return [
        ("statement", claim.statement),
        ("checked as", checked),
        ("where", "\n".join(f"{symbol} = {value}" for symbol, value in claim.where.items())),
        ("assumptions", "\n".join(assumptions)),
        ("category", claim.category),
        ("expected", "holds" if claim.holds else "refuted"),
        ("source", claim.source),
        ("note", claim.note),
        ("proof steps", ", ".join(step if isinstance(step, str) else step.name for step in claim.steps)),
        ("roles", ", ".join(f"{role} ({name_of(subject)})" for role, subject in claim.subjects.items())),
        ("tables", "takes --data" if claim.from_table else ""),
        *(("instance", _instance(case)) for case in cases if not kind.on_domain),
    ]


def _instance(case: Case) -> str:
    instance = case.recipe.instance
    keys = sorted(key for key in settable(case.claim, instance) if not is_strategy(case.values.get(key)))
    values = [(key, case.values.get(key)) for key in keys]
    settings = ", ".join(f"{key}={f'{v:.6g}' if formula.is_number(v) else v}" for key, v in values)
    only = f" (only under {instance.only})" if instance.only else ""
    return f"{instance.name}{only}{': ' if settings else ''}{settings}\n  {_power(case)}"


def _power(case: Case) -> str:
    if case.broken:
        return f"inapplicable: {show_assumption(case, case.broken[0])}"
    if reason := why_vacuous(case):
        return f"vacuous, so it detects nothing: {reason}"
    return kind_of(case.claim).power(case)
