"""The words that tell a later command where a run's claims and subjects are."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rvtheory._engine.catalogue import is_published
from rvtheory._model.claim import Claim
from rvtheory._model.subject import name_of


def replay_words(selectors: list[Any], impl: Mapping[str, Any]) -> list[str]:
    """The arguments that tell a later command where these claims and subjects are."""
    files = [
        os.fspath(s) for s in selectors if isinstance(s, str | os.PathLike) and os.fspath(s).endswith(".py")
    ]
    own = [s.function for s in selectors if isinstance(s, Claim) and not is_published(s)]
    files = files or [file for function in own if (file := _file_of(function))]
    words = list(dict.fromkeys(files))
    for role, subject in impl.items():
        words += ["--impl", f"{role}={subject_name(subject, Path()) or name_of(subject)}"]
    return words


def subject_name(subject: Any, here: Path) -> str | None:
    """What `--impl` calls this very object from the folder `here`, if it has such a name."""
    if isinstance(subject, str):
        return subject
    module, name = sys.modules.get(getattr(subject, "__module__", "")), getattr(subject, "__name__", "")
    if module is None or getattr(module, name, None) is not subject:
        return None
    file = _file_of(subject)
    return f"{os.path.relpath(file, here) if file else module.__name__}:{name}"


def _file_of(function: Any) -> str | None:
    """The function's file, if that is not part of an installed package."""
    file = Path(getattr(getattr(function, "__code__", None), "co_filename", ""))
    if file.suffix == ".py" and file.is_file() and "site-packages" not in file.parts:
        return os.path.relpath(file)
    return None
