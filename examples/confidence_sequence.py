"""For libraries of sequential tests: intervals that hold at every time at once. Needs statsmodels.

To check yours: --impl sequence=my_module:my_sequence, where my_sequence(x, delta) returns the lower ends
and the upper ends, one for each time.
"""

import numpy as np
import sympy as sp
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import rvtheory as rv

low, high = sp.symbols("low high")


def normal_mixture(x: np.ndarray, delta: float) -> np.ndarray:
    """Robbins's mixture. A sum of t values in [0, 1] is sub-Gaussian with variance t/4; ρ = 5 tunes it."""
    t = np.arange(1, x.shape[-1] + 1)
    radius = np.sqrt((t / 4 + 5) * np.log((t / 4 + 5) / (5 * delta**2))) / t
    return np.cumsum(x, axis=-1)[..., None, :] / t + [-radius, radius]


def peeking(x: np.ndarray, delta: float) -> np.ndarray:
    """An interval that is exact at any one time, looked at after every observation."""
    ends = proportion_confint(np.cumsum(x, axis=-1), np.arange(1, x.shape[-1] + 1), delta, method="beta")
    return np.stack(ends, axis=-2)


@rv.high_probability(
    bound=0,
    assumptions=[low >= 0, high <= 1],
    subjects={"sequence": rv.Subject(normal_mixture, batched=True)},
    instances=[rv.Instance("fair-coin", stats.bernoulli(0.5), n=300, delta=0.05)],
    batched=True,
)
def anytime(x: np.ndarray, sequence: rv.Subject, mean: float, delta: float) -> np.ndarray:
    """With probability 1 − δ, the interval holds the mean at every time up to n."""
    ends = sequence.each(x, delta=delta)
    return np.maximum(ends[:, 0] - mean, mean - ends[:, 1]).max(axis=1)


fixed_n = anytime.restate(
    name="anytime.peeking", subjects={"sequence": rv.Subject(peeking, batched=True)}, holds=False
)
