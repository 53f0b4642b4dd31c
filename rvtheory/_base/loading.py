"""Importing what the user names: `pkg.mod:function`, `file.py:function` or a file of claims."""

import hashlib
import importlib
import importlib.util
import os
import sys
import tokenize
import types
from collections.abc import Callable
from typing import Any

from rvtheory._base import siblings
from rvtheory._base.errors import Hang, UsageError, describe, suggest
from rvtheory._base.guard import call_with_timeout

IMPORT_SECONDS = 60

# Module name -> (path as given, source). Workers get these, so they need no access to the files.
Sources = dict[str, tuple[str, str]]
SOURCES: Sources = {}
_held = False


def adopt(sources: Sources) -> None:
    """In a worker: load the files as the supervising process read them."""
    global _held
    _held = True
    for path, source in sources.values():
        _execute(path, source)


def load_file(path: str) -> types.ModuleType:
    name = _module_name(path)
    if _held and name in SOURCES:
        return sys.modules[name]
    if not os.path.isfile(path):
        raise UsageError(f"there is no file {path}; check the path")

    def run() -> types.ModuleType:
        with tokenize.open(path) as file:
            return _execute(path, file.read())

    return _importing(path, run)


def is_module(name: str) -> bool:
    """Whether a dotted name starts with a package that can be imported."""
    first, dot, _ = name.partition(".")
    if not (dot and all(part.isidentifier() for part in name.split("."))):
        return False
    return bool(first in sys.modules or importlib.util.find_spec(first) or os.path.isdir(first))


def load_module(name: str) -> types.ModuleType:
    if name not in sys.modules and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    return _importing(name, lambda: importlib.import_module(name))


def resolve(spec: str) -> Any:
    home, colon, attribute = spec.rpartition(":")
    if not (colon and home and attribute):
        raise UsageError(f"{spec!r} names no function; write pkg.mod:function or file.py:function")
    found: Any = load_file(home) if home.endswith(".py") else load_module(home)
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
    if SOURCES.get(name, ("", None))[1] != source or sys.modules[name].__file__ != os.path.abspath(path):
        module = sys.modules[name] = types.ModuleType(name)
        siblings.prepare(module, file := os.path.abspath(path))
        SOURCES.pop(name, None)
        exec(compile(source, file, "exec", optimize=0), vars(module))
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
