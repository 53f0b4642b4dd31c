"""The premises pass on correct code of another shape, and name the step at which other code breaks them."""

import numpy as np
import pytest

import rvtheory as rv
from rvtheory.algorithms import Selection, catoni, median_of_means, rv_sgd


def loop(z, w0, loss, domain, step, *, skip=None):
    w, iterates = w0, []
    for t, row in enumerate(z):
        w = w - step * loss.gradient(w, row) * (t != skip)
        iterates.append(w := domain.project(w))
    return np.mean(iterates, axis=0)


def plain(z, w0, loss, domain, step):
    return loop(z, w0, loss, domain, step)


def shuffled(z, w0, loss, domain, step, rng):
    return loop(rng.permutation(z), w0, loss, domain, step)


def own_gradient_in_single_precision(z, w0, domain, step):
    w, total = w0.astype(np.float32), 0.0
    for row in z[::-1].astype(np.float32):
        w = domain.project(w - np.float32(step) * (w @ row[:-1] - row[-1]) * row[:-1]).astype(np.float32)
        total = total + w.astype(float)
    return total / len(z)


def looks_first(z, w0, loss, domain, step):
    assert loss.gradient(w0, z[0]).shape == w0.shape
    return loop(z, w0, loss, domain, step)


def strided(train, holdout, learn, losses, valid, k, rng):
    train = train[: len(train) // k * k]
    candidates = np.array([learn(train[j::k], rng) for j in reversed(range(k))])
    scores = valid(losses(candidates, holdout))
    return Selection(candidates[scores.argmin()], scores.argmin(), candidates, scores)


def last_block_takes_the_rest(train, holdout, learn, losses, valid, k, rng):
    blocks = np.split(train, len(train) // k * np.arange(1, k))
    candidates = np.array([learn(block, rng) for block in blocks])
    scores = valid(losses(candidates, holdout))
    return Selection(candidates[scores.argmin()], scores.argmin(), candidates, scores)


def backwards(z, w0, loss, domain, delta, sigma, smoothness, sigma_g, learner, valid):
    options = {
        "sigma": sigma,
        "smoothness": smoothness,
        "sigma_g": sigma_g,
        "learner": learner,
        "valid": valid,
    }
    return rv_sgd(z[::-1], w0=w0, loss=loss, domain=domain, delta=delta, **options)


def narrowest(x, sigma, delta):
    assert sigma > 0
    return catoni(x, sigma=sigma, delta=delta, psi="narrowest")


def run(premise, **impl):
    return rv.run(f"holland.premises.{premise}", impl=impl, jobs=1)


@pytest.mark.parametrize(
    ("premise", "role", "code"),
    [
        *(
            ("descent", "sgd", code)
            for code in (plain, shuffled, own_gradient_in_single_precision, looks_first)
        ),
        ("selection", "boost", strided),
        ("selection", "boost", last_block_takes_the_rest),
        ("split", "algorithm", backwards),
        ("envelope", "valid", narrowest),
    ],
)
def test_correct_code_meets_the_premises(premise, role, code):
    assert {result.verdict for result in run(premise, **{role: code})} == {"supported"}


def test_a_broken_premise_is_named_with_its_step():
    def pauses(z, w0, loss, domain, step):
        return loop(z, w0, loss, domain, step, skip=3)

    result = run("descent", sgd=pauses)[0]
    assert result.verdict == "refuted"
    assert "the projection inequality" in result.detail
    assert "at step 4 of" in result.detail


def test_drawing_with_replacement_breaks_the_premise_of_fresh_rows():
    def resamples(z, w0, loss, domain, step, rng):
        return loop(rng.choice(z, len(z)), w0, loss, domain, step)

    assert "a fresh row for each step" in run("descent", sgd=resamples)[0].detail


def test_another_kind_of_validator_differs_only_from_a_definition():
    result = run("envelope", valid=median_of_means)[0]
    assert (result.verdict, result.category) == ("refuted", "definition")


def test_an_algorithm_that_cannot_be_observed_is_not_judged():
    def closed(z, w0, loss, domain, delta, sigma, smoothness, sigma_g):
        options = {"sigma": sigma, "smoothness": smoothness, "sigma_g": sigma_g}
        return rv_sgd(z, w0=w0, loss=loss, domain=domain, delta=delta, **options)

    assert run("split", algorithm=closed)[0].verdict == "inapplicable"
