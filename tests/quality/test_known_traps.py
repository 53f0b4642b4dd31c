"""Small claims, each of a sort that invites a wrong verdict, with the outcomes that are right."""

import math
import random

import numpy as np
import pytest
import sympy as sp
from hypothesis import strategies as st
from scipy import stats
from sympy import Eq, exp, log, sqrt

import rvtheory as rv

TRUE, FALSE = {"proved", "supported"}, {"refuted"}
NOT_TRUE = {"refuted", "inconclusive", "inapplicable", "usage error"}
u, v, n, p, q, cap, sigma = sp.symbols("u v n p q cap sigma")
COIN = [0, 1]


def at(law=None, **values):
    return [rv.Instance("here", law, **values)]


def relation(stated, *assumptions, where=None, **values):
    return rv.symbolic(assumptions=assumptions, where=where or {}, instances=at(**values))(lambda: stated)


def always(function, bound=None, assumptions=(), **values):
    return rv.for_all(bound=bound, assumptions=assumptions, instances=at(**values))(function)


def rarely(function, bound, probability, law, size, **keywords):
    instances = at(law, n=size)
    return rv.high_probability(bound=bound, probability=probability, instances=instances, **keywords)(
        function
    )


def on_average(function, bound, law, size, **keywords):
    return rv.expectation(bound=bound, instances=at(law, n=size), **keywords)(function)


def softplus(z):
    return log(1 + exp(z))


def error(x, mean):
    return x.mean() - mean


def chebyshev(law):
    return rarely(lambda x, mean: abs(error(x, mean)), 3 * sigma / sqrt(n), 1 / 9, law, 500)


def noisy(allowed):
    own = random.Random(7)
    return rarely(lambda x, f: f(), 0, allowed, COIN, 2, subjects={"f": lambda: 1.0 * (own.random() < 0.08)})


def reseeding(draws):
    np.random.seed(1)  # noqa: NPY002
    return draws[1]


def with_reseeding(f):
    return abs(f(np.random.standard_normal(2)))  # noqa: NPY002


def misses(x, ends, mean):
    low, high = ends()
    return max(low - mean, mean - high)


def clipped_twice():
    first = rarely(lambda x, cap: min(x[0], cap), -1, 0.1, stats.norm(), 1, where={cap: -sp.oo})
    return first, first.restate(name="unclipped", where={cap: sp.oo})


def alike_in_name():
    true = rv.for_all(name="sum large", instances=[rv.Instance("n")])(lambda: True)
    return true, rv.for_all(name="sum", instances=[rv.Instance("large n")])(lambda: False)


@st.composite
def own_length(draw):
    length = random.SystemRandom().randrange(1, 15)
    return [draw(st.floats(0, 1)) for _ in range(length)] + [draw(st.integers(0, 100))]


WHOLE = st.integers(0, 10**4)
# The last claim of each is the one that is judged.
TRAPS = {
    "a falling loss said to rise": (NOT_TRUE, lambda: relation(softplus(-u - 1) >= softplus(-u), u >= 150)),
    "a falling loss said to fall": (
        TRUE | {"inconclusive"},
        lambda: relation(softplus(-3 * u) < softplus(-u), u > 0),
    ),
    "two tiny numbers": (FALSE, lambda: relation(softplus(-u) <= exp(-2 * u), u=45)),
    "cancellation near 0": (TRUE, lambda: relation(log(sp.cosh(u)) >= u**2 / 3, u=1e-7)),
    "a product of imaginary roots": (
        NOT_TRUE,
        lambda: relation(sqrt(u) * sqrt(v) < 0, p < 0, where={u: p, v: p}),
    ),
    "a pole inside a fraction": (NOT_TRUE, lambda: relation(Eq(1 / (2 + 1 / u), 0), u=0)),
    "decimals that tie": (FALSE, lambda: relation(3 * u > 0.6, where={u: 0.2})),
    "a float for e": (NOT_TRUE, lambda: relation(exp(u) <= math.e, u <= 1)),
    "a bound below an ulp of 1": (
        TRUE,
        lambda: rarely(lambda x: x[0] * math.exp(-61), softplus(-u), 0.1, COIN, 1, where={u: 60}),
    ),
    "a complement taken twice": (TRUE, lambda: always(lambda p: p, 1 - (1 - p) ** n, p=3e-10, n=1)),
    "a factorial beyond doubles": (FALSE, lambda: always(lambda: 1e5, log(sp.factorial(n)), n=180)),
    "the floor of a decimal product": (TRUE, lambda: always(lambda: 57, sp.floor(0.57 * n), n=100)),
    "an integer beyond 64 bits": (
        TRUE,
        lambda: rarely(
            lambda x: {"q": abs(x.mean()), "u": 2.0}, sqrt(u * log(2**70) / n), 0.1, [-1, 1], 4, quantity=q
        ),
    ),
    "a symbol said to be negative": (
        {"inapplicable"},
        lambda: always(lambda s: abs(s), abs(sp.Symbol("s", negative=True)), s=2),
    ),
    "a tie at 0 with mass 7/27": (TRUE, lambda: rarely(error, 0, 0.4, [0.1, 0.2, 0.3], 3)),
    "a strict tie at 0": (FALSE, lambda: rarely(error, 0, 0.5, stats.randint(1, 8), 1, strict=True)),
    "the parallel axis identity": (
        TRUE,
        lambda: on_average(
            lambda x, mean: np.mean((x - mean) ** 2) - x.var() - error(x, mean) ** 2,
            0,
            range(1, 7),
            3,
            two_sided=True,
        ),
    ),
    "no bias, far from 0": (TRUE, lambda: on_average(error, 0, [1e8, 1e8 + 1, 1e8 + 3], 3, two_sided=True)),
    "a small bias at a large scale": (
        FALSE,
        lambda: on_average(lambda x: x.mean() + 1, 0, [-1e10, 1e10], 2, two_sided=True),
    ),
    "certain failure, nearly allowed": (
        FALSE,
        lambda: rarely(lambda x: x.sum(), -1, 1 - sp.Rational(1, 10**11), COIN, 8),
    ),
    "infinity with mass 2^-1200": (
        NOT_TRUE,
        lambda: on_average(lambda x: 1 / x.mean(), 2.1, COIN, 1200, ignores_order=True),
    ),
    "a stated range that is wrong": (
        FALSE,
        lambda: on_average(lambda x: x.mean(), 0.5, rv.Finite([0, 4], [0.9, 0.1]), 2, within=(0, 1)),
    ),
    "a subject's own noise, too often": (FALSE, lambda: noisy(0.01)),
    "a subject's own noise, seldom enough": (TRUE, lambda: noisy(0.16)),
    "a subject that reseeds NumPy": (
        NOT_TRUE,
        lambda: rarely(with_reseeding, 1, 0.05, None, 1, subjects={"f": reseeding}),
    ),
    "a verdict inside a dict": (FALSE, lambda: always(lambda v: {"ok": v >= 0}, v=st.integers())),
    "one mean for a whole batch": (
        {"usage error"},
        lambda: rarely(lambda x: {"q": abs(x.mean())}, 0.2, 0.05, stats.norm(), 10, quantity=q, batched=True),
    ),
    "an interval that ends in NaN": (
        FALSE,
        lambda: rarely(misses, 0, 0.05, COIN, 3, subjects={"ends": lambda: (0.0, math.nan)}),
    ),
    "draws inside the function": (FALSE, lambda: always(lambda data: data.draw(WHOLE) < 7, data=st.data())),
    "a strategy with its own generator": (NOT_TRUE, lambda: always(lambda v: max(v) < 95, v=own_length())),
    "assumptions that are seldom met": (
        NOT_TRUE,
        lambda: always(lambda u: u < 10, assumptions=[Eq(u**2, v**3)], u=WHOLE, v=WHOLE),
    ),
    "counts shifted by a half": (TRUE, lambda: chebyshev(stats.poisson(1.5, loc=-1.5))),
    "a variance that scipy makes up": ({"usage error"}, lambda: chebyshev(stats.invweibull(1.7))),
    "a law of matrices": (TRUE, lambda: rarely(lambda x: abs(x).max(), 1.01, 0.1, stats.ortho_group(2), 2)),
    "claims that differ in an infinity": (FALSE, clipped_twice),
    "names that run together": (FALSE, alike_in_name),
    "names that run together, reversed": (TRUE, lambda: alike_in_name()[::-1]),
    "a kind that does not exist": (
        {"usage error"},
        lambda: always(lambda: True).restate(name="k", kind="other"),
    ),
    "a fraction called d": (TRUE, lambda: always(lambda d: d < 1, d=0.25)),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_the_outcome_is_a_right_one(trap):
    right, make = TRAPS[trap]
    try:
        claims = make()
        outcome = rv.run(*(claims if isinstance(claims, tuple) else [claims]), store=None)[-1].verdict
    except rv.UsageError:
        outcome = "usage error"
    assert outcome in right
