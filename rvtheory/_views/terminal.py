"""Results and progress in a terminal. Every string goes in as Text, so none is read as markup."""

import io
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from rvtheory._base.text import numeral, printable
from rvtheory._model.claim import fitted_constant
from rvtheory._model.result import Result, Results, Verdict, by_claim
from rvtheory._views import wording
from rvtheory._workers.bench import Progress

STYLES = {"proved": "bold green", "supported": "green", "refuted": "bold red", "refuted (known)": "cyan"}
# What a row already shows, or what only the JSON needs.
SHOWN = ("estimate", "lower", "upper", "allowed", "slack", "smallest_constant", "tolerance")
MOST_VALUES = 30
SIGNS = {"≤": "<=", "≥": ">=", "−": "-", "×": "x", "·": "*", "√": "sqrt", "→": "->", "‖": "||", "±": "+-"}
SIGNS |= {"⌈": "ceil(", "⌉": ")", "⌊": "floor(", "⌋": ")", "∞": "inf", "…": "...", "′": "'"}


def spell(error: UnicodeError) -> tuple[str, int]:
    """A codec's error handler, for terminals without Greek letters and signs: δ becomes delta."""
    assert isinstance(error, UnicodeEncodeError)
    sign = error.object[error.start]
    name = unicodedata.name(sign, "")
    if name.startswith("GREEK") and len(name.split()) == 4:
        word = name.split()[-1].replace("LAMDA", "LAMBDA")
        return word.lower() if "SMALL" in name else word.title(), error.start + 1
    plain = "".join(SIGNS.get(part, part) for part in unicodedata.normalize("NFKC", sign))
    mark = "^" if "SUPERSCRIPT" in name else "_" if "SUBSCRIPT" in name else ""
    return mark + plain if plain.isascii() else ascii(sign)[1:-1], error.start + 1


def plain_text(results: Results, *, summary: bool = True) -> str:
    buffer = io.StringIO()
    show(Console(file=buffer, width=120, color_system=None, force_jupyter=False), results, summary=summary)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def show(console: Console, results: Results, *, summary: bool = True, values: bool = False) -> None:
    if results._run.mutants:
        _mutants(console, results)
    else:
        _rows(console, results, values or len(results) <= 2)
    for tree in wording.failed_proofs(results):
        console.print()
        console.print(_tree(tree))
    if summary:
        console.print()
        for line in wording.surprises(results):
            console.print(Text(line, "bold"))
        console.print(Text(wording.summary(results), {0: "green", 1: "red", 3: "yellow"}[results.status]))


def _rows(console: Console, results: Results, values: bool) -> None:
    """A table whose rows have free text between them, which is why it is laid out by hand."""
    rows = [(f"  {printable(result.instance)}", *wording.cells(result)) for result in results]
    head = ("claim / instance", *wording.HEADINGS)
    widths = [min(36, max(len(row[i]) for row in [head, *rows])) for i in range(len(head))]

    if (
        sum(widths) + 2 * len(widths) > console.width
    ):  # a narrow terminal loses the method, then long names wrap
        widths[2] = 0
        widths[0] = max(2, min(widths[0], console.width - sum(widths[1:]) - 2 * len(widths)))

    def line(row: tuple[str, ...], style: str) -> Text:
        cells = [
            cell.rjust(w) if i in (3, 5, 6) else cell.ljust(w)
            for i, (cell, w) in enumerate(zip(row, widths, strict=True))
        ]
        if len(row[0]) > widths[0]:
            cells[0] += "\n" + " " * widths[0]
        text = Text("  ").join(
            Text(cell, style if i == 1 or row is head else "") for i, cell in enumerate(cells) if widths[i]
        )
        text.rstrip()
        return text

    console.print(line(head, "dim"), soft_wrap=True)
    row_of = dict(zip(map(id, results), rows, strict=True))
    for name, own in by_claim(results).items():
        console.print(Text(printable(name), "bold"))
        for result in own:
            row = row_of[id(result)]
            console.print(line(row, STYLES.get(row[1], "yellow")), soft_wrap=True)
            for remark in wording.remarks(result) + (_numbers(results, result) if values else []):
                console.print(Padding(Text(remark, "dim"), (0, 0, 0, 6), expand=False))
            if result.replay:
                console.print(Text(f"      replay: {printable(result.replay)}", "dim"), soft_wrap=True)


def _numbers(results: Results, result: Result) -> list[str]:
    shown = {key: value for key, value in result.values.items() if not key.startswith(SHOWN)}
    if "lower" not in result.values and "allowed" in result.values:  # there the row's `allowed` is the bound
        shown.pop("bound", None)
    pairs = [f"{key}={numeral(value, 8)}" for key, value in shown.items()]
    if len(pairs) > MOST_VALUES:
        pairs[MOST_VALUES // 2 :] = [f"and {len(pairs) - MOST_VALUES // 2} more under --json"]
    lines = [", ".join(pairs)] if pairs else []
    name = fitted_constant(results._claims[result.claim]) if result.claim in results._claims else None
    if result.verdict == Verdict.SUPPORTED and name and (fitted := wording.fitted(result)):
        lines.append(f"holds here down to {name} = {fitted}")
    return [printable(line) for line in lines]


def _tree(node: wording.Node) -> Tree:
    verdict = node.verdict or "not run"
    name, detail = printable(f"{node.name}  "), printable(f"  {node.detail}")
    tree = Tree(Text.assemble(name, (verdict, STYLES.get(verdict, "yellow")), (detail, "dim")))
    tree.children = [_tree(child) for child in node.children]
    return tree


def _mutants(console: Console, results: Results) -> None:
    table = Table("mutant", "kind", "killed by", "missed by", box=None, header_style="dim")
    for column in table.columns:
        column.overflow = "fold"
    for row in results._run.mutants or ():
        killers = (
            Text(printable("\n".join(row["killed_by"])), "green")
            if row["killed_by"]
            else Text("SURVIVED", "bold red")
        )
        missed = "\n".join(name for name in row["tried"] if name not in row["killed_by"])
        table.add_row(Text(printable(row["name"])), row["kind"], killers, Text(printable(missed)))
    console.print(table)


@contextmanager
def progress_bars(console: Console) -> Iterator[Progress | None]:
    """A bar for the run and one for each sampling check, gone when the run ends."""
    if not console.is_terminal:
        yield None
        return
    from rich import progress

    columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
    counts = (progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    lock = threading.Lock()
    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(*columns, *counts, console=console, transient=True, refresh_per_second=4) as bars:

        def update(name: str, done: int | None, total: int) -> None:
            with lock:
                if done is None:
                    if name in tasks:
                        bars.remove_task(tasks.pop(name))
                    return
                if name not in tasks:
                    tasks[name] = bars.add_task(printable(name) or "checks", total=total)
                bars.update(tasks[name], completed=done, total=total)

        yield update
