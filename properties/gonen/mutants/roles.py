"""Known mistakes in the role `learner`. A run with `--impl` names those that it would have let through."""

from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import glm


def _standardised_ridge(x: Any, y: Any) -> Any:
    """It does not mind the columns' units, but minds how they are mixed."""
    unit = x.std(axis=0)
    return glm.ridge(x / unit, y) / unit


_ALL = ["gonen.invariance", "gonen.invariance.predictions", "gonen.erm.learner"]
MISTAKES = [
    rv.Mutant(f"learner: {name}", subjects={"learner": learner}, claims=claims)
    for name, learner, claims in [
        ("a ridge penalty on standardised columns", _standardised_ridge, _ALL),
        ("drops small singular values", lambda x, y: np.linalg.pinv(x, rtol=0.1) @ y, _ALL[:2]),
        ("shrinks its weights by a tenth", lambda x, y: 0.9 * glm.erm(x, y), _ALL[2:]),
    ]
]
