import inspect
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import rvtheory
from rvtheory import algorithms
from rvtheory._model.mutant import applied
from rvtheory.algorithms import SQUARE, Ball, Box, huber
from rvtheory.properties.holland.regimes import FUNCTIONS

fast = pytest.importorskip("rvtheory.algorithms.fast", exc_type=ImportError)

RUN = {"loss": SQUARE, "domain": Ball(1), "delta": 0.05, "sigma": 30, "step": 0.01, "rng": 3}


def sample(*shape):
    return np.random.default_rng(0).standard_t(3, shape)


def test_same_signatures():
    for name in fast.__all__:
        assert inspect.signature(getattr(fast, name)) == inspect.signature(getattr(algorithms, name))


@pytest.mark.parametrize("n", [11, 64, 1025, 5000])
@pytest.mark.parametrize("sigma", [0, 1e-300, 1e-6, 0.1, 2, 1e9, 1e280])
@pytest.mark.parametrize("unit", [1e-30, 1])
def test_catoni_against_numpy(n, sigma, unit):
    x = unit * sample(2, 3, n)
    x[0, 0], x[0, 1, 0] = 0.1, 1e200
    expected = algorithms.catoni(x, sigma=sigma, delta=0.01)
    # Sums of n terms of the size of `unit`, in another order.
    np.testing.assert_allclose(
        fast.catoni(x, sigma=sigma, delta=0.01), expected, rtol=1e-13, atol=1e-14 * unit
    )
    assert fast.catoni(x[0, 0], sigma=sigma, delta=0.01) == 0.1


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"average": False},
        {"passes": 3},
        {"domain": None, "step": 1e-3},
        {"domain": Ball(0.2, 0.01), "passes": 2, "n_jobs": 2},
        {"domain": Ball(1e-200), "passes": 2},
        {"step": 1e200, "passes": 2, "k": 1},
        {"domain": Box(-0.1, 0.1)},
        {"loss": huber(1)},
    ],
    ids=lambda change: "-".join(change) or "default",
)
@pytest.mark.parametrize("shape", [(207, 2), (2, 3, 207, 41)])
def test_rv_sgd_against_numpy(shape, change):
    z, run = sample(*shape), {"w0": np.zeros(shape[-1] - 1), **RUN, **change}
    z.flags.writeable = False
    expected = algorithms.rv_sgd(z, **run)
    np.testing.assert_allclose(fast.rv_sgd(z, **run), expected, atol=1e-11 * np.abs(expected).max())


def test_the_common_case_does_not_fall_back():
    def fails(*_, **__):
        raise AssertionError("the NumPy code was called")

    with ExitStack() as stack:
        for function in (algorithms.sgd, algorithms.catoni, type(SQUARE).table):
            stack.enter_context(applied(rvtheory.Mutant("fails", claims=["none"], wrap=(function, fails))))
        assert fast.rv_sgd(sample(5, 400, 4), w0=np.zeros(3), **RUN).shape == (5, 3)


@pytest.mark.parametrize("row", [0, 99])
@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_bad_data_is_refused(row, column, bad):
    z = sample(100, 2)
    z[row, column] = bad
    with pytest.raises(ValueError, match=f"z has {bad}"):
        fast.rv_sgd(z, w0=[0], **RUN)
    with pytest.raises(ValueError, match=rf"x has {bad} at index \({column}, {row}\)"):
        fast.catoni(z.T, sigma=1, delta=0.1)


def test_without_numba_the_error_names_the_extra():
    code = "import sys; sys.modules['numba'] = None; import rvtheory.algorithms.fast"
    assert (
        "rvtheory[fast]"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


def test_the_backend_works_without_a_folder_for_its_cache(tmp_path):
    package = tmp_path / "rvtheory"
    shutil.copytree(Path(rvtheory.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(Path(__file__).parents[2] / "pyproject.toml", tmp_path)
    blocked = package / "algorithms" / "__pycache__"
    blocked.touch()  # a file, in which not even root can make a folder
    places = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME", "LOCALAPPDATA"], str(blocked / "no"))
    line = [sys.executable, "-m", "rvtheory.check", "holland.backend.catoni", "--backend=numba", "--jobs=1"]
    environment = os.environ | places | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("name", [f.name for f in FUNCTIONS if f.only == "numba"])
def test_the_kernels_in_every_regime(name):
    results = rvtheory.run("holland.regimes", instance=name, backend="numba", store=None)
    assert results.status == 0, results
