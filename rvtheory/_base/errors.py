"""The exceptions, under one root."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """The root of every exception that rvtheory raises."""


class UsageError(Error, ValueError):
    """Bad input, or a mistake in a claim. The message names the cause and the remedy."""


class Violation(Error, AssertionError):
    """Raise this in a claim's function for an outright failure; it refutes the claim."""


class Hang(BaseException):
    """A subject ran past its time. Not an Exception, so that neither it nor Hypothesis retries."""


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
