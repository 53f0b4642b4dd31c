"""What the report draws for Theorem 1."""

from typing import Any

import rvtheory as rv


def slack_against_n(figure: Any, results: list[rv.Result]) -> None:
    axes = figure.subplots()
    runs = [r.values for r in results if r.instance.startswith("far-start") and "slack" in r.values]
    runs = sorted(runs or [r.values for r in results if "slack" in r.values], key=lambda run: run["n"])
    sizes = [run["n"] for run in runs]
    axes.loglog(sizes, [run["worst"] for run in runs], ":", label="the worst point of W")
    axes.loglog(sizes, [run["bound"] for run in runs], "o-", label="the bound")
    axes.loglog(sizes, [run["slack"] * run["bound"] for run in runs], "s-", label="observed, at its level")
    axes.set(xlabel="n", ylabel="excess risk", title="The bound and the observed risk, against n")
    axes.legend()
