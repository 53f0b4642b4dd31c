"""Checking a rate: the slope of a quantile's logarithm against that of a size, with valid limits.

Order statistics bound the quantile at each size, whatever its law. The slope is a fixed linear combination
of the logarithms, so the ends of those bounds bound it. The level is shared among the sizes and the looks.
"""

import copy
import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._base.options import FALSE_SUPPORT
from rvtheory._base.text import numeral
from rvtheory._kinds.kind import Decorator, Kind, keywords_only
from rvtheory._kinds.remarks import noted
from rvtheory._model import names
from rvtheory._model.assumptions import facts_of
from rvtheory._model.case import Case, bind, show_assumption
from rvtheory._model.claim import Claim
from rvtheory._model.instance import Instance
from rvtheory._model.result import Result, Verdict
from rvtheory._sampling.loops import Batch, Tally, accumulate
from rvtheory._sampling.measure import Floats
from rvtheory._sampling.prepare import trial_of
from rvtheory._sampling.remains import is_at_its_floor
from rvtheory._sampling.rounding import is_short
from rvtheory._sampling.slips import why_unsound
from rvtheory._sampling.trials import Trial
from rvtheory._workers.bench import Bench

FIRST_LOOK = 64
# The trials double from one look to the next, and all are kept: at most 64·2¹⁵, two million, at a size.
LOOKS = 16
# Rounding may lose this share of a number.
UNSEEN = 1e-13
TOWARDS_ZERO = "a rate is read as {0} grows, not as it tends to 0; for that, let the size be 1/{0}"


@keywords_only
def rate(
    *,
    order: Any = None,
    over: Mapping[str, Sequence[float]] | None = None,
    quantile: float = 0.5,
    margin: float = 0.1,
    batched: bool = False,
    **shared: Any,
) -> Decorator:
    """Across the sizes in `over`, a `quantile` of the quantity grows no faster than `order`.

    order: an expression in the size, such as 1/n or sqrt(log(n)/n). Its constant factor plays no part.
    over: {parameter: [sizes]}. Nothing is claimed beyond them.
    margin: how far the exponent, the least-squares slope on logarithmic axes, may exceed the order's.
    """
    own = {"order": order, "over": over, "quantile": quantile, "margin": margin, "batched": batched}
    return Rate.decorator({"instances": [Instance("range")]} | shared, **own)


class Rate(Kind):
    name = "rate"

    def instances(self, claim: Claim) -> tuple[Instance, ...]:
        name, sizes = _sizes(claim)
        return tuple(_with_size(instance, name, sizes[-1]) for instance in claim.instances)

    def check(self, case: Case, bench: Bench) -> list[Result]:
        return [_check(case, bench)]

    def method(self, case: Case) -> str:
        return "monte-carlo"

    def first_trial(self, case: Case) -> tuple[Case, Trial] | None:
        cases = _at_each_size(case)
        return None if _broken(cases) else (cases[0], trial_of(cases[0]))

    def statements(self, claim: Claim) -> dict[str, Any]:
        name, sizes = _sizes(claim)
        median = claim.quantile == 0.5
        level = sp.Function("median" if median else f"quantile_{claim.quantile:g}")(claim.quantity)
        exponent = sp.Function("exponent")
        allowed = sp.Add(exponent(claim.order), sp.Float(_margin(claim)), evaluate=False)
        return {f"{name} from {sizes[0]:g} to {sizes[-1]:g}": sp.Le(exponent(level), allowed, evaluate=False)}

    def power(self, case: Case) -> str:
        (name, sizes), cases = _sizes(case.claim), _at_each_size(case)
        if reason := _broken(cases):
            return f"inapplicable: {reason}"
        allowed, trials = _slope(sizes, _orders(cases)) + _margin(case.claim), _looks(case, cases)[-1]
        low, high = _ranks(trials, case.claim.quantile, case.options.alpha / len(sizes))
        return (
            f"detects an exponent in {name} above {allowed:.3g}; within {trials:,} trials a size, it places "
            f"each quantile between those of {low / trials:.3g} and {min(high / trials, 1):.3g}"
        )


def _sizes(claim: Claim) -> tuple[str, list[Any]]:
    """The parameter and its values, in order. A mistake in the claim's keywords is found here."""
    if not isinstance(claim.over, Mapping) or len(claim.over) != 1:
        raise UsageError(
            f"{claim.name}: over= takes one parameter and its sizes, as in {{'n': [10, 100, 1000]}}"
        )
    [(name, given)] = claim.over.items()
    sizes = list(given) if hasattr(given, "__iter__") else []
    if not all(formula.is_number(size) and 0 < size < math.inf for size in sizes) or len(set(sizes)) < 2:
        raise UsageError(
            f"{claim.name}: over= needs at least two different positive sizes, not {given!r:.60}"
        )
    if max(sizes) <= 1:
        raise UsageError(f"{claim.name}: no size is above 1, and {TOWARDS_ZERO.format(name)}")
    if claim.order is None:
        raise UsageError(f"{claim.name}: a rate needs order=, such as 1 / sympy.Symbol({str(name)!r})")
    if not (formula.is_number(claim.quantile) and 0 < claim.quantile < 1):
        raise UsageError(f"{claim.name}: quantile= must lie strictly between 0 and 1, got {claim.quantile!r}")
    whole = all(size == int(size) for size in sizes)
    return str(name), sorted({int(size) if whole else float(size) for size in sizes})


def _margin(claim: Claim) -> float:
    return claim.margin or 0.0


def _with_size(instance: Instance, name: str, size: float) -> Instance:
    """An instance need not give the size, but its `derive` and the assumptions may ask for one."""
    sized = copy.copy(instance)
    sized.parameters = {**instance.parameters, name: size}
    return sized


def _at_each_size(case: Case) -> list[Case]:
    name, sizes = _sizes(case.claim)
    if name not in {names.SIZE, *facts_of(case.claim).names} and case.recipe.instance.derive is None:
        raise UsageError(f"{case.title}: nothing in the claim uses {name!r}; name its size in over=")
    claim = replace(case.claim, bound=case.claim.order)
    return [bind(replace(case.recipe, claim=claim, found={name: size})) for size in sizes]


def _broken(cases: list[Case]) -> str:
    return next((f"not met: {show_assumption(case, case.broken[0])}" for case in cases if case.broken), "")


def _orders(cases: list[Case]) -> Floats:
    orders = np.array([case.number("order", case.claim.order) for case in cases])
    if not (np.isfinite(orders) & (orders > 0)).all():
        raise UsageError(
            f"{cases[0].title}: the order must be positive at every size, but is {orders.tolist()}"
        )
    return orders


def _looks(case: Case, cases: list[Case]) -> list[int]:
    """The numbers of trials at which the limits are worked out. A size is taken to cost as much as it is."""
    cost = sum(
        max(trial_of(each).cost, size) for each, size in zip(cases, _sizes(case.claim)[1], strict=True)
    )
    most = case.options.trials or max(FIRST_LOOK, case.options.budget(math.ceil(cost)) // len(cases))
    looks = sorted({min(FIRST_LOOK << look, most) for look in range(LOOKS)})
    return looks[-1:] if case.options.trials else looks


def _ranks(trials: int, quantile: float, level: float) -> tuple[int, int]:
    """Order statistics, counted from 1, that each lie on the wrong side of the quantile rarely enough."""
    from scipy.special import bdtr

    def doubtful(p: float) -> int:
        return bisect_left(range(trials), True, key=lambda count: bdtr(count, trials, p) > level / LOOKS)

    return doubtful(quantile), trials + 1 - doubtful(1 - quantile)


def _slope(sizes: Sequence[float], early: Floats, late: Floats | None = None) -> float:
    """The least-squares slope, through the `early` values below the middle size and the `late` ones above."""
    centred = np.log(sizes) - np.log(sizes).mean()
    values = np.where(centred < 0, early, early if late is None else late)
    counts = np.abs(centred) > 1e-12 * np.abs(centred).max()
    with np.errstate(all="ignore"):
        return float(centred[counts] @ np.log(np.maximum(values[counts], 0)) / (centred @ centred))


def _least_exponent(sizes: Sequence[float], low: Floats, high: Floats) -> float:
    """Any rise from a quantile of 0 is infinitely steep, so it says nothing against an order."""
    return _slope(sizes, high, low) if (low > 0).all() else -math.inf


def _greatest_exponent(sizes: Sequence[float], low: Floats, high: Floats) -> float:
    """A fall from infinity says nothing for an order, nor does one to 0 that does not last."""
    returns = ((high[:-1] <= 0) & (high[1:] > 0)).any()
    return math.inf if returns or np.isinf(high).any() else _slope(sizes, low, high)


def _slow_before_zero(sizes: Sequence[float], estimates: Floats, orders: Floats, margin: float) -> bool:
    """Whether support would rest on a fall to 0 alone. In doubles, every geometric decay ends in one."""
    count = int(np.argmax(estimates <= 0))
    if count == 1:  # there is no slope, so the 0 counts only if the order would leave a value to be seen
        return bool(min(estimates[0], 1) * orders[1] / orders[0] < UNSEEN)
    return count > 1 and (
        _slope(sizes[:count], estimates[:count]) > _slope(sizes[:count], orders[:count]) + margin
    )


def _first_left_of_zero(sizes: list[Any], estimates: Floats, ranked: list[Floats]) -> Any:
    """A size whose quantile looks like what a subtraction leaves of 0, beside its other trials."""
    left = is_short(estimates) & (estimates < UNSEEN * np.max(ranked, axis=1))
    return sizes[np.argmax(left)] if left.any() else None


def _limits(ranked: list[Floats], quantile: float, level: float) -> tuple[Floats, Floats]:
    """Limits on the quantile at each size. One side at every size fails with chance `level` in all."""
    low, high = _ranks(len(ranked[0]), quantile, level / len(ranked))
    padded = np.pad(ranked, ((0, 0), (1, 1)), constant_values=(0, math.inf))
    return padded[:, low], padded[:, high]


def _draw(case: Case, bench: Bench, trials: int, most: int) -> Tally:
    """At least so many trials at one size. Earlier looks have left theirs in the checkpoint."""

    def add(tally: Tally, batch: Batch) -> Tally:
        return {"parts": [*tally["parts"], np.where(np.isnan(batch.quantity), math.inf, batch.quantity)]}

    return accumulate(case, bench, trial_of(case), most, {"parts": []}, add, lambda t: t["trials"] >= trials)


def _first_at_its_floor(cases: list[Case], sizes: list[Any], bench: Bench) -> Any:
    for case, size in zip(cases, sizes, strict=True):
        at_zero = replace(case, recipe=replace(case.recipe, claim=replace(case.claim, bound=0)))
        if is_at_its_floor(at_zero, bench, trial_of(case)):
            return size
    return None


def _check(case: Case, bench: Bench) -> Result:
    claim, (name, sizes), cases = case.claim, _sizes(case.claim), _at_each_size(case)
    if name in case.recipe.settings:
        raise UsageError(f"{case.title}: {name} runs over the claim's own sizes, so it cannot be set")
    if reason := _broken(cases):
        return case.result(Verdict.INAPPLICABLE, "monte-carlo", detail=reason)
    orders, looks = _orders(cases), _looks(case, cases)
    allowed = _slope(sizes, orders) + _margin(claim)
    for trials in looks:
        tallies = [_draw(each, bench, trials, looks[-1]) for each in cases]
        ranked = [np.sort(np.concatenate(tally["parts"])[:trials]) for tally in tallies]
        low, high = _limits(ranked, claim.quantile, case.options.alpha)
        if (high < 0).any():
            raise UsageError(f"{case.title}: a rate is that of a positive quantity; return an absolute value")
        lower = _least_exponent(sizes, low, high)
        upper = _greatest_exponent(sizes, *_limits(ranked, claim.quantile, FALSE_SUPPORT))
        if lower > allowed or upper <= allowed:
            break
    estimates = np.quantile(ranked, claim.quantile, axis=1, method="inverted_cdf")
    estimate = _slope(sizes, estimates)
    values = {"estimate": estimate, "lower": lower, "upper": upper, "allowed": allowed, name: None}
    values["exponent_order"] = allowed - _margin(claim)
    span = f"for {name} from {numeral(sizes[0])} to {numeral(sizes[-1])}"
    doubts = (
        why_unsound(c, bench, trial_of(c), t["early"], may_be_fixed=True)
        for c, t in zip(cases, tallies, strict=True)
    )
    if doubt := next(filter(None, doubts), None):
        verdict, detail = Verdict.INCONCLUSIVE, doubt
    elif lower > allowed and (
        size := _first_left_of_zero(sizes, estimates, ranked) or _first_at_its_floor(cases, sizes, bench)
    ):
        verdict = Verdict.INCONCLUSIVE
        detail = f"at {name} = {numeral(size)} the quantile may be only rounding error; leave that size out"
    elif lower > allowed:
        verdict = Verdict.REFUTED
        detail = f"{span} the exponent is at least {lower:.3g}, where {allowed:.3g} is allowed"
    elif upper <= allowed and _slow_before_zero(sizes, estimates, orders, _margin(claim)):
        verdict = Verdict.INCONCLUSIVE
        detail = (
            f"at {name} = {numeral(sizes[np.argmin(estimates)])} the quantile is 0, which may be underflow "
            f"or rounding, and is not seen to keep up with {claim.order} until then; end the range before it"
        )
    elif upper == -math.inf:
        verdict = Verdict.SUPPORTED
        detail = f"{span} the quantile falls to 0, as computed, at {numeral(sizes[np.argmin(estimates)])}"
    elif upper <= allowed:
        verdict = Verdict.SUPPORTED
        detail = (
            f"{span} the exponent is at most {upper:.3g}; {claim.order} has {allowed - _margin(claim):.3g}"
        )
    elif np.isinf(estimates).any():
        verdict = Verdict.INCONCLUSIVE
        detail = "the quantile is infinite at some size, so it has no exponent; start the range after it"
    elif not (estimates > 0).all():
        verdict = Verdict.INCONCLUSIVE
        detail = "the quantile is not positive at every size, so it has no exponent; raise quantile="
    else:
        verdict = Verdict.INCONCLUSIVE
        detail = f"{span} the exponent is too near {allowed:.3g} to tell; widen the range, or add trials"
    records = {"rate": np.column_stack([sizes, estimates, low, high, orders])}
    result = case.result(
        verdict, "monte-carlo", values, trials=trials * len(sizes), detail=detail, records=records
    )
    return noted(result, [TOWARDS_ZERO.format(name)] if sizes[0] < 1 else [])
