"""Proves or refutes a statement over the reals. Either way, the checker confirms a certificate first."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from rvtheory._base.translate import Translator
from rvtheory._certificates.envelope import seal
from rvtheory._certificates.points import Point
from rvtheory._certificates.tasks import Task, start
from rvtheory._certificates.terms import SIGNS, Fact, Undecided, Undefined, write_fact, write_term
from rvtheory._certificates.text import show, show_fact
from rvtheory._prover.counterexamples import Domain
from rvtheory._prover.plans import Steps
from rvtheory._prover.search import BUDGET, Search, written

__all__ = ["Proof", "decide", "find_proof", "prove"]

_METHODS = {
    "monotone": "monotonicity",
    "concave": "concavity",
    "from_infinity": "a limit",
    "induction": "induction",
    "termwise": "comparing summands",
    "cases": "cases",
}


@dataclass(frozen=True)
class Proof:
    """The outcome. Unless it is "unknown", it has a certificate that the checker has confirmed."""

    status: Literal["proved", "refuted", "unknown"]
    detail: str
    counterexample: Point | None = None
    certificate: dict[str, Any] | None = None


def prove(relation: Any, assumptions: Sequence[Any] = ()) -> Proof:
    """Decide whether the sympy relation is defined and true at every point that the assumptions allow."""
    walk = Translator()
    try:
        goals, given = walk.facts(relation), [fact for item in assumptions for fact in walk.facts(item)]
    except Undecided as error:
        return Proof("unknown", str(error))
    return decide(goals, [*walk.flagged, *given])


def find_proof(goal: Fact, assumptions: Sequence[Fact]) -> list[Any] | None:
    """Steps that `rules.check` accepts, as JSON data. The assumptions may be contradictory."""
    try:
        found = _steps(Search(BUDGET // 4), goal, assumptions)
    except Undecided:
        return None
    return None if isinstance(found, str) else written(found)


def decide(goals: Sequence[Fact], assumptions: Sequence[Fact]) -> Proof:
    try:
        return _decide(goals, list(dict.fromkeys(assumptions)))
    except Undefined as error:
        return Proof("unknown", f"it is not defined: {error}")
    except Undecided as error:
        return Proof("unknown", str(error))


def _decide(goals: Sequence[Fact], assumptions: Sequence[Fact]) -> Proof:
    statement = {"assumptions": list(map(write_fact, assumptions)), "goals": list(map(write_fact, goals))}
    domain = Domain(goals, assumptions)
    if (inside := domain.inside()) is None:
        return Proof("unknown", "found no point that meets the assumptions; they may contradict each other")
    proofs, gaps = list[Any](), list[Any]()
    for position, goal in enumerate(goals):
        point = domain.refuting(goal, itertools.chain([inside], domain.plain(goal)))
        if point is None:
            found = _steps(search := Search(BUDGET // 4), goal, assumptions)
            if isinstance(found, str):
                point = domain.refuting(goal, domain.thorough(goal, search.suspects))
            if point is None and isinstance(found, str) and not search.left:
                found = _steps(search := Search(BUDGET), goal, assumptions)
                point = domain.refuting(goal, domain.exact(search.suspects[-40:] * isinstance(found, str)))
            (gaps if isinstance(found, str) else proofs).append(found)
        if point is not None:
            where = ", ".join(f"{name} = {show(value)}" for name, value in point.items())
            certificate = seal("counterexample", statement | {"point": _written(point)}, position)
            return Proof("refuted", f"false at {where}" if where else "false", point, certificate)
    if gaps:
        return Proof("unknown", gaps[0])
    certificate = seal("inequality", statement, {"point": _written(inside), "steps": written(proofs)})
    used = {step[0] for steps in proofs for step in steps}
    methods = ["algebra", *(words for rule, words in _METHODS.items() if rule in used)]
    return Proof("proved", f"by {', '.join(methods)}", certificate=certificate)


def _written(point: Point) -> dict[str, Any]:
    return {name: write_term(value) for name, value in point.items()}


def _steps(search: Search, goal: Fact, assumptions: Sequence[Fact]) -> Steps | str:
    """A proof, or what is missing."""
    *conditions, main = start(goal, assumptions)
    steps: Steps = []
    for task in [*conditions, main]:
        if (found := search.prove(task)) is None:
            if task is main:
                return _remainder(main, search.stuck or main)
            if task.goal.term.names - goal.term.names:  # the checker's name for an index
                return "a summand may be undefined, as q**k is unless q > 0; add that to the assumptions"
            needed = show_fact(task.goal)
            if not task.goal.term.names:
                return f"it is taken to be defined only where {needed}; state each case by itself"
            return f"it is defined only where {needed}, which was not shown; add that to the assumptions"
        steps += found
    return steps


def _remainder(main: Task, stuck: Task) -> str:
    """What was left to show, and what to try."""
    text = "found no proof and no counterexample"
    if stuck.goal.relation in SIGNS and len(left := show_fact(stuck.goal)) < 200:
        added = [show_fact(fact) for fact in stuck.context.facts if fact not in main.context.facts]
        case = f" where {' and '.join(added[-3:])}" if added and len("".join(added[-3:])) < 120 else ""
        text += f"; it remains to show {left}{case}"
    key = stuck.goal.term.key
    if "sum(" in key:
        return f"{text}. Try stating the step for one summand, or a stronger bound that induction can carry"
    if "floor(" in key:
        return f"{text}. Try an integer symbol, with its bounds as assumptions, for each floor or ceiling"
    if len(stuck.goal.term.names) > 1:
        return f"{text}. Try one symbol for a repeated part, or an intermediate bound as a step of its own"
    return f"{text}. Try cutting the range where the two sides touch, or bounding it"
