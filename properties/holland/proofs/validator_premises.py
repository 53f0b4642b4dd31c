"""What the proof of bound (3) assumes of Algorithm 2, evaluated on its runs.

A validator that is not Catoni's can meet bound (3) without these, so they are definitions.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import catoni
from rvtheory.properties.holland.bound3 import VALID, score

__all__: list[str] = []

ROOM = 1e-6  # no ψ has a slope above 1, so a solver may miss the root by a millionth of the scale


def ceiling(a: Any) -> Any:
    """Catoni's envelope is −ceiling(−a) ≤ ψ(a) ≤ ceiling(a)."""
    return sp.log(1 + a + a**2 / 2)


# Each ψ from 0 to its knee. It is odd, and constant beyond the knee.
SHAPES: dict[str, tuple[Callable[[Any], Any], Any]] = {
    "widest": (ceiling, sp.oo),
    "narrowest": (lambda a: -ceiling(-a), sp.S.One),
    "gudermannian": (lambda a: 2 * sp.atan(sp.tanh(a / 2)), sp.oo),
    "cubic": (lambda a: a - a**3 / 6, sp.sqrt(2)),
}


def deviation(spare: Any, sigma: Any, ell: Any) -> Any:
    """Algorithm 2's q, with ell = ln(2/δ) and spare = n − 2·ell."""
    return sp.sqrt(2 * sigma**2 * ell / spare)


def scale(size: Any, sigma: Any, ell: Any, q: Any) -> Any:
    """Algorithm 2's s."""
    return sp.sqrt(size * (sigma**2 + q**2) / (2 * ell))


def inside(total: Callable[[Any], Any], x: Any, estimate: Any, point: Any) -> Any:
    """It is not negative at any point, for an estimate within the sample's range."""
    return total((x - point) ** 2) - (estimate - point) ** 2


@cache
def _numeric(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    a = sp.Symbol("a")
    return sp.lambdify(a, function(a), "numpy")


def _residuals(valid: rv.Subject, seed: int, size: int, level: float) -> Iterator[Any]:
    """(x − estimate)/s on a skewed sample. A small σ tries the tails of ψ, and a large one its middle."""
    rng, ell = np.random.default_rng(seed), math.log(2 / level)
    x, unit = rng.lognormal(0, 2, size), float(scale(size, 1, ell, deviation(size - 2 * ell, 1, ell)))
    for sigma in x.std() * np.array([0.05, 0.3, 1, 3]):
        yield (x - score(valid, x.copy(), sigma=float(sigma), delta=level, rng=rng)) / (sigma * unit)


def _at_scale_zero(valid: rv.Subject, seed: int, size: int, level: float) -> None:
    if valid.replaced:  # Algorithm 2 asks for σ > 0, so other code is never given 0
        return
    x = np.full(size, float(seed % 19 - 9))
    estimate = score(valid, x, sigma=0.0, delta=level, rng=np.random.default_rng(seed))
    assert inside(np.sum, x, estimate, x[0]) >= -1e-12, f"at σ = 0 a sample of {x[0]:g}s gave {estimate:g}"


_RUNS: dict[str, Any] = {
    "seed": st.integers(0, 2**32 - 1),
    "size": st.integers(31, 200),
    "level": st.sampled_from([0.05, 1e-3, 0.3]),
}
_claim = partial(rv.for_all, category="definition", source="Holland (2021), Algorithm 2", examples=12)


@_claim(
    name="holland.premises.envelope", subjects={"valid": VALID}, instances=[rv.Instance("skewed", **_RUNS)]
)
def envelope(valid: rv.Subject, seed: int, size: int, level: float) -> None:
    """The estimate is a root of Σψ((xᵢ − θ)/s), at Algorithm 2's s, for values of ψ in Catoni's envelope."""
    for residuals in _residuals(valid, seed, size, level):
        low, high = -_numeric(ceiling)(-residuals).mean(), _numeric(ceiling)(residuals).mean()
        assert low <= ROOM and high >= -ROOM, (
            f"no ψ in the envelope has the estimate as a root: the mean score is in [{low:.4g}, {high:.4g}]"
        )
    _at_scale_zero(valid, seed, size, level)


@_claim(
    name="holland.premises.root",
    subjects={"valid": VALID},
    instances=[rv.Instance(psi, psi=psi, valid=partial(catoni, psi=psi), **_RUNS) for psi in SHAPES],
)
def root(valid: rv.Subject, psi: str, seed: int, size: int, level: float) -> None:
    """The estimate is a root of Σψ((xᵢ − θ)/s), for the very ψ and s that the proof is about."""
    f, knee = SHAPES[psi]
    for residuals in _residuals(valid, seed, size, level):
        mean = np.sign(residuals) @ _numeric(f)(np.minimum(np.abs(residuals), float(knee))) / size
        assert abs(mean) <= ROOM, f"the estimate is not a root: the mean score is {mean:.4g}"
    _at_scale_zero(valid, seed, size, level)
