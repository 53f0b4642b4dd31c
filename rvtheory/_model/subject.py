"""The callable under test."""

import inspect
import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rvtheory._base.errors import SubjectFailure, UsageError, describe
from rvtheory._base.guard import call_with_timeout
from rvtheory._base.loading import resolve


def keywords(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The parameters that can be passed by name. `**kwargs` names none."""
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return {}
    return {name: p for name, p in parameters.items() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


@dataclass(frozen=True, eq=False)
class Subject:
    """A callable in a role, with what the checker may assume about it.

    `batched`: it works over leading axes (the attribute `function.batched = True` says the same).
    `ignores_order`: shuffling its sample changes nothing. Neither is assumed of a replacement, unless
    that is a Subject too. `adapt` turns what `--impl` names into a callable for this role. `fast` stands
    in for `function` under `--backend numba`.
    """

    function: Callable[..., Any]
    _: KW_ONLY
    batched: bool = False
    ignores_order: bool = False
    adapt: Callable[[Any], Callable[..., Any]] | None = None
    fast: Callable[..., Any] | None = None
    _role: str = field(default="the subject", repr=False)
    _timeout: float | None = field(default=None, repr=False)
    _origin: tuple["Subject", Any] | None = field(default=None, repr=False)

    @property
    def replaced(self) -> bool:
        """Whether this is a replacement for the claim's own subject."""
        return self._origin is not None

    def __call__(self, *args: Any, **offered: Any) -> Any:
        """Call it with the keywords that it names. An exception, an exit or NaN refutes the claim."""
        named = self._keywords
        passed = {key: value for key, value in offered.items() if key in named}
        inputs = {"arguments": list(args), **{key: value for key, value in passed.items() if key != "rng"}}
        try:
            answer = call_with_timeout(
                lambda: self.function(*args, **passed), self._timeout, self._role, inputs
            )
        except (SubjectFailure, UsageError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            if isinstance(error, TypeError):
                self._check_signature(args, passed, offered)
            raise SubjectFailure(f"{self._role} raised {describe(error)}", inputs) from error
        if _has_nan(answer):
            raise SubjectFailure(f"{self._role} returned NaN{self._warning(args, passed)}", inputs)
        return answer

    def _warning(self, args: tuple[Any, ...], passed: dict[str, Any]) -> str:
        """The first warning of a repeated call, which usually says where a NaN came from."""
        with warnings.catch_warnings(record=True, action="always") as caught, suppress(Exception, SystemExit):
            call_with_timeout(lambda: self.function(*args, **passed), self._timeout, self._role)
        return f" after the warning {str(caught[0].message)!r}" if caught else ""

    def each(self, *arrays: Any, ndim: int = 1, **offered: Any) -> Any:
        """Apply it over the leading axes: all but the last `ndim` of the first array.

        That is one call if it is batched, and otherwise one call a sample, each on a copy.
        """
        if self.batched or getattr(self.function, "batched", False) is True:
            return self(*arrays, **offered)
        lead = np.shape(arrays[0])[: np.ndim(arrays[0]) - ndim]
        answers = [self(*(np.array(a[index]) for a in arrays), **offered) for index in np.ndindex(lead)]
        try:
            if any(answer is None for answer in answers):
                raise TypeError("it returned None")
            stacked = np.array(answers, dtype=float)
        except (TypeError, ValueError) as error:
            raise UsageError(f"{self._role} must return numbers of one shape: {describe(error)}") from None
        return stacked.reshape(lead + stacked.shape[1:])[()]

    @cached_property
    def _keywords(self) -> frozenset[str]:
        return frozenset(keywords(self.function))

    def _check_signature(self, args: tuple[Any, ...], passed: dict[str, Any], offered: Any) -> None:
        """A function that cannot take the role's call is bad usage, not a refutation."""
        try:
            inspect.signature(self.function).bind(*args, **passed)
        except ValueError:
            return
        except TypeError as error:
            raise UsageError(
                f"the function does not fit the role {self._role!r} ({error}); it is given {len(args)} "
                f"positional argument(s) and those of [{', '.join(offered)}] that it names, so wrap it"
            ) from None

    def __reduce_ex__(self, protocol: Any) -> Any:
        # What was named is looked up again in a worker, so that it need not be picklable.
        if self._origin is not None and isinstance(self._origin[1], str):
            return subject_for, (self._origin[0], self._role, self._origin[1], self._timeout)
        return super().__reduce_ex__(protocol)


def _has_nan(answer: Any) -> bool:
    if isinstance(answer, float | np.floating):
        return math.isnan(answer)
    if isinstance(answer, np.ndarray) and answer.dtype.kind == "f":
        return bool(np.isnan(np.ma.filled(answer, np.nan)).any())
    return False


def subject_for(own: Any, role: str, replacement: Any = None, timeout: float | None = None) -> Subject:
    """The subject for `role`: the claim's `own`, or a `replacement` given as an object or by name."""
    subject = own if isinstance(own, Subject) else Subject(own)
    other = resolve(replacement) if isinstance(replacement, str) else replacement
    if other is not None and other is not subject.function:
        chosen = other if isinstance(other, Subject) else Subject(other)
        function = subject.adapt(chosen.function) if subject.adapt else chosen.function
        subject = replace(chosen, function=function, _origin=(subject, replacement))
    if not callable(subject.function):
        raise UsageError(f"the subject for {role!r} is a {type(subject.function).__name__}; name a function")
    return replace(subject, _role=role, _timeout=timeout)


def name_of(subject: Any) -> str:
    if isinstance(subject, str):
        return subject
    function = getattr(subject, "function", subject)
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"
