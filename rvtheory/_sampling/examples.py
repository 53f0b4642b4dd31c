"""Checking a for-all claim: on its one input, or on those that Hypothesis draws."""

import math
import sys
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from rvtheory._base.errors import Failed
from rvtheory._model import names
from rvtheory._model.case import Case, is_strategy
from rvtheory._model.result import Result, Verdict
from rvtheory._model.signatures import keywords
from rvtheory._model.subject import is_hypothesis_signal
from rvtheory._sampling import rounding
from rvtheory._sampling.attempt import Attempt, Declined, Outside
from rvtheory._sampling.excess import VISIBLE
from rvtheory._sampling.fit import fit, unspecified_detail
from rvtheory._sampling.last_digits import floats_in
from rvtheory._sampling.passed import run_once
from rvtheory._sampling.prepare import is_our_function
from rvtheory._workers import journal

# Hypothesis gives up only after more rejections than this. If it stops with fewer, it has tried every input.
FEWEST_TO_GIVE_UP = 400
# Where it gave up, this share of the examples that were asked for must have met the assumptions.
ENOUGH = 0.25
# Some example's bound must be this many times what was forgiven, or rounding may hide any violation.
CLEARANCE = 100
BEYOND_DOUBLES = "on every example both sides overflow, or both underflow to 0; return logarithms"
IN_THE_LAST_DIGIT = "it holds if the arithmetic rounds another way"
TO_ALLOW_FOR_IT = "; to allow for that, return the quantity and give bound="


def is_drawn(case: Case) -> bool:
    """Whether the claim has more than one input. A generator is an input too."""
    return any(map(is_strategy, case.values.values())) or names.RNG in keywords(case.claim.function)


class Examples:
    """What the attempts on one case have come to."""

    def __init__(self, case: Case, count: int) -> None:
        self.case, self.count = case, count if is_drawn(case) else 1
        self.drawn = {name: value for name, value in case.values.items() if is_strategy(value)}
        self.started = self.trials = self.declined = 0
        self.forgiven = self.noise = self.doubted = self.largest_bound = 0.0
        self.ends: dict[str, tuple[float, float]] = {}  # the least and the greatest float in each input
        self.distinct: set[int] = set()  # of the valid examples, as Hypothesis repeats those of a thin domain
        self.tightest: Attempt | None = None
        self.at_an_end: list[Attempt] | None = []  # the first and the last, while no other kind is seen
        self.failure: tuple[Failed, Attempt] | None = None
        self.choices: str | None = None  # from which the strategies make the failing input again
        self.unfinished: str | None = None

    def run(self) -> Result:
        from_values = [saved for saved in self.case.recipe.examples if isinstance(saved, dict)]
        if self.drawn:
            for example in from_values:
                if example.keys() == self.drawn.keys():
                    self._attempt_alone(example)
            explore = self.failure is None
        else:
            explore = not self._attempt_each_stream()
        if explore:
            from rvtheory._sampling.explore import Explorer  # Hypothesis is slow to import

            Explorer(self).run()
        return self._result()

    def attempt(self, example: dict[str, Any], stream: int = 0) -> float:
        """Try one input, and return the share of the bound that it used."""
        searching = self.failure is None
        attempt = Attempt(self.case, example, stream, shrinking=not searching)
        try:
            run_once(attempt, self.started)
        except Declined:
            self.declined += searching
            raise
        except Failed as failed:
            self.trials += searching
            self.failure = (failed, attempt)
            raise
        self.trials += searching
        journal.current().count(self.trials, self.count if searching else 0)
        if len(self.distinct) < ENOUGH * self.count:
            self.distinct.add(hash((repr(example), stream)))
        self.forgiven = max(self.forgiven, attempt.forgiven)
        self.noise = max(self.noise, attempt.noise)
        self.largest_bound = max(self.largest_bound, abs(attempt.allowed))
        if self.case.claim.bound is not None:
            self._widen(example)
        if self.at_an_end is not None:
            self.at_an_end = [*self.at_an_end[:1], attempt] if attempt.at_an_end else None
        self.doubted = max(self.doubted, attempt.doubted)
        if self.tightest is None or attempt.share > self.tightest.share:
            self.tightest = attempt
        return attempt.share

    def _widen(self, example: dict[str, Any]) -> None:
        for name, value in example.items():
            for part in filter(np.size, floats_in(value)):
                low, high = self.ends.get(name, (math.inf, -math.inf))
                self.ends[name] = min(low, float(np.min(part))), max(high, float(np.max(part)))

    def _is_lost_in_rounding(self) -> bool:
        """Whether what was forgiven is as large as any bound, or as the whole spread of some input."""
        spreads = [
            max(high - low, (high - low) * (high - low))
            for low, high in self.ends.values()
            if self.noise > rounding.FAINT * self.largest_bound
            and (self.noise > VISIBLE / CLEARANCE or high - low < abs(high) / CLEARANCE)
        ]
        return any(
            sys.float_info.min < scale < CLEARANCE * self.noise for scale in (self.largest_bound, *spreads)
        )

    def _attempt_each_stream(self) -> bool:
        """With no strategy there is nothing to steer or shrink. False if the function needs Hypothesis."""
        for stream in range(self.count):
            self.started += 1
            if not self._attempt_alone({}, stream):
                return False
            if self.failure is not None:
                break
        return True

    def _attempt_alone(self, example: dict[str, Any], stream: int = 0) -> bool:
        """Try an input outside Hypothesis. False if the function cannot do without it."""
        try:
            with warnings.catch_warnings(), suppress(Failed, Outside):
                warnings.filterwarnings("ignore", ".*outside a property-based test")
                self.attempt(example, stream)
        except Exception as error:
            if not is_hypothesis_signal(error):
                raise
            return type(error).__name__ == "UnsatisfiedAssumption"
        return True

    def _result(self) -> Result:
        case, method = self.case, "property" if is_drawn(self.case) else "exact"
        counted = {"declined": self.declined} if self.declined else {}
        if self.failure is not None:
            failed, attempt = self.failure
            result = case.refutation(
                failed, method, attempt.seen | counted, self.trials, dict(attempt.example)
            )
            if not is_our_function(case.claim.function) and attempt.passes_if_rounded_otherwise(failed):
                note = IN_THE_LAST_DIGIT + (TO_ALLOW_FOR_IT if case.claim.bound is None else "")
                result = replace(result, notes=(*result.notes, note))
            return (
                replace(result, evidence={**result.evidence, "choices": self.choices})
                if self.choices
                else result
            )
        if (reason := self._why_undecided()) or self.tightest is None:
            verdict = Verdict.INCONCLUSIVE if reason else Verdict.INAPPLICABLE
            detail = reason or "no example met the assumptions"
            return case.result(verdict, method, counted, trials=self.trials, detail=detail)
        share = self.tightest.share
        values = counted | (self.tightest.seen if share > -math.inf or not self.drawn else {})
        values |= fit(case, [share]) if share > -math.inf else {}
        if case.unspecified:
            detail = unspecified_detail(case, values)
            return case.result(Verdict.VACUOUS, method, values, trials=self.trials, detail=detail)
        result = case.result(Verdict.SUPPORTED, method, values, trials=self.trials)
        return replace(result, notes=(*result.notes, *self._notes()))

    def _why_undecided(self) -> str | None:
        if self.unfinished:
            return self.unfinished
        if self.doubted or self._is_lost_in_rounding():
            return rounding.doubt(self.doubted or self.noise, list_subjects=not self.case.subjects)
        ends = () if is_our_function(self.case.claim.function) else self.at_an_end
        if ends and all(attempt.is_out_of_range() for attempt in ends):
            return BEYOND_DOUBLES
        if self.declined > self.trials:
            return (
                f"a subject gave no answer on {self.declined} of {self.declined + self.trials} examples; "
                "draw inputs that it takes, or say in the function what its refusal means"
            )
        gave_up = not self.drawn or self.started - self.trials >= FEWEST_TO_GIVE_UP
        one_input = not self.drawn and (self.case.claim.examples == 1 or not is_drawn(self.case))
        if gave_up and not one_input and len(self.distinct) < ENOUGH * self.count:
            return (
                f"only {len(self.distinct)} of {self.started:,} examples met the assumptions, where "
                f"{self.count} were asked for; build the assumptions into the strategies"
            )
        return None

    def _notes(self) -> list[str]:
        notes = [f"a subject gave no answer on {self.declined} more examples"] if self.declined else []
        if self.forgiven:
            notes.append(rounding.note(self.forgiven))
        return notes
