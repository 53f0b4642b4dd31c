"""Code that a proof does not cover, which the check of its premises must notice."""

from dataclasses import replace
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import glm

__all__: list[str] = []


def _keeps_the_point(right: Any, *args: Any, **given: Any) -> Any:
    fits = right(*args, **given)
    return replace(fits, without=np.broadcast_to(fits.w, fits.without.shape))


def _leaves_the_domain(right: Any, x: Any, domain: Any, p: Any) -> Any:
    return right(x, domain, p)[0], domain


MUTANTS = [
    rv.Mutant(
        "premise: the fit without a point keeps it",
        claims=["gonen.premises.fits"],
        wrap=(glm.leave_one_out, _keeps_the_point),
    ),
    rv.Mutant(
        "premise: W stays as the features move",
        claims=["gonen.premises.coordinates"],
        wrap=(glm.precondition, _leaves_the_domain),
    ),
]
