"""The figure of a rate: the measured quantile against the size, on logarithmic axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rvtheory._base.text import numeral
from rvtheory._model.result import Result

RATE_CAPTION = "The quantile at each size, with its limits. Dashed: the claimed order, from the first point."


def has_rate(result: Result) -> bool:
    return "exponent_order" in result.values and bool(np.any(np.asarray(result.records["rate"])[:, 1] > 0))


def draw_rates(axes: Any, results: Sequence[Result], colours: Sequence[str]) -> dict[str, str]:
    """Draw on logarithmic axes, and return the legend."""
    legend = {}
    for index, result in enumerate(results):
        rows, colour = np.asarray(result.records["rate"]), colours[index % len(colours)]
        size, estimate, low, high, order = rows[rows[:, 1] > 0].T
        axes.plot(size, estimate, "o-", color=colour, markersize=4, linewidth=1.3)
        axes.vlines(size, np.maximum(low, estimate / 30), np.minimum(high, 30 * estimate), color=colour)
        axes.plot(size, order * estimate[0] / order[0], "--", color=colour, linewidth=1, alpha=0.7)
        legend[f"{result.instance}: exponent {numeral(result.values.get('estimate')) or 'unknown'}"] = colour
    for axis in (axes.xaxis, axes.yaxis):
        low, high = axis.get_view_interval()
        axis.get_major_locator().set_params(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=7)
    return legend
