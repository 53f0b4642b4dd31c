"""The sizes at which every public function of `algorithms/` is checked, and how a function is put to them.

A fast path, a chunk or a cache is wrong only beyond some size, where small random problems never go.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from rvtheory.properties.special_values import Changes

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Regime:
    """A `batch` of samples of n rows in d dimensions, k blocks (None: Theorem 1's) and the level δ.

    `unit` is the size of labels and weights. In a `whole` regime every array holds small whole numbers.
    """

    name: str
    n: int
    d: int
    k: int | None
    delta: float
    batch: tuple[int, ...] = ()
    unit: float = 1.0
    whole: bool = False

    @property
    def blocks(self) -> int:
        return self.k or theorem1_schedule(self.delta)[0]

    def stored(self, values: Any) -> Any:
        """The values as an array that suits this regime."""
        return np.array(np.clip(np.rint(values), -127, 127) + 0.0 if self.whole else values, dtype=float)

    def __str__(self) -> str:
        return f"{self.name} (n={self.n}, d={self.d}, k={self.blocks}, δ={self.delta:g}, batch={self.batch})"


def theorem1_schedule(delta: float) -> tuple[int, float]:
    """(k, δ₀) in floats, which is right away from the jumps of the ceilings."""
    delta0 = delta / (2 * math.ceil(-math.log(delta)))
    return math.ceil(-math.log(delta0)), delta0


LINE = Regime("a line", n=41, d=1, k=2, delta=0.9, batch=(1,))
ODD = Regime("odd", n=131, d=3, k=7, delta=1e-9, batch=(2, 3))
SMALL = Regime("small", n=29, d=3, k=3, delta=0.1, batch=(3,), unit=2.0)
WHOLE = Regime("ties", n=53, d=5, k=6, delta=2**-4, batch=(3, 2), unit=16.0, whole=True)
WIDE = Regime("wide", n=46, d=67, k=4, delta=0.25, batch=(2, 3), unit=16.0, whole=True)
CROWD = Regime("many samples", n=19, d=2, k=3, delta=0.3, batch=(3, 1367))
CHUNKS = Regime("many chunks", n=1103, d=2, k=5, delta=0.003, batch=(181,))
LARGE = Regime("large in every way", n=2503, d=211, k=33, delta=1e-5, batch=(2,))
LONG = Regime("long", n=140_009, d=2, k=3, delta=0.05)
MANY_BLOCKS = Regime("many blocks", n=613, d=4, k=131, delta=0.02, batch=(2,))
TINY_DELTA = Regime("tiny δ", n=3761, d=2, k=None, delta=1e-300)
REGIMES = [
    ODD,
    WHOLE,
    LINE,
    Regime("large units", n=59, d=19, k=6, delta=0.6, batch=(2,), unit=1e12),
    Regime("small δ, small units", n=223, d=9, k=None, delta=1e-17, batch=(3,), unit=1e-12),
    Regime("powers of two", n=256, d=32, k=16, delta=2**-7, batch=(2,)),
    Regime("wider than long", n=26, d=1031, k=5, delta=0.1, batch=(2,)),
    MANY_BLOCKS,
    TINY_DELTA,
    CROWD,
    CHUNKS,
    LARGE,
    LONG,
]


@dataclass(frozen=True)
class Function:
    """One way to call a public function, and what it must answer.

    `draw(regime, rng)` gives the arguments, as arrays and numbers; those named in `each` have one entry for
    each sample. `call(**arguments)` answers with an array or a dict of arrays, the batch's axes first.
    `expect(answer, **arguments)` is the definition. It computes the answer afresh or, where that solves an
    equation, takes a step from `answer` that leaves only a solution in place. It yields, if the definition
    leaves a choice. `most` caps a regime's sizes where they would cost too much, and `skips` lists regimes
    that add too little for their cost. A NaN in the argument `data` must be refused. `special` gives
    arguments the special values that they admit. `only` names the backend that has this function.
    """

    name: str
    draw: Callable[[Regime, np.random.Generator], Arguments]
    call: Callable[..., Any]
    expect: Callable[..., Any]
    _: KW_ONLY
    each: tuple[str, ...] = ()
    data: str | None = None
    special: Mapping[str, Changes] = field(default_factory=dict)
    most: Mapping[str, int] = field(default_factory=dict)
    skips: tuple[Regime, ...] = ()
    # Relative to the answer's largest entry. Rounding over 1e5 terms or steps stays below 1e-11.
    tolerance: float = 1e-10
    only: str | None = None
    takes_arrays: bool = True  # without them, layouts and number types have nothing to vary

    def regimes(self, *offered: Regime) -> Iterator[Regime]:
        """Those of the regimes offered that it takes, cut to its sizes."""
        for regime in offered:
            if regime not in self.skips and (self.each or regime not in (CROWD, CHUNKS)):
                sizes: Any = {size: min(getattr(regime, size), most) for size, most in self.most.items()}
                yield replace(regime, **sizes, batch=regime.batch if self.each else ())
