"""The sentences that the sampled kinds have in common."""

import math
from dataclasses import replace
from typing import Any

from rvtheory._model.result import Result

ENUMERATED = "enumerated, so it detects any violation; with a random subject it "


def noted(result: Result, notes: list[str]) -> Result:
    return replace(result, notes=(*result.notes, *notes))


def apart(first: float, second: float, least: int = 4) -> tuple[str, str]:
    """Two numbers, with enough digits to differ."""
    digits = next((d for d in range(least, 17) if f"{first:.{d}g}" != f"{second:.{d}g}"), 17)
    return f"{first:.{digits}g}", f"{second:.{digits}g}"


def apart_from_logs(first: float, second: float) -> tuple[str, str]:
    """The same from their logarithms, for numbers that a double may not hold."""
    if all(log > -700 or log == -math.inf for log in (first, second)):
        return apart(math.exp(first), math.exp(second))
    one, other = apart(first, second, 6)
    return "0" if first == -math.inf else f"exp({one})", "0" if second == -math.inf else f"exp({other})"


def to_within(margin: float) -> str:
    return f"to within {margin:g}: the limit is shown not to be missed by more than {100 * margin:g}%"


def undecided(values: dict[str, Any], needed: float | None, margin: float | None) -> str:
    """What would decide a check that ran out of trials. It may add `trials_needed` to the values."""
    allowed, width = values["allowed"], values["upper"] - values["lower"]
    near = abs(values["estimate"] - allowed) <= min(width / 4, abs(allowed) / 4 or math.inf)
    tight = needed is None or (near and not (margin and allowed))
    advice = []
    if tight:
        remedy = "state margin=0.05 to accept it to within 5%"
        if margin or not allowed:
            remedy = (
                "state a wider margin=" if allowed else "margin= is relative, so state a small bound= above 0"
            )
        advice.append(
            f"the estimate is at its limit, so the claim may be tight, which no sample settles: {remedy}"
        )
    if needed is not None and not (tight and width < abs(allowed) / 2):
        values["trials_needed"] = needed
        advice.append(f"about {needed:.2g} trials would settle it (--trials, or --profile deep)")
    return "; if it is not, ".join(advice)
