"""The certificate that a point meets the assumptions, and that a goal is defined and false there."""

from typing import Any

from rvtheory._certificates import inequality
from rvtheory._certificates.points import at, holds
from rvtheory._certificates.terms import Fact, Rejected, read_term
from rvtheory._certificates.text import show


def states(statement: Any) -> list[str]:
    where = ", ".join(f"{name} = {show(read_term(value))}" for name, value in statement["point"].items())
    return [f"this is false{' at ' + where if where else ''}:", *inequality.states(statement)]


def confirm(statement: Any, proof: Any) -> None:
    """The proof is the position of a goal that fails."""
    goals, assumptions = inequality.read_statement(statement)
    point = inequality.read_point(statement["point"], assumptions)
    if holds(Fact(at(goals[proof].term, point), goals[proof].relation)):
        raise Rejected("the goal is true at its point")
