"""scipy's distributions as laws: every style is read, and a wrong constant is not used."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv

sigma = sp.Symbol("sigma")


def check(law, function, bound, probability=0.2):
    instances = [rv.Instance("here", law, n=3)]
    claim = rv.high_probability(bound=bound, probability=probability, instances=instances)(function)
    return rv.run(claim, store=None)[0]


def chebyshev(law):
    return check(law, lambda x, mean: abs(x[0] - mean), 4 * sigma)


class Overconfident(stats.rv_continuous):
    """A Pareto law of index 1.8, which has no variance, and reports one."""

    def _cdf(self, x):
        return 1 - x**-1.8

    def _sf(self, x):
        return x**-1.8

    def _ppf(self, p):
        return (1 - p) ** (-1 / 1.8)

    def _stats(self):
        return 2.25, 20.0, None, None


class Misplaced(stats.rv_continuous):
    """A uniform law that reports another mean."""

    def _cdf(self, x):
        return x

    def _ppf(self, p):
        return p

    def _stats(self):
        return 0.62, 1 / 12, None, None


@pytest.mark.parametrize(
    ("law", "words"),
    [
        (stats.vonmises(1, loc=3), "draws do not follow"),
        (stats.invweibull(0.4), "reports the mean"),
        (stats.invweibull(1.5), "reports the variance"),
        (Overconfident(a=1)(), "reports the variance"),
        (Misplaced(a=0, b=1)(), "reports the mean 0.62"),
    ],
)
def test_a_wrong_constant_is_refused_only_where_it_is_used(law, words):
    with pytest.raises(rv.UsageError, match=words):
        chebyshev(law)
    assert check(law, lambda x: 0.0, 1).verdict == "supported"


@pytest.mark.parametrize(
    "law",
    [
        stats.poisson(0.5, loc=-0.5),
        stats.geom(0.3, 0.1),
        stats.skellam(1, 2, loc=0.25),
        stats.binom(4, 0.3, loc=0.1),
        stats.rv_discrete(values=([0.5, 2000.25], [0.9, 0.1]))(loc=1),
        stats.beta(0.01, 0.01),
        stats.lognorm(4),
        stats.logser(0.6),
        stats.t(2.01),
        stats.norm(1e15, 1),
        stats.poisson(1e-6),
        stats.Normal(mu=2, sigma=3),
        2 * stats.Uniform(a=0, b=1) + 1,
        stats.Mixture([stats.Normal(), stats.Normal(mu=5)], weights=[0.3, 0.7]),
    ],
)
def test_chebyshev_holds_on_a_sound_law(law):
    assert chebyshev(law).verdict == "supported"


def test_a_mean_stands_where_only_the_variance_is_wrong():
    assert (
        check(stats.invweibull(1.5), lambda x, mean: abs(mean - math.gamma(1 / 3)), 1e-9).verdict
        == "supported"
    )


def test_a_shifted_discrete_law_keeps_its_shift():
    assert check(stats.poisson(3, loc=-0.25), lambda x: abs(x % 1 - 0.75).max(), 0).verdict == "supported"


@pytest.mark.parametrize(
    ("law", "point"),
    [
        (stats.ortho_group(3), (3, 3)),
        (stats.special_ortho_group(2), (2, 2)),
        (stats.dirichlet([1, 2]), (2,)),
        (stats.multinomial(5, [0.5, 0.5]), (2,)),
        (stats.multivariate_normal([1, 2]), (2,)),
        (stats.multivariate_t([0, 0], df=3), (2,)),
        (stats.wishart(3, np.eye(2)), (2, 2)),
        (stats.uniform_direction(3), (3,)),
    ],
)
def test_a_multivariate_law_gives_n_points(law, point):
    assert check(law, lambda x: float(x.shape != (3, *point)), 0.5).verdict == "supported"


def test_a_multivariate_mean_is_a_point():
    assert (
        check(stats.dirichlet([1, 3]), lambda x, mean: abs(mean - [0.25, 0.75]).max(), 0).verdict
        == "supported"
    )


def test_a_variance_that_scipy_rounds_to_zero_is_not_trusted():
    claim = rv.for_all(instances=[rv.Instance("narrow", stats.norm(0, 1e-200))])(lambda sigma: sigma > 0)
    with pytest.raises(rv.UsageError, match="its draws differ"):
        rv.run(claim, store=None)


@pytest.mark.parametrize(("size", "n"), [(40, 1), (40, 2), (255, 1)])
def test_a_law_with_many_atoms_is_enumerated_at_a_small_n(size, n):
    def result(bound):
        instances = [rv.Instance("here", stats.binom(size, 0.3), n=n)]
        return rv.run(rv.expectation(bound=bound, instances=instances)(lambda x: x.mean()), store=None)[0]

    tight, short = result(size * sp.Rational(3, 10)), result(size * 0.3 - 1e-6)
    assert (tight.verdict, tight.method, short.verdict) == ("supported", "exact", "refuted")


def on_law(law, relation):
    return rv.run(rv.symbolic(instances=[rv.Instance("here", law)])(lambda: relation), store=None)[0].verdict


@pytest.mark.parametrize(
    ("law", "name", "exact"),
    [
        (stats.norm(0, 0.1), "variance", "1/100"),
        (stats.norm(0, 0.1), "sigma", "1/10"),
        (stats.uniform(), "variance", "1/12"),
        (stats.uniform(0.1, 0.2), "high", "3/10"),
        (stats.beta(2, 5), "mean", "2/7"),
        (stats.binom(10, 0.3), "mean", "3"),
        (stats.binom(10, 0.3, loc=-3), "mean", "0"),
        (stats.binom(300, 0.07), "variance", "1953/100"),
        (stats.randint(1, 7), "variance", "35/12"),
        (stats.bernoulli(1e-30), "mean", "1/10**30"),
    ],
)
def test_a_constant_that_scipy_misses_in_its_last_digits_is_exact(law, name, exact):
    constant, exact = sp.Symbol(name), sp.sympify(exact)
    assert (on_law(law, sp.Eq(constant, exact)), on_law(law, constant < exact)) == ("proved", "refuted")


def test_an_assumption_is_not_broken_by_scipys_last_digit():
    claim = rv.high_probability(
        bound=4 * sigma,
        probability=0.1,
        assumptions=[sigma <= 0.1],
        instances=[rv.Instance("here", stats.norm(0, 0.1), n=1)],
    )
    assert rv.run(claim(lambda x: x[0]), store=None)[0].verdict == "supported"


def test_the_last_digits_of_an_irrational_constant_decide_nothing():
    law, mean, exact = stats.lognorm(1), sp.Symbol("mean"), sp.exp(sp.S.Half)
    assert {on_law(law, tie) for tie in (sp.Eq(mean, exact), mean < exact, mean > exact)} == {"inconclusive"}
    assert (on_law(law, mean < 1.65), on_law(law, mean < 1.64)) == ("proved", "refuted")
