"""Reads on the reference's strand, scored in batches whenever a prior is applied to them.

The scores are not kept: under some prior any taxon may matter, and all would not fit in memory.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Callable

import numpy as np
from scipy import sparse

from ...progress import Progress, silent
from ...sequences.packed import Sequences
from ...sequences.strands import reverse_complemented
from ..assessment import Prior
from ..batches import map_batches
from ..calls import Calls
from .model import NaiveBayes
from .posterior import Posterior
from .resemblance import are_like_reference, are_reversed, per_kmer
from .scores import Scores, StoredScores
from .tour import tour

# How many scores may be held at once (128 MB) when several priors share them.
STORED_SCORES = 2**24
# Taxa within a tenth of the best likelihood tie. Those that share a read come that close, though
# the rest of their sequences differ.
TIE = -np.log(0.9)


class NaiveBayesClassifier:
    """With `screens`, only reads that resemble the reference are on target."""

    def __init__(self, model: NaiveBayes, screens: bool) -> None:
        self.model, self.taxa, self.screens = model, model.taxa, screens

    def assess(
        self,
        reads: Sequences,
        orientation: str = "auto",
        threads: int = 1,
        progress: Progress = silent,
    ) -> ScoredReads:
        return ScoredReads(self.model, reads, orientation, threads, progress, self.screens)


class ScoredReads:
    def __init__(
        self,
        model: NaiveBayes,
        reads: Sequences,
        orientation: str,
        threads: int,
        progress: Progress,
        screen: bool = False,
    ) -> None:
        self.taxa, self.has_own_prior = model.taxa, model.log_prior.min() < model.log_prior.max()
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

    def calls(self, priors: Sequence[Prior], confidence: float | None) -> list[Calls]:
        log_priors = [self.model.log_priors(prior.weights) for prior in priors]
        pools = [
            not one.decides_ties and confidence is not None and own.min() < own.max()
            for one, own in zip(priors, log_priors)
        ]
        shared = len(priors) > 1

        def call_batch(batch: np.ndarray) -> list[Calls]:
            scores: Scores = self.model.score(self.reads.take(batch))
            scores = StoredScores(scores, len(self.taxa)) if shared else scores
            ties, calls = self._ties(scores) if any(pools) else (), []
            for log_prior, pooled in zip(log_priors, pools):
                posterior = Posterior(scores, self.taxa, log_prior, confidence is not None)
                by_rank = np.empty(0) if confidence is None else posterior.confidence_by_rank()
                by_rank = posterior.with_ties_shared(by_rank, *ties) if pooled else by_rank
                calls.append(Calls.cut(self.taxa, posterior.taxon, by_rank, confidence))
            return calls

        results = [Calls.unassigned(self.taxa, len(self.reads), confidence) for _ in priors]
        size = STORED_SCORES // len(self.taxa) + 1 if shared else None
        for batch, calls in self._map(call_batch, size=size):
            for result, own in zip(results, calls):
                result.put(batch, own)
        return results

    def ties(self, weighted: bool = False) -> sparse.csr_matrix:
        """If `weighted`, by the classifier's own prior too."""
        pairs = [np.zeros((2, 0), int)]
        for batch, (rows, taxa, _) in self._map(
            lambda batch: self._ties(self.model.score(self.reads.take(batch)), weighted)
        ):
            pairs.append(np.array([batch[rows], taxa]))
        reads, taxa = np.hstack(pairs)
        return sparse.csr_matrix(
            (np.ones(len(reads)), (reads, taxa)), (len(self.reads), len(self.taxa))
        )

    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        return np.full(len(self.reads), np.nan), np.full(len(self.reads), "", object)

    def _ties(self, scores: Scores, weighted: bool = False) -> tuple[np.ndarray, ...]:
        log_prior = self.model.log_priors(None) if weighted else np.zeros(len(self.taxa))
        return Posterior(scores, self.taxa, log_prior, False, TIE).leaders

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
        def toured(batch: np.ndarray) -> tuple[np.ndarray, Any]:
            batch = batch[tour(self.reads.take(batch))] if similar else batch
            return batch, work(batch)

        size, which = (
            min(size or self.model.batch_size, self.model.batch_size),
            np.flatnonzero(self.on_target),
        )
        return (
            done
            for _, done in map_batches(
                toured, self.reads, which, size, self.threads, self.progress, step, similar
            )
        )
