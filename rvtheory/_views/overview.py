"""A long run in brief: the papers' theorems first, and a line for each family that ended as expected."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rvtheory._model.claim import CATEGORIES
from rvtheory._model.result import Result, Results, Verdict, by_claim, claim_status
from rvtheory._views import wording

MOST_LINES = 50
MOST_STEPS = 12  # a proof with no more shows them all


@dataclass(frozen=True)
class Family:
    name: str
    category: str
    tally: str
    share_used: float | None  # by the tightest of its head's instances


def family_of(claim: str, depth: int = 2) -> str:
    return ".".join(claim.split(".")[:depth])


def in_reading_order(results: Results) -> dict[str, list[Result]]:
    """By claim, a family at a time: theorems before the rest, and those with the deepest proofs first."""
    grouped = by_claim(results)
    ranks: dict[str, tuple[int, int]] = {}
    for name, own in grouped.items():
        steps = len(wording.descendants(wording.proof_tree(results, name))) if name == family_of(name) else 0
        rank = (CATEGORIES.index(own[0].category), -steps)
        ranks[family_of(name)] = min(ranks.get(family_of(name), rank), rank)
    return dict(sorted(grouped.items(), key=lambda item: ranks[family_of(item[0])]))


def fold(results: Results) -> tuple[list[Family], list[Result]]:
    """The families of the claims that passed, and the results that still need their own rows."""
    families: dict[str, list[Result]] = {}
    rows: list[Result] = []
    for name, own in in_reading_order(results).items():
        if claim_status(own) or any(map(_differs, own)):
            rows += own
        else:
            rows += filter(_tells_of_a_search, own)
            families.setdefault(family_of(name), []).extend(own)
    if len(families) > MOST_LINES:  # then only the theorems keep a line each
        merged: dict[str, list[Result]] = {}
        for name, own in families.items():
            category = _category(own)
            key = name if category == "theorem" else f"{family_of(name, 1)}: the {category}s"
            merged.setdefault(key, []).extend(own)
        families = merged
    return [_family(name, own) for name, own in families.items()], rows


def path_to_faults(tree: wording.Node) -> wording.Node:
    """A long proof, cut down to the steps at fault and the theorems that held. The rows give the details."""

    def at_fault(node: wording.Node) -> bool:
        return node.verdict in ("refuted", "differs", "inconclusive") or any(map(at_fault, node.children))

    def pruned(node: wording.Node) -> wording.Node:
        kept = [pruned(child) for child in node.children if at_fault(child)]
        counts = Counter(child.verdict or "not run" for child in node.children if not at_fault(child))
        others = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
        return wording.Node(node.name, node.verdict, f"steps not at fault: {others}" * bool(counts), kept)

    def theorems(node: wording.Node) -> Iterator[tuple[str, str | None]]:
        if node.children and node.name == family_of(node.name) and not at_fault(node):
            yield node.name, node.verdict
        for child in node.children:
            yield from theorems(child)

    if len(wording.descendants(tree)) <= MOST_STEPS:
        return tree
    held = [wording.Node(name, verdict, "", []) for name, verdict in dict(theorems(tree)).items()]
    return replace(top := pruned(tree), children=[*top.children, *held])


def _differs(result: Result) -> bool:
    return result.advisory and result.verdict == Verdict.REFUTED


def _tells_of_a_search(result: Result) -> bool:
    return result.origin == "search" or any(note.startswith("not searched:") for note in result.notes)


def _category(results: Sequence[Result]) -> str:
    return min((result.category for result in results), key=CATEGORIES.index)


def _family(name: str, results: Sequence[Result]) -> Family:
    counts = Counter(map(wording.verdict_text, results))
    tally = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    head = [r for r in results if r.claim == name and r.verdict == Verdict.SUPPORTED and "slack" in r.values]
    return Family(name, _category(results), tally, max((r.values["slack"] for r in head), default=None))
