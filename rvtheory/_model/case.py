"""A claim bound to one instance: every value worked out, every assumption weighed."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base import codec, formula
from rvtheory._base.errors import Failed, UsageError, describe, suggest
from rvtheory._base.options import Options, require_whole
from rvtheory._model import names
from rvtheory._model.assumptions import (
    definitions,
    facts_of,
    lost_assumptions,
    refuse_shadowed,
    show_assumption,
    weigh,
)
from rvtheory._model.claim import Claim
from rvtheory._model.instance import Instance, is_strategy
from rvtheory._model.laws import as_law, constants, doubts, unstated_ends
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, Verdict
from rvtheory._model.settings import setting
from rvtheory._model.signatures import keywords
from rvtheory._model.subject import Subject, subject_for

__all__ = ["Case", "bind", "is_strategy", "settable", "show_assumption"]

LONGEST_EVIDENCE = 200_000


@dataclass(frozen=True, eq=False)
class Case:
    recipe: Recipe
    values: dict[str, Any]
    subjects: dict[str, Subject]
    assumptions: dict[str, bool | None]  # None: it depends on what Hypothesis draws
    notes: list[str]

    @property
    def claim(self) -> Claim:
        return self.recipe.claim

    @property
    def options(self) -> Options:
        return self.recipe.options

    @property
    def title(self) -> str:
        return f"{self.claim.name} on {self.recipe.instance.name}"

    @property
    def broken(self) -> list[str]:
        return [label for label, met in self.assumptions.items() if met is False]

    @property
    def unspecified(self) -> bool:
        return self.claim.constant is not None and self.claim.constant.name not in self.values

    @property
    def may_decline(self) -> bool:
        """Whether a subject is free to give no answer."""
        return any(subject.may_return_nan or subject.may_raise for subject in self.subjects.values())

    @property
    def trial_values(self) -> dict[str, Any]:
        """The values, with 1 for an unspecified constant: the fit is measured against that."""
        return self.values | {self.claim.constant.name: 1} if self.unspecified else self.values

    @property
    def definitions(self) -> dict[sp.Symbol, sp.Expr]:
        """Those of `where` for which the instance gives no value of its own."""
        return {s: e for s, e in self.claim.where.items() if s.name not in self.recipe.instance.parameters}

    def number(self, what: str, expression: sp.Expr) -> float:
        values = self.trial_values
        value = formula.number(expression, values)
        if value is None:
            raise self.missing(
                min(n for n in formula.names(expression) if formula.read(values.get(n)) is None)
            )
        if math.isnan(value := formula.as_float(value)):
            raise UsageError(f"{self.title}: the {what} {expression} is not a real number; add an assumption")
        return float(value)

    def missing(self, name: str, *others: str) -> UsageError:
        if is_strategy(self.values.get(name)):
            return UsageError(
                f"{self.title}: {name!r} is a Hypothesis strategy, which only a for_all claim can draw from; "
                "give it one value, and list an instance for each"
            )
        if name in self.values:
            return UsageError(f"{self.title}: {name!r} must be one number, not {self.values[name]!r:.60}")
        hint = suggest(name, [*self.values, *self.subjects, *others])
        hint = (
            f" ({hint})"
            if hint.endswith("?")
            else " (the sample is called x)"
            if names.SAMPLE in others and name not in names.MOMENTS
            else ""
        )
        remedy = f"give it in the instance, as in Instance(..., {name}=...)"
        if getattr(self.values.get(names.LAW), "stands_for_many", False) and name in names.MOMENTS:
            remedy = "AnyWeights gives it only to the sympy formulas of a high_probability claim"
        elif names.LAW in self.values and name in names.MOMENTS:
            remedy = f"the law does not state it, so give Sampler(draw, mean=..., variance=...), or {remedy}"
        return UsageError(f"{self.title}: {name!r} has no value{hint}; {remedy}")

    def arguments(self, function: Callable[..., Any], *supplied: str) -> dict[str, Any]:
        """What `function` asks for by name, apart from the `supplied` names."""
        known = {name: getattr(self.options, name) for name in names.OPTIONS} | self.values | self.subjects
        asked = {name: p for name, p in keywords(function).items() if name not in supplied}
        for name, parameter in asked.items():
            if name not in known and parameter.default is parameter.empty:
                raise self.missing(name, *supplied)
        return {name: known[name] for name in asked if name in known}

    def call(self, what: str, function: Callable[..., Any]) -> Any:
        """Call one of the claim's helpers on what it asks for. Its errors are mistakes in the claim."""
        arguments = self.arguments(function)
        try:
            return function(**arguments)
        except ValueError as error:
            raise UsageError(f"{self.title}: {' '.join(str(error).split())}") from error
        except Exception as error:
            raise UsageError(f"{self.title}: {what} raised {describe(error)}; check the settings") from error

    def result(self, verdict: Verdict, method: str, values: Mapping[str, Any] = {}, **fields: Any) -> Result:
        numbers = formula.finite_numbers({**self.values, **values})
        # With an unspecified constant, these would describe the arbitrary value that the fit starts from.
        hidden = ("bound", "estimate", "lower", "upper") if self.unspecified else ()
        numbers = {key: value for key, value in numbers.items() if key not in (names.COST, *hidden)}
        known: dict[str, Any] = {
            "holds": self.claim.holds,
            "category": self.claim.category,
            "origin": self.recipe.origin,
            "notes": tuple(self.notes),
        }
        weighed = {show_assumption(self, label): met for label, met in self.assumptions.items()}
        return Result(
            self.claim.name,
            self.recipe.label,
            verdict,
            method=method,
            values=numbers,
            assumptions=weighed,
            **known,
            **fields,
        )

    def refutation(
        self,
        failed: Failed,
        method: str,
        values: Mapping[str, Any] = {},
        trials: int = 1,
        example: Any = None,
    ) -> Result:
        """The result of an outright failure, on the drawn `example` or else the subject's inputs."""
        stored = codec.encode(example or failed.inputs)
        evidence: dict[str, Any] = {"hung": True} if failed.hung else {}
        if example:
            evidence = {"example": codec.decode(stored, lenient=True), **evidence}
            evidence |= {"plain": False} if "$opaque" in str(stored) else {}
        elif failed.inputs and len(str(stored)) < LONGEST_EVIDENCE:
            evidence = {"call": codec.decode(stored, lenient=True), **evidence}
        found = {"trials": trials, "failures": 1, "detail": failed.message, "evidence": evidence}
        return self.result(Verdict.REFUTED, method, values, **found)

    def changed(self, **found: Any) -> "Case":
        return bind(replace(self.recipe, found={**self.recipe.found, **found}))


def settable(claim: Claim, instance: Instance) -> set[str]:
    keys = {
        key
        for key, value in instance.parameters.items()
        if value is None or isinstance(value, str | bool) or formula.is_number(value) or is_strategy(value)
    }
    return keys if claim.constant is None else keys | {claim.constant.name}


def bind(recipe: Recipe) -> Case:
    claim, instance = recipe.claim, recipe.instance
    values = dict(instance.parameters)
    for key in settable(claim, instance) & recipe.settings.keys():
        values[key] = setting(key, recipe.settings[key], values.get(key))
    values |= recipe.found
    if (law := recipe.law or instance.law) is not None:
        values[names.LAW] = law
    case = Case(recipe, values, {}, {}, [instance.note] if instance.note else [])
    facts = facts_of(claim)
    case.notes.extend(lost_assumptions(claim))
    _check_reserved(case)
    _derive(case)
    if names.LAW in values:
        values[names.LAW] = as_law(values[names.LAW])
        stated = {*values} if recipe.law is None else set()  # what was said of one law is not true of another
        stated |= {symbol.name for symbol in claim.where}
        if used := sorted(facts.names & set(names.LAW_CONSTANTS) - stated):
            _check_constants(case, used)
        of_law = {key: value for key, value in constants(values[names.LAW]).items() if key not in stated}
        case.notes.extend(_surprises(claim, of_law, stated))
        values |= of_law
    refuse_shadowed(case, facts.indexed)
    values |= definitions(claim, values)
    foreign = not str(getattr(claim.function, "__module__", "")).startswith("rvtheory.")
    for role, own in claim.subjects.items():
        subject = subject_for(values.pop(role, own), role, recipe.impl.get(role))
        if recipe.options.backend != "numpy" and subject.fast is not None:
            subject = replace(subject, function=subject.fast)
        timed = foreign or subject.replaced
        case.subjects[role] = replace(
            subject,
            _timeout=recipe.options.timeout if timed else None,
            _open_keywords=foreign,
            _whole_types=getattr(values.get(names.LAW), "_whole_types", ()) if foreign else (),
        )
    if not claim._kind.draws_strategies:
        for name in sorted(facts.names | {names.SIZE}):
            if is_strategy(values.get(name)):
                raise case.missing(name)
    if not claim._kind.on_domain:
        case.assumptions.update(weigh(case))
    _check_ends(case)
    return case


def _surprises(claim: Claim, of_law: Mapping[str, Any], stated: set[str]) -> Iterator[str]:
    """Where a constant is the law's, though the claim's author may think that they have set it."""
    used, asked = facts_of(claim).names, keywords(claim.function)
    for own, other in itertools.permutations(("sigma", "variance")):
        if own in used & of_law.keys() and other in stated - used:
            yield f"{own} is the law's; the {other} that is given does not change it"
    for name in sorted(of_law.keys() & asked.keys()):
        if formula.is_number(default := asked[name].default) and not np.array_equal(default, of_law[name]):
            yield f"the function gets the law's {name}, and not its default of {default}"


def _check_constants(case: Case, used: list[str]) -> None:
    reasons = doubts(case.values[names.LAW])
    if name := next(filter(reasons.get, used), None):
        given = "mean=..., variance=..." if name in names.MOMENTS else "low=..., high=..."
        raise UsageError(
            f"{case.title}: the claim uses the law's {name}, but {reasons[name]}; state the right constants "
            f"with Sampler(draw, {given})"
        )


def _check_ends(case: Case) -> None:
    """A Sampler's range is infinite until it is stated, and a formula would then say nothing."""
    claim, given = case.claim, {*case.recipe.instance.parameters, *map(str, case.claim.where)}
    for name in sorted(unstated_ends(case.values.get(names.LAW)) & facts_of(claim).names - given):
        if math.isfinite(formula.as_float(case.values[name])):  # it was derived
            continue
        sides = [side for side in (claim.quantity, claim.bound, claim.probability) if side is not None]
        if not case.broken and any(
            name in formula.names(formula.expand(side, claim.where)) for side in sides
        ):
            raise UsageError(
                f"{case.title}: the claim uses the law's {name}, which its sampler does not state; give "
                f"Sampler(draw, {name}=...), even if that is infinite"
            )
        case.notes.append(f"the sampler does not state its {name}, which is taken to be {case.values[name]}")


def _check_reserved(case: Case) -> None:
    """Hold `n` to be a count where `x` is drawn, and a given `delta` to be a probability where it is one."""
    claim, values = case.claim, case.values
    for key in names.WHOLE_WHERE_POSSIBLE:
        if formula.is_number(values.get(key)) and formula.as_float(values[key]).is_integer():
            values[key] = int(values[key])
    drawn = names.SAMPLE in keywords(claim.function).keys() - values.keys()
    if drawn and formula.is_number(size := values.get(names.SIZE)):
        require_whole(f"{case.title}: n", size, 1)
    if claim.batched and claim._kind.in_gate and names.TRIALS in values.keys() & keywords(claim.function):
        case.notes.append("the function gets the length of its batch as trials, and not the instance's value")
    if claim.probability is not None and names.LEVEL in case.recipe.settings.keys() & values.keys():
        level = values[names.LEVEL]
        if names.LEVEL in formula.names(formula.expand(claim.probability, claim.where)) and not 0 < level < 1:
            raise UsageError(f"delta must lie strictly between 0 and 1, got {level:g}")


def _derive(case: Case) -> None:
    derive = case.recipe.instance.derive
    if derive is None:
        return
    derived = case.call("derive", derive)
    if not isinstance(derived, Mapping):
        raise UsageError(f"{case.title}: derive must return a dict of named values, not {derived!r:.60}")
    case.values.update(derived)
    if note := case.values.pop(names.NOTE, None):
        case.notes.extend([note] if isinstance(note, str) else note)
