"""From likelihoods and a prior to each read's best taxon and its confidence at every rank."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ...compiled import compiled
from ...taxonomy import Taxonomy
from .lanes import LANES, exponentiate, largest_sum
from .scores import IMPOSSIBLE, Scores, in_blocks

# Scores this near the best are compared exactly. It is far above their rounding error.
CLOSE_CALL = 1e-3
# A taxon this far below the best has a posterior under 2e-10.
NEGLIGIBLE = 22.5
# What lets the compiler vectorise sums and maxima.
VECTORISED = {"nnan", "ninf", "nsz", "reassoc", "contract"}


class Posterior:
    """One pass over the blocks of taxa, which keeps only each block's peak and mass."""

    def __init__(
        self,
        scores: Scores,
        taxa: Taxonomy,
        log_prior: np.ndarray,
        with_mass: bool,
        margin: float = CLOSE_CALL,
    ) -> None:
        """`leaders` has the read, the taxon and the score of all within `margin` of the best."""
        self.scores, self.taxa, self.log_prior = scores, taxa, log_prior
        self.block_priors = in_blocks(np.maximum(log_prior, IMPOSSIBLE), 2 * IMPOSSIBLE)
        reads = len(scores)
        self.best = np.full(reads, IMPOSSIBLE / 2)
        shape = (len(self.block_priors), reads if with_mass else 0)
        self.peaks, self.masses = np.empty(shape, np.float32), np.empty(shape, np.float32)
        leaders = []
        places, values = np.empty(reads * LANES, np.int64), np.empty(reads * LANES)
        for index, prior in enumerate(self.block_priors):
            peaks, masses = self.peaks[index], self.masses[index]
            found = _survey(
                scores.block(index), prior, self.best, peaks, masses, places, values, margin
            )
            leaders.append((places[:found].copy(), values[:found].copy()))
        places, values = map(np.concatenate, zip(*leaders))
        firsts = np.repeat(LANES * np.arange(len(leaders)), [len(found) for found, _ in leaders])
        close = values >= self.best[places // LANES] - margin
        sorted_taxa = firsts[close] + places[close] % LANES
        self.leaders = places[close] // LANES, taxa.order[sorted_taxa], values[close]

    @cached_property
    def taxon(self) -> np.ndarray:
        reads, taxa, _ = self.leaders
        winners = np.zeros(len(self.best), np.int64)
        winners[reads] = taxa
        contested = np.bincount(reads)[reads] > 1
        if contested.any():
            reads, taxa = reads[contested], taxa[contested]
            exact = (
                self.scores.exact(reads, self.taxa.place[taxa])
                + self.log_prior[self.taxa.place[taxa]]
            )
            # An exact tie goes to the first label in the alphabet, as in scikit-learn.
            order = np.lexsort((self.taxa.alphabetical[taxa], -exact, reads))
            reads, first = np.unique(reads[order], return_index=True)
            winners[reads] = taxa[order[first]]
        return winners

    def log_evidence(self) -> np.ndarray:
        """For each read, the log of prior times likelihood, summed over all taxa."""
        return self.best + np.log((self.masses * np.exp(self.peaks - self.best)).sum(axis=0))

    def by_block(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The taxa of each block, the reads for which they matter, and their posteriors."""
        log_totals = self.log_evidence()
        for index, prior in enumerate(self.block_priors):
            reads = np.flatnonzero(self.peaks[index] > self.best - NEGLIGIBLE)
            if len(reads):
                start, stop = index * LANES, min((index + 1) * LANES, len(self.taxa))
                logs = self.scores.block(index, reads) + prior - log_totals[reads, None]
                yield self.taxa.order[start:stop], reads, np.exp(logs[:, : stop - start])

    def confidence_by_rank(self) -> np.ndarray:
        """Reads by ranks: the posterior of the best taxon's lineage down to that rank."""
        first, end = (edge[self.taxon] for edge in self.taxa.runs)
        # Column d sums the taxa that share exactly d ranks with the best one.
        shells = np.zeros((len(self.taxon), first.shape[1] + 1))
        split = np.empty(len(self.taxon), np.int64)
        for index, prior in enumerate(self.block_priors):
            peaks, masses, start = self.peaks[index], self.masses[index], index * LANES
            reads = split[
                : _add_whole_block(peaks, masses, self.best, start, first, end, shells, split)
            ]
            if len(reads):
                block = self.scores.block(index, reads)
                _add_split_block(block, prior, reads, self.best, start, first, end, shells)
        inside = np.cumsum(shells[:, ::-1], axis=1)[:, ::-1]
        return inside[:, 1:] / inside[:, :1]

    def with_ties_shared(
        self, by_rank: np.ndarray, reads: np.ndarray, taxa: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """The confidences, had each read's tied taxa, given as pairs, their mean weight."""
        weights, count = np.exp(self.log_prior[self.taxa.place[taxa]]), len(by_rank)
        means = np.bincount(reads, weights, count) / np.bincount(reads, minlength=count)
        changes = (means[reads] - weights) * np.exp(scores - self.log_evidence()[reads])
        inside = self.taxa.clade[taxa] == self.taxa.clade[self.taxon[reads]]
        gained = np.column_stack([np.bincount(reads, changes * own, count) for own in inside.T])
        return np.clip((by_rank + gained) / (1 + np.bincount(reads, changes, count))[:, None], 0, 1)


@compiled(fastmath=VECTORISED)
def _survey(
    block: np.ndarray,
    prior: np.ndarray,
    best: np.ndarray,
    peaks: np.ndarray,
    masses: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    margin: float,
) -> int:
    """Update `best`, fill `peaks` and `masses`, and list the scores that may yet win."""
    found, shares = 0, np.empty(LANES, np.float32)
    for read in range(len(block)):
        peak = largest_sum(block, read, prior)
        if peak >= best[read] - margin:
            best[read] = max(best[read], peak)
            bar = best[read] - margin
            for lane in range(LANES):
                if block[read, lane] + prior[lane] >= bar:
                    places[found] = read * LANES + lane
                    values[found] = block[read, lane] + prior[lane]
                    found += 1
        if len(peaks):
            peaks[read] = peak
            matters = peak > best[read] - NEGLIGIBLE
            masses[read] = exponentiate(block, read, prior, peaks[read], shares) if matters else 0
    return found


@compiled(inline="always")
def _shared_ranks(first: np.ndarray, end: np.ndarray, read: int, start: int, stop: int) -> int:
    """How many of the read's ranks hold all of the taxa from start to stop."""
    shared = 0
    for rank in range(first.shape[1]):
        shared += (first[read, rank] <= start) & (stop <= end[read, rank])
    return shared


@compiled(fastmath=VECTORISED)
def _add_whole_block(
    peaks: np.ndarray,
    masses: np.ndarray,
    best: np.ndarray,
    start: int,
    first: np.ndarray,
    end: np.ndarray,
    shells: np.ndarray,
    split: np.ndarray,
) -> int:
    """Add a block's mass where it lies in one shell; list the reads for which it does not."""
    found = 0
    for read in range(len(peaks)):
        if peaks[read] > best[read] - NEGLIGIBLE:
            shared = _shared_ranks(first, end, read, start, start + LANES)
            if (
                shared < first.shape[1]
                and first[read, shared] < start + LANES
                and start < end[read, shared]
            ):
                split[found] = read
                found += 1
            else:
                shells[read, shared] += masses[read] * np.exp(np.float32(peaks[read] - best[read]))
    return found


@compiled(fastmath=VECTORISED)
def _add_split_block(
    block: np.ndarray,
    prior: np.ndarray,
    reads: np.ndarray,
    best: np.ndarray,
    start: int,
    first: np.ndarray,
    end: np.ndarray,
    shells: np.ndarray,
) -> None:
    shares = np.empty(LANES, np.float32)
    for position in range(len(reads)):
        read = reads[position]
        exponentiate(block, position, prior, best[read], shares)
        # Peel the ranks from the outside in: what each one leaves out is one shell.
        low, high = 0, LANES
        for rank in range(first.shape[1] + 1):
            inner_low = inner_high = high
            if rank < first.shape[1]:
                inner_low = min(max(first[read, rank] - start, low), high)
                inner_high = min(max(end[read, rank] - start, inner_low), high)
            total = 0.0
            for lane in range(low, inner_low):
                total += shares[lane]
            for lane in range(inner_high, high):
                total += shares[lane]
            shells[read, rank] += total
            low, high = inner_low, inner_high
