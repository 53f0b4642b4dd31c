"""The report's figures, as images that can be embedded. Only drawing imports matplotlib."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from rvtheory._base.errors import describe
from rvtheory._base.text import numeral, printable
from rvtheory._model.claim import Claim
from rvtheory._model.result import Result, Verdict
from rvtheory._views.html.rates import RATE_CAPTION, draw_rates, has_rate

Legend = Mapping[str, str]  # label: colour
Drawing = Callable[[Any, Sequence[Result]], Any]

# Told apart under the common colour blindnesses.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#000000")
GREY, RED = "#b4b9c0", "#c0362c"
# Beyond this many bytes a drawing has so many marks that pixels are lighter.
LARGEST_SVG = 250_000
SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rvtheory",
    "text.usetex": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
}


@dataclass(frozen=True)
class Picture:
    """A figure as a data URI, or the `error` that stopped it. `inches` is its width."""

    caption: str
    uri: str = ""
    inches: float = 0
    legend: Legend = field(default_factory=dict)
    error: str = ""


def available() -> bool:
    return find_spec("matplotlib") is not None


def pictures(claim: Claim | None, results: Sequence[Result]) -> list[Picture]:
    """The figures that one claim's results allow."""
    if not results or not available():
        return []
    found = []
    measured = [r for r in results if r.verdict != Verdict.INCONCLUSIVE or "estimate" in r.values]
    if claim is not None and claim.figure is not None and measured:
        found.append(_render(claim.figure, measured, ""))
    if tails := [r for r in results if len(r.records.get("tail", ())) and _has_tail(r)]:
        caption = "Observed tail against the bound. A curve that enters the shaded corner fails too often."
        found.append(_render(_tails, tails, caption))
    if rates := list(filter(has_rate, results)):
        found.append(_render(_rates, rates, RATE_CAPTION))
    # Where Hypothesis draws the inputs, n is only that of the tightest example.
    sized = [
        r for r in results if r.method != "property" and min(r.values.get(k, 0) for k in ("n", "slack")) > 0
    ]
    if len({result.values["n"] for result in sized}) > 1:
        caption = "The share of the bound used against n, a point for each instance. Above 1 it is broken."
        found.append(_render(_slacks, sized, caption))
    return found


def _has_tail(result: Result) -> bool:
    """A comparison's records are named by its author, so a "tail" there is something else."""
    values = result.values
    return (
        "median_lower" not in values
        and np.shape(result.records["tail"])[1:] == (2,)
        and values.get("allowed", 0) > 0
    )


def _render(draw: Drawing, results: Sequence[Result], caption: str) -> Picture:
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with rc_context(SETTINGS), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of glyphs that the browser has, and of empty axes
            figure = Figure(figsize=(6.4, 4), layout=None if caption else "constrained")
            legend = draw(figure, [replace(r, instance=printable(r.instance)) for r in results])
            _keep_names_literal(figure, results)
            kind, data = "svg+xml", _saved(figure, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
            if len(data) > LARGEST_SVG:
                kind, data = "png", _saved(figure, format="png", dpi=130)
    except Exception as error:
        return Picture(caption, error=describe(error))
    uri = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return Picture(caption, uri, figure.get_figwidth(), legend if caption else {})


def _saved(figure: Any, **options: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, **options)
    return buffer.getvalue()


def _keep_names_literal(figure: Any, results: Sequence[Result]) -> None:
    """A label that quotes a name with a `$` is not mathematics; an author's own `$\\delta$` still is."""
    from matplotlib.text import Text

    names = {name for r in results for name in (r.claim, r.instance, *r.notes, *r.values, *r.records)}
    if not (awkward := [printable(name) for name in names if "$" in name]):
        return
    for axes in figure.axes:
        axes.get_xticklabels(), axes.get_yticklabels()  # tick labels have no text until they are asked for
    for text in figure.findobj(Text):
        if r"\mathdefault" not in text.get_text() and any(name in text.get_text() for name in awkward):
            text.set_parse_math(False)


def _log_axes(figure: Any, xlabel: str, ylabel: str) -> Any:
    from matplotlib.ticker import NullLocator

    figure.set_size_inches(4.8, 3.2)
    axes = figure.add_axes((0.16, 0.15, 0.81, 0.82), xscale="log", yscale="log")
    for axis, label in ((axes.xaxis, xlabel), (axes.yaxis, ylabel)):
        axis.set_label_text(label, fontsize=9)
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(lambda value, _: numeral(round(value) if 1 <= value < 1e7 else float(value)))
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _span(axis: Any, low: float, high: float) -> tuple[float, float]:
    """Set an axis's range, with ticks at 2 and 5 where it has few decades."""
    axis.get_major_locator().set_params(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=7)
    return low, high


def _tails(figure: Any, results: Sequence[Result]) -> Legend:
    axes = _log_axes(figure, "t, as a share of the bound", "P(quantity > t) / allowed rate")
    ranked = sorted(results, key=lambda r: (r.verdict != Verdict.REFUTED, -r.values.get("slack", 0)))
    curves = [np.asarray(result.records["tail"]).T / [[1], [result.values["allowed"]]] for result in ranked]
    # Each curve is shown around the level at which it falls to its allowed rate.
    knees = [levels[max(np.sum(rates > 1) - 1, 0)] for levels, rates in curves]
    left, right = _span(axes.xaxis, max(min(*knees[: len(COLOURS)], 1) / 8, 1e-12), 3 * max(*knees, 1))
    highest = max(rates[levels >= left].max(initial=1) for levels, rates in curves)
    floor, top = _span(axes.yaxis, 1e-3, 3 * highest)
    axes.fill_between([1, right], 1, top, facecolor=(RED, 0.1), edgecolor=RED, linewidth=0.8)
    for rank, (levels, rates) in reversed(list(enumerate(curves))):
        style = {"color": COLOURS[rank], "lw": 1.6} if rank < len(COLOURS) else {"color": GREY, "lw": 0.7}
        x, y = [min(left, levels[0]), *levels, levels[-1]], [rates[0], *rates, 0]
        axes.plot(x, np.maximum(y, floor / 2), drawstyle="steps-pre", **style)
    axes.set(xlim=(left, right), ylim=(floor, top))
    others = len(ranked) - len(COLOURS)
    named = {result.instance: colour for result, colour in zip(ranked, COLOURS, strict=False)}
    return named | ({f"{others} more": GREY} if others > 0 else {})


def _rates(figure: Any, results: Sequence[Result]) -> Legend:
    return draw_rates(_log_axes(figure, "size", "quantile of the quantity"), results, COLOURS)


def _slacks(figure: Any, results: Sequence[Result]) -> Legend:
    axes = _log_axes(figure, "n", "share of the bound used")
    sizes, slacks = ([result.values[key] for result in results] for key in ("n", "slack"))
    floor, top = _span(axes.yaxis, min(*slacks, 1) / 2, 2 * max(*slacks, 1))
    axes.axhspan(1, top, facecolor=(RED, 0.1), edgecolor=RED, linewidth=0.8)
    legend = {}
    for result, n, slack in zip(results, sizes, slacks, strict=True):
        colour = {"supported": COLOURS[0], "refuted": RED}.get(result.verdict, GREY)
        legend[str(result.verdict) if colour != GREY else "undecided"] = colour
        axes.plot(n, slack, "o", color=colour, markersize=5, alpha=0.8)
        if "slack_lower" in result.values:
            ends = [result.values["slack_lower"], result.values.get("slack_upper", math.inf)]
            axes.plot([n, n], np.clip(ends, floor, top), color=colour, linewidth=1, alpha=0.6)
    axes.set(xlim=_span(axes.xaxis, min(sizes) / 1.6, max(sizes) * 1.6), ylim=(floor, top))
    return legend
