"""The page of summarize-weights."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.spatial.distance import squareform

from ..messages import percent
from ..weights.summary import RankWeights, Summary
from .charts import PALETTE, SEQUENTIAL, Chart, as_percent, legend, new_axes, short
from .page import render
from .table import Table

TOP_TAXA = 10
LONGEST_NAME = 40
CURVE_POINTS = 300


def write_summary(
    output_dir: str | Path, summary: Summary, confusion: Sequence[float] | None = None
) -> None:
    """`confusion` has the confusion index of each set, if there is a reference."""
    several = len(summary.labels) > 1
    render(
        "weights.html",
        output_dir,
        summary=summary,
        deepest=summary.by_rank[-1],
        gaps=summary.distances.iloc[:, -1],
        confusion=confusion,
        overview=_overview(summary, confusion),
        curves=_curves(summary),
        tops=[
            _top_taxa(rank, level, summary.labels)
            for level, rank in reversed(list(enumerate(summary.by_rank, start=1)))
        ],
        taxa=_taxa_table(summary),
        grid=_distance_grid(summary) if len(summary.labels) > 2 else None,
        distances=_distances_table(summary) if several else None,
    )


def _overview(summary: Summary, confusion: Sequence[float] | None) -> Table:
    headings = {
        "taxa": "Taxa",
        "at_offset": "Taxa with only the offset",
        "offset_share": "Weight in the offset",
        "effective_taxa": "Effective taxa",
        "taxa_for_half": "Taxa with half the weight",
        "taxa_for_most": "Taxa with 99%",
        "from_uniform": "Distance from uniform",
    }
    frame = pd.DataFrame(summary.concentrations).rename(columns=headings)
    frame.insert(0, "Weights", summary.labels)
    if confusion is not None:
        frame["Confusion index"] = confusion
    return Table("concentration", frame, {"Weight in the offset": "percent"})


def _curves(summary: Summary) -> Chart:
    axes = new_axes(
        7.5,
        max(3.4, 0.6 + 0.2 * len(summary.labels)),
        xscale="log",
        xlabel="Number of taxa, heaviest first",
        ylabel="Their share of the weight",
        ylim=(0, 1.02),
    )
    for label, cumulative in zip(summary.labels, summary.cumulative):
        taxa = np.unique(np.geomspace(1, len(cumulative), CURVE_POINTS).round().astype(int))
        axes.plot(taxa, cumulative[taxa - 1], label=short(label))
    as_percent(axes.yaxis)
    if len(summary.labels) > 1:
        legend(axes)
    return Chart(
        "cumulative-weight",
        axes.figure,
        "Curves of the share of the weight that the heaviest taxa hold.",
        "The sooner a curve rises, the fewer taxa hold the weight.",
    )


def _top_taxa(rank: RankWeights, level: int, labels: list[str]) -> Chart:
    names = [short(name, LONGEST_NAME) for name in rank.names[:TOP_TAXA]]
    weights = rank.weights[:TOP_TAXA]
    if len(labels) == 1:
        axes = new_axes(6, 0.8 + 0.26 * len(names))
        bars = axes.barh(range(len(names)), weights[:, 0], color=PALETTE[0])
        axes.bar_label(bars, [percent(weight) for weight in weights[:, 0]], padding=3, fontsize=9)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlim=(0, 1.2 * weights.max()), xticks=[], ylim=(len(names) - 0.5, -0.5))
        axes.spines["bottom"].set_visible(False)
    else:
        axes = _grid(100 * weights, names, labels, "{:.1f}")
    axes.set_title(rank.title, loc="left", fontweight="bold")
    alt = f"The heaviest taxa at the rank {rank.title}, led by {rank.names[0]}."
    return Chart(f"top-taxa-{level}", axes.figure, alt)


def _grid(values: np.ndarray, rows: list[str], labels: list[str], form: str) -> Axes:
    """A heat map with its values written in, and one column per set of weights."""
    columns = [short(label, 24) for label in labels]
    height = 0.8 + 0.27 * len(rows) + 0.055 * max(map(len, columns))
    axes = new_axes(max(6, 3.4 + 0.48 * len(columns)), height)
    most = values.max() or 1
    axes.pcolormesh(values, cmap=SEQUENTIAL, vmin=0, vmax=most, edgecolors="white", linewidth=0.5)
    for (row, column), value in np.ndenumerate(values):
        colour = "black" if value > 0.55 * most else "white"
        style = {"ha": "center", "va": "center", "fontsize": 8.5, "in_layout": False}
        axes.text(column + 0.5, row + 0.5, form.format(value), color=colour, **style)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, **slant)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return axes


def _taxa_table(summary: Summary) -> Table:
    one = len(summary.labels) == 1
    headings = ["Weight"] if one else [f"Weight: {label}" for label in summary.labels]
    frame = pd.concat(
        pd.DataFrame(
            {
                "Taxon": rank.names,
                "Rank": rank.title,
                **dict(zip(headings, rank.weights.T)),
                "Lineage": rank.lineages,
            }
        )
        for rank in reversed(summary.by_rank)
    )
    formats = {**dict.fromkeys(headings, "percent"), "Lineage": "lineage"}
    return Table("taxa", frame, formats, filters=["Rank"], page_size=10)


def _distance_grid(summary: Summary) -> Chart:
    square = squareform(summary.distances.iloc[:, -1].to_numpy())
    axes = _grid(square, [short(label) for label in summary.labels], summary.labels, "{:.2f}")
    what = "Bray-Curtis distance between each pair of sets at the deepest rank."
    return Chart("distance-grid", axes.figure, f"A grid of the {what}", f"The {what}")


def _distances_table(summary: Summary) -> Table:
    frame = summary.distances.sort_values(summary.distances.columns[-1], kind="stable")
    return Table("distances", frame.rename_axis(["Weights", "Other"]).reset_index(), page_size=10)
