"""What the proof of the SGD bound assumes of the code, evaluated at every step of its runs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Ball, Box, Loss
from rvtheory.properties.holland.roles import SGD, fit

__all__: list[str] = []

ROOM = 1e-5  # all quantities here are of order 1, and the subject may compute in single precision


def projection(
    dot: Callable[[Any, Any], Any], w: Any, following: Any, gradient: Any, eta: Any, v: Any
) -> Any:
    """It is ≥ 0 for every v in W just when `following` is the projection of w − gradient/η."""
    return dot(gradient + eta * (following - w), v - following)


def _observe(sgd: rv.Subject, z: Any, **options: Any) -> tuple[Any, Any]:
    """The rows in the order of their use, and the iterates w₀, …, w_b whose average was returned."""
    points: list[Any] = []
    rows: list[Any] = []

    def gradient(w: Any, row: Any) -> Any:
        points.extend(np.array(w, dtype=float).reshape(-1, z.shape[1] - 1))
        rows.extend(np.array(row, dtype=float).reshape(-1, z.shape[1]))
        return SQUARE.gradient(w, row)

    average = fit(sgd, z, loss=Loss(SQUARE.value, gradient), **options)
    if len(points) == len(rows) == len(z):
        used = [np.abs(z - row).sum(axis=1).argmin() for row in rows]
        for t, row in enumerate(used):
            assert row not in used[:t], f"a fresh row for each step: step {t + 1} uses row {row + 1} again"
        return z[used], np.array([*points, len(z) * average - sum(points[1:])])
    # The code does not ask for one gradient a step. On equal rows their order cannot matter, and the
    # iterates are the differences of the sums over each prefix.
    same = np.tile(z[0], (len(z), 1))
    sums = [t * fit(sgd, same[:t].copy(), loss=SQUARE, **options) for t in range(1, len(z) + 1)]
    return same, np.array([options["w0"], *np.diff(sums, axis=0, prepend=0)])


_RUNS: dict[str, Any] = {
    "seed": st.integers(0, 2**32 - 1),
    "rows": st.sampled_from([12, 1, 2, 5, 40]),
    "d": st.integers(1, 4),
    "step": st.sampled_from([0.3, 0.05, 1.0]),
}


@rv.for_all(
    name="holland.premises.descent",
    source="Holland (2021), eq. (4), as the proof of the SGD bound uses it",
    note="The order of the rows and the start are free. The last iterate is inferred from the average.",
    subjects={"sgd": SGD},
    instances=[
        rv.Instance("ball", domain=Ball(0.6), **_RUNS),
        rv.Instance("box", domain=Box(-0.3, 0.5), **_RUNS),
    ],
    examples=15,
)
def descent(sgd: rv.Subject, domain: Any, seed: int, rows: int, d: int, step: float) -> None:
    """Each step takes a fresh row and meets the projection inequality, and the output is the average."""
    rng = np.random.default_rng(seed)
    w0, z = domain.project(rng.uniform(-1, 1, d)), rng.uniform(-1, 1, (rows, d + 1)) * [*[1] * d, 3]
    z, w = _observe(sgd, z, w0=w0, domain=domain, step=step, rng=rng)
    for t in range(rows):
        gradient = SQUARE.gradient(w[t], z[t])
        room, where = ROOM, f"at step {t + 1} of {rows}"
        if t + 1 == rows:
            room, where = ROOM * rows, f"{where}, or else the output is not the average of w₁, …, w_b"
        outside = np.abs(domain.project(w[t + 1]) - w[t + 1]).max()
        assert outside <= room, f"each iterate lies in W: broken by {outside:.3g} {where}"
        # If any v in W breaks the inequality, the true projection does.
        slack = step * projection(
            np.dot, w[t], w[t + 1], gradient, 1 / step, domain.project(w[t] - step * gradient)
        )
        assert slack >= -room, f"the projection inequality: broken by {-slack:.3g} {where}"
