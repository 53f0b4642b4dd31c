"""Closing rows such as "Total", "Mean" and "SD", which are about the data and not part of it."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rvtheory._base.errors import UsageError
from rvtheory._tables.cells import END, Cells, counted, key, listed, split, tidy
from rvtheory._tables.numbers import parse

_TAIL = 12  # they are looked for in this many last rows
_COLUMNS = 8  # and confirmed on this many columns
_Statistic = tuple[list[Any], Callable[..., bool]]
_SD: list[Any] = [np.std, partial(np.std, ddof=1)]
# {labels: (what a cell may be, how many columns must bear it out)}. One match of an extreme is common chance.
_STATISTICS: dict[str, _Statistic] = {
    r"(grand |sub)?totals?|totale|sum|summe|somme|suma|gesamt|overall": ([np.sum, np.mean], any),
    r"means?|averages?|avg|mittelwert|durchschnitt|moyenne|media": ([np.sum, np.mean], any),
    r"s\.?d|st(an)?d(ard)?\.? ?(dev(iation)?)?|stdev|standardabweichung": (_SD, any),
    r"var(iance)?": ([np.var, partial(np.var, ddof=1)], any),
    r"median|50%": ([np.median], all),
    r"min(imum)?": ([np.min], all),
    r"max(imum)?": ([np.max], all),
    r"n|count": ([np.size], all),
    r"sem?|(std\.?|standard) err(or)?|cv|iqr|range|mode|q[13]|\d\d%|skew(ness)?|kurtosis": ([], any),
}
_MARGIN = "All"  # of a pivot table, which may be any weighted mean of its rows


def _statistic(label: str) -> _Statistic | None:
    word = "overall" if label == _MARGIN else re.sub(r"\s*\(.*\)$", "", key(label[:60])).rstrip(":.= ")
    for pattern, found in _STATISTICS.items():
        if re.fullmatch(pattern, word):
            return found
    is_phrase = len(words := word.split()) <= 3 and {"total", "sum", "mean", "average"} & {*words}
    return ([np.sum, np.mean], all) if is_phrase else None  # "Total sales", but perhaps "Total Recall"


def _labels(table: Cells) -> dict[int, str]:
    """{row: label} among the last rows. A word that recurs in its column is a category, but for totals."""
    rows = len(table.lines)
    labels: dict[int, str] = {}
    for column in filter(None, [table.index, *table.columns]):
        tail = column.rsplit(END, _TAIL + 1)[:-1][-_TAIL:]
        for row, cell in enumerate(tail, rows - len(tail)):
            if row > 1 and _statistic(cell) and ("total" in key(cell) or split(column).count(cell) == 1):
                labels.setdefault(row, tidy(cell))
    return labels


def _confirmed(table: Cells, chosen: list[int], first: int, row: int, label: str) -> bool:
    """Whether a row's numbers are what its label says of the rows before `first`."""
    functions, enough = _statistic(label) or ([], any)
    matches, between = [], []
    for j in chosen[:_COLUMNS]:
        cells, found = split(table.columns[j]), []
        for mark in ".,":
            if np.isfinite(stated := parse(cells[row], mark)[0]):
                values = np.array([parse(cell, mark)[0] for cell in cells[:first]])
                if len(values := values[np.isfinite(values)]) > 1 and np.ptp(values):
                    # A spreadsheet saves the digits that it shows, so the match is loose.
                    digits = len(cells[row].partition(mark)[2].strip())
                    room = max(abs(stated) / 100, 0.5 * 0.1**digits if digits else 0)
                    close = any(abs(function(values) - stated) <= room for function in functions)
                    found.append((close, values.min() <= stated <= values.max()))
        if found:
            matches.append(any(close for close, _ in found))
            between.append(any(inside for _, inside in found))
    return bool(matches) and (enough(matches) or (label == _MARGIN and all(between)))


def _start(table: Cells, chosen: list[int], labels: dict[int, str]) -> int:
    """The first of the labelled rows that end the table whose numbers bear its label out."""
    rows = len(table.lines)
    for first in sorted(labels):
        run = range(first, next(row for row in range(first, rows + 1) if row not in labels))
        if run.stop == rows:
            if _confirmed(table, chosen, first, first, labels[first]):
                return first
        # With other rows below, one match may be chance, but hardly two.
        elif sum(_confirmed(table, chosen, first, row, labels[row]) for row in run) > 1:
            raise UsageError(
                f"row {table.lines[first]} is the {labels[first]!r} of the rows above it, but rows that "
                "may be data follow; delete those that are not"
            )
    return rows


def _adds_up(table: Cells, chosen: list[int]) -> bool:
    return len(table.lines) > 3 and all(_is_sum(split(table.columns[j])) for j in chosen[:_COLUMNS])


def _is_sum(cells: list[str]) -> bool:
    def holds(mark: str) -> bool:
        total = parse(cells[-1], mark)[0]
        # Trying the first rows spares most tables a pass over all of them.
        if not all(abs(parse(cell, mark)[0]) < abs(total) for cell in cells[:-1][:20]):
            return False
        return abs(sum(parse(cell, mark)[0] for cell in cells[:-1]) - total) <= abs(total) / 1000

    return any(map(holds, ".,"))


def closing_summaries(table: Cells, chosen: list[int], notes: list[str]) -> list[str]:
    """The labels of the last rows that are to be left out."""
    labels = _labels(table)
    start = _start(table, chosen, labels)
    notes += [
        f"row {table.lines[row]} is labelled {label!r} but was read as data; delete it if it is a summary"
        for row, label in sorted(labels.items())
        if row < start
    ]
    heads = (column.partition(END)[0] for column in filter(None, [table.index, *table.columns]))
    if total := next((tidy(cell) for cell in heads if "total" in key(cell) and _statistic(cell)), None):
        notes.append(
            f"row {table.lines[0]} is labelled {total!r} but was read as data; delete it if it is one"
        )
    if not labels and _adds_up(table, chosen):
        notes.append(
            f"row {table.lines[-1]} is the sum of the rest but was read as data; delete it if it is a total"
        )
    if closing := range(start, len(table.lines)):
        shown = listed(f"{table.lines[row]} ({labels[row]!r})" for row in closing)
        notes.append(f"left out {counted(len(closing), 'closing row')} of summary: row {shown}")
    return [labels[row] for row in closing]
