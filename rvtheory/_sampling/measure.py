"""From a case to its trials, and from their outputs to the quantity and its bound."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rvtheory._base import formula
from rvtheory._base.errors import Failed, UsageError
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.subject import keywords
from rvtheory._sampling.trials import Trial, stream_key

Floats = NDArray[np.float64]

# A value within this share of the bound is taken to equal it: both sides are rounded.
ROUNDING = 1e-12
MOST_PER_TRIAL = 1e8
MOST_IN_ALL = 1e13


def trial_of(case: Case) -> Trial:
    claim, recipe, values = case.claim, case.recipe, case.values
    asks = frozenset(keywords(claim.function).keys() & names.DRAWN)
    if names.SAMPLE in asks and names.LAW not in values:
        raise UsageError(f"{case.title}: the function takes x, so it needs a law: Instance(name, law, n=...)")
    if names.SAMPLE in asks and not formula.is_number(values.get(names.SIZE)):
        raise case.missing(names.SIZE)
    size = values.get(names.SIZE)
    n = int(size) if isinstance(size, Integral) and int(size) > 0 else 1
    cost = max(1, int(values.get(names.COST) or n))
    if cost > MOST_PER_TRIAL:
        raise UsageError(
            f"{case.title}: one trial would hold {cost:.3g} numbers ({cost * 8 / 2**30:.3g} GiB), and "
            "the limit "
            f"is {MOST_PER_TRIAL:.0e}; lower n or d"
        )
    if (total := cost * (case.options.trials or 1)) > MOST_IN_ALL or (case.options.trials or 1) > 1e10:
        raise UsageError(
            f"{case.title}: {case.options.trials:.3g} trials would draw {total:.3g} numbers (about "
            f"{total / 1e8 / 3600:.3g} core hours), and the limits are 1e+10 trials and {MOST_IN_ALL:.0e} "
            "numbers; lower --trials"
        )
    # The stream follows the function, not the claim, so that restated claims can share their trials.
    name = getattr(claim.function, "__qualname__", "")
    key = stream_key(case.options.seed, name, recipe.instance.name, recipe.stream)
    arguments = case.arguments(claim.function, *names.DRAWN)
    return Trial(
        case.title, claim.function, arguments, asks, claim.batched, values.get(names.LAW), n, cost, key
    )


def fixed_bound(case: Case) -> float | None:
    """The bound, unless it depends on what the function returns."""
    if case.claim.bound is None or formula.number(case.claim.bound, case.trial_values) is None:
        return None
    return case.number("bound", case.claim.bound)


def measure(
    case: Case, outputs: Mapping[str, Any], bound: float | None, ndim: int = 1
) -> tuple[Floats, Floats]:
    """The quantity and the bound of each trial."""
    values = {**case.trial_values, **outputs}
    if bound is not None and (shared := formula.names(case.claim.bound) & outputs.keys()):
        raise UsageError(
            f"{case.title}: the bound's {min(shared)!r} is both returned by the function and a value of the "
            "instance or its law; return it under another name"
        )

    def evaluate(expression: Any) -> Floats:
        expression = formula.expand(
            expression, {s: e for s, e in case.claim.where.items() if s.name not in values}
        )
        for name in sorted(formula.names(expression) - values.keys()):
            if name == names.VALUE:
                raise UsageError(
                    f"{case.title}: the function returns a dict; say which is bounded with quantity="
                )
            raise case.missing(name, *outputs)
        for name in formula.names(expression) & outputs.keys():
            if np.ndim(outputs[name]) > ndim:
                raise UsageError(
                    f"{case.title}: the function returned shape {np.shape(outputs[name])[ndim:]} for "
                    "one trial; "
                    "return one number, such as a norm or a maximum"
                )
        return formula.vectorised(expression)(values)

    quantity = evaluate(case.claim.quantity)
    quantity, limit = np.broadcast_arrays(quantity, evaluate(case.claim.bound) if bound is None else bound)
    if np.isnan(quantity).any() or np.isnan(limit).any():
        raise Failed(f"the {'quantity' if np.isnan(quantity).any() else 'bound'} came out as NaN")
    return quantity, limit


def exceeds(case: Case, quantity: Floats, bound: Floats) -> NDArray[np.bool_]:
    margin = np.where(np.isfinite(bound), ROUNDING * np.abs(bound), 0)
    return quantity >= bound - margin if case.claim.strict else quantity > bound + margin


def shares(case: Case, quantity: Floats, bound: Floats) -> Floats:
    """The share of the bound that each trial used: above 1 just where it failed, and 0 or ∞ if it is ≤ 0."""
    failed = exceeds(case, quantity, bound)
    with np.errstate(all="ignore"):
        share = np.where((bound > 0) & np.isfinite(bound), quantity / bound, np.where(failed, math.inf, 0))
    return np.where(failed, np.maximum(share, 1 + ROUNDING), np.clip(share, 0, 1))
