"""A claim bound to one instance: every value worked out, every assumption weighed."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import sympy as sp

from rvtheory._base import codec, formula
from rvtheory._base.errors import Failed, UsageError, describe, suggest
from rvtheory._base.options import Options, require_whole
from rvtheory._model import names
from rvtheory._model.claim import Claim
from rvtheory._model.instance import Instance
from rvtheory._model.laws import as_law, constants
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, Verdict
from rvtheory._model.subject import Subject, keywords, subject_for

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
    def trial_values(self) -> dict[str, Any]:
        """The values, with 1 for an unspecified constant: the fit is measured against that."""
        return self.values | {self.claim.constant.name: 1} if self.unspecified else self.values

    def number(self, what: str, expression: sp.Expr) -> float:
        values = self.trial_values
        value = formula.number(expression, values)
        if value is None:
            raise self.missing(
                min(n for n in formula.names(expression) if not formula.is_number(values.get(n)))
            )
        if math.isnan(value):
            raise UsageError(f"{self.title}: the {what} {expression} is not a real number; add an assumption")
        return float(value)

    def missing(self, name: str, *others: str) -> UsageError:
        if name in self.values:
            return UsageError(f"{self.title}: {name!r} must be one number, not {self.values[name]!r:.60}")
        hint = suggest(name, [*self.values, *self.subjects, *others])
        hint = (
            f" ({hint})"
            if hint.endswith("?")
            else " (the sample is called x)"
            if names.SAMPLE in others
            else ""
        )
        remedy = f"give it in the instance, as in Instance(..., {name}=...)"
        if names.LAW in self.values and name in names.MOMENTS:
            remedy = f"the law does not state it, so give Sampler(draw, mean=..., variance=...), or {remedy}"
        return UsageError(f"{self.title}: {name!r} has no value{hint}; {remedy}")

    def arguments(self, function: Callable[..., Any], *supplied: str) -> dict[str, Any]:
        """What `function` asks for by name, apart from the `supplied` names."""
        known = self.values | self.subjects | {name: getattr(self.options, name) for name in names.OPTIONS}
        asked = {name: p for name, p in keywords(function).items() if name not in supplied}
        for name, parameter in asked.items():
            if name not in known and parameter.default is parameter.empty:
                raise self.missing(name, *supplied)
        return {name: known[name] for name in asked if name in known}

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


def is_strategy(value: Any) -> bool:
    return any(kind.__name__ == "SearchStrategy" for kind in type(value).__mro__)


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
        values[key] = _setting(key, recipe.settings[key], values.get(key))
    values |= recipe.found
    if (law := recipe.law or instance.law) is not None:
        values[names.LAW] = law
    case = Case(recipe, values, {}, {}, [instance.note] if instance.note else [])
    _check_reserved(case)
    _derive(case)
    if names.LAW in values:
        values[names.LAW] = as_law(values[names.LAW])
        stated = values if recipe.law is None else {}  # what was stated of one law is not true of another
        values |= {key: value for key, value in constants(values[names.LAW]).items() if key not in stated}
    values |= definitions(claim, values)
    foreign = not getattr(claim.function, "__module__", "").startswith("rvtheory.")
    for role, own in claim.subjects.items():
        subject = subject_for(values.pop(role, own), role, recipe.impl.get(role))
        if recipe.options.backend != "numpy" and subject.fast is not None:
            subject = replace(subject, function=subject.fast)
        timed = foreign or subject.replaced
        case.subjects[role] = replace(subject, _timeout=recipe.options.timeout if timed else None)
    if not claim._kind.on_domain:
        case.assumptions.update(weigh(case))
    return case


def _check_reserved(case: Case) -> None:
    """Hold `n` to be a count where `x` is drawn, and a given `delta` to be a probability where it is one."""
    claim, values = case.claim, case.values
    for key in names.WHOLE_WHERE_POSSIBLE:
        if formula.is_number(values.get(key)) and float(values[key]).is_integer():
            values[key] = int(values[key])
    drawn = names.SAMPLE in keywords(claim.function).keys() - values.keys()
    if drawn and formula.is_number(size := values.get(names.SIZE)):
        require_whole(f"{case.title}: n", size, 1)
    if claim.probability is not None and names.LEVEL in case.recipe.settings.keys() & values.keys():
        level = values[names.LEVEL]
        if names.LEVEL in formula.names(formula.expand(claim.probability, claim.where)) and not 0 < level < 1:
            raise UsageError(f"delta must lie strictly between 0 and 1, got {level:g}")


def definitions(claim: Claim, values: Mapping[str, Any]) -> dict[str, Any]:
    """The symbols of `where` that can be worked out from `values`, and that they do not already give."""
    found: dict[str, Any] = {}
    for symbol, expression in claim.where.items():
        if (
            symbol.name not in values
            and (value := formula.number(expression, {**values, **found})) is not None
        ):
            found[symbol.name] = value
    return found


def weigh(case: Case) -> dict[str, bool | None]:
    """Whether each assumption is met."""
    claim, values = case.claim, case.trial_values
    verdicts: dict[str, bool | None] = {}
    for label, assumption in claim.assumptions.items():
        if callable(assumption):
            arguments = case.arguments(assumption)
            drawn = any(map(is_strategy, arguments.values()))
            verdicts[label] = None if drawn else bool(_guarded(case, label, assumption, arguments))
        else:
            verdicts[label] = formula.truth(assumption, values)
            unknown = formula.names(formula.expand(assumption, claim.where))
            if verdicts[label] is None and not any(is_strategy(values.get(name)) for name in unknown):
                raise case.missing(min(name for name in unknown if not formula.is_number(values.get(name))))
    parts = (claim.bound, claim.probability, *claim.assumptions.values(), *claim.where.values())
    for symbol in sorted({s for p in parts if isinstance(p, sp.Basic) for s in p.free_symbols}, key=str):
        if flag := formula.broken_flag(symbol, values.get(symbol.name)):
            verdicts[flag] = False
    return verdicts


def show_assumption(case: Case, label: str) -> str:
    """The assumption with the values that enter it."""
    relation = case.claim.assumptions.get(label)
    if not isinstance(relation, sp.Basic):
        return label
    known = [name for name in sorted(formula.names(relation)) if formula.is_number(case.values.get(name))]
    text = label if label == str(relation) else f"{label}: {relation}"
    return f"{text} ({', '.join(f'{name} = {case.values[name]:.6g}' for name in known)})" if known else text


def _derive(case: Case) -> None:
    derive = case.recipe.instance.derive
    if derive is None:
        return
    derived = _guarded(case, "derive", derive, case.arguments(derive))
    if not isinstance(derived, Mapping):
        raise UsageError(f"{case.title}: derive must return a dict of named values, not {derived!r:.60}")
    case.values.update(derived)
    if note := case.values.pop(names.NOTE, None):
        case.notes.extend([note] if isinstance(note, str) else note)


def _guarded(case: Case, what: str, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    try:
        return function(**arguments)
    except ValueError as error:
        raise UsageError(f"{case.title}: {' '.join(str(error).split())}") from error
    except Exception as error:
        raise UsageError(f"{case.title}: {what} raised {describe(error)}; check the settings") from error


def _setting(key: str, given: Any, default: Any) -> Any:
    """A setting, which may be text from the command line, in the type of the value that it replaces."""
    if isinstance(default, str):
        return str(given)
    value = _parse(given) if isinstance(given, str) else given
    if isinstance(default, bool):
        if value not in (True, False):
            raise UsageError(f"{key} must be true or false, got {given!r}")
        return bool(value)
    if not formula.is_number(value):
        if formula.is_number(default) or key in (*names.WHOLE_WHERE_POSSIBLE, names.LEVEL):
            raise UsageError(f"{key} must be a number, got {given!r}")
        return value
    if not math.isfinite(value):
        raise UsageError(f"{key} must be a finite number, got {given}")
    return int(value) if value == int(value) and not isinstance(default, float) else value


def _parse(text: str) -> Any:
    for read in (float, lambda text: float(Fraction(text))):
        try:
            return read(text)
        except (ValueError, ZeroDivisionError):
            continue
    return {"true": True, "yes": True, "false": False, "no": False}.get(text.lower(), text)
