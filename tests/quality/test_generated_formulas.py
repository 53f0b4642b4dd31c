"""Generated claims whose truth hangs on a formula. The oracles are analysis, fractions, mpmath and z3."""

import math
import operator
from fractions import Fraction

import mpmath
import pytest
import sympy as sp
import z3

import rvtheory as rv

a, b, k, n, q, x, y = sp.symbols("a b k n q x y")
mp = mpmath.MPContext()
mp.dps = 250


def outcomes(true):
    return {"proved", "supported"} if true else {"refuted"}


def decimal(rng, least, most):
    return float(f"{rng.randint(1, 999)}e{rng.randint(least, most) - 2}")


# Each is strict for every a > 0.
TEXTBOOK = [
    (1 + a, sp.exp(a)),
    (sp.log(1 + a), a),
    (a / (1 + a), sp.log(1 + a)),
    (a - a**2 / 2, sp.log(1 + a)),
    (sp.log(1 + sp.exp(-a)), sp.exp(-a)),
    (sp.log(1 + sp.exp(-2 * a)), sp.log(1 + sp.exp(-a))),
    (sp.log(sp.cosh(a)), a**2 / 2),
    (sp.exp(-a), 1 - a + a**2 / 2),
    (sp.sqrt(1 + a), 1 + a / 2),
    (sp.sqrt(a + 1) - sp.sqrt(a), 1 / (2 * sp.sqrt(a))),
    (sp.tanh(a), a),
    (sp.sin(a), a),
    (1 - a**2 / 2, sp.cos(a)),
    (sp.atan(a), a),
    ((1 + 1 / a) ** a, sp.E),
    (a**2 / (2 + 2 * a / 3), (1 + a) * sp.log(1 + a) - a),
    (sp.erfc(a), sp.exp(-(a**2))),
    (sp.sqrt(2 * sp.pi * a) * (a / sp.E) ** a, sp.gamma(a + 1)),
]


def textbook(rng):
    (low, high), true = rng.choice(TEXTBOOK), rng.random() < 0.5
    relation = rng.choice([sp.Lt, sp.Le])(*((low, high) if true else (high, low)), evaluate=False)
    value = decimal(rng, *rng.choice([(-30, -3), (-3, 1), (1, 2)]))
    return relation, true, {"statement": f"{relation} at {value}", "instances": [rv.Instance("i", a=value)]}


def inequality_at_a_value(rng):
    relation, true, about = textbook(rng)
    return rv.symbolic(**about)(lambda: relation), outcomes(true)


def inequality_as_assumption(rng):
    relation, true, about = textbook(rng)
    return rv.for_all(assumptions=[relation], **about)(lambda: True), {
        "supported" if true else "inapplicable"
    }


def huber(v):
    return v**2 if v < 1 else 2 * v - 1


UNARY = [
    (lambda e: sp.log(1 + e), lambda v: mp.log(1 + v)),
    (lambda e: sp.exp(-e), lambda v: mp.exp(-v)),
    (lambda e: 1 - sp.exp(-e), lambda v: 1 - mp.exp(-v)),
    (lambda e: sp.sqrt(1 + e) - 1, lambda v: mp.sqrt(1 + v) - 1),
    (lambda e: sp.cosh(e / (1 + e)) - 1, lambda v: mp.cosh(v / (1 + v)) - 1),
    (lambda e: 1 - (1 + e) ** -1000, lambda v: 1 - (1 + v) ** -1000),
    (lambda e: sp.log(sp.gamma(2 + e)), lambda v: mp.loggamma(2 + v)),
    (
        lambda e: sp.Piecewise((e**2, sp.Lt(e, 1, evaluate=False)), (2 * e - 1, True), evaluate=False),
        huber,
    ),
    (lambda e: 1 / e, lambda v: 1 / v),
    (sp.sqrt, mp.sqrt),
    (sp.atan, mp.atan),
]
BINARY = [(combine, combine) for combine in (operator.add, operator.mul, operator.truediv)]
BINARY += [(sp.Max, max), (sp.Min, min)]


def positive_formula(rng, values, depth):
    """An expression, and its value. Every part is kept between 1e-30 and 1e30."""
    if not depth:
        symbol = rng.choice([a, b])
        return symbol, mp.mpf(repr(values[symbol.name]))
    while True:
        parts = [positive_formula(rng, values, depth - 1) for _ in range(rng.choice([1, 1, 2]))]
        write, work_out = rng.choice(UNARY if len(parts) == 1 else BINARY)
        if any(expression.has(sp.Piecewise) for expression, _ in parts) and work_out is huber:
            continue  # sympy cannot build a condition on a function by cases
        if 1e-30 < (value := work_out(*(value for _, value in parts))) < 1e30:
            with sp.evaluate(False):
                return write(*(expression for expression, _ in parts)), value


def near_tie(rng):
    values = {name: decimal(rng, -12, 4) for name in "ab"}
    bound, value = positive_formula(rng, values, rng.randint(1, 3))
    true = rng.random() < 0.5
    quantity = float(value * (1 + (-1 if true else 1) * mp.mpf(10) ** -rng.randint(1, 10)))
    # To sort the terms, sympy may multiply out a power of 1000.
    statement = f"{quantity} <= {sp.sstr(bound, order='none')} at {values}"
    return quantity, bound, values, statement, true


def bound_at_a_value(rng):
    quantity, bound, values, statement, true = near_tie(rng)
    about = {"statement": statement, "instances": [rv.Instance("i", **values)]}
    written = {"bound": bound} if rng.random() < 0.5 else {"bound": k, "where": {k: bound}}
    return rv.for_all(**written, **about)(lambda: quantity), outcomes(true)


def bound_in_returned_names(rng):
    quantity, bound, values, statement, true = near_tie(rng)
    about = {"statement": statement, "instances": [rv.Instance("i", [0, 1], n=1)]}
    claim = rv.high_probability(quantity=q, bound=bound, probability=0.25, **about)
    return claim(lambda x: {"q": quantity, **values}), outcomes(true)


def step_at_a_tie(rng):
    size, share, base = rng.choice([10, 100, 200, 1000]), rng.randint(1, 99) / 100, rng.choice([2, 3, 10])
    power, exact = rng.randint(1, 30), Fraction(repr(share))
    bound, value = rng.choice(
        [
            (sp.floor(a * n), math.floor(exact * size)),
            (sp.ceiling(share * n), math.ceil(exact * size)),
            (sp.ceiling((1 - a) * n), math.ceil((1 - exact) * size)),
            (sp.floor(n / a), math.floor(size / exact)),
            (sp.floor(sp.log(b) / sp.log(base)), power),
            (sp.ceiling(sp.log(b + 1) / sp.log(base)), power + 1),
            (sp.floor(sp.sqrt(b**2 - 1)), base**power - 1),
            (sp.ceiling(sp.sqrt(2 * n) * sp.sqrt(8 * n)), 4 * size),
            (sp.binomial(n, 5) * sp.factorial(5), math.perm(size, 5)),
            (sp.Sum(k**2, (k, 1, n)), sum(i**2 for i in range(size + 1))),
        ]
    )
    excess, instance = rng.randint(0, 1), rv.Instance("i", a=share, n=size, b=base**power)
    claim = rv.for_all(bound=y, where={y: bound}, statement=f"{bound} at {instance}", instances=[instance])
    return claim(lambda: value + excess), outcomes(not excess)


def polynomial_on_a_domain(rng):
    """A square, with a small term that may spoil it."""
    c = [rng.randint(-4, 4) for _ in range(5)]
    small, low = Fraction(rng.randint(-2, 2), 10 ** rng.choice([0, 3, 12])), rng.randint(-3, 3)

    def goal(u, v, small):
        return (c[0] * u + c[1] * v + c[2]) ** 2 + abs(c[3]) * u**2 + small * (u - c[4])

    solver, (u, v) = z3.Solver(), z3.Reals("u v")
    solver.add(u >= low, goal(u, v, z3.Q(small.numerator, small.denominator)) < 0)
    found = solver.check()
    assert found != z3.unknown
    relation = sp.Ge(sp.expand(goal(x, y, sp.Rational(small))), 0, evaluate=False)
    claim = rv.symbolic(assumptions=[x >= low], statement=f"{relation} from {low}")(lambda: relation)
    return claim, outcomes(found == z3.unsat)


@pytest.mark.parametrize(
    ("generate", "count"),
    [
        (inequality_at_a_value, 2000),
        (inequality_as_assumption, 2500),
        (bound_at_a_value, 3000),
        (bound_in_returned_names, 2000),
        (step_at_a_tie, 2000),
        (polynomial_on_a_domain, 150),
    ],
)
def test_no_wrong_verdict(hold_to_oracle, generate, count):
    hold_to_oracle(generate, count)
