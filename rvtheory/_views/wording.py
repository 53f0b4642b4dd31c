"""Results as plain text, shared by the terminal, the report and the pytest plugin."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base.text import numeral, printable
from rvtheory._kinds.kind import kind_of
from rvtheory._model.claim import Claim
from rvtheory._model.names import VALUE
from rvtheory._model.result import Result, Results, Verdict, by_claim, claim_status

HEADINGS = ("verdict", "method", "trials", "observed [interval]", "allowed", "bound used")
MEANINGS = {0: "all as expected", 1: "not as expected", 3: "undecided"}
LONGEST = 400  # characters of an input
_WORST_FIRST = ("refuted", "inconclusive", "supported", "proved", "vacuous", "inapplicable")


def statements(claim: Claim) -> dict[str, Any]:
    """What is checked. A lone returned number goes by what it measures, or by its function's name."""
    claim = claim.of or claim
    if claim.bound is not None and str(claim.quantity) == VALUE:
        own = getattr(claim.function, "__name__", "")
        name = claim.measures or (own if own.isidentifier() else "quantity")
        claim = claim.restate(name=claim.name, quantity=sp.Symbol(name))
    return kind_of(claim).statements(claim)


def verdict_text(result: Result) -> str:
    if result.advisory and result.verdict == Verdict.REFUTED:
        return "differs"
    expected = not result.holds and result.verdict == Verdict.REFUTED
    return f"{result.verdict} (known)" if expected else str(result.verdict)


def closest_result(results: Sequence[Result]) -> Result:
    """The result that says most about a claim: the worst verdict, and of those the tightest."""
    return min(results, key=lambda r: (_WORST_FIRST.index(r.verdict), -r.values.get("slack", -math.inf)))


def cells(result: Result) -> tuple[str, ...]:
    """One result under HEADINGS."""
    values = result.values
    observed = numeral(values.get("estimate"))
    low, high = values.get("lower", -math.inf), values.get("upper", math.inf)
    if ("lower" in values or "upper" in values) and high - low > 1e-4 * abs(values.get("allowed", high)):
        observed += f" [{numeral(low, 2)}, {numeral(high, 2)}]"
    trials = f"{result.trials:,}" if result.trials else ""
    return (
        verdict_text(result),
        result.method,
        trials,
        observed,
        numeral(values.get("allowed")),
        numeral(values.get("slack")),
    )


def show(value: Any) -> str:
    """An input, short enough to check on paper: a long array with few values is given by counts."""
    if isinstance(value, np.ndarray):
        if value.ndim == 1 and len(value) > 12 and value.dtype != object:
            runs = [f"{len(list(run))} × {item!r}" for item, run in itertools.groupby(value.tolist())]
            if len(runs) <= 8:
                return ", then ".join(runs)
        size = f"{' × '.join(map(str, value.shape))} values"
        if value.size > 5000:
            return size
        text = f"{size}: " * (value.size > 12) + str(value.tolist())
        return text if len(text) <= LONGEST else _cut(text, 60)  # a part of a sample shows only its form
    if isinstance(value, Mapping):
        return ", ".join(
            show(item) if isinstance(item, Mapping) else f"{key} = {show(item)}"
            for key, item in value.items()
        )
    if isinstance(value, list | tuple):
        return _cut(f"({', '.join(map(show, value))})")
    return _cut(str(value))


def _cut(text: str, longest: int = LONGEST) -> str:
    return text if len(text) <= longest else f"{text[:longest]}... (whole in the witness)"


def remarks(result: Result) -> list[str]:
    """What a reader needs beside the row: why, on which input, and how to see it again."""
    lines = [result.detail] if result.detail and result.verdict != Verdict.PROVED else []
    lines += result.notes
    if result.origin == "search":
        lines.append(f"searched for {result.seconds:.3g} s")
    if result.holds:
        labels = {"law": "law", "sample": "a failing sample", "draws": "drawn from rng"}
        labels |= {"example": "on", "call": "on"}
        lines += [
            f"{label}: {show(result.evidence[key])}"
            for key, label in labels.items()
            if key in result.evidence
        ]
    return [printable(line) for line in lines]


def fitted(result: Result) -> str:
    """The smallest constant, where the result has one."""
    estimate, low, high = (result.values.get(f"smallest_constant{end}") for end in ("", "_lower", "_upper"))
    if not estimate:  # at 0, the rest of the bound is enough
        return ""
    limits = f" [{numeral(low or 0)}, {numeral(math.inf if high is None else high)}]"
    return numeral(estimate) + limits * (low != high)


def summary(results: Results) -> str:
    counts = Counter(map(verdict_text, results))
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    if broken := sum(claim_status(own) == 1 for own in by_claim(results.steps).values()):
        tally += f", and {broken} step{'s' * (broken > 1)} of the proof refuted"
    if rows := results._run.mutants:
        tally = f"{sum(bool(row['killed_by']) for row in rows)} of {len(rows)} mutants killed"
    meaning = MEANINGS[results.status]
    if results._run.replay:
        meaning = {0: "the fault is gone", 1: "the fault is still there", 3: "undecided"}[results.status]
    return f"{tally}: {meaning} (seed {results.seed}{'' if results.complete else '; incomplete'})"


@dataclass(frozen=True)
class Node:
    """A claim in a proof, with its worst verdict (None: not run) and the claims that it rests on."""

    name: str
    verdict: str | None
    detail: str
    children: Sequence["Node"]


def proof_tree(results: Results, name: str, above: tuple[str, ...] = ()) -> Node:
    own = results._by_claim.get(name, [])
    worst = min(own, key=lambda result: _WORST_FIRST.index(result.verdict), default=None)
    claims = results._claims
    steps = (
        [step if isinstance(step, str) else step.name for step in claims[name].steps]
        if name in claims
        else []
    )
    names = []
    for step in steps:
        family = [id_ for id_, claim in claims.items() if claim.holds and f"{id_}.".startswith(f"{step}.")]
        names += [id_ for id_ in family or [step] if id_ not in (*above, name)]
    children = [proof_tree(results, child, (*above, name)) for child in dict.fromkeys(names)]
    nested = {below for child in children for below in descendants(child)}
    detail = f"on {worst.instance}: {worst.detail}" if worst and worst.verdict == Verdict.REFUTED else ""
    return Node(
        name, verdict_text(worst) if worst else None, detail, [c for c in children if c.name not in nested]
    )


def descendants(node: Node) -> set[str]:
    return {name for child in node.children for name in (child.name, *descendants(child))}


def failed_proofs(results: Results) -> list[Node]:
    """The trees of the refuted claims that have steps, but none that another already shows."""
    refuted = (r for r in results if r.holds and r.verdict == Verdict.REFUTED and not r.advisory)
    names = dict.fromkeys(r.claim for r in refuted if r.origin != "mutant")
    trees = [tree for name in names if (tree := proof_tree(results, name)).children]
    tops = [tree for tree in trees if not any(tree.name in descendants(other) for other in trees)]
    return [tree for i, tree in enumerate(tops) if all(tree.children != other.children for other in tops[:i])]
