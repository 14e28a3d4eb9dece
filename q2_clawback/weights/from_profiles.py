"""Class weights from shotgun profiles, whose rows are lineages or species names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..counts import Counts
from ..messages import few
from ..profiles.clades import REMAINDER, counted_once, path_of
from ..profiles.matching import Match, match_names
from ..profiles.names import (
    ID_ADVICE,
    TOO_WIDE,
    Name,
    is_unclassified,
    names_in,
    parts_of,
)
from ..sequences.reference import Reference
from ..taxonomy import split_prefix
from .class_weights import ClassWeights
from .from_counts import check_unobserved_weight, class_weights

MOST = 0.5
REMEDY = (
    "The feature ids must be lineages or species names. Remove the host and other organisms that "
    "your primers do not amplify, or use a reference that covers them."
)
TAXON_ID = re.compile(r"(?i)((ncbi|taxid|txid|taxon)[\W_]*)?\d[\d|;]*")


def weights_from_profiles(
    profiles: Counts,
    reference: Reference,
    unobserved_weight: float,
    normalise: bool,
    remedy: str = REMEDY,
) -> ClassWeights:
    """Give each row's abundance to the taxa that it names, in proportion to their sequences."""
    check_unobserved_weight(unobserved_weight)
    profiles = counted_once(profiles)
    named = np.array([not is_unclassified(label) for label in profiles.features], bool)
    profiles = profiles.take_features(named & (profiles.feature_totals > 0))
    if not len(profiles.features):
        raise ValueError(
            "The profiles give no abundance to any named taxon: they are empty, or wholly "
            "unclassified. Use profiles in which the profiler found some species."
        )
    matches = match_names(profiles.features, reference.taxa.labels, hosts=False)
    kept = ~_lone_higher_names(profiles.features, matches, reference.taxa.labels)
    profiles, matches = profiles.take_features(kept), [matches[row] for row in np.flatnonzero(kept)]
    scaled = profiles.normalised() if normalise else profiles
    _check_fit(scaled, matches, reference.taxa.labels, remedy)

    placed = np.flatnonzero([bool(match.taxa) for match in matches])
    profiles = profiles.take_features(placed)
    abundances = (profiles.normalised() if normalise else profiles).feature_totals
    by_group: dict[frozenset[int], float] = defaultdict(float)
    for row, abundance in zip(placed, abundances):
        by_group[matches[row].taxa] += abundance
    sequences = np.bincount(reference.taxon_of)
    totals = np.zeros(len(reference.taxa))
    for group, abundance in by_group.items():
        taxa = np.fromiter(group, np.intp)
        totals[taxa] += abundance * sequences[taxa] / sequences[taxa].sum()
    return replace(class_weights(totals, reference.taxa, unobserved_weight), shotgun=True)


def _lone_higher_names(
    labels: Sequence[str], matches: list[Match], taxa: Sequence[str]
) -> np.ndarray:
    """Marks rows such as `Firmicutes` in a table without lineages that also lists its members.

    Only the reference can tell what such a row contains. Genera are left to `counted_once`.
    """
    containing: set[str] = set()
    for group, name in {(match.taxa, match.name) for match in matches}:
        if name:
            lineage = [set(known.keys) for known in names_in(taxa[min(group)])]
            own = max((at for at, keys in enumerate(lineage) if keys & set(name.keys)), default=0)
            containing.update(*lineage[own + 1 + name.is_species :])

    def contains_others(label: str, name: Name | None) -> bool:
        if name:
            return name.keys[0] in containing
        return bool(containing) and split_prefix(label)[1].casefold() in TOO_WIDE

    rows = zip((label.removesuffix(REMAINDER) for label in labels), matches)
    return np.array([len(path_of(row)) == 1 and contains_others(row, m.name) for row, m in rows])


def _check_fit(profiles: Counts, matches: list[Match], taxa: Sequence[str], remedy: str) -> None:
    shares = pd.Series(profiles.feature_totals / profiles.matrix.sum(), profiles.features)
    numbered = shares[[bool(TAXON_ID.fullmatch(label)) for label in profiles.features]]
    misses = shares[[not match.is_close for match in matches]]
    if min(misses.sum(), numbered.sum()) > MOST:
        raise ValueError(
            f"{len(numbered):,} of the {len(shares):,} feature ids look like taxon ids: "
            f"{few(numbered.index)}. {ID_ADVICE}"
        )
    if misses.sum() > MOST:
        largest = ", ".join(
            f"{few([_deepest_part(label)])} ({share:.1%})"
            for label, share in misses.nlargest(5).items()
        )
        raise ValueError(
            f"{misses.sum():.1%} of the abundance, in {len(misses):,} of {len(shares):,} rows, "
            f"finds no taxon in the reference. The largest misses are {largest}. The reference's "
            f"taxa look like {few(taxa[:1])}. {remedy}"
        )


def _deepest_part(label: str) -> str:
    parts = parts_of(label)
    informative = [p for p in parts if not is_unclassified(p) and split_prefix(p)[0] != "t"]
    return informative[-1] if informative else label
