"""The certificate that some goals follow from assumptions, and that a point meets those assumptions."""

from typing import Any

from rvtheory._certificates.points import Point, at, holds
from rvtheory._certificates.rules import check
from rvtheory._certificates.terms import Fact, Rejected, read_fact, read_term
from rvtheory._certificates.text import show_fact


def read_statement(statement: Any) -> tuple[list[Fact], list[Fact]]:
    goals, assumptions = ([read_fact(fact) for fact in statement[key]] for key in ("goals", "assumptions"))
    if not goals:
        raise Rejected("it has no goal")
    return goals, assumptions


def read_point(data: Any, assumptions: list[Fact]) -> Point:
    """The point, if it meets the assumptions."""
    point = {name: read_term(value) for name, value in data.items()}
    for fact in assumptions:
        if not holds(Fact(at(fact.term, point), fact.relation)):
            raise Rejected(f"its point does not meet the assumption {show_fact(fact)[:200]}")
    return point


def states(statement: Any) -> list[str]:
    goals, assumptions = read_statement(statement)
    return [
        *(f"if   {show_fact(fact)}" for fact in assumptions),
        *(f"then {show_fact(fact)}" for fact in goals),
    ]


def confirm(statement: Any, proof: Any) -> None:
    goals, assumptions = read_statement(statement)
    read_point(proof["point"], assumptions)
    for goal, steps in zip(goals, proof["steps"], strict=True):
        check(goal, assumptions, steps)
