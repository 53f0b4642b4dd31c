"""Each baseline is its definition, written here again as a plain loop over one sample."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace as Case
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import SQUARE, baselines, dispersion, m_estimate, partition, rv_sgd, schedule, sgd
from rvtheory.properties.holland.problems.baselines import METHODS, SEEDS, problem
from rvtheory.properties.settings import whole_sizes

# The two sides round differently, and the geometric median is solved to about 1e-12, over at most 40 steps.
TOLERANCE = 1e-8


def gradient(w: Any, row: Any) -> Any:
    return (w @ row[:-1] - row[-1]) * row[:-1]


def split(rows: Any, k: int) -> list[Any]:
    """Which blocks are longer is free, so they are taken from `partition`, which has its own claim."""
    return [rows[block] for block in partition(len(rows), k)]


def walk(c: Case, direction: Callable[[Any, Any], Any], data: Any, steps: float, batch: int = 1) -> list[Any]:
    """w₀, w₁, …: a step on each of `data`, of the size given or else of Theorem 1's for `steps`."""
    step = c.step or 1 / (c.smoothness + c.sigma_g * math.sqrt(steps / batch) / (2 * c.domain.radius))
    path = [c.w0]
    for rows in data:
        path.append(c.domain.project(path[-1] - step * direction(path[-1], rows)))
    return path


def end(path: list[Any], average: bool) -> Any:
    return np.mean(path[1:], axis=0) if average and path[1:] else path[-1]


def batch(estimate: Callable[[Case, Any], Any], c: Case) -> Any:
    steps = 40 if c.budget is None else c.budget // c.n
    return walk(c, lambda w, z: estimate(c, SQUARE.gradient(w, z)), [c.z] * steps, 40, c.n)[-1]


def m_estimates(c: Case, g: Any) -> Any:
    return m_estimate(g.T, scale=dispersion(g.T) * math.sqrt(c.n / math.log(1 / c.delta)))


def median_of_blocks(c: Case, g: Any) -> Any:
    return baselines.geometric_median([block.mean(axis=0) for block in split(g, c.k)])


def median_row(c: Case) -> Any:
    def direction(w: Any, z: Any) -> Any:
        return gradient(w, z[np.argsort(SQUARE.value(w, z))[math.ceil(c.n / 2) - 1]])

    return walk(c, direction, [c.z] * (40 if c.budget is None else c.budget), 40)[-1]


def single(average: bool, c: Case) -> Any:
    return end(walk(c, gradient, c.z[: c.budget], c.n), average)


def clipped(c: Case) -> Any:
    clip = c.clip or 2 * c.domain.radius * c.smoothness + c.sigma_g * math.sqrt(c.n / math.log(1 / c.delta))

    def direction(w: Any, row: Any) -> Any:
        return gradient(w, row) * min(1, clip / math.hypot(*gradient(w, row)))

    return end(walk(c, direction, c.z[: c.budget], c.n), True)


def candidates(c: Case, z: Any, m: float, average: bool) -> list[Any]:
    budget = len(z) if c.budget is None else c.budget
    blocks = [block[: budget * len(block) // len(z)] for block in split(z, c.k)]
    return [end(walk(c, gradient, block, m), average) for block in blocks]


def score(c: Case, w: Any, rows: Any) -> float:
    return float(c.valid(SQUARE.value(w, rows), sigma=c.sigma, delta=schedule(c.delta)[1]))


def validated(average: bool, c: Case) -> Any:
    found = candidates(c, c.z[: c.n // 2], c.n / 2 / c.k, average)
    return min(found, key=lambda w: score(c, w, c.z[c.n // 2 :]))


def cross_validated(average: bool, c: Case) -> Any:
    found, blocks = candidates(c, c.z, c.n / c.k, average), split(c.z, c.k)
    return found[min(range(c.k), key=lambda j: score(c, found[j], np.vstack(blocks[:j] + blocks[j + 1 :])))]


def merged(centre: Callable[[Any], Any], c: Case) -> Any:
    return centre(candidates(c, c.z, c.n / c.k, True))


# name: (oracle, the largest budget as a multiple of n, what it does)
ORACLES: dict[str, tuple[Callable[[Case], Any], float, str]] = {
    "ERM-GD": (partial(batch, lambda _, g: g.mean(axis=0)), 4, "follows the mean gradient"),
    "RGD-M": (partial(batch, m_estimates), 4, "follows an M-estimate of each partial derivative"),
    "RGD-MoM": (partial(batch, median_of_blocks), 4, "follows the geometric median of block gradients"),
    "RGD-Lec": (median_row, 1, "with blocks of one row follows the row of median loss"),
    "SGD": (partial(single, False), 1, "is the last iterate of projected SGD"),
    "SGD-Ave": (partial(single, True), 1, "is the mean of w₁, w₂, … of projected SGD"),
    "Clipped-SGD": (clipped, 1, "is SGD-Ave on gradients shortened to the clipping level"),
    "RV-SGD": (partial(validated, False), 0.5, "is the last iterate that the second half scores best"),
    "RV-SGDAve": (partial(validated, True), 0.5, "is the average that the second half scores best"),
    "RV-SGD-CV": (partial(cross_validated, False), 1, "is the last iterate that other blocks score best"),
    "RV-SGDAve-CV": (partial(cross_validated, True), 1, "is the average that other blocks score best"),
    "Median-SGDAve": (partial(merged, baselines.geometric_median), 1, "is the averages' geometric median"),
    "Ball-SGDAve": (partial(merged, baselines.smallest_ball), 1, "is the average with the nearest majority"),
}


def definition(method: rv.Subject, label: str, seed: int, n: int, k: Any, share: Any, given: bool) -> float:
    oracle, most, _ = ORACLES[label]
    z, options = problem(seed, n)
    k = n if label == "RGD-Lec" else k
    options |= {"step": 0.2, "clip": 2.0} if given else {"step": None, "clip": None}
    options["budget"] = None if share is None else int(share * most * n)
    w = method(z, k=k, rng=seed, **options)
    expected = oracle(Case(z=z, n=n, k=k or schedule(options["delta"])[0], **options))
    assert w.shape == expected.shape, f"the output has shape {w.shape}"
    return float(np.abs(w - expected).max())


def instances(label: str) -> list[rv.Instance]:
    shares, sizes = st.integers(0, 12).map(lambda j: 1 - j / 12), st.integers(10, 25)
    drawn: dict[str, Any] = {
        "seed": SEEDS,
        "n": sizes,
        "k": st.integers(2, 5),
        "share": shares,
        "given": st.booleans(),
    }
    defaults: dict[str, Any] = {"seed": 0, "n": 23, "k": None, "share": None, "given": False}
    return [
        rv.Instance("drawn", label=label, derive=whole_sizes, **drawn),
        rv.Instance("defaults", label=label, derive=whole_sizes, **defaults),
    ]


DEFINITIONS = [
    rv.for_all(
        name=f"holland.baselines.{METHODS[label].__name__}",
        category="definition",
        statement=f"{label} {does}.",
        source="Holland (2021), section 4",
        note="Our reconstruction: the main text names the method and leaves its details to the supplement.",
        measures="difference",
        bound=TOLERANCE,
        examples=15,
        subjects={"method": METHODS[label]},
        instances=instances(label),
    )(definition)
    for label, (_, _, does) in ORACLES.items()
]


@rv.for_all(
    name="holland.baselines.rgd_lec.blocks",
    category="definition",
    subjects={"method": baselines.rgd_lec},
    instances=[
        rv.Instance(f"{k}-of-{n}", n=n, k=k, derive=whole_sizes) for n, k in [(4, 1), (5, 2), (6, 3), (7, 3)]
    ],
)
def median_block(method: rv.Subject, n: int, k: int) -> None:
    """RGD-Lec's steps are those on the median block of some partition, and every one of them occurs."""
    z, options = problem(n, n)
    w0, size = options["w0"], n // k
    orders = np.array(list(itertools.permutations(range(n), k * size))).reshape(-1, k, size)
    ranks = SQUARE.value(w0, z)[orders].mean(axis=-1).argsort(axis=-1)
    blocks = np.unique(np.sort(orders[np.arange(len(orders)), ranks[:, math.ceil(k / 2) - 1]]), axis=0)
    step = 1 / (options["smoothness"] + options["sigma_g"] * math.sqrt(40 / size) / 3)
    possible = options["domain"].project(w0 - step * SQUARE.gradient(w0, z)[blocks].mean(axis=1))
    # A block that can be the median is so with probability at least 1/105: 4000 runs miss it once in 1e16.
    w = method(np.broadcast_to(z, (4000, *z.shape)), k=k, budget=2 * size - 1, rng=0, **options)
    matches = np.abs(w[:, None] - possible).max(axis=-1) < TOLERANCE
    assert matches.any(axis=1).all(), "a step follows no median block"
    assert matches.any(axis=0).all(), "a median block is never followed"


@rv.for_all(
    name="holland.baselines.passes",
    category="definition",
    measures="difference",
    bound=TOLERANCE,
    examples=8,
    instances=[
        rv.Instance(label, method=METHODS[label], label=label, seed=SEEDS, count=st.integers(1, 3))
        for label in ("SGD", "SGD-Ave", "RV-SGD", "RV-SGDAve")
    ],
    subjects={"method": baselines.sgd},
)
def passes(method: rv.Subject, label: str, seed: int, count: int) -> float:
    """With a budget of whole passes, SGD and RV-SGD are the ones that Holland's claims are checked on."""
    z, given = problem(seed, 47, (6,))
    options = {"w0": given["w0"], "loss": SQUARE, "domain": given["domain"], "step": 0.1, "rng": seed}
    core = {"average": label.endswith("Ave"), "passes": count}
    if label.startswith("RV"):
        rows, expected = 23, rv_sgd(z, delta=0.05, sigma="dispersion", **core, **options)  # type: ignore[arg-type]
    else:
        rows, expected = 47, sgd(z, **core, **options)  # type: ignore[arg-type]
    return float(np.abs(method(z, budget=count * rows, **options) - expected).max())
