"""Reference values for the validators on the three-point law."""

import math

import numpy as np
import pytest
from scipy import stats

import rvtheory as rv
from rvtheory.properties.holland.problems.laws import LAWS

MEAN = rv.Subject(lambda x: x.mean(axis=-1), batched=True, ignores_order=True)


def failure_rate(claim="bound3", instance="three-point", impl=None, **settings):
    [result] = rv.run(claim, instance=instance, settings=settings, impl=impl, store=None)
    assert result.method == "exact"
    return result.values["estimate"]


@pytest.mark.parametrize(
    ("c", "delta", "p", "mean_fails", "catoni_fails"),
    [
        (2, 1e-2, 4e-4, "0.03883744", "2.501e-06"),
        (2, 1e-3, 3e-4, "0.02934253", "3.869e-09"),
        (2 * math.sqrt(2) * math.e, 1e-4, 1.6e-5, "0.00159810", "1.7e-10"),
    ],
)
def test_failure_rates_against_the_multinomial(c, delta, p, mean_fails, catoni_fails):
    # The mean fails exactly when the sum is not zero.
    balanced = sum(stats.multinomial.pmf([j, 100 - 2 * j, j], 100, [p / 2, 1 - p, p / 2]) for j in range(51))
    rate = failure_rate(impl={"valid": MEAN}, c=c, delta=delta, p=p)
    assert rate == pytest.approx(1 - balanced, rel=1e-9)
    assert f"{rate:.8f}" == mean_fails
    assert f"{failure_rate(delta=delta, p=p):.{catoni_fails.index('e') - 2}e}" == catoni_fails


def test_the_sample_deviation_loses_the_guarantee():
    assert f"{failure_rate('holland.bound3.estimated-scale', None):.5f}" == "0.00993"


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("normal", stats.norm(3, 2)),
        ("lognormal", stats.lognorm(1.75)),
        ("student", stats.t(2.5)),
        ("pareto", stats.pareto(2.5)),
    ],
)
def test_laws_against_scipy(name, reference):
    law = LAWS[name]
    assert (law.mean, law.variance) == pytest.approx(reference.stats("mv"))
    assert stats.kstest(law.draw(np.random.default_rng(0), 50_000), reference.cdf).pvalue > 1e-6
