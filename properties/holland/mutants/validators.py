"""Mistakes in validators: slips in ours, faults that are seen in public libraries, and wrong statements."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import catoni, dispersion, m_estimate, median_of_means, truncated_mean
from rvtheory.properties.holland.formulas import c, delta, n, sigma
from rvtheory.properties.mutating import Wrong, given, instead, mutant, when

__all__: list[str] = []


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


def _fault(name: str, function: Callable[..., Any], laws: str = "", others: str = "") -> rv.Mutant:
    """It lists every claim that catches it, the most telling first, since `--impl` reports by that list."""
    ids = [*(f"estimator-laws.{law}" for law in laws.split()), *others.split()]
    ids += [] if function is sorts_in_place else ["premises.envelope", "algorithm2"]
    return mutant("holland", f"validator: {name}", " ".join(ids), subjects={"valid": function})


_BOUNDS = "bound3 bound3.upper-scale lemma2.selection lemma2.validation"
_THEOREM = f"{_BOUNDS} theorem1 theorem1.sharp"
_OTHER_LAWS = "range repeatable scale shift sign ties untouched"
FAULTS = [
    _fault("the plain mean", np.mean, others=_BOUNDS),
    _fault("the plain median", np.median, others="bound3"),
    _fault(
        "empty blocks",
        empty_blocks,
        f"constant zero-residual {_OTHER_LAWS}",
        f"{_THEOREM} theorem1.stalled lemma2 lemma2.good-candidate",
    ),
    _fault("starts at 0 and stops silently", starts_at_zero, "shift range constant", "bound3"),
    _fault("an absolute tolerance", absolute_tolerance, "scale", "bound3"),
    _fault(
        "divides by a zero residual", divides_by_residual, f"zero-residual constant {_OTHER_LAWS}", _BOUNDS
    ),
    _fault("divides by a zero spread", divides_by_spread, f"constant zero-residual {_OTHER_LAWS}", _THEOREM),
    _fault("drops duplicates", drops_duplicates, "ties", _BOUNDS),
    _fault("sorts the caller's array", sorts_in_place, "untouched"),
    _fault("hidden random state", hidden_state, "repeatable scale shift sign ties"),
    _fault("trims a fixed 1%", fixed_trimming, others="bound3"),
    _fault("a scale that does not grow with n", fixed_scale, others="bound3"),
    _fault("the lower of two middle means", lower_median, "sign"),
    _fault("divides by n − 1", divides_by_n_less_one, "constant range shift", _BOUNDS),
]


def _rescaled(factor: Callable[[float], float]) -> Wrong:
    """Catoni's s, times a function of 2·ln(2/δ)/n."""

    def wrong(right: Wrong, x: Any, *, sigma: Any, delta: float, psi: str) -> Any:
        return right(x, sigma=sigma * factor(2 * math.log(2 / delta) / x.shape[-1]), delta=delta, psi=psi)

    return wrong


def _biased_deviation(right: Wrong, x: Any, **options: Any) -> Any:
    unit = np.abs(x).max()
    return right(x, **options | {"sigma": unit * np.std(x / unit, axis=-1)})


def _upper_median(x: Any, *, delta: float) -> Any:
    means = [(part / part.shape[-1]).sum(-1) for part in np.array_split(x, math.ceil(-math.log(delta)), -1)]
    return np.sort(means, axis=0)[len(means) // 2]


_slip = partial(mutant, "holland")
_CUBIC = given(psi=lambda o: o["psi"].replace("widest", "cubic"))
SLIPS = [
    _slip("Catoni's scale loses √(n/2ℓ)", "bound3 validators.catoni", catoni, _rescaled(math.sqrt)),
    _slip("Catoni's scale loses q", "validators.catoni", catoni, _rescaled(lambda share: (1 - share) ** 0.5)),
    _slip(
        "Catoni takes ln(1/δ) for ln(2/δ)",
        "validators.catoni validators.refusals",
        catoni,
        given(delta=lambda o: min(2 * o["delta"], 0.9)),
    ),
    _slip("Catoni's widest ψ is the cubic one", "validators.catoni", catoni, _CUBIC),
    _slip("the solver's widest ψ is the cubic one", "validators.extremes", m_estimate, _CUBIC),
    _slip(
        "the sample deviation divides by n",
        "validators.scales",
        catoni,
        when(lambda x, sigma, **_: isinstance(sigma, str) and sigma == "sample", _biased_deviation),
    ),
    _slip(
        "the median takes the upper middle value",
        "validators.median-of-means",
        median_of_means,
        instead(_upper_median),
    ),
    _slip(
        "the median of means has one block too many",
        "validators.median-of-means",
        median_of_means,
        given(delta=lambda o: o["delta"] / math.e),
    ),
    _slip(
        "the truncated mean clips the half that set the levels",
        "validators.truncated-mean",
        truncated_mean,
        lambda right, x, delta: right(np.tile(x[..., : x.shape[-1] // 2], 2), delta=delta),
    ),
    _slip(
        "one unit serves every row of a batch",
        "validators.batches",
        dispersion,
        lambda right, x: right(x / np.abs(x).max()) * np.abs(x).max(),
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
