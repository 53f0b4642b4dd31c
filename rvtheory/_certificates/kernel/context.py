"""One step's view: it reads the quantities that the step names, and proves the step's side conditions.

A quantity is written as a rational, "3/4", or as a list: ["+", ...], ["*", ...], ["^", base, exponent],
["sum", index, summand], or a function's name and its arguments. A relation is [sign, left, right].
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import prod
from typing import Any

from rvtheory._certificates.kernel import algebra
from rvtheory._certificates.kernel.algebra import BUILT_IN, ONE, ZERO, Atom, Quantity, Refused, named
from rvtheory._certificates.kernel.facts import Event, Fact
from rvtheory._certificates.kernel.theory import ALL, EVERYTHING, Draws, Relation, Symbol, Theory

RATIONAL = re.compile(r"-?[0-9]{1,400}(/[1-9][0-9]{0,400})?")
DOMAINS = {"log": ">", "sqrt": ">=", "inv": ">"}


class Context:
    """`when`: the conditions under which the step is made. `known`: all that its side conditions may use."""

    def __init__(self, theory: Theory, step: int, when: Sequence[Any], given: Sequence[Fact]) -> None:
        self.theory, self.step, self._sums = theory, step, 0
        self.when: tuple[Relation, ...] = ()
        self.known: list[Relation] = []
        for written in when:
            condition = self.relation(written)
            self.not_random(condition.term, "the condition of a case")
            self.when += (condition,)
            self.known.append(condition)
        for fact in given:
            self.known.append(self.sure(fact).relation)

    def quantity(self, written: Any, values: Mapping[str, Quantity] | None = None) -> Quantity:
        """The normal form, once it is shown to be defined. `values` replace variables."""
        values = values or {}
        match written:
            case str() if RATIONAL.fullmatch(written):
                return algebra.number(Fraction(written))
            case ["sum", str(index), summand]:
                return self._sum(index, summand, values)
            case [str(name)] if name in values:
                return values[name]
            case [str(head), *parts]:
                return self._apply(head, [self.quantity(part, values) for part in parts])
        raise Refused(f"{written!r:.60} is not a quantity")

    def _sum(self, index: str, summand: Any, values: Mapping[str, Quantity]) -> Quantity:
        count = algebra.substitute(self.theory.count(index), values)
        if count != self.theory.count(index):
            self.require(count - ONE, ">=", "a range that is not empty")
        # A fresh index keeps what is known about the free one from being used inside the sum.
        self._sums += 1
        fresh = f"{index}'{self.step}'{self._sums}"
        self.theory.symbols[fresh] = Symbol("variable", fresh, count=count)
        return algebra.total(self.quantity(summand, {**values, index: named(fresh)}), fresh, count)

    def _apply(self, head: str, parts: list[Quantity]) -> Quantity:
        if head in ("+", "*"):
            return sum(parts, ZERO) if head == "+" else prod(parts, start=ONE)
        if head in ("^", "dot") and len(parts) == 2:
            return self._power(*parts) if head == "^" else algebra.dot(*parts)
        if head in BUILT_IN:
            value = algebra.apply(head, *parts)
            if head in DOMAINS:
                self.require(
                    parts[0], DOMAINS[head], "a divisor" if head == "inv" else f"the input of {head}"
                )
            return value
        theory, symbol = self.theory, self.theory.symbol(head, "variable", "source", "function", "witness")
        if len(parts) != len(symbol.arguments):
            raise Refused(f"{head} takes {len(symbol.arguments)} arguments, not {len(parts)}")
        for part, argument in zip(parts, symbol.arguments, strict=True):
            self._fits(part, theory.symbols[argument].sort, f"the argument {argument} of {head}")
        return named(head, *parts, vector=theory.is_vector(symbol.sort))

    def _power(self, base: Quantity, exponent: Quantity) -> Quantity:
        power = exponent.constant
        if power is None or power.denominator > 2:
            return algebra.apply("exp", exponent * self._apply("log", [base]))
        if power.denominator == 2:
            base = self._apply("sqrt", [base])
        return (self._apply("inv", [base]) if power < 0 else base) ** abs(power.numerator)

    def _fits(self, value: Quantity, sort: str, what: str) -> None:
        vector = self.theory.is_vector(sort)
        if value.terms and value.vector != vector:
            raise Refused(f"{what} must be a {'vector' if vector else 'number'}, and {value} is not")
        if self.theory.is_whole(sort) and not self.theory.is_integer(value):
            raise Refused(f"{what} must be an integer, and {value} is not known to be one")

    def member(self, value: Quantity, sort: str, what: str, values: Mapping[str, Quantity]) -> None:
        """Show that the value is of this sort. `values` replace the variables that its range depends on."""
        self._fits(value, sort, what)
        if value.vector or self.theory.is_vector(sort):
            if sort != "vector" and not (value.atom and self.theory.sort(value.atom) == sort):
                raise Refused(f"{what} must lie in {sort}, and {value} was not declared to")
            return
        for limit in self.theory.limits(named("#value"), sort):
            self.require(algebra.substitute(limit.term, {**values, "#value": value}), limit.sign, what)

    def number(self, written: Any, values: Mapping[str, Quantity] | None = None) -> Quantity:
        value = self.quantity(written, values)
        self._fits(value, "real", "this quantity")
        return value

    def relation(self, written: Any) -> Relation:
        match written:
            case [">=" | ">" | "=" as sign, left, right]:
                return Relation(self.number(left) - self.number(right), sign)
            case ["<=" | "<" as sign, left, right]:
                return Relation(self.number(right) - self.number(left), sign.replace("<", ">"))
        raise Refused(f"{written!r:.60} is not a relation")

    def draws(self, written: Any, hows: Sequence[str] = ("at",)) -> Draws:
        """[source, axis, ...], where an axis is ["all"] or [how, index]; or [] for every draw there is."""
        if written == []:
            return EVERYTHING
        source, *given = written
        if len(given) != len(self.theory.symbol(source, "source").arguments):
            raise Refused(f"give one index or slice for each axis of {source}")
        axes = [ALL if axis == ["all"] else (axis[0], self.quantity(axis[1])) for axis in given]
        for how, index in axes:
            if (how, index) != ALL and how not in hows:
                raise Refused(f"here the draws of {source} are chosen by an index or by ':' only")
            self._fits(self.not_random(index, "the place of a draw"), "integer", "the place of a draw")
        return Draws(source, tuple(axes))

    def not_random(self, value: Quantity, what: str, over: Draws = EVERYTHING) -> Quantity:
        if self.theory.depends(value, over):
            draws = "is random" if over == EVERYTHING else f"depends on these draws of {over.source}"
            raise Refused(f"{what} must be independent of the draws, but {value} {draws}")
        return value

    def require(self, term: Quantity, sign: str, what: str, more: Sequence[Relation] = ()) -> None:
        """Prove a side condition. Unknown functions, inner products and sums are just numbers to it."""
        if sign == "=":
            self.require(term, ">=", what, more)
            self.require(-term, ">=", what, more)
            return
        goal, known = Relation(term, sign), [*self.known, *more]
        if goal in known or goal in self.theory.assumptions or self._plain(term, sign == ">"):
            return
        atoms = {atom for relation in (goal, *known) for atom in unknowns(relation.term)}
        known += [item for item in self.theory.assumptions if atoms.issuperset(unknowns(item.term))]
        for atom in (listed := sorted(atoms)):  # the list grows by the atoms that limits bring in
            limits = self._limits(atom)
            known += limits
            listed += sorted({new for limit in limits for new in unknowns(limit.term)}.difference(listed))
        try:
            self.theory.decide(
                goal, known, {atom for atom in listed if self.theory.is_whole(self.theory.sort(atom))}
            )
        except Refused as error:
            raise Refused(f"{what} needs {goal}, which was not proved: {error}") from None

    def _plain(self, term: Quantity, strict: bool) -> bool:
        """Whether it is a sum of products whose signs the sorts alone settle. It is known to be defined."""

        def signed(atom: Atom, power: int) -> bool:
            sort = self.theory.sort(atom)
            if sort in ("positive", "probability", "count") or atom.head == "exp":
                return True
            if atom.head in ("sqrt", "inv") and self._plain(atom.arguments[0], strict):
                return True
            return not strict and (sort == "nonnegative" or power % 2 == 0)

        plain = all(weight > 0 and all(signed(*f) for f in product) for product, weight in term.terms)
        return plain and bool(term.terms or not strict)

    def _limits(self, atom: Atom) -> list[Relation]:
        value = named(atom.head, *atom.arguments)
        if atom.head == "dot" and atom.arguments[0] == atom.arguments[1]:
            return [Relation(value)]
        return self.theory.limits(value, self.theory.sort(atom))

    def use(self, fact: Fact) -> Fact:
        """A premise, once its conditions are shown to hold here."""
        for condition in fact.when:
            if condition not in self.when:
                self.require(condition.term, condition.sign, "a fact from another case")
        return fact

    def sure(self, fact: Fact) -> Fact:
        if not fact.sure:
            how = "in the mean" if fact.mean else "with some probability"
            raise Refused(f"this needs a fact that holds surely, but {fact.relation} holds only {how}")
        return self.use(fact)

    def event(self, probability: Quantity, over: Draws, names: frozenset[str]) -> frozenset[Event]:
        """This step's new event, which is defined in terms of these names."""
        names = names.union(probability.names, over.names, *(condition.term.names for condition in self.when))
        self.not_random(probability, "a probability")
        return frozenset([Event(self.step, probability, over, self.theory.variables(names))])

    def bind(self, variable: str, fact: Fact) -> Fact:
        """The result of a rule that ranges over a variable, in which that variable must be left nowhere."""
        if variable in self.theory.variables(fact.names):
            raise Refused(
                f"{variable} is still in use: by a condition, by another index's range, by the draws that "
                "a mean is over, or by an event (take union() first)"
            )
        return fact


def unknowns(quantity: Quantity) -> Iterator[Atom]:
    """The atoms that the scalar checker takes as plain numbers."""
    for atom in quantity.factors():
        if atom.head in BUILT_IN:
            for argument in atom.arguments:
                yield from unknowns(argument)
        else:
            yield atom
