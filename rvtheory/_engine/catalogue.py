"""Finding claims and mutants: in packages published under `rvtheory.claims`, and in files."""

import copyreg
import importlib
import pkgutil
import sys
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from rvtheory._base.errors import UsageError, describe, suggest
from rvtheory._base.loading import load_file, load_module
from rvtheory._model.claim import Claim
from rvtheory._model.instance import Instance
from rvtheory._model.mutant import Mutant

GROUP = "rvtheory.claims"

# Where each discovered object lives: (module, kind, name, index of an instance).
_homes: WeakKeyDictionary[Any, tuple[str, type, str, int | None]] = WeakKeyDictionary()


@dataclass
class Catalogue:
    claims: dict[str, Claim] = field(default_factory=dict)
    mutants: list[Mutant] = field(default_factory=list)
    short_names: dict[str, str] = field(default_factory=dict)

    def add(self, claim: Claim) -> None:
        if self.claims.setdefault(claim.name, claim) is not claim:
            raise UsageError(f"two claims are named {claim.name!r}; give one of them another name=")

    def collect(self, module: ModuleType) -> None:
        self.short_names |= getattr(module, "SHORT_NAMES", {})
        for item in _members(vars(module)):
            _homes.setdefault(item, (module.__name__, type(item), item.name, None))
            if isinstance(item, Claim):
                self.add(item)
                for index, instance in enumerate(item.instances):
                    _homes.setdefault(instance, (module.__name__, Claim, item.name, index))
            elif item not in self.mutants:
                self.mutants.append(item)

    def family(self, name: str) -> list[Claim]:
        """The claim with this id or short name, and those whose ids continue it."""
        name = name if name in self.claims else self.short_names.get(name, name)
        found = [claim for id_, claim in self.claims.items() if id_ == name or id_.startswith(f"{name}.")]
        return sorted(found, key=lambda claim: claim.name != name)

    def require(self, name: str) -> list[Claim]:
        if found := self.family(name):
            return found
        endings = [id_ for id_ in self.claims if id_.endswith(f".{name}")]
        remedy = (
            f"did you mean {endings[0]!r}?" if endings else suggest(name, [*self.claims, *self.short_names])
        )
        raise UsageError(f"unknown claim {name!r}; {remedy if '?' in remedy else '--list shows them all'}")

    def merge(self, other: "Catalogue", source: str) -> None:
        """Take in another file's claims. One whose id is taken gets its file's name in front."""
        for claim in other.claims.values():
            known = self.claims.get(claim.name, claim)
            self.add(claim if known is claim else claim.restate(name=f"{source}:{claim.name}"))
        self.mutants += [mutant for mutant in other.mutants if mutant not in self.mutants]
        self.short_names |= other.short_names

    def __or__(self, other: "Catalogue") -> "Catalogue":
        return Catalogue(
            self.claims | other.claims, self.mutants + other.mutants, self.short_names | other.short_names
        )


@cache
def installed() -> Catalogue:
    catalogue = Catalogue()
    for name, target in _published():
        try:
            package = importlib.import_module(target.partition(":")[0])
            inside = pkgutil.walk_packages(getattr(package, "__path__", []), f"{package.__name__}.")
            modules = [package, *(importlib.import_module(module.name) for module in inside)]
        except Exception as error:
            raise UsageError(
                f"cannot load the catalogue {name!r} ({describe(error)}); mend or remove it"
            ) from error
        for module in modules:
            catalogue.collect(module)
    catalogue.claims = dict(sorted(catalogue.claims.items(), key=lambda item: item[0].split(".")))
    return catalogue


def from_source(path: str) -> Catalogue:
    """The claims of a .py file, or of a module given by its dotted name."""
    catalogue = Catalogue()
    catalogue.collect(load_file(path) if path.endswith(".py") else load_module(path))
    if not catalogue.claims and not catalogue.mutants:
        raise UsageError(
            f"{path} defines no claim; decorate a function with rvtheory.high_probability or its kin"
        )
    return catalogue


def _published() -> list[tuple[str, str]]:
    found = {point.value: point.name for point in metadata.entry_points(group=GROUP)}
    project = Path(__file__).parents[2] / "pyproject.toml"
    if project.is_file():  # a checkout works without being installed
        points = tomllib.loads(project.read_text("utf-8")).get("project", {}).get("entry-points", {})
        found |= {target: name for name, target in points.get(GROUP, {}).items()}
    return sorted((name, target) for target, name in found.items())


def claims_in(namespace: Mapping[str, Any]) -> list[Claim]:
    return [item for item in _members(namespace) if isinstance(item, Claim)]


def _members(namespace: Mapping[str, Any]) -> Iterator[Claim | Mutant]:
    for name, value in list(namespace.items()):
        items: Iterable[Any] = value if isinstance(value, list | tuple) else [value]
        yield from (item for item in items if isinstance(item, Claim | Mutant) and not name.startswith("_"))


@lru_cache(maxsize=64)
def _index(module: ModuleType) -> dict[tuple[type, str], Any]:
    return {(type(item), item.name): item for item in reversed(list(_members(vars(module))))}


def _at_home(module: str, kind: type, name: str, index: int | None) -> Any:
    item = _index(sys.modules.get(module) or importlib.import_module(module))[kind, name]
    return item if index is None else item.instances[index]


def _by_reference(item: Any) -> Any:
    """Workers look discovered objects up where they live; others, as from a notebook, are sent whole."""
    return (_at_home, _homes[item]) if item in _homes else item.__reduce_ex__(2)


for _kind in (Claim, Instance, Mutant):
    copyreg.pickle(_kind, _by_reference)


def is_published(claim: Claim) -> bool:
    """Whether the claim came from an installed catalogue; it loads none to find out."""
    return bool(installed.cache_info().currsize) and installed().claims.get(claim.name) is claim
