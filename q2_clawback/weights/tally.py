"""Tables of reads by taxon, in which one row keeps the reads that are unlike the reference."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from ..counts import Counts
from ..messages import few
from .from_counts import check_has_reads

# Not "Unassigned", which some references use as a taxon.
UNMATCHED = "Unmatched reads"
MAX_UNMATCHED = 0.5


def partition_of(samples: Counts, partition: int, partitions: int) -> Counts:
    """One of `partitions` equal runs, counted from 1, of the features that have reads."""
    if not 1 <= partition <= partitions:
        raise ValueError(f"The partition must be from 1 to {partitions}, not {partition}.")
    check_has_reads(samples)
    with_reads = np.flatnonzero(samples.feature_totals > 0)
    return samples.take_features(np.array_split(with_reads, partitions)[partition - 1])


def tally(samples: Counts, labels: np.ndarray) -> Counts:
    """Sum the features that have the same label. There is always a row of UNMATCHED."""
    taxon_of, taxa = pd.factorize(np.append(labels, UNMATCHED), sort=True)
    return samples.collapsed(taxon_of[:-1], list(taxa))


def merge_tables(parts: Sequence[Counts]) -> Counts:
    """The rows of all the tables, with their columns matched by name."""
    samples = pd.Index(pd.unique(np.concatenate([part.samples for part in parts])))
    matrices = []
    for part in parts:
        columns = samples.get_indexer(part.samples)[part.matrix.indices]
        shape = (len(part.features), len(samples))
        matrices.append(sparse.csr_matrix((part.matrix.data, columns, part.matrix.indptr), shape))
    labels = np.concatenate([part.features for part in parts])
    return Counts(labels, samples.to_numpy(), sparse.vstack(matrices, "csr"))


def summed(parts: Sequence[Counts]) -> Counts:
    """The tables added together, with their rows and columns matched by name."""
    merged = merge_tables(parts)
    row_of, rows = pd.factorize(merged.features, sort=True)
    total = merged.collapsed(row_of, list(rows))
    total.matrix.sort_indices()  # The order of later sums must not depend on the parts.
    return total


def check_max_unmatched(max_unmatched: float) -> None:
    if not 0 <= max_unmatched <= 1:
        raise ValueError(f"max_unmatched is a share from 0 to 1, not {max_unmatched}.")


def check_unmatched_share(
    unmatched: float, total: float, max_unmatched: float, where: str = ""
) -> None:
    check_max_unmatched(max_unmatched)
    if unmatched > max_unmatched * total or unmatched >= total:
        raise ValueError(
            f"{unmatched / total:.1%} of the reads ({unmatched:,.0f} of {total:,.0f}) are unlike "
            f"anything in the reference{where}. They probably come from another region or gene: "
            "use a reference that covers what your primers amplify, and remove primers and "
            "adapters. If they are host or other stray DNA, raise `--p-max-unmatched` (now "
            f"{max_unmatched}) to leave them out."
        )


def check_matched(samples: Counts, alike: np.ndarray, max_unmatched: float) -> None:
    """Refuse if too many reads belong to the features that are not like the reference."""
    strays = samples.take_features(~alike).sample_totals
    worst = samples.samples[np.argsort(-strays, kind="stable")[: np.count_nonzero(strays)]]
    total = strays.sum() + samples.feature_totals[alike].sum()
    check_unmatched_share(strays.sum(), total, max_unmatched, f", most in samples {few(worst)}")


def merged_and_checked(parts: Sequence[Counts], max_unmatched: float) -> Counts:
    """One table of taxa by samples from several, unless too many reads are unmatched."""
    taxon_counts = summed(parts)
    check_has_reads(taxon_counts)
    alike = taxon_counts.features != UNMATCHED
    check_matched(taxon_counts, alike, max_unmatched)
    return taxon_counts
