"""The SGD claims against fractions, brute force and the recursion's moments."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Box, sgd
from rvtheory.properties.holland.problems.convex import interval, stalling
from rvtheory.properties.holland.sgd import averaged, closed_form


def test_closed_form_reference_value():
    assert closed_form(20, 0.2, 1, 1, 1, average=True) == pytest.approx(0.036879, abs=5e-7)


@pytest.mark.parametrize("average", [True, False])
def test_closed_form_against_fractions(average):
    step, curvature, spread, total = Fraction(1, 5), Fraction(3, 2), Fraction(7, 10), 0
    for signs in itertools.product([-1, 1], repeat=6):
        iterates = [Fraction(2)]
        for sign in signs:
            iterates.append(iterates[-1] - step * (curvature * iterates[-1] + sign * spread))
        total += curvature / 2 * (sum(iterates[1:]) / 6 if average else iterates[-1]) ** 2 / 64
    assert closed_form(6, 0.2, 1.5, 0.7, 2, average) == pytest.approx(float(total), rel=1e-13)


@pytest.mark.parametrize("m", [25, 400])
def test_the_first_term_of_the_bound_is_tight(m):
    """Steps of 1/m cross [0, 1]: the average is 1/2 − 1/2m, the excess 1/2 − 1/m − 0.001, the bound 1/2."""
    [result] = rv.run(averaged, instance="noiseless-slope", settings={"n": m, "width": 1 / m}, store=None)
    assert result.values["bound"] == pytest.approx(0.5)
    # The last step ends at the minimiser 0.001 and not at 0, which moves the average by 0.001/m.
    assert result.values["estimate"] == pytest.approx(0.5 - 1 / m - 0.001 + 0.001 / m, rel=1e-9)


@pytest.mark.parametrize(
    "problem", [interval(0.3, 0.2, -1), stalling(0.25, 0.1)], ids=["interval", "stalling"]
)
def test_constants_against_a_grid(problem):
    w = np.linspace(problem.domain.low, problem.domain.high, 2001)[:, None]
    rows, weights = problem.law.atoms, problem.law.weights
    losses, gradients = problem.loss.table(w, rows), problem.loss.gradient(w[:, None], rows)[..., 0]
    risk, slope = losses @ weights, gradients @ weights
    np.testing.assert_allclose(risk, problem.least + problem.excess(w), atol=1e-14)
    # A central difference is off by up to λh/4 at a jump in the curvature.
    np.testing.assert_allclose(np.gradient(risk, w[:, 0])[1:-1], slope[1:-1], atol=2e-3)
    assert problem.worst == pytest.approx(problem.excess(w).max())
    assert problem.sigma**2 == pytest.approx(((losses - risk[:, None]) ** 2 @ weights).max())
    assert problem.sigma_g**2 == pytest.approx(((gradients - slope[:, None]) ** 2 @ weights).max())
    assert problem.smoothness == pytest.approx((np.diff(slope) / np.diff(w[:, 0])).max())


def test_the_sparse_sampler_is_bernoulli():
    z = stalling(0.03, 0.08, sparse=True).law.draw(np.random.default_rng(0), (20_000, 50))[..., 0] * 0.03
    assert np.isin(z.round(12), [0, 1]).all()
    # Five standard errors each: at every place, the first and last too, and on the count's variance.
    assert np.abs(z.mean(axis=0) - 0.03).max() < 5 * (0.03 * 0.97 / 20_000) ** 0.5
    assert z.sum(axis=1).var() == pytest.approx(50 * 0.03 * 0.97, rel=0.06)


def test_a_learner_that_updates_its_start_in_place_is_supported():
    def learner(z, *, w0, loss, domain, step):
        assert (z.ndim, w0.ndim) == (2, 1)
        iterates = []
        for row in z:
            w0[:] = domain.project(w0 - step * loss.gradient(w0, row))
            iterates.append(w0.copy())
        return np.mean(iterates, axis=0)

    names = ["holland.sgd.identity", "holland.sgd.known", "holland.sgd.feasible", "holland.sgd.recursion"]
    assert rv.run(*names, impl={"sgd": learner}, store=None).status == 0


@pytest.mark.parametrize(
    ("chosen", "value"), [(slice(0, 4), "0.46875"), (slice(0, 3), "0.583333"), (slice(3, 4), "0.125")]
)
def test_other_averages_are_refuted_with_their_value(chosen, value):
    def learner(z, *, w0, step):
        steps = [
            sgd(z[:m], w0=w0, loss=SQUARE, domain=Box(-1, 1), step=step, average=False) for m in (1, 2, 3)
        ]
        return np.mean([w0, *steps][chosen], axis=0)

    [result] = rv.run("holland.sgd.known", impl={"sgd": learner}, store=None)
    assert result.verdict == "refuted"
    assert f"returned {value}," in result.detail
