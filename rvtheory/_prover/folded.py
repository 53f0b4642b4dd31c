"""Floats that were worked out before the checker saw them: by Python, as 4/27 is, or by sympy.

To sympy, `x / 0.3` is 3.3333333333333335·x at once.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import Any

import sympy as sp

from rvtheory._base.doubles import lost_by_subtraction
from rvtheory._certificates.terms import Fact, Term, Undecided
from rvtheory._prover.counterexamples import Domain
from rvtheory._prover.prove import Proof, decide

FOLDED = (
    "it may turn on the last digits of {0!r}, which sympy may have rounded, as it does x/0.3; write the "
    "decimals that went into it as fractions, as in sympy.Rational(3, 10)"
)
ROUNDED = "it is {0} as written, but perhaps only by the last digits of {1!r}; {2}"
# Well beyond what a few roundings do.
SHIFT = Fraction(1, 10**14)


def folded_floats(*expressions: sp.Basic) -> set[sp.Float]:
    """The factors and summands that fill all their digits."""
    nodes = (node for expression in expressions for node in expression.atoms(sp.Add, sp.Mul))
    return long_floats(*(part for node in nodes for part in node.args if part.is_Float))


def long_floats(*expressions: sp.Basic) -> set[sp.Float]:
    """Those that fill all their digits, as no decimal does that someone means exactly."""
    floats = {number for expression in expressions for number in expression.atoms(sp.Float)}
    return {number for number in floats if float(f"{float(number):.14g}") != float(number)}


def how_to_write(number: float) -> str:
    lost = lost_by_subtraction(number)
    fraction = Fraction(number).limit_denominator(10**6 if lost > SHIFT else 1000)
    if abs(number - fraction) < max(1e-15, lost) * abs(number):
        return f"for {fraction}, write sympy.Rational({fraction.numerator}, {fraction.denominator})"
    return "for an exact constant, build it from whole numbers with sympy, as in sympy.log(2)"


def turns_on(number: sp.Float, statement: Callable[[Mapping[sp.Float, Fraction]], Any], proof: Proof) -> bool:
    """Whether the verdict may change if the float moves a little. `statement` gives goals and assumptions."""
    most = max(SHIFT, Fraction(f"{lost_by_subtraction(float(number)):.0e}"))
    moved = [statement({number: 1 + shift})[:2] for shift in (most, -most)]
    if proof.status == "proved":
        return any(
            any(goal.relation == "!=" for goal in goals) or decide(goals, given).status != "proved"
            for goals, given in moved
        )
    (up, given_up), (down, given_down) = moved
    goals = [goal for pair in zip(up, down, strict=False) for goal in _either(*pair)]
    if any(fact.relation == "==" for fact in {*given_up} - {*given_down}):  # no point meets both
        return not all(_is_false(goals, given, proof) for goals, given in moved)
    return not _is_false(goals, list(dict.fromkeys([*given_up, *given_down])), proof)


def _is_false(goals: Sequence[Fact], assumptions: Sequence[Fact], earlier: Proof) -> bool:
    """Whether a counterexample is found. The `earlier` one is tried first, and no proof is sought."""
    with suppress(Undecided):
        domain = Domain(goals, assumptions)
        for goal in goals:
            points = chain([earlier.counterexample or {}], domain.plain(goal), domain.thorough(goal, []))
            if domain.refuting(goal, points) is not None:
                return True
    return False


def _either(first: Fact, second: Fact) -> list[Fact]:
    """A goal that is false only where these two are, and all that lie between them."""
    if first == second:
        return [first]
    if first.relation == "==":
        return [Fact(-first.term * second.term, ">=")]
    return [Fact(Term("max", first.term, second.term), first.relation)] * (first.relation != "!=")
