"""Rounding error refutes nothing, though it was made earlier, in software, or at a jump of the formula."""

import functools
import math
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy.special import gammaln

import rvtheory as rv

a, n, est, err, mean = sp.symbols("a n est err mean")
TABLE = gammaln(np.arange(1, 5002))
LISTED, KEYED = TABLE.tolist(), dict(enumerate(TABLE.tolist()))
LOG_COSH = sp.log(sp.cosh(a))


@functools.cache
def log_factorial(n):
    return math.lgamma(n + 1)


@functools.lru_cache(maxsize=10_000)
def log_ratio(n):
    return math.lgamma(n + 1) - math.lgamma(n)


def enclosed():
    memo = functools.cache(lambda n: math.lgamma(n + 1) - math.lgamma(n))
    return lambda n: memo(n)


LOGARITHMS = [
    lambda n: log_factorial(n) - log_factorial(n - 1),
    log_ratio,
    enclosed(),
    lambda n: TABLE[n] - TABLE[n - 1],
    lambda n: LISTED[n] - LISTED[n - 1],
    lambda n: KEYED[n] - KEYED[n - 1],
    lambda n: mpmath.loggamma(n + 1) - mpmath.loggamma(n),
]


def verdicts(claim):
    return {result.verdict for result in rv.run(claim, store=None)}


@pytest.mark.parametrize("log", LOGARITHMS)
@pytest.mark.parametrize(("factor", "verdict"), [(1, "supported"), (1 - 1e-7, "refuted")])
def test_stored_digits(log, factor, verdict):
    sizes = list(range(4000, 4012))
    assert verdicts(rv.for_all(bound=factor * sp.log(n), instances=rv.grid(n=sizes))(lambda n: log(n))) == {
        verdict
    }
    as_subject = rv.for_all(bound=factor * sp.log(n), subjects={"f": log}, instances=rv.grid(n=sizes))
    assert verdicts(as_subject(lambda f, n: f(n))) == {verdict}
    sampled = rv.high_probability(bound=0, instances=[rv.Instance("i", sizes, n=1, delta=0.01)])
    found = verdicts(sampled(lambda x: log(int(x[0])) - factor * math.log(x[0])))
    assert found <= {verdict, "inconclusive"}
    assert TABLE.tolist() == LISTED == gammaln(np.arange(1, 5002)).tolist() and log_ratio.cache_info()


CHAIN, LIMIT = np.array([[0.75, 0.25], [0.5, 0.5]]), 2 / 3


def stays(n):
    """It is 2/3 + 1/(3·4ⁿ), and no step of the computation rounds."""
    return np.linalg.matrix_power(CHAIN, n)[0, 0]


@pytest.mark.parametrize(
    "distance",
    [
        lambda n: stays(n) - 2 / 3,
        lambda n: stays(n) - LIMIT,
        lambda n, limit=2 / 3: stays(n) - limit,
        lambda n: min(stays(n) - limit for limit in (2 / 3, 0)),
        (lambda limit: lambda n: stays(n) - limit)(2 / 3),
    ],
)
@pytest.mark.parametrize(("factor", "verdict"), [(1, "supported"), (1 - 1e-7, "refuted")])
def test_a_constant_that_python_has_rounded(distance, factor, verdict):
    tight = {"bound": factor / (3 * 4**n), "instances": rv.grid(n=[8, 9, 10])}
    assert verdicts(rv.for_all(**tight)(distance)) == {verdict}
    assert verdicts(rv.high_probability(probability=0.1, **tight)(lambda n, rng: distance(n))) == {verdict}
    assert distance(1) == 0.75 - 2 / 3 and LIMIT == 2 / 3


@pytest.mark.parametrize(("factor", "verdict"), [(1, "inconclusive"), (1 - 1e-7, "refuted")])
def test_a_rounded_constant_that_cannot_be_reached_refutes_nothing(factor, verdict):
    chain = SimpleNamespace(limit=2 / 3)
    tight = rv.for_all(bound=factor / (3 * 4**n), instances=rv.grid(n=[8, 9, 10]))
    assert verdicts(tight(lambda n: stays(n) - chain.limit)) == {verdict}


def test_a_short_decimal_in_the_code_is_rounded_too():
    """A tenth is 0.6 of a unit above a multiple of 2⁻ⁿ, where n is 4, 8, 12, ..."""
    sizes = rv.grid(n=[20, 24, 28])
    for gap, bound in (
        (lambda n: 0.1 - 2**n // 10 / 2**n, 0.6),
        (lambda n: (2**n // 10 + 1) / 2**n - 0.1, 0.4),
    ):
        assert verdicts(rv.for_all(bound=sp.Rational(str(bound)) / 2**n, instances=sizes)(gap)) == {
            "supported"
        }


@pytest.mark.parametrize(
    "log_cosh",
    [
        lambda a: mpmath.log(mpmath.cosh(a)),
        lambda a: float(LOG_COSH.subs("a", a)),
        lambda a: float(sp.log(sp.cosh(a))),
        lambda a: ((Decimal(a).exp() + Decimal(-a).exp()) / 2).ln(),
    ],
)
def test_software_floats(log_cosh):
    small = rv.grid(a=[3.7e-5, 1.3e-6, 4.1e-7, 1.9e-8, 2.3e-8, 7.7e-12, 3.3e-14, 4.9e-14])
    assert verdicts(rv.for_all(bound=a**2 / 2, instances=small)(log_cosh)) - {"inconclusive"} == {"supported"}
    assert verdicts(rv.for_all(bound=0.4999 * a**2, instances=rv.grid(a=[1e-3]))(log_cosh)) == {"refuted"}
    assert mpmath.mp.dps == 15 and sp.sympify(0.1) == sp.Float(0.1)


@pytest.mark.parametrize(
    ("quantity", "law", "expected"),
    [
        (sp.Piecewise((1, est < mean), (0, True)), [0, 0, 1], Fraction(8, 27)),
        (sp.Piecewise((1, sp.Eq(est, mean)), (0, True)), [0, 0, 1], Fraction(12, 27)),
        (sp.Piecewise((1, (err > 0.1) | (est > 1)), (0, True)), [0.1, 0.4], Fraction(2, 8)),
        (sp.Piecewise((1, abs(est - mean) <= 0.05), (0, True)), [0.1, 0.4], Fraction(6, 8)),
        (sp.sign(est - mean), [0.1, 0.2, 0.3], 0),
        (sp.Heaviside(est - mean), [0.1, 0.2, 0.3], Fraction(1, 2)),
        (sp.ceiling(30 * est), [0.1, 0.2, 0.3], 6),
        (sp.floor(30 * est), [0.1, 0.7], 12),
        (sp.Piecewise((1, est > 0.5 - 1e-12), (0, True)), [0, 1.5], Fraction(7, 8)),
        (sp.Piecewise((1, est > 10**15), (0, True)), [10**15, 10**15 + 3], Fraction(7, 8)),
    ],
)
def test_a_tie_at_a_jump_is_a_tie(quantity, law, expected):
    claim = rv.expectation(quantity=quantity, equals=expected, instances=[rv.Instance("i", law, n=3)])
    [result] = rv.run(claim(lambda x, mean: {"est": x.mean(), "err": abs(x.mean() - mean)}), store=None)
    assert result.verdict == "supported" and any("jumps" in note for note in result.notes)


def test_a_float_that_breaks_an_assumption_by_its_last_digit_gets_a_hint():
    claim = rv.for_all(assumptions=[a <= 1 / n], instances=[rv.Instance("i", a=1 / 11, n=11)])(lambda: True)
    assert "give Fraction(1, 11)" in rv.run(claim, store=None)[0].detail


def test_an_input_that_software_floats_absorb():
    claim = rv.for_all(bound=a, instances=rv.grid(a=[-1e-300, -1e-70]))
    with mpmath.workdps(50):
        assert "refuted" not in verdicts(claim(lambda a: mpmath.log(1 + mpmath.mpf(a))))
