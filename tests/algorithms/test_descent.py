import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.linear_model import SGDRegressor

from rvtheory.algorithms import LOGISTIC, SQUARE, Ball, Box, Loss, huber, sgd


def test_noiseless_average_against_fractions():
    run = {"w0": [1], "loss": SQUARE, "domain": None, "step": 0.5}
    assert sgd([[1, 0]] * 3, **run) == pytest.approx(7 / 24, rel=1e-14)
    assert sgd([[1, 0]] * 3, average=False, **run) == 1 / 8
    assert sgd([[1, 0]], passes=3, **run) == pytest.approx(7 / 24, rel=1e-14)


def test_expected_excess_against_its_closed_form():
    # The average is affine in the noise, so rows ±√m·eᵢ give the expectation for any unit-variance noise.
    m, step, beta = 20, Fraction(1, 5), Fraction(4, 5)
    noise = math.sqrt(m) * np.vstack([np.eye(m), -np.eye(m)])
    w = sgd(np.stack([np.ones_like(noise), noise], -1), w0=[1], loss=SQUARE, domain=None, step=step)
    bias = beta * (1 - beta**m) / (m * (1 - beta))
    variance = (step / m) ** 2 * sum(((1 - beta**j) / (1 - beta)) ** 2 for j in range(1, m + 1))
    assert float(bias**2 + variance) / 2 == pytest.approx(0.036879, abs=5e-7)
    assert np.mean(w**2) / 2 == pytest.approx(float(bias**2 + variance) / 2, rel=1e-14)


@pytest.mark.parametrize("average", [True, False])
@pytest.mark.parametrize(("loss", "name"), [(SQUARE, "squared_error"), (huber(0.3), "huber")])
@pytest.mark.parametrize("d", [3, 40])
def test_against_scikit_learn(loss, name, average, d):
    z = np.random.default_rng(0).normal(size=(60, d + 1))
    peer = SGDRegressor(name, epsilon=0.3, penalty=None, fit_intercept=False, shuffle=False, average=average)
    peer.set_params(learning_rate="constant", eta0=0.01).partial_fit(z[:, :-1], z[:, -1])
    ours = sgd(z, w0=np.zeros(d), loss=loss, domain=None, step=0.01, average=average)
    np.testing.assert_allclose(ours, peer.coef_, atol=1e-14)  # rounding over 60 steps


def test_every_step_is_projected():
    # The iterates are 1 (not 5), −0.5, −1 (not −5.25).
    z = [[1, 10], [1, -2], [1, -10]]
    for domain in Ball(1), Box(-1, 1):
        assert sgd(z, w0=[0], loss=SQUARE, domain=domain, step=0.5) == pytest.approx(-0.5 / 3, rel=1e-14)


def test_later_passes_are_independent_permutations():
    seen = []
    spy = Loss(SQUARE.value, lambda w, z: seen.append(z[..., 0].copy()) or 0 * w)
    sgd(np.tile(np.arange(3.0)[:, None], (200, 1, 1)), w0=[0], loss=spy, domain=None, step=1, passes=2, rng=0)
    orders = np.transpose(seen)
    assert (orders[:, :3] == [0, 1, 2]).all()
    assert set(map(tuple, orders[:, 3:])) == set(itertools.permutations(range(3)))


@pytest.mark.parametrize("d", [1, 3, 8, 40])
def test_a_sample_does_not_depend_on_its_batch(d):
    rng = np.random.default_rng(1)
    z, w0 = rng.normal(size=(2, 5, 70, d + 1)), rng.normal(size=(2, 5, d))
    z.flags.writeable = w0.flags.writeable = False
    run = {"loss": SQUARE, "domain": Ball(0.5, np.full(d, 0.1)), "step": 0.1}
    together = sgd(z, w0=w0, **run)
    for i in [(0, 0), (1, 4), (1,), (slice(1), slice(1))]:
        alone = sgd(np.asfortranarray(z[i]), w0=w0[i], **run)
        np.testing.assert_allclose(together[i], alone, atol=1e-13)  # rounding over 70 steps


@pytest.mark.parametrize(
    ("loss", "oracle"),
    [
        (SQUARE, lambda p, y: (p - y) ** 2 / 2),
        (LOGISTIC, lambda p, y: -special.log_expit(y * p)),
        (huber(0.7), lambda p, y: special.huber(0.7, p - y)),
    ],
)
def test_losses_against_scipy(loss, oracle):
    rng = np.random.default_rng(2)
    w, z = rng.normal(size=(4, 3)), np.c_[rng.normal(size=(9, 3)), rng.choice([-1, 1], 9)]
    for v in w, 1e4 * w:
        expected = oracle(v @ z[:, :3].T, z[:, 3])
        np.testing.assert_allclose(loss.table(v, z), expected, rtol=1e-11)
        np.testing.assert_allclose(Loss(loss.value, loss.gradient).table(v, z), expected, rtol=1e-11)
    slopes = optimize.approx_fprime(w[0], lambda v: oracle(z[:, :3] @ v, z[:, 3]))
    np.testing.assert_allclose(loss.gradient(w[0], z), slopes, atol=1e-6)  # forward differences


@pytest.mark.parametrize("unit", [1e-300, 1e-160, 1, 1e160, 1e300])
def test_ball_against_pythagoras(unit):
    w = unit * np.array([[7.0, 9.0], [2.0, 3.0], [1.0, 1.0]])
    projected = Ball(5 * unit, [unit, unit]).project(w)
    np.testing.assert_allclose(projected[0] / unit, [4, 5], rtol=1e-15)
    np.testing.assert_array_equal(projected[1:], w[1:])
    np.testing.assert_allclose(Ball(1).project([-3e300, 4e300]), [-0.6, 0.8], rtol=1e-15)


def test_boxes_and_diameters():
    assert Box([0, -1], [3, 3]).project([[5, -5], [1, 1]]).tolist() == [[3, -1], [1, 1]]
    assert (Box([0, -1], [3, 3]).diameter(2), Box(-1, 1).diameter(9), Ball(2).diameter(9)) == (5, 6, 4)
    assert Ball(0, 2).project([[2], [-7]]).tolist() == [[2], [2]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"z": [1, 2]}, r"z has shape \(2,\)"),
        ({"z": np.empty((0, 2))}, "non-empty"),
        ({"z": [[1, math.inf]], "domain": Box(0, 1)}, r"inf at index \(0, 1\)"),
        ({"w0": [0, 0]}, "rows have 2 columns; give 3"),
        ({"w0": [math.nan]}, "w0 has nan"),
        ({"domain": Ball(1, [0, 0])}, "make it fit"),
        ({"step": -1}, "step must be"),
        ({"step": 1e200}, "left the finite numbers"),
        ({"passes": 1.5}, "passes must be a whole number"),
        ({"loss": LOGISTIC}, "labels must be -1 or 1, not 0"),
        ({"loss": "square"}, "loss must be"),
        ({"domain": 1.0}, "domain must be"),
        ({"loss": Loss(SQUARE.value, lambda w, z: z)}, r"gradient has shape \(2,\), not \(1,\)"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        sgd(**{"z": [[1, 0]] * 3, "w0": [1], "loss": SQUARE, "domain": None, "step": 0.5, **change})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Ball(-1), "radius"),
        (lambda: Box(1, 0), "empty"),
        (lambda: Box(0, math.inf), "high has inf"),
        (lambda: huber(0), "width"),
    ],
)
def test_bad_parts(make, message):
    with pytest.raises(ValueError, match=message):
        make()
