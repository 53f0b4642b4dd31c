"""Letting each user's file import the modules beside it, whatever else has their names.

A sibling keeps its plain name where Python would find that very file anyway. Otherwise it is loaded inside a
private package that stands for its folder. It never hides an installed module.
"""

import builtins
import hashlib
import importlib.util
import os
import sys
import types
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from typing import Any

# The folders that a sibling's own imports look in, by the first part of its name.
_FOLDERS: dict[str, tuple[str, ...]] = {}


def is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file or file.startswith(os.path.dirname(os.__file__))


def prepare(module: types.ModuleType, file: str) -> None:
    """Set up the module for `file`, so that its plain and its relative imports find its own siblings."""
    folder = root = os.path.dirname(file)
    packages: list[str] = []
    while os.path.isfile(os.path.join(root, "__init__.py")) and os.path.basename(root).isidentifier():
        root, package = os.path.split(root)
        packages.insert(0, package)
    folders = tuple(dict.fromkeys((folder, root)))
    sys.path.extend(place for place in folders if place not in sys.path)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    module.__file__ = file
    module.__package__ = _private_package(folder, folders)
    if packages and (name := _sibling(packages[0], (root,))):
        module.__package__ = ".".join([name, *packages[1:]])
    vars(module)["__builtins__"] = _builtins(folders)


def _private_package(folder: str, folders: tuple[str, ...]) -> str:
    name = "_rvtheory_folder_" + hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    if name not in sys.modules:
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [folder]
        sys.modules[name], _FOLDERS[name] = importlib.util.module_from_spec(spec), folders
    return name


def _sibling(name: str, folders: tuple[str, ...]) -> str | None:
    """The name to import for the module `name` in one of these folders, if there is one."""
    for folder in () if name in sys.stdlib_module_names else folders:
        if (beside := PathFinder.find_spec(name, [folder])) is None:
            continue
        usual = sys.modules[name].__spec__ if name in sys.modules else importlib.util.find_spec(name)
        other = usual and usual.origin
        if other and beside.origin and os.path.realpath(other) == os.path.realpath(beside.origin):
            _FOLDERS.setdefault(name, folders)
            return name
        # A bare folder gives way to a real module, as it does in Python.
        if other and (is_installed(other) or not beside.origin or name == "rvtheory"):
            return None
        return f"{_private_package(folder, folders)}.{name}"
    return None


@cache
def _builtins(folders: tuple[str, ...]) -> dict[str, Any]:
    sibling = cache(_sibling)

    def import_(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        first, dot, rest = name.partition(".")
        if level or (found := sibling(first, folders)) is None:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(found + dot + rest, globals, locals, fromlist)
        return module if fromlist else sys.modules[found]

    return vars(builtins) | {"__import__": import_}


class _Loader(SourceFileLoader):
    def get_code(self, name: str) -> types.CodeType:
        """Compiled afresh, with its assertions on."""
        return compile(self.get_data(self.path), self.path, "exec", optimize=0)

    def exec_module(self, module: types.ModuleType) -> None:
        vars(module)["__builtins__"] = _builtins(_FOLDERS[self.name.partition(".")[0]])
        super().exec_module(module)


class _Finder:
    """Gives siblings, and the modules inside them, the loader above."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        first = name.partition(".")[0]
        spec = PathFinder.find_spec(name, path) if first in _FOLDERS and first != "rvtheory" else None
        if spec is not None and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.origin)
        return spec
