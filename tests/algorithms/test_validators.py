import math
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

from rvtheory.algorithms import catoni, dispersion, median_of_means, truncated_mean

X = [*range(19), 1000]


def test_catoni_against_mpmath():
    with mp.workdps(40):
        ell = mp.log(2 / mp.mpf(0.05))
        q2 = 2 * 100 * ell / (20 - 2 * ell)
        s = mp.sqrt(20 * (100 + q2) / (2 * ell))

        def total(theta):
            return sum(mp.sign(u) * mp.log(1 + abs(u) + u * u / 2) for u in ((v - theta) / s for v in X))

        root = mp.findroot(total, 17)
    assert (float(s), float(root)) == pytest.approx((20.725238189998203, 17.006804800197757), rel=1e-15)
    assert catoni(X, sigma=10, delta=0.05) == pytest.approx(float(root), rel=1e-13)  # 20 roundings


def three_point_failure(estimate, p, delta, c, n=100):
    """P(|estimate| > bound (3)) when P(±1) = p/2, summed over counts; over 12 of a sign is negligible."""
    counts = np.array([(a, b, n - a - b) for a in range(13) for b in range(13)])
    x = np.array([np.repeat([1.0, -1.0, 0.0], row) for row in counts])
    fails = np.abs(estimate(x)) > c * math.sqrt(p * (1 + math.log(1 / delta)) / n)
    return stats.multinomial.pmf(counts, n, [p / 2, p / 2, 1 - p]) @ fails


@pytest.mark.parametrize(
    ("c", "delta", "p", "mean_fails", "catoni_fails"),
    [
        (2, 1e-2, 4e-4, 0.03883744, "2.501e-06"),
        (2, 1e-3, 3e-4, 0.02934253, "3.869e-09"),
        (2 * math.sqrt(2) * math.e, 1e-4, 1.6e-5, 0.00159810, "1.7e-10"),
    ],
)
def test_three_point_law_against_reference(c, delta, p, mean_fails, catoni_fails):
    assert three_point_failure(lambda x: x.mean(-1), p, delta, c) == pytest.approx(mean_fails, abs=5e-9)
    rate = three_point_failure(lambda x: catoni(x, sigma=math.sqrt(p), delta=delta), p, delta, 2)
    assert f"{rate:.{len(catoni_fails) - 6}e}" == catoni_fails


def test_the_sample_deviation_loses_the_guarantee():
    rate = three_point_failure(lambda x: catoni(x, sigma="sample", delta=1e-3), 1e-4, 1e-3, 2)
    assert rate == pytest.approx(0.00993, abs=5e-6)


@pytest.mark.parametrize("unit", [1e-300, 1, 1e300])
def test_estimated_scales(unit):
    for name, sigma in [("sample", np.std(X, ddof=1)), ("dispersion", dispersion(X))]:
        estimate = catoni(np.multiply(X, unit), sigma=name, delta=0.05) / unit
        assert estimate == pytest.approx(catoni(X, sigma=sigma, delta=0.05), rel=1e-13)


def test_median_of_means_against_fractions():
    x = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]
    assert median_of_means(x[:9], delta=0.05) == pytest.approx(float(Fraction(8 + 16 + 32, 3)), rel=1e-14)
    # Four blocks of three, whose middle two means are 56/3 and 448/3.
    assert median_of_means([*x, 1e3, 2e3], delta=0.04) == pytest.approx(84, rel=1e-14)


def test_truncated_mean_against_fractions():
    first, second = list(range(50, 0, -1)), [-1e9] * 10 + [20] * 10 + [1e9] * 30
    # j = ⌈(16/3)·ln 16⌉ = 15, so the levels are 15 and 36.
    assert truncated_mean(first + second, delta=0.5) == pytest.approx((150 + 200 + 30 * 36) / 50, rel=1e-14)
    assert truncated_mean([*range(7), *[1e9] * 8], delta=0.5) == 3


@pytest.mark.parametrize("estimator", [median_of_means, truncated_mean])
@pytest.mark.parametrize("n", [41, 42, 203])
def test_odd_batched_and_in_range(estimator, n):
    x = np.asfortranarray(np.random.default_rng(0).standard_cauchy((6, n)))
    x[0], x[1] = 0.1, 1.7e308
    x.flags.writeable = False
    together = estimator(x, delta=0.03)
    assert together[:2].tolist() == [0.1, 1.7e308]
    # The sums may be taken in another order.
    np.testing.assert_allclose(together, [estimator(row, delta=0.03) for row in x], rtol=1e-14, atol=1e-13)
    np.testing.assert_allclose(estimator(-x, delta=0.03), -together, rtol=1e-14, atol=1e-13)


@pytest.mark.parametrize(
    ("estimator", "needed"),
    [(lambda x, delta: catoni(x, sigma=1, delta=delta), 8), (median_of_means, 8), (truncated_mean, 28)],
)
def test_sample_size_conditions(estimator, needed):
    # At δ = 0.05: 2·ln 40 = 7.4, 2(1 + ln 20) = 7.99, (16/3)·ln 160 = 27.07.
    assert estimator(np.ones(needed), delta=0.05) == 1
    with pytest.raises(ValueError, match=f"at least {needed} points at delta=0.05, not {needed - 1}"):
        estimator(np.ones(needed - 1), delta=0.05)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": []}, r"shape \(0,\)"),
        ({"x": 3.0}, r"shape \(\)"),
        ({"x": [*X, math.nan]}, r"nan at index \(20,\)"),
        ({"x": [-math.inf, *X]}, r"-inf at index \(0,\)"),
        ({"x": ["a"] * 20}, "real numbers"),
        ({"x": np.ones(20) * 1j}, "complex"),
        *[({"delta": delta}, "between 0 and 1") for delta in (0, 1, math.nan, "0.1", None)],
        *[({"sigma": sigma}, "finite and at least 0") for sigma in (-1, math.inf, math.nan, None)],
        ({"sigma": "std"}, "'sample' or 'dispersion', not 'std'"),
        ({"sigma": [1, 2]}, r"sigma has shape \(2,\)"),
        ({"psi": "huber"}, "one of widest"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        catoni(**{"x": X, "sigma": 1, "delta": 0.05, **change})
