"""Showing that two numbers are equal, which no precision can. The proof checker's normal form does it."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy as sp

from rvtheory._base.translate import Translator
from rvtheory._certificates import algebra
from rvtheory._certificates.terms import Term, Undecided, number


class _Constants(Translator):
    """`plain(node)` gives a node's value if that is rational, or else the node with its kink resolved."""

    def __init__(self, plain: Callable[[Any], Any]) -> None:
        super().__init__()
        self.plain = plain

    def term(self, node: Any) -> Term:
        plain = self.plain(node)
        if isinstance(plain, Fraction):
            return number(plain)
        try:
            return super().term(plain) if plain is node else self.term(plain)
        except Undecided:  # a function of which no law is known still equals itself
            if not isinstance(node, sp.Function):
                raise
            return Term("call", *map(self.term, node.args), name=type(node).__name__)


def is_zero(node: Any, plain: Callable[[Any], Any]) -> bool:
    """Whether a defined expression with no symbols is shown to be 0."""
    try:
        return algebra.is_zero(algebra.expand(_Constants(plain).term(node)))
    except Undecided:
        return False
