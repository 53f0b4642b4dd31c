"""Our validators compute what their definitions say, at any shift and scale.

Bound (3) is too loose to see a small slip in a formula. These claims compare with the definitions
themselves, in 40-digit or rational arithmetic.
"""

import math
import statistics
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory import algorithms
from rvtheory.properties.drawing import pick

mp = mpmath.mp.clone()
mp.dps = 40
PSI: dict[str, Callable[[Any], Any]] = {  # on u ≥ 0; each is odd
    "widest": lambda u: mp.log1p(u + u * u / 2),
    "narrowest": lambda u: -mp.log1p(-u + u * u / 2) if u < 1 else mp.log(2),
    "gudermannian": lambda u: 2 * mp.atan(mp.tanh(u / 2)),
    "cubic": lambda u: u - u**3 / 6 if u * u < 2 else 2 * mp.sqrt(2) / 3,
}
SUBJECTS = {
    name: getattr(algorithms, name)
    for name in ("catoni", "m_estimate", "dispersion", "median_of_means", "truncated_mean")
}
UNITS = st.sampled_from([1.0, 1e-8, 1e8, 1e-290, 1e290])
LEVELS = st.sampled_from([0.5, 0.2, 0.05])


@st.composite
def rows(draw: st.DrawFn, least: int, most: int) -> Any:
    """Three samples of one size: skewed noise, two far clusters, and ties with outliers; all shifted."""
    rng, n = np.random.default_rng(draw(st.integers(0, 2**16))), draw(st.integers(least, most))
    far = 10.0 ** draw(st.integers(0, 12))
    tied = rng.choice([0, 0, 0, 1, -far, 3 * far], n)
    x = np.array([rng.lognormal(0, 2, n), rng.normal(size=n) + far * (rng.random(n) < 0.5), tied])
    return x + pick(draw, [0, 1000, -1e9])


def claim(name: str, *roles: str, category: str = "definition", examples: int = 20, **instances: Any) -> Any:
    return rv.for_all(
        name=f"holland.validators.{name}",
        category=category,
        source="Holland (2021), Algorithm 2, and the definitions in docs/algorithms.md",
        subjects={role: SUBJECTS[role] for role in roles},
        instances=[rv.Instance(key.replace("_", "-"), **values) for key, values in instances.items()],
        examples=examples,
    )


def _each_psi(**drawn: Any) -> dict[str, Any]:
    return {psi: {"psi": psi, **drawn} for psi in PSI}


def assert_root(theta: float, x: Any, s: Any, psi: str) -> None:
    """Σψ changes sign within rounding of θ, up to the rounding of the sum itself."""
    values = [mp.mpf(value) for value in x.tolist()]
    assert x.min() <= theta <= x.max(), f"{theta} is outside the sample's range"
    step = 2 * mp.mpf(math.ulp(theta)) + min(s, max(values) - min(values)) / 10**13
    for side in (-1, 1):
        terms = [
            mp.sign(r) * PSI[psi](abs(r) / s)
            for r in (value - mp.mpf(theta) - side * step for value in values)
        ]
        assert side * mp.fsum(terms) <= mp.fsum(terms, absolute=True) / 10**14, f"{theta} is no root of Σψ"


@claim(
    "catoni",
    "catoni",
    **_each_psi(x=rows(8, 12), unit=UNITS, level=LEVELS, power=st.integers(-6, 12)),
)
def catoni_root(catoni: rv.Subject, psi: str, x: Any, unit: float, level: float, power: int) -> None:
    """Algorithm 2 returns the root of Σψ((xᵢ − θ)/s), with s from its q, in any order and any batch."""
    x, sigma = x * unit, unit * 10.0**power
    options = {"sigma": sigma, "delta": level} | ({} if psi == "widest" else {"psi": psi})
    n, log = x.shape[1], mp.log(2 / mp.mpf(level))
    q2 = 2 * mp.mpf(sigma) ** 2 * log / (n - 2 * log)
    s = mp.sqrt(n * (mp.mpf(sigma) ** 2 + q2) / (2 * log))
    estimates = catoni(x, **options)
    assert estimates.shape == (3,), "one estimate a row"
    for row, theta in zip(x, estimates, strict=True):
        assert_root(float(theta), row, s, psi)
        assert catoni(row, **options) == theta, "a row's estimate depends on its batch"
    # bound3 enumerates on the strength of this.
    assert_root(float(catoni(np.sort(x[0]), **options)), x[0], s, psi)


EXTREMES = [
    ([-1.7e308, 1.0e308, 1.7e308], 1e307),  # the range overflows
    ([1.7e308, 1.6e308, 1.1e308], 1e306),  # the sum does
    ([1.7e308, 1.6e308, 1.1e308], 1e308),
    ([0.0, 1.0, 2.0, 1e300], 1e-100),  # u² does
    ([-1e300, -1e200, 1.0, 3e200, 1e301], 1.0),
    ([1e-300, 2e-300, 7e-300], 1e300),  # u underflows
    ([1.0, 1.0, 1.0 + 2**-52], 1e-20),
    ([-5.0, -4.0, -4.0, 1e15], 1e-9),
    ([-3.0, -1.0, 50.0, 50.5], 0.25),
    ([0.0, 1.0, 1.5], 1.0),  # u = 1 at the median, where two formulas for ψ meet
    ([0.0, 1.0, 5.0], 1.0),
]


@claim("extremes", "m_estimate", **_each_psi())
def extremes(m_estimate: rv.Subject, psi: str) -> None:
    """The solver is right where floats overflow, on wide batches, on a plateau of roots and at scale 0."""
    for values, scale in EXTREMES:
        x = np.array(values)
        theta = float(m_estimate(x, scale=scale, psi=psi))
        assert_root(theta, x, mp.mpf(scale), psi)
        assert m_estimate(-x, scale=scale, psi=psi) == -theta, "negating the sample must negate the root"
    assert m_estimate([0.0, 0.0, 1e4, 1e4], scale=1, psi=psi) == 5e3, "two equal clusters have their midpoint"
    if psi in ("narrowest", "cubic"):  # both are flat beyond √2, and 4.5/3 is more
        plateau = [0.0, 0.0, 0.0, 1.0, 10.0, 10.0, 10.0, 20.0]
        assert m_estimate(plateau, scale=3, psi=psi) == 5.5, "an interval of roots gives its midpoint"
    assert m_estimate([9.0, 0.0, 1.0, 4.0], scale=0, psi=psi) == 2.5, "scale 0 gives the median"
    # Rows that are symmetric about their own index, in more than one block of the solver.
    centres = np.arange(90.0).reshape(2, 45)
    got = m_estimate(centres[..., None] + np.linspace(-1, 1, 2001), scale=1 + centres, psi=psi)
    assert np.abs(got - centres).max() < 1e-12, "a symmetric sample has its centre"
    if psi == "gudermannian":  # far from both clusters, only the ratio of the tails' weights places the root
        theta = m_estimate([0.0, -1.0, 2000.0, 2000.0], scale=1, psi=psi)
        assert abs(theta - (1000 + math.log((1 + 1 / math.e) / 2) / 2)) < 1e-9, "the tails must balance"


@claim("scales", "catoni", "m_estimate", "dispersion", samples={"x": rows(8, 12), "unit": UNITS})
def scales(catoni: rv.Subject, m_estimate: rv.Subject, dispersion: rv.Subject, x: Any, unit: float) -> None:
    """The estimated scales are the sample standard deviation, and the root of the dispersion equation."""
    x = (x[:2] - np.round(x[:2, :1])) * unit  # no large shift, which would cost the residuals their digits
    normal = 1 - mp.sqrt(mp.pi * mp.e / 2) * mp.erfc(mp.sqrt(0.5))  # E Z²/(1 + Z²)
    for row, s in zip(x, dispersion(x), strict=True):
        centre = mp.fsum(row.tolist()) / len(row)
        share = mp.fsum(
            (value - centre) ** 2 / (mp.mpf(s) ** 2 + (value - centre) ** 2) for value in row.tolist()
        )
        assert abs(share / len(row) - normal) < 1e-9, f"{s} does not solve the dispersion equation"
        for name, sigma in (("sample", statistics.stdev(row.tolist())), ("dispersion", s)):
            difference = catoni(row, sigma=name, delta=0.2) - catoni(row, sigma=sigma, delta=0.2)
            assert abs(difference) <= 1e-12 * np.abs(row).max(), f"sigma={name!r} is not that estimate"
    assert dispersion([0.0] * 8 + [unit, -unit]) == 0, "mostly equal values have no dispersion"
    assert m_estimate(x[0], scale=unit) == m_estimate(x[0], scale=unit, psi="widest"), (
        "the default ψ is the widest"
    )


def assert_close(got: float, exact: Fraction, row: Any) -> None:
    """A mean of n floats is within n rounding errors of the exact one."""
    assert abs(Fraction(float(got)) - exact) <= len(row) * math.ulp(np.abs(row).max()), (
        f"{got} is not {float(exact)}"
    )


BLOCKS: dict[str, Any] = {
    "samples": {"x": rows(28, 130), "unit": UNITS, "level": st.sampled_from([0.9, 0.5, 0.2, 0.05])}
}
NEAR_OVERFLOW: dict[str, Any] = {
    "near_overflow": {"x": np.linspace(0.5, 1.7, 64)[None, ::-1] ** 0.5, "unit": 1e308, "level": 0.2}
}


@claim("median-of-means", "median_of_means", **BLOCKS, **NEAR_OVERFLOW)
def blocks(median_of_means: rv.Subject, x: Any, unit: float, level: float) -> None:
    """The median of means is the median of the means of ⌈ln(1/δ)⌉ consecutive, nearly equal blocks."""
    for row, got in zip(x * unit, median_of_means(x * unit, delta=level), strict=True):
        parts = [row[block] for block in algorithms.partition(len(row), math.ceil(math.log(1 / level)))]
        assert_close(
            got, statistics.median(statistics.mean(map(Fraction, part.tolist())) for part in parts), row
        )


@claim("truncated-mean", "truncated_mean", **BLOCKS, **NEAR_OVERFLOW)
def clipping(truncated_mean: rv.Subject, x: Any, unit: float, level: float) -> None:
    """The truncated mean averages one half of the sample, clipped at order statistics of the other."""
    for row, got in zip(x * unit, truncated_mean(x * unit, delta=level), strict=True):
        first, second = sorted(row[: len(row) // 2].tolist()), row[len(row) // 2 :].tolist()
        rank = math.ceil(16 / 3 * math.log(8 / level))
        low = min(first[min(rank, len(first)) - 1], statistics.median_low(first))
        high = max(first[-min(rank, len(first))], statistics.median_high(first))
        assert_close(got, statistics.mean(Fraction(min(max(value, low), high)) for value in second), row)
