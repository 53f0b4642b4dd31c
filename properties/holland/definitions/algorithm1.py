"""Algorithm 1 as coded is Algorithm 1 as printed: its blocks, its step, its workers, and the whole."""

import math
import os
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Loss, boost, catoni, partition, rv_sgd, sgd, step_size
from rvtheory.properties.holland.definitions.sgd import DOMAINS, PLAIN, SEEDS, assert_equal

claim = partial(rv.for_all, category="definition", source="Holland (2021), Algorithm 1 and Theorem 1")


@claim(
    name="holland.partition",
    subjects={"partition": partition},
    instances=[rv.Instance("any-size", blocks=st.integers(1, 40), spare=st.integers(0, 200))],
    examples=60,
)
def blocks(partition: rv.Subject, blocks: int, spare: int) -> None:
    """The k blocks are disjoint, cover the sample, and hold at least ⌊n/k⌋ points."""
    n = blocks + spare
    parts = [np.arange(n)[part].tolist() for part in partition(n, blocks)]
    assert len(parts) == blocks, f"there are {len(parts)} blocks"
    assert sorted(i for part in parts for i in part) == list(range(n)), "each point must be in one block"
    assert min(map(len, parts)) >= n // blocks, "a block is too short"


_SIZES = st.sampled_from([0, 1e-3, 0.7, 1, 40])


@claim(
    name="holland.step-size",
    subjects={"step_size": step_size},
    instances=[
        rv.Instance(
            "any-constants",
            points=st.integers(2, 10**6),
            k=st.integers(1, 20),
            sizes=st.tuples(*[_SIZES] * 3),
        )
    ],
    examples=60,
)
def step(step_size: rv.Subject, points: int, k: int, sizes: tuple[float, float, float]) -> None:
    """The step is 1/(λ + 1/a) with a = Δ/√(nσ_G²/2k): 1/λ without noise, and 0 if W is one point."""
    diameter, smoothness, sigma_g = sizes
    smoothness = smoothness if sigma_g or not diameter else smoothness or 3
    a = diameter / math.sqrt(points * sigma_g**2 / (2 * k)) if sigma_g else math.inf
    expected = 1 / (smoothness + 1 / a) if diameter else 0
    got = step_size(points, k, diameter=diameter, smoothness=smoothness, sigma_g=sigma_g)
    assert math.isclose(got, expected, rel_tol=1e-14), f"the step is {got}, not {expected}"


_DRAWN: dict[str, Any] = {
    "seed": SEEDS,
    "size": st.integers(60, 130),
    "level": st.sampled_from([0.3, 0.05, 0.01]),
    "stacked": st.booleans(),
}


@claim(
    name="holland.algorithm1",
    subjects={"rv_sgd": rv_sgd},
    instances=[
        rv.Instance("as-printed", options={}, **_DRAWN),
        rv.Instance("own-settings", options={"k": 3, "step": 0.2, "average": False}, **_DRAWN),
    ],
    examples=15,
)
def line_by_line(
    rv_sgd: rv.Subject, options: dict[str, Any], seed: int, size: int, level: float, stacked: bool
) -> None:
    """`rv_sgd` equals a plain loop: halves, k blocks, the step, validation at (σ, δ₀), the least score.

    The blocks and SGD have claims of their own, so the loop calls them.
    """
    rng, domain = np.random.default_rng(seed), DOMAINS["ball"][0]
    z, starts = rng.uniform(-1, 1, (3, size, 3)), rng.uniform(0, 0.2, (3, 2))
    delta0 = level / (2 * math.ceil(math.log(1 / level)))
    k = options.get("k", math.ceil(math.log(1 / delta0)))
    alpha = options.get("step", 1 / (0.4 + math.sqrt(size * 0.7**2 / (2 * k)) / 1))  # Δ = 1
    tables, expected = [], []
    for sample, w0 in zip(z, starts, strict=True):
        train, holdout = sample[: size // 2], sample[size // 2 :]
        descent = {"loss": PLAIN, "domain": domain, "step": alpha, "average": options.get("average", True)}
        candidates = [sgd(train[block], w0=w0, **descent) for block in partition(len(train), k)]
        tables.append([PLAIN.value(w, holdout) for w in candidates])
        expected.append(candidates[np.argmin(catoni(tables[-1], sigma=0.01, delta=delta0))])

    def valid(losses: Any, *, sigma: float, delta: float) -> Any:
        assert_equal(losses, tables, "the table of held-out losses")
        assert_equal([sigma, delta], [0.01, delta0], "the validator's (sigma, delta)")
        return catoni(losses, sigma=sigma, delta=delta)

    given = {"loss": SQUARE, "domain": domain, "delta": level, "sigma": 0.01, **options}
    given |= {} if "step" in options else {"smoothness": 0.4, "sigma_g": 0.7}
    given |= {} if stacked else {"learner": lambda z, **settings: sgd(z, **settings)}
    assert_equal(rv_sgd(z, w0=starts, valid=valid, **given), expected, "w")
    assert_equal(rv_sgd(z[0], w0=starts[0], **given), expected[0], "w, with the default validator")


@claim(
    name="holland.workers",
    category="contract",
    source="Holland (2021), Algorithm 1: the k sub-processes are independent",
    subjects={"booster": boost, "rv_sgd": rv_sgd},
    instances=[rv.Instance("one-process", workers=1), rv.Instance("two-processes", workers=2)],
)
def workers(booster: rv.Subject, rv_sgd: rv.Subject, workers: int) -> None:
    """Each sub-process has its own random stream, and the result does not depend on `n_jobs`."""
    z = np.random.default_rng(0).uniform(-1, 1, (2, 107, 3))

    def report(block: Any, rng: np.random.Generator) -> Any:
        """What a sub-process was given, and where it ran. It is local, so no worker imports the claims."""
        return np.array([block.sum(), rng.random(), os.getpid()])

    def reports(**options: Any) -> Any:
        tie = {"losses": lambda w, z: np.zeros((len(w), 1)), "valid": lambda losses: losses[..., 0]}
        chosen = booster(z[0], z[1], learn=report, k=5, **tie, **options)
        return chosen.candidates

    here, there = reports(rng=1), reports(rng=1, n_jobs=workers)
    assert len({*here[:, 1], *reports(rng=2)[:, 1]}) == 10, "two sub-processes drew the same random number"
    assert np.array_equal(here[:, :2], there[:, :2]), "n_jobs changed the candidates"
    assert (here[:, 2] == os.getpid()).all(), "by default there are no workers"
    assert ((there[:, 2] == os.getpid()) == (workers == 1)).all(), f"n_jobs={workers} was not followed"

    # One step down a gradient of minus the process id, on blocks of over a megabyte.
    where = Loss(lambda w, z: (w * z[..., :1]).sum(-1), lambda w, z: np.full(w.shape, -os.getpid()))
    wide = {"w0": [0], "loss": where, "domain": None, "delta": 0.5, "sigma": 1, "step": 1, "k": 2}
    (pid,) = rv_sgd(np.ones((4, 140_000)), **wide, valid=lambda x, **_: x[..., 0], n_jobs=workers)
    assert (pid == os.getpid()) == (workers == 1), f"rv_sgd did not follow n_jobs={workers}"

    def candidates(n_jobs: int, passes: int = 3, seed: int = 1, **options: Any) -> Any:
        seen = []

        def spy(train: Any, holdout: Any, **given: Any) -> Any:
            assert given["n_jobs"] == n_jobs, "rv_sgd does not pass n_jobs on"
            seen.append(boost(train, holdout, **given))
            return seen[0]

        fixed = {"w0": np.zeros(2), "loss": SQUARE, "domain": None, "delta": 0.05, "sigma": 1, "step": 0.3}
        rv_sgd(z, **fixed, passes=passes, booster=spy, n_jobs=n_jobs, rng=seed, **options)
        return seen[0].candidates

    singly = candidates(1, learner=lambda z, **settings: sgd(z, **settings))
    assert np.array_equal(candidates(workers), singly), "training the blocks together changed them"
    assert not np.array_equal(candidates(1, seed=2), singly), "the seed does not reach the sub-processes"
    assert not np.array_equal(candidates(1, passes=1), singly), "the passes do not reach the sub-processes"
