"""Shares each variant's reads among the taxa that it could be, and weighs taxa by those counts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from ..classifier.assessment import UNIFORM, Prior
from ..counts import Counts
from ..taxonomy import Taxonomy
from .account import Account
from .class_weights import ClassWeights
from .from_counts import UNOBSERVED_WEIGHT, class_weights, refuse_strays
from .tally import UNMATCHED

if TYPE_CHECKING:
    from ..classifier.neighbors.assessment import AlignedReads

# Ends the label of a clade, in the row of its reads whose own taxon the reference lacks.
NOVEL = "; (novel)"
# A candidate this far behind the best gets no share, which keeps the table of counts sparse.
NEGLIGIBLE = 0.01
# Shares are multiples of this, so that whole reads add up exactly, in any order or partition.
GRAIN = 2.0**-32


def shared_counts(counts: Counts, assessed: AlignedReads, prior: Prior = UNIFORM) -> Counts:
    """Each variant goes to its candidates by posterior. A novel one goes to their clades."""
    taxa, posteriors = assessed.taxa, assessed.posteriors(prior)
    best, shares = posteriors.max(axis=1).toarray().ravel(), posteriors.tocoo()
    kept = shares.data >= NEGLIGIBLE * best[shares.row]
    read, taxon, share = shares.row[kept], shares.col[kept], shares.data[kept]

    depth = assessed.present_depth()[read]
    # A clade of one taxon would hand the reads to that taxon after all.
    shared_depth = (taxa.runs[1] - taxa.runs[0] > 1).sum(axis=1)
    is_novel = depth < taxa.named_depths[taxon, -1]
    clade = taxa.clade[taxon, np.maximum(np.minimum(depth, shared_depth[taxon]) - 1, 0)]
    row_of, rows = pd.factorize(np.where(is_novel, len(taxa) + clade, taxon), sort=True)
    labels = [
        taxa[row] if row < len(taxa) else taxa.lineage(row - len(taxa)) + NOVEL for row in rows
    ]
    by_row = sparse.csr_matrix((share, (read, row_of)), (len(best), len(rows)))
    return divided(counts, by_row, labels)


def divided(counts: Counts, shares: sparse.csr_matrix, labels: list[str]) -> Counts:
    """Reads by label, given variants by labels. A variant without any share is unmatched."""
    totals = np.ravel(shares.sum(axis=1))
    scaled = sparse.diags(1 / np.where(totals > 0, totals, 1)) @ shares
    scaled.data = np.round(scaled.data / GRAIN) * GRAIN
    by_label = sparse.hstack([scaled, sparse.csr_matrix(totals[:, None] == 0)]).T.tocsr()
    table = Counts(np.array([*labels, UNMATCHED], object), counts.samples, by_label @ counts.matrix)
    return table.take_features((table.feature_totals > 0) | (table.features == UNMATCHED))


def weights_from_taxon_counts(
    counts: Counts,
    taxa: Taxonomy,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    normalise: bool = False,
    allow_outside: bool = False,
) -> ClassWeights:
    """Novel reads are spread evenly over their clade. Normalised, a sample's say is its share of
    matched reads, so that one of host DNA has next to none."""
    counts = counts.normalised() if normalise else counts
    reads = pd.Series(counts.feature_totals, counts.features)
    is_novel, found = reads.index.str.endswith(NOVEL), taxa.locate(reads.index)
    is_lost = (found < 0) & ~is_novel
    if not allow_outside:
        refuse_strays(reads.index[is_lost].drop(UNMATCHED, errors="ignore").tolist(), taxa)
    totals = np.bincount(found[found >= 0], reads[found >= 0], len(taxa)).astype(float)
    clades = Taxonomy(label.removesuffix(NOVEL) for label in reads.index[is_novel])
    for members, amount in zip(taxa.members(clades), reads[is_novel]):
        totals[members] += amount / len(members)
    shares = reads / reads.sum()
    account = Account(shares[found >= 0].sum(), shares[is_novel].sum(), shares[is_lost])
    line = account.line("Reads given to taxa (novel ones move to a whole clade)")
    return class_weights(totals, taxa, unobserved_weight).noting(line)
