"""Running Algorithm 1's k sub-processes: stacked, or in worker processes. Neither changes a result."""

import itertools
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rvtheory.algorithms._inputs import Array, count
from rvtheory.algorithms.descent import sgd

Learn = Callable[[Any, Any], Array]


@dataclass(frozen=True)
class Stacked:
    """A learner that can also take equal blocks together on axis −3, with a list of their streams."""

    learn: Learn

    def __call__(self, blocks: Array, rng: Any) -> Array:
        return self.learn(blocks, rng)


def sub_process(learner: Callable[..., Array], w0: Array, **settings: Any) -> Learn:
    """`learner`, from w₀, as a function of a block and its stream. Only our `sgd` is known to stack."""

    def learn(block: Array, rng: Any) -> Array:
        return learner(block, w0=w0[..., None, :] if isinstance(rng, list) else w0, rng=rng, **settings)

    return Stacked(learn) if learner is sgd else learn


def partition(n: int, k: int) -> list[slice]:
    """k consecutive blocks that cover range(n), each of ⌊n/k⌋ or one more; the longer ones first."""
    n, k = count("n", n), count("k", k)
    if k > n:
        raise ValueError(f"cannot split {n} points into k={k} blocks; add points or lower k")
    size, spare = divmod(n, k)
    edges = [j * size + min(j, spare) for j in range(k + 1)]
    return [slice(a, b) for a, b in itertools.pairwise(edges)]


def train_each(learn: Learn, z: Array, blocks: list[slice], rng: Any, n_jobs: int = 1) -> Array:
    """The candidates, (..., k, d): one from each block, on a stream of its own."""
    streams: list[Any] = np.random.default_rng(rng).spawn(len(blocks))
    workers = min(_workers(n_jobs), len(blocks))
    if not isinstance(learn, Stacked):
        tasks = [(z[..., block, :], stream) for block, stream in zip(blocks, streams, strict=True)]
        return np.stack(_run(learn, tasks, workers), axis=-2)
    tasks = []
    for share in partition(len(blocks), workers):
        indices = range(share.start, share.stop)
        for size, group in itertools.groupby(indices, lambda j: blocks[j].stop - blocks[j].start):
            run = list(group)
            rows = z[..., blocks[run[0]].start : blocks[run[-1]].stop, :]
            tasks.append(
                (rows.reshape(*z.shape[:-2], len(run), size, z.shape[-1]), [streams[j] for j in run])
            )
    return np.concatenate(_run(learn, tasks, workers), axis=-2)


def _workers(n_jobs: int) -> int:
    if not isinstance(n_jobs, numbers.Integral) or (n_jobs < 1 and n_jobs != -1):
        raise ValueError(f"n_jobs must be a whole number, at least 1, or -1 for every core, not {n_jobs!r}")
    if n_jobs == -1:
        import joblib

        return joblib.cpu_count()
    return int(n_jobs)


def _run(learn: Learn, tasks: list[tuple[Array, Any]], workers: int) -> list[Array]:
    if workers == 1:
        return [learn(*task) for task in tasks]
    import joblib

    # A block over a megabyte reaches its worker as a read-only memory map.
    with joblib.parallel_config("loky", inner_max_num_threads=1, max_nbytes="1M", mmap_mode="r"):
        return joblib.Parallel(workers)(joblib.delayed(learn)(*task) for task in tasks)
