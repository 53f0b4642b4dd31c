"""Where a term is defined, and the exact truth of a fact at a point."""

import functools
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from rvtheory._certificates.algebra import (
    DIGITS,
    MAX_SUMMANDS,
    constant_signs,
    expand,
    is_whole,
    normal,
    rational,
)
from rvtheory._certificates.intervals import enclose
from rvtheory._certificates.terms import (
    INDEX,
    SIGNS,
    Fact,
    Signs,
    Term,
    Undecided,
    Undefined,
    number,
    rewrite,
    substitute,
    subterms,
    variable,
)

# A value for each variable. A function's value is a term in the variables "#0", "#1", ..., its arguments.
Point = Mapping[str, Term]


class Need(NamedTuple):
    """Something that makes a term defined. Most needs are `necessary` too: they follow if it is defined."""

    fact: Fact
    necessary: bool = True
    over: tuple[Term, ...] = ()  # in a sum, the ends of the range of `index`


@functools.lru_cache(2**14)
def needs(term: Term, smooth: bool = False) -> tuple[Need, ...]:
    """Innermost first, conditions under which the term is defined, or is differentiable if `smooth`.

    A power with a variable exponent is taken only of a base that is not negative, unless a sum's index makes
    it a positive integer. A sum may be empty, but not run backwards, and its first summand has to be defined
    even so.
    """
    found = []
    for node in subterms(term):
        if node.op == "log":
            found.append(Need(Fact(node.args[0], ">")))
        elif node.op == "pow":
            base, power = node.args
            try:
                r = rational(expand(power))
                counts = "#" in power.names and is_whole(expand(power), frozenset([INDEX]))
            except Undecided:
                r, counts = None, False
            if r is None and smooth:
                found.append(Need(Fact(base, ">"), False))
            elif r is None:
                found += [] if counts else [Need(Fact(base, ">="), False)]
                found.append(Need(Fact(Term("max", base, power), ">"), False))
            elif r.denominator != 1:
                found.append(Need(Fact(base, ">" if smooth or r < 0 else ">="), not smooth))
            elif r < 0:
                found.append(Need(Fact(base, "!=")))
        elif node.op == "sum":
            body, low, high = node.args
            found.append(Need(Fact(high - low + 1, ">="), False))
            found += [need._replace(necessary=False) for need in needs(substitute(body, {INDEX: low}))]
            for need in needs(body):  # the first summand of Σ x^(#/2) may be x, which hides that x ≥ 0
                if not need.over and ("#" in need.fact.term.names or not need.necessary):
                    found.append(Need(need.fact, False, (low, high)))
    return tuple(dict.fromkeys(found))


def at(term: Term, point: Point) -> Term:
    """The term with the point's values put in."""

    def put(node: Term) -> Term:
        if not node.name or node.name not in point:
            return node
        value = point[node.name]
        if not value.names <= {f"#{j}" for j in range(len(node.args))}:
            raise Undecided(f"the value of {node.name} is not a constant")
        if node.args and any(part.op == "sum" or needs(part) for part in subterms(value)):
            raise Undecided(f"the function {node.name} is not given by a polynomial")
        result = substitute(value, {variable(f"#{j}"): arg for j, arg in enumerate(node.args)})
        return result + Term("mul", number(0), *node.args) if node.args else result  # keeps their poles

    return rewrite(term, put)


def _signs(term: Term) -> Signs:
    """The signs that a defined constant may have."""
    signs = enclose(term).signs
    if len(signs) > 1:
        try:
            return signs & constant_signs(expand(term))
        except Undecided:  # too large to multiply out
            return enclose(term, DIGITS[-1]).signs
    return signs


def _meets(fact: Fact) -> bool:
    signs, wanted = _signs(fact.term), SIGNS[fact.relation]
    if signs & wanted and not signs <= wanted:
        raise Undecided("two numbers are too close to tell apart")
    return signs <= wanted


def require_defined(term: Term) -> None:
    """Raise Undefined unless the constant has a real value, or Undecided if that cannot be told."""
    if term.names:
        raise Undecided(f"{min(term.names)} has no value")
    for fact, _, over in needs(term):
        indices = range(1)
        if over:
            low, high = floor(over[0]), floor(over[1])
            if high - low >= MAX_SUMMANDS:
                raise Undecided("a sum has too many terms")
            indices = range(low, high + 1)
        for j in indices:
            if not _meets(Fact(substitute(fact.term, {INDEX: number(j)}), fact.relation)):
                raise Undefined("it divides by zero, or takes a root or logarithm outside its domain")


def sign(term: Term) -> int:
    """The exact sign of a constant."""
    require_defined(term)
    if len(signs := _signs(term)) != 1:
        raise Undecided("two numbers are too close to tell apart")
    return min(signs)


def floor(term: Term) -> int:
    """The floor of a defined constant."""
    if (value := rational(expand(Term("floor", term)))) is None:
        raise Undecided("a number is too large, or too close to an integer")
    return int(value)


def holds(fact: Fact) -> bool:
    """Exactly whether a fact about constants is true. Undefined or Undecided is raised, never returned."""
    require_defined(fact.term)
    if fact.relation in SIGNS:
        return _meets(fact)
    if fact.relation == "integer":
        return _meets(Fact(fact.term - floor(fact.term), "=="))
    value = rational(expand(fact.term))
    if value is None or (fact.relation == "prime" and value > 10**12):
        raise Undecided(f"cannot tell whether a number is {fact.relation}")
    if fact.relation == "rational":
        return True
    return (
        value.denominator == 1 and value > 1 and all(value % j for j in range(2, math.isqrt(int(value)) + 1))
    )


def to_float(term: Term) -> float:
    """A double within a unit in the last place of a constant: infinite or 0 beyond the range of doubles."""
    if sign(term) == 0:
        return 0.0
    for digits in DIGITS:
        for form in (lambda: term, lambda: normal(term)):
            low, high = map(float, enclose(form(), digits))
            if high <= math.nextafter(low, math.inf):
                return low
    raise Undecided("too many digits cancel")


def shortest_decimal(value: float) -> Term:
    """A finite float as the decimal that it prints as: 0.1 is 1/10."""
    return number(Fraction(repr(float(value))))
