"""The checker's own costs: against a bare loop, and on ten times the work. Lower ratios are better."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
from scipy import stats

import rvtheory as rv
from benchmarks.measure import Row, best, cost
from rvtheory.algorithms import glm


def unbatched() -> Iterator[Row]:
    trials, n = 100_000, 50

    def estimator(x: np.ndarray) -> float:
        return float(x.mean())

    @rv.high_probability(
        bound=0.3,
        subjects={"estimator": estimator},
        instances=[rv.Instance("normal", stats.norm(), n=n, delta=0.05)],
    )
    def mean(x: np.ndarray, estimator: Callable[[np.ndarray], float]) -> float:
        return abs(estimator(x))

    def loop() -> int:
        rng = np.random.default_rng(0)
        return sum(abs(estimator(rng.standard_normal(n))) > 0.3 for _ in range(trials))

    def check() -> None:
        assert rv.run(mean, trials=trials, store=None)[0].trials == trials

    bare, ours = best(loop, check)
    yield cost("The mean of 50 normals as a subject, against a bare loop", bare, ours, 1.5)


def rows() -> Iterator[Row]:
    """Times are summed over five samples, since a fit that no removal moves is much cheaper than others."""

    def work(n: int, loss: glm.Loss, seed: int) -> Callable[[], object]:
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(n, 10))
        y = np.sign(x @ rng.normal(size=10) + rng.normal(size=n))
        return functools.partial(glm.leave_one_out, x, y, loss=loss, domain=glm.Polytope(x, 1))

    for loss, n, most in (glm.SQUARE, 10_000, 15), (glm.LOGISTIC, 2000, 20):
        times = np.array([best(work(n, loss, seed), work(10 * n, loss, seed)) for seed in range(5)])
        name = f"Leave-one-out on a polytope, {loss.name} loss, d = 10: {10 * n:,} rows against {n:,}"
        few, many = times.sum(axis=0)
        yield cost(name, few, many, most)
        yield cost("The sample with the worst ratio", *max(times, key=lambda pair: pair[1] / pair[0]))


def claims() -> Iterator[Row]:
    def work(count: int) -> None:
        made = [rv.for_all(name=f"c{j}", instances=[rv.Instance("one", k=j)])(_trivial) for j in range(count)]
        assert rv.run(*made, store=None).status == 0

    few, many = best(*(functools.partial(work, count) for count in (1000, 10_000)), repeats=2)
    yield cost("10,000 trivial claims against 1,000", few, many, 12)


def _trivial(k: int) -> bool:
    return k >= 0
