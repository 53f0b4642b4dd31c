"""Averaged SGD in expectation: the bound that Theorem 1 boosts, and identities that it must meet exactly."""

import math
from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Box, step_size
from rvtheory.properties.holland.formulas import n, sgd_error, sigma_g
from rvtheory.properties.holland.problems.convex import Problem, interval, stalling
from rvtheory.properties.holland.problems.quadratic import Quadratic
from rvtheory.properties.holland.roles import SGD, fit
from rvtheory.properties.settings import whole_sizes


def _run(sgd: rv.Subject, z: Any, problem: Problem, rng: Any) -> Any:
    step = step_size(2 * z.shape[-2], 1, **problem.constants)
    w = fit(sgd, z, w0=problem.w0, loss=problem.loss, domain=problem.domain, step=step, rng=rng)
    return problem.inside(w)


def _stalling(n: int, p: float, width: float) -> dict[str, Any]:
    return stalling(p, width).values(n)


def _quadratic(n: int, d: int, noise: str, parameter: Any, flat: int) -> dict[str, Any]:
    return Quadratic(d, noise, parameter, flat, radius=5, offset=0.5).problem().values(n)


@rv.expectation(
    name="holland.sgd",
    source="The bound behind the second term of Holland (2021), Theorem 1",
    note="Our reconstruction: the main text uses this bound without stating it. Its first term is tight.",
    measures="excess risk",
    bound=sgd_error(n),
    within=(0, sp.Symbol("worst")),
    assumptions={
        "finite gradient variance": sigma_g < sp.oo,
        "the code takes this problem's loss": lambda problem, sgd: problem.suits(sgd),
    },
    subjects={"sgd": SGD},
    instances=[
        rv.Instance("noiseless-slope", derive=_stalling, n=25, p=1.0, width=0.04),
        rv.Instance("stalling", derive=_stalling, n=10, p=0.5, width=0.3),
        rv.Instance("far-start", derive=lambda n: interval(0.5, 0.1, -1).values(n), n=8),
        rv.Instance("noisy-quadratic", derive=_quadratic, n=150, d=3, noise="student", parameter=3.0, flat=1),
    ],
    steps=["holland.sgd.feasible", "holland.sgd.steps", "holland.sgd.recursion"],
    batched=True,
    search=False,
)
def averaged(x: Any, problem: Problem, sgd: rv.Subject, rng: Any) -> Any:
    """After n steps of size 1/(λ + σ_G√n/Δ), the average's mean excess risk is at most λΔ²/2n + Δσ_G/√n."""
    return problem.excess(_run(sgd, x, problem, rng))


def closed_form(n: int, step: float, curvature: float, spread: float, start: float, average: bool) -> float:
    """E λu²/2, where u ← βu + αE with β = 1 − αλ, and E is centred with standard deviation `spread`."""
    powers = (1 - step * curvature) ** np.arange(n + 1)
    bias, weights = (powers[1:].mean(), np.cumsum(powers[:-1]) / n) if average else (powers[-1], powers[:-1])
    return float(curvature / 2 * ((start * bias) ** 2 + (step * spread) ** 2 * (weights**2).sum()))


def _additive(name: str, *, average: bool, **own: Any) -> rv.Instance:
    def derive(n: int, step: float, curvature: float) -> dict[str, Any]:
        if not 0 < step * curvature <= 1 or step < 0:
            raise ValueError(f"need step > 0 and 0 < step * curvature <= 1, not {step} and {curvature}")
        if n > 10**8:
            raise ValueError(f"the closed form would hold {n:.3g} numbers, and the limit is 1e+08; lower n")
        root = math.sqrt(curvature)
        # Gradient noise of mean 0 and variance 1, skewed so that no error of sign can cancel.
        law = rv.Finite([[root, -0.5 / root], [root, 2 / root]], [0.8, 0.2])
        return {"law": law, "average": average, "expected": closed_form(n, step, curvature, 1, 1, average)}

    return rv.Instance(name, derive=derive, n=9, step=0.2, curvature=1.5, **own)


@rv.expectation(
    name="holland.sgd.identity",
    category="definition",
    source="Holland (2021), eq. (4), solved for a quadratic with additive noise",
    measures="difference",
    bound=0,
    two_sided=True,
    subjects={"sgd": SGD},
    instances=[_additive("averaged", average=True), _additive("last-iterate", average=False, sgd=SGD)],
    batched=True,
    search=False,
)
def identity(x: Any, sgd: rv.Subject, step: float, curvature: float, average: bool, expected: float) -> Any:
    """On a quadratic with additive noise, the expected excess risk equals its closed form."""
    reach = 1 + 2 * step * x.shape[1]  # no iterate gets further, so the projection never acts
    options: dict[str, Any] = {"loss": SQUARE, "domain": Box(-reach, reach), "step": step, "average": average}
    # Every order of the rows has this mean. One stream for all samples keeps to one, which can be enumerated.
    w = np.array([fit(sgd, z, w0=np.ones(1), rng=np.random.default_rng(0), **options) for z in x])
    return curvature / 2 * w[..., 0] ** 2 - expected


@rv.for_all(
    name="holland.sgd.feasible",
    category="law",
    source="Holland (2021), eq. (4)",
    subjects={"sgd": SGD},
    instances=[
        rv.Instance(name, problem=problem, n=20, derive=whole_sizes, seed=st.integers(0, 2**16))
        for name, problem in [
            ("near-edge", interval(0.99, 1, 1)),
            ("small-ball", Quadratic(radius=0.1, offset=0.9).problem()),
        ]
    ],
    examples=25,
)
def feasible(sgd: rv.Subject, problem: Problem, n: int, seed: int) -> None:
    """The output lies in W, on random samples of a problem whose minimiser is close to the boundary."""
    rng = np.random.default_rng(seed)
    _run(sgd, problem.law.draw(rng, (4, n)), problem, rng)
