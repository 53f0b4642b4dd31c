"""The mutant matrix. It is sparse, so it is shown as small blocks, a family of claims at a time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from rvtheory._model.result import Results
from rvtheory._views.html.markup import Html, fold, join, link, tag

Row = Mapping[str, Any]
MOST_COLUMNS = 12


def matrix(results: Results, present: Collection[str] = ()) -> Html:
    causes = {
        (note, r.claim): f"on {r.instance}: {r.detail or r.verdict}" for r in results for note in r.notes
    }
    families: dict[str, list[Row]] = {}
    for row in results._run.mutants or ():
        family = ".".join(row["tried"][0].split(".")[:2]) if row["tried"] else "tried on no claim"
        families.setdefault(family, []).append(row)
    parts = [tag("p.dim", "● killed by this claim; ○ tried on it, and missed. An empty cell was not tried.")]
    for family, rows in sorted(families.items(), key=lambda item: all(row["killed_by"] for row in item[1])):
        killed = sum(bool(row["killed_by"]) for row in rows)
        score = tag(
            f"span.badge.{'good' if killed == len(rows) else 'bad'}", f"{killed} of {len(rows)} killed"
        )
        deaths = (
            tag("li", tag("b", row["name"]), f": {claim} ", causes.get((f"mutant: {row['name']}", claim)))
            for row in rows
            for claim in row["killed_by"]
        )
        how = fold("How each was killed", tag("ul.dim", deaths)) if killed else None
        blocks = (_block(block, present) for block in _blocks(rows))
        parts.append(tag("section.card", tag("h3", family, " ", score), blocks, how))
    return join(parts)


def _columns(rows: Sequence[Row]) -> list[str]:
    return sorted({claim for row in rows for claim in row["tried"]})


def _blocks(rows: Sequence[Row]) -> Iterator[list[Row]]:
    block: list[Row] = []
    for row in sorted(rows, key=lambda row: row["tried"]):
        if block and len(_columns([*block, row])) > MOST_COLUMNS:
            yield block
            block = []
        block.append(row)
    yield block


def _block(rows: Sequence[Row], present: Collection[str]) -> Html:
    """Columns are numbered, and named beside the grid, so that no heading has to be read sideways."""
    columns = _columns(rows)

    def cell(row: Row, claim: str) -> Html:
        if claim in row["killed_by"]:
            return tag("td.good", "●", title=f"killed by {claim}")
        return tag("td.dim", "○", title=f"missed by {claim}") if claim in row["tried"] else tag("td")

    def line(row: Row) -> Html:
        kind = tag("span.dim", " (statement)") if row["kind"] == "statement" else None
        alive = None if row["killed_by"] else (" ", tag("span.badge.bad", "survived"))
        return tag("tr", tag("th", row["name"], kind, alive, scope="row"), (cell(row, c) for c in columns))

    head = tag("tr", tag("th", "mutant"), (tag("td", str(i), title=c) for i, c in enumerate(columns, 1)))
    grid = tag("table.matrix", tag("thead", head), tag("tbody", map(line, rows)))
    key = tag("ol", (tag("li", link(claim, present)) for claim in columns)) if columns else None
    return tag("div.block", tag("div.scroll", grid), key)
