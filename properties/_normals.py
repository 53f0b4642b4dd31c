"""Normal variates in bulk. Drawing is most of a trial's cost, and this takes half of NumPy's time."""

import importlib
import math

import numpy as np
from numpy.typing import NDArray

__all__: list[str] = []

_BLOCK = 1 << 15  # even, and small enough to stay in cache


def standard_normal(rng: np.random.Generator, shape: tuple[int, ...], backend: str) -> NDArray[np.float64]:
    """Box–Muller, with the same bits on either backend.

    The sine and cosine come from the tangent t of the half angle, which NumPy vectorises:
    r·sin = 2rt/(1 + t²) and r·cos = 2r/(1 + t²) − r.
    """
    size = math.prod(shape)
    fast = importlib.import_module(f"{__name__}_numba") if backend == "numba" else None
    uniform, finish = (fast.uniform, fast.box_muller) if fast else (_uniform, _box_muller)
    out = np.empty(size + size % 2)
    for start in range(0, size, _BLOCK):
        block = out[start : start + _BLOCK]
        uniform(rng, block)
        u, v = block.reshape(2, -1)  # every step is in place, in these two halves
        finish(np.log(np.subtract(1, u, out=u), out=u), np.tan(np.multiply(v, np.pi, out=v), out=v))
    return out[:size].reshape(shape)


def _uniform(rng: np.random.Generator, out: NDArray[np.float64]) -> None:
    rng.random(out=out)


def _box_muller(logs: NDArray[np.float64], t: NDArray[np.float64]) -> None:
    r = np.sqrt(np.multiply(logs, -2, out=logs), out=logs)
    share = 2 * (r / (1 + t * t))
    t *= share
    np.subtract(share, r, out=r)
