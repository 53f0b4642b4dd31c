"""A run as a GitHub job summary. Every name goes in a code span, where nothing is markup, link or mention."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rvtheory._base.text import printable
from rvtheory._model.result import Results, Verdict, by_claim, claim_status
from rvtheory._views import conclusions, wording

MARKS = {0: "✅", 1: "❌", 3: "⚠️"}
# GitHub drops a summary of more than 1 MiB, so lists and lines are cut.
MOST_ROWS, MOST_WITNESSES, LONGEST = 400, 20, 300


def job_summary(results: Results) -> str:
    blocks = [f"## {MARKS[results.status]} rvtheory", wording.summary(results).removeprefix(": ")]
    if impl := results._run.impl:
        blocks.append("Subjects: " + ", ".join(_code(f"{role}={name}") for role, name in impl.items()))
    blocks.append("\n".join(f"- {_code(line)}" for line in conclusions.surprises(results)[:MOST_ROWS]))
    blocks += map(_code, conclusions.remarks(results))
    if results._run.mutants:
        blocks.append(_mutants(results))
    else:
        trees = wording.failed_proofs(results)[:MOST_WITNESSES]
        blocks += ["### Where the proof breaks"] * bool(trees) + ["\n".join(_tree(tree)) for tree in trees]
        blocks += [*_witnesses(results), _verdicts(results)]
    return "\n\n".join(filter(None, blocks)) + "\n\n"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    text = printable(text).replace("\n", " ")
    text = text if len(text) <= LONGEST else f"{text[:LONGEST]}..."
    ticks = _ticks(text, 1)
    pad = " " if len(ticks) > 1 or not text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _table(title: str, head: Sequence[str], rows: Sequence[Iterable[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows[:MOST_ROWS]]
    table = "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)
    more = f"\n\n{len(rows) - MOST_ROWS} more are left out." if len(rows) > MOST_ROWS else ""
    opened = " open" if len(rows) <= 15 else ""
    return f"<details{opened}><summary>{title}</summary>\n\n{table}{more}\n\n</details>" if rows else ""


def _verdicts(results: Results) -> str:
    rows = []
    for name, own in sorted(by_claim(results).items(), key=lambda item: claim_status(item[1]) == 0):
        tally = ", ".join(f"{n} {verdict}" for verdict, n in Counter(map(wording.verdict_text, own)).items())
        closest = wording.closest_result(own)
        rows.append((_code(name), tally, _code(closest.instance), *wording.cells(closest)[3:]))
    return _table("Verdicts", ("claim", "verdicts", "closest instance", *wording.HEADINGS[3:]), rows)


def _mutants(results: Results) -> str:
    rows = [
        (
            _code(row["name"]),
            ", ".join(map(_code, row["killed_by"])) or "**survived**",
            ", ".join(_code(name) for name in row["tried"] if name not in row["killed_by"]),
        )
        for row in sorted(results._run.mutants or (), key=lambda row: bool(row["killed_by"]))
    ]
    return _table("Mutants", ("mutant", "killed by", "missed by"), rows)


def _tree(node: wording.Node, depth: int = 0) -> Iterator[str]:
    verdict = "**refuted**" if node.verdict == Verdict.REFUTED else node.verdict or "not run"
    yield f"{'  ' * depth}- {_code(node.name)} {verdict}"
    for child in node.children:
        yield from _tree(child, depth + 1)


def _witnesses(results: Results) -> Iterator[str]:
    refuted = [result for result in results if result.holds and result.verdict == Verdict.REFUTED]
    if refuted:
        yield "### Witnesses"
    for result in refuted[:MOST_WITNESSES]:
        lines = [f"- {_code(line)}" for line in wording.remarks(result)]
        yield "\n".join([f"{_code(result.claim)} on {_code(result.instance)}", *lines])
        if result.replay:
            fence = _ticks(result.replay, 3)
            yield f"{fence}sh\n{printable(result.replay)}\n{fence}"
    if len(refuted) > MOST_WITNESSES:
        yield f"{len(refuted) - MOST_WITNESSES} more are left out; `--report` shows them all."
