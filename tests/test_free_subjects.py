"""Subjects that give no answer: a failure, unless they were declared free to."""

import asyncio
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from scipy import stats

import rvtheory as rv


def for_all(function, subject, impl=None, **given):
    claim = rv.for_all(subjects={"f": subject}, instances=[rv.Instance("here", **given)])(function)
    return rv.run(claim, store=None, impl=impl or {})[0]


def root(v):
    return math.sqrt(v)


def raising(error):
    def subject():
        raise error

    return subject


@pytest.mark.parametrize("error", [asyncio.CancelledError(), GeneratorExit(), BaseException("odd")])
def test_any_exception_of_a_subject_refutes(error):
    result = for_all(lambda f: f(), raising(error))
    assert result.verdict == "refuted" and type(error).__name__ in result.detail


@pytest.mark.parametrize(
    "subject",
    [lambda: pd.Series([0, math.nan]), lambda: pd.array([1, None]), lambda: (v for v in [0, math.nan])],
)
def test_nan_is_seen_in_frames_and_generators(subject):
    assert for_all(lambda f: len(list(f())) == 2, subject).verdict == "refuted"


def test_an_asynchronous_subject_is_a_mistake():
    with pytest.raises(rv.UsageError, match=r"asyncio\.run"):
        for_all(lambda f: f(0) is not None, asyncio.sleep)


def test_a_claim_can_say_that_nan_gives_nan():
    def propagates(f):
        return bool(np.isnan(f(np.array([1, math.nan, 2]))))

    free = rv.Subject(lambda x: stats.trim_mean(x, 0.1), may_return_nan=True)
    assert for_all(propagates, free).verdict == "supported"
    assert for_all(propagates, free, impl={"f": np.mean}).verdict == "supported"
    assert for_all(propagates, free, impl={"f": np.nanmean}).verdict == "refuted"
    assert for_all(propagates, free.function).verdict == "refuted"


def test_a_claim_can_say_that_input_is_refused():
    def refuses(f, v):
        try:
            f(v)
        except ValueError:
            return True
        return False

    free = rv.Subject(root, may_raise=ValueError)
    assert [for_all(refuses, free, v=v).verdict for v in (-1, 1, "text")] == [
        "supported",
        "refuted",
        "refuted",
    ]


@pytest.mark.parametrize(("low", "verdict"), [(-2, "supported"), (-20, "inconclusive")])
def test_refused_examples_are_counted_and_support_nothing(low, verdict):
    result = for_all(lambda f, v: f(v) >= 0, rv.Subject(root, may_raise=ValueError), v=st.integers(low, 9))
    assert (result.verdict, result.trials, result.values["declined"]) == (verdict, 10, -low)


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(("allowed", "verdict"), [(0.3, "supported"), (0.2, "refuted")])
def test_a_refused_trial_is_a_miss(allowed, verdict, batched):
    """The subject refuses one sample in four, and is within the bound on the others."""
    claim = rv.high_probability(
        bound=5,
        probability=allowed,
        batched=batched,
        subjects={"f": rv.Subject(lambda x: root(x[0]), may_raise=ValueError)},
        instances=[rv.Instance("here", [-1, 1, 2, 3], n=1)],
    )
    assert rv.run(claim(lambda x, f: f.each(x)), store=None)[0].verdict == verdict


def test_a_strategy_in_a_sampled_claim_is_a_mistake():
    instances = [rv.Instance("here", [0, 1], n=2, delta=0.1, t=st.floats(0, 1))]
    with pytest.raises(rv.UsageError, match="only a for_all claim"):
        rv.run(rv.high_probability(bound=1, instances=instances)(lambda x, t: t), store=None)
