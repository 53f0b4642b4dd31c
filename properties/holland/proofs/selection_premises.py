"""What the proofs of Lemma 2 and Theorem 1 assume of who sees which rows, evaluated on runs of the code."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Box, rv_sgd
from rvtheory.properties.holland.definitions.parts import wrong_choice
from rvtheory.properties.holland.formulas import SCHEDULE, delta, delta0, k
from rvtheory.properties.holland.roles import BOOST, fit, select

__all__: list[str] = []


def _numbered(first: int, count: int) -> Any:
    """Rows (1, number). A candidate w in (0, 1) has the loss (number − w)²/2, from which both can be read."""
    return np.column_stack([np.ones(count), np.arange(first, first + count)])


@dataclass
class Observer:
    """A learner and a validator that note what they are given."""

    blocks: list[list[int]] = field(default_factory=list)
    candidates: list[float] = field(default_factory=list)
    luck: list[float] = field(default_factory=list)
    held: list[list[int]] = field(default_factory=list)
    settings: list[dict[str, Any]] = field(default_factory=list)

    def learn(self, block: Any, rng: Any = None, **settings: Any) -> Any:
        self.blocks.append(np.rint(block[..., 1]).astype(int).ravel().tolist())
        self.candidates.append(0.1 + 0.8 * (min(self.blocks[-1]) * 0.618034 % 1))
        self.luck.append(np.random.default_rng(rng).random())
        self.settings.append(settings)
        return np.full((*np.shape(block)[:-2], 1), self.candidates[-1])

    def valid(self, losses: Any, **settings: Any) -> Any:
        losses = np.asarray(losses)
        self.held += np.ceil(np.sqrt(2 * losses)).astype(int).reshape(-1, losses.shape[-1]).tolist()
        self.settings.append(settings)
        return losses.mean(axis=-1)

    def check(self, chosen: Any, blocks: int, size: int, held: int) -> None:
        assert len(self.blocks) == blocks, f"k candidates: there are {len(self.blocks)}, not {blocks}"
        trained: set[int] = set()
        for j, block in enumerate(self.blocks):
            fresh = set(block) - trained
            assert len(fresh) == len(block), f"blocks are apart: block {j + 1} has a row that was used before"
            assert len(block) >= size, f"the size of a block: block {j + 1} has {len(block)} rows"
            trained |= fresh
        assert len(set(self.luck)) == blocks, "candidates are independent: two learners had one random stream"
        for j, rows in enumerate(self.held):
            assert trained.isdisjoint(rows), f"held-out rows are apart: score {j + 1} used training rows"
            assert len(set(rows)) == len(rows) >= held, (
                f"held-out rows: score {j + 1} used {len(set(rows))}, not {held}"
            )
        # Every number is above every candidate, so the greatest candidate has the least score.
        if not math.isclose(chosen.item(), max(self.candidates), rel_tol=1e-6):
            raise rv.Violation(f"choice: {wrong_choice(1 - np.array(self.candidates), 1 - chosen.item())}")


@rv.for_all(
    name="holland.premises.selection",
    source="Holland (2021), Lemma 2, as its proof uses it",
    note="Which rows go to which block is free, and spare rows may go anywhere or be left out.",
    subjects={"boost": BOOST},
    instances=[rv.Instance("numbered-rows", blocks=st.integers(1, 7), spare=st.integers(0, 30))],
    examples=20,
)
def selection(boost: rv.Subject, blocks: int, spare: int, rng: Any) -> None:
    """Candidates come from separate blocks and are scored on held-out rows, and the least score wins."""
    n, seen = blocks + spare, Observer()
    train, holdout = _numbered(1, n), _numbered(n + 1, n)
    chosen = select(
        boost, train, holdout, learn=seen.learn, losses=SQUARE.table, valid=seen.valid, k=blocks, rng=rng
    )
    seen.check(chosen.w, blocks, n // blocks, n)


_PROBLEM = {"sigma": 3.0, "smoothness": 0.4, "sigma_g": 0.7}


def _run(algorithm: rv.Subject, n: int, level: float, rng: Any) -> tuple[Observer, Any]:
    seen = Observer()
    options = {"w0": np.full(1, 0.5), "loss": SQUARE, "domain": Box(0, 1), "delta": level, **_PROBLEM}
    return seen, fit(algorithm, _numbered(1, n), learner=seen.learn, valid=seen.valid, rng=rng, **options)


def _can_be_observed(algorithm: rv.Subject) -> bool:
    try:
        seen, _ = _run(algorithm, 100, 0.05, np.random.default_rng(0))
    except Exception:  # the check itself reports it
        return True
    return bool(seen.blocks and seen.held)


@rv.for_all(
    name="holland.premises.split",
    source="Holland (2021), Algorithm 1, as the proof of Theorem 1 uses it",
    assumptions={"the algorithm calls the learner= and valid= that it is given": _can_be_observed},
    subjects={"algorithm": rv.Subject(rv_sgd, batched=True)},
    instances=[
        rv.Instance("numbered-rows", half=st.integers(40, 90), level=st.sampled_from([0.05, 0.3, 0.01]))
    ],
    examples=10,
)
def split(algorithm: rv.Subject, half: int, level: float, rng: Any) -> None:
    """Algorithm 1 trains k candidates at Theorem 1's step, and picks one by the held-out half, at δ₀."""
    seen, chosen = _run(algorithm, 2 * half, level, rng)
    blocks = int(SCHEDULE[k].subs(SCHEDULE).subs(delta, level))
    seen.check(chosen, blocks, half // blocks, half)
    wanted = {
        "step": 1 / (_PROBLEM["smoothness"] + _PROBLEM["sigma_g"] * math.sqrt(half / blocks)),  # Δ = 1
        "delta": float(SCHEDULE[delta0].subs(delta, level)),
        "sigma": _PROBLEM["sigma"],
        "average": True,
        "passes": 1,
    }
    for settings in seen.settings:
        for name in wanted.keys() & settings.keys():
            assert np.allclose(settings[name], wanted[name], rtol=1e-6, atol=0), (
                f"Theorem 1's settings: {name} is {settings[name]}, not {wanted[name]:.6g}"
            )
