"""The exceptions. Those that reach a user are under `Error`; the others never leave the checker."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


class Error(Exception):
    """The root of the public exceptions."""


class UsageError(Error, ValueError):
    """Bad input, or a mistake in a claim. The message names the cause and the remedy."""


class Violation(Error, AssertionError):
    """Raise this in a claim's function for an outright failure; it refutes the claim."""


@dataclass(eq=False)
class SubjectFailure(Violation):
    """A subject raised, exited or returned NaN when it was called on `inputs`."""

    message: str
    inputs: Any

    def __str__(self) -> str:
        return self.message


@dataclass(eq=False)
class Hang(BaseException):
    """A subject ran past its time. Not an Exception, so that neither it nor Hypothesis retries."""

    message: str
    inputs: Any


@dataclass(eq=False)
class Failed(Exception):
    """An outright failure, which refutes the claim. `hung`: the subject hung, or ended its process."""

    message: str
    inputs: Any = None
    hung: bool = False
    trials: int = 1  # how many were made, the failing one included


class Stopped(Exception):
    """The run was interrupted, or its workers were lost."""


class OutOfTime(KeyboardInterrupt):
    """The run's time is up. Whatever lets Ctrl-C through lets this through."""

    def __str__(self) -> str:
        return "the time allowed ran out"


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else the choice."""
    names = sorted(set(known))
    if nearest := difflib.get_close_matches(word, names, n=1):
        return f"did you mean {nearest[0]!r}?"
    if not names:
        return "there is none to choose from"
    return f"choose from {', '.join(names[:16])}{', ...' if len(names) > 16 else ''}"


def describe(error: BaseException) -> str:
    """An exception on one line."""
    text = " ".join(str(error).split())[:400]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
