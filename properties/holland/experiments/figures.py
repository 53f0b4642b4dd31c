"""The experiments' figures. Each draws one claim's results on the matplotlib Figure that it is handed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.properties.holland.experiments.setting import BATCH, LABELS, NOISES

Results = Sequence[rv.Result]
# A family shares a hue; the colours are told apart under the common colour blindnesses.
STYLES = {
    "rv_sgd_ave": ("#0072B2", "-"),
    "rv_sgd": ("#0072B2", "--"),
    "rv_sgd_ave_cv": ("#D55E00", "-"),
    "rv_sgd_cv": ("#D55E00", "--"),
    "sub_process": ("#999999", ":"),
    "sgd_ave": ("#999999", "-"),
    "sgd": ("#999999", "--"),
    "clipped_sgd": ("#CC79A7", "-"),
    "median_sgd_ave": ("#009E73", "-"),
    "ball_sgd_ave": ("#009E73", "--"),
    "erm_gd": ("#000000", "-"),
    "rgd_m": ("#D55E00", "-"),
    "rgd_mom": ("#E69F00", "--"),
    "rgd_lec": ("#E69F00", ":"),
}


def median_interval(x: Any) -> tuple[float, float, float]:
    """The median between the order statistics that hold the true one with probability at least 0.99."""
    from scipy.stats import binom

    padded = np.concatenate([[-np.inf], np.sort(x), [np.inf]])
    j = int(binom.ppf(0.005, len(x), 0.5))
    return float(padded[j]), float(np.median(x)), float(padded[-1 - j])


def panels(fig: Any, title: str, rows: int, columns: int, height: float, **shared: Any) -> Any:
    fig.set_size_inches(10, height)
    fig.set_layout_engine("constrained")
    fig.suptitle(title)
    axes = fig.subplots(rows, columns, squeeze=False, **shared)
    for ax in axes.flat:
        ax.grid(alpha=0.25)
        ax.spines[["top", "right"]].set_visible(False)
    return axes


def line(ax: Any, name: str, x: Any, y: Any, **extra: Any) -> None:
    colour, dashes = STYLES[name]
    width = 2.4 if name.startswith("rv") else 1.4
    ax.loglog(x, y, color=colour, linestyle=dashes, linewidth=width, label=LABELS[name], **extra)


def box(ax: Any, records: Any, names: Sequence[str]) -> None:
    """Quartiles, whiskers at 5% and 95%, and a diamond at the mean."""
    drawn = ax.boxplot(
        [records[name] for name in names],
        tick_labels=[LABELS[name].replace(", ", ",\n") for name in names],
        whis=(5, 95),
        showfliers=False,
        showmeans=True,
        patch_artist=True,
        medianprops={"color": "black"},
        meanprops={"marker": "D", "markerfacecolor": "white", "markeredgecolor": "black", "markersize": 4},
    )
    for name, patch in zip(names, drawn["boxes"], strict=True):
        patch.set_facecolor((STYLES.get(name, STYLES["sgd"])[0], 0.55))
    ax.set_ylabel("excess risk (whiskers 5–95%, ◇ mean)")


def trajectories(fig: Any, results: Results) -> None:
    statistics: dict[str, Any] = {"median": np.median, "mean": np.mean, "standard deviation": np.std}
    title = "Excess risk against gradient cost (the paper's Figure 2)"
    axes = panels(fig, title, len(results), 3, 1.4 + 3.2 * len(results), sharex=True, sharey="row")
    for row, result in zip(axes, results, strict=True):
        for ax, (label, statistic) in zip(row, statistics.items(), strict=True):
            for name in STYLES:
                if (path := result.records.get(f"{name}_path")) is not None:
                    line(ax, name, result.records["budgets"][0], statistic(path, axis=0))
            ax.set_title(f"{NOISES[result.instance]}: {label}", fontsize=10)
        row[0].set_ylabel("excess risk")
    for ax in axes[-1]:
        ax.set_xlabel("gradient evaluations")
    fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)


def boxes(fig: Any, results: Results) -> None:
    title = "Final excess risk with half the directions flat (the paper's Figure 3, left)"
    axes = panels(fig, title, 1, len(results), 4)
    for ax, result in zip(axes[0], results, strict=True):
        box(ax, result.records, ["start", "rv_sgd_ave", *BATCH])
        ax.set_ylim(bottom=0)
        v = result.values
        ax.set_title(f"Log-normal noise, n = {v['n']:g}, d = {v['d']:g}, μ = {v['mu']:g}", fontsize=10)


def costs(fig: Any, results: Results) -> None:
    records = results[0].records
    ns, ds = np.asarray(records["ns"][0]), np.asarray(records["ds"][0])
    sweeps = [("d", ds, ns == ns.max(), f"n = {ns.max():g}"), ("n", ns, ds == ds.min(), f"d = {ds.min():g}")]
    title = "Cost of one pass of RV-SGDAve and of 40 batch steps (the paper's Figure 3, right)"
    axes = panels(fig, title, 2, 2, 6.5, sharex="col", sharey="row")
    for row, kind, label in zip(
        axes, ("seconds", "work"), ("median CPU seconds a trial", "counted work"), strict=True
    ):
        for ax, (variable, x, chosen, fixed) in zip(row, sweeps, strict=True):
            for name in ("rv_sgd_ave", *BATCH):
                line(ax, name, x[chosen], np.median(records[f"{name}_{kind}"], axis=0)[chosen], marker=".")
            ax.set_xticks(x[chosen], [f"{value:g}" for value in x[chosen]])
            ax.set_xticks([], minor=True)
            ax.set_xlabel(f"{variable}, at {fixed}" if kind == "work" else "")
        row[0].set_ylabel(label)
    fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)


def cross_validation(fig: Any, results: Results) -> None:
    title = "Held-out validation against cross-validation (the paper's Figure 1)"
    axes = panels(fig, title, 1, len(results), 4, sharey=True)
    for ax, result in zip(axes[0], results, strict=True):
        box(ax, result.records, ["rv_sgd", "rv_sgd_cv", "rv_sgd_ave", "rv_sgd_ave_cv"])
        ax.set_yscale("log")
        ax.tick_params(axis="x", labelsize=9)
        ax.set_title(NOISES[result.instance], fontsize=10)
        ax.label_outer()


def exponents(fig: Any, results: Results) -> None:
    rows: dict[str, Any] = {
        "error": {"rv": (-0.5, 0, 1), "rgd": (-0.5, 0.5, 0.5)},
        "cost": {"rv": (1, 1, 1), "rgd": (1, 1, 1)},
    }
    title = "Fitted exponents (median, 99% interval) and the largest in Table 1"
    axes = panels(fig, title, 1, 2, 4, sharey=True)
    for ax, (kind, printed) in zip(axes[0], rows.items(), strict=True):
        for key, name, offset in (("rv", "rv_sgd_ave", -0.12), ("rgd", "rgd_mom", 0.12)):
            fits = [median_interval(results[0].records[f"{key}_{kind}_{v}"]) for v in ("n", "d", "log")]
            (low, middle, high), x, colour = np.transpose(fits), np.arange(3) + offset, STYLES[name][0]
            ax.errorbar(x, middle, [middle - low, high - middle], fmt="o", color=colour, label=LABELS[name])
            ax.plot(x, printed[key], "_", color=colour, markersize=22, label=f"Table 1, {LABELS[name]}")
        ax.set(title=kind.capitalize(), xticks=range(3), xticklabels=["n", "d", "ln(1/δ)"], xlim=(-0.5, 2.5))
    axes[0, 0].set_ylabel("exponent")
    fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
