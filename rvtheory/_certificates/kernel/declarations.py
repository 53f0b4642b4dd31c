"""The steps that make up a theorem's statement. Each is printed, since nothing proves it."""

from collections.abc import Sequence
from typing import Any

from rvtheory._certificates.kernel.algebra import ONE, Refused, named
from rvtheory._certificates.kernel.context import Context
from rvtheory._certificates.kernel.facts import Fact
from rvtheory._certificates.kernel.theory import EVERYTHING, NUMBERS, Draws, Relation, Symbol


def check_sort(context: Context, sort: str) -> None:
    theory = context.theory
    if sort not in NUMBERS and not theory.is_vector(sort):
        if sort not in theory.symbols:
            raise Refused(f"{sort!r} is not a set, an index, 'vector' or one of {', '.join(NUMBERS)}")
        if theory.variables(theory.count(sort).names):
            raise Refused(f"the range of {sort} depends on another index, so it cannot hold values")


def _everywhere(context: Context) -> None:
    if context.when:
        raise Refused("a declaration or an assumption cannot be made inside a case")


def _arguments(context: Context, names: Sequence[str]) -> tuple[str, ...]:
    for name in names:
        context.theory.symbol(name, "variable")
    if len(set(names)) < len(names):
        raise Refused(f"the arguments {', '.join(names)} must be different variables")
    return tuple(names)


def declare_set(context: Context, *, name: str) -> None:
    """A set of vectors that is not empty."""
    context.theory.declare(name, Symbol("set"))


def variable(context: Context, *, name: str, sort: str) -> None:
    check_sort(context, sort)
    if sort not in NUMBERS and not context.theory.is_vector(sort):
        raise Refused(f"declare {name} with index()")
    context.theory.declare(name, Symbol("variable", sort))


def index(context: Context, *, name: str, count: Any) -> None:
    """A variable from 0 to count − 1. No range is empty, so nothing holds vacuously."""
    _everywhere(context)
    length = context.not_random(context.number(count), "the length of a range")
    context.member(length, "integer", "the length of a range", {})
    context.require(length - ONE, ">=", "a range that is not empty")
    context.theory.declare(name, Symbol("variable", name, count=length))


def source(context: Context, *, name: str, arguments: Sequence[str], sort: str) -> None:
    """Independent draws with one law, one for each value of the indices."""
    check_sort(context, sort)
    for axis in _arguments(context, arguments):
        context.theory.count(axis)
    itself = Draws(name, tuple(("at", named(axis)) for axis in arguments))
    context.theory.declare(name, Symbol("source", sort, tuple(arguments), reads=(itself,)))


def function(context: Context, *, name: str, arguments: Sequence[str], sort: str, reads: Any) -> None:
    """Any measurable function of its arguments and of the draws that it reads.

    One that reads a source "without" its index is a single function of the rest of that range's draws.
    """
    check_sort(context, sort)
    places = [named(argument) for argument in _arguments(context, arguments)]
    read = tuple(context.draws(draws, ("at", "before", "without")) for draws in reads)
    for draws in read:
        if draws == EVERYTHING or any(how != "all" and place not in places for how, place in draws.axes):
            raise Refused(f"the draws that {name} reads must be given by its own arguments")
        if any(how == "without" for how, _ in draws.axes):
            if (len(read), len(draws.axes), len(places)) != (1, 1, 1):
                raise Refused(f"{name} leaves one draw out, so it can have one argument and read one source")
            check_sort(context, arguments[0])
    context.theory.declare(name, Symbol("function", sort, tuple(arguments), reads=read))


def let(context: Context, *, name: str, sort: str, value: Any) -> Fact:
    """A name for a number."""
    _everywhere(context)
    check_sort(context, sort)
    meaning = context.not_random(context.number(value), "a named number")
    if context.theory.variables(meaning.names) or sort not in NUMBERS:
        raise Refused(f"{name} must be a number that depends on no variable")
    context.member(meaning, sort, f"{name}, as a {sort} number,", {})
    context.theory.declare(name, Symbol("function", sort))
    return Fact(named(name) - meaning, "=")


def assumption(context: Context, *, relation: Any) -> Fact:
    """A condition on the theorem's numbers. Every later side condition may use it."""
    _everywhere(context)
    condition = context.relation(relation)
    if context.theory.variables(context.not_random(condition.term, "an assumption").names):
        raise Refused("an assumption is about numbers only; state this as a hypothesis")
    context.theory.assumptions.append(condition)
    return Fact(condition.term, condition.sign)


def hypothesis(context: Context, *, relation: Any, over: Any = None, probability: Any = None) -> Fact:
    """It holds surely; in the mean `over` some draws; or except with a `probability` over them."""
    stated = context.relation(relation)
    if over is None and probability is None:
        return Fact(stated.term, stated.sign, context.when)
    draws = context.draws(over or [])
    if probability is not None:
        events = context.event(context.number(probability), draws, stated.term.names)
        return Fact(stated.term, stated.sign, context.when, events)
    if stated.sign == ">":
        raise Refused("a relation between means cannot be strict")
    return Fact(stated.term, stated.sign, context.when, mean=draws)


def conclusion(
    context: Context, fact: Fact, *, relation: Any, mean: bool = False, probability: Any = None
) -> None:
    """The fact is the theorem, with the very same bound and probability."""
    if context.when or fact.when:
        raise Refused("the theorem is shown in one case only; join the cases with cases()")
    stated = context.relation(relation)
    if any(
        name in stated.term.names for name, one in context.theory.symbols.items() if one.role == "witness"
    ):
        raise Refused("the theorem cannot mention an index that only its proof brings in")
    if stated.term != fact.term or stated.sign not in (fact.sign, ">="):
        raise Refused(
            f"the derivation ends in {fact.relation}, but the claim is {Relation(stated.term, stated.sign)}"
        )
    if fact.mean not in (None, EVERYTHING if mean is True else None):
        raise Refused("the derivation ends in a mean that the claim does not have; see tower()")
    if mean is not False and (probability is not None or stated.sign == ">"):
        raise Refused("a claim about a mean has no probability and is not strict")
    if probability is None and fact.events:
        raise Refused(f"the derivation fails with probability {fact.probability}, but the claim allows none")
    if probability is not None and (allowed := context.number(probability)) != fact.probability:
        raise Refused(
            f"the derivation fails with probability {fact.probability}, but the claim has {allowed}"
        )
