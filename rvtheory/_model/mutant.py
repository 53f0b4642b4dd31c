"""A deliberate mistake that some claim must catch."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from types import CodeType, FunctionType
from typing import Any

from rvtheory._base.errors import UsageError


@dataclass(frozen=True, eq=False)
class Mutant:
    """A mistake in code or in a statement, and the ids of the `claims` to try on it.

    The mistake is one of: `wrap=(function, wrong)`, which turns every call of the function into
    `wrong(the true function, *its arguments)`; `edit=(function, old text, new text)`, made in memory to the
    function's source; `subjects={role: callable}`; or `statement={keyword: value}`, which restates the
    claims. `profile` keeps the mutant for runs under that profile. `instance` narrows the claims to one.
    """

    name: str
    _: KW_ONLY
    claims: Sequence[str]
    wrap: tuple[Any, Callable[..., Any]] | None = None
    edit: tuple[Callable[..., Any], str, str] | None = None
    subjects: Mapping[str, Any] = field(default_factory=dict)
    statement: Mapping[str, Any] = field(default_factory=dict)
    profile: str | None = None
    instance: str | None = None
    _defined_at: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        who = f"the mutant {self.name!r}"
        if not (self.wrap or self.edit or self.subjects or self.statement):
            raise UsageError(f"{who} changes nothing; give wrap, edit, subjects or statement")
        if isinstance(self.claims, str) or not self.claims:
            raise UsageError(f"{who} needs claims=[...], a list of ids")
        if self.wrap and self.edit:
            raise UsageError(f"{who} has both wrap and edit; make two mutants of it")
        if self.wrap and not _is_tuple(self.wrap, object, Callable):
            raise UsageError(f"{who} needs wrap=(function, wrong), where wrong takes the true function first")
        if self.edit and not _is_tuple(self.edit, object, str, str):
            raise UsageError(f"{who} needs edit=(function, old text, new text)")
        object.__setattr__(self, "_defined_at", _caller())


def _is_tuple(value: Any, *kinds: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == len(kinds) and all(map(isinstance, value, kinds))


def _caller() -> str:
    """The line that made a mutant, looking through helper functions in the same file."""
    frame: Any = inspect.currentframe()
    frame = frame.f_back.f_back.f_back  # past __post_init__ and __init__
    while frame.f_back and frame.f_back.f_code.co_filename == frame.f_code.co_filename:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def staleness(mutant: Mutant) -> str | None:
    """Why the mutant does not fit the code as it now is, with the file and line of both; or None."""
    try:
        with applied(mutant):
            return None
    except UsageError as error:
        return f"{mutant._defined_at}: {mutant.name!r} {error}"


@contextmanager
def applied(mutant: Mutant) -> Iterator[None]:
    """Swap the wrong code into the function itself, so that every reference to it sees the mistake."""
    if not (mistake := mutant.wrap or mutant.edit):
        yield
        return
    layers = _layers(mistake[0])
    functions = [layer for layer in layers if isinstance(layer, FunctionType)]
    if not functions:
        raise UsageError(f"changes {mistake[0]!r}, which is not written in Python; use subjects=")
    function: Any = functions[0] if mutant.wrap else functions[-1]
    code, attributes, signature = function.__code__, dict(vars(function)), inspect.signature(function)
    function.__code__ = _wrapped(function, *mistake[1:]) if mutant.wrap else _edited(function, *mistake[1:])
    function.__signature__ = signature
    try:
        _forget(layers)
        yield
    finally:
        function.__code__, function.__dict__ = code, attributes
        _forget(layers)


def _layers(target: Any) -> list[Any]:
    """The target and what lies under it: in a property, a method, a partial or a decorator."""
    for attribute in ("fget", "__func__", "func", "__wrapped__"):
        if (inner := getattr(target, attribute, None)) is not None:
            return [target, *_layers(inner)]
    return [target]


def _forget(layers: list[Any]) -> None:
    """A cache around the function would hide the mistake, and later keep it."""
    for layer in layers:
        if hasattr(layer, "cache_clear"):
            layer.cache_clear()


def _wrapped(function: FunctionType, wrong: Callable[..., Any]) -> CodeType:
    code, signature = function.__code__, inspect.signature(function)
    right = FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)
    right.__kwdefaults__ = function.__kwdefaults__

    def call(*args: Any, **keywords: Any) -> Any:
        given = signature.bind(*args, **keywords)
        given.apply_defaults()
        return wrong(right, *given.args, **given.kwargs)

    # The function keeps its own globals, so `call` has to reach it as a constant of the code.
    source = "def relay(*args, **keywords):\n    return 'call'.__call__(*args, **keywords)"
    relay = _compiled(source, code)
    return relay.replace(co_consts=tuple(call if value == "call" else value for value in relay.co_consts))


def _edited(function: FunctionType, old: str, new: str) -> CodeType:
    code = function.__code__
    place = f"{function.__qualname__} ({code.co_filename}:{code.co_firstlineno})"
    try:
        source = inspect.getsource(function)
        if (found := source.count(old)) != 1:
            raise UsageError(f"edits {old!r}, which occurs {found} times in {place}, not once")
        return _compiled(textwrap.dedent(source.replace(old, new)), code)
    except (OSError, SyntaxError) as error:
        raise UsageError(f"cannot be made in {place}: {error}") from None


def _compiled(source: str, original: CodeType) -> CodeType:
    """The code of the function in `source`, with the free variables that `original`'s closure supplies."""
    free = ", ".join(original.co_freevars)
    module: Any = ast.parse(f"def outer({free}): pass")
    (function,) = module.body[0].body = ast.parse(source).body[:1]
    if not isinstance(function, ast.FunctionDef):
        raise SyntaxError("only a function made by def can be edited")
    function.decorator_list = []
    function.body += ast.parse(f"return\n[{free}]").body  # never reached: it keeps every cell in its place
    code = compile(module, f"<mutant of {original.co_name}>", "exec")
    for name in ("outer", function.name):
        code = next(inner for inner in code.co_consts if getattr(inner, "co_name", None) == name)
    return code
