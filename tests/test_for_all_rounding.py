"""In a for-all claim, rounding refutes nothing and hides no real excess. Each truth is a textbook's."""

import cmath
import math
import struct
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from math import cos, pi

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import special, stats

import rvtheory as rv

a, b, h, n, p, u, total = sp.symbols("a b h n p u total")
OWN = np.random.default_rng(0)


def verdict(function, bound, given):
    subjects = {name: given[name] for name in given.keys() & {"f"}}
    instance = rv.Instance("here", **{name: given[name] for name in given.keys() - subjects.keys()})
    claim = rv.for_all(name="mine", bound=bound, subjects=subjects, instances=[instance], examples=40)
    return rv.run(claim(function), store=None)[0].verdict


def vectors(size, low, high):
    return arrays.arrays(float, size, elements=st.floats(low, high))


def orthogonal(rng):
    q = np.linalg.qr(rng.normal(size=(5, 5)))[0]
    return np.linalg.norm(q @ q.T - np.eye(5))


def pseudo_inverse(rng):
    m = rng.normal(size=(5, 3))
    return np.abs(m @ np.linalg.pinv(m) @ m - m).max()


def series(a):
    """This loop never ends if every sum is rounded up."""
    term, value, k = 1.0, 1.0, 0
    while value + term != value:
        k += 1
        term *= a / k
        value += term
    return abs(value - math.exp(a))


def drawn_inside(data):
    x, y = data.draw(st.floats(-1e3, 1e3)), data.draw(st.floats(-1e3, 1e3))
    return abs((x + y) - x - y)


def one_pass_variance(v):
    return (v * v).mean() - v.mean() ** 2


def summation_error(v):
    return {"value": abs(v.cumsum()[-1] - math.fsum(v)), "total": v.sum()}


def trimmed_off_by_one(v):
    k = int(0.1 * len(v))
    return np.sort(v)[k + 1 : len(v) - k + 1].mean() - stats.trim_mean(v, 0.1)


def sum_of_tenths(n):
    value = 0.0
    for _ in range(n):
        value += 0.1
    return value


def z_scores(v):
    return (v - v.mean()) / v.std()


def neighbours(*steps):
    return 99 + math.ulp(99) * np.array(steps)


def in_a_thread(a):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: abs((a + 0.1) - a - 0.1)).result()


TRUE = {
    "fourth powers": (lambda a: (a * a) ** 2 - a * a * a * a, 0, {"a": st.floats(10, 1000)}),
    "a square at 1e6": (
        lambda a, b: abs((a + b) ** 2 - a * a - 2 * a * b - b * b),
        0,
        {"a": st.floats(-1e6, 1e6), "b": st.floats(-1e6, 1e6)},
    ),
    "underflow": (lambda a: -a * a, -(a**2), {"a": 1e-200}),
    "a subnormal logarithm": (lambda a: -a * math.log(a), -a * sp.log(a), {"a": 2.2250738585e-313}),
    "an absorbed subnormal": (lambda a: math.exp(a) - 1 - a, a**2, {"a": -2e-309}),
    "the union bound": (lambda p, n: 1 - (1 - p) ** n, n * p, {"p": st.floats(1e-18, 1e-12), "n": 700}),
    "two absorbed points": (lambda v: abs(np.std(v + 1) - np.std(v)), 0, {"v": vectors(2, 1e-25, 1e-20)}),
    "a shifted range": (lambda v: abs(np.ptp(v + 1e6) - np.ptp(v)), 0, {"v": vectors(2, -1, 1)}),
    "Popoviciu at a point": (lambda a, b: np.std([a] * 3), (a - b) / 2, {"a": 0.1, "b": 0.1}),
    "roots of whole numbers": (lambda n: math.sqrt(n) ** 2 - n, 0, {"n": st.integers(1, 10**9)}),
    "errors that cancel": (
        lambda n: (n + 1) ** 0.5 - n**0.5,
        1 / (2 * sp.sqrt(n)),
        {"n": st.integers(1, 10**12)},
    ),
    "sin of multiples of pi": (lambda n: abs(np.sin(np.pi * n)), 0, {"n": st.integers(0, 100)}),
    "a right angle": (lambda a: math.cos(math.atan2(a, 0)), 0, {"a": st.floats(0.5, 2)}),
    "the angle of i": (lambda a: np.cos(np.angle(a * 1j)), 0, {"a": 1.0}),
    "a library's own pi": (lambda n: abs(np.sinc(n)), 0, {"n": st.integers(1, 100)}),
    "polar coordinates": (lambda a: abs(cmath.rect(*cmath.polar(a * 1j)).real), 0, {"a": 3.0}),
    "a complex logarithm": (lambda a: abs(np.exp(np.log(-a + 0j)).imag), 0, {"a": 1.0}),
    "a ufunc's method": (lambda a: (a + 1e3) - 1e3 + np.arctan2.outer([0], [1]).sum(), a, {"a": 0.1}),
    "a full turn": (lambda: abs(math.sin(math.tau)), 0, {}),
    "names imported from math": (lambda: cos(pi / 2), 0, {}),
    "floats from rng": (lambda rng: (z := rng.normal()) + 1 - 1 - z, 0, {}),
    "QR": (orthogonal, 0, {}),
    "a loop that needs the nearest": (series, 0, {"a": st.floats(0, 3)}),
    "data()": (drawn_inside, 0, {"data": st.data()}),
    "a decimal that is no double": (
        lambda a: 1 / (1 - a),
        1 / (1 - a),
        {"a": st.floats(1 - 1e-14, 1 - 2e-16)},
    ),
    "the binomial theorem": (
        lambda n: stats.binom.pmf(np.arange(n + 1), n, 0.3).sum(),
        1,
        {"n": st.integers(1, 500)},
    ),
    "gamma": (lambda a: special.gamma(a + 1), a * sp.gamma(a), {"a": st.floats(0.1, 150)}),
    "a long loop": (lambda n: abs(sum_of_tenths(n) - n / 10), 0, {"n": 15_000}),
    "a single-precision subject with two answers": (
        lambda v, f: np.abs(np.matmul(*f(v)) - v).max(),
        0,
        {"v": arrays.arrays("f4", (3, 3), elements=st.floats(-1, 1, width=32)), "f": np.linalg.qr},
    ),
    "a small radius": (
        lambda v: np.abs(np.clip(v + 1, v - 2 / 255, v + 2 / 255) - v).max(),
        2 / 255,
        {"v": arrays.arrays("f4", 1, elements=st.floats(0, 1, width=32))},
    ),
    "scipy's logarithm": (lambda v: stats.gmean(v) - v.mean(), 0, {"v": np.full(2, 1e38)}),
    "a third in Decimal": (lambda n: abs(Decimal(1) / n * n - 1), 0, {"n": st.integers(1, 99)}),
    "a root in Decimal": (lambda n: Decimal(n).sqrt(), sp.sqrt(n), {"n": st.integers(1, 99)}),
    "a Decimal made of doubles": (lambda a: Decimal(3 * a), 3 * a, {"a": st.floats(0, 1)}),
    "a tie in sympy": (lambda n: sp.sqrt(n) * sp.sqrt(2), sp.sqrt(2 * n), {"n": st.integers(1, 99)}),
    "a factorial beyond doubles": (lambda n: mpmath.factorial(n), n**n, {"n": 171}),
    "a tie beyond doubles": (lambda n: mpmath.mpf(n) ** n, n**n, {"n": st.integers(171, 300)}),
    "a tie below doubles": (lambda n: mpmath.exp(-n), sp.exp(-n), {"n": st.integers(800, 900)}),
    "a subject with large answers": (
        lambda v, f: abs(f(v) - v.size * (v**4).mean()),
        0,
        {"v": vectors(5, -1e4, 1e4), "f": lambda v: (v * v) @ (v * v)},
    ),
}
FALSE = {
    "a wave far out": (lambda a: math.sin(a), 0, {"a": st.floats(1e13, 1e14)}),
    "a saw far out": (lambda a: round(a) - a, 0, {"a": st.floats(1e11, 1e12)}),
    "a tiny multiple": (lambda a: 1e-16 * a, 0, {"a": st.floats(0, 1)}),
    "a tiny factor on large data": (
        lambda v, a: a * abs(np.mean(v) - np.median(v)),
        0,
        {"v": vectors(5, 1e9, 1e9 + 10), "a": st.floats(1e-12, 2e-12)},
    ),
    "a tiny factor on each of two large numbers": (
        lambda v, a: abs(a * np.mean(v) - a * v[0]),
        0,
        {"v": vectors(5, 1e9, 1e9 + 10), "a": st.floats(1e-18, 2e-18)},
    ),
    "tiny draws": (lambda a, rng: a * rng.random(), 0, {"a": 1e-20}),
    "tiny draws of its own": (lambda a: a * OWN.random(), 0, {"a": 1e-20}),
    "a tiny spread": (lambda v: np.std(v), 0, {"v": vectors(3, 1e-25, 1e-20)}),
    "a tiny loss": (lambda a: math.log1p(math.exp(-a)), sp.exp(-2 * a), {"a": 35}),
    "the eleventh digit": (lambda a: a * (1 + 1e-11), a, {"a": st.floats(1, 2)}),
    "a large int": (lambda n: n + 1, n, {"n": 2**60}),
    "a root in sympy": (lambda n: sp.sqrt(n * n + 1), n, {"n": 10**9}),
    "a cent": (lambda a: a + Decimal("0.01"), a, {"a": st.decimals(10**13, 10**15, places=2)}),
    "a cent that is rounded away": (
        lambda n: n - 3 * (Decimal(n) / 3).quantize(Decimal("0.01")),
        0,
        {"n": st.integers(1, 99)},
    ),
    "a stated accuracy in Decimal": (lambda n: abs(Decimal(1) / n * n - 1), 1e-30, {"n": 3}),
    "a bias in half precision": (lambda v: special.softmax(v).sum() - 0.9, 0, {"v": np.float16([0, 1, 2])}),
    "a power beyond doubles": (lambda n: mpmath.mpf(n) ** n, sp.factorial(n), {"n": 171}),
    "a tail below doubles": (lambda a: mpmath.exp(-a * a / 2), sp.exp(-a * a), {"a": st.floats(50, 60)}),
    "a Decimal below doubles": (lambda a: Decimal(-a * a / 2).exp(), sp.exp(-a * a), {"a": 50.5}),
    "an unstable subject": (
        lambda v, f: -f(v),
        0,
        {"v": vectors(4, 1e8, 1e8 + 1), "f": one_pass_variance},
    ),
    "the same, given a seed": (
        lambda seed, f: -f(1e8 + np.random.default_rng(seed).random(4)),
        0,
        {"seed": st.integers(2**60, 2**63), "f": one_pass_variance},
    ),
    "a subject that is many units off": (
        lambda a, f: {"value": abs(f(a) - math.expm1(a)), "u": math.ulp(math.expm1(a))},
        4 * u,
        {"a": st.floats(1e-12, 1), "f": lambda a: math.exp(a) - 1},
    ),
    "a subject that is a few hundred units off": (
        lambda a, f: {"value": abs(f(a) - math.expm1(a)), "u": math.ulp(math.expm1(a))},
        4 * u,
        {"a": st.floats(1e-3, 2e-3), "f": lambda a: math.exp(a) - 1},
    ),
    "a loose accuracy": (
        lambda v: abs(one_pass_variance(v) - v.var()),
        0.05,
        {"v": vectors(4, 1e8, 1e8 + 1)},
    ),
    "a tail by subtraction": (
        lambda a, f: {"value": abs(f(a) - special.ndtr(-a)), "p": special.ndtr(-a)},
        p / 10,
        {"a": st.floats(0, 12), "f": lambda a: 1 - special.ndtr(a)},
    ),
    "a tolerance of 0": (
        lambda v: {"value": abs(float(v.astype("f4").sum()) - v.sum()), "u": 1e-12, "tolerance": 0},
        u,
        {"v": vectors(9, 0.1, 1)},
    ),
    "a stated accuracy": (
        lambda v: abs(one_pass_variance(v) - v.var()),
        1e-6,
        {"v": vectors(4, 1e8, 1e8 + 1)},
    ),
    "a bound on rounding": (summation_error, u * total / 100, {"v": vectors(20, 0, 1), "u": 2.0**-53}),
    "a count at a tie": (trimmed_off_by_one, 0, {"v": vectors(30, 0, 1e5)}),
    "a ceiling at a tie": (lambda a, n: math.ceil(a * n), sp.ceiling(a * n), {"a": 0.07, "n": 100}),
    "near ties taken for ties": (
        lambda v, f: abs(f(v) - v.argmax()) / 2,
        0,
        {"v": np.array([1, 1 + 1e-9]), "f": lambda v: np.isclose(v, v.max()).argmax()},
    ),
    "a wrong constant at a near tie": (lambda v: z_scores(v).max(), 0.5, {"v": neighbours(0, 1001)}),
    "an absolute tolerance": (
        lambda v, f: abs(f(v) - np.median(v)),
        0,
        {"v": vectors(3, 1e-15, 1e-13), "f": lambda v: np.median(v) * (abs(v).max() > 1e-12)},
    ),
}
UNCLEAR = {
    "no digits left": (lambda a: (1 - cos(a)) / a**2, 0.5, {"a": st.floats(1e-9, 1e-7)}),
    "a difference quotient": (
        lambda a, h, f: abs((f(a + h) - f(a)) / h - f(a)),
        2 * h,
        {"a": st.floats(-1, 1), "h": st.floats(1e-11, 1e-10), "f": math.exp},
    ),
    "a bound below the noise": (lambda p: 1 - (1 - p) ** 10, 5 * p, {"p": st.floats(1e-18, 1e-16)}),
    "a unit that the function sees": (
        lambda v, u: abs(float(v.astype("f4").sum()) - math.fsum(v)),
        u,
        {"v": vectors(9, 0.1, 1), "u": 1e-12},
    ),
    "a bias below the noise": (
        lambda v: v.var(ddof=1) - one_pass_variance(v),
        0,
        {"v": vectors(5, 1e8, 1e8 + 1)},
    ),
    "a count beside a quotient": (
        lambda a, n: abs((math.sin(a + 1e-14) - math.sin(a)) / 1e-14 - 1.01 * math.cos(a)),
        0,
        {"a": st.floats(0.5, 1), "n": 10_000},
    ),
    "a shift that swamps the data": (
        lambda v, a: abs(one_pass_variance(v + a) - v.var()),
        0,
        {"v": vectors(5, 0, 1), "a": st.floats(0, 1e9)},
    ),
    "a root with no digits": (
        lambda a: abs((a - math.sqrt(a * a - 4)) * (a + math.sqrt(a * a - 4)) / 4 - 1.1),
        0,
        {"a": st.floats(1e8, 1e9)},
    ),
    "Samuelson on two neighbours": (lambda v: np.abs(z_scores(v)).max(), 1, {"v": neighbours(0, 1)}),
    "a skewness of close points": (lambda v: abs((z_scores(v) ** 3).mean()), 0, {"v": neighbours(0, 101)}),
    "a subject on neighbours": (lambda v, f: abs(f(v).mean()), 0, {"v": neighbours(0, 7), "f": z_scores}),
    "a ceiling far out": (lambda a: math.ceil(a) - a, 0, {"a": st.floats(1e15, 2e15)}),
    "folded constants": (lambda: 0.1 + 0.2 - 0.3, 0, {}),
    "draws of its own": (lambda: np.linalg.norm((v := OWN.normal(size=99)) / 7 * 7 - v), 0, {}),
    "a millisecond in a timestamp": (lambda a: a + 0.001, a, {"a": st.floats(1.6e9, 1.7e9)}),
    "one in 1e15": (lambda n: float(n + 1), n, {"n": 10**15}),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_claim_is_supported(name):
    assert verdict(*TRUE[name]) == "supported"


@pytest.mark.parametrize("name", FALSE)
def test_a_real_excess_refutes(name):
    assert verdict(*FALSE[name]) == "refuted"


@pytest.mark.parametrize("name", UNCLEAR)
def test_an_excess_that_may_be_either_decides_nothing(name):
    assert verdict(*UNCLEAR[name]) == "inconclusive"


@pytest.mark.parametrize(
    ("function", "given", "wrong"),
    [
        (in_a_thread, {"a": st.floats(1, 100)}, "refuted"),
        (pseudo_inverse, {}, "refuted"),
        (TRUE["a square at 1e6"][0], dict.fromkeys("ab", st.floats(-1e9, 1e9)), "refuted"),
        (lambda a: abs(math.exp(a + 7.3) - math.exp(a) * math.exp(7.3)), {"a": st.floats(0, 30)}, "refuted"),
        (lambda a, f: abs(f(special.expit(a)) - a), {"a": st.floats(-30, 30), "f": special.logit}, "refuted"),
        (
            lambda v, f: np.abs((projection := v @ f(v)) - projection.T).max(),
            {"v": np.array([[1e-6, 0, 1e-9], [1e-6, 0, 1], [2, 0, 2], [2, 1e-9, 1e-6]]), "f": np.linalg.pinv},
            "refuted",
        ),
        (lambda v: stats.gmean(v) - v.mean(), {"v": vectors(2, 1e-100, 1e100)}, "refuted"),
        (
            lambda v: abs(special.softmax(v).sum() - 1),
            {"v": arrays.arrays("f2", 5, elements=st.floats(-5, 5, width=16))},
            "refuted",
        ),
        (lambda a: 1e-13 * zlib.crc32(struct.pack("d", a)) / 2**32, {"a": st.floats(0, 1)}, "supported"),
    ],
)
def test_where_rounding_is_hard_to_measure_no_verdict_is_wrong(function, given, wrong):
    assert verdict(function, 0, given) != wrong


@pytest.mark.parametrize(
    ("function", "bound", "at"),
    [
        (lambda a: 1 - math.cos(a), a**2 / 2, 1e-5),
        (lambda a: math.log(math.cosh(a)), a**2 / 2, 1e-5),
        (lambda a: math.log(1 + math.exp(-a)), sp.exp(-a), 30.5),
    ],
)
def test_a_staircase_in_doubles_is_rounding_but_a_real_excess_is_not(function, bound, at):
    assert [verdict(function, side, {"a": at}) for side in (bound, bound / 2)] == ["supported", "refuted"]


def test_measuring_leaves_the_process_as_it_was_even_if_the_function_raises():
    def state():
        return math.cos, np.cos, cos, math.pi, pi, sys.gettrace(), 1 + tiny, 1 - tiny

    def particular(a):
        assert math.pi == 3.141592653589793
        return a

    tiny = 1e-20
    before = state()
    assert verdict(particular, 0, {"a": 1e-30}) == "refuted" and state() == before


def test_a_comparison_of_the_functions_own_refutes_and_says_if_it_hangs_on_rounding():
    def notes(function):
        [result] = rv.run(rv.for_all(instances=[rv.Instance("i", a=0.1)])(function), store=None)
        assert result.verdict == "refuted"
        return str(result.notes)

    assert "rounds another way" in notes(lambda a: 3 * a <= 0.3)
    assert "rounds another way" not in notes(lambda a: 4 * a <= 0.3)


def test_a_ceiling_that_hangs_on_rounding_says_so():
    def notes(function):
        claim = rv.for_all(bound=sp.ceiling(sp.log(n, 2)), instances=[rv.Instance("i", n=2**29)])
        [result] = rv.run(claim(function), store=None)
        assert result.verdict == "refuted"
        return str(result.notes)

    assert "rounds another way" in notes(lambda n: math.ceil(math.log(n) / math.log(2)))
    assert "rounds another way" not in notes(lambda n: n.bit_length())


@pytest.mark.parametrize(
    ("function", "given"),
    [
        (lambda a: stats.norm.pdf(a) * a / (1 + a * a) - stats.norm.sf(a), {"a": 38.0}),
        (lambda a: math.exp(-a * a) / (2 * a) - special.erfc(a), {"a": 26.7}),
    ],
)
def test_a_tail_that_a_library_gives_as_zero_refutes_nothing(function, given):
    assert function(**given) > 0 and verdict(function, 0, given) == "inconclusive"


@pytest.mark.parametrize("share", [1e-5, 1e-2, sp.Symbol("rtol")])
@pytest.mark.parametrize(
    ("naive", "accurate"),
    [
        (lambda a: 1 - special.ndtr(a), lambda a: special.ndtr(-a)),
        (lambda a: math.log(1 + math.exp(-4 * a)), lambda a: math.log1p(math.exp(-4 * a))),
    ],
)
def test_noise_that_misses_a_relative_tolerance_earns_no_support(share, naive, accurate):
    def outcome(function):
        error, size = sp.symbols("error size")
        instance = rv.Instance("i", a=st.floats(0, 12), rtol=1e-3)
        claim = rv.for_all(quantity=error, bound=share * size, instances=[instance])
        check = claim(lambda a: {"error": abs(function(a) - accurate(a)), "size": accurate(a)})
        return rv.run(check, store=None)[0].verdict

    assert outcome(naive) != "supported" and outcome(lambda a: accurate(a) * (1 + 1e-9)) == "supported"


@pytest.mark.parametrize(
    ("function", "given"),
    [
        (lambda a, b: abs(a) * abs(b) - math.sqrt(a * a * b * b), {"a": 7e-142, "b": -7e-142}),
        (lambda u: abs(u).min() - np.cbrt(abs(u.prod())), {"u": np.array([1e-120, -2e-120, 3e-120])}),
        (lambda u: abs(u).min() - abs(u.prod()) ** (1 / 20), {"u": np.array([-1e-17, 2e-17] * 10)}),
        (lambda u: abs(u).min() - np.cbrt(abs(u.prod())), {"u": vectors(3, -1, 1)}),
    ],
)
def test_a_product_that_underflows_refutes_nothing(function, given):
    assert verdict(function, 0, given) != "refuted"
    assert verdict(lambda a: a * a * a * a + 1e-3, 0, {"a": 1e-100}) == "refuted"


@pytest.mark.parametrize("tiny", [1e-100, 1e-200])
def test_an_underflow_inside_a_library_refutes_nothing(tiny):
    def round_trip(a):
        return -special.gammaincinv(4, special.gammainc(4, a))

    assert verdict(round_trip, -a, {"a": tiny}) == "inconclusive"
    assert verdict(lambda a: 0.0, -a, {"a": tiny}) == "refuted"


@pytest.mark.parametrize("small", [2.0**-power for power in (10, 14, 20, 30, 40)])
def test_what_an_svd_leaves_of_an_ill_conditioned_matrix_refutes_nothing(small):
    """A·A⁺ is a projection, so its norm is 1, and that of its double is 2."""
    given = {"a": np.array([[1, 1, 0], [1, 1, 0], [1, 1, small]])}
    assert verdict(lambda a: np.linalg.norm(a @ np.linalg.pinv(a), 2), 1, given) != "refuted"
    assert verdict(lambda a: np.linalg.norm(2 * a @ np.linalg.pinv(a), 2), 1, given) == "refuted"


@pytest.mark.parametrize("given", [{"n": 100}, {"n": 100, "a": st.floats(0, 1)}])
@pytest.mark.parametrize("excess", [1e-10, 1e-7])
@pytest.mark.parametrize(
    "zero",
    [
        lambda n: math.ceil(0.1 * n) - 10,
        lambda n: float(0.1 * n != 10),
        lambda n: round(0.025 * n) - 2,
        lambda n: 1 / (1e300 * (0.1 * n - 10) + 1) - 1,
    ],
)
def test_a_count_that_rounding_tips_over_hides_no_small_excess(zero, excess, given):
    assert verdict(lambda n: 1 + excess + zero(n), 1, given) != "supported"
    assert verdict(lambda n: 0.1 + 0.2 + zero(n), 0.3, given) == "supported"


@pytest.mark.parametrize(
    "v",
    [
        [1, 1, 1, -64, -95],
        np.float32([0, 2.0548904, 2.0548904, 2.0548904]),
        pd.Series([0, 1e6 / 3, -6384e3, 8795e3]),
    ],
)
@pytest.mark.parametrize("shift", [0, 1e-3])
def test_what_is_left_of_zero_may_stand_on_either_side(v, shift):
    def residue(v):
        return abs((v - np.mean(v)).sum()) + shift

    claim = rv.for_all(quantity=a, bound=b, instances=[rv.Instance("i", v=v)])
    [found] = rv.run(claim(lambda v: {"a": 0.0, "b": -residue(v)}), store=None)
    assert {found.verdict == "refuted", verdict(residue, 0, {"v": v}) == "refuted"} == {bool(shift)}
