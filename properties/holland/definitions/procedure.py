"""Is a whole algorithm the paper's Algorithm 1? The claim names the first thing that differs."""

import math
from functools import partial
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Box, schedule
from rvtheory.properties.holland import probes
from rvtheory.properties.holland.definitions import parts
from rvtheory.properties.holland.roles import ALGORITHM, output


def _assert_candidate(algorithm: rv.Subject, n: int, delta: float, rng: Any) -> None:
    """The output is projected SGD's average on one block, at Theorem 1's step."""
    k, w = schedule(delta)[0], probes.on_unit_rows(algorithm, n, delta, rng)
    size, (m, spare) = len(probes.trained_on(w)), divmod(n // 2, k)
    assert size <= n // 2, f"halves: {size} of the {n} rows move its output, so no half is held out"
    assert m <= size <= m + spare, (
        f"halves or blocks: {size} of the {n} rows move its output; at δ = {delta:g}, one of k = {k} blocks "
        f"of a half has {m} to {m + spare}"
    )
    parts.assert_start(w)
    known = probes.UNIT_CONSTANTS
    a = probes.WIDE.diameter(n + 1) / (known["sigma_g"] * math.sqrt(n / (2 * k)))
    parts.assert_descent(w, 1 / (known["smoothness"] + 1 / a))
    z, w0 = probes.unit_rows(n, label=100)
    known = known | {"sigma_g": 101.0}
    parts.assert_projected(
        output(algorithm, z, w0=w0, loss=SQUARE, domain=parts.NARROW, delta=delta, rng=rng, **known)
    )


def _seeded(algorithm: rv.Subject, delta: float, seed: int, z: Any, sigma: float = 1e6) -> Any:
    """The output from the start 0, with the same random stream at every call."""
    known: dict[str, Any] = {"domain": Box(-2, 2), "sigma": sigma, "smoothness": 2e6, "sigma_g": 1e5}
    w0, rng = np.zeros(z.shape[1] - 1), np.random.default_rng(seed)
    return output(algorithm, z, w0=w0, loss=SQUARE, delta=delta, rng=rng, **known)


def _blocks(run: Any, n: int) -> set[frozenset[int]]:
    """Every block: each row in turn teaches far faster than the rest, so that its candidate wins."""
    blocks = set()
    for row in range(n):
        speed = np.where(np.arange(n) == row, 1000.0, 30.0)
        blocks.add(frozenset(probes.trained_on(run(np.column_stack([np.eye(n), speed, speed])))))
    return blocks


def _score(run: Any, n: int, taught: int, held_out: list[int], losses: Any, sigma: float) -> float:
    """The score that the code gives `losses`, found as the constant loss at which its choice turns.

    Only the row `taught` moves a candidate. The others stay at 0, and have `losses` on the held-out rows.
    """
    z = np.zeros((n, 2))
    z[[taught, *held_out]] = 1000
    [moved] = run(z)
    assert moved > 0, "halves: the rows that it does not train on do not decide its choice"
    low, high = 0.0, 2 * float(losses.max())
    z[held_out, 1] = np.sqrt(2 * losses)
    for _ in range(26):  # to 3e-8 of the largest loss
        constant = (low + high) / 2
        z[held_out, 0] = (z[held_out, 1] + math.sqrt(2 * constant)) / moved
        low, high = (constant, high) if run(z, sigma)[0] > moved / 2 else (low, constant)
    return (low + high) / 2


@rv.for_all(
    name="holland.procedure",
    category="definition",
    source="Holland (2021), Algorithm 1 and Theorem 1",
    subjects={"algorithm": ALGORITHM},
    instances=[
        rv.Instance(
            "probes", note="the partition and the level are compared only if all randomness comes from rng"
        )
    ],
    examples=1,
)
def procedure(algorithm: rv.Subject, rng: Any) -> None:
    """The code is Algorithm 1: its halves, blocks, start, step, averaging, choice, validator and level.

    The order of rows, which rows are held out, which blocks are longer, ties, streams and ψ are free.
    """
    for n, delta in ((206, 0.05), (128, 0.3), (414, 1e-3)):  # blocks long enough to tell k from k ± 1
        _assert_candidate(algorithm, n, delta, rng)
    n, delta, seed = 66, 0.05, int(rng.integers(2**32))
    if fault := probes.spoilt_choice(algorithm, n, delta, rng):
        raise rv.Violation(f"choice: {fault}")
    if fault := probes.flattered_choice(algorithm, n, delta, rng):
        raise rv.Violation(f"halves: {fault}")
    repeats = [probes.on_unit_rows(algorithm, n, delta, np.random.default_rng(seed)) for _ in range(20)]
    if np.ptp(repeats, axis=0).max() > 1e-9:
        return
    run, (k, delta0) = partial(_seeded, algorithm, delta, seed), schedule(delta)
    blocks = _blocks(run, n)
    parts.assert_partition(blocks, n // 2, k)
    trained = frozenset().union(*blocks)
    held_out = [row for row in range(n) if row not in trained]
    parts.assert_catoni(partial(_score, run, n, min(trained), held_out), n // 2, delta0)
