"""What the claims about the baselines share: the methods, small problems, and a loss that counts."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from rvtheory.algorithms import SQUARE, Ball, Loss, baselines

METHODS = {
    "ERM-GD": baselines.erm_gd,
    "RGD-M": baselines.rgd_m,
    "RGD-MoM": baselines.rgd_mom,
    "RGD-Lec": baselines.rgd_lec,
    "SGD": baselines.sgd,
    "SGD-Ave": baselines.sgd_ave,
    "Clipped-SGD": baselines.clipped_sgd,
    "RV-SGD": baselines.rv_sgd,
    "RV-SGDAve": baselines.rv_sgd_ave,
    "RV-SGD-CV": baselines.rv_sgd_cv,
    "RV-SGDAve-CV": baselines.rv_sgd_ave_cv,
    "Median-SGDAve": baselines.median_sgd_ave,
    "Ball-SGDAve": baselines.ball_sgd_ave,
}

SEEDS = st.integers(0, 2**32 - 1)


class Meter(Loss):
    """A loss that counts its evaluations: one for each pair of a parameter and a row."""

    loss: Loss
    counts: dict[str, int]

    def __init__(self, loss: Loss) -> None:
        def value(w: Any, z: Any) -> Any:
            return self._counted("values", loss.value(w, z), w, z)

        def gradient(w: Any, z: Any) -> Any:
            return self._counted("gradients", loss.gradient(w, z), w, z)

        super().__init__(value, gradient)
        vars(self).update(loss=loss, counts={"values": 0, "gradients": 0, "numbers": 0})

    def table(self, w: Any, z: Any) -> Any:
        return self._counted("values", self.loss.table(w, z), w[..., :, None, :], z[..., None, :, :])

    def _counted(self, kind: str, answer: Any, w: Any, z: Any) -> Any:
        pairs = math.prod(np.broadcast_shapes(w.shape[:-1], z.shape[:-1]))
        self.counts[kind] += pairs
        self.counts["numbers"] += pairs * w.shape[-1]
        return answer


def problem(seed: int, n: int, batch: tuple[int, ...] = ()) -> tuple[Any, dict[str, Any]]:
    """A regression sample with wild labels, and keywords under which steps often meet the boundary."""
    rng = np.random.default_rng(seed)
    d = int(rng.integers(2, 4))
    z = rng.normal(size=(*batch, n, d + 1))
    z[..., -1] = 2 * z[..., 0] + 3 * rng.standard_t(2, size=(*batch, n))
    options = {
        "w0": rng.uniform(-0.5, 0.5, size=(*batch, d)),
        "loss": SQUARE,
        "domain": Ball(1.5, 0.25),
        "delta": rng.uniform(0.05, 0.3),
        "sigma": rng.uniform(2, 6),
        "smoothness": rng.uniform(2, 4),
        "sigma_g": rng.uniform(0.5, 2),
        "valid": quantile,
    }
    return z, options


def quantile(x: Any, *, sigma: float, delta: float) -> Any:
    """A validator for tiny samples, whose choice changes with both of its keywords."""
    return np.sort(x, axis=-1)[..., int(sigma * delta * x.shape[-1])]
