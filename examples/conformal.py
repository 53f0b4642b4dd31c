"""For libraries of conformal prediction: marginal coverage, which is tight by design.

To check yours: --impl threshold=my_module:my_threshold, where my_threshold(scores, delta) returns a number.
"""

import math

import numpy as np
import sympy as sp
from scipy import stats

import rvtheory as rv


def conformal_quantile(scores: np.ndarray, delta: float) -> np.ndarray:
    """The ⌈(n + 1)(1 − δ)⌉-th smallest score, or infinity if there are too few."""
    rank = math.ceil((scores.shape[-1] + 1) * (1 - delta))
    padded = np.concatenate([scores, np.full_like(scores[..., :1], np.inf)], axis=-1)
    return np.partition(padded, rank - 1, axis=-1)[..., rank - 1]


def plain_quantile(scores: np.ndarray, delta: float) -> np.ndarray:
    return np.quantile(scores, 1 - delta, axis=-1, method="inverted_cdf")


@rv.high_probability(
    bound=0,
    margin=0.05,
    assumptions=[sp.Symbol("n") >= 2],
    subjects={"threshold": rv.Subject(conformal_quantile, batched=True)},
    instances=rv.grid(stats.expon(), n=[20, 100, 101], delta=0.1),
    distribution_free=True,
    batched=True,
)
def conformal(x: np.ndarray, threshold: rv.Subject, delta: float) -> np.ndarray:
    """Of n scores, the last is above the threshold that the others give with probability at most δ."""
    return 1.0 * (x[:, -1] > threshold.each(x[:, :-1], delta=delta))


# With 20 and 100 scores to calibrate on, it misses with probability 3/21 and 11/101.
without_correction = conformal.restate(
    name="conformal.without-n-plus-1",
    subjects={"threshold": rv.Subject(plain_quantile, batched=True)},
    instances=rv.grid(stats.expon(), n=[21, 101], delta=0.1),
    holds=False,
)
