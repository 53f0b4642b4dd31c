"""A claim's relations as its function wrote them, before sympy could simplify or decide them."""

import inspect
import sys
from collections.abc import Callable, ItemsView, Mapping
from contextlib import suppress
from types import FrameType
from typing import Any

import sympy as sp

from rvtheory._base.conversion import floats_read_as

MAX_CALLS = 300_000
# These give the same value whether or not their input was evaluated. Others, such as `coeff`, may not.
_HARMLESS = {"sqrt", "cbrt", "root", "symbols", "sympify", "expand", "wrapper"}
_HARMLESS |= {"binary_op_wrapper", "T", "transpose", "trace", "dot", "shape", "eye", "zeros", "ones"}


class _Abandoned(BaseException):
    """Not an Exception, so that neither sympy nor the claim catches it."""


def _in_sympy(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_globals.get("__name__", "").startswith("sympy.")


def enters_sympy(frame: FrameType) -> bool:
    return _in_sympy(frame) and not _in_sympy(frame.f_back)


def only_builds(frame: FrameType) -> bool:
    return frame.f_code.co_name in _HARMLESS or not frame.f_code.co_name[0].isalpha()


def arguments_of(frame: FrameType) -> list[Any]:
    call = inspect.getargvalues(frame)
    named = call.args[: frame.f_code.co_argcount]
    return [*(call.locals[name] for name in named), *call.locals.get(call.varargs or "", ())]


def substituted(frame: FrameType) -> list[Any] | None:
    """What the call replaces, if it is a substitution."""
    if frame.f_code.co_name not in ("subs", "xreplace"):
        return None
    old = arguments_of(frame)[1]
    if isinstance(old, list | tuple | set | ItemsView):
        return [pair[0] for pair in old]
    return list(old) if isinstance(old, Mapping) else [old]


def _harmless(frame: FrameType) -> bool:
    """A substitution is harmless if it is for symbols: a larger pattern may not match an unevaluated tree."""
    old = substituted(frame)
    return only_builds(frame) if old is None else all(isinstance(part, sp.Symbol | str) for part in old)


def as_written(build: Callable[[], Any]) -> Any:
    """What `build` returns with sympy's evaluation off. None if it does more than build expressions."""
    calls = 0

    def watch(frame: FrameType, event: str, arg: Any) -> None:
        nonlocal calls
        calls += 1
        if calls > MAX_CALLS or (enters_sympy(frame) and not _harmless(frame)):
            raise _Abandoned

    tracer = sys.gettrace()
    with sp.evaluate(False):
        sys.settrace(watch)
        try:
            return build()
        except (_Abandoned, Exception):
            return None
        finally:
            sys.settrace(tracer)


def with_decimals(build: Callable[[], Any]) -> Any:
    """What `build` returns if sympy takes each float as its decimal, and so rounds nothing. None if it fails.

    In floats, the derivative of 0.1·x³ is a little more than 0.3·x².
    """
    with floats_read_as(lambda x: sp.Rational(repr(x))), suppress(Exception):
        return build()
    return None
