"""scipy.stats.trim_mean, as it is, held to Holland's bound (3).

Cutting a fixed tenth from each end is harmless on a symmetric law. On a skewed one it leaves a bias that does
not shrink with n, while the bound does. scipy promises no such bound: this is a limit of the method.
"""

from functools import partial
from typing import Any

from scipy import stats

import rvtheory as rv

# Catoni's constant, and his condition n ≥ 4 ln(2/δ).
CATONI: dict[str, Any] = {"c": 2, "n_factor": 4, "n_offset": 2}

trimmed = rv.claims("holland.bound3")[0].restate(
    name="trim-mean",
    note="",
    subjects={"valid": rv.Subject(partial(stats.trim_mean, proportiontocut=0.1), ignores_order=True)},
    instances=[
        rv.Instance("symmetric", stats.t(3), n=1000, delta=0.05, **CATONI),
        rv.Instance("skewed", stats.bernoulli(0.05), n=1000, delta=0.05, **CATONI),
    ],
    holds=False,
)
