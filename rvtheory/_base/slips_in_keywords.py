"""Slips among a claim's keywords that leave no trace in its formulas, and so are looked for in the source.

By the time that the checker sees `(x > 0) & (x != 1)`, it is x > 0; and `eta.subs(k, k + 1)` is `eta`.
"""

import ast
import inspect
import linecache
import weakref
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from types import FrameType
from typing import Any

import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import UsageError

NOT_AN_EQUATION = (
    "Python's == and != ask whether two formulas look alike, and give True or False at once; write "
    "sympy.Eq(a, b) or sympy.Ne(a, b)"
)
TAKEN_FOR_CONSTANT = (
    "{0} is defined in terms of {1}, but sympy's {2} takes it for a constant; write its definition in its "
    "place, or leave it out of where= if it is meant as one"
)
IN_A_VARIABLE = {"subs", "xreplace", "diff", "integrate", "summation", "product", "limit"}
CONNECTIVES = {"And", "Or", "Not", "Implies", "Equivalent", "Xor", "ITE", "Piecewise"}
RELATIONS = {"Eq", "Ne", "Lt", "Le", "Gt", "Ge"}
# These have names of their own, which may be spelt like a symbol; or they pick one entry of many.
UNREAD = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Subscript)

# The call that each instruction of some code makes, and the assignments in its file.
Reading = tuple[list[ast.Call | None], dict[str, list[ast.expr]]]
_readings: dict[int, Reading] = {}  # by id, as hashing a large module's code is slow


def refuse_slips(caller: FrameType | None, where: Any) -> None:
    """Look at the call that `caller` is making, and at the assignments of the names in it."""
    for frame in _outwards(caller):
        _refuse_in(frame, inputs_of(where))


def _refuse_in(caller: FrameType, inputs: Mapping[str, frozenset[str]]) -> None:
    values = ChainMap(caller.f_locals, caller.f_globals)
    for node in _nodes(caller):
        reasons = [NOT_AN_EQUATION for part in _conditions(node) if _compares_formulas(part, values)]
        if isinstance(node, ast.Call):
            reasons += _held_constant(node, values, inputs)
        if reasons:
            place = f"{caller.f_code.co_filename}, line {getattr(node, 'lineno', '?')}"
            raise UsageError(f"{place}: in {ast.unparse(node)}, {reasons[0]}")


def inputs_of(where: Any) -> dict[str, frozenset[str]]:
    """The names that each definition rests on. A `where` that is malformed is reported elsewhere."""
    inputs: dict[str, frozenset[str]] = {}
    for symbol, definition in where.items() if isinstance(where, Mapping) else ():
        direct = formula.names(definition) if isinstance(definition, sp.Expr) else frozenset()
        inputs[str(symbol)] = direct.union(*(inputs.get(other, ()) for other in direct))
    return inputs


def taken_for_constants(
    inputs: Mapping[str, frozenset[str]], held: set[str], variables: set[str], method: str
) -> list[str]:
    """A reason for each defined name, among those `held` by an expression, that rests on a variable."""
    return [
        TAKEN_FOR_CONSTANT.format(name, min(missed), method)
        for name in sorted(held & inputs.keys() - variables)
        if (missed := inputs[name] & variables)
    ]


def assumed_symbols(caller: FrameType | None) -> set[sp.Symbol]:
    """The flagged symbols that the call's assumptions compare. If `a` is positive, `a > 0` is only True."""
    for frame in _outwards(caller):
        values = ChainMap(frame.f_locals, frame.f_globals)
        relations = [node for node in _nodes(frame, "assumptions") if _is_relation(node)]
        named = (values.get(n.id) for node in relations for n in _walk(node) if isinstance(n, ast.Name))
        if symbols := {s for value in named if isinstance(value, sp.Expr) for s in value.free_symbols}:
            return set(filter(formula.flags_of, symbols))
    return set()


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    """The frame, and its callers as long as it may be passing their keywords on."""
    while frame is not None and not frame.f_globals.get("__name__", "").startswith("rvtheory."):
        yield frame
        passes_on = (
            frame.f_code.co_flags & inspect.CO_VARKEYWORDS or "assumptions" in frame.f_code.co_varnames
        )
        frame = frame.f_back if passes_on else None


def _is_relation(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare) or (isinstance(node, ast.Call) and _called(node) in RELATIONS)


def _called(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _nodes(caller: FrameType, keyword: str | None = None) -> Iterator[ast.AST]:
    """Those of the call that it is making, or of one `keyword`, and of the assignments of the names there."""
    calls, assigned = _read(caller)
    if not (call := calls[caller.f_lasti // 2]):
        return
    waiting: list[ast.AST] = [k for k in call.keywords if k.arg in (keyword, None)] if keyword else [call]
    seen = set[str]()
    while waiting:
        for node in _walk(waiting.pop()):
            if isinstance(node, ast.Name) and node.id not in seen:
                seen.add(node.id)
                waiting += assigned.get(node.id, [])
            yield node


def _held_constant(call: ast.Call, values: Mapping[str, Any], inputs: Any) -> list[str]:
    """Only the plain forms are read: `sympy.diff(e, x)`, `e.diff(x)`, `e.subs({x: y})` and the like."""

    def names_in(nodes: Iterable[ast.AST]) -> set[str]:
        found = [values.get(node.id) for node in nodes if isinstance(node, ast.Name)]
        return {name for value in found if isinstance(value, sp.Expr) for name in formula.names(value)}

    method = _called(call)
    parts = [call.func, *call.args] if names_in(ast.walk(call.func)) else call.args
    if method not in IN_A_VARIABLE or len(parts) < 2:
        return []
    if ".subs(" in ast.unparse(parts[0]):  # that may have written the definitions out
        return []
    given = parts[1].keys if isinstance(parts[1], ast.Dict) else getattr(parts[1], "elts", parts[1:])[:1]
    return taken_for_constants(inputs, names_in(ast.walk(parts[0])), names_in(filter(None, given)), method)


def _read(caller: FrameType) -> Reading:
    """It is kept for the next call from the same code, as a module may make thousands of claims."""
    code, kept = caller.f_code, _readings.get(id(caller.f_code))
    if kept is None:
        calls, assigned = _parsed("".join(linecache.getlines(code.co_filename, caller.f_globals)))
        kept = [calls.get((line, column)) for _, line, _, column in code.co_positions()], assigned
        _readings[id(code)] = kept
        weakref.finalize(code, _readings.pop, id(code), None)
    return kept


@lru_cache(maxsize=8)
def _parsed(source: str) -> tuple[dict[Any, ast.Call], dict[str, list[ast.expr]]]:
    """The calls, by where they end; and the value of each name that is assigned just once."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return {}, {}
    assigned: dict[str, list[ast.expr]] = {}
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            assigned.setdefault(node.targets[0].id, []).append(node.value)
    calls = {(node.end_lineno, node.end_col_offset): node for node in nodes if isinstance(node, ast.Call)}
    return calls, {name: values for name, values in assigned.items() if len(values) == 1}


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(node, UNREAD):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)


def _conditions(node: ast.AST) -> list[ast.expr]:
    """What the node joins, if it is a connective."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr | ast.BitXor | ast.RShift):
        return [node.left, node.right]
    if isinstance(node, ast.BoolOp):
        return node.values
    if isinstance(node, ast.Call) and _called(node) in CONNECTIVES:
        return [part for item in node.args for part in (item.elts if isinstance(item, ast.Tuple) else [item])]
    return []


def _compares_formulas(node: ast.AST, values: Mapping[str, Any]) -> bool:
    equality = isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq)
    return equality and any(_is_formula(side, values) for side in ast.iter_child_nodes(node))


def _is_formula(node: ast.AST, values: Mapping[str, Any]) -> bool:
    if isinstance(node, ast.Name):
        return isinstance(value := values.get(node.id), sp.Expr) and bool(value.free_symbols)
    parts = ast.iter_child_nodes(node) if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call) else ()
    return any(_is_formula(part, values) for part in parts)
