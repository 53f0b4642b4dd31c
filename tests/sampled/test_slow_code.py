"""An interruption loses little of slow code's work, and no result depends on how slow the code is.

The code only pretends to be slow: it moves the clock on.
"""
# ruff: noqa: NPY002

import time

import hypothesis
import numpy as np
import pytest
import sympy as sp
from hypothesis import strategies as st
from scipy import stats

import rvtheory as rv
from rvtheory._base.options import Options
from rvtheory._engine.plan import Request, plan
from rvtheory._engine.scope import select
from rvtheory._engine.session import Session
from rvtheory._workers.checkpoint import Checkpoint

NORMAL = [rv.Instance("normal", stats.norm(), n=4)]


class Work:
    """The samples that the code has been given, at `pace` seconds each."""

    def __init__(self):
        self.samples, self.calls, self.seconds, self.pace, self.stop = 0, 0, 0.0, 0.0, None

    def __call__(self, samples=1, overhead=0):
        self.samples, self.calls = self.samples + samples, self.calls + 1
        self.seconds += self.pace * samples + overhead
        if self.stop is not None and self.samples >= self.stop:
            self.stop = None
            raise KeyboardInterrupt


@pytest.fixture
def work(monkeypatch):
    work = Work()
    monkeypatch.setattr(time, "monotonic", lambda: work.seconds)
    return work


def run(claim, checkpoint, trials=None, search=None):
    scope, request = select([claim]), Request(Options(profile="quick", trials=trials), search=search)
    results = Session(scope, request).check(plan(scope, request), checkpoint)
    return [(r.verdict, r.trials, r.failures, dict(r.values), r.detail, r.notes) for r in results]


def seconds_lost(claim, work, folder, pace, **options):
    """To an interruption three quarters of the way. Every run must end as that of fast code does."""
    fast = run(claim, Checkpoint(), **options)
    work.pace, work.samples = pace, 0
    assert run(claim, Checkpoint(), **options) == fast
    needed, work.samples, work.stop = work.samples, 0, work.samples * 3 // 4
    assert run(claim, Checkpoint(folder), **options) != fast
    assert (checkpoint := Checkpoint(folder)).resume()
    assert run(claim, checkpoint, **options) == fast
    return (work.samples - needed) * pace


def batched(function, **keywords):
    return rv.high_probability(bound=1, probability=0.4, batched=True, instances=NORMAL, **keywords)(function)


@pytest.mark.parametrize(
    "answer",
    [
        lambda x, rng: x.mean(axis=1),
        lambda x, rng: x[:, 0] + rng.normal(size=len(x)),
        lambda x, rng: x[:, 0] + np.random.normal(size=len(x)),
        lambda x, rng: np.random.normal(size=len(x)) + np.random.normal(size=len(x)),
    ],
    ids=["no draws", "one draw", "the global generator", "two global draws"],
)
def test_a_slow_batch_is_cut(work, tmp_path, answer):
    def function(x, rng):
        work(len(x))
        return answer(x, rng)

    assert seconds_lost(batched(function), work, tmp_path, 0.025, trials=2400) < 4


@pytest.mark.parametrize(
    "answer",
    [
        lambda x, rng: rng.normal(size=len(x)) + rng.normal(size=len(x)),
        lambda x, rng: x[:, 0] + 1e-13 * len(x),
        lambda x, rng: np.squeeze(x).mean(axis=1),
    ],
    ids=["two draws", "last digits", "no single trial"],
)
def test_a_batch_that_cutting_would_change_is_left_whole(work, tmp_path, answer):
    def function(x, rng):
        work(len(x))
        return answer(x, rng)

    assert seconds_lost(batched(function), work, tmp_path, 0.025, trials=2400) > 20


@pytest.mark.parametrize("draws", [0, 2])
def test_a_slow_subject_of_one_sample_in_a_batched_claim(work, tmp_path, draws):
    def subject(x, rng):
        work()
        return x.mean() + rng.normal()

    def function(x, f, rng):
        return sum(rng.random(len(x)) for _ in range(draws)) + f.each(x, rng=rng)

    assert seconds_lost(batched(function, subjects={"f": subject}), work, tmp_path, 0.5, trials=400) < 4


def test_a_subject_that_changes_its_input_is_called_again(work, tmp_path):
    def subject(row):
        work()
        row += 1
        return 0.0

    def function(x, f, rng):
        x = x + rng.random(x.shape) - rng.random(x.shape)
        return np.array([f(row) + row[0] for row in x])

    assert seconds_lost(batched(function, subjects={"f": subject}), work, tmp_path, 0.5, trials=400) > 20


def test_calls_that_are_slow_whatever_their_size_are_not_multiplied(work):
    def function(x):
        work(len(x), overhead=3)
        return x.mean(axis=1)

    work.pace = 0.001
    run(batched(function), Checkpoint(), trials=2304)
    assert work.calls == 8 + 3 + 8  # its chunks, the calls that time it, and those that test its batches


def test_a_failure_of_the_first_call_alone_refutes(work):
    def subject(x):
        work()
        return 1 / (work.calls - 1) * x.mean()

    [(verdict, *_)] = run(batched(lambda x, f: f.each(x), subjects={"f": subject}), Checkpoint())
    assert verdict == "refuted"


@pytest.mark.parametrize("strategies", [{"a": st.floats(0, 1)}, {"a": 0.5}], ids=["drawn", "rng alone"])
def test_a_slow_for_all_claim(work, tmp_path, strategies):
    def function(a, rng):
        work()
        return a * rng.random()

    claim = rv.for_all(bound=1, instances=[rv.Instance("i", **strategies)])(function)
    assert seconds_lost(claim, work, tmp_path, 0.5, trials=60) < 4


def draws(a):
    return a.draw(st.floats(0, 1))


def steers(a):
    hypothesis.target(-a)
    return a


@pytest.mark.parametrize(("strategy", "subject"), [(st.data(), draws), (st.floats(0, 1), steers)])
def test_examples_that_talk_to_hypothesis_are_tried_again(work, tmp_path, strategy, subject):
    def function(a, f):
        work()
        return f(a)

    claim = rv.for_all(bound=1, subjects={"f": subject}, instances=[rv.Instance("i", a=strategy)])(function)
    assert seconds_lost(claim, work, tmp_path, 0.5, trials=60) > 20


@pytest.mark.parametrize("is_batched", [False, True])
def test_a_slow_search(work, tmp_path, is_batched):
    def function(x, mean):
        work(x[..., 0].size)
        return abs(x.mean(axis=-1) - mean)

    n, sigma, delta = sp.symbols("n sigma delta")
    coin = rv.Instance("coin", rv.Finite([0, 1], [0.9, 0.1]), n=4, delta=0.1)
    claim = rv.high_probability(bound=sigma / sp.sqrt(n * delta), batched=is_batched, instances=[coin])
    assert seconds_lost(claim(function), work, tmp_path, 0.005, search=True) < 4
