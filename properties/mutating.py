"""How our mutants are written: as wrong behaviour of a public function, never as an edit to its text."""

from collections.abc import Callable
from typing import Any

import rvtheory as rv

Wrong = Callable[..., Any]


def mutant(
    family: str, name: str, claims: str, function: Any = None, wrong: Wrong | None = None, **more: Any
) -> rv.Mutant:
    """A mutant for the `claims` of a family, named with spaces between them."""
    ids = [f"{family}.{claim}" for claim in claims.split()]
    return rv.Mutant(name, claims=ids, wrap=(function, wrong) if wrong else None, **more)


def given(**changes: Any) -> Wrong:
    """The true function, with each of these keywords set to a value, or to a function of all the keywords."""

    def wrong(right: Wrong, *args: Any, **options: Any) -> Any:
        changed = {name: change(options) if callable(change) else change for name, change in changes.items()}
        return right(*args, **options | changed)

    return wrong


def then(change: Callable[[Any], Any]) -> Wrong:
    """The true function, with its answer changed."""
    return lambda right, *args, **options: change(right(*args, **options))


def instead(other: Callable[..., Any]) -> Wrong:
    """Another function of the same arguments."""
    return lambda _, *args, **options: other(*args, **options)


def when(condition: Callable[..., Any], wrong: Wrong) -> Wrong:
    """Wrong only for arguments that meet the condition."""

    def sometimes(right: Wrong, *args: Any, **options: Any) -> Any:
        return wrong(right, *args, **options) if condition(*args, **options) else right(*args, **options)

    return sometimes
