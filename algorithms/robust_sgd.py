"""Algorithm 1 (RV-SGDAve) with Theorem 1's k, δ₀ and step size."""

import decimal
import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike

from rvtheory.algorithms._inputs import Array, count, floats, level, non_negative
from rvtheory.algorithms._subprocesses import sub_process
from rvtheory.algorithms.boosting import Selection, boost, halves
from rvtheory.algorithms.descent import feasible_start, sgd
from rvtheory.algorithms.domains import Domain
from rvtheory.algorithms.losses import Loss
from rvtheory.algorithms.validators import catoni

__all__ = ["rv_sgd", "schedule", "step_size"]


def schedule(delta: float) -> tuple[int, float]:
    """Theorem 1's (k, δ₀): δ₀ = δ/(2⌈ln(1/δ)⌉) and k = ⌈ln(1/δ₀)⌉.

    The ceilings are exact for the float given: in floats they would slip next to δ = e⁻ʲ.
    """
    with decimal.localcontext(decimal.Context(prec=60)):
        exact = decimal.Decimal(level(delta))
        delta0 = exact / (2 * _log_ceiling(exact))
        return _log_ceiling(delta0), float(delta0)


@lru_cache(maxsize=256)
def _log_ceiling(chance: decimal.Decimal) -> int:
    """⌈ln(1/chance)⌉. The logarithm takes as long as a short run of SGD."""
    return math.ceil(chance.ln(decimal.Context(prec=60)).copy_negate())


def step_size(n: int, k: int, *, diameter: float, smoothness: float, sigma_g: float) -> float:
    """Theorem 1's α = 1/(λ + 1/a), with a = Δ/√(nσ_G²/2k); n counts both halves of the sample."""
    n, k, diameter = count("n", n), count("k", k), non_negative("diameter", diameter)
    smoothness, sigma_g = non_negative("smoothness", smoothness), non_negative("sigma_g", sigma_g)
    if diameter == 0:
        return 0.0
    if smoothness == sigma_g == 0:
        raise ValueError("smoothness and sigma_g are both 0, so the step is infinite; raise either")
    return 1 / (smoothness + sigma_g * math.sqrt(n / (2 * k)) / diameter)


def rv_sgd(
    z: ArrayLike,
    *,
    w0: ArrayLike,
    loss: Loss,
    domain: Domain | None,
    delta: float,
    sigma: ArrayLike | str,
    smoothness: float | None = None,
    sigma_g: float | None = None,
    step: float | None = None,
    k: int | None = None,
    average: bool = True,
    passes: int = 1,
    valid: Callable[..., Array] = catoni,
    learner: Callable[..., Array] = sgd,
    booster: Callable[..., Selection] = boost,
    n_jobs: int = 1,
    rng: np.random.Generator | int | None = None,
) -> Array:
    """RV-SGDAve: averaged SGD on k blocks of the first half of z, (..., n, p); the second half picks one.

    This function averages the iterates by default; `baselines.rv_sgd` (the paper's RV-SGD) does not.
    Theorem 1 needs bounds over the domain: `sigma` on the loss's standard deviation, `sigma_g` on the
    gradient's, and `smoothness` on the risk's. It does not cover your own `step` or `k`, several
    `passes`, or `average=False`. `boost` has Algorithm 1's lines; this gives it Theorem 1's inputs.
    """
    z = floats("z", z, 2)
    w0 = feasible_start(w0, z, loss, domain)  # ŵ₀ ∈ W
    default_k, delta0 = schedule(delta)  # k = ⌈ln(1/δ₀)⌉
    k = default_k if k is None else count("k", k)
    train, holdout = halves(z, k)  # Zₙ and Z′ₙ
    if step is None:  # α = 1/(λ + 1/a)
        step = step_size(z.shape[-2], k, **step_constants(w0, domain, smoothness, sigma_g))
    step = non_negative("step", step)

    learn = sub_process(learner, w0, loss=loss, domain=domain, step=step, average=average, passes=passes)
    score = partial(valid, sigma=sigma, delta=delta0)  # Valid, at level δ₀
    return booster(train, holdout, learn=learn, losses=loss.table, valid=score, k=k, n_jobs=n_jobs, rng=rng).w


def step_constants(
    w0: Array, domain: Domain | None, smoothness: float | None, sigma_g: float | None, setting: str = "step"
) -> dict[str, float]:
    """Δ, λ and σ_G, from which a `setting` that was left out is worked out."""
    if domain is None or smoothness is None or sigma_g is None:
        raise ValueError(
            f"the default {setting} needs domain, smoothness and sigma_g; give all three, or {setting}"
        )
    constants = {"diameter": domain.diameter(w0.shape[-1]), "smoothness": smoothness, "sigma_g": sigma_g}
    return {name: non_negative(name, value) for name, value in constants.items()}
