"""Commands that work when they are pasted, and the words that tell them where claims and subjects are."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from rvtheory._base import codec
from rvtheory._base.options import Options
from rvtheory._base.siblings import is_installed
from rvtheory._base.text import printable
from rvtheory._engine.catalogue import claims_in, is_published
from rvtheory._model.claim import Claim
from rvtheory._model.recipe import Recipe

COMMAND = "python -m rvtheory.check"
COPY = '''"""A copy of code that had no name in a file, for replaying a witness."""

import pickle

globals().update(pickle.loads({!r}))
'''


def join(words: Iterable[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def spelled_for(command: str, encoding: str) -> str:
    """The command, with what a terminal cannot show left for the shell to spell."""

    def spell(match: re.Match[str]) -> str:
        sign = match[0]
        if os.name == "nt" or (printable(sign) == sign and sign.encode(encoding, "ignore")):
            return printable(sign)
        return "'\"$(printf '" + "".join(f"\\{byte:03o}" for byte in os.fsencode(sign)) + "')\"'"

    return re.sub(r"[^ -~\n]", spell, command)


def relative(path: str | os.PathLike[str], here: Path = Path()) -> str:
    """The path as an argument of a command that is run in `here`."""
    try:
        text = os.path.relpath(path, here)
    except ValueError:  # it is on another drive
        return os.path.abspath(path)
    return os.path.join(".", text) if text.startswith("-") else text


def subject_name(subject: Any, here: Path = Path()) -> str | None:
    """What `--impl` calls this very object from the folder `here`, if it has such a name."""
    if isinstance(subject, str):
        return subject
    module = sys.modules.get(getattr(getattr(subject, "function", subject), "__module__", ""))
    names = [name for name, value in vars(module).items() if value is subject] if module else []
    return f"{home}:{names[0]}" if names and (home := _home(module, here)) else None


def _home(module: Any, here: Path) -> str | None:
    file = getattr(module, "__file__", None) or ""
    if (
        is_installed(file)
        or module.__name__.startswith("rvtheory.")
        or module.__name__ in sys.stdlib_module_names
    ):
        return str(module.__name__)
    return relative(file, here) if file.endswith(".py") and os.path.isfile(file) else None


def _claim_home(claim: Claim) -> str | None:
    for module in filter(None, map(sys.modules.get, (getattr(claim.function, "__module__", ""), "__main__"))):
        if claim in claims_in(vars(module)):
            return _home(module, Path())
    return None


def locator(
    folder: Path, sources: Sequence[str], table_words: Sequence[str] = ()
) -> Callable[[Recipe], tuple[list[str], list[str]]]:
    """Gives the words that a replay of a recipe needs, with notes. Nameless code is copied to `folder`."""

    def locate(recipe: Recipe) -> tuple[list[str], list[str]]:
        claim = recipe.claim
        homes = list(sources) if sources or is_published(claim) else [_claim_home(claim)]
        impl = {
            role: subject_name(subject) for role, subject in recipe.impl.items() if role in claim.subjects
        }
        unnamed = {f"role{i}": recipe.impl[role] for i, role in enumerate(impl) if impl[role] is None}
        unnamed |= {"claim": claim} if None in homes else {}
        copy = _copy(folder, unnamed) if unnamed else ""
        words = [home or copy for home in homes]
        for index, (role, name) in enumerate(impl.items()):
            words += ["--impl", f"{role}={name or f'{copy}:role{index}'}"]
        if recipe.options.timeout != Options.timeout:
            words += ["--timeout", f"{recipe.options.timeout:g}"]
        notes = ["the replay runs a saved copy of code that has no name in a file"] if unnamed else []
        return [*words, *table_words], notes

    return locate


def _copy(folder: Path, objects: dict[str, Any]) -> str:
    text = COPY.format(cloudpickle.dumps(objects))
    path = folder / f"code-{hashlib.sha256(text.encode()).hexdigest()[:10]}.py"
    codec.write(path, text)
    return relative(path)
