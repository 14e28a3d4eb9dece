"""The comparisons of the page, drawn from stored scores. Folds and habitats count evenly."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ..taxonomy import species_level
from .design import AVERAGE, BESPOKE, GIVEN, UNIFORM
from .metrics import METRICS
from .scores import Scores

# The paper pairs its 14 habitats. A handful are too few to test, so their folds are paired.
FEWEST_HABITATS_TO_PAIR = 5
# Differences that agree this closely differ by rounding alone.
ROUNDING = 1e-12
# With more habitats, each is shown with only the two others whose weights serve it best and worst.
MOST_HABITATS_IN_PAIRS = 20
SIGNIFICANT = 0.05
# A change in the share of reads that is too small to act on.
NEGLIGIBLE = 0.01


class PairedTest(NamedTuple):
    """Two-sided. `t` and `p` are NaN where every pair differs by the same amount."""

    t: float
    p: float
    pairs: int
    unit: str


@dataclass(frozen=True)
class Summary:
    """Only `scores` and `by_level` cover every level; the rest are for the level named `rank`.

    `tests` and `outcomes` compare bespoke weights, and any given ones, with uniform weights.
    """

    settings: dict[str, str]
    levels: list[str]
    rank: str
    tests: dict[str, PairedTest]
    outcomes: dict[str, str]
    habitats_that_gain: int
    has_every_pair: bool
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
    # Without given weights, a habitat may have their name.
    habitats = set(found.habitats["habitat"])
    named = [one for one in (UNIFORM, AVERAGE, BESPOKE, GIVEN) if one in set(errors) - habitats]
    by_level = metrics_by_level(found.scores[found.scores["weighting"].isin(named)])
    means = by_level[by_level["level"] == level].set_index("weighting")
    tests = {one: paired_test(errors, unit, one) for one in (BESPOKE, GIVEN) if one in named}
    gains = (errors[UNIFORM] - errors[BESPOKE]).groupby(level="habitat").mean()
    pairs = error_by_weighting(at_level, found.distances)
    pairs["is_foreign"] = ~pairs["weighting"].isin(named)
    has_every_pair = len(habitats) <= MOST_HABITATS_IN_PAIRS
    shown = found.scores["weighting"].isin(named) | has_every_pair
    return Summary(
        settings={**dict(found.settings.to_numpy()), "protocol": found.protocol},
        levels=levels,
        rank=levels[level - 1],
        tests=tests,
        outcomes={one: outcome(means.loc[one] - means.loc[UNIFORM], tests[one]) for one in tests},
        habitats_that_gain=np.count_nonzero(gains >= NEGLIGIBLE),
        has_every_pair=has_every_pair,
        scores=found.scores[shown],
        by_level=by_level,
        by_habitat=found.habitats.assign(
            p=[paired_test(errors.loc[name], "fold").p for name in found.habitats["habitat"]]
        ),
        by_weighting=pairs if has_every_pair else _best_and_worst(pairs),
        by_taxon=taxa,
        by_abundance=error_by_abundance(taxa),
    )


def outcome(change: pd.Series, test: PairedTest) -> str:
    """What weights do, given how they change the rates. Fewer errors do not excuse false names."""
    gain, more_false = -change["error_rate"], change["wrong_rate"] >= NEGLIGIBLE
    if abs(gain) < NEGLIGIBLE:
        return "harm" if more_false else "none"
    # Without a P value, every pair has this same difference.
    if test.p >= SIGNIFICANT:
        return "unclear"
    return "harm" if gain < 0 else "trade" if more_false else "gain"


def paired_test(errors: pd.DataFrame, unit: str, weighting: str = BESPOKE) -> PairedTest:
    """Student's t-test of uniform against other weights, paired by a level of the index."""
    gains = (errors[UNIFORM] - errors[weighting]).groupby(level=unit).mean().to_numpy()
    t, p = stats.ttest_1samp(gains, 0) if np.ptp(gains) > ROUNDING else (np.nan, np.nan)
    return PairedTest(t, p, len(gains), unit)


def metrics_by_level(scores: pd.DataFrame) -> pd.DataFrame:
    """Every metric of each weighting: the mean over folds, then over habitats."""
    by_habitat = scores.groupby(["weighting", "level", "habitat"], sort=False)[METRICS].mean()
    return by_habitat.groupby(level=["weighting", "level"], sort=False).mean().reset_index()


def error_by_weighting(scores: pd.DataFrame, distances: pd.DataFrame) -> pd.DataFrame:
    """For each habitat and weighting, the error, its standard error over folds and the distance."""
    folds = scores.merge(distances).groupby(["habitat", "weighting"], sort=False)
    return folds.agg(
        error_rate=("error_rate", "mean"),
        standard_error=("error_rate", "sem"),
        distance=("distance", "mean"),
    ).reset_index()


def _best_and_worst(pairs: pd.DataFrame) -> pd.DataFrame:
    errors = pairs[pairs["is_foreign"]].groupby("habitat")["error_rate"]
    return pairs[~pairs["is_foreign"] | pairs.index.isin([*errors.idxmin(), *errors.idxmax()])]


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
