"""Working out a claim's definitions, and weighing its assumptions, at one case's values."""

import math
from collections.abc import Awaitable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._model import names
from rvtheory._model.assertions import refuse_stripped
from rvtheory._model.claim import Claim
from rvtheory._model.instance import is_strategy
from rvtheory._model.near_misses import hint_on, is_met_but_for_rounding
from rvtheory._model.signatures import keywords

# sympy prints and walks expressions by recursion, and Python's stack ends a little beyond this.
DEEPEST = 100


class Facts(NamedTuple):
    """What binding must know of a claim, whatever the instance."""

    names: frozenset[str]  # all that its formulas and functions mention
    flagged: tuple[sp.Symbol, ...]  # its symbols that were made with positive=True or the like
    indexed: set[tuple[str, str]]  # see `indexed`


_facts: WeakKeyDictionary[Claim, Facts] = WeakKeyDictionary()


def facts_of(claim: Claim) -> Facts:
    return _facts.get(claim) or _facts.setdefault(claim, _gathered(claim))


def _gathered(claim: Claim) -> Facts:
    refuse_stripped(claim.function, claim.name)
    parts = [*vars(claim).values(), *(claim.within or ()), *claim.assumptions.values()]
    formulas = [part for part in (*parts, *claim.where, *claim.where.values()) if isinstance(part, sp.Basic)]
    level: Iterable[Any] = formulas
    for _ in range(DEEPEST):
        if not (level := list({id(part): part for node in level for part in node.args}.values())):
            break
    else:
        raise UsageError(f"{claim.name}: a formula is nested over {DEEPEST} deep; compute it in the function")
    sums = [] if claim._kind.on_domain else [f for f in formulas if f.has(sp.Sum, sp.Product, sp.Integral)]
    for part in sums:
        if reason := formula.why_misnested(formula.expand(part, claim.where)):
            raise UsageError(f"{claim.name}: {reason}")
    symbols = {symbol for part in formulas for symbol in part.free_symbols}
    functions = [claim.function, *filter(callable, claim.assumptions.values())]
    mentioned = {symbol.name for symbol in symbols}.union(*map(keywords, functions))
    flagged = tuple(sorted(filter(formula.flags_of, symbols), key=str))
    return Facts(frozenset(mentioned), flagged, indexed(formulas, claim))


def indexed(formulas: Iterable[sp.Basic], claim: Claim) -> set[tuple[str, str]]:
    """Each defined symbol that is summed, multiplied or integrated over a name in it, with that name."""
    return {
        (symbol.name, index.name)
        for part in formulas
        for total in part.atoms(sp.Sum, sp.Product, sp.Integral)
        for symbol in claim.where
        for index in total.variables
        if symbol.name in formula.names(total.function)
        and index.name in formula.names(formula.expand(symbol, claim.where))
    }


def refuse_shadowed(case: Any, pairs: set[tuple[str, str]]) -> None:
    """A definition is worked out once, from the values, and would then not follow the index."""
    taken = case.values.keys() | {symbol.name for symbol in case.claim.where}
    for name, index in sorted(pairs):
        if index in taken and name not in case.recipe.instance.parameters:
            raise UsageError(
                f"{case.title}: {name} is defined in terms of {index}, which is both the index of a sum over "
                f"{name} and a value; write the definition into the sum, or rename one of the two"
            )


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


def weigh(case: Any) -> dict[str, bool | None]:
    """Whether each assumption of a Case is met. None: it depends on what is yet to be drawn."""
    claim, values = case.claim, case.trial_values
    verdicts = {
        label: _predicate(case, label, assumption) if callable(assumption) else _relation(case, assumption)
        for label, assumption in claim.assumptions.items()
    }
    for symbol in facts_of(claim).flagged:
        if flag := formula.broken_flag(symbol, values.get(symbol.name)):
            verdicts[flag] = False
    return verdicts


def lost_assumptions(claim: Claim) -> Iterator[str]:
    traced = claim._assumed or claim._kind.on_domain
    for label, assumption in claim.assumptions.items():
        if assumption is sp.true and not traced:
            yield (
                f"sympy had made the assumption {label!r} True; the flags that it used count only if their "
                "symbols are in another formula"
            )


def _predicate(case: Any, label: str, predicate: Any) -> bool | None:
    if any(_drawn(case, sp.Symbol(name)) for name in keywords(predicate)):
        return None
    met = case.call(label, predicate)
    with suppress(TypeError, ValueError):
        if not isinstance(met, Iterator | Awaitable | None):  # these have one truth whatever is meant
            return bool(met)
    raise UsageError(f"{case.title}: the assumption {label!r} returned {met!r:.60}; return one bool")


def _relation(case: Any, relation: sp.Basic) -> bool | None:
    values = case.trial_values
    met = formula.truth(relation, values)
    if met is False:
        return is_met_but_for_rounding(case, relation)
    if met is not None or _drawn(case, relation):
        return met
    undefined = {s: e for s, e in case.claim.where.items() if s.name not in values}
    used = formula.names(formula.expand(relation, undefined))
    unknown = {name for name in used if formula.read(values.get(name)) is None}
    if not unknown:  # a definition that uses a later one
        raise case.missing(min(formula.names(relation) - values.keys()))
    if getattr(values.get(names.LAW), "stands_for_many", False) and unknown <= set(names.MOMENTS):
        return None
    raise case.missing(min(unknown))


def _drawn(case: Any, expression: sp.Basic) -> bool:
    drawn = {name for name, value in case.values.items() if is_strategy(value)}
    pending = {symbol: e for symbol, e in case.claim.where.items() if symbol.name not in case.values}
    return bool(drawn and drawn & formula.names(formula.expand(expression, pending)))


def show_assumption(case: Any, label: str) -> str:
    """The assumption with the values that enter it."""
    relation = case.claim.assumptions.get(label)
    if not isinstance(relation, sp.Basic):
        return label
    known = [name for name in sorted(formula.names(relation)) if formula.is_number(case.values.get(name))]
    text = label if label == _text(relation) else f"{label}: {_text(relation)}"
    broken = case.assumptions.get(label) is False
    in_full = broken and any(_nearly_ties(part, case.trial_values) for part in relation.atoms(sp.Rel))
    shown = ", ".join(f"{name} = {_digits(case.values[name], in_full)}" for name in known)
    if broken:
        shown += "".join(hint_on(name, case.values[name]) for name in known)
    return f"{text} ({shown})" if known else text


def _digits(value: Any, in_full: bool) -> str:
    number = formula.as_float(value)
    return repr(number).removesuffix(".0") if in_full else f"{number:.6g}"


def _nearly_ties(relation: Any, values: Mapping[str, Any]) -> bool:
    with suppress(formula.Undecided):
        left, right = (formula.as_float(formula.number(side, values) or 0) for side in relation.args)
        return math.isclose(left, right, rel_tol=1e-5)
    return False


_text = lru_cache(maxsize=1024)(str)
