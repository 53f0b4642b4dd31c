"""Mistakes that show only at some size, in some number type or layout, or after another call."""

import math
from functools import partial
from typing import Any

import numpy as np

from rvtheory.algorithms import Ball, baselines, boost, catoni, median_of_means, schedule, sgd
from rvtheory.properties.mutating import Wrong, given, instead, mutant, then, when

_mutant = partial(mutant, "holland.regimes")


class _EveryFourthStep:
    def __init__(self, domain: Any) -> None:
        self.domain, self.calls, self.diameter = domain, 0, domain.diameter

    def project(self, w: Any) -> Any:
        self.calls += 1
        return self.domain.project(w) if self.calls % 4 == 0 else w


def _first_chunks_sigma(right: Wrong, x: Any, *, sigma: Any, **options: Any) -> Any:
    chunk = np.ravel(sigma)[: 2**16 // x.shape[-1] + 1]
    return right(x, sigma=np.resize(chunk, np.shape(sigma)), **options)


def _in_the_datas_type(right: Wrong, train: Any, holdout: Any, *, learn: Any, **options: Any) -> Any:
    return right(train, holdout, learn=lambda block, rng: learn(block, rng).astype(block.dtype), **options)


def _in_memory_order(right: Wrong, x: Any, *, delta: float) -> Any:
    return right(np.ravel(x, order="K").reshape(x.shape), delta=delta)


def _cached() -> Wrong:
    known: dict[float, Any] = {}
    return lambda right, delta: known.setdefault(round(delta, 6), right(delta))


def _one_buffer() -> Wrong:
    buffers: dict[tuple[int, ...], Any] = {}
    return then(lambda w: np.add(w, 0, out=buffers.setdefault(w.shape, w.copy())))


def _in_place(right: Wrong, ball: Ball, w: Any) -> Any:
    w[...] = right(ball, w)
    return w


MUTANTS = [
    _mutant(
        "SGD projects every fourth step when d > 64",
        "definitions",
        sgd,
        when(lambda z, **_: z.shape[-1] > 65, given(domain=lambda o: _EveryFourthStep(o["domain"]))),
        instance="sgd, square loss, a ball",
    ),
    _mutant(
        "later chunks of rows take the first chunk's σ",
        "definitions",
        catoni,
        _first_chunks_sigma,
        instance="catoni",
    ),
    _mutant(
        "δ is floored at 1e-12",
        "definitions",
        catoni,
        given(delta=lambda o: max(o["delta"], 1e-12)),
        instance="catoni",
    ),
    _mutant(
        "a coordinate median when k > 10",
        "definitions",
        baselines.geometric_median,
        when(lambda points: points.shape[-2] > 10, instead(partial(np.median, axis=-2))),
        instance="geometric_median",
    ),
    _mutant(
        "a large batch is projected in place",
        "definitions",
        Ball.project,
        when(lambda _, w: np.size(w) > 10**5, _in_place),
        instance="Ball.project",
    ),
    _mutant(
        "a centre with a zero coordinate is taken for the origin",
        "special-values",
        Ball.project,
        lambda right, ball, w: right(ball if np.all(ball.centre) else Ball(ball.radius), w),
        instance="Ball.project",
    ),
    _mutant(
        "one row's σ of 0 is given to the whole batch",
        "special-values",
        catoni,
        given(sigma=lambda o: o["sigma"] * np.all(o["sigma"])),
        instance="catoni",
    ),
    _mutant(
        "a batch shares its largest σ",
        "batches",
        catoni,
        given(sigma=lambda o: np.max(o["sigma"])),
        instance="catoni",
    ),
    _mutant(
        "candidates take the data's integer type", "number-types", boost, _in_the_datas_type, instance="boost"
    ),
    _mutant(
        "a reshape follows Fortran order",
        "layouts",
        median_of_means,
        _in_memory_order,
        instance="median_of_means",
    ),
    _mutant("a cache is keyed on δ to six places", "call-order", schedule, _cached(), instance="schedule"),
    _mutant(
        "every answer is in one buffer", "call-order", Ball.project, _one_buffer(), instance="Ball.project"
    ),
    _mutant(
        "a long sample's NaN is read as 0",
        "refusals",
        catoni,
        when(lambda x, **_: math.prod(x.shape) > 10**5, lambda right, x, **o: right(np.nan_to_num(x), **o)),
        instance="catoni",
    ),
]
