"""Sympy expressions as MathML, which browsers typeset without a script."""

import re
import unicodedata
from typing import Any
from xml.dom.minidom import parseString

import sympy as sp
from sympy.core.symbol import Str
from sympy.printing.mathml import MathMLPresentationPrinter

from rvtheory._views.html.markup import Html, join, tag

_GREEK = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_GREEK |= {name.capitalize(): letter.upper() for name, letter in _GREEK.items()}
_RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}
_SIGNS = {"<mo>-": "<mo>−", "<mo><<": "<mo>&lt;<", "&ExponentialE;": "e"}
_SIGNS |= {"<mo>&InvisibleTimes;</mo>": '<mspace width="0.17em"></mspace>'}


class _Printer(MathMLPresentationPrinter):
    """Sympy's printer writes names unescaped, and changes their case. Here they stay as they were written."""

    def _row(self, *parts: Any) -> Any:
        row = self.dom.createElement("mrow")
        for part in parts:
            row.appendChild(
                parseString(part).documentElement if isinstance(part, Html) else self._print(part)
            )
        return row

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> Any:
        return parseString(_name(symbol.name)).documentElement

    def _print_AppliedUndef(self, call: sp.Expr) -> Any:
        return self._row(_name(call.name), sp.Tuple(*call.args))

    def _print_Mul(self, product: sp.Mul) -> Any:
        if product.could_extract_minus_sign() and (-product).is_Add:  # sympy would drop the brackets
            return self._row(tag("mo", "−"), sp.Tuple(-product))
        return super()._print_Mul(product)

    def _print_Piecewise(self, cases: sp.Piecewise) -> Any:
        table = self.dom.createElement("mtable")
        for value, when in cases.args:
            said = [tag("mo", "otherwise")] if when is sp.true else [tag("mo", "if"), when]
            cell = table.appendChild(self.dom.createElement("mtr")).appendChild(self.dom.createElement("mtd"))
            cell.appendChild(self._row(value, *said))
        row = self._row(tag("mo", "{"))
        row.appendChild(table)
        return row


def typeset(expression: Any) -> Html:
    """A long relation comes in pieces, so that a line can break at its sign and between its terms."""
    if isinstance(expression, sp.And) and not expression.has(sp.Or):
        return Html(" and ".join(map(typeset, expression.args)))
    if not isinstance(expression, sp.Rel) or not is_long(expression):
        return _math("", expression)
    signs = ("", _RELATIONS[expression.rel_op])
    return join(tag("span.side", _terms(*side)) for side in zip(signs, expression.args, strict=True))


def definition(symbol: sp.Symbol, value: sp.Expr) -> Html:
    return typeset(sp.Eq(symbol, value, evaluate=False))


def is_long(expression: sp.Basic, nodes: int = 24) -> bool:
    return sum(1 for _ in sp.preorder_traversal(expression)) > nodes


def _terms(sign: str, side: Any) -> list[Html]:
    first, *rest = side.as_ordered_terms() if isinstance(side, sp.Add) else [side]
    signed = (("−", -term) if term.could_extract_minus_sign() else ("+", term) for term in rest)
    return [_math(*pair) for pair in [(sign, first), *signed]]


def _math(sign: str, e: Any) -> Html:
    # Side by side, two words would read as a phrase, and two numbers as one.
    words = any(_name(s.name) == tag("mi", s.name) and s.name[1:] for s in e.atoms(sp.Symbol))
    digits = any(power.base.is_Number and power.exp != sp.S.Half for power in e.atoms(sp.Pow))
    try:
        text = _Printer({"ln_notation": True, "mul_symbol": "dot" if words or digits else None}).doprint(e)
    except Exception:  # it cannot print every expression
        text = ""
    for old, new in _SIGNS.items():
        text = text.replace(old, new)
    written = Html(text) if text and not e.has(Str) else tag("mtext", str(e))  # a Str is a name, unescaped
    lead = tag("mo", sign, form="infix") if sign else None
    return tag("span.formula", tag("math", lead, written, displaystyle="true"))


def _name(name: str) -> Html:
    """A letter or a Greek name takes its subscript; any other name stays as it was written."""
    match = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|([0-9]+))?", name)
    if match is None or not (len(match[1]) == 1 or match[1] in _GREEK):
        return tag("mi", name)
    base, index = tag("mi", _GREEK.get(match[1], match[1])), match[2] or match[3]
    return tag("msub", base, tag("mn" if index.isdigit() else "mi", index)) if index else base
