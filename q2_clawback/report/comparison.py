"""The page of compare-classifications."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .charts import GREY, PALETTE, Chart, as_percent, legend, new_axes
from .page import render
from .table import Table

COLOURS = {"Deeper": PALETTE[0], "Shallower": GREY, "Different": PALETTE[1]}
VARIANT_FORMATS = {"Variant": "id", "Reads": "count", "Baseline": "lineage", "Weighted": "lineage"}


def write_comparison(output_dir: str | Path, comparison: Any) -> None:
    """`comparison` is what `evaluation.comparison.compare` returns."""
    units = ["reads", "variants"] if comparison.has_reads else ["variants"]
    shares = comparison.overall / comparison.overall.sum()
    by_rank = comparison.by_rank
    top = by_rank.loc[by_rank.index[0][0], "variants"]
    taxa = comparison.taxa
    deepest = by_rank.index[-1][0]
    render(
        "comparison.html",
        output_dir,
        comparison=comparison,
        unit=units[0],
        totals=comparison.overall.sum(),
        shares=shares,
        deepest=deepest,
        named={unit: _named_shares(by_rank, comparison.species or deepest, unit) for unit in units},
        vanished=((taxa["rank"] == deepest) & (taxa["weighted_variants"] == 0)).sum(),
        other_reference=top["Different"] > top["Same"],
        charts=[_chart(by_rank, unit) for unit in units],
        ranks=_ranks_table(by_rank, units),
        taxa=_taxa_table(taxa, units[0]),
        calls=_calls_table(comparison.changed, comparison.has_reads),
        undecided=_undecided_table(comparison),
    )


def _named_shares(by_rank: pd.DataFrame, rank: str, unit: str) -> tuple[float, float]:
    """The shares that have a name at this rank, in the baseline and with weights."""
    shares = by_rank.loc[rank, unit] / by_rank.loc[rank, unit].sum()
    both = shares["Same"] + shares["Different"]
    return both + shares["Shallower"], both + shares["Deeper"]


def _wide(by_rank: pd.DataFrame, unit: str) -> pd.DataFrame:
    ranks, outcomes = (by_rank.index.unique(level) for level in (0, 1))
    return by_rank[unit].unstack().loc[ranks, outcomes]


def _chart(by_rank: pd.DataFrame, unit: str) -> Chart:
    amounts = _wide(by_rank, unit)
    shares = amounts.div(amounts.sum(axis=1), axis=0)[list(COLOURS)]
    axes = new_axes(6, 1.1 + 0.3 * len(shares), xlabel=f"Share of {unit}")
    lefts = shares.cumsum(axis=1) - shares
    for outcome, colour in COLOURS.items():
        axes.barh(shares.index, shares[outcome], left=lefts[outcome], color=colour, label=outcome)
    axes.invert_yaxis()
    axes.set_xlim(0, min(1, 1.05 * shares.sum(axis=1).max()) or 1)
    as_percent(axes.xaxis)
    legend(axes)
    what = f"{unit} named deeper, shallower or differently at each rank"
    return Chart(f"changed-{unit}", axes.figure, f"Stacked bars of the {what}.", f"The {what}.")


def _ranks_table(by_rank: pd.DataFrame, units: list[str]) -> Table:
    parts = [_wide(by_rank, unit).rename_axis("Rank").reset_index() for unit in units]
    for part, unit in zip(parts, units):
        part.insert(1, "Counting", unit)
    frame = pd.concat(parts)
    return Table("ranks", frame, dict.fromkeys(frame.columns[2:], "count"), filters=["Counting"])


def _taxa_table(taxa: pd.DataFrame, unit: str) -> Table:
    before, after, lost = (taxa[f"{when}_{unit}"] for when in ("baseline", "weighted", "lost"))
    fates = {
        "Vanished": taxa["weighted_variants"] == 0,
        "Lost calls": taxa["lost_variants"] > 0,
        "Appeared": taxa["baseline_variants"] == 0,
        "Only gained": taxa["weighted_variants"] > taxa["baseline_variants"],
    }
    fate = np.select(list(fates.values()), range(len(fates)), len(fates))
    amounts = {f"Baseline {unit}": before, f"Weighted {unit}": after, f"Overruled {unit}": lost}
    frame = pd.DataFrame(
        {
            "Taxon": taxa["name"],
            "Rank": taxa["rank"],
            "Fate": np.array([*fates, "Unchanged"], object)[fate],
            **amounts,
            "Mostly became": taxa["became"],
            "Lineage": taxa["lineage"],
        }
    )
    order = np.lexsort((-after, -lost, fate, pd.factorize(taxa["rank"])[0], fate == len(fates)))
    formats = {**dict.fromkeys(amounts, "count"), "Lineage": "lineage"}
    return Table("taxa", frame.iloc[order], formats, filters=["Rank", "Fate"], page_size=10)


def _undecided_table(comparison: Any) -> Table:
    frame = comparison.undecided.rename(columns=lambda name: name.replace("_", " ").capitalize())
    present = {"Reads": comparison.has_reads, "Candidates": comparison.has_candidates}
    frame = frame[[heading for heading in frame if present.get(heading, True)]]
    return Table("candidates", frame, {**VARIANT_FORMATS, "Candidates": "list"}, page_size=10)


def _calls_table(changed: pd.DataFrame, has_reads: bool) -> Table:
    headings = {
        "variant": "Variant",
        "reads": "Reads",
        "change": "Change",
        "rank": "From rank",
        "baseline": "Baseline",
        "baseline_confidence": "Baseline confidence",
        "weighted": "Weighted",
        "weighted_confidence": "Weighted confidence",
    }
    for column in ("baseline_confidence", "weighted_confidence"):
        if changed[column].isna().all():
            del headings[column]
    if not has_reads:
        del headings["reads"]
    frame = changed[list(headings)].rename(columns=headings)
    return Table(
        "changed-calls", frame, VARIANT_FORMATS, filters=["Change", "From rank"], page_size=10
    )
