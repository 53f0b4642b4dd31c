"""Floats that sympy worked out before the checker saw them: `x / 0.3` is 3.3333333333333335·x at once."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import sympy as sp

from rvtheory._certificates.terms import Fact, Term
from rvtheory._prover.prove import Proof, decide

FOLDED = (
    "it may turn on the last digits of {0!r}, which sympy may have rounded, as it does x/0.3; write the "
    "decimals that went into it as fractions, as in sympy.Rational(3, 10)"
)
# Well beyond what a few roundings do.
SHIFT = Fraction(1, 10**14)


def folded_floats(*expressions: sp.Basic) -> set[sp.Float]:
    """The factors and summands that fill all their digits."""
    nodes = (node for expression in expressions for node in expression.atoms(sp.Add, sp.Mul))
    floats = {part for node in nodes for part in node.args if part.is_Float}
    return {number for number in floats if float(f"{float(number):.14g}") != float(number)}


def turns_on(number: sp.Float, statement: Callable[[Mapping[sp.Float, Fraction]], Any], proof: Proof) -> bool:
    """Whether the verdict may change if the float moves a little. `statement` gives goals and assumptions."""
    moved = [statement({number: 1 + shift})[:2] for shift in (SHIFT, -SHIFT)]
    if proof.status == "proved":
        return any(
            any(goal.relation == "!=" for goal in goals) or decide(goals, given).status != "proved"
            for goals, given in moved
        )
    (up, given_up), (down, given_down) = moved
    goals = [goal for pair in zip(up, down, strict=False) for goal in _either(*pair)]
    return decide(goals, [*given_up, *given_down]).status != "refuted"


def _either(first: Fact, second: Fact) -> list[Fact]:
    """A goal that is false only where these two are, and all that lie between them."""
    if first == second:
        return [first]
    if first.relation == "==":
        return [Fact(-first.term * second.term, ">=")]
    return [Fact(Term("max", first.term, second.term), first.relation)] * (first.relation != "!=")
