"""Drawing inside a composite strategy, where to build a strategy anew costs more than most checks do."""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

from hypothesis import strategies as st

T = TypeVar("T")


@cache
def _places(count: int) -> st.SearchStrategy[int]:
    return st.sampled_from(range(count))


def pick(draw: st.DrawFn, choices: Sequence[T]) -> T:
    """As `draw(sampled_from(choices))`."""
    return choices[draw(_places(len(choices)))]
