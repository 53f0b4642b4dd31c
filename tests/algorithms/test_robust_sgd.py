import math
import os
import subprocess
import sys

import mpmath as mp
import numpy as np
import pytest
from scipy import optimize

from rvtheory.algorithms import SQUARE, Ball, Box, Loss, boost, partition, rv_sgd, schedule, sgd, step_size

RUN = {
    "w0": [0, 0],
    "loss": SQUARE,
    "domain": Ball(1),
    "delta": 0.05,
    "sigma": 3,
    "smoothness": 1,
    "sigma_g": 2,
}


def sample(*shape):
    z = np.random.default_rng(0).standard_t(3, (*shape, 3))
    z[..., 2] += z[..., 0]
    return z


def test_schedule_at_its_breakpoints_against_mpmath():
    slips = 0
    with mp.workdps(80):
        edges = [mp.exp(-j) for j in range(1, 40)]
        edges += [2 * j * mp.exp(-k) for j in range(2, 40) for k in range(j + 1, j + 6)]
        for edge in map(float, edges):
            for delta in math.nextafter(edge, 0), edge, math.nextafter(edge, 1):
                ceiling = int(mp.ceil(-mp.log(delta)))
                k = int(mp.ceil(mp.log(2 * ceiling / mp.mpf(delta))))
                assert schedule(delta) == pytest.approx((k, delta / (2 * ceiling)), rel=1e-15, abs=0)
                slips += k != math.ceil(math.log(2 * math.ceil(math.log(1 / delta)) / delta))
    assert slips  # the formula in floats is wrong at some of these


def test_step_size_against_the_printed_formula():
    a = 3 / math.sqrt(1000 * 2**2 / (2 * 5))
    assert step_size(1000, 5, diameter=3, smoothness=7, sigma_g=2) == pytest.approx(
        1 / (7 + 1 / a), rel=1e-14
    )
    assert step_size(1000, 5, diameter=3, smoothness=4, sigma_g=0) == 0.25


def test_partition_has_the_sizes_of_array_split():
    for n in range(1, 20):
        for k in range(1, n + 1):
            blocks = [range(n)[block] for block in partition(n, k)]
            assert sorted(i for block in blocks for i in block) == list(range(n))
            assert sorted(map(len, blocks)) == sorted(map(len, np.array_split(range(n), k)))


@pytest.mark.parametrize("average", [True, False])
def test_algorithm_1_against_plain_loops(average):
    z = sample(4, 207)
    k, ell, step = 5, math.log(2 * 120), 1 / (1 + math.sqrt(207 / 10))
    s = math.sqrt(104 * (9 + 2 * 9 * ell / (104 - 2 * ell)) / (2 * ell))

    def candidate(block):
        w, path = np.zeros(2), []
        for *x, y in block:
            w = w - step * (w @ x - y) * np.array(x)
            path.append(w := w / max(1, math.hypot(*w)))
        return np.mean(path, axis=0) if average else w

    def score(w, rows):
        def total(theta):
            u = ((rows[:, :2] @ w - rows[:, 2]) ** 2 / 2 - theta) / s
            return np.sum(np.sign(u) * np.log(1 + abs(u) + u * u / 2))

        return optimize.brentq(total, 0, 1e6)

    for rows, w in zip(z, rv_sgd(z, average=average, **RUN), strict=True):
        best = min(
            map(candidate, (rows[:103][b] for b in partition(103, k))), key=lambda v: score(v, rows[103:])
        )
        np.testing.assert_allclose(w, best, atol=1e-14)  # rounding over 21 steps


def test_the_validator_gets_the_second_half_at_delta0():
    calls = []
    rv_sgd(sample(101), valid=lambda x, **kw: calls.append((x.shape, kw)) or x.mean(-1), **RUN)
    assert sum(math.prod(shape) for shape, _ in calls) == 5 * 51
    assert all(
        shape[-1] == 51 and kw == pytest.approx({"sigma": 3, "delta": 0.05 / 6}) for shape, kw in calls
    )


def test_selection():
    chosen = boost(
        np.array([[[5.0], [1.0], [3.0], [2.0]], [[0.0], [9.0], [9.0], [9.0]]]),
        None,
        learn=lambda block, rng: block[..., 0, :],
        losses=lambda w, holdout: w,
        valid=lambda losses: losses[..., 0],
        k=4,
    )
    assert (chosen.index.tolist(), chosen.w.tolist()) == ([1, 0], [[1], [0]])
    assert chosen.scores.tolist() == chosen.candidates[..., 0].tolist() == [[5, 1, 3, 2], [0, 9, 9, 9]]


def test_a_loss_of_ones_own():
    distance = Loss(lambda w, z: np.abs(w - z).sum(-1), lambda w, z: np.sign(w - z))
    w = rv_sgd(
        np.full((2, 80, 1), 9.0), **{**RUN, "w0": [0], "loss": distance, "domain": Box(0, 1), "step": 0.25}
    )
    np.testing.assert_allclose(w, [[(0.25 + 0.5 + 0.75 + 5) / 8]] * 2, rtol=1e-14)


@pytest.mark.parametrize("shape", [(206,), (3, 206)])
def test_workers_and_stacking_change_no_bit(shape):
    run = {**RUN, "passes": 3, "rng": 7}
    expected = rv_sgd(sample(*shape), **run)
    np.testing.assert_array_equal(rv_sgd(sample(*shape), n_jobs=2, **run), expected)
    one_by_one = rv_sgd(sample(*shape), learner=lambda z, **kw: sgd(z, **kw), n_jobs=2, **run)
    np.testing.assert_array_equal(one_by_one, expected)
    assert not np.array_equal(rv_sgd(sample(*shape), **{**run, "rng": 8}), expected)


def test_workers_map_large_blocks_and_use_one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")

    def learn(block, rng):
        threads = int(os.environ["OPENBLAS_NUM_THREADS"])
        return np.array([os.getpid(), isinstance(block, np.memmap), threads, rng.random()])

    z = np.zeros((400_000, 1))
    chosen = boost(z, z, learn=learn, losses=lambda w, _: w, valid=lambda x: x[..., 0], k=2, n_jobs=2)
    pids, mapped, threads, draws = chosen.candidates.T
    assert os.getpid() not in pids
    assert mapped.tolist() == threads.tolist() == [1, 1]
    assert draws[0] != draws[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"z": sample(9)}, "2k = 10 rows, not 9"),
        ({"z": sample(20)}, "at least 11 points"),
        ({"z": np.vstack([sample(99), [0, 0, math.nan]])}, "nan at index"),
        ({"z": np.vstack([[0, 0, math.nan], sample(99)])}, "nan at index"),
        ({"w0": [1, 1]}, "w0 lies outside"),
        ({"delta": 1.5}, "delta must be"),
        ({"k": 0}, "k must be"),
        ({"domain": None}, "give all three, or step"),
        ({"smoothness": 0, "sigma_g": 0}, "step is infinite"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"valid": lambda x, **_: np.mean(x)}, r"valid gave shape \(\)"),
        ({"valid": lambda x, **_: x[..., 0] * math.nan}, "score of nan"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        rv_sgd(**{"z": sample(100), **RUN, **change})


def test_importing_loads_nothing_heavy():
    code = "import sys, rvtheory.algorithms; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"sympy", "hypothesis", "numba", "scipy", "joblib"} & set(loaded.split())
