"""A deliberate mistake that some claim must catch."""

import inspect
import textwrap
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from rvtheory._base.errors import UsageError


@dataclass(frozen=True, eq=False)
class Mutant:
    """A mistake in code or in a statement, and the ids of the `claims` to try on it.

    The mistake is one of: `edit=(function, old text, new text)`, made in memory to the function's source;
    `subjects={role: callable}`; or `statement={keyword: value}`, which restates the claims. `profile`
    keeps the mutant for runs under that profile. `instance` narrows the claims to one instance.
    """

    name: str
    _: KW_ONLY
    claims: Sequence[str]
    edit: tuple[Callable[..., Any], str, str] | None = None
    subjects: Mapping[str, Any] = field(default_factory=dict)
    statement: Mapping[str, Any] = field(default_factory=dict)
    profile: str | None = None
    instance: str | None = None

    def __post_init__(self) -> None:
        if not (self.edit or self.subjects or self.statement):
            raise UsageError(f"the mutant {self.name!r} changes nothing; give edit, subjects or statement")
        if isinstance(self.claims, str) or not self.claims:
            raise UsageError(f"the mutant {self.name!r} needs claims=[...], a list of ids")


@contextmanager
def applied(mutant: Mutant) -> Iterator[None]:
    """Swap the edited code into the function itself, so that every reference to it sees the edit."""
    if mutant.edit is None:
        yield
        return
    target, old, new = mutant.edit
    function = inspect.unwrap(getattr(target, "fget", None) or getattr(target, "func", target))
    original = function.__code__
    source = inspect.getsource(function)
    if source.count(old) != 1:
        raise UsageError(
            f"the mutant {mutant.name!r} edits {old!r}, which occurs {source.count(old)} times in "
            f"{function.__qualname__}; update the mutant to match the code once"
        )
    module = compile(textwrap.dedent(source.replace(old, new)), f"<mutant {mutant.name}>", "exec")
    function.__code__ = next(
        code
        for code in module.co_consts
        if isinstance(code, types.CodeType) and code.co_name == original.co_name
    )
    try:
        yield
    finally:
        function.__code__ = original
