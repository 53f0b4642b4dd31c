"""What holds for every public function of `algorithms/`, whichever paper it is from."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.properties.regimes import (
    CROWD,
    LONG,
    ODD,
    REGIMES,
    SMALL,
    WHOLE,
    WIDE,
    Arguments,
    Function,
)

_WHOLE_ANSWER = "the answer"
_PARTS_OF_A_BATCH: list[Any] = [(0, 0), (-1, -1), (1, slice(1, 3))]


def _parts(answer: Any) -> dict[str, Any]:
    return answer if isinstance(answer, dict) else {_WHOLE_ANSWER: answer}


def _answer(function: Function, arguments: Arguments, where: Any) -> Any:
    """The function's answer. An exception, or a change to an input, refutes the claim."""
    before = copy.deepcopy(arguments)
    try:
        answer = rv.Subject(lambda: function.call(**arguments))()
    except rv.Violation as failure:
        raise rv.Violation(f"{where}: {failure}") from failure
    for name, value in before.items():
        assert np.array_equal(arguments[name], value), f"{where}: the input {name} was changed"
    return answer


def _difference(answer: Any, expected: Any, tolerance: float) -> str | None:
    for name, right in _parts(expected).items():
        got, right = np.asarray(_parts(answer)[name], dtype=float), np.asarray(right, dtype=float)
        if got.shape != right.shape:
            return f"{name} has shape {got.shape}, not {right.shape}"
        size = np.abs(right).max(initial=0, where=np.isfinite(right))
        if not (close := np.abs(got - right) <= tolerance * size).all():
            at = tuple(np.argwhere(~close)[0].tolist())
            return f"{name} has {got[at]:.12g} at {list(at)}, not {right[at]:.12g}"
    return None


def _departure(function: Function, answer: Any, arguments: Arguments) -> str | None:
    """How the answer differs from the definition's first choice, unless it is one of its choices."""
    first = None
    try:
        expected = function.expect(answer, **arguments)
        for choice in expected if isinstance(expected, Iterator) else [expected]:
            if (difference := _difference(answer, choice, function.tolerance)) is None:
                return None
            first = first or difference
    except (ValueError, IndexError) as error:  # the definition starts from the answer, whatever its shape
        return f"the answer does not fit its definition: {error}"
    return first


def _assert_defined(function: Function, arguments: Arguments, where: Any) -> Any:
    answer = _answer(function, arguments, where)
    departure = _departure(function, answer, arguments)
    assert departure is None, f"{where}: {departure}"
    return answer


def _assert_same(function: Function, given: Arguments, plain: Arguments, expected: Any, where: str) -> None:
    """The answer to `given` is `expected`, unless the definition allows both for `plain`, as in a tie."""
    answer = _answer(function, given, where)
    if difference := _difference(answer, expected, function.tolerance):
        assert not any(_departure(function, one, plain) for one in (answer, expected)), (
            f"{where}: {difference}"
        )


def definitions(function: Function, seed: int) -> None:
    """Each function meets its definition on long, wide and odd samples, many blocks or chunks, and tiny δ."""
    rng = np.random.default_rng(seed)
    for regime in function.regimes(*REGIMES):
        _assert_defined(function, function.draw(regime, rng), regime)


def special_values(function: Function, seed: int) -> None:
    """Each function meets its definition where a parameter has zeros or ones, or a matrix has a pattern."""
    (regime,) = function.regimes(SMALL)
    arguments = function.draw(regime, np.random.default_rng(seed))
    for name, changes in function.special.items():
        for description, change in changes.items():
            value = change(np.asarray(arguments.get(name, 1.0)))  # a number, if left to its default
            given = arguments | {name: value if value.ndim else value.item()}
            _assert_defined(function, given, f"{regime}, {name} {description}")


def batches(function: Function, seed: int) -> None:
    """A batch gives what its samples give alone, each with its own parameters."""
    rng = np.random.default_rng(seed)
    for regime in function.regimes(ODD, WIDE):
        arguments = function.draw(regime, rng)
        together = _answer(function, arguments, regime)
        for index in _PARTS_OF_A_BATCH:
            alone = arguments | {name: arguments[name][index] for name in function.each}
            parts = {name: np.asarray(part)[index] for name, part in _parts(together).items()}
            expected = parts if isinstance(together, dict) else parts[_WHOLE_ANSWER]
            _assert_same(function, alone, alone, expected, f"{regime}, samples {index} alone")


def _as(kind: Any, value: Any) -> Any:
    """The value in another number type, if that holds it exactly."""
    if kind is list:
        return np.asarray(value).tolist()
    if not isinstance(value, np.ndarray | float):
        return value
    with np.errstate(all="ignore"):
        other = np.asarray(value).astype(kind)[()]
    return other if np.array_equal(other.astype(float), value) else value


def number_types(function: Function, seed: int) -> None:
    """The same numbers give the same answer as integers, in lower precision and in lists."""
    rng = np.random.default_rng(seed)
    for regime in function.regimes(WHOLE, WIDE):
        plain = function.draw(regime, rng)
        expected = _answer(function, plain, regime)
        for kind in (np.int8, np.float32, *((np.uint8, np.int64, list) if regime.d < 9 else ())):
            given = {name: _as(kind, value) for name, value in plain.items()}
            _assert_same(function, given, plain, expected, f"{regime}, given as {kind.__name__}")


def _read_only(a: Any) -> Any:
    view = a.view()
    view.flags.writeable = False
    return view


LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "in Fortran order": lambda a: np.array(a, order="F"),
    "with its last two axes exchanged in memory": lambda a: a.mT.copy().mT if a.ndim > 1 else a,
    "backwards and with gaps": lambda a: np.flip(np.stack([np.flip(a)] * 2, axis=-1))[..., 0],
    "in the other byte order": lambda a: a.astype(a.dtype.newbyteorder()),
    "read-only": _read_only,
}


def layouts(function: Function, seed: int) -> None:
    """The answer does not depend on how the arrays lie in memory."""
    rng = np.random.default_rng(seed)
    for regime in function.regimes(WHOLE, WIDE):
        plain = function.draw(regime, rng)
        expected = _answer(function, plain, regime)
        for layout in list(LAYOUTS)[: None if regime.d < 9 else 1]:
            arrays = {name: LAYOUTS[layout](a) for name, a in plain.items() if isinstance(a, np.ndarray)}
            _assert_same(function, plain | arrays, plain, expected, f"{regime}, {layout}")


def _neighbours(arguments: Arguments, other: Arguments) -> Iterator[str]:
    """Change one argument after another, in ways that a cache with a careless key would not notice."""
    for name, value in list(arguments.items()):
        if isinstance(value, np.ndarray):
            middle = slice(value.size // 3, value.size - value.size // 3)
            value.flat[middle] = other[name].flat[middle]
            yield f"the middle of {name} was changed in place"
        elif isinstance(value, float):
            arguments[name] = value * (0.3 if value < 1e-6 else 1 - 1e-7)
            yield f"{name} went from {value!r} to {arguments[name]!r}"
        elif type(value) is int:
            arguments[name] = value + 1
            yield f"{name} went from {value} to {value + 1}"


def call_order(function: Function, seed: int) -> None:
    """No call is changed by the calls before it, or changes the answers that they gave."""
    rng = np.random.default_rng(seed)
    (regime,) = function.regimes(ODD)
    original = function.draw(regime, rng)
    first = _answer(function, copy.deepcopy(original), regime)
    kept, arguments = copy.deepcopy(first), copy.deepcopy(original)
    _answer(function, arguments, regime)
    for change in _neighbours(arguments, function.draw(regime, rng)):
        _assert_defined(function, arguments, f"{regime}, after {change}")
    assert _difference(first, kept, 0) is None, f"{regime}: a later call overwrote an answer"
    for part in _parts(first).values():
        if isinstance(part, np.ndarray) and part.flags.writeable:
            part[...] = 0
    where = f"{regime}, called again after its first answer was overwritten"
    assert _difference(_answer(function, original, where), kept, function.tolerance) is None, where


def refusals(function: Function, seed: int) -> None:
    """One NaN is refused, however large the data and wherever it lies."""
    rng = np.random.default_rng(seed)
    assert function.data is not None
    for regime, share in zip(function.regimes(LONG, CROWD, WIDE), (1, 0.6, 0.1), strict=False):
        arguments = function.draw(regime, rng)
        data = arguments[function.data]
        data.flat[int(share * (data.size - 1))] = math.nan
        try:
            function.call(**arguments)
        except ValueError:
            continue
        raise rv.Violation(f"{regime}: a NaN in {function.data} was accepted")


def claims(paper: str, functions: Sequence[Function]) -> list[rv.Claim]:
    """`PAPER.regimes.*`: each general law, with an instance for each function that it applies to.

    The sizes do the finding, so each is tried on one draw of the data; `--set seed=N` takes another.
    """
    of_arrays = [function for function in functions if function.takes_arrays]
    laws: list[tuple[Callable[..., None], str, Sequence[Function]]] = [
        (definitions, "definition", functions),
        (special_values, "definition", [function for function in functions if function.special]),
        (batches, "law", [function for function in functions if function.each]),
        (number_types, "law", of_arrays),
        (layouts, "law", of_arrays),
        (call_order, "law", functions),
        (refusals, "contract", [function for function in functions if function.data]),
    ]
    return [
        rv.for_all(
            name=f"{paper}.regimes.{law.__name__.replace('_', '-')}",
            category=category,
            source="The definitions in docs/algorithms.md and docs/stability.md",
            instances=[rv.Instance(f.name, only=f.only, function=f, seed=0) for f in chosen],
        )(law)
        for law, category, chosen in laws
    ]
