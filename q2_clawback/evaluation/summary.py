"""The paper's comparisons, drawn from stored scores. Folds and habitats count evenly."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ..taxonomy import species_level
from .design import AVERAGE, BESPOKE, UNIFORM
from .metrics import METRICS
from .scores import Scores

# The paper pairs its 14 habitats. A handful are too few to test, so their folds are paired.
FEWEST_HABITATS_TO_PAIR = 5
# Differences that agree this closely differ by rounding alone.
ROUNDING = 1e-12


class PairedTest(NamedTuple):
    """Two-sided. `t` and `p` are NaN where every pair differs by the same amount."""

    t: float
    p: float
    pairs: int
    unit: str


@dataclass(frozen=True)
class Summary:
    """Only `scores` and `by_level` cover every level; the rest are for the level named `rank`."""

    settings: dict[str, str]
    levels: list[str]
    rank: str
    test: PairedTest
    scores: pd.DataFrame
    by_level: pd.DataFrame
    by_habitat: pd.DataFrame
    by_weighting: pd.DataFrame
    by_taxon: pd.DataFrame
    by_abundance: pd.DataFrame


def summarize(found: Scores) -> Summary:
    levels = found.setting("levels").split(";")
    level = species_level(levels)
    at_level = found.scores[found.scores["level"] == level]
    errors = at_level.pivot(index=["habitat", "fold"], columns="weighting", values="error_rate")
    unit = "habitat" if len(found.habitats) >= FEWEST_HABITATS_TO_PAIR else "fold"
    taxa = error_by_taxon(found)
    return Summary(
        settings=dict(zip(found.settings["setting"], found.settings["value"])),
        levels=levels,
        rank=levels[level - 1],
        test=paired_test(errors, unit),
        scores=found.scores,
        by_level=metrics_by_level(found.scores),
        by_habitat=found.habitats.assign(
            p=[paired_test(errors.loc[name], "fold").p for name in found.habitats["habitat"]]
        ),
        by_weighting=error_by_weighting(at_level, found.distances),
        by_taxon=taxa,
        by_abundance=error_by_abundance(taxa),
    )


def paired_test(errors: pd.DataFrame, unit: str) -> PairedTest:
    """Student's t-test of uniform against bespoke weights, paired by a level of the index."""
    gains = (errors[UNIFORM] - errors[BESPOKE]).groupby(level=unit).mean().to_numpy()
    t, p = stats.ttest_1samp(gains, 0) if np.ptp(gains) > ROUNDING else (np.nan, np.nan)
    return PairedTest(t, p, len(gains), unit)


def metrics_by_level(scores: pd.DataFrame) -> pd.DataFrame:
    """Every metric of uniform, average and bespoke weights: over folds, then over habitats."""
    chosen = scores[scores["weighting"].isin([UNIFORM, AVERAGE, BESPOKE])]
    by_habitat = chosen.groupby(["weighting", "level", "habitat"], sort=False)[METRICS].mean()
    return by_habitat.groupby(level=["weighting", "level"], sort=False).mean().reset_index()


def error_by_weighting(scores: pd.DataFrame, distances: pd.DataFrame) -> pd.DataFrame:
    """For each habitat and weighting, the error, its standard error over folds and the distance."""
    folds = scores.merge(distances).groupby(["habitat", "weighting"], sort=False)
    return folds.agg(
        error_rate=("error_rate", "mean"),
        standard_error=("error_rate", "sem"),
        distance=("distance", "mean"),
    ).reset_index()


def error_by_taxon(found: Scores) -> pd.DataFrame:
    """Each taxon's share of its habitat and its errors, if it was tested on its own sequences."""
    taxa = found.taxa.groupby(["habitat", "taxon"], as_index=False).agg(
        abundance=("reads", "sum"),
        uniform_error=("uniform_error", "mean"),
        bespoke_error=("bespoke_error", "mean"),
    )
    taxa["abundance"] /= taxa.groupby("habitat")["abundance"].transform("sum")
    return taxa.dropna().sort_values("abundance", ascending=False, kind="stable")


def error_by_abundance(taxa: pd.DataFrame) -> pd.DataFrame:
    """The mean error of the taxa in each tenfold range of abundance, named by its lower end."""
    lowest = 10.0 ** np.floor(np.log10(taxa["abundance"])).clip(upper=-1)
    change = taxa["bespoke_error"] - taxa["uniform_error"]
    ranges = taxa.assign(abundance=lowest, better=change < -ROUNDING, worse=change > ROUNDING)
    return ranges.groupby("abundance", as_index=False).agg(
        taxa=("taxon", "size"),
        uniform_error=("uniform_error", "mean"),
        bespoke_error=("bespoke_error", "mean"),
        better=("better", "sum"),
        worse=("worse", "sum"),
    )
