"""All n leave-one-out fits against refitting with other libraries, in CPU time."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from rvtheory.algorithms import glm

__all__ = ["peak_memory", "rows"]

N, D = 2000, 50


def _sample(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Signs as labels, so that the polytope with bound 1 has dozens of active faces."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, D))
    return x, np.sign(x @ rng.normal(size=D) + rng.normal(size=n))


def _ours(x: np.ndarray, y: np.ndarray, domain: glm.Domain | None) -> tuple[float, glm.LeaveOneOut]:
    times = []
    for _ in range(5):
        start = time.process_time()
        fits = glm.leave_one_out(x, y, domain=domain)
        times.append(time.process_time() - start)
    return float(np.median(times)), fits


def _peer(refit: Callable[[np.ndarray], np.ndarray], count: int, fits: glm.LeaveOneOut) -> float:
    """Seconds for all N refits, scaled from `count` of them, each of which must agree with ours."""
    start = time.process_time()
    for i in range(count):
        np.testing.assert_allclose(
            refit(np.arange(N) != i), fits.without[i], atol=1e-5
        )  # the peer's accuracy
    return (time.process_time() - start) * N / count


def _cvxpy(x: np.ndarray, y: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The peer is given the problem in its cheapest form, with the loss reduced to a d × d quadratic."""
    import cvxpy as cp

    w = cp.Variable(D)
    loss = cp.quad_form(w, cp.psd_wrap(x[kept].T @ x[kept])) / 2 - y[kept] @ x[kept] @ w
    cp.Problem(cp.Minimize(loss), [x @ w <= 1, x @ w >= -1]).solve(solver="CLARABEL")
    return np.asarray(w.value)


def rows() -> Iterator[tuple[str, float, float, float]]:
    """(label, the peer's seconds, our seconds, the ratio aimed for)."""
    x, y = _sample(N)
    seconds, fits = _ours(x, y, None)
    peer = _peer(lambda kept: np.linalg.lstsq(x[kept], y[kept])[0], 200, fits)
    yield f"leave-one-out, {N} × {D}, unconstrained, against lstsq (200 refits, scaled)", peer, seconds, 500
    seconds, fits = _ours(x, y, glm.Polytope(x, 1))
    _cvxpy(x, y, np.arange(N) > 0)  # imports and first-call costs are not the peer's time
    peer = _peer(partial(_cvxpy, x, y), 5, fits)
    yield (
        f"leave-one-out, {N} × {D}, polytope, against cvxpy and Clarabel (5 refits, scaled)",
        peer,
        seconds,
        100,
    )


def peak_memory() -> Iterator[tuple[str, float]]:
    """(label, MiB allocated at the peak). One n × n array would take 31 and 3052 MiB."""
    x, y = _sample(200)
    glm.leave_one_out(x, y, domain=glm.Polytope(x, 1))  # so that importing scipy is not counted
    for n in (N, 10 * N):
        x, y = _sample(n)
        for name, domain in (("unconstrained", None), ("polytope", glm.Polytope(x, 1))):
            tracemalloc.start()
            glm.leave_one_out(x, y, domain=domain)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            yield f"leave-one-out, {n} × {D}, {name}", peak / 2**20
