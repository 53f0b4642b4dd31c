"""A derivation: the proof of another claim, which ends in that claim's own bound and probability."""

import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._base.options import Options
from rvtheory._certificates.kernel.algebra import Refused
from rvtheory._certificates.terms import Rejected
from rvtheory._kinds.expectation import Expectation
from rvtheory._kinds.for_all import ForAll
from rvtheory._kinds.kind import Decorator, Kind, keywords_only, kind_of
from rvtheory._kinds.probability import HighProbability
from rvtheory._model.case import Case, bind
from rvtheory._model.claim import Claim, check_keywords
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, Verdict
from rvtheory._model.signatures import keywords
from rvtheory._prover import outline, written
from rvtheory._prover.derivation import Conclusion, Derivation
from rvtheory._prover.record import Record
from rvtheory._sampling.trials import evaluating
from rvtheory._workers.bench import Bench

KEYWORDS = ("of", "numbers", "name", "statement", "source", "note", "instances", "steps")
FITS: dict[str, Callable[[Any], bool]] = {
    "real": lambda x: True,
    "nonnegative": lambda x: x >= 0,
    "positive": lambda x: x > 0,
    "probability": lambda x: 0 < x < 1,
    "integer": lambda x: x % 1 == 0,
    "count": lambda x: x % 1 == 0 and x >= 1,
}


@keywords_only
def derivation(*, of: Claim, numbers: Mapping[str, str] = {}, **shared: Any) -> Decorator:
    """The function takes a `Derivation` first, and with its rules proves the claim `of`.

    numbers: the sort of each of that claim's symbols, where it is not just "real".
    instances: variants of the proof. A parameter with the name of one of those symbols fixes its value.
    steps: the claims that check its hypotheses on the code.
    """
    check_keywords(shared, KEYWORDS)
    _check_provable(of)

    def decorate(function: Callable[..., Any]) -> Claim:
        named = {"name": f"{of.name}.proof", "source": of.source} | shared
        return Derived.decorator(named, of=of, numbers=dict(numbers))(function)

    return decorate


def _check_provable(of: Any) -> None:
    plain = isinstance(of, Claim) and isinstance(kind_of(of), HighProbability | Expectation | ForAll)
    if not plain or of.bound is None or of.two_sided or (of.equals, of.at_least) != (None, None):
        raise UsageError(
            f"a derivation cannot end in {of!r}; give of= a claim that bounds a quantity from above: with "
            "high probability, in expectation or for all inputs"
        )


class Derived(Kind):
    name = "derivation"
    on_domain, kills_mutants = True, False

    def check(self, case: Case, bench: Bench) -> list[Result]:
        return [bench.call(_check, case.recipe, case.title)]

    def method(self, case: Case) -> str:
        return "derivation"

    def statements(self, claim: Claim) -> dict[str, Any]:
        return kind_of(claim.of).statements(claim.of)


def _check(recipe: Recipe) -> Result:
    case, record = bind(recipe), Record()
    _check_provable(case.claim.of)
    try:
        _derive(case, record)
        certificate = record.certificate()
    except (Refused, Rejected) as error:  # a proof that fails says nothing about the theorem
        return case.result(Verdict.INCONCLUSIVE, "derivation", detail=f"not derived: {error}")
    listed = {getattr(step, "name", step) for step in case.claim.steps}
    if missing := sorted(set(record.checks.values()) - listed):
        raise UsageError(
            f"{case.title}: {missing[0]} checks a hypothesis; add it to steps=, so that it is run"
        )
    evidence = {
        "tree": outline.tree(record),
        "hypotheses": outline.hypotheses(record),
        "rules": outline.rules(record),
    }
    assumed = sum(step["rule"] == "hypothesis" for step in record.steps)
    detail = f"{case.claim.of.name}, from {assumed} hypotheses by {len(evidence['rules'])} rules"
    result = case.result(Verdict.PROVED, "derivation", detail=detail, evidence=evidence)
    return replace(result, certificate=certificate)


def _derive(case: Case, record: Record) -> None:
    function, target, proof = case.claim.function, case.claim.of, Derivation(record)
    fixed = _fixed(case)
    _begin(proof, record, case.claim, fixed)
    _sorts_fit(case.claim, fixed)
    _bound_is_not_random(target)
    begun = len(record.steps)
    arguments = case.arguments(function, *list(keywords(function))[:1])
    with evaluating(case.title):
        try:
            ending = function(proof, **arguments)
        except (Refused, AssertionError) as error:  # neither is a mistake in the claim's form
            ending = error
    if isinstance(ending, Exception):
        raise Refused(f"{ending}{_place(ending)}")
    _no_new_assumptions(record, begun)
    names = sorted(formula.names(target.quantity))
    if not isinstance(ending, Conclusion) or sorted(ending.meanings) != names:
        wanted = ", ".join(f"{name}=..." for name in names)
        raise UsageError(f"{case.title}: end the derivation with `return proof.conclude(fact, {wanted})`")
    meanings = {s: sp.sympify(ending.meanings[s.name], strict=True) for s in target.quantity.free_symbols}
    own = {symbol.name for symbol in (*_symbols(target), *target.where)}
    for symbol, meaning in meanings.items():
        if symbol.name in own and written.quantity(meaning) != _itself(symbol.name, fixed):
            raise Refused(f"{symbol} is also in the claim's other formulas, so it can only stand for itself")
    sides = target.quantity.xreplace(meanings), formula.substitute(target.bound, fixed)
    how: dict[str, Any] = {"mean": isinstance(kind_of(target), Expectation)}
    if target.probability is not None:
        how["probability"] = written.quantity(formula.substitute(target.probability, fixed))
    relation = ["<" if target.strict else "<=", *map(written.quantity, sides)]
    record.step("conclusion", ending.fact, relation=relation, **how)


def _itself(name: str, fixed: Mapping[str, Any]) -> Any:
    return written.quantity(formula.substitute(sp.Symbol(name), fixed))


def _no_new_assumptions(record: Record, begun: int) -> None:
    """A hypothesis is about something that the derivation declares. It cannot narrow the claim's domain."""
    declared = [(step["rule"], step["arguments"]) for step in record.steps[begun:]]
    sets = {what["name"] for rule, what in declared if rule == "set"}
    own = {
        what["name"] for rule, what in declared if rule in ("function", "source") or what.get("sort") in sets
    }
    for step in record.steps:
        if step["rule"] == "hypothesis" and own.isdisjoint(
            (fact := record.kernel.fact(step["id"])).term.names
        ):
            raise Refused(f"{fact.relation} is only about the claim's own numbers; add it to its assumptions")


def _sorts_fit(claim: Claim, fixed: Mapping[str, Any]) -> None:
    """Nor can a sort leave out an instance on which the claim runs."""
    for instance in claim.of.instances:
        given = dict(instance.parameters) | ({} if instance.law is None else {"law": instance.law})
        if instance.derive is not None and instance.only is None:
            given |= Case(Recipe(claim.of, instance, Options()), given, {}, {}, []).call(
                "derive", instance.derive
            )
        if overridden := sorted({s.name for s in claim.of.where} & given.keys() - fixed.keys()):
            raise Refused(f"the instance {instance.name} sets {overridden[0]}, which where= defines")
        for name, sort in claim.numbers.items():
            if formula.is_number(value := given.get(name)) and not FITS.get(sort, bool)(value):
                raise Refused(
                    f"the instance {instance.name} has {name} = {value}, which is not of sort {sort}"
                )


def _bound_is_not_random(target: Claim) -> None:
    """The rules take the claim's numbers to be fixed. One that the instance lacks comes from the sample."""
    if isinstance(kind_of(target), ForAll):
        return
    for instance in target.instances[:1]:
        values = bind(Recipe(target, instance, Options())).trial_values
        if returned := sorted(formula.names(target.bound) - values.keys()):
            raise Refused(
                f"the bound's {returned[0]} is not given by {instance.name}, so it may be random; "
                "move what the function returns into quantity=, and declare it with function(reads=...)"
            )


def _symbols(target: Claim) -> list[sp.Symbol]:
    parts = (target.bound, target.probability, *target.where.values(), *target.assumptions.values())
    found = {symbol for part in parts if isinstance(part, sp.Basic) for symbol in part.free_symbols}
    return sorted(found, key=sp.default_sort_key)


def _fixed(case: Case) -> dict[str, Any]:
    """The symbols to which the proof's instance gives values. The claim must run at those values too."""
    target = case.claim.of
    fixed = {
        s.name: case.values[s.name] for s in _symbols(target) if formula.is_number(case.values.get(s.name))
    }
    given = [instance.parameters for instance in target.instances]
    if fixed and not any(all(own.get(name) == fixed[name] for name in fixed) for own in given):
        values = ", ".join(f"{name} = {value}" for name, value in fixed.items())
        raise Refused(f"the proof is for {values}, but no instance of {target.name} has that")
    return fixed


def _begin(proof: Derivation, record: Record, claim: Claim, fixed: Mapping[str, Any]) -> None:
    """Declare the claim's numbers. Its assumptions and definitions follow, each as early as it can."""
    target, symbols = claim.of, _symbols(claim.of)
    defined = {symbol.name: value for symbol, value in target.where.items() if symbol.name not in fixed}
    sorts = {name: claim.numbers.get(name, "real") for name in [*(s.name for s in symbols), *claim.numbers]}
    declared = set(fixed)
    waiting = [part for item in target.assumptions.values() for part in _usable(item)]
    waiting += [part for symbol in symbols for part in _flags(symbol)]

    def assume_what_can_be() -> None:
        for relation in [item for item in waiting if formula.names(item) <= declared]:
            waiting.remove(relation)
            if (stated := formula.substitute(relation, fixed)) is not sp.true:
                record.step("assumption", relation=written.relation(stated))

    for name in sorted(sorts.keys() - defined.keys() - fixed.keys()):
        proof.function(name, sort=sorts[name])
        declared.add(name)
    for name, value in defined.items():
        assume_what_can_be()
        proof.let(name, formula.substitute(value, fixed), sorts.get(name, "real"))
        declared.add(name)
    assume_what_can_be()


def _usable(assumption: Any) -> list[Any]:
    """The plain inequalities in an assumption. Leaving out the rest can only make the theorem stronger."""
    parts = assumption.args if isinstance(assumption, sp.And) else [assumption]
    return [
        p for p in parts if isinstance(p, sp.Ge | sp.Gt | sp.Le | sp.Lt | sp.Eq) and not p.has(sp.oo, -sp.oo)
    ]


def _flags(symbol: sp.Symbol) -> Iterator[Any]:
    if symbol.is_nonnegative:
        yield sp.Symbol(symbol.name) > 0 if symbol.is_positive else sp.Symbol(symbol.name) >= 0


def _place(error: BaseException) -> str:
    """The author's line at which a rule refused."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith(("rvtheory._", "contextlib"))
    ]
    return places[-1] if places else ""
