"""Sources that know numbers from text: workbooks, Parquet files and data frames."""

import csv
import io
import numbers
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from typing import Any

import numpy as np

from rvtheory._base.errors import UsageError, describe, suggest
from rvtheory._tables.cells import END, Cells, column_name, join, key, listed
from rvtheory._tables.delimited import read_delimited
from rvtheory._tables.source import check_size


def _text(value: Any, mark: str) -> str:
    """A value as a cell. A number reads back exactly, and its mark never looks like that of 1.000."""
    if isinstance(value, float | np.floating | Decimal):
        text = repr(float(value))
        return (text + "0" * (text[-4:-3] == "." and "e" not in text)).replace(".", mark)
    return "" if value is None else str(value).replace(END, " ").replace("\n", " ").replace("\r", " ")


@contextmanager
def _library(kind: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except ImportError as error:
        raise UsageError(
            f"reading {kind} needs {error.name or error}; install rvtheory's `tables` extra"
        ) from None
    except Exception as error:  # a damaged file raises whatever the library's parser happens to meet
        raise UsageError(f"it cannot be read as {kind} ({describe(error)}); save it again") from None


def read_workbook(
    data: bytes, target: str, header: bool | None, sheet: str | None, mark: str, notes: list[str]
) -> Cells:
    """By default, the first visible sheet that has the target near its top."""
    with _library("a workbook"), warnings.catch_warnings(action="ignore"):  # of styles that it skips
        from openpyxl import load_workbook

        with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            sheets = {page.title: page for page in book.worksheets}
            for page in sheets.values():
                page.reset_dimensions()  # some programs state them wrongly
            if sheet is None:
                sheet = max(sheets, key=lambda title: _promise(sheets[title], target))
            elif sheet not in sheets:
                raise UsageError(f"it has no sheet {sheet!r}; {suggest(sheet, sheets)}")
            text = _as_csv(sheets[sheet], mark)
        if blank := {line for line, row in enumerate(text.split(b"\n")[:-1], 1) if not row}:
            with closing(load_workbook(io.BytesIO(data), read_only=True)) as book:
                notes += _unsaved_formulas(book[sheet], blank)
    if len(sheets) > 1:
        notes.append(f"read the sheet {sheet!r} of {listed(sheets)}; --sheet chooses another")
    cells = read_delimited(text, target, header, notes, delimiters=",")
    cells.delimiter, cells.short = "", {}  # a workbook does not store the empty cells that end a row
    return cells


def _unsaved_formulas(page: Any, blank: set[int]) -> list[str]:
    """A note on the rows that look blank only because no spreadsheet has worked their formulas out."""
    page.reset_dimensions()
    rows = enumerate(page.iter_rows(max_row=max(blank), values_only=True), 1)
    lines = [str(line) for line, row in rows if line in blank and any(str(cell)[:1] == "=" for cell in row)]
    remedy = "to read them, open and save the file in a spreadsheet"
    return [f"left out row {listed(lines)}, whose formulas have no values; {remedy}"] if lines else []


def _promise(page: Any, target: str) -> tuple[bool, bool, bool]:
    top = [
        value for row in page.iter_rows(max_row=200, values_only=True) for value in row if value is not None
    ]
    has_numbers = any(isinstance(value, numbers.Number) for value in top)
    has_target = any(isinstance(value, str) and key(value) == key(target) for value in top)
    return page.sheet_state == "visible", has_numbers, has_target


def _as_csv(page: Any, mark: str) -> bytes:
    """So that titles, headers and closing rows are found just as they are in text."""
    text, widest = io.StringIO(), 0
    writer = csv.writer(text, lineterminator="\n")
    for line, row in enumerate(page.iter_rows(values_only=True), 1):
        cells = [_text(value, mark) for value in row]
        if any(cells):
            widest = max(widest, len(cells))
            check_size(line, widest)
            cells += [""] * (widest - len(cells))
        writer.writerow(cells if any(cells) else [])
    return text.getvalue().encode(errors="replace")


def read_parquet(data: bytes, mark: str, asked: Collection[str], notes: list[str]) -> Cells:
    """A frame's index is stored as columns. They are left out, unless they are `asked` for by name."""
    with _library("a Parquet file"):
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(io.BytesIO(data))
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read(use_threads=False)
        index = (frame.schema.pandas_metadata or {}).get("index_columns", [])
        columns = [(name, frame.column(j).to_pylist()) for j, name in enumerate(frame.column_names)]
    labels = {name: v for name, v in columns if name in index and key(name) not in map(key, asked)}
    cells = _from_columns([column for column in columns if column[0] not in labels], mark)
    if labels:
        cells.index = join(_text(label, mark) for label in next(iter(labels.values())))
        notes.append(f"left out the frame's index: {listed(labels)}")
    return cells


def read_frame(frame: Any, mark: str) -> Cells:
    """A pandas, polars or Arrow table, or a dict of columns."""
    if hasattr(frame, "items"):
        columns = list(frame.items())
    elif hasattr(frame, "to_pydict"):
        columns = list(frame.to_pydict().items())
    elif hasattr(frame, "columns"):
        columns = [(name, frame[name].to_list()) for name in frame.columns]
    else:
        raise UsageError(f"a table is a path, a data frame or a dict of columns, not {type(frame).__name__}")
    cells = _from_columns(columns, mark)
    if hasattr(frame, "index"):
        cells.index = join(_text(label, mark) for label in frame.index)
    return cells


def _from_columns(columns: list[tuple[Any, Any]], mark: str) -> Cells:
    lengths = {len(values) if hasattr(values, "__len__") else -1 for _, values in columns}
    if len(lengths) != 1 or (rows := lengths.pop()) < 0:
        raise UsageError("it must have columns, each a sequence of values and all of one length")
    check_size(rows, len(columns))
    texts = [join(_text(value, mark) for value in values) for _, values in columns]
    return Cells([column_name(str(name)) for name, _ in columns], texts, list(range(1, rows + 1)))
