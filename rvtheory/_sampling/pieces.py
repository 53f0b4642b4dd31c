"""The tasks that run chunks of trials. A slow chunk is run in pieces, which change nothing in its outputs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rvtheory._base.errors import Failed, UsageError
from rvtheory._sampling.global_generators import borrowed_globals, global_state, seed_globals
from rvtheory._sampling.trials import RATIO, Outputs, Trial, evaluating, generator

PIECE_SECONDS = 1.0


@dataclass(frozen=True)
class Chunk:
    """Trials that share a random stream. Their samples are drawn from it, unless `rows` gives them."""

    index: int
    size: int
    rows: Any = None  # each a sample of a finite law, as indices of atoms
    done: int = 0
    position: tuple[int, ...] = ()  # where the stream stands after the trials that are done


@dataclass(frozen=True)
class Piece:
    """What came of some of a chunk's trials, and where to go on from."""

    index: int
    done: int
    position: tuple[int, ...]
    outputs: Outputs | None = None
    drew: bool = False  # the function took random numbers, from `rng` or a global generator
    size_of_x: float = 0.0
    error: Exception | None = None  # it is kept until the chunks before this one are finished


class Tapped(np.random.Generator):
    """A generator whose draws pass through `tap(name of the method, what it drew)`."""

    tap: Callable[[str, Any], Any]

    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        if name.startswith("_") or name in ("tap", "spawn") or not callable(found):
            return found
        plain = getattr(np.random.Generator(self.bit_generator), name)
        return lambda *args, **keywords: self.tap(name, plain(*args, **keywords))


def tapped(rng: np.random.Generator, tap: Callable[[str, Any], Any]) -> Tapped:
    twin = Tapped(rng.bit_generator)
    twin.tap = tap
    return twin


def advance(trial: Trial, *chunks: Chunk) -> list[Piece]:
    """A task: go on with each chunk in turn, for about PIECE_SECONDS in all."""
    deadline, pieces = time.monotonic() + PIECE_SECONDS, list[Piece]()
    for chunk in chunks:
        late = pieces and (time.monotonic() > deadline or any(piece.error for piece in pieces))
        pieces.append(Piece(chunk.index, chunk.done, chunk.position) if late else run(trial, chunk, deadline))
    return pieces


def run(
    trial: Trial,
    chunk: Chunk,
    deadline: float = math.inf,
    stop: int | None = None,
    alter: Callable[[Any, np.random.Generator], tuple[Any, np.random.Generator]] | None = None,
) -> Piece:
    """Run a chunk from where it stands, up to trial `stop`. `alter` may replace its samples and generator."""
    outputs, error, careful = None, None, bool(trial.uses_globals)
    with borrowed_globals():
        x, rng = samples(trial, chunk)
        _move(rng, chunk.position)
        before, size_of_x = (global_state(), _position(rng)), largest(None if x is None else x[:4])
        with evaluating(trial.title):
            log_ratio = trial.log_ratio and trial.log_ratio(x)
        try:
            x, given = (x, rng) if alter is None else alter(x, rng)
            trials, seed = range(chunk.done, stop or chunk.size), (*trial.key, chunk.index)
            outputs = trial.call(x, trials, given, deadline, seed if careful else None)
        except (Failed, UsageError) as raised:
            error = raised
        touched = global_state() != before[0] and not careful
    if touched and not (isinstance(error, Failed) and error.hung):
        trial.uses_globals.add(True)
        return run(trial, chunk, deadline, stop, alter)
    if outputs is None:
        return Piece(chunk.index, chunk.done, chunk.position, error=error)
    done = chunk.done + len(next(iter(outputs.values())))
    if log_ratio is not None:
        outputs = outputs | {RATIO: np.exp(np.minimum(log_ratio[chunk.done : done], 700))}
    return Piece(chunk.index, done, _position(rng), outputs, _position(rng) != before[1], size_of_x)


def samples(trial: Trial, chunk: Chunk) -> tuple[Any, np.random.Generator]:
    """The chunk's samples, and its stream after drawing them. It seeds the global generators."""
    rng = generator(trial.key, chunk.index)
    seed_globals(*trial.key, chunk.index)
    return trial.draw(rng, chunk.size) if chunk.rows is None else trial.law.atoms[chunk.rows], rng


def largest(numbers: Any) -> float:
    """The greatest finite magnitude in a float or an array of numbers; 0 for anything else."""
    if not isinstance(numbers, float | np.ndarray) or np.asarray(numbers).dtype.kind not in "iuf":
        return 0.0
    sizes = np.abs(np.asarray(numbers, float))
    return float(sizes.max(initial=0, where=sizes < math.inf))


def on_draws(trial: Trial, *chunks: tuple[int, int]) -> list[Outputs]:
    """The outputs of each chunk, given by its index and its size."""
    return [_whole(run(trial, Chunk(index, size))) for index, size in chunks]


def on_rows(trial: Trial, index: int, rows: Any) -> Outputs:
    """The outputs on given samples of a finite law."""
    return _whole(run(trial, Chunk(index, len(rows), rows)))


def _whole(piece: Piece) -> Outputs:
    if piece.error is not None:
        raise piece.error
    assert piece.outputs is not None
    return piece.outputs


def _position(rng: Any) -> tuple[int, ...]:
    state, spawned = rng.bit_generator.state, rng.bit_generator.seed_seq.n_children_spawned
    return (*state["state"]["state"].tolist(), state["has_uint32"], state["uinteger"], spawned)


def _move(rng: Any, position: tuple[int, ...]) -> None:
    if position:
        bits = rng.bit_generator
        *words, half_left, half, spawned = position
        moved = {"state": {"state": np.array(words, np.uint64)}, "has_uint32": half_left, "uinteger": half}
        bits.state = bits.state | moved
        bits.seed_seq.spawn(spawned - bits.seed_seq.n_children_spawned)
