"""How every contract asks that bad input be refused."""

import re
from collections.abc import Callable
from typing import Any

import rvtheory as rv
from rvtheory.algorithms.glm import ConvergenceError


def refuses(words: str, function: Callable[..., Any], /, *args: Any, **options: Any) -> None:
    """The call raises a ValueError, or a solver's ConvergenceError, whose message has these whole words."""
    try:
        function(*args, **options)
    except Exception as error:
        said = re.search(rf"(?<!\w){re.escape(words)}(?!\w)", str(error))
        assert said and isinstance(error, ValueError | ConvergenceError), f"{error!r} does not say {words!r}"
    else:
        raise rv.Violation(f"bad input was taken, where an error should say {words!r}")
