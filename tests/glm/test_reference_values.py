"""Values worked out by hand or by other means. Those of gonen.erm.reference are checked by that claim."""

import math
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn import datasets

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.definitions.reference import VALUES
from rvtheory.properties.gonen.problems import rational
from rvtheory.properties.gonen.problems.populations import COIN, LINE, PLANE


@pytest.mark.parametrize("name", ["opposed", "line", "always-binds", "slack", "active", "rank-one", "tie"])
def test_the_catalogues_closed_forms_against_rationals(name):
    case, value = VALUES[name]
    assert float(rational.stability(case["x"], case["y"], case["rows"] or case["x"], case["bound"])) == value


@pytest.mark.parametrize(("m", "value"), [(2, 3 / 2), (4, 7 / 18), (10, 19 / 162)])
def test_equality_cases(m, value):
    x, y = np.repeat(np.eye(2), m, axis=0), np.tile([1, -1], m)
    assert glm.average_stability(x, y, domain=glm.Polytope(np.eye(2), 1 / (m - 1))) == pytest.approx(
        value, 1e-12
    )


@pytest.mark.parametrize(("m", "k", "others", "ratio"), [(5, 10, 89, 0.4032), (10, 20, 379, 0.4453)])
def test_example1_ratio_to_its_bound(m, k, others, ratio):
    x, y = np.array([[1]] * m + [[1 / k]] * others), [-1] * m + [1] * others
    assert round(glm.average_stability(x, y, domain=glm.Polytope(x, 1)) * len(y) / 8, 4) == ratio


@pytest.mark.parametrize(
    ("x", "y", "ends"),
    [([[1, 0], [1, 0], [0, 1]], [1, 0, 1], (1 / 4, 11 / 12)), ([[1, 0], [0, 1]], [1, 1], (0, 2))],
)
def test_range_over_all_minimisers(x, y, ends):
    x, y = np.array(x), np.array(y)
    fits, totals = glm.leave_one_out(x, y, domain=glm.Polytope(np.eye(2), 1)), np.zeros(2)
    for i, w in enumerate(fits.without):
        rest = np.delete(x, i, axis=0)
        low, high = (s * linprog(s * x[i], A_eq=rest, b_eq=rest @ w, bounds=(-1, 1)).fun for s in (1, -1))
        squares = np.clip(y[i], low, high) - y[i], max(y[i] - low, high - y[i])
        totals += (np.square(squares) - (x[i] @ fits.w - y[i]) ** 2) / 2
    assert totals / len(y) == pytest.approx(ends)


@pytest.mark.parametrize(
    ("law", "n", "risk", "training"),
    [
        (COIN, 2, F(1), F(1, 4)),
        (COIN, 3, F(3, 4), F(1, 3)),
        (LINE, 2, F(11, 16), F(71, 320)),
        (LINE, 3, F(389, 640), F(673, 2304)),
        (PLANE, 2, F(91, 128), F(5, 64)),
        (PLANE, 3, F(351, 512), F(1, 6)),
    ],
)
def test_lemma2_in_rationals_with_min_norm_ties(law, n, risk, training):
    atoms, weights = rational.fractions(law[0]), rational.fractions(law[1]) / sum(law[1])
    x, y = atoms[:, :-1], atoms[:, -1]
    domain = x, 1, rational.fractions(np.eye(x.shape[1], dtype=int))
    totals = 0
    for picks in map(list, product(range(len(y)), repeat=n)):
        smaller, whole = ((x @ rational.erm(x[p], y[p], *domain) - y) ** 2 / 2 for p in (picks[1:], picks))
        stability = smaller[picks[0]] - whole[picks[0]]  # by symmetry, one removal stands for all
        totals += weights[picks].prod() * np.array([stability, weights @ smaller, whole[picks].sum() / n])
    assert list(totals) == [risk - training, risk, training]


@pytest.mark.parametrize(
    ("claim", "instance", "values"),
    [
        ("invariance.min-norm-ties", "tie", {"before": 1 / 2, "after": 1 / 50}),
        ("invariance.fixed-domain", "active", {"before": 3 / 2, "after": 5 / 8}),
        ("invariance.any-algorithm", "ridge", {"before": 5 / 8, "after": 28 / 25}),
        ("invariance.any-algorithm", "sgd", {"before": 143 / 512, "after": 1}),
        ("invariance.equivariant", "four-points", {"before": 429 / 2000, "after": 429 / 2000}),
        ("lemma3.largest-eigenvalue", "stretched", {"average_stability": 3 / 2, "bound": 34 / 25}),
        ("approximate.additive", "overshoot-20", {"average_stability": 419 / 722, "bound": 21 / 40}),
        ("lemma2.one-size", "coin", {"estimate": 3 / 4 - 1 / 2}),
        ("lemma2.peeking-ties", "two-rays", {"estimate": 1 / 4 - 1 / 100}),
        ("lemma2.excess-one-size", "skew", {"estimate": 40 / 243 - 13 / 81}),
    ],
)
def test_counterexamples_have_their_stated_sizes(claim, instance, values):
    (result,) = rv.run(f"gonen.{claim}", instance=instance, store=None)
    assert {name: result.values[name] for name in values} == pytest.approx(values)


def bundled(name):
    if name == "diabetes":
        x, y = datasets.load_diabetes(return_X_y=True, scaled=False)
        return x, (y - 185.5) / 160.5
    x, y = datasets.load_wine(return_X_y=True)
    return x, np.where(y == 0, 1, -1)


@pytest.mark.parametrize(
    ("name", "loss", "bound", "stability", "kappa", "raw", "preconditioned"),
    [
        ("diabetes", glm.SQUARE, 1, 0.0030093468, 1.047e6, 1.894e4, 0.1810),
        ("wine", glm.SQUARE, 1, 0.0092397207, 8.06e7, 3.622e6, 0.5843),
        ("wine", glm.LOGISTIC, 2, 0.0088279479, 8.06e7, 6.691e6, 1.079),
    ],
)
def test_bundled_data(name, loss, bound, stability, kappa, raw, preconditioned):
    x, y = bundled(name)
    assert round(glm.average_stability(x, y, loss=loss, domain=glm.Polytope(x, bound)), 10) == stability
    rho, alpha = loss.constants(bound, y)
    factor, found = 2 * rho**2 / alpha / len(y), glm.condition_number(x)
    assert (found, factor * found, factor * glm.rank(x)) == pytest.approx(
        (kappa, raw, preconditioned), rel=5e-4
    )
    assert rho**2 / alpha == pytest.approx(4 if loss == glm.SQUARE else math.exp(2))
