"""A side condition, as a statement for the scalar checker."""

import hashlib
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from rvtheory._certificates import terms
from rvtheory._certificates.kernel.algebra import BUILT_IN, Atom, Quantity, named
from rvtheory._certificates.kernel.theory import Relation


class Condition(NamedTuple):
    goal: terms.Fact
    assumptions: tuple[terms.Fact, ...]

    @property
    def key(self) -> str:
        """Where a certificate keeps its proof. Nothing rests on it: the proof is checked all the same."""
        return hashlib.sha256(repr(self).encode()).hexdigest()[:12]


def condition(goal: Relation, known: Sequence[Relation], integers: set[Atom]) -> Condition:
    whole = [terms.Fact(_term(named(atom.head, *atom.arguments)), "integer") for atom in sorted(integers)]
    return Condition(_fact(goal), tuple(dict.fromkeys([*map(_fact, known), *whole])))


def _fact(relation: Relation) -> terms.Fact:
    return terms.Fact(_term(relation.term), "==" if relation.sign == "=" else relation.sign)


def _term(quantity: Quantity) -> terms.Term:
    def product(factors: Sequence[tuple[Atom, int]], weight: Fraction) -> terms.Term:
        powers = [_atom(atom) if power == 1 else _atom(atom) ** power for atom, power in factors]
        return terms.multiply([terms.number(weight)] * (weight != 1) + powers)

    return terms.add(product(*term) for term in quantity.terms)


def _atom(atom: Atom) -> terms.Term:
    if atom.head not in BUILT_IN:
        return terms.variable(atom.text)
    parts = [_term(argument) for argument in atom.arguments]
    if atom.head in ("inv", "sqrt"):
        return parts[0] ** (-1 if atom.head == "inv" else Fraction(1, 2))
    if atom.head == "tanh":
        return 1 - 2 / (terms.Term("exp", 2 * parts[0]) + 1)
    return terms.Term(atom.head, *parts)
