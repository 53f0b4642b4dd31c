"""From delimited text to cells."""

import csv
import itertools
import re
import statistics
from collections.abc import Iterator
from contextlib import contextmanager

from rvtheory._base.errors import UsageError
from rvtheory._tables import layout
from rvtheory._tables.cells import Cells, column_name, counted, join, listed, tidy
from rvtheory._tables.layout import Layout, Row, width
from rvtheory._tables.numbers import is_missing, is_number
from rvtheory._tables.source import check_size

DELIMITERS = ",;\t| "
_BLOCK = 100_000  # cells held as separate strings at one time


@contextmanager
def _cells_of_any_size() -> Iterator[None]:
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)


@_cells_of_any_size()
def read_delimited(
    data: bytes, target: str, header: bool | None, notes: list[str], delimiters: str = DELIMITERS
) -> Cells:
    if header is False:
        found = layout.without_header(data, delimiters)
    else:
        found = layout.with_header(data, delimiters, target)
    if found is None:
        raise UsageError("it has no rows that can be read; it needs rows of numbers")
    names = _numbered(found) if header is False else _names(found, header, notes)
    if len(names) < 2:
        raise UsageError(
            f"row {found.first.line} has one column, {found.first.text.strip()[:60]!r}; "
            "separate columns by commas, semicolons or tabs"
        )
    _skip_titles(found, len(names), notes)
    if header is not False and _has_row_names(found, len(names)):
        names = ["", *names]
    check_size(data.count(b"\n"), len(names))

    cells = Cells(names, [], [], found.delimiter, has_header=header is not False)
    start = found.first.line + cells.has_header
    body = _fitted((row for row in layout.rows(data, found.delimiter) if row.line >= start), cells, notes)
    blocks = []
    while block := list(itertools.islice(body, max(_BLOCK // len(names), 100))):
        blocks.append([join(column) for column in zip(*block, strict=True)])
    cells.columns = ["".join(parts) for parts in zip(*blocks, strict=True)]
    return cells


def _numbered(found: Layout) -> list[str]:
    rows = [found.first, *found.sample]
    usual = statistics.mode(len(row.cells) for row in rows)
    return [str(j + 1) for j in range(max(width(row.cells) for row in rows if len(row.cells) == usual))]


def _names(found: Layout, header: bool | None, notes: list[str]) -> list[str]:
    line, cells, _ = found.first
    names = [column_name(cell) for cell in cells]
    names = names[: width(names)]
    if not header and len(names) > 1 and any(map(is_number, names)):
        if layout.looks_like_data(cells, found.sample):
            raise UsageError(
                f"row {line} ({listed(names, 4)}) looks like data, not a header; give --no-header, which "
                f"names the columns 1 to {len(names)}, or --header if these are their names"
            )
        if 2 * sum(map(is_number, names)) >= len(names):
            notes.append(f"took row {line} ({listed(names, 4)}) as the header; --no-header reads it as data")
    return names


def _skip_titles(found: Layout, columns: int, notes: list[str]) -> None:
    for line, cells, _ in found.titles:
        if width(cells) == columns and all(map(is_number, cells[:columns])):
            raise UsageError(
                f"row {line} holds numbers above the header in row {found.first.line}; move or delete it, "
                "or give --no-header if there is none"
            )
    if found.titles:
        line, cells, _ = found.titles[0]
        text = tidy(found.delimiter.join(cells[: width(cells)]))[:60]
        more = f" and {len(found.titles) - 1} more" * (len(found.titles) > 1)
        notes.append(f"skipped row {line} ({text!r}){more} above the table")


def _has_row_names(found: Layout, columns: int) -> bool:
    """R writes no header cell over its row names. They are distinct, and are text or rising integers."""
    rows = [row for row in found.sample if any(map(is_number, row.cells))]
    labels = [row.cells[0].strip() for row in rows]
    counts = [int(label) for label in labels if label.isdecimal() and len(label) < 20]
    if not (
        all(width(row.cells) == columns + 1 for row in rows[:20])
        and len(set(labels)) == len(labels) > 1
        and (not any(map(is_number, labels)) or (len(counts) == len(labels) and counts == sorted(counts)))
    ):
        return False
    if found.delimiter == "," and all(map(_may_hold_a_decimal_comma, rows)):
        raise UsageError(
            f"row {rows[0].line} is ambiguous: it has one cell more than the header, which may be a row name "
            "or half of a number with a decimal comma; name the first column, or quote such numbers"
        )
    return True


def _may_hold_a_decimal_comma(row: Row) -> bool:
    halves = re.search(r"(?:^|,) *[-+−]?\d+,\d+(?:[eE][-+]?\d+)? *(?:,|$)", row.text)
    has_point = any("." in cell and is_number(cell) for cell in row.cells)
    return bool(halves) and not has_point and not re.match(r' *"\d+"', row.text)


def _fitted(body: Iterator[Row], table: Cells, notes: list[str]) -> Iterator[list[str]]:
    """Each row of data at the header's length. Its line, and any other length, is recorded in `table`."""
    columns, respaced = len(table.names), 0
    comments: list[int] = []
    several: list[int] = []
    for row in _without_remarks(body, columns, comments):
        cells = row.cells
        if '"' in row.text and any("\n" in c and c.count(table.delimiter) >= columns - 1 for c in cells):
            several.append(row.line)
        if len(cells) < columns or (len(cells) > columns and width(cells) > columns):
            if table.delimiter == "\t" and len(spaced := _split_at_spaces(row)) == columns:
                cells, respaced = spaced, respaced + 1
            elif len(cells) < columns:
                table.short[row.line] = len(cells)
            else:
                table.long[row.line] = width(cells)
        table.lines.append(row.line)
        yield cells if len(cells) == columns else (cells + [""] * columns)[:columns]
    if respaced:
        notes.append(f"split {counted(respaced, 'row')} at each run of spaces and tabs")
    if several:  # two ditto marks, one under the other, look just like that
        notes.append(f"a quoted cell runs on over the next line in row {listed(several, 5)}")
    if comments:
        notes.append(
            f"left out {counted(len(comments), 'row')} of comment (row {listed(sorted(comments), 5)})"
        )


def _split_at_spaces(row: Row) -> list[str]:
    return next(csv.reader([row.text.replace("\t", " ").strip()], delimiter=" ", skipinitialspace=True), [])


def _without_remarks(body: Iterator[Row], columns: int, comments: list[int]) -> Iterator[Row]:
    """Leaves out comments, and the lines of prose that close a table. Their lines go to `comments`."""
    prose: list[Row] = []
    for row in body:
        if "#" in row.cells[0] and layout.is_comment(row, columns):
            comments.append(row.line)
        elif _is_prose(row, columns):
            prose.append(row)
        else:
            yield from prose
            prose.clear()
            yield row
    comments.extend(row.line for row in prose)


def _is_prose(row: Row, columns: int) -> bool:
    if len(row.cells) == columns and any(row.cells[1:]):
        return False
    words = row.text.split()
    has_numbers = any(map(is_number, row.cells)) or 2 * sum(map(is_number, words)) >= len(words)
    return not (has_numbers or is_missing(row.cells[0]))
