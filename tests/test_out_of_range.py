"""Where a function runs out of doubles, or out of digits, there is no verdict."""

import math

import numpy as np
import pytest
import sympy as sp
from hypothesis import strategies as st
from scipy import stats

import rvtheory as rv

n, q, e, mean, sigma, delta = sp.symbols("n q e mean sigma delta")


def verdict(make, function, law=None, size=1, **keywords):
    claim = make(instances=[rv.Instance("i", law, n=size, delta=0.2)], **keywords)(function)
    with np.errstate(all="ignore"):
        return rv.run(claim, store=None)[0].verdict


def likelihoods(x):
    return {"q": stats.norm.pdf(x).prod(), "e": stats.norm.pdf(x, 1).prod()}


@pytest.mark.parametrize(
    ("make", "function", "law", "keywords"),
    [
        (rv.high_probability, likelihoods, stats.norm(), {"quantity": q, "bound": e}),
        (rv.high_probability, lambda x: np.subtract(*likelihoods(x).values()), stats.norm(), {"bound": 0}),
        (rv.high_probability, lambda x: math.prod(x.tolist()), stats.uniform(), {"bound": sp.exp(-2 * n)}),
        (rv.high_probability, lambda x: np.exp(x.sum()), stats.uniform(), {"bound": sp.exp(2 * n / 5)}),
        (
            rv.high_probability,
            lambda x: {"q": np.exp(x.sum()), "e": np.exp(x.sum() / 1.1)},
            stats.uniform(),
            {"quantity": q, "bound": e},
        ),
        (rv.expectation, lambda x: x.prod(), [0.1, 0.2], {"bound": 20**-n, "ignores_order": True}),
    ],
)
def test_a_false_claim_does_not_pass_once_both_sides_are_lost(make, function, law, keywords):
    assert verdict(make, function, law, 100, **keywords) == "refuted"
    assert verdict(make, function, law, 2000, **keywords) == "inconclusive"


@pytest.mark.parametrize(
    ("function", "keywords"),
    [
        (lambda x: 1.0 * (np.exp(-1000 * x).sum() < 0), {"bound": 0}),
        (lambda x: 0.0, {"bound": sp.exp(-n)}),
        (lambda x: {"q": np.log(x).sum()}, {"quantity": sp.exp(q), "bound": sp.exp(-n / 2)}),
        (lambda x: x.sum(), {"bound": sp.exp(n)}),
    ],
)
def test_a_true_zero_or_a_logarithm_keeps_its_verdict(function, keywords):
    assert verdict(rv.high_probability, function, stats.uniform(), 2000, **keywords) == "supported"


@pytest.mark.parametrize(
    ("function", "keywords"),
    [
        (lambda a: {"q": np.exp(a), "e": np.exp(a / 2)}, {"quantity": q, "bound": e}),
        (lambda a: {"q": np.exp(-a / 2), "e": np.exp(-a)}, {"quantity": q, "bound": e}),
        (lambda a: 0.5**a - 0.25**a, {"bound": 0}),
        (lambda a: np.exp(a), {"bound": sp.exp(sp.Symbol("a") / 2)}),
    ],
)
def test_a_for_all_claim_needs_some_example_whose_sides_are_not_lost(function, keywords):
    def on(least):
        claim = rv.for_all(instances=[rv.Instance("i", a=st.floats(least, 2000))], **keywords)(function)
        with np.errstate(all="ignore"):
            return rv.run(claim, store=None)[0].verdict

    assert on(1) == "refuted" and on(1500) != "supported"


@pytest.mark.parametrize("function", [lambda a: 0.0, lambda a: -np.exp(-a), lambda a: abs(a - a)])
def test_a_zero_that_hides_no_excess_is_supported(function):
    claim = rv.for_all(bound=0, instances=[rv.Instance("i", a=st.floats(1500, 2000))])(function)
    assert rv.run(claim, store=None)[0].verdict == "supported"


@pytest.mark.parametrize("size", [999999999999999936, 3196577161300664064, 2**64, 10**30])
def test_an_integer_that_is_too_long_for_a_double_refutes_only_what_is_false(size):
    assert verdict(rv.for_all, lambda n: -((1 + 1 / n) ** n), size=size, bound=-2) != "refuted"
    step = -1 / (2 * sp.sqrt(n + 1))
    assert verdict(rv.for_all, lambda n: math.sqrt(n) - math.sqrt(n + 1), size=size, bound=step) != "refuted"
    assert verdict(rv.for_all, lambda n: math.log(n), size=size, bound=41) == "refuted"


@pytest.mark.parametrize("last", [10**6, 10**7])
def test_a_large_rounding_floor_refutes_no_rate(last):
    def error(n):
        return abs((math.exp(1 / n) - 2 + math.exp(-1 / n)) * n * n - 1)

    assert (
        rv.run(rv.rate(order=n**-2, over={"n": [10, 1000, last]})(error), store=None)[0].verdict != "refuted"
    )


@pytest.mark.parametrize(("shift", "expected"), [(0, "inconclusive"), (0.01, "refuted")])
def test_rounding_on_a_law_with_no_spread_refutes_nothing(shift, expected):
    chebyshev = {"quantity": abs(q - mean), "bound": sigma / sp.sqrt(n * delta)}
    law = rv.AnyWeights([0.1, 0.7])
    found = verdict(rv.high_probability, lambda x: {"q": (x + 1e4).mean() - 1e4 + shift}, law, 6, **chebyshev)
    assert found == expected


def test_an_assumption_that_returns_nothing_is_a_mistake():
    with pytest.raises(rv.UsageError, match="return one bool"):
        verdict(rv.for_all, lambda: True, assumptions=[lambda n: None])


def test_a_formula_with_no_value_at_a_sound_answer_is_a_mistake_in_the_claim():
    def divergence(term):
        return term(q, mean) + term(1 - q, 1 - mean)

    printed = divergence(lambda p, r: p * sp.log(p / r))
    mended = divergence(lambda p, r: sp.Piecewise((p * sp.log(p / r), p > 0), (0, True)))
    chernoff = (rv.high_probability, lambda x: {"q": x.mean()}, stats.bernoulli(0.3), 10)
    with pytest.raises(rv.UsageError, match=r"not a real number at q = 0; .*Piecewise"):
        verdict(*chernoff, quantity=printed, bound=sp.log(2 / delta) / n)
    assert verdict(*chernoff, quantity=mended, bound=sp.log(2 / delta) / n) == "supported"
    with pytest.raises(rv.UsageError, match="not a real number at q = 0"):
        verdict(rv.for_all, lambda: {"q": 0.0}, quantity=q * sp.log(q), bound=0)
    assert verdict(rv.for_all, lambda: {"q": math.nan}, quantity=q * sp.log(q), bound=0) == "refuted"


@pytest.mark.parametrize("atoms", [[0.1, 0.7], [0.3, 1.1]])
def test_chebyshev_is_proved_on_decimal_atoms(atoms):
    chebyshev = {"quantity": abs(q - mean), "bound": sigma / sp.sqrt(n * delta)}
    assert (
        verdict(rv.high_probability, lambda x: {"q": x.mean()}, rv.AnyWeights(atoms), 6, **chebyshev)
        == "proved"
    )


@pytest.mark.parametrize(
    ("top", "strict", "expected"), [(100.01, False, "proved"), (100.02, True, "refuted")]
)
def test_a_difference_of_large_atoms_ties_with_its_decimal(top, strict, expected):
    keywords = {"bound": round(top - 100, 2), "strict": strict}
    assert (
        verdict(rv.high_probability, lambda x: np.ptp(x), rv.AnyWeights([100, top]), 4, **keywords)
        == expected
    )


def test_a_sum_that_ends_at_a_returned_value():
    k = sp.Symbol("k")
    keywords = {"quantity": sp.Sum(k, (k, 1, e)), "equals": sp.Rational(10, 3)}
    assert verdict(rv.expectation, lambda x: {"e": x[0]}, [1, 2, 3], **keywords) == "supported"


@pytest.mark.parametrize(("offset", "expected"), [(0, "inconclusive"), (1e-6, "refuted")])
def test_what_is_left_of_zero_refutes_nothing_on_every_law(offset, expected):
    def identity(x):
        return abs((x * x).mean() - x.mean() ** 2 - x.mean() * (1 - x.mean())) + offset

    assert verdict(rv.high_probability, identity, rv.AnyWeights([0, 1]), 10, bound=0) == expected


@pytest.mark.parametrize("quantity", [q, abs(q)])
@pytest.mark.parametrize(
    ("function", "bound", "size"),
    [
        (lambda n: 0.5**n, 2**-n, 1040),
        (lambda n: math.exp(-n), sp.exp(-n), 730),
        (lambda n: 0.999**n, sp.exp(-n / 1000), 744_000),
    ],
)
def test_a_subnormal_from_whole_numbers_refutes_nothing(quantity, function, bound, size):
    keywords = {"function": lambda n: {"q": function(n)}, "quantity": quantity}
    assert verdict(rv.for_all, size=size, bound=bound, **keywords) != "refuted"
    assert verdict(rv.for_all, size=size // 2, bound=bound / 2, **keywords) == "refuted"


def test_a_visible_bias_is_not_put_down_to_rounding():
    def bias(x, variance):
        return (x * x).mean() - x.mean() ** 2 - variance

    assert verdict(rv.expectation, bias, [1e7, 1e7 + 1], 10, bound=0, two_sided=True) != "supported"


@pytest.mark.parametrize("power", [lambda n: 0.5**n, lambda n: (-0.5) ** (n + 1), lambda n: pow(0.9, 9 * n)])
def test_a_power_that_underflows_harmlessly_changes_no_verdict(power):
    for excess in (1e-7, 1):
        assert verdict(rv.for_all, lambda n, e=excess: 1 + e + power(n), size=2000, bound=1) == "refuted"

    def absorbed(x, n):
        return abs((1 + 1e-17 * x[0] ** 2) - 1 - 1e-17 * x[0] ** 2) + power(n)

    assert verdict(rv.high_probability, absorbed, stats.norm(), 2000, bound=0) == "supported"


def test_two_powers_that_underflow_are_not_compared():
    def powers(n, rng):
        return {"q": 0.5**n, "e": 0.25**n}

    for make in (rv.high_probability, rv.for_all):
        assert verdict(make, powers, size=2000, quantity=q, bound=e) == "inconclusive"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("function", "law", "size", "bound"),
    [
        (lambda x: 2 ** int(x.sum()), [0, 1], 2000, 2**1030),
        (lambda x: np.exp(1000 * x[0]), stats.uniform(0, 0.73), 1, sp.exp(712)),
        (lambda x: np.exp(-1000 * x[0]) - 1e-290 * (x[0] < 0.75), stats.uniform(0.7, 0.052), 1, 0),
    ],
)
def test_sides_that_are_lost_on_a_few_trials_only(function, law, size, bound, seed):
    """Each fails with a probability between 0.02 and 0.09."""
    instances = [rv.Instance("i", law, n=size, delta=0.01)]
    claim = rv.high_probability(bound=bound, ignores_order=True, instances=instances)(function)
    with np.errstate(all="ignore"):
        assert rv.run(claim, seed=seed, store=None)[0].verdict != "supported"
