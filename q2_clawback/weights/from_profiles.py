"""Class weights from shotgun profiles, whose rows are lineages or species names."""

from __future__ import annotations

import re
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
)
from ..sequences.reference import Reference
from ..taxonomy import split_prefix
from .by_names import MOST_MISSED, account_of, spread
from .class_weights import ClassWeights
from .from_counts import check_unobserved_weight, class_weights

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
    shares = pd.Series(scaled.feature_totals / scaled.matrix.sum(), scaled.features)
    _check_not_numbered(shares, matches)
    account = account_of(shares, matches, reference, "abundance", remedy)

    placed = np.flatnonzero([bool(match.taxa) for match in matches])
    profiles = profiles.take_features(placed)
    abundances = (profiles.normalised() if normalise else profiles).feature_totals
    totals = spread(abundances, [matches[row] for row in placed], reference)
    weights = replace(class_weights(totals, reference.taxa, unobserved_weight), shotgun=True)
    return weights.noting(account.line("Shotgun abundance, matched by name"))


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


def _check_not_numbered(shares: pd.Series, matches: list[Match]) -> None:
    numbered = shares[[bool(TAXON_ID.fullmatch(label)) for label in shares.index]]
    misses = shares[[not match.is_close for match in matches]]
    if min(misses.sum(), numbered.sum()) > MOST_MISSED:
        raise ValueError(
            f"{len(numbered):,} of the {len(shares):,} feature ids look like taxon ids: "
            f"{few(numbered.index)}. {ID_ADVICE}"
        )
