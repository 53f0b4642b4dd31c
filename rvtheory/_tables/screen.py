"""Finds every cell that is not a number, and what would have to be left out to get past it."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

from rvtheory._tables.cells import END, Cells, counted, listed, split
from rvtheory._tables.numbers import PLAIN_NUMBER, TRUTH, Cell, is_missing, is_number

_PLAIN_CELL, _PLAIN_COLUMN = re.compile(PLAIN_NUMBER), re.compile(f"(?:{PLAIN_NUMBER}{END})*+")


@dataclass
class Column:
    """The rows of one column that hold no number."""

    place: int
    name: str
    missing: list[int] = field(default_factory=list)
    wrong: list[int] = field(default_factory=list)
    example: Cell | None = None  # the first that is wrong
    is_text: bool = False  # so many are wrong that they are no slips
    is_boolean: bool = False


def _inspect(table: Cells, place: int, rows: list[int]) -> Column:
    column = Column(place, table.names[place])
    if _PLAIN_COLUMN.fullmatch(table.columns[place]):
        return column
    cells = split(table.columns[place])
    odd = {
        cell for cell in {cells[row] for row in rows} if not (_PLAIN_CELL.fullmatch(cell) or is_number(cell))
    }
    missing = set(filter(is_missing, odd))
    wrong = odd - missing
    column.missing = [row for row in rows if cells[row] in missing]
    column.wrong = [row for row in rows if cells[row] in wrong]
    present, count = len(rows) - len(column.missing), len(column.wrong)
    if count and count == present and all(cell.strip().lower() in TRUTH for cell in wrong):
        column.is_boolean, column.wrong = True, []
    elif count:
        column.example = Cell(table.lines[column.wrong[0]], column.name, cells[column.wrong[0]])
        column.is_text = 2 * count > present or (count >= 5 and 10 * count > present)
    return column


def _quoted(name: str) -> str:
    """As an item of a flag's list, which is read as a row of CSV."""
    return '"' + name.replace('"', '""') + '"' if "," in name or '"' in name else name


def _slip(column: Column) -> str:
    more = f" (nor are {len(column.wrong) - 1:,} more)" * (len(column.wrong) > 1)
    return f"{column.example}: {column.example and column.example.shown} is not a finite number{more}"


@dataclass
class Screening:
    """What is left of a table once all that is not a number is left out, with or without leave to do so."""

    table: Cells
    rows: list[int]
    columns: list[Column]  # the target first
    problems: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # that would give the leave
    notes: list[str] = field(default_factory=list)

    def _leave_out(self, rows: Iterable[int] = (), columns: Iterable[Column] = ()) -> None:
        gone, places = set(rows), {column.place for column in columns}
        self.rows = [row for row in self.rows if row not in gone]
        self.columns = [column for column in self.columns if column.place not in places]

    def text_columns(self, allowed: bool) -> None:
        target, text = self.columns[0], [column for column in self.columns[1:] if column.is_text]
        if target.is_text and target.example:
            self.problems.append(
                f"{target.example}: the target holds text such as {target.example.shown}; write it as numbers"
            )
        if text and allowed:
            self.notes.append(f"left out {counted(len(text), 'text column')}: {listed(c.name for c in text)}")
        elif text:
            shown = listed(
                f"{c.name!r} ({c.example.shown} in row {c.example.row})" for c in text if c.example
            )
            self.problems.append(f"text in {counted(len(text), 'column')}: {shown}")
            self.flags.append("--drop-text")
        self._leave_out(columns=text)

    def bad_columns(self, incomplete_allowed: bool) -> None:
        """Those with a slip in them, and those so empty that dropping their rows is not the natural cure."""
        rows, features = len(self.rows), self.columns[1:]
        slips = [column for column in self.columns if column.wrong and not column.is_text]
        most_gaps = rows - 1 if incomplete_allowed else rows / 2
        empty = [column for column in features if len(column.missing) > most_gaps]
        if slips:
            self.problems.append(f"{listed(map(_slip, slips), separator='; ')}; correct such cells")
        if empty:
            shown = listed(f"{column.name!r} ({len(column.missing):,} of {rows:,} rows)" for column in empty)
            self.problems.append(f"most values are missing in {shown}")
        places = {column.place for column in slips + empty}
        if bad := [column for column in features if column.place in places]:
            self.flags.append(f"--drop={shlex.quote(','.join(_quoted(column.name) for column in bad))}")
        self._leave_out(columns=bad)

    def incomplete_rows(self, allowed: bool) -> None:
        lines, short = self.table.lines, self.table.short
        cut = [row for row in self.rows if lines[row] in short]
        gaps = {
            c.name: found for c in self.columns if (found := [r for r in c.missing if lines[r] not in short])
        }
        incomplete = sorted({*cut, *(row for found in gaps.values() for row in found)})
        share = f"{len(incomplete):,} of {len(self.rows):,} rows"
        self._leave_out(rows=incomplete)
        if not incomplete:
            return
        if allowed and self.rows:
            self.notes.append(
                f"left out {share} as incomplete: row {listed((lines[r] for r in incomplete), 5)}"
            )
            return
        if cut:
            first, more = lines[cut[0]], f" (and {len(cut) - 1:,} more are short)" * (len(cut) > 1)
            self.problems.append(f"row {first} has {short[first]} of the {len(self.table.names)} cells{more}")
        if gaps:
            shown = listed(
                f"{name!r} ({len(found):,}, first in row {lines[found[0]]})" for name, found in gaps.items()
            )
            self.problems.append(f"missing values in {shown}")
        if self.rows:
            self.problems[-1] += f", so {share} are incomplete"
            self.flags.append("--drop-incomplete")
        else:
            self.problems.append("no row is complete; fill them in, or leave out columns with --drop")


def screen(table: Cells, chosen: list[int], count: int, drop_text: bool, drop_incomplete: bool) -> Screening:
    """Screen the chosen columns of the first `count` rows."""
    rows = [row for row in range(count) if table.lines[row] not in table.long]
    found = Screening(table, rows, [_inspect(table, place, rows) for place in chosen])
    if long := [line for line in table.lines[:count] if line in table.long]:
        more = f" (and {len(long) - 1:,} more are long)" * (len(long) > 1)
        quote = f", and quote any cell that holds {table.delimiter!r}" * bool(table.delimiter)
        found.problems.append(
            f"row {long[0]} has {table.long[long[0]]} cells where {len(table.names)} are expected{more}; "
            f"name every column{quote}"
        )
    if rows:
        found.text_columns(drop_text)
        found.bad_columns(drop_incomplete)
        found.incomplete_rows(drop_incomplete)
    return found
