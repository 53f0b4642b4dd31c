"""From sympy to the lists that the kernel of rules reads."""

from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from rvtheory._certificates.kernel.algebra import Refused

DOT, SUM = sp.Function("dot"), sp.Function("sum")
_FUNCTIONS = {sp.exp, sp.log, sp.Abs, sp.floor, sp.ceiling, sp.atan, sp.tanh}
_OPERATIONS = {sp.Add: "+", sp.Mul: "*", sp.Pow: "^"}
_SIGNS = {sp.Ge: ">=", sp.Gt: ">", sp.Le: "<=", sp.Lt: "<", sp.Eq: "="}


def quantity(value: Any) -> Any:
    """A float is read as the decimal that it prints as."""
    try:
        value = sp.sympify(value, strict=True)
    except sp.SympifyError:
        raise Refused(f"{value!r} is not a number or a sympy expression") from None
    if value.is_Rational or value.is_Float:
        return str(value if value.is_Rational else sp.Rational(repr(float(value))))
    if value.is_Symbol:
        return [value.name]
    if value in (sp.E, sp.pi):
        return ["exp", "1"] if value is sp.E else ["pi"]
    if value.func == SUM:
        return ["sum", name(value.args[0]), quantity(value.args[1])]
    if value.func in _OPERATIONS:
        parts = value.as_ordered_terms() if value.is_Add else value.args
        return [_OPERATIONS[value.func], *map(quantity, parts)]
    if value.func in (sp.Max, sp.Min):
        first, *rest = value.args
        return [value.func.__name__.lower(), quantity(first), quantity(value.func(*rest))]
    if isinstance(value, AppliedUndef):
        return [value.func.__name__, *map(quantity, value.args)]
    if value.func in _FUNCTIONS:
        return [value.func.__name__.lower(), *map(quantity, value.args)]
    raise Refused(f"the rules do not know {value}; declare it with function() and assume what you need of it")


def relation(value: Any) -> list[Any]:
    if type(value) not in _SIGNS:
        raise Refused(
            f"{value} is not a relation; write a <= b or sympy.Eq(a, b), and if sympy has already decided "
            "it, sympy.Le(a, b, evaluate=False)"
        )
    return [_SIGNS[type(value)], quantity(value.lhs), quantity(value.rhs)]


def name(value: Any) -> str:
    """Of a variable, a function or a sort."""
    if isinstance(value, str | sp.Symbol | sp.FunctionClass):
        return str(value)
    raise Refused(f"{value!r} is not a declared name")


@dataclass(frozen=True)
class Draws:
    written: list[Any]


@dataclass(frozen=True)
class Source:
    """`z(j, t)` is a draw's value. `z[j, t]`, `z[j, :t]`, `z[j, :]` and `z.without(i)` choose draws."""

    name: str
    axes: int

    def __call__(self, *indices: Any) -> Any:
        return sp.Function(self.name)(*indices) if indices else sp.Symbol(self.name)

    def __getitem__(self, chosen: Any) -> Draws:
        return Draws([self.name, *map(_axis, chosen if isinstance(chosen, tuple) else [chosen])])

    def without(self, index: Any) -> Draws:
        return Draws([self.name, ["without", quantity(index)]])


def _axis(chosen: Any) -> list[Any]:
    if not isinstance(chosen, slice):
        return ["at", quantity(chosen)]
    if chosen.start is not None or chosen.step is not None:
        raise Refused("choose draws by an index t, by :t for those before it, or by : for all")
    return ["all"] if chosen.stop is None else ["before", quantity(chosen.stop)]


def draws(chosen: Any) -> list[Any]:
    """A source stands for all its draws, and `...` for every draw there is."""
    if isinstance(chosen, Source):
        return [chosen.name, *[["all"]] * chosen.axes]
    if chosen is ... or isinstance(chosen, Draws):
        return [] if chosen is ... else chosen.written
    raise Refused(f"{chosen!r} does not choose draws; write z[i], with square brackets")
