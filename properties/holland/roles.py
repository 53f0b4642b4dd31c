"""The seats in Algorithm 1, and how a replacement that takes one sample at a time fills them."""

from dataclasses import fields
from functools import partial, wraps
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import Selection, boost, catoni, rv_sgd, sgd
from rvtheory.properties.signatures import parameters


def compiled() -> Any:
    """`rvtheory.algorithms.fast`, loaded on first use since numba is slow to import."""
    try:
        from rvtheory.algorithms import fast
    except ImportError as error:
        raise rv.UsageError(str(error)) from None
    return fast


def compiled_catoni(x: Any, *, sigma: float, delta: float) -> Any:
    return compiled().catoni(x, sigma=sigma, delta=delta)


@wraps(rv_sgd, assigned=())  # a subject is given the keywords that its signature names
def compiled_rv_sgd(z: Any, **options: Any) -> Any:
    return compiled().rv_sgd(z, **options)


ALGORITHM = rv.Subject(rv_sgd, batched=True, fast=compiled_rv_sgd)
VALID = rv.Subject(catoni, batched=True, ignores_order=True, fast=compiled_catoni)
SGD = rv.Subject(sgd, batched=True)
BOOST = rv.Subject(boost, batched=True)
ROLES = {"valid": VALID, "sgd": SGD, "boost": BOOST}
# For a loss without noise. An instance that fixes it is left out when `valid` is replaced.
EXACT = rv.Subject(lambda x: x[..., 0], batched=True)
PARTS = [part.name for part in fields(Selection)]


def batched(subject: rv.Subject) -> bool:
    return subject.batched or getattr(subject.function, "batched", False) is True


def decides(subject: rv.Subject, keyword: str) -> bool:
    """Whether a replacement has its own default here. To pass ours would mend the very code under test."""
    parameter = parameters(subject).get(keyword) if subject.replaced else None
    return parameter is not None and parameter.default is not parameter.empty


def score(valid: rv.Subject, losses: Any, **options: Any) -> Any:
    """A validator's estimates, (...), from losses (..., n)."""
    losses = np.asarray(losses)
    scores = np.asarray(valid.each(losses, **options))
    if scores.size != losses[..., 0].size:
        raise rv.UsageError("a validator must return one number for a sample")
    return scores.reshape(losses.shape[:-1])


def fit(learner: rv.Subject, z: Any, /, *, w0: Any, **options: Any) -> Any:
    """A learner's output, (..., d), on samples z, (..., n, p). Each call has its own copy of w0."""
    z = np.asarray(z)
    if z.ndim > 2 and not batched(learner):
        return np.array([fit(learner, sample, w0=w0, **options) for sample in z])
    options = {k: v for k, v in options.items() if not (k in ("average", "passes") and decides(learner, k))}
    w = np.asarray(learner.each(z, ndim=2, w0=w0.copy(), **options))
    if w.shape != (shape := (*z.shape[:-2], w0.shape[-1])):
        raise rv.UsageError(f"the learner returned shape {w.shape}, not {shape}; return a vector like w0")
    return w


def select(booster: rv.Subject, train: Any, holdout: Any, *, rng: Any, **options: Any) -> Selection:
    """A booster's selection on each pair of samples, (..., n, p). `rng` may be a seed."""
    if train.ndim > 2 and not batched(booster):
        each = [
            select(booster, a.copy(), b.copy(), rng=rng, **options)
            for a, b in zip(train, holdout, strict=True)
        ]
        return Selection(*(np.array([getattr(one, part) for one in each]) for part in PARTS))
    answer = booster(train, holdout, rng=np.random.default_rng(rng), **options)
    if not all(hasattr(answer, part) for part in PARTS):
        raise rv.UsageError(
            f"boost returned a {type(answer).__name__}; return algorithms.Selection({', '.join(PARTS)})"
        )
    chosen = Selection(*(np.asarray(getattr(answer, part)) for part in PARTS))
    if np.shape(chosen.scores) != np.shape(chosen.candidates)[:-1]:
        raise rv.UsageError(
            f"boost returned scores of shape {np.shape(chosen.scores)} for candidates of shape "
            f"{np.shape(chosen.candidates)}; give losses() the k candidates stacked, for one score each"
        )
    return chosen


def output(
    algorithm: rv.Subject,
    z: Any,
    *,
    w0: Any,
    rng: Any,
    valid: rv.Subject = VALID,
    sgd: rv.Subject = SGD,
    boost: rv.Subject = BOOST,
    **options: Any,
) -> Any:
    """An algorithm's output on samples z, with the other three roles in the seats that it has for them."""

    def learner(block: Any, **settings: Any) -> Any:
        return fit(sgd, block, **settings | {"w0": w0})

    seats = {
        "valid": (valid, partial(score, valid, rng=rng)),
        # Given our own sgd itself, rv_sgd trains all k blocks in one batch.
        "learner": (sgd, learner if sgd.replaced or boost.replaced else sgd.function),
        "booster": (boost, partial(select, boost)),
    }
    for seat, (role, function) in seats.items():
        if role.replaced or not decides(algorithm, seat):
            options[seat] = function
    return fit(algorithm, z, w0=w0, rng=rng, **options)
