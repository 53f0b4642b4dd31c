"""Sympy expressions as MathML Core, which browsers typeset without a script.

Sympy's own printer writes symbols' names unescaped, turns P into p, and cannot break a long line.
"""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import sympy as sp

from rvtheory._views.html.markup import Content, Html, join, tag

_GREEK = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_GREEK |= {name.capitalize(): letter.upper() for name, letter in _GREEK.items()}
_RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}
_CONSTANTS = {sp.oo: "∞", sp.E: "e", sp.pi: "π", sp.true: "true", sp.false: "false"}
_FENCES = {sp.Abs: "||", sp.ceiling: "⌈⌉", sp.floor: "⌊⌋"}
_FUNCTIONS = {sp.log: "ln", sp.Max: "max", sp.Min: "min"}


def typeset(expression: Any) -> Html:
    """A long relation comes in pieces, so that a line can break at its sign and between its terms."""
    if isinstance(expression, sp.And) and not expression.has(sp.Or):
        return Html(" and ".join(map(typeset, expression.args)))
    if not isinstance(expression, sp.Rel) or not is_long(expression):
        return _math(_write(expression))
    left, right = map(_terms, expression.args)
    right[0] = join(tag("mo", _RELATIONS[expression.rel_op]), right[0])
    return join(tag("span.side", map(_math, side)) for side in (left, right))


def definition(symbol: sp.Symbol, value: sp.Expr) -> Html:
    return typeset(sp.Eq(symbol, value, evaluate=False))


def is_long(expression: sp.Basic, nodes: int = 24) -> bool:
    return sum(1 for _ in sp.preorder_traversal(expression)) > nodes


def _math(*content: Content) -> Html:
    return tag("span.formula", tag("math", content, displaystyle="true"))


def _row(*content: Content) -> Html:
    return tag("mrow", content)


def _fenced(content: Content, ends: str = "()") -> Html:
    left, right = (tag("mo", end, lspace="0", rspace="0") for end in ends)
    return _row(left, content, right)


def _between(sign: str, items: Iterable[Any]) -> Html:
    return _row(Html(tag("mo", sign).join(map(_write, items))))


def _write(e: Any) -> Html:
    """One element, so that it can be a numerator or an exponent."""
    if isinstance(e, sp.MatrixBase):
        rows = (tag("mtr", (tag("mtd", _write(item)) for item in row)) for row in e.tolist())
        return _fenced(tag("mtable", rows), "[]")
    if isinstance(e, sp.Rel):
        return _between(_RELATIONS[e.rel_op], e.args)
    if isinstance(e, sp.And | sp.Or):
        word = tag("mo", type(e).__name__.lower(), lspace="0.6em", rspace="0.6em")
        parts = (_fenced(_write(a)) if isinstance(a, sp.And | sp.Or) else _write(a) for a in e.args)
        return _row(Html(word.join(parts)))
    if e in _CONSTANTS:
        return tag("mi", _CONSTANTS[e])
    if not isinstance(e, sp.Expr) or not e.is_commutative:
        return tag("mtext", str(e))
    if e.is_Symbol:
        return _symbol(e.name)
    if e.is_Add:
        return _row(_terms(e))
    if _negative(e):
        return _row(tag("mo", "−"), _factor(-e))
    if e.is_Integer or e.is_Float:
        return _number(str(e) if e.is_Integer else f"{float(e):.12g}")
    if e.is_Mul or e.is_Rational or (e.is_Pow and _negative(e.exp)):
        return _product(e)
    if e.is_Pow or isinstance(e, sp.exp):
        return _power(*((sp.E, e.args[0]) if isinstance(e, sp.exp) else e.args))
    if e.func in _FENCES:
        return _fenced(_write(e.args[0]), _FENCES[e.func])
    if isinstance(e, sp.Piecewise):
        when = tag("mtd", tag("mtext", "if"))
        cases = (
            tag(
                "mtr",
                tag("mtd", _write(value)),
                tag("mtd", tag("mtext", "otherwise"), columnspan=2)
                if condition is sp.true
                else (when, tag("mtd", _write(condition))),
            )
            for value, condition in e.args
        )
        return _row(tag("mo", "{"), tag("mtable", cases))
    if isinstance(e, sp.Function | sp.Max | sp.Min):
        arguments = Html(tag("mo", ",").join(map(_argument, e.args)))
        return _row(tag("mi", _FUNCTIONS.get(e.func, e.func.__name__)), _fenced(arguments))
    return tag("mtext", str(e))


def _terms(e: Any) -> list[Html]:
    """The terms of a sum with their signs, the positive ones first."""
    if not isinstance(e, sp.Add) or not e.is_commutative:
        return [_write(e)]
    first, *rest = sorted(e.as_ordered_terms(), key=_negative)
    signed = (("−", _factor(-term)) if _negative(term) else ("+", _write(term)) for term in rest)
    return [_write(first), *(join(tag("mo", sign, form="infix"), term) for sign, term in signed)]


def _argument(e: Any) -> Html:
    """A simple quotient is written on the line, as in ln(1/δ)."""
    top, bottom = sp.fraction(e) if isinstance(e, sp.Expr) else (e, sp.S.One)
    if bottom != 1 and top.is_Atom and bottom.is_Atom:
        return _row(_write(top), tag("mo", "/", lspace="0", rspace="0"), _write(bottom))
    return _write(e)


def _negative(e: sp.Expr) -> bool:
    return bool(e.as_coeff_Mul()[0].is_extended_negative)


def _factor(e: sp.Expr) -> Html:
    return _fenced(_write(e)) if e.is_Add or _negative(e) else _write(e)


def _number(text: str) -> Html:
    digits, _, exponent = text.partition("e")
    if not exponent:
        return tag("mn", digits)
    power = tag("msup", tag("mn", "10"), _write(sp.Integer(int(exponent))))
    return _row(None if digits == "1" else (tag("mn", digits), tag("mo", "×")), power)


def _symbol(name: str) -> Html:
    """A letter or a Greek name takes its subscript; any other name stays as it was written."""
    match = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|([0-9]+))?", name)
    if match is None or not (len(match[1]) == 1 or match[1] in _GREEK):
        return tag("mi", name)
    base, index = tag("mi", _GREEK.get(match[1], match[1])), match[2] or match[3]
    return tag("msub", base, tag("mn" if index.isdigit() else "mi", index)) if index else base


def _product(e: sp.Expr) -> Html:
    above, below = [], []
    for factor in e.as_ordered_factors():
        if factor.is_Rational:
            above += [sp.Integer(factor.p)] * (factor.p != 1)
            below += [sp.Integer(factor.q)] * (factor.q != 1)
        elif factor.is_Pow and _negative(factor.exp):
            below.append(
                factor.base if factor.exp == -1 else sp.Pow(factor.base, -factor.exp, evaluate=False)
            )
        else:
            above.append(factor)
    return tag("mfrac", _factors(above), _factors(below)) if below else _factors(above)


def _factors(factors: list[sp.Expr]) -> Html:
    if len(factors) < 2:
        return _write(factors[0] if factors else sp.S.One)
    parts = [_factor(factors[0])]
    for before, factor in pairwise(factors):
        # Side by side, two numbers would read as one, and two words as a phrase.
        digit = factor.as_base_exp()[0].is_Number and factor.as_base_exp()[1] != sp.S.Half
        word = any(
            f.is_Symbol and _symbol(f.name) == tag("mi", f.name) and f.name[1:] for f in (before, factor)
        )
        parts.append(
            join(tag("mo", "⋅") if digit or word else tag("mspace", width="0.17em"), _factor(factor))
        )
    return _row(parts)


def _power(base: sp.Expr, exponent: sp.Expr) -> Html:
    if exponent == sp.S.Half:
        return tag("msqrt", _write(base))
    bare = base.is_Symbol or base in _CONSTANTS or base.func in _FENCES or (base.is_Integer and base >= 0)
    return tag("msup", _write(base) if bare else _fenced(_write(base)), _write(exponent))
