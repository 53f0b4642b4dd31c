"""Evaluating every sample of some strata, and then testing that the code gives the same again."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.laws import Finite
from rvtheory._sampling.global_use import Use, use_of_globals
from rvtheory._sampling.loops import Batch, Tally, accumulate
from rvtheory._sampling.measure import Floats
from rvtheory._sampling.outcomes import exceeds, outcomes
from rvtheory._sampling.prepare import is_ours
from rvtheory._sampling.rounding import Flags, is_rounding
from rvtheory._sampling.strata import Rows, Strata, normalised, stratify
from rvtheory._sampling.trials import Trial, chunks, generator, stream_key
from rvtheory._workers.bench import Bench

# A check that enumerates may rest on its sampled part, on its repeats, or on plain sampling after all.
ERROR_SHARES = 3
# Two evaluations of one sample agree if they are this close: batches of other sizes round differently.
AGREEMENT = 1e-9
DRAWS_FROM_RNG = "the function draws from rng"


@dataclass(eq=False)
class NotRepeatable(Exception):
    """The function is random, or minds an order that it was said to ignore: it cannot be enumerated."""

    reason: str

    @property
    def notes(self) -> list[str]:
        return [] if self.reason == DRAWS_FROM_RNG else [f"not enumerated, because {self.reason}"]


@dataclass(frozen=True)
class Enumerated:
    """Each sample of the strata, or one of each stratum if order does not matter."""

    strata: Strata
    every_order: bool
    log_mass: Floats
    quantity: Floats
    bound: Floats
    exceeds: Flags
    wary: Flags
    as_computed: Flags
    forgiven: float

    def rows(self, indices: Any) -> Rows:
        """In the order of the enumeration."""
        times = np.bincount(indices, minlength=len(self.log_mass))
        return np.array(list(self.strata.samples(self.every_order, times)))


def strata_of(case: Case, trial: Trial, log_negligible: float) -> Strata | None:
    """The strata of the case's samples, if they can be enumerated. `--trials` asks for plain sampling."""
    if case.options.trials is None and names.SAMPLE in trial.asks and isinstance(trial.law, Finite):
        return stratify(trial.law, trial.n, log_negligible)
    return None


def order_matters(case: Case) -> bool:
    return not (case.claim.ignores_order and all(s.ignores_order for s in case.subjects.values()))


def likeliest_sample(trial: Trial, found: Enumerated, among: Flags) -> Any:
    return trial.law.atoms[found.rows([np.argmax(np.where(among, found.log_mass, -math.inf))])[0]]


def in_chunks(trial: Trial, total: int, samples: Iterator[Rows]) -> Iterator[Rows]:
    return (np.array(list(itertools.islice(samples, size))) for size in chunks(total, trial.cost))


def enumerate_samples(
    case: Case, bench: Bench, trial: Trial, strata: Strata, inspect: Callable[[Batch], None] = lambda _: None
) -> Enumerated:
    ordered = order_matters(case)
    log_mass = strata.log_masses(ordered)
    total = len(log_mass)

    def add(tally: Tally, batch: Batch) -> Tally:
        if batch.drew:
            raise NotRepeatable(DRAWS_FROM_RNG)
        inspect(batch)
        # An expectation holds no single trial to its bound.
        found = outcomes(batch, case.claim.probability is not None)
        part = [np.array(batch.quantity), np.array(batch.bound), found.exceeds, found.wary, found.as_computed]
        return {"parts": [*tally["parts"], part], "forgiven": max(tally["forgiven"], found.forgiven)}

    start, rows = {"parts": [], "forgiven": 0.0}, in_chunks(trial, total, strata.samples(ordered))
    tally = accumulate(case, bench, trial, total, start, add, stage=f"enumerate {total}", rows=rows)
    quantity, bound, over, wary, computed = map(np.concatenate, zip(*tally["parts"], strict=True))
    return Enumerated(strata, ordered, log_mass, quantity, bound, over, wary, computed, tally["forgiven"])


def confirm(
    case: Case, bench: Bench, trial: Trial, found: Enumerated, log_weights: Floats, spare: float, error: float
) -> tuple[int, list[str]]:
    """Evaluate samples again. Returns how many, and the assumption that is left; or raises NotRepeatable.

    The verdict stands, whatever the code, unless it answers otherwise on more than the share `spare` of the
    samples drawn by these weights. Enough repeats that all agree rule that out, but for the chance `error`.
    """
    budget, size, ours = case.options.budget(trial.cost), len(found.log_mass), is_ours(case)
    needed = 1 if spare >= 1 else math.log(error) / math.log1p(-spare) if spare > 1e-18 else math.inf
    valid = needed <= (min(128, 2e4 / trial.cost) if ours else budget / 10)
    use = use_of_globals(case, bench, trial) if case.subjects or not valid else Use.NONE
    if use is Use.FROZEN or (use is Use.DRAWS and not valid):
        raise NotRepeatable(use.value)
    weighted = math.ceil(needed) if valid else 0 if ours else budget // 100
    # Light samples get repeats too: a rare atom is where order tends to matter.
    even = min(6 + size // 64, size + 1) if ours else min(size + 8, 64) if valid else min(16 * size, 512)
    trial = replace(trial, key=stream_key(trial.key[0], trial.key[1], "repeats"))
    rng = generator(trial.key, 0).spawn(1)[0]
    times = np.bincount(rng.integers(size, size=min(even, max(6, budget // 100))), minlength=size)
    if weighted and np.isfinite(log_weights).any():
        times += rng.multinomial(weighted, normalised(log_weights))
    which = np.repeat(np.arange(size), times)
    rows = in_chunks(trial, len(which), found.strata.samples(found.every_order, times))
    if not found.every_order:
        rows = (rng.permuted(chunk, axis=1) for chunk in rows)
    finite = np.where(np.isfinite(found.quantity), np.abs(found.quantity), 0)
    usual = float(max(np.exp(found.log_mass) @ finite, np.median(finite)))

    def add(tally: Tally, batch: Batch) -> Tally:
        if batch.drew:
            raise NotRepeatable(DRAWS_FROM_RNG)
        if not _agrees(batch, found, which[tally["trials"] :][: batch.chunk.size], usual):
            how = "again" if found.every_order else "again in another order, despite ignores_order"
            raise NotRepeatable(f"the code gave another answer when a sample was evaluated {how}")
        return {}

    accumulate(case, bench, trial, len(which), {}, add, stage=f"repeat {size}", rows=rows)
    assumed = "is deterministic" if found.every_order else "is deterministic and ignores order"
    return len(which), [] if valid else [f"assumes that the code {assumed}; {len(which):,} repeats agreed"]


def _agrees(batch: Batch, found: Enumerated, which: np.ndarray, usual: float) -> bool:
    quantity, bound = found.quantity[which], found.bound[which]
    moved = np.zeros(len(which), bool)
    for now, then in ((batch.quantity, quantity), (batch.bound, bound)):
        moved |= ~np.isclose(now, then, 0, 0, equal_nan=True)
        far = ~np.isclose(now, then, AGREEMENT, 1e-3 * AGREEMENT * usual, equal_nan=True)
        with np.errstate(all="ignore"):
            if far.any() and not is_rounding(batch, np.where(far, np.abs(now - then), 0), bound)[far].all():
                return False
    if batch.case.claim.probability is None or not moved.any():
        return True
    doubtful = moved & (exceeds(batch.case.claim, batch.quantity, batch.bound) != found.exceeds[which])
    return bool((outcomes(batch, doubtful).exceeds == found.exceeds[which])[doubtful].all())
