"""The callable under test."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, lru_cache, partial
from types import GeneratorType
from typing import Any

import numpy as np

from rvtheory._base.errors import Hang, SubjectFailure, UsageError, describe
from rvtheory._base.guard import batch_of, call_with_timeout
from rvtheory._base.loading import resolve
from rvtheory._model import returns, signatures

_REFUSAL = "_rvtheory_refusal"


def is_refusal(error: BaseException) -> bool:
    """Whether a subject raised this, and was declared free to."""
    return hasattr(error, _REFUSAL)


def is_hypothesis_signal(error: BaseException) -> bool:
    """Whether Hypothesis raised this to steer its own search, as `assume` does, and must get it back."""
    return type(error).__module__.partition(".")[0] == "hypothesis"


@dataclass(frozen=True, eq=False)
class Subject:
    """A callable in a role, with what the checker may assume about it.

    `batched`: it works over leading axes (the attribute `function.batched = True` says the same).
    `ignores_order`: shuffling its sample changes nothing. Neither is assumed of a replacement, unless
    that is a Subject too. `adapt` turns what `--impl` names into a callable for this role. `fast` stands
    in for `function` under `--backend numba`.

    `may_return_nan` and `may_raise`, an exception class or a tuple of them, leave it free to give no answer.
    The NaN or the exception then reaches the claim's function. A replacement has the same freedom.
    """

    function: Callable[..., Any]
    _: KW_ONLY
    batched: bool = False
    ignores_order: bool = False
    adapt: Callable[[Any], Callable[..., Any]] | None = None
    fast: Callable[..., Any] | None = None
    may_return_nan: bool = False
    may_raise: type[Exception] | tuple[type[Exception], ...] = ()
    _role: str = field(default="the subject", repr=False)
    _timeout: float | None = field(default=None, repr=False)
    _open_keywords: bool = field(default=False, repr=False)  # `**kwargs` takes all that is offered
    _whole_types: tuple[type, ...] = field(default=(), repr=False)  # of a law's atoms, now held as floats
    _origin: tuple["Subject", Any] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        kinds = self.may_raise if isinstance(self.may_raise, tuple) else (self.may_raise,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
            raise UsageError(
                f"may_raise= takes an exception class or a tuple of them, not {self.may_raise!r}"
            )

    @property
    def replaced(self) -> bool:
        """Whether this is a replacement for the claim's own subject."""
        return self._origin is not None

    def __call__(self, *args: Any, **offered: Any) -> Any:
        """Call it with the keywords that it takes. An exception, an exit or NaN refutes the claim."""
        inputs, function = {"arguments": [*args]}, self._forgiving if self._whole_types else self.function
        if not offered:
            call = partial(function, *args)
        else:
            taken = offered.keys() - self._bound if self._takes_any else self._keywords
            passed = {key: value for key, value in offered.items() if key in taken}
            if len(passed) < len(offered) and self._open_keywords and not self.replaced:
                _refuse_misspelt(self, len(args), tuple(offered))
            inputs |= {key: value for key, value in passed.items() if key != "rng"}
            call = partial(self._forgiving if self._takes_any else function, *args, **passed)
        try:
            answer = call_with_timeout(call, self._timeout, self._role, inputs)
        except BaseException as error:
            if isinstance(error, TypeError):
                self._check_signature(args, call.keywords, offered)
            self._blame(error, inputs)
            raise
        if isinstance(answer, float) and answer == answer:  # the usual case, and so the first
            return answer
        if isinstance(answer, GeneratorType):
            return self._watched(answer, inputs)
        if returns.has_nan(answer, self._role) and not self.may_return_nan:
            raise SubjectFailure(f"{self._role} returned NaN{self._warning(call)}", inputs)
        return answer

    def _forgiving(self, /, *args: Any, **passed: Any) -> Any:
        """Call it. If it objects to the form in which we put the call, and not to the data, put it anew."""
        try:
            return self.function(*args, **passed)
        except (TypeError, IndexError, ValueError) as error:
            by_name = isinstance(error, TypeError) and "keyword" in str(error)
            unnamed = passed.keys() - self._keywords if by_name else set()
            if unwanted := {key for key in unnamed if f"'{key}'" in str(error)} or unnamed:
                return self._forgiving(*args, **{key: passed[key] for key in passed.keys() - unwanted})
            for kind in self._whole_types if re.search("integer|float|input types", str(error)) else ():
                with suppress(TypeError, IndexError, ValueError):
                    named = {key: _as_whole(value, kind) for key, value in passed.items()}
                    return self.function(*_as_whole(args, kind), **named)
            raise

    def _blame(self, error: BaseException, inputs: Any) -> None:
        """Raise SubjectFailure, unless the error is allowed or is not the subject's own."""
        ours = isinstance(error, SubjectFailure | Hang | UsageError | MemoryError | KeyboardInterrupt)
        if ours or is_hypothesis_signal(error):
            return
        if not isinstance(error, self.may_raise):
            raise SubjectFailure(f"{self._role} raised {describe(error)}", inputs) from error
        vars(error)[_REFUSAL] = True

    def _watched(self, items: Iterator[Any], inputs: Any) -> Iterator[Any]:
        """A generator's body runs only as it is read, so each step is held to the rules of a call."""
        end = object()
        while True:
            try:
                item = call_with_timeout(partial(next, items, end), self._timeout, self._role, inputs)
            except BaseException as error:
                self._blame(error, inputs)
                raise
            if item is end:
                return
            if returns.has_nan(item, self._role) and not self.may_return_nan:
                raise SubjectFailure(f"{self._role} yielded NaN", inputs)
            yield item

    def _warning(self, call: Callable[[], Any]) -> str:
        """The first warning of a repeated call, which usually says where a NaN came from."""
        with warnings.catch_warnings(record=True, action="always") as caught, suppress(Exception, SystemExit):
            call_with_timeout(call, self._timeout, self._role)
        return f" after the warning {str(caught[0].message)!r}" if caught else ""

    def each(self, *arrays: Any, ndim: int = 1, **offered: Any) -> Any:
        """Apply it over the leading axes: all but the last `ndim` of the first array.

        That is one call if it is batched, and otherwise one call a sample, each on a copy. A sample of
        several that it refuses gives NaN.
        """
        if self.batched or getattr(self.function, "batched", False) is True:
            return self(*arrays, **offered)
        lead, answers = np.shape(arrays[0])[: np.ndim(arrays[0]) - ndim], []
        with batch_of(1):  # each call has the time of one
            for index in np.ndindex(lead):
                try:
                    answers.append(self(*(np.array(array[index]) for array in arrays), **offered))
                except Exception as error:
                    if not (lead and is_refusal(error)):
                        raise
                    answers.append(returns.DECLINED)
        stacked = returns.stacked(answers, "", self._role)
        return stacked.reshape(lead + stacked.shape[1:])[()]

    @cached_property
    def _keywords(self) -> frozenset[str]:
        return frozenset(signatures.keywords(self.function))

    @cached_property
    def _bound(self) -> set[str]:
        return signatures.bound_keywords(self.function)

    @cached_property
    def _takes_any(self) -> bool:
        return self._open_keywords and signatures.may_take_any(self.function)

    def _check_signature(self, args: tuple[Any, ...], passed: dict[str, Any], offered: Any) -> None:
        """A function that cannot take the role's call is bad usage, not a refutation."""
        try:
            signatures.require_fit(self.function, args, passed)
        except TypeError as error:
            raise UsageError(
                f"the function does not fit the role {self._role!r} ({error}); it is given {len(args)} "
                f"positional argument(s) and those of [{', '.join(offered)}] that it names, so wrap it"
            ) from None

    def __reduce_ex__(self, protocol: Any) -> Any:
        # What was named is looked up again in a worker, so that it need not be picklable.
        if self._origin is not None and isinstance(self._origin[1], str):
            state = {"_open_keywords": self._open_keywords, "_whole_types": self._whole_types}
            return subject_for, (self._origin[0], self._role, self._origin[1], self._timeout), state
        return super().__reduce_ex__(protocol)


@lru_cache(maxsize=256)
def _refuse_misspelt(subject: Subject, positional: int, offered: tuple[str, ...]) -> None:
    """A keyword that it does not take may be meant for a replacement, or for a parameter of its own."""
    parameters = signatures.keywords(subject.function)
    by_place = [name for name, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD][:positional]
    unset = [name for name in parameters if name not in (*offered, *by_place)]
    for keyword in offered:
        if keyword not in {*parameters, *subject._bound} and (meant := signatures.meant_by(keyword, unset)):
            raise UsageError(
                f"{subject._role} takes no {keyword}=, and would use its default for {meant}; pass {meant}="
            )


def _as_whole(value: Any, kind: type) -> Any:
    """With the floats that are whole as ints; or, if the `kind` is bool, those that are 0 or 1 as bools."""
    if type(value) in (list, tuple):
        return type(value)(_as_whole(item, kind) for item in value)
    if not isinstance(value, float | np.floating | np.ndarray) or np.asarray(value).dtype.kind != "f":
        return value
    if not np.all((np.abs(value) < 2**53) & (value == np.round(value))):
        return value
    kind = kind if np.isin(value, (0, 1)).all() else int
    return value.astype(kind) if isinstance(value, np.floating | np.ndarray) else kind(value)


def subject_for(own: Any, role: str, replacement: Any = None, timeout: float | None = None) -> Subject:
    """The subject for `role`: the claim's `own`, or a `replacement` given as an object or by name."""
    subject = own if isinstance(own, Subject) else Subject(own)
    other = resolve(replacement) if isinstance(replacement, str) else replacement
    if other is not None and other is not subject.function:
        chosen = other if isinstance(other, Subject) else Subject(other)
        function = subject.adapt(chosen.function) if subject.adapt else chosen.function
        free: dict[str, Any] = {"may_return_nan": subject.may_return_nan, "may_raise": subject.may_raise}
        free |= {key: getattr(chosen, key) for key in free if getattr(chosen, key)}
        subject = replace(chosen, function=function, _origin=(subject, replacement), **free)
    if not callable(subject.function):
        raise UsageError(f"the subject for {role!r} is a {type(subject.function).__name__}; name a function")
    return replace(subject, _role=role, _timeout=timeout)


def name_of(subject: Any) -> str:
    if isinstance(subject, str):
        return subject
    function = getattr(subject, "function", subject)
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"
