"""What the report draws for Lemma 3."""

from collections.abc import Sequence
from typing import Any

import rvtheory as rv


def bounds_against_condition(figure: Any, results: Sequence[rv.Result]) -> None:
    rows = [result.values for result in results if result.instance.startswith("condition-") and result.values]
    axes = figure.add_subplot()
    for key, label, style in (
        ("raw_bound", "Lemma 3: 2Kκ/n", "--"),
        ("preconditioned_bound", "preconditioned: 2Kr/n", "-."),
        ("sharp_bound", "sharp: K(r/n)(1 − r/2n)", ":"),
        ("average_stability", "measured Δ", "o-"),
    ):
        axes.loglog([row["condition_number"] for row in rows], [row[key] for row in rows], style, label=label)
    axes.set(
        xlabel="condition number κ(C)",
        ylabel="average stability",
        title="One sample in seven coordinate systems",
    )
    axes.legend()
