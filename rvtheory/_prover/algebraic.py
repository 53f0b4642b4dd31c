"""Moves by algebra: factor, square away a root, expand about a bound, subtract a fact, complete a square."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from rvtheory._certificates.algebra import content, expand, gather, normal, product, scaled
from rvtheory._certificates.context import primitive
from rvtheory._certificates.laws import LAWS
from rvtheory._certificates.terms import POSITIVE, SIGNS, Fact, Term, add, multiply, number
from rvtheory._prover.plans import Move, Plan, Scene, by_form
from rvtheory._prover.polynomials import bases, coefficients, factors, unit_power


class Known(NamedTuple):
    """A term that is not negative (or is zero), with the lemmas and laws that it rests on."""

    term: Term
    relation: str
    lemmas: tuple[Fact, ...] = ()
    laws: tuple[tuple[Any, ...], ...] = ()


def _cited(name: str, *terms: Term) -> Iterator[Known]:
    for term, relation in LAWS[name](*terms)[1]:
        yield Known(normal(term), relation, laws=((name, list(terms)),))


def known(scene: Scene, everything: bool = False) -> Iterator[Known]:
    """The facts about the goal's names, or all of them; and what the laws say of the bases in them."""
    facts = [
        f for f in (scene.context.facts if everything else scene.facts) if f.relation in (">", ">=", "==")
    ]
    yield from (Known(*fact) for fact in facts)
    floors = [base for fact in facts for base in bases(fact.term) if base.op == "floor" and everything]
    for base in dict.fromkeys(scene.bases + floors):
        if base.op == "floor":
            yield from _cited("floor", *base.args)
        elif base.op == "log":
            yield from itertools.chain(_cited("tangent", base), _cited("tangent", -base))
        elif base.op in ("sin", "cos"):
            yield list(_cited("angles", base.args[0], -base.args[0]))[1]
    for monomial in sorted(expand(scene.term)):
        if exponent := [r * base.args[0] for base, r in monomial if base.op == "exp" and base.names]:
            yield from _cited("tangent", add(exponent))
    totals = [base for base in scene.bases if base.op == "sum"]
    for total in totals:
        body, *ends = total.args
        ((monomial, _),) = expand(body).items()
        if all(r % 2 == 0 for _, r in monomial):
            yield Known(total, ">=", (Fact(total, ">="),))
        elif len(monomial) == 2:
            yield from _cited("cauchy_schwarz", *(base**r for base, r in monomial), *ends)
        elif len(monomial) == 1:
            yield from _cited("cauchy_schwarz", body, number(1), *ends)


def factored(scene: Scene) -> Plan | None:
    """The sign of a product from those of its factors. Factors that change sign are kept together."""
    (size, _), *found = factors(scene.term)
    if [power for _, power in found] in ([], [1]):
        return None
    if scene.relation == "==":
        vanishing = [factor for factor, power in found if power > 0 and scene.may(factor, "==")]
        return (
            by_form(size * multiply(f**k for f, k in found), [Fact(vanishing[0], "==")])
            if vanishing
            else None
        )
    lemmas, form, mixed, sign = [], [], [], size
    for factor, power in found:
        relation = ">" if power < 0 or scene.relation != ">=" else ">="
        if scene.relation == "!=" or power % 2 == 0:
            lemmas += [Fact(factor, "!=")] if relation == ">" else []
        elif side := scene.side(factor):
            lemmas.append(Fact(normal(side * factor), relation))
            sign *= side
        else:
            mixed.append(factor**power)
            continue
        form.append(factor**power)
    rest = number(1)
    if mixed:
        rest = normal(multiply(mixed))
        lemmas.append(Fact(normal(sign * rest), scene.relation))
        if not form:
            return None
    lemmas = [lemma for lemma in lemmas if not scene.context.evident(lemma)]
    return (
        by_form(size * multiply(form) * rest, lemmas) if all(scene.may(*lemma) for lemma in lemmas) else None
    )


def _combined(scene: Scene, parts: list[tuple[Term, Term]], sources: list[Known]) -> Iterator[Plan]:
    """The goal's term is a sum of coefficient · basis. No basis is negative; show that no coefficient is."""
    if not all(scene.may(c) for c, _ in parts):
        return
    parts = [(c, basis) for coefficient, basis in parts if expand(c := normal(coefficient))]
    lemmas, laws = [f for s in sources for f in s.lemmas], [law for s in sources for law in s.laws]
    form = add(c * basis for c, basis in parts)
    choices: list[int | None] = [None]
    if scene.relation == ">":  # one summand has to be positive
        assumed = scene.context.given(*lemmas, *(Fact(s.term, s.relation) for s in sources))
        choices = [j for j, (c, b) in enumerate(parts) if assumed.signs(b) <= POSITIVE and scene.may(c, ">")]
    for strict in choices[:2]:
        signs = [Fact(c, ">" if j == strict else ">=") for j, (c, _) in enumerate(parts)]
        if scene.task.goal not in signs:
            yield by_form(
                form,
                [*lemmas, *(f for f in signs if not scene.context.signs(f.term) <= SIGNS[f.relation])],
                laws,
            )


class _Bound(NamedTuple):
    end: Term
    gap: Term  # from the end, in a form that is evidently not negative
    source: Known


def short_bound(scene: Scene, term: Term, side: int) -> Fraction | None:
    """An evident lower (1) or upper (−1) bound, to twelve decimals."""
    end = scene.context.enclose(term)[side < 0]
    if -(10**9) < end < 10**9 and (not end or end.adjusted() > -100):
        return side * Fraction(math.floor(side * Fraction(end) * 10**12), 10**12)
    return None if -side in scene.context.signs(term) else Fraction(0)


def _bounds(scene: Scene, base: Term, unit: Fraction, sources: list[Known], side: int) -> Iterator[_Bound]:
    """Lower (1) or upper (−1) bounds on base**unit."""
    y, seen = normal(base**unit), set()
    if (end := short_bound(scene, y, side)) is not None:
        sources = [*sources, Known(normal(side * (y - end)), ">=")]
    for source in sources:
        parts = coefficients(source.term, base)
        if unit in parts and set(parts) <= {0, unit} and (slope := scene.guess(parts[unit])) in ({1}, {-1}):
            place = normal(-parts.get(0, number(0)) / parts[unit])
            if (slope == {side} or source.relation == "==") and place not in seen:
                seen.add(place)
                lemma = [Fact(min(slope) * parts[unit], ">")] * (parts[unit].op != "number")
                gap = side * source.term / parts[unit]
                yield _Bound(place, gap, source._replace(lemmas=(*source.lemmas, *lemma)))


def about_bounds(scene: Scene) -> Iterator[Move]:
    """As a polynomial in one base, in powers of its distance from a bound, or from two (Bernstein)."""
    sources = list(known(scene))
    for base in scene.bases:
        parts = coefficients(scene.term, base)
        unit = unit_power(list(parts))
        unit = Fraction(1) if unit.denominator == 1 and base.op != "exp" else unit
        unit = -unit if max(parts) <= 0 else unit
        if min(r / unit for r in parts) < 0 or (degree := int(max(r / unit for r in parts))) > 8:
            continue
        a = [parts.get(j * unit, number(0)) for j in range(degree + 1)]

        def shifted(end: Term, side: int, a: list[Term] = a) -> list[Term]:
            terms = [
                [side**j * math.comb(k, j) * c * end ** (k - j) for k, c in enumerate(a) if k >= j]
                for j in range(len(a))
            ]
            return [add(row) for row in terms]

        lows, highs = (list(itertools.islice(_bounds(scene, base, unit, sources, s), 5)) for s in (1, -1))
        for side, bound in [*((1, low) for low in lows), *((-1, high) for high in highs)]:
            powers = [(c, bound.gap**j) for j, c in enumerate(shifted(bound.end, side))]
            yield from ((1, plan) for plan in _combined(scene, powers, [bound.source]))
        for low, high in itertools.product(lows[:2], highs[:2]):
            width, s = normal(high.end - low.end), shifted(low.end, 1)
            if scene.may(width, ">"):
                powers = [
                    (
                        add(s[i] * width**i * math.comb(degree - i, j - i) for i in range(j + 1)),
                        low.gap**j * high.gap ** (degree - j) * width**-degree,
                    )
                    for j in range(degree + 1)
                ]
                apart = Known(width, ">", (Fact(width, ">"),))
                yield from ((1, plan) for plan in _combined(scene, powers, [low.source, high.source, apart]))


def less_a_fact(scene: Scene) -> Iterator[Move]:
    """Subtract the multiple of something known that cancels a summand."""
    mine = expand(scene.term)
    for source in known(scene):
        theirs = expand(source.term)
        if source.relation != "==" and (
            scene.relation == "==" or (len(bases(source.term)) < 2 and source.term.depth < 4)
        ):
            continue
        ratios = [
            gather(scaled(product((*m, *((base, -r) for base, r in n))), mine[m] / theirs[n]))
            for m, n in itertools.product(sorted(mine)[:30], sorted(theirs, reverse=True)[:12])
            if (n or not m) and all(dict(m).get(b, 0) * r >= r * r > 0 for b, r in n if b.names)
        ]
        ratios.sort(key=lambda ratio: (-ratios.count(ratio), len(ratio.key)))
        for ratio in list(dict.fromkeys(ratios))[:6]:
            rest = scene.term - ratio * source.term
            if source.relation != "==":
                parts = [(rest, number(1)), (ratio, source.term)]
                yield from ((1, plan) for plan in _combined(scene, parts, [source]))
            else:
                rest = normal(rest)
                cost = 1 if len(expand(rest)) <= len(mine) else 2
                yield cost, by_form(rest + ratio * source.term, [Fact(rest, scene.relation)], source.laws)


def quadratics(scene: Scene) -> Iterator[Move]:
    for base in scene.bases:
        parts = coefficients(scene.term, base)
        half = Fraction(max(parts)) / 2
        if half > 0 and half in parts and set(parts) <= {0, half, 2 * half}:
            c, b, a = (parts.get(j * half, number(0)) for j in range(3))
            y, gap = base**half, 4 * a * c - b**2
            if not (scene.may(a) and scene.may(gap, scene.relation)):
                continue
            if scene.relation == ">=":
                yield 1, Plan("law", ("quadratic", [a, b, c, y]))
            else:
                yield 1, by_form(((2 * a * y + b) ** 2 + gap) / (4 * a), [Fact(a, ">"), Fact(gap, ">")])


def roots(scene: Scene) -> Iterator[Move]:
    """a + b·root, where the two have opposite signs: compare their powers."""
    for base in bases(scene.term):
        parts = coefficients(scene.term, base)
        degree = math.lcm(*(r.denominator for r in parts))
        if base.op == "exp" or not 1 < degree <= 6 or len({r % 1 for r in parts} - {0}) > 1:
            continue
        a, b = (
            normal(add(c * base**r for r, c in parts.items() if bool(r % 1) == odd)) for odd in (False, True)
        )
        for left, right in ((a, b), (b, a)):
            if scene.may(left) and scene.may(left**degree - (-right) ** degree, scene.relation):
                yield int(base.op == "number"), Plan("compare", (left, normal(-right), str(degree)))
        if not scene.side(a) and Fact(a, ">=") not in scene.facts:
            yield 1, Plan("cases", (Fact(a, ">="),))
        elif not scene.side(b):
            yield 1, Plan("cases", (Fact(b, ">="),))


def whole_numbers(scene: Scene) -> Iterator[Move]:
    """An integer above −1 is not negative."""
    whole = normal(scene.term / content(expand(scene.term)))
    if scene.relation == ">=" and scene.context.evident(Fact(whole, "integer")):
        yield 0, Plan("law", ("whole", [whole]))


def signs_apart(scene: Scene) -> Iterator[Move]:
    """An equation is two inequalities. A term is not zero if it has one sign, or if being zero is absurd."""
    if scene.relation == "==":
        yield 1, Plan("have", ([Fact(scene.term, ">="), Fact(-scene.term, ">=")],))
    else:
        if side := scene.side(scene.term):
            yield 0, Plan("have", ([Fact(side * scene.term, ">")],))
        if not any(primitive(fact.term)[0] == primitive(scene.term)[0] for fact in scene.facts):
            yield 1, Plan("cases", (Fact(scene.term, "=="),))
