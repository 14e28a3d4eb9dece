"""Naive Bayes joined with the evidence of a read's nearest reference sequences.

docs/neighbors.md gives the formula, and how its constants were chosen.
"""

from __future__ import annotations

import numpy as np

from ...compiled import compiled
from ...messages import few
from ...progress import Progress, silent
from ...sequences.packed import Sequences
from ...sequences.reference import Reference
from ..naive_bayes.assessment import ScoredReads
from ..naive_bayes.lanes import LANES
from ..naive_bayes.model import NaiveBayes
from ..naive_bayes.scores import in_blocks
from .alignment import Aligner, words_needed
from .search import KmerIndex

NAIVE_BAYES_WEIGHT = 0.45
SHORTFALL_WEIGHT = 2.0
UNLISTED_PENALTY = 6.0
SPREAD_WEIGHT = 4.0
SIZE_WEIGHT = 1.05
SIZE_OFFSET = 10
# The evidence counts for half when the nearest sequence differs at this share of a read's bases.
HALVING_DISTANCE = 0.1
MOST_SHARPENING = 0.3

# Aligning takes time in proportion to both lengths, and a longer sequence holds most k-mers.
LONGEST_SEQUENCE = 10_000


class Neighbors:
    batch_size = 8192

    def __init__(self, naive_bayes: NaiveBayes, reference: Reference) -> None:
        self.naive_bayes = naive_bayes
        self.taxa, self.settings = naive_bayes.taxa, naive_bayes.settings
        self.background = naive_bayes.background

        # Shuffled, so that a shortlist with more ties than it can hold favours no taxon.
        shuffled = np.random.default_rng(0).permutation(len(reference.sequences))
        order = np.lexsort((shuffled, -words_needed(reference.sequences)))
        sequences = reference.sequences.take(order)
        self.index, self.aligner = KmerIndex(sequences), Aligner(sequences)
        self.taxon_of = self.taxa.place[reference.taxon_of[order]]
        sizes = np.bincount(self.taxon_of)
        spreads = _spreads(naive_bayes, sizes)
        terms = SPREAD_WEIGHT * spreads - SIZE_WEIGHT * np.log(sizes + SIZE_OFFSET)
        self.taxon_terms = in_blocks(terms, 0.0)
        # Good and Turing's estimate of the chance that a new sequence's taxon is in the reference.
        coverage = 1 - np.count_nonzero(sizes == 1) / len(sequences)
        self.sharpness = 1 + MOST_SHARPENING * coverage

    @classmethod
    def fit(cls, reference: Reference, progress: Progress = silent) -> Neighbors:
        check_lengths(reference.sequences, "reference sequences")
        return cls(NaiveBayes.fit(reference, progress), reference)

    def assess(
        self,
        reads: Sequences,
        orientation: str = "auto",
        threads: int = 1,
        progress: Progress = silent,
    ) -> ScoredReads:
        check_lengths(reads, "reads")
        # Its own scores are scaled read by read, so they cannot compare two strands.
        assessed = self.naive_bayes.assess(reads, orientation, threads, progress)
        assessed.model = self
        return assessed

    def log_priors(self, prior: np.ndarray | None) -> np.ndarray:
        return self.sharpness * self.naive_bayes.log_priors(prior)

    def score(self, reads: Sequences) -> NeighborScores:
        return NeighborScores(self, reads)


def check_lengths(sequences: Sequences, role: str) -> None:
    too_long = sequences.ids[sequences.lengths > LONGEST_SEQUENCE]
    if len(too_long):
        raise ValueError(
            f"The method 'neighbors' takes sequences of up to {LONGEST_SEQUENCE:,} nt, but "
            f"{len(too_long):,} of the {len(sequences):,} {role} are longer: {few(too_long)}. "
            "Cut them to your amplicon with `qiime feature-classifier extract-reads`, or use "
            "--p-method naive-bayes."
        )


def _spreads(naive_bayes: NaiveBayes, sizes: np.ndarray) -> np.ndarray:
    """The variance of each taxon's k-mer vectors, which have length 1, from their sum."""
    alpha, squares = np.exp(naive_bayes.log_alpha), []
    for bounds, _, log_counts in naive_bayes.blocks:
        sums = np.split(np.exp(log_counts) - alpha, bounds[1:-1])
        squares += [np.square(own).sum() for own in sums]
    return 1 - np.array(squares) / sizes**2


class NeighborScores:
    """Read i's shortlist has `taxa[bounds[i]:bounds[i + 1]]`, in order, with `bonuses` over
    the taxa that it lacks."""

    def __init__(self, model: Neighbors, reads: Sequences) -> None:
        shortlists = model.index.shortlists(*model.settings.hashed(reads))
        overlaps = model.aligner.overlaps(reads, shortlists)
        self.model, self.naive_bayes = model, model.naive_bayes.score(overlaps)
        distances = model.aligner.distances(overlaps, shortlists)
        nearest, self.bounds, self.taxa, shortfalls = _shortfalls(
            shortlists.bounds, model.taxon_of[shortlists.sequences], distances, len(model.taxa)
        )
        trust = 1 / (1 + nearest / overlaps.lengths / HALVING_DISTANCE)
        penalties = np.repeat(trust, np.diff(self.bounds)) * SHORTFALL_WEIGHT * np.log1p(shortfalls)
        self.bonuses = model.sharpness * np.maximum(UNLISTED_PENALTY - penalties, 0)
        self.scale = model.sharpness * trust

    def __len__(self) -> int:
        return len(self.scale)

    def block(self, index: int, reads: np.ndarray | None = None) -> np.ndarray:
        block = self.naive_bayes.block(index, reads)
        reads = np.arange(len(self)) if reads is None else reads
        evidence = self.bounds, self.taxa, self.bonuses, self.scale
        _join_block(block, reads, index * LANES, self.model.taxon_terms[index], *evidence)
        return block

    def exact(self, reads: np.ndarray, taxa: np.ndarray) -> np.ndarray:
        scores = NAIVE_BAYES_WEIGHT * self.naive_bayes.exact(reads, taxa)
        scores += self.model.taxon_terms.ravel()[taxa]
        bonuses = _look_up(reads, taxa, self.bounds, self.taxa, self.bonuses)
        return self.scale[reads] * scores + bonuses


@compiled
def _shortfalls(
    listed: np.ndarray, taxon_of: np.ndarray, distances: np.ndarray, taxon_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each read's least distance, and how far each listed taxon's log support is from the best."""
    nearest, bounds = np.empty(len(listed) - 1), np.zeros(len(listed), np.int64)
    taxa, shortfalls = np.empty(len(taxon_of), np.int64), np.empty(len(taxon_of))
    support = np.zeros(taxon_count)
    for read in range(len(nearest)):
        own = slice(listed[read], listed[read + 1])
        nearest[read] = distances[own].min()
        for taxon, distance in zip(taxon_of[own], distances[own]):
            support[taxon] += np.exp(nearest[read] - distance)
        supported = np.unique(taxon_of[own])
        best = np.log(support[supported].max())
        bounds[read + 1] = bounds[read] + len(supported)
        for entry, taxon in enumerate(supported, bounds[read]):
            taxa[entry], shortfalls[entry] = taxon, best - np.log(support[taxon])
            support[taxon] = 0
    return nearest, bounds, taxa[: bounds[-1]], shortfalls[: bounds[-1]]


@compiled
def _join_block(
    block: np.ndarray,
    reads: np.ndarray,
    first: int,
    taxon_terms: np.ndarray,
    bounds: np.ndarray,
    taxa: np.ndarray,
    bonuses: np.ndarray,
    scale: np.ndarray,
) -> None:
    for position, read in enumerate(reads):
        own_scale = scale[read]
        for lane in range(LANES):
            joined = NAIVE_BAYES_WEIGHT * block[position, lane] + taxon_terms[lane]
            block[position, lane] = own_scale * joined
        for entry in range(bounds[read], bounds[read + 1]):
            if taxa[entry] >= first + LANES:
                break
            if taxa[entry] >= first:
                block[position, taxa[entry] - first] += bonuses[entry]


@compiled
def _look_up(
    reads: np.ndarray, wanted: np.ndarray, bounds: np.ndarray, taxa: np.ndarray, bonuses: np.ndarray
) -> np.ndarray:
    found = np.zeros(len(reads))
    for pair, read in enumerate(reads):
        start, stop = bounds[read], bounds[read + 1]
        entry = start + np.searchsorted(taxa[start:stop], wanted[pair])
        if entry < stop and taxa[entry] == wanted[pair]:
            found[pair] = bonuses[entry]
    return found
