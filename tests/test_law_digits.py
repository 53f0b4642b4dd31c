"""What doubles lose of a law decides nothing."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv

a, mean, variance, sigma, low, high, spread = sp.symbols("a mean variance sigma low high spread")
DATA = np.random.default_rng(0).normal(3, 2, 2000)
SPARSE = rv.Finite([-(3**0.5), 0, 3**0.5], [1 / 6, 2 / 3, 1 / 6])


def verdict(make, function, law, **keywords):
    instances = [rv.Instance("i", law, n=1, a=np.float32(0.1))]
    return rv.run(make(instances=instances, **keywords)(function), store=None)[0].verdict


@pytest.mark.parametrize(
    ("law", "assumption", "met"),
    [
        (SPARSE, sp.Eq(variance, 1), True),
        (SPARSE, sp.Eq(spread, 2), True),
        (rv.Finite([-(2**0.5), 0, 2**0.5], [0.25, 0.5, 0.25]), sigma <= 1, True),
        (rv.Finite([0, 1], [1 / 3, 2 / 3]), mean >= sp.Rational(2, 3), True),
        (DATA[:30] - DATA[:30].mean(), sp.Eq(mean, 0), True),
        ((DATA - DATA.mean()) / DATA.std(), sp.Eq(mean, 0) & sp.Eq(sigma, 1), True),
        ([0, 0.1 + 0.2], high <= 0.3, True),
        ([0, 1], a <= 0.1, True),
        (stats.truncnorm(-0.7 / 0.3, (1 - 0.7) / 0.3, loc=0.7, scale=0.3), low >= 0, True),
        (stats.gamma(3, -0.3, 0.1), sp.Eq(mean, 0), True),
        (stats.uniform(-1e-20, 1), low >= 0, False),
        (stats.multivariate_normal([0, 0]), high < sp.oo, False),
        (stats.cauchy(), sigma < sp.oo, False),
        (SPARSE, variance >= 1 + 1e-12, False),
        ([-1, 1.000000000000004], high <= 1 - 1e-14, False),
        ([-1, 1.00000000000001], sp.Eq(mean, 0), False),
        (stats.norm(0, 3**0.5), sigma <= 3**0.5, True),
        (stats.norm(0, 1 / 7), sp.Eq(sigma, 1 / 7), True),
        (stats.expon(scale=3**0.5), variance <= mean**2, True),
        (stats.logistic(), (variance <= sp.pi**2 / 3) & (mean >= 0), True),
        (stats.lognorm(1), mean <= sp.sqrt(sp.E), True),
        (stats.lognorm(0.1, scale=stats.lognorm(0.1).std() ** -1), sp.Eq(variance, 1), True),
        (stats.vonmises_line(2), sp.Eq(mean, 0), True),
        ((DATA[:50] + 2000) - (DATA[:50] + 2000).mean(), sp.Eq(mean, 0), True),
        (DATA[:50] - DATA[:50].mean() + 1e-9, sp.Eq(mean, 0), False),
        (stats.norm(1e-13), sp.Eq(mean, 0), False),
        (stats.bernoulli(0), high <= 0, True),
        (stats.norm(), sigma <= 1 - 1e-14, False),
        (stats.norm(), sigma < 1, False),
        (stats.cauchy(), variance <= 5, False),
        ([0, 1], a <= 0.09999999, False),
    ],
)
def test_an_assumption_that_rounding_breaks_is_met(law, assumption, met):
    found = verdict(rv.for_all, lambda: True, law, assumptions=[assumption], where={spread: 2 * sigma})
    assert found == ("supported" if met else "inapplicable")


@pytest.mark.parametrize(
    "law",
    [rv.Finite([0, 1], np.float32([0.7, 0.3])), rv.Finite(np.float32([0.1, 0.5])), np.float32([0.2, 0.4])],
)
def test_short_decimals_in_single_precision_are_read_as_written(law):
    assert verdict(rv.expectation, lambda x: x[0], law, equals=0.3) == "supported"
    assert verdict(rv.expectation, lambda x: x[0], law, equals=0.30000001) == "refuted"


def ratio(x):
    return np.exp(stats.binom.logpmf(x[0], 200, 0.5) - stats.binom.logpmf(x[0], 200, 0.001))


def test_atoms_too_light_for_a_double_settle_nothing():
    law = stats.binom(200, 0.001)
    assert verdict(rv.expectation, ratio, law, equals=1) == "inconclusive"
    assert verdict(rv.expectation, lambda x: x[0], law, equals=0.2) == "supported"
    assert verdict(rv.high_probability, lambda x: x[0], law, bound=190, probability=0) == "inconclusive"
    assert verdict(rv.high_probability, lambda x: x[0], law, bound=50, probability=0) == "refuted"


@pytest.mark.parametrize(
    ("law", "bound"),
    [(stats.dirichlet([1, 2]), high - low), (stats.uniform_direction(3), high), (stats.rice(50), sigma)],
)
def test_a_constant_that_scipy_does_not_know_is_not_taken_for_infinite(law, bound):
    with pytest.raises(rv.UsageError, match="state the right constants"):
        verdict(rv.high_probability, np.max, law, bound=bound / 1000, probability=0.1)


def test_a_law_that_scipy_cannot_draw_from_is_named():
    with pytest.raises(rv.UsageError, match="scipy cannot draw"):
        verdict(rv.for_all, lambda: True, stats.dirichlet_multinomial([1, 2], 3))


def test_a_search_keeps_the_law_whose_constant_is_written_into_the_claim():
    n, delta = sp.symbols("n delta")
    instances = [rv.Instance("coin", [-1, 1], n=4, delta=0.2)]
    claim = rv.high_probability(bound=sigma / sp.sqrt(n * delta), where={sigma: 1}, instances=instances)
    results = rv.run(claim(lambda x, mean: abs(x.mean() - mean)), search=True, profile="quick", store=None)
    assert results[0].verdict == "supported" and "refuted" not in {result.verdict for result in results}


def test_an_end_that_a_sampler_leaves_out_supports_nothing():
    def draw(rng, shape):
        return rng.random(shape)

    shared = {"quantity": sp.Symbol("value") / (high - low), "bound": 0.01, "probability": 0.1}
    for law in (draw, rv.Sampler(draw, low=0)):
        with pytest.raises(rv.UsageError, match="does not state"):
            verdict(rv.high_probability, lambda x: x[0], law, **shared)
    assert (
        verdict(rv.high_probability, lambda x: x[0], rv.Sampler(draw, low=0, high=1), **shared) == "refuted"
    )
    assert (
        verdict(rv.high_probability, lambda x: x[0], draw, assumptions=[high < sp.oo], **shared)
        == "inapplicable"
    )
    unbounded = rv.Sampler(draw, high=np.inf)
    assert verdict(rv.high_probability, lambda x: x[0], unbounded, bound=high, probability=0.1) == "vacuous"


@pytest.mark.parametrize("d", [3, 10, 50])
def test_moments_that_are_summed_in_doubles_prove_no_tie(d):
    axes, line = np.vstack([np.eye(d), -np.eye(d)]), np.arange(1, 2001 + d)
    assert verdict(rv.for_all, lambda: True, axes, assumptions=[sp.Eq(variance, 1)]) == "supported"
    for law, relation in ((axes, variance), (line, mean - (low + high) / 2 + 1), (SPARSE, variance)):
        assert verdict(rv.symbolic, lambda r=relation: r < 1, law) != "proved"
        assert verdict(rv.symbolic, lambda r=relation: r <= 1, law) != "refuted"
        assert verdict(rv.symbolic, lambda r=relation: r < 1.001, law) == "proved"


@pytest.mark.skipif(not hasattr(stats, "make_distribution"), reason="scipy has no transformed laws")
def test_a_tail_that_rules_a_moment_out():
    student = stats.make_distribution(stats.t)
    for law, constant in ((abs(student(df=2)), variance), (1 / stats.Uniform(a=0, b=1), mean)):
        with pytest.raises(rv.UsageError, match="state the right constants"):
            verdict(rv.for_all, lambda: 0, law, bound=constant)
    for law in (stats.t(2.001), stats.lognorm(5), stats.truncpareto(1, 1e9)):
        assert verdict(rv.for_all, lambda: 0, law, bound=variance) == "supported"


@pytest.mark.skipif(not hasattr(stats, "normal_inverse_gamma"), reason="scipy lacks this law")
def test_a_law_that_draws_its_coordinates_apart():
    law = stats.normal_inverse_gamma(0, 1, 3, 1)
    assert (
        verdict(rv.for_all, lambda law, rng: bool((law.draw(rng, (3, 5))[..., 1] > 0).all()), law)
        == "supported"
    )


def test_two_heavy_tails_leave_no_mean():
    with pytest.raises(rv.UsageError, match="there is none"):
        verdict(rv.for_all, lambda: 0, stats.t(1), bound=mean)
    assert verdict(rv.for_all, lambda: True, stats.pareto(0.5), assumptions=[mean < sp.oo]) == "inapplicable"


def test_the_error_in_scipys_probabilities_refutes_nothing():
    law = stats.betabinom(10, 20000, 30000)
    assert verdict(rv.expectation, lambda x: x[0], law, equals=4) != "refuted"
    assert verdict(rv.expectation, lambda x: x[0] - 4, law, equals=0) != "refuted"
    assert verdict(rv.expectation, lambda x: x[0], law, equals=4 + 1e-8) == "refuted"


def test_the_error_in_scipys_integrals_decides_nothing():
    """The larger of two exponentials has the variance 1 + 1/4."""
    law = stats.exponweib(2, 1)
    assert verdict(rv.symbolic, lambda: 4 * variance < 5, law) == "inconclusive"
    assert verdict(rv.for_all, lambda: True, law, assumptions=[sp.Eq(variance, 1.25)]) == "supported"
    [result] = rv.run(rv.symbolic(instances=[rv.Instance("i", law)])(lambda: variance < 1.26), store=None)
    assert result.verdict == "proved" and "takes scipy's variance" in result.notes[-1]


@pytest.mark.parametrize(
    ("law", "relation"),
    [
        (stats.truncexpon(40), mean >= 1),
        (stats.truncnorm(-9, 9), variance >= 1),
        (stats.truncnorm(-9, 20), mean <= 0),
        (stats.boltzmann(np.log(2), 80), mean >= 1),
        (stats.truncpareto(3, 1e9), 2 * mean >= 3),
    ],
)
def test_a_moment_that_only_rounds_to_a_simple_number_proves_no_tie(law, relation):
    """Each law is cut off far out, which moves its moment by less than a double can show."""
    assert verdict(rv.symbolic, lambda: relation, law) == "inconclusive"


@pytest.mark.parametrize(
    ("law", "relation"),
    [
        (stats.norm(0, 0.1), sp.Eq(100 * variance, 1)),
        (stats.binom(10, 0.3), sp.Eq(variance, 2.1)),
        (stats.uniform(0, 1), sp.Eq(12 * variance, (high - low) ** 2)),
        (stats.truncexpon(40), mean >= 0.999),
    ],
)
def test_a_moment_that_is_rational_or_has_room_still_proves(law, relation):
    assert verdict(rv.symbolic, lambda: relation, law) == "proved"


@pytest.mark.parametrize("make", [rv.expectation, rv.for_all])
def test_a_function_that_sorts_the_atoms_leaves_the_law_as_it_was(make):
    law = rv.Finite([1, 0], [0.25, 0.75])

    def sorting(law, rng):
        expected = law.atoms @ law.weights
        law.atoms.sort()
        return expected

    ranged = {"within": (0, 1)} if make is rv.expectation else {}
    assert verdict(make, sorting, law, bound=0.3, **ranged) == "supported" and law.atoms.tolist() == [1, 0]


def test_a_broken_assumption_shows_the_digits_that_break_it():
    t, n = sp.symbols("t n")
    instances = [rv.Instance(str(given), n=10, t=given) for given in (0.1 + 1e-9, 0.123456789)]
    instances.append(rv.Instance("derived", n=11, derive=lambda n: {"t": 1 / n}))
    claim = rv.for_all(assumptions=[t <= 1 / n], instances=instances)(lambda: True)
    near, far, derived = (result.detail for result in rv.run(claim, store=None))
    assert "t = 0.100000001" in near and "t = 0.123457)" in far and "Fraction(1, 11)" in derived


def test_a_multivariate_t_has_the_moments_of_its_coordinates():
    spread = np.diag([1.0, 4.0])
    expected = stats.t(5).var() + stats.t(5, scale=2).var()
    met = {"mean": lambda mean: mean.tolist() == [1, 2], "variance": abs(variance - expected) < 1e-12}
    assert (
        verdict(rv.for_all, lambda: True, stats.multivariate_t([1, 2], spread, 5), assumptions=met)
        == "supported"
    )
    heavy = stats.multivariate_t([1, 2], spread, 2)
    assert verdict(rv.for_all, lambda: True, heavy, assumptions=[sigma < sp.oo]) == "inapplicable"
