"""From what the user asked for to the cases to check. Bad usage is found here, before any work."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rvtheory._base import formula
from rvtheory._base.errors import UsageError, suggest
from rvtheory._base.options import Options
from rvtheory._engine.catalogue import Catalogue, from_file, installed
from rvtheory._kinds.kind import kind_of
from rvtheory._model import names
from rvtheory._model.case import Case, bind, settable, show_assumption
from rvtheory._model.claim import Claim
from rvtheory._model.instance import Instance
from rvtheory._model.recipe import Recipe

Selector = str | os.PathLike[str] | Claim


@dataclass(frozen=True)
class Scope:
    claims: list[Claim]
    named: set[str]  # those asked for by their own id, rather than as part of a family or the gate
    own: Catalogue  # what the user brought
    published: bool  # whether the installed catalogues are in play

    @property
    def catalogue(self) -> Catalogue:
        return installed() | self.own if self.published else self.own

    def lookup(self, step: str | Claim) -> list[Claim]:
        return [step] if isinstance(step, Claim) else self.own.family(step) or installed().require(step)

    def steps(self, claims: Iterable[Claim]) -> list[Claim]:
        """Every claim that the proofs of `claims` rest on."""
        found: dict[Claim, None] = {}
        for claim in (waiting := list(claims)):  # the list grows as it is read
            for step in (member for name in claim.steps for member in self.lookup(name)):
                if step.holds and kind_of(step).in_gate and step not in found:
                    found[step] = None
                    waiting.append(step)
        return list(found)


@dataclass(frozen=True)
class Request:
    options: Options = field(default_factory=Options)
    impl: Mapping[str, Any] = field(default_factory=dict)
    instance: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    table: Any = None
    search: bool | None = None  # None: a short search where a subject is replaced

    @cached_property
    def data(self) -> str | None:
        """The table's digest."""
        table = self.table
        return None if table is None else hashlib.sha256(table.x.tobytes() + table.y.tobytes()).hexdigest()

    def recipe(self, claim: Claim, instance: Instance, **more: Any) -> Recipe:
        return Recipe(claim, instance, self.options, self.settings, self.impl, data=self.data, **more)


def select(selectors: Sequence[Selector], *, experiments: bool = False) -> Scope:
    """Files bring their claims; names then choose among all that are known; nothing means the gate."""
    own, words = Catalogue(), []
    for selector in selectors:
        if isinstance(selector, Claim):
            own.add(selector)
        elif not isinstance(selector, str | os.PathLike):
            raise UsageError(
                f"{selector!r:.60} is not a claim, a claim's id or a file; decorate the function"
            )
        elif (text := os.fspath(selector)).endswith(".py"):
            own |= from_file(text)
        else:
            words.append(text)
    objects = [selector for selector in selectors if isinstance(selector, Claim)]
    if not words:
        claims = own.claims.values() if selectors else installed().claims.values()
        chosen = [claim for claim in claims if selectors or experiments or kind_of(claim).in_gate]
        return Scope(chosen, {claim.name for claim in objects}, own, not selectors)
    published = not all(own.family(name) for name in words)
    chosen, named = list(objects), {claim.name for claim in objects}
    for name in words:
        catalogue = own if own.family(name) else installed() | own
        family = catalogue.require(name)
        named |= {catalogue.short_names.get(name, name)}
        # A paper's name means its part of the gate, so the experiments are left out.
        gate = [claim for claim in family if kind_of(claim).in_gate]
        chosen += family if experiments or not gate or not kind_of(family[0]).in_gate else gate
    return Scope(list(dict.fromkeys(chosen)), named, own, published)


def plan(scope: Scope, request: Request) -> list[Case]:
    claims = with_roles(scope, request)
    scope.steps(claims)  # a misspelt step is found before any work
    if request.settings or request.table is not None:
        # A known counterexample belongs to its own instance, so changing that says nothing about it.
        claims = [claim for claim in claims if claim.holds or claim.name in scope.named] or claims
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
    roles = {role for claim in scope.claims for role in claim.subjects}
    for role in request.impl:
        if role not in roles:
            raise UsageError(f"these claims have no role {role!r}; {suggest(role, roles)}")
    return [
        claim
        for claim in scope.claims
        if not request.impl
        or claim.name in scope.named
        or (claim.holds and claim.subjects.keys() & request.impl.keys())
    ]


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
    for claim in dict.fromkeys(case.claim for case in cases) if given else ():
        own = [case for case in cases if case.claim is claim]
        reasons = [_out_of_range(case, given) for case in own]
        others_run = any(
            not case.broken and settable(case.claim, case.recipe.instance) & given for case in cases
        )
        if all(reasons) and (claim is cases[0].claim or not others_run):
            raise UsageError(f"{own[0].title} needs {reasons[0]}; change {' or '.join(sorted(given))}")


def _out_of_range(case: Case, given: set[str]) -> str | None:
    for label in case.broken:
        relation = case.claim.assumptions.get(label)
        symbolic = relation is not None and not callable(relation)
        if symbolic and formula.names(formula.expand(relation, case.claim.where)) & given:
            return show_assumption(case, label)
    return None
