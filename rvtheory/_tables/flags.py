"""The command line's flags for tables. Each is the keyword of `read_table` that has its name."""

import csv
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING, Any

from rvtheory._base.errors import UsageError

if TYPE_CHECKING:
    from rvtheory._tables.table import Table

_FLAGS: dict[str, dict[str, Any]] = {
    "data": {"metavar": "FILE", "help": "make the instance from this table: text, .xlsx or Parquet"},
    "target": {"metavar": "COLUMN", "help": "the column to predict"},
    "features": {"nargs": "+", "metavar": "A,B", "help": "the feature columns; by default all the others"},
    "drop": {"action": "append", "metavar": "A,B", "help": "leave out these columns"},
    "drop-text": {"action": "store_true", "help": "leave out the columns that hold text"},
    "drop-incomplete": {"action": "store_true", "help": "leave out the rows that lack a value"},
    "header": {
        "action": BooleanOptionalAction,
        "help": "whether a row names the columns; without one they are named 1, 2, ...",
    },
    "sheet": {"metavar": "NAME", "help": "the workbook's sheet; by default the first with the target"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "the decimal mark, if it is ambiguous"},
    "encoding": {"metavar": "NAME", "help": "the text encoding, where it is not detected"},
}


def add_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("tables")
    for flag, options in _FLAGS.items():
        group.add_argument(f"--{flag}", default=None, **options)


def _given(args: Namespace) -> dict[str, Any]:
    values = {flag: getattr(args, flag.replace("-", "_")) for flag in _FLAGS}
    return {flag: value for flag, value in values.items() if value is not None}


def replay_words(args: Namespace) -> list[str]:
    """The flags that read the same table again."""
    words = []
    for flag, value in _given(args).items():
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            text = ",".join(value) if isinstance(value, list) else value
            words += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    return words


def table_from(args: Namespace) -> "Table | None":
    given = _given(args)
    if not given:
        return None
    if "data" not in given:
        raise UsageError(f"{replay_words(args)[0]} describes a table; name its file with --data")
    if "target" not in given:
        raise UsageError("--data needs --target, the column to predict")
    from rvtheory._tables.table import read_table  # loads NumPy, which --help goes without

    keywords: dict[str, Any] = {
        flag.replace("-", "_"): next(csv.reader([",".join(value)])) if isinstance(value, list) else value
        for flag, value in given.items()
    }
    return read_table(keywords.pop("data"), **keywords)
