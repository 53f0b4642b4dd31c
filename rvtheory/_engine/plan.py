"""From what the user asked for to the cases to check. Bad usage is found here, before any work."""

import hashlib
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from rvtheory._base import formula
from rvtheory._base.errors import UsageError, suggest
from rvtheory._base.options import Options
from rvtheory._engine.catalogue import installed
from rvtheory._engine.scope import Scope
from rvtheory._model import names
from rvtheory._model.case import Case, bind, settable, show_assumption
from rvtheory._model.claim import Claim
from rvtheory._model.instance import Instance
from rvtheory._model.recipe import Recipe


@dataclass(frozen=True)
class Request:
    options: Options = field(default_factory=Options)
    impl: Mapping[str, Any] = field(default_factory=dict)
    instance: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    table: Any = None
    search: bool | Literal["laws"] | None = None  # None: a short search where a subject is replaced
    conform: bool = False
    deadline: float = math.inf  # a time.monotonic()

    def __post_init__(self) -> None:
        if self.conform and not self.impl:
            raise UsageError("--conform compares your code with the paper's; name that code with --impl")
        if self.search not in (None, True, False, "laws"):
            raise UsageError(f"search must be True, False, None or 'laws', got {self.search!r}")

    @cached_property
    def data(self) -> str | None:
        """The table's digest."""
        table = self.table
        return None if table is None else hashlib.sha256(table.x.tobytes() + table.y.tobytes()).hexdigest()

    def recipe(self, claim: Claim, instance: Instance, **more: Any) -> Recipe:
        return Recipe(claim, instance, self.options, self.settings, self.impl, data=self.data, **more)


def deadline_in(seconds: float | None) -> float:
    if seconds is not None and not (formula.is_number(seconds) and seconds > 0):
        raise UsageError(f"--max-seconds must be a number above 0, got {seconds!r}")
    return time.monotonic() + (math.inf if seconds is None else seconds)


def plan(scope: Scope, request: Request) -> list[Case]:
    claims = with_roles(scope, request)
    if request.settings or request.table is not None:
        # A known counterexample or a derivation belongs to its own instance, so these say nothing about it.
        general = [c for c in claims if (c.holds and c.of is None) or c.name in scope.named]
        claims = general or claims
    pairs = [(claim, instance) for claim in claims for instance in instances(claim, request)]
    if not pairs:
        raise _nothing_to_run(claims, request)
    keys = {key for claim, instance in pairs for key in settable(claim, instance)}
    for key in request.settings:
        if key not in keys:
            raise UsageError(f"unknown setting {key!r} for these instances; {suggest(key, keys)}")
    cases = [bind(request.recipe(*pair)) for pair in _taking_settings(pairs, request)]
    _refuse_bad_settings(cases, request)
    return cases


def by_claim(cases: Iterable[Case]) -> dict[Claim, list[Case]]:
    grouped: dict[Claim, list[Case]] = {}
    for case in cases:
        grouped.setdefault(case.claim, []).append(case)
    return grouped


def premises(scope: Scope, claims: Sequence[Claim], request: Request) -> list[Claim]:
    """The further claims to run: each step that replaced code enters, and a derivation's checks on the code.

    One instance runs alone.
    """
    if request.instance and not request.conform:
        return []
    steps = scope.steps(claim for claim in claims if claim.holds) if request.impl else []
    entered = [step for step in steps if step.subjects.keys() & request.impl.keys()]
    named = [step for claim in claims if claim.of is not None and not request.impl for step in claim.steps]
    checks = [
        check for step in named for check in ([step] if isinstance(step, Claim) else scope.targets(step))
    ]
    planned = set(claims)
    return [
        step for step in dict.fromkeys(entered + [c for c in checks if c.of is None]) if step not in planned
    ]


def for_steps(request: Request) -> Request:
    """Steps run on their own instances and sizes. Other settings, such as a constant, describe the code."""
    profile = "ci" if request.options.profile == "deep" else request.options.profile
    settings = {key: value for key, value in request.settings.items() if key not in (names.SIZE, names.LEVEL)}
    options = replace(request.options, trials=None, profile=profile)
    return replace(request, options=options, instance=None, settings=settings, table=None, search=False)


def instances(claim: Claim, request: Request) -> list[Instance]:
    if request.table is not None:
        return [] if claim.from_table is None else [claim.from_table(request.table)]
    modes = (None, request.options.profile, request.options.backend)
    return [
        instance
        for instance in claim.instances
        if (instance.name == request.instance if request.instance else instance.only in modes)
        and not request.impl.keys() & instance.parameters.keys()
    ]


def with_roles(scope: Scope, request: Request) -> list[Claim]:
    roles = {role for claim in (*scope.claims, *scope.steps(scope.claims)) for role in claim.subjects}
    for role in request.impl:
        if role not in roles:
            raise UsageError(f"these claims have no role {role!r}; {suggest(role, roles)}")
    return [
        claim
        for claim in scope.claims
        if not request.impl
        or claim.name in scope.named
        or (
            claim.holds and any(step.subjects.keys() & request.impl.keys() for step in _entered(scope, claim))
        )
    ]


def _entered(scope: Scope, claim: Claim) -> list[Claim]:
    """Where code enters a claim: in itself, or for a derivation in the checks of its hypotheses."""
    return [claim] if claim.of is None else scope.steps([claim])


def _taking_settings(pairs: list[tuple[Claim, Instance]], request: Request) -> list[tuple[Claim, Instance]]:
    """Of each claim, the instances that take the most of the settings."""
    taken = [len(settable(claim, instance) & request.settings.keys()) for claim, instance in pairs]
    most: dict[Claim, int] = {}
    for (claim, _), count in zip(pairs, taken, strict=True):
        most[claim] = max(most.get(claim, 0), count)
    return [pair for pair, count in zip(pairs, taken, strict=True) if count == most[pair[0]]]


def _nothing_to_run(claims: list[Claim], request: Request) -> UsageError:
    if request.table is not None:
        takers = sorted(claim.name for claim in installed().claims.values() if claim.from_table)
        return UsageError(f"none of these claims takes --data; those that do are {', '.join(takers)}")
    known = {instance.name for claim in claims for instance in claim.instances}
    if request.instance and request.instance not in known:
        return UsageError(f"unknown instance {request.instance!r}; {suggest(request.instance, known)}")
    return UsageError(
        "these claims have no instance to run: theirs fix the subject, need --data, or are kept for another "
        "--profile or --backend; --explain lists them"
    )


def _refuse_bad_settings(cases: list[Case], request: Request) -> None:
    """An n or δ that puts every instance of a claim outside its stated range is bad input."""
    given = {names.SIZE, names.LEVEL} & request.settings.keys()
    if not given:
        return
    others_run = any(not case.broken and settable(case.claim, case.recipe.instance) & given for case in cases)
    for claim, own in by_claim(cases).items():
        reasons = [_out_of_range(case, given) for case in own]
        if all(reasons) and (claim is cases[0].claim or not others_run):
            raise UsageError(f"{own[0].title} needs {reasons[0]}; change {' or '.join(sorted(given))}")


def _out_of_range(case: Case, given: set[str]) -> str | None:
    for label in case.broken:
        relation = case.claim.assumptions.get(label)
        symbolic = relation is not None and not callable(relation)
        if symbolic and formula.names(formula.expand(relation, case.claim.where)) & given:
            return show_assumption(case, label)
    return None
