"""Moves by analysis: logarithms, derivatives from a point of contact, induction, summands, cases."""

import contextlib
import itertools
import math
from collections.abc import Iterator

from rvtheory._certificates.algebra import Monomial, Polynomial, expand, gather, is_zero, normal
from rvtheory._certificates.terms import INDEX, Fact, Term, Undecided, add, number, substitute, subterms
from rvtheory._prover.plans import Move, Plan, Scene, by_form
from rvtheory._prover.polynomials import cancelled, factors, linear, slope_of, zeros
from rvtheory._prover.prepare import bounds_from, is_curved, peel


def logarithms(scene: Scene) -> Iterator[Move]:
    """Take logarithms, if one side is a multiple of an exponential or of a high power."""
    groups: dict[Monomial, Polynomial] = {}
    for monomial, c in expand(scene.term).items():
        growth = tuple(
            (b, r)
            for b, r in monomial
            if b.names and (b.op == "exp" or r.denominator > 2 or not -8 <= r <= 8)
        )
        groups.setdefault(growth, {})[monomial] = c

    def steepness(growth: Monomial) -> tuple[int, int]:
        """How many of its exponents are not linear in each variable, and how many factors it has."""
        exponents = [base.args[0] for base, _ in growth if base.op == "exp"]
        return sum(any(node.op not in ("var", "mul") for node in subterms(u)) for u in exponents), len(growth)

    for growth in (
        sorted(sorted(groups), key=steepness, reverse=True)[:2]
        if len(groups) > 1 and "erf" not in scene.term.key
        else ()
    ):
        part = gather(groups[growth])
        if growth and (side := scene.side(part)):
            one, others = normal(side * part), normal(side * (part - scene.term))
            if scene.may(one, ">") and scene.may(others, ">"):
                left, right = (one, others)[::side]
                plain = len(expand(scene.term)) == 2 or steepness(growth)[0]
                yield (
                    2 if any(b.op == "log" for b in scene.bases) else int(not plain),
                    Plan("compare", (left, right, "log")),
                )
                if len(groups) == 2 or steepness(growth)[0]:
                    return
            elif side > 0 and scene.guess(others) >= {-1, 1}:
                yield 1, Plan("cases", (Fact(others, ">"),))


def exponentials(scene: Scene) -> Iterator[Move]:
    """Merge logarithms whose coefficients are simple fractions."""
    slopes = [linear(scene.term, base) for base in scene.bases if base.op == "log"]
    if slopes and all(parts and parts[0].op == "number" for parts in slopes):
        unit = min(abs(parts[0].value) for parts in slopes if parts)
        scaled = normal(scene.term / unit)
        cost = 1 if all(base.op == "log" for base in scene.bases) else 2
        yield (
            cost,
            Plan(
                "have", ([Fact(scaled, scene.relation)],), (Plan("compare", (scaled, number(0), "exp")), None)
            ),
        )


def relaxed(scene: Scene) -> Iterator[Move]:
    """Put for an outermost floor one of its two bounds, if the term only grows on the way back from there."""
    floors = [node for node in scene.nodes if node.op == "floor"]
    u, strict = scene.fresh(), scene.relation == ">"
    for step in [step for step in floors if not any(step.key in other.args[0].key for other in floors)][::-1][
        :3
    ]:
        free = normal(substitute(scene.term, {step: u}))
        ends = (step.args[0] - 1, step.args[0])
        for side, (end, far) in ((1, ends), (-1, ends[::-1])) if is_smooth(free, u) else ():
            rest = normal(substitute(scene.term, {step: end}))
            gain, rise = (
                normal(scene.term - rest),
                ">" if strict and side > 0 and not scene.may(rest, ">") else ">=",
            )
            lemmas = [Fact(rest, ">=" if rise == ">" else scene.relation), Fact(gain, rise)]
            if not (scene.values(rest) and all(scene.may(*lemma) for lemma in lemmas)):
                continue
            growing = Plan("monotone", (u, end, side, [far], ">=", rise))
            named = Plan("law", ("floor", list(step.args)), (Plan("change", (step, u, u, step), (growing,)),))
            plain = u.name not in slope_of(free, u).names
            yield 0, Plan("have", (lemmas,), (None if plain else named, Plan("identity", (rest + gain,))))


def floor_cuts(scene: Scene) -> Iterator[Move]:
    """The first few values of the innermost floor, and the tail."""
    for node in [node for node in scene.nodes if node.op == "floor" and len(node.names) == 1][:1]:
        for side, end in zip((1, -1), scene.context.enclose(node), strict=True):
            if -1000 < end < 1000 and len(scene.values(node)) > 3:
                for cost, count in ((1, 2), (2, 12)):
                    yield cost, Plan("cases", (Fact(node.args[0] - (int(end) + side * count), ">="),))


def is_smooth(term: Term, x: Term) -> bool:
    return not any(
        n.op in ("floor", "abs", "step", "call", "sum") and x.name in n.names for n in subterms(term)
    )


def isolated(scene: Scene) -> Iterator[tuple[Term, Term]]:
    """(divisor, quotient) that leave a log, atan or erf alone, so that one derivative removes it."""
    for base in scene.bases:
        parts = linear(scene.term, base) if base.op in ("log", "atan", "erf") else None
        if parts and parts[0].names and (seen := scene.guess(parts[0])) in ({1}, {-1}):
            divisor = normal(min(seen) * parts[0])
            yield divisor, cancelled(normal(min(seen) * base + parts[1] / divisor))


def contacts(scene: Scene) -> Iterator[Move]:
    yield from _contacts(scene, scene.term)
    for divisor, quotient in isolated(scene):
        lemmas = [Fact(divisor, ">"), Fact(quotient, scene.relation)]
        for cost, plan in _contacts(scene, quotient):
            yield cost, Plan("have", (lemmas,), (plan, Plan("identity", (divisor * quotient,))))


def _contacts(scene: Scene, term: Term) -> Iterator[Move]:
    """Differentiate in one variable, away from a value of it at which the term is zero, or least."""
    for x in scene.variables:
        if not is_smooth(term, x) or all(base == x or x.name not in base.names for base in scene.bases):
            continue
        slope = slope_of(term, x)
        ends = {side: scene.ends(x, side)[:2] for side in (1, -1)}
        others = [y for y in scene.variables if y != x]
        special = [*ends[1], *ends[-1], *zeros(slope, x)]
        inside = [z for b in scene.bases if b.op == "log" for z in zeros(normal(b.args[0] - 1), x)]
        for anchor in dict.fromkeys([number(0), number(1), *others, *special, *inside]):
            with contextlib.suppress(Undecided):
                there = normal(substitute(term, {x: anchor}))
                touches = is_zero(expand(there))
                if touches or (anchor in special and scene.values(there) and scene.may(there)):
                    plan = _away_from(scene, x, anchor, slope, ends, touches)
                    yield from [(2 - touches, plan)] if plan else ()


def _away_from(
    scene: Scene, x: Term, anchor: Term, slope: Term, ends: dict[int, list[Term]], touches: bool
) -> Plan | None:
    first, rise = ">=", ">="
    if scene.relation == "==":
        first = rise = "=="
    elif scene.relation == ">":
        first, rise = (">=", ">") if touches else (">", ">=")
    if not scene.may(slope * (x - anchor), rise if rise == "==" else ">="):
        return None
    down, up = (Plan("monotone", (x, anchor, side, ends[-side], first, rise)) for side in (-1, 1))
    side = scene.side(normal(x - anchor))
    return (
        Plan("cases", (Fact(x - anchor, rise.replace("==", ">=")),), (down, up))
        if not side
        else up
        if side > 0
        else down
    )


def concavity(scene: Scene) -> Iterator[Move]:
    """Between two bounds of a variable in which the term is concave, it is enough to look at the ends."""
    for x in scene.variables:
        if is_smooth(scene.term, x) and any(base != x and x.name in base.names for base in scene.bases):
            for ends in itertools.product(scene.ends(x, 1)[:1], scene.ends(x, -1)[:1]):
                there = [substitute(scene.term, {x: end}) for end in ends]
                if all(
                    scene.values(term) and scene.may(term, scene.relation) for term in there
                ) and scene.may(-slope_of(slope_of(scene.term, x), x)):
                    yield 1, Plan("concave", (x, *ends))


def inductions(scene: Scene) -> Iterator[Move]:
    totals = [node for node in scene.nodes if node.op == "sum"]
    powers = [node for node in scene.nodes if node.op == "exp"]
    for n in sorted(n for n in scene.context.integers if n.op == "var"):
        growing = [
            total for total in totals if linear(total.args[2], n) and n.name not in total.args[0].names
        ]
        low = scene.context.enclose(n).low
        if (growing or any(n.name in power.names for power in powers)) and -1000 < low < 1000:
            plan = None
            for total in growing:
                plan = peel(total, plan)
            yield 1 if growing else 2, Plan("induction", (n, number(int(low))), (plan,))


def estimates(scene: Scene) -> Iterator[Move]:
    """Put for a sum a closed form or an integral, which induction can carry where the goal is too weak to."""
    for total in (base for base in scene.bases if base.op == "sum"):
        parts = linear(scene.term, total)
        if parts and (side := scene.side(parts[0])):
            for bound in _closed_forms(*total.args):
                gap, rest = normal(side * (total - bound)), normal(parts[0] * bound + parts[1])
                lemmas = [Fact(rest, scene.relation), Fact(gap, ">="), Fact(side * parts[0], ">=")]
                if (
                    not is_zero(expand(rest))
                    and scene.values(gap)
                    and all(scene.may(*lemma) for lemma in lemmas)
                ):
                    yield 1, by_form(rest + side * parts[0] * gap, lemmas)


def _closed_forms(body: Term, low: Term, high: Term) -> Iterator[Term]:
    def at(term: Term, index: Term) -> Term:
        return substitute(term, {INDEX: index})

    ((monomial, _),) = expand(body).items()
    degree = dict(monomial).get(INDEX, 0)
    geometric = normal(body * INDEX**-degree)
    ratio = normal(at(geometric, INDEX + 1) / geometric)
    if degree in range(4) and "#" not in ratio.names and ratio != number(1):
        c: dict[int, Term] = {}  # of the polynomial P with ratio · P(k + 1) − P(k) = k ** degree
        for j in range(int(degree), -1, -1):
            c[j] = (int(j == degree) - ratio * add(math.comb(i, j) * c[i] for i in c)) / (ratio - 1)
        partial = add(c[j] * INDEX**j for j in c) * geometric
        yield at(partial, high + 1) - at(partial, low)
    if len(monomial) == 1 and (line := linear(monomial[0][0], INDEX)) and line[0].op == "number":
        ((base, r),) = monomial
        area = (Term("log", base) if r == -1 else base ** (r + 1) / (r + 1)) / line[0]
        yield at(area, high + 1) - at(area, low)
        yield at(body, low) + at(area, high) - at(area, low)


def term_by_term(scene: Scene) -> Iterator[Move]:
    """Sums over one range, such as inner products, are merged and compared summand by summand."""
    totals = [base for base in scene.bases if base.op == "sum"]
    for ends in dict.fromkeys(total.args[1:] for total in totals):
        slopes = {t: parts[0] for t in totals if t.args[1:] == ends and (parts := linear(scene.term, t))}
        if any(total.key in c.key for total in totals for c in slopes.values()):
            continue
        body = normal(add(c * total.args[0] for total, c in slopes.items()))
        merged, relation = normal(Term("sum", body, *ends)), "==" if scene.relation == "==" else ">="
        rest, plan = normal(scene.term - merged), Plan("termwise", (body, *ends))
        lemmas = [Fact(rest, scene.relation), Fact(merged, relation)]
        if slopes and all(scene.may(*lemma) for lemma in lemmas):
            yield 0, Plan("have", (lemmas,), (plan, Plan("identity", (rest + merged,))))


def case_splits(scene: Scene) -> Iterator[Move]:
    for factor, power in factors(scene.term)[1:]:
        if power % 2 and not scene.side(factor):
            yield 1, Plan("cases", (Fact(factor, ">="),))
    for x, fact in itertools.product(scene.variables, scene.facts):
        if is_curved(fact, x) and len(fact.term.names) > 1:
            yield from ((2, plan) for plan in bounds_from(scene, fact, x))
    for term, relation in scene.facts:  # a boundary apart from the interior
        closed = relation == ">=" and not scene.context.evident(Fact(term, "!="))
        if closed and len(term.names) <= 2 and any(linear(term, x) for x in scene.variables):
            yield 1 if scene.relation == ">" else 2, Plan("cases", (Fact(term, "=="),))
    free = [x for x in scene.variables if not scene.side(x)]
    pairs = [normal(x - y) for x, y in itertools.combinations(scene.variables[:4], 2)]
    yield from ((2, Plan("cases", (Fact(gap, ">="),))) for gap in free[:4] + pairs if not scene.side(gap))
