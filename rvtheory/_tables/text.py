"""From a file to rows of cells: its encoding, its delimiter and where its header is."""

import codecs
import contextlib
import csv
import io
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from rvtheory._base.errors import UsageError
from rvtheory._tables.numbers import is_number

__all__: list[str] = []

MAX_BYTES = 500_000_000
_HEAD = 200  # the header is looked for in this many rows
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_BINARY = {
    b"PK\x03\x04": "a workbook (.xlsx, .ods) or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook (.xls)",
    b"\x1f\x8b": "a gzip archive",
    b"PAR1\x15": "a Parquet file",
    b"\x93NUMPY": "a NumPy array",
    b"%PDF-": "a PDF document",
}

Row = tuple[int, list[str]]  # its line in the file, and its cells


class Layout(NamedTuple):
    delimiter: str
    titles: list[Row]
    header: Row
    sample: list[Row]  # the first rows under the header


def load(path: str | os.PathLike[str], encoding: str | None, notes: list[str]) -> bytes:
    """The file's text as UTF-8, with plain newlines."""
    with open(path, "rb") as file:
        # A pipe has no size, so the read is limited too.
        if os.fstat(file.fileno()).st_size > MAX_BYTES or len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise UsageError(f"it is over the limit of {MAX_BYTES / 1e6:g} MB; keep a sample of its rows")
    for start, kind in _BINARY.items():
        if data.startswith(start):
            raise UsageError(f"it is {kind}, not text; save the table as CSV")
    stated = encoding or next((name for bom, name in _BOMS.items() if data.startswith(bom)), None)
    even, odd = data[:2000:2].count(0), data[1:2000:2].count(0)
    wide = max(even, odd) > max(len(data[:2000]) / 4, 10 * min(even, odd))
    try:
        text = data.decode(stated or ("utf-8" if not wide else "utf-16-be" if even > odd else "utf-16-le"))
    except LookupError:
        raise UsageError(f"--encoding {encoding!r} is not known; try utf-8, utf-16 or cp1252") from None
    except UnicodeError:
        if stated or wide:
            raise UsageError(
                f"it is not {stated or 'utf-16'} text; name its encoding with --encoding"
            ) from None
        text = data.decode("cp1252", errors="replace")
        notes.append("not UTF-8, so read as Windows-1252; --encoding changes that")
    if "\0" in text or re.search("[\x01-\x08]", text[:2000]):
        raise UsageError("it holds binary data; save the table as CSV, or name its encoding with --encoding")
    return (
        text.lstrip("\ufeff")
        .rstrip("\x1a")
        .replace("\r\n", "\n")
        .replace("\r", "\n")
        .encode(errors="replace")
    )


def rows(data: bytes, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="replace")
    reader = csv.reader(
        map(str.strip, lines) if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True
    )
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows(cells, delimiter):
                raise csv.Error
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise UsageError(
            f"row {line} has a quote that is never closed, or a huge cell; mend that row"
        ) from None


def _swallows(cells: list[str], delimiter: str) -> bool:
    """Whether a quoted cell holds what looks like a whole row, as happens after a stray quote."""
    inner = (line.split(delimiter) for cell in cells for line in cell.split("\n")[1:])
    return any(len(parts) >= max(len(cells), 2) and any(map(is_number, parts)) for parts in inner)


def tidy(name: str) -> str:
    name = name.encode(errors="surrogateescape").decode(errors="replace")  # arguments in an ASCII locale
    return " ".join(unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", name)).split())


def key(name: str) -> str:
    """What two spellings of one name share. NumPy writes "# " before a header."""
    return tidy(name).removeprefix("# ").strip("'").casefold()


def width(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return max((j + 1 for j, cell in enumerate(cells) if cell.strip()), default=0)


def layout(data: bytes, target: str) -> Layout:
    """Of all delimiters and early rows, the pair that looks most like a header with the target in it."""
    stated = re.match(rb'"?sep=([\t -~])"?[,;\t ]*\n', data, re.IGNORECASE)
    options = []
    for delimiter in stated[1].decode() if stated else ",;\t| ":
        head: list[Row] = []
        with contextlib.suppress(UsageError):  # raised again when the rows are read, if this is the delimiter
            head.extend(itertools.islice(rows(data[: 2**22], delimiter), bool(stated), _HEAD))
        for j, (line, cells) in enumerate(head):
            cells = cells[1:] if delimiter == " " and cells[0] == "#" else cells
            below = head[j + 1][1] if j + 1 < len(head) else []
            size = sum(bool(cell.strip()) for cell in cells)
            fits = size > 1 and width(below) - width(cells) in (0, 1) and any(map(is_number, below))
            if delimiter == " " and not stated and (not fits or any(c.endswith((",", ";")) for c in cells)):
                continue
            numbers = sum(map(is_number, cells))
            named = size > 1 and key(target) in map(key, cells)
            if numbers == size > 2 and j and not named:  # the data have begun
                break
            if named or numbers < size / 2 or not j:
                score = named and (numbers < size or not j), fits, delimiter != " ", size
                options.append((score, Layout(delimiter, head[:j], (line, cells), head[j + 1 :])))
    if not options:
        raise UsageError("it has no rows that can be read; it needs a header row, then rows of numbers")
    return max(options, key=lambda option: option[0])[1]
