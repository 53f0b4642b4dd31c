"""Which keywords a function takes, seen through its decorators and partials."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import FunctionType
from typing import Any

Parameters = dict[str, inspect.Parameter]
MOST_LAYERS = 50


def keywords(function: Callable[..., Any]) -> Parameters:
    """The parameters that can be passed by name. `**kwargs` names none, and a partial keeps its own."""
    return _keywords_of_plain(function) if type(function) is FunctionType else _keywords(function)


def _keywords(function: Callable[..., Any]) -> Parameters:
    """A decorator may add parameters of its own. Those of what it wraps count if it passes keywords on."""
    outer, found = signature(function, follow_wrapped=False), Parameters()
    if outer is None or _is_open(outer):
        found |= _named(signature(function))
        for layer in _inner_layers(function):
            added = _named(signature(layer, follow_wrapped=False)).items()
            found |= {name: p for name, p in added if p.default is not p.empty and name not in found}
    bound = bound_keywords(function)
    return {name: p for name, p in (found | _named(outer)).items() if name not in bound}


_keywords_of_plain = lru_cache(maxsize=1024)(_keywords)


def signature(function: Callable[..., Any], *, follow_wrapped: bool = True) -> inspect.Signature | None:
    with suppress(TypeError, ValueError):
        return inspect.signature(function, follow_wrapped=follow_wrapped)
    return None


def _named(found: inspect.Signature | None) -> Parameters:
    parameters = found.parameters if found else Parameters()
    return {name: p for name, p in parameters.items() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def _is_open(found: inspect.Signature) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in found.parameters.values())


def _inner_layers(function: Any) -> Iterator[Any]:
    for _ in range(MOST_LAYERS):
        if (function := getattr(function, "__wrapped__", None)) is None:
            return
        yield function


def bound_keywords(function: Callable[..., Any]) -> set[str]:
    inner = inspect.unwrap(function, stop=lambda layer: isinstance(layer, partial))
    return inner.keywords.keys() | bound_keywords(inner.func) if isinstance(inner, partial) else set()


def may_take_any(function: Callable[..., Any]) -> bool:
    """Whether it may take keywords that it does not name, as the methods of scipy's distributions do."""
    found = signature(function, follow_wrapped=False) or signature(function)
    return found is None or _is_open(found)


def require_fit(function: Callable[..., Any], args: tuple[Any, ...], named: dict[str, Any]) -> None:
    """Raise TypeError if it cannot be called so. A decorator that names no parameter is looked through."""
    found = signature(function, follow_wrapped=False)
    if not _named(found) and (found := signature(function)) and not _is_open(found):
        named = {name: value for name, value in named.items() if name in found.parameters}
    if found:
        found.bind(*args, **named)


def meant_by(keyword: str, names: Iterable[str]) -> str | None:
    """The name that a keyword misspells or shortens, or spells out: `eps` and `epsilon`, or `lr`."""

    def shortens(short: str, long: str) -> bool:
        initials = "".join(word[:1] for word in long.split("_"))
        return (len(short) > 2 and long.startswith(short)) or (len(short) > 1 and short == initials)

    def is_close(one: str, other: str) -> bool:
        # Short names that differ by a letter, such as eta and beta, are different things.
        misspelt = min(len(one), len(other)) > 4 and difflib.SequenceMatcher(None, one, other).ratio() >= 0.8
        return misspelt or shortens(one, other) or shortens(other, one)

    return next((name for name in names if is_close(keyword.lower(), name.lower())), None)
