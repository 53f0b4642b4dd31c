"""The projection in eq. (4), and the diameter in the step size."""

import itertools
import math
from functools import partial
from typing import Any

import mpmath
import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import Ball, Box
from rvtheory.properties.holland.definitions.sgd import DIMENSIONS, SEEDS
from rvtheory.properties.settings import whole_sizes

SUBJECTS = {"project": lambda kind, sizes, w: kind(*sizes).project(w)}
claim = partial(
    rv.for_all, category="definition", source="Holland (2021), eq. (4) and section 3.1", subjects=SUBJECTS
)
# On numbers of order 1, the rounding of a norm in up to 17 dimensions is far below this.
ROUNDING = 1e-13


def _sizes(kind: type, rng: np.random.Generator, d: int, form: str) -> tuple[Any, ...]:
    """A domain's arguments, with a centre that is 0, one number or a vector."""
    centre: Any = {"origin": 0, "number": rng.uniform(-1, 1), "vector": rng.uniform(-1, 1, d)}[form]
    if kind is Ball:
        return (rng.uniform(0.1, 2),) if form == "origin" else (rng.uniform(0.1, 2), centre)
    return centre - rng.uniform(0, 1, np.shape(centre)), centre + rng.uniform(0, 1, np.shape(centre))


def _instances(**more: Any) -> list[rv.Instance]:
    drawn: dict[str, Any] = {
        "derive": whole_sizes,
        "seed": SEEDS,
        "d": DIMENSIONS,
        "form": st.sampled_from(["origin", "number", "vector"]),
    }
    return [rv.Instance(kind.__name__.lower(), kind=kind, **drawn, **more) for kind in (Ball, Box)]


@claim(name="holland.projection.laws", category="law", instances=_instances(), examples=25)
def laws(project: rv.Subject, kind: type, seed: int, d: int, form: str) -> None:
    """The projection is feasible, idempotent and non-expansive, and no point of W is nearer."""
    rng = np.random.default_rng(seed)
    sizes = _sizes(kind, rng, d, form)
    w = rng.normal(size=(12, d)) * rng.uniform(0, 2, (12, 1))
    given = w.copy()
    p = project(kind, sizes, given)
    assert np.array_equal(given, w), "the input was changed"
    if kind is Ball:
        beyond = np.linalg.norm(p - (*sizes, 0)[1], axis=-1) - sizes[0]
    else:
        beyond = np.maximum(sizes[0] - p, p - sizes[1])
    assert beyond.max() <= ROUNDING, "a projection lies outside W"
    assert np.abs(project(kind, sizes, p) - p).max() <= ROUNDING, "projecting twice moves a point"
    apart = [np.linalg.norm(a[:, None] - a, axis=-1) for a in (p, w)]
    assert (apart[0] <= apart[1] + ROUNDING).all(), "two points were moved apart"
    assert np.vecdot((w - p)[:, None], p - p[:, None]).max() <= 100 * ROUNDING, "a point of W is nearer"


def _nearest(kind: type, sizes: tuple[Any, ...], w: Any) -> Any:
    """In mpmath, whose exponents do not overflow."""
    if kind is Box:
        return np.median(np.broadcast_arrays(*sizes, w), axis=0)
    centre = np.broadcast_to((*sizes, 0.0)[1], w.shape).tolist()
    offset = [mpmath.mpf(a) - b for a, b in zip(w.tolist(), centre, strict=True)]
    if (norm := mpmath.norm(offset)) <= sizes[0]:
        return w
    return np.array([float(b + a * sizes[0] / norm) for a, b in zip(offset, centre, strict=True)])


@claim(name="holland.projection.nearest", instances=_instances(), examples=15)
def nearest(project: rv.Subject, kind: type, seed: int, d: int, form: str) -> None:
    """It is the nearest point at any scale, alone or in a batch, and leaves a point of W exactly as it is."""
    rng = np.random.default_rng(seed)
    shape = _sizes(kind, rng, d, form)
    middle = np.broadcast_to((*shape, 0)[1] if kind is Ball else (shape[0] + shape[1]) / 2, d)
    rays = rng.normal(size=(7, d))
    reach = np.array([0, 0.01, 0.99, 1.01, 1.5, 30, 1e6]) * (shape[0] if kind is Ball else 0.5)
    points = middle + rays * (reach / np.linalg.norm(rays, axis=-1))[:, None]
    for unit in (1, 1e-161, 1e-300, 1e200):  # squares lose digits, vanish and overflow
        sizes, w = tuple(size * unit for size in shape), points * unit
        for point, got in zip(w, project(kind, sizes, w), strict=True):
            expected = _nearest(kind, sizes, point)
            allowed = 0 if np.array_equal(expected, point) else ROUNDING * unit
            assert np.abs(got - expected).max() <= allowed, f"{point} went to {got}, not {expected}"
            assert np.array_equal(project(kind, sizes, point.tolist()), got), "a point depends on its batch"
    assert project(kind, shape, np.empty((0, d))).shape == (0, d), "an empty batch must stay empty"
    single = (0, middle) if kind is Ball else (middle, middle)
    assert (project(kind, single, points) == middle).all(), "a domain of one point is that point"


@claim(
    name="holland.projection.diameter",
    subjects=SUBJECTS | {"diameter": lambda kind, sizes, d: kind(*sizes).diameter(d)},
    instances=_instances(),
    examples=15,
)
def diameter(project: rv.Subject, diameter: rv.Subject, kind: type, seed: int, d: int, form: str) -> None:
    """Δ is the greatest distance within W, which the projections of far, opposite corners attain."""
    d = min(d, 4)
    sizes = _sizes(kind, np.random.default_rng(seed), d, form)
    ends = project(kind, sizes, np.array(list(itertools.product([-1e18, 1e18], repeat=d))))
    widest, got = np.linalg.norm(ends[:, None] - ends, axis=-1).max(), diameter(kind, sizes, d)
    assert math.isclose(got, widest, abs_tol=ROUNDING), f"the diameter is {widest}, not {got}"
