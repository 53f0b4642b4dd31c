"""Whether trials that are made in one call each have random numbers of their own.

If that cannot be seen, they are made one at a time. That is slower, and is right whatever the code does.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rvtheory._base.errors import Failed, UsageError
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.laws import Sampler
from rvtheory._sampling.global_generators import borrowed_globals, global_state, seed_globals
from rvtheory._sampling.pieces import place_in, tapped
from rvtheory._sampling.prepare import is_our_function
from rvtheory._sampling.trials import CHUNK_NUMBERS, Trial, as_table, generator, stream_key
from rvtheory._workers import journal
from rvtheory._workers.bench import Bench

ONE_AT_A_TIME = (
    "called on one trial at a time, as a batch may share random numbers; for speed, take them all from rng, "
    "in arrays with an axis of trials"
)
NOT_ALONE = (
    "a batch may share random numbers, and the function fails on a batch of one trial; take every random "
    "number from rng, in arrays with an axis of trials, or drop batched=True"
)
# The first and the last of so many trials keep their random numbers, while the others get new ones.
ROWS, REDRAWS = 6, 3
ENDS = [0, ROWS - 1]

# It makes so many trials, and gives a row for each.
Rows = Callable[[int, np.random.Generator], Any]


def kept_apart(case: Case, bench: Bench, trial: Trial) -> Case:
    """The case, with its sampler or its batched function limited to one trial a call if it has to be."""
    if 2 * trial.cost > CHUNK_NUMBERS:
        return case
    if names.SAMPLE in trial.asks and type(trial.law) is Sampler and not is_our_function(trial.law.draw):
        trial = replace(trial, row_by_row=bench.call(_once, trial, case.title, _sampler_shares))
    tried = trial.batched and not is_our_function(trial.function)
    singly = tried and bench.call(_once, trial, case.title, _function_shares)
    recipe = replace(case.recipe, draws_singly=trial.row_by_row, calls_singly=singly)
    return replace(case, recipe=recipe, notes=[*case.notes, *[ONE_AT_A_TIME] * singly])


def _once(trial: Trial, test: Callable[[Trial], bool]) -> bool:
    """A task. A resumed check remembers the answer."""
    book, key = journal.current(), f"{test.__name__} {trial.key[1]}"
    if key not in book.steps:
        with borrowed_globals():
            seed_globals(*trial.key, 0)
            book.keep(key, test(trial))
    return bool(book.steps[key])


def _sampler_shares(trial: Trial) -> bool:
    return _is_in_doubt(trial, lambda size, rng: trial.draw(rng, size))


def _function_shares(trial: Trial) -> bool:
    x = trial.draw(generator(trial.key, 0), ROWS)

    def rows(size: int, rng: np.random.Generator) -> Any:
        return as_table(trial.on_copies().call(None if x is None else x[:size].copy(), range(size), rng))

    if not _is_in_doubt(trial, rows):
        return False
    if _unless_it_fails(lambda: rows(1, _stream(trial, 0))) is None:
        raise UsageError(f"{trial.title}: {NOT_ALONE}")
    return True


def _is_in_doubt(trial: Trial, rows: Rows) -> bool:
    """Code that cannot be watched may share. What fails unwatched too is left for the check to report."""
    shares = _unless_it_fails(lambda: _may_share(trial, rows))
    return _unless_it_fails(lambda: rows(ROWS, _stream(trial, 0))) is not None if shares is None else shares


def _unless_it_fails(work: Callable[[], Any]) -> Any:
    """None if it fails every time, for that may be due to the way it is called."""
    try:
        return work()
    except UsageError:
        return None
    except Failed as failed:
        if not failed.hung:
            try:
                work()
            except (Failed, UsageError):
                return None
        raise


def _stream(trial: Trial, index: int) -> np.random.Generator:
    return generator(stream_key(trial.key[0], trial.key[1], "sharing"), index)


def _may_share(trial: Trial, rows: Rows) -> bool:
    """Not if each draw has an axis of trials, and a trial's row depends on its own part of them alone."""
    unwatched = _stream(trial, 1 + REDRAWS)
    before = global_state(), place_in(unwatched)
    (_, few), (table, kept) = (
        _recorded(rows, size, _stream(trial, 0), unwatched.bit_generator) for size in (ROWS // 2, ROWS)
    )
    axes = list(map(axis_of_trials, few, kept))
    if len(few) != len(kept) or None in axes or (global_state(), place_in(unwatched)) != before:
        return True
    tables = (_redrawn(rows, _stream(trial, 1 + index), kept, axes) for index in range(REDRAWS))
    return not all(_agree(other[ENDS], table[ENDS]) for other in tables)


def _recorded(rows: Rows, size: int, rng: np.random.Generator, bits: Any) -> tuple[Any, list[Any]]:
    draws: list[Any] = []

    def tap(_: str, drawn: Any) -> Any:
        draws.append(drawn.copy() if isinstance(drawn, np.ndarray) else np.array(0))
        return drawn

    return np.copy(rows(size, tapped(rng, tap, bits))), draws


def axis_of_trials(few: Any, many: Any, trials: tuple[int, int] = (ROWS // 2, ROWS)) -> int | None:
    """The one axis whose length grows with the trials, given the same draw for two numbers of `trials`."""
    grown = [axis for axis, length in enumerate(few.shape) if many.shape[axis:][:1] != (length,)]
    if len(grown) != 1 or few.ndim != many.ndim:
        return None
    each, left = divmod(many.shape[grown[0]], trials[1])
    return grown[0] if not left and few.shape[grown[0]] == each * trials[0] else None


def _redrawn(rows: Rows, rng: np.random.Generator, kept: list[Any], axes: list[Any]) -> Any:
    """The rows from new random numbers, but for those of the first and the last trial."""
    earlier = zip(kept, axes, strict=True)

    def tap(_: str, drawn: Any) -> Any:
        old, axis = next(earlier, (None, 0))
        if isinstance(drawn, np.ndarray) and old is not None and drawn.shape == old.shape:
            for end in ENDS:
                np.split(drawn, ROWS, axis)[end][...] = np.split(old, ROWS, axis)[end]
        return drawn

    return rows(ROWS, tapped(rng, tap))


def _agree(first: Any, second: Any) -> bool:
    if first.dtype.kind != "f" or first.shape != second.shape:
        return np.array_equal(first, second)
    return np.allclose(first, second, 1e-9, 0, equal_nan=True)
