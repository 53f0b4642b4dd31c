"""Reads a table of numbers as people save it. docs/tables.md lists what is accepted."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rvtheory._base.errors import UsageError
from rvtheory._tables import source, typed
from rvtheory._tables.cells import Cells, key, listed, split, tidy
from rvtheory._tables.choice import choose, naming_problems
from rvtheory._tables.delimited import read_delimited
from rvtheory._tables.numbers import TRUTH, read_numbers
from rvtheory._tables.screen import Screening, screen
from rvtheory._tables.summary import closing_summaries


@dataclass(frozen=True)
class Table:
    """Features `x` (rows, features), target `y` (rows,), their names, and notes on how they were read."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    features: tuple[str, ...]
    target: str
    notes: tuple[str, ...] = ()


def read_table(
    path: Any,
    target: str | int,
    features: Sequence[str | int] | None = None,
    *,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    drop: Sequence[str | int] = (),
    drop_text: bool = False,
    drop_incomplete: bool = False,
) -> Table:
    """Read delimited text (compressed or not), a workbook or a Parquet file; or a data frame as `path`.

    By default every other named column is a feature. The delimiter, the encoding and the decimal mark
    ("." or ",") are found from the file. With `header=False` the columns are named 1, 2, ...

    What is ambiguous, missing or not a number is refused, all in one message. `drop` (names), `drop_text`
    (columns) and `drop_incomplete` (rows) leave it out instead; `Table.notes` counts all that is left out.
    """
    if decimal not in (None, ".", ","):
        raise UsageError(f"--decimal is {decimal!r}; it must be '.' or ','")
    target = "" if target is None else str(target)
    if not tidy(target):
        raise UsageError("--target is empty; give the name of the column to predict")
    is_file = isinstance(path, str | bytes | os.PathLike)
    notes: list[str] = []
    try:
        data = source.load(os.fsdecode(path)) if is_file else b""
        if data.startswith(source.ZIP):
            cells = typed.read_workbook(data, target, header, sheet, decimal or ".", notes)
        elif sheet is not None:
            raise UsageError("it is not a workbook; leave out --sheet")
        elif is_file and not data.startswith(source.PARQUET):
            cells = read_delimited(source.decode(data, encoding, notes), target, header, notes)
        elif header is False:
            raise UsageError("its columns always have names; leave out --no-header")
        else:
            cells = (
                typed.read_parquet(
                    data, decimal or ".", [target, *_names(features or ()), *_names(drop)], notes
                )
                if is_file
                else typed.read_frame(path, decimal or ".")
            )
        if not cells.lines:
            raise UsageError("it has no rows under its header; add rows of numbers")
        chosen = choose(cells, target, None if features is None else _names(features), _names(drop), notes)
        summaries = closing_summaries(cells, chosen, notes)
        if features is None and _is_margin(cells, chosen, summaries):
            notes.append(
                f"left out column {cells.names[chosen.pop()]!r}, a summary like the row of that name"
            )
        found = screen(cells, chosen, len(cells.lines) - len(summaries), drop_text, drop_incomplete)
        kept = [column.place for column in found.columns]
        found.problems += naming_problems(cells, kept, features is not None, notes)
        return _finish(found, decimal, notes)
    except UsageError as error:
        raise UsageError(f"{os.fsdecode(path) if is_file else 'the table'}: {error}") from None


def as_table(table: Any, target: str | int | None) -> Table | None:
    """What `table=` and `target=` of `run` and `as_tests` stand for."""
    if table is None or isinstance(table, Table):
        if target is not None:
            raise UsageError("target= goes with a data frame or a path as table=; leave it out")
        return table
    if target is None:
        raise UsageError("table= needs target=, the column to predict, unless it comes from read_table")
    return read_table(table, target)


def _names(given: Sequence[str | int]) -> list[str]:
    return [str(given)] if isinstance(given, str | int) else [str(name) for name in given]


def _is_margin(cells: Cells, chosen: list[int], summaries: list[str]) -> bool:
    """A pivot table ends in a row and a column of one name."""
    return len(chosen) > 2 and key(cells.names[chosen[-1]]) in map(key, summaries)


def _finish(found: Screening, decimal: str | None, notes: list[str]) -> Table:
    """The numbers; or one message with every problem, those that the flags would uncover included."""
    table, problems, (target, *features) = found.table, found.problems, found.columns

    def columns() -> Iterator[tuple[str, list[str]]]:
        for column in (column for column in found.columns if not column.wrong):
            cells = split(table.columns[column.place])
            cells = cells if len(cells) == len(found.rows) else [cells[row] for row in found.rows]
            yield column.name, [TRUTH[cell.strip().lower()] for cell in cells] if column.is_boolean else cells

    notes += found.notes
    if not features and (not problems or "--drop-text" in found.flags):
        problems.append(f"no feature of numbers is left beside the target {target.name!r}; one is needed")
    try:
        values = read_numbers(
            columns(), [table.lines[r] for r in found.rows], decimal, table.delimiter, notes
        )
    except UsageError as error:
        problems.append(str(error))
    if len(problems) > 1:
        problems = [f"{len(problems)} problems", *(f"({j}) {text}" for j, text in enumerate(problems, 1))]
    if problems:
        remedy = [f"To leave these out, add: {' '.join(found.flags)}"] * bool(found.flags and features)
        raise UsageError(". ".join(problems + remedy))
    if booleans := [column.name for column in found.columns if column.is_boolean]:
        notes.append(f"read True as 1 and False as 0 in {listed(booleans)}")
    names = tuple(column.name for column in features)
    return Table(np.column_stack(values[1:]), values[0], names, target.name, tuple(notes))
