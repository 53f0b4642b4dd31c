"""A name means what the claim's author wrote, and a subject gets the call that the author made."""

import functools
import math
from functools import partial

import numpy as np
import pytest
import sympy as sp
from hypothesis import strategies as st
from scipy import stats

import rvtheory as rv

n, delta, m, r, mean, variance, sigma, low, high = sp.symbols("n delta m r mean variance sigma low high")
COIN = rv.Finite([0, 1])


def run(kind, function, law=None, given=None, run=None, **keywords):
    claim = kind(name="mine", instances=[rv.Instance("i", law, **(given or {}))], **keywords)(function)
    return rv.run(claim, store=None, **(run or {}))


def verdict(*arguments, **keywords):
    return run(*arguments, **keywords)[0].verdict


@pytest.mark.parametrize("law", [COIN, rv.AnyWeights([0, 1])])
def test_a_definition_named_like_a_constant_of_the_law_is_used(law):
    narrow = {
        "where": {low: m - 0.01, high: m + 0.01},
        "quantity": sp.Max(low - mean, mean - high),
        "bound": 0,
    }
    given = {"n": 9, "delta": 0.05}
    assert verdict(rv.high_probability, lambda x: {"m": x.mean()}, law, given, **narrow) == "refuted"


def test_hoeffding_with_its_own_sigma():
    stated = {"where": {sigma: (high - low) / 2}, "bound": sigma * sp.sqrt(2 * sp.log(1 / delta) / n)}
    rare, given = rv.Finite([0, 1], [0.99, 0.01]), {"n": 5, "delta": 0.01}
    assert verdict(rv.high_probability, lambda x, mean: x.mean() - mean, rare, given, **stated) == "supported"


def test_a_definition_does_not_take_the_laws_value_for_a_returned_one():
    def plug_in(x, mean):
        return {"value": abs(x.mean() - mean), "variance": x.var()}

    with pytest.raises(rv.UsageError, match="'variance', in the definition of r"):
        run(rv.high_probability, plug_in, COIN, {"n": 4, "delta": 0.1}, where={r: sp.sqrt(variance)}, bound=r)


def test_predicates_of_one_name_all_count():
    def above(least, a):
        return a > least

    given = {"a": st.integers(-2, 9), "b": st.integers(-2, 9)}
    for first in (lambda a: a > 0, functools.partial(above, 0)):
        assumptions = [first, lambda b: b > 0, functools.partial(above, -5)]
        assert (
            verdict(rv.for_all, lambda a, b: a * b > 0, None, given, assumptions=assumptions) == "supported"
        )


@pytest.mark.parametrize(
    "noise",
    [
        stats.laplace.rvs,
        lambda **named: stats.laplace.rvs(**named),
        lambda **named: (lambda scale, random_state: random_state.laplace(0, scale))(**named),
    ],
)
def test_a_subject_with_open_keywords_gets_them(noise):
    def size(noise, rng):
        return abs(noise(scale=10, random_state=rng, **({} if "rvs" in repr(noise) else {"size": None})))

    found = [
        verdict(rv.high_probability, size, bound=b, probability=0.1, subjects={"noise": noise})
        for b in (5, 50)
    ]
    assert found == ["refuted", "supported"]


def scaled_by_name(function):
    @functools.wraps(function)
    def wrapper(a, scale=1):
        return scale * function(a)

    return wrapper


def scaled_unnamed(function):
    return functools.wraps(function)(lambda *args, **named: named.pop("scale", 1) * function(*args, **named))


def passed_on(function):
    return functools.wraps(function)(lambda *args, **named: function(*args, **named))


@pytest.mark.parametrize(
    "subject",
    [
        scaled_by_name(lambda a: a),
        scaled_unnamed(lambda a: a),
        passed_on(scaled_by_name(lambda a: a)),
        functools.cache(scaled_by_name(lambda a: a)),
        partial(scaled_by_name(abs)),
        passed_on(lambda a, scale=1: scale * a),
    ],
)
@pytest.mark.parametrize(("scale", "expected"), [(3, "refuted"), (0.25, "supported")])
def test_a_keyword_that_a_decorator_adds_reaches_it(subject, scale, expected):
    def size(f):
        return f(1.0, scale=scale, delta=0.1)

    assert verdict(rv.for_all, size, bound=0.5 if scale < 1 else 2, subjects={"f": subject}) == expected


@pytest.mark.parametrize("outer", [passed_on, lambda function: function])
def test_a_decorator_of_the_claims_function_gets_the_instances_value(outer):
    function = outer(scaled_by_name(lambda a: a))
    assert verdict(rv.for_all, function, None, {"a": 1, "scale": 3}, bound=2) == "refuted"


def step(a, learning_rate=0.1, epsilon=0.0):
    return a * learning_rate + epsilon


@pytest.mark.parametrize("keyword", ["lr", "learning_rte", "eps", "Epsilon"])
def test_a_misspelt_keyword_is_not_left_out_in_silence(keyword):
    with pytest.raises(rv.UsageError, match=f"takes no {keyword}="):
        verdict(rv.for_all, lambda f: f(1, **{keyword: 3}), bound=1, subjects={"f": step})


@pytest.mark.parametrize(
    "call", [lambda f: f(1, delta=3), lambda f: f(1, eps=3, epsilon=0), lambda f: f(1, 0.5, lr=3)]
)
def test_a_keyword_that_is_meant_for_a_replacement_is_left_out(call):
    assert verdict(rv.for_all, call, bound=1, subjects={"f": step}) == "supported"


def test_short_names_that_differ_by_a_letter_are_no_misspelling():
    subjects = {"f": lambda a, beta=0.9: a * beta}
    assert verdict(rv.for_all, lambda f: f(1, eta=3), bound=1, subjects=subjects) == "supported"


def test_a_subject_with_no_signature_gets_its_keywords():
    assert verdict(rv.for_all, lambda f: f([1, -2], key=abs) == -2, subjects={"f": max}) == "supported"


@pytest.mark.parametrize("law", [stats.randint(0, 3), [0, 1, 1, 2], rv.Finite([0, 2])])
def test_a_subject_that_needs_integers_gets_those_of_a_law(law):
    counted = {"equals": n, "subjects": {"count": np.bincount}}
    assert verdict(rv.expectation, lambda x, count: count(x).sum(), law, {"n": 3}, **counted) == "supported"


def test_but_another_error_is_not_given_a_second_chance():
    own = np.random.default_rng(0)
    subjects = {"pick": lambda x: x[own.integers(len(x)) + 9 * (own.random() < 0.1)]}
    assert (
        verdict(rv.expectation, lambda x, pick: pick(x), COIN, {"n": 5}, bound=2, subjects=subjects)
        == "refuted"
    )


def test_a_laws_range_keeps_atoms_whose_weights_underflow():
    assert (
        verdict(
            rv.expectation,
            lambda x, high: x[0] / high,
            stats.binom(900, 0.01),
            {"n": 1},
            bound=0.02,
            within=(0, 1),
        )
        == "supported"
    )


def test_a_multivariate_law_has_the_trace_as_its_variance():
    law = stats.multivariate_normal([1, 2], [[2, 1], [1, 3]])
    assert verdict(rv.for_all, lambda variance: variance == 5, law) == "supported"


@pytest.mark.parametrize("value", [[st.integers()], {"k": (1, st.integers())}])
def test_strategies_that_would_never_be_drawn_are_refused(value):
    with pytest.raises(rv.UsageError, match="never be drawn"):
        rv.Instance("i", v=value)


@pytest.mark.parametrize("law", [COIN, rv.AnyWeights([0, 1])])
def test_an_absolute_value_that_a_flag_removed_supports_nothing(law):
    size = abs(sp.Symbol("e", positive=True))
    with pytest.raises(rv.UsageError, match="drop that flag"):
        run(
            rv.high_probability,
            lambda x: {"e": x.mean() - 1},
            law,
            {"n": 4, "delta": 0.1},
            quantity=size,
            bound=0.01,
        )


def test_a_proof_says_when_a_flag_narrows_its_domain():
    where = {sp.Symbol("L", positive=True): sp.log(1 / delta)}
    [result] = run(rv.symbolic, lambda: sp.log(1 / delta) >= 0, assumptions=[delta > 0], where=where)
    assert result.verdict == "proved" and "assumes that log(1/delta) is positive" in result.notes[0]


def test_a_rate_over_small_sizes_says_which_way_it_is_read():
    [result] = run(rv.rate, lambda m: m, order=m, over={"m": [0.1, 1, 10]})
    assert "as m grows, not as it tends to 0" in result.notes[0]
    with pytest.raises(rv.UsageError, match="let the size be 1/m"):
        run(rv.rate, lambda m: m, order=m**2, over={"m": [0.01, 0.1, 1]})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("replacement", "refuted"),
    [(stats.tvar, False), (lambda x: x.var(ddof=1) * (len(x) == 4) if len(x) > 1 else 0, True)],
)
def test_an_unasked_search_blames_a_replacement_only_where_the_original_holds(replacement, refuted):
    stated = {"equals": variance, "subjects": {"f": lambda x: x.var(ddof=1)}}
    stated |= {"assumptions": [n > 1]} if refuted else {}
    results = run(rv.expectation, lambda x, f: f(x), COIN, {"n": 4}, {"impl": {"f": replacement}}, **stated)
    assert {r.instance: r.verdict == "refuted" for r in results} == {"i": False, "search": refuted}


@pytest.mark.parametrize(
    "start", [np.array([4.0]), [4.0], {0: 4.0}, {0: np.array(4.0), "rng": np.random.default_rng(0)}]
)
@pytest.mark.parametrize("batched", [False, True])
def test_a_parameter_that_is_changed_in_place_starts_afresh_on_each_trial(start, batched):
    def one_step(w, rng, trials):
        w[0] /= 2
        return w[0] + rng.random(trials if batched else None)

    stated = {"bound": 1.5, "probability": 0.3, "batched": batched}
    [result] = run(rv.high_probability, one_step, None, {"w": start}, {"trials": 2000}, **stated)
    assert (result.failures, start[0]) == (2000, 4)


def test_every_law_is_not_proved_of_code_that_minds_a_few_orders():
    def alternates(x):
        return {"m": float(np.abs(np.diff(x)).sum() >= 8)}

    every = rv.AnyWeights([0, 1]), {"n": 10, "delta": 0.001}
    assert verdict(rv.high_probability, alternates, *every, quantity=m, bound=0.5) == "inconclusive"


@pytest.mark.parametrize(
    ("relation", "remedy"),
    [
        (lambda: (m**3) ** (1 / 3) <= m, "sympy.Rational(1, 3)"),
        (lambda: m * (1 - m) ** 2 <= 4 / 27, "sympy.Rational(4, 27)"),
        (lambda: m + 2 <= math.sqrt(3) * sp.sqrt(m**2 + 2), "from whole numbers"),
        (lambda: sp.log(1 + sp.exp(-m)) <= math.log(2), "from whole numbers"),
    ],
)
def test_the_last_digit_of_a_computed_float_refutes_nothing(relation, remedy):
    [result] = run(rv.symbolic, relation, assumptions=[m >= 0, m <= 1])
    assert result.verdict == "inconclusive" and remedy in result.detail


@pytest.mark.parametrize("assumption", [m >= 0, m <= 1 / 3, sp.Eq(m, 1 / 3)])
def test_a_claim_with_a_computed_float_can_be_plainly_false(assumption):
    [result] = run(rv.symbolic, lambda: m * (1 - m) ** 2 <= 1 / 7, assumptions=[assumption])
    assert result.verdict == "refuted" and "sympy.Rational(1, 7)" in result.notes[0]


@pytest.mark.parametrize("decay", [0.9, 0.9995, 0.9999, 0.999999])
def test_what_python_leaves_of_one_breaks_no_tie(decay):
    """The average of m with itself is m, and a coin fails as often as it is allowed to."""
    for relation in (sp.Eq, sp.Le, sp.Ge, sp.Lt, sp.Gt):
        [result] = run(
            rv.symbolic,
            lambda relation=relation: relation(decay * m + (1 - decay) * m, m),
            assumptions=[m > 0],
        )
        assert result.verdict != ("proved" if relation in (sp.Lt, sp.Gt) else "refuted")
    coin = rv.Finite([0, 1], [decay, round(1 - decay, 6)])
    for share, expected in ((1, "supported"), (1 - 1e-8, "refuted")):
        given = {"n": 1, "delta": share * (1 - decay)}
        assert verdict(rv.high_probability, lambda x: x[0], coin, given, bound=0.5) == expected


def test_a_strict_inequality_with_room_is_proved_with_a_computed_float():
    assert verdict(rv.symbolic, lambda: m / 3 < (2 / 3) * m, assumptions=[m > 0]) == "proved"


def test_integers_that_floats_cannot_tell_apart_are_not_merged():
    with pytest.raises(rv.UsageError, match="too large to differ"):
        rv.Finite([2**60 + 1, 2**60 + 2])
    law, stated = stats.randint(2**53, 2**53 + 4), {"bound": 0, "probability": 0.1}
    assert verdict(rv.high_probability, lambda x: x[0] % 2, law, {"n": 1}, **stated) != "supported"


def beyond(x, sigma):
    return abs(x.mean()) - sigma


def beyond_any(x, **keywords):
    return beyond(x, keywords["sigma"])


@pytest.mark.parametrize(("given", "verdict"), [(4.0, "supported"), (0.1, "refuted")])
def test_a_keyword_that_a_partial_binds_is_kept(given, verdict):
    """With the law's own sigma of 1, the chance would be 0.32; with those given, it is 6e-5 and 0.92."""
    law = rv.Instance("i", stats.norm(), n=1, delta=0.1 if given > 1 else 0.6)
    claim = rv.high_probability(name="c", bound=0, subjects={"f": beyond}, instances=[law], search=False)
    own, calling = claim(partial(beyond, sigma=given)), claim(lambda x, f, sigma: f(x, sigma=sigma))
    assert rv.run(own, store=None)[0].verdict == verdict
    for function in (beyond, beyond_any):
        assert rv.run(calling, impl={"f": partial(function, sigma=given)}, store=None)[0].verdict == verdict


def test_a_default_that_a_constant_of_the_law_displaces_is_named():
    claim = rv.high_probability(bound=0, instances=[rv.Instance("i", stats.norm(), n=1, delta=0.1)])
    [result] = rv.run(claim(lambda x, sigma=4.0: beyond(x, sigma)), store=None)
    assert "not its default of 4.0" in str(result.notes)


def test_an_instance_may_name_a_parameter_trials_or_backend():
    instances = [rv.Instance("i", trials=20, backend=0.5)]
    heads = rv.expectation(bound=5, within=(0, 20), instances=instances)
    claim = heads(lambda rng, trials, backend: rng.binomial(trials, backend))
    assert rv.run(claim, store=None)[0].verdict == "refuted"
    assert (
        "length of its batch"
        in rv.run(claim.restate(name="b", batched=True, function=lambda trials: [0] * trials), store=None)[
            0
        ].notes[0]
    )
