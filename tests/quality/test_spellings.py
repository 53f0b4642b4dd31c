"""A verdict does not depend on the type in which a number is written. Each number here is exact in all."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import strategies as st
from scipy import stats

import rvtheory as rv

a, b, n, t, delta = sp.symbols("a b n t delta")
SPELLINGS = {
    "int": lambda x: int(x) if x % 1 == 0 else x,
    "float": float,
    "minus zero": lambda x: float(x) or -0.0,
    "numpy": lambda x: np.int64(x) if x % 1 == 0 else np.float64(x),
    "double": np.float64,
    "single": np.float32,
    "Fraction": Fraction,
    "Rational": sp.Rational,
    "Float": sp.Float,
    "mpf": mpmath.mpf,
}
FIFTHS = np.array([0.0, 1, 1, 1, 1])


def on(law=None, **given):
    return {"instances": [rv.Instance("i", law, **given)]}


def centred():
    return abs((FIFTHS - FIFTHS.mean()).sum())


def residue(x):
    return abs((x - x.mean()).sum())


def first(x):
    return x[0]


def coin(N, **given):
    return on(rv.Finite([N(0), N(1)], [N(0.75), N(0.25)]), n=N(1), **given)


def every(**keywords):
    return rv.high_probability(**on(rv.AnyWeights([0, 1]), n=2), **keywords)(lambda x: x.mean())


# The verdict, and the claim with its numbers written by N.
CLAIMS = {
    "rounding at 0": ("supported", lambda N: rv.for_all(bound=N(0), **on())(centred)),
    "rounding at a given 0": ("supported", lambda N: rv.for_all(bound=b, **on(b=N(0)))(centred)),
    "rounding at a defined 0": ("supported", lambda N: rv.for_all(bound=b, where={b: N(0)}, **on())(centred)),
    "rounding at a returned 0": (
        "supported",
        lambda N: rv.for_all(quantity=a, bound=b, **on())(lambda: {"a": centred(), "b": N(0)}),
    ),
    "rounding at 1": ("supported", lambda N: rv.for_all(bound=N(1), **on())(lambda: 1 + 8 * centred())),
    "a returned 0": ("supported", lambda N: rv.for_all(bound=0, **on())(lambda: N(0))),
    "a returned tie": ("supported", lambda N: rv.for_all(bound=0.5, **on())(lambda: N(0.5))),
    "a small excess": ("refuted", lambda N: rv.for_all(bound=N(0), **on(a=N(1)))(lambda a: 1e-9 * float(a))),
    "a tolerance of 0": (
        "refuted",
        lambda N: rv.for_all(bound=1, **on())(lambda: {"value": 1.001, "tolerance": N(0)}),
    ),
    "an assumption at its end": (
        "refuted",
        lambda N: rv.for_all(assumptions=[a >= N(0), sp.Eq(b, N(1))], **on(a=N(0), b=N(1)))(lambda: False),
    ),
    "a strict assumption": (
        "inapplicable",
        lambda N: rv.for_all(assumptions=[sp.Or(a > N(0), sp.Ne(b, N(1)))], **on(a=N(0), b=N(1)))(
            lambda: False
        ),
    ),
    "a power": (
        "supported",
        lambda N: rv.for_all(bound=a ** sp.sympify(N(2)), **on(a=st.floats(-2, 2)))(lambda a: a * a),
    ),
    "sampled rounding at 0": (
        "supported",
        lambda N: rv.high_probability(bound=N(0), **on(stats.norm(), n=N(5), delta=N(0.25)))(residue),
    ),
    "a tie in the rate": (
        "supported",
        lambda N: rv.high_probability(bound=N(0), **coin(N, delta=N(0.25)))(first),
    ),
    "a strict tie": (
        "refuted",
        lambda N: rv.high_probability(bound=N(0), strict=True, probability=N(0.5), **coin(N))(first),
    ),
    "never": ("supported", lambda N: rv.high_probability(bound=N(1), probability=N(0), **coin(N))(first)),
    "not never": ("refuted", lambda N: rv.high_probability(bound=N(0), probability=N(0), **coin(N))(first)),
    "always": ("vacuous", lambda N: rv.high_probability(bound=N(0), probability=N(1), **coin(N))(first)),
    "surely": ("supported", lambda N: rv.high_probability(bound=N(-1), at_least=N(1), **coin(N))(first)),
    "at least 0": ("vacuous", lambda N: rv.high_probability(bound=N(0), at_least=N(0), **coin(N))(first)),
    "a ceiling": (
        "vacuous",
        lambda N: rv.high_probability(bound=N(1), ceiling=N(1), probability=N(0.5), **coin(N))(first),
    ),
    "a mean": ("supported", lambda N: rv.expectation(equals=N(0.25), **coin(N))(first)),
    "a mean of 0": (
        "supported",
        lambda N: rv.expectation(equals=N(0), **on([0.1, 0.2, 0.6], n=N(2)))(lambda x: x.mean() - 0.3),
    ),
    "a range": (
        "refuted",
        lambda N: rv.expectation(bound=N(0.25), within=(N(0), N(1)), **on(stats.uniform(), n=1))(first),
    ),
    "a variance": (
        "supported",
        lambda N: rv.expectation(bound=N(2), variance=N(1), **on(stats.norm(), n=1))(first),
    ),
    "a margin": (
        "supported",
        lambda N: rv.high_probability(bound=N(0), margin=N(0.25), **on(stats.norm(), n=1, delta=N(0.5)))(
            first
        ),
    ),
    "a rate": (
        "refuted",
        lambda N: rv.rate(order=n ** sp.sympify(N(-1)), over={"n": [N(4), N(64)]})(
            lambda n: 1 / math.sqrt(n)
        ),
    ),
    "every law": ("proved", lambda N: every(bound=N(1), probability=N(0))),
    "some law": ("refuted", lambda N: every(bound=N(0), probability=N(0.5))),
    "a proof": (
        "proved",
        lambda N: rv.symbolic(assumptions=[t >= N(0)], **on(a=N(1)))(lambda: t + a >= N(1)),
    ),
    "an identity": ("proved", lambda N: rv.symbolic(where={a: N(0)})(lambda: sp.Eq(t * a + N(1), 1))),
    "a strict end": ("refuted", lambda N: rv.symbolic(assumptions=[t >= N(0)])(lambda: t > N(0))),
    "a square": ("refuted", lambda N: rv.symbolic()(lambda: t ** sp.sympify(N(2)) >= t)),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("name", CLAIMS)
def test_every_spelling_gets_the_same_verdict(name, spelling):
    verdict, build = CLAIMS[name]
    [result] = rv.run(build(SPELLINGS[spelling]), profile="quick", store=None)
    assert result.verdict == verdict, result.detail
