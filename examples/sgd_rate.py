"""A rate: on a strongly convex problem, the last iterate of SGD has excess risk O(1/T)."""

from collections.abc import Callable
from functools import partial

import numpy as np
import sympy as sp

import rvtheory as rv

T = sp.Symbol("T")


def last_iterate(z: np.ndarray, step: Callable[[int], float]) -> np.ndarray:
    """SGD on the losses (w − z)²/2, from w = 1."""
    w = np.ones(z.shape[:-1])
    for t, point in enumerate(np.moveaxis(z, -1, 0), start=1):
        w -= step(t) * (w - point)
    return w


@rv.rate(
    order=1 / T,
    over={"T": [30, 100, 300, 1000, 3000]},
    subjects={"sgd": rv.Subject(partial(last_iterate, step=lambda t: 1 / t), batched=True)},
    batched=True,
)
def excess(rng: np.random.Generator, trials: int, sgd: rv.Subject, T: int) -> np.ndarray:
    """With steps 1/t, the median excess risk of the last iterate falls like 1/T."""
    return sgd.each(rng.normal(size=(trials, T))) ** 2 / 2


# The iterate's variance settles at half the step, so the excess falls like 1/√T.
larger_steps = excess.restate(
    name="excess.larger-steps",
    statement="With steps 1/√t, the median excess risk of the last iterate falls like 1/T.",
    subjects={"sgd": rv.Subject(partial(last_iterate, step=lambda t: t**-0.5), batched=True)},
    holds=False,
)
