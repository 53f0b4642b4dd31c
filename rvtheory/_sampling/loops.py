"""The loops that the probabilistic checks share: chunk after chunk of draws, or every sample in turn."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.laws import Finite
from rvtheory._sampling.measure import Floats, fixed_bound, measure
from rvtheory._sampling.strata import Rows, Strata, stratify
from rvtheory._sampling.trials import NotRepeatable, Outputs, Trial, chunks, generator, on_draws, on_rows
from rvtheory._workers.bench import Bench
from rvtheory._workers.pool import Parcel

Tally = dict[str, Any]
LONGEST_SHOWN = 5000
MOST_BUNDLED = 6


def strata_of(case: Case, trial: Trial, negligible: float) -> Strata | None:
    """The strata of the case's samples, if they can be enumerated. `--trials` asks for plain sampling."""
    if case.options.trials is None and names.SAMPLE in trial.asks and isinstance(trial.law, Finite):
        return stratify(trial.law, trial.n, negligible)
    return None


def order_matters(case: Case) -> bool:
    return not (case.claim.ignores_order and all(s.ignores_order for s in case.subjects.values()))


@dataclass(frozen=True)
class Enumerated:
    quantity: Floats
    bound: Floats
    mass: Floats


def enumerate_samples(case: Case, bench: Bench, trial: Trial, strata: Strata) -> Enumerated | None:
    """Evaluate every sample of the strata; None if the function turns out to be random."""
    samples = strata.samples(order_matters(case))
    masses: list[float] = []

    def jobs() -> Iterator[tuple[int, Rows, bool, bool]]:
        for index, size in enumerate(chunks(2**62, trial.cost)):
            if not (batch := list(itertools.islice(samples, size))):
                return
            masses.extend(mass for _, mass in batch)
            yield index, np.array([row for row, _ in batch]), True, not order_matters(case)

    bound = fixed_bound(case)
    try:
        with closing(bench.map(on_rows, Parcel(trial, case.title), jobs())) as results:
            parts = [measure(case, outputs, bound) for outputs in results]
    except NotRepeatable:
        return None
    return Enumerated(
        np.concatenate([q for q, _ in parts]), np.concatenate([b for _, b in parts]), np.array(masses)
    )


def accumulate(
    case: Case,
    bench: Bench,
    trial: Trial,
    total: int,
    start: Tally,
    add: Callable[[Tally, Outputs, Floats, Floats], Tally],
    settled: Callable[[Tally], bool],
    among: Strata | None = None,
) -> Tally:
    """Fold chunks into a tally, in order, until it is `settled` or has `total` trials.

    `add` returns the entries that change. With `among`, the samples are drawn from those strata alone.
    """
    key, bound = case.recipe.key, fixed_bound(case)
    tally = bench.checkpoint.tallies.get(key, {"chunks": 0, "trials": 0, **start})
    if tally["trials"] and settled(tally):
        return tally
    jobs = itertools.islice(enumerate(chunks(total, trial.cost)), tally["chunks"], None)
    parcel = Parcel(trial, case.title)
    if among is None:
        pending = bench.map(on_draws, parcel, _bundles(jobs), bench.sharing.get(key))
    else:
        pending = bench.map(on_rows, parcel, ((i, _rows(trial, among, i, size), False) for i, size in jobs))
    with closing(pending) as results:
        for outputs in itertools.chain.from_iterable(results) if among is None else results:
            quantity, limit = measure(case, outputs, bound)
            counted = {"chunks": tally["chunks"] + 1, "trials": tally["trials"] + len(quantity)}
            tally = tally | add(tally, outputs, quantity, limit) | counted
            bench.checkpoint.advance(key, tally)
            bench.progress(case.title, tally["trials"], total)
            if settled(tally):
                break
    return tally


def _bundles(jobs: Iterator[tuple[int, int]]) -> Iterator[tuple[tuple[int, int], ...]]:
    """Later chunks travel several to a task, so that in a long check workers seldom wait for the next."""
    for first in jobs:
        yield first, *itertools.islice(jobs, min(first[0] // 16, MOST_BUNDLED - 1))


def redraw(trial: Trial, among: Strata | None, chunk: int, size: int, index: int) -> Any:
    """The sample of one trial again, for a witness."""
    if names.SAMPLE not in trial.asks or trial.n > LONGEST_SHOWN:
        return None
    if among is not None:
        return trial.law.atoms[_rows(trial, among, chunk, size)[index]]
    return trial.draw(generator(trial.key, chunk), size)[index]


def _rows(trial: Trial, among: Strata, chunk: int, size: int) -> Rows:
    return among.draw(generator(trial.key, chunk).spawn(1)[0], size)
