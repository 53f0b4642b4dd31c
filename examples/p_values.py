"""For libraries of tests: p-values that are valid, and control of the false discovery rate.

To check yours: --impl test=my_module:my_test, where my_test(first, second) returns a p-value; or
--impl adjust=my_module:my_adjustment, where my_adjustment(p_values) returns the adjusted ones.
"""

from typing import Any

import numpy as np
import sympy as sp
from scipy import stats

import rvtheory as rv

n, delta, q, nulls, m = sp.symbols("n delta q nulls m")


def _permuted(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> Any:
    def difference(a: np.ndarray, b: np.ndarray, axis: int) -> np.ndarray:
        return a.mean(axis) - b.mean(axis)

    options = {"n_resamples": 99, "alternative": "greater", "rng": rng}
    return stats.permutation_test((first, second), difference, vectorized=True, **options)


def scipy_permutation(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> float:
    return _permuted(first, second, rng).pvalue


def dropping_ties(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> float:
    """Counts only the permutations that beat the observed difference."""
    result = _permuted(first, second, rng)
    return (1 + np.sum(result.null_distribution > result.statistic)) / (1 + len(result.null_distribution))


@rv.high_probability(
    bound=-delta,
    strict=True,
    assumptions=[n >= 4],
    subjects={"test": scipy_permutation},
    instances=[rv.Instance("rare-events", stats.bernoulli(0.15), n=20, delta=0.2)],
    distribution_free=True,
)
def valid(x: np.ndarray, test: rv.Subject, rng: np.random.Generator) -> float:
    """If two samples have the same law, the p-value is δ or less with probability at most δ."""
    return -test(x[: len(x) // 2], x[len(x) // 2 :], rng=rng)


without_ties = valid.restate(name="valid.dropping-ties", subjects={"test": dropping_ties}, holds=False)


def benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    return stats.false_discovery_control(p, axis=-1)


def screened_first(p: np.ndarray) -> np.ndarray:
    """Drops the p-values above 1/2, and adjusts for the rest alone."""
    return benjamini_hochberg(p) * np.mean(p <= 0.5, axis=-1, keepdims=True) + (p > 0.5)


@rv.expectation(
    bound=q * nulls / m,
    within=(0, 1),
    margin=0.1,
    subjects={"adjust": rv.Subject(benjamini_hochberg, batched=True)},
    instances=rv.grid(m=20, nulls=[10, 20], shift=3.0, q=0.1),
    search={"shift": (0, 6), "q": (0.01, 0.5)},
    batched=True,
)
def fdr(rng: Any, trials: int, adjust: rv.Subject, m: int, nulls: int, shift: float, q: float) -> np.ndarray:
    """On independent tests, the expected share of discoveries that are false is at most q·nulls/m."""
    found = adjust.each(stats.norm.sf(rng.normal(shift * (np.arange(m) >= nulls), size=(trials, m)))) <= q
    return found[:, :nulls].sum(axis=1) / np.maximum(found.sum(axis=1), 1)


screened = fdr.restate(
    name="fdr.screened-first", subjects={"adjust": rv.Subject(screened_first, batched=True)}, holds=False
)
