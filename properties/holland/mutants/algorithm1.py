"""Mistakes in SGD, the booster and Algorithm 1."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rvtheory.algorithms import (
    Ball,
    Box,
    Loss,
    Selection,
    boost,
    catoni,
    huber,
    partition,
    rv_sgd,
    schedule,
    sgd,
    step_size,
)
from rvtheory.properties.mutating import Wrong, given, instead, mutant, then

_mutant = partial(mutant, "holland")


def at_delta(options: dict[str, Any]) -> Any:
    """The validator, run at δ whatever level it is given."""
    return lambda x, *, sigma, delta: options["valid"](x, sigma=sigma, delta=options["delta"])


def scaled_gradient(factor: float, loss: Loss) -> Loss:
    return Loss(loss.value, lambda w, z: factor * loss.gradient(w, z))


def _overlapping(options: dict[str, Any]) -> Any:
    def booster(train: Any, holdout: Any, **more: Any) -> Any:
        return options["booster"](train, np.concatenate([train[..., -1:, :], holdout], axis=-2), **more)

    return booster


def _one_row_more(right: Wrong, z: Any, **options: Any) -> Any:
    w, needed = right(z, **options), 2 * (options["k"] or schedule(options["delta"])[0])
    if np.shape(z)[-2] == needed:
        raise ValueError(f"Algorithm 1 needs more than 2k = {needed} rows")
    return w


def _picks(choose: Any) -> Wrong:
    def chosen(right: Selection) -> Selection:
        index = choose(right.scores)
        w = np.take_along_axis(right.candidates, index[..., None, None], axis=-2)[..., 0, :]
        return replace(right, w=w, index=index)

    return then(chosen)


def _one_stream(options: dict[str, Any]) -> Any:
    seed, learn = np.random.default_rng(options["rng"]).integers(2**32), options["learn"]
    return lambda block, _: learn(block, np.random.default_rng(seed))


def _counts_the_start(right: Wrong, z: Any, **options: Any) -> Any:
    return right(z, **options) + options["average"] * options["w0"] / (options["passes"] * z.shape[-2])


def _jumping(right: Wrong, width: float) -> Loss:
    loss = right(width)

    def value(w: Any, z: Any) -> Any:
        r = np.vecdot(w, z[..., :-1]) - z[..., -1]
        return np.where(abs(r) <= width, r * r / 2, width * abs(r))

    return Loss(value, loss.gradient)


_FIRST, _WORST = _picks(lambda scores: 0 * scores.argmin(-1)), _picks(lambda scores: scores.argmax(-1))

ALGORITHM = [
    _mutant(
        "Algorithm 1 returns its start",
        "theorem1 theorem1.sharp theorem1.stalled procedure",
        subjects={"algorithm": lambda z, w0: w0},
    ),
    _mutant("the step is ten times too long", "theorem1 step-size", step_size, then(lambda step: 10 * step)),
    _mutant(
        "the step is tuned to n, not n/2k",
        "step-size algorithm1",
        step_size,
        lambda right, n, k, **sizes: right(2 * k * n, k, **sizes),
    ),
    _mutant("σ_G² for σ_G in the step", "step-size", step_size, given(sigma_g=lambda o: o["sigma_g"] ** 2)),
    _mutant("validation at δ, not δ₀", "algorithm1", rv_sgd, given(valid=at_delta)),
    _mutant("the halves overlap", "algorithm1", rv_sgd, given(booster=_overlapping)),
    _mutant("rv_sgd drops `average`", "algorithm1", rv_sgd, given(average=True)),
    _mutant("n = 2k is refused", "algorithm1.refusals", rv_sgd, _one_row_more),
]
BOOSTER = [
    _mutant("the booster picks candidate 0", "lemma2 lemma2.regret", boost, _FIRST),
    _mutant("the booster picks the worst score", "lemma2 lemma2.regret lemma2.selection", boost, _WORST),
    _mutant("Algorithm 1 picks candidate 0", "theorem1.stalled", boost, _FIRST),
    _mutant("Algorithm 1 picks the worst score", "theorem1.stalled", boost, _WORST),
    _mutant(
        "the booster validates on its training data",
        "lemma2.selection lemma2.validation",
        boost,
        lambda right, train, _, **options: right(train, train, **options),
        instance="memoriser",
    ),
    _mutant(
        "the blocks overlap",
        "partition lemma2.good-candidate",
        partition,
        then(lambda blocks: [slice(0, block.stop) for block in blocks]),
    ),
    _mutant(
        "the spare points are dropped",
        "partition",
        partition,
        lambda right, n, k: right(n - n % k, k),
    ),
    _mutant(
        "the sub-processes share one random stream",
        "workers lemma2 lemma2.good-candidate",
        boost,
        given(learn=_one_stream),
    ),
]
DESCENT = [
    _mutant("no projection", "sgd.feasible theorem1", sgd, given(domain=None)),
    _mutant("no averaging", "sgd.identity sgd.known", sgd, given(average=False)),
    _mutant("the last iterate is averaged", "sgd.identity sgd.recursion", sgd, given(average=True)),
    _mutant("the sum includes w₀", "sgd.known sgd.identity", sgd, _counts_the_start),
    _mutant(
        "the average is over one pass",
        "sgd.passes sgd.known",
        sgd,
        lambda right, z, **options: right(z, **options) * options["passes"],
    ),
    _mutant("SGD climbs", "sgd lemma2", sgd, given(loss=lambda o: scaled_gradient(-1, o["loss"]))),
    _mutant("SGD takes half steps", "sgd sgd.recursion", sgd, given(step=lambda o: o["step"] / 2)),
    _mutant("the passes ignore the seed", "sgd.passes", sgd, given(rng=0)),
    _mutant("Huber's loss has a jump", "sgd.losses", huber, _jumping),
    _mutant("a user's loss is tabled in reverse", "sgd.losses", Loss.table, then(lambda t: t[..., ::-1, :])),
]
DOMAINS = [
    _mutant("radius for diameter", "projection.diameter algorithm1", Ball.diameter, then(lambda d: d / 2)),
    _mutant(
        "a box's longest side for its diameter",
        "projection.diameter",
        Box.diameter,
        instead(lambda box, _: np.max(np.subtract(box.high, box.low))),
    ),
    _mutant(
        "a box's sides wrap around in small integers",
        "algorithm1.edges",
        Box.diameter,
        instead(lambda box, d: math.hypot(*np.broadcast_to(np.subtract(box.high, box.low), d))),
    ),
    _mutant(
        "the ball forgets its centre",
        "projection.laws projection.nearest",
        Ball.project,
        lambda right, ball, w: right(Ball(ball.radius), w),
    ),
    _mutant(
        "the box has no lower side",
        "projection.laws projection.nearest",
        Box.project,
        instead(lambda box, w: np.minimum(w, box.high)),
    ),
]


def _level_in_floats(right: Wrong, delta: float) -> tuple[int, float]:
    return right(delta)[0], delta / (2 * math.ceil(-math.log(delta)))


SCHEDULE = [
    _mutant(f"schedule: {name}", "arithmetic.schedule", schedule, wrong)
    for name, wrong in [
        ("k rounded down", then(lambda found: (found[0] - 1, found[1]))),
        ("k from δ, not δ₀", lambda right, delta: (math.ceil(-math.log(delta)), right(delta)[1])),
        ("δ₀ without its 2", then(lambda found: (found[0], 2 * found[1]))),
        ("⌈L⌉ in floats", _level_in_floats),
        ("k in floats", then(lambda found: (math.ceil(-math.log(found[1])), found[1]))),
    ]
]
BACKENDS = [
    _mutant(
        "the backends' scales differ by a millionth",
        "backend.catoni",
        catoni,
        given(sigma=lambda o: 1.000001 * o["sigma"]),
        profile="numba",
    ),
    _mutant(
        "the backends' steps differ by a millionth",
        "backend.rv-sgd",
        sgd,
        given(step=lambda o: 1.000001 * o["step"]),
        profile="numba",
    ),
]
