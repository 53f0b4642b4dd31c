"""NumPy code that silently checks something else earns no verdict, and code like it keeps its own."""

import copy
import pickle

import numpy as np
import pytest
from scipy import stats

import rvtheory as rv

NOISE = np.random.default_rng(0)


def check(function, law, size, bound, delta=0.05, **keywords):
    claim = rv.high_probability(
        bound=bound, instances=[rv.Instance("i", law, n=size, delta=delta)], **keywords
    )
    return rv.run(claim(function), store=None)[0]


@pytest.mark.parametrize(
    "pooled",
    [
        lambda x: 2 * abs(x.mean(1)) / x.std(ddof=1),
        lambda x: 3.0 * (2 * abs(x.mean(1)) > x.std(ddof=1)),
        lambda x: np.abs(x - x.mean()).max(1),
        lambda x: x[:, 0] / np.linalg.norm(x),
        lambda x: np.sort(x, axis=0)[:, 0],
        lambda x, rng: (x[:, 0] - x.max()) * rng.normal(size=len(x)),
    ],
)
@pytest.mark.parametrize("scale", [1, 1e-9])
def test_a_forgotten_axis_earns_no_verdict(pooled, scale):
    result = check(pooled, stats.norm(0, scale), 4, 2.3, batched=True)
    assert result.verdict == "inconclusive" and "not independent" in result.detail


@pytest.mark.parametrize(
    "pooled",
    [
        lambda x: (x / max(1, np.linalg.norm(x) / 10)).sum(1),
        lambda x: 3.0 * ((x / max(1, np.linalg.norm(x) / 10)).sum(1) > 2.3),
        lambda x: x.sum(1) / len(x),
        lambda x: np.clip(x, *np.quantile(x, [0.01, 0.99])).sum(1),
        lambda x, rng: (x + rng.laplace(size=x.shape)).sum(1) / np.sqrt(len(x)),
        lambda x, rng: x[:, 0] * rng.normal(size=(4, len(x))).sum(0) / x.size,
        lambda rng, trials: rng.normal(size=(trials, 4)).sum(1) / trials,
    ],
)
def test_a_batch_whose_size_matters_earns_no_verdict(pooled):
    result = check(pooled, stats.norm(), 4, 2.3, batched=True)
    assert result.verdict == "inconclusive" and "rest of its batch" in result.detail


def root_of_all(x):
    """Newton's method, until the whole batch has converged."""
    root = np.ones(len(x))
    while np.abs(root**2 - x[:, 0]).max() > 1e-7:
        root = (root + x[:, 0] / root) / 2
    return np.abs(root**2 - x[:, 0])


@pytest.mark.parametrize(
    "function",
    [
        root_of_all,
        lambda x, rng: rng.poisson(x[:, 0]) + rng.poisson(x[:, 1]) * 1.0,
        lambda x: x[:, 0] + NOISE.integers(2, size=len(x)),
        lambda x: x @ np.full(4, 0.25),
        lambda x: np.zeros(len(x)),
        lambda x: x[:, :1].squeeze(),
        lambda x, rng: rng.permuted(x, axis=1)[:, 0] + rng.normal(size=(2, len(x))).sum(0),
        lambda x, rng: rng.normal(x, x / 10).mean(1) + rng.random(4 * len(x)).reshape(-1, 4).sum(1),
        lambda x, rng: rng.random(4 * len(x)).reshape(4, -1).sum(0),
        lambda x: x.astype(np.float32) @ np.full(4, 0.25, np.float32),
    ],
)
def test_a_sound_batch_keeps_its_verdict(function):
    assert check(function, stats.uniform(1, 3), 4, 30, batched=True).verdict == "supported"


@pytest.mark.parametrize(
    ("function", "law", "size"),
    [
        (lambda x: -np.prod(x), stats.geom(0.1), 30),
        (lambda x: abs(np.prod(x)) ** (1 / 30), stats.randint(1, 1002), 30),
        (lambda x: (x**4).mean(), stats.poisson(1e5), 10),
        (lambda x: 2 ** x[0], stats.poisson(45), 1),
        (lambda x: np.sqrt(np.abs(x**5)).sum(), stats.skellam(1e8, 1e8), 3),
        (lambda x: (x * x).mean(), lambda rng, shape: rng.integers(256, size=shape, dtype=np.uint8), 5),
    ],
)
def test_integers_that_wrap_around_earn_no_verdict(function, law, size):
    result = check(function, law, size, 4.5)
    assert result.verdict == "inconclusive" and "astype(float)" in result.detail


def halved_in_place(x):
    half = np.empty_like(x)
    half[:] = x / 2
    return half


@pytest.mark.parametrize(
    ("function", "law", "verdict"),
    [
        (lambda x: np.bincount(x).max() / len(x), stats.poisson(4), "supported"),
        (lambda x: (x[0] * 2_000_000_011 % 101) / 300, stats.randint(0, 2**31), "supported"),
        (lambda x: ((x[0] * 6364136223846793005) >> 60) / 30, stats.randint(0, 2**31), "supported"),
        (lambda x: 2 * np.abs(halved_in_place(x) - x / 2).max(), stats.poisson(4), "refuted"),
    ],
)
def test_code_that_is_meant_for_integers_keeps_its_verdict(function, law, verdict):
    assert check(function, law, 50, 0.5).verdict == verdict


@pytest.mark.parametrize(
    "twin",
    [
        copy.deepcopy,
        lambda rng: pickle.loads(pickle.dumps(rng)),
        lambda rng: np.random.Generator(copy.deepcopy(rng.bit_generator)),
    ],
)
@pytest.mark.parametrize("law", [stats.norm(), [0, 1]])
@pytest.mark.parametrize(("delta", "verdict"), [(0.025, "refuted"), (0.1, "supported")])
def test_copies_of_rng_agree_within_a_trial_and_not_across_trials(twin, law, delta, verdict):
    def picks_the_first(x, rng):
        one, other = (twin(rng).integers(20) for _ in "12")
        assert one == other
        return float(one == 0)

    assert check(picks_the_first, law, 2, 0.5, delta).verdict == verdict


def only_integers(counts):
    if np.asarray(counts).dtype.kind != "i":
        raise ValueError("the counts must be integers")
    return sum(counts)


@pytest.mark.parametrize("subject", [only_integers, lambda counts: sum([0, 1][count] for count in counts)])
@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, tuple])
@pytest.mark.parametrize("law", [[0, 1], [False, True]])
@pytest.mark.parametrize(("delta", "verdict"), [(0.1, "refuted"), (0.2, "supported")])
def test_a_subject_that_wants_integers_gets_them_in_any_form(subject, form, law, delta, verdict):
    result = check(lambda x, f: f(form(x)), law, 3, 2, delta, subjects={"f": subject})
    assert result.verdict == verdict and result.values["estimate"] == pytest.approx(1 / 8)


@pytest.mark.parametrize(
    "subject",
    [
        lambda flags: (~flags).sum(),
        lambda flags: 3 - np.ones(3)[flags].sum(),
        lambda flags: sum(~f for f in flags),
    ],
)
@pytest.mark.parametrize(("delta", "verdict"), [(0.4, "refuted"), (0.45, "supported")])
def test_a_subject_that_wants_flags_gets_bools(subject, delta, verdict):
    """All three are false with probability 27/64."""
    result = check(lambda x, f: f(x), [True, False, False, False], 3, 2, delta, subjects={"f": subject})
    assert result.verdict == verdict and result.values["estimate"] == pytest.approx(27 / 64)
