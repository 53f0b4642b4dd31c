"""The geometric median and the smallest ball, on the point sets where they are usually got wrong."""

import math
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import baselines
from rvtheory.properties.holland.problems.baselines import SEEDS
from rvtheory.properties.refusal import refuses
from rvtheory.properties.settings import whole_sizes

claim = partial(rv.for_all, category="definition", subjects={"centre": baselines.geometric_median})
SHAPES: dict[str, Any] = {
    "derive": whole_sizes,
    "seed": SEEDS,
    "k": st.integers(0, 7).map(lambda j: (j + 3) % 8 + 1),
    "d": st.sampled_from([2, 3, 9, 1]),
}


@claim(
    name="holland.baselines.geometric_median",
    measures="unbalanced pull",
    bound=1e-6,  # a point 1e-7 from the answer counts as on it, and a direction is good to 1e-13/1e-7
    examples=8,
    instances=[
        rv.Instance("general", grid=False, width=1.0, jitter=0.0, **SHAPES),
        rv.Instance("duplicates", grid=True, width=1.0, jitter=0.0, **SHAPES),
        rv.Instance("near-duplicates", grid=True, width=1.0, jitter=1e-4, **SHAPES),
        rv.Instance("nearly-collinear", grid=False, width=1e-2, jitter=0.0, **SHAPES),
        rv.Instance("collinear", grid=False, width=0.0, jitter=0.0, **SHAPES),
    ],
)
def optimal(centre: rv.Subject, seed: int, k: int, d: int, grid: bool, width: float, jitter: float) -> float:
    """Zero is a subgradient of the sum of distances at the geometric median.

    That is, the unit vectors to the other points sum to no more than the number of points at the answer.
    """
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(20, k, d))
    x = (np.round(x) if grid else x) + jitter * rng.normal(size=x.shape)
    x[..., 1:] *= width
    x = x @ np.linalg.qr(rng.normal(size=(d, d))).Q
    offsets = x - centre(x)[:, None]
    distances = np.linalg.norm(offsets, axis=-1, keepdims=True)
    pull = np.linalg.norm((offsets / np.maximum(distances, 1e-7) * (distances > 1e-7)).sum(axis=1), axis=-1)
    return float((pull - (distances <= 1e-7).sum(axis=(1, 2))).max())


ROOT = 0.5 - math.sqrt(3) / 6
KNOWN: dict[str, tuple[Any, Any]] = {
    "one point": ([[3, -1]], [3, -1]),
    "identical": ([[1, 2]] * 4, [1, 2]),
    "two points": ([[0.1, 0.7], [1.3, 0.2]], [0.7, 0.45]),
    "half at one place": ([[1, 1], [1, 1], [5, 0], [-1, 7]], [1, 1]),
    "collinear, odd": ([[0, 0], [1, 2], [2, 4], [9, 18], [50, 100]], [2, 4]),
    "collinear, even": ([[0, 0], [1, 2], [2, 4], [9, 18]], [1.5, 3]),
    "a vertex of over 120°": ([[0, 0], [2, 1], [-1, -2]], [0, 0]),
    "Fermat point, starting on a vertex": ([[0, 0], [1, 0], [0, 1]], [ROOT, ROOT]),
    "a vertex of just over 120°": ([[0, 0], [4, 1], [-4, 4.12]], [0, 0]),
    "crossing diagonals": ([[-1, -2], [2, 4], [3, -1], [-6, 2]], [0, 0]),
    "a thin quadrilateral": ([[-1, -0.01], [2, 0.02], [3, -0.03], [-6, 0.06]], [0, 0]),
    "one point at 1e200": ([[-1, -1], [1e200, 1e200], [3, -1], [-6, 2]], [0, 0]),
}


@claim(
    name="holland.baselines.geometric_median.known",
    instances=[
        rv.Instance(f"scale-{scale:g}-shift-{shift:g}", scale=scale, shift=shift)
        for scale, shift in [(1, 0), (1e-290, 0), (1e100, 3), (1, 1e6), (1e-8, -1e3)]
    ],
)
def known(centre: rv.Subject, scale: float, shift: float) -> None:
    """The geometric median is right on sets whose answer is classical, at any scale and shift."""
    for name, (points, answer) in KNOWN.items():
        error = np.abs(centre(scale * (np.array(points, dtype=float) + shift)) / scale - shift - answer).max()
        # The solver stops near 1e-13 and a shift rounds the points; a thin shape magnifies both.
        assert error <= (1e-12 + 4e-15 * abs(shift)) * (1e4 if "thin" in name else 1), (
            f"{name}: off by {error:g}"
        )
    line = np.arange(1, 200)[:, None, None] * [[0.1, 0.3], [0.2, 0.6], [0.7, 2.1], [0.9, 2.7]] + shift
    error = np.abs(centre(scale * line) / scale - line[:, 1:3].mean(axis=1)).max()
    assert error <= 1e-12 + 4e-15 * abs(shift), f"rounding moved the midpoint of a line by {error:g}"
    assert centre(np.ones((0, 3, 2))).shape == (0, 2), "an empty batch"
    for word, points in [
        ("shape", [1.0]),
        ("shape", [[]]),
        ("shape", np.ones((0, 2))),
        ("inf", [[1, np.inf]]),
    ]:
        refuses(word, centre.function, points)


@claim(
    name="holland.baselines.smallest_ball",
    examples=20,
    subjects={"centre": baselines.smallest_ball},
    instances=[rv.Instance("grid", power=st.sampled_from([0, -900, 900]), **SHAPES)],
)
def ball(centre: rv.Subject, seed: int, k: int, d: int, power: int) -> None:
    """No point holds a majority in a smaller ball than the one chosen does, at any scale."""
    x = np.random.default_rng(seed).integers(-9, 10, size=(5, k, d))
    for points, chosen in zip(x, centre(x * 2.0**power) / 2.0**power, strict=True):
        squares = ((points[:, None] - points) ** 2).sum(axis=-1)  # whole numbers, so this is exact
        radii = np.array([min(r for r in row if 2 * (row <= r).sum() > k) for row in squares])
        assert chosen.tolist() in points[radii == radii.min()].tolist(), f"{chosen} among {points.tolist()}"
    refuses("nan", centre.function, [[np.nan]])
