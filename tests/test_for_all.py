"""For-all claims: Hypothesis's features work, and a search that did not finish supports nothing."""

import json
import math
import os
import random
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import hypothesis
import numpy as np
import pytest
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv

a, b = sp.symbols("a b")


def check(function, given, store=None, **keywords):
    claim = rv.for_all(name="mine", instances=[rv.Instance("here", **given)], **keywords)(function)
    return rv.run(claim, store=store)[0]


def test_data_is_drawn_and_shown():
    result = check(lambda data: data.draw(st.integers(), label="k") < 5, {"data": st.data()})
    assert result.verdict == "refuted" and "k=5" in str(result.evidence["example"])


def test_a_subject_may_draw_from_hypothesis():
    def shuffle(items, source):
        return source.sample(items, len(items))

    given = {"items": st.lists(st.integers()), "source": st.randoms()}
    result = check(
        lambda f, items, source: sorted(f(items, source)) == sorted(items), given, subjects={"f": shuffle}
    )
    assert result.verdict == "supported"


def test_assume_works_in_a_subject():
    def inverse(v):
        hypothesis.assume(v != 0)
        return 1 / v

    assert (
        check(lambda f, a: f(a) != 0, {"a": st.integers(-5, 5)}, subjects={"f": inverse}).verdict
        == "supported"
    )
    assert check(lambda f, a: f(a) != 0, {"a": 0}, subjects={"f": inverse}).verdict == "inapplicable"


@pytest.mark.parametrize("value", [st.floats(0, 1), 0.75])
@pytest.mark.parametrize(("bound", "verdict"), [(1, "supported"), (0.5, "refuted")])
def test_target_works_beside_a_bound(value, bound, verdict):
    assert check(lambda a: hypothesis.target(a), {"a": value}, bound=bound).verdict == verdict


def test_a_strategy_with_its_own_generator_leaves_the_claim_open():
    own = random.Random(0)

    @st.composite
    def flaky(draw):
        return draw(st.booleans() if own.random() < 0.5 else st.integers(0, 3))

    result = check(lambda a: True, {"a": flaky()})
    assert result.verdict == "inconclusive" and "strategy" in result.detail


PAIRS = st.tuples(st.integers(0, 10**4), st.integers(0, 10**4))


@pytest.mark.parametrize(
    ("function", "pairs"),
    [
        (lambda a: hypothesis.assume(a[0] ** 2 == a[1] ** 3) and a[0] < 10**4, PAIRS),
        (lambda a: a[0] < 10**4, PAIRS.filter(lambda pair: pair[0] ** 2 == pair[1] ** 3)),
    ],
)
def test_too_few_valid_examples_leave_the_claim_open(function, pairs):
    result = check(function, {"a": pairs}, examples=40)
    assert result.verdict == "inconclusive" and "met the assumptions" in result.detail


def test_a_small_domain_that_was_exhausted_is_enough():
    given = {"a": st.integers(0, 4), "b": st.integers(0, 4)}
    result = check(lambda a, b: a * b == a * a, given, assumptions=[sp.Eq(a, b)])
    assert result.verdict == "supported" and result.trials < 25


def test_a_generator_is_an_input_too():
    result = check(lambda rng: bool(rng.random() < 0.8), {})
    assert (result.verdict, result.method) == ("refuted", "property")


def test_a_saved_example_is_tried_first_while_the_domain_holds_it(tmp_path):
    def again(values, function=lambda a: a != 4242):
        return check(function, {"a": values}, store=tmp_path)

    assert again(st.integers(4242, 10**9)).verdict == "refuted"
    found = again(st.integers(-(10**9), 10**9))
    assert (found.verdict, found.trials) == ("refuted", 1)
    assert again(st.integers(5000, 10**9)).verdict == "supported"
    assert again(st.integers(0, 10**9).map(lambda k: 2 * k + 1)).verdict == "supported"


def forgets_to_compare(a):
    np.allclose(a, 0)


def forgets_to_return(a):
    a >= 0  # noqa: B015


@pytest.mark.parametrize(
    "function",
    [
        forgets_to_compare,
        forgets_to_return,
        lambda a: {"error": abs(a)},
        lambda a: {"ok": a >= 0, "error": 1.0},
        lambda a: {"ok": None},
        lambda a: {"ok": np.array([a >= 0])},
        lambda a: (v >= 0 for v in [a]),
        lambda a: [a >= 0],
        lambda a: "False",
    ],
)
def test_a_function_that_cannot_fail_is_a_mistake(function):
    with pytest.raises(rv.UsageError):
        check(function, {"a": st.integers()})


def test_a_helper_may_do_the_asserting():
    verdicts = [check(lambda a: np.testing.assert_equal(a, 1), {"a": value}).verdict for value in (1, 2)]
    assert verdicts == ["supported", "refuted"]


def test_a_dict_of_bools_names_what_failed():
    result = check(lambda a: {"whole": a == int(a), "not negative": a >= 0}, {"a": st.integers()})
    assert result.verdict == "refuted" and result.detail.endswith(": not negative")


def python(*words, **environment):
    return subprocess.run(
        [sys.executable, *words], capture_output=True, text=True, env=os.environ | environment
    )


def test_stripped_assertions_support_nothing(project):
    project.write(
        "mine.py",
        """
        import rvtheory as rv

        def helper():
            assert 1 == 2

        def direct():
            assert 1 == 2
            return True

        for function in (direct, lambda: helper()):
            try:
                print(rv.run(rv.for_all(instances=[rv.Instance("one")])(function), store=None)[0].verdict)
            except rv.UsageError as error:
                print(error)
        """,
    )
    lines = python("mine.py", PYTHONOPTIMIZE="1").stdout.splitlines()
    assert len(lines) == 2 and all("PYTHONOPTIMIZE" in line for line in lines)


def test_the_examples_do_not_depend_on_the_modules_that_are_loaded(project):
    for name in ("early", "late"):
        project.write(f"{name}.py", f"NUMBERS = {[len(name) * 1000 + i for i in range(9)]}")
    script = """
import json, sys, rvtheory as rv
from hypothesis import strategies as st
more, seen = sys.argv[1] == "more", []
more and __import__("early")
def note(a):
    seen.append(a)
    more and len(seen) == 20 and __import__("late")
rv.run(rv.for_all(examples=200, instances=[rv.Instance("any", a=st.integers())])(note), store=None)
print(json.dumps(seen))
"""
    fewer, more = (json.loads(python("-c", script, which).stdout) for which in ("fewer", "more"))
    assert len(fewer) == 200 and fewer == more
    assert not Path(".hypothesis").exists()


def test_pytests_own_failures_refute():
    def refuses(v):
        with pytest.raises(ValueError):
            math.sqrt(v)

    assert check(refuses, {"v": -1}).verdict == "supported"
    assert check(refuses, {"v": 1}).verdict == "refuted"


def test_a_bare_return_leaves_the_input_out():
    def small(v):
        if v < 0:
            return
        return v < 5

    found = [check(small, {"v": st.integers(-5, top)}).verdict for top in (-1, 4, 5)]
    assert found == ["inapplicable", "supported", "refuted"]


@pytest.mark.parametrize("source", [st.floats(0, 1), st.integers(0, 10**9)])
def test_a_domain_that_hypothesis_gives_up_on_is_not_called_empty(source):
    result = check(lambda v: False, {"v": source}, assumptions={"rare": lambda v: v % 99991 == 0.6180339})
    assert result.verdict == "inconclusive" and "only 0 of" in result.detail


def test_a_decimal_is_read_exactly():
    assert check(lambda: 1, {"a": Decimal("0.1")}, bound=10 * a).verdict == "supported"
    assert (
        check(lambda: 1, {"a": Decimal("0.09999999999999999999")}, bound=sp.floor(10 * a)).verdict
        == "refuted"
    )


@pytest.mark.parametrize("data", [[2.0, 1.0], np.array([2.0, 1.0])])
def test_data_that_one_claim_changes_reaches_the_next_as_given(data):
    check(lambda v: v.sort() is None, {"v": data})
    assert check(lambda v: v[0] <= v[1], {"v": data}).verdict == "refuted"


def test_a_bool_counts_as_zero_or_one_in_a_bound():
    assert check(lambda a: 1.0 * a, {"a": st.booleans()}, bound=a).verdict == "supported"
    assert check(lambda: 0.5, {"a": st.booleans()}, bound=a).verdict == "refuted"


def test_a_generator_alone_is_tried_once_for_each_example():
    calls = []
    result = check(lambda rng: calls.append(1) or rng.random() < 0.9, {})
    assert result.verdict == "refuted" and len(calls) == result.trials
    assert check(lambda rng: hypothesis.assume(rng.random() < 0.05), {}).verdict == "inconclusive"


@pytest.mark.parametrize("draw", [np.random.random, random.random])
@pytest.mark.parametrize("strategy", [st.floats(0, 1), st.text()])
def test_each_example_meets_new_global_noise(draw, strategy):
    assert check(lambda a: abs(draw() - 0.63), {"a": strategy}, bound=0.3).verdict == "refuted"


def test_a_saved_example_meets_the_same_global_noise(tmp_path):
    first, again = (
        check(lambda a: random.random(), {"a": st.floats(0, 1)}, tmp_path, bound=0.9) for _ in "12"
    )
    assert first.verdict == again.verdict == "refuted" and again.trials == 1
