"""Trying a for-all claim on one input."""

import copy
import math
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Rational
from typing import Any

import numpy as np

from rvtheory._base import doubles, formula
from rvtheory._base.errors import Failed, UsageError
from rvtheory._model import names, returns
from rvtheory._model.assertions import skips_inputs, why_silence_is_empty
from rvtheory._model.assumptions import definitions, weigh
from rvtheory._model.case import Case
from rvtheory._model.subject import is_hypothesis_signal, is_refusal, keywords
from rvtheory._sampling import noise
from rvtheory._sampling.measure import check_flags, written_out
from rvtheory._sampling.trials import evaluating, generator, stream_key

# A quantity within this share of its bound is taken to equal it. Measured noise counts up to this share
# of the size of the inputs.
ROUNDING = 1e-12
# Doubles below 1e-308 have few digits, and an error in one may be magnified, as by its logarithm.
UNDERFLOW = 4096 * math.ulp(0)


class Outside(Exception):
    """The input does not meet the assumptions."""


class Declined(Outside):
    """A subject gave no answer, as it was free to."""


@dataclass
class Attempt:
    """One input. `stream` numbers the generator that the function is given as `rng`."""

    case: Case
    example: Mapping[str, Any]
    stream: int = 0
    seen: dict[str, Any] = field(default_factory=dict)  # the numbers to report
    share: float = -math.inf  # of the bound, that was used
    forgiven: float = 0.0  # the excess that was put down to rounding
    doubted: float = 0.0  # an excess that looks like rounding, which could not be measured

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

    def _judge(self) -> None:
        answer = self._call(self._arguments())
        if self.case.claim.bound is not None:
            return self._hold_to_bound(answer)
        claim = self.case.claim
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

    def _arguments(self) -> dict[str, Any]:
        arguments = self.case.arguments(self.case.claim.function, names.RNG)
        return {
            name: _copy(value) if name in self.example or _is_data(value) else value
            for name, value in arguments.items()
        }

    def _call(self, arguments: dict[str, Any]) -> Any:
        case = self.case
        if names.RNG in keywords(case.claim.function):
            key = stream_key(case.options.seed, case.claim.name, case.recipe.instance.name)
            arguments = arguments | {names.RNG: generator(key, 1 + self.stream)}
        with evaluating(case.title):
            try:
                return case.claim.function(**arguments)
            except BaseException as error:
                # What pytest.fail and pytest.raises raise is no AssertionError.
                if "pytest" in sys.modules and isinstance(error, sys.modules["pytest"].fail.Exception):
                    raise AssertionError(str(error)) from error
                if not is_refusal(error):
                    raise
        raise Declined

    def _sides(self, answer: Any) -> tuple[Any, Any, Any, dict[str, Any]]:
        """The quantity, the bound, the tolerance, and the numbers that went into them."""
        case = self.case
        with evaluating(case.title):
            outputs = returns.of_one(answer)
            read = {names.VALUE, names.TOLERANCE} | formula.names(
                formula.expand(case.claim.bound, case.claim.where)
            )
            read |= formula.names(formula.expand(case.claim.quantity, case.claim.where))
            read |= {symbol.name for symbol in case.claim.where}
            for name in read & outputs.keys():
                if not (isinstance(outputs[name], Rational) and formula.is_number(outputs[name])):
                    outputs[name] = returns.numbers(outputs[name], name)[()]
            tolerance = outputs.get(names.TOLERANCE, 0)
            if formula.read(tolerance) is None or tolerance == math.inf:
                raise UsageError(f"the tolerance must be one finite number, not {tolerance!r:.60}")
        quantity, bound, values = written_out(case, outputs, False, ndim=0)
        check_flags(case, outputs)
        self.seen |= formula.finite_numbers(outputs)
        used = {name: values[name] for name in formula.names(quantity) | formula.names(bound)}
        with evaluating(case.title):
            found = doubles.at(quantity, used), doubles.at(bound, used)
        if math.isnan(formula.as_float(found[1])) and not formula.names(bound) & outputs.keys():
            at = ", ".join(f"{name} = {used[name]}" for name in sorted(formula.names(bound)))
            raise UsageError(
                f"{case.title}: the bound {bound} is not a real number at {at}; add an assumption"
            )
        return *found, tolerance, used

    def _hold_to_bound(self, answer: Any) -> None:
        case = self.case
        quantity, bound, tolerance, used = self._sides(answer)
        estimate, limit = formula.as_float(quantity), formula.as_float(bound)
        allowed = limit + formula.as_float(tolerance)
        self.seen |= formula.finite_numbers({"estimate": estimate, "bound": limit, "allowed": allowed})
        if math.isnan(estimate) or math.isnan(allowed):
            if case.may_decline:
                raise Declined
            raise Failed(f"the {'quantity' if math.isnan(estimate) else 'bound'} came out as NaN")
        if 0 < allowed < math.inf:
            self.share = estimate / allowed
        if case.unspecified or estimate < allowed:
            return
        # As doubles, two numbers may tie or overflow together, and still differ.
        if estimate == allowed and (tolerance or formula.compare(quantity, bound) != 1):
            return
        excess = estimate - allowed
        rounded = not all(isinstance(value, Rational) for value in used.values())
        if rounded and excess <= UNDERFLOW and self._may_underflow():
            self.forgiven = max(excess, math.ulp(0))
            return
        if doubles.out_of_range(estimate, allowed):
            share = formula.number(doubles.ratio(formula.exact(quantity), formula.exact(bound)), {})
            excess = excess if abs(formula.as_float(share) - 1) <= ROUNDING else math.inf
        if rounded and math.isfinite(excess):
            if self._is_rounding(excess, allowed, tolerance):
                self.forgiven = excess
                return
            if not allowed and noise.looks_cancelled(excess) and self._has_hidden_floats():
                self.doubted = excess
                return
        digits = next((d for d in (9, 17) if f"{estimate:.{d}g}" != f"{allowed:.{d}g}"), 0)
        if not digits:
            raise Failed(f"{case.claim.quantity} is above the bound, though both round to {allowed:.9g}")
        raise Failed(f"{case.claim.quantity} is {estimate:.{digits}g}, above the bound {allowed:.{digits}g}")

    def _is_rounding(self, excess: float, allowed: float, tolerance: Any) -> bool:
        """Whether the excess is small beside the bound, or beside the inputs and no more than the noise."""
        if excess <= ROUNDING * abs(allowed):
            return True
        # A tolerance, or a small number as the bound, says itself how much error is allowed.
        if tolerance or (self.case.claim.bound.is_Number and allowed and excess > 1e-9 * abs(allowed)):
            return False
        size = noise.size_of(self._arguments())
        # The claim's own arithmetic may reach fourth powers; a subject that loses so many digits is unstable.
        scale = math.prod([max(size, 1)] * (1 if self.case.subjects else 4))
        if size < 0 or excess > ROUNDING * scale + 1e-9 * abs(allowed):
            return False
        if self._gap(self._arguments()) != excess:  # its noise is randomness of its own
            return False
        if any(excess <= level for level in noise.estimates(self._gap, self._arguments())):
            return True
        jumps = noise.stairs(lambda moved: self._gap(moved, of_quantity=True), self._arguments())
        return any(excess / 4 <= jump <= ROUNDING * max(size, 1) + 1e-9 * abs(allowed) for jump in jumps)

    def _may_underflow(self) -> bool:
        """Whether the function works the quantity out from floats, and the bound is a formula."""
        claim = self.case.claim
        return claim.quantity.is_Symbol and not claim.bound.is_Number and not self._has_hidden_floats()

    def _has_hidden_floats(self) -> bool:
        """Whether the function makes its floats itself, so that moving its inputs cannot show their noise."""
        return names.RNG in keywords(self.case.claim.function) or noise.size_of(self._arguments()) < 0

    def _gap(self, arguments: dict[str, Any], of_quantity: bool = False) -> float | None:
        probe = replace(self, seen={})
        try:
            quantity, bound, *_ = probe._sides(probe._call(arguments))
        except Exception as error:
            if not (isinstance(error, Failed | UsageError | Outside) or is_hypothesis_signal(error)):
                raise
            return None
        return formula.as_float(quantity) - (0 if of_quantity else formula.as_float(bound))


def _is_data(value: Any) -> bool:
    """Whether it is an array or a list of numbers, which other examples and claims may be given too."""
    if type(value) is list:
        return bool(value) and all(map(formula.is_number, value))
    return type(value) is np.ndarray and value.flags.writeable


def _copy(value: Any) -> Any:
    """The function may change its input, which must stay as drawn. What draws as it is used is not copied."""
    if type(value) in (list, tuple):
        return type(value)(map(_copy, value))
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    if type(value).__module__.startswith(("hypothesis", "rvtheory._sampling")):
        return value
    with suppress(TypeError, copy.Error):
        return copy.deepcopy(value)
    return value
