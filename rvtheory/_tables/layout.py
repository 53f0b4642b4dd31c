"""The shape of delimited text: its rows, its delimiter and where its header is."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rvtheory._base.errors import UsageError
from rvtheory._tables.cells import key
from rvtheory._tables.numbers import is_missing, is_number

_HEAD = 200  # the header is looked for in this many rows


class Row(NamedTuple):
    line: int
    cells: list[str]
    text: str  # its last line, as it stands in the file


class Layout(NamedTuple):
    delimiter: str
    titles: list[Row]
    first: Row  # the header, or without one the first row of data
    sample: list[Row]  # the rows that follow


def rows(data: bytes, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank. The delimiter " " stands for any run of spaces and tabs."""
    text, line = "", 1

    def lines() -> Iterator[str]:
        nonlocal text
        for text in io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="replace"):
            yield text.replace("\t", " ").strip() if delimiter == " " else text

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if reader.line_num > line and _swallows(cells, delimiter):
                raise csv.Error
            if any(map(str.strip, cells)):
                yield Row(line, cells, text)
            line = reader.line_num + 1
    except csv.Error:
        raise UsageError(f"row {line} has a quote that is never closed; mend that row") from None


def _swallows(cells: list[str], delimiter: str) -> bool:
    """Whether a quoted cell holds what looks like a whole row, as happens after a stray quote."""
    inner = (line.split(delimiter) for cell in cells for line in cell.split("\n")[1:])
    return any(len(parts) >= max(len(cells), 2) and any(map(is_number, parts)) for parts in inner)


def width(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return max((j + 1 for j, cell in enumerate(cells) if cell.strip()), default=0)


def is_comment(row: Row, columns: int) -> bool:
    """Whether a row starts with a # that does not belong to a cell, as those of #7 and #N/A do."""
    first = row.cells[0].lstrip()
    if not first.startswith("#") or is_missing(first) or not row.text.lstrip().startswith("#"):
        return False
    whole = width(row.cells) <= columns <= len(row.cells) and any(map(is_number, row.cells[1:]))
    return first[1:2] in ("", " ") or not whole


def looks_like_data(cells: list[str], below: list[Row]) -> bool:
    """Whether a row has a number, and no word, over each column of numbers."""
    numbers, recurs = [], False
    rest = [row.cells for row in below[:20] if len(row.cells) >= width(cells)]
    for cell, *column in zip(cells, *rest, strict=False):
        if is_missing(cell):
            continue
        numeric = 2 * sum(map(is_number, column)) > sum(not is_missing(other) for other in column)
        if is_number(cell):
            numbers.append(cell)
        elif numeric:
            return False
        else:
            recurs |= cell in column
    return bool(numbers) and (recurs or not _are_labels(numbers))


def _are_labels(cells: list[str]) -> bool:
    """Numbers that people use as names: 0, 1, 2; 400, 450, 500; or years."""
    try:
        values = [float(cell) for cell in cells]
    except ValueError:
        return False
    steps = {round(after - before, 9) for before, after in itertools.pairwise(values)}
    years = all(value in range(1800, 2200) for value in values) and len(set(values)) == len(values)
    return years or steps == {1} or (len(steps) == 1 and len(values) > 2 and steps != {0})


def _heads(data: bytes, delimiters: str) -> Iterator[tuple[str, list[Row]]]:
    """The first rows under each delimiter that the file may have."""
    stated = re.match(rb'"?sep=([\t -~])"?[,;\t ]*\n', data, re.IGNORECASE)
    for delimiter in stated[1].decode() if stated else delimiters:
        head: list[Row] = []
        with contextlib.suppress(UsageError):  # raised again when the rows are read, if this is the delimiter
            head.extend(itertools.islice(rows(data[: 2**22], delimiter), bool(stated), _HEAD))
        yield delimiter, head


def with_header(data: bytes, delimiters: str, target: str) -> Layout | None:
    """Of all delimiters and early rows, the pair that looks most like a header with the target in it."""
    options = []
    heads = dict(_heads(data, delimiters))
    for delimiter, head in heads.items():
        for j, row in enumerate(head):
            cells = row.cells[1:] if delimiter == " " and row.cells[0] == "#" else row.cells
            sample = [other for other in head[j + 1 :] if not is_comment(other, len(cells))]
            below = sample[0].cells if sample else []
            size, numbers = sum(bool(cell.strip()) for cell in cells), sum(map(is_number, cells))
            aligned = width(below) - width(cells) in (0, 1) or len(below) == len(cells)
            fits = size > 1 and aligned and any(map(is_number, below))
            if (
                delimiter == " "
                and len(heads) > 1
                and (not fits or any(c.endswith((",", ";")) for c in cells))
            ):
                continue
            is_data = fits and numbers > 0 and looks_like_data(cells, sample)
            named = size > 1 and key(target) in map(key, cells) and not (j and is_data)
            if named or is_data or numbers < size / 2 or not j:
                score = named and (numbers < size or not j), fits, delimiter != " ", not is_data, size
                options.append((score, Layout(delimiter, head[:j], row._replace(cells=cells), sample)))
            if numbers == size > 2 and j and not named:  # the data have begun
                break
    return max(options, key=lambda option: option[0])[1] if options else None


def without_header(data: bytes, delimiters: str) -> Layout | None:
    """The delimiter that makes most of the cells numbers, and the first row of the usual length."""
    options = []
    for delimiter, head in _heads(data, delimiters):
        body = [row for row in head if not is_comment(row, len(row.cells)) and any(map(is_number, row.cells))]
        if body:
            [(columns, regular)] = Counter(len(row.cells) for row in body).most_common(1)
            cells = [cell for row in body for cell in row.cells if not is_missing(cell)]
            score = columns > 1, regular / len(head) * sum(map(is_number, cells)) / len(cells)
            start = next(row for row in head if row is body[0] or _is_full(row, columns))
            j = head.index(start)
            options.append((score, Layout(delimiter, head[:j], start, body[start is body[0] :])))
    return max(options, key=lambda option: option[0])[1] if options else None


def _is_full(row: Row, columns: int) -> bool:
    return width(row.cells) == columns and not is_comment(row, columns)
