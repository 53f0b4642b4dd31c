"""An assumption such as x[k] ≥ 0 is about one k, but its author may well mean every k.

A proof holds either way. A counterexample may not, so it counts only if both readings admit it.
"""

from rvtheory._certificates.points import Point, at
from rvtheory._certificates.terms import INDEX, Fact, Term
from rvtheory._prover.prove import find_proof
from rvtheory._prover.samples import calls


def broken_elsewhere(goals: list[Fact], assumptions: list[Fact], point: Point) -> set[str]:
    """The indices at other values of which the counterexample may break an assumption."""
    loose = _loose(goals, assumptions)
    rest = {name: value for name, value in point.items() if name not in loose}
    ranges, wanted = list[Fact](), list[Fact]()
    for fact in (fact for fact in assumptions if fact.term.names & loose):
        there = Fact(at(fact.term, rest), fact.relation)
        if _calls([fact]):
            wanted.append(there)
        elif len(there.term.names) == 1 and fact.relation != "==":
            ranges.append(there)
    return set() if all(find_proof(fact, ranges) is not None for fact in wanted) else loose


def _loose(goals: list[Fact], assumptions: list[Fact]) -> set[str]:
    """The indices that no goal has, and those of a function that is spoken of at another place too."""
    everywhere = _calls([*goals, *assumptions])
    functions = {call.name for call in everywhere}
    return {
        name
        for call in _calls(assumptions)
        for name in call.names - functions - INDEX.names
        if any(other.name == call.name for other in everywhere - {call})
        or all(name not in goal.term.names for goal in goals)
    }


def _calls(facts: list[Fact]) -> set[Term]:
    return {call for fact in facts for call in calls(fact.term)}
