"""The error rates of the sequential tests, computed exactly, and sampling checked against enumeration."""

import itertools
import math
from bisect import bisect_left

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv
from rvtheory._sampling.confidence import GROUPS, RateTest, bounded_radius, group_median, variance_radius
from rvtheory._sampling.independence import _clusters, _repeats
from rvtheory._sampling.means import Spread
from rvtheory._sampling.strata import mass_rounding, stratify
from rvtheory._sampling.tail import Limit, Tail, histogram
from rvtheory._sampling.trials import chunks


def stopping_chances(refutes, supports, p, looks):
    """P(refuted) and P(supported) for coin flips, by carrying the count's exact law from look to look."""
    law, trials, refuted, supported = np.ones(1), 0, 0.0, 0.0
    for size in looks:
        trials += size
        law = np.convolve(law, np.trim_zeros(stats.binom.pmf(np.arange(size + 1), size, p), "b"))
        counts = range(len(law))
        high = bisect_left(counts, True, key=lambda k, n=trials: refutes(k, n))
        low = bisect_left(counts, True, key=lambda k, n=trials: not supports(k, n))
        refuted, supported = refuted + law[high:].sum(), supported + law[:low].sum()
        law = law[:high]
        law[:low] = 0
    return refuted, supported


def rate_chances(test, p, looks):
    return stopping_chances(
        lambda k, n: test.above(k, n, test.allowed), lambda k, n: test.below(k, n, test.allowed), p, looks
    )


@pytest.mark.parametrize("allowed", [pytest.param(0.5, marks=pytest.mark.nightly), 0.05, 1e-3])
def test_both_error_rates_hold_at_the_boundary_over_a_whole_budget(allowed):
    refuted, supported = rate_chances(RateTest(allowed, 1e-9), allowed, chunks(300_000, 100))
    assert 1e-12 < refuted <= 1e-9
    assert 1e-9 < supported <= 1e-6


def test_error_rates_hold_with_a_look_after_every_trial_where_a_fixed_test_fails():
    looks, level = [1] * 1500, 0.05
    assert max(rate_chances(RateTest(0.2, level, level), 0.2, looks)) <= level
    naive, _ = stopping_chances(
        lambda k, n: stats.binom.sf(k - 1, n, 0.2) <= level, lambda *_: False, 0.2, looks[:300]
    )
    assert naive > 4 * level


def test_the_detectable_rate_is_refuted_at_least_half_the_time():
    test = RateTest(0.01, 1e-9)
    rate = test.detectable(30_000)
    assert 0.49 < rate_chances(test, rate, chunks(30_000, 100))[0] < 0.7
    assert rate_chances(test, 2 * rate - 0.01, chunks(30_000, 100))[0] > 0.9999


@pytest.mark.parametrize(("failures", "trials"), [(0, 50), (3, 1000), (400, 1000), (70, 70)])
def test_limits_contain_clopper_pearson(failures, trials):
    low, high = RateTest(0.05, 1e-9).limits(failures, trials)
    assert 0 <= low <= (stats.beta.ppf(1e-9, failures, trials - failures + 1) if failures else 0)
    assert 1 >= high >= (stats.beta.isf(1e-6, failures + 1, trials - failures) if failures < trials else 1)


@pytest.mark.parametrize("p", [0.02, 0.5, 0.9])
def test_the_bounded_mean_sequence_holds_its_level_on_coins(p):
    def radius(k, n):  # every guess is p
        return bounded_radius(n, k * (1 - p) ** 2 + (n - k) * p**2, 1e-3)

    chances = stopping_chances(
        lambda k, n: k / n - radius(k, n) > p, lambda k, n: k / n + radius(k, n) < p, p, [50] * 300
    )
    assert 0 < min(chances) <= max(chances) <= 1e-3


def test_the_group_median_holds_its_level_on_the_law_that_is_worst_for_chebyshev():
    for size, level in itertools.product([1, 4, 64], [1e-2, 1e-9]):
        radius = variance_radius(GROUPS * size, 1, level)
        stray = 1 / (size * radius**2)  # the most that a group's mean strays by the radius
        assert 0 < stats.binom.sf(GROUPS // 2 - 1, GROUPS, stray) <= level
    values = np.arange(300.0) ** 2
    sums = np.bincount(np.arange(300) % GROUPS, values)
    assert group_median(sums, 300) == np.median([values[group::GROUPS].mean() for group in range(GROUPS)])


def test_strata_against_the_multinomial_and_every_sequence():
    law = rv.Finite([0, 1, 2], [0.2, 0.5, 0.3])
    strata = stratify(law, 5, -math.inf)
    assert strata.mass == pytest.approx(stats.multinomial.pmf(strata.counts, 5, law.weights), rel=1e-12)
    listed = dict(zip(map(tuple, strata.samples(True)), np.exp(strata.log_masses(True)), strict=True))
    assert listed == pytest.approx(
        {row: law.weights[list(row)].prod() for row in itertools.product(range(3), repeat=5)}
    )
    pruned = stratify(law, 60, math.log(1e-6))
    assert math.exp(pruned.log_dropped) == pytest.approx(1 - pruned.mass.sum(), rel=1e-6)


def coin_claim(function, p, n, allowed, **keywords):
    instance = rv.Instance("coin", rv.Finite([0, 1], [1 - p, p]), n=n, delta=allowed)
    return rv.high_probability(bound=0.5, instances=[instance], batched=True, **keywords)(function)


def one(claim, **keywords):
    [result] = rv.run(claim, store=None, **keywords)
    return result


def test_simulation_agrees_with_enumeration():
    claim = coin_claim(lambda x: x.sum(axis=1) / 11, 0.1, 30, 0.1, ignores_order=True)
    truth, exact, sampled = stats.binom.sf(5, 30, 0.1), one(claim), one(claim, trials=100_000)
    assert (exact.method, sampled.method) == ("exact", "monte-carlo")
    assert exact.values["estimate"] == pytest.approx(truth, rel=1e-10)
    assert sampled.values["lower"] < truth < sampled.values["upper"] < 1.2 * sampled.values["lower"]
    assert sampled.values["slack_lower"] <= exact.values["slack"] <= sampled.values["slack_upper"]
    assert exact.values["slack"] == pytest.approx(stats.binom.isf(0.1, 30, 0.1) / 5.5)


@pytest.mark.parametrize(("factor", "verdict"), [(0.5, "refuted"), (2, "supported")])
def test_a_rare_event_that_depends_on_order_gets_valid_limits(factor, verdict):
    # No sorted sample fails, so counting orderings as one would miss it.
    truth = stats.binom.sf(2, 50, 2e-5)
    result = one(coin_claim(lambda x: x[:, :50].sum(axis=1) / 5, 2e-5, 100, factor * truth))
    assert truth < 2e-10
    assert result.verdict == verdict
    assert result.values["lower"] <= truth <= result.values["upper"]


def test_a_rate_at_its_limit_is_settled_only_by_enumeration():
    claim = coin_claim(lambda x: x[:, 0], 0.25, 3, 0.25)
    assert (one(claim).verdict, one(claim, trials=50_000).verdict) == ("supported", "inconclusive")


@pytest.mark.parametrize("hidden", [False, True])
def test_a_random_function_is_not_enumerated(hidden):
    state = np.random.default_rng(0)
    result = one(coin_claim(lambda x, rng: (state if hidden else rng).random(len(x)), 0.5, 1, 0.3))
    assert (result.method, result.verdict) == ("monte-carlo", "refuted")


@pytest.mark.parametrize("spread", [{"within": (0, 1)}, {"variance": sp.Rational(1, 12)}])
@pytest.mark.parametrize(
    ("bound", "verdict"), [(0.45, "refuted"), (0.5, "inconclusive"), (0.55, "supported")]
)
def test_expectations_around_a_known_mean(spread, bound, verdict):
    instances = [rv.Instance("uniform", stats.uniform(), n=1)]
    result = one(rv.expectation(bound=bound, instances=instances, batched=True, **spread)(lambda x: x[:, 0]))
    assert result.verdict == verdict
    assert result.values["lower"] < 0.5 < result.values["upper"] < math.inf


@pytest.mark.parametrize(("weight", "n"), [(0.5, 3), (0.3, 1000), (1e-12, 50), (0.02, 200_000)])
def test_the_stated_rounding_covers_the_strata_against_mpmath(weight, n):
    law = rv.Finite([0, 1], [1 - weight, weight])
    strata = stratify(law, n, -700)
    strata = strata[:: math.ceil(len(strata) / 40)]
    with mpmath.workdps(50):
        p = mpmath.mpf(str(weight))
        for (_, k), log_mass in zip(strata.counts.tolist(), strata.log_mass, strict=True):
            truth = mpmath.log(mpmath.binomial(n, k) * p**k * (1 - p) ** (n - k))
            assert abs(truth - log_mass) <= mass_rounding(law, n, log_mass)


@pytest.mark.parametrize("at_least", [False, True])
@pytest.mark.parametrize("value", [0.1, 0.9])
def test_a_margin_keeps_both_error_rates_in_either_direction(value, at_least):
    limit = Limit(value, math.log(0.1), at_least, margin=0.2)
    rare_at_margin = 0.1 * 1.2 if limit.caps_rare else 0.1 / 1.2

    def tail(rare, trials):
        over = trials - rare if limit.flipped else rare
        counts = over * histogram(np.array([2.0])) + (trials - over) * histogram(np.array([0.0]))
        return Tail(limit, 1e-4, 1e-2, counts=counts)

    many, few = (Tail.refuted, Tail.supported)[:: 1 if limit.caps_rare else -1]

    def chances(p):
        found = stopping_chances(lambda *c: many(tail(*c)), lambda *c: few(tail(*c)), p, [1000] * 25)
        return found[:: 1 if limit.caps_rare else -1]

    refuted, supported = chances(0.1)
    assert 0 < refuted <= 1e-4 and supported > 0.99
    assert 0 < chances(rare_at_margin)[1] <= 1e-2


@pytest.mark.parametrize("share", [1, 0.5, 0.1])
def test_weighted_failures_keep_the_level_of_whole_ones(share):
    """Each failure counts as `share` of one, and the mean is at its limit."""
    test = RateTest(0.05, 1e-2, 1e-2)
    chances = stopping_chances(
        lambda k, n: test.above(k * share, n, 0.05),
        lambda k, n: test.below(k * share, n, 0.05),
        0.05 / share,
        [100] * 100,
    )
    assert 0 < min(chances) <= max(chances) <= 1e-2


@pytest.mark.parametrize("law", [stats.pareto(1.2), stats.expon(), stats.bernoulli(0.01)])
def test_the_lower_limit_from_one_end_of_a_range_stays_below_the_mean(law):
    rng, spread, highest = np.random.default_rng(0), Spread(0, math.inf, math.inf, law.mean()), []
    for _ in range(40):
        tally, limits = spread.start() | {"trials": 0}, []
        for size in chunks(4000, 1):
            tally |= spread.add(tally, law.rvs(size, random_state=rng)) | {"trials": tally["trials"] + size}
            limits.append(spread.interval(tally, 0.05, 1)[0])
        highest.append(max(limits) / law.mean())
    assert min(highest) >= 0 and np.median(highest) > 0  # it says more than the range does
    assert sum(share > 1 for share in highest) <= stats.binom.isf(1e-3, 40, 0.05)


def test_independent_trials_are_not_taken_for_dependent_ones():
    rng = np.random.default_rng(0)
    for p, trials in itertools.product([1e-3, 0.03, 0.5, None], [32, 128, 1300] * 50):
        early = [
            rng.random(size) if p is None else 1.0 * (rng.random(size) < p) for size in chunks(trials, 1)
        ]
        assert not _clusters(early) and not _repeats(early)
