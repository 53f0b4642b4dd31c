"""Changing, for a while, what sympy makes of Python's floats."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import sympy as sp
from sympy.core.cache import clear_cache
from sympy.core.sympify import converter


@contextmanager
def floats_read_as(read: Callable[[float], Any]) -> Iterator[None]:
    before = dict(converter)
    converter[float] = lambda x: read(float(x)) if math.isfinite(x) else sp.Float(x)
    clear_cache()  # it holds what sympy made of the same floats before
    try:
        yield
    finally:
        converter.clear()
        converter.update(before)
        clear_cache()
