"""Rounding decides no verdict, and hides no true difference."""

import math
import zlib
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special, stats

import rvtheory as rv

TENTHS, DIE = [0.1, 0.2, 0.3], [1, 2, 3, 4, 5, 6]
OWN = np.random.default_rng(0)


def check(kind, function, law=None, n=3, trials=None, **keywords):
    claim = kind(instances=[rv.Instance("i", law, n=n)], **keywords)(function)
    return rv.run(claim, store=None, trials=trials)[0]


def chance(function, law=None, **keywords):
    return check(rv.high_probability, function, law, **keywords)


def above(x, mean):
    return x.mean() - mean


def bias_and_variance(x, mean):
    return ((x - mean) ** 2).mean() - x.var() - (x.mean() - mean) ** 2


@pytest.mark.parametrize("atoms", [TENTHS, [1e7 + 0.1, 1e7 + 0.2, 1e7 + 0.3], [1e-31, 2e-31, 3e-31]])
@pytest.mark.parametrize(("strict", "count"), [(False, 10), (True, 17)])
def test_ties_at_zero_against_a_count(atoms, strict, count):
    result = chance(above, atoms, bound=0, strict=strict, probability=0.5)
    assert result.values["estimate"] == pytest.approx(count / 27)
    assert result.verdict == ("refuted" if strict else "supported")


def test_a_verdict_says_so_just_when_it_hangs_on_rounding():
    hangs, free = (chance(above, TENTHS, bound=0, probability=p) for p in (0.38, 0.9))
    assert (hangs.verdict, free.verdict) == ("supported", "supported")
    assert "as rounding error" in str(hangs.notes) and "rounding" not in str(free.notes)


@pytest.mark.parametrize(
    ("function", "law"),
    [
        (lambda x, mean: abs(bias_and_variance(x, mean)), stats.norm(100, 3)),
        (lambda x, mean: abs(bias_and_variance(x, mean)), stats.poisson(3.3)),
        (lambda x: abs((x**2).mean() - x.mean() ** 2 - x.var()), stats.norm(1e4)),
        (lambda x: abs((1 + x[0]) - 1 - x[0]), stats.uniform(0, 1e-17)),
        (lambda x: 1 - math.cos(x[0]) - x[0] ** 2 / 2, stats.uniform(0, 1e-6)),
        (lambda x: abs(np.sin(np.pi * x[0])), stats.poisson(3)),
        (lambda rng: abs(bias_and_variance(rng.normal(size=5), 0.3)), None),
        (lambda rng: abs(bias_and_variance(rng.integers(1, 7, size=3), 3.5)), None),
    ],
)
def test_a_sampled_identity_never_fails(function, law):
    result = chance(function, law, bound=0, probability=0.05)
    assert (result.verdict, result.failures) == ("supported", 0)


@pytest.mark.parametrize(
    ("function", "law", "bound"),
    [
        (lambda x: x[0] * math.log1p(math.exp(-40)), [0, 1], sp.exp(-80)),
        (lambda x: 1e-20, [0, 1], 0),
        (lambda x: 1e-20 * (x[0] == 1), [0, 1], 0),
        (lambda x: x[0], [1e-20, 1], 1e-21),
        (lambda x: 1 / x.mean(), [1e10, 2e10], 1e-11),
        (lambda x: x[0], [1e13 + 1, 1e13 + 2], 1e13),
        (lambda x: float(x[0] == 1e9), [0, 1e9], 0.5),
        (lambda rng: 1e-18 * rng.random(), None, 1e-19),
    ],
)
def test_a_small_difference_that_is_real_refutes(function, law, bound):
    assert chance(function, law, bound=bound, probability=0.4).verdict == "refuted"


@pytest.mark.parametrize(
    ("function", "law", "verdict"),
    [
        (bias_and_variance, DIE, "supported"),
        (bias_and_variance, rv.Finite([0.1, 0.7, 1e6 + 0.1], [0.5, 0.499, 0.001]), "supported"),
        (above, [1e7 + 1, 1e7 + 2, 1e7 + 4], "supported"),
        (lambda x, variance: x.var(ddof=1) - variance, [1e5 + 0.1, 1e5 + 0.7], "supported"),
        (lambda x: x.mean() + 1, [-1e10, 1e10], "refuted"),
        (lambda x, mean: above(x, mean) + 1e-11, DIE, "refuted"),
        (lambda x: 1e-25 * x.mean(), DIE, "refuted"),
    ],
)
def test_an_expectation_of_zero(function, law, verdict):
    assert check(rv.expectation, function, law, equals=0).verdict == verdict


@pytest.mark.parametrize(
    ("probability", "verdict"),
    [
        (1 - sp.Rational(1, 2**60), "supported"),
        (1 - sp.Rational(1, 2**59), "refuted"),
        (0.9999999999, "refuted"),
    ],
)
def test_a_probability_near_one_is_judged_by_its_complement(probability, verdict):
    keywords = {"n": 60, "bound": 0, "probability": probability, "ignores_order": True}
    assert chance(lambda x: x.sum(), [0, 1], **keywords).verdict == verdict


def test_a_tie_that_sampling_cannot_settle_is_enumerated():
    result = chance(lambda x: x[:, 0] * x[:, 5], [0, 1], n=13, bound=0, probability=0.25, batched=True)
    assert (result.verdict, result.method, result.trials) == ("supported", "exact", 2**13)


def test_a_narrow_refutation_shows_digits_that_differ():
    result = chance(lambda x: x[0], [0, 1], bound=0.5, probability=Fraction(1, 2) - Fraction(1, 10**11))
    assert "probability 0.5, where 0.49999999999 is allowed" in result.detail
    result = check(rv.expectation, lambda x: x[0], [0, 1], bound=0.49999999)
    assert "is 0.5, where the bound is 0.49999999" in result.detail


@pytest.mark.parametrize(
    ("probability", "verdict"),
    [(0, "refuted"), (sp.Rational(1, 2**1101), "refuted"), (sp.Rational(1, 2**1100), "supported")],
)
def test_no_stratum_vanishes_by_underflow(probability, verdict):
    keywords = {"n": 1100, "ignores_order": True}
    assert chance(lambda x: x.min(), [0, 1], bound=0, probability=probability, **keywords).verdict == verdict
    assert check(rv.expectation, lambda x: x.min(), [0, 1], bound=probability, **keywords).verdict == verdict


def hashed(x):
    return 1e-10 * (zlib.crc32(x.tobytes()) + 1) / 2**32


@pytest.mark.parametrize(
    ("function", "law", "keywords"),
    [
        (hashed, stats.uniform(), {"bound": 0}),
        (lambda x: hashed(x) / 1000, stats.uniform(), {"bound": 0}),
        (lambda: np.linalg.norm((v := OWN.normal(size=50)) / 3 * 3 - v + v - v * 7 / 7), None, {"bound": 0}),
        (lambda x: abs(x.cumsum()[-1] - math.fsum(x)), stats.uniform(), {"bound": 1e-15, "n": 300}),
        (lambda x: int(x[0]) + 4 * 10**15, [0, 1], {"bound": 4 * 10**15}),
        (lambda x: 1 - 2e-15 * (x[0] > -1), [0, 1], {"bound": 1, "strict": True}),
        (lambda x: 0.5 ** (47 + (x > 0.5).sum()), [0, 1], {"bound": 0}),
        (lambda x: (1 - math.cos(x[0])) / x[0] ** 2, stats.uniform(0, 1e-5), {"bound": 0.5}),
        (lambda x: abs(np.std(x + 1e9) - np.std(x)), stats.norm(), {"bound": 0}),
        (lambda x: float(np.float32(x[0])) - x[0], stats.norm(), {"bound": 0}),
        (lambda x: x.max(), stats.uniform(1.7e15, 10), {"bound": 1.7e15 + 5}),
        (lambda x: abs(np.exp(x).prod() - np.exp(x.sum())), stats.norm(9), {"bound": 0}),
    ],
)
def test_a_difference_that_may_be_rounding_or_real_decides_nothing(function, law, keywords):
    result = chance(function, law, probability=0.1, **keywords)
    assert result.verdict == "inconclusive" and "may be rounding error or real" in result.detail


def test_nor_does_it_decide_an_expectation_or_a_comparison():
    far = {"bound": 1e13 + 4.9, "within": (1e13, 1e13 + 10), "batched": True}
    assert check(rv.expectation, hashed, DIE, bound=0).verdict == "inconclusive"
    assert check(rv.expectation, lambda x: x[:, 0], stats.uniform(1e13, 10), **far).verdict == "inconclusive"
    assert check(rv.comparison, hashed, stats.norm(), trials=64, bound=0).verdict == "inconclusive"


@pytest.mark.parametrize(("stake", "verdict"), [(1, "supported"), (1.05, "refuted")])
def test_a_huge_rare_value_lends_no_allowance_to_the_others(stake, verdict):
    def wealth(x):
        return stake * 2.0**60 * (x > 0.5).all()

    assert check(rv.expectation, wealth, [0, 1], n=60, bound=1, ignores_order=True).verdict == verdict
    assert chance(lambda rng: 1e6 ** rng.integers(9), bound=2, probability=0.7).verdict == "refuted"


def test_a_share_that_is_counted_ties_with_its_bound():
    result = chance(lambda x: (x > 0.5).mean() - 0.999, [0, 1], bound=0.001, probability=0.1)
    assert (result.verdict, result.failures) == ("supported", 0)


@pytest.mark.parametrize(("n", "t"), [(30, 1), (100, 0.5), (100, 2)])
@pytest.mark.parametrize(("factor", "verdict"), [(1, "supported"), (1 + sp.Rational(1, 10**9), "refuted")])
def test_an_identity_whose_mean_is_far_above_the_usual_value(n, t, factor, verdict):
    keywords = {"n": n, "equals": factor * sp.cosh(sp.Rational(t)) ** n, "ignores_order": True}
    assert check(rv.expectation, lambda x: math.exp(t * x.sum()), [-1, 1], **keywords).verdict == verdict


@pytest.mark.parametrize(("epsilon", "sensitivity"), [(0.01, 1), (1e-5, 1), (0.1, 1000)])
def test_a_privacy_loss_at_its_bound_is_not_refuted_under_noise_of_its_own(epsilon, sensitivity):
    own, noise = np.random.default_rng(0), stats.laplace(scale=sensitivity / epsilon)

    def verdict(bound, offset=0):
        def loss(trials):
            z = noise.rvs(trials, random_state=own)
            return noise.logpdf(z) - noise.logpdf(z - sensitivity) - offset

        return chance(loss, bound=bound, probability=0.05, batched=True).verdict

    assert {verdict(epsilon), verdict(0, epsilon)} <= {"supported", "inconclusive"}
    assert (verdict(epsilon + 1e-9), verdict(epsilon * (1 - 1e-7))) == ("supported", "refuted")


@pytest.mark.parametrize("scale", [1, 1e-9, 1e9])
def test_a_rank_that_hangs_on_a_tie_is_no_rounding_error(scale):
    def one_rank_too_low(x):
        return x[-1] - np.sort(x[:-1])[math.ceil(len(x) * 0.9) - 2]

    assert (
        chance(one_rank_too_low, stats.expon(0, scale), n=20, bound=0, probability=0.1).verdict == "refuted"
    )


def test_single_precision_refutes_nothing():
    def weights(x):
        return special.softmax(x.astype("f4")).sum()

    assert chance(weights, stats.norm(), bound=1, probability=0.01).verdict != "refuted"
    mean = check(rv.expectation, lambda x: x.astype("f4").mean(), [0.1, 0.2, 0.7], equals=sp.Symbol("mean"))
    assert mean.verdict != "refuted"


def simpson(n):
    grid = np.linspace(0, 1, 2 * n + 1)
    return abs(integrate.simpson(np.exp(grid), x=grid) - (math.e - 1))


def single(n):
    grid = np.linspace(0, 1, n**3, dtype="f4")
    return abs(float(integrate.trapezoid(np.exp(grid), x=grid)) - (math.e - 1))


def heron(n):
    root = 1.0
    for _ in range(n):
        root = (root + 2 / root) / 2
    return abs(root * root - 2)


@pytest.mark.parametrize(
    ("error", "power", "verdict"),
    [
        (simpson, 4, "supported"),
        (simpson, 5, "refuted"),
        (heron, 1, "inconclusive"),
        (single, 6, "inconclusive"),
    ],
)
def test_a_rate_is_not_refuted_by_its_floor(error, power, verdict):
    claim = rv.rate(order=sp.Symbol("n") ** -power, over={"n": [10, 30, 100]})(error)
    assert rv.run(claim, store=None)[0].verdict == verdict


@pytest.mark.parametrize("bits", [32, 48, 62])
@pytest.mark.parametrize("per", [1, 30])
def test_collisions_among_large_keys_are_no_rounding(bits, per):
    """By the birthday formula, 30 keys share one of 256 buckets with probability 0.83."""

    def collisions(x):
        return (len(x) - len({zlib.crc32(key.tobytes()) % 256 for key in x})) / per

    assert chance(collisions, stats.randint(0, 2**bits), n=30, bound=0, probability=0.01).verdict == "refuted"


@pytest.mark.parametrize("bits", [50, 54, 62])
def test_the_parity_of_a_large_key_is_no_rounding(bits):
    result = chance(lambda x: x[0] % 2, stats.randint(0, 2**bits), bound=0, probability=0.01)
    assert result.verdict == "refuted"


@pytest.mark.parametrize(
    ("atoms", "n", "bias"),
    [
        ([1.7e12, 1.7e12 + 1000], 1000, 20),
        ([1.7e12, 1.7e12 + 1000], 1000, 0.1),
        ([10**9, 10**9 + 1], 1000, 0.01),
        ([-(10**13), 10**13], 1, 0.5),
    ],
)
def test_a_bias_among_large_values_is_not_supported(atoms, n, bias):
    def verdict(function):
        claim = {"n": n, "equals": sp.Symbol("mean"), "ignores_order": True}
        return check(rv.expectation, function, atoms, **claim).verdict

    assert verdict(lambda x: x.mean()) == "supported"
    assert verdict(lambda x: x.mean() + bias) != "supported"


@pytest.mark.parametrize(("centre", "spread"), [(1.7e9, 0.01), (1.7e9, 0.1), (1.7e12, 10)])
def test_a_long_mean_far_from_zero_is_not_forgiven_a_standard_error(centre, spread):
    """It exceeds its mean by one standard error with probability 0.159."""
    bound = sp.sympify("mean + sigma / sqrt(n)")
    keywords = {"n": 10_000, "bound": bound, "probability": 0.12, "batched": True, "trials": 2000}
    assert chance(lambda x: x.mean(1), stats.norm(centre, spread), **keywords).verdict != "supported"


def test_a_refutation_by_infinite_values_says_that_they_may_be_an_overflow():
    with np.errstate(over="ignore"):
        result = chance(lambda x: np.log(np.exp(x[0])), [800, 900], bound=1000, probability=0.1)
    assert result.verdict == "refuted" and "overflow" in result.detail
