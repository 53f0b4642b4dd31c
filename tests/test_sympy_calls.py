"""What sympy does to a lemma before the prover sees it earns no verdict."""

import pytest
import sympy as sp
from scipy import stats
from sympy import Eq

import rvtheory as rv

x, y, eta, rate = sp.symbols("x y eta rate")
k, t = sp.symbols("k t", integer=True, positive=True)
STEP = {eta: 1 / k, rate: 2 * eta}
THIRDS = x / 0.3


def check(build, **keywords):
    return rv.run(rv.symbolic(name="c", **keywords)(build), store=None)[-1]


def later(expression):
    return expression.subs(k, k + 1)


@pytest.mark.parametrize(
    "build",
    [
        lambda: eta.subs(k, k + 1) >= eta,
        lambda: later(rate * x**2) >= rate * x**2,
        lambda: (eta + x).subs({"k": 2}) >= eta + x,
        lambda: (eta + x).subs([(x, y), (k, 2)]) >= eta + y,
        lambda: (eta + x).subs(zip([x, k], [y, 2], strict=True)) >= eta + y,
        lambda: (eta + x).subs({k: 2}.items()) >= eta + x,
        lambda: (eta * k).xreplace({k: 2 * k}) > eta * k,
        lambda: (eta * k).replace(k, 2 * k) > eta * k,
        lambda: sp.diff(eta * k, k) > 0,
        lambda: (rate * k**2).diff(k, 2) > 0,
        lambda: sp.Derivative(eta * k, k).doit() > 0,
        lambda: sp.Matrix([eta * k]).jacobian([k, x])[0] > 0,
        lambda: sp.summation(eta, (k, 1, 3)) >= 3 * eta,
        lambda: sp.Sum(eta, (k, 1, 3)).doit() >= 3 * eta,
        lambda: sp.integrate(eta, (k, 1, 2)) >= eta,
        lambda: sp.limit(eta + 1 / k, k, sp.oo) > 0,
        lambda: sp.Limit(eta + 1 / k, k, sp.oo).doit() > 0,
        lambda: sp.Lambda(k, eta * k)(k + 1) > 1,
    ],
)
def test_a_definition_that_sympy_holds_constant_proves_nothing(build):
    """Each is false with 1/k for eta, and true if eta is a constant."""
    result = check(build, where=STEP)
    assert result.verdict == "inconclusive" and "in terms of k" in result.detail


@pytest.mark.parametrize(
    "build",
    [
        lambda: (eta * x**2).subs(x, k) >= 1,
        lambda: sp.diff(eta * x**2, x, 2) <= 2,
        lambda: (x**2).subs(x, eta) <= 1,
        lambda: (eta * k).subs({eta: 1 / k}).subs(k, k + 1) + eta > 1,
        lambda: sp.summation(eta, (t, 1, k)) <= 1,
        lambda: sp.integrate(eta * x, (x, 0, k)) <= k,
        lambda: sp.Lambda(x, eta * x)(k) >= 1,
        lambda: sp.expand((eta + k) ** 2) >= 4,
        lambda: sp.Max(eta, k) >= 1,
    ],
)
def test_a_definition_that_is_constant_in_the_variable_keeps_its_proof(build):
    assert check(build, where=STEP).verdict == "proved"


def test_a_symbol_that_the_instance_sets_is_a_constant():
    result = check(lambda: sp.diff(eta * k, k) > 0, where=STEP, instances=[rv.Instance("i", eta=0.5)])
    assert result.verdict == "proved"


@pytest.mark.parametrize(
    ("build", "keywords"),
    [
        (lambda: x < 0.3 * y, {"assumptions": [x / 0.3 <= y, x > 0]}),  # false at x = 0.3·y
        (lambda: x >= 0.3 * y, {"assumptions": [x / 0.3 >= y, x > 0]}),
        (lambda: Eq(0.3 * y, x), {"where": {y: x / 0.3}}),
        (lambda: 0.3 * y <= x, {"where": {y: x / 0.3}}),
        (lambda: sp.Ne(0.3 * y, x), {"where": {y: x / 0.3}, "assumptions": [x > 0]}),
        (lambda: y <= x + 0.3, {"assumptions": [y <= x + 0.1 + 0.2]}),
        (lambda: Eq(y**2, 0.3 * k), {"where": {y: sp.sqrt(0.3 * k)}}),
        (lambda: Eq(3 * THIRDS, 10 * x), {}),
    ],
)
def test_a_float_that_sympy_has_rounded_decides_nothing(build, keywords):
    result = check(build, **keywords)
    assert result.verdict == "inconclusive" and "sympy.Rational" in result.detail


@pytest.mark.parametrize(
    ("verdict", "build"),
    [
        ("proved", lambda: x <= 0.31 * y),
        ("refuted", lambda: x <= 0.29 * y),
        ("refuted", lambda: Eq(x, 0.3 * y)),
        ("proved", lambda: y >= THIRDS),
    ],
)
def test_a_verdict_that_does_not_turn_on_a_rounded_float_stands(verdict, build):
    assert check(build, assumptions=[x / 0.3 <= y, x > 0]).verdict == verdict
    assert check(build, where={y: x / 0.3 + k}, assumptions=[x > 0]).verdict == verdict


def only_at_zero():
    point = x - 1
    return sp.Or(point == 0, point**2 > 0)


@pytest.mark.parametrize(
    "build",
    [
        lambda: sp.Implies(x == 0, x**2 > 0),
        lambda: sp.Piecewise((-1, x == 0), (x**2, True)) >= 0,
        lambda: (x != 1) >> ((x - 1) ** 2 > 0),
        lambda: sp.Or(*(x == j for j in (0, 1)), x**2 != x),
        lambda: sp.Or(sp.Mod(k, 2) == 0, sp.Ne(k, 4)),
        lambda: {"one": (0 == x) | (abs(x) > 0)},  # noqa: SIM300
        lambda: x != 0 and x**2 > 0,
        lambda: (0 if k == t else 1) + x**2 >= 1,
        lambda: (k - t) ** 2 >= (1 if k != t else 0),
        lambda: sum(1 for j in range(3) if k == j) * x**2 <= 0,
        only_at_zero,
    ],
)
def test_pythons_equals_in_a_function_earns_no_verdict(build):
    result = check(build)
    assert result.verdict == "inconclusive" and "sympy.Eq" in result.detail


def picks_by_equality():
    assert sp.expand((x + 1) ** 2) != (x + 1) ** 2
    others = [symbol for symbol in (x, y) if symbol != x and symbol in (x, y)]
    return sp.And(*((others[0] if j == 0 else x) ** 2 >= 0 for j in range(2)), len(others) == 1)


def test_pythons_equals_may_steer_a_function():
    assert check(picks_by_equality).verdict == "proved"


DOMAIN = (x > 0) & (x != 1)
SHARED = {"assumptions": [DOMAIN]}


@pytest.mark.parametrize(
    "make",
    [
        lambda: rv.symbolic(assumptions=[(x > 0) & (x != 1)]),
        lambda: rv.symbolic(assumptions=[x != 1 and x > 0]),
        lambda: rv.symbolic(**SHARED),
        lambda: rv.for_all(assumptions=sp.Or(k % 2 == 0, k > 9)),
        lambda: rv.high_probability(bound=sp.Piecewise((0, abs(x) == 1), (1, True))),
        lambda: rv.symbolic()(only_at_zero).restate(name="d", assumptions=DOMAIN),
    ],
)
def test_pythons_equals_among_the_keywords_is_refused(make):
    with pytest.raises(rv.UsageError, match=r"line \d+: in .*sympy.Eq"):
        make()


LOSS = eta * k * x**2


@pytest.mark.parametrize(
    "make",
    [
        lambda: rv.symbolic(where=STEP, assumptions=[x <= eta.subs(k, k + 1)]),
        lambda: rv.symbolic(where=STEP, assumptions=[x <= (2 * rate).subs({x: 1, k: 2})]),
        lambda: rv.for_all(where=STEP, bound=sp.diff(LOSS, k)),
        lambda: rv.expectation(where=STEP, bound=1 + LOSS.diff(k, 2)),
        lambda: rv.expectation(where=STEP, bound=sp.summation(eta, (k, 1, t))),
        lambda: rv.symbolic(where=STEP)(only_at_zero).restate(name="d", assumptions=LOSS.diff(k) > 0),
    ],
)
def test_a_definition_that_is_held_constant_among_the_keywords_is_refused(make):
    with pytest.raises(rv.UsageError, match=r"line \d+: in .* in terms of k"):
        make()


def test_keywords_may_work_in_any_other_variable():
    claim = rv.for_all(
        where=STEP,
        bound=LOSS.diff(x, 2)
        + sp.summation(eta, (t, 1, k))
        + LOSS.subs(x, k)
        + eta.subs(STEP).subs(k, k + 1),
        instances=[rv.Instance("i", k=1)],
    )
    assert rv.run(claim(lambda: 4.5), store=None)[0].values["bound"] == 4.5


def test_pythons_equals_on_numbers_is_left_alone():
    flag = 2
    claim = rv.for_all(
        assumptions=[lambda k: (k == 1) | (k == 2), (k > 0) & (flag == 2)],
        instances=[rv.Instance(str(k), k=k, end=(k == 1) | (k == 2)) for k in (1, 2)],
    )
    assert rv.run(claim(lambda end: end), store=None).status == 0


@pytest.mark.parametrize("total", [sp.Sum(rate, (k, 1, t)), sp.Product(1 + eta, (k, 1, t))])
def test_an_index_that_is_a_value_too_is_refused(total):
    """At k = 1 both are 8 or more; as sums over k they are below 5.1."""
    shared = {"where": STEP, "instances": [rv.Instance("i", k=1, t=4)]}
    for claim in (rv.symbolic(**shared)(lambda: total >= 6), rv.for_all(bound=total, **shared)(lambda: 6)):
        with pytest.raises(rv.UsageError, match="both the index of a sum"):
            rv.run(claim, store=None)
        free = claim.restate(name="free", instances=[rv.Instance("i", t=4)])
        assert rv.run(free, store=None)[0].verdict == "refuted"


gap, sigma, mean = sp.symbols("gap sigma mean", positive=True)
FINITE = {"finite variance": sigma < sp.oo}


def passing_on(**keywords):
    return rv.for_all(**keywords)


@pytest.mark.parametrize(
    "make",
    [
        lambda given: rv.for_all(assumptions=[gap > 0], instances=given),
        lambda given: rv.for_all(assumptions=FINITE, instances=given),
        lambda given: rv.for_all(assumptions=[sp.Ne(gap, 0) & (k < 5)], instances=given),
        lambda given: passing_on(assumptions=[2 * gap >= 0], instances=given),
        lambda given: lambda f: rv.for_all(instances=given)(f).restate(name="d", assumptions=gap > 0),
    ],
)
def test_an_assumption_that_a_flag_makes_true_still_counts(make):
    given = [rv.Instance("out", gap=-2, sigma=float("inf"), k=1), rv.Instance("in", gap=2, sigma=1, k=1)]
    results = rv.run(make(given)(lambda: False), store=None)
    assert [result.verdict for result in results] == ["inapplicable", "refuted"]


def test_an_infinite_sigma_of_a_law_is_not_positive():
    claim = rv.for_all(assumptions=FINITE, instances=[rv.Instance("i", stats.t(1.2))])
    assert rv.run(claim(lambda: False), store=None)[0].verdict == "inapplicable"


def test_one_that_cannot_be_traced_gets_a_note():
    claim = rv.for_all(assumptions=[sp.true], instances=[rv.Instance("i")])(lambda: False)
    assert "had made the assumption" in rv.run(claim, store=None)[0].notes[0]


def test_flags_narrow_the_laws_on_given_atoms():
    """By Hoeffding, if the mean is at least 1/2. It is false if the mean may be −1."""
    plain, instances = sp.Symbol("mean"), [rv.Instance("i", rv.AnyWeights([-1, 1]), n=10)]
    shared = {"bound": 0, "probability": sp.exp(-1), "instances": instances}
    for make, verdict in [
        (rv.high_probability(where={gap: plain}, assumptions=[gap**2 >= 0.25], **shared), "proved"),
        (rv.high_probability(assumptions=[mean > 0, plain**2 >= 0.25], **shared), "proved"),
        (rv.high_probability(assumptions=[plain**2 >= 0.25], **shared), "refuted"),
    ]:
        assert rv.run(make(lambda x: -x.mean()), store=None)[0].verdict == verdict
