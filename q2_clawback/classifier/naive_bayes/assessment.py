"""Reads on the reference's strand, scored in batches whenever a prior is applied to them.

The scores are not kept: under some prior any taxon may matter, and all would not fit in memory.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Callable

import numpy as np

from ...progress import Progress
from ...sequences.packed import Sequences
from ...sequences.strands import reverse_complemented
from ..calls import Calls
from .batches import map_batches
from .posterior import Posterior
from .resemblance import are_like_reference, are_reversed, per_kmer
from .scores import Model, Scores, StoredScores

# How many scores may be held at once (128 MB) when several priors share them.
STORED_SCORES = 2**24


class ScoredReads:
    def __init__(
        self,
        model: Model,
        reads: Sequences,
        orientation: str,
        threads: int,
        progress: Progress,
        screen: bool,
    ) -> None:
        """With `screen`, only reads that resemble the reference are on target."""
        self.model, self.reads, self.threads, self.progress = model, reads, threads, progress
        self.on_target = model.settings.are_readable(reads)

        def inspect(batch: np.ndarray) -> tuple[np.ndarray, np.ndarray | bool]:
            own = reads.take(batch)
            flips = are_reversed(model, own, orientation)
            return flips, not screen or are_like_reference(model, reverse_complemented(own, flips))

        flips = np.zeros(len(reads), bool)
        for batch, found in self._map(inspect, "Screening reads", similar=False):
            flips[batch], self.on_target[batch] = found
        self.reads = reverse_complemented(reads, flips)

    def calls(self, priors: Sequence[np.ndarray | None], confidence: float | None) -> list[Calls]:
        taxa, shared = self.model.taxa, len(priors) > 1
        log_priors = [self.model.log_priors(prior) for prior in priors]

        def call(scores: Scores, log_prior: np.ndarray) -> Calls:
            posterior = Posterior(scores, taxa, log_prior, with_mass=confidence is not None)
            if confidence is None:
                return Calls.at_full_depth(taxa, posterior.taxon)
            return Calls.cut(taxa, posterior.taxon, posterior.confidence_by_rank(), confidence)

        def call_batch(batch: np.ndarray) -> list[Calls]:
            scores = self.model.score(self.reads.take(batch))
            scores = StoredScores(scores, len(taxa)) if shared else scores
            return [call(scores, log_prior) for log_prior in log_priors]

        results = [Calls.unassigned(taxa, len(self.reads), confidence) for _ in priors]
        size = STORED_SCORES // len(taxa) + 1 if shared else None
        for batch, calls in self._map(call_batch, size=size):
            for result, own in zip(results, calls):
                result.put(batch, own)
        return results

    def means(self, prior: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Reads by columns: the mean of `values`, taxa by columns, under each read's posterior."""

        def average(batch: np.ndarray) -> np.ndarray:
            sums = np.zeros((len(batch), values.shape[1]))
            for taxa, rows, posteriors in self._posterior(batch, prior).by_block():
                sums[rows] += posteriors @ values[taxa]
            return sums

        means = np.zeros((len(self.reads), values.shape[1]))
        for batch, sums in self._map(average):
            means[batch] = sums
        return means

    def totals(self, amounts: np.ndarray) -> np.ndarray:
        """Each taxon's part of the reads' amounts, divided by posterior."""

        def spread(batch: np.ndarray) -> np.ndarray:
            totals = np.zeros(len(self.model.taxa))
            for taxa, rows, posteriors in self._posterior(batch, None).by_block():
                totals[taxa] = amounts[batch[rows]] @ posteriors
            return totals

        return sum((totals for _, totals in self._map(spread)), np.zeros(len(self.model.taxa)))

    def fit_to(self, taxa: np.ndarray) -> np.ndarray:
        """Two rows: each read's posterior for the taxon given, and its fit to it per k-mer."""

        def rate(batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            posterior = self._posterior(batch, np.ones(len(self.model.taxa)))
            own = posterior.scores.exact(np.arange(len(batch)), self.model.taxa.place[taxa[batch]])
            fit = per_kmer(self.model, self.reads.take(batch), own)
            return np.exp(own - posterior.log_evidence()), fit

        fits = np.zeros((2, len(self.reads)))
        for batch, rated in self._map(rate):
            fits[:, batch] = rated
        return fits

    def _posterior(self, batch: np.ndarray, prior: np.ndarray | None) -> Posterior:
        scores = self.model.score(self.reads.take(batch))
        return Posterior(scores, self.model.taxa, self.model.log_priors(prior), True)

    def _map(
        self,
        work: Callable,
        step: str = "Classifying reads",
        size: int | None = None,
        similar: bool = True,
    ) -> Iterator[tuple[np.ndarray, Any]]:
        size = min(size or self.model.batch_size, self.model.batch_size)
        which = np.flatnonzero(self.on_target)
        return map_batches(
            work, self.reads, which, size, self.threads, self.progress, step, similar
        )
