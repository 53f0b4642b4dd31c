"""Checks on what `--set` gives an instance."""

from numbers import Real
from typing import Any


def whole_sizes(n: Any = None, d: Any = None) -> dict[str, Any]:
    """A `derive` that refuses an n or d which is no count, so that the code is not blamed for it."""
    for name, size in (("n", n), ("d", d)):
        if isinstance(size, Real) and (size < 1 or size % 1):
            raise ValueError(f"{name} must be a whole number, at least 1, not {size}")
    return {}
