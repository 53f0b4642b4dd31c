"""Normal variates for `--backend numba`, where drawing would be most of a trial. Importing this loads numba.

It is Marsaglia and Tsang's ziggurat, reading the generator's bits as NumPy does, so that both backends see
the same sample up to rounding. It gains by keeping the state in registers, and by no branch on the sign.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rvtheory.algorithms.fast import compiled

Array = NDArray[np.float64]
_EDGE = 3.6541528853610088  # where the tail starts, for 256 layers of equal area


def _layers() -> tuple[Array, NDArray[np.int64], Array]:
    """Each layer's signed width, and the part of it wholly under the curve, in 52 bits; then its height."""
    floor = math.exp(-(_EDGE**2) / 2)
    area = _EDGE * floor + math.sqrt(math.pi / 2) * math.erfc(_EDGE / math.sqrt(2))
    ends = [_EDGE]
    for _ in range(254):
        ends.append(math.sqrt(-2 * math.log(area / ends[-1] + math.exp(-(ends[-1] ** 2) / 2))))
    x = np.array([0, *reversed(ends)])
    widths = np.append(area / floor, x[1:]) / 2**52  # layer 0 is the base, with the tail
    return np.append(widths, -widths), (np.roll(x, 1) / widths).astype(np.int64), np.exp(-x * x / 2)


_LAYERS = _layers()


def standard_normal(rng: np.random.Generator, *, out: Array) -> Array:
    """`rng.standard_normal(out=out)`, up to rounding; compiled if `rng` is an SFC64, as the checker's are."""
    state: Any = rng.bit_generator.state
    if state["bit_generator"] != "SFC64" or not out.flags.c_contiguous:
        return rng.standard_normal(out=out)
    _fill(out.reshape(-1), state["state"]["state"], *_LAYERS)
    rng.bit_generator.state = state
    return out


@compiled
def _next(state: Any) -> tuple[Any, Any]:
    """One word of the SFC64 recurrence, and the state after it."""
    (a, b, c, counter), u = state, np.uint64
    word = a + b + counter
    return word, (b ^ (b >> u(11)), c + (c << u(3)), ((c << u(24)) | (c >> u(40))) + word, counter + u(1))


@compiled
def _uniform(state: Any) -> tuple[float, Any]:
    word, state = _next(state)
    return np.int64(word >> np.uint64(11)) * 2.0**-53, state


@compiled
def _outside(x: float, size: int, layer: int, heights: Array, state: Any) -> tuple[float, Any]:
    """A point in a layer's wedge is kept if under the curve, and else NaN. The base's is in the tail."""
    if layer:
        v, state = _uniform(state)
        under = heights[layer] + v * (heights[layer - 1] - heights[layer]) < math.exp(-x * x / 2)
        return x if under else math.nan, state
    while True:
        u, state = _uniform(state)
        v, state = _uniform(state)
        excess = -math.log1p(-u) / _EDGE
        if excess * excess < -2 * math.log1p(-v):
            return -(_EDGE + excess) if size & 256 else _EDGE + excess, state


@compiled
def _fill(out: Array, words: Any, widths: Array, inside: Any, heights: Array) -> None:
    state = (words[0], words[1], words[2], words[3])
    for i in range(len(out)):
        while True:
            word, state = _next(state)
            layer, size = word & np.uint64(255), (np.int64(word) >> 9) & (2**52 - 1)
            x = size * widths[word & np.uint64(511)]
            if size < inside[layer]:
                break
            x, state = _outside(x, size, np.int64(layer), heights, state)
            if not math.isnan(x):
                break
        out[i] = x
    words[0], words[1], words[2], words[3] = state
