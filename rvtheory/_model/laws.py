"""Probability laws to draw samples from."""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from rvtheory._base import formula
from rvtheory._base.errors import UsageError, describe
from rvtheory._base.exact.reading import Definition, Rounded, RoundedScalar
from rvtheory._model import scipy_laws

Shape = int | tuple[int, ...]
# The moments of a law with more atoms than this are worked out in doubles.
MOST_EXACT_ATOMS = 1000
# Beside a weight this small, one of 0 is taken to have underflowed.
NEAR_UNDERFLOW = 1e-100
# These very objects stand for the ends that a Sampler leaves unstated.
NO_LOW, NO_HIGH = float("-inf"), float("inf")
LIGHT_ATOMS = "it may turn on atoms of the law whose probabilities are too small for a double"


class Finite:
    """A law on finitely many atoms, which the checker can enumerate.

    `atoms` are numbers, or rows of numbers. `weights` are their probabilities, equal by default.
    """

    def __init__(self, atoms: ArrayLike, weights: ArrayLike | None = None) -> None:
        if np.ma.is_masked(atoms) or (isinstance(atoms, np.ndarray) and atoms.dtype.kind == "c"):
            raise UsageError("the atoms or data hold masked or complex values; remove or replace those")
        try:
            points = _as_doubles(atoms)
            mass = None if weights is None else _as_doubles(weights)
        except (TypeError, ValueError) as error:
            raise UsageError(f"atoms and weights must be arrays of numbers ({describe(error)})") from None
        if points.ndim == 0 or points.size == 0:
            raise UsageError("a finite law needs a list of at least one atom")
        if not np.isfinite(points).all():
            raise UsageError("the atoms or data hold NaN or infinity; remove or replace those values")
        if np.abs(points).max() >= 2**53 and len(np.unique(points)) < len(
            set(np.ravel(np.array(atoms, object)))
        ):
            raise UsageError("some atoms are too large to differ as floats; subtract their common part")
        if mass is None:
            mass = np.full(len(points), 1 / len(points))
        if mass.shape != (len(points),):
            raise UsageError(f"{len(points)} atoms need {len(points)} weights, got shape {mass.shape}")
        single = getattr(weights, "dtype", None) == np.float32
        if not (mass >= 0).all() or abs(mass.sum() - 1) > (1e-6 if single else 1e-9):
            raise UsageError(
                f"weights must be at least 0 and sum to 1, got {mass} with sum {mass.sum():.12g}"
            )
        self.atoms: NDArray[np.float64] = points[mass > 0]
        self._given = _as_meant(mass[mass > 0])  # proportional to the weights, and not rounded by a division
        self.weights: NDArray[np.float64] = self._given / self._given.sum()
        self._ends = float(self.atoms.min()), float(self.atoms.max())
        self._whole_types = _whole_types(atoms)
        self._family = ""  # scipy's name for it, if scipy has worked the weights out
        self._partial = False  # and some of them are too small for a double, so their atoms are missing

    @property
    def _in_doubles(self) -> bool:
        return self.atoms.ndim > 1 or len(self.atoms) > MOST_EXACT_ATOMS

    @cached_property
    def _moments(self) -> tuple[Any, float]:
        """The mean and the variance, exact for the decimals that were given."""
        if self._in_doubles:
            mean = np.tensordot(self.weights, self.atoms, 1)[()]
            return mean, float(np.tensordot(self.weights, (self.atoms - mean) ** 2, 1).sum())
        atoms, mass = (np.array([formula.read(v) for v in row.tolist()]) for row in (self.atoms, self._given))
        mean = mass @ atoms / mass.sum()
        return _remembering(RoundedScalar, mean), _remembering(
            Rounded, mass @ atoms**2 / mass.sum() - mean**2
        )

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


def _whole_types(atoms: Any) -> tuple[type, ...]:
    """What a subject that refuses floats is offered, in turn. To `~` and to an index, a bool is no int."""
    return {"b": (bool, int), "i": (int,), "u": (int,)}.get(np.asarray(atoms).dtype.kind, ())


def _as_doubles(numbers: Any) -> NDArray[np.float64]:
    """Single-precision numbers that are all short decimals, such as 0.1, are read as those."""
    doubles = np.array(numbers, dtype=float)
    if getattr(numbers, "dtype", None) != np.float32 or doubles.size > MOST_EXACT_ATOMS:
        return doubles
    short = np.reshape([float(f"{number:.5g}") for number in doubles.flat], doubles.shape)
    return short if (short.astype(np.float32) == doubles).all() else doubles


def _as_meant(weights: NDArray[np.float64]) -> NDArray[Any]:
    """Short decimals that sum to 1, if the weights miss them by no more than 1 − 0.7 misses 0.3."""
    units = np.round(weights * 10**13)
    close = np.abs(units / 10**13 - weights) <= np.minimum(4e-16, weights / 1000)
    return units / 10**13 if close.all() and units.sum() == 10**13 else weights


@dataclass(frozen=True)
class Sampler:
    """A law given by `draw(rng, shape)`, with whichever of its constants a claim needs."""

    draw: Callable[[np.random.Generator, Any], Any]
    _: KW_ONLY
    mean: Any = None
    variance: float | None = None
    low: float = NO_LOW
    high: float = NO_HIGH
    log_density: Callable[[Any], Any] | None = None
    # True for a family of laws, whose moments the check ranges over.
    stands_for_many: ClassVar[bool] = False


@dataclass(frozen=True, kw_only=True)
class _Reported(Sampler):
    """A law whose constants are scipy's word, and may be wrong."""

    source: Any

    @cached_property
    def doubts(self) -> dict[str, str]:
        return scipy_laws.doubts(self, self.source)


Law = Finite | Sampler


def as_law(source: Any) -> Law:
    """Read a frozen scipy.stats distribution, a function `draw(rng, shape)` or data as a law."""
    if isinstance(source, Finite | Sampler):
        return source
    if hasattr(source, "rvs") or (hasattr(source, "sample") and hasattr(source, "support")):
        return _from_scipy(source)
    if type(source).__module__.startswith("scipy.stats"):
        raise UsageError("scipy cannot draw from this distribution; give a function draw(rng, shape)")
    if isinstance(source, Mapping):
        raise UsageError("a dict is no law; write Finite(list(weights), list(weights.values()))")
    if callable(source):
        return Sampler(source)
    data = Finite(source).atoms
    atoms, counts = np.unique(data, axis=0, return_counts=True)
    law = Finite(atoms, counts / len(data))
    law._given, law._whole_types = counts, _whole_types(source)
    return law


def _from_scipy(source: Any) -> Law:
    if (listed := scipy_laws.atoms_of(source)) is not None:
        law = Finite(*listed)
        law._whole_types = () if (law.atoms % 1).any() else (int,)
        if not hasattr(getattr(source, "dist", source), "xk"):
            law._family = scipy_laws.family(source)
            law._partial = not listed[1].all() and law.weights.min() < NEAR_UNDERFLOW
            if law._partial:
                law._ends = float(listed[0].min()), float(listed[0].max())
            (mean, variance), sigma = law._moments, math.sqrt(law._moments[1])
            mean = 0.0 if listed[0][0] < 0 and abs(mean) < scipy_laws.SLIP * sigma else mean
            vars(law)["_moments"] = _meant(RoundedScalar, mean, sigma), _meant(Rounded, variance, variance)
        return law
    fields = scipy_laws.described(source)
    sigma = math.sqrt(max(fields["variance"] or 0, 0))
    for name in ("mean", "variance", "low", "high"):
        if isinstance(fields.get(name), float):
            fields[name] = _meant(Rounded, fields[name], fields[name] if name == "variance" else sigma)
    return _Reported(**fields, source=source)


def _meant(kind: Any, value: float, scale: float) -> Any:
    simple = scipy_laws.meant(value, scale)
    return value if simple is None or simple == formula.read(value) else _remembering(kind, simple)


def constants(law: Law) -> dict[str, Any]:
    """What a claim may use by name: mean, variance, sigma, low and high.

    For rows, the mean is a row and the variance is the sum over the coordinates.
    """
    variance: float | None
    if isinstance(law, Finite):
        mean, variance = law._moments
        known = dict(zip(("low", "high"), law._ends, strict=True))
    else:
        mean, variance, known = law.mean, law.variance, {"low": float(law.low), "high": float(law.high)}
    if variance is not None and variance >= 0:
        sigma = Rounded(math.sqrt(variance))
        sigma.reading = Definition(_ROOT, (("variance", formula.read(variance)),))
        known |= {"variance": variance, "sigma": sigma}
    return known if mean is None else known | {"mean": mean}


def unstated_ends(law: Any) -> set[str]:
    ends = {"low": NO_LOW, "high": NO_HIGH} if type(law) is Sampler else {}
    return {name for name, default in ends.items() if getattr(law, name) is default}


def family(law: Any) -> str:
    """scipy's name for a law whose constants it has worked out. Empty for any other."""
    return scipy_laws.family(law.source) if isinstance(law, _Reported) else getattr(law, "_family", "")


def is_partial(law: Any) -> bool:
    return isinstance(law, Finite) and law._partial


def doubts(law: Law) -> dict[str, str]:
    """The law's constants that cannot be used, each with the reason."""
    if isinstance(law, _Reported):
        return law.doubts
    if isinstance(law, Sampler) and law.variance is not None and not law.variance >= 0:
        return dict.fromkeys(scipy_laws.SPREAD, f"its variance is given as {law.variance}")
    return {}


_ROOT = sp.sqrt(sp.Symbol("variance"))


def _remembering(kind: Any, exact: Fraction) -> Any:
    rounded = kind(formula.as_float(exact))
    rounded.reading = exact
    return rounded
