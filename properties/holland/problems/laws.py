"""Laws on the line for the validators: four smooth ones, and two that are built to expose the plain mean."""

import math
from typing import Any

import rvtheory as rv

_OMEGA = math.exp(1.75**2)
# The variances of the last two are finite, but their third moments are not.
LAWS = {
    "normal": rv.Sampler(lambda rng, shape: rng.normal(3, 2, shape), mean=3, variance=4),
    "lognormal": rv.Sampler(
        lambda rng, shape: rng.lognormal(0, 1.75, shape),
        mean=math.sqrt(_OMEGA),
        variance=_OMEGA * (_OMEGA - 1),
    ),
    "student": rv.Sampler(lambda rng, shape: rng.standard_t(2.5, shape), mean=0, variance=2.5 / 0.5),
    "pareto": rv.Sampler(
        lambda rng, shape: 1 + rng.pareto(2.5, shape), mean=2.5 / 1.5, variance=2.5 / (1.5**2 * 0.5), low=1
    ),
}


def _outlier_chance(n: int, delta: float, c: float, p: float | None, share: float) -> float:
    """By default, just rare enough that one outlier moves the mean out of bound (3): np < 1/(c²(1 + L))."""
    if not c > 0:
        raise ValueError(f"c must be above 0, got {c}")
    if p is None:
        return min(0.5, share / (n * c**2 * (1 + math.log(1 / delta))))
    if isinstance(p, str) or not 0 < p < 1:
        raise ValueError(f"p must lie strictly between 0 and 1, got {p!r}")
    return p


def three_point(n: int, delta: float, c: float, p: float | None) -> dict[str, Any]:
    """±1 with probability p/2 each, and otherwise 0."""
    p = _outlier_chance(n, delta, c, p, 0.95)
    return {"p": p, "law": rv.Finite([-1, 0, 1], [p / 2, 1 - p, p / 2])}


def two_point(n: int, delta: float, c: float, p: float | None) -> dict[str, Any]:
    """1 with probability p, and otherwise 0."""
    p = _outlier_chance(n, delta, c, p, 0.85)  # rarer still, as the true mean moves toward the outlier
    return {"p": p, "law": rv.Finite([0, 1], [1 - p, p])}
