"""Reads a table of numbers as people save it. docs/tables.md lists what is accepted."""

import difflib
import itertools
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rvtheory._base.errors import UsageError, suggest
from rvtheory._tables.numbers import Numbers, is_number
from rvtheory._tables.text import Layout, Row, key, layout, load, rows, tidy, width

__all__ = ["Table", "read_table"]

MAX_LINES, MAX_CELLS = 2_000_000, 20_000_000
_BLOCK = 100_000  # cells held as text at one time
_UNNAMED = re.compile(r"|Unnamed: [\d.]+")
_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt|mean|average")


@dataclass(frozen=True)
class Table:
    """Features `x` (rows, features), target `y` (rows,), their names, and notes on how they were read."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    features: tuple[str, ...]
    target: str
    notes: tuple[str, ...] = ()


def read_table(
    path: str | os.PathLike[str],
    target: str,
    features: Sequence[str] | None = None,
    *,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read delimited text with a header row. By default every other named column is a feature.

    The delimiter, the encoding and the decimal mark ("." or ",") are found from the file. What is
    ambiguous, missing or not a number is refused; what is left out is named in `Table.notes`.
    """
    if decimal not in (None, ".", ","):
        raise UsageError(f"--decimal is {decimal!r}; it must be '.' or ','")
    if not tidy(target):
        raise UsageError("--target is empty; give the name of the column to predict")
    notes: list[str] = []
    try:
        data = load(path, encoding, notes)
        return _read(data, target, [features] if isinstance(features, str) else features, decimal, notes)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    except OSError as error:
        file = Path(path)
        others = [other.name for other in file.parent.glob("*") if other.name != file.name]
        nearest = (
            difflib.get_close_matches(file.name, others, n=1) if isinstance(error, FileNotFoundError) else []
        )
        remedy = (
            f"did you mean {str(file.with_name(nearest[0]))!r}?" if nearest else "give the path of a CSV file"
        )
        raise UsageError(f"cannot read {path}: {error.strerror}; {remedy}") from None


def _read(
    data: bytes, target: str, features: Sequence[str] | None, decimal: str | None, notes: list[str]
) -> Table:
    found = layout(data, target)
    names = _names(found, target, notes)
    lines = data.count(b"\n")
    if lines > MAX_LINES or lines * len(names) > MAX_CELLS:
        raise UsageError(
            f"{lines:,} lines of {len(names):,} columns are over the limit of {MAX_LINES:,} lines or "
            f"{MAX_CELLS:,} cells; keep a sample of the rows"
        )
    chosen = _choose(names, target, features)
    numbers = Numbers([names[j] for j in chosen], decimal)
    unnamed: dict[int, int] = {}  # of each unnamed column that is not empty, the first row with a value
    body = itertools.dropwhile(lambda row: row[0] <= found.header[0], rows(data, found.delimiter))
    last: Row | None = None
    while block := list(itertools.islice(body, max(_BLOCK // len(names), 100))):
        _check_widths(block, len(names), found.delimiter)
        numbered, cells = zip(*block, strict=True)
        columns = list(zip(*cells, strict=False))
        for j in (j for j, name in enumerate(names) if not name):
            if line := next(itertools.compress(numbered, map(str.strip, columns[j])), None):
                unnamed.setdefault(j, line)
        numbers.add(numbered, [columns[j] for j in chosen])
        last = block[-1]
    if last is None:
        raise UsageError("it has no rows under its header; add rows of numbers")
    for j, line in sorted(unnamed.items()):
        if any(names[:j]) and features is None:
            raise UsageError(
                f"row {line}, column {j + 1} has a value but no name; name it, or use --features"
            )
        notes.append(f"left out column {j + 1}, an unnamed {'column' if any(names[:j]) else 'index'}")
    if unused := [names[j] for j in sorted(set(range(len(names))) - set(chosen)) if names[j]]:
        more = f" and {len(unused) - 10} more" * (len(unused) > 10)
        notes.append(f"left out, as not in --features: {', '.join(unused[:10])}{more}")
    values = numbers.finish(found.delimiter, notes)
    _check_summary(last, values, notes)
    name, *rest = numbers.names
    return Table(values[:, 1:].copy(), values[:, 0].copy(), tuple(rest), name, tuple(notes))


def _names(found: Layout, target: str, notes: list[str]) -> list[str]:
    """One name a column, "" where it has none."""
    line, cells = found.header
    names = ["" if _UNNAMED.fullmatch(name) else name for name in map(tidy, cells)]
    names = names[: width(names)]
    if key(target) not in map(key, names) and 2 * sum(map(is_number, names)) >= len(names):
        raise UsageError(
            f"row {line} holds numbers and no {target!r}; add a header row that names the columns"
        )
    if len(names) < 2:
        raise UsageError(
            f"row {line} has one column, {names[0][:60]!r}; separate columns by commas, semicolons or tabs"
        )
    for number, title in found.titles:
        if width(title) == len(names) and all(map(is_number, title[: len(names)])):
            raise UsageError(f"row {number} holds numbers above the header in row {line}; move or delete it")
    if found.titles:
        number, title = found.titles[0]
        text = tidy(found.delimiter.join(title[: width(title)]))[:60]
        more = f" and {len(found.titles) - 1} more" * (len(found.titles) > 1)
        notes.append(f"skipped row {number} ({text!r}){more} above the header")
    # R writes no header cell over its row names. They are distinct, and are text or rising integers.
    labels = [row[0].strip() for _, row in found.sample]
    counts = [int(label) for label in labels if label.isdecimal() and len(label) < 20]
    if (
        all(width(row) == len(names) + 1 for _, row in found.sample[:20])
        and len(set(labels)) == len(labels) > 1
        and (not any(map(is_number, labels)) or (len(counts) == len(labels) and counts == sorted(counts)))
    ):
        return ["", *names]
    return names


def _choose(names: list[str], target: str, features: Sequence[str] | None) -> list[int]:
    """The target's column, then the features'."""
    keys = [key(name) for name in names]

    def find(wanted: str) -> int:
        exact = [j for j, name in enumerate(names) if name == tidy(wanted)]
        matches = exact or [j for j, name in enumerate(keys) if name == key(wanted)]
        if not matches or not tidy(wanted):
            nearest = difflib.get_close_matches(key(wanted), keys, n=1)
            guess = names[keys.index(nearest[0])] if nearest else wanted
            raise UsageError(f"it has no column {wanted!r}; {suggest(guess, (n[:60] for n in names if n))}")
        if len(matches) > 1:
            raise UsageError(
                f"columns {matches[0] + 1} and {matches[1] + 1} are both named {wanted!r}; rename one"
            )
        return matches[0]

    y = find(target)
    if features is None:
        for name, count in Counter(filter(None, names)).items():
            if count > 1:
                find(name)
        x = [j for j, name in enumerate(names) if name and j != y]
    else:
        x = list(map(find, features))
    for j, count in Counter([y, *x]).items():
        if count > 1:
            raise UsageError(
                f"{names[j]!r} is {'the target' if j == y else 'listed twice'}; drop it from --features"
            )
    if not x:
        raise UsageError(f"there is no feature beside the target {names[y]!r}; at least one column is needed")
    return [y, *x]


def _check_widths(block: list[Row], columns: int, delimiter: str) -> None:
    for line, cells in block:
        if len(cells) < columns:
            raise UsageError(
                f"row {line} has {len(cells)} of the header's {columns} cells; complete or delete the row"
            )
        if len(cells) > columns and width(cells) > columns:
            raise UsageError(
                f"row {line} has {width(cells)} cells but the header has {columns}; name every column, "
                f"and quote any cell that holds {delimiter!r}"
            )


def _check_summary(last: Row, values: NDArray[np.float64], notes: list[str]) -> None:
    """A last row labelled "Total" or the like is not data, if its numbers bear the label out."""
    line, cells = last
    if len(values) > 2 and (label := next((tidy(c) for c in cells if _TOTAL.fullmatch(key(c))), None)):
        total = values[:-1].sum(axis=0)
        # A spreadsheet saves the digits that it shows, so the match is loose.
        if np.isclose(values[-1], [total, total / (len(values) - 1)], rtol=1e-2).any():
            raise UsageError(f"row {line} is the {label!r} of the rows above it, not data; delete it")
        notes.append(f"row {line} is labelled {label!r} but was read as data; delete it if it is a summary")
