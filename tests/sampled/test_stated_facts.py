"""What a claim states of its trials is tried before a verdict rests on it."""

import math

import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv


def mean_of(law):
    keywords = {"bound": 30, "variance": 10, "batched": True, "instances": [rv.Instance("i", law, n=1)]}
    return rv.run(rv.expectation(**keywords)(lambda x: x[:, 0]), store=None)[0]


def test_an_infinite_mean_is_not_supported_on_a_stated_variance():
    assert "correct variance=" in mean_of(stats.pareto(0.9)).detail


def test_support_names_the_variance_that_it_assumes():
    result = mean_of(stats.norm())
    assert result.verdict == "supported" and "variance is at most 10" in str(result.notes)


def test_a_fixed_seed_gives_one_trial_and_not_many():
    claim = rv.high_probability(bound=1, instances=[rv.Instance("i", delta=0.1)])
    [result] = rv.run(claim(lambda: stats.norm.rvs(random_state=0)), store=None)
    assert result.verdict == "inconclusive" and "one value" in result.detail


def test_only_the_digits_that_the_function_returns_suggest_a_fixed_seed():
    a = sp.Symbol("a")
    claim = rv.high_probability(quantity=sp.exp(a), bound=9, instances=[rv.Instance("i", delta=0.1)])
    [seeded] = rv.run(claim(lambda: {"a": stats.norm.rvs(random_state=0)}), store=None)
    [constant] = rv.run(claim(lambda: {"a": 1.5}), store=None)
    assert (seeded.verdict, constant.verdict) == ("inconclusive", "supported")


def test_a_ceiling_leaves_the_other_side_of_a_two_sided_claim_open():
    keywords = {"bound": 1, "two_sided": True, "ceiling": 0, "instances": [rv.Instance("i", [-3, -2], n=1)]}
    assert rv.run(rv.expectation(**keywords)(lambda x: x[0]), store=None)[0].verdict == "refuted"


@pytest.mark.skipif(not hasattr(stats, "truncate"), reason="needs scipy's newer distributions")
@pytest.mark.parametrize("high", [4, math.inf])
def test_a_truncated_law_of_the_newer_style_is_read(high):
    """Given that it is above 1, a normal is above 2 with probability 0.143."""
    law = stats.truncate(stats.Normal(), lb=1, ub=high)
    instances = [rv.Instance(str(delta), law, n=1, delta=delta) for delta in (0.1, 0.2)]
    results = rv.run(rv.high_probability(bound=2, instances=instances)(lambda x: x[0]), store=None)
    assert [result.verdict for result in results] == ["refuted", "supported"]


@pytest.mark.parametrize(("shift", "verdict"), [(0, "vacuous"), (0.8, "refuted")])
def test_a_wrong_range_or_ceiling_does_not_hide_behind_vacuous(shift, verdict):
    instances = [rv.Instance("i", stats.uniform(shift), n=1, delta=0.1)]
    for make, stated in ((rv.expectation, {"within": (0, 1)}), (rv.high_probability, {"ceiling": 1})):
        claim = make(bound=1, instances=instances, **stated)(lambda x: x[0])
        assert rv.run(claim, store=None)[0].verdict == verdict


@pytest.mark.parametrize("law", [[0, 1], stats.beta(0.01, 0.01)])
@pytest.mark.parametrize(("delta", "verdict"), [(0.07, "refuted"), (0.2, "supported")])
def test_a_ceiling_that_is_seen_to_be_wrong_is_ignored(law, delta, verdict):
    """All three are near 1 with a probability of about 1/8, which 256 trials cannot tell from either δ."""
    instances = [rv.Instance("i", law, n=3, delta=delta)]
    [result] = rv.run(rv.high_probability(bound=0.9, ceiling=0.5, instances=instances)(mean), store=None)
    assert result.verdict == verdict and "above its stated ceiling" in result.notes[0]


def mean(x):
    return x.mean()


def test_a_bound_that_rounds_to_the_ceiling_is_not_vacuous():
    instances = [rv.Instance("i", stats.uniform(), n=1, delta=0.1)]
    claim = rv.high_probability(bound=1 - sp.exp(-40), ceiling=1, instances=instances)(lambda x: x[0])
    assert rv.run(claim, store=None)[0].verdict == "supported"
