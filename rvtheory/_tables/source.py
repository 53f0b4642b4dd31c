"""From a path to bytes, unpacked, and from bytes to text."""

import bz2
import difflib
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from rvtheory._base.errors import UsageError

MAX_BYTES, MAX_LINES, MAX_CELLS = 500_000_000, 2_000_000, 20_000_000
ZIP, PARQUET = b"PK\x03\x04", b"PAR1\x15"
_UTF = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_ENCODINGS = [*_UTF, "cp1252", "latin_1"]  # the last is for the five bytes that Windows-1252 lacks
_COMPRESSED = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or locked workbook",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"(?s).{257}ustar[ \0]": "a tar archive",
    rb"\x93NUMPY": "a NumPy array",
    rb"%PDF-": "a PDF document",
}


def check_size(lines: int, columns: int) -> None:
    if lines > MAX_LINES or lines * columns > MAX_CELLS:
        raise UsageError(
            f"{lines:,} lines of {columns:,} columns are over the limit of {MAX_LINES:,} lines or "
            f"{MAX_CELLS:,} cells; keep a sample of the rows"
        )


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise UsageError(f"it is over the limit of {MAX_BYTES / 1e6:g} MB; keep a sample of its rows")


def _read(file: IO[bytes]) -> bytes:
    """A pipe or an archive has no size to go by, so the read itself is limited."""
    data = file.read(MAX_BYTES + 1)
    _check_bytes(len(data))
    return data


def load(path: str | os.PathLike[str]) -> bytes:
    """The file's bytes, unpacked. They start with ZIP only if they are a workbook."""
    try:
        with open(path, "rb") as file:
            _check_bytes(os.fstat(file.fileno()).st_size)
            data = _read(file)
    except OSError as error:
        raise UsageError(f"cannot read it: {error.strerror}; {_nearest(Path(path), error)}") from None
    try:
        return _unpacked(data)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise UsageError(f"it cannot be unpacked ({error}); fetch or save it again") from None


def _nearest(file: Path, error: OSError) -> str:
    others = [other.name for other in file.parent.glob("*") if other.name != file.name]
    if isinstance(error, FileNotFoundError) and (nearest := difflib.get_close_matches(file.name, others, 1)):
        return f"did you mean {str(file.with_name(nearest[0]))!r}?"
    return "give the path of a CSV file, a workbook or a Parquet file"


def _unpacked(data: bytes) -> bytes:
    for start, module in _COMPRESSED.items():
        if re.match(start, data):
            return _read(module.open(io.BytesIO(data)))
    if not data.startswith(ZIP):
        return data
    archive = zipfile.ZipFile(io.BytesIO(data))
    _check_bytes(sum(member.file_size for member in archive.infolist()))
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX/" not in name]
    if "[Content_Types].xml" in names:
        return data
    if "mimetype" in names:
        raise UsageError("it is an OpenDocument file; save the table as CSV or .xlsx")
    if len(names) != 1:
        raise UsageError(f"it is an archive of {len(names)} files; unpack the one that holds the table")
    return _read(archive.open(names[0]))


def decode(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """The text as UTF-8, with plain newlines."""
    for start, kind in _UNREAD.items():
        if re.match(start, data):
            raise UsageError(f"it is {kind}; save the table as CSV, .xlsx or Parquet")
    try:
        text = data.decode(encoding) if encoding else _detected(data, notes)
    except LookupError:
        raise UsageError(f"--encoding {encoding!r} is not known; try utf-8, utf-16 or cp1252") from None
    except UnicodeError:
        raise UsageError(f"it is not {encoding} text; name its encoding with --encoding") from None
    if text is None or "\0" in text or re.search("[\x01-\x08]", text[:2000]):
        raise UsageError("it holds binary data; save the table as CSV, or name its encoding with --encoding")
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return text.encode(errors="replace")


def _detected(data: bytes, notes: list[str]) -> str | None:
    # The library judges by likeness to prose, which a short table lacks. So it may reject nothing for that
    # (`threshold`), and of its readings that keep the file's lines, UTF-8 comes first and Latin-1 last.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    lines = {end for end in "\r\n" if end.encode() in data}
    texts = [m for m in matches if "\0" not in str(m) and (not lines or any(end in str(m) for end in lines))]
    best = min(texts, key=lambda m: (m.encoding != "utf_8", m.encoding == "latin_1"), default=None)
    if best and best.encoding not in _UTF:
        notes.append("not UTF-8, so read as Windows-1252; --encoding changes that")
    return None if best is None else str(best)
