"""A derivation's outline, with each hypothesis marked by what this run found of it on the code."""

from collections.abc import Iterator, Mapping
from typing import Any

from rvtheory._model.result import Result, Results, Verdict
from rvtheory._views import wording


def outline(results: Results, result: Result) -> wording.Node | None:
    def node(data: Mapping[str, Any]) -> wording.Node:
        mark, detail = data["status"], ""
        if claim := data.get("claim"):
            check = wording.proof_tree(results, claim)
            marks = {None: "not checked in this run", Verdict.SUPPORTED.value: "checked on the code"}
            mark, detail = marks.get(check.verdict, check.verdict), f"by {claim} {check.detail}".strip()
        return wording.Node(data["text"], mark, detail, [node(child) for child in data.get("children", ())])

    return node(result.evidence["tree"]) if "tree" in result.evidence else None


def grounds(result: Result) -> Iterator[tuple[str, list[str]]]:
    """What a derivation rests on."""
    for key, label in (("hypotheses", "hypotheses"), ("rules", "trusted rules")):
        if key in result.evidence:
            yield label, list(result.evidence[key])


def told(result: Result, *, in_full: bool) -> list[str]:
    """Those grounds as text: one to a line, or else counted."""
    if in_full:
        return ["\n- ".join([f"{label}:", *items]) for label, items in grounds(result)]
    counts = " and ".join(f"{len(items)} {label}" for label, items in grounds(result))
    return [f"rests on {counts} (--verbose lists them)"] if counts else []


def coverage(results: Results) -> Iterator[str]:
    """For each derivation in the run: whether the replaced code met its premises."""
    for name, own in results._by_claim.items():
        claim = results._claims.get(name)
        if claim is None or claim.of is None or any(result.verdict != Verdict.PROVED for result in own):
            continue
        steps = wording.descendants(wording.proof_tree(results, name))
        found = [
            result
            for step in sorted(steps)
            if step in results._claims and results._claims[step].subjects.keys() & (results._run.impl or {})
            for result in results._by_claim.get(step, ())
        ]
        broken = [result for result in found if result.verdict == Verdict.REFUTED]
        met = {result.claim for result in found if result.verdict == Verdict.SUPPORTED}
        if broken and all(result.advisory for result in broken):
            yield f"{claim.of.name} is proved for the paper's procedure, from which this code differs."
        elif broken:
            broken.sort(key=lambda result: result.advisory)
            yield (
                f"{claim.of.name} is proved, but the proof does not cover this code: "
                f"{broken[0].claim} broke on {broken[0].instance}: {broken[0].detail}"
            )
        elif met:
            checks = ", ".join(sorted(met))
            yield f"{claim.of.name} is proved; this code met its premises on these runs ({checks})."
