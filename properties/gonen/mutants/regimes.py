"""Mistakes that show only at some size, in some number type or layout, or after another call."""

from functools import partial
from typing import Any

import numpy as np

from rvtheory.algorithms import glm
from rvtheory.properties.gonen.mutants.stability import one_newton_step, projected_together, removals
from rvtheory.properties.mutating import Wrong, instead, mutant, when

_mutant = partial(mutant, "gonen.regimes")


def _cached_by_shape() -> Wrong:
    known: dict[tuple[int, ...], Any] = {}
    return lambda right, x: known.setdefault(x.shape, right(x)).copy()


def _gram_in_own_type(x: Any, *, delta: float) -> Any:
    x = np.asarray(x)
    return x.T @ x / len(x) + delta * (np.eye(x.shape[1]) - np.linalg.pinv(x * 1.0) @ x)


MUTANTS = [
    _mutant(
        "one Newton step for a removal when n > 2000",
        "definitions",
        glm.leave_one_out,
        when(lambda x, y, **_: len(y) > 2000, removals(one_newton_step)),
        instance="leave_one_out, logistic loss, no domain",
    ),
    _mutant(
        "a triangular map is taken for a diagonal one",
        "special-values",
        glm.transform,
        lambda right, x, domain, t: right(x, domain, t if np.tril(t, -1).any() else np.diag(np.diag(t))),
        instance="transform",
    ),
    _mutant(
        "a batch of runs shares one projection",
        "batches",
        glm.sgd,
        projected_together,
        instance="sgd, logistic loss, an ellipsoid",
    ),
    _mutant(
        "the covariance wraps around in small integers",
        "number-types",
        glm.optimal_preconditioner,
        instead(_gram_in_own_type),
        instance="optimal_preconditioner",
    ),
    _mutant(
        "the data is read in the order of memory",
        "layouts",
        glm.leverages,
        lambda right, x: right(np.ravel(x, order="K").reshape(x.shape)),
        instance="leverages",
    ),
    _mutant(
        "leverages are cached by the data's shape",
        "call-order",
        glm.leverages,
        _cached_by_shape(),
        instance="leverages",
    ),
    _mutant(
        "a long table's NaN is read as 0",
        "refusals",
        glm.rank,
        when(lambda x: len(x) > 10**5, lambda right, x: right(np.nan_to_num(x))),
        instance="rank",
    ),
]
