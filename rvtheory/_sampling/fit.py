"""From the share of a bound that was used to the constant that would just do."""

import math
from collections.abc import Sequence
from typing import Any

import sympy as sp

from rvtheory._base import formula
from rvtheory._model.case import Case
from rvtheory._model.claim import fitted_constant

ENDS = ("", "_lower", "_upper")


def constant_of(case: Case) -> str | None:
    name = fitted_constant(case.claim)
    return name if name in case.trial_values else None


def fit(case: Case, slack: Sequence[float], rates: Sequence[float] = ()) -> dict[str, float]:
    """The slack and the smallest constant, each as an estimate and, where given, its two limits.

    With no constant to fit, the smallest constant is the factor on the whole bound: the slack itself.
    """
    name, found = constant_of(case), list(slack)
    if name is not None:
        bound = _in_terms_of(case, case.claim.bound, name)
        if name in formula.names(bound):
            symbol = next(s for s in bound.free_symbols if s.name == name)
            relative = bound / formula.substitute(bound, {name: case.trial_values[name]})
            relative = relative if relative.free_symbols == {symbol} else sp.simplify(relative)
            found = [_solve(relative, name, share) for share in slack]
        elif rates:
            found = [_solve(_in_terms_of(case, case.claim.probability, name), name, rate) for rate in rates]
        if len(found) == 3 and found[1] > found[2]:  # the bound falls as the constant grows
            found[1:] = found[2], found[1]
    values = {f"smallest_constant{end}": value for end, value in zip(ENDS, found, strict=False)}
    return (
        values if case.unspecified else values | {f"slack{e}": v for e, v in zip(ENDS, slack, strict=False)}
    )


def unspecified_detail(case: Case, values: dict[str, Any]) -> str:
    name = constant_of(case)
    estimate, low, high = (values.get(f"smallest_constant{end}", math.nan) for end in ENDS)
    limits = "" if math.isnan(low) and math.isnan(high) else f" (between {low:.4g} and {high:.4g})"
    found = (
        "no value of it could be fitted"
        if math.isnan(estimate)
        else f"{name} = {estimate:.4g} just fits{limits}"
    )
    return f"{name} is unspecified, so nothing can refute this; {found}. --set {name}=... tests a value"


def _in_terms_of(case: Case, expression: sp.Expr, name: str) -> Any:
    others = {k: v for k, v in case.values.items() if k != name}
    where = {s: e for s, e in case.claim.where.items() if s.name not in others or name in formula.names(e)}
    return formula.substitute(formula.expand(expression, where), others)


def _solve(expression: sp.Expr, name: str, target: float) -> float:
    """Where a monotone expression in one positive symbol meets `target`; NaN if it has other symbols."""
    if formula.names(expression) != {name} or math.isnan(target):
        return math.nan
    if (slope := expression / next(iter(expression.free_symbols))).is_number:
        return target / float(slope)
    function = formula.vectorised(expression)
    low, high = -60.0, 60.0
    rising = function({name: math.exp(high)}) > function({name: math.exp(low)})
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (
            (low, middle) if (function({name: math.exp(middle)}) > target) == rising else (middle, high)
        )
    return 0.0 if low == -60 else math.inf if high == 60 else math.exp(high)
