"""Lemma 2: validation boosts the confidence of any learner. Each step of its proof is a claim too."""

from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.properties.holland.formulas import c, catoni_points, delta, k, n, radius, sigma
from rvtheory.properties.holland.problems import learners
from rvtheory.properties.holland.roles import BOOST, ROLES, fit, score, select
from rvtheory.properties.holland.sgd import averaged

# epsilon is ε(⌊n/k⌋), and epsilon_longer is ε(⌈n/k⌉). As in the paper, each of the two samples has n points.
epsilon, epsilon_longer, worst = sp.symbols("epsilon epsilon_longer worst")
excess, best, error, regret = sp.symbols("excess best error regret")

VALIDATION = {
    "a positive constant": c > 0,
    "finite variance": sigma < sp.oo,
    "enough points to validate, or no noise": (n >= catoni_points(delta)) | (sigma <= 0),
}
MONOTONE = {"a longer block does no harm": epsilon_longer <= epsilon}
LEARNERS = [learners.MARKOV, learners.DOUBLE_WELL, learners.LEAST_SQUARES]


@rv.high_probability(
    name="holland.lemma2",
    source="Holland (2021), Lemma 2",
    note="The paper does not ask that ε be non-increasing; holland.lemma2.as-printed shows that it must.",
    quantity=excess,
    bound=2 * radius(n, delta) + sp.E * epsilon,
    probability=k * delta + sp.exp(-k),
    ceiling=worst,
    assumptions=VALIDATION | MONOTONE,
    subjects=ROLES,
    instances=LEARNERS,
    steps=["holland.lemma2.good-candidate", "holland.lemma2.selection", "holland.boost"],
    batched=True,
    search=False,
)
def lemma2(
    x: Any,
    law: Any,
    task: learners.Task,
    k: int,
    sigma: float,
    delta: float,
    valid: rv.Subject,
    sgd: rv.Subject,
    boost: rv.Subject,
    rng: Any,
) -> dict[str, Any]:
    """With probability 1 − kδ − e⁻ᵏ, the chosen candidate's excess risk is at most 2b + e·ε(⌊n/k⌋)."""
    if task.train is not None:
        train, holdout = np.broadcast_to(task.train, x.shape), x
    else:  # a loss without noise does not look at the held-out sample
        train, holdout = x, law.draw(rng, x.shape[:2]) if sigma else x
    chosen = select(
        boost,
        train,
        holdout,
        learn=lambda block, rng=rng: fit(sgd, block, **task.options, rng=rng),
        losses=task.losses,
        valid=partial(score, valid, sigma=sigma, delta=delta, rng=rng),
        k=k,
        # On the finite laws the learners are not random, and a fixed stream lets them be enumerated.
        rng=0 if isinstance(law, rv.Finite) else rng,
    )
    each, own = task.excess(chosen.candidates), task.excess(chosen.w)
    return {
        "excess": own,
        "best": each.min(axis=-1),
        "regret": own - each.min(axis=-1),
        "error": np.abs(chosen.scores - task.least - each).max(axis=-1),
    }


as_printed = lemma2.restate(
    name="holland.lemma2.as-printed",
    statement="Lemma 2 holds for any ε, and any blocks of at least ⌊n/k⌋ points.",
    note="False as printed: the longer blocks have the error ε(⌈n/k⌉), which nothing ties to ε(⌊n/k⌋). "
    "holland.lemma2 is the repair: ε is non-increasing, or the blocks are equal.",
    assumptions=VALIDATION,
    instances=[learners.ERRATIC],
    steps=(),
    holds=False,
)

good_candidate = lemma2.restate(
    name="holland.lemma2.good-candidate",
    statement="With probability 1 − e⁻ᵏ, some candidate's excess risk is at most e·ε(⌊n/k⌋).",
    source="Holland (2021), eq. (5)",
    note="Tight. The term e⁻ᵏ comes from independent blocks, where the paper names a union bound.",
    quantity=best,
    bound=sp.E * epsilon,
    probability=sp.exp(-k),
    steps=["holland.lemma2.blocks", "holland.partition", "holland.workers", averaged],
)

validation = lemma2.restate(
    name="holland.lemma2.validation",
    statement="With probability 1 − kδ, all k scores are within b = c·σ·√((1 + ln(1/δ))/n) of the risks.",
    source="Holland (2021), the event E₂ in the proof of Lemma 2",
    note="",
    quantity=error,
    bound=radius(n, delta),
    probability=k * delta,
    ceiling=None,
    assumptions=VALIDATION,
    instances=[learners.RARE_SPIKE, learners.MEMORISER, learners.DOUBLE_WELL, learners.LEAST_SQUARES],
    steps=["holland.bound3"],
)

selection = validation.restate(
    name="holland.lemma2.selection",
    statement="With probability 1 − kδ, the chosen candidate's risk is within 2b of the best candidate's.",
    source="Holland (2021), proof of Lemma 2",
    quantity=regret,
    bound=2 * radius(n, delta),
    steps=["holland.lemma2.validation", "holland.lemma2.regret"],
)

# Whole numbers, so that the comparison is exact and ties are common.
_PAIRS = st.lists(st.tuples(st.integers(0, 20), st.integers(-3, 3)), min_size=1, max_size=8)


@rv.for_all(
    name="holland.lemma2.regret",
    source="Holland (2021), proof of Lemma 2",
    note="Tight: the second instance attains it.",
    quantity=regret,
    bound=2 * error,
    subjects={"boost": BOOST},
    instances=[rv.Instance("any-scores", pairs=_PAIRS), rv.Instance("tie", pairs=[(2, -1), (0, 1)])],
    examples=60,
)
def pathwise(boost: rv.Subject, pairs: list[tuple[int, int]], rng: Any) -> dict[str, float]:
    """On every path, the chosen candidate's regret is at most twice the largest error of a score."""
    rows = np.array(pairs, dtype=float)  # each candidate is its own (risk, error of its score)
    chosen = select(
        boost,
        rows.copy(),
        np.zeros_like(rows),
        learn=lambda block, rng=None: block[..., 0, :],
        losses=lambda w, z: np.repeat(w.sum(axis=-1, keepdims=True), len(z), axis=-1),
        valid=lambda losses: losses[..., 0],
        k=len(rows),
        rng=rng,
    )
    assert np.array_equal(chosen.w, chosen.candidates[chosen.index]), "w is not the candidate at index"
    return {"regret": chosen.w[0] - rows[:, 0].min(), "error": np.abs(rows[:, 1]).max()}


@rv.for_all(
    name="holland.lemma2.blocks",
    category="law",
    source="Holland (2021), proof of Lemma 2",
    subjects={"boost": BOOST},
    instances=[rv.Instance("any-size", blocks=st.integers(2, 12), spare=st.integers(0, 40))],
    examples=25,
)
def independent(boost: rv.Subject, blocks: int, spare: int, rng: Any) -> None:
    """There are k candidates or more, each trained on at least ⌊n/k⌋ rows that no other one sees."""
    rows = np.eye(blocks + spare)
    met = select(
        boost,
        rows,
        rows.copy(),
        learn=lambda block, rng=None: block.max(axis=-2),  # which rows it met
        losses=lambda w, z: w @ z.mT,
        valid=lambda losses: losses.mean(axis=-1),
        k=blocks,
        rng=rng,
    ).candidates
    assert len(met) >= blocks, f"it has {len(met)} candidate(s), and the term e⁻ᵏ needs k = {blocks}"
    assert met.sum(axis=0).max() <= 1, "two candidates share a row, so they are not independent"
    assert (least := met.sum(axis=1).min()) >= len(rows) // blocks, (
        f"a candidate was trained on {least:g} of {len(rows)} rows, and ε is taken at ⌊n/k⌋ for k = {blocks}"
    )
