"""One call of a for-all claim's function, and the two sides that its answer gives."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from rvtheory._base import doubles, formula
from rvtheory._base.errors import Failed, UsageError
from rvtheory._model import names, returns
from rvtheory._model.case import Case
from rvtheory._model.signatures import keywords
from rvtheory._model.subject import is_refusal
from rvtheory._sampling import copies
from rvtheory._sampling.global_generators import borrowed_globals
from rvtheory._sampling.measure import check_flags, written_out
from rvtheory._sampling.trials import evaluating, generator, stream_key


class Outside(Exception):
    """The input does not meet the assumptions."""


class Declined(Outside):
    """A subject gave no answer, as it was free to."""


class Sides(NamedTuple):
    """The quantity and the bound, exactly; the numbers that went into them; and all that was returned."""

    quantity: Any
    bound: Any
    tolerance: Any
    used: dict[str, Any]
    outputs: dict[str, Any]

    def gap(self) -> float:
        """The quantity less the bound, rounded only at the end."""
        quantity, bound = formula.exact(self.quantity), formula.exact(self.bound)
        difference = sp.Add(quantity, sp.Mul(-1, bound, evaluate=False), evaluate=False)
        return formula.as_float(formula.number(difference, {}))


def is_exact(value: Any) -> bool:
    """Whether it is a real number that no double has gone into."""
    if isinstance(value, sp.Expr):
        return bool(value.is_number and value.is_real and not value.has(sp.Float))
    return (
        value.is_finite()
        if isinstance(value, Decimal)
        else isinstance(value, Rational) and formula.is_number(value)
    )


@dataclass(frozen=True)
class Call:
    """The `case` has the `example` among its values. `stream` numbers the generator `rng`."""

    case: Case
    example: Mapping[str, Any]
    stream: int

    def arguments(self) -> dict[str, Any]:
        case = self.case
        arguments = {
            name: (copies.of_drawn if name in self.example else copies.of_given)(value)
            for name, value in case.arguments(case.claim.function, names.RNG).items()
        }
        if names.RNG in keywords(case.claim.function):
            key = stream_key(case.options.seed, case.claim.name, case.recipe.instance.name)
            arguments[names.RNG] = generator(key, 1 + self.stream)
        return arguments

    def make(self, arguments: dict[str, Any], function: Callable[..., Any]) -> Any:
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

    def numbers(self, changed: Callable[[], Mapping[str, Any]]) -> Any:
        """What comes of it with some arguments `changed`: the two sides, or whether it passes."""
        try:
            with borrowed_globals():
                answer = self.make(self.arguments() | dict(changed()), self.case.claim.function)
        except Failed as failed:
            if failed.inputs is not None:  # a subject has raised
                raise
            return np.array(False)
        if self.case.claim.bound is None:
            return np.array(returns.verdict_of(answer)[0] is None)
        return np.array([*map(formula.as_float, self.sides(answer)[:2])])

    def sides(self, answer: Any) -> Sides:
        case = self.case
        with evaluating(case.title):
            outputs = returns.of_one(answer)
            read = {names.VALUE, names.TOLERANCE} | formula.names(
                formula.expand(case.claim.bound, case.claim.where)
            )
            read |= formula.names(formula.expand(case.claim.quantity, case.claim.where))
            read |= {symbol.name for symbol in case.claim.where}
            exact = {
                k: v
                for k, v in outputs.items()
                if k in read and (is_exact(v) or formula.is_beyond_doubles(v))
            }
            for name in read & outputs.keys():
                if not (name in exact and isinstance(outputs[name], Rational)):
                    outputs[name] = returns.numbers(outputs[name], name)[()]
            tolerance = outputs.get(names.TOLERANCE, 0)
            if formula.read(tolerance) is None or tolerance == math.inf:
                raise UsageError(f"the tolerance must be one finite number, not {tolerance!r:.60}")
        quantity, bound, values = written_out(case, outputs, False, ndim=0)
        check_flags(case, outputs)
        used = {
            name: exact.get(name, values[name]) for name in formula.names(quantity) | formula.names(bound)
        }
        with evaluating(case.title):
            found = doubles.at(quantity, used), doubles.at(bound, used)
        if math.isnan(formula.as_float(found[1])) and not formula.names(bound) & outputs.keys():
            at = ", ".join(f"{name} = {used[name]}" for name in sorted(formula.names(bound)))
            raise UsageError(
                f"{case.title}: the bound {bound} is not a real number at {at}; add an assumption"
            )
        return Sides(*found, tolerance, used, outputs)
