"""A set of facts, and the signs that plainly follow from them."""

import functools
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction

from rvtheory._certificates.algebra import (
    constant_signs,
    content,
    expand,
    gather,
    is_whole,
    is_zero,
    normal,
    scaled,
)
from rvtheory._certificates.intervals import EVERYTHING, INFINITY, Interval, arithmetic, enclosures
from rvtheory._certificates.terms import ANY, NONNEGATIVE, NONZERO, POSITIVE, SIGNS, ZERO, Fact, Signs, Term

DIGITS = 30


def product_signs(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a in left for b in right)


def sum_signs(left: Signs, right: Signs) -> Signs:
    return ANY if -1 in product_signs(left, right) else frozenset(a or b for a in left for b in right)


@functools.lru_cache(2**14)
def primitive(term: Term) -> tuple[Term, Signs]:
    """The one term that stands for all rational multiples of this one, and the sign of the multiple."""
    if not (p := expand(term)):
        return gather(p), POSITIVE
    side = 1 if p[max(p)] > 0 else -1
    return gather(scaled(p, side / content(p))), frozenset([side])


def _says_nothing(fact: Fact) -> bool:
    return fact.term.op == "number" and constant_signs(expand(fact.term)) <= SIGNS.get(
        fact.relation, frozenset()
    )


class Context:
    """The points at which all these facts are defined and true. The facts are kept in normal form."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        normalised = (Fact(normal(term), relation) for term, relation in facts)
        self.facts = tuple(fact for fact in dict.fromkeys(normalised) if not _says_nothing(fact))
        self.integers = frozenset(term for term, relation in self.facts if relation == "integer")
        self.names = frozenset().union(*(fact.term.names for fact in self.facts))
        self._signs: dict[Term, Signs] = {}

    def given(self, *facts: Fact) -> "Context":
        return context_of((*self.facts, *facts)) if facts else self

    def without(self, name: str) -> "Context":
        return context_of(tuple(fact for fact in self.facts if name not in fact.term.names))

    @functools.cached_property
    def _stated(self) -> dict[Term, Signs]:
        stated: dict[Term, Signs] = {}
        for term, relation in self.facts:
            key, side = primitive(term)
            stated[key] = stated.get(key, ANY) & product_signs(side, SIGNS.get(relation, ANY))
        return stated

    @functools.cached_property
    def enclose(self) -> Callable[[Term], Interval]:
        """Enclosures in the box got by solving each fact, twice over, for each base that stands alone."""
        by, box = arithmetic(DIGITS), dict[Term, Interval]()
        for _ in range(2):
            for term, relation in self.facts:
                if relation not in (">", ">=", "=="):
                    continue
                allowed = Interval(Decimal(0), Decimal(0) if relation == "==" else INFINITY)
                box[term] = box.get(term, EVERYTHING).within(allowed)
                for base, slope, rest in _solved(term):
                    found = by.mul(by.add(allowed, -enclosures(DIGITS, box)(rest)), by.rational(1 / slope))
                    box[base] = box.get(base, EVERYTHING).within(found)
        return enclosures(DIGITS, box)

    def signs(self, term: Term) -> Signs:
        """Holds every sign that the term takes where it is defined."""
        if term not in self._signs:
            found = self._by_shape(term)
            if len(found) > 1 and term.names:
                key, side = primitive(term)
                found &= product_signs(side, self._stated.get(key, ANY))
            if len(found) > 1:
                found &= self.enclose(term).signs if term.names else constant_signs(expand(term))
            self._signs[term] = found
        return self._signs[term]

    def _by_shape(self, term: Term) -> Signs:
        op, args = term.op, term.args
        if op == "number":
            return frozenset([(term.value > 0) - (term.value < 0)])
        if op in ("add", "mul"):
            return functools.reduce(sum_signs if op == "add" else product_signs, map(self.signs, args))
        if op == "pow" and args[1].op == "number":
            r, base = args[1].value, self.signs(args[0]) - (ZERO if args[1].value < 0 else frozenset())
            if r.denominator != 1:
                return base & NONNEGATIVE
            return frozenset(s if r % 2 else abs(s) for s in base) if r else POSITIVE
        if op == "pow":
            base = self.signs(args[0])
            return POSITIVE if base <= POSITIVE else NONNEGATIVE if base <= NONNEGATIVE else ANY
        if op in ("atan", "erf", "log"):
            return self.signs(normal(args[0] - 1) if op == "log" else args[0])
        if op == "abs":
            return frozenset(map(abs, self.signs(args[0])))
        return POSITIVE if op == "exp" else ANY

    def evident(self, fact: Fact) -> bool:
        """Whether the fact plainly holds wherever its term is defined."""
        p = expand(fact.term)
        if fact.relation == "integer":
            whole = functools.partial(is_whole, integers=self.integers)
            return whole(p) or any(whole(expand(fact.term + s * k)) for k in self.integers for s in (1, -1))
        if fact.relation not in SIGNS:
            return fact in self.facts
        wanted = SIGNS[fact.relation]
        return self.signs(normal(fact.term)) <= wanted or (0 in wanted and is_zero(p))


context_of = functools.lru_cache(2**10)(Context)


@functools.lru_cache(2**12)
def _solved(term: Term) -> list[tuple[Term, Fraction, Term]]:
    """Each way to write a short term as slope · base + rest."""
    p = expand(term)
    return [
        (monomial[0][0], slope, gather({m: c for m, c in p.items() if m != monomial}))
        for monomial, slope in (p.items() if len(p) <= 8 else ())
        if len(monomial) == 1 and monomial[0][1] == 1 and monomial[0][0].names
    ]


def negation(fact: Fact) -> Fact:
    term, relation = fact
    opposite = {">": ">=", ">=": ">", "==": "!=", "!=": "=="}[relation]
    return Fact(term if SIGNS[relation] in (ZERO, NONZERO) else -term, opposite)
