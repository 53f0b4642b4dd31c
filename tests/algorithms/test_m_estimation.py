import math

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from rvtheory.algorithms import dispersion, m_estimate

EPS = np.finfo(float).eps


def narrowest(a):
    return -mp.log1p(min(a, 1) ** 2 / mp.mpf(2) - min(a, 1))


def cubic(a):
    return min(a, mp.sqrt(2)) - min(a, mp.sqrt(2)) ** 3 / 6


SIZE = {
    "widest": lambda a: mp.log1p(a + a * a / 2),
    "narrowest": narrowest,
    "cubic": cubic,
    "gudermannian": lambda a: 2 * mp.atan(mp.tanh(a / 2)),
}
every_psi = pytest.mark.parametrize("psi", SIZE)


def total(x, theta, scale, psi):
    return mp.fsum(mp.sign(v - theta) * SIZE[psi](abs(v - theta) / scale) for v in map(mp.mpf, x))


def assert_root(x, scale, psi, digits=60):
    """The exact sum changes sign within rounding of the estimate."""
    theta = float(m_estimate(x, scale=scale, psi=psi))
    assert min(x) <= theta <= max(x)
    # Each term is rounded by about ε·|ψ|, |ψ| < 3000, and the sum's slope is at least that of the nearest
    # point; so errors scale with the distance to the bulk of the sample, never with an outlier.
    distances = sorted(abs(mp.mpf(v) - theta) for v in x)
    reach = max(distances[len(x) // 2], min(scale, distances[-1]))
    room = 2 * mp.mpf(math.ulp(theta)) + 3000 * len(x) * EPS * reach
    with mp.workdps(digits):
        noise = mp.mpf(10) ** (10 - digits) * min(1, distances[-1] / scale)
        assert total(x, theta - room, scale, psi) >= -noise
        assert total(x, theta + room, scale, psi) <= noise


@every_psi
@given(
    x=st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.floats(-3, 3), min_size=1, max_size=9),
    scale=st.floats(-300, 300).map(lambda e: 10**e) | st.floats(0.1, 10),
)
@settings(max_examples=120, deadline=None, derandomize=True)
def test_any_floats_against_mpmath(psi, x, scale):
    assert_root(x, scale, psi)


@every_psi
@pytest.mark.parametrize(
    ("shift", "unit", "scale"),
    [(0, 1, 1), (0, 1e-300, 1e-300), (0, 1e300, 1e300), (1e15, 1, 3), (0, 1e-300, 1e300), (7, 1, 1e-300)],
)
def test_shift_and_scale_against_mpmath(psi, shift, unit, scale):
    assert_root(shift + unit * np.random.default_rng(0).lognormal(0, 2, 41), scale, psi)


@every_psi
@pytest.mark.parametrize("outlier", [1e6, 1e100, 1.7e308])
def test_an_outlier_costs_no_digits(psi, outlier):
    assert_root([*np.random.default_rng(1).normal(size=40), outlier], 2.0, psi)


@pytest.mark.parametrize("gap", [30, 100, 2000])
def test_gudermannian_in_a_gap_against_its_tails(gap):
    # The sum is 2(e^(−θ)(1 + 1/e) − 2e^(θ − gap)), up to terms e^(−gap) times smaller.
    expected = (gap + math.log((1 + 1 / math.e) / 2)) / 2
    assert m_estimate([-1, 0, gap, gap], scale=1, psi="gudermannian") == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("psi", ["narrowest", "cubic"])
def test_an_interval_of_roots_gives_its_midpoint(psi):
    assert m_estimate([-900, 0, 1, 50, 51, 52], scale=1, psi=psi) == 25.5


@every_psi
def test_degenerate_samples(psi):
    assert m_estimate([0.1] * 7, scale=1, psi=psi) == 0.1
    assert m_estimate([1, 2, 4, 100], scale=0, psi=psi) == 3
    assert m_estimate([1, 1, 1, 5], scale=1e-300, psi=psi) == 1
    assert m_estimate(np.empty((0, 4)), scale=1, psi=psi).shape == (0,)


@every_psi
def test_rows_are_independent_odd_and_untouched(psi):
    rng = np.random.default_rng(2)
    x = np.asfortranarray(rng.standard_cauchy((3, 20, 700)) ** 3)
    x[0, 0, :2] = 1.7e308, -1.7e308
    x.flags.writeable = False
    scale = 10.0 ** rng.integers(-3, 9, (3, 20))
    scale[0, 1:3] = 0, 1e-200
    together = m_estimate(x, scale=scale, psi=psi)
    for i in np.ndindex(3, 20):
        assert together[i] == m_estimate(x[i], scale=scale[i], psi=psi)
    np.testing.assert_array_equal(m_estimate(-x, scale=scale, psi=psi), -together)


@every_psi
def test_psi_lies_between_catonis_limits(psi):
    # The tests above hold the code to these formulas, and each ψ is odd.
    grid = [mp.mpf(j) / 20 for j in range(600)]
    sizes = [SIZE[psi](u) for u in grid]
    assert sizes == sorted(sizes)
    for u, size in zip(grid, sizes, strict=True):
        assert -mp.log1p(-u + u * u / 2) - 8 * EPS <= size <= mp.log1p(u + u * u / 2) + 8 * EPS


@pytest.mark.parametrize("unit", [1e-300, 1, 1e300])
def test_dispersion_against_brentq(unit):
    level = stats.norm.expect(lambda u: u * u / (1 + u * u))
    assert level == pytest.approx(0.3443205, abs=5e-8)
    x = np.random.default_rng(3).lognormal(size=50)
    r = x - x.mean()
    expected = optimize.brentq(lambda s: np.mean(r * r / (s * s + r * r)) - level, 1e-3, 1e3)
    assert dispersion(x * unit) / unit == pytest.approx(expected, rel=1e-8)  # the quadrature's accuracy


def test_dispersion_of_mostly_tied_points_is_zero():
    assert dispersion([[0.1] * 7, [0, 0, 0, 0, 0, 1, -1]]).tolist() == [0, 0]


def test_a_scale_that_does_not_grow_with_n_is_biased():
    x = stats.chi2(1).ppf((np.arange(20_000) + 0.5) / 20_000) / 2
    assert m_estimate(x, scale=dispersion(x), psi="gudermannian") < m_estimate(x, scale=dispersion(x)) < 0.45
    assert m_estimate(x, scale=100) == pytest.approx(0.5, abs=1e-3)
