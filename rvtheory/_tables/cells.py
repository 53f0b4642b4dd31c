"""A table as columns of text, which is what every source is turned into; and how names are compared."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

END = "\0"  # ends each cell of a column; one string a column takes a tenth of the memory of one a cell
_UNNAMED = re.compile(r"Unnamed: [\d.]+|__index_level_\d+__")


@dataclass
class Cells:
    names: list[str]  # "" where a column has none
    columns: list[str]
    lines: list[int]  # each row's number, as the user sees it
    delimiter: str = ""  # none if the source knows numbers from text
    has_header: bool = True
    index: str = ""  # a data frame's row labels, as one more column
    short: dict[int, int] = field(default_factory=dict)  # {line: cells} where a row has too few
    long: dict[int, int] = field(default_factory=dict)


def join(cells: Iterable[str]) -> str:
    return END.join([*cells, ""])


def split(column: str) -> list[str]:
    return column.split(END)[:-1]


def tidy(name: str) -> str:
    name = name.encode(errors="surrogateescape").decode(errors="replace")  # arguments in an ASCII locale
    return " ".join(unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", name)).split())


def column_name(cell: str) -> str:
    return "" if _UNNAMED.fullmatch(name := tidy(cell)) else name


def key(name: str) -> str:
    """What two spellings of one name share. NumPy writes "# " before a header."""
    return tidy(name).removeprefix("# ").strip("'").casefold()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Iterable[object], most: int = 10, separator: str = ", ") -> str:
    words = [str(item)[:160] for item in items]
    return separator.join(words[:most]) + f" and {len(words) - most:,} more" * (len(words) > most)
