"""Convex learning problems whose excess risk and constants are known exactly."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Ball, Box, Loss
from rvtheory.properties.signatures import parameters


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Rows from `law`, and what Theorem 1 needs to know about them over the domain.

    `excess(w)` is the risk less its minimum `least`, and is at most `worst`. The loss is the square loss
    unless `custom` gives another.
    """

    law: Any
    domain: Ball | Box
    w0: Any
    excess: Callable[[Any], Any]
    least: float
    worst: float
    sigma: float
    sigma_g: float
    smoothness: float
    custom: Loss | None = None

    @property
    def loss(self) -> Loss:
        return self.custom or SQUARE

    @property
    def constants(self) -> dict[str, float]:
        """What the step size depends on."""
        diameter = self.domain.diameter(len(self.w0))
        return {"diameter": diameter, "smoothness": self.smoothness, "sigma_g": self.sigma_g}

    @property
    def arguments(self) -> dict[str, Any]:
        """What the role `algorithm` is told of the problem."""
        return {key: getattr(self, key) for key in ("w0", "loss", "domain", "sigma", "smoothness", "sigma_g")}

    def suits(self, *learners: rv.Subject) -> bool:
        """Code that does not name `loss` is taken to be least squares, and cannot learn another loss."""
        return self.custom is None or all("loss" in parameters(learner) for learner in learners)

    def values(self, n: int) -> dict[str, Any]:
        """What an instance derives, for samples of n rows."""
        known = {"problem": self, "law": self.law, "sigma": self.sigma, "worst": self.worst}
        return known | self.constants | {"cost": n * (len(self.w0) + (self.custom is None))}

    def inside(self, w: Any) -> Any:
        """The points w, (..., d). One that is outside W by more than an average's rounding is a failure."""
        gap = np.abs(self.domain.project(w) - w).max(axis=-1)
        if (outside := ~(gap <= 1e-9 * (np.abs(self.w0).max() + self.constants["diameter"]))).any():
            raise rv.Violation(f"the output {w[outside][0]} lies outside W = {self.domain}")
        return w


def interval(optimum: float, spread: float, start: float) -> Problem:
    """W = [−1, 1] and the loss (w − w* + E)²/2, with E = ±spread."""
    if not (-1 < optimum < 1 and -1 <= start <= 1 and spread > 0):
        raise ValueError(
            f"need -1 < optimum < 1, -1 <= start <= 1 and spread > 0, not {optimum}, {start} and {spread}"
        )
    far = 1 + abs(optimum)
    return Problem(
        law=rv.Finite([[1, optimum - spread], [1, optimum + spread]]),
        domain=Box(-1, 1),
        w0=np.array([float(start)]),
        excess=lambda w: (w[..., 0] - optimum) ** 2 / 2,
        least=spread**2 / 2,
        worst=far**2 / 2,
        sigma=far * spread,
        sigma_g=spread,
        smoothness=1,
    )


def mostly_informative(silent: float, noise: float = 1e-3) -> Problem:
    """Least squares on W = [−1/64, 1] from w₀ = 1, with w* = 0.

    A row is (0, 0) with probability `silent`, and teaches nothing. Any other is (1, y), with y uniform on
    ±noise, and takes SGD almost all the way in one step.
    """
    p, v = 1 - silent, noise**2 / 3

    def draw(rng: np.random.Generator, shape: tuple[int, ...]) -> Any:
        rows = np.stack([np.ones(shape), rng.uniform(-noise, noise, shape)], axis=-1)
        return rows * (rng.random(shape) < p)[..., None]

    return Problem(
        law=rv.Sampler(draw),
        domain=Box(-1 / 64, 1),
        w0=np.ones(1),
        excess=lambda w: p * w[..., 0] ** 2 / 2,
        least=p * v / 2,
        worst=p / 2,
        sigma=math.sqrt(p * silent) / 2 + math.sqrt(p * v) + noise**2 / 2,  # Minkowski, on three terms
        sigma_g=math.sqrt(p * silent + p * v),
        smoothness=p,
    )


def stalling(p: float, width: float, *, sparse: bool = False) -> Problem:
    """A noiseless Huber loss of slope 1 on W = [0, 1], from w₀ = 1, whose gradient is mostly silent.

    With probability p the gradient is R′(w)/p, and otherwise 0. So a sub-process can stay at its start,
    and only the selection saves the result. `sparse` draws long samples faster, but cannot be enumerated.
    """
    if not (0 < p <= 1 and 0 < width < 0.9):
        raise ValueError(f"need 0 < p <= 1 and 0 < width < 0.9, not p={p} and width={width}")
    centre = 0.001  # the minimum must be interior

    def risk(w: Any) -> Any:
        r = np.abs(w[..., 0] - centre)
        return np.where(r < width, r * r / (2 * width), r - width / 2)

    def gradient(w: Any, z: Any) -> Any:
        return np.clip((w - centre) / width, -1, 1) * z

    return Problem(
        law=rv.Sampler(partial(_sparse, p)) if sparse else rv.Finite([[0.0], [1 / p]], [1 - p, p]),
        custom=Loss(lambda w, z: risk(w), gradient),
        domain=Box(0, 1),
        w0=np.ones(1),
        excess=risk,
        least=0,
        worst=1 - centre - width / 2,
        sigma=0,
        sigma_g=math.sqrt((1 - p) / p),
        smoothness=1 / width,
    )


def _sparse(p: float, rng: np.random.Generator, shape: tuple[int, ...]) -> Any:
    """Bernoulli(p)/p, from the gaps between successes."""
    z, last = np.zeros(math.prod(shape)), -1
    while last < len(z):
        places = last + np.cumsum(rng.geometric(p, int(p * (len(z) - last)) + 100))
        z[places[places < len(z)]], last = 1 / p, places[-1]
    return z.reshape(*shape, 1)
