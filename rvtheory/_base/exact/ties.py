"""Showing that two numbers are equal, which no precision can. The proof checker's normal form does it."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy as sp

from rvtheory._base.translate import Translator
from rvtheory._certificates import algebra
from rvtheory._certificates.terms import Term, Undecided, number

# Of these, sympy lists the values at simple points, such as cos(π/3), atan(1) and Γ(1/2).
_TABULATED = "sin cos tan cot sec csc asin acos atan acot gamma factorial zeta"
SIMPLE = 1000


class _Constants(Translator):
    """`plain(node)` gives a node's value if that is rational, or else the node with its kink resolved."""

    def __init__(self, plain: Callable[[Any], Any]) -> None:
        super().__init__()
        self.plain = plain

    def term(self, node: Any) -> Term:
        plain = self.plain(node)
        if isinstance(plain, Fraction):
            return number(plain)
        if (listed := self._listed(node)) is not None:
            return self.term(listed)
        try:
            return super().term(plain) if plain is node else self.term(plain)
        except Undecided:  # a function of which no law is known still equals itself
            if not isinstance(node, sp.Function):
                raise
            return Term("call", *map(self.term, node.args), name=type(node).__name__)

    def _listed(self, node: Any) -> Any:
        """The function's value, if its argument is shown to be a simple point that has one on record."""
        if type(node).__name__ not in _TABULATED.split() or node.free_symbols:
            return None
        for unit in (sp.S.One, sp.pi, sp.sqrt(2), sp.sqrt(3)):
            if not abs(near := complex(sp.Mul(node.args[0], 1 / unit, evaluate=False)).real) <= SIMPLE:
                return None
            point = sp.Rational(Fraction(near).limit_denominator(SIMPLE)) * unit
            if is_zero(sp.Add(node.args[0], -point, evaluate=False), self.plain):
                value = node.func(point)
                return None if value.atoms(sp.Function) else value
        return None


def is_zero(node: Any, plain: Callable[[Any], Any]) -> bool:
    """Whether a defined expression with no symbols is shown to be 0."""
    try:
        return algebra.is_zero(algebra.expand(_Constants(plain).term(node)))
    except Undecided:
        return False
