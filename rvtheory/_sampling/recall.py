"""Where a slow batch cannot be cut, the answers of its one-sample subjects are kept until it is finished."""

import hashlib
import io
import pickle
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from rvtheory._model.subject import Subject
from rvtheory._sampling.global_generators import global_state
from rvtheory._sampling.trials import Trial
from rvtheory._workers import journal

SLOW_SECONDS = 0.005


class _Inputs(pickle.Pickler):
    """A digest of what a call may read or change, apart from the `generators` among it."""

    def __init__(self, inputs: Any) -> None:
        super().__init__(file := io.BytesIO())
        self.generators: list[Any] = []
        try:
            self.dump((inputs, global_state()))
            self.digest = hashlib.sha256(file.getvalue()).hexdigest()[:32]
        except Exception:
            self.digest = ""

    def persistent_id(self, value: Any) -> Any:
        if not isinstance(value, np.random.Generator):
            return None
        self.generators.append(bits := value.bit_generator)
        return getattr(bits.seed_seq, "n_children_spawned", 0)


class _Calls:
    """One subject's calls. A call is kept if it changed nothing but the generators that it was given."""

    def __init__(self, label: str) -> None:
        self.label, self.book, self.seen = label, journal.current(), Counter[str]()
        self.resumed = any(key.startswith(label) for key in self.book.steps)
        self.slow = True

    def make(self, call: Callable[..., Any], args: Any, offered: dict[str, Any]) -> Any:
        before = _Inputs((args, offered)) if self.slow or self.resumed else None
        if before is not None:
            self.seen[before.digest] += 1
            key = f"{self.label}{before.digest} {self.seen[before.digest]}"
            states = repr([bits.state for bits in before.generators])
            if (kept := self.book.steps.get(key)) and kept["before"] == states:
                for bits, state in zip(before.generators, kept["after"], strict=True):
                    bits.state = state
                return np.float64(kept["answer"]) if kept["numpy"] else kept["answer"]
        start = time.monotonic()
        answer = call(*args, **offered)
        self.slow = time.monotonic() - start > SLOW_SECONDS
        plain = type(answer) in (float, np.float64) or (type(answer) is np.ndarray and answer.dtype == float)
        if self.slow and plain and before and before.digest == (_Inputs((args, offered)).digest or None):
            after, numpy = [bits.state for bits in before.generators], type(answer) is np.float64
            self.book.keep(key, {"answer": answer, "numpy": numpy, "before": states, "after": after})
            self.book.tell_if_due()
        return answer


@dataclass(frozen=True, eq=False)
class _Recalling(Subject):
    _calls: Any = field(default=None, repr=False, kw_only=True)

    def __call__(self, *args: Any, **offered: Any) -> Any:
        return self._calls.make(super().__call__, args, offered)


def recalling(trial: Trial, label: str) -> Trial:
    """The trial, with those answers in the task's journal under keys that start with `label`."""
    changed = {
        name: _Recalling(
            **{f.name: getattr(value, f.name) for f in fields(value)}, _calls=_Calls(label + name)
        )
        for name, value in trial.arguments.items()
        if isinstance(value, Subject) and not (value.batched or getattr(value.function, "batched", 0) is True)
    }
    return replace(trial, arguments={**trial.arguments, **changed})
