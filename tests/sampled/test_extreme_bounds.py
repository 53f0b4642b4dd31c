"""A bound that is tiny, or that the function itself returns, is held as strictly as an ordinary one."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv

error, size, logp, n, sigma = sp.symbols("error size logp n sigma")


def check(function, law, count=1, kind=rv.high_probability, given=None, **keywords):
    instance = rv.Instance("i", law, n=count, delta=0.05, **given or {})
    return rv.run(kind(instances=[instance], **keywords)(function), store=None)[0]


def exact_variance(x):
    values = list(map(Fraction, x))
    return float(sum(v * v for v in values) / len(x) - (sum(values) / len(x)) ** 2)


def one_pass(x):
    return (x * x).mean() - x.mean() ** 2


@pytest.mark.parametrize(("shift", "share"), [(1e7, 1e-4), (1e4, 1e-10), (1e2, 1e-14)])
@pytest.mark.parametrize("returned", [False, True])
def test_a_relative_tolerance_states_the_error_that_is_allowed(shift, share, returned):
    def accuracy(x, spread):
        return {"error": abs(spread(x) - (true := exact_variance(x))), "size": true * (share**returned)}

    keywords = {"quantity": error, "bound": size if returned else share * size}
    verdicts = [
        check(accuracy, stats.norm(shift), 10, subjects={"spread": spread}, **keywords).verdict
        for spread in (one_pass, np.var)
    ]
    assert verdicts[0] != "supported" and verdicts[1] == "supported"


@pytest.mark.parametrize("law", [[0, 1], stats.uniform()])
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("rate", [-2000, -1070, 2000])
@pytest.mark.parametrize(("more", "verdict"), [(-3, "refuted"), (3, "supported")])
def test_an_event_is_decided_beyond_the_range_of_doubles(law, strict, rate, more, verdict):
    keywords = {"quantity": 2**logp, "bound": 2 ** (n * rate + more), "strict": strict}
    assert check(lambda x: {"logp": rate + x[0]}, law, **keywords).verdict == verdict


@pytest.mark.parametrize("law", [[0, 1], stats.uniform()])
@pytest.mark.parametrize(("rate", "more"), [(-1000, -9), (-1000, 9), (1000, -9)])
def test_an_expectation_beyond_the_range_of_doubles_is_left_open(law, rate, more):
    keywords = {"quantity": sp.exp(logp), "bound": sp.exp(rate + more), "within": (0, sp.oo)}
    result = check(lambda x: {"logp": rate + x[0]}, law, kind=rv.expectation, **keywords)
    assert result.verdict == "inconclusive"


def test_a_returned_number_below_every_double_is_not_taken_to_equal_its_bound():
    with pytest.raises(rv.UsageError, match="divide both by the bound"):
        check(lambda x: Fraction(1, 2**2000), [0, 1], bound=sp.Integer(2) ** -2200)
    verdicts = [check(lambda x, v=v: v, [0, 1], bound=sp.exp(-2000)).verdict for v in (0, math.exp(-700))]
    assert verdicts == ["supported", "refuted"]


def test_a_given_variance_that_leaves_sigma_alone_says_so():
    result = check(lambda x: abs(x[0]), stats.norm(), bound=1.5 * sigma, given={"variance": 4})
    assert "sigma is the law's" in str(result.notes)


def test_a_function_that_belongs_to_no_module_is_checked():
    assert check(eval("lambda x: x[0]", {}), [0, 1], bound=0.5).verdict == "refuted"


def test_only_an_infinite_bound_leaves_a_formula_nothing_to_exceed():
    bounds = (sp.exp(900), sp.oo)
    results = [check(lambda x: {"logp": 901}, [0, 1], quantity=sp.exp(logp), bound=b) for b in bounds]
    assert [result.verdict for result in results] == ["refuted", "vacuous"]
