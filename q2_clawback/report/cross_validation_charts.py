"""Figures 1 to 5 of Kaehler et al. (2019) and its figure of rare taxa, for the user's data.

`pairs` has a row per habitat and weighting, with `error_rate`, `standard_error`, `distance`,
and `is_foreign` where the weights are another habitat's.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from .charts import DIVERGING, GREY, PALETTE, Chart, as_percent, legend, new_axes, short

COLOURS = {"uniform": PALETTE[1], "average": PALETTE[3], "bespoke": PALETTE[0], "given": PALETTE[2]}
MARKERS = {"uniform": "s", "average": "D", "bespoke": "o", "given": "^"}
# Beyond this, names on a scatter plot overlap.
MOST_NAMED_POINTS = 8
LARGEST_INCHES = 30
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def error_by_rank(by_level: pd.DataFrame) -> Chart:
    axes = new_axes(8.5, ylabel="Error rate")
    weightings = by_level.groupby("weighting", sort=False)
    width = 0.8 / len(weightings)
    for place, (name, rows) in enumerate(weightings):
        x = rows["level"] + (place + 0.5) * width - 0.4
        axes.bar(x, rows["wrong_rate"], width, color=COLOURS[name], label=name)
        short_of_rank = rows["error_rate"] - rows["wrong_rate"]
        axes.bar(x, short_of_rank, width, rows["wrong_rate"], color=COLOURS[name], alpha=0.4)
    axes.set_xticks(rows["level"], [short(rank) for rank in rows["rank"]])
    _finish(axes)
    return Chart(
        "error-by-rank",
        axes.figure,
        alt="Bars of the error rate at each rank, for each weighting.",
        caption="The dark part of a bar is reads given a false name; the pale part, reads whose "
        "name stops short. Mean over folds and habitats.",
    )


def error_by_habitat(pairs: pd.DataFrame, rank: str) -> Chart:
    habitats = pd.Index(pairs["habitat"].unique())
    height = min(1.3 + 0.36 * len(habitats), LARGEST_INCHES)
    axes = new_axes(8.5, height, xlabel=_error_label(rank), ylim=(len(habitats) - 0.5, -0.5))
    weightings = pairs[~pairs["is_foreign"]].groupby("weighting", sort=False)
    for shift, (name, rows) in zip(np.linspace(-0.22, 0.22, len(weightings)), weightings):
        y = habitats.get_indexer(rows["habitat"]) + shift
        _points(axes, rows["error_rate"], y, name, xerr=rows["standard_error"])
    axes.set_yticks(range(len(habitats)), [short(name) for name in habitats])
    for row in range(1, len(habitats), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=GREY, alpha=0.1, linewidth=0)
    axes.set_xlim(left=0)
    as_percent(axes.xaxis)
    legend(axes, "Weights")
    return Chart(
        "error-by-habitat",
        axes.figure,
        alt=f"The {rank} error rate of each weighting in each habitat.",
        caption="Mean over folds, with its standard error.",
    )


def cross_habitat_grid(pairs: pd.DataFrame, rank: str) -> Chart:
    habitats = list(pairs["habitat"].unique())
    source = pairs["weighting"].mask(pairs["weighting"] == "bespoke", pairs["habitat"])
    grid = pairs.assign(source=source).pivot(index="habitat", columns="source", values="error_rate")
    grid = 100 * grid.loc[habitats, ["uniform", "average", *habitats]]
    change = grid.sub(grid["uniform"], axis=0).to_numpy()
    limit = max(np.abs(change).max(), 1)

    side = 0.38 * len(habitats)
    axes = new_axes(5 + side, 2.8 + side, xlabel="Weights from", ylabel="Samples from")
    cells = axes.pcolormesh(change, cmap=DIVERGING, vmin=-limit, vmax=limit, edgecolors="white")
    axes.invert_yaxis()
    columns = [short(name) for name in grid.columns]
    axes.set_xticks(
        np.arange(len(columns)) + 0.5, columns, rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(np.arange(len(habitats)) + 0.5, columns[2:])
    axes.spines[:].set_visible(False)
    for (row, column), error in np.ndenumerate(grid.to_numpy()):
        axes.text(
            column + 0.5,
            row + 0.5,
            f"{error:.1f}",
            ha="center",
            va="center",
            fontsize=8,
            color="white" if abs(change[row, column]) > 0.6 * limit else "black",
            fontweight="bold" if column == row + 2 else "normal",
        )
    axes.figure.colorbar(cells, ax=axes, label="Change from uniform (points)")
    return Chart(
        "cross-habitat",
        axes.figure,
        alt=f"A grid of the {rank} error rate in each habitat under each set of weights.",
        caption=f"The {rank} error rate in per cent, bespoke weights in bold. Blue is better than "
        "uniform weights, and red is worse.",
    )


def error_against_distance(pairs: pd.DataFrame, rank: str) -> Chart:
    axes = new_axes(
        8.5,
        xlabel="Distance from the bespoke weights (Kullback-Leibler divergence, nats)",
        ylabel=_error_label(rank),
    )
    kinds = pairs["weighting"].mask(pairs["is_foreign"], "another habitat's")
    for name in ("another habitat's", *COLOURS):
        rows = pairs[kinds == name]
        _points(axes, rows["distance"], rows["error_rate"], name, yerr=rows["standard_error"])
    fit = _fit_line(axes, pairs["distance"], pairs["error_rate"])
    _finish(axes)
    return Chart(
        "error-against-distance",
        axes.figure,
        alt=f"The {rank} error rate against how far the weights are from the habitat's own.",
        caption=f"One point for each habitat and weighting, with its standard error. {fit}",
    )


def error_against_confusion(pairs: pd.DataFrame, habitats: pd.DataFrame, rank: str) -> Chart:
    axes = new_axes(xlabel="Confusion index", ylabel=_error_label(rank))
    rows = pairs[pairs["weighting"] == "bespoke"].merge(habitats[["habitat", "confusion_index"]])
    rows = rows[np.isfinite(rows["confusion_index"])]
    x, y = rows["confusion_index"], rows["error_rate"]
    _points(axes, x, y, "bespoke", yerr=rows["standard_error"])
    if len(rows) <= MOST_NAMED_POINTS:
        for name, point in zip(rows["habitat"], zip(x, y)):
            axes.annotate(short(name), point, (6, 4), textcoords="offset points", fontsize=9)
    fit = _fit_line(axes, x, y)
    axes.margins(0.15)
    axes.set_ylim(bottom=0)
    as_percent(axes.yaxis)
    return Chart(
        "error-against-confusion",
        axes.figure,
        alt=f"The {rank} error rate with bespoke weights against each habitat's confusion index.",
        caption=f"Each habitat under its bespoke weights, with its standard error. {fit}",
    )


def error_by_abundance(ranges: pd.DataFrame, rank: str) -> Chart:
    axes = new_axes(
        8.5,
        xlabel="The taxon's share of its habitat's reads",
        ylabel=_error_label(rank),
        xscale="log",
    )
    middles = ranges["abundance"] * np.sqrt(10)
    for name in ("uniform", "bespoke"):
        errors = ranges[f"{name}_error"]
        axes.plot(middles, errors, color=COLOURS[name], marker=MARKERS[name], label=name)
    lowest = np.log10(ranges["abundance"]).round().astype(int)
    powers = np.arange(lowest.min(), lowest.max() + 2)
    labels = ["10" + str(power).translate(SUPERSCRIPTS) if power else "1" for power in powers]
    axes.set_xticks(10.0**powers, labels)
    axes.minorticks_off()
    _finish(axes)
    return Chart(
        "error-by-abundance",
        axes.figure,
        alt=f"The {rank} error rate of taxa from rare to common, with uniform and bespoke weights.",
        caption="Mean over the taxa in each tenfold range, each taxon counting once per habitat.",
    )


def _error_label(rank: str) -> str:
    return f"{short(rank).capitalize()} error rate"


def _points(axes: Axes, x: pd.Series, y: pd.Series, name: str, **bars: pd.Series) -> None:
    if len(x):
        axes.errorbar(
            np.asarray(x),
            np.asarray(y),
            **{direction: sizes.to_numpy() for direction, sizes in bars.items()},
            color=COLOURS.get(name, GREY),
            marker=MARKERS.get(name, "."),
            markersize=5,
            linestyle="none",
            elinewidth=0.8,
            label=name,
        )


def _fit_line(axes: Axes, x: pd.Series, y: pd.Series) -> str:
    """Draw the least-squares line and describe it, if the points can disagree with one."""
    if len(x) < 3 or x.nunique() < 2 or y.nunique() < 2:
        return ""
    line = stats.linregress(x, y)
    ends = np.array([x.min(), x.max()])
    axes.plot(ends, line.intercept + line.slope * ends, color="black", linewidth=1, linestyle="--")
    return f"The line is a least-squares fit to {len(x):,} points, with r² = {line.rvalue**2:.2f}."


def _finish(axes: Axes) -> None:
    axes.set_ylim(bottom=0)
    as_percent(axes.yaxis)
    legend(axes, "Weights")
