"""Which columns were asked for."""

import difflib
from collections import Counter
from collections.abc import Sequence

from rvtheory._base.errors import UsageError, suggest
from rvtheory._tables.cells import END, Cells, counted, key, listed, split, tidy
from rvtheory._tables.numbers import is_number


def _matches(table: Cells, wanted: str) -> list[int]:
    names = table.names
    exact = [j for j, name in enumerate(names) if name == tidy(wanted)]
    matches = exact or [j for j, name in enumerate(names) if key(name) == key(wanted)]
    if matches and tidy(wanted):
        return matches
    if not table.has_header:
        raise UsageError(f"it has no column {wanted!r}; they are named 1 to {len(names)}")
    keys = [key(name) for name in names]
    nearest = difflib.get_close_matches(key(wanted), keys, n=1)
    guess = names[keys.index(nearest[0])] if nearest else wanted
    other = "; if there is no header, give --no-header" * any(map(is_number, [wanted, *names]))
    raise UsageError(f"it has no column {wanted!r}; {suggest(guess, (n[:60] for n in names if n))}{other}")


def choose(
    table: Cells, target: str, features: Sequence[str] | None, drop: Sequence[str], notes: list[str]
) -> list[int]:
    """The target's column, then the features'."""
    names, found, unknown = table.names, {}, []
    for wanted in dict.fromkeys([target, *(features or ()), *drop]):
        try:
            found[wanted] = _matches(table, wanted)
        except UsageError as error:
            unknown.append(str(error))
    if unknown:
        raise UsageError("; ".join(unknown))
    y, dropped = found[target][0], {j for name in drop for j in found[name]}
    if y in dropped:
        raise UsageError(f"{names[y]!r} is the target; take it out of --drop")
    if features is None:
        x = [j for j, name in enumerate(names) if name and j not in found[target]]
    else:
        x = [j for name in features for j in found[name]]
    if unused := [
        names[j] for j in sorted({*range(len(names))} - {*found[target], *x, *dropped}) if names[j]
    ]:
        notes.append(f"left out {counted(len(unused), 'column')} not in --features: {listed(unused)}")
    if dropped:
        shown = listed(names[j] for j in sorted(dropped))
        notes.append(f"left out {counted(len(dropped), 'column')} named in --drop: {shown}")
    x = [j for j in x if j not in dropped]
    for j, count in Counter([y, *x]).items():
        if count > 1:
            raise UsageError(
                f"{names[j]!r} is {'the target' if j == y else 'listed twice'}; drop it from --features"
            )
    if len(found[target]) > 1:
        raise UsageError(_same_name(found[target], target))
    return [y, *x]


def _same_name(columns: list[int], name: str) -> str:
    return f"columns {columns[0] + 1} and {columns[1] + 1} are both named {name!r}; rename one"


def naming_problems(table: Cells, chosen: list[int], explicit: bool, notes: list[str]) -> list[str]:
    """Names that chosen columns share, and values under no name. A leading unnamed column is an index."""
    names = table.names
    shared = [name for name, count in Counter(names[j] for j in chosen).items() if count > 1]
    problems = [_same_name([j for j in chosen if names[j] == name], name) for name in shared]
    for j, column in enumerate(table.columns):
        if names[j] or not column.replace(END, "").strip():
            continue
        if any(names[:j]) and not explicit:
            line = next(line for line, cell in zip(table.lines, split(column), strict=True) if cell.strip())
            problems.append(f"row {line}, column {j + 1} has a value but no name; name it, or use --features")
        notes.append(f"left out column {j + 1}, an unnamed {'column' if any(names[:j]) else 'index'}")
    return problems
