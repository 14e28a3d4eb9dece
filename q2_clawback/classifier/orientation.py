"""Which strand of each read to classify, decided from that read alone."""

import numpy as np

from ..sequences.packed import Sequences
from .naive_bayes.resemblance import best_fit, pooled_fit
from .naive_bayes.scores import Model

# A strand wins outright if, over the whole reference, its k-mers are this much likelier: the
# log-likelihood ratio over the root of its length, whose spread by chance is about 1.
CLEAR_MARGIN = 6.0


def are_reversed(model: Model, reads: Sequences, orientation: str) -> np.ndarray:
    """Which reads to reverse-complement. Under 'auto', those whose other strand fits better."""
    if orientation != "auto":
        return np.full(len(reads), orientation == "reverse-complement")
    strands = reads, reads.reverse_complemented()
    same, opposite = (pooled_fit(model, strand) for strand in strands)
    is_reversed = opposite > same
    unclear = np.flatnonzero(abs(opposite - same) * np.sqrt(reads.lengths) < CLEAR_MARGIN)
    if len(unclear):
        same, opposite = (best_fit(model, strand.take(unclear)) for strand in strands)
        is_reversed[unclear] = opposite > same
    return is_reversed
