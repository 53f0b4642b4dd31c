"""Code with randomness or state of its own gets a valid verdict, or one that names what it assumes."""
# ruff: noqa: NPY002

import itertools
import random
import warnings

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv


def check(function, law=None, n=2, kind=rv.high_probability, seed=0, **keywords):
    claim = kind(instances=[rv.Instance("i", law, n=n)], **keywords)(function)
    return rv.run(claim, store=None, seed=seed)[0]


@pytest.mark.parametrize(
    ("rate", "allowed", "verdict"),
    [(0.07, 0.01, "refuted"), (0.07, 0.15, "supported"), (4e-3, 1e-3, "refuted")],
)
def test_a_generator_of_its_own_never_misleads_the_enumeration(rate, allowed, verdict):
    noise = random.Random(1)
    keywords = {"bound": 0, "probability": allowed, "subjects": {"f": lambda: float(noise.random() < rate)}}
    assert {check(lambda x, f: f(), [0, 1], **keywords).verdict for _ in range(8)} == {verdict}


@pytest.mark.parametrize(("bound", "verdict"), [(0.02, "refuted"), (0.15, "supported")])
def test_nor_an_enumerated_expectation(bound, verdict):
    noise, keywords = random.Random(2), {"kind": rv.expectation, "bound": bound, "within": (0, 1)}
    verdicts = {check(lambda x: float(noise.random() < 0.07), [0, 1], **keywords).verdict for _ in range(8)}
    assert verdicts == {verdict}


@pytest.mark.parametrize(
    ("allowed", "verdict", "assumed"),
    [(0.1, "supported", False), (1e-9, "supported", True), (1e-15, "refuted", False)],
)
def test_determinism_is_named_just_where_it_is_assumed(allowed, verdict, assumed):
    result = check(lambda x: x.min(), [0, 1], 40, bound=0, probability=allowed, ignores_order=True)
    assert (result.verdict, result.method) == (verdict, "exact")
    assert ("deterministic" in str(result.notes)) == assumed


@pytest.mark.parametrize(("weight", "allowed"), [(0.5, 0.1), (1e-4, 1e-9)])
def test_an_untrue_ignores_order_is_found_out(weight, allowed):
    law = rv.Finite([0, 1], [1 - weight, weight])
    result = check(lambda x: x[0] - x[-1], law, 30, bound=0, probability=allowed, ignores_order=True)
    assert result.verdict == "refuted" and "ignores_order" in str(result.notes)


@pytest.mark.parametrize("trials", [{}, {"variance": 2}])
def test_the_stated_range_is_enforced(trials):
    law = rv.Finite([0, 5], [0.95, 0.05])
    result = check(lambda x: x.mean(), law, kind=rv.expectation, bound=0.5, within=(0, 1), **trials)
    assert result.verdict == "refuted" and "outside (0, 1)" in result.detail
    assert 5 in result.evidence["call"]["sample"]


def test_an_untrue_variance_gives_no_verdict():
    result = check(lambda x: x[0], stats.expon(), kind=rv.expectation, bound=1.001, variance=1e-4)
    assert result.verdict == "inconclusive" and "variance is at least" in result.detail


@pytest.mark.parametrize(("n", "verdict"), [(10, "refuted"), (1100, "inconclusive")])
def test_an_infinite_value_counts_however_light(n, verdict):
    def inverse(x):
        return 1 / x.mean() if x.any() else np.inf

    assert check(inverse, [0, 1], n, rv.expectation, bound=2.5, ignores_order=True).verdict == verdict


@pytest.mark.parametrize(("seed", "draw"), [(np.random.seed, np.random.random), (random.seed, random.random)])
@pytest.mark.parametrize("reseed", [0, 1])
@pytest.mark.parametrize(("allowed", "verdict"), [(0.25, "refuted"), (0.75, "supported")])
def test_a_subject_that_reseeds_a_global_generator_changes_no_verdict(seed, draw, reseed, allowed, verdict):
    keywords = {"bound": 0.5, "probability": allowed, "subjects": {"f": lambda u: seed(reseed) or u}}
    assert check(lambda f: f(draw()), **keywords).verdict == verdict


def test_global_draws_follow_the_seed_and_leave_the_generator_alone():
    def estimate(seed):
        return check(lambda: np.random.random(), seed=seed, bound=0.5, probability=0.6).values["estimate"]

    np.random.seed(3)
    assert estimate(0) == estimate(0) != estimate(1)
    assert np.random.random() == np.random.RandomState(3).random()


def reseeded_private_generator():
    state = np.random.RandomState(5)
    return {"function": lambda: (state.random(), state.seed(0))[0]}


def random_walk():
    position = np.zeros(1)
    return {"function": lambda rng: abs(np.add(position, rng.normal(0, 0.02), out=position)[0])}


@pytest.mark.parametrize(
    "make",
    [
        reseeded_private_generator,
        random_walk,
        lambda: {
            "function": lambda x: x[0],
            "law": lambda rng, shape: np.random.default_rng(0).random(shape),
        },
        lambda: {"function": lambda trials: np.random.default_rng(0).random(trials), "batched": True},
    ],
)
def test_dependent_trials_get_no_verdict(make):
    result = check(bound=0.6, probability=0.2, **make())
    assert result.verdict == "inconclusive" and "not independent" in result.detail


def test_a_seed_taken_from_rng_is_no_dependence():
    def seeded(rng, trials):
        return np.random.default_rng(rng.integers(2**62)).random(trials)

    assert check(seeded, bound=0.9, probability=0.2, batched=True).verdict == "supported"


def test_a_failure_on_the_461st_call_is_reported_as_that():
    calls = itertools.count(1)
    keywords = {"bound": 1, "probability": 1e-3, "subjects": {"f": lambda: 1 / (next(calls) - 461)}}
    result = check(lambda f: f(), **keywords)
    assert (result.verdict, result.trials) == ("refuted", 461)


def test_the_users_warning_filters_apply_to_the_users_code():
    subjects = {"f": lambda x: np.where(x > 0, 1 / x, 0).sum()}
    with warnings.catch_warnings(action="error"):
        result = check(lambda x, f: f(x), [0, 1], bound=5, probability=0.1, subjects=subjects)
    assert "RuntimeWarning" in result.detail
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        assert (
            check(lambda x, f: f(x), [0, 1], bound=5, probability=0.1, subjects=subjects).verdict
            == "supported"
        )


def test_the_evidence_is_an_input_that_fails():
    def overshoot(x, rng):
        return x[0] - x[1] + rng.normal(size=2).sum() + rng.random()

    evidence = check(overshoot, stats.norm(), bound=5, probability=1e-3).evidence
    x, draws = evidence["sample"], evidence["draws"]
    assert x[0] - x[1] + draws["normal"].sum() + draws["random"] > 5
    evidence = check(
        lambda rng, trials: rng.random(trials), bound=0.99, probability=1e-3, batched=True
    ).evidence
    assert evidence["draws"]["random"] > 0.99


def test_a_declined_trial_counts_against_the_claim():
    free = rv.Subject(lambda x: np.nan if x[0] else 0.0, may_return_nan=True)
    keywords = {"bound": sp.Rational(1, 2), "subjects": {"f": free}}
    verdicts = [check(lambda x, f: f(x), [0, 1], probability=p, **keywords).verdict for p in (0.4, 0.6)]
    assert verdicts == ["refuted", "supported"]
    assert check(lambda x, f: f(x), [0, 1], kind=rv.expectation, **keywords).verdict == "inconclusive"


@pytest.mark.parametrize(("seed", "draw"), [(np.random.seed, np.random.random), (random.seed, random.random)])
@pytest.mark.parametrize("law", [stats.uniform(), [0, 1]])
@pytest.mark.parametrize("function", [lambda x, f, g: f(x) + g(), lambda x, f, g: f(x) + g.function()])
def test_noise_that_a_subject_freezes_by_reseeding_decides_nothing(seed, draw, law, function):
    subjects = {"f": lambda x: seed(0) or x[0] / 100, "g": draw}
    result = check(function, law, bound=0.9, probability=0.01, subjects=subjects)
    assert result.verdict == "inconclusive" and "reseeds a global generator" in result.detail


@pytest.mark.parametrize(("allowed", "verdict"), [(0.25, "refuted"), (0.75, "supported")])
def test_a_subject_may_draw_from_a_seed_of_its_own(allowed, verdict):
    def shuffled_first(x):
        np.random.seed(0)
        return np.random.permutation(x)[0]

    keywords = {"bound": 0.5, "probability": allowed, "subjects": {"f": shuffled_first}}
    assert check(lambda x, f: (f(x) + f(x)) / 2, stats.uniform(), 5, **keywords).verdict == verdict


def test_code_that_draws_from_a_global_generator_is_never_assumed_deterministic():
    """Stochastic rounding is unbiased, though it nearly always rounds these down."""
    keywords = {"kind": rv.expectation, "equals": 1.5e-7}
    result = check(lambda x: np.floor(x[0] + np.random.random()), [1e-7, 2e-7], **keywords)
    assert result.verdict == "inconclusive" and "draws from a global generator" in str(result.notes)


@pytest.mark.parametrize(("bound", "strict", "allowed"), [(0.2, False, 0.13), (0.3, True, 0.0875)])
def test_a_tie_among_large_numbers_in_code_that_cannot_be_repeated_gives_no_wrong_verdict(
    bound, strict, allowed
):
    """Either event has the probability 112/1024 = 0.109."""
    noise, keywords = np.random.default_rng(0), {"bound": bound, "strict": strict, "probability": allowed}
    result = check(lambda: abs(100 + noise.binomial(10, 0.5) / 10 - 100.5), **keywords)
    assert result.verdict != ("supported" if strict else "refuted")
