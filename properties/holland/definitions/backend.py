"""The numba backend computes what the NumPy code does. Checked under `--backend numba`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Ball, catoni, rv_sgd
from rvtheory.properties.holland.roles import compiled_catoni, compiled_rv_sgd
from rvtheory.properties.settings import whole_sizes

SEEDS = st.integers(0, 2**32)
EPS = 2.0**-52


@rv.for_all(
    name="holland.backend.catoni",
    category="definition",
    source="Holland (2021), Algorithm 2",
    measures="difference, in roundings",
    bound=1,
    subjects={"compiled_valid": compiled_catoni},
    instances=[
        rv.Instance(
            "heavy-tails",
            only="numba",
            derive=whole_sizes,
            seed=SEEDS,
            n=st.integers(11, 3000),
            shift=st.sampled_from([0, 1, -1e9]),
            log_unit=st.just(0) | st.integers(-280, 280),
            log_sigma=st.integers(-12, 12),
        )
    ],
)
def agree_on_catoni(
    compiled_valid: Callable[..., Any], seed: int, n: int, shift: float, log_unit: int, log_sigma: int
) -> float:
    """The compiled Catoni estimate is NumPy's, to the rounding error of a sum of n terms."""
    x = 10.0**log_unit * (shift + np.random.default_rng(seed).standard_t(2, (3, n)))
    settings: dict[str, Any] = {"sigma": 10.0 ** (log_unit + log_sigma), "delta": 0.01}
    ours = catoni(x, **settings)
    rounding = EPS * (2 * np.abs(ours) + n * np.abs(x - ours[:, None]).mean(-1))
    return np.max(np.abs(compiled_valid(x, **settings) - ours) / rounding)


@rv.for_all(
    name="holland.backend.rv-sgd",
    category="definition",
    source="Holland (2021), Algorithm 1",
    measures="difference",
    bound=1e-10,  # the steps are non-expansive, so rounding adds up: at most 300 steps of 40 terms
    subjects={"compiled_algorithm": compiled_rv_sgd},
    instances=[
        rv.Instance(
            "least-squares",
            only="numba",
            derive=whole_sizes,
            seed=SEEDS,
            n=st.integers(60, 400),
            d=st.integers(1, 40),
            radius=st.sampled_from([0.3, 3, None]),
            k=st.integers(2, 7),
            passes=st.integers(1, 3),
            average=st.booleans(),
        )
    ],
)
def agree_on_rv_sgd(
    compiled_algorithm: Callable[..., Any],
    seed: int,
    n: int,
    d: int,
    radius: float | None,
    k: int,
    passes: int,
    average: bool,
) -> float:
    """The compiled Algorithm 1 returns NumPy's output from the same seed, up to rounding."""
    rng = np.random.default_rng(seed)
    z, centre = np.dstack([rng.uniform(-1, 1, (3, n, d)), rng.standard_t(3, (3, n))]), rng.normal(size=d)
    domain = None if radius is None else Ball(radius, centre)
    settings: dict[str, Any] = {"w0": centre, "loss": SQUARE, "domain": domain, "delta": 0.05, "sigma": 20}
    settings |= {"step": 1 / d, "k": k, "passes": passes, "average": average, "rng": seed}
    return np.abs(compiled_algorithm(z, **settings) - rv_sgd(z, **settings)).max()
