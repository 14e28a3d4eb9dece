"""The page of a cross-validation: the answer, then the figures behind it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import cross_validation_charts as charts
from .page import render
from .table import Table

# Stored in full, the figures of a long table would be most of the page.
DECIMALS = 5
HEADINGS = {
    "error_rate": "Error rate",
    "wrong_rate": "False names",
    "f_measure": "F-measure",
    "bray_curtis": "Bray-Curtis",
    "tar": "TAR",
    "tdr": "TDR",
    "uniform": "Error, uniform",
    "average": "Error, average",
    "bespoke": "Error, bespoke",
    "given": "Error, given",
    "uniform_error": "Error, uniform",
    "bespoke_error": "Error, bespoke",
    "p": "P across folds",
}
PERCENTAGES = dict.fromkeys(
    [
        *("Error rate", "False names", "Standard error", "Abundance", "Abundance from"),
        *("Error, uniform", "Error, average", "Error, bespoke", "Error, given"),
    ],
    "percent",
)


def write_cross_validation_page(output_dir: str | Path, summary: Any) -> None:
    """`summary` is an `evaluation.summary.Summary`."""
    rank, pairs = summary.rank, summary.by_weighting
    by_level = summary.by_level.assign(rank=np.array(summary.levels)[summary.by_level["level"] - 1])
    at_rank = by_level[by_level["level"] == summary.levels.index(rank) + 1].set_index("weighting")
    grid = pairs.pivot(index="habitat", columns="weighting", values="error_rate")
    habitats = summary.by_habitat.join(grid[at_rank.index], on="habitat")
    habitats = habitats[["habitat", "samples", "reads", *at_rank.index, "p", "confusion_index"]]
    several = len(habitats) > 1
    render(
        "cross_validation.html",
        output_dir,
        rank=rank,
        settings=summary.settings,
        end_to_end=summary.settings["protocol"] != "paper",
        tests=summary.tests,
        testable={name: np.isfinite(test.p) for name, test in summary.tests.items()},
        outcomes=summary.outcomes,
        has_every_pair=summary.has_every_pair,
        error=at_rank["error_rate"].to_dict(),
        wrong=at_rank["wrong_rate"].to_dict(),
        samples=habitats["samples"].sum(),
        habitat_count=len(habitats),
        helped=summary.habitats_that_gain,
        confusion=habitats["confusion_index"][np.isfinite(habitats["confusion_index"])].tolist(),
        rank_chart=charts.error_by_rank(by_level),
        habitat_chart=charts.error_by_habitat(pairs, rank),
        grid_chart=several and summary.has_every_pair and charts.cross_habitat_grid(pairs, rank),
        distance_chart=charts.error_against_distance(pairs, rank),
        confusion_chart=several and charts.error_against_confusion(pairs, habitats, rank),
        abundance_chart=len(summary.by_taxon)
        and charts.error_by_abundance(summary.by_abundance, rank),
        rank_table=_table(
            "ranks",
            by_level.sort_values("level", ascending=False, kind="stable")[
                ["rank", *summary.by_level.columns.drop("level")]
            ],
            ["Rank", "Weighting"],
            page_size=2 * len(at_rank),
        ),
        habitat_table=_table("habitats", habitats),
        weighting_table=_table(
            "weightings", pairs.drop(columns="is_foreign"), ["Habitat", "Weighting"], page_size=10
        ),
        abundance_table=_table(
            "abundances", summary.by_abundance.rename(columns={"abundance": "abundance_from"})
        ),
        taxon_table=_table("taxa", _rounded(summary.by_taxon), ["Habitat"], page_size=10),
        score_table=_table(
            "scores", summary.scores.round(DECIMALS), ["Habitat", "Weighting"], page_size=10
        ),
    )


def _rounded(taxa: pd.DataFrame) -> pd.DataFrame:
    abundance = taxa["abundance"].map("{:.3g}".format).astype(float)
    return taxa.round(DECIMALS).assign(abundance=abundance)


def _table(name: str, frame: pd.DataFrame, filters: Any = (), page_size: int = 20) -> Table:
    headed = frame.rename(columns=lambda c: HEADINGS.get(c, c.replace("_", " ").capitalize()))
    return Table(name, headed, {**PERCENTAGES, "Taxon": "lineage"}, filters, page_size)
