"""Points of a context, in floats. They steer the search and propose exact points; they decide nothing."""

import contextlib
import functools
import itertools
import math
import operator
import random
import zlib
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction

from rvtheory._certificates.algebra import expand, is_zero, normal
from rvtheory._certificates.intervals import enclose, exactly
from rvtheory._certificates.points import Point, at
from rvtheory._certificates.terms import SIGNS, Fact, Signs, Term, Undecided, add, number, rewrite, variable
from rvtheory._prover.polynomials import zeros

NOISE = 1e-10  # a value within this share of the size of its summands may be rounding error
_SIMPLE = [1, 0, 2, -1, 0.5, 3, -2, -0.5, 10, 0.1, 5, -3, 100, 0.01, -10]
_STEPS = [1e-6, 1e-3, 0.02, 0.1, 0.3, 0.5, 1, 1, 2, 3, 6, 15, 60, 1e3]
_FLOATS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("exp", "log", "sin", "cos", "atan", "erf", "pow")},
    "add": lambda *values: sum(values),
    "mul": lambda *values: math.prod(values),
    "floor": lambda value: value // 1,
    "ceiling": lambda value: -(-value // 1),
    "step": lambda value: float(value >= 0),
    "abs": abs,
    "max": lambda *values: max(values),
    "min": lambda *values: min(values),
    "pi": lambda: math.pi,
}


def as_polynomial(name: str, args: Sequence[Term]) -> Term:
    """A named function is sampled among the quadratics; their coefficients are variables like any other."""
    u = add((j + 1) * arg for j, arg in enumerate(args))
    return variable(f"{name}#0") + variable(f"{name}#1") * u + variable(f"{name}#2") * u * u


@functools.lru_cache(2**13)
def ground(term: Term) -> Term:
    if "call" not in term.key:
        return term
    return rewrite(term, lambda node: as_polynomial(node.name, node.args) if node.op == "call" else node)


class Sample(dict[str, float]):
    """Values by name. A name that no fact mentions gets a value when it is first asked for."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.roots: dict[str, Term] = {}  # exact forms of the values that lie on a boundary

    def __missing__(self, name: str) -> float:
        self[name] = _free(name, self.seed)
        return self[name]

    def exact(self, name: str) -> Term:
        if name in self.roots:
            root = self.roots[name]
            return normal(at(root, {other: self.exact(other) for other in root.names}))
        value = self[name]
        simple = Fraction(value).limit_denominator(1000)
        return number(simple if float(simple) == value else Fraction(repr(value)))

    def point(self, terms: Sequence[Term]) -> Point:
        """Exact values for the names in these terms."""
        arities = {node.name: len(node.args) for term in terms for node in calls(term)}
        point = {}
        for name in sorted(frozenset().union(*(term.names for term in terms))):
            if name in arities:
                function = as_polynomial(name, [variable(f"#{j}") for j in range(arities[name])])
                point[name] = normal(
                    at(function, {f"{name}#{j}": self.exact(f"{name}#{j}") for j in range(3)})
                )
            else:
                point[name] = self.exact(name)
        return point


def calls(term: Term) -> Iterator[Term]:
    if "call" in term.key:
        yield from [term] if term.op == "call" else ()
        yield from itertools.chain.from_iterable(map(calls, term.args))


@functools.lru_cache(2**14)
def _free(name: str, seed: int) -> float:
    rng = random.Random(zlib.crc32(ascii(name).encode()) + seed)
    if seed < 2 or rng.random() < 0.3:
        return float(_SIMPLE[seed] if seed < 2 else rng.choice(_SIMPLE[: 2 + seed // 2]))
    return float(f"{rng.choice([1, -1]) * rng.choice(_STEPS[1:]) * rng.uniform(0.6, 1.6):.3g}")


@functools.lru_cache(2**15)
def _compiled(term: Term) -> Callable[[Sample], float]:
    if term.op in ("var", "index"):
        return operator.itemgetter(term.name or "#")
    if term.op == "number":
        fits = abs(term.value) < 10**308
        constant = float(term.value) if fits else math.inf if term.value > 0 else -math.inf
        return lambda sample: constant
    parts = [_compiled(arg) for arg in term.args]
    if term.op == "sum":
        return functools.partial(_added, parts[0], parts[1], parts[2])
    function = _FLOATS[term.op]
    if len(parts) == 2:
        (left, right), function = parts, {"add": operator.add, "mul": operator.mul}.get(term.op, function)
        return lambda sample: function(left(sample), right(sample))
    return lambda sample: function(*[part(sample) for part in parts])


def _added(
    body: Callable[..., float], low: Callable[..., float], high: Callable[..., float], sample: Sample
) -> float:
    first, last, outer, total = math.ceil(low(sample)), math.floor(high(sample)), sample["#"], 0.0
    if not -1 <= last - first < 40:
        return math.nan
    for sample["#"] in range(first, last + 1):
        total += body(sample)
    sample["#"] = outer
    return total


def value(term: Term, sample: Sample) -> float:
    """NaN where it is undefined or out of range."""
    try:
        return _compiled(ground(term))(sample)
    except (ArithmeticError, ValueError):
        return math.nan


@functools.lru_cache(2**13)
def _summands(term: Term) -> list[Callable[[Sample], float]]:
    return [_compiled(ground(part)) for part in (term.args if term.op == "add" else [term])]


def margin(term: Term, sample: Sample) -> float:
    """The value as a share of the size of its summands, from −1 to 1; or NaN."""
    try:
        values = [part(sample) for part in _summands(term)]
        return sum(values) / (sum(map(abs, values)) or 1)
    except (ArithmeticError, ValueError):
        return math.nan


def meets(fact: Fact, sample: Sample) -> bool:
    if fact.relation not in SIGNS:
        found = value(fact.term, sample)
        whole = math.isfinite(found) and found == round(found)
        if fact.relation == "prime":
            return whole and 1 < found < 1e6 and all(found % j for j in range(2, math.isqrt(int(found)) + 1))
        return whole or fact.relation == "rational"
    share = margin(fact.term, sample)
    return not math.isnan(share) and (share > 1e-14) - (share < -1e-14) in SIGNS[fact.relation]


def _proposals(
    x: Term, facts: list[Fact], sample: Sample, rng: random.Random
) -> Iterator[tuple[float, Term | None]]:
    """Values to try for x: simple ones, the boundaries that the facts draw, and some between and beyond."""
    roots = {
        value(root, sample): root for fact in facts if fact.relation in SIGNS for root in zeros(fact.term, x)
    }
    ends = sorted(end for end in roots if math.isfinite(end))
    if sample.seed < 4 or not ends or rng.random() < 0.15:
        yield _free(x.name, sample.seed), None
    edges = [(end, roots[end]) for end in rng.sample(ends, len(ends))]
    yield from edges if rng.random() < 0.2 else ()
    cells = list(itertools.pairwise([-math.inf, *(ends or [0.0]), math.inf]))
    for low, high in rng.sample(cells, len(cells)) * 2:
        if math.isinf(high - low):
            end, side = (low, 1) if math.isinf(high) else (high, -1)
            gap = rng.choice(_STEPS) * rng.uniform(0.6, 1.6) * max(1, abs(end) / 10)
            inside = end + side * gap
        else:
            share = rng.choice([1e-6, 1e-3, 0.03, 0.5]) if rng.random() < 0.35 else rng.random()
            inside = low + share * (high - low) if rng.random() < 0.5 else high - share * (high - low)
            gap = min(inside - low, high - inside)
        yield round(inside, 1 - math.floor(math.log10(gap))) if 0 < gap < math.inf else inside, None
    yield from edges


def draw(facts: Sequence[Fact], count: int) -> Iterator[Sample]:
    """Up to `count` samples that seem to meet the facts, simple ones first."""
    facts = [Fact(normal(ground(term)), relation) for term, relation in facts]
    if not all(meets(fact, Sample(0)) for fact in facts if not fact.term.names and fact.term.op == "number"):
        return
    names = sorted(frozenset().union(*(fact.term.names for fact in facts)))
    integers = {fact.term.names for fact in facts if fact.relation == "integer"}
    about = {name: [fact for fact in facts if name in fact.term.names] for name in names}
    variables, rng, found = {name: variable(name) for name in names}, random.Random(0), 0
    for seed in range(3 * count):
        if found == count or (not found and seed > count // 2 + 4 * len(names)):
            return
        sample, known = Sample(seed), set[str]()
        for name in sorted(
            rng.sample(names, len(names)), key=lambda name: {name} not in integers or seed % 3 == 2
        ):
            known.add(name)
            ready = [fact for fact in about[name] if fact.term.names <= known]
            if not _place(variables[name], ready, sample, rng, whole={name} in integers):
                break
        else:
            found += 1
            yield sample


def _place(x: Term, facts: list[Fact], sample: Sample, rng: random.Random, whole: bool) -> bool:
    for proposal, root in _proposals(x, facts, sample, rng):
        for sample[x.name] in (proposal // 1, proposal // 1 + 1) if whole else (proposal,):
            # Near a double root a fact can fail by less than rounding, so a tie counts only at a plain value.
            plain = root or whole or proposal in _SIMPLE or proposal == _free(x.name, sample.seed)
            if all(
                meets(fact if plain or fact.relation != ">=" else Fact(fact.term, ">"), sample)
                for fact in facts
            ):
                sample.roots |= {x.name: root} if root and not whole else {}
                return True
    return False


def signs_seen(term: Term, samples: Sequence[Sample]) -> Signs:
    """Its signs at the samples. A value lost in rounding counts as 0 only if it is far below the noise."""
    shares = (margin(term, sample) for sample in samples)
    return frozenset((s > NOISE) - (s < -NOISE) for s in shares if abs(s) > NOISE or abs(s) < 1e-15)


def fails(goal: Fact, sample: Sample) -> bool:
    """Whether the goal is false at the sample, by more than rounding can explain."""
    wanted, share = SIGNS[goal.relation], margin(goal.term, sample)
    tie = abs(share) < 1e-15 and 0 not in wanted
    if not (tie or (abs(share) > NOISE and (1 if share > 0 else -1) not in wanted)):
        return False
    term = ground(goal.term)
    if tie:
        with contextlib.suppress(Undecided):
            return is_zero(expand(at(goal.term, sample.point([goal.term]))))
        return False
    found = enclose(term, box={variable(name): exactly(Decimal(sample[name])) for name in term.names})
    return not found.signs & wanted if abs(found).high.is_finite() else "sum" in term.key
