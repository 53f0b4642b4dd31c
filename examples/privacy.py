"""For libraries of differential privacy: nobody can tell two neighbouring data sets apart too well.

Under ε-differential privacy, any guess at which of the two was used, each being as likely, is right with
probability at most e^ε/(1 + e^ε). The guess here compares the release with a cut, which --search varies.
Other guesses and other neighbours are not covered, so this can refute a mechanism but not certify one.

To check yours: --impl release=my_module:my_sum, where my_sum(data, bounds, epsilon, rng) returns a number.
"""

from typing import Any

import numpy as np
import sympy as sp
from scipy import stats

import rvtheory as rv

epsilon = sp.Symbol("epsilon", positive=True)
Bounds = tuple[float, float]


def laplace_sum(data: np.ndarray, bounds: Bounds, epsilon: float, rng: np.random.Generator) -> np.ndarray:
    """Replacing one record moves the clipped sum by at most the width of the bounds."""
    total = np.clip(data, *bounds).sum(axis=-1)
    return stats.laplace.rvs(total, (bounds[1] - bounds[0]) / epsilon, random_state=rng)


def wrong_sensitivity(
    data: np.ndarray, bounds: Bounds, epsilon: float, rng: np.random.Generator
) -> np.ndarray:
    """Its noise is enough to hide a record that is added or removed, but not one that is replaced."""
    total = np.clip(data, *bounds).sum(axis=-1)
    return stats.laplace.rvs(total, np.abs(bounds).max() / epsilon, random_state=rng)


@rv.high_probability(
    bound=0,
    probability=1 / (1 + sp.exp(-epsilon)),
    subjects={"release": rv.Subject(laplace_sum, batched=True)},
    instances=rv.grid(epsilon=[0.5, 1.0, 2.0], cut=0.0),
    search={"epsilon": (0.05, 5), "cut": (-10, 10)},
    batched=True,
)
def private(rng: Any, trials: int, release: rv.Subject, epsilon: float, cut: float) -> np.ndarray:
    """Whether the last record is −5 or 5 is guessed with probability at most e^ε/(1 + e^ε)."""
    secret = rng.choice([-5.0, 5.0], trials)
    data = np.column_stack([np.zeros((trials, 9)), secret])
    return secret * (release.each(data, bounds=(-1, 1), epsilon=epsilon, rng=rng) - cut)


half_the_noise = private.restate(
    name="private.wrong-sensitivity",
    subjects={"release": rv.Subject(wrong_sensitivity, batched=True)},
    holds=False,
)
