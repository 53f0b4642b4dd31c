"""Our CPU time against a peer's, on one thread."""

import functools
import importlib
import importlib.util
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import rvtheory as rv
from benchmarks import leave_one_out as refits
from benchmarks import peers
from benchmarks.measure import Row, best, ratio
from rvtheory import algorithms
from rvtheory.algorithms import SQUARE, Ball
from rvtheory.properties.holland.problems.quadratic import Quadratic

BACKENDS: dict[str, Any] = {"numpy": algorithms}
if importlib.util.find_spec("numba"):
    BACKENDS["numba"] = importlib.import_module("rvtheory.algorithms.fast")

SHAPE = 1.75  # of the log-normal noise
SIGMA = math.sqrt(math.exp(SHAPE**2) * math.expm1(SHAPE**2))


def regression(
    rng: np.random.Generator, n: int, d: int, shape: float = SHAPE
) -> tuple[np.ndarray, np.ndarray]:
    x = rng.standard_normal((n, d))
    return x, x @ np.ones(d) + rng.lognormal(0, shape, n) - math.exp(shape**2 / 2)


def trials() -> Iterator[Row]:
    """The peer runs a twentieth of the trials and the NumPy backend a quarter; their times are scaled."""
    count, n, d, rng = 20_000, 2000, 8, np.random.default_rng(0)
    k, delta0 = algorithms.schedule(0.05)
    known = Quadratic(d, "lognormal", radius=5 * math.sqrt(2), offset=0.5).problem()
    step = algorithms.step_size(n, k, **known.constants)

    def peer() -> None:
        for _ in range(count // 20):
            x, y = regression(rng, n, d, shape=1)
            known.excess(peers.rv_sgd(x, y, w0=known.w0, step=step, k=k, sigma=known.sigma, delta0=delta0))

    def draw(normals: Callable[..., object]) -> None:
        stream = np.random.Generator(np.random.SFC64(0))
        for _ in range(count // 1000):
            normals(stream, out=np.empty((100, n, d + 1)))

    settings = {"n": n, "d": d, "noise": "lognormal"}
    [claim] = (claim for claim in rv.claims("theorem1") if claim.name == "holland.theorem1")
    check = functools.partial(rv.run, claim, instance="noisy-quadratic", settings=settings, store=None)
    for name in BACKENDS:
        check(trials=1, backend=name)  # imports and compiles
    scales, targets = {"numpy": 4, "numba": 1}, {"numpy": 7, "numba": 25}
    checks = (functools.partial(check, trials=count // scales[name], backend=name) for name in BACKENDS)
    against, *ours = best(peer, *checks, repeats=2)
    for name, cost in zip(BACKENDS, ours, strict=True):
        work = f"20,000 trials of Theorem 1, n = 2,000, d = 8: {name}"
        yield ratio(work, 20 * against, scales[name] * cost, targets[name])
    if "numba" in BACKENDS:
        from rvtheory.properties._normals import standard_normal

        draws: list[Any] = [np.random.Generator.standard_normal, standard_normal]
        plain, compiled = best(*(functools.partial(draw, normals) for normals in draws))
        yield ratio("their Normal variates alone, compiled, against NumPy's", 10 * plain, 10 * compiled)


def catoni() -> Iterator[Row]:
    x = np.random.default_rng(0).lognormal(0, SHAPE, (10_000, 1000))

    def peer() -> list[float]:
        return [peers.catoni(row, SIGMA, 0.01) for row in x]

    works = [functools.partial(module.catoni, x, sigma=SIGMA, delta=0.01) for module in BACKENDS.values()]
    expected = peer()
    for work in works:
        np.testing.assert_allclose(work(), expected, atol=1e-11)  # brentq stops at 2e-12
    against, *ours = best(peer, *works)
    for name, cost, target in zip(BACKENDS, ours, (5, 40), strict=False):
        yield ratio(f"10,000 samples of 1,000: {name}", against, cost, target)


def fit() -> Iterator[Row]:
    x, y = regression(np.random.default_rng(0), 100_000, 256)
    shared: dict[str, Any] = {"w0": np.zeros(256), "step": 1e-3, "k": 10, "sigma": 1e5}
    peer = functools.partial(peers.rv_sgd, x, y, delta0=algorithms.schedule(0.05)[1], **shared)
    z = np.column_stack([x, y])
    works = [
        functools.partial(module.rv_sgd, z, loss=SQUARE, domain=Ball(100), delta=0.05, **shared)
        for module in BACKENDS.values()
    ]
    for work in works:
        np.testing.assert_allclose(work(), peer(), atol=1e-9)  # the iterates stay inside the ball
    against, plain, *ours = best(peer, functools.partial(peer, predict=True), *works, repeats=9)
    for name, cost, target in zip(BACKENDS, ours, (1.2, 3.5), strict=False):
        yield ratio(f"n = 100,000, d = 256, k = 10: {name}", against, cost, target)
        yield ratio("the same, against a peer that scores by `predict`", plain, cost)


def leave_one_out() -> Iterator[Row]:
    for row in refits.rows():
        yield ratio(*row)
    for work, mib in refits.peak_memory():
        yield f"{work}: allocated at the peak", "", f"{mib:.3g} MiB", "", ""
