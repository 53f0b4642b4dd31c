"""Which claims a run is about."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rvtheory._base.errors import UsageError
from rvtheory._base.loading import is_module
from rvtheory._engine.catalogue import Catalogue, from_source, installed
from rvtheory._kinds.kind import kind_of
from rvtheory._model.claim import Claim

Selector = str | os.PathLike[str] | Claim


@dataclass(frozen=True)
class Scope:
    claims: list[Claim]
    named: set[str]  # those asked for by their own id, rather than as part of a family or the gate
    own: Catalogue  # what the user brought
    published: bool  # whether the installed catalogues are in play
    sources: Sequence[str] = ()  # the files and modules that were named

    @property
    def catalogue(self) -> Catalogue:
        return installed() | self.own if self.published else self.own

    def lookup(self, step: str | Claim) -> list[Claim]:
        return [step] if isinstance(step, Claim) else self.own.family(step) or installed().require(step)

    def targets(self, name: str) -> list[Claim]:
        """For a mutant: an id means that claim alone, and any other name its family's true claims."""
        family = self.lookup(name)
        return [claim for claim in family if claim.name == name] or [claim for claim in family if claim.holds]

    def steps(self, claims: Iterable[Claim]) -> list[Claim]:
        """Every claim that the proofs of `claims` rest on."""
        found: dict[Claim, None] = {}
        for claim in (waiting := list(claims)):  # the list grows as it is read
            for step in (member for name in claim.steps for member in self.lookup(name)):
                if step.holds and kind_of(step).in_gate and step not in found:
                    found[step] = None
                    waiting.append(step)
        return list(found)


def select(selectors: Sequence[Selector], *, experiments: bool = False) -> Scope:
    """Files bring their claims; names then choose among all that are known; nothing means the gate."""
    own, words, sources = Catalogue(), [], []
    for selector in selectors:
        if isinstance(selector, Claim):
            own.add(selector)
        elif not isinstance(selector, str | os.PathLike):
            raise UsageError(
                f"{selector!r:.60} is not a claim, a claim's id or a file; decorate the function"
            )
        elif (text := os.fspath(selector)).endswith(".py") or _is_source(text, own):
            own.merge(from_source(text), text)
            sources.append(text)
        else:
            words.append(text)
    objects = [selector for selector in selectors if isinstance(selector, Claim)]
    if not words:
        claims = own.claims.values() if selectors else installed().claims.values()
        chosen = [claim for claim in claims if selectors or experiments or kind_of(claim).in_gate]
        return Scope(chosen, {claim.name for claim in objects}, own, not selectors, sources)
    published = not all(own.family(name) for name in words)
    chosen, named = list(objects), {claim.name for claim in objects}
    for name in words:
        catalogue = own if own.family(name) else installed() | own
        family = catalogue.require(name)
        named |= {catalogue.short_names.get(name, name)}
        # A paper's name means its part of the gate, so the experiments are left out.
        gate = [claim for claim in family if kind_of(claim).in_gate]
        chosen += family if experiments or not gate or not kind_of(family[0]).in_gate else gate
    return Scope(list(dict.fromkeys(chosen)), named, own, published, sources)


def _is_source(word: str, own: Catalogue) -> bool:
    """A dotted name is a module of claims only where it is no claim's id."""
    return not own.family(word) and is_module(word) and not installed().family(word)
