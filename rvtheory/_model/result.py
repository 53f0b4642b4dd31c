"""What a check found, and what a run of checks comes to."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from rvtheory._base import codec
from rvtheory._base.errors import describe
from rvtheory._model.claim import Claim


class Verdict(StrEnum):
    """The outcome of one check. It compares equal to its text."""

    PROVED = "proved"
    SUPPORTED = "supported"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"
    VACUOUS = "vacuous"
    INAPPLICABLE = "inapplicable"


@dataclass(frozen=True, repr=False)
class Result:
    """One claim on one instance. docs/formats.md describes each field."""

    claim: str
    instance: str
    verdict: Verdict
    _: KW_ONLY
    method: str
    trials: int = 0
    failures: int = 0
    seconds: float = 0.0
    values: Mapping[str, float] = field(default_factory=dict)
    witness: str | None = None
    replay: str | None = None
    detail: str = ""
    holds: bool = True
    origin: str = "instance"
    notes: Sequence[str] = ()
    assumptions: Mapping[str, bool | None] = field(default_factory=dict)
    evidence: Mapping[str, Any] = field(default_factory=dict)
    records: Mapping[str, Any] = field(default_factory=dict)
    category: str = "theorem"
    advisory: bool = False
    certificate: Mapping[str, Any] | None = None


def to_data(result: Result) -> dict[str, Any]:
    data = {item.name: getattr(result, item.name) for item in fields(result)}
    encoded = {key: codec.encode(dict(data[key])) for key in ("values", "evidence", "records")}
    del data["certificate"]  # it has a file of its own
    return data | encoded | {"verdict": str(result.verdict), "notes": list(result.notes)}


def from_data(data: Mapping[str, Any]) -> Result:
    known: dict[str, Any] = {
        item.name: codec.decode(data[item.name], lenient=True) for item in fields(Result) if item.name in data
    }
    known["verdict"] = Verdict(data["verdict"])
    return Result(**known)


def claim_status(results: Sequence[Result]) -> int:
    """The exit status that one claim's results call for."""
    verdicts = {result.verdict for result in results}
    if results[0].advisory:
        return 0
    if results[0].origin == "step":  # one that says nothing here takes nothing away
        return 1 if Verdict.REFUTED in verdicts else 3 if Verdict.INCONCLUSIVE in verdicts else 0
    # A search that finds nothing only reports the tightest instance; it need not settle that instance.
    checked = {result.verdict for result in results if result.origin in ("instance", "step")}
    if Verdict.REFUTED in verdicts:
        return 1 if results[0].holds else 0
    if Verdict.INCONCLUSIVE in checked or not checked & {Verdict.PROVED, Verdict.SUPPORTED}:
        return 3
    return 0 if results[0].holds else 1


@dataclass(frozen=True)
class Run:
    """How a run was made. What does not apply is None, and is left out of the JSON."""

    profile: str | None = None
    backend: str | None = None
    versions: Mapping[str, str] | None = None
    impl: Mapping[str, str] | None = None
    mistakes: Mapping[str, Mapping[str, Sequence[str]]] | None = None  # by role: `caught`, `differ`, `missed`
    stopped: str | None = None  # why it was cut short
    replay: str | None = None  # the witness that was checked again
    mutants: Sequence[Mapping[str, Any]] | None = None  # each with its name, kind, `tried` and `killed_by`
    survivors: Sequence[str] | None = None
    idle: Sequence[str] | None = None  # the claims that killed no mutant


@dataclass(frozen=True, repr=False)
class Results(Sequence[Result]):
    """The results of a run, in order. It prints as a table, in a terminal or a notebook.

    `steps` has the results of proof steps that were run on replaced code, or after a refutation.
    `complete` is False if the run was cut short.
    """

    _results: Sequence[Result]
    _: KW_ONLY
    seed: int = 0
    steps: Sequence[Result] = ()
    complete: bool = True
    _claims: Mapping[str, Claim] = field(default_factory=dict, compare=False)
    _run: Run = field(default_factory=Run)

    @property
    def status(self) -> int:
        """0: all as expected. 1: a refutation, or a known-false claim no longer refuted. 3: undecided."""
        statuses = {claim_status(results) for results in self._by_claim.values()}
        if self._run.replay:  # the one question is whether the stored fault is still there
            verdicts = {result.verdict for result in self}
            statuses = {1 if Verdict.REFUTED in verdicts else 3 if Verdict.INCONCLUSIVE in verdicts else 0}
        elif self._run.mutants:
            statuses = {int(bool(self._run.survivors or self._run.idle))}
        return 1 if 1 in statuses else 3 if 3 in statuses or not self.complete else 0

    @cached_property
    def _by_claim(self) -> dict[str, list[Result]]:
        """The results and the steps."""
        return by_claim([*self, *self.steps])

    def to_json(self) -> str:
        """The text that `--json` writes."""
        head = {"format": codec.FORMAT, "seed": self.seed, "status": self.status, "complete": self.complete}
        lists = {"results": list(map(to_data, self)), "steps": list(map(to_data, self.steps))}
        run = {key: value for key, value in vars(self._run).items() if value is not None}
        return codec.dumps(head | run | lists)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Results":
        """Open a file written by `--json` or `to_json`, of this or any earlier release."""
        kinds = {"seed": int, "complete": bool, "results": list, "steps": list}
        data = codec.read(Path(path), "results file", kinds)
        try:
            results, steps = ([from_data(item) for item in data[key]] for key in ("results", "steps"))
        except (KeyError, TypeError, ValueError) as error:
            raise codec.damaged(Path(path), "results file", describe(error)) from None
        run = Run(**{item.name: data.get(item.name) for item in fields(Run)})
        return cls(results, seed=data["seed"], steps=steps, complete=data["complete"], _run=run)

    if TYPE_CHECKING:  # `_views.display` adds this, and the ways to print

        def report(self, path: str | os.PathLike[str]) -> None: ...

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | Sequence[Result]:
        return self._results[index]

    def __len__(self) -> int:
        return len(self._results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self._results)


def by_claim(results: Sequence[Result]) -> dict[str, list[Result]]:
    grouped: dict[str, list[Result]] = {}
    for result in results:
        grouped.setdefault(result.claim, []).append(result)
    return grouped
