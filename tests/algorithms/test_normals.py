import math

import numpy as np
import pytest
from scipy import stats

from rvtheory.properties._normals import standard_normal


def generator():
    return np.random.Generator(np.random.SFC64(0))


def test_against_box_muller_with_sine_and_cosine():
    u, v = generator().random((2, 500))
    radius = np.sqrt(-2 * np.log1p(-u))
    expected = np.concatenate([radius * np.cos(2 * np.pi * v), radius * np.sin(2 * np.pi * v)])
    np.testing.assert_allclose(standard_normal(generator(), (999,), "numpy"), expected[:-1], atol=1e-14)


def test_law_across_blocks_against_scipy():
    x = standard_normal(generator(), (7, 2**14 + 1, 3), "numpy").ravel()
    assert stats.kstest(x, "norm").pvalue > 1e-6
    for lag in 1, 2**14, 2**15:  # neighbours, the two of a pair, and successive blocks
        for f in x, x * x:
            assert abs(np.corrcoef(f[lag:], f[:-lag])[0, 1]) < 5 / math.sqrt(len(x) - lag)


def test_the_backends_draw_the_same_bits():
    pytest.importorskip("numba")
    ours, compiled = (standard_normal(generator(), (3, 20_001), name) for name in ("numpy", "numba"))
    np.testing.assert_array_equal(ours, compiled)


@pytest.mark.parametrize("bits", [np.random.SFC64, np.random.PCG64])
def test_uniform_against_numpy(bits):
    rng, out = np.random.Generator(bits(0)), np.empty(1000)
    pytest.importorskip("rvtheory.properties._normals_numba").uniform(rng, out)
    np.testing.assert_array_equal([*out, rng.random()], np.random.Generator(bits(0)).random(1001))
