"""Which strand of each read to classify, decided from that read alone."""

import numpy as np

from .compiled import compiled
from .posterior import Posterior
from .scores import Model
from .sequences import Sequences

# A strand wins outright if, over the whole reference, its k-mers are this much likelier: the
# log-likelihood ratio over the root of their number, whose spread by chance is about 1.
CLEAR_MARGIN = 6.0


def are_reversed(model: Model, reads: Sequences, orientation: str) -> np.ndarray:
    """Which reads to reverse-complement. Under 'auto', those whose other strand fits better."""
    if orientation != "auto":
        return np.full(len(reads), orientation == "reverse-complement")
    strands = reads, reads.reverse_complemented()
    same, opposite = (
        _pooled_evidence(*model.settings.hashed(s), model.background) for s in strands
    )
    is_reversed = opposite > same
    unclear = np.flatnonzero(abs(opposite - same) < CLEAR_MARGIN)
    if len(unclear):
        same, opposite = (_best_fit(model, strand.take(unclear)) for strand in strands)
        is_reversed[unclear] = opposite > same
    return is_reversed


def _best_fit(model: Model, reads: Sequences) -> np.ndarray:
    """The log-likelihood of the best taxon per k-mer, so that repeats favour neither strand."""
    flat = np.zeros(len(model.tree))
    best = Posterior(model.score(reads), model.tree, flat, with_mass=False).best
    bounds, _, norm = model.settings.kmers(reads)
    return best * norm / np.diff(bounds)


@compiled
def _pooled_evidence(
    bounds: np.ndarray, features: np.ndarray, background: np.ndarray
) -> np.ndarray:
    evidence = np.empty(len(bounds) - 1)
    for read in range(len(evidence)):
        total = 0.0
        for feature in features[bounds[read] : bounds[read + 1]]:
            total += background[feature]
        evidence[read] = total / np.sqrt(bounds[read + 1] - bounds[read])
    return evidence
