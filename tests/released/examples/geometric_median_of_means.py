"""Minsker's geometric median of means, with mutants that show the check can fail.

The statement is Corollary 4.1 of Minsker, "Geometric median and robust estimation in Banach spaces" (2015).
Its constant comes about as follows. Each of k blocks has at least n/2k points, so by Chebyshev's inequality
its mean is further than r = √(20k·tr Σ/n) from the truth with probability at most 0.1. More than 7/18 of the
blocks are that far with probability at most exp(−k·PSI) ≤ δ. Otherwise their geometric median is within
(11/18)/√(2/9)·r, and k ≤ ln(1.4/δ)/PSI makes that at most 10.74·√(tr Σ·ln(1.4/δ)/n).
"""

import math

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms.baselines import geometric_median

n, delta, variance = sp.symbols("n delta variance")  # for rows, `variance` is tr Σ
PSI = 7 / 18 * math.log(7 / 18 / 0.1) + 11 / 18 * math.log(11 / 18 / 0.9)

OUTLIERS = rv.Finite([[0, 0], [1, 0], [0, 1]], [1 - 5e-6, 2.5e-6, 2.5e-6])
STUDENT = rv.Sampler(lambda rng, shape: rng.standard_t(3, (*shape, 5)), mean=np.zeros(5), variance=15)


def median_of_means(x: np.ndarray, delta: float) -> np.ndarray:
    k = math.floor(math.log(1 / delta) / PSI) + 1
    return geometric_median(np.array([block.mean(axis=0) for block in np.array_split(x, k)]))


@rv.high_probability(
    bound=11 * sp.sqrt(variance * sp.log(1.4 / delta) / n),
    assumptions={"two points a block": n >= 2 * (sp.floor(sp.log(1 / delta) / PSI) + 1)},
    subjects={"estimator": median_of_means},
    instances=[
        rv.Instance("rare-outliers", OUTLIERS, n=100, delta=1e-4),
        rv.Instance("student", STUDENT, n=200, delta=0.05),
    ],
)
def minsker(x: np.ndarray, estimator: rv.Subject, mean: np.ndarray, delta: float) -> float:
    """With probability 1 − δ, the estimate is within 11·√(tr Σ·ln(1.4/δ)/n) of the mean."""
    return float(np.linalg.norm(estimator(x, delta=delta) - mean))


mutants = [
    rv.Mutant("plain mean", claims=["minsker"], subjects={"estimator": lambda x: x.mean(axis=0)}),
    rv.Mutant("two blocks", claims=["minsker"], edit=(median_of_means, "split(x, k)", "split(x, 2)")),
]
