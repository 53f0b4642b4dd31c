"""The report's verdict tables and proof trees, which notebooks show too."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from rvtheory._base.text import numeral
from rvtheory._model.result import Result, Verdict
from rvtheory._views import wording
from rvtheory._views.html.markup import Content, Html, link, tag

TONES = {"proved": "good", "supported": "good", "refuted": "bad", "refuted (known)": "known"}
TONES |= {"inconclusive": "open", "differs": "open", "checked on the code": "good", "trusted": "known"}
STATUS_TONES = {0: "good", 1: "bad", 3: "open"}


def badge(verdict: str, count: int | None = None) -> Html:
    return tag(f"span.badge.{TONES.get(verdict, 'idle')}", f"{count:,} {verdict}" if count else verdict)


def badges(results: Sequence[Result]) -> list[Content]:
    counts = Counter(map(wording.verdict_text, results))
    return [(badge(verdict, count if len(results) > 1 else None), " ") for verdict, count in counts.items()]


def verdicts(results: Sequence[Result], *, constant: Any = None, witnesses: bool = True) -> Html:
    """A row for each of one claim's results. Without `witnesses`, refutations are told of elsewhere."""
    rows = []
    for result in results:
        cells = dict(zip(wording.HEADINGS, wording.cells(result), strict=True))
        row: dict[str, Content] = {"instance": result.instance, **cells}
        row |= {"verdict": badge(cells["verdict"]), "bound used": _slack(result)}
        if constant:
            row[f"smallest {constant}"] = wording.fitted(result)
        lines: list[Content] = []
        if witnesses or result.verdict != Verdict.REFUTED:
            lines = [tag("div", line) for line in wording.remarks(result)]
            lines += [tag("pre.command", result.replay)] if result.replay else []
        rows.append((row, lines))
    return _table(rows)


def overview(claims: dict[str, list[Result]]) -> Html:
    """A row for each claim, with the numbers of its most closest_result result."""
    rows: list[tuple[dict[str, Content], list[Content]]] = []
    for name, own in claims.items():
        result = wording.closest_result(own)
        cells = dict(zip(wording.HEADINGS, wording.cells(result), strict=True))
        measured = "estimate" in result.values or (result.verdict == Verdict.REFUTED and len(own) > 1)
        row: dict[str, Content] = {"claim": link(name, claims), "category": result.category}
        row["verdict"] = badges(own)
        row["closest instance"] = result.instance if measured else ""
        rows.append(
            (row | {key: cells[key] for key in wording.HEADINGS[3:5]} | {"bound used": _slack(result)}, [])
        )
    return _table(rows)


def _table(rows: Sequence[tuple[dict[str, Content], list[Content]]]) -> Html:
    """Rows with their remarks beneath. Empty columns are left out; on a phone each cell shows its label."""
    first, *others = [key for key in rows[0][0] if key == "instance" or any(row[key] for row, _ in rows)]

    def kind(key: str) -> str:
        words = {"verdict": "verdict", "method": "method", "category": "method", "closest instance": "name"}
        return words.get(key, "number")

    head = tag("tr", tag("th", first), (tag(f"th.{kind(key)}", key) for key in others))
    bodies = (
        tag(
            "tbody",
            tag(
                "tr",
                tag("th", row[first], scope="row"),
                (tag(f"td.{kind(key)}", row[key], data_label=key.split(" [")[0]) for key in others),
            ),
            tag("tr.remarks", tag("td", lines, colspan=len(others) + 1)) if lines else None,
        )
        for row, lines in rows
    )
    return tag("div.scroll", tag("table.verdicts", tag("thead", head), bodies))


def _slack(result: Result) -> Content:
    if (slack := result.values.get("slack")) is None:
        return ""
    width = f"width:{100 * min(max(slack, 0), 1):.0f}%"
    bar = tag("i.bad" if result.verdict == Verdict.REFUTED else "i", style=width)
    return numeral(slack), tag("span.meter", bar)


def tree(node: wording.Node, present: Collection[str] = ()) -> Html:
    def item(node: wording.Node) -> Html:
        line = tag("div", link(node.name, present), " ", badge(node.verdict or "not run"))
        detail = tag("div.dim", node.detail) if node.detail else None
        return tag("li", line, detail, tag("ul", map(item, node.children)) if node.children else None)

    return tag("ul.tree", item(node))
