"""Known mistakes in each role. A run with `--impl` names those that its checks would have let through.

So each lists every claim that catches it, and no other. `tests/holland/test_worth.py` checks the lists.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import Selection, boost, catoni, rv_sgd, sgd

Change = Callable[..., Any]


def _picks(rule: Callable[[Any], Any]) -> Change:
    def change(**given: Any) -> Selection:
        right = boost(**given)
        index = rule(right.scores)
        w = np.take_along_axis(right.candidates, index[..., None, None], axis=-2)[..., 0, :]
        return Selection(w, index, right.candidates, right.scores)

    return change


def _half_the_rows(train: Any, k: int, **given: Any) -> Selection:
    return boost(train[..., : max(k, train.shape[-2] // 2), :], k=k, **given)


def _booster(change: Change) -> Callable[..., Selection]:
    def booster(
        train: Any, holdout: Any, *, learn: Any, losses: Any, valid: Any, k: int, rng: Any, **_: Any
    ) -> Any:
        return change(train=train, holdout=holdout, learn=learn, losses=losses, valid=valid, k=k, rng=rng)

    return booster


def _sgd(change: Change) -> Callable[..., Any]:
    def learner(z: Any, *, w0: Any, loss: Any, domain: Any, step: float, rng: Any = None, **_: Any) -> Any:
        return change(z=z, w0=w0, loss=loss, domain=domain, step=step, rng=rng)

    return learner


def _at_another_level(x: Any, *, sigma: float, delta: float) -> Any:
    return catoni(x, sigma=sigma, delta=min(6 * delta, 0.5))


def _mistake(role: str, name: str, function: Callable[..., Any], claims: str) -> rv.Mutant:
    ids = [f"holland.{claim}" for claim in claims.split()]
    return rv.Mutant(f"{role}: {name}", subjects={role: rv.Subject(function, batched=True)}, claims=ids)


_CHOICE = (
    "lemma2 lemma2.regret lemma2.selection premises.selection theorem1.stalled",
    "premises.choice premises.split theorem1.stalled",
)
_SCORES = "lemma2.selection lemma2.validation"
# name: (the mistake, the guarantees that catch it in the role `boost`, and those in the role `algorithm`).
# The role's definition catches every one.
_BOOSTERS: dict[str, tuple[Change, str, str]] = {
    "picks the worst score": (_picks(partial(np.argmax, axis=-1)), *_CHOICE),
    "picks the first candidate": (_picks(lambda scores: np.zeros(scores.shape[:-1], int)), *_CHOICE),
    "has one block": (
        lambda k, **given: boost(**given, k=1),
        "lemma2 lemma2.blocks lemma2.good-candidate lemma2.regret premises.selection",
        "premises.blocks premises.split",
    ),
    "validates by the mean": (
        lambda valid, **given: boost(**given, valid=lambda x: x.mean(axis=-1)),
        _SCORES,
        "premises.validator",
    ),
    "validates on its training data": (
        lambda **given: boost(**given | {"holdout": given["train"]}),
        f"{_SCORES} premises.selection",
        "premises.held-out premises.split",
    ),
    "drops half its rows": (
        _half_the_rows,
        "lemma2.blocks premises.selection",
        "premises.blocks premises.split",
    ),
}
_VALUES = "sgd.identity sgd.known"
# The same for the role `sgd`.
_LEARNERS: dict[str, tuple[Change, str, str]] = {
    "returns the last iterate": (partial(sgd, average=False), _VALUES, ""),
    "takes half steps": (lambda step, **given: sgd(step=step / 2, **given), f"sgd {_VALUES}", ""),
    "skips every other row": (
        lambda z, **given: sgd(z[..., ::2, :], **given),
        f"sgd {_VALUES}",
        "premises.blocks",
    ),
    "projects only its output": (lambda domain, **given: domain.project(sgd(domain=None, **given)), "", ""),
}

MISTAKES = [
    _mistake("valid", "runs at 6δ", _at_another_level, "algorithm2 premises.envelope"),
    _mistake("algorithm", "validates at δ, not δ₀", partial(rv_sgd, valid=_at_another_level), "procedure"),
]
for name, (change, alone, within) in _BOOSTERS.items():
    MISTAKES += [
        _mistake("boost", name, _booster(change), f"boost {alone}"),
        _mistake("algorithm", name, partial(rv_sgd, booster=_booster(change)), f"procedure {within}"),
    ]
for name, (change, alone, within) in _LEARNERS.items():
    MISTAKES += [
        _mistake("sgd", name, _sgd(change), f"sgd.steps sgd.recursion premises.descent {alone}"),
        _mistake("algorithm", name, partial(rv_sgd, learner=_sgd(change)), f"procedure {within}"),
    ]
