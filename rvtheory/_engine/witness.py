"""Witnesses: JSON files from which a refutation is checked again. They are data, and name no code to load."""

import hashlib
import os
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rvtheory._base import codec
from rvtheory._base.errors import UsageError, describe
from rvtheory._base.options import Options
from rvtheory._engine.commands import COMMAND, join
from rvtheory._model.laws import Finite
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, to_data

STORE = ".rvtheory"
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
    choices: tuple[str, ...]  # from which the strategies remake the example, so that it is in their domain

    def onto(self, recipe: Recipe) -> Recipe:
        """The recipe, moved to the instance and the input that were found to fail."""
        examples = self.choices or self.examples
        return replace(recipe, found=self.found, law=self.law, examples=examples, stream=self.stream)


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
            choices=(evidence["choices"],) if isinstance(evidence.get("choices"), str) else (),
        )  # type: ignore[misc]
    except (KeyError, TypeError, ValueError, ArithmeticError, codec.Opaque) as error:
        raise codec.damaged(path, "witness", describe(error)) from None


@dataclass(frozen=True)
class Store:
    """The folder of witnesses. `locate` gives the further arguments that a replay needs, with notes."""

    folder: Path
    locate: Callable[[Recipe], tuple[list[str], list[str]]] = lambda _: ([], [])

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
        try:
            words, notes = self.locate(recipe)
        except Exception as error:  # the code could not be copied
            note = f"no command can name this code ({describe(error)}); define it at the top of a file"
            return replace(result, witness=str(path), notes=(*result.notes, note))
        replay = f"{COMMAND} {join([*words, '--replay', str(path)])}"
        return replace(result, witness=str(path), replay=replay, notes=(*result.notes, *notes))

    @cached_property
    def _paths(self) -> dict[str, list[Path]]:
        """The files that were there when the run began, by the stem of their claim, newest first."""
        paths: dict[str, list[Path]] = {}
        files = filter(os.path.isfile, self.folder.glob(f"*-{'[0-9a-f]' * 10}.json"))
        for path in sorted(files, key=os.path.getmtime, reverse=True):
            paths.setdefault(_stem(path.name.rpartition("-")[0]), []).append(path)
        return paths

    def saved(self, recipe: Recipe) -> list[Witness]:
        """The claim's witnesses, newest first. Other settings or data make another statement."""
        claim, witnesses = recipe.claim.name, []
        for path in self._paths.get(_stem(claim), []):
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
    """ASCII, so that every file system and terminal takes it."""
    return re.sub(r"[^A-Za-z0-9_.-]", "_", claim)[:100].lstrip(".-") or "claim"
