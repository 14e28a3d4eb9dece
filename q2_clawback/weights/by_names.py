"""Gives amounts to the taxa of a reference by the names in their labels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..messages import few
from ..profiles.matching import Match
from ..profiles.names import is_unclassified, parts_of
from ..sequences.reference import Reference
from ..taxonomy import split_prefix
from .account import Account

MOST_MISSED = 0.5


def spread(amounts: np.ndarray, matches: Sequence[Match], reference: Reference) -> np.ndarray:
    """Each amount goes to the taxa that it matches, in proportion to their sequences."""
    by_group: dict[frozenset[int], float] = defaultdict(float)
    for match, amount in zip(matches, amounts):
        by_group[match.taxa] += amount
    sequences, totals = np.bincount(reference.taxon_of), np.zeros(len(reference.taxa))
    for group, amount in by_group.items():
        taxa = np.fromiter(group, np.intp)
        totals[taxa] += amount * sequences[taxa] / max(sequences[taxa].sum(), 1)
    return totals


def account_of(
    shares: pd.Series, matches: Sequence[Match], reference: Reference, what: str, remedy: str
) -> Account:
    """Refuses if most of the shares, which are by label, find no close taxon."""
    is_close, is_kept, is_placed = (
        np.array([(m.is_close, m.is_kept, bool(m.taxa)) for m in matches], bool).reshape(-1, 3).T
    )
    misses = shares[~is_close]
    if misses.sum() > MOST_MISSED:
        largest = ", ".join(
            f"{few([_deepest_part(label)])} ({share:.1%})"
            for label, share in misses.nlargest(5).items()
        )
        raise ValueError(
            f"{misses.sum():.1%} of the {what}, in {len(misses):,} of {len(shares):,} rows, "
            f"finds no taxon in the reference. The largest misses are {largest}. The reference's "
            f"taxa look like {few(reference.taxa, 1)}. {remedy}"
        )
    return Account(shares[is_kept].sum(), shares[is_placed & ~is_kept].sum(), shares[~is_placed])


def _deepest_part(label: str) -> str:
    parts = parts_of(label)
    informative = [p for p in parts if not is_unclassified(p) and split_prefix(p)[0] != "t"]
    return informative[-1] if informative else label
