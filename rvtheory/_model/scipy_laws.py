"""Reading scipy.stats distributions, and testing what they report against what they draw."""

import math
import warnings
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from rvtheory._base.errors import UsageError, describe
from rvtheory._model.names import LAW_CONSTANTS, MOMENTS

SPREAD = ("variance", "sigma")
ON_ALL_OF_SPACE = ("multivariate_normal", "multivariate_t", "matrix_normal", "matrix_t")
MOST_ATOMS = 1000
DRAWS = 4096
# A tail that keeps one power for so many factors of ten is taken to keep it for ever.
STEADY_DECADES = 3
# Each of the tests below, under 1,000 in all, doubts a right law with at most this probability.
LEVEL = 1e-13
# The share by which scipy's arithmetic may miss a law's constant.
SLIP = 1e-14


def meant(value: float, scale: float) -> Fraction | None:
    """The short decimal or fraction that scipy's last digits have missed, as 0.1**2 misses 0.01."""
    if not math.isfinite(value):
        return None
    exact, allowed = Fraction(value), min(SLIP * abs(value), 1e-9 * scale)
    fraction = exact.limit_denominator(10_000)
    simple = [Fraction(f"{value:.9g}"), *([fraction] if abs(fraction.numerator) < 10**7 else [])]
    return next((number for number in simple if abs(number - exact) <= allowed), None)


def family(source: Any) -> str:
    """The name of a frozen distribution's family, in either style."""
    kind = type(source).__name__.lower().removesuffix("_frozen").removeprefix("standard")
    return str(getattr(getattr(source, "dist", None), "name", kind))


def _unshifted(source: Any) -> tuple[Any, float]:
    """A discrete law without its `loc`, and that. scipy casts the shifted draws to whole numbers."""
    if not (hasattr(source, "pmf") and (shift := _location(source))):
        return source, 0
    named = {name: value for name, value in source.kwds.items() if name != "loc"}
    return source.dist(*source.args[: source.dist.numargs], **named), shift


def _support(source: Any) -> tuple[float, float]:
    try:
        low, high = source.support()
    except TypeError:
        raise UsageError("give the scipy.stats distribution its parameters, as in stats.t(5)") from None
    if np.size(low) > 1:
        raise UsageError("the scipy.stats distribution has arrays as parameters; use a multivariate one")
    if math.isnan(low):
        raise UsageError("the scipy.stats distribution has parameters outside their range; correct them")
    return float(low), float(high)


def atoms_of(source: Any) -> tuple[Any, Any] | None:
    """The atoms and weights of a discrete law that has few."""
    if not (hasattr(source, "support") and hasattr(source, "pmf")):
        return None
    _support(source)
    if not _is_discrete(source):
        return None
    plain, shift = _unshifted(source)
    low, high = _support(plain)
    atoms = getattr(getattr(plain, "dist", plain), "xk", None)
    if atoms is None and high - low < MOST_ATOMS and max(-low, high) + abs(shift) < 2**53:
        atoms = np.arange(low, high + 1)
    if atoms is None or not abs((weights := plain.pmf(atoms)).sum() - 1) < 1e-10:
        return None
    return atoms + shift, weights


def described(source: Any) -> dict[str, Any]:
    """The fields of a Sampler."""
    if not hasattr(source, "support"):
        return _of_points(source)
    low, high = _support(source)
    plain, shift = _unshifted(source)

    def draw(rng: np.random.Generator, shape: Any) -> Any:
        drawn = (
            plain.rvs(size=shape, random_state=rng) if hasattr(plain, "rvs") else plain.sample(shape, rng=rng)
        )
        return drawn + shift if shift else drawn

    with warnings.catch_warnings(action="ignore"):
        mean, variance = float(source.mean()), _variance(source)
    low, high, mean = (_without_residue(value, _location(source)) for value in (low, high, mean))
    density = plain.logpmf if _is_discrete(plain) else plain.logpdf
    return {
        "draw": draw,
        "mean": None if math.isnan(mean) else mean,
        "variance": math.inf if math.isnan(variance) else variance,
        "low": low,
        "high": high,
        "log_density": (lambda x: density(np.round(x - shift))) if shift else density,
    }


def _location(source: Any) -> float:
    if not hasattr(source, "dist"):
        return 0
    count = source.dist.numargs
    location: float = source.kwds.get("loc", source.args[count] if len(source.args) > count else 0)
    return location


def _without_residue(value: float, location: float) -> float:
    """0, where a constant is what rounding leaves of loc − loc."""
    return 0.0 if abs(value) < SLIP / 10 * abs(location) else value


def _is_discrete(source: Any) -> bool:
    """The newer distributions have both a density and a mass function, of which one is trivial."""
    if not (hasattr(source, "logpdf") and hasattr(source, "pmf")):
        return hasattr(source, "pmf")
    middle = source.median()  # the density comes first, as scipy has no pmf to give for a truncated one
    return bool(source.pdf(middle) == math.inf and source.pmf(middle) > 0)


def _of_points(source: Any) -> dict[str, Any]:
    """A multivariate law. scipy wants a flat size for some, and drops axes of length 1 for others."""

    def points(count: int, rng: np.random.Generator) -> Any:
        drawn = source.rvs(size=count, random_state=rng)
        return np.stack(drawn, axis=-1) if isinstance(drawn, tuple) else drawn  # a tuple holds coordinates

    try:
        point = np.shape(points(2, np.random.default_rng(0)))[1:]
    except (TypeError, ValueError) as error:
        raise UsageError(
            f"the distribution cannot draw ({describe(error)}); give it its parameters, as in "
            "stats.ortho_group(3)"
        ) from None

    def draw(rng: np.random.Generator, shape: Any) -> Any:
        lead = tuple(np.atleast_1d(shape))
        return np.reshape(points(int(math.prod(lead)), rng), (*lead, *point))

    def log_density(x: Any) -> Any:
        lead = np.shape(x)[: np.ndim(x) - len(point)]
        return np.reshape([one(item) for item in np.reshape(x, (-1, *point))], lead)

    one: Any = getattr(source, "logpdf", None) or getattr(source, "logpmf", None)
    mean = source.loc if _is_student(source) and source.df > 1 else getattr(source, "mean", None)
    variances = _variances(source)
    return {
        "draw": draw,
        "mean": mean() if callable(mean) else mean,
        "variance": None if variances is None else float(np.sum(variances)),
        "log_density": one and log_density,
    }


def doubts(law: Any, source: Any) -> dict[str, str]:
    """The Sampler's constants that contradict its draws or each other, each with the reason."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        x = np.asarray(law.draw(np.random.default_rng(0), (DRAWS,)), dtype=float)
        if hasattr(source, "support"):
            return _of_numbers(law, source, np.sort(x))
        unbounded = type(source).__name__.startswith(ON_ALL_OF_SPACE)
        ends = {} if unbounded else dict.fromkeys(("low", "high"), "scipy states no range for this law")
        if law.mean is None or (variance := _variances(source)) is None:
            return ends
        columns = zip(x.reshape(DRAWS, -1).T, np.ravel(law.mean), np.ravel(variance), strict=False)
        return ends | next(filter(None, (_of_moments(*column) for column in list(columns)[:8])), {})


def _variance(source: Any) -> float:
    return float(source.var() if hasattr(source, "var") else source.variance())


def _variances(source: Any) -> Any:
    if hasattr(source, "var"):
        return source.var()
    if _is_student(source):
        return (
            np.diagonal(source.shape) / (1 - 2 / source.df)
            if source.df > 2
            else np.full(source.dim, math.inf)
        )
    covariance = getattr(source, "cov", None)
    return None if covariance is None else np.diagonal(covariance() if callable(covariance) else covariance)


def _is_student(source: Any) -> bool:
    """scipy states no moments for its multivariate t."""
    return family(source) == "multivariate_t"


def _of_numbers(law: Any, source: Any, x: Any) -> dict[str, str]:
    mean, variance, low, high = law.mean, law.variance, law.low, law.high
    drawn = f"draws from {x[0]:.3g} to {x[-1]:.3g}"
    blur = 1e-9 * np.abs(x) + 1e-300  # a draw is rounded, and may be rounded onto an end of the support
    if np.isnan(x).any() or x[0] + blur[0] < low or x[-1] - blur[-1] > high:
        return dict.fromkeys(LAW_CONSTANTS, f"scipy {drawn}, and reports a support of ({low:g}, {high:g})")
    above = source.sf if hasattr(source, "sf") else source.ccdf
    # Between its atoms, a discrete law's distribution function is not always a step.
    step = 1 if _is_discrete(source) else 0
    if _too_many(x + blur, source.cdf) or _too_many((x - step - blur)[::-1], above):
        reason = f"scipy's draws do not follow its distribution function: they average {x.mean():.3g}"
        return dict.fromkeys(MOMENTS, reason)
    if mean is not None and (
        not low <= mean <= high
        or _too_many(x[::-1] - low, lambda t: (mean - low) / t)
        or _too_many(high - x, lambda t: (high - mean) / t)
    ):
        return dict.fromkeys(MOMENTS, f"scipy reports the mean {mean:.3g}, which {drawn} rule out")
    quartiles = x[[DRAWS // 4, -DRAWS // 4]]
    if mean in (math.inf, -math.inf) and min(quartiles[0] - x[0], x[-1] - quartiles[1]) > 30 * np.ptp(
        quartiles
    ):
        return {"mean": "scipy reports an infinite mean, and with both tails so heavy there is none"}
    if variance == math.inf and math.isnan(_variance(source)) and np.ptp(x) < 12 * np.ptp(quartiles):
        return dict.fromkeys(SPREAD, "scipy finds no variance, though its draws show no heavy tail")
    if variance < 0:
        return dict.fromkeys(SPREAD, f"scipy reports the variance {variance:.3g}, so there may be none")
    if variance == 0 and x[0] < x[-1]:
        return dict.fromkeys(SPREAD, "scipy reports the variance 0, and yet its draws differ")
    if mean is None or math.isinf(mean):
        return {}
    # scipy may find a discrete law's far tail by adding up every atom on the way.
    return _of_moments(x, mean, variance) or ({} if step else _of_tails(source.cdf, above, law))


def _too_many(extremes: Any, chance: Callable[[Any], Any]) -> bool:
    """Whether the draws, the most extreme first, are too extreme for each to have at most its `chance`."""
    from scipy.special import betainc  # loaded already, as the law is scipy's

    ranks = 2 ** np.arange(DRAWS.bit_length())
    chances = np.clip(chance(extremes[ranks - 1]), 1e-15, 1)  # a tail found as 1 − cdf is no more accurate
    return bool((betainc(ranks, DRAWS - ranks + 1, chances) < LEVEL).any())


def _of_moments(x: Any, mean: float, variance: float) -> dict[str, str]:
    """Bernstein's inequality for the clipped draws, and Chebyshev's for the far ones."""
    if not 0 < variance < math.inf:
        return {}
    z, log, clip = (x - mean) / (math.sqrt(variance) + 1e-12 * abs(mean)), math.log(2 / LEVEL), 5
    bias, noise = 1 / (4 * clip), math.sqrt(2 * log / DRAWS) + 4 * clip * log / (3 * DRAWS)
    if abs(np.clip(z, -clip, clip).mean()) > bias + noise:
        return dict.fromkeys(MOMENTS, f"scipy reports the mean {mean:.3g}; its draws average {x.mean():.3g}")
    squares = np.minimum(z**2, clip**2).mean()
    if squares > 1 + clip * noise or _too_many(np.sort(abs(z))[::-1], lambda t: t**-2):
        return dict.fromkeys(SPREAD, f"scipy reports the variance {variance:.3g}; draws have {x.var():.3g}")
    return {}


def _of_tails(below: Any, above: Any, law: Any) -> dict[str, str]:
    """Chebyshev's inequality, further out than draws reach. Only a tail that is a power law is believed."""
    mean, variance = law.mean, law.variance
    if not 0 < variance < math.inf:
        return {}
    sigmas = 10.0 ** np.arange(1, 31)
    reach = sigmas * math.sqrt(variance)
    for tail, end in ((below(mean - reach), law.low), (above(mean + reach), law.high)):
        fall = tail[:-1] / tail[1:]
        steady = (fall[1:] > 1.01) & (abs(fall[1:] / fall[:-1] - 1) < 0.01)
        if (steady & (tail[2:] * sigmas[2:] ** 2 > 1)).any():
            return dict.fromkeys(SPREAD, f"scipy reports the variance {variance:.3g}, too small for its tail")
        if math.isinf(end) and (steady & (fall[1:] < 100.001)).sum() >= STEADY_DECADES:
            lacking = MOMENTS if np.median(fall[1:][steady]) < 10.001 else SPREAD
            return dict.fromkeys(lacking, "its tail is too heavy for the finite moment that scipy reports")
    return {}
