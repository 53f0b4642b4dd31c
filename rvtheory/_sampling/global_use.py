"""What a claim's code does with the global generators, as seen on a few trials."""

import itertools
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from functools import wraps
from typing import Any, NamedTuple

from rvtheory._base.errors import Failed, UsageError
from rvtheory._model.case import Case
from rvtheory._model.subject import Subject
from rvtheory._sampling.global_generators import borrowed_globals, global_state, seed_globals
from rvtheory._sampling.prepare import is_our_function
from rvtheory._sampling.trials import Trial, generator, stream_key
from rvtheory._workers.bench import Bench

# So many trials are watched, and so many calls of subjects in each.
TRIALS, CALLS = 8, 64


class Use(Enum):
    NONE = "it draws nothing from them, or only after seeding them itself"
    DRAWS = "the code draws from a global generator"
    FROZEN = "a subject reseeds a global generator, so later code draws the same noise on every trial"


class Stretch(NamedTuple):
    """One call of a subject, or the function's own work between two, begun with freshly seeded generators."""

    of_subject: bool
    before: tuple[Any, ...]
    after: tuple[Any, ...]


def use_of_globals(case: Case, bench: Bench, trial: Trial) -> Use:
    """This package's own claims draw nothing from them, so they are spared the probe."""
    if not is_our_function(trial.function):
        with suppress(Failed, UsageError):
            return Use(bench.call(_use, trial, case.title))
    return Use.NONE


def _use(trial: Trial) -> Use:
    """A task. Code reseeds a generator if it leaves it in one state on two trials."""
    first, use = _watched(trial, 0), Use.NONE
    if all(stretch.before == stretch.after for stretch in first):
        return use
    runs = [first, *(_watched(trial, index) for index in range(1, TRIALS))]
    for which in range(len(first[0].after)):
        trials_with = Counter(state for run in runs for state in {stretch.after[which] for stretch in run})
        for run in runs:
            seeder = None
            for stretch in run:
                if trials_with[stretch.after[which]] > 1:
                    seeder = stretch
                elif stretch.before[which] != stretch.after[which]:
                    if seeder is None:
                        use = Use.DRAWS
                    elif seeder.of_subject:  # a seed that the claim's function sets is its own affair
                        return Use.FROZEN
    return use


def _watched(trial: Trial, index: int) -> list[Stretch]:
    key, stretches, starts = stream_key(trial.key[0], trial.key[1], "reseeding"), list[Stretch](), []
    calls = itertools.count()

    def begin() -> None:
        seed_globals(*key, index, len(stretches))
        starts.append(global_state())

    def end(of_subject: bool) -> None:
        stretches.append(Stretch(of_subject, starts[-1], global_state()))
        begin()

    def watch(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **named: Any) -> Any:
            if next(calls) >= CALLS:
                return function(*arguments, **named)
            end(of_subject=False)
            try:
                return function(*arguments, **named)
            finally:
                end(of_subject=True)

        return call

    arguments = {
        name: replace(value, function=watch(value.function)) if isinstance(value, Subject) else value
        for name, value in trial.arguments.items()
    }
    with borrowed_globals():
        x = trial.draw(rng := generator(key, index), 1)
        begin()
        replace(trial, arguments=arguments).on_copies().call(x, range(1), rng)
        end(of_subject=False)
    return stretches
