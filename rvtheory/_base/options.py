"""How a run is carried out."""

import platform
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from numbers import Integral
from typing import NamedTuple

from rvtheory._base.errors import UsageError, suggest

# The chance that a run refutes any true claim, and that one check supports a false one.
FALSE_ALARM = 1e-6
FALSE_SUPPORT = 1e-6
# The false alarms are shared among at least this many checks, so that in any run up to that size a result
# does not depend on what else is run.
SHARES = 1000


class Profile(NamedTuple):
    trials: int  # the most a check may take
    numbers: float  # the most that it may draw
    examples: float  # a factor on each for-all claim's examples


PROFILES = {
    "quick": Profile(30_000, 3e8, 0.3),
    "ci": Profile(300_000, 3e9, 1),
    "deep": Profile(30_000_000, 1e12, 10),
}
BACKENDS = ("numpy", "numba")


@dataclass(frozen=True)
class Options:
    seed: int = 0
    profile: str = "ci"
    trials: int | None = None
    backend: str = "numpy"
    timeout: float = 10
    alpha: float = FALSE_ALARM / SHARES
    shrink: bool = True

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, 0)
        if self.trials is not None:
            require_whole("trials", self.trials, 1)
        if not 0 < self.timeout <= 1e6:
            raise UsageError(f"timeout must be between 0 and 1e6 seconds, got {self.timeout}")
        for what, value, known in (("profile", self.profile, PROFILES), ("backend", self.backend, BACKENDS)):
            if value not in known:
                raise UsageError(f"unknown {what} {value!r}; {suggest(value, known)}")

    def budget(self, cost: int) -> int:
        """The most trials that a check may take, at `cost` numbers each."""
        profile = PROFILES[self.profile]
        return max(1, min(profile.trials, int(profile.numbers / cost)))


def own_version() -> str:
    try:
        return metadata.version("rvtheory")
    except metadata.PackageNotFoundError:
        return "unknown (not installed)"


@cache
def versions() -> dict[str, str]:
    """What a result depends on besides its seed."""
    found = {"python": platform.python_version()}
    for name in ("rvtheory", "numpy", "scipy", "sympy", "hypothesis", "numba"):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def require_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"{name} must be a whole number, at least {least}; got {value!r}")
