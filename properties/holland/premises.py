"""What the proof of Theorem 1 needs of a whole algorithm, checked on its outputs alone.

The premises are about code that returns one of several candidates. Code whose output is built from more
than half of the rows is another kind of algorithm: they do not apply, and only the bound is asked of it.
"""

import math
from functools import partial
from typing import Any

import hypothesis
import numpy as np

import rvtheory as rv
from rvtheory.algorithms import schedule
from rvtheory.properties.holland import probes
from rvtheory.properties.holland.roles import ALGORITHM

premise = partial(
    rv.for_all,
    category="law",
    source="Holland (2021), proof of Theorem 1",
    subjects={"algorithm": ALGORITHM},
    examples=1,
)
_ONLY = "applies only to code that returns a candidate trained on at most half of the rows"
_ONE_BAD_ROW = (56, 0.05)  # n and δ


def _instance(name: str, rows: int, level: float) -> list[rv.Instance]:
    """The sizes are part of the design, so `--set` does not reach them."""
    return [rv.Instance(name, derive=lambda: {"n": rows, "delta": level}, note=_ONLY)]


def _block_size(algorithm: rv.Subject, n: int, delta: float, rng: Any) -> int:
    try:
        size = len(probes.trained_on(probes.on_unit_rows(algorithm, n, delta, rng)))
    except rv.Violation:  # as a solver may, with more features than rows
        size = 0
    hypothesis.assume(0 < size <= n / 2)
    return size


def _assume_readable(algorithm: rv.Subject, n: int, delta: float, rng: Any) -> None:
    """It has several candidates to pick from, and without a bad row they stay at the start."""
    hypothesis.assume(_block_size(algorithm, n, delta, rng) <= n / 3)
    nowhere = np.zeros((4, 0), dtype=int)
    w = probes.with_bad_rows(algorithm, nowhere, n=n, delta=delta, sigma=0.5, feature=0.01, rng=rng)
    hypothesis.assume(np.abs(w).max() < 1e-3)


@premise(name="holland.premises.blocks", instances=_instance("unit-rows", 240, 1e-3))
def long_and_many(algorithm: rv.Subject, n: int, delta: float, rng: Any) -> None:
    """Blocks are long enough for e·ε to be within the bound, and many enough for one candidate to be good."""
    size, k = _block_size(algorithm, n, delta, rng), schedule(delta)[0]
    # ε has a term in 1/m and one in 1/√m, and either can dominate. Markov's inequality gives this chance.
    bad = max(n / (2 * k * size), math.sqrt(n / (2 * k * size))) / 3
    assert bad <= 1 / math.e, (
        f"its output was trained on {size} of {n} rows, and at δ = {delta:g} the SGD error in the bound "
        f"needs blocks of about n/2k = {n // (2 * k)}"
    )
    assert bad ** (n // size) <= 3 * delta, (
        f"its output was trained on {size} of {n} rows, which leaves room for at most {n // size} "
        f"independent candidates; δ = {delta:g} asks for k = {k}"
    )


@premise(name="holland.premises.choice", instances=_instance("one-bad-row", *_ONE_BAD_ROW))
def least_score(algorithm: rv.Subject, n: int, delta: float, rng: Any) -> None:
    """Wherever one bad row spoils a candidate by more than 2b, another candidate is returned."""
    _assume_readable(algorithm, n, delta, rng)
    if fault := probes.spoilt_choice(algorithm, n, delta, rng):
        raise rv.Violation(fault)


@premise(name="holland.premises.held-out", instances=_instance("one-bad-row", *_ONE_BAD_ROW))
def held_out(algorithm: rv.Subject, n: int, delta: float, rng: Any) -> None:
    """No candidate is scored on a row that it was trained on."""
    _assume_readable(algorithm, n, delta, rng)
    hypothesis.assume(not probes.spoilt_choice(algorithm, n, delta, rng))  # else a choice shows nothing
    if fault := probes.flattered_choice(algorithm, n, delta, rng):
        raise rv.Violation(f"it validates on its training data: {fault}")


@premise(name="holland.premises.validator", instances=_instance("two-bad-rows", 130, 1e-4))
def robust(algorithm: rv.Subject, n: int, delta: float, rng: Any) -> None:
    """One outlier among the held-out rows does not cost the choice more than 2b, as bound (3) implies.

    Bad rows have probability p = 1.6e-5, which gives σ. That is above the 2δ₀ = 1e-5 with which the scores
    of two candidates may fail, so even a single place at which the outlier misleads is too many.
    """
    _assume_readable(algorithm, n, delta, rng)
    p, sigma, feature, half = 1.6e-5, 0.0021, 0.125, n // 2
    places = np.arange(half)[:, None] + [0, half]  # half is odd, so odd and even rows are parted too
    w = probes.with_bad_rows(algorithm, places, n=n, delta=delta, sigma=sigma, feature=feature, rng=rng)
    regret = (1 - p) * (feature * w.max()) ** 2 / 2 - p / 2
    allowed = 4 * sigma * math.sqrt((1 - math.log(schedule(delta)[1])) / half)
    if regret > allowed:
        for probe in (probes.spoilt_choice, probes.flattered_choice):  # then the validator may be right
            hypothesis.assume(not probe(algorithm, *_ONE_BAD_ROW, rng))
        raise rv.Violation(
            f"its choice is not that of a validator that meets bound (3): with two outliers in {n} rows, it "
            f"returned a candidate whose risk is {regret:.3g} above a clean one's, where 2b is {allowed:.3g}"
        )
