"""The naive Bayes fit: each taxon's k-mer vectors, summed."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...compiled import compiled
from ...sequences.reference import Reference
from .kmers import KmerSettings
from .lanes import LANES

# One taxon can hold most of a reference, so its k-mers are made in pieces.
SEQUENCES_PER_STEP = 2048


def feature_counts(
    reference: Reference, order: np.ndarray, settings: KmerSettings
) -> Iterator[np.ndarray]:
    """scikit-learn's `feature_count_` for the taxa in `order`, LANES rows at a time.

    Each array is overwritten by the next.
    """
    row_of = np.argsort(order)[reference.taxon_of]
    by_row = np.argsort(row_of, kind="stable")
    firsts = np.arange(0, len(order), LANES)
    members = np.split(by_row, np.searchsorted(row_of[by_row], firsts[1:]))
    counts = np.empty((LANES, settings.features))
    for first, in_block in zip(firsts, members):
        counts[:] = 0
        for start in range(0, len(in_block), SEQUENCES_PER_STEP):
            step = in_block[start : start + SEQUENCES_PER_STEP]
            _add_vectors(
                counts, row_of[step] - first, *settings.kmers(reference.sequences.take(step))
            )
        yield counts[: len(order) - first]


@compiled
def _add_vectors(
    counts: np.ndarray, rows: np.ndarray, bounds: np.ndarray, features: np.ndarray, norm: np.ndarray
) -> None:
    """Repeats are counted and then divided, as scikit-learn does, so that rounding agrees."""
    repeats = np.zeros(counts.shape[1], np.int32)
    for sequence in range(len(rows)):
        own, row = features[bounds[sequence] : bounds[sequence + 1]], counts[rows[sequence]]
        for feature in own:
            repeats[feature] += 1
        for feature in own:
            row[feature] += repeats[feature] / norm[sequence]
            repeats[feature] = 0
