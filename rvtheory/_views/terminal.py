"""Results and progress in a terminal. Every string goes in as Text, so none is read as markup."""

import io
import textwrap
import unicodedata

from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from rvtheory._base.text import numeral, printable
from rvtheory._engine.commands import spelled_for
from rvtheory._model.claim import fitted_constant
from rvtheory._model.result import Result, Results, Verdict, by_claim
from rvtheory._views import conclusions, derivations, overview, wording
from rvtheory._views.grid import show_grids

STYLES = {"proved": "bold green", "supported": "green", "refuted": "bold red", "refuted (known)": "cyan"}
# What a row already shows, or what only the JSON needs.
SHOWN = ("estimate", "lower", "upper", "allowed", "slack", "smallest_constant", "tolerance")
MOST_VALUES = 30
MOST_ROWS = 40  # a run with no more checks shows them all
MOST_ROWS_IF_FAILED = 10  # where the steps of a proof need the room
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


class Terminal(Console):
    def __init__(self, *, stderr: bool) -> None:
        super().__init__(stderr=stderr, highlight=False)
        self.width = self.width if self.is_terminal else max(self.width, 120)

    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which here means that something was refuted."""
        raise BrokenPipeError


def plain_text(results: Results, *, summary: bool = True) -> str:
    buffer = io.StringIO()
    console = Console(file=buffer, width=120, color_system=None, force_jupyter=False)
    show(console, results, summary=summary, verbose=True)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def show(
    console: Console, results: Results, *, summary: bool = True, values: bool = False, verbose: bool = False
) -> None:
    """Without `verbose`, a long run shows a line for each family that passed, and rows only for the rest."""
    if results._run.mutants:
        _mutants(console, results, verbose)
    else:
        most = MOST_ROWS_IF_FAILED if results.status == 1 and results.steps else MOST_ROWS
        brief = not (verbose or values) and len(results) > most
        folded, rows = overview.fold(results) if brief else ([], list(results))
        _families(console, folded)
        steps = [
            step
            for step in results.steps
            if verbose or step.verdict in (Verdict.REFUTED, Verdict.INCONCLUSIVE)
        ]
        in_full = verbose or all("tree" in result.evidence for result in results)
        _rows(console, results, [*rows, *steps], values or len(results) <= 2, in_full)
        show_grids(console, results, STYLES)
    for tree in wording.failed_proofs(results):
        console.print()
        console.print(_tree(tree if verbose else overview.path_to_faults(tree)))
    if summary:
        console.print()
        for line in conclusions.remarks(results):
            console.print(Text(line), soft_wrap=True)
        for line in conclusions.surprises(results):
            console.print(Text(line, "bold"), soft_wrap=True)
        console.print(Text(wording.summary(results), {0: "green", 1: "red", 3: "yellow"}[results.status]))


def _families(console: Console, families: list[overview.Family]) -> None:
    names = [printable(family.name) for family in families]
    width = min(40, max(map(len, names), default=0))
    if families:
        head = f"{'as expected':{width}}  {'category':10}  {'bound used':>10}  verdicts (--verbose: all rows)"
        console.print(Text(head, "dim"), soft_wrap=True)
    for name, family in zip(names, families, strict=True):
        cells = f"  {family.category:10}  {numeral(family.share_used):>10}  "
        console.print(
            Text.assemble((name.ljust(width), "bold"), cells, (family.tally, "green")), soft_wrap=True
        )


def _rows(console: Console, results: Results, shown: list[Result], values: bool, in_full: bool) -> None:
    """A table whose rows have free text between them, which is why it is laid out by hand."""
    if not shown:
        return
    rows = [(f"  {printable(result.instance)}", *wording.cells(result)) for result in shown]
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
    row_of = dict(zip(map(id, shown), rows, strict=True))
    for name, own in by_claim(shown).items():
        about = [own[0].category] * (own[0].category != "theorem") + ["a step of the proof"] * (
            own[0].origin == "step"
        )
        console.print(
            Text.assemble((printable(name), "bold"), (f"  ({', '.join(about)})" if about else "", "dim"))
        )
        for result in own:
            row = row_of[id(result)]
            console.print(line(row, STYLES.get(row[1], "yellow")), soft_wrap=True)
            for remark in wording.remarks(result) + (_numbers(results, result) if values else []):
                console.print(Text(_indented(remark, console.width), "dim"), soft_wrap=True)
            for text in derivations.told(result, in_full=in_full):
                console.print(Text(_indented(printable(text), console.width), "dim"), soft_wrap=True)
            if result.replay:
                command = spelled_for(result.replay, console.encoding)
                console.print(Text(f"      replay: {command}", "dim"), soft_wrap=True)


def _indented(text: str, width: int) -> str:
    lines = (line for part in text.split("\n") for line in textwrap.wrap(part, max(width - 6, 20)))
    return "\n".join(f"      {line}" for line in lines)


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


def _mutants(console: Console, results: Results, verbose: bool) -> None:
    rows = results._run.mutants or ()
    if not verbose and len(rows) > MOST_ROWS:
        rows = [row for row in rows if not row["killed_by"]]
    table = Table("mutant", "kind", "killed by", "missed by", box=None, header_style="dim")
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        killers = (
            Text(printable("\n".join(row["killed_by"])), "green")
            if row["killed_by"]
            else Text("SURVIVED", "bold red")
        )
        missed = "\n".join(name for name in row["tried"] if name not in row["killed_by"])
        table.add_row(Text(printable(row["name"])), row["kind"], killers, Text(printable(missed)))
    console.print(table if rows else Text("--verbose shows which claims killed each mutant", "dim"))
