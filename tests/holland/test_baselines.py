"""The baselines against other libraries, and in the checker's hands. Their definitions are claims."""

import pickle

import numpy as np
import pytest

import rvtheory as rv
from rvtheory.algorithms import LOGISTIC, SQUARE, Ball, Loss, baselines
from rvtheory.properties.holland.problems.baselines import METHODS, Meter

each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


@pytest.mark.parametrize("shape", [(3, 2), (4, 2), (10, 3), (5, 40), (200, 2)])
@pytest.mark.parametrize("duplicates", [False, True])
def test_geometric_median_against_cvxpy(shape, duplicates):
    cp = pytest.importorskip("cvxpy")
    x = np.random.default_rng(shape).standard_t(2, size=shape)
    x = np.round(x) if duplicates else x
    y = cp.Variable((1, shape[1]))
    cp.Problem(cp.Minimize(cp.sum(cp.norm(x - np.ones((len(x), 1)) @ y, axis=1)))).solve()
    ours, theirs = (np.linalg.norm(x - at, axis=1).sum() for at in (baselines.geometric_median(x), y.value))
    assert ours <= theirs * (1 + 1e-12)  # theirs is attained, so only rounding may put ours above it


def test_erm_gd_against_least_squares():
    z = np.random.default_rng(0).normal(size=(60, 4))
    w = baselines.erm_gd(z, w0=np.zeros(3), loss=SQUARE, domain=None, step=0.5, budget=200 * 60)
    np.testing.assert_allclose(w, np.linalg.lstsq(z[:, :3], z[:, 3])[0], atol=1e-12)


def test_erm_gd_against_scikit_learn_logistic_regression():
    linear = pytest.importorskip("sklearn.linear_model")
    rng = np.random.default_rng(1)
    x = rng.normal(size=(80, 2))
    y = np.sign(x[:, 0] + 2 * rng.normal(size=80))
    fit = linear.LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10).fit(x, y)
    w = baselines.erm_gd(np.c_[x, y], w0=[0, 0], loss=LOGISTIC, domain=None, step=2, budget=300 * 80)
    np.testing.assert_allclose(w, fit.coef_[0], atol=1e-6)  # L-BFGS stops on the loss, near √ε


@each_method
def test_a_loss_that_ignores_the_data_is_minimised(method):
    loss = Loss(lambda w, z: ((w - 1) ** 2).sum(-1) / 2 + 0 * z[..., 0], lambda w, z: w - 1)
    w = method(np.zeros((2, 60, 1)), w0=[0.0], loss=loss, domain=Ball(2), smoothness=1, sigma_g=0)
    np.testing.assert_allclose(w, np.ones((2, 1)))  # one step of 1/λ lands on the minimiser


@each_method
def test_inputs_are_left_alone_and_a_seed_repeats(method):
    z, w0 = np.random.default_rng(2).normal(size=(60, 3)), np.zeros(2)
    z.flags.writeable = w0.flags.writeable = False
    first, second = (
        method(z, w0=w0, loss=SQUARE, domain=None, step=0.1, budget=150, clip=1, rng=3) for _ in "12"
    )
    np.testing.assert_array_equal(first, second)


@each_method
def test_a_method_reaches_a_worker_by_name(method):
    assert pickle.loads(pickle.dumps(method)) is method


@each_method
def test_a_method_sits_in_the_seat_of_theorem_1(method):
    name = f"rvtheory.algorithms.baselines:{method.__name__}"
    claim = next(claim for claim in rv.claims() if claim.name == "holland.theorem1")
    (result,) = rv.run(claim, impl={"algorithm": name}, instance=claim.instances[0].name, trials=8, jobs=1)
    assert result.trials == 8
    assert "raised" not in result.detail


def test_the_meter_counts_pairs_of_parameter_and_row():
    meter, w, z = Meter(SQUARE), np.ones((2, 3, 4)), np.ones((2, 5, 5))
    meter.table(w, z)
    meter.value(w[0, 0], z)
    meter.gradient(w, z[0, 0])
    assert meter.counts == {"values": 30 + 10, "gradients": 6, "numbers": 46 * 4}
