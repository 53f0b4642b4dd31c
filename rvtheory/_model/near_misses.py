"""Assumptions that an instance misses only in its last digits."""

import math
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base import formula
from rvtheory._model import laws, names

# The shares by which a constant may be off: by rounding, and as a long computation in doubles leaves it.
LAST_DIGITS, COMPUTED = sp.Rational(2, 10**15), sp.Rational(5, 10**12)
INTEGRATED = sp.Rational(25, 10**11)  # scipy finds some moments by quadrature


def is_met_but_for_rounding(case: Any, relation: sp.Basic) -> bool:
    """The variance of ±√2 and 0 is meant as 1, and a single-precision 0.1 as 0.1."""
    given, law = case.recipe.instance.parameters, case.values.get(names.LAW)
    relation = formula.expand(relation, {s: e for s, e in case.claim.where.items() if s.name not in given})
    singles = {name: float(str(value)) for name, value in given.items() if isinstance(value, np.float32)}
    if rounded := formula.names(relation) & {*names.LAW_CONSTANTS} - given.keys():
        rounded &= laws.rounded_constants(law)
    loose = {part: _loosened(part, law) for part in relation.atoms(sp.Rel) if formula.names(part) & rounded}
    with suppress(formula.Undecided):
        return bool(
            (singles or loose) and formula.truth(relation.xreplace(loose), case.trial_values | singles)
        )
    return False


def _loosened(relation: Any, law: Any) -> Any:
    if relation.rel_op not in ("<=", ">=", "=="):
        return relation
    used = formula.names(relation)
    share = COMPUTED if used & laws.approximate(law) else LAST_DIGITS
    # A mean of 0 is what is left of far larger numbers: the atoms before they were centred, or two tails.
    summed = "mean" in used and (isinstance(law, laws.Finite) or share == COMPUTED)
    share = INTEGRATED if share == COMPUTED and laws.is_scipys(law) else share
    spread = laws.constants(law).get("sigma", math.inf) if summed else math.inf
    allowed = COMPUTED * formula.exact(float(spread)) if spread < math.inf else 0
    with sp.evaluate(False):
        allowed += share * (sp.Abs(relation.lhs) + sp.Abs(relation.rhs))
        return sp.Or(relation, sp.Abs(relation.lhs - relation.rhs) < allowed)


def hint_on(name: str, value: Any) -> str:
    """For a float such as 1/11, whose last digit may be all that breaks an assumption."""
    if not isinstance(value, float) or not math.isfinite(value):
        return ""
    simple = Fraction(value).limit_denominator(10_000)
    if float(simple) != value or simple == formula.read(value):
        return ""
    return f"; {name} is read as {value}, so for {simple} give {simple!r}"
