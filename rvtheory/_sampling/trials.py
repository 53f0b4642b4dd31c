"""Running a claim's function on a chunk of trials. This is what workers are sent: seeds, not data."""

import hashlib
import itertools
import math
import pickle
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rvtheory._base.errors import Failed, Hang, SubjectFailure, UsageError, describe
from rvtheory._model import names

Outputs = dict[str, NDArray[np.float64]]
CHUNK_NUMBERS = 2**21
REPEATS = 6


class NotRepeatable(Exception):
    """The function is random, or minds an order that it was said to ignore: it cannot be enumerated."""


@contextmanager
def evaluating(title: str) -> Iterator[None]:
    """Tell a failure of the code under test from a mistake in the claim."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (SubjectFailure, Hang) as error:
        raise Failed(" ".join(error.message.split()), error.inputs, isinstance(error, Hang)) from None
    except AssertionError as error:
        raise Failed(" ".join(str(error).split()) or "an assertion failed") from None
    except UsageError as error:
        raise UsageError(f"{title}: {error}") from None
    except MemoryError:
        raise UsageError(f"{title}: out of memory; use a smaller instance") from None
    except (Exception, SystemExit) as error:
        if type(error).__module__.startswith("hypothesis"):
            raise
        raise UsageError(
            f"{title}: the claim's own function raised {describe(error)}; mend it, or list the code under "
            "test in subjects= so that its errors count as failures"
        ) from error


def stream_key(seed: int, *labels: object) -> tuple[int, int]:
    return seed, int.from_bytes(hashlib.sha256(repr(labels).encode()).digest()[:8])


def generator(key: tuple[int, int], chunk: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(key[0], spawn_key=(key[1], chunk))))


def chunks(total: int, cost: int) -> Iterator[int]:
    """Chunk sizes. They start small, so that a gross fault costs little, and depend on the instance alone."""
    largest = max(1, min(1024, CHUNK_NUMBERS // cost))
    for size in itertools.chain([32, 32, 64, 128, 256, 256, 512], itertools.repeat(1024)):
        if total <= 0:
            return
        yield min(size, largest, total)
        total -= min(size, largest)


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

    def draw(self, rng: np.random.Generator, size: int) -> Any:
        if names.SAMPLE not in self.asks:
            return None
        with evaluating(self.title):
            x = np.asarray(self.law.draw(rng, (size, self.n)))
        if x.shape[:2] != (size, self.n):
            raise UsageError(
                f"{self.title}: the sampler returned shape {x.shape} when asked for {(size, self.n)}; "
                "draw(rng, shape) must return that shape, followed by the shape of one point"
            )
        return x

    def call(self, x: Any, size: int, rng: np.random.Generator) -> Outputs:
        """Named outputs, each with one entry a trial."""

        def once(x: Any, size: int) -> dict[str, Any]:
            offered = {names.SAMPLE: x, names.RNG: rng, names.TRIALS: size}
            return named(self.function(**self.arguments, **{name: offered[name] for name in self.asks}))

        with evaluating(self.title):
            if self.batched:
                outputs = once(x, size)
            else:
                each = [once(None if x is None else x[i], 1) for i in range(size)]
                outputs = {name: [one.get(name) for one in each] for name in each[0]}
            return {name: self._column(name, value, size) for name, value in outputs.items()}

    def _column(self, name: str, value: Any, size: int) -> NDArray[np.float64]:
        kind = np.asarray(value, dtype=None if self.batched else object)
        if name == names.VALUE and kind.size and isinstance(kind.flat[0], bool | np.bool_ | complex):
            raise UsageError(
                f"the function returned {kind.flat[0]}; return the quantity itself, as a real number, not "
                "whether it is within the bound (for the indicator of an event, multiply it by 1.0)"
            )
        try:
            column = np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise UsageError(f"the function must return numbers of one shape, but {name!r} is not") from None
        if column.ndim == 0 and name != names.VALUE:
            return np.full(size, column)
        if column.shape[:1] != (size,):
            raise UsageError(
                f"the function returned shape {column.shape} for {size} trials; with batched=True it must "
                "return one value a trial, so reduce x with axis=1"
            )
        return column


def named(answer: Any) -> dict[str, Any]:
    if answer is None:
        raise UsageError("the function returned None; return the quantity that the bound limits")
    return dict(answer) if isinstance(answer, Mapping) else {names.VALUE: answer}


def on_draws(trial: Trial, *chunks: tuple[int, int]) -> list[Outputs]:
    """Run each chunk, given by its index and its size."""
    streams = ((generator(trial.key, index), size) for index, size in chunks)
    return [trial.call(trial.draw(rng, size), size, rng) for rng, size in streams]


def on_rows(trial: Trial, chunk: int, rows: Any, exact: bool, any_order: bool = False) -> Outputs:
    """Run on given samples of a finite law.

    For an `exact` answer some are run again, shuffled if they stand for `any_order`, and must agree.
    """
    rng = generator(trial.key, chunk)
    before = pickle.dumps(rng)
    outputs = trial.call(trial.law.atoms[rows], len(rows), rng)
    if exact:
        some = slice(None, None, math.ceil(len(rows) / REPEATS))
        twins = generator(trial.key, chunk).permuted(rows[some], axis=1) if any_order else rows[some]
        again = trial.call(trial.law.atoms[twins], len(twins), rng)
        # Batches of other sizes may round differently.
        same = all(
            np.allclose(v[some], again[k], 1e-9, 1e-12 * np.abs(v).max(), True) for k, v in outputs.items()
        )
        if not same or pickle.dumps(rng) != before:
            raise NotRepeatable
    return outputs
