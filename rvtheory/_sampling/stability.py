"""Whether a subject loses more digits than its problem obliges it to."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from rvtheory._sampling.copies import of_drawn
from rvtheory._sampling.jitter import PATTERNS, jittered
from rvtheory._sampling.last_digits import last_digit, numbers_in, size_of, with_floats

# A stable answer is right to so many units of its last digit, or to the last share if that is less.
UNITS, STRICT_UNITS, COARSEST = 2**22, 2**6, 1e-3
# Or else it is right for inputs that are close: moving them by so many units changes it far more.
MOVE, FAR_MORE = 4096, 30


def is_unstable(
    function: Callable[..., Any], arguments: tuple[Any, ...], named: dict[str, Any], *, strict: bool
) -> bool:
    """A subject that fails on a call which it was never given, or answers at random, is not judged."""
    rng = np.random.default_rng(0)

    def on(called: Callable[..., Any], change: Callable[[Any], Any] = lambda same: same) -> Any:
        first, second = with_floats(change, of_drawn((arguments, named)))
        return called(*first, **second)

    def move(numbers: Any) -> Any:
        # A sound matrix algorithm is right for a matrix that is close in norm, though its zeros may differ.
        size = size_of(numbers) if np.ndim(numbers) > 1 else numbers
        change = size * (MOVE * unit * rng.uniform(-1, 1, np.shape(numbers)))
        return numbers + (change.astype(numbers.dtype) if hasattr(numbers, "dtype") else float(change))

    with suppress(Exception), np.errstate(all="ignore"):
        answer = of_drawn(on(function))
        unit = last_digit([arguments, named, answer])
        noise = max(_distance(answer, on(jittered(function, pattern))) for pattern in PATTERNS)
        if noise > min((STRICT_UNITS if strict else UNITS) * unit, COARSEST) * size_of(
            answer
        ) and not _distance(answer, on(function)):
            return FAR_MORE * noise > max(_distance(answer, on(function, move)) for _ in range(3))
    return False


def _distance(one: Any, other: Any) -> float:
    return size_of([a - b for a, b in zip(numbers_in(one), numbers_in(other), strict=True)])
