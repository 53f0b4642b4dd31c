"""Recognising a bound that no outcome could break."""

import math

from rvtheory._base.errors import UsageError
from rvtheory._kinds.expectation import spread
from rvtheory._model.case import Case
from rvtheory._sampling.measure import fixed_bound

LARGEST_N = 10**18


def why_vacuous(case: Case) -> str | None:
    claim = case.claim
    if claim.kind in ("symbolic", "for-all") or case.unspecified:
        return None
    if claim.probability is not None:
        allowed = case.number("probability", claim.probability)
        if allowed < 0:
            raise UsageError(
                f"{case.where}: the probability of failure is {allowed:g}; it cannot be negative"
            )
        if allowed >= 1 - 1e-15:  # 3·(1/3) is 1, whatever the float
            return f"the bound may fail with probability {allowed:.4g}"
    ceiling = math.inf if claim.ceiling is None else case.number("ceiling", claim.ceiling)
    if claim.kind == "expectation":
        low, high, _ = spread(case)
        ceiling = min(ceiling, max(high, -low) if claim.two_sided else high)
    bound = fixed_bound(case)
    if bound is not None and (bound > ceiling or (bound == ceiling and not claim.strict)):
        return f"the bound {bound:.6g} is not below the worst possible outcome, {ceiling:.6g}"
    return None


def bites_from(case: Case) -> int | None:
    """The sample size from which the bound says something, if there is one."""
    if "n" not in case.recipe.instance.parameters:
        return None

    def bites(n: int) -> bool:
        try:
            larger = case.changed(n=n)
            return not why_vacuous(larger) if not larger.broken or n % 2 == 0 else bites(n + 1)
        except UsageError:
            return False

    low = high = int(case.values["n"])
    while not bites(high):
        low, high = high, high * 16
        if high > LARGEST_N:
            return None
    while high - low > max(1, high // 10**6):
        middle = (low + high) // 2
        low, high = (low, middle) if bites(middle) else (middle, high)
    return high
