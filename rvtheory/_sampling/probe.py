"""Calling a for-all claim's function again, to weigh an excess over its bound."""

import copy
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial, wraps
from numbers import Integral
from typing import Any

import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import Failed, Hang, UsageError
from rvtheory._base.guard import call_with_timeout
from rvtheory._model import names, returns
from rvtheory._model.subject import Subject, is_hypothesis_signal, keywords
from rvtheory._sampling.call import Call, Outside
from rvtheory._sampling.copies import Data
from rvtheory._sampling.excess import LAST_DIGIT, OF_THE_BOUND, Excess, Finding, Run
from rvtheory._sampling.last_digits import Pattern, jittered, rounded_again, with_floats
from rvtheory._sampling.pieces import tapped
from rvtheory._sampling.rounding import ORDINARY, SMALL_BOUND

# A bound that holds a number no larger than this states the error that is allowed.
TINY = 1e-6


@dataclass
class Probe:
    call: Call
    answer: Any
    seconds: float  # that the call took
    hung: bool = False  # a repeat of it did, so no more are made

    def weigh(self, excess: float, allowed: float, tolerance: Any, thorough: bool) -> Finding:
        whole = allowed % 1 == 0 and excess % 1 == 0 and abs(allowed) < 2**53  # as doubles, these are exact
        if excess <= LAST_DIGIT * abs(allowed) and not whole:
            return Finding.ROUNDING
        if excess > OF_THE_BOUND * abs(allowed) and (tolerance or self._bound_states_the_error()):
            return Finding.REAL
        counted = all(isinstance(value, Integral) for value in returns.of_one(self.answer).values())
        if counted and excess > ORDINARY * abs(allowed):
            return Finding.REAL
        if not whole and self._holds_in_binary():
            return Finding.ROUNDING
        inputs = [v.values if isinstance(v, Data) else v for v in self.call.arguments().values()]
        return Excess(excess, allowed, inputs, self._again).find(thorough)

    def _bound_states_the_error(self) -> bool:
        """Whether it is a small number, or holds a tiny one that the function never sees, such as 2⁻⁵³."""
        case = self.call.case
        bound = formula.expand(case.claim.bound, case.claim.where)
        if bound.is_Number:
            return bool(0 < abs(bound) <= SMALL_BOUND)
        unseen = formula.names(bound) - keywords(case.claim.function).keys() - self.call.example.keys()
        numbers = [*bound.atoms(sp.Number), *map(case.values.get, unseen)]
        return any(0 < abs(formula.as_float(number)) <= TINY for number in filter(formula.is_number, numbers))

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

    def _again(self, change: Callable[[Any], Any], pattern: Pattern | None) -> Run | None:
        """Inputs that were never drawn can refute nothing, and may hang the function."""
        if self.hung:
            return None
        case, answers = self.call.case, list[tuple[Any, Any]]()
        arguments = change(self.call.arguments())
        for name, value in arguments.items():
            if isinstance(value, Data):
                arguments[name] = replace(value, values=change(value.values), shown=[])
            elif name in case.subjects:
                arguments[name] = _watched(value, answers)
            elif name == names.RNG:
                arguments[name] = tapped(value, lambda _, drawn: change(drawn))
        function = jittered(case.claim.function, pattern) if pattern else case.claim.function
        seconds = case.options.timeout + 10 * self.seconds
        try:
            with warnings.catch_warnings(action="ignore"):
                answer = call_with_timeout(partial(self.call.make, arguments, function), seconds, case.title)
            quantity, bound, tolerance = map(formula.as_float, self.call.sides(answer)[:3])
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
