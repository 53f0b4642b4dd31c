"""Code that a proof does not cover, which the check of its premises must notice."""

from dataclasses import replace
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import boost, catoni, m_estimate, rv_sgd, sgd
from rvtheory.properties.mutating import given, mutant

__all__: list[str] = []


def _mutant(name: str, premise: str, function: Any, wrong: Any) -> rv.Mutant:
    return mutant("holland.premises", f"premise: {name}", premise, function, wrong)


def _worst(right: Any, *args: Any, **options: Any) -> Any:
    chosen = right(*args, **options)
    return replace(chosen, w=chosen.candidates[..., np.argmax(chosen.scores), :])


def _without_the_root_of_n(right: Any, x: Any, *, sigma: Any, psi: str, **_: Any) -> Any:
    return m_estimate(x, scale=sigma, psi=psi)


MUTANTS = [
    _mutant("a step is not projected", "descent", sgd, given(domain=None)),
    _mutant("a step is a tenth too long", "descent", sgd, given(step=lambda own: 1.1 * own["step"])),
    _mutant("the output is the last iterate", "descent", sgd, given(average=False)),
    _mutant("each row is used twice", "descent", sgd, given(passes=2)),
    _mutant("the worst score wins", "selection", boost, _worst),
    _mutant(
        "scores come from training rows", "selection", boost, lambda right, a, _, **own: right(a, a, **own)
    ),
    _mutant("validation is at another level", "split", rv_sgd, given(delta=lambda own: 1.01 * own["delta"])),
    _mutant("the step ignores the noise", "split", rv_sgd, given(sigma_g=0.0)),
    _mutant("the scale lacks √(n/2ℓ)", "envelope", catoni, _without_the_root_of_n),
    _mutant("every ψ is the widest", "root", catoni, given(psi="widest")),
]
