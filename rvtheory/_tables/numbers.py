"""From cells to numbers. A table is read with each decimal mark until one of the two fails."""

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rvtheory._base.errors import UsageError

__all__: list[str] = []

_OTHER = {".": ",", ",": "."}
_PLAIN = str.maketrans("−–\u00a0\u202f\u2009’－．０１２３４５６７８９", "--   '-.0123456789")
_NUMBER = {
    mark: re.compile(
        rf"([+-]?)(\d*|[1-9]\d{{0,2}}(?P<group>[ '{other}])(?:\d\d(?P=group))*\d{{3}}(?:(?P=group)\d{{3}})*)"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in _OTHER.items()
}
_SIMPLE = {mark: re.compile(rf"[0-9eE+\- ;{mark}]*") for mark in _OTHER}
_MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", ".", "#n/a", "<na>"}


class Cell(NamedTuple):
    row: int
    column: str
    text: str

    def __str__(self) -> str:
        return f"row {self.row}, column {self.column!r}"

    @property
    def shown(self) -> str:
        return repr(self.text.strip()[:40])


def _parse(text: str, mark: str) -> tuple[float, str | None]:
    """The number, or NaN; and its thousands separator, if any."""
    if match := _NUMBER[mark].fullmatch(text.translate(_PLAIN).strip()):
        sign, whole, group, part, power = match.groups("")
        with contextlib.suppress(ValueError):
            return float(sign + whole.replace(group, "") + part.replace(",", ".") + power), group
    return math.nan, None


def is_number(text: str) -> bool:
    return any(math.isfinite(_parse(text, mark)[0]) for mark in _OTHER)


@dataclass
class _Reading:
    """The table under one decimal mark."""

    mark: str
    blocks: list[NDArray[np.float64]] = field(default_factory=list)
    failure: Cell | None = None
    doubt: Cell | None = None  # the first cell like 1,234 in which the other mark was taken for thousands
    grouped: bool = False  # whether some cell like 1,234.5 shows that the other mark does separate thousands

    def column(self, lines: Sequence[int], name: str, cells: Sequence[str]) -> NDArray[np.float64]:
        joined = ";".join(cells).replace("−", "-")
        if _SIMPLE[self.mark].fullmatch(joined) and joined.count(";") == len(cells) - 1:
            with contextlib.suppress(ValueError):
                return np.array(joined.replace(",", ".").split(";"), dtype=float)
        values = np.full(len(cells), np.nan)
        for j, text in enumerate(cells):
            values[j], group = _parse(text, self.mark)
            if group is None:
                break
            if group == _OTHER[self.mark]:
                if self.mark in text or text.count(group) > 1:
                    self.grouped = True
                elif self.doubt is None:
                    self.doubt = Cell(lines[j], name, text)
        return values

    def add(self, lines: Sequence[int], names: Sequence[str], columns: Sequence[Sequence[str]]) -> None:
        block = np.empty((len(lines), len(names)))
        for j, (name, cells) in enumerate(zip(names, columns, strict=True)):
            block[:, j] = self.column(lines, name, cells)
            if (bad := np.flatnonzero(~np.isfinite(block[:, j]))).size:
                self.failure, self.blocks = Cell(lines[bad[0]], name, cells[bad[0]]), []
                return
        self.blocks.append(block)


class Numbers:
    """Gathers blocks of rows. The first of `names` is the target."""

    def __init__(self, names: Sequence[str], decimal: str | None) -> None:
        self.names, self.decimal = names, decimal
        self.readings = [_Reading(mark) for mark in decimal or ".,"]

    def add(self, lines: Sequence[int], columns: Sequence[Sequence[str]]) -> None:
        for reading in self.readings:
            if reading.failure is None:
                reading.add(lines, self.names, columns)
        failures = [reading.failure for reading in self.readings if reading.failure is not None]
        if len(failures) < len(self.readings):
            return
        for cell in failures:
            if not is_number(cell.text):
                raise UsageError(self._complaint(cell, columns[self.names.index(cell.column)]))
        if self.decimal:
            raise UsageError(
                f"{failures[0]}: {failures[0].shown} is not a number with --decimal {self.decimal!r}; "
                "change the cell or the option"
            )
        comma, point = failures
        raise UsageError(
            f"{comma}: {comma.shown} has a decimal comma, but {point.shown} in {point} has a decimal point; "
            "use one mark throughout"
        )

    def _complaint(self, cell: Cell, column: Sequence[str]) -> str:
        leave = "" if cell.column == self.names[0] else ", or leave the column out with --features"
        if cell.text.strip().lower() in _MISSING:
            what = f"{cell.shown} is a missing value" if cell.text.strip() else "the cell is empty"
            return f"{cell}: {what}; fill it in or delete the row{leave}"
        if not any(map(is_number, column)):
            return f"{cell}: the column holds text such as {cell.shown}; write it as plain numbers{leave}"
        return f"{cell}: {cell.shown} is not a finite number; correct it or delete the row{leave}"

    def finish(self, delimiter: str, notes: list[str]) -> NDArray[np.float64]:
        """The numbers, unless some cell could be meant in two ways."""
        reading, *rival = (reading for reading in self.readings if reading.failure is None)
        doubt = None if reading.grouped else reading.doubt
        if not rival and reading.mark == "." and delimiter == ",":
            doubt = None  # commas between cells and points in numbers: a quoted 1,234 is over a thousand
        elif rival and not doubt and (cell := rival[0].doubt):
            if delimiter == ";":  # which is usual where 1.234 is over a thousand
                doubt = cell
            elif delimiter != ",":
                notes.append(f"read the point in {cell.shown} as a decimal point; --decimal changes that")
        if doubt and not self.decimal:
            one, other = (f"{_parse(doubt.text, mark)[0]:g} with --decimal {mark!r}" for mark in ".,")
            raise UsageError(f"{doubt}: {doubt.shown} is ambiguous; it is {one} and {other}, so give one")
        if reading.mark == ",":
            notes.append("read commas as decimal marks")
        if reading.doubt or reading.grouped:
            notes.append(f"read {_OTHER[reading.mark]!r} as a thousands separator")
        return np.concatenate(reading.blocks)
