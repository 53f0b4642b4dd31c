"""A setting in which to check a claim."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from types import FunctionType
from typing import Any

from rvtheory._base.errors import UsageError, suggest
from rvtheory._base.options import BACKENDS, PROFILES
from rvtheory._model.laws import Law, as_law


class Instance:
    """A named law and parameters; the parameters are what `--set` can change.

    `law` is a `Finite`, a `Sampler`, a frozen scipy.stats distribution, an array of data, or a function
    `draw(rng, shape)`. `derive` takes parameters by name and returns a dict of further values, which may
    hold `law` and `note` and may fill parameters left None. In a for-all claim a parameter can be a
    Hypothesis strategy. A parameter named like a role fixes that subject, and `--impl` for the role then
    leaves the instance out. `only` names the profile or backend that the instance is kept for.
    """

    def __init__(
        self,
        name: str,
        law: Any = None,
        *,
        derive: Callable[..., Mapping[str, Any]] | None = None,
        only: str | None = None,
        note: str = "",
        **parameters: Any,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise UsageError("an instance starts with its name, as in Instance('coin', law, n=20)")
        if only not in (None, *PROFILES, *BACKENDS):
            raise UsageError(
                f"only={only!r} is no profile or backend; {suggest(str(only), [*PROFILES, *BACKENDS])}"
            )
        for key, value in parameters.items():
            if isinstance(value, FunctionType) and str(value.__module__).startswith("hypothesis"):
                raise UsageError(
                    f"{key} is the function {value.__name__}, not a strategy; call it: {key}=...()"
                )
        if not any(map(is_strategy, parameters.values())):  # or else they may be meant for data.draw
            for key in (key for key, value in parameters.items() if _holds_strategy(value)):
                raise UsageError(
                    f"{key} holds strategies, which would never be drawn; make it one strategy, with "
                    "strategies.tuples or strategies.fixed_dictionaries"
                )
        self.name = name
        self.law: Law | None = None if law is None else as_law(law)
        self.derive = derive
        self.only = only
        self.note = note
        self.parameters: Mapping[str, Any] = parameters

    def __repr__(self) -> str:
        shown = {key: value for key, value in self.parameters.items() if isinstance(value, int | float | str)}
        return f"Instance({', '.join([repr(self.name), *(f'{k}={v!r}' for k, v in shown.items())])})"


def is_strategy(value: Any) -> bool:
    return _is_strategy(type(value))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _is_strategy(kind: type) -> bool:
    return any(base.__name__ == "SearchStrategy" for base in kind.__mro__)


def _holds_strategy(value: Any) -> bool:
    parts = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
    return any(is_strategy(part) or _holds_strategy(part) for part in parts)
