"""The tasks that run chunks of trials. A slow chunk is run in pieces, which change nothing in its outputs."""

import json
import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rvtheory._base import codec
from rvtheory._base.errors import Failed, UsageError
from rvtheory._sampling.copies import Copies
from rvtheory._sampling.cutting import cut_for
from rvtheory._sampling.global_generators import borrowed_globals, global_state, seed_globals
from rvtheory._sampling.recall import recalling
from rvtheory._sampling.trials import RATIO, Cut, Outputs, Trial, evaluating, generator, joined
from rvtheory._workers import journal

PIECE_SECONDS = 1.0
# A piece is worth keeping in a journal if it took the first time, and the second for each number it gave.
SLOW_CHUNK_SECONDS, SLOW_NUMBER_SECONDS = 0.005, 1e-4

Part = dict[str, Any]  # a chunk's pieces so far, as plain data
# The state of a chunk's stream. In the middle of a batch, that of the global generators may come first.
Position = tuple[Any, ...]


@dataclass(frozen=True)
class Chunk:
    """Trials that share a random stream. Their samples are drawn from it, unless `rows` gives them."""

    index: int
    size: int
    rows: Any = None  # each a sample of a finite law, as indices of atoms
    done: int = 0
    position: Position = ()  # where the stream stands after the trials that are done
    cut: Cut | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Piece:
    """What came of some of a chunk's trials, and where to go on from."""

    index: int
    done: int
    position: Position
    outputs: Outputs | None = None
    drew: bool = False  # the function took random numbers, from `rng` or a global generator
    size_of_x: float = 0.0
    error: Exception | None = None  # it is kept until the chunks before this one are finished
    cut: Cut | None = None


class Tapped(np.random.Generator):
    """A generator whose draws, and its children's, pass through `tap(name of the method, what it drew)`."""

    tap: Callable[[str, Any], Any]
    source: np.random.Generator

    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        if name.startswith("_") or name == "tap" or not callable(found):
            return found
        plain = getattr(self.source, name)
        if name == "spawn":
            return lambda n_children: [tapped(child, self.tap) for child in plain(n_children)]
        return lambda *args, **keywords: self.tap(name, plain(*args, **keywords))


def tapped(rng: np.random.Generator, tap: Callable[[str, Any], Any], bits: Any = None) -> Tapped:
    """With `bits`, code that goes around its methods, to its bit generator, gets that one."""
    twin = Tapped(bits or rng.bit_generator)
    twin.tap, twin.source = tap, rng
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
    own = Copies(trial.arguments, trial.changes)
    called, cut, label = (
        replace(trial, function=own.around(trial.function), arguments=own.values),
        chunk.cut,
        f"call {trial.key[1]} {chunk.index} ",
    )
    if cut is not None and not cut.size:
        called, cut = recalling(called, label), None
    with borrowed_globals():
        x, rng = samples(trial, chunk)
        careful |= _move(rng, chunk.position)
        before, size_of_x = (global_state(), place_in(rng)), largest(None if x is None else x[:4])
        with evaluating(trial.title):
            log_ratio = trial.log_ratio and trial.log_ratio(x)
        try:
            x, given = (x, rng) if alter is None else alter(x, rng)
            trials, seed = range(chunk.done, stop or chunk.size), (*trial.key, chunk.index)
            outputs = called.call(x, trials, given, deadline, seed if careful else None, cut)
        except (Failed, UsageError) as raised:
            error = raised
        touched = global_state() != before[0] and not careful
        done = chunk.done + len(next(iter(outputs.values()))) if outputs else chunk.done
        midway = careful and trial.batched and done % trial.batch and done < chunk.size
        position = (_globals(), *place_in(rng)) if midway else place_in(rng)
    if cut is not chunk.cut:
        journal.current().forget(label)
    changed = own.changed()
    if (touched or changed) and not (isinstance(error, Failed) and error.hung):
        trial.uses_globals.update([True] * touched)
        trial.changes.update(changed)
        return run(trial, chunk, deadline, stop, alter)
    if outputs is None:
        return Piece(chunk.index, chunk.done, chunk.position, error=error)
    if log_ratio is not None:
        outputs = outputs | {RATIO: np.exp(np.minimum(log_ratio[chunk.done : done], 700))}
    return Piece(chunk.index, done, position, outputs, place_in(rng) != before[1], size_of_x, cut=chunk.cut)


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
    return [whole(trial, Chunk(index, size))["outputs"] for index, size in chunks]


def on_rows(trial: Trial, index: int, rows: Any) -> Outputs:
    """The outputs on given samples of a finite law."""
    return dict(whole(trial, Chunk(index, len(rows), rows))["outputs"])


def whole(trial: Trial, chunk: Chunk, label: object = "") -> Part:
    """All of a chunk, within a longer task. Its journal keeps the slow ones, by their `label` and index."""
    book, key = journal.current(), f"chunk {label} {chunk.index} {chunk.size}"
    part, before = book.steps.get(key), book.done
    chunk = replace(chunk, cut=cut_for(trial) if trial.may_be_slow else None)
    while part is None or part["done"] < chunk.size:
        start, chunk = time.monotonic(), resumed(chunk, part)
        piece = run(trial, chunk, start + PIECE_SECONDS)
        if piece.error is not None:
            raise piece.error
        with evaluating(trial.title):
            part = extended(part, replace(piece, drew=piece.drew or bool(trial.uses_globals)))
        numbers = sum(column.size for column in (piece.outputs or {}).values())
        if time.monotonic() - start > SLOW_CHUNK_SECONDS + numbers * SLOW_NUMBER_SECONDS:
            book.keep(key, part)
        book.count(before + part["done"])
    book.count(before + chunk.size)
    return part


def resumed(chunk: Chunk, part: Part | None) -> Chunk:
    return chunk if part is None else replace(chunk, done=part["done"], position=part["position"])


def extended(part: Part | None, piece: Piece) -> Part:
    assert piece.outputs is not None
    return {
        "done": piece.done,
        "position": piece.position,
        "outputs": piece.outputs if part is None else joined([part["outputs"], piece.outputs]),
        "drew": piece.drew or (part is not None and part["drew"]),
        "size_of_x": piece.size_of_x,
    }


def place_in(rng: Any) -> tuple[int, ...]:
    state, spawned = rng.bit_generator.state, rng.bit_generator.seed_seq.n_children_spawned
    return (*state["state"]["state"].tolist(), state["has_uint32"], state["uinteger"], spawned)


def _globals() -> str:
    return json.dumps(codec.encode((np.random.get_state(legacy=False), random.getstate())))  # noqa: NPY002


def _move(rng: Any, position: Position) -> bool:
    """Whether the global generators were moved too."""
    if position and isinstance(position[0], str):
        of_numpy, of_python = codec.decode(json.loads(position[0]))
        np.random.set_state(of_numpy)  # noqa: NPY002
        random.setstate(of_python)
        _move(rng, position[1:])
        return True
    if position:
        bits = rng.bit_generator
        *words, half_left, half, spawned = position
        moved = {"state": {"state": np.array(words, np.uint64)}, "has_uint32": half_left, "uinteger": half}
        bits.state = bits.state | moved
        bits.seed_seq.spawn(spawned - bits.seed_seq.n_children_spawned)
    return False
