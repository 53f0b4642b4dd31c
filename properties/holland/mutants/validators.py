"""Mistakes in validators: slips in ours, faults that are seen in public libraries, and wrong statements."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import catoni, influence, m_estimate, m_estimation, validators
from rvtheory.properties.holland.formulas import c, delta, n, sigma

__all__: list[str] = []

LAWS = "holland.estimator-laws"


def empty_blocks(x: Any, *, delta: float) -> float:
    """Blocks of ⌈n/k⌉ points, so that the last ones can be empty."""
    k = math.ceil(8 * math.log(1 / delta))
    size = math.ceil(len(x) / k)
    return float(np.median([x[j * size : (j + 1) * size].mean() for j in range(k)]))


def _iterate(x: Any, scale: float, theta: float, steps: int, tolerance: float = 0) -> float:
    for _ in range(steps):
        u = (x - theta) / scale
        step = scale * np.mean(np.sign(u) * np.log1p(np.abs(u) + u * u / 2))
        if abs(step) <= tolerance:
            break
        theta += step
    return theta


def starts_at_zero(x: Any, *, sigma: float) -> float:
    return _iterate(x, sigma, 0.0, 20)


def absolute_tolerance(x: Any, *, sigma: float) -> float:
    return _iterate(x, sigma, float(np.median(x)), 200, tolerance=1e-6)


def divides_by_residual(x: Any, *, sigma: float) -> float:
    """Reweighting by ψ(r)/r."""
    u = (x - x.mean()) / sigma
    return float(np.average(x, weights=np.clip(u, -3, 3) / u))


def divides_by_spread(x: Any) -> float:
    centre = np.median(x)
    spread = np.median(np.abs(x - centre))
    return float(centre + spread * np.clip((x - centre) / spread, -9, 9).mean())


def drops_duplicates(x: Any) -> float:
    return float(np.unique(x).mean())


def sorts_in_place(x: Any, *, sigma: float, delta: float) -> Any:
    x.sort()
    return catoni(x, sigma=sigma, delta=delta)


def hidden_state(x: Any) -> float:
    return float(
        np.median([part.mean() for part in np.array_split(np.random.default_rng().permutation(x), 5)])
    )


def fixed_trimming(x: Any) -> float:
    cut = len(x) // 100
    return float(np.sort(x)[cut : len(x) - cut].mean())


def fixed_scale(x: Any, *, sigma: float) -> Any:
    return m_estimate(x, scale=5 * sigma)


def lower_median(x: Any) -> float:
    return float(sorted(part.mean() for part in np.array_split(x, 4))[1])


def divides_by_n_less_one(x: Any) -> float:
    return float(x.sum() / (len(x) - 1))


def _fault(name: str, function: Callable[..., Any], *claims: str) -> rv.Mutant:
    return rv.Mutant(f"validator: {name}", subjects={"valid": function}, claims=claims)


def _slip(name: str, function: Callable[..., Any], old: str, new: str, *claims: str) -> rv.Mutant:
    return rv.Mutant(name, edit=(function, old, new), claims=[f"holland.{claim}" for claim in claims])


FAULTS = [
    _fault("the plain mean", np.mean, "holland.bound3", "holland.bound3.upper-scale"),
    _fault("the plain median", np.median, "holland.bound3"),
    _fault("empty blocks", empty_blocks, f"{LAWS}.constant"),
    _fault("starts at 0 and stops silently", starts_at_zero, f"{LAWS}.shift", f"{LAWS}.range"),
    _fault("an absolute tolerance", absolute_tolerance, f"{LAWS}.scale"),
    _fault("divides by a zero residual", divides_by_residual, f"{LAWS}.zero-residual"),
    _fault("divides by a zero spread", divides_by_spread, f"{LAWS}.constant", f"{LAWS}.ties"),
    _fault("drops duplicates", drops_duplicates, f"{LAWS}.ties"),
    _fault("sorts the caller's array", sorts_in_place, f"{LAWS}.untouched"),
    _fault("hidden random state", hidden_state, f"{LAWS}.repeatable"),
    _fault("trims a fixed 1%", fixed_trimming, "holland.bound3"),
    _fault("a scale that does not grow with n", fixed_scale, "holland.bound3"),
    _fault("the lower of two middle means", lower_median, f"{LAWS}.sign"),
    _fault("divides by n − 1", divides_by_n_less_one, f"{LAWS}.constant"),
]

SLIPS = [
    _slip(
        "Catoni's scale loses √(n/2ℓ)",
        validators.catoni_scale,
        "n * (1 + q2) / (2 * ell)",
        "1 + q2",
        "bound3",
        "validators.catoni",
    ),
    _slip("Catoni's scale loses q", validators.catoni_scale, "(1 + q2)", "1", "validators.catoni"),
    _slip(
        "Catoni takes ln(1/δ) for ln(2/δ)",
        validators.catoni_scale,
        "math.log(2) - ",
        "-",
        "validators.catoni",
        "validators.refusals",
    ),
    _slip(
        "ψ loses its u²/2", influence.widest, "0.5 * a", "0.0 * a", "validators.catoni", "validators.extremes"
    ),
    _slip(
        "the sample deviation divides by n",
        validators.deviation,
        "x.shape[-1] - 1",
        "x.shape[-1]",
        "validators.scales",
    ),
    _slip(
        "the median takes the upper middle value",
        m_estimation.median,
        "(n - 1) // 2",
        "n // 2",
        "validators.median-of-means",
        "validators.extremes",
    ),
    _slip(
        "the median of means has one block too many",
        validators.median_of_means,
        "math.ceil(log)",
        "math.ceil(log) + 1",
        "validators.median-of-means",
    ),
    _slip(
        "the truncated mean clips the half that set the levels",
        validators.truncated_mean,
        "np.clip(second,",
        "np.clip(first,",
        "validators.truncated-mean",
    ),
]

STATEMENTS = [
    rv.Mutant(
        "bound (3) with c/4",
        statement={"bound": c / 4 * sigma * sp.sqrt((1 + sp.log(1 / delta)) / n)},
        claims=["holland.bound3"],
    ),
    rv.Mutant(
        "bound (3) without its ln(1/δ)",
        statement={"bound": c * sigma / sp.sqrt(n)},
        claims=["holland.bound3"],
    ),
    rv.Mutant(
        "bound (3) with σ² for σ",
        statement={"bound": c * sigma**2 * sp.sqrt((1 + sp.log(1 / delta)) / n)},
        claims=["holland.bound3"],
    ),
]

BATCH = rv.Mutant(
    "one unit serves every row of a batch",
    claims=["holland.validators.batches"],
    edit=(m_estimation.residuals, "np.abs(x).max(-1)", "np.abs(x).max()"),
)
