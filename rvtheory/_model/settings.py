"""Reading the value of a `--set`."""

import math
from fractions import Fraction
from typing import Any

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._model import names


def setting(key: str, given: Any, default: Any) -> Any:
    """A setting, which may be text from the command line, in the type of the value that it replaces."""
    if isinstance(default, str):
        return str(given)
    value = _parse(given) if isinstance(given, str) else given
    if isinstance(default, bool):
        if value not in (True, False):
            raise UsageError(f"{key} must be true or false, got {given!r}")
        return bool(value)
    if not formula.is_number(value):
        if formula.is_number(default) or key in (*names.WHOLE_WHERE_POSSIBLE, names.LEVEL):
            raise UsageError(f"{key} must be a number, got {given!r}")
        return value
    if not math.isfinite(formula.as_float(value)):
        raise UsageError(f"{key} must be a finite number, got {given}")
    if isinstance(default, float):
        return float(value) if isinstance(given, str) and isinstance(value, int) else value
    return int(value) if value == int(value) else value


def _parse(text: str) -> Any:
    for read in (int, float, lambda text: float(Fraction(text))):
        try:
            return read(text)
        except (ValueError, ArithmeticError):
            continue
    return {"true": True, "yes": True, "false": False, "no": False}.get(text.lower(), text)
