"""The identity of a check: all that determines its result."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rvtheory._base import codec
from rvtheory._base.options import Options
from rvtheory._model.claim import Claim
from rvtheory._model.instance import Instance
from rvtheory._model.laws import Finite
from rvtheory._model.subject import name_of


@dataclass(frozen=True, eq=False)
class Recipe:
    """One claim on one instance, as it was asked for.

    `found` and `law` are a search's changes, checked on a random `stream` of their own. `examples` are tried
    first. `data` is the digest of the table that the instance was made from.

    A check sets the last two fields if its sampler, or its batched function, must make one trial at a time.
    """

    claim: Claim
    instance: Instance
    options: Options
    settings: Mapping[str, Any] = field(default_factory=dict)
    impl: Mapping[str, Any] = field(default_factory=dict)
    origin: str = "instance"
    found: Mapping[str, Any] = field(default_factory=dict)
    law: Finite | None = None
    examples: tuple[Any, ...] = ()
    stream: int = 0
    data: str | None = None
    draws_singly: bool = False
    calls_singly: bool = False

    @property
    def label(self) -> str:
        return self.instance.name if self.origin in ("instance", "step") else self.origin

    @cached_property
    def identity(self) -> dict[str, Any]:
        """The recipe as JSON data. Witnesses store it; results, shared trials and resuming go by it."""
        law = self.law
        return {
            "claim": self.claim.name,
            "instance": self.instance.name,
            "origin": self.origin,
            **{key: getattr(self.options, key) for key in ("seed", "profile", "trials", "backend")},
            "stream": self.stream,
            "settings": codec.encode(dict(sorted(self.settings.items()))),
            "found": codec.encode(dict(self.found)),
            "law": law and {"atoms": law.atoms.tolist(), "weights": law.weights.tolist()},
            "impl": {role: name_of(subject) for role, subject in sorted(self.impl.items())},
            "data": self.data,
        }

    @cached_property
    def key(self) -> str:
        return json.dumps(list(self.identity.values()), default=int)
