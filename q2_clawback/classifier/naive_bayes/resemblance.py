"""Whether a read is like the reference, and on which strand. Fits are in nats per k-mer."""

import numpy as np

from ...compiled import compiled
from ...sequences.packed import Sequences
from ...sequences.strands import reverse_complemented
from .model import NaiveBayes
from .posterior import Posterior

# Measured on 16S and ITS references: see docs/weights.md.
TYPICAL_POOLED_FIT = 0.3
FOREIGN_POOLED_FIT = -0.3
CLOSE_BEST_FIT = 2.0
FOREIGN_BEST_FIT = -0.1
# A read that is mostly repeats of fewer k-mers than this, such as poly-G, can fit by chance.
FEWEST_KMERS = 20
# A strand wins outright if, over the whole reference, its k-mers are this much likelier: the
# log-likelihood ratio over the root of its length, whose spread by chance is about 1.
CLEAR_MARGIN = 6.0


def pooled_fit(model: NaiveBayes, reads: Sequences) -> np.ndarray:
    """Against the k-mers of all taxa together, which costs next to nothing."""
    means = _mean_per_read(*model.settings.hashed(reads), model.background)
    return means + np.log(model.settings.features)


def best_fit(model: NaiveBayes, reads: Sequences) -> np.ndarray:
    """Against the taxon that fits best, whatever the prior."""
    flat = np.zeros(len(model.taxa))
    best = Posterior(model.score(reads), model.taxa, flat, with_mass=False).best
    return per_kmer(model, reads, best)


def per_kmer(model: NaiveBayes, reads: Sequences, log_likelihoods: np.ndarray) -> np.ndarray:
    bounds, _, norm = model.settings.kmers(reads)
    return log_likelihoods * norm / np.diff(bounds) + np.log(model.settings.features)


def are_reversed(model: NaiveBayes, reads: Sequences, orientation: str) -> np.ndarray:
    """Which reads to reverse-complement. Under 'auto', those whose other strand fits better."""
    if orientation in ("same", "reverse-complement"):
        return np.full(len(reads), orientation != "same")
    strands = reads, reverse_complemented(reads)
    same, opposite = (pooled_fit(model, strand) for strand in strands)
    is_reversed = opposite > same
    unclear = np.flatnonzero(abs(opposite - same) * np.sqrt(reads.lengths) < CLEAR_MARGIN)
    if len(unclear):
        same, opposite = (best_fit(model, strand.take(unclear)) for strand in strands)
        is_reversed[unclear] = opposite > same
    return is_reversed


def are_like_reference(model: NaiveBayes, reads: Sequences) -> np.ndarray:
    """Which reads could come from the gene and region of the stock naive Bayes model given.

    Neither fit is enough alone. The pooled one says little about a variable marker such as ITS.
    The best one is fooled by the few sequences of other regions that trimmed references hold.
    """
    pooled = pooled_fit(model, reads)
    alike = pooled >= TYPICAL_POOLED_FIT
    doubtful = np.flatnonzero(~alike)
    if len(doubtful):
        needed = np.where(pooled[doubtful] > FOREIGN_POOLED_FIT, FOREIGN_BEST_FIT, CLOSE_BEST_FIT)
        alike[doubtful] = best_fit(model, reads.take(doubtful)) > needed
    bounds, _, norm = model.settings.kmers(reads)
    kmers = np.diff(bounds)
    return alike & ((kmers / norm) ** 2 >= np.minimum(FEWEST_KMERS, kmers / 2))


@compiled
def _mean_per_read(bounds: np.ndarray, features: np.ndarray, values: np.ndarray) -> np.ndarray:
    means = np.empty(len(bounds) - 1)
    for read in range(len(means)):
        total = 0.0
        for feature in features[bounds[read] : bounds[read + 1]]:
            total += values[feature]
        means[read] = total / (bounds[read + 1] - bounds[read])
    return means
