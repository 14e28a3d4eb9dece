"""Test samples made of reference sequences, and the labels that a classifier should give them."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from ..taxonomy import Taxonomy


def simulate_samples(
    counts: sparse.csr_matrix, taxon_of: np.ndarray, rng: np.random.Generator
) -> sparse.csr_matrix:
    """Deal each taxon's reads to its sequences as evenly as whole counts allow.

    `counts` is taxa by samples, and the result sequences by samples. Dealing starts at a random
    sequence in each sample, so that none is favoured.
    """
    available = np.bincount(taxon_of, minlength=counts.shape[0])
    shuffled = np.lexsort((rng.random(len(taxon_of)), taxon_of))
    first = np.cumsum(available) - available

    # Sorted, so that the draws do not depend on how the table was put together.
    cells = counts.sorted_indices().tocoo()
    cells.eliminate_zeros()
    hands = np.minimum(np.ceil(cells.data), available[cells.row]).astype(np.intp)
    cell = np.repeat(np.arange(cells.nnz), hands)
    turn = np.arange(len(cell)) - (np.cumsum(hands) - hands)[cell]
    each, spare = np.divmod(cells.data, available[cells.row])
    taxon, start = cells.row[cell], rng.integers(available[cells.row])[cell]
    sequence = shuffled[first[taxon] + (start + turn) % available[taxon]]
    reads = each[cell] + np.clip(spare[cell] - turn, 0, 1)
    return sparse.csr_matrix((reads, (sequence, cells.col[cell])), (len(taxon_of), counts.shape[1]))


def expected_labels(taxa: Taxonomy, training_taxa: Taxonomy) -> np.ndarray:
    """Each label cut at the deepest rank that the training set could know."""
    return np.array([*map(taxa.cut, range(len(taxa)), training_taxa.known_depth(taxa))], object)
