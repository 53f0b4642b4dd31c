"""From a trial's outputs to the quantity and its bound."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rvtheory._base import doubles, formula
from rvtheory._base.errors import Failed, UsageError
from rvtheory._model import names
from rvtheory._model.assumptions import facts_of
from rvtheory._model.case import Case
from rvtheory._sampling.steps import with_ties

Floats = NDArray[np.float64]

BEYOND_DOUBLES = "the quantity and its bound are both beyond the range of a double; divide both by the bound"


def fixed_bound(case: Case) -> float | None:
    """The bound, unless it depends on what the function returns."""
    if case.claim.bound is None or formula.number(case.claim.bound, case.trial_values) is None:
        return None
    return case.number("bound", case.claim.bound)


def measure(
    case: Case, outputs: Mapping[str, Any], bound: float | None, ndim: int = 1
) -> tuple[Floats, Floats]:
    """The quantity and the bound of each trial. Both are NaN where a subject declined, as it was free to."""
    if case.may_decline and outputs.keys() == {names.VALUE} and np.isnan(outputs[names.VALUE]).all():
        return outputs[names.VALUE], outputs[names.VALUE]
    quantity, limit, values = written_out(case, outputs, bound is not None, ndim)
    check_flags(case, outputs)
    quantity, limit = (with_ties(side, frozenset(outputs)) for side in (quantity, limit))
    # Beyond the range of doubles only the ratio of the two is kept, which does for an event but not a mean.
    extreme = bound is not None and case.claim.probability is not None and doubles.out_of_range(bound, bound)
    try:
        found = doubles.sides(quantity, limit if bound is None or extreme else bound, values)
        if extreme and (found[0] == bound).any() and abs(bound or 0) == formula.LEAST:
            raise UsageError(BEYOND_DOUBLES)
    except UsageError as error:
        raise UsageError(f"{case.title}: {error}") from None
    shape = next((np.shape(value)[:ndim] for value in outputs.values()), ())
    quantities, limits = (np.broadcast_to(side, shape) for side in found)
    if not (lacking := np.isnan(quantities) | np.isnan(limits)).any():
        return quantities, limits
    if case.may_decline:
        return np.where(lacking, math.nan, quantities), np.where(lacking, math.nan, limits)
    side = "quantity" if np.isnan(quantities).any() else "bound"
    first = int(np.argmax(lacking))
    refuse_undefined(
        case, side, {name: np.ravel(v)[first] for name, v in outputs.items() if np.shape(v) == shape}
    )
    raise Failed(f"the {side} came out as NaN", trials=first + 1)


def refuse_undefined(case: Case, side: str, returned: Mapping[str, Any]) -> None:
    """A formula with no value where the function gave sound numbers, as 0·log 0, is the claim's mistake."""
    written = getattr(case.claim, side)
    used = sorted(formula.names(formula.expand(written, case.claim.where)) & returned.keys())
    if used and all(math.isfinite(formula.as_float(returned[name])) for name in used):
        at = ", ".join(f"{name} = {formula.as_float(returned[name]):g}" for name in used)
        raise UsageError(
            f"{case.title}: the {side} {written} is not a real number at {at}; give it a value there with "
            "sympy.Piecewise, or assert in the function that this cannot happen"
        )


def written_out(
    case: Case, outputs: Mapping[str, Any], fixed: bool, ndim: int
) -> tuple[Any, Any, dict[str, Any]]:
    """The quantity and the bound in terms of names that have numbers, and those numbers."""
    claim, values = case.claim, {**case.trial_values, **outputs}
    where = {symbol: value for symbol, value in claim.where.items() if symbol.name not in values}
    if fixed and (shared := formula.names(claim.bound) & outputs.keys()):
        raise UsageError(
            f"{case.title}: the bound's {min(shared)!r} is both returned by the function and a value of the "
            "instance or its law; return it under another name"
        )
    if len(where) < len(claim.where):
        _refuse_two_meanings(case, outputs)
    quantity, bound = (_expanded(side, *where.items()) for side in (claim.quantity, claim.bound))
    for name in (*sorted(formula.names(quantity)), *sorted(formula.names(bound))):
        if name == names.VALUE and name not in values:
            raise UsageError(
                f"{case.title}: the function returns a dict; say which is bounded with quantity="
            )
        if name not in outputs and formula.read(values.get(name)) is None:
            raise case.missing(name, *outputs)
        if name in outputs and np.ndim(outputs[name]) > ndim:
            raise UsageError(
                f"{case.title}: the function returned shape {np.shape(outputs[name])[ndim:]} for one trial; "
                "return one number, such as a norm or a maximum"
            )
    if not outputs.keys() & (formula.names(quantity) | formula.names(bound)) and claim.quantity.is_Symbol:
        raise UsageError(
            f"{case.title}: the quantity {claim.quantity} does not depend on what the function returns; "
            f"write quantity= in terms of {', '.join(sorted(outputs)) or 'a returned name'}"
        )
    return quantity, bound, values


def _refuse_two_meanings(case: Case, outputs: Mapping[str, Any]) -> None:
    """A definition is worked out before the function runs, and so cannot have used what that returns."""
    claim, values = case.claim, case.values
    for symbol, definition in claim.where.items():
        if symbol.name in values.keys() - outputs.keys() - case.recipe.instance.parameters.keys():
            for name in sorted(formula.names(definition) & outputs.keys() & values.keys()):
                if np.any(np.asarray(outputs[name], float) != np.asarray(values[name], float)):
                    raise UsageError(
                        f"{case.title}: {name!r}, in the definition of {symbol}, is both returned by the "
                        "function and a value of the instance or its law; return it under another name"
                    )


@lru_cache(maxsize=512)
def _expanded(expression: Any, *where: tuple[Any, Any]) -> Any:
    return formula.expand(expression, dict(where))


def check_flags(case: Case, outputs: Mapping[str, Any]) -> None:
    """sympy has simplified the formulas by their symbols' flags, so a returned value must respect them."""
    for symbol in facts_of(case.claim).flagged:
        if symbol.name not in outputs or symbol == case.claim.bound:
            continue
        values = np.unique(np.asarray(outputs[symbol.name], dtype=float))
        values = values[np.isfinite(values)]
        if symbol == case.claim.quantity:
            # It may have been written |symbol|, which matters only for a value below minus the bound.
            bound = (fixed_bound(case) or 0) if symbol.is_nonnegative else 0
            values = values[(values < -bound) & (bound > 0)]
        if not symbol.is_integer and len(values):  # one of each sign stands for all
            values = np.concatenate([values[[0, -1]], values[values == 0]])
        for value in values.tolist():
            flag = formula.broken_flag(symbol, value)
            # positive=True is the usual way to write "not negative", and a formula is continuous up to 0.
            if flag and (value or (formula.broken_flag(symbol, 1) and formula.broken_flag(symbol, -1))):
                raise UsageError(
                    f"{case.title}: the symbol {flag}, but the function returned {value:g} for it; "
                    "drop that flag from the symbol"
                )
