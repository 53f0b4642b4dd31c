"""Probability laws to draw samples from."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rvtheory._base.errors import UsageError, describe

Shape = int | tuple[int, ...]


class Finite:
    """A law on finitely many atoms, which the checker can enumerate.

    `atoms` are numbers, or rows of numbers. `weights` are their probabilities, equal by default.
    """

    def __init__(self, atoms: ArrayLike, weights: ArrayLike | None = None) -> None:
        try:
            points = np.array(atoms, dtype=float)
            mass = None if weights is None else np.array(weights, dtype=float)
        except (TypeError, ValueError) as error:
            raise UsageError(f"atoms and weights must be arrays of numbers ({describe(error)})") from None
        if points.ndim == 0 or points.size == 0:
            raise UsageError("a finite law needs a list of at least one atom")
        if not np.isfinite(points).all():
            raise UsageError("the atoms or data hold NaN or infinity; remove or replace those values")
        if mass is None:
            mass = np.full(len(points), 1 / len(points))
        if mass.shape != (len(points),):
            raise UsageError(f"{len(points)} atoms need {len(points)} weights, got shape {mass.shape}")
        if not (mass >= 0).all() or abs(mass.sum() - 1) > 1e-9:
            raise UsageError(f"weights must be at least 0 and sum to 1, got {mass} with sum {mass.sum():g}")
        self.atoms: NDArray[np.float64] = points[mass > 0]
        self.weights: NDArray[np.float64] = mass[mass > 0] / mass.sum()

    def draw(self, rng: np.random.Generator, shape: Shape) -> NDArray[np.float64]:
        """Independent draws, in an array of `shape` followed by the shape of an atom."""
        if (self.weights == self.weights[0]).all():
            return self.atoms[rng.integers(len(self.atoms), size=shape)]
        return self.atoms[rng.choice(len(self.atoms), size=shape, p=self.weights)]

    def __repr__(self) -> str:
        if self.atoms.size > 12:
            return f"Finite(<{len(self.atoms)} atoms>)"
        weights = ", ".join(f"{weight:.12g}" for weight in self.weights)
        return f"Finite({self.atoms.tolist()}, [{weights}])"


@dataclass(frozen=True)
class Sampler:
    """A law given by `draw(rng, shape)`, with whichever of its constants a claim needs."""

    draw: Callable[[np.random.Generator, Any], Any]
    _: KW_ONLY
    mean: Any = None
    variance: float | None = None
    low: float = -math.inf
    high: float = math.inf


Law = Finite | Sampler


def as_law(source: Any) -> Law:
    """Read a frozen scipy.stats distribution, a function `draw(rng, shape)` or data as a law."""
    if isinstance(source, Finite | Sampler):
        return source
    if hasattr(source, "rvs") or (hasattr(source, "sample") and hasattr(source, "support")):
        return _from_scipy(source)
    if callable(source):
        return Sampler(source)
    data = Finite(source).atoms
    atoms, counts = np.unique(data, axis=0, return_counts=True)
    return Finite(atoms, counts / len(data))


def _from_scipy(source: Any) -> Law:
    def draw(rng: np.random.Generator, shape: Shape) -> Any:
        if hasattr(source, "rvs"):
            return source.rvs(size=shape, random_state=rng)
        return source.sample(shape, rng=rng)

    if not hasattr(source, "support"):  # multivariate: scipy drops axes of length 1
        point = np.shape(draw(np.random.default_rng(0), 2))[1:]
        mean = getattr(source, "mean", None)
        return Sampler(
            lambda rng, shape: np.reshape(draw(rng, shape), (*np.atleast_1d(shape), *point)),
            mean=mean() if callable(mean) else mean,
        )
    try:
        low, high = map(float, source.support())
    except TypeError:
        raise UsageError("give the scipy.stats distribution its parameters, as in stats.t(5)") from None
    if math.isnan(low):
        raise UsageError("the scipy.stats distribution has parameters outside their range; correct them")
    if hasattr(source, "rvs") and hasattr(source, "pmf") and high - low < 1000:
        atoms = getattr(getattr(source, "dist", source), "xk", np.arange(low, high + 1))
        if abs(source.pmf(atoms).sum() - 1) < 1e-12:
            return Finite(atoms, source.pmf(atoms))
    variance = float(source.var() if hasattr(source, "var") else source.variance())
    variance, mean = math.inf if math.isnan(variance) else variance, float(source.mean())
    return Sampler(draw, mean=None if math.isnan(mean) else mean, variance=variance, low=low, high=high)


def constants(law: Law) -> dict[str, Any]:
    """What a claim may use by name: mean, variance, sigma, low and high.

    For rows, the mean is a row and the variance is the sum over the coordinates.
    """
    if isinstance(law, Finite):
        mean = np.tensordot(law.weights, law.atoms, 1)[()]
        variance = float(np.tensordot(law.weights, (law.atoms - mean) ** 2, 1).sum())
        law = Sampler(law.draw, mean=mean, variance=variance, low=law.atoms.min(), high=law.atoms.max())
    known = {"low": float(law.low), "high": float(law.high)}
    if law.variance is not None:
        known |= {"variance": law.variance, "sigma": math.sqrt(law.variance)}
    return known if law.mean is None else known | {"mean": law.mean}
