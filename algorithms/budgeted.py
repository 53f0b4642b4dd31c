"""What the baselines share: one calling convention, with a budget of gradients."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from rvtheory.algorithms._inputs import Array, count, finite, non_negative
from rvtheory.algorithms.descent import feasible_start
from rvtheory.algorithms.domains import Domain
from rvtheory.algorithms.losses import Loss
from rvtheory.algorithms.robust_sgd import schedule, step_constants, step_size
from rvtheory.algorithms.validators import catoni

__all__: list[str] = []


@dataclass(frozen=True)
class Run:
    """The checked arguments of one call."""

    z: Array
    w0: Array
    loss: Loss
    domain: Domain | None
    delta: float
    sigma: ArrayLike | str
    smoothness: float | None
    sigma_g: float | None
    step: float | None
    k: int
    budgets: list[int] | None
    valid: Callable[..., Array]
    clip: float | None
    rng: np.random.Generator

    @property
    def n(self) -> int:
        return self.z.shape[-2]

    def budget(self, default: int) -> list[int]:
        return self.budgets or [default]

    def constants(self, setting: str) -> Iterable[float]:
        """Δ, λ and σ_G."""
        return step_constants(self.w0, self.domain, self.smoothness, self.sigma_g, setting).values()

    def step_for(self, steps: float, batch: int = 1) -> float:
        """The step given, or else Theorem 1's for so many steps, each on `batch` rows."""
        if self.step is not None:
            return non_negative("step", self.step)
        diameter, smoothness, sigma_g = self.constants("step")
        noise = sigma_g * math.sqrt(steps / batch)
        return step_size(2, 1, diameter=diameter, smoothness=smoothness, sigma_g=noise)


class Method(Protocol):
    """A baseline. `rule` is its definition; `batched` tells the checker that it takes many samples."""

    __name__: str
    batched: bool
    rule: Callable[[Run], Array]

    def __call__(self, z: ArrayLike, **options: Any) -> Array: ...


def method(rule: Callable[[Run], Array]) -> Method:
    """Give a rule, which returns one w for each budget, the convention that `baselines` describes."""

    def call(
        z: ArrayLike,
        *,
        w0: ArrayLike,
        loss: Loss,
        domain: Domain | None,
        delta: float = 0.05,
        sigma: ArrayLike | str = "dispersion",
        smoothness: float | None = None,
        sigma_g: float | None = None,
        step: float | None = None,
        k: int | None = None,
        budget: ArrayLike | None = None,
        valid: Callable[..., Array] = catoni,
        clip: float | None = None,
        rng: np.random.Generator | int | None = None,
    ) -> Array:
        z = finite("z", z, 2)
        w0, blocks = feasible_start(w0, z, loss, domain), schedule(delta)[0]
        k = blocks if k is None else count("k", k)
        budgets = None if budget is None else _budgets(budget)
        z = np.broadcast_to(z, (*w0.shape[:-1], *z.shape[-2:]))
        rng = np.random.default_rng(rng)
        w = rule(
            Run(z, w0, loss, domain, delta, sigma, smoothness, sigma_g, step, k, budgets, valid, clip, rng)
        )
        return w if np.ndim(budget) else w[0]  # type: ignore[arg-type]

    call.__name__ = call.__qualname__ = rule.__name__
    call.__module__, call.__doc__ = rule.__module__, rule.__doc__
    vars(call).update(batched=True, rule=rule)
    return cast(Method, call)


def _budgets(budget: ArrayLike) -> list[int]:
    values = np.atleast_1d(finite("budget", budget))
    if values.ndim > 1 or not values.size or ((values < 0) | (values % 1 > 0) | (values > 2**40)).any():
        raise ValueError(f"budget must be a whole number from 0 to 2**40, or a list of them, not {budget!r}")
    return values.astype(np.int64).tolist()
