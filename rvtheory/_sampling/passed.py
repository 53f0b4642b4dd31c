"""Slow examples that have passed are kept in the task's journal, so that a resumed check skips them."""

import hashlib
import io
import pickle
import time
from typing import Any

from rvtheory._sampling.attempt import Attempt
from rvtheory._workers import journal

SLOW_SECONDS = 0.01
INPUTS = ("case", "example", "stream")


def run_once(attempt: Attempt, number: int) -> None:
    """An input that Hypothesis draws twice has two numbers, and is tried twice."""
    book, start = journal.current(), time.monotonic()
    if book.resumed and (key := _key(attempt, number)) in book.steps:
        vars(attempt).update(book.steps[key])
        return
    attempt.run()
    if time.monotonic() - start > SLOW_SECONDS and (key := _key(attempt, number)):
        book.keep(key, {name: value for name, value in vars(attempt).items() if name not in INPUTS})


class _Drawn(pickle.Pickler):
    """It refuses what draws as it is used, since skipping that would change the later examples."""

    def reducer_override(self, value: Any) -> Any:
        if type(value).__module__.startswith("hypothesis"):
            raise pickle.PicklingError
        return NotImplemented


def _key(attempt: Attempt, number: int) -> str:
    """What identifies the input. It is empty if nothing does, or if the code steers Hypothesis itself."""
    case, file = attempt.case, io.BytesIO()
    functions = (case.claim.function, *(subject.function for subject in case.subjects.values()))
    if any("target" in function.__code__.co_names for function in functions if hasattr(function, "__code__")):
        return ""
    try:
        _Drawn(file).dump((dict(attempt.example), attempt.stream, number))
    except Exception:
        return ""
    return hashlib.sha256(file.getvalue()).hexdigest()[:32]
