"""Steps that lose nothing, and so are taken before any search: substitutions, and unavoidable cases."""

import itertools
import math
from collections.abc import Iterator

from rvtheory._certificates.algebra import content, expand, gather, normal, scaled
from rvtheory._certificates.terms import INDEX, Fact, Term, number, substitute, subterms
from rvtheory._prover.plans import Plan, Scene, by_form, by_law, guarded, keeping
from rvtheory._prover.polynomials import bases, factors, linear, summands, zeros

# A plan, and how many of its last tasks carry the goal on. If another fails, the plan is passed over.
Preparation = tuple[Plan, int]


def preparations(scene: Scene) -> Iterator[Preparation]:
    kinds = (_unrelated, _equalities, _integers, _kinks, _products, _solved, _floors, _sums, _angles)
    return itertools.chain.from_iterable(guarded(kind(scene)) for kind in kinds)


def _all_nodes(scene: Scene) -> list[Term]:
    inside = (node for fact in scene.facts for node in subterms(fact.term) if node.names)
    return list(dict.fromkeys([*scene.nodes, *inside]))


def _unrelated(scene: Scene) -> Iterator[Preparation]:
    """Forget the facts that no chain of shared names ties to the goal."""
    names, facts = scene.term.names, scene.context.facts
    while (more := names.union(*(fact.term.names for fact in facts if fact.term.names & names))) != names:
        names = more
    if scene.samples and not all(fact.term.names & names for fact in facts):
        yield keeping(scene.context, lambda fact: bool(fact.term.names & names)), 1


def _equalities(scene: Scene) -> Iterator[Preparation]:
    """Solve an equation for a variable, or else for a function's value, and put that in everywhere."""
    for term in (fact.term for fact in scene.context.facts if fact.relation == "=="):
        unknowns = [base for base in bases(term) if base.op in ("var", "call", "sum", "floor") and base.names]
        for base in sorted(unknowns, key=lambda base: (base.op != "var", base in scene.context.integers)):
            parts = linear(term, base)
            if parts and not any(base.key in part.key for part in parts) and 0 not in scene.guess(parts[0]):
                yield (
                    Plan("replace", (base, normal(-parts[1] / parts[0])), (by_form(term / parts[0]), None)),
                    1,
                )


def _integers(scene: Scene) -> Iterator[Preparation]:
    """Round a bound on an integer to a whole number."""
    for term, relation in scene.facts:
        moving = {monomial: c for monomial, c in expand(term).items() if any(b.names for b, _ in monomial)}
        if relation in (">", ">=") and moving:
            whole = gather(scaled(moving, 1 / content(moving)))
            if scene.context.evident(Fact(whole, "integer")):
                rest = term / content(moving) - whole
                shift = Term("floor", rest) if relation == ">=" else Term("ceiling", rest) - 1
                tight = normal(whole + shift)
                if not scene.context.evident(Fact(tight, ">=")):
                    yield Plan("law", ("whole", [tight])), 1


def _kinks(scene: Scene) -> Iterator[Preparation]:
    """|u| and step(u), innermost first, by the sign of u."""
    in_facts = {node for fact in scene.facts for node in subterms(fact.term)}
    for node in _all_nodes(scene):
        if node.op in ("abs", "step"):
            u = node.args[0]
            if node.op == "abs":
                down, up = (by_law("absolute", [side * u], node, side * u) for side in (-1, 1))
            else:
                down, up = by_law("step_down", [u], node, number(0)), by_law("step_up", [u], node, number(1))
            # Showing the sign of u for a kink in a fact would meet that same kink again.
            likely = scene.may if node not in in_facts else lambda *fact: scene.context.evident(Fact(*fact))
            if likely(u, ">="):
                yield up, 1
            elif likely(-u, ">=" if node.op == "abs" else ">"):
                yield down, 1
            yield Plan("cases", (Fact(u, ">="),), (down, up)), 2


def _products(scene: Scene) -> Iterator[Preparation]:
    """Take logarithms and roots factor by factor, and write a variable power as an exponential."""
    nodes = _all_nodes(scene)
    nodes += [
        n
        for s in nodes
        if s.op == "sum"
        for n in subterms(s.args[0])
        if n.args and "#" not in n.args[0].names
    ]
    several_logs = sum(node.op == "log" for node in scene.nodes) > 1
    for node in nodes:
        whole = node.args[0] if node.args else node
        if node.op == "pow" and node.args[1].op != "number":
            if whole == number(0):
                yield by_law("power_of_zero", [node.args[1]], node, whole), 1
            elif scene.may(whole, ">"):
                yield Plan("split", (whole, [whole], [number(1)], ">")), 1
            if whole.names and not scene.context.evident(Fact(whole, "!=")):
                yield Plan("cases", (Fact(whole, "=="),)), 2
        elif node.op == "pow" and node.args[1].value.denominator != 1:
            yield from _factored(scene, whole, (">", ">="))
        elif node.op == "log" and (several_logs or () not in expand(whole)):
            yield from _factored(scene, whole, (">",))


def _factored(scene: Scene, whole: Term, relations: tuple[str, ...]) -> Iterator[Preparation]:
    (size, _), *found = factors(whole)
    if not whole.names or [power for _, power in found] == [1]:
        return
    pairs = [(number(abs(size.value)), number(1))]
    for factor, power in found:
        side = scene.side(factor)
        if not side and power % 2:
            return
        positive = side * factor if side else Term("abs", factor)
        pairs.append((normal(positive), number(power)))
    for relation in relations:
        if all(scene.may(factor, relation) for factor, _ in pairs):
            yield Plan("split", (whole, *map(list, zip(*pairs, strict=True)), relation)), 1


def bounds_from(scene: Scene, fact: Fact, x: Term) -> Iterator[Plan]:
    """Solve a fact for x. The case on the wrong side of a root has no samples, and is shown to be absurd."""
    for root in zeros(fact.term, x):
        gap = normal(x - root)
        if scene.values(gap) and scene.guess(gap) != {-1, 0, 1}:
            for side in (1, -1):
                bound = Fact(side * gap, ">=" if fact.relation == ">=" else ">")
                if scene.may(*bound) and not scene.context.evident(bound):
                    yield Plan("cases", (bound,), (Plan("absurd", (fact,)), None))


def _solved(scene: Scene) -> Iterator[Preparation]:
    for x, fact in itertools.product(scene.variables, scene.facts):
        if fact.term.names == {x.name} and is_curved(fact, x):
            yield from ((plan, 1) for plan in bounds_from(scene, fact, x))


def is_curved(fact: Fact, x: Term) -> bool:
    """Whether it is an inequality that bounds x other than linearly."""
    parts = linear(fact.term, x) or [fact.term]
    return fact.relation in (">", ">=") and any(x.name in part.names for part in parts)


def _floors(scene: Scene) -> Iterator[Preparation]:
    """A floor that takes one value is that value. One that takes a few is cut where it jumps."""
    for node in scene.nodes:
        if node.op == "floor" and (seen := scene.values(node)) and max(map(abs, seen)) < 1e12:
            (u,), (low, high) = node.args, scene.context.enclose(node)
            if len(seen) == 1:
                j = number(int(seen[0]))
                yield by_law("floor_value", [u, j], node, j), 1
            elif len(u.names) == 1 and math.isfinite(width := float(high) - float(low)) and width <= 16:
                yield Plan("cases", (Fact(u - int(seen[len(seen) // 2]), ">="),)), 2


def peel(total: Term, then: Plan | None = None) -> Plan:
    """Write a sum as the one before it plus its last summand."""
    body, low, high = total.args
    rest = Term("sum", body, low, high - 1) + substitute(body, {INDEX: high})
    return Plan("law", ("last_summand", list(total.args)), (Plan("replace", (total, rest), (then,)),))


def _sums(scene: Scene) -> Iterator[Preparation]:
    totals = [node for node in _all_nodes(scene) if node.op == "sum"]
    for total in totals:
        body, low, high = total.args
        if normal(Term("sum", body, low, high - 1)) in totals:
            yield peel(total), 1
        if body == number(1):
            yield by_law("count", [low, high], total, high - low + 1), 1


def _angles(scene: Scene) -> Iterator[Preparation]:
    """In an identity, open the sine and cosine of a sum."""
    for node in scene.nodes if scene.relation == "==" else ():
        if node.op in ("sin", "cos"):
            first, *rest = summands(node.args[0])
            (c,) = expand(first).values()
            if rest or (c.denominator == 1 and 1 < c <= 6):
                u = first if rest else first / c
                v = node.args[0] - u
                su, sv, cu, cv = (Term(op, w) for op in ("sin", "cos") for w in (u, v))
                yield (
                    by_law(
                        "angles", [u, v], node, su * cv + cu * sv if node.op == "sin" else cu * cv - su * sv
                    ),
                    1,
                )
