"""Formulas at ties, poles and extreme scales. Expected values are worked out by hand or in `math`."""

import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
import sympy as sp
from hypothesis import strategies as st
from sympy import Eq, exp, log, sqrt

import rvtheory as rv

a, b, k, n, p, q, t, mean, sigma, variance = sp.symbols("a b k n p q t mean sigma variance")


def check(claim):
    return rv.run(claim, store=None)[0]


def at(law=None, **values):
    return {"instances": [rv.Instance("here", law, **values)]}


def value_of(expression, **values):
    seen = []
    check(rv.for_all(where={"w": expression}, **at(**values))(lambda w: seen.append(w)))
    return seen[0]


def is_met(assumption, law=None, where=None, **values):
    claim = rv.for_all(assumptions=[assumption], where=where or {}, **at(law, **values))(lambda: True)
    return {"supported": True, "inapplicable": False}[check(claim).verdict]


@pytest.mark.parametrize(
    ("expression", "values", "expected"),
    [
        (log(1 + exp(-a)), {"a": 700}, math.exp(-700)),
        (1 - (1 - p) ** n, {"p": 1e-30, "n": 10**9}, 1e-21),
        (log(sp.factorial(n)), {"n": 10**9}, math.lgamma(10**9 + 1)),
        (log(sp.binomial(2 * n, n)) / n, {"n": 10**15}, math.log(4) - math.log(math.pi * 1e15) / 2e15),
        (exp(-n * (a * log(a / p) + (1 - a) * log((1 - a) / (1 - p)))), {"n": 10**7, "a": 0.5, "p": 0.499},
         math.exp(5e6 * math.log1p(-4e-6))),
        (sp.Sum(1 / k, (k, 1, n)), {"n": 4}, 25 / 12),
        (sp.Sum(p**k, (k, 0, sp.oo)), {"p": 0.75}, 4),
        (sp.Product(1 - 1 / k, (k, 2, n)), {"n": 50}, 1 / 50),
        (sp.Integral(exp(-(t**2)), (t, 0, a)), {"a": 1}, math.erf(1) * math.sqrt(math.pi) / 2),
        (sp.Piecewise((0, Eq(a, 0)), (a * log(a), True)), {"a": 0}, 0),
        (sp.Min(1, a / n) + exp(-a), {"a": math.inf, "n": 3}, 1),
        (sp.atan(a) + sp.erf(a), {"a": math.inf}, math.pi / 2 + 1),
        (sp.LambertW(a * exp(a)), {"a": 2.5}, 2.5),
        (sp.Mod(a, 0.1) + sp.frac(10 * a), {"a": 0.3}, 0),
        (sp.Heaviside(3 * a - 0.3), {"a": 0.1}, 0.5),
        (sp.ceiling(log(n, 2)), {"n": 2**70 + 1}, 71),
        (sp.floor(exp(a)), {"a": 40}, 235385266837019985),
        (sp.sin(sp.pi * n), {"n": 3}, 0),
        ((-1) ** n * a**n, {"n": 10**6 + 1, "a": 1.000001}, -math.exp(1000001 * math.log1p(1e-6))),
    ],
)  # fmt: skip
def test_a_value_against_its_closed_form(expression, values, expected):
    assert value_of(expression, **values) == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("assumption", "values", "met"),
    [
        (Eq(3 * a, 0.3), {"a": 0.1}, True),
        (a + b > 0.3, {"a": 0.1, "b": 0.2}, False),
        (exp(a) <= math.e, {"a": 1}, False),
        (log(a) + log(b) >= log(a * b), {"a": 0.3, "b": 14}, True),
        (sqrt(a) + sqrt(4 * a) < sqrt(b), {"a": 2, "b": 18}, False),
        (exp(-k) <= p, {"p": 0.05, "where": {k: log(1 / p)}}, True),
        (exp(-k) < p, {"p": 0.05, "where": {k: log(1 / p)}}, False),
        (n * t**2 >= log(2 / p), {"p": 0.05, "n": 7, "where": {t: sqrt(log(2 / p) / n)}}, True),
        (exp(-exp(a)) > 0, {"a": 100}, True),
        (1 / (1 + 1 / a) < 1, {"a": 0}, False),
        (sp.Ne(1 / a, 1), {"a": 0}, False),
        (Eq(a, 0) | (1 / a > 1), {"a": 0}, True),
        (sqrt(a) * sqrt(b) < 0, {"a": -1, "b": -1}, False),
        (k * a <= 1, {"a": 0, "where": {k: 1 / a}}, False),
        (a < 1, {"a": math.nan}, False),
        (a > 10**400, {"a": 10**400 + 1}, True),
        (Eq(3 * a, 1), {"a": Fraction(1, 3)}, True),
        (Eq(a**2, 2), {"a": sqrt(2)}, True),
        (sp.Contains(a, sp.Interval.open(0, 1)), {"a": 1}, False),
        (Eq(mean, 0), {"law": [-0.1, -0.2, 0.3]}, True),
        (Eq(sigma**2, variance) & Eq(9 * variance, 2), {"law": [0, 0, 1]}, True),
    ],
)
def test_an_assumption_at_a_tie_or_a_pole(assumption, values, met):
    assert is_met(assumption, **values) == met


@pytest.mark.parametrize(
    ("flags", "kept", "broken"),
    [
        ({"negative": True}, -3, 3),
        ({"nonpositive": True}, 0, 1e-300),
        ({"nonzero": True}, 0.1, 0.0),
        ({"even": True}, 4.0, 3),
        ({"prime": True}, 7, 9),
        ({"integer": False}, 0.5, 2),
        ({"real": True}, 1, math.inf),
    ],
)
def test_every_flag_of_a_symbol_is_an_assumption(flags, kept, broken):
    claims = [rv.for_all(bound=abs(sp.Symbol("s", **flags)), **at(s=s))(lambda: 0) for s in (kept, broken)]
    assert [check(claim).verdict for claim in claims] == ["supported", "inapplicable"]


def test_a_returned_value_must_respect_its_flags():
    claim = rv.high_probability(
        bound=abs(sp.Symbol("s", positive=True)) + 1, probability=0.1, **at([0, 1], n=1)
    )
    with pytest.raises(rv.UsageError, match="s is positive, but the function returned -5"):
        check(claim(lambda x: {"value": 1.0, "s": -5.0}))


@pytest.mark.parametrize(
    ("bound", "returned", "exact"),
    [
        (sqrt(a * log(2**64)), 2.0, math.sqrt(128 * math.log(2))),
        (log(1 + exp(a)), 1000.0, 1000),
        (log(1 + exp(-a)), 100.0, math.exp(-100)),
        (sp.floor(100 * a), 0.29, 29),
        (log(sp.factorial(a)), 200.0, math.lgamma(201)),
        (a - 1000000.1, 1000000.3, 0.2),
        (sp.Sum(a**k, (k, 0, 3)), 0.5, 1.875),
        (sp.Sum(k, (k, 1, a)), 4.0, 10),
        (sp.Piecewise((1, a**2 > 0.01), (2, True)), 0.1, 2),
    ],
)
def test_a_bound_in_a_returned_name_against_its_value(bound, returned, exact):
    claim = rv.high_probability(bound=bound, probability=0.1, **at([0, 1], n=1))
    found = [check(claim(lambda x, f=f: {"value": exact * f, "a": returned})).verdict for f in (1, 1 + 1e-7)]
    assert found == ["supported", "refuted"]


@pytest.mark.parametrize(
    ("bound", "words"),
    [
        (sp.Integral(exp(-a * t**2), (t, 0, 1)), "compute it in the function"),
        (1 / (1 + 1 / a), "undefined at a = 0"),
        (sp.Function("f")(n), "f cannot be evaluated"),
        (sp.Sum(1 / (k**k + 1), (k, 1, sp.oo)), "no closed form"),
    ],
)
def test_what_cannot_be_evaluated_gets_one_line(bound, words):
    with pytest.raises(rv.UsageError, match=words):
        check(
            rv.high_probability(bound=bound, probability=0.1, **at([0, 1], n=1))(
                lambda x: {"value": 0, "a": 0}
            )
        )


@pytest.mark.parametrize("kind", [rv.for_all, partial(rv.high_probability, probability=0.1)])
@pytest.mark.parametrize("exponent", [1000.0, -1000.0])
@pytest.mark.parametrize(("step", "verdict"), [(0.5, "supported"), (-0.5, "refuted")])
def test_sides_that_leave_the_range_of_doubles_keep_their_order(kind, exponent, step, verdict):
    decorate = kind(quantity=exp(a), bound=exp(b), **at([0, 1], n=1))
    claim = decorate(lambda x=None: {"a": exponent, "b": exponent + step})
    assert check(claim).verdict == verdict


def test_a_formula_nested_too_deeply_gets_one_line():
    bound = a
    for _ in range(300):
        bound = sp.sin(bound, evaluate=False)
    with pytest.raises(rv.UsageError, match="nested"):
        check(rv.for_all(bound=bound, **at(a=1))(lambda: 0))


@pytest.mark.parametrize(
    ("bound", "size", "function", "verdict"),
    [
        (n, 10**15, lambda n: n + 1, "refuted"),
        (2**n, 2000, lambda n: 2**n + 1, "refuted"),
        (2**n, 2000, lambda n: 2**n, "supported"),
        (sp.factorial(n), 171, lambda: math.inf, "refuted"),
        (1 / n, 3, lambda n: Fraction(1, n) + Fraction(1, 10**30), "refuted"),
        (exp(-n), 10**4, lambda: 0.0, "supported"),
        (-exp(-n), 10**4, lambda: 0, "refuted"),
        (-exp(-n), 10**4, lambda: 0.0, "inconclusive"),  # this 0 may be what an underflow left
    ],
)
def test_numbers_beyond_doubles_are_compared_exactly(bound, size, function, verdict):
    assert check(rv.for_all(bound=bound, **at(n=size))(function)).verdict == verdict


@pytest.mark.parametrize(
    ("bound", "function", "verdict"),
    [
        (0, lambda a, b: abs((a + b) - a - b), "supported"),
        (0, lambda a, b: abs((a + b) ** 2 - a * a - 2 * a * b - b * b), "supported"),
        (0, lambda a, b: 1 + a - math.exp(a), "supported"),
        (1e-20, lambda a, b: abs((a + b) - a - b), "refuted"),
        (0, lambda a, b: 1e-30 * a * b, "refuted"),
        (0, lambda a, b: 1e-14 * (a >= 1), "refuted"),
    ],
)
def test_rounding_is_forgiven_and_small_faults_are_not(bound, function, verdict):
    result = check(rv.for_all(bound=bound, **at(a=st.floats(-9, 9), b=st.floats(-9, 9)))(function))
    assert result.verdict == verdict


def test_a_verdict_that_hangs_on_rounding_says_so():
    close, clear = (check(rv.for_all(bound=bound, **at(a=0.1))(lambda a: 3 * a)) for bound in (0.3, 0.4))
    assert (close.verdict, clear.verdict) == ("supported", "supported")
    assert "5.6e-17 as rounding error" in close.notes[0] and not clear.notes


def test_an_unstable_subject_is_not_forgiven():
    rows = np.array([1e9 + 0.1, 1e9 + 0.2, 1e9 + 0.7])
    subjects = {"f": lambda x: (x**2).mean() - x.mean() ** 2}
    claim = rv.for_all(bound=0, subjects=subjects, **at(rows=rows))(lambda rows, f: abs(f(rows) - rows.var()))
    assert check(claim).verdict == "refuted"


def test_threads_do_not_share_a_precision():
    from rvtheory._base.formula import number

    sizes = range(30, 90)
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda size: number(sp.gamma(1 + exp(-a)) - 1, {"a": size}), sizes))
    assert found == pytest.approx([-np.euler_gamma * math.exp(-size) for size in sizes], rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("left", "right", "point"),
    [
        (sp.cos(sp.pi * a), sp.S.Half, Fraction(1, 3)),
        (sp.sin(sp.pi / a), sqrt(2) / 2, 4),
        (sp.atan(sqrt(a)), sp.pi / 3, 3),
        (sp.gamma(a), sqrt(sp.pi), 0.5),
    ],
)
def test_a_tie_at_a_textbook_value_is_settled(left, right, point):
    def met(relation, value):
        return check(rv.for_all(assumptions=[relation], **at(a=value))(lambda: True)).verdict == "supported"

    assert met(left >= right, point) and not met(left > right, point)
    assert not met(Eq(left, right), Fraction(point) + Fraction(1, 10**120))


@pytest.mark.parametrize("size", [10**5, 10**9])
def test_a_tiny_term_beside_equal_constants_decides_a_comparison(size):
    assert is_met(sp.Lt(1 - exp(-n), 1, evaluate=False), n=size)
    assert not is_met(sp.Le(2, 2 - exp(-n), evaluate=False), n=size)


@pytest.mark.parametrize("chance", [0.7, 0.9, 0.07, 0.999, 1 - 1e-10])
def test_a_weight_that_is_written_as_a_complement_is_read_as_one(chance):
    mean, variance = sp.symbols("mean variance")
    assert is_met(sp.Eq(mean, a), rv.Finite([0, 1], [1 - chance, chance]), a=chance)
    assert is_met(sp.Eq(variance, a), rv.Finite([-1, 0, 1], [chance / 2, 1 - chance, chance / 2]), a=chance)
    assert is_met(sp.Eq(3 * mean, 2), rv.Finite([0, 1], [1 / 3, 2 / 3]))


@pytest.mark.parametrize("chance", [1 - 10.0**-power for power in range(5, 15)])
def test_a_law_with_a_weight_near_one_has_the_variance_that_it_states(chance):
    claim = rv.expectation(equals=sp.Symbol("variance"), **at(rv.Finite([0, 1], [1 - chance, chance]), n=3))
    assert check(claim(lambda x: x.var(ddof=1))).verdict == "supported"


@pytest.mark.parametrize(
    ("relation", "right"),
    [
        (lambda: sp.diff(sp.log(1 + exp(0.1 * a)), a, 2) <= 0.0025, "proved"),
        (lambda: sp.diff(sp.log(1 + exp(0.1 * a)), a, 2) <= 0.0024, "refuted"),
        (lambda: sp.expand((1 - 0.1 * a) ** 2) <= 1 - 0.2 * a + 0.01 * a**2, "proved"),
        (lambda: sp.diff(0.1 * a**3, a) > 0.3 * a**2, "refuted"),
        (lambda: sp.diff(a**0.7, a) >= 0.7 * a**-0.3, "proved"),
        (lambda: sp.diff(0.5 * a**2, a) <= a, "proved"),
        (lambda: sp.Eq(sp.diff(0.1 * a**3, a), 0.3 * a**2), "inconclusive"),
        (lambda: sp.integrate(0.3 * a**2, a) >= 0.1 * a**3, "proved"),
        (lambda: sp.Matrix([[0.1 * a, 0.2], [0.1, 3]]).det() <= 0.3 * a - 0.02, "proved"),
    ],
)
def test_sympy_rounds_no_decimal_inside_a_symbolic_claim(relation, right):
    assert check(rv.symbolic(assumptions=[a > 0])(relation)).verdict == right
    assert (0.1 * a).has(sp.Float) and exp(0.1).is_Float
