"""Nested sums, cases and definitions have, to prover and evaluator, the value that plain Python finds."""

import math
import random
from fractions import Fraction

import pytest
import sympy as sp

import rvtheory as rv

m = sp.Symbol("m", integer=True, positive=True)
INDICES = sp.symbols("i j k", integer=True, positive=True)

# On these seeds sympy lifts a Piecewise out of the sum whose index it tests.
LIFTED = [1471, 4979, 10181]


def formula(rng, depth, free, where):
    """A formula that is at least 1, and the function of {symbol: value} that works it out."""
    if not depth:
        symbol, shift = rng.choice([m, *free, *free]), rng.randrange(3)
        return symbol + shift, lambda at: Fraction(at[symbol] + shift)
    kind = rng.choice(["sum", "sum", "sum", "product", "cases", "define", "define", "count", "+", "*", "/"])
    if kind in ("sum", "product"):
        index, end = rng.choice(INDICES), rng.choice([sp.Integer(2), m, *free])
        body, value = formula(rng, depth - 1, [*free, index], where)
        whole, total = (sp.Sum, sum) if kind == "sum" else (sp.Product, math.prod)
        return whole(body, (index, 1, end)), lambda at: total(
            value(at | {index: t}) for t in range(1, at.get(end, 2) + 1)
        )
    (first, one), (second, other) = (formula(rng, d, free, where) for d in (depth - 1, rng.randrange(depth)))
    symbol = rng.choice([m, *free, *free])
    if kind == "cases":
        cases = sp.Piecewise((first, symbol <= 1), (second, True))
        return cases, lambda at: one(at) if at[symbol] <= 1 else other(at)
    if kind == "define":
        where[name := sp.Symbol(f"w{len(where)}")] = first
        return name, one
    if kind == "count":
        return first * sp.factorial(symbol), lambda at: one(at) * math.factorial(at[symbol])
    if kind == "/":
        return 1 + first / second, lambda at: 1 + one(at) / other(at)
    join = (lambda a, b: a + b) if kind == "+" else (lambda a, b: a * b)
    return join(first, second), lambda at: join(one(at), other(at))


def verdicts(seed):
    """On bounds just above and just below the value: proved, refuted."""
    where = {}
    expression, value = formula(random.Random(seed), 3 + seed % 2, [], where)
    truth = sp.Rational(value({m: 2}))
    sides = {"above": truth * sp.Rational(1001, 1000), "below": truth * sp.Rational(999, 1000)}
    claim = rv.symbolic(name="c", where=where, instances=[rv.Instance("i", m=2)])
    built = claim(lambda: {label: sp.Le(expression, side, evaluate=False) for label, side in sides.items()})
    return [result.verdict for result in rv.run(built, store=None)]


def as_a_bound(seed):
    """Its value to the evaluator over the true one; None if it is refused."""
    where = {}
    expression, value = formula(random.Random(seed), 3 + seed % 2, [], where)
    claim = rv.for_all(name="c", bound=expression, where=where, instances=[rv.Instance("i", m=2)])
    try:
        return rv.run(claim(lambda: 0), store=None)[0].values["bound"] / value({m: 2})
    except rv.UsageError:
        return None


@pytest.mark.parametrize("count", [200, pytest.param(15_000, marks=pytest.mark.nightly)])
def test_the_evaluator_reads_them_alike(count):
    shares = {seed: share for seed in [*range(count), *LIFTED] if (share := as_a_bound(seed)) is not None}
    assert [seed for seed, share in shares.items() if abs(share - 1) > 1e-12] == []
    assert len(shares) > 0.9 * count


@pytest.mark.parametrize("count", [200, pytest.param(15_000, marks=pytest.mark.nightly)])
def test_no_index_is_captured(count):
    found = [verdicts(seed) for seed in [*range(count), *LIFTED]]
    assert [
        seed for seed, (above, below) in enumerate(found) if above == "refuted" or below == "proved"
    ] == []
    assert found.count(["proved", "refuted"]) > count / 4


def test_the_known_routes_into_an_inner_sum():
    i, j, _ = INDICES
    row, x = sp.Symbol("row"), sp.IndexedBase("x")
    pairs = rv.symbolic(name="pairs", where={row: sp.Sum((x[i] - x[j]) ** 2, (j, 1, m))})
    first = sp.Sum(sp.Piecewise((sp.factorial(m), i <= 1), (0, True)), (i, 1, 2))
    claims = pairs(lambda: sp.Sum(row, (i, 1, m)) <= 0), rv.symbolic(name="first")(lambda: first <= 1)
    assert "proved" not in [result.verdict for result in rv.run(*claims, store=None)]
