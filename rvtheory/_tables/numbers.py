"""From cells to numbers. A table is read with each decimal mark until one of the two fails."""

import contextlib
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rvtheory._base.errors import UsageError
from rvtheory._tables.cells import END, join

_OTHER = {".": ",", ",": "."}
_PLAIN = str.maketrans("−–\u00a0\u202f\u2009’－．０１２３４５６７８９Dd", "--   '-.0123456789DD")
_NUMBER = {
    mark: re.compile(
        rf"([+-]?)(\d*|[1-9]\d{{0,2}}(?P<group>[ '{other}])(?:\d\d(?P=group))*\d{{3}}(?:(?P=group)\d{{3}})*)"
        rf"([{mark}]\d*)?(?:(?:[eE]|D(?=[+-]))([+-]?\d+))?",  # Fortran writes 1.0D+00
        re.ASCII,
    )
    for mark, other in _OTHER.items()
}
_SIMPLE = {mark: re.compile(rf"[0-9eE+\- {END}{mark}]*") for mark in _OTHER}
# A finite number beyond doubt, which spares most cells the full parse.
PLAIN_NUMBER = r" ?-?[0-9]{1,99}+(?:[.,][0-9]++)?+(?:[eE][+-]?[0-9][0-9]?)?+"
_MISSING = {"", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "?", "-", "--", ".", "..", "#n/a", "<na>"}
_MISSING |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}  # a formula that failed
TRUTH = {"true": "1", "false": "0"}


class Cell(NamedTuple):
    row: int
    column: str
    text: str

    def __str__(self) -> str:
        return f"row {self.row}, column {self.column!r}"

    @property
    def shown(self) -> str:
        return repr(self.text.strip()[:40])


def parse(text: str, mark: str) -> tuple[float, str | None]:
    """The number, or NaN; and its thousands separator, if any."""
    if match := _NUMBER[mark].fullmatch(text.translate(_PLAIN).strip()):
        sign, whole, group, part, power = match.groups("")
        with contextlib.suppress(ValueError):
            return float(f"{sign}{whole.replace(group, '')}{part.replace(',', '.')}e{power or 0}"), group
    return math.nan, None


def is_number(text: str) -> bool:
    return any(math.isfinite(parse(text, mark)[0]) for mark in _OTHER)


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


@dataclass
class _Reading:
    """The table under one decimal mark."""

    mark: str
    columns: list[NDArray[np.float64]] = field(default_factory=list)
    failure: Cell | None = None
    doubt: Cell | None = None  # the first cell like 1,234 in which the other mark was taken for thousands
    grouped: bool = False  # whether some cell like 1,234.5 shows that the other mark does separate thousands

    def add(self, lines: Sequence[int], name: str, cells: Sequence[str]) -> None:
        joined = join(cells).replace("−", "-")
        if _SIMPLE[self.mark].fullmatch(joined):
            with contextlib.suppress(ValueError):
                self.columns.append(np.array(joined.replace(",", ".").split(END)[:-1], dtype=float))
                return
        values = np.empty(len(cells))
        for j, text in enumerate(cells):
            values[j], group = parse(text, self.mark)
            if not math.isfinite(values[j]):
                self.failure, self.columns = Cell(lines[j], name, text), []
                return
            if group == _OTHER[self.mark]:
                if self.mark in text or text.count(group) > 1:
                    self.grouped = True
                elif self.doubt is None:
                    self.doubt = Cell(lines[j], name, text)
        self.columns.append(values)


def read_numbers(
    columns: Iterable[tuple[str, Sequence[str]]],
    lines: Sequence[int],
    decimal: str | None,
    delimiter: str,
    notes: list[str],
) -> list[NDArray[np.float64]]:
    """Columns of (name, cells that each pass `is_number`), unless some cell could be meant in two ways."""
    readings = [_Reading(mark) for mark in decimal or ".,"]
    for name, cells in columns:
        for reading in readings:
            if reading.failure is None:
                reading.add(lines, name, cells)
    failures = [reading.failure for reading in readings if reading.failure is not None]
    if decimal and failures:
        raise UsageError(
            f"{failures[0]}: {failures[0].shown} is not a number with --decimal {decimal!r}; "
            "change the cell or the option"
        )
    if len(failures) == 2:
        comma, point = failures
        raise UsageError(
            f"{comma}: {comma.shown} has a decimal comma, but {point.shown} in {point} has a decimal point; "
            "use one mark throughout"
        )
    reading, *rival = (reading for reading in readings if reading.failure is None)
    doubt = None if reading.grouped else reading.doubt
    if not rival and reading.mark == "." and delimiter == ",":
        doubt = None  # commas between cells and points in numbers: a quoted 1,234 is over a thousand
    elif rival and not doubt and (cell := rival[0].doubt):
        if delimiter == ";":  # which is usual where 1.234 is over a thousand
            doubt = cell
        elif delimiter != ",":
            notes.append(f"read the point in {cell.shown} as a decimal point; --decimal changes that")
    if doubt and not decimal:
        one, other = (f"{parse(doubt.text, mark)[0]:g} with --decimal {mark!r}" for mark in ".,")
        raise UsageError(f"{doubt}: {doubt.shown} is ambiguous; it is {one} and {other}, so give one")
    if reading.mark == ",":
        notes.append("read commas as decimal marks")
    if reading.doubt or reading.grouped:
        notes.append(f"read {_OTHER[reading.mark]!r} as a thousands separator")
    return reading.columns
