"""Whether a function that returns no verdict can fail at all. Its silence is evidence only if it can."""

import ast
import dis
import inspect
import itertools
import sys
import textwrap
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from types import CodeType
from typing import Any

from rvtheory._base.errors import UsageError

_ONLY_ANSWER = {"allclose", "isclose", "array_equal"}
_OPTIMISED = "Python is running with -O or PYTHONOPTIMIZE, which removes assert statements; turn that off"


def refuse_stripped(function: Callable[..., Any], title: str) -> None:
    """Refuse a function whose source has assertions that its code lacks."""
    if not sys.flags.optimize or (code := _code(function)) is None or _asserts(code):
        return
    if any(isinstance(node, ast.Assert) for node in _source(code)):
        raise UsageError(f"{title}: {_OPTIMISED}")


def skips_inputs(function: Callable[..., Any]) -> bool:
    """Whether it returns verdicts, and has a bare `return` for the inputs of which it says nothing."""
    code = _code(function)
    return code is not None and _skips(code)


@lru_cache(maxsize=256)
def _skips(code: CodeType) -> bool:
    nodes = _source(code)
    given = [node.value for node in nodes if isinstance(node, ast.Return)]
    bare = {value is None or ast.unparse(value) == "None" for value in given}
    dropped = any(isinstance(node, ast.Expr) and isinstance(node.value, ast.Compare) for node in nodes)
    return bare == {True, False} and not dropped


def _source(code: CodeType) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(code)))))
    except (OSError, SyntaxError):
        return []


def why_silence_is_empty(function: Callable[..., Any], has_subjects: bool, gave_none: bool) -> str | None:
    """Why it means nothing that the function came to its end, with None or with numbers to record."""
    return _why(_code(function), has_subjects, gave_none)


@lru_cache(maxsize=256)
def _why(code: CodeType | None, has_subjects: bool, gave_none: bool) -> str | None:
    if sys.flags.optimize and (code is None or not _asserts(code)):
        return f"the function returned no verdict, and {_OPTIMISED}"
    if code is None:
        return None
    steps = [
        (a.opname, b.opname)
        for inner in _codes(code)
        for a, b in itertools.pairwise(dis.get_instructions(inner))
    ]
    if any(step == "RAISE_VARARGS" for pair in steps for step in pair):
        return None
    after_calls = {then for step, then in steps if step.startswith("CALL")}
    mentioned = {name for inner in _codes(code) for name in inner.co_names}
    forgotten = ("COMPARE_OP", "POP_TOP") in steps or (
        "POP_TOP" in after_calls and mentioned & _ONLY_ANSWER and not any("assert" in n for n in mentioned)
    )
    # A call that is made for its effect may assert, and so may one whose None is passed on.
    may_assert = "POP_TOP" in after_calls or (gave_none and (has_subjects or "RETURN_VALUE" in after_calls))
    if may_assert and not forgotten:
        return None
    return "the function neither asserts nor returns a verdict; do one of those, or give the claim a bound="


def _code(function: Any) -> CodeType | None:
    while isinstance(function, partial):
        function = function.func
    return getattr(inspect.unwrap(function), "__code__", None)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _asserts(code: CodeType) -> bool:
    return any(
        step.opname == "LOAD_ASSERTION_ERROR"
        or (step.opname == "LOAD_COMMON_CONSTANT" and "AssertionError" in step.argrepr)
        for inner in _codes(code)
        for step in dis.get_instructions(inner)
    )
