"""The confusion index: how often a habitat holds similar sequences under different names."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ..classifier.naive_bayes.kmers import STOCK
from ..compiled import compiled, kernel, set_bits
from ..progress import Progress, silent
from ..sequences.reference import Reference
from ..weights.class_weights import ClassWeights

# Two sequences are similar when the Bray-Curtis dissimilarity of their k-mers is under this.
SIMILAR = 0.25
# A reference with more letters is sampled down to this many: 40,000 sequences of V4.
MOST_LETTERS = 10_000_000
ROWS_PER_STEP = 1000


def confusion_indices(
    reference: Reference,
    weights: Sequence[ClassWeights],
    seed: int = 0,
    progress: Progress = silent,
    most_letters: int = MOST_LETTERS,
) -> list[float]:
    """The confusion index of each set of weights; minus infinity where nothing can be confused.

    It is the natural log of the sum, over ordered pairs of similar sequences, of their weights
    times their taxonomic distance. A taxon's weight is shared evenly among its sequences.
    """
    shares = np.column_stack([one.fitted_to(reference.taxa).values for one in weights])
    shares = shares / shares.sum(axis=0)
    size = max(1, int(most_letters / reference.sequences.lengths.mean()))
    chosen, share_of_taxon = _sample_sequences(reference, shares, size, np.random.default_rng(seed))
    taxon_of = reference.taxon_of[chosen]
    sequence_weights = shares[taxon_of] * share_of_taxon[taxon_of, None]

    taxa = reference.taxa
    kmers = sparse.csr_matrix(STOCK.counts(reference.sequences.take(chosen)), dtype=np.int32)
    totals = np.asarray(kmers.sum(axis=1), np.int64).ravel()
    sketches = _parity_sketches(kmers, int(totals.mean()))

    sums = np.zeros(len(weights))
    for start in range(0, len(chosen), ROWS_PER_STEP):
        stop = min(start + ROWS_PER_STEP, len(chosen))
        sums += _sum_over_similar_pairs(
            (start, stop),
            (kmers.indptr, kmers.indices, kmers.data, kmers.shape[1]),
            totals,
            sketches,
            (taxon_of, taxa.place, *taxa.runs, taxa.depth),
            sequence_weights,
        )
        progress("Comparing pairs of reference sequences", stop**2 // 2, len(chosen) ** 2 // 2)
    with np.errstate(divide="ignore"):
        return np.log(2 * sums).tolist()


def _sample_sequences(
    reference: Reference, shares: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """About `size` sequences, and the share of its taxon's weight that each then carries.

    Heavy taxa keep more of theirs. Only pairs from two taxa add to the sum, and taxa are drawn
    independently, so its estimate is unbiased.
    """
    available = np.bincount(reference.taxon_of)
    if available.sum() <= size:
        return np.arange(available.sum()), 1 / available
    # A power below 1 leaves room for light taxa, which count when they resemble a heavy one.
    importance = shares.max(axis=1) ** 0.75
    low, high = 0.0, size / importance[importance > 0].min()
    for _ in range(200):
        scale = (low + high) / 2
        expected = np.minimum(available, scale * importance)
        low, high = (scale, high) if expected.sum() < size else (low, scale)
    kept = np.floor(expected + rng.random(len(expected)))

    shuffled = np.lexsort((rng.random(len(reference.taxon_of)), reference.taxon_of))
    taxon_of = reference.taxon_of[shuffled]
    place_in_taxon = np.arange(len(shuffled)) - (np.cumsum(available) - available)[taxon_of]
    copies = np.where(expected < 1, expected, kept)
    share = np.divide(1, copies, out=np.zeros(len(copies)), where=copies > 0)
    return shuffled[place_in_taxon < kept[taxon_of]], share


def _parity_sketches(kmers: sparse.csr_matrix, typical_total: int) -> np.ndarray:
    """Each sequence's k-mer counts folded into bits, as words by sequences.

    Two sketches differ in no more bits than the sequences do in k-mers, which rules out most
    pairs in a few instructions.
    """
    words = typical_total // 32 + 1
    sketches = np.zeros((words, kmers.shape[0]), np.uint64)
    _fold_into_bits(kmers.indptr, kmers.indices, kmers.data, sketches)
    return sketches


@kernel
def _fold_into_bits(
    starts: np.ndarray, features: np.ndarray, counts: np.ndarray, sketches: np.ndarray
) -> None:
    for sequence in range(len(starts) - 1):
        for entry in range(starts[sequence], starts[sequence + 1]):
            word, bit = divmod(features[entry] % (64 * len(sketches)), 64)
            sketches[word, sequence] ^= np.uint64(counts[entry] & 1) << np.uint64(bit)


@compiled
def _sum_over_similar_pairs(
    rows: tuple[int, int],
    kmers: tuple,
    totals: np.ndarray,
    sketches: np.ndarray,
    lineages: tuple,
    weights: np.ndarray,
) -> np.ndarray:
    """Sum w(i) w(j) distance(i, j) over the similar pairs with i in `rows` and j before i."""
    starts, features, counts, width = kmers
    taxon_of, place, first, end, depth = lineages
    sums = np.zeros(weights.shape[1])
    own_counts = np.zeros(width, np.int32)
    differing_bits = np.zeros(len(totals), np.int64)
    for i in range(rows[0], rows[1]):
        own_counts[:] = 0
        own_counts[features[starts[i] : starts[i + 1]]] = counts[starts[i] : starts[i + 1]]
        differing_bits[:i] = 0
        for word in range(len(sketches)):
            words, own_word = sketches[word], sketches[word, i]
            for j in range(i):
                differing_bits[j] += set_bits(words[j] ^ own_word)
        for j in range(i):
            both = totals[i] + totals[j]
            if differing_bits[j] >= SIMILAR * both or taxon_of[i] == taxon_of[j]:
                continue
            shared = 0
            for entry in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                shared += min(own_counts[np.uint32(features[entry])], counts[entry])
            if both - 2 * shared < SIMILAR * both:
                own, other = taxon_of[i], taxon_of[j]
                distance = max(depth[own], depth[other])
                for rank in range(depth[own]):
                    distance -= first[own, rank] <= place[other] < end[own, rank]
                for column in range(len(sums)):
                    sums[column] += distance * weights[i, column] * weights[j, column]
    return sums
