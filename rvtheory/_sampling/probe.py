"""Calling a for-all claim's function again, to weigh an excess over its bound."""

import copy
import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import getcontext, localcontext
from fractions import Fraction
from functools import partial, wraps
from numbers import Integral
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import Failed, Hang, UsageError
from rvtheory._base.guard import call_with_timeout
from rvtheory._model import names, returns
from rvtheory._model.signatures import keywords
from rvtheory._model.subject import is_hypothesis_signal
from rvtheory._sampling.call import Call, Outside
from rvtheory._sampling.copies import Data, of_drawn
from rvtheory._sampling.excess import LAST_DIGIT, NEAR_THE_BOUND, OF_THE_BOUND, Excess, Finding, Run
from rvtheory._sampling.jitter import PATTERNS, Pattern, is_underflow_of_a_power, jittered, rounded_again
from rvtheory._sampling.last_digits import FLUSHED, floats_in, with_floats
from rvtheory._sampling.pieces import tapped
from rvtheory._sampling.rounding import ORDINARY, states_the_error
from rvtheory._sampling.stability import is_unstable

# A bound that holds a number no larger than this states the error that is allowed.
TINY = 1e-6
# The 30th root of a product that has underflowed is off by less than this.
LEFT_BY_UNDERFLOW = 1e-10
HUGE = 1e300
# So many of the subjects' calls are tried for stability, and each try takes so many calls.
MOST_JUDGED, CALLS_TO_JUDGE = 4, 14


@dataclass
class Probe:
    call: Call
    answer: Any
    seconds: float  # that the call took
    hung: bool = False  # a repeat of it did, so no more are made
    flushed: bool = False  # a repeat has shown that a power underflows

    def weigh(self, excess: float, allowed: float, shrinking: bool) -> Finding:
        whole = allowed % 1 == 0 and excess % 1 == 0 and abs(allowed) < 2**53  # as doubles, these are exact
        if excess <= LAST_DIGIT * abs(allowed) and not whole:
            return Finding.ROUNDING
        returned = returns.of_one(self.answer)
        if (names.TOLERANCE in returned and excess > OF_THE_BOUND * abs(allowed)) or (
            excess > NEAR_THE_BOUND * abs(allowed) and self._bound_states_the_error()
        ):
            return Finding.REAL
        counted = all(isinstance(value, Integral) for value in returned.values())
        if counted and excess > ORDINARY * abs(allowed):
            return Finding.REAL
        if not whole and self._holds_in_binary():
            return Finding.DECIMALS
        inputs = [v.values if isinstance(v, Data) else v for v in self.call.arguments().values()]
        # Where the function gives the bound, 0 ≤ b says what −b ≤ 0 does, and b may be what is left of 0.
        if -excess <= allowed < 0 and formula.names(self._bound()) & returned.keys():
            allowed = 0.0
        measured = Excess(excess, allowed, inputs, self._again, self._has_unstable_subject)
        finding = measured.find(bool(self.call.example), shrinking)
        if finding is Finding.ROUNDING and 0 < abs(allowed) < excess and self._may_be_a_relative_error():
            return Finding.DOUBT
        if finding is Finding.REAL and self._may_be_unseen_rounding(measured):
            return Finding.DOUBT
        return finding

    def lost_by_decimals(self) -> float:
        """The excess of a function that computes in `Decimal`, if more digits end it; otherwise 0."""
        sides = self.call.sides(self.answer)
        if names.TOLERANCE in sides.outputs or (
            sides.gap() > NEAR_THE_BOUND * abs(formula.as_float(sides.bound))
            and self._bound_states_the_error()
        ):
            return 0
        with suppress(Failed, UsageError, Outside, Hang), localcontext(prec=getcontext().prec + 20):
            answer = self._timed(
                partial(self.call.make, self.call.arguments(), self.call.case.claim.function)
            )
            if self.call.sides(answer).gap() <= TINY * sides.gap():
                return sides.gap()
        return 0

    def passes_with_jitter(self) -> bool:
        """Whether the claim fails as it is, but not in every direction of rounding."""

        def passes(function: Callable[..., Any]) -> bool:
            with suppress(Exception, Hang):
                answer = self._make(self.call.arguments(), function, _rounded_again)
                if self.call.case.claim.bound is None:
                    return not returns.verdict_of(answer)[0]
                quantity, bound, tolerance = map(formula.as_float, self.call.sides(answer)[:3])
                return quantity <= bound + tolerance
            return False

        function = self.call.case.claim.function
        return any(passes(jittered(function, pattern)) for pattern in PATTERNS[:4]) and not passes(function)

    def is_flushed(self) -> bool:
        """Rounded away from 0, a product that underflows stays at the least double. A true 0 stays 0."""
        patterns = PATTERNS if self._underflows() else PATTERNS[:2]  # two such products may cancel
        runs = filter(None, (self._again(copy.copy, pattern) for pattern in patterns))
        tiny = any(run.gap >= 0 and 0 < max(abs(run.quantity), run.gap) < FLUSHED for run in runs)
        return tiny or self.flushed

    def _bound(self) -> Any:
        return formula.expand(self.call.case.claim.bound, self.call.case.claim.where)

    def _bound_states_the_error(self) -> bool:
        """Whether it is a small number, or holds a tiny one that the function never sees, such as 2⁻⁵³."""
        case, bound = self.call.case, self._bound()
        if bound.is_Number:
            return states_the_error(formula.as_float(bound))
        unseen = formula.names(bound) - keywords(case.claim.function).keys() - self.call.example.keys()
        numbers = [*bound.atoms(sp.Number), *map(case.values.get, unseen)]
        return any(0 < abs(formula.as_float(number)) <= TINY for number in filter(formula.is_number, numbers))

    def _may_be_unseen_rounding(self, excess: Excess) -> bool:
        """Whether an underflow or an SVD may have left it. The direction of rounding moves neither."""
        has_subject = bool(self.call.case.subjects)
        if has_subject and excess.bound:  # then the subject that loses so much is at fault
            return False
        if excess.amount <= LEFT_BY_UNDERFLOW and (self._underflows() or excess.is_zero_until_lifted()):
            return True
        return not has_subject and (excess.is_ill_conditioned() or self._loses_a_long_integer(excess))

    def _loses_a_long_integer(self, excess: Excess) -> bool:
        """Whether one too long for a double is used as one, and its last digits explain the excess."""

        def again(change: Callable[[Any], Any], pattern: Pattern | None) -> Run | None:
            return self._again(lambda arguments: change(_long_as_floats(arguments)), pattern)

        inputs = _long_as_floats(excess.inputs)
        if len(floats_in(inputs)) == len(floats_in(excess.inputs)):
            return False
        same = (run := again(copy.copy, None)) is not None and run.gap == excess.amount
        measured = Excess(excess.amount, excess.bound, inputs, again, excess.has_unstable_subject)
        return same and measured.find(drawn=True, shrinking=False) is not Finding.REAL

    def _underflows(self) -> bool:
        """Whether a product of the inputs is too small for a double. Only NumPy's floats report that."""
        seen: list[str] = []
        with np.errstate(all="ignore", under="call", call=lambda kind, _: seen.append(kind)):
            self._again(partial(with_floats, lambda x: np.float64(x) if type(x) is float else x), None)
        return bool(seen)

    def _may_be_a_relative_error(self) -> bool:
        """Whether the bound is a small share of something that the function returns."""
        case, returned = self.call.case, returns.of_one(self.answer).keys()
        for term in sp.Add.make_args(self._bound()):
            factors = sp.Mul.make_args(term)
            fixed = [f for f in factors if not formula.names(f) & (returned | self.call.example.keys())]
            shares = (formula.as_float(formula.number(f, case.values) or 0) for f in fixed)
            if formula.names(term) & returned and any(map(states_the_error, shares)):
                return True
        return False

    def _holds_in_binary(self) -> bool:
        """Formulas read a float as a decimal. Whether the claim holds of the doubles themselves."""
        case = self.call.case
        defined = {symbol.name for symbol in case.claim.where}
        values = {name: value for name, value in case.values.items() if name not in defined}
        for name, value in self.call.arguments().items():
            if isinstance(value, float) and math.isfinite(value):
                values[name] = Fraction(value)
        try:
            sides = replace(self.call, case=replace(case, values=values)).sides(self.answer)
        except UsageError:
            return False
        limit = formula.as_float(sides.bound)
        return formula.as_float(sides.quantity) <= limit + LAST_DIGIT * abs(limit)

    def _has_unstable_subject(self, strict: bool) -> bool:
        calls: list[Any] = []
        with suppress(Failed, UsageError, Outside, Hang):
            self._make(self.call.arguments(), self.call.case.claim.function, partial(_recorded, calls))
            return any(
                self._timed(partial(is_unstable, *call, strict=strict), CALLS_TO_JUDGE) for call in calls
            )
        return False

    def _again(self, change: Callable[[Any], Any], pattern: Pattern | None) -> Run | None:
        """Inputs that were never drawn can refute nothing, and may hang the function."""
        if self.hung:
            return None
        arguments, function = change(self.call.arguments()), self.call.case.claim.function
        for name, value in arguments.items():
            if isinstance(value, Data):
                arguments[name] = replace(value, values=change(value.values), shown=[])
            elif name == names.RNG:
                arguments[name] = tapped(value, lambda _, drawn: change(drawn))
        try:
            answer = self._make(
                arguments, jittered(function, pattern) if pattern else function, _rounded_again
            )
            quantity, bound, tolerance = map(formula.as_float, self.call.sides(answer)[:3])
        except (Failed, UsageError, Outside, Hang) as error:
            self.hung = isinstance(error, Hang) or (isinstance(error, Failed) and error.hung)
            if pattern and is_underflow_of_a_power(error):
                self.flushed = True
                return None
            return self._blown_up(pattern) if isinstance(error.__cause__, OverflowError) else None
        except Exception as error:
            if not is_hypothesis_signal(error):
                raise
            return None
        gap = quantity - (bound + tolerance)
        return (
            Run(quantity, gap) if math.isfinite(gap) else self._blown_up(pattern) if math.isinf(gap) else None
        )

    def _blown_up(self, pattern: Pattern | None) -> Run | None:
        """A function that overflows once it rounds another way has no digits left."""
        return Run(HUGE, HUGE) if pattern and not self.call.case.subjects else None

    def _make(
        self, arguments: dict[str, Any], function: Callable[..., Any], around: Callable[..., Any]
    ) -> Any:
        """The call, with each call of a subject made as `around(its function, *arguments)`."""
        for role in arguments.keys() & self.call.case.subjects.keys():
            own = arguments[role].function
            arguments[role] = replace(arguments[role], function=wraps(own)(_calling(around, own)))
        return self._timed(partial(self.call.make, arguments, function))

    def _timed(self, work: Callable[[], Any], calls: int = 1) -> Any:
        seconds = self.call.case.options.timeout + 10 * calls * self.seconds
        with warnings.catch_warnings(action="ignore"):
            return call_with_timeout(work, seconds, self.call.case.title)


def _long_as_floats(values: Any) -> Any:
    def convert(value: Any) -> Any:
        return float(value) if type(value) is int and 2**53 <= abs(value) < 2**1000 else value

    return {k: convert(v) for k, v in values.items()} if type(values) is dict else [*map(convert, values)]


def _calling(around: Callable[..., Any], function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **named: around(function, *arguments, **named)


def _rounded_again(function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
    """Like any library function, a subject is allowed its last digit."""
    return rounded_again(function(*arguments, **named))


def _recorded(calls: list[Any], function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
    if len(calls) < MOST_JUDGED:
        calls.append((function, *of_drawn((arguments, named))))
    return function(*arguments, **named)
