"""Importing what the user names: `pkg.mod:function`, `file.py:function` or a file of claims."""

import hashlib
import importlib
import os
import sys
import tokenize
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rvtheory._base.errors import Hang, UsageError, describe, suggest
from rvtheory._base.guard import call_with_timeout

IMPORT_SECONDS = 60

# Module name -> (path as given, source). Workers get these, so they need no access to the files.
SOURCES: dict[str, tuple[str, str]] = {}
_held = False


def adopt(sources: dict[str, tuple[str, str]]) -> None:
    """In a worker: load the files as the supervising process read them."""
    global _held
    _held = True
    for path, source in sources.values():
        _execute(path, source)


def load_file(path: str) -> types.ModuleType:
    name = _module_name(path)
    if _held and name in SOURCES:
        return sys.modules[name]
    if not Path(path).is_file():
        raise UsageError(f"there is no file {path}; check the path")

    def run() -> types.ModuleType:
        with tokenize.open(path) as file:
            return _execute(path, file.read())

    return _importing(path, run)


def resolve(spec: str) -> Any:
    home, colon, attribute = spec.rpartition(":")
    if not (colon and home and attribute):
        raise UsageError(f"{spec!r} names no function; write pkg.mod:function or file.py:function")
    if home.endswith(".py"):
        found: Any = load_file(home)
    else:
        if home not in sys.modules and os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        found = _importing(home, lambda: importlib.import_module(home))
    for part in attribute.split("."):
        if not hasattr(found, part):
            public = [name for name in dir(found) if not name.startswith("_")]
            raise UsageError(f"{home} has no {attribute!r}; {suggest(part, public)}")
        found = getattr(found, part)
    return found


def _module_name(path: str) -> str:
    """A private name, so that a user's algorithms.py or numpy.py shadows nothing."""
    return "_rvtheory_file_" + hashlib.sha256(os.fsencode(os.path.normpath(path))).hexdigest()[:12]


def _execute(path: str, source: str) -> types.ModuleType:
    name = _module_name(path)
    if name not in SOURCES or SOURCES[name][1] != source:
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = os.path.abspath(path)
        if (folder := os.path.dirname(module.__file__)) not in sys.path:
            sys.path.append(folder)
        SOURCES.pop(name, None)
        exec(compile(source, module.__file__, "exec"), vars(module))
        SOURCES[name] = (path, source)
    return sys.modules[name]


def _importing(what: str, run: Callable[[], types.ModuleType]) -> types.ModuleType:
    try:
        module: types.ModuleType = call_with_timeout(run, IMPORT_SECONDS, what)
    except UsageError as error:
        raise UsageError(f"{what}: {error}") from None
    except Hang:
        raise UsageError(
            f"importing {what} took over {IMPORT_SECONDS} s; move its work into functions"
        ) from None
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot import {what} ({describe(error)}); install or mend it") from None
    return module
