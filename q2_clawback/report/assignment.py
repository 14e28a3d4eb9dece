"""The page of assign-taxonomy."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .charts import GREY, PALETTE, Chart, as_percent, legend, new_axes
from .page import render
from .table import Table

# In the order of `evaluation.naming.OUTCOMES`.
COLOURS = (PALETTE[0], PALETTE[5], PALETTE[3], PALETTE[4], "#C9CED3", PALETTE[6])
VARIANT_COLUMNS = "Reads Name Confidence Basis Identity Nearest Unweighted Candidates Lineage"
FORMATS = {
    "Variant": "id",
    "Reads": "count",
    "Identity": "percent",
    "Nearest": "id",
    "Candidates": "list",
    "Lineage": "lineage",
}
WEIGHTED_FORMATS = {"Reads": "count", "Unweighted": "list", "Overruled": "list"}
RANKS_DRAWN = 3


def write_assignment(output_dir: str | Path, naming: Any, separation: Any, **run: Any) -> None:
    """`naming` and `separation` are those of `evaluation`. `run` tells how the names were made."""
    taxa, samples = naming.taxa, naming.samples
    species = taxa.titles.index(naming.species)
    shares = {unit: by.div(by.sum(axis=1), axis=0) for unit, by in naming.by_rank.items()}
    sample_formats = {**dict.fromkeys(samples.columns[3:], "percent"), **FORMATS}
    render(
        "assignment.html",
        output_dir,
        naming=naming,
        separation=separation,
        species=species,
        species_title=naming.species.lower(),
        genus_title=taxa.titles[max(species - 1, 0)].lower(),
        shares=shares,
        totals={unit: by.iloc[0].sum() for unit, by in naming.by_rank.items()},
        unusual=np.count_nonzero(samples["Stands out"] != ""),
        charts=[depth_chart(one, unit) for unit, one in shares.items()],
        ranks=_ranks_table(shares),
        samples=Table("samples", samples, sample_formats, ["Stands out"], page_size=10),
        variants=_variants_table(naming.variants),
        weighted=Table("weighted", naming.weighted, WEIGHTED_FORMATS, ["Rank"], page_size=10),
        separated=_separation_table(separation, taxa.titles),
        known=_known_chart(separation, taxa.titles[: species + 1]),
        lost=Table("lost", naming.lost, FORMATS),
        reference_names=sorted({taxa.name(clade) for clade in range(len(taxa.paths))}),
        cited=[_cited(paper) for paper in run["papers"]],
        **run,
    )


def depth_chart(shares: pd.DataFrame, unit: str) -> Chart:
    """From ranks by outcomes."""
    axes = new_axes(6.4, 1 + 0.3 * len(shares), xlabel=f"Share of {unit}", xlim=(0, 1))
    left = np.zeros(len(shares))
    for (outcome, own), colour in zip(shares.items(), COLOURS):
        axes.barh(shares.index, own, left=left, color=colour, label=outcome)
        left = left + own
    axes.invert_yaxis()
    as_percent(axes.xaxis)
    legend(axes)
    what = f"{unit} that have a name at each rank, and why the rest have none"
    return Chart(f"depth-{unit}", axes.figure, f"Stacked bars of the {what}.", f"The {what}.")


def _ranks_table(shares: dict[str, pd.DataFrame]) -> Table:
    frame = pd.concat(shares, names=["Counting", "Rank"]).reset_index()
    formats = dict.fromkeys(shares["reads"].columns, "percent")
    return Table("ranks", frame, formats, filters=["Counting"])


def _variants_table(variants: pd.DataFrame) -> Table:
    frame = variants[VARIANT_COLUMNS.split()].rename_axis("Variant").reset_index()
    # Rounded down, so that no name looks certain that is not. -1 stands for no confidence.
    confidence = frame["Confidence"].where(frame["Confidence"] >= 0)
    frame["Confidence"] = np.floor(1000 * confidence + 1e-9) / 1000
    return Table("variants", frame, FORMATS, filters=["Basis"], page_size=10)


def _separation_table(separation: Any, titles: list[str]) -> Table:
    tried = pd.Series(separation.tried)
    shares = {
        "Sequences with a name": separation.named,
        "Told apart": separation.alone / tried.where(tried > 0),
        "Known at 100%": separation.known_at(1),
        "Known at 95%": separation.known_at(0.95),
    }
    frame = pd.DataFrame({"Rank": titles, "Taxa tried": tried, **shares})
    return Table("separation", frame, dict.fromkeys(shares, "percent"))


def _known_chart(separation: Any, titles: list[str]) -> Chart:
    identities = separation.identities
    axes = new_axes(
        6.4,
        3.1,
        xlabel="Identity to the nearest reference sequence",
        ylabel="Chance that the taxon is known",
        xlim=(identities[0], identities[-1]),
        ylim=(0, 1.02),
    )
    for title, known in [*zip(titles, separation.known)][-RANKS_DRAWN:]:
        axes.plot(identities, known, label=title)
    axes.grid(color=GREY, alpha=0.2)
    as_percent(axes.xaxis)
    as_percent(axes.yaxis)
    legend(axes)
    what = "chance that the reference has a read's taxon, as the read gets farther from it"
    return Chart("known", axes.figure, f"Curves of the {what}.", f"The {what}.")


def _cited(paper: dict[str, str]) -> str:
    first, *others = paper["author"].split(" and ")
    authors = first.strip("{}").partition(",")[0] + (" et al." if others else "")
    return "{} ({year}). {title}. {journal} {volume}. doi:{doi}".format(authors, **paper)
