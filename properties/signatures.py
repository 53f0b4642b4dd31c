"""What a subject asks to be given."""

import inspect
from collections.abc import Mapping

import rvtheory as rv


def parameters(subject: rv.Subject) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(subject.function).parameters
    except ValueError:  # a compiled function may have no signature, and is then given no keyword
        return {}
