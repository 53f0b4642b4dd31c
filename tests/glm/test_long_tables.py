"""The short cuts that long tables take, against fits that take none."""

import mpmath
import numpy as np
import pytest

from rvtheory.algorithms import glm
from rvtheory.algorithms.glm import _downdate
from rvtheory.algorithms.glm._gradient import Gradient, Sum, Taylor


def sample(kind, n, d):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, d))
    if kind == "heavy":
        x = np.exp(x) - 1.5
    elif kind == "discrete":
        x = np.round(x)
    elif kind == "dependent":
        x[:, 0] = x[:, 1] - x[:, 2]
    return x, np.sign(x.sum(axis=1) + 2 * rng.normal(size=n))


DOMAINS = {
    "free": lambda x: None,
    "polytope": lambda x: glm.Polytope(x, 1),
    "box": lambda x: glm.Polytope(np.eye(x.shape[1]), 0.2),
    "ball": lambda x: glm.Ellipsoid(np.eye(x.shape[1]), 0.3),
}


@pytest.mark.parametrize("loss", [glm.SQUARE, glm.LOGISTIC], ids=lambda loss: loss.name)
@pytest.mark.parametrize("shape", DOMAINS)
@pytest.mark.parametrize("kind", ["normal", "heavy", "discrete", "dependent"])
def test_removals_against_refits(kind, shape, loss):
    x, y = sample(kind, 2500, 5)
    domain = DOMAINS[shape](x)
    fits = glm.leave_one_out(x, y, loss=loss, domain=domain)
    by_move = np.argsort(np.abs((fits.without - fits.w) @ x[:50].T).max(axis=1))
    for i in [*by_move[::400], *by_move[-4:]]:
        w = glm.erm(np.delete(x, i, axis=0), np.delete(y, i), loss=loss, domain=domain)
        # A removal moves predictions by about 1e-3, and its steps end at 1e-12.
        np.testing.assert_allclose(x @ fits.without[i], x @ w, rtol=0, atol=1e-10)
    assert fits.refits < 10


def test_every_removal_against_refits_where_faces_change():
    x, y = sample("normal", 200, 12)
    domain = glm.Polytope(x, 0.6)
    fits = glm.leave_one_out(x, y, domain=domain)
    refits = np.array([glm.erm(np.delete(x, i, axis=0), np.delete(y, i), domain=domain) for i in range(200)])
    assert len(np.unique(np.abs(refits @ x.T) > 0.6 - 1e-9, axis=0)) > 3
    np.testing.assert_allclose(fits.without, refits, rtol=0, atol=1e-11)


def test_a_removal_beyond_its_reach_is_solved_afresh(monkeypatch):
    x, y = sample("normal", 60, 3)
    expected = glm.leave_one_out(x, y, domain=glm.Polytope(x, 1))
    monkeypatch.setattr(_downdate, "REACH", 0)
    fits = glm.leave_one_out(x, y, domain=glm.Polytope(x, 1))
    assert fits.refits > expected.refits
    np.testing.assert_allclose(fits.without, expected.without, rtol=0, atol=1e-11)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-7, 1e-11])
@pytest.mark.parametrize(("n", "d"), [(1000, 3), (300, 6)])
def test_the_polynomial_keeps_its_tolerance(n, d, tolerance):
    z, y = sample("heavy", n, d)
    rng = np.random.default_rng(1)
    fitted, moves = 2 * rng.normal(size=n), rng.normal(size=(400, d)) * np.logspace(-6, 0, 400)[:, None]
    gradient = Gradient(z, fitted, y, glm.LOGISTIC, tolerance)
    plain = -y / (1 + np.exp(y * (fitted + moves @ z.T))) @ z
    assert np.linalg.norm(gradient(moves) - plain, axis=1).max() <= tolerance
    assert gradient.built and 0 < gradient.passes < len(moves)


@pytest.mark.parametrize("degree", [2, 3, 4])
def test_the_error_bound_holds_and_has_the_right_order(degree):
    z, y = sample("normal", 200, 3)
    rng = np.random.default_rng(1)
    plain = Sum(z, 2 * rng.normal(size=200), y, glm.LOGISTIC)
    moves = rng.normal(size=(100, 3)) * np.logspace(-2, 0, 100)[:, None]
    model = Taylor(plain, degree)
    assert (np.linalg.norm(model(moves) - plain(moves), axis=1) <= model.error(moves)).all()
    # A bound of too low an order would let a wrong coefficient through.
    assert model.error(moves / 1e4) / model.error(moves / 1e5) == pytest.approx(10 ** (degree + 1), rel=0.01)


def test_the_remainder_rests_on_a_true_bound():
    for t in np.linspace(-12, 12, 25):
        _, _, second, *higher = mpmath.diffs(lambda t: mpmath.log1p(mpmath.exp(-t)), t, 6)
        assert max(map(abs, higher)) <= second * (1 + 1e-9)


def test_bounds_of_small_numpy_types():
    assert glm.SQUARE.constants(np.uint8(3), np.array([60], dtype=np.int8)) == (63, 1)
    x, y = sample("normal", 200, 4)
    small, plain = (glm.erm(x, 9 * y, domain=glm.Polytope(x, bound)) for bound in (np.float32(4), 4))
    np.testing.assert_array_equal(small, plain)


@pytest.mark.parametrize("loss", [glm.SQUARE, glm.LOGISTIC], ids=lambda loss: loss.name)
@pytest.mark.parametrize("shape", [None, glm.Ellipsoid, glm.Polytope])
@pytest.mark.parametrize("n", [1, 200])
def test_features_that_are_all_zero(n, shape, loss):
    x = np.zeros((n, 2))
    for rows in x, np.eye(2):
        fits = glm.leave_one_out(x, np.ones(n), loss=loss, domain=shape and shape(rows, 1))
        assert not fits.without.any() and not fits.terms.any()
