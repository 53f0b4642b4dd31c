"""One trial of a claim, and the random streams that feed it. Workers are sent seeds, not data."""

import hashlib
import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rvtheory._base import guard
from rvtheory._base.errors import Failed, Hang, Stopped, SubjectFailure, UsageError, describe
from rvtheory._model import names, returns
from rvtheory._model.subject import is_hypothesis_signal, is_refusal
from rvtheory._sampling.copies import Copies
from rvtheory._sampling.global_generators import seed_globals

Outputs = dict[str, NDArray[np.float64]]
CHUNK_NUMBERS = 2**21
LARGEST_CHUNK = 1024
# The output that holds a trial's likelihood ratio under a proposal law. No claim can return this name.
RATIO = "likelihood ratio"
LIST_THE_SUBJECTS = "mend it, or list the code under test in subjects= so that its errors count as failures"
_REUSABLE = (dict, np.ndarray)  # a function may fill and return the same one each time


@contextmanager
def evaluating(title: str, remedy: str = LIST_THE_SUBJECTS) -> Iterator[None]:
    """Tell a failure of the code under test from a mistake in the claim."""
    try:
        yield
    except (SubjectFailure, Hang) as error:
        raise Failed(" ".join(error.message.split()), error.inputs, isinstance(error, Hang)) from None
    except AssertionError as error:
        raise Failed(" ".join(str(error).split()) or "an assertion failed") from None
    except UsageError as error:
        raise UsageError(f"{title}: {error}") from None
    except MemoryError:
        raise UsageError(f"{title}: out of memory; use a smaller instance") from None
    except (KeyboardInterrupt, Stopped):
        raise
    except BaseException as error:
        if is_hypothesis_signal(error):
            raise
        raise UsageError(f"{title}: the claim's own function raised {describe(error)}; {remedy}") from error


def stream_key(seed: int, *labels: object) -> tuple[int, int]:
    return seed, int.from_bytes(hashlib.sha256(repr(labels).encode()).digest()[:8])


class SFC64(np.random.SFC64):
    """NumPy's, under the name that its states carry, and aware of being copied.

    Code that draws from copies of `rng` leaves it where it was, so the next trial would get the same numbers.
    """

    copied = False

    def __reduce__(self) -> Any:
        self.copied = True
        return super().__reduce__()

    def move_on(self) -> None:
        self.state, self.copied = np.random.SFC64(self.random_raw(4)).state, False


def generator(key: tuple[int, int], chunk: int) -> np.random.Generator:
    return np.random.Generator(SFC64(np.random.SeedSequence(key[0], spawn_key=(key[1], chunk))))


def chunks(total: int, cost: int) -> Iterator[int]:
    """Chunk sizes. They start small, so that a gross fault costs little, and depend on the instance alone."""
    largest = max(1, min(LARGEST_CHUNK, CHUNK_NUMBERS // cost))
    for size in itertools.chain([32, 32, 64, 128, 256, 256, 512], itertools.repeat(LARGEST_CHUNK)):
        if total <= 0:
            return
        yield min(size, largest, total)
        total -= min(size, largest)


@dataclass
class Cut:
    """How many trials to give a slow batched function at a time, so that a call takes about `seconds`.

    The size is 0 if its calls cannot be cut.
    """

    size: int
    seconds: float

    def learn(self, size: int, seconds: float) -> None:
        if size == self.size or seconds > self.seconds:
            self.size = max(1, round(size * min(self.seconds / max(seconds, 1e-9), 4)))


@dataclass(frozen=True)
class Trial:
    """A claim's function, with all that it needs but the random numbers."""

    title: str
    function: Callable[..., Any]
    arguments: Mapping[str, Any]
    asks: frozenset[str]  # among x, rng and trials
    batched: bool
    law: Any
    n: int
    cost: int
    key: tuple[int, int]
    batch: int = LARGEST_CHUNK  # the most trials in one call, if it is batched
    may_be_slow: bool = False  # batched, and not all this package's code
    row_by_row: bool = False  # each sample is drawn by a call of its own
    log_ratio: Callable[[Any], Any] | None = None  # of each sample, where `law` is a proposal
    # Not empty once the function is known to use a global generator. That saves time and changes no result.
    uses_globals: set[bool] = field(default_factory=set)
    # The same, for the names of the arguments that it changes in place.
    changes: set[str] = field(default_factory=set)

    def on_copies(self) -> "Trial":
        """The trial, with a copy of its arguments' data for each call."""
        return replace(self, function=Copies(self.arguments, set(self.arguments)).around(self.function))

    def draw(self, rng: np.random.Generator, size: int) -> Any:
        if names.SAMPLE not in self.asks:
            return None
        with evaluating(self.title):
            if self.row_by_row:
                x = np.concatenate([self.law.draw(rng, (1, self.n)) for _ in range(size)])
            else:
                x = np.asarray(self.law.draw(rng, (size, self.n)))
        if x.shape[:2] != (size, self.n):
            raise UsageError(
                f"{self.title}: the sampler returned shape {x.shape} when asked for {(size, self.n)}; "
                "draw(rng, shape) must return that shape, followed by the shape of one point"
            )
        return x

    def call(
        self,
        x: Any,
        trials: range,
        rng: np.random.Generator,
        deadline: float = math.inf,
        global_seed: tuple[int, ...] | None = None,
        cut: Cut | None = None,
    ) -> Outputs:
        """Named outputs, with one entry for each of these rows of `x` that is begun before the `deadline`.

        With a `global_seed`, the global generators are seeded afresh before each call. A `cut` splits a
        batched call into shorter ones, and those are not seeded again.
        """
        offered = {names.RNG: rng, names.TRIALS: 1}
        given = {name: value for name, value in offered.items() if name in self.asks}
        function = partial(self.function, **self.arguments, **given)
        step = self.batch if self.batched else 1
        answers: list[Any] = []
        clock, i, bits = time.monotonic, trials.start, cast(SFC64, rng.bit_generator)
        try:
            with evaluating(self.title):
                if self.batched:
                    while i < trials.stop and not (answers and clock() > deadline):
                        if global_seed is not None and i % step == 0:
                            seed_globals(*global_seed, i)
                        batch = range(i - i % step, min(i - i % step + step, trials.stop))
                        part, start = range(i, min(batch.stop, i + (cut.size if cut else step))), clock()
                        with guard.batch_of(len(batch)):
                            answers.append(self._batch(function, x, part))
                        if cut:
                            cut.learn(len(part), clock() - start)
                        if bits.copied:
                            bits.move_on()
                        i = part.stop
                    return joined(answers)
                arguments = dict(function.keywords)  # a partial would merge them anew on each call
                for i in trials:
                    if global_seed is not None:
                        seed_globals(*global_seed, i)
                    if x is not None:
                        arguments[names.SAMPLE] = x[i]
                    try:
                        answer = function.func(**arguments)
                    except Exception as error:
                        if not is_refusal(error):
                            raise
                        answer = returns.DECLINED
                    answers.append(answer.copy() if type(answer) in _REUSABLE else answer)
                    if bits.copied:
                        bits.move_on()
                    if clock() > deadline:
                        break
                return returns.of_trials(answers)
        except Failed as failed:
            failed.trials = min(i - i % step + step, trials.stop)
            raise
        except UsageError:
            raise
        except Exception as error:  # Hypothesis's own, which only a for-all claim can act on
            raise UsageError(
                f"{self.title}: the function raised {describe(error)}; Hypothesis works only in for_all"
            ) from None

    def _batch(self, function: Callable[..., Any], x: Any, trials: range) -> Outputs:
        def on(size: int, **changed: Any) -> Any:
            given = {names.TRIALS: size, **changed}
            given |= {} if x is None else {names.SAMPLE: x[trials.start : trials.start + size]}
            return function(**{name: value for name, value in given.items() if name in self.asks})

        return returns.of_batch(on(len(trials)), len(trials), lambda: on(1, rng=np.random.default_rng(0)))


def as_table(outputs: Outputs) -> NDArray[np.float64]:
    """All the numbers of each trial, as one row."""
    return np.column_stack([column.reshape(len(column), -1) for column in outputs.values()])


def joined(parts: list[Outputs]) -> Outputs:
    """The outputs of one run of trials after another."""
    if len(parts) == 1:
        return parts[0]
    if len({tuple(sorted((name, v.shape[1:]) for name, v in part.items())) for part in parts}) > 1:
        raise UsageError("the function must return the same names and shapes on every trial")
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
