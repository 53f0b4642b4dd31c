"""Calls on sympy that raise no error, and leave another relation than the one that was meant."""

import copy
import dis
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from types import FrameType
from typing import Any

import sympy as sp

from rvtheory._base.slips_in_keywords import NOT_AN_EQUATION, inputs_of, taken_for_constants
from rvtheory._prover.as_written import arguments_of, enters_sympy, only_builds, substituted

# These take a variable, and then the ends of its range or a point.
WITH_ENDS = {"integrate", "summation", "product"}
AT_A_POINT = {"limit", "series"}


def why_misbuilt(build: Callable[[], Any], where: Mapping[sp.Symbol, sp.Expr]) -> str | None:
    """How `build` takes `==` for an equation, or works in a variable and misses it in `where`."""
    inputs, reasons, comparisons = inputs_of(where), list[str](), _Comparisons()

    def watch(frame: FrameType, event: str, arg: Any) -> None:
        if not enters_sympy(frame):
            return
        if frame.f_code.co_name in ("__eq__", "__ne__"):
            comparisons.note(frame)
        elif where and (frame.f_code.co_name == "__call__" or not only_builds(frame)):
            reasons.extend(taken_for_constants(inputs, *_roles(frame), frame.f_code.co_name))

    tracer = sys.gettrace()
    sys.settrace(watch)
    try:
        with suppress(Exception):  # the first call has reported it
            build()
    finally:
        sys.settrace(tracer)
    reasons += [f"on line {line}, {NOT_AN_EQUATION}" for line in comparisons.suspects.values()]
    return reasons[0] if reasons else None


class _Comparisons:
    """The places where `==` or `!=` is applied to formulas, and may be meant as a relation.

    An `assert` is not, nor is an `if` that finds its sides alike at times, as it does in picking from a list.
    """

    def __init__(self) -> None:
        self.suspects: dict[Any, int] = {}  # the line of each place
        self.cleared: set[Any] = set()

    def note(self, frame: FrameType) -> None:
        if (caller := frame.f_back) is None or (place := (caller.f_code, caller.f_lasti)) in self.cleared:
            return
        steps = [step for step in dis.get_instructions(caller.f_code) if step.opname != "EXTENDED_ARG"]
        this, *later = steps[sum(step.offset <= caller.f_lasti for step in steps) - 1 :]
        then, (left, right) = " ".join(step.opname + step.argrepr for step in later[:2]), arguments_of(frame)
        # pytest rewrites an assert so that it stores the value, under a name that starts with @.
        asserts = "@" in then or "assertion" in then.lower()
        if this.opname != "COMPARE_OP" or asserts or ("POP_JUMP" in later[0].opname and left == right):
            self.cleared.add(place)
            self.suspects.pop(place, None)
        elif any(getattr(side, "free_symbols", None) for side in (left, right)):
            self.suspects[place] = caller.f_lineno


def _roles(frame: FrameType) -> tuple[set[str], set[str]]:
    """The names in the expression that a call works on, and those of the variables that it works in."""
    name, (first, *rest) = frame.f_code.co_name, arguments_of(frame) or [None]
    nodes = [n for part in _leaves(first) if isinstance(part, sp.Basic) for n in sp.preorder_traversal(part)]
    if name in WITH_ENDS:
        rest = [next(_leaves(argument), None) for argument in rest]
    elif name in AT_A_POINT or name == "__call__":
        rest = rest[: name in AT_A_POINT]
    bound = [n.args[1] if isinstance(n, sp.Limit) else getattr(n, "variables", ()) for n in nodes]
    evaluates = name in ("doit", "simplify", "__call__")
    variables = substituted(frame) or [rest, bound * evaluates]
    if isinstance(variables[0], zip):  # reading it would use it up
        variables = [pair[0] for pair in copy.deepcopy(variables[0])]
    return _names(nodes), _names(_leaves(variables))


def _names(items: Iterable[Any]) -> set[str]:
    return {str(item) for item in items if isinstance(item, sp.Symbol | str)}


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | set | Mapping | sp.Tuple | sp.MatrixBase):
        for item in value:
            yield from _leaves(item)
    else:
        yield value
