"""Ties inside a formula: the double nearest to 1/3 is not below the exact mean 1/3."""

from functools import lru_cache
from typing import Any

import sympy as sp

from rvtheory._base import formula
from rvtheory._model.case import Case

STEPS = (sp.ceiling, sp.floor, sp.sign, sp.Heaviside, sp.Piecewise)
# Two sides are equal if they differ by this share of their terms, and by no more than the last number.
SHARE, MOST = sp.Rational(1, 10**14), sp.Rational(1, 10**6)
NOTE = "where the formula jumps, numbers that agree to 14 digits are taken to be equal"


def notes_on_ties(case: Case) -> list[str]:
    where = {symbol: value for symbol, value in case.claim.where.items() if symbol.name not in case.values}
    sides = [
        formula.expand(side, where) for side in (case.claim.quantity, case.claim.bound) if side is not None
    ]
    jumps = [node for side in sides for node in side.atoms(*STEPS)]
    return [NOTE] if any(formula.names(node) - case.trial_values.keys() for node in jumps) else []


@lru_cache(maxsize=512)
def with_ties(node: Any, returned: frozenset[str]) -> Any:
    """The formula, with each jump that turns on a `returned` name moved just clear of its tie."""
    if not (node.has(*STEPS, sp.Rel) and formula.names(node) & returned) or isinstance(
        node, sp.Sum | sp.Product
    ):
        return node
    if isinstance(node, sp.Piecewise):
        pieces = [[with_ties(part, returned) for part in piece] for piece in node.args]
        return sp.Piecewise(*pieces, evaluate=False)
    first, *rest = (with_ties(part, returned) for part in node.args)
    with sp.evaluate(False):
        if isinstance(node, sp.Rel):
            return node.func(_unless_tied(first - rest[0], first, rest[0]), 0)
        if node.func in (sp.ceiling, sp.floor):
            return node.func(first + (1 if node.func is sp.floor else -1) * _allowance(first))
        return node.func(_unless_tied(first, first) if node.func in STEPS else first, *rest)


def _unless_tied(gap: Any, *sides: Any) -> Any:
    """0 within the allowance, and elsewhere of the sign of the gap."""
    allowance = _allowance(*sides)
    return sp.Max(gap - allowance, 0) + sp.Min(gap + allowance, 0)


def _allowance(*sides: Any) -> Any:
    terms = [sp.Abs(term) for side in sides for term in _terms(side)]
    return sp.Min(SHARE * sp.Add(*terms), MOST)


def _terms(node: Any) -> list[Any]:
    return [term for part in node.args for term in _terms(part)] if node.func in (sp.Add, sp.Abs) else [node]
