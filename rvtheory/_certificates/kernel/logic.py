"""The rules of algebra and logic. The first line of each docstring is printed as the rule's statement."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rvtheory._certificates.kernel.algebra import ONE, ZERO, Quantity, Refused, dot, named, substitute, total
from rvtheory._certificates.kernel.context import Context
from rvtheory._certificates.kernel.facts import Event, Fact, common_draws
from rvtheory._certificates.kernel.theory import Draws, Relation


def show(context: Context, *facts: Fact, relation: Any, weights: Sequence[Any]) -> Fact:
    """Linearity: a sum of facts with weights ≥ 0, and any remainder ≥ 0, is a fact. Their events add up.

    The first facts have `weights`. The others serve to bound the remainder, so they cannot be means.
    """
    goal = context.relation(relation)
    summed, others = facts[: len(weights)], facts[len(weights) :]
    events = frozenset[Event]().union(*(context.use(fact).events for fact in facts))
    means = {fact.mean for fact in facts if fact.mean}
    if len(means) > 1:
        raise Refused("these means are over different draws; bring them together with tower()")
    mean = means.pop() if means else None
    if mean and (events or goal.sign == ">" or any(fact.mean for fact in others)):
        raise Refused("a mean can only be added, with a weight, to means and sure facts, and is not strict")
    known, remainder, sign = [fact.relation for fact in others], goal.term, goal.sign
    for fact, written in zip(summed, weights, strict=True):
        weight = context.number(written)
        if fact.mean:
            context.not_random(weight, "the weight of a mean", fact.mean)
        if fact.sign != "=":
            if goal.sign == "=":
                raise Refused("only equations add up to an equation; pass inequalities as given=")
            strict = fact.sign == sign == ">"
            context.require(weight, ">" if strict else ">=", "a weight", known)
            sign = ">=" if strict else sign
        remainder -= weight * fact.term
    context.require(remainder, sign, "what remains", known)
    return Fact(goal.term, goal.sign, context.when, events, mean)


def at(context: Context, fact: Fact, *, values: Mapping[str, Any]) -> Fact:
    """Instance: a variable takes a value. It may be random, but not in the draws of a mean or an event."""
    theory = context.theory
    chosen = {name: context.quantity(values[name]) for name in sorted(values)}
    for name, value in chosen.items():
        context.member(value, theory.symbol(name, "variable").sort, f"the value of {name}", chosen)
    for name in theory.variables(fact.names).difference(chosen):
        if not theory.variables(frozenset([name])).isdisjoint(chosen):
            raise Refused(f"the range of {name} changes with these values; give it a value too")

    def moved(over: Draws, variables: frozenset[str]) -> Draws:
        axes = [(how, context.not_random(substitute(i, chosen), "a draw's place")) for how, i in over.axes]
        over = Draws(over.source, tuple(axes))
        for name in sorted(variables.intersection(chosen)):
            context.not_random(chosen[name], f"the value of {name}", over)
        return over

    def instance(event: Event) -> Event:
        used = tuple((name, value) for name, value in chosen.items() if name in event.variables)
        if not used:
            return event
        probability = context.not_random(substitute(event.probability, chosen), "a probability")
        variables = event.variables.difference(chosen).union(*(theory.variables(v.names) for _, v in used))
        return Event((event.origin, used), probability, moved(event.over, event.variables), variables)

    for condition in fact.when:
        context.require(substitute(condition.term, chosen), condition.sign, "a condition of the fact")
    mean = fact.mean and moved(fact.mean, fact.names)
    return Fact(
        substitute(fact.term, chosen), fact.sign, context.when, frozenset(map(instance, fact.events)), mean
    )


def square(context: Context, *, value: Any) -> Fact:
    """Squares: x² ≥ 0 for a number, and ⟨v, v⟩ ≥ 0 for a vector."""
    x = context.quantity(value)
    return Fact(dot(x, x) if x.vector else x * x, ">=", context.when)


def cauchy_schwarz(context: Context, *, left: Any, right: Any) -> Fact:
    """Cauchy–Schwarz: ⟨u, v⟩² ≤ ⟨u, u⟩⟨v, v⟩."""
    u, v = context.quantity(left), context.quantity(right)
    return Fact(dot(u, u) * dot(v, v) - dot(u, v) ** 2, ">=", context.when)


def add_up(context: Context, fact: Fact, *, index: str, without: Any = None) -> Fact:
    """Sums: a fact that holds at every index can be summed over them all, or over all but one."""
    term = total(context.use(fact).term, index, context.theory.count(index))
    if without is not None:
        left_out = context.not_random(context.quantity(without), "the index that is left out")
        context.member(left_out, index, "the index that is left out", {})
        if index in context.theory.variables(left_out.names):
            raise Refused(f"the index that is left out cannot depend on {index}")
        term -= substitute(fact.term, {index: left_out})
    sign = "=" if fact.sign == "=" else ">="
    return context.bind(index, replace(fact, term=term, sign=sign, when=context.when))


def telescope(context: Context, *, value: Any, index: str) -> Fact:
    """Telescoping: the sum of f(t + 1) − f(t) over 0 ≤ t < n is f(n) − f(0)."""
    count = context.theory.count(index)

    def f(place: Quantity) -> Quantity:
        return context.number(value, {index: place})

    steps = total(f(named(index) + ONE) - f(named(index)), index, count)
    return context.bind(index, Fact(steps - f(count) + f(ZERO), "=", context.when))


def divide(context: Context, fact: Fact, positive: Fact, *, relation: Any) -> Fact:
    """Division: if xy ≥ 0 and y > 0, then x ≥ 0."""
    goal = context.relation(relation)
    if context.use(fact).mean or context.use(positive).sign != ">" or goal.sign not in (fact.sign, ">="):
        raise Refused("a fact that is not a mean can be divided by a strict one, and keeps its sign")
    if goal.term * positive.term != fact.term:
        raise Refused(f"({goal.term})·({positive.term}) is not {fact.term}")
    return Fact(goal.term, goal.sign, context.when, fact.events | positive.events)


def rewrite(context: Context, equation: Fact, *, function: str, arguments: Sequence[Any]) -> Fact:
    """Equals: if x = y, then f(…, x) = f(…, y)."""
    if context.sure(equation).sign != "=":
        raise Refused("only an equation can rewrite")
    if context.theory.is_vector(context.theory.symbol(function, "function").sort) or not arguments:
        raise Refused(f"{function} must take a number as its last argument, and give a number")
    parts = [context.quantity(argument) for argument in arguments]
    last = context.theory.symbols[context.theory.symbols[function].arguments[-1]].sort
    if context.theory.is_vector(last) or context.theory.is_whole(last):
        raise Refused(f"the last argument of {function} must be a real number")
    term = context.quantity([function, *arguments]) - named(function, *parts[:-1], parts[-1] - equation.term)
    return Fact(term, "=", context.when)


def cases(context: Context, holds: Fact, fails: Fact, *, relation: Any) -> Fact:
    """Cases: what holds when a condition that is not random is met, and when it is not, holds."""
    condition = context.relation(relation)
    if condition.sign == "=":
        raise Refused("split cases by an inequality")
    context.not_random(condition.term, "the condition of a case")
    opposite = Relation(-condition.term, ">" if condition.sign == ">=" else ">=")
    for fact, side in ((holds, condition), (fails, opposite)):
        for needed in fact.when:
            context.require(needed.term, needed.sign, "a fact from another case", [side])
    if (holds.relation, holds.mean, holds.probability) != (fails.relation, fails.mean, fails.probability):
        raise Refused("both cases must end in the same relation, with the same probability; see allow()")
    events = holds.events | fails.events
    if events:
        names = condition.term.names.union(*(event.variables for event in events))
        events = context.event(holds.probability, common_draws(events), names)
    return Fact(holds.term, holds.sign, context.when, events, holds.mean)


def limit(context: Context, fact: Fact, *, variable: str) -> Fact:
    """Limits: if x + ε ≥ 0 for every ε > 0, then x ≥ 0. For events, by the continuity of probability."""
    if context.theory.symbol(variable, "variable").sort != "positive":
        raise Refused(f"{variable} must be a positive variable")
    term, events = context.use(fact).term - named(variable), fact.events
    if events:
        events = context.event(fact.probability, common_draws(events), term.names)
    return context.bind(variable, Fact(term, ">=", context.when, events, fact.mean))
