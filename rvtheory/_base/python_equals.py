"""Python's `==` among a claim's keywords: by the time that sympy sees `(x > 0) & (x != 1)`, it is x > 0.

No trace of it is left in the formula, so it is looked for in the source of the call.
"""

import ast
import inspect
import linecache
from collections.abc import Iterator, Mapping
from functools import lru_cache
from types import FrameType
from typing import Any

import sympy as sp

from rvtheory._base.errors import UsageError

NOT_AN_EQUATION = (
    "Python's == and != ask whether two formulas look alike, and give True or False at once; write "
    "sympy.Eq(a, b) or sympy.Ne(a, b)"
)
CONNECTIVES = {"And", "Or", "Not", "Implies", "Equivalent", "Xor", "ITE", "Piecewise"}
# These have names of their own, which may be spelt like a symbol.
SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def refuse_python_equals(caller: FrameType | None) -> None:
    """Look at the call that `caller` is making, and at the assignments of the names in it."""
    if caller is None or caller.f_globals.get("__name__", "").startswith("rvtheory."):
        return
    path, place = caller.f_code.co_filename, inspect.getframeinfo(caller, 0).positions
    calls, assigned = _parsed("".join(linecache.getlines(path, caller.f_globals)))
    call = place and calls.get((place.end_lineno, place.end_col_offset))
    values, seen = {**caller.f_globals, **caller.f_locals}, set[str]()
    waiting: list[ast.AST] = [call] if call else []
    while waiting:
        for node in _walk(waiting.pop()):
            if isinstance(node, ast.Name) and node.id not in seen:
                seen.add(node.id)
                waiting += assigned.get(node.id, [])
            for part in _conditions(node):
                if _compares_formulas(part, values):
                    raise UsageError(f"{path}, line {part.lineno}: in {ast.unparse(part)}, {NOT_AN_EQUATION}")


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
    if not isinstance(node, SCOPES):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)


def _conditions(node: ast.AST) -> list[ast.expr]:
    """What the node joins, if it is a connective."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr | ast.BitXor | ast.RShift):
        return [node.left, node.right]
    if isinstance(node, ast.BoolOp):
        return node.values
    if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in CONNECTIVES:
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
