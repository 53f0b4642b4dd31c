"""Symbolic claims on which sympy's own evaluation, or doubles, would give a wrong verdict."""

import math
from functools import reduce

import pytest
import sympy as sp
from sympy import Eq, exp, log, sqrt

import rvtheory as rv
from rvtheory._certificates import envelope
from rvtheory._prover import prove

x, a, b, n = sp.symbols("x a b n")
p = sp.Symbol("p", positive=True)
ODD, PRIME = sp.Symbol("j", odd=True), sp.Symbol("j", prime=True)
WHOLE = sp.Symbol("k", integer=True)
PREBUILT = p > 0
SOFT = sp.Piecewise((log(1 + x), x >= 0), (0, True))


def loss(z):
    return log(1 + exp(-z))


def at(**values):
    return {"instances": [rv.Instance("one", **values)]}


def check(build, **keywords):
    return rv.run(rv.symbolic(name="c", **keywords)(build), store=None)[-1]


CASES = {
    "the loss rises far out": ("refuted", lambda: loss(x + 1) >= loss(x), {"assumptions": [x >= 200]}),
    "the loss falls": ("proved", lambda: loss(2 * x) < loss(x), {"assumptions": [x > 0]}),
    "the loss is below its tail": ("proved", lambda: loss(x) < exp(-x), {}),
    "a tiny loss at a value": ("refuted", lambda: loss(a) <= exp(-2 * a), at(a=40)),
    "a tiny loss at a constant": ("refuted", lambda: loss(sp.Integer(40)) <= exp(-80), {}),
    "log cosh near 0": ("proved", lambda: log(sp.cosh(a)) >= a**2 / 4, at(a=1e-6)),
    "roots of negatives": (
        "inconclusive",
        lambda: sqrt(a) * sqrt(b) < 0,
        {"where": {a: x, b: x}, "assumptions": [x < 0]},
    ),
    "a root squared": ("inconclusive", lambda: Eq(sqrt(x) ** 2, x), {}),
    "a cancelled pole": ("inconclusive", lambda: Eq(x / x, 1), {}),
    "an excluded pole": ("proved", lambda: Eq(x / x, 1), {"assumptions": [sp.Ne(x, 0)]}),
    "a pole at a value": ("inconclusive", lambda: Eq(1 / (1 + 1 / a), 0), at(a=0)),
    "a defined float": ("refuted", lambda: 3 * a > 0.3, {"where": {a: 0.1}}),
    "floats that sympy would multiply": ("proved", lambda: Eq(p * 0.1 * 3, 0.3 * p), {}),
    "the float e": ("inconclusive", lambda: exp(x) <= math.e, {"assumptions": [x <= 1]}),
    "a decimal just below e": ("refuted", lambda: exp(x) <= 2.718281828459, {"assumptions": [x <= 1]}),
    "a huge power": ("proved", lambda: (1 - a) ** n <= exp(-a * n), at(a=1e-3, n=10**9)),
    "a ceiling at a tie": ("proved", lambda: Eq(sp.ceiling(log(a) / log(10)), 3), at(a=1000)),
    "a binomial": ("proved", lambda: sp.binomial(n, a) <= (sp.E * n / a) ** a, at(n=100, a=7)),
    "decided by a flag": ("proved", lambda: exp(p) + p > 0, {}),
    "decided by sympy alone": ("inconclusive", lambda: PREBUILT, {}),
    "an odd number is not 0": ("proved", lambda: ODD**2 >= 1, {}),
    "not every prime is small": ("refuted", lambda: PRIME < 8, {}),
    "an alternating sign": ("refuted", lambda: (-1) ** WHOLE * p >= p, {}),
    "an even power of -1": ("proved", lambda: Eq((-1) ** (2 * WHOLE), 1), {}),
    "an odd power of -2": ("refuted", lambda: (-2) ** (2 * WHOLE + 1) >= -8, {}),
    "an alternating sum": ("refuted", lambda: sp.Sum((-1) ** WHOLE, (WHOLE, 0, n)) >= 1, {}),
    "a real power of -1": ("inconclusive", lambda: (-1) ** x <= 1, {}),
    "just one of two": ("proved", lambda: sp.Xor(x > 0, x**3 <= 0), {}),
    "one or all of three": ("refuted", lambda: sp.Xor(x > 0, x > 1, x <= 2), {}),
    "a real cube root": ("refuted", lambda: sp.real_root(x, 3) >= 0, {}),
    "a real part that is no real number": ("inconclusive", lambda: sp.re(sqrt(x)) >= 0, {}),
    "one case or another": ("proved", lambda: sp.Or(x > 0, x < 1), {}),
    "a reciprocal of cosh": ("proved", lambda: sp.sech(x) <= 1, {}),
    "coth above 1": ("proved", lambda: sp.coth(p) > 1, {}),
    "csch is not below 1": ("refuted", lambda: sp.csch(p) <= 1, {}),
    "sec and csc": ("proved", lambda: sp.sec(a) > sp.csc(a), at(a=1)),
    "two things of one name": ("inconclusive", lambda: Eq(sp.Function("f")(x), sp.IndexedBase("f")[x]), {}),
    "a vector of that name": (
        "inconclusive",
        lambda: Eq(sp.MatrixSymbol("w", 2, 1)[0, 0], sp.IndexedBase("w")[0]),
        {},
    ),
    "defined where it is claimed": ("proved", lambda: sp.Implies(x > 0, log(x) <= x - 1), {}),
    "false where it is claimed": ("refuted", lambda: sp.Implies(x > 0, log(x) < x - 1), {}),
    "undefined where it is claimed": ("inconclusive", lambda: sp.Implies(x > -1, sqrt(x) >= 0), {}),
    "a guarded assumption": ("refuted", lambda: x > 0, {"assumptions": [sp.Implies(x > 0, log(x) > 1)]}),
    "a constant that the law lacks": (
        "inconclusive",
        lambda: 4 * sp.Symbol("variance") <= 1,
        at(law=rv.AnyWeights([0, 1])),
    ),
    "just if": ("proved", lambda: sp.Equivalent(x > 1, 2 * x > 2), {}),
    "only one way": ("refuted", lambda: sp.Equivalent(x > 1, x**2 > 1), {}),
    "a piece that is not taken": ("proved", lambda: abs(x) >= SOFT, {}),
    "an assumption in pieces": ("refuted", lambda: x > -1, {"assumptions": [SOFT >= 0]}),
    "an undefined alternative": ("inconclusive", lambda: x > 0, {"assumptions": [(x < 0) | (log(x) > 0)]}),
    "a definition under a sum": (
        "proved",
        lambda: sp.Sum(a, (b, 1, n)) <= 2 * sqrt(n),
        {"where": {a: 1 / sqrt(b)}, "assumptions": [n >= 1]},
    ),
    "a pattern substituted": ("proved", lambda: (2 * x * a * b).subs(a * b, x) >= 0, {}),
    "nested deeply": ("inconclusive", lambda: reduce(lambda e, _: sp.sin(e), range(120), x) <= 1, {}),
}


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_is_earned(name):
    verdict, build, keywords = CASES[name]
    result = check(build, **keywords)
    assert result.verdict.value == verdict, result.detail
    assert (result.certificate is None) == (verdict == "inconclusive")
    if result.certificate:
        envelope.confirm(result.certificate)


def test_a_counterexample_beyond_doubles_is_shown_exactly():
    result = check(lambda: log(x) < 1000, assumptions=[x > 0])
    assert result.verdict.value == "refuted"
    assert "inf" not in result.detail
    point = sp.sympify(result.evidence["point"]["x"])
    assert point.is_finite
    assert sp.expand_log(log(point)) >= 1000


def test_what_remains_is_said(monkeypatch):
    monkeypatch.setattr(prove, "BUDGET", 300)
    j, count = sp.symbols("j count", integer=True, positive=True)
    result = check(lambda: sp.Sum(sp.sin(j), (j, 1, count)) <= 2)
    assert result.verdict.value == "inconclusive"
    assert "it remains to show" in result.detail
    assert "Try" in result.detail


@pytest.mark.parametrize(("share", "verdict"), [(1, "proved"), (sp.S.Half, "inconclusive")])
def test_every_summand_must_be_real_and_not_only_the_first(share, verdict):
    j, count = sp.symbols("j count", integer=True)
    result = check(lambda: sp.Sum(a ** (share * j), (j, 2, count)) ** 2 >= 0, assumptions=[count >= 2, a < 0])
    assert result.verdict == verdict


def test_an_assumption_that_may_be_meant_for_every_index_refutes_nothing():
    j, count = sp.symbols("j count", integer=True, positive=True)
    loss = sp.IndexedBase("loss")
    total = check(lambda: sp.Sum(loss[j], (j, 1, count)) >= 0, assumptions=[loss[j] >= 0])
    assert total.verdict == "inconclusive"
    assert "not at every j" in total.detail
    assert check(lambda: loss[j] >= 1, assumptions=[loss[j] >= 0]).verdict == "refuted"
    falling = check(lambda: loss[j] <= loss[1], assumptions=[loss[j + 1] <= loss[j]])
    assert falling.verdict == "inconclusive" and "not at every j" in falling.detail
    f = sp.Function("f")
    assert check(lambda: f(a) + f(b) >= 0, assumptions=[f(a) >= 0]).verdict == "inconclusive"
    assert check(lambda: f(a) + f(b) >= 1, assumptions=[f(a) >= 0, f(b) >= 0]).verdict == "refuted"


T, COUNT, K = sp.symbols("t count k", integer=True, positive=True)
W, F = sp.IndexedBase("w"), sp.Function("f")
TOTAL = sp.Sum(W[K], (K, 1, COUNT))


@pytest.mark.parametrize(
    ("relation", "assumptions", "verdict"),
    [
        (W[T] <= TOTAL, [W[T] >= 0, T <= COUNT], "inconclusive"),
        (W[T] <= 1, [W[T] >= 0, T <= COUNT, Eq(TOTAL, 1)], "inconclusive"),
        (W[T] <= 2 / 2**T, [W[T + 1] <= W[T] / 2, W[1] <= 1], "inconclusive"),
        (W[T] + W[1] >= 0, [W[T] >= 0, W[1] <= 5], "inconclusive"),
        (F(b) - F(a) <= abs(a - b), [F(a) - F(b) <= abs(a - b)], "inconclusive"),
        (TOTAL <= 1, [W[K] >= 0], "refuted"),
        (W[T + 1] < W[T], [W[T + 1] <= W[T]], "refuted"),
        (W[T] <= 1 / 2**T, [W[T + 1] <= W[T] / 2, W[1] <= 1], "refuted"),
    ],
)
def test_a_counterexample_must_meet_an_assumption_at_every_index(relation, assumptions, verdict):
    assert check(lambda: relation, assumptions=assumptions).verdict == verdict


def test_a_refutation_points_out_an_instance_value_that_stands_for_a_fraction():
    result = check(lambda: 11 * p <= 1, **at(p=1 / 11))
    assert result.verdict == "refuted" and "Rational(1, 11)" in str(result.notes)


@pytest.mark.parametrize(("assumptions", "verdict"), [([], "inconclusive"), ([a > 0], "proved")])
def test_a_pole_counts_beside_a_function_that_only_sympy_can_evaluate(assumptions, verdict):
    assert check(lambda: a / a * sp.acot(1) * b**2 >= 0, assumptions=assumptions).verdict == verdict


@pytest.mark.parametrize(("length", "verdict"), [(1, "proved"), (2, "refuted")])
def test_an_instance_fixes_the_length_of_a_vector(length, verdict):
    v, w = sp.MatrixSymbol("v", n, 1), sp.MatrixSymbol("w", n, 1)
    result = check(lambda: sp.Trace(v.T * w) ** 2 >= sp.Trace(v.T * v) * sp.Trace(w.T * w), **at(n=length))
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("term", "keywords"),
    [
        (sp.Function("f")(x), at(f=abs)),
        (sp.IndexedBase("rates")[0], at(rates=[1, 2])),
        (sp.Function("f", integer=False)(x) ** 2, {}),
    ],
)
def test_a_counterexample_cannot_choose_what_is_already_given(term, keywords):
    assert check(lambda: term + term**2 > 0, **keywords).verdict == "inconclusive"


def test_a_counterexample_cannot_choose_what_is_defined_later():
    assert check(lambda: a >= 0, where={a: b + 1, b: x**2}).verdict == "inconclusive"


def test_the_index_of_a_sum_is_every_symbol_of_its_name():
    assert check(lambda: Eq(sp.Sum(sp.Symbol("p"), (p, 1, 3)), 6)).verdict == "proved"


def test_a_counterexample_uses_no_missing_entry_and_no_derived_value():
    w = sp.MatrixSymbol("w", sp.Symbol("d", integer=True, positive=True), 1)
    assert check(lambda: w[1, 0] ** 2 <= sp.Trace(w.T * w)).verdict == "inconclusive"
    derived = [rv.Instance("i", derive=lambda: {"c": [1, 2]})]
    assert check(lambda: sp.IndexedBase("c")[0] >= 0, instances=derived).verdict == "inconclusive"


def test_a_derivative_needs_no_more_than_its_function():
    assert (
        check(lambda: Eq(sp.diff(x**2, x) + a, 2 * x + sp.Abs(a)), assumptions=[a >= 0]).verdict == "proved"
    )


def test_a_proof_says_that_it_takes_the_end_of_a_sum_to_be_whole():
    result = check(lambda: n**2 + sp.Sum(1, (x, 1, n)) >= 2 * n, assumptions=[n >= 0])
    assert result.verdict == "proved" and "for whole n" in result.notes[0]


def test_pythons_own_max_is_told_its_twin():
    with pytest.raises(rv.UsageError, match=r"write sympy\.Max"):
        check(lambda: max(x, 0) >= x)


def test_a_refutation_names_a_float_that_stands_for_an_irrational():
    result = check(lambda: exp(p * math.log(2)) >= 3**p)
    assert result.verdict == "refuted" and "sympy.log(2)" in result.notes[0]


def test_an_undefined_summand_is_explained_without_the_checkers_names():
    k, last = sp.symbols("k last", integer=True, positive=True)
    result = check(lambda: sp.Sum(x**k, (k, 0, last)) <= 1 / (1 - x), assumptions=[x > -1, x < 1])
    assert result.verdict == "inconclusive" and "a summand may be undefined" in result.detail
