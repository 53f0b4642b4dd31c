"""`--list` and `--explain`: what the claims say, and what their checks could detect."""

import math
from dataclasses import replace

from rich.console import Console
from rich.table import Table
from rich.text import Text

from rvtheory._base import formula
from rvtheory._base.options import PROFILES
from rvtheory._engine.plan import Request, Selection
from rvtheory._engine.vacuity import why_vacuous
from rvtheory._engine.witness import name_of
from rvtheory._kinds.expectation import UNBOUNDED, enumerable, spread
from rvtheory._kinds.probability import divide
from rvtheory._model.case import Case, Recipe, bind, is_strategy, settable, show_assumption
from rvtheory._model.claim import Claim
from rvtheory._sampling.confidence import RateTest, bounded_radius, variance_radius
from rvtheory._sampling.measure import trial_of
from rvtheory._views.wording import figure, printable


def list_claims(console: Console, selection: Selection) -> None:
    """One line a claim, unwrapped, so that it can be piped to grep."""
    rows = [("claim", "kind", "expected", "statement")]
    rows += [
        (
            printable(c.name),
            c.kind,
            "holds" if c.holds else "false",
            printable(c.statement.partition("\n")[0]),
        )
        for c in selection.claims
    ]
    width = max(len(row[0]) for row in rows)
    console.file.writelines(
        f"{name:{width}}  {kind:16}  {holds:8}  {text}\n" for name, kind, holds, text in rows
    )
    if short := selection.catalogue.short_names:
        console.print(Text(printable("\nShort names: " + ", ".join(f"{a} ({b})" for a, b in short.items()))))


def formal(claim: Claim) -> str:
    """The checked inequality, from the same expressions that are evaluated."""
    quantity, bound = claim.quantity, claim.bound
    if claim.kind == "expectation":
        return f"|E {quantity}| <= {bound}" if claim.two_sided else f"E {quantity} <= {bound}"
    if claim.probability is not None:
        return f"P({quantity} {'>=' if claim.strict else '>'} {bound}) <= {claim.probability}"
    return "" if bound is None else f"{quantity} <= {bound}"


def explain(console: Console, selection: Selection, request: Request) -> None:
    for claim in selection.claims:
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
    from rvtheory._kinds.symbolic import relations

    shown = [i for i in claim.instances if request.instance in (None, i.name)]
    if request.table is not None and claim.from_table is not None:
        shown = [claim.from_table(request.table)]
    modes = {
        i: replace(request.options, profile=i.only) if i.only in PROFILES else request.options for i in shown
    }
    cases = [bind(Recipe(claim, i, modes[i], request.settings, request.impl)) for i in shown]
    checked = formal(claim)
    if claim.kind == "symbolic" and cases:
        checked = "\n".join(f"{label}: {relation}" for label, relation in relations(cases[0]).items())
    assumptions = [
        label if callable(item) or label == str(item) else f"{label}: {item}"
        for label, item in claim.assumptions.items()
    ]
    return [
        ("statement", claim.statement),
        ("checked as", checked),
        ("where", "\n".join(f"{symbol} = {value}" for symbol, value in claim.where.items())),
        ("assumptions", "\n".join(assumptions)),
        ("expected", "holds" if claim.holds else "refuted"),
        ("source", claim.source),
        ("note", claim.note),
        ("proof steps", ", ".join(step if isinstance(step, str) else step.name for step in claim.steps)),
        ("roles", ", ".join(f"{role} ({name_of(subject)})" for role, subject in claim.subjects.items())),
        ("tables", "takes --data" if claim.from_table else ""),
        *(("instance", _instance(case)) for case in cases if claim.kind != "symbolic"),
    ]


def _instance(case: Case) -> str:
    instance = case.recipe.instance
    keys = sorted(key for key in settable(case.claim, instance) if not is_strategy(case.values.get(key)))
    values = [(key, case.values.get(key)) for key in keys]
    settings = ", ".join(f"{key}={f'{v:.6g}' if formula.is_number(v) else v}" for key, v in values)
    only = f" (only under {instance.only})" if instance.only else ""
    return f"{instance.name}{only}{': ' if settings else ''}{settings}\n  {power(case)}"


def power(case: Case) -> str:
    """What size of violation the check would detect, with the trials that its profile allows."""
    from rvtheory._kinds.for_all import examples_for

    kind, options = case.claim.kind, case.options
    if case.broken:
        return f"inapplicable: {show_assumption(case, case.broken[0])}"
    if kind == "for-all":
        if not any(map(is_strategy, case.values.values())):
            return "one fixed input: detects any violation on it"
        count = examples_for(case)
        share = 1 - 0.05 ** (1 / count)
        return f"{count} examples: detects, 19 times in 20, a fault that shows on {share:.1%} of them"
    if reason := why_vacuous(case):
        return f"vacuous, so it detects nothing: {reason}"
    trial = trial_of(case)
    trials = options.trials or case.values.get("trials") or options.budget(trial.cost)
    exact = "enumerated, so it detects any violation; with a random subject it "
    if kind != "expectation":
        allowed = case.number("probability", case.claim.probability)
        rate = RateTest(allowed, options.alpha).detectable(trials)
        sampled = f"detects a failure rate of {figure(rate)} ({figure(allowed)} is allowed)"
        if kind == "comparison" or (parts := divide(case, trial, allowed)) is None:
            return f"{sampled} within {trials:,} trials"
        if (rest := float(parts[1].mass.sum())) > 1e-9 * allowed:
            exact = (
                f"enumerates all but {figure(rest)} of the mass, and samples that; with a random subject it "
            )
        return f"{exact}{sampled} within {trials:,} trials"
    exact = "" if enumerable(case, trial) is None else exact
    low, high, variance = spread(case)
    if math.isfinite(high - low):
        excess = (high - low) * bounded_radius(trials, trials / 4, options.alpha)
    elif math.isinf(excess := variance_radius(trials, variance, options.alpha)):
        return exact + UNBOUNDED
    return f"{exact}detects a mean {figure(excess)} above the bound within {trials:,} trials"
