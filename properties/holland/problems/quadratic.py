"""The noisy quadratic of Holland's section 4, with its exact constants."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import Ball
from rvtheory.properties.holland.problems.convex import Problem

# Each noise's default parameter, and the value that it must exceed.
NOISES = {"normal": (2.2, 0), "lognormal": (1.0, 0), "student": (5.0, 1), "pareto": (5.0, 1)}


@dataclass(frozen=True)
class Quadratic:
    """The loss (⟨w − w*, X⟩ − E)²/2 on rows (X, ⟨w*, X⟩ + E), with X ~ N(0, Σ) and w* = (optimum, …).

    Σ is diagonal: `mu` in the last `flat` directions, and 1 in the others. E is centred; its `parameter`
    is the standard deviation (normal), that of the logarithm (lognormal), the degrees of freedom
    (student) or the shape (pareto, of scale 1). W is a ball whose centre is `offset` radii from w* along
    the first axis, so that every constant is attained at the start. An infinite radius means no domain.
    `normals(rng, out=)` fills an array with standard Normal variates.
    """

    d: int = 2
    noise: str = "normal"
    parameter: float | None = None
    flat: int = 0
    mu: float = 1e-4
    radius: float = math.inf
    offset: float = 0.0
    optimum: float = 1.0
    normals: Callable[..., Any] = np.random.Generator.standard_normal

    def __post_init__(self) -> None:
        if not (1 <= self.d <= 10**6 and self.d == int(self.d)):
            raise ValueError(f"d must be a whole number from 1 to 1e6, not {self.d}")
        if self.noise not in NOISES:
            raise ValueError(f"noise must be one of {', '.join(NOISES)}, not {self.noise!r}")
        least = NOISES[self.noise][1]
        if isinstance(self.parameter, str) or not least < self.shape < 1e30:
            raise ValueError(f"{self.noise} noise needs {least} < parameter < 1e30, not {self.parameter!r}")
        if self.noise == "lognormal" and self.shape > 9:
            raise ValueError(f"lognormal noise overflows at parameter={self.shape}; give at most 9")
        if not (0 <= self.flat < self.d and self.flat == int(self.flat)):
            raise ValueError(f"flat must be a whole number from 0 to d - 1 = {self.d - 1}, not {self.flat}")
        if not 0 <= self.mu <= 1:
            raise ValueError(f"mu must be from 0 to 1, not {self.mu}")
        if not (1e-6 <= self.radius <= 1e30 or self.radius == math.inf):
            raise ValueError(f"radius must be from 1e-6 to 1e30, not {self.radius}")
        if not 0 <= self.offset < 1:
            raise ValueError(f"offset must be at least 0 and below 1, to keep w* inside W, not {self.offset}")

    @property
    def shape(self) -> float:
        return NOISES[self.noise][0] if self.parameter is None else self.parameter

    @property
    def spectrum(self) -> Any:
        return np.where(np.arange(self.d) < self.d - self.flat, 1.0, self.mu)

    def draw(self, rng: np.random.Generator, shape: int | tuple[int, ...]) -> Any:
        """Rows (x…, y), in an array of `shape` followed by d + 1."""
        z = np.empty((*np.atleast_1d(shape), self.d + 1))
        for rows in np.array_split(z.reshape(-1, self.d + 1), 1 + z.size // 2**16):  # each stays in cache
            self._label(self.normals(rng, out=rows), rng)
        return z

    def _label(self, z: Any, rng: np.random.Generator) -> None:
        """Turn rows of standard Normal variates into examples, in place."""
        a = self.shape
        if self.noise == "normal":
            z[..., -1] *= a
        elif self.noise == "lognormal":
            z[..., -1] = np.exp(a * z[..., -1]) - math.exp(a * a / 2)
        elif self.noise == "student":
            z[..., -1] /= np.sqrt(rng.chisquare(a, len(z)) / a)
        else:
            z[..., -1] = rng.pareto(a, len(z)) - 1 / (a - 1)
        z[..., self.d - self.flat : -1] *= math.sqrt(self.mu)
        z[..., -1] = z @ np.append(np.full(self.d, self.optimum), 1)

    def excess(self, w: Any) -> Any:
        return (w - self.optimum) ** 2 @ self.spectrum / 2

    @property
    def moments(self) -> tuple[float, float]:
        """E E² and E E⁴."""
        a = self.shape
        if self.noise == "normal":
            return a**2, 3 * a**4
        if self.noise == "lognormal":
            omega = math.exp(a * a)
            v = omega * math.expm1(a * a)
            return v, v**2 * (omega**4 + 2 * omega**3 + 3 * omega**2 - 3)
        if a <= 2:
            return math.inf, math.inf
        v = a / (a - 2) if self.noise == "student" else a / ((a - 1) ** 2 * (a - 2))
        if a <= 4:
            return v, math.inf
        if self.noise == "student":
            return v, 3 * v**2 * (a - 2) / (a - 4)
        return v, 3 * v**2 * (a - 2) * (3 * a * a + a + 2) / (a * (a - 3) * (a - 4))

    def problem(self) -> Problem:
        """The problem on the ball, started at the point of it that is furthest from w*."""
        (v, fourth), axis = self.moments, np.eye(1, self.d)[0]
        far = (1 + self.offset) * self.radius
        r = far**2  # uᵀΣu and uᵀΣ²u, at u = start − w*
        return Problem(
            law=rv.Sampler(self.draw),
            domain=Ball(self.radius, self.optimum - self.offset * self.radius * axis),
            w0=self.optimum - far * axis,
            excess=self.excess,
            least=v / 2,
            worst=r / 2,
            sigma=math.sqrt(r**2 / 2 + r * v + (fourth - v**2) / 4) if fourth < math.inf else math.inf,
            sigma_g=math.sqrt((r + v) * self.spectrum.sum() + r),
            smoothness=1,
        )


def on_ball(
    n: int,
    d: int,
    noise: str,
    parameter: Any,
    flat: int,
    mu: float,
    radius: float,
    offset: float,
    backend: str,
) -> dict[str, Any]:
    """What an instance derives from every setting of the problem."""
    normals: Any = np.random.Generator.standard_normal
    if backend == "numba":
        from rvtheory.properties._normals import standard_normal as normals
    return Quadratic(d, noise, parameter, flat, mu, radius, offset, normals=normals).problem().values(n)
