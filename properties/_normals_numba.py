"""The compiled steps of `_normals`. Importing this loads numba."""

import math
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def uniform(rng: np.random.Generator, out: Array) -> None:
    """`rng.random(out=out)`, bit for bit; three times as fast if `rng` is an SFC64."""
    state: Any = rng.bit_generator.state
    if state["bit_generator"] == "SFC64" and out.ndim == 1:
        _sfc64(state["state"]["state"], out)
        rng.bit_generator.state = state
    else:
        rng.random(out=out)


@numba.njit(cache=True)
def _sfc64(state: np.ndarray, out: Array) -> None:
    """The SFC64 recurrence with its state in registers, where a Generator's is behind a pointer."""
    a, b, c, counter = state
    u = np.uint64
    for i in range(len(out)):
        word, counter = a + b + counter, counter + u(1)
        a, b, c = b ^ (b >> u(11)), c + (c << u(3)), ((c << u(24)) | (c >> u(40))) + word
        out[i] = np.int64(word >> u(11)) * 2.0**-53
    state[0], state[1], state[2], state[3] = a, b, c, counter


@numba.njit(cache=True, error_model="numpy")  # no reordering, so that NumPy's bits come out
def box_muller(logs: Array, tangents: Array) -> None:
    """Turn ln u and tan(πv) into pairs of Normal variates, in place."""
    for i in range(len(logs)):
        r, t = math.sqrt(-2 * logs[i]), tangents[i]
        share = 2 * (r / (1 + t * t))
        logs[i], tangents[i] = share - r, t * share
