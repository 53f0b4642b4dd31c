"""Trying a for-all claim on one input."""

import copy
import math
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial, wraps
from numbers import Integral, Rational
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base import doubles, formula
from rvtheory._base.errors import Failed, Hang, UsageError
from rvtheory._base.guard import call_with_timeout
from rvtheory._model import names, returns
from rvtheory._model.assertions import skips_inputs, why_silence_is_empty
from rvtheory._model.assumptions import definitions, weigh
from rvtheory._model.case import Case
from rvtheory._model.subject import Subject, is_hypothesis_signal, is_refusal, keywords
from rvtheory._sampling.excess import LAST_DIGIT, OF_THE_BOUND, Excess, Finding, Run
from rvtheory._sampling.last_digits import Pattern, floats_in, jittered, rounded_again, with_floats
from rvtheory._sampling.measure import check_flags, written_out
from rvtheory._sampling.pieces import tapped
from rvtheory._sampling.rounding import SMALL_BOUND
from rvtheory._sampling.trials import evaluating, generator, stream_key

# An excess within this share of the bound is measured, whatever the function returns.
ROUNDING = 1e-12
# A bound that holds a number no larger than this states the error that is allowed.
TINY = 1e-6
# Doubles below 1e-308 have few digits, and an error in one may be magnified, as by its logarithm.
UNDERFLOW = 4096 * math.ulp(0)


class Outside(Exception):
    """The input does not meet the assumptions."""


class Declined(Outside):
    """A subject gave no answer, as it was free to."""


@dataclass(repr=False)
class Data:
    """What `strategies.data()` gives. A copy starts again from the first draw, with the same values."""

    source: Any
    values: list[Any] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    position: int = 0

    def draw(self, strategy: Any, label: Any = None) -> Any:
        if self.position == len(self.values):
            self.values.append(value := self.source.draw(strategy, label))
            self.shown.append(repr(value) if label is None else f"{label}={value!r}")
        self.position += 1
        value = self.values[self.position - 1]
        return with_floats(copy.copy, value) if floats_in(value) else value

    def __deepcopy__(self, _: Any) -> "Data":
        return replace(self, position=0)

    def __repr__(self) -> str:
        return f"data({', '.join(self.shown)})"


@dataclass
class Attempt:
    """One input. `stream` numbers the generator that the function is given as `rng`."""

    case: Case
    example: Mapping[str, Any]
    stream: int = 0
    thorough: bool = True  # not while a failure that stands is only being simplified
    seconds: float = 0.0  # that the call took
    hung: bool = False  # a repeat of it did, so no more are made
    seen: dict[str, Any] = field(default_factory=dict)  # the numbers to report
    share: float = -math.inf  # of the bound, that was used
    forgiven: float = 0.0  # the excess that was put down to rounding
    doubted: float = 0.0  # an excess that may be rounding, and may be real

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
        start = time.monotonic()
        answer = self._call(self._arguments(), self.case.claim.function)
        self.seconds = time.monotonic() - start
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
        case = self.case
        arguments = {
            name: _copy(value) if name in self.example or _is_data(value) else value
            for name, value in case.arguments(case.claim.function, names.RNG).items()
        }
        if names.RNG in keywords(case.claim.function):
            key = stream_key(case.options.seed, case.claim.name, case.recipe.instance.name)
            arguments[names.RNG] = generator(key, 1 + self.stream)
        return arguments

    def _call(self, arguments: dict[str, Any], function: Callable[..., Any]) -> Any:
        with evaluating(self.case.title):
            try:
                return function(**arguments)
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
            excess = excess if excess > 0 or abs(formula.as_float(share) - 1) <= ROUNDING else math.inf
        if rounded and math.isfinite(excess):
            finding = self._weigh(answer, excess, allowed, tolerance)
            if finding is not Finding.REAL:
                self.forgiven, self.doubted = (excess, 0) if finding is Finding.ROUNDING else (0, excess)
                return
        digits = next((d for d in (9, 17) if f"{estimate:.{d}g}" != f"{allowed:.{d}g}"), 0)
        if not digits:
            raise Failed(f"{case.claim.quantity} is above the bound, though both round to {allowed:.9g}")
        raise Failed(f"{case.claim.quantity} is {estimate:.{digits}g}, above the bound {allowed:.{digits}g}")

    def _weigh(self, answer: Any, excess: float, allowed: float, tolerance: Any) -> Finding:
        whole = allowed % 1 == 0 and excess % 1 == 0 and abs(allowed) < 2**53  # as doubles, these are exact
        if excess <= LAST_DIGIT * abs(allowed) and not whole:
            return Finding.ROUNDING
        if excess > OF_THE_BOUND * abs(allowed) and (tolerance or self._bound_states_the_error()):
            return Finding.REAL
        faint = excess <= ROUNDING * abs(allowed)
        if not (faint or self._returns_floats(answer)):
            return Finding.REAL
        if not whole and self._holds_in_binary(answer):
            return Finding.ROUNDING
        inputs = [value.values if isinstance(value, Data) else value for value in self._arguments().values()]
        return Excess(excess, allowed, inputs, self._again).find(bool(self.example) and self.thorough)

    def _bound_states_the_error(self) -> bool:
        """Whether it is a small number, or holds a tiny one that the function never sees, such as 2⁻⁵³."""
        claim = self.case.claim
        bound = formula.expand(claim.bound, claim.where)
        if bound.is_Number:
            return bool(0 < abs(bound) <= SMALL_BOUND)
        unseen = formula.names(bound) - keywords(claim.function).keys() - self.example.keys()
        numbers = [*bound.atoms(sp.Number), *map(self.case.values.get, unseen)]
        return any(0 < abs(formula.as_float(number)) <= TINY for number in filter(formula.is_number, numbers))

    def _returns_floats(self, answer: Any) -> bool:
        return not all(isinstance(value, Integral) for value in returns.of_one(answer).values())

    def _holds_in_binary(self, answer: Any) -> bool:
        """Formulas read a float as a decimal. Whether the claim holds of the doubles themselves."""
        defined = {symbol.name for symbol in self.case.claim.where}
        values = {name: value for name, value in self.case.values.items() if name not in defined}
        for name, value in self._arguments().items():
            if isinstance(value, float) and math.isfinite(value):
                values[name] = Fraction(value)
        try:
            quantity, bound, *_ = replace(self, case=replace(self.case, values=values), seen={})._sides(
                answer
            )
        except UsageError:
            return False
        limit = formula.as_float(bound)
        return formula.as_float(quantity) <= limit + LAST_DIGIT * abs(limit)

    def _may_underflow(self) -> bool:
        """Whether the function works the quantity out from floats, and the bound is a formula."""
        claim = self.case.claim
        return claim.quantity.is_Symbol and not claim.bound.is_Number and bool(floats_in(self._arguments()))

    def _again(self, change: Callable[[Any], Any], pattern: Pattern | None) -> Run | None:
        """Call the function once more. Inputs that were never drawn can refute nothing, and may hang it."""
        if self.hung:
            return None
        probe, answers = replace(self, seen={}), list[tuple[Any, Any]]()
        arguments = change(self._arguments())
        for name, value in arguments.items():
            if isinstance(value, Data):
                arguments[name] = replace(value, values=change(value.values), shown=[])
            elif name == names.RNG:
                arguments[name] = tapped(value, lambda _, drawn: change(drawn))
        arguments |= {
            role: _watched(s, answers) for role, s in self.case.subjects.items() if role in arguments
        }
        function, timeout = self.case.claim.function, self.case.options.timeout
        call = partial(probe._call, arguments, jittered(function, pattern) if pattern else function)
        try:
            with warnings.catch_warnings(action="ignore"):
                answer = call_with_timeout(call, timeout + 10 * self.seconds, self.case.title)
            quantity, bound, tolerance = map(formula.as_float, probe._sides(answer)[:3])
        except (Failed, UsageError, Outside, Hang) as error:
            self.hung = isinstance(error, Hang) or (isinstance(error, Failed) and error.hung)
            return None
        except Exception as error:
            if not is_hypothesis_signal(error):
                raise
            return None
        gap = quantity - (bound + tolerance)
        return Run(quantity, gap, answers) if math.isfinite(gap) else None


def _watched(subject: Subject, answers: list[tuple[Any, Any]]) -> Subject:
    """The subject, with a record of its calls. Like any library function, it is allowed its last digit."""

    @wraps(subject.function)
    def function(*arguments: Any, **named: Any) -> Any:
        answer = rounded_again(subject.function(*arguments, **named))
        answers.append(([arguments, named], with_floats(copy.copy, answer)))
        return answer

    return replace(subject, function=function)


def _is_data(value: Any) -> bool:
    """Whether it is an array or a list of numbers, which other examples and claims may be given too."""
    if type(value) is list:
        return bool(value) and all(map(formula.is_number, value))
    return type(value) is np.ndarray and value.flags.writeable


def _copy(value: Any) -> Any:
    """The function may change its input, which must stay as drawn. Hypothesis's own are not copied."""
    if type(value) in (list, tuple):
        return type(value)(map(_copy, value))
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    if type(value).__module__.startswith("hypothesis"):
        return value
    with suppress(TypeError, copy.Error):
        return copy.deepcopy(value)
    return value
