"""Assumptions that an instance misses only in its last digits."""

import math
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base import formula
from rvtheory._model import law_digits, laws, names


def is_met_but_for_rounding(case: Any, relation: sp.Basic) -> bool:
    """The variance of ±√2 and 0 is meant as 1, and a single-precision 0.1 as 0.1."""
    given, law = case.recipe.instance.parameters, case.values.get(names.LAW)
    relation = formula.expand(relation, case.definitions)
    singles = {name: float(str(value)) for name, value in given.items() if isinstance(value, np.float32)}
    used = formula.names(relation) & {*names.LAW_CONSTANTS} - given.keys()
    errors = {name: error for name, error in law_digits.errors(law).items() if name in used} if used else {}
    loose = {
        part: _loosened(part, law, errors)
        for part in relation.atoms(sp.Rel)
        if part.rel_op in ("<=", ">=", "==") and formula.names(part) & errors.keys()
    }
    with suppress(formula.Undecided):
        return bool(
            (singles or loose) and formula.truth(relation.xreplace(loose), case.trial_values | singles)
        )
    return False


def _loosened(relation: Any, law: Any, errors: Mapping[str, law_digits.Error]) -> Any:
    used = formula.names(relation) & errors.keys()
    share = max(errors[name].forgiven for name in used)
    # A mean of 0 is what is left of far larger numbers: the atoms before they were centred, or two tails.
    summed = "mean" in used and (isinstance(law, laws.Finite) or errors["mean"] is law_digits.INTEGRATED)
    spread = laws.constants(law).get("sigma", math.inf) if summed else math.inf
    allowed = law_digits.SUMMED.forgiven * formula.exact(float(spread)) if spread < math.inf else 0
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
