"""Trying a for-all claim on one input."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from rvtheory._base import doubles, formula
from rvtheory._base.errors import Failed, UsageError
from rvtheory._model import returns
from rvtheory._model.assertions import skips_inputs, why_silence_is_empty
from rvtheory._model.assumptions import definitions, weigh
from rvtheory._model.case import Case
from rvtheory._sampling.call import Call, Declined, Outside, is_exact
from rvtheory._sampling.excess import Finding
from rvtheory._sampling.given_values import try_given_values
from rvtheory._sampling.last_digits import FLUSHED, floats_in, numbers_in
from rvtheory._sampling.measure import refuse_undefined
from rvtheory._sampling.probe import Probe
from rvtheory._sampling.rounding import ORDINARY
from rvtheory._sampling.trials import evaluating

__all__ = ["Attempt", "Declined", "Outside"]

# Doubles below 1e-308 have few digits, and an error in one may be magnified, as by its logarithm.
UNDERFLOW = 4096 * math.ulp(0)
OUT_OF_RANGE = "; if that is an overflow or an underflow, narrow the inputs"


@dataclass
class Attempt:
    """One input. `stream` numbers the generator that the function is given as `rng`."""

    case: Case
    example: Mapping[str, Any]
    stream: int = 0
    shrinking: bool = False  # a failure stands, and is only being simplified
    seen: dict[str, Any] = field(default_factory=dict)  # the numbers to report
    share: float = -math.inf  # of the bound, that was used
    allowed: float = 0.0  # the bound, with any tolerance
    forgiven: float = 0.0  # the excess that was put down to rounding
    noise: float = 0.0  # the same, if it is the function's own and so may hide a violation
    doubted: float = 0.0  # an excess that may be rounding, and may be real
    at_an_end: bool = False  # both sides are 0, or are infinite because the function's answer is

    def run(self) -> None:
        """Raises Failed if the claim is false here, and Outside if it says nothing."""
        if self.example:
            values = {**self.case.values, **self.example}
            self.case = replace(self.case, values=values | definitions(self.case.claim, values))
            with suppress(formula.Undecided):
                self.seen = formula.finite_numbers(self.example)
                if all(weigh(self.case).values()):
                    return self._judge()
            raise Outside
        return self._judge()

    def passes_if_rounded_otherwise(self, failed: Failed) -> bool:
        """Whether what `failed` hung on rounding, as a comparison, a count or a ceiling may."""
        call = Call(self.case, self.example, self.stream)
        rounds = (
            bool(floats_in(call.arguments())) if self.case.claim.bound is None else "estimate" in self.seen
        )
        own = failed.inputs is None and not failed.hung
        return own and rounds and Probe(call, None, 0).passes_with_jitter()

    def is_out_of_range(self) -> bool:
        """Whether its two sides tie only because the function has overflowed, or underflowed to 0."""
        call = Call(self.case, self.example, self.stream)
        return math.isinf(self.allowed) or (not _has_tiny_input(call) and Probe(call, None, 0).is_flushed())

    def _judge(self) -> None:
        claim, call = self.case.claim, Call(self.case, self.example, self.stream)
        try_given_values(self.case, call.numbers)
        start = time.monotonic()
        answer = call.make(call.arguments(), claim.function)
        if claim.bound is not None:
            return self._hold_to_bound(Probe(call, answer, time.monotonic() - start))
        with evaluating(self.case.title):
            failure, recorded = returns.verdict_of(answer)
            silent = answer is None or recorded or (isinstance(answer, Mapping) and not answer)
            reason = silent and why_silence_is_empty(claim.function, bool(claim.subjects), answer is None)
            if reason and not (answer is None and skips_inputs(claim.function)):
                raise UsageError(reason)
        if reason:
            raise Outside
        self.seen |= recorded
        if failure:
            raise Failed(failure)

    def _hold_to_bound(self, probe: Probe) -> None:
        case = self.case
        quantity, bound, tolerance, used, outputs = probe.call.sides(probe.answer)
        estimate, limit = formula.as_float(quantity), formula.as_float(bound)
        allowed = limit + formula.as_float(tolerance)
        self.seen |= formula.finite_numbers(
            outputs | {"estimate": estimate, "bound": limit, "allowed": allowed}
        )
        if math.isnan(estimate) or math.isnan(allowed):
            if case.may_decline:
                raise Declined
            side = "quantity" if math.isnan(estimate) else "bound"
            refuse_undefined(case, side, outputs)
            raise Failed(f"the {side} came out as NaN{OUT_OF_RANGE}")
        self.allowed = allowed
        if 0 < allowed < math.inf:
            self.share = estimate / allowed
        returned = (used[name] for name in used.keys() & outputs.keys())
        overflows = any(isinstance(value, float) and math.isinf(value) for value in returned)
        self.at_an_end = estimate == allowed and (allowed == 0 or (overflows and math.isinf(allowed)))
        if case.unspecified or estimate < allowed:
            return
        # As doubles, two numbers may tie or overflow together, and still differ.
        if estimate == allowed and (tolerance or formula.compare(quantity, bound) != 1):
            return
        excess = estimate - allowed
        decimals = any(isinstance(value, Decimal) for value in used.values())
        rounded = not all(map(is_exact, used.values())) or (
            decimals and bool(floats_in(probe.call.arguments()))
        )
        if decimals and not rounded and (gap := probe.lost_by_decimals()):
            self.forgiven = gap
            return
        wide = decimals or any(map(formula.is_beyond_doubles, used.values()))
        if (
            rounded
            and excess <= UNDERFLOW
            and not (wide and estimate == allowed and not _has_tiny_input(probe.call))
            and _may_underflow(probe.call, [outputs[name] for name in used.keys() & outputs.keys()])
        ):
            self.forgiven = max(excess, math.ulp(0))
            return
        if doubles.out_of_range(estimate, allowed):
            share = formula.number(doubles.ratio(formula.exact(quantity), formula.exact(bound)), {})
            near = abs(formula.as_float(share) - 1) <= ORDINARY
            if rounded and near and math.isinf(estimate):
                return
            excess = excess if excess > 0 or near else math.inf
        finding = Finding.REAL
        if rounded and math.isfinite(excess):
            finding = probe.weigh(excess, allowed, self.shrinking)
            if finding is Finding.REAL and 0 < excess < FLUSHED and not (wide or _has_tiny_input(probe.call)):
                finding = Finding.DOUBT
            if finding is Finding.DOUBT:
                self.doubted = excess
                return
            if finding in (Finding.DECIMALS, Finding.ROUNDING):
                self.forgiven = excess
                self.noise = excess if finding is Finding.ROUNDING else 0
                return
        digits = next((d for d in (9, 17) if f"{estimate:.{d}g}" != f"{allowed:.{d}g}"), 0)
        if not digits:
            raise Failed(f"{case.claim.quantity} is above the bound, though both round to {allowed:.9g}")
        why = "; a subject is numerically unstable here" if finding is Finding.UNSTABLE else ""
        why += OUT_OF_RANGE if estimate == math.inf else ""
        raise Failed(
            f"{case.claim.quantity} is {estimate:.{digits}g}, above the bound {allowed:.{digits}g}{why}"
        )


def _has_tiny_input(call: Call) -> bool:
    return any(((part != 0) & (abs(part) < FLUSHED)).any() for part in numbers_in(call.arguments()))


def _may_underflow(call: Call, returned: list[Any]) -> bool:
    """Whether the bound is a formula, and the function works a tiny quantity out from numbers."""
    claim = call.case.claim
    tiny = claim.quantity.is_Symbol or any(0 < abs(formula.as_float(value)) < FLUSHED for value in returned)
    return tiny and not claim.bound.is_Number and any(True for _ in numbers_in(call.arguments()))
