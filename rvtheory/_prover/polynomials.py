"""Factors, coefficients and zeros of normal forms. These only propose: the checker confirms what is used."""

import contextlib
import functools
import math
from collections.abc import Iterator
from fractions import Fraction

import sympy as sp

from rvtheory._certificates.algebra import (
    MAX_DEGREE,
    Monomial,
    Polynomial,
    Power,
    content,
    expand,
    gather,
    is_compound,
    normal,
    plus,
    product,
    scaled,
)
from rvtheory._certificates.calculus import derivative
from rvtheory._certificates.terms import Term, Undecided, add, multiply, number

HALF = Fraction(1, 2)


def bases(term: Term) -> list[Term]:
    """The bases of its normal form, outermost first."""
    return sorted({base for monomial in expand(term) for base, _ in monomial}, key=lambda b: (-b.depth, b))


def summands(term: Term) -> list[Term]:
    return [gather({monomial: c}) for monomial, c in sorted(expand(term).items())]


@functools.lru_cache(2**12)
def coefficients(term: Term, base: Term) -> dict[Power, Term]:
    """The coefficient of each power of the base. It may hold the base inside another."""
    found: dict[Power, Polynomial] = {}
    for monomial, c in expand(term).items():
        rest = tuple(factor for factor in monomial if factor[0] != base)
        found.setdefault(dict(monomial).get(base, 0), {})[rest] = c
    return {power: gather(p) for power, p in found.items()}


def linear(term: Term, base: Term) -> tuple[Term, Term] | None:
    """(slope, rest), if the term is slope · base + rest."""
    parts = coefficients(term, base)
    return (parts[1], parts.get(0, number(0))) if 1 in parts and set(parts) <= {0, 1} else None


def unit_power(powers: list[Power]) -> Fraction:
    """The greatest power of which all these are whole multiples."""
    return Fraction(math.gcd(*(r.numerator for r in powers)), math.lcm(*(r.denominator for r in powers)))


@functools.lru_cache(2**12)
def slope_of(term: Term, x: Term) -> Term:
    return normal(derivative(term, x))


@functools.lru_cache(2**12)
def factors(term: Term) -> list[tuple[Term, Power]]:
    """Pairs (factor, power) whose product is the term. The first is a number."""
    p, outside = expand(term), list[tuple[Term, Power]]()
    for _ in range(MAX_DEGREE if p else 0):
        present = {base for monomial in p for base, _ in monomial if base.op != "number"}
        least = {base: min(dict(monomial).get(base, 0) for monomial in p) for base in present}
        if not (common := [base for base in present if least[base]]):
            break
        base = max(common, key=lambda b: (b.depth, b))
        outside.append((base, least[base]))
        p = plus(scaled(product((*monomial, (base, -least[base]))), c) for monomial, c in p.items())
    size, inside = _irreducible(p) if p else (Fraction(0), [])
    powers: dict[Term, Power] = {}
    for factor, power in outside + inside:
        powers[factor] = powers.get(factor, 0) + power
    return [(number(size), 1), *((factor, power) for factor, power in powers.items() if power)]


@functools.lru_cache(2**10)
def cancelled(term: Term) -> Term:
    """The term with the coefficient of each log, atan and erf in lowest terms, where that is shorter."""
    groups: dict[Monomial, Polynomial] = {}
    for monomial, c in expand(term).items():
        curved = tuple(f for f in monomial if f[0].op in ("log", "atan", "erf") and f[0].names)
        groups.setdefault(curved, {})[tuple(f for f in monomial if f not in curved)] = c
    parts = []
    for curved, p in groups.items():
        powers: dict[Term, Power] = {}
        for factor, power in factors(gather(p)):
            for piece, k in (
                factors(factor) if factor.op == "add" and power.denominator == 1 else [(factor, 1)]
            ):
                if power.denominator == 1 and piece.op == "add" and (opposite := normal(-piece)) in powers:
                    piece, powers[number(-1)] = opposite, powers.get(number(-1), 0) + k * power
                powers[piece] = powers.get(piece, 0) + k * power
        lowest = normal(multiply(piece**k for piece, k in powers.items()))
        parts.append(min(gather(p), lowest, key=lambda form: len(form.key)) * gather({curved: Fraction(1)}))
    return normal(add(parts))


def _irreducible(p: Polynomial) -> tuple[Fraction, list[tuple[Term, Power]]]:
    size = content(p)
    whole: list[tuple[Term, Power]] = [(gather(scaled(p, 1 / size)), 1)]
    present = sorted({base for monomial in p for base, _ in monomial})
    if not present:
        return p[()], []
    rows = [[dict(monomial).get(base, 0) for base in present] for monomial in p]
    units = [Fraction(1, math.lcm(*(r.denominator for r in column))) for column in zip(*rows, strict=True)]
    degrees = [tuple(int(r / unit) for r, unit in zip(row, units, strict=True)) for row in rows]
    columns = list(zip(*degrees, strict=True))
    lone = any(sum(column) == 1 for column in columns)  # linear in a base, with one term as its coefficient
    large = len(p) > 120 or len(present) > 12 or max(map(sum, degrees)) > 24 or min(map(min, degrees)) < 0
    if lone or large or max(abs(c) for c in p.values()) / size > 10**40:
        return size, whole
    ring = sp.ring([f"u{j}" for j in range(len(present))], sp.ZZ)[0]
    sign, found = ring.from_dict(
        {d: int(c / size) for d, c in zip(degrees, p.values(), strict=True)}
    ).factor_list()

    def monomial(degree: tuple[int, ...]) -> Monomial:
        return tuple((base, j * unit) for base, j, unit in zip(present, degree, units, strict=True))

    if len(found) == 1 and found[0][1] == 1:
        return size, whole
    pieces = [(gather(plus(scaled(product(monomial(d)), int(c)) for d, c in f.items())), k) for f, k in found]
    return size * int(sign), list(pieces)


@functools.lru_cache(2**12)
def zeros(term: Term, x: Term) -> list[Term]:
    """Guesses at the values of x that make the term 0. Some may be undefined."""
    found = []
    with contextlib.suppress(Undecided):
        parts = [(term, 1)] if _moving(term, x) == [x] and linear(term, x) else factors(term)
        for factor, power in parts:
            for root in _solved(factor, x) if power > 0 and x.name in factor.names else ():
                with contextlib.suppress(Undecided):
                    found.append(normal(root))
    return list(dict.fromkeys(found))


def _moving(term: Term, x: Term) -> list[Term]:
    return [base for base in bases(term) if x.name in base.names]


def _solved(term: Term, x: Term) -> Iterator[Term]:
    moving = _moving(term, x)
    if len(moving) > 1 and len(parts := summands(term)) == 2 and any(base.op == "exp" for base in moving):
        logs = [_logarithm(part) for part in parts]
        if len(_moving(logs[0] - logs[1], x)) == 1:
            yield from zeros(normal(logs[0] - logs[1]), x)
    if len(moving) != 1:
        return
    (base,) = moving
    by_power = coefficients(term, base)
    unit = unit_power(list(by_power))
    if not set(by_power) <= {0, unit, 2 * unit}:
        return
    c, b, a = (by_power.get(j * unit, number(0)) for j in range(3))
    levels = (
        [(s * (b**2 - 4 * a * c) ** HALF - b) / (2 * a) for s in (1, -1)]
        if 2 * unit in by_power
        else [-c / b]
    )
    for level in levels:
        values = [level] if unit == 1 else [level ** (1 / unit)]
        if unit != 1 and unit.denominator == 1:
            values.append(-((level if unit % 2 == 0 else -level) ** (1 / unit)))
        for value in values:
            with contextlib.suppress(Undecided):
                yield from (
                    [value] if base == x else (z for u in _inverted(base, value) for z in zeros(normal(u), x))
                )


def _logarithm(summand: Term) -> Term:
    ((monomial, c),) = expand(summand).items()
    return sum((power * Term("log", base) for base, power in monomial), Term("log", number(abs(c))))


def _inverted(base: Term, value: Term) -> list[Term]:
    """Terms that vanish where the base has this value."""
    if is_compound(base):
        return [base - value]
    if base.op in ("log", "exp"):
        return [base.args[0] - Term("exp" if base.op == "log" else "log", value)]
    if base.op == "abs":
        return [base.args[0] - value, base.args[0] + value]
    if base.op == "floor":
        return [base.args[0] - Term("floor", value) - j for j in (0, 1)]
    return [base.args[0]] if base.op in ("step", "sin", "atan", "erf") else []
