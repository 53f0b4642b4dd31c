"""A sampler or a batched function that shares random numbers among trials gets each trial's own verdict."""

import random

import numpy as np
import pytest
from scipy import stats

import rvtheory as rv

NOISE = np.random.default_rng(0)


def check(function, law, size, bound, delta=0.05, seed=0, **keywords):
    claim = rv.high_probability(
        bound=bound, instances=[rv.Instance("i", law, n=size, delta=delta)], **keywords
    )
    return rv.run(claim(function), seed=seed, store=None)[0]


def is_slowed(result):
    return any("one trial at a time" in note for note in result.notes)


@pytest.mark.parametrize(
    "coin",
    [
        lambda rng, shape: rng.random(shape) < rng.random(),
        lambda rng, shape: rng.random(shape) < rng.random(1),
        lambda rng, shape: rng.binomial(1, rng.beta(1, 1), shape),
        lambda rng, shape: (
            stats.uniform.rvs(size=shape, random_state=rng) < stats.uniform.rvs(random_state=rng)
        ),
        lambda rng, shape: rng.random(shape) < random.random(),
        lambda rng, shape: rng.random(shape) < rng.spawn(1)[0].random(),
        lambda rng, shape: rng.random(shape) < NOISE.random(),
    ],
)
@pytest.mark.parametrize(("delta", "verdict"), [(0.07, "refuted"), (0.25, "supported")])
def test_a_draw_that_a_sampler_takes_once_is_taken_for_each_trial(coin, delta, verdict):
    """With a uniform bias, the number of heads is uniform on 0, ..., 20: above 17 with probability 1/7."""
    assert check(lambda x: x.sum(), coin, 20, 17, delta).verdict == verdict


@pytest.mark.parametrize(
    "scaled",
    [
        lambda z: z / z.max(),
        lambda z: z / z.max() + (z.cumsum(0) - z),
        lambda z: (z == np.sort(z, axis=None)[-1]) * 1.0,
    ],
)
@pytest.mark.parametrize(("delta", "verdict"), [(0.15, "refuted"), (0.35, "supported")])
def test_a_sampler_whose_rows_depend_on_each_other_makes_one_at_a_time(scaled, delta, verdict):
    """The first of four points is the largest of its own sample with probability 1/4."""
    result = check(lambda x: x[0], lambda rng, shape: scaled(rng.random(shape)), 4, 1 - 1e-7, delta)
    assert result.verdict == verdict


def seeded_child(trials, rng):
    child = np.random.default_rng(rng.integers(2**32))
    return child.random(trials) + (child.random() < 0.1)


def shuffled_together(x, rng):
    marks = np.tile([1.0] + [0.0] * 9, (len(x), 1))
    rng.shuffle(marks, axis=1)
    return marks[:, 0] + rng.random(len(x))


@pytest.mark.parametrize(
    "function",
    [
        lambda trials, rng: rng.random(trials) + (rng.random() < 0.1),
        lambda trials, rng: rng.random(trials) + (rng.random(6)[0] < 0.1),
        lambda trials, rng: rng.random(trials) + (rng.spawn(1)[0].random() < 0.1),
        lambda trials, rng: rng.random(trials).max() / 0.9 + np.zeros(trials),
        lambda x: np.random.random(len(x)) + (np.random.random() < 0.1),  # noqa: NPY002
        lambda x: x[:, 0] + (random.randrange(10) == 0),
        lambda x: NOISE.random(len(x)) + (NOISE.random() < 0.1),
        lambda x, rng: x[:, 0] + (np.random.Generator(rng.bit_generator).random() < 0.1) * (1 + x[:, 1]),
        lambda trials: [(random.random() / 0.9, random.seed(0))[0] for _ in range(trials)],
        lambda trials, rng: np.full(trials, 2.0 * (rng.random() < 0.1)),
        seeded_child,
        shuffled_together,
    ],
)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("delta", "verdict"), [(0.05, "refuted"), (0.2, "supported")])
def test_a_batch_that_shares_a_draw_is_taken_one_trial_at_a_time(function, seed, delta, verdict):
    """Each is above 1 with probability 0.1."""
    result = check(function, stats.uniform(), 4, 1, delta, seed, batched=True)
    assert result.verdict == verdict and is_slowed(result)


def descends(x, rng):
    w = np.zeros((len(x), 3))
    for noise in rng.normal(size=(5, len(x), 3)):
        w += (noise - w + rng.random(w.shape)) / 2
    return w[:, 0]


@pytest.mark.parametrize(
    "function",
    [
        descends,
        lambda x: x.mean(1),
        lambda x, rng: rng.permuted(x, axis=1)[:, 0],
        lambda x, rng: rng.binomial(3, rng.random(len(x))),
        lambda trials, rng: rng.normal(size=4 * trials).reshape(trials, 4).mean(1),
        lambda trials, rng: stats.t(5).rvs(trials, random_state=rng),
        lambda trials, rng: rng.multivariate_normal([0, 0], np.eye(2), trials)[:, 1],
        lambda trials, rng: sum(child.random(trials) for child in rng.spawn(2)),
    ],
)
def test_a_batch_that_draws_for_each_trial_keeps_its_speed(function):
    result = check(function, stats.norm(), 4, 9, batched=True)
    assert result.verdict == "supported" and not is_slowed(result)


def test_a_batch_that_shares_and_cannot_be_split_is_refused():
    with pytest.raises(rv.UsageError, match="batch of one trial"):
        check(lambda x, rng: np.squeeze(x[:, :1] + rng.normal()), stats.norm(), 4, 9, batched=True)
