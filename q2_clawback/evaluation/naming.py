"""How deep a table's names go, why the rest stop, and which of them rest on the weights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation

from ..counts import Counts
from ..taxonomy import Taxonomy, species_level
from .findings import NOVEL, OFF_TARGET, STOPS, TIE, UNNAMED

BY_READ, BY_WEIGHTS = "Named by the read", "Named by the weights"
OUTCOMES = (BY_READ, BY_WEIGHTS, *STOPS)
# A sample stands out if a share of its reads exceeds the median sample's by both of these.
LEAST_EXCESS = 0.2
LEAST_DEVIATIONS = 3.5
FEW_READS = 0.1


class Naming(NamedTuple):
    taxa: Taxonomy
    species: str  # the title of the rank of species, or else of the deepest
    by_rank: dict[str, pd.DataFrame]  # `reads` and `variants`: each of them by rank and outcome
    samples: pd.DataFrame  # their shares of reads by outcome at that rank; unusual ones first
    variants: pd.DataFrame  # most abundant first
    weighted: pd.DataFrame  # a row for each name that rests on the weights
    lost: pd.DataFrame  # the taxa that trimming lost
    unsequenced: int  # features with neither reads nor a sequence


def naming(findings: pd.DataFrame, table: Counts, taxa: Taxonomy, lost: Taxonomy) -> Naming:
    """`taxa` are those that the findings were made with, and `lost` the reference's others."""
    counts = table.take_features(pd.Index(table.features).get_indexer(findings.index))
    reads, species = counts.feature_totals, species_level(taxa.titles) - 1
    label_of, labels = pd.factorize(pd.concat([findings["Taxon"], findings["Unweighted"]]))
    # In one tree, a call and a taxon that share a clade have the same number for it.
    tree = Taxonomy([*taxa, *labels])
    called, unweighted = np.split(len(taxa) + label_of, 2)
    outcome = _outcomes(tree, called, unweighted, findings["Stop"])
    by_rank = {
        unit: pd.DataFrame(
            [np.bincount(rank, amounts, len(OUTCOMES)) for rank in outcome.T], taxa.titles, OUTCOMES
        )
        for unit, amounts in [("reads", reads), ("variants", None)]
    }

    whole = tree.clade[:, -1]
    names = np.array([tree.name(clade) for clade in whole], object)
    taxon_names = names_of(taxa)
    tie_of, ties = pd.factorize(findings["Ties"])
    tied = [np.array(numbers.split(), int) for numbers in ties]

    def listed(members: np.ndarray) -> str:
        return ", ".join(sorted({taxon_names[taxon] for taxon in members.tolist()}))

    variants = findings.assign(
        Reads=reads,
        Name=names[called],
        Unweighted=names[unweighted],
        Candidates=np.array([listed(members) for members in tied], object)[tie_of],
        Lineage=findings["Taxon"],
        called=called,
        ties=tie_of,
    ).sort_values("Reads", ascending=False, kind="stable")

    rows = []
    for call, own in variants[variants["Basis"] == "weights"].groupby("called", sort=False):
        rank = tree.named_depths[call, -1] - 1
        rivals = np.concatenate([tied[one] for one in own["ties"].unique()])
        overruled = listed(rivals[tree.clade[rivals, rank] != tree.clade[call, rank]])
        alone = ", ".join(own["Unweighted"].unique())
        rows.append(
            (names[call], taxa.titles[rank], own["Reads"].sum(), len(own), alone, overruled)
        )
    headings = ["Name", "Rank", "Reads", "Variants", "Unweighted", "Overruled"]
    weighted = pd.DataFrame(rows, columns=headings).groupby(headings[:2], as_index=False)
    weighted = weighted.agg(
        {"Reads": "sum", "Variants": "sum", "Unweighted": _union, "Overruled": _union}
    )
    return Naming(
        taxa,
        taxa.titles[species],
        by_rank,
        _samples(counts.collapsed(outcome[:, species], OUTCOMES)),
        variants,
        weighted.sort_values("Reads", ascending=False, kind="stable"),
        pd.DataFrame({"Name": names_of(lost), "Lineage": lost.labels}),
        len(table.features) - len(findings),
    )


def names_of(taxa: Taxonomy) -> list[str]:
    """For lists between commas. A taxon whose last rank is blank is marked."""
    names = (taxa.name(taxa.clade[t, -1], taxa.depth[t] - 1) for t in range(len(taxa)))
    return [name.replace(", unnamed", " (unnamed)").replace(", ", " ") for name in names]


def _outcomes(
    tree: Taxonomy, called: np.ndarray, unweighted: np.ndarray, stops: pd.Series
) -> np.ndarray:
    """Variants by ranks: a position in OUTCOMES."""
    is_named, agrees = tree.is_named[called], tree.clade[called] == tree.clade[unweighted]
    is_blank = np.arange(agrees.shape[1]) < tree.named_depths[called, -1][:, None]
    return np.select(
        [is_named & agrees, is_named, is_blank],
        [OUTCOMES.index(one) for one in (BY_READ, BY_WEIGHTS, UNNAMED)],
        pd.Index(OUTCOMES).get_indexer(stops)[:, None],
    )


def _union(lists: pd.Series) -> str:
    return ", ".join(sorted({name for names in lists for name in names.split(", ") if name}))


def _samples(outcomes: Counts) -> pd.DataFrame:
    reads = pd.Series(outcomes.sample_totals, outcomes.samples)
    shares = pd.DataFrame(outcomes.matrix.T.toarray(), reads.index, OUTCOMES).div(reads, axis=0)
    usual = shares[reads > 0]
    margin = np.maximum(
        LEAST_DEVIATIONS * median_abs_deviation(usual, scale="normal"), LEAST_EXCESS
    )
    excess = shares - usual.median()
    flags = {
        "off-target": (excess > margin)[OFF_TARGET],
        "novel": (excess > margin)[NOVEL],
        "ties": (excess > margin)[TIE],
        "rests on weights": (excess > margin)[BY_WEIGHTS],
        "few reads": reads < FEW_READS * reads[reads > 0].median(),
    }
    raised = np.column_stack(list(flags.values()))
    reasons = [", ".join(np.array(list(flags))[row]) for row in raised]
    first = np.where(raised.any(axis=1), raised.argmax(axis=1), len(flags))
    worst = excess[[OFF_TARGET, NOVEL, TIE, BY_WEIGHTS]].max(axis=1).fillna(0)
    table = pd.DataFrame({"Sample": reads.index, "Stands out": reasons, "Reads": reads})
    return table.join(shares).iloc[np.lexsort((-worst, first))]
