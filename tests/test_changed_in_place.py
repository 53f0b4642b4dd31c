"""No call sees what an earlier one did to an instance's data."""

from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv

Start = namedtuple("Start", "w")


def verdict(make, function, given, **keywords):
    instances = [rv.Instance("i", stats.uniform(), n=1, given=given)]
    return rv.run(make(instances=instances, **keywords)(function), store=None)[0].verdict


@pytest.mark.parametrize(
    "start",
    [
        OrderedDict({0: 1.0}),
        defaultdict(float, {0: 1.0}),
        Counter({0: 1}),
        deque([1.0]),
        Start(np.ones(1)),
        np.array([Fraction(1)]),
    ],
)
def test_every_trial_starts_from_the_given_point(start):
    def halved(x, given):
        w = getattr(given, "w", given)
        w[0] /= 2
        return w[0] + x[0]

    assert verdict(rv.high_probability, halved, start, bound=1, probability=0.1) == "refuted"
    assert getattr(start, "w", start)[0] == 1


@pytest.mark.parametrize("flip", [lambda y: y.__setitem__(0, 1 - y[0]), lambda y: y.reverse()])
def test_a_change_that_the_next_call_undoes(flip):
    def neighbour(x, given):
        flip(given)
        return given[0] * x[0]

    assert verdict(rv.high_probability, neighbour, [0.0, 1.0], bound=0.5, probability=0.35) == "refuted"


def keeps_state(given):
    given["w"] = given.get("w", 1.0) / 2
    return given["w"]


def test_state_in_an_empty_container_is_refused_and_a_cache_is_not():
    with pytest.raises(rv.UsageError, match="earlier calls left in given"):
        verdict(rv.high_probability, lambda x, given: keeps_state(given) + x[0], {}, bound=1, probability=0.1)
    with pytest.raises(rv.UsageError, match="earlier calls left in given"):
        verdict(rv.for_all, keeps_state, {}, bound=1)
    assert verdict(rv.for_all, lambda given: given.setdefault("w", 0.5), cache := {}, bound=1) == "supported"
    assert cache == {"w": 0.5}


def test_a_long_double_at_a_subnormal_input():
    def squared_root(given):
        return np.sqrt(np.longdouble(given)) ** 2

    assert verdict(rv.for_all, squared_root, 2.2250738585e-313, bound=sp.Symbol("given")) != "refuted"
