"""The loop that the probabilistic checks share: chunk after chunk, folded in order into a tally."""

import itertools
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rvtheory._base.errors import Failed
from rvtheory._model.case import Case
from rvtheory._sampling.cutting import cut_for
from rvtheory._sampling.last_digits import FLUSHED
from rvtheory._sampling.measure import Floats, fixed_bound, measure
from rvtheory._sampling.pieces import Chunk, advance, extended, resumed
from rvtheory._sampling.strata import Rows
from rvtheory._sampling.trials import Cut, Outputs, Trial, chunks, evaluating
from rvtheory._workers.bench import Bench
from rvtheory._workers.parcel import Parcel

Tally = dict[str, Any]
DRAWS = "draws"
MOST_BUNDLED = 6
# The quantities of this many first chunks are kept, to test that the trials are independent.
EARLY_CHUNKS = 8


@dataclass(frozen=True)
class Batch:
    """The trials of one chunk. A NaN quantity is a trial that its subject was free to decline."""

    case: Case
    trial: Trial
    chunk: Chunk
    outputs: Outputs
    quantity: Floats
    bound: Floats
    drew: bool
    size_of_x: float
    submit: Callable[..., Any]  # runs task(trial, *arguments) where the trials ran

    def tiny(self) -> Any:
        """The trials whose two sides are both 0, or nearly."""
        return np.flatnonzero(np.maximum(np.abs(self.quantity), np.abs(self.bound)) < FLUSHED)

    def overflows(self) -> bool:
        """Whether on some trial the two sides are one infinity, and the function has returned one."""
        tied = np.isinf(self.quantity) & (self.quantity == self.bound)
        return bool(tied.any()) and any(np.isinf(column[tied]).any() for column in self.outputs.values())


def accumulate(
    case: Case,
    bench: Bench,
    trial: Trial,
    total: int,
    start: Tally,
    add: Callable[[Tally, Batch], Tally],
    settled: Callable[[Tally], bool] = lambda _: False,
    stage: str = DRAWS,
    rows: Iterable[Rows] | None = None,
    likely: int = 0,
) -> Tally:
    """Fold chunks into a tally, in order, until it is `settled` or has `total` trials.

    `add` returns the entries that change. Each `stage` of a check has its own tally in the checkpoint.
    `rows` gives the samples of each of `chunks(total, trial.cost)`, in place of draws. The forecast is
    told that it is `likely` to take so many trials if none fails.
    """
    key, bound, parcel = case.recipe.key, fixed_bound(case), bench.parcel(trial, case.title)
    stages = bench.checkpoint.tallies.get(key, {}).get("stages", {})
    earlier = sum(stages[name]["trials"] for name in itertools.takewhile(stage.__ne__, stages))
    tally = stages.get(stage, {"chunks": 0, "trials": 0, "begun": {}, "early": [], **start})
    if tally["trials"] and settled(tally):
        return tally

    def save(**changes: Any) -> None:
        nonlocal tally
        tally = tally | changes
        done = tally["trials"] + sum(part["done"] for part in tally["begun"].values())
        bench.checkpoint.advance(key, {"trials": earlier + done, "stages": stages | {stage: tally}})
        bench.progress(case.title, done, total, likely)

    def submit(task: Callable[..., Any], *arguments: Any) -> Any:
        [answer] = bench.map(task, parcel, [arguments])
        return answer

    sizes = zip(chunks(total, trial.cost), itertools.repeat(None) if rows is None else rows, strict=False)
    jobs = (Chunk(i, *size) for i, size in itertools.islice(enumerate(sizes), tally["chunks"], None))
    share = bench.sharing.get(key) if stage == DRAWS and rows is None else None
    save()
    try:
        cut = submit(cut_for) if trial.may_be_slow else None
        with closing(_finished(bench, parcel, jobs, share, dict(tally["begun"]), save, cut)) as finished:
            for chunk, part, begun in finished:
                quantity, limit = measure(case, part["outputs"], bound)
                found = (part["outputs"], quantity, limit, part["drew"], part["size_of_x"])
                batch = Batch(case, trial, chunk, *found, submit)
                seen = {"tiny": bool(len(batch.tiny())), "overflows": batch.overflows()}
                changes = add(tally, batch) | {name: True for name in seen if seen[name]}
                early = [*tally["early"], np.array(quantity)][:EARLY_CHUNKS]
                counted = {"chunks": chunk.index + 1, "trials": tally["trials"] + chunk.size}
                save(**changes, **counted, begun=begun, early=early)
                if settled(tally):
                    break
    except Failed as failed:
        raise replace(failed, trials=earlier + tally["trials"] + failed.trials) from None
    return tally


def was_seen(case: Case, bench: Bench, what: str) -> bool:
    """Whether some chunk of the check so far was "tiny" somewhere, or "overflows"."""
    stages = bench.checkpoint.tallies.get(case.recipe.key, {}).get("stages", {})
    return any(what in tally for tally in stages.values())


def _finished(
    bench: Bench,
    parcel: Parcel,
    jobs: Iterator[Chunk],
    share: Hashable,
    begun: dict[int, Tally],
    save: Callable[..., None],
    cut: Cut | None,
) -> Generator[tuple[Chunk, Tally, dict[int, Tally]], None, None]:
    """Each chunk in order, with what came of it, and with the work so far on the later ones."""
    started: dict[int, Chunk] = {}
    errors: dict[int, Exception] = {}
    unfinished: set[int] = set()  # and not with a worker

    def rest(index: int) -> Chunk:
        return replace(resumed(started[index], begun.get(index)), cut=cut)

    def tasks() -> Iterator[tuple[Chunk, ...]]:
        """Later chunks travel several to a task, so that in a long check workers seldom wait for the next."""
        while unfinished or (not errors and (first := next(jobs, None))):
            if unfinished:
                # Slow chunks go on in order, one to a worker: the later ones may never be needed.
                index, workers = min(unfinished), max(1, bench.pool.size // max(bench.running, 1))
                if sum(rest(i).done < started[i].size for i in started if i < index) >= workers:
                    return
                unfinished.remove(index)
                yield (rest(index),)
            elif first:
                more = min(first.index // 16, MOST_BUNDLED - 1) if first.rows is None else 0
                bundle = {chunk.index: chunk for chunk in (first, *itertools.islice(jobs, more))}
                started.update(bundle)
                yield tuple(chunk for chunk in map(rest, bundle) if chunk.done < chunk.size)

    while True:
        with closing(bench.map(advance, parcel, tasks(), share)) as results:
            for pieces in results:
                for piece in pieces:
                    if piece.error is not None:
                        errors[piece.index] = piece.error
                    elif piece.done < started[piece.index].size:
                        unfinished.add(piece.index)
                    if piece.outputs is not None:
                        cut = piece.cut
                        with evaluating(parcel.title):
                            begun[piece.index] = extended(begun.get(piece.index), piece)
                while started and rest(head := min(started)).done == started[head].size:
                    yield started.pop(head), begun.pop(head), dict(begun)
                if started and min(started) in errors:
                    raise errors[min(started)]
                if begun:
                    save(begun=dict(begun))
        if not unfinished:
            return
