"""Lemma 2's failure rates, for the right booster and for broken ones, against closed forms."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import rvtheory as rv
from rvtheory.algorithms import Selection, boost, catoni
from rvtheory.properties.holland.lemma2 import as_printed, good_candidate, lemma2, selection, validation
from rvtheory.properties.holland.problems import learners


def run(claim, instance, **options):
    alone = claim.restate(name=claim.name, steps=())  # a refutation would also run the proof's steps
    [result] = rv.run(alone, instance=instance, store=None, **options)
    return result


def choosing(rule):
    def booster(train, holdout, *, learn, losses, valid, k, rng):
        all_ = boost(train, holdout, learn=learn, losses=losses, valid=valid, k=k, rng=rng)
        index = rule(all_.scores)
        return Selection(all_.candidates[index], index, all_.candidates, all_.scores)

    return booster


def test_a_good_candidate_is_tight_at_e_to_the_minus_k():
    result = run(good_candidate, "markov")
    assert (result.verdict, result.method) == ("supported", "exact")
    assert 0.999 * math.exp(-5) < result.values["estimate"] < math.exp(-5)


@pytest.mark.parametrize(
    ("rule", "rate"), [(lambda scores: 0, 1 / math.e), (np.argmax, 1 - (1 - 1 / math.e) ** 5)]
)
def test_broken_selections_fail_at_their_rates(rule, rate):
    result = run(lemma2, "markov", impl={"boost": choosing(rule)})
    assert (result.verdict, result.method) == ("refuted", "exact")
    assert result.values["allowed"] == pytest.approx(0.0167, abs=5e-5)
    assert result.values["estimate"] == pytest.approx(rate, abs=1e-4)  # the atom is 1/e to five digits


def test_the_printed_lemma_fails_and_the_repair_names_why():
    result = run(as_printed, "erratic")
    assert result.values["estimate"] == pytest.approx(0.3)
    assert result.values["allowed"] == pytest.approx(0.02 + math.exp(-2))
    repaired = lemma2.restate(name="repaired", instances=[learners.ERRATIC])
    result = run(repaired, "erratic")
    assert result.verdict == "inapplicable"
    assert "longer block" in result.detail


def test_the_mean_is_misled_by_any_spike_and_catoni_by_neither_one_nor_two():
    spikes = stats.binom(100, 2.9e-4)
    assert spikes.sf(0) == pytest.approx(0.028588, abs=5e-7)
    result = run(selection, "rare-spike", impl={"valid": np.mean})
    assert result.verdict == "refuted"
    assert (
        spikes.pmf(1) * (1 - 1e-9)
        <= result.values["lower"]
        <= spikes.sf(0)
        <= result.values["upper"] * (1 + 1e-9)
    )
    z = 2.9e-4 - (np.arange(100) < np.arange(8)[:, None])
    misled = catoni(0.0096 + z, sigma=math.sqrt(2.9e-4 * (1 - 2.9e-4)), delta=1e-3) < 0
    assert spikes.pmf(np.arange(8)) @ misled == pytest.approx(2.7e-8, abs=5e-10)


def test_validating_on_the_training_data_fails_half_the_time():
    def booster(train, holdout, *, learn, losses, valid, k, rng):
        return boost(train, train, learn=learn, losses=losses, valid=valid, k=k, rng=rng)

    result = run(selection, "memoriser", impl={"boost": booster}, trials=400)
    assert result.failures == pytest.approx(200, abs=50)  # five standard errors


def test_the_double_well_is_not_convex_and_its_learner_meets_epsilon():
    values = learners.DOUBLE_WELL.derive(n=3, k=3)
    excess = values["task"].excess
    assert excess(np.array([-0.5])) > max(excess(np.array([-1.0])), excess(np.array([1.0])))
    noise = stats.t(3, scale=0.3 / math.sqrt(3))

    def from_well(well):
        return integrate.quad(lambda z: excess(np.clip([well - z], -2, 2)) * noise.pdf(z), -np.inf, np.inf)[0]

    exact = (from_well(-1) + 5 * from_well(1)) / 6
    assert 0.8 * values["epsilon"] < exact <= values["epsilon"]
    rng = np.random.default_rng(0)
    w = learners.DOUBLE_WELL.parameters["sgd"].function(values["law"].draw(rng, (100_000, 1)), rng)
    assert excess(w).mean() == pytest.approx(exact, abs=5 * 0.75 / 100_000**0.5)  # the excess is in [0, 1.5]


def test_a_validator_is_only_asked_what_bound_3_covers():
    calls = []

    def valid(x, *, sigma, delta):
        calls.append(x.ndim == 1 and sigma > 0 and len(x) >= 4 * math.log(2 / delta))
        return np.mean(x)

    results = rv.run(lemma2, validation, impl={"valid": valid}, trials=3, store=None)
    assert "markov" not in {result.instance for result in results}
    assert calls and all(calls)


def test_a_booster_must_return_a_selection():
    with pytest.raises(ValueError, match="Selection"):
        run(lemma2, "markov", impl={"boost": lambda train, holdout: train[0]})
