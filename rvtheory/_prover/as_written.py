"""A claim's relations as its function wrote them, before sympy could simplify or decide them."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import sympy as sp

MAX_CALLS = 300_000
# These give the same value whether or not their input was evaluated. Others, such as `coeff`, may not.
_HARMLESS = {"sqrt", "cbrt", "root", "symbols", "sympify", "subs", "xreplace", "diff", "expand", "wrapper"}
_HARMLESS |= {"binary_op_wrapper", "T", "transpose", "trace", "dot", "shape", "eye", "zeros", "ones"}


class _Abandoned(BaseException):
    """Not an Exception, so that neither sympy nor the claim catches it."""


def _in_sympy(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_globals.get("__name__", "").startswith("sympy.")


def as_written(build: Callable[[], Any]) -> Any:
    """What `build` returns with sympy's evaluation off. None if it does more than build expressions."""
    calls = 0

    def watch(frame: FrameType, event: str, arg: Any) -> None:
        nonlocal calls
        calls += 1
        name = frame.f_code.co_name
        asked = (
            name[0].isalpha() and name not in _HARMLESS and _in_sympy(frame) and not _in_sympy(frame.f_back)
        )
        if asked or calls > MAX_CALLS:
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
