import numpy as np
import pytest
from scipy import stats

normals = pytest.importorskip("rvtheory.properties._normals", exc_type=ImportError)


@pytest.mark.parametrize("bits", [np.random.SFC64, np.random.PCG64])
def test_the_draw_against_numpy(bits):
    ours, theirs = (np.random.Generator(bits(0)) for _ in range(2))
    for shape in (3, 200_001), (0,), (7,):  # about 150 of these lie in the tail
        # Each layer's width comes from the one before it, so the roundings add up over 256 layers.
        np.testing.assert_allclose(
            normals.standard_normal(ours, out=np.empty(shape)), theirs.standard_normal(shape), rtol=1e-12
        )
    assert ours.random() == theirs.random()


def test_the_law_and_its_tail_against_scipy():
    x = normals.standard_normal(np.random.Generator(np.random.SFC64(1)), out=np.empty(4_000_000))
    assert stats.kstest(x[:300_000], "norm").pvalue > 1e-6
    tail = np.abs(x[np.abs(x) > 3.5])
    assert stats.binomtest(len(tail), len(x), 2 * stats.norm.sf(3.5)).pvalue > 1e-6
    assert stats.kstest(tail, stats.truncnorm(3.5, np.inf).cdf).pvalue > 1e-6
