"""Every rule against exact enumeration on random finite probability spaces.

A scenario picks quantities at random, many of which break the rule's side conditions, assumes only what is
true in the space, and applies the rule. Whatever the kernel accepts must be true there too. A kernel with
its side conditions switched off must accept something false, or the scenario would show nothing.
"""

import itertools
import math
import random
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from rvtheory._certificates.kernel.algebra import Refused
from rvtheory._certificates.kernel.context import Context
from rvtheory._certificates.kernel.facts import common_draws
from rvtheory._certificates.kernel.steps import RULES
from rvtheory._certificates.kernel.theory import EVERYTHING, Theory
from rvtheory._prover.derivation import Derivation
from rvtheory._prover.record import Record

DRAWS = [("x", 0, 0), ("x", 0, 1), ("x", 1, 0), ("x", 1, 1)]
POINTS = [("y", 0), ("y", 1), ("y", 2)]
TINY = Fraction(1, 10**30)
RANGES = {"j": [0, 1], "t": [0, 1], "i": [0, 1, 2], "a": [-2, -1, 0, 1, 2], "eps": [TINY, 1]}
ROUNDING = 1e-12  # only exp and log leave the rationals
FUNCTIONS = {"exp": math.exp, "log": math.log, "abs": abs, "max": max, "inv": lambda x: 1 / Fraction(x)}


def ge(left, right):
    return sp.Ge(left, right, evaluate=False)


def eq(left, right):
    return sp.Eq(left, right, evaluate=False)


def meets(value, sign):
    room = ROUNDING * isinstance(value, float)
    return {">=": value >= -room, ">": value > -room, "=": abs(value) <= room}[sign]


class Space(Record):
    """Draws that are 1 or −q/(1 − q), so of mean 0, and functions that are random tables of what they read.

    Side conditions are decided by enumeration as well, so that no weakness of the prover hides a bad rule.
    """

    def __init__(self, seed, *, careless=False, draws=DRAWS):
        super().__init__()
        self.rng, self.careless, self.draws = random.Random(seed), careless, draws
        q = Fraction(self.rng.choice([1, 2, 3]), self.rng.choice([4, 6]))
        law = {Fraction(1): q, -q / (1 - q): 1 - q}
        self.outcomes = [
            (dict(zip(draws, values, strict=True)), math.prod(law[value] for value in values))
            for values in itertools.product(law, repeat=len(draws))
        ]
        self.p = p = Derivation(self)
        self.j, self.t, self.i = j, t, i = p.index("j", 2), p.index("t", 2), p.index("i", 3)
        self.a, self.eps = a, _ = p.variable("a"), p.variable("eps", "positive")
        self.x, self.y = x, y = p.source("x", j, t), p.source("y", i)
        self.meanings = {name: lambda w, *at, name=name: w[name, *at] for name in "xy"}

        def table(name, variables, reads, seen, values=(-1, 0, 1, 2), sort="real"):
            def meaning(w, *at):
                return random.Random(repr((seed, name, seen(w, *map(Fraction, at))))).choice(values)

            cache = {}

            def cached(w, *at):
                key = (id(w), at)
                return cache[key] if key in cache else cache.setdefault(key, meaning(w, *at))

            self.meanings[name] = cached
            return p.function(name, *variables, reads=reads, sort=sort)

        def row(w, j, stop=2):
            return [w["x", j, t] for t in range(int(stop))]

        self.past = table("past", (j, t), x[j, :t], lambda w, j, t: (j, t, row(w, j, t)))
        self.block = table("block", (j,), x[j, :], lambda w, j: (j, row(w, j)))
        self.whole = table("whole", (), x, lambda w: list(w.values()))
        self.star = table("star", (), x, lambda w: list(w.values()), (0, 1), j)
        self.fixed = table("fixed", (j,), (), lambda w, j: j)
        self.curve = table("curve", (a,), (), lambda w, a: a, range(50))
        self.rest = table("rest", (i,), y.without(i), lambda w, i: [w[d] for d in POINTS if d != ("y", i)])
        vectors = list(itertools.product([-1, 0, 2], repeat=3))
        self.arrow = table("arrow", (j,), x[j, :], lambda w, j: (j, row(w, j)), vectors, "vector")

    def value(self, quantity, w, variables):
        def atom(one):
            if one.text in variables:
                return variables[one.text]
            if one.head == "sum":
                count, bound, summand = one.arguments
                places = range(int(self.value(count, w, variables)))
                return sum(self.value(summand, w, variables | {str(bound): k}) for k in places)
            if one.head == "dot":
                u, v = (atom(side.atom) for side in one.arguments)
                return sum(a * b for a, b in zip(u, v, strict=True))
            parts = [self.value(part, w, variables) for part in one.arguments]
            return (
                FUNCTIONS[one.head](*parts) if one.head in FUNCTIONS else self.meanings[one.head](w, *parts)
            )

        def power(base, exponent):
            return (base if isinstance(base, float) else Fraction(base)) ** exponent

        return sum(
            weight * math.prod(power(atom(a), k) for a, k in product) for product, weight in quantity.terms
        )

    def assignments(self, names):
        free = sorted(name for name in names if name.split("'")[0] in RANGES)
        ranges = (RANGES[name.split("'")[0]] for name in free)
        return [dict(zip(free, values, strict=True)) for values in itertools.product(*ranges)]

    def _decide(self, goal, known, integers):
        if self.careless:
            return
        for variables in self.assignments(goal.term.names.union(*(item.term.names for item in known))):
            for w, _ in self.outcomes:
                if not meets(self.value(goal.term, w, variables), goal.sign) and all(
                    meets(self.value(item.term, w, variables), item.sign) for item in known
                ):
                    raise Refused("false in this space")

    def means(self, function, over, variables):
        """The mean of function(outcome) over these draws, for each value of the others."""
        chosen = [None if how == "all" else self.value(index, {}, variables) for how, index in over.axes]
        others = [
            draw
            for draw in self.draws
            if over != EVERYTHING
            and (
                draw[0] != over.source
                or any(c not in (None, k) for c, k in zip(chosen, draw[1:], strict=True))
            )
        ]
        groups = defaultdict(list)
        for w, mass in self.outcomes:
            groups[tuple(w[draw] for draw in others)].append((mass, function(w)))
        return [sum(m * v for m, v in group) / sum(m for m, _ in group) for group in groups.values()]

    def figures(self, handle):
        """For each case of the fact: its means, its chances of failing beside that allowed, or its values."""
        fact = self.kernel.fact(handle._step)
        for variables in self.assignments(fact.names):
            if not all(meets(self.value(c.term, {}, variables), c.sign) for c in fact.when):
                continue

            def term(w, variables=variables):
                return self.value(fact.term, w, variables)

            if fact.events:
                allowed = self.value(fact.probability, {}, variables)
                failing = self.means(
                    lambda w: not meets(term(w), fact.sign), common_draws(fact.events), variables
                )
                yield from ((allowed - chance, ">=") for chance in failing)
            else:
                values = (
                    self.means(term, fact.mean, variables)
                    if fact.mean
                    else [term(w) for w, _ in self.outcomes]
                )
                yield from ((value, fact.sign) for value in values)

    def holds(self, handle):
        try:
            return all(meets(*figure) for figure in self.figures(handle))
        except (KeyError, ZeroDivisionError, ValueError):  # it speaks of what is not there
            return False

    def least(self, handle):
        return sp.Rational(min(value for value, _ in self.figures(handle)))

    def bounded(self, term, over=None):
        """The hypothesis term ≤ c, surely or in the mean, with the least c that is true; and that c."""
        bound = -self.least(self.p.assume("", ge(0, term), over=over))
        return self.p.assume("", ge(bound, term), over=over), bound

    def likely(self, relation, over=...):
        """The hypothesis that it holds except with the least probability that is true."""
        chance = -self.least(self.p.assume("", relation, over=over, probability=0))
        return self.p.assume("", relation, over=over, probability=chance)

    def true(self, relation, over=None):
        if not self.holds(fact := self.p.assume("", relation, over=over)):
            raise Refused("the scenario's premise is false here")
        return fact

    def pick(self, *choices):
        return self.rng.choice(choices)

    def anything(self):
        j, t, x = self.j, self.t, self.x
        past = (self.past(j, t), self.past(j, t + 1), self.past(1 - j, t))
        return self.pick(*past, x(j, t), x(j, 1 - t), x(0, t), self.block(j), self.whole, self.fixed(j), 1)

    def some_draws(self):
        return self.pick(self.x[self.j, self.t], self.x[self.j, :], self.x, ...)


def show(s):
    over, first, second = s.some_draws(), s.x(s.j, s.t) * s.anything(), s.x(s.j, s.t) * s.anything()
    (one, a), (two, b) = s.bounded(first, over), s.bounded(second, s.pick(over, over, None, s.some_draws()))
    weight = s.pick(2, -1, s.anything() ** 2, s.anything())
    goal = ge(weight * (a - first) + b - second + s.pick(0, 0, 1, -1), 0)
    return s.p.show(goal, weight * one + two)


def show_with_events(s):
    first, second, weight = s.anything() + s.x(0, 0), s.anything() + s.x(1, 1), s.pick(1, 2, -1, s.anything())
    one, two = s.likely(ge(first, 0), s.some_draws()), s.likely(sp.Gt(second, 0), s.some_draws())
    return s.p.show(s.pick(ge, sp.Gt)(first + weight * second + s.a * 0, 0), one + weight * two)


def show_by_signs(s):
    factors = [
        s.eps,
        1 / s.eps,
        s.a**2,
        s.a,
        s.j,
        s.x(0, 0) ** 2,
        s.x(0, 0) ** 3,
        sp.exp(s.a),
        1 / (s.eps + s.a**2),
        -1,
    ]
    term = s.pick(*factors) * s.pick(*factors) + s.pick(0, *factors)
    return s.p.show(s.pick(sp.Ge, sp.Gt)(term, 0, evaluate=False))


def at(s):
    over, x = s.some_draws(), s.x(s.j, s.t)
    fact = s.pick(
        lambda: s.true(eq(s.a * x, 0), over),
        lambda: s.likely(ge(s.a * x, 0), over),
        lambda: s.likely(ge(0, x), over),
    )()
    return fact.at(**s.pick({"a": s.anything()}, {"a": x}, {"j": s.star}, {"t": 1 - s.t}, {"t": s.t + 1}))


def at_under_a_condition(s):
    with s.p.case(s.a >= 0):
        fact = s.true(ge(s.a**3, 0))
    return fact.at(a=s.anything() + s.pick(0, 3))


def square(s):
    return s.p.square(s.pick(s.anything() - s.anything(), s.anything() * s.arrow(s.j) - s.arrow(s.t)))


def cauchy_schwarz(s):
    return s.p.cauchy_schwarz(s.arrow(0) + s.anything() * s.arrow(s.j), s.arrow(s.t) - 2 * s.arrow(s.star))


def add_up(s):
    term = s.x(s.j, s.t) + s.pick(0, s.anything())
    fact = s.pick(lambda: s.likely(ge(0, term)), lambda: s.bounded(term, s.pick(None, s.some_draws()))[0])()
    return s.p.add_up(fact, s.t, without=s.pick(None, None, s.j, s.star, 2))


def telescope(s):
    return s.p.telescope(
        s.past(s.j, s.t) * s.pick(s.t, s.whole, s.p.sum(s.past(s.j, s.t), s.j), sp.log(3 - 2 * s.t)), s.t
    )


def divide(s):
    x, y = s.anything() + s.x(0, 1), s.pick(s.x(1, 0), s.block(s.j), s.x(1, 0) ** 2)
    return s.p.divide(ge(x, 0), s.likely(ge(x * y, 0)), s.likely(s.pick(sp.Gt, sp.Gt, ge)(y, 0)))


def rewrite(s):
    x = s.x(s.j, s.t)
    other = 1 - x - s.anything() if s.pick(0, 1) else x**2 + s.least(s.p.assume("", ge(x, 0))) * (1 - x)
    return s.p.rewrite(s.curve(x), s.pick(s.likely, s.true)(eq(x, other)))


def cases(s):
    term, condition = s.anything() + s.x(0, 0), s.pick(s.j >= 1, s.j > 0, s.x(0, 0) > 0)
    with s.p.case(s.j >= 1):
        one, bound = s.bounded(term, over := s.pick(None, ...))
    with s.p.case(s.pick(s.j < 1, s.j < 1, s.j < 0, s.j >= 1)):
        two = s.true(ge(bound, term), over)
    return s.p.cases(condition, one, two)


def limit(s):
    term = s.anything() + s.x(0, 0)
    with s.p.case(*s.pick([], [], [s.eps >= 1])):
        fact = s.pick(lambda r: s.true(r, s.pick(None, ...)), s.likely)(ge(term + s.eps + s.pick(0, 1), 0))
    return s.p.limit(fact, s.eps)


def tower(s):
    term = s.x(s.j, s.t) * s.anything()
    fact, _ = s.bounded(term, s.some_draws())
    return s.p.tower(fact, s.bounded(s.pick(term, -term, term**2), s.pick(None, ..., s.x))[0])


def orthogonal(s):
    step = s.x(s.j, s.t) * s.pick(s.anything(), s.x(s.j, 1 - s.t))
    return s.p.orthogonal(s.true(eq(step, 0), s.x[s.j, s.t]), s.bounded(step**2, ...)[0], s.t)


def markov(s):
    term = s.x(s.j, s.t) + s.pick(0, s.anything())
    nonnegative, shift = s.bounded(-term)
    chance, over = sp.Rational(s.pick(1, 2, 3, 6, -1), 6), s.some_draws()
    if s.pick(0, 1):
        return s.p.markov(s.bounded(term, over)[0], nonnegative, chance)
    # The bound on the mean is a quantity that may itself move with the draws.
    return s.p.markov(s.true(ge(2 * s.x(s.j, s.t) * s.pick(-3, 3), 0), over), nonnegative, chance + 0 * shift)


def chernoff(s):
    exponent = 3 * s.x(s.j, s.t) * s.pick(1, s.anything()) + s.pick(0, 0, 3 * s.x(s.j, 1 - s.t))
    exponent = s.pick(exponent, 4 * s.x(s.j, 0) * s.x(s.j, 1))
    fact, _ = s.bounded(sp.exp(exponent), s.x[s.j, s.t])
    return s.p.chernoff(fact, exponent, s.t, sp.Rational(s.pick(1, 3, 3), 8))


def allow(s):
    return s.p.allow(
        s.likely(ge(s.anything(), s.x(0, 0) - 1), s.some_draws()), sp.Rational(s.pick(0, 1, 2, 3), 4)
    )


def union(s):
    fact = s.likely(
        ge(s.pick(0, s.fixed(s.j), s.anything()), s.x(s.j, 0)), s.pick(s.x[s.j, 0], s.some_draws())
    )
    s.meanings["star"] = lambda w: int(w["x", 1, 0] > 0)  # it seeks out a failure
    every = s.p.union(fact, s.j) if s.pick(1, 1, 0) else fact
    return every.at(j=s.star)


def some(s):
    term = s.pick(
        s.block(s.j), s.x(s.j, 0) + s.x(s.j, 1), s.x(0, s.j), s.x(0, 0), s.x(s.j, 0) + s.x(0, 1), s.whole
    )
    fact = s.likely(sp.Gt(term, 0))
    held = s.kernel.fact(fact._step).term
    s.meanings["luck"] = lambda w: int(s.value(held, w, {"j": 1}) > 0)
    return s.p.some(fact, s.j, "luck")[1]


def exchange(s):
    term = s.pick(s.rest(s.i) ** 2, s.curve(s.rest(s.i)), s.rest(s.i) ** 2 * s.i, (s.rest(s.i) + s.y(0)) ** 2)
    total, _ = s.bounded(s.p.sum(term, s.i), ...)
    return s.p.exchange(total, s.true(ge(term, 0)), s.i, s.pick(0, 1, 2, 3))


SCENARIOS = [
    *(
        show,
        show_with_events,
        show_by_signs,
        at,
        at_under_a_condition,
        square,
        cauchy_schwarz,
        add_up,
        telescope,
        divide,
    ),
    *(rewrite, cases, limit, tower, orthogonal, markov, chernoff, allow, union, some, exchange),
]
# These three have no side condition that a finite space can break: there every mean exists.
UNCONDITIONAL = {square, cauchy_schwarz, tower}


def outcomes(scenario, careless):
    for seed in range(200 if careless else 3 if scenario in (square, cauchy_schwarz) else 24):
        space = Space(seed, careless=careless, draws=POINTS if scenario is exchange else DRAWS)
        try:
            fact = scenario(space)
        except Refused:
            yield seed, None
        else:
            yield seed, space.holds(fact)


def test_every_rule_has_a_scenario():
    assert set(RULES) <= {scenario.__name__ for scenario in SCENARIOS}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_what_a_rule_accepts_is_true_by_enumeration(scenario):
    found = dict(outcomes(scenario, careless=False))
    assert [seed for seed, holds in found.items() if holds is False] == []
    assert sum(holds is True for holds in found.values()) >= 2
    assert scenario in UNCONDITIONAL or None in found.values()


@pytest.mark.nightly
@pytest.mark.parametrize("scenario", [s for s in SCENARIOS if s not in UNCONDITIONAL | {divide}])
def test_without_its_side_conditions_a_rule_gives_something_false(scenario, monkeypatch):
    monkeypatch.setattr(Theory, "reads", lambda *_: iter(()))
    monkeypatch.setattr(Context, "bind", lambda _, variable, fact: fact)
    monkeypatch.setattr(Context, "sure", Context.use)
    assert any(holds is False for _, holds in outcomes(scenario, careless=True))


def test_a_fact_cannot_be_divided_by_what_may_be_zero():
    s = Space(0)
    zero = s.true(ge(s.j - s.j**2, 0))
    product = s.true(ge(-(s.j - s.j**2), 0))
    with pytest.raises(Refused, match="strict"):
        s.p.divide(ge(-1, 0), product, zero)


def test_tower_needs_a_bound_that_makes_the_mean_exist():
    # x(0, 0) times a number without a mean is centred over x(0, 0), and has no mean itself.
    s = Space(0)
    centred = s.true(eq(s.x(0, 0) * s.x(1, 1), 0), s.x[0, 0])
    with pytest.raises(Refused, match="may not exist"):
        s.p.tower(centred, s.p.square(s.x(1, 1)))


@pytest.mark.parametrize(
    "seed", [0, 1, 2, *(pytest.param(i, marks=pytest.mark.nightly) for i in range(3, 12))]
)
def test_the_normal_form_has_the_value_of_what_was_written(seed):
    """Nested sums over the same index, inner products and substitution, against a plain evaluation."""
    s = Space(seed)
    j, t, p = s.j, s.t, s.p

    def build(depth):
        if not depth:
            return s.pick(
                j, t, s.a, s.x(j, t), s.past(t, j), p.dot(s.arrow(j) - t * s.arrow(0), s.arrow(t)), 2
            )
        left, right = build(depth - 1), build(depth - 1)
        return s.pick(left + right, left * right, p.sum(left * right, s.pick(j, t)), s.curve(left) - right)

    def plain(e, w, at):
        e = sp.sympify(e)
        if e.is_Atom:
            return at[e.name] if e.is_Symbol else Fraction(e.p, e.q)
        head = e.func.__name__
        if head == "sum":
            return sum(plain(e.args[1], w, at | {e.args[0].name: k}) for k in (0, 1))
        parts = [plain(part, w, at) for part in e.args]
        if head == "arrow":
            return np.array(s.meanings[head](w, *parts), dtype=object)
        operations = {
            "Add": sum,
            "Mul": math.prod,
            "Pow": lambda x: x[0] ** x[1],
            "dot": lambda x: x[0] @ x[1],
        }
        return operations[head](parts) if head in operations else s.meanings[head](w, *parts)

    written, value = build(3), build(2)
    fact = p.assume("", ge(written, 0)).at(a=value, t=1 - j)
    for (w, _), at in itertools.product(s.outcomes[::5], s.assignments({"j", "t", "a"})[::3]):
        expected = plain(written, w, at | {"a": plain(value, w, at), "t": 1 - at["j"]})
        assert s.value(s.kernel.fact(fact._step).term, w, at) == expected
