"""Trying a claim on the examples that Hypothesis draws."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from unittest import mock

import hypothesis
import numpy as np
import sympy as sp
from hypothesis import strategies

from rvtheory._base import formula
from rvtheory._base.errors import Failed, UsageError, describe
from rvtheory._model import names
from rvtheory._model.case import Case, definitions, is_strategy, weigh
from rvtheory._model.result import Result, Verdict
from rvtheory._model.subject import keywords
from rvtheory._sampling.fit import fit, unspecified_detail
from rvtheory._sampling.measure import exceeds, fixed_bound, measure
from rvtheory._sampling.trials import evaluating, generator, named, stream_key

MOST_SHRINK_CALLS = 1500


class _Enough(BaseException):
    """Leave Hypothesis with the best counterexample so far."""


class Examples:
    def __init__(self, case: Case, count: int) -> None:
        self.case, self.count = case, count
        self.drawn = {name: value for name, value in case.values.items() if is_strategy(value)}
        self.key = stream_key(case.options.seed, case.claim.name, case.recipe.instance.name)
        self.trials = self.shrinks = 0
        self.tightest: tuple[float, dict[str, Any]] = (-math.inf, {})
        self.failure: tuple[Failed, dict[str, Any], dict[str, Any]] | None = None

    def run(self) -> Result:
        with suppress(_Enough, Failed):
            for example in self.case.recipe.examples if self.drawn else [{}]:
                if example.keys() == self.drawn.keys():
                    # A saved example may no longer fit the claim. A true mistake shows on the drawn ones.
                    with suppress(
                        hypothesis.errors.UnsatisfiedAssumption, *([UsageError] if example else [])
                    ):
                        self.attempt(example)
            if self.drawn:
                self.explore()
        case, method = self.case, "property" if self.drawn else "exact"
        if self.failure is not None:
            failed, example, values = self.failure
            return case.refutation(failed, method, values, self.trials, example)
        if not self.trials:
            return case.result(Verdict.INAPPLICABLE, method, detail="no example met the assumptions")
        share, values = self.tightest
        values |= fit(case, [share]) if share > -math.inf else {}
        if case.unspecified:
            return case.result(
                Verdict.VACUOUS, method, values, trials=self.trials, detail=unspecified_detail(case, values)
            )
        return case.result(Verdict.SUPPORTED, method, values, trials=self.trials)

    def explore(self) -> None:
        phases = (hypothesis.Phase.generate, hypothesis.Phase.target, hypothesis.Phase.shrink)

        @hypothesis.seed(int(generator(self.key, 0).integers(2**62)))
        @hypothesis.settings(
            max_examples=self.count,
            phases=phases,
            database=None,
            deadline=None,
            derandomize=False,
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(strategies.fixed_dictionaries(self.drawn))
        def test(example: dict[str, Any]) -> None:
            if math.isfinite(share := self.attempt(example)):
                hypothesis.target(share)

        try:
            with _no_local_constants():
                test()
        except (Failed, UsageError):
            raise
        except (hypothesis.errors.Flaky, hypothesis.errors.Unsatisfiable):
            return  # an input that failed once has failed; one that was never met is reported as such
        except Exception as error:
            raise UsageError(f"{self.case.title}: a strategy raised {describe(error)}; mend it") from error

    def attempt(self, example: dict[str, Any]) -> float:
        """Try one input, and return the share of the bound that it used."""
        self.shrinks += self.failure is not None
        if self.shrinks > MOST_SHRINK_CALLS:
            raise _Enough
        values = self.case.values | copy.deepcopy(example)
        case = replace(self.case, values=values | definitions(self.case.claim, values) if example else values)
        if example and not all(weigh(case).values()):
            raise hypothesis.errors.UnsatisfiedAssumption
        seen = formula.finite_numbers(example)
        try:
            share = self.evaluate(case, seen)
        except Failed as failed:
            self.trials += self.failure is None
            self.failure = (failed, example, seen)
            if failed.hung or not case.options.shrink:
                raise _Enough from None
            raise
        self.trials += self.failure is None
        if share > self.tightest[0] or not self.tightest[1]:
            self.tightest = (share, seen if share > -math.inf or not example else {})
        return share

    def evaluate(self, case: Case, seen: dict[str, Any]) -> float:
        function = case.claim.function
        arguments = case.arguments(function, names.RNG)
        if names.RNG in keywords(function):
            arguments[names.RNG] = generator(self.key, 1)
        with evaluating(case.title):
            answer = function(**arguments)
        if isinstance(answer, bool | np.bool_):
            if case.claim.bound is not None:
                raise UsageError(
                    f"{case.title}: the function returned {answer}; return the quantity, or drop bound="
                )
            if not answer:
                raise Failed("the property does not hold")
            return -math.inf
        if case.claim.bound is None:
            if answer is not None and not isinstance(answer, dict):
                raise UsageError(
                    f"{case.title}: the function returned a {type(answer).__name__}; return one bool "
                    "(numpy.all reduces an array), or give the claim a bound="
                )
            seen |= formula.finite_numbers(answer or {})
            return -math.inf
        with evaluating(case.title):
            outputs = named(answer)
        # Floats would misplace the steps of a floor or a ceiling, so such a bound is left to sympy.
        stepped = (
            case.claim.bound.has(sp.floor, sp.ceiling)
            and not formula.names(case.claim.bound) & outputs.keys()
        )
        quantity, bound = measure(case, outputs, fixed_bound(case) if stepped else None, ndim=0)
        allowed = bound + outputs.get(names.TOLERANCE, 0)
        seen |= formula.finite_numbers({**outputs, "estimate": quantity, "bound": bound, "allowed": allowed})
        if not case.unspecified and (np.isnan(allowed) or exceeds(case, quantity, allowed)):
            raise Failed(f"{case.claim.quantity} is {quantity:.9g}, above the bound {allowed:.9g}")
        return float(quantity / allowed) if 0 < allowed < math.inf else -math.inf


@contextmanager
def _no_local_constants() -> Iterator[None]:
    """Hypothesis also draws literals from whatever local modules are loaded, which the seed does not fix."""
    from hypothesis.internal.conjecture import providers

    if not all(hasattr(providers, name) for name in ("_get_local_constants", "Constants", "CONSTANTS_CACHE")):
        yield
        return
    cache = type(providers.CONSTANTS_CACHE)(1024)
    with mock.patch.multiple(providers, _get_local_constants=providers.Constants, CONSTANTS_CACHE=cache):
        yield
