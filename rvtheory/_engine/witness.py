"""Witnesses: JSON files from which a refutation is checked again. They are data, and name no code to load."""

import hashlib
import re
import shlex
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rvtheory._base import codec
from rvtheory._base.errors import UsageError, describe
from rvtheory._base.options import Options
from rvtheory._model.laws import Finite
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, to_data

STORE = ".rvtheory"
COMMAND = "python -m rvtheory.check"
FIELDS = {
    **dict.fromkeys(("claim", "instance", "label", "origin", "profile", "backend"), str),
    **dict.fromkeys(("settings", "found", "impl", "evidence"), dict),
    **{"seed": int, "stream": int, "trials": int | None, "law": dict | None, "data": str | None},
}


@dataclass(frozen=True)
class Witness:
    claim: str
    instance: str
    label: str
    origin: str
    options: Options
    stream: int
    settings: dict[str, Any]
    found: dict[str, Any]
    law: Finite | None
    impl: dict[str, str]
    data: str | None
    examples: tuple[dict[str, Any], ...]

    def onto(self, recipe: Recipe) -> Recipe:
        """The recipe, moved to the instance and the input that were found to fail."""
        return replace(recipe, found=self.found, law=self.law, examples=self.examples, stream=self.stream)


def load(path: Path) -> Witness:
    data = codec.read(path, "witness", FIELDS)
    try:
        evidence = codec.decode(data["evidence"])
        plain = "example" in evidence and evidence.get("plain", True)
        settings, found = (codec.decode(data[key]) for key in ("settings", "found"))
        if not all(isinstance(value, int | float) for value in found.values()):
            raise ValueError("'found' must hold numbers")
        if data["stream"] < 0:
            raise ValueError("'stream' must not be negative")
        return Witness(
            *(data[key] for key in ("claim", "instance", "label", "origin")),
            options=Options(data["seed"], data["profile"], data["trials"], data["backend"]),
            stream=data["stream"],
            settings=settings,
            found=found,
            law=None if data["law"] is None else Finite(data["law"]["atoms"], data["law"]["weights"]),
            impl=data["impl"],
            data=data["data"],
            examples=(dict(evidence["example"]),) if plain else (),
        )  # type: ignore[misc]
    except (KeyError, TypeError, ValueError, ArithmeticError, codec.Opaque) as error:
        raise codec.damaged(path, "witness", describe(error)) from None


@dataclass(frozen=True)
class Store:
    """The folder of witnesses. `words` are the arguments that a replay needs too: files, --impl, --data."""

    folder: Path
    words: Sequence[str] = ()

    def save(self, recipe: Recipe, result: Result) -> Result:
        """Write the witness, and return the result with its path and replay command."""
        head = {"claim": result.claim, "instance": recipe.instance.name, "label": result.instance}
        head |= {"origin": recipe.origin, "detail": result.detail}
        found = {key: to_data(result)[key] for key in ("values", "evidence")}
        text = codec.dumps({"format": codec.FORMAT, **head, **recipe.identity, **found})
        path = self.folder / f"{_stem(result.claim)}-{hashlib.sha256(text.encode()).hexdigest()[:10]}.json"
        try:
            codec.write(path, text)
        except OSError as error:
            return replace(
                result, notes=(*result.notes, f"the witness could not be written to {path}: {error.strerror}")
            )
        return replace(
            result, witness=str(path), replay=f"{COMMAND} {shlex.join([*self.words, '--replay', str(path)])}"
        )

    def saved(self, recipe: Recipe) -> list[Witness]:
        """The claim's witnesses, newest first. Other settings or data make another statement."""
        claim, witnesses = recipe.claim.name, []
        paths = self.folder.glob(f"{_stem(claim)}-{'[0-9a-f]' * 10}.json")
        for path in sorted(paths, key=lambda path: -path.stat().st_mtime):
            try:
                witnesses.append(load(path))
            except UsageError as error:
                warnings.warn(f"a saved witness was passed over: {error}", stacklevel=1)
        return [
            w
            for w in witnesses
            if (w.claim, w.settings, w.data) == (claim, dict(recipe.settings), recipe.data)
        ]


def _stem(claim: str) -> str:
    return re.sub(r"[^\w.-]", "_", claim)[:100].lstrip(".-") or "claim"
