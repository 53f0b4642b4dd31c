"""A function's outputs on every sample of some atoms, and a look at whether order or chance changes them."""

from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from rvtheory._base.errors import UsageError
from rvtheory._model import names
from rvtheory._model.any_weights import RUNG
from rvtheory._model.case import Case
from rvtheory._model.laws import Finite
from rvtheory._model.signatures import keywords
from rvtheory._sampling.pieces import Chunk, whole
from rvtheory._sampling.prepare import trial_of
from rvtheory._sampling.trials import CHUNK_NUMBERS, Outputs, Trial, evaluating, generator, joined
from rvtheory._workers.bench import Bench

# At least so many runs repeat a sample in another order. Short samples get up to so many numbers in all.
REPEATS, MOST_REPEATS, REPEATED_NUMBERS = 64, 4096, 30_000
# Adding in another order changes a result by less than this share of the largest.
ROUNDING = 1e-10
SORTED, MIXED = "sorted", "mixed"


class HypothesisBroken(Exception):
    """The function was seen to be random, or to mind the order of its sample."""


def trial_at(case: Case, rung: float | None) -> Trial:
    """The case's trial, on one rung. The function may ask for nothing that the weights decide."""
    law = case.values[names.LAW]
    hidden = {names.LAW, *names.MOMENTS} - (case.values.keys() - {names.LAW})
    if asked := hidden & keywords(case.claim.function).keys():
        raise UsageError(
            f"{case.title}: under AnyWeights the function cannot ask for {min(asked)!r}; return named "
            "outputs, and relate them to mean and sigma in quantity= and bound= (a ladder= tells code σ)"
        )
    given = {names.LAW: Finite(law.atoms)} | ({} if rung is None else {RUNG: rung})
    trial = trial_of(replace(case, values=case.values | given))
    if names.SAMPLE not in trial.asks:
        raise UsageError(f"{case.title}: under AnyWeights the function must take x, the sample")
    return trial


def tabulate(case: Case, bench: Bench, counts: list[tuple[int, ...]]) -> Outputs:
    """Each output as an array (rung, sample), from the sorted samples with these counts of the atoms."""
    ladder = case.values[names.LAW].ladder
    rungs = [None] if ladder is None else ladder.tolist()
    trials = [trial_at(case, rung) for rung in rungs]
    rung_of, sample_of = _to_repeat(trials[0], len(rungs), counts)
    total, done, table = len(rungs) * len(counts) + len(rung_of), 0, np.array(counts)
    # Unbatched code goes in short tasks, so that its pace is soon known.
    size = max(1, min(CHUNK_NUMBERS // trials[0].n, 4096 if trials[0].batched else min(total // 200, 128)))
    parcel = bench.parcel(trials, case.title)

    def on(rung: int, samples: Any, how: str) -> Outputs:
        nonlocal done
        starts, parts = range(0, len(samples), size), []
        jobs = ((rung, index, table[samples[i : i + size]], how) for index, i in enumerate(starts))
        with closing(bench.map(_evaluate, parcel, jobs)) as answers:
            for answer in answers:
                parts.append(answer)
                done += len(next(iter(answer.values())))
                bench.progress(case.title, min(done, total), total)
        with evaluating(case.title):
            return joined(parts)

    each = []
    for rung in range(len(rungs)):
        each.append(outputs := on(rung, np.arange(len(counts)), SORTED))
        repeated = sample_of[rung_of == rung]
        if len(repeated) and not _agree(outputs, repeated, on(rung, repeated, MIXED)):
            steady = _agree(outputs, repeated, on(rung, repeated, "again"))
            raise HypothesisBroken("minds the order of its sample" if steady else "is not deterministic")
    return {name: v.reshape(len(rungs), len(counts), *v.shape[1:]) for name, v in joined(each).items()}


def _to_repeat(trial: Trial, rungs: int, counts: list[tuple[int, ...]]) -> tuple[Any, Any]:
    """The rungs and samples to run again: a random choice, or each of them several times if they are few.

    A sample of one atom has no other order, so it is taken only where there is no other.
    """
    mixed = np.flatnonzero(np.max(counts, axis=1) < max(trial.n, 2))
    choices = generator(trial.key, len(counts)).permutation(rungs * len(mixed))
    wanted = np.clip(max(len(choices) * trial.batched, REPEATED_NUMBERS // trial.n), REPEATS, MOST_REPEATS)
    rung_of, place = np.divmod(np.resize(choices, wanted), len(mixed))
    return rung_of, mixed[place]


def _evaluate(trials: list[Trial], rung: int, index: int, counts: Any, how: str) -> Outputs:
    """A task: the samples with these counts. They are sorted, or if MIXED, shuffled or reversed."""
    trial, atoms = trials[rung], np.arange(counts.shape[1], dtype=np.uint8)
    rows = np.array([np.repeat(atoms, row) for row in counts])
    if how == MIXED:
        rng = generator(trial.key, index)
        rows = np.where(rng.random((len(rows), 1)) < 0.25, rows[:, ::-1], rng.permuted(rows, axis=1))
    part = whole(trial, Chunk(index, len(rows), rows), f"{rung} {how}")
    if part["drew"]:
        raise HypothesisBroken("draws random numbers")
    return dict(part["outputs"])


def _agree(outputs: Outputs, repeated: Any, again: Outputs) -> bool:
    def close(first: Any, second: Any) -> bool:
        scale = np.median(np.abs(np.nan_to_num(first, posinf=0, neginf=0)))
        return bool(np.allclose(first[repeated], second, ROUNDING, 1e-3 * ROUNDING * scale, equal_nan=True))

    return outputs.keys() == again.keys() and all(close(outputs[name], again[name]) for name in outputs)
