"""Multinomial naive Bayes, held sparse and scored in fixed point.

    log P(read | taxon) = sum(x) * base[taxon] + sum over features f of x[f] * gain[taxon, f]

Gains are rounded to 24-bit integers. Their sums are then exact, so a read's sums can be had by
editing those of the read before it, and still never depend on which read that was.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ...compiled import aligned_zeros, compiled
from ...progress import Progress, silent
from ...sequences.packed import Sequences
from ...sequences.reference import Reference
from ...taxonomy import Taxonomy
from .fitting import feature_counts
from .kmers import STOCK, KmerSettings
from .lanes import LANES, LARGEST_ENTRY, ROWS_PER_SUM, exchange_rows
from .scores import in_blocks

STOCK_ALPHA = 0.001


class Block(NamedTuple):
    """Up to LANES taxa: log(count + alpha) of the features that each has."""

    bounds: np.ndarray
    features: np.ndarray
    log_counts: np.ndarray


class NaiveBayes:
    batch_size = 16384

    def __init__(
        self,
        taxa: Taxonomy,
        counts: Iterable[np.ndarray],
        settings: KmerSettings = STOCK,
        alpha: float = STOCK_ALPHA,
        log_prior: np.ndarray | None = None,
        progress: Progress = silent,
    ) -> None:
        """`counts` gives the dense feature counts in `taxa.order`, LANES rows at a time."""
        self.taxa, self.settings = taxa, settings
        self.log_prior = np.full(len(taxa), -np.log(len(taxa))) if log_prior is None else log_prior
        self.log_alpha = np.log(np.array([alpha]))[0]
        self.blocks: list[Block] = []
        log_totals, pooled = [], np.zeros(settings.features)
        feature_type = np.min_scalar_type(max(settings.features - 1, 2**16 - 1))
        for dense in counts:
            bounds, features, values = _nonzero_entries(dense, pooled)
            self.blocks.append(Block(bounds, features.astype(feature_type), np.log(values + alpha)))
            # Summed densely, as scikit-learn does: its last bit decides between tied taxa.
            log_totals.append(np.log([(row + alpha).sum() for row in dense]))
            progress("Fitting taxa", min(len(self.blocks) * LANES, len(taxa)), len(taxa))
        self.log_totals = in_blocks(np.concatenate(log_totals), 0.0)
        self.base = self.log_alpha - self.log_totals
        largest = max(block.log_counts.max(initial=self.log_alpha + 1) for block in self.blocks)
        self.step = (largest - self.log_alpha) / LARGEST_ENTRY
        self.background = np.log((pooled + alpha) / (pooled + alpha).sum())

    @classmethod
    def fit(cls, reference: Reference, progress: Progress = silent) -> NaiveBayes:
        counts = feature_counts(reference, reference.taxa.order, STOCK)
        return cls(reference.taxa, counts, progress=progress)

    def log_priors(self, prior: np.ndarray | None) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return (self.log_prior if prior is None else np.log(prior))[self.taxa.order]

    def score(self, reads: Sequences) -> NaiveBayesScores:
        return NaiveBayesScores(self, reads)


class NaiveBayesScores:
    """Scores a batch on demand. It is fastest when similar reads stand together."""

    def __init__(self, model: NaiveBayes, reads: Sequences) -> None:
        self.model = model
        self.kmers = bounds, features, norm = model.settings.kmers(reads)
        size = model.settings.features
        self.edits = _edits_between_neighbours(bounds, features, size)
        self.vector_sum, self.unit = np.diff(bounds) / norm, model.step / norm
        self.all_reads = np.arange(len(reads))
        rows = min(size, max(len(block.features) for block in model.blocks)) + 1
        self.table = aligned_zeros((rows, LANES), np.int32)
        self.row_of = np.zeros(size + 1, np.uint32)
        self.out = aligned_zeros((len(reads), LANES), np.float64)

    def __len__(self) -> int:
        return len(self.all_reads)

    def block(self, index: int, reads: np.ndarray | None = None) -> np.ndarray:
        model, reads = self.model, self.all_reads if reads is None else reads
        out = self.out[: len(reads)]
        _fill_table(*model.blocks[index], model.log_alpha, model.step, self.table, self.row_of)
        _score_block(
            self.table,
            self.row_of,
            model.base[index],
            reads,
            *self.kmers[:2],
            *self.edits,
            self.vector_sum,
            self.unit,
            out,
        )
        return out

    def exact(self, reads: np.ndarray, taxa: np.ndarray) -> np.ndarray:
        """Rounds as scikit-learn does, so that even ties go the way of classify-sklearn."""
        model, size = self.model, self.model.settings.features
        distinct, vector_of = np.unique(reads, return_inverse=True)
        vectors = _sorted_vectors(distinct, *self.kmers, size)
        order = np.argsort(taxa, kind="stable")
        blocks, firsts = np.unique(taxa[order] // LANES, return_index=True)
        log_counts, scores = np.full(size, model.log_alpha), np.empty(len(reads))
        for index, pairs in zip(blocks, np.split(order, firsts[1:])):
            block, log_totals = model.blocks[index], model.log_totals[index]
            _dot_products(*block, log_totals, *vectors, vector_of, taxa, pairs, log_counts, scores)
        return scores


@compiled
def _nonzero_entries(
    dense: np.ndarray, pooled: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sparse form of `dense`, whose rows are also added to `pooled`."""
    bounds = np.zeros(len(dense) + 1, np.int64)
    features, values = np.empty(dense.size + 1, np.uint32), np.empty(dense.size + 1)
    used = np.uint64(0)
    for taxon in range(len(dense)):
        row, first = dense[taxon], used
        for feature in range(len(row)):
            features[used] = feature
            used += np.uint64(row[feature] != 0)
        for entry in range(first, used):
            values[entry] = row[features[entry]]
            pooled[features[entry]] += values[entry]
        bounds[taxon + 1] = used
    return bounds, features[:used], values[:used]


@compiled
def _edits_between_neighbours(
    bounds: np.ndarray, features: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What to add and remove to turn each read into the next. Feature `size` means nothing."""
    edit_bounds = np.zeros(len(bounds), np.int64)
    room = 2 * len(features) + 1
    added, removed = np.empty(room, np.uint32), np.empty(room, np.uint32)
    surplus = np.zeros(size, np.int32)
    previous = features[:0]
    for read in range(len(bounds) - 1):
        current = features[bounds[read] : bounds[read + 1]]
        adds = removals = np.uint64(edit_bounds[read])
        for feature in previous:
            surplus[feature] += 1
        for feature in current:
            is_new = surplus[feature] == 0
            added[adds] = feature
            adds += np.uint64(is_new)
            surplus[feature] -= not is_new
        for feature in previous:
            is_gone = surplus[feature] > 0
            removed[removals] = feature
            removals += np.uint64(is_gone)
            surplus[feature] -= is_gone
        end = max(adds, removals)
        added[adds:end] = size
        removed[removals:end] = size
        edit_bounds[read + 1] = end
        previous = current
    return edit_bounds, added, removed


@compiled
def _fill_table(
    bounds: np.ndarray,
    features: np.ndarray,
    log_counts: np.ndarray,
    log_alpha: float,
    step: float,
    table: np.ndarray,
    row_of: np.ndarray,
) -> None:
    """Lay a block's gains out by feature. The features that it lacks share row 0, all zeros."""
    row_of[:] = 0
    for feature in features:
        row_of[feature] = 1
    rows = 0
    for feature in range(len(row_of)):
        rows += row_of[feature]
        row_of[feature] *= rows
    table[: rows + 1] = 0
    scale = 1 / step
    for lane in range(len(bounds) - 1):
        for entry in range(np.uint64(bounds[lane]), np.uint64(bounds[lane + 1])):
            table[row_of[features[entry]], lane] = (log_counts[entry] - log_alpha) * scale + 0.5


@compiled
def _score_block(
    table: np.ndarray,
    row_of: np.ndarray,
    base: np.ndarray,
    reads: np.ndarray,
    bounds: np.ndarray,
    features: np.ndarray,
    edit_bounds: np.ndarray,
    added: np.ndarray,
    removed: np.ndarray,
    vector_sum: np.ndarray,
    unit: np.ndarray,
    out: np.ndarray,
) -> None:
    totals = np.zeros(LANES)
    nothing = np.full(ROWS_PER_SUM, len(row_of) - 1, np.uint32)
    previous = -1
    for position in range(len(reads)):
        read = reads[position]
        if read == previous + 1:
            end = edit_bounds[read + 1]
            for start in range(edit_bounds[read], end, ROWS_PER_SUM):
                stop = min(start + ROWS_PER_SUM, end)
                exchange_rows(totals, table, row_of, added, removed, start, stop)
        else:
            totals[:] = 0
            end = bounds[read + 1]
            for start in range(bounds[read], end, ROWS_PER_SUM):
                count = min(ROWS_PER_SUM, end - start)
                exchange_rows(totals, table, row_of, features[start:], nothing, 0, count)
        previous = read
        own_sum, own_unit = vector_sum[read], unit[read]
        for lane in range(LANES):
            out[position, lane] = own_sum * base[lane] + own_unit * totals[lane]


@compiled
def _sorted_vectors(
    reads: np.ndarray, bounds: np.ndarray, features: np.ndarray, norm: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The normalised vectors of some reads, as the rows of a CSR matrix."""
    room = 0
    for read in reads:
        room += bounds[read + 1] - bounds[read]
    starts = np.zeros(len(reads) + 1, np.int64)
    columns, values = np.empty(room, np.uint32), np.empty(room)
    repeats, present = np.zeros(size, np.int32), np.zeros(size // 64 + 1, np.uint64)
    used = 0
    for position, read in enumerate(reads):
        for feature in features[bounds[read] : bounds[read + 1]]:
            repeats[feature] += 1
            present[feature >> 6] |= np.uint64(1) << np.uint64(feature & 63)
        for word in range(len(present)):
            while present[word]:
                feature = 64 * word + np.int64(trailing_zeros(present[word]))
                present[word] &= present[word] - np.uint64(1)
                columns[used], values[used] = feature, repeats[feature] / norm[read]
                repeats[feature] = 0
                used += 1
        starts[position + 1] = used
    return starts, columns, values


@compiled
def _dot_products(
    bounds: np.ndarray,
    features: np.ndarray,
    block_log_counts: np.ndarray,
    log_totals: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    vector_of: np.ndarray,
    taxa: np.ndarray,
    pairs: np.ndarray,
    log_counts: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Score `pairs`, sorted by taxon. `log_counts` holds log(alpha), and is left so."""
    log_alpha, position = log_counts[0], 0
    while position < len(pairs):
        taxon = taxa[pairs[position]]
        lane = taxon % LANES
        for entry in range(bounds[lane], bounds[lane + 1]):
            log_counts[features[entry]] = block_log_counts[entry]
        while position < len(pairs) and taxa[pairs[position]] == taxon:
            vector, total = vector_of[pairs[position]], 0.0
            for entry in range(starts[vector], starts[vector + 1]):
                total += values[entry] * (log_counts[columns[entry]] - log_totals[lane])
            scores[pairs[position]] = total
            position += 1
        for entry in range(bounds[lane], bounds[lane + 1]):
            log_counts[features[entry]] = log_alpha
