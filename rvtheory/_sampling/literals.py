"""Keeping Hypothesis's examples a function of the seed.

Hypothesis also draws the literals that it finds in the source of loaded modules, other than installed ones.
Which are loaded differs from process to process, and no setting turns this off. But it looks at each module
only once, and passes over one that has no `__file__`. So it is shown each new module in that state. Should
that stop working, verdicts stay valid and only their examples vary.
"""

import sys
import threading
from contextlib import suppress
from random import Random
from types import ModuleType

import hypothesis
from hypothesis import strategies

_lock = threading.Lock()
_modules_at_last_showing = 0
# About one integer in twenty is a literal, so these make it look.
_INTEGERS = strategies.lists(strategies.integers(), min_size=200, max_size=200)


def withhold() -> None:
    """Make Hypothesis pass over the modules that were loaded since the last call."""
    global _modules_at_last_showing
    with _lock:
        if len(sys.modules) == _modules_at_last_showing:
            return
        spaces = [vars(module) for module in list(sys.modules.values()) if type(module) is ModuleType]
        hidden = [(space, space.pop("__file__")) for space in spaces if _is_local(space.get("__file__"))]
        try:
            with suppress(hypothesis.errors.NoSuchExample):
                brief = hypothesis.settings(
                    max_examples=2, database=None, phases=[hypothesis.Phase.generate], deadline=None
                )
                hypothesis.find(_INTEGERS, lambda _: False, settings=brief, random=Random(0))
        finally:
            for space, file in hidden:
                space["__file__"] = file
        _modules_at_last_showing = len(sys.modules)


def _is_local(file: object) -> bool:
    return isinstance(file, str) and "site-packages" not in file and not file.startswith(_STANDARD)


_STANDARD = threading.__file__.removesuffix("threading.py")
