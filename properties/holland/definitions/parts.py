"""Is the code in each seat of Algorithm 1 the paper's? Each claim names the first thing that differs.

What the paper leaves free passes: the order of rows, which blocks are longer, ties, random streams, and ψ.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Box
from rvtheory.properties.holland.probes import START, WIDE, trained_on, unit_rows
from rvtheory.properties.holland.roles import BOOST, SGD, VALID, fit, score, select

definition = partial(rv.for_all, category="definition")
SINGLE = 1e-5  # what a few hundred steps in single precision keep
NARROW = Box(-START, START)


def assert_start(w: Any) -> None:
    assert math.isclose(w[-1], START, rel_tol=SINGLE), (
        f"start: a coordinate that no row moves is {START} in w0, and {w[-1]:.6g} in the output"
    )


def _moves(w: Any) -> tuple[Any, Any]:
    """How far each row moved w, and the shares that the mean of w₁, …, w_m gives the steps, in order."""
    moves = -np.sort(-w[trained_on(w)])
    return moves, np.arange(len(moves), 0, -1) / len(moves)


def assert_descent(w: Any, step: float) -> None:
    """w, from unit rows in a wide domain, is the mean of the iterates of one pass at this step."""
    moves, shares = _moves(w)
    assert not np.allclose(moves, moves[0], rtol=SINGLE, atol=0), (
        "averaging: it returns the last iterate, not the mean of w₁, …, w_m"
    )
    assert np.allclose(moves / moves[0], shares, rtol=10 * SINGLE, atol=0), (
        "step or averaging: the output is not the plain mean of one pass at a constant step; its rows count "
        f"as {np.round(moves[:4] / moves[0], 3).tolist()}…, not {np.round(shares[:4], 3).tolist()}…"
    )
    assert not math.isclose(moves[0], step * len(moves) / (len(moves) + 1), rel_tol=SINGLE), (
        "averaging: the mean takes in w₀, where the paper's is over w₁, …, w_m"
    )
    assert math.isclose(moves[0], step, rel_tol=SINGLE), f"step: it is {moves[0]:.6g}, not {step:.6g}"


def assert_projected(w: Any) -> None:
    """w, from unit rows whose every step leaves NARROW, is the mean of projected iterates."""
    moves, shares = _moves(w)
    assert len(moves) and np.allclose(moves, START * shares, rtol=10 * SINGLE, atol=0), (
        "projection: the iterates are not brought back into W after every step"
    )


@definition(
    name="holland.sgd.steps",
    source="Holland (2021), eq. (4) and Algorithm 1",
    subjects={"sgd": SGD},
    instances=[rv.Instance("unit-rows", rows=st.sampled_from([7, 2, 40, 131]))],
    examples=4,
)
def one_pass(sgd: rv.Subject, rows: int, rng: Any) -> None:
    """From w₀, SGD takes one projected step of the given size on each row, in any order, and averages."""
    z, w0 = unit_rows(rows)
    w = fit(sgd, z, w0=w0, loss=SQUARE, domain=WIDE, step=0.3, rng=rng)
    assert_start(w)
    assert len(trained_on(w)) == rows, f"rows: only {len(trained_on(w))} of its {rows} rows move the output"
    assert_descent(w, 0.3)
    assert_projected(fit(sgd, z, w0=w0, loss=SQUARE, domain=NARROW, step=0.9, rng=rng))


def assert_partition(blocks: Any, rows: int, k: int) -> None:
    """There are k disjoint blocks of at least ⌊rows/k⌋, which hold `rows` in all."""
    sizes, used = sorted(map(len, blocks)), len(set().union(*blocks))
    assert len(blocks) == k, f"blocks: there are {len(blocks)}, not k = {k}"
    assert used == sum(sizes), "blocks: a row is used twice"
    assert used == rows, f"blocks: they hold {used} rows, not {rows}"
    assert sizes[0] >= rows // k, f"blocks: one has {sizes[0]} rows, fewer than ⌊{rows}/{k}⌋"


@definition(
    name="holland.boost",
    source="Holland (2021), Algorithm 1 and Lemma 2",
    subjects={"boost": BOOST},
    instances=[
        rv.Instance("any-size", blocks=st.integers(2, 12), spare=st.integers(0, 40), seed=st.integers(0, 999))
    ],
    examples=25,
)
def boosting(boost: rv.Subject, blocks: int, spare: int, seed: int, rng: Any) -> None:
    """The booster trains on k disjoint blocks, has `valid` score the held-out losses, and takes the least."""
    n = blocks + spare
    train, holdout = np.eye(n), np.random.default_rng(seed).lognormal(size=(n + 3, n))

    def losses(w: Any, z: Any) -> Any:
        return w @ z.mT

    def valid(table: Any) -> Any:
        return np.sqrt(table).sum(axis=-1) ** 2  # every row counts, in any order, and not as in a mean

    def learn(block: Any, rng: Any = None) -> Any:
        return block.sum(axis=-2)  # how often it met each row

    chosen = select(boost, train, holdout.copy(), learn=learn, losses=losses, valid=valid, k=blocks, rng=rng)
    assert chosen.candidates.shape[1:] == (n,) and (chosen.candidates % 1 == 0).all(), (
        "blocks: the candidates are not what `learn` returns on rows of `train`"
    )
    assert_partition([np.repeat(np.arange(n), w.astype(int)) for w in chosen.candidates], n, blocks)
    scores = valid(losses(chosen.candidates, holdout))
    assert chosen.scores.shape == scores.shape and np.allclose(chosen.scores, scores, rtol=SINGLE), (
        "validator: the scores are not what `valid` gives the losses on all the held-out rows"
    )
    if not (own := valid(losses(chosen.w, holdout))) <= scores.min() * (1 + SINGLE):
        raise rv.Violation(f"choice: {wrong_choice(scores, own)}")


def wrong_choice(scores: Any, own: float) -> str:
    """What was returned in place of the candidate with the least score, by its own score."""
    (places,) = np.nonzero(np.isclose(scores, own, rtol=SINGLE, atol=0))
    if not places.size:
        return "it returns none of its candidates"
    worst = ", which has the worst score" if own >= scores.max() * (1 - SINGLE) else ""
    return (
        f"of {len(scores)} candidates it returns number {places[0] + 1}{worst}, where number "
        f"{scores.argmin() + 1} has the least score"
    )


def _scale(n: int, sigma: float, delta: float) -> float:
    ell = math.log(2 / delta)
    return sigma * n / math.sqrt(2 * ell * (n - 2 * ell))


def _admissible(x: Any, s: float) -> tuple[float, float]:
    """The least and the greatest root of Σψ((x − θ)/s), over all ψ that Catoni's argument admits."""

    def least(x: Any) -> float:
        low, high = x.min(), x.max()
        for _ in range(50):
            theta = (low + high) / 2
            u = np.minimum((x - theta) / s, 1)  # the least ψ is −ln(1 − u + u²/2), and flat beyond 1
            low, high = (theta, high) if np.log1p(u * u / 2 - u).sum() < 0 else (low, theta)
        return float(low)

    room = 1e-6 * np.ptp(x)  # for a solver that stops early
    return least(x) - room, room - least(-x)


def assert_catoni(estimate: Callable[[Any, float], float], n: int, delta: float) -> None:
    """`estimate(x, sigma)` is Algorithm 2's on n points at this level, for some admissible ψ.

    Every such ψ is u − u³/6 to third order, so a skewed sample that is narrow beside s measures s.
    """
    sigma = 1e5  # large, so that an absolute tolerance in a solver does no harm
    s, ranks = _scale(n, sigma, delta), np.arange(n) * 7 % n
    samples = [0.05 * s * (ranks < n // 4), 30 * s * (ranks == 1), s * (3 - (ranks / n) ** 4)]
    estimates = [estimate(x, sigma) for x in samples]

    def misfit(s: float) -> str | None:
        for x, got in zip(samples, estimates, strict=True):
            low, high = _admissible(x, s)
            if not low <= got <= high:
                return f"on {n} losses of mean {x.mean():.7g} it gives {got:.7g}, not {low:.7g} to {high:.7g}"
        return None

    if (fault := misfit(s)) is None:
        return
    assert not np.allclose(estimates, np.mean(samples, axis=1), rtol=SINGLE), (
        "validator: it is the plain mean, not Algorithm 2"
    )
    narrow = samples[0] - samples[0].mean()
    pull = (samples[0].mean() - estimates[0]) * 6 / np.mean(narrow**3)  # 1/s², for the s in use
    if pull > 0 and misfit(own := pull**-0.5) is None:
        raise rv.Violation(
            f"level: its scale is {own / s:.2f} times Algorithm 2's at level {delta:.3g}, so it runs at "
            "another level, or with another σ"
        )
    raise rv.Violation(f"validator: it is not Algorithm 2 at level {delta:.3g}; {fault}")


@definition(
    name="holland.algorithm2",
    source="Holland (2021), Algorithm 2",
    note="Any validator that meets bound (3) will do for Theorem 1; this is the one that the paper gives.",
    subjects={"valid": VALID},
    instances=[rv.Instance(f"{n}-points", points=n, level=level) for n, level in ((53, 0.05), (400, 1e-6))],
    examples=1,
)
def catoni_type(valid: rv.Subject, points: int, level: float, rng: Any) -> None:
    """The validator is the M-estimate at Algorithm 2's scale, for a ψ within Catoni's envelope."""
    assert_catoni(lambda x, sigma: float(score(valid, x, sigma=sigma, delta=level, rng=rng)), points, level)
