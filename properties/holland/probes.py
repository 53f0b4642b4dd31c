"""Least-squares samples built so that a black box's output shows how it was reached.

They use only what goes in and what comes out, so they serve for code that ignores `loss`, is compiled, or
runs in other processes. None assumes where the code puts a row, or in which order it takes them.
"""

import math
from functools import partial
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Ball, Box
from rvtheory.properties.holland.roles import output

START = 0.25
WIDE = Ball(40)
# True of `unit_rows` on WIDE, with room to spare.
UNIT_CONSTANTS: dict[str, Any] = {"sigma": 1000.0, "smoothness": 1.5, "sigma_g": 60.0}


def unit_rows(n: int, label: float = 1) -> tuple[Any, Any]:
    """A sample and a start. Row i moves coordinate i alone, and no row moves the last one from START."""
    return np.column_stack([np.eye(n, n + 1), np.full(n, label)]), np.append(np.zeros(n), START)


def on_unit_rows(algorithm: rv.Subject, n: int, delta: float, rng: Any) -> Any:
    z, w0 = unit_rows(n)
    return output(algorithm, z, w0=w0, loss=SQUARE, domain=WIDE, delta=delta, rng=rng, **UNIT_CONSTANTS)


def trained_on(w: Any) -> list[int]:
    """The rows that moved w, when each has a coordinate of its own and the last belongs to none."""
    sizes = np.abs(w[:-1])
    return np.flatnonzero(sizes > 1e-9 * sizes.max()).tolist()


def with_bad_rows(
    algorithm: rv.Subject,
    places: Any,
    *,
    n: int,
    delta: float,
    sigma: float,
    feature: float,
    rng: Any,
    bad: tuple[float, float] = (1, 1),
) -> Any:
    """The output, a number, on one sample for each row of `places`, which has the bad row there.

    Every other row is (feature, nearly 0), and leaves SGD at its start, 0. A bad row throws it to 1, the
    end of W. So a candidate is near 0 unless it was trained on a bad row, and one at w loses
    (feature·w)²/2 on every good row.
    """
    z = np.stack([np.full((len(places), n), feature), rng.uniform(-1e-5, 1e-5, (len(places), n))], axis=-1)
    z[np.arange(len(places))[:, None], places] = bad
    known: dict[str, Any] = {"w0": np.zeros(1), "domain": Box(-1 / 64, 1), "smoothness": 0.5, "sigma_g": 0.01}
    return output(algorithm, z, loss=SQUARE, delta=delta, sigma=sigma, rng=rng, **known)[:, 0]


def spoilt_choice(algorithm: rv.Subject, n: int, delta: float, rng: Any) -> str | None:
    """How the code prefers a candidate that is plainly worse on every held-out row, if it does.

    One bad row is put in each place, twice. The places at which it reaches the output show the code's rule.
    """

    def passes(count: int) -> Any:
        places = np.arange(count * n)[:, None] % n
        w = with_bad_rows(algorithm, places, n=n, delta=delta, sigma=1e-4, feature=0.25, rng=rng)
        return w.reshape(count, n) >= 0.3  # there the loss on a good row is 28σ, and 2b is under 4σ

    if not (spoilt := passes(2)).any():
        return None
    if (spoilt[0] != spoilt[1]).any():  # the code shuffles, so its rule shows only in a share
        spoilt = np.vstack([spoilt, passes(6)])
    rows = np.flatnonzero(spoilt[0]) + 1
    # Half of the rows are trained on, and all but a block's last few spoil its average. A blind choice
    # among two or more candidates meets at most half of those.
    if spoilt.mean() > 0.3:
        return "it returns the worst candidate: the one that a bad row spoils, whichever that is"
    if len(rows) > 1 and (spoilt[0] == spoilt[1]).all() and rows[-1] - rows[0] < len(rows):
        which = "the first candidate" if rows[0] == 1 else "a fixed candidate"
        return (
            f"it returns {which} whatever the scores: even when it is spoilt, by a bad row among rows "
            f"{rows[0]} to {rows[-1]} of {n}"
        )
    return (
        f"it does not go by the scores: in {spoilt.sum()} of {spoilt.size} runs with one bad row, it "
        "returned the candidate that this row had spoilt"
    )


def flattered_choice(algorithm: rv.Subject, n: int, delta: float, rng: Any) -> str | None:
    """How a candidate gains from its loss on a row that it was trained on, if it does.

    The good rows count for little, and σ is large enough for a robust validator to heed the bad one.
    """
    sizes: dict[str, Any] = {"n": n, "delta": delta, "sigma": 0.5, "feature": math.sqrt(0.1 / n)}
    run = partial(with_bad_rows, algorithm, np.arange(n)[:, None], **sizes, rng=rng)
    # Cross-validation takes that candidate too, because only the others are scored on the bad row. But it
    # does so even where the step overshoots, so that the candidate does worst of all on its own row.
    if (w := run()).max() < 0.3 or run(bad=(10, 1)).max() >= 0.3:
        return None
    return (
        f"it returned a candidate that does better than the others only on row {w.argmax() + 1} of {n}, "
        "which that candidate was trained on"
    )
