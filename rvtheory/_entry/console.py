"""The command's own lines on stderr, and keeping foreign code out of its stdout."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress

from rvtheory._base.text import printable


def say(message: str) -> None:
    with suppress(OSError):  # there is nowhere left to say it
        print(f"rvtheory: {printable(message)}", file=sys.stderr, flush=True)


@contextmanager
def stdout_protected() -> Iterator[None]:
    """Whatever foreign code prints, from Python or from C, goes to stderr."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
