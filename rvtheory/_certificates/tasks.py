"""What is left to prove, and the tasks that show a term to be defined.

A task says: at each point of the context where the goal's term is defined, the goal is true.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rvtheory._certificates.algebra import expand, is_zero, normal
from rvtheory._certificates.context import Context, context_of
from rvtheory._certificates.points import Need, needs
from rvtheory._certificates.terms import (
    INDEX,
    Fact,
    Rejected,
    Term,
    substitute,
    subterms,
    variable,
)


class Task(NamedTuple):
    context: Context
    goal: Fact


def require(condition: bool, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


def task_for(context: Context, term: Term, relation: str) -> Task:
    return Task(context, Fact(normal(term), relation))


def at_each_index(context: Context, fact: Fact, low: Term, high: Term) -> Task:
    taken = context.names | fact.term.names | low.names | high.names
    j = variable(next(name for i in range(len(taken) + 1) if (name := f"j{i}") not in taken))
    inside = context.given(Fact(j, "integer"), Fact(j - low, ">="), Fact(high - j, ">="))
    return task_for(inside, substitute(fact.term, {INDEX: j}), fact.relation)


def met(context: Context, conditions: Iterable[Need]) -> tuple[list[Task], Context]:
    """Tasks for the needs that are not evident, and the context once they are done."""
    tasks = []
    for fact, _, over in conditions:
        task = at_each_index(context, fact, *over) if over else task_for(context, *fact)
        if not task.context.evident(task.goal):
            tasks.append(task)
            context = context if over or fact.term.op == "max" else context.given(fact)
    return tasks, context


def defined(context: Context, *terms: Term) -> tuple[list[Task], Context]:
    require(all("#" not in term.names for term in terms), "an index stands outside its sum")
    return met(context, (need for term in terms for need in needs(term)))


def shown(context: Context, fact: Fact) -> list[Task]:
    """Tasks that show the fact to be defined and true."""
    tasks, context = defined(context, fact.term)
    return [*tasks, task_for(context, *fact)]


def same(goal: Fact, term: Term) -> None:
    require(is_zero(expand(goal.term - term)), "the two sides of an identity differ")


def changed(context: Context, goal: Fact, change: Callable[[Term], Term]) -> Task:
    facts = tuple(Fact(change(term), relation) for term, relation in context.facts)
    return task_for(context_of(facts), change(goal.term), goal.relation)


def start(goal: Fact, assumptions: Sequence[Fact]) -> list[Task]:
    """The tasks that show the goal to be defined and true wherever the assumptions are."""
    require(all("#" not in fact.term.names for fact in assumptions), "an index stands outside its sum")
    implied = [need.fact for fact in assumptions for need in needs(fact.term) if need.necessary]
    # No assumption may rule a point out merely because a sum in it runs backwards there.
    sums = [node for fact in assumptions for node in subterms(fact.term) if node.op == "sum"]
    others = (fact for fact in (*implied, *assumptions) if set(sums).isdisjoint(subterms(fact.term)))
    tasks = defined(context_of(tuple(others)), *sums)[0] if sums else []
    return tasks + shown(context_of((*implied, *assumptions)), goal)
