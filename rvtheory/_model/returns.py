"""The gate for what claims and subjects return. What is not matched here is a usage error."""

import dataclasses
import inspect
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._model import names

Floats = NDArray[np.float64]
Outputs = dict[str, Floats]

# The answer of a trial in which a subject refused its input.
DECLINED: Any = object()
_PLAIN = frozenset({float, np.float64, int, np.int64})
_NOT_A_VERDICT = (
    "return the quantity itself, as a real number, not whether it is within the bound (for the indicator of "
    "an event, multiply it by 1.0)"
)


def of_one(answer: Any) -> dict[str, Any]:
    """One answer by name. Its entries are not looked at."""
    if answer is None:
        raise UsageError("the function returned None; return the quantity that the bound limits")
    if not isinstance(answer, Mapping):
        return {names.VALUE: answer}
    outputs = {key.name if isinstance(key, sp.Symbol) else key: value for key, value in answer.items()}
    if odd := [key for key in outputs if not isinstance(key, str)]:
        raise UsageError(f"the function returned a dict with the key {odd[0]!r:.40}; its keys must be names")
    return outputs


def of_trials(answers: Sequence[Any]) -> Outputs:
    """Named outputs with one entry a trial, from the answer of each trial. A declined one is NaN."""
    kinds = set(map(type, answers))
    if kinds <= {float, np.float64}:
        return {names.VALUE: np.array(answers, dtype=float)}
    each = [answer if answer is DECLINED else of_one(answer) for answer in answers]
    given = [one for one in each if one is not DECLINED]
    keys = given[0].keys() if given else {names.VALUE}
    if other := next((one for one in given if one.keys() != keys), None):
        raise UsageError(
            f"the function returned {sorted(keys)} on one trial and {sorted(other)} on another; return the "
            "same names each time"
        )
    return {key: stacked([one if one is DECLINED else one[key] for one in each], key) for key in keys}


def of_batch(answer: Any, size: int, again: Callable[[], Any]) -> Outputs:
    """The same from a batched function. `again()` is its answer on the first trial alone."""
    outputs = {name: numbers(value, name) for name, value in of_one(answer).items()}
    constant = [name for name, value in outputs.items() if value.ndim == 0 and name != names.VALUE]
    alone = of_one(again()) if constant and size > 1 else outputs
    for name, value in outputs.items():
        # One number may stand for all trials, but only if it does not depend on them.
        if name in constant and np.array_equal(value, numbers(alone.get(name), name), equal_nan=True):
            outputs[name] = np.full(size, value)
        elif value.shape[:1] != (size,):
            raise UsageError(
                f"the function returned shape {value.shape}{_under(name)} for {size} trials; with "
                "batched=True it must return one value a trial, so reduce x with axis=1"
            )
    return outputs


def stacked(values: Sequence[Any], name: str, who: str = "the function") -> Floats:
    """Values of one shape along a new first axis."""
    if set(map(type, values)) <= {float, np.float64}:
        return np.array(values, dtype=float)
    for coroutine in filter(inspect.iscoroutine, values):
        coroutine.close()  # so that Python does not warn of each, after the error below
    arrays = [value if value is DECLINED else numbers(value, name, who) for value in values]
    shapes = sorted({array.shape for array in arrays if array is not DECLINED}) or [()]
    if len(shapes) > 1:
        raise UsageError(
            f"{who} must return numbers of one shape, but gave {shapes[0]} and {shapes[1]}{_under(name)}"
        )
    return np.array([np.full(shapes[0], math.nan) if array is DECLINED else array for array in arrays])


def numbers(value: Any, name: str, who: str = "the function") -> Floats:
    """A real number or an array of them. A bool counts as 0 or 1, except as the quantity itself."""
    if type(value) in _PLAIN:
        return np.array(formula.as_float(value))
    if np.ma.is_masked(value):
        raise UsageError(
            f"{who} returned a masked value{_under(name)}; fill it with the number that is meant"
        )
    _refuse_coroutine(value, who)
    try:
        array = np.asarray(value, dtype=object if isinstance(value, list | tuple) else None)
    except (TypeError, ValueError, RuntimeError):
        array = np.array(None)
    if array.dtype.kind in ("iuf" if name == names.VALUE else "biuf"):
        return array.astype(float, copy=False)
    items = [item[()] if isinstance(item, np.ndarray) else item for item in array.flat]
    for item in items:
        if isinstance(item, bool | np.bool_):
            if name == names.VALUE:
                raise UsageError(f"{who} returned {item}; {_NOT_A_VERDICT}")
        elif not _is_real(item):
            shown = f"{item if array.ndim else value!r:.60}{_under(name)}"
            raise UsageError(f"{who} returned {shown}; return real numbers of one shape")
    return np.array([formula.as_float(item) for item in items]).reshape(array.shape)


def _is_real(item: Any) -> bool:
    if isinstance(item, sp.Expr):
        return bool(item.is_number and item.is_extended_real)
    return isinstance(item, Real | Decimal) and not isinstance(item, np.timedelta64)


def _under(name: str) -> str:
    return f" under {name!r}" if name and name != names.VALUE else ""


def _refuse_coroutine(value: Any, who: str) -> None:
    if inspect.isawaitable(value) or inspect.isasyncgen(value):
        if inspect.iscoroutine(value):
            value.close()
        raise UsageError(f"{who} is asynchronous, so its body was never run; wrap it in asyncio.run")


def verdict_of(answer: Any) -> tuple[str | None, dict[str, float]]:
    """From a claim with no bound: what failed, if anything, and the numbers to record."""
    _refuse_coroutine(answer, "the function")
    if answer is None:
        return None, {}
    if _is_bool(answer):
        return (None if answer else "the property does not hold"), {}
    if not isinstance(answer, Mapping):
        raise UsageError(
            f"the function returned a {type(answer).__name__}; return one bool (numpy.all reduces an array), "
            "or give the claim a bound="
        )
    if answer and all(map(_is_bool, answer.values())):
        failed = [str(label) for label, met in answer.items() if not met]
        return (f"this does not hold: {'; '.join(failed)}" if failed else None), {}
    if odd := [key for key, value in answer.items() if not _may_be_recorded(value)]:
        raise UsageError(
            f"the function returned {answer[odd[0]]!r:.40} under {odd[0]!r}; with no bound=, a dict holds "
            "either single bools, which must all be true, or single numbers to record"
        )
    return None, formula.finite_numbers(of_one(answer))


def _may_be_recorded(value: Any) -> bool:
    """Beside numbers, a False may be a verdict or only a flag, so it cannot be read as either."""
    return bool(value) if _is_bool(value) else formula.read(value) is not None


def _is_bool(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 0 and value.dtype == bool and not np.ma.is_masked(value)
    return isinstance(value, bool | np.bool_) or value is sp.true or value is sp.false


def has_nan(answer: Any, who: str, depth: int = 8) -> bool:
    """Whether a subject's answer holds NaN or a masked value, in whatever container."""
    if isinstance(answer, float | complex | np.inexact | Decimal):
        return bool(answer != answer)
    if answer is None or isinstance(answer, int | str | np.generic) or not depth:
        return False
    if isinstance(answer, np.ndarray):
        if np.ma.is_masked(answer):
            return True
        if answer.dtype.kind != "O" and not answer.dtype.names:
            return answer.dtype.kind in "fc" and bool(np.isnan(answer).any())
        parts: Any = [answer[field] for field in answer.dtype.names] if answer.dtype.names else answer.flat
    elif isinstance(answer, Mapping):
        parts = answer.values()
    elif isinstance(answer, list | tuple | set | frozenset):
        if set(map(type, answer)) <= _PLAIN:
            return any(map(operator.ne, answer, answer))
        parts = answer
    elif dataclasses.is_dataclass(answer) and not isinstance(answer, type):
        parts = [getattr(answer, field.name, None) for field in dataclasses.fields(answer)]
    elif hasattr(type(answer), "__array__"):  # pandas, PyTorch, JAX: NaN alone differs from itself
        differs = np.asarray(answer != answer)
        return (
            bool(differs.any()) if differs.dtype == bool else any(item is not False for item in differs.flat)
        )
    else:
        _refuse_coroutine(answer, who)
        return answer is sp.nan
    return any(has_nan(part, who, depth - 1) for part in parts)
