"""Driving Hypothesis, through its public interface.

A failing input is saved as the choices that made it. A later run hands those to the claim's strategies as
they are then, so it can only ever try an input that the domain still holds.
"""

import base64
import math
import random
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Protocol

import hypothesis
from hypothesis import strategies
from hypothesis.database import ExampleDatabase

from rvtheory._base.errors import Failed, UsageError, describe
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.signatures import keywords
from rvtheory._sampling import literals
from rvtheory._sampling.call import Outside
from rvtheory._sampling.copies import Data
from rvtheory._sampling.global_generators import seed_globals
from rvtheory._sampling.last_digits import numbers_in
from rvtheory._sampling.trials import generator, stream_key

MOST_SHRINK_CALLS = 1500
FLAKY = (
    "a strategy drew other values from the same choices, so Hypothesis could not finish; take its random "
    "numbers from draw() or strategies.randoms()"
)


class Tally(Protocol):
    """What `examples.Examples` keeps of the attempts."""

    case: Case
    count: int
    drawn: dict[str, Any]
    started: int
    failure: Any
    choices: str | None
    unfinished: str | None

    def attempt(self, example: dict[str, Any], stream: int = 0) -> float: ...


class _Enough(BaseException):
    """Leave Hypothesis at once."""


class _Saved(ExampleDatabase):
    """Hypothesis's failing choices. Its other keys, which extend the first, hold what is of no use here."""

    def __init__(self, texts: Iterable[str]) -> None:
        super().__init__()
        self.key: bytes | None = None
        self.earlier: list[bytes] = []
        self.latest: bytes | None = None
        for text in texts:
            with suppress(ValueError):
                self.earlier.append(base64.b64decode(text, validate=True))

    def fetch(self, key: bytes) -> Iterable[bytes]:
        self.key = self.key or key
        return self.earlier if key == self.key else []

    def save(self, key: bytes, value: bytes) -> None:
        if key == self.key:
            self.latest = value

    def delete(self, key: bytes, value: bytes) -> None:
        pass


class Explorer:
    def __init__(self, tally: Tally) -> None:
        self.tally, self.case = tally, tally.case
        self.saved = _Saved(text for text in self.case.recipe.examples if isinstance(text, str))
        self.shrinks = 0
        self.mistake: UsageError | None = None

    def run(self) -> None:
        tally = self.tally
        literals.withhold()
        try:
            self._test()()
        except (_Enough, Failed, hypothesis.errors.Unsatisfiable):
            pass  # the tally has what was found
        except Exception as error:
            if tally.failure is not None:
                pass  # an input that failed once has failed
            elif isinstance(error, hypothesis.errors.Flaky):
                tally.unfinished = FLAKY
            else:
                raise UsageError(
                    f"{self.case.title}: a strategy raised {describe(error)}; mend it"
                ) from error
        if self.mistake is not None:
            raise self.mistake
        if tally.failure is not None and self.saved.latest is not None:
            tally.choices = base64.b64encode(self.saved.latest).decode()

    def _test(self) -> Callable[[], None]:
        case, phase = self.case, hypothesis.Phase
        key = stream_key(case.options.seed, case.claim.name, case.recipe.instance.name)
        takes_rng = names.RNG in keywords(case.claim.function)
        streams = strategies.integers(0, 2**32) if takes_rng else strategies.just(0)

        # The settings go outside the seed, which would otherwise turn the database off.
        @hypothesis.settings(
            max_examples=self.tally.count,
            phases=(phase.reuse, phase.generate, phase.target, *([phase.shrink] * case.options.shrink)),
            database=self.saved,
            deadline=None,
            derandomize=False,
            print_blob=False,
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.seed(int(generator(key, 0).integers(2**62)))
        @hypothesis.given(
            strategies.builds(self._start), strategies.fixed_dictionaries(self.tally.drawn), streams
        )
        def test(_: None, example: dict[str, Any], stream: int) -> None:
            self._attempt(example, stream)

        return test

    def _start(self) -> None:
        """Drawn first, so that the inputs which a strategy's own filter rejects are counted too."""
        self.tally.started += 1

    def _vary_global_noise(self, example: dict[str, Any], stream: int) -> None:
        """Hypothesis seeds the global generators alike for all examples, short of `random_module()`.

        Here their seed follows the example's numbers, so that a saved example meets the same noise again.
        """
        numbers = [zlib.crc32(part.tobytes()) for part in numbers_in(example)] or [self.tally.started]
        seed_globals(self.case.options.seed, stream, random.getrandbits(64), *numbers)

    def _attempt(self, example: dict[str, Any], stream: int) -> None:
        failure = self.tally.failure
        self.shrinks += failure is not None
        if failure is not None and (failure[0].hung or not self.case.options.shrink):
            raise _Enough
        if self.shrinks > MOST_SHRINK_CALLS:
            raise _Enough
        given = {k: Data(v) if isinstance(v, strategies.DataObject) else v for k, v in example.items()}
        self._vary_global_noise(example, stream)
        try:
            share = self.tally.attempt(given, stream)
        except Outside:
            hypothesis.reject()
        except UsageError as error:
            if failure is not None:  # a simpler input that the claim cannot take leaves the failure standing
                hypothesis.reject()
            self.mistake = error
            raise _Enough from None
        finally:
            literals.withhold()  # the function may have imported something
        if math.isfinite(share):
            hypothesis.target(share, label="rvtheory: the share of the bound")
