"""The prover against known theorems, their false neighbours, and dense numeric evaluation."""

import random
from collections import Counter

import numpy as np
import pytest
import sympy as sp
from sympy import Abs, E, Eq, Max, Min, Ne, Rational, ceiling, exp, floor, log, sqrt

from rvtheory._certificates.text import show
from rvtheory._prover import prove as _prove
from rvtheory._prover.counterexamples import Domain
from rvtheory._prover.prove import prove

a, b, c, d, x, y = sp.symbols("a b c d x y")
p, q, r = sp.symbols("p q r", positive=True)
n = sp.Symbol("n", integer=True)
A = sp.Matrix([[a, b], [c, d]])
TINY = Rational(1, 10**30)

TRUE = [
    (sp.true, []),
    (sp.And(x**2 >= 0, exp(x) > 0), [x < sp.oo]),
    ((a + b) ** 2 <= 2 * (a**2 + b**2), []),
    ((a * c + b * d) ** 2 <= (a**2 + b**2) * (c**2 + d**2), []),
    (p**3 + q**3 + r**3 >= 3 * p * q * r, []),
    (x**2 + (x - 1) ** 2 > 0, []),
    (x**1000 + 1 > x, []),
    (x**2 < x, [x > 0, x < 1]),
    (x * y <= x, [x >= 0, x <= 1, y >= 0, y <= 1]),
    (a * b <= Rational(1, 4), [Eq(a + b, 1)]),
    (p + q >= 2, [Eq(p * q, 1)]),
    (a + b <= sqrt(2), [Eq(a**2 + b**2, 1)]),
    (x * y <= 1, [x**2 + y**2 <= 2]),
    (x <= 2, [x**2 <= 4]),
    (x**2 >= 1, [sp.Or(x >= 1, x <= -1)]),
    (x * y > 0, [sp.Or(sp.And(x > 0, y > 0), sp.And(x < 0, y < 0))]),
    (sqrt(p * q) <= (p + q) / 2, []),
    (sqrt(x**2 + 1) > x, []),
    (Abs(a + b) <= Abs(a) + Abs(b), []),
    (Max(a, b) >= (a + b) / 2, []),
    (log(1 + x) <= x, [x > -1]),
    (1 + x <= exp(x), []),
    (1 + p < exp(p), []),
    (exp(x) <= 1 + x + x**2, [x <= 1]),
    (x * log(x) >= -1 / E, [x > 0]),
    (log(p) + log(q) <= 2 * log((p + q) / 2), []),
    (exp((a + b) / 2) <= (exp(a) + exp(b)) / 2, []),
    (sp.sin(x) <= x, [x >= 0]),
    (ceiling(x) < x + 1, []),
    (ceiling(x + y) <= ceiling(x) + ceiling(y), []),
    (floor(x) > x / 2, [x >= 1]),
    (x * ceiling(log(1 / x)) <= 2 / E, [x > 0, x < 0.5]),
    (floor(n / 2) >= (n - 1) / 2, []),
    (n**2 >= n, []),
    (Ne(x**2 + x + 1, 0), []),
    (Eq(x / 10, 0.1 * x, evaluate=False), []),
    (Eq(log(p * q), log(p) + log(q)), []),
    (Eq(A * A.inv(), sp.eye(2)), [Ne(A.det(), 0)]),
    (Eq(sp.Function("f")(a * (b + c)), sp.Function("f")(a * b + a * c)), []),
]
FALSE = [
    (x**2 > 1, [sp.Or(x >= 1, x <= -1)]),
    (x + y >= 1, [sp.Or(x >= 1, y >= 1)]),
    (sp.false, [x > 3]),
    (sp.And(x**2 >= 0, x >= 0), []),
    ((a + b) ** 2 <= 1.999 * (a**2 + b**2), []),
    ((a + b) ** 2 < 2 * (a**2 + b**2), []),
    ((a - 3.7 * b) ** 2 + (b - 1.3) ** 2 >= 0.001, []),
    (x**2 < x, [x >= 0, x < 1]),
    (x**2 < x, [x > 0, x <= 1]),
    ((x - Rational(170, 53)) ** 2 > 0, []),
    (a + b <= 1.41, [Eq(a**2 + b**2, 1)]),
    (log(1 + x) < x, [x > -1]),
    (log(x) < x / E, [x > 0]),
    (log(x) <= x ** Rational(1, 10), [x > 100]),
    (1 + 1.001 * x <= exp(x), []),
    (1 + x + TINY <= exp(x), []),
    (1 + x + x**2 / 2 <= exp(x), []),
    (ceiling(x) > x, [x > 40.5]),
    (floor(x) > x / 2, [x > 0.99]),
    (ceiling(log(x)) > log(x), [x > 5, x < 9]),
    (x * ceiling(log(1 / x)) <= 0.7357, [x > 0, x < 0.5]),
    (floor(x / 2) >= (x - 1) / 2, []),
    (n**2 >= 50 * n - 624, []),
    (Eq(sqrt(x**2), x), []),
    (Eq(x + TINY, x, evaluate=False), []),
    (Eq(A * A.T, A.T * A), []),
]


@pytest.mark.parametrize(("relation", "assumptions"), TRUE, ids=str)
def test_known_theorems_are_proved(relation, assumptions):
    assert prove(relation, assumptions).status == "proved"


def _point(proof):
    return {name: sp.sympify(show(value), {"abs": Abs}) for name, value in proof.counterexample.items()}


def _confirm(proof, relation, assumptions):
    """Substitute the counterexample with sympy alone."""
    point = _point(proof)

    def at(statement):
        statement = statement.xreplace({f: Rational(str(f)) for f in statement.atoms(sp.Float)})
        return sp.simplify(statement.xreplace({s: point[s.name] for s in statement.free_symbols}))

    assert all(at(assumption) == sp.true for assumption in assumptions)
    assert at(relation) == sp.false


@pytest.mark.parametrize(("relation", "assumptions"), FALSE, ids=str)
def test_false_statements_get_an_exact_counterexample(relation, assumptions):
    proof = prove(relation, assumptions)
    assert proof.status == "refuted"
    _confirm(proof, relation, assumptions)


@pytest.fixture
def no_search(monkeypatch):
    """Without the search for counterexamples, which would hide a wrong proof."""
    monkeypatch.setattr(Domain, "refuting", lambda self, goal, points: None)
    monkeypatch.setattr(_prove, "BUDGET", 160)


@pytest.mark.parametrize(("relation", "assumptions"), FALSE, ids=str)
def test_no_rule_proves_a_false_statement(relation, assumptions, no_search):
    assert prove(relation, assumptions).status == "unknown"


@pytest.mark.parametrize(
    ("relation", "assumptions", "reason"),
    [
        (log(1 + x) <= x, [], "x + 1 > 0"),
        (1 / x**2 > 0, [], "x != 0"),
        (sqrt(x) >= 0, [x > -TINY], "x >= 0"),
        (Eq((x**2 - 1) / (x - 1), x + 1), [], "x - 1 != 0"),
        (1 / x <= 1 / x + x**2, [], "x != 0"),
        (1 / floor(x) > 0, [x > 0], "floor(x) != 0"),
        (x > 5, [x > 1, x < 1], "no point"),
        (sp.true, [sp.false], "no point"),
        (n > 5, [n > 0, n < 1], "no point"),
        (sp.zeta(x) > 0, [], "zeta"),
        (sp.ITE(x > 0, x < 1, x < -1), [], "ITE"),
        (Eq(sp.Symbol("z", complex=True) ** 2, 1), [], "not a real number"),
    ],
    ids=str,
)
def test_poles_empty_domains_and_the_unsupported_are_not_proofs(relation, assumptions, reason):
    proof = prove(relation, assumptions)
    assert proof.status == "unknown"
    assert reason in proof.detail


def test_a_counterexample_keeps_the_flags_of_its_symbols():
    even = sp.Symbol("even", even=True, negative=True)
    found = _point(prove(even**2 + p > 30))
    assert found["even"] in (-2, -4)
    assert 0 < found["p"] <= 30 - found["even"] ** 2


def test_symbols_of_one_name_are_one_variable_but_dummies_are_not():
    assert prove(sp.Symbol("p") > 0, [p < 1]).status == "proved"
    assert prove(Eq(sp.Dummy("t"), sp.Dummy("t"))).status == "refuted"


def test_what_is_not_a_relation_is_refused():
    with pytest.raises(ValueError, match="not a sympy relation"):
        prove(x + 1)


def _expression(rng, symbols, depth):
    if depth == 0:
        return rng.choice(symbols) * rng.choice([1, 1, -1, 2, Rational(1, 2)]) + rng.choice(
            [0, 0, 0, 1, -1, 2]
        )
    u, v = (_expression(rng, symbols, rng.randrange(depth)) for _ in range(2))
    unary = [
        u**2,
        1 / (u or 1),
        sqrt(u),
        sqrt(u**2 + 1),
        log(u**2 + 1),
        log(u),
        exp(u),
        Abs(u),
        ceiling(u),
        floor(u),
    ]
    e = rng.choice([u + v, u - v, u * v, rng.choice(unary) + v, rng.choice(unary) * v, rng.choice(unary)])
    return e if e.free_symbols and not e.has(sp.I, sp.zoo, sp.nan) else u


def _staircase(rng):
    """Nested ceilings and floors that nearly cancel, so that a proof has to reach infinity."""
    u, v = (
        rng.choice([ceiling, floor])(rng.choice([x, x / 2, 2 * x, x + sp.S.Half, log(x**2 + 1)]))
        for _ in range(2)
    )
    w = rng.choice([ceiling, floor])(rng.choice([u / 2, x + u / 3, x + log(u**2 + 1)]))
    return rng.choice([u - v, w - v, w - x, x - w, u / (v**2 + 1), (w - u) * exp(-x), u * v - x])


def _problem(rng):
    """A bound at the least value on a grid, give or take a little, so that it is nearly or just true."""
    symbols = [x, y][: rng.choice([1, 1, 2])]
    assumptions, axes = [], []
    for s in symbols:
        low = rng.choice([-2, -1, 0, 0, 0.5, 1, 2])
        high = low + rng.choice([0.5, 1, 3])
        assumptions += rng.choice([[s > low], [s >= low]] * 3 + [[]]) + rng.choice(
            [[s < high], [s <= high], []]
        )
        axes.append(np.r_[-30:-6:2, -6 : 6 : 1 / (256 if len(symbols) == 1 else 16), 6:30:1.25])
    if len(symbols) == 2:
        assumptions += rng.choice(
            [[], [], [x <= y], [x + y < 2], [Eq(x, 2 * y)], [x * y >= 1], [x**2 + y**2 <= 4]]
        )
    grid = [axis.ravel() for axis in np.meshgrid(*axes)]
    for assumption in assumptions:
        keep = sp.lambdify(symbols, assumption)(*grid)
        grid = [axis[keep] for axis in grid]
    e = _expression(rng, symbols, 2) if rng.random() < 0.6 else _expression(rng, symbols, 3)
    if len(symbols) == 1 and rng.random() < 0.3:
        e = _staircase(rng) + x / rng.choice([1, 8, -8])
    if rng.random() < 0.1:
        e = Min(e, _expression(rng, symbols, 1))
    with np.errstate(all="ignore"):
        values = sp.lambdify(symbols, e)(*grid)
    least = np.min(values[np.isfinite(values)], initial=100)
    bound = Rational(round(max(least, -100) * 16) + rng.choice([0, 0, 0, 1, -1, -16]), 16)
    return (
        rng.choice([sp.Ge, sp.Gt])(e, bound, evaluate=False),
        assumptions,
        dict(zip(symbols, grid, strict=True)),
        values,
    )


def _fuzz(seeds):
    outcomes = Counter()
    for seed in seeds:
        relation, assumptions, grid, values = _problem(random.Random(seed))
        proof = prove(relation, assumptions)
        outcomes[proof.status] += 1
        if proof.status == "refuted":
            _confirm(proof, relation, assumptions)
        if proof.status == "proved":
            # Floats only pick the closest calls and the undefined points; sympy judges those exactly.
            for j in np.argsort(np.where(np.isfinite(values), values, -np.inf))[:5]:
                exact = relation.lhs.xreplace({s: Rational(axis[j]) for s, axis in grid.items()})
                assert exact.is_real, (seed, relation, assumptions)
                assert relation.func(exact, relation.rhs) != sp.false, (seed, relation, assumptions)
    return outcomes


def test_proofs_against_dense_evaluation(no_search):
    assert _fuzz(range(30))["proved"] >= 5


def test_counterexamples_against_substitution(monkeypatch):
    monkeypatch.setattr(_prove, "BUDGET", 160)
    assert _fuzz(range(30))["refuted"] >= 5


@pytest.mark.nightly
def test_many_proofs_against_dense_evaluation(no_search):
    assert _fuzz(range(30, 500))["proved"] >= 120
