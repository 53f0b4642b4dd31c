"""The results on a grid of instances, as a table over its parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich import table as rich_table
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from rvtheory._base.text import numeral, printable
from rvtheory._model.claim import Claim
from rvtheory._model.grid import GridPoint
from rvtheory._model.result import Result, Results, by_claim
from rvtheory._views.wording import verdict_text

MOST_COLUMNS = 6


@dataclass(frozen=True)
class Grid:
    """One parameter runs across, if one has few enough values, and the others run down."""

    title: str
    down: list[str]  # the names of those parameters
    columns: list[str]  # the headings of the results
    rows: dict[tuple[str, ...], list[Result | None]]  # by the values of the parameters that run down

    @property
    def caption(self) -> str:
        return f"{self.title}{': ' * bool(self.title)}observed / allowed"


def grids(claim: Claim | None, results: Sequence[Result]) -> list[Grid]:
    """A table for each of the claim's grids that has several of these results."""
    points = {i.name: i for i in claim.instances if isinstance(i, GridPoint)} if claim else {}
    groups: dict[tuple[str, ...], list[tuple[GridPoint, Result]]] = {}
    for result in results:
        if result.origin == "instance" and (point := points.get(result.instance)):
            groups.setdefault((point.title, *point.place), []).append((point, result))
    return [_arranged(title, keys, found) for (title, *keys), found in groups.items() if len(found) > 1]


def _arranged(title: str, keys: list[str], found: list[tuple[GridPoint, Result]]) -> Grid:
    values = {key: list(dict.fromkeys(point.place[key] for point, _ in found)) for key in keys}
    across = next((key for key in reversed(keys) if len(keys) > 1 and len(values[key]) <= MOST_COLUMNS), None)
    down = [key for key in keys if key != across]
    columns = [f"{across} = {value}" for value in values[across]] if across else ["verdict"]
    rows: dict[tuple[str, ...], list[Result | None]] = {}
    for point, result in found:
        row = rows.setdefault(tuple(point.place[key] for key in down), [None] * len(columns))
        row[values[across].index(point.place[across]) if across else 0] = result
    return Grid(title, down, columns, rows)


def measured(result: Result) -> str:
    """What was observed, over what is allowed."""
    known = "estimate" in result.values and "allowed" in result.values
    return " / ".join(numeral(result.values[key]) for key in ("estimate", "allowed")) if known else ""


def show_grids(console: Console, results: Results, styles: dict[str, str]) -> None:
    for name, own in by_claim(results).items():
        for grid in grids(results._claims.get(name), own):
            console.print()
            console.print(Text.assemble((printable(name), "bold"), (printable(f"  {grid.caption}"), "dim")))
            console.print(_table(grid, styles))


def _table(grid: Grid, styles: dict[str, str]) -> Padding:
    """The table, with each verdict in its style."""

    def cell(result: Result | None) -> Text:
        if result is None:
            return Text()
        verdict = verdict_text(result)
        return Text.assemble((verdict, styles.get(verdict, "yellow")), " ", measured(result))

    table = rich_table.Table(box=None, header_style="dim", pad_edge=False)
    for heading in (*grid.down, *grid.columns):
        table.add_column(Text(printable(heading)), overflow="fold")
    for labels, row in grid.rows.items():
        table.add_row(*(Text(printable(label)) for label in labels), *map(cell, row))
    return Padding(table, (0, 0, 0, 2), expand=False)
