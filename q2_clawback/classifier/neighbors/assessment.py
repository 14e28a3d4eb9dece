"""Reads with their candidate taxa, and what a prior makes of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ...machine import mapper
from ...sequences.packed import Sequences
from ...sequences.strands import reverse_complemented
from ...taxonomy import species_level
from ..assessment import UNIFORM, Prior
from ..calls import Calls
from .likelihood import Candidates
from .posterior import likeliest, posteriors

# Trusted weights that make a taxon common make an unknown twin of it up to this much less likely.
TWIN_ODDS = 4


class AlignedReads:
    """Candidates stay in their batches, each with the positions of its reads."""

    has_own_prior = False

    def __init__(
        self,
        model: Any,
        reads: Sequences,
        batches: list[tuple[np.ndarray, tuple[np.ndarray, Candidates]]],
        threads: int,
    ) -> None:
        self.model, self.taxa, self._given, self._threads = model, model.taxa, reads, threads
        self._batches = [(batch, candidates) for batch, (_, candidates) in batches]
        facts, self.on_target = np.zeros((6, len(reads)), np.int32), np.zeros(len(reads), bool)
        for batch, (own, candidates) in batches:
            facts[:, batch], self.on_target[batch] = own, np.diff(candidates.bounds) > 0
        self._flips, self._starts, self._stops, self._lengths, self._least, self._nearest = facts

    @cached_property
    def reads(self) -> Sequences:
        turned = reverse_complemented(self._given, self._flips > 0)
        return Sequences(
            turned.ids, turned.letters, turned.starts + self._starts, turned.starts + self._stops
        )

    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        identity = 1 - self._least / np.maximum(self._lengths, 1)
        ids = self.model.library.ids[self._nearest]
        return np.where(self.on_target, identity, np.nan), np.where(self.on_target, ids, "")

    def calls(self, priors: Sequence[Prior], confidence: float | None) -> list[Calls]:
        results = [Calls.unassigned(self.taxa, len(self._given), confidence) for _ in priors]

        def call_batch(part: tuple[np.ndarray, Candidates]) -> None:
            batch, candidates = part
            found = self.on_target[batch]
            reads = batch[found]
            presence, say = self._presence_and_say(batch)
            for result, prior in zip(results, priors):
                taxon, posterior = (
                    one[found] for one in likeliest(candidates, prior, self.model.library, say)
                )
                own = self._presence_of_names(
                    presence[found], taxon, prior, self._least[reads] == 0
                )
                result.put(reads, Calls.cut(self.taxa, taxon, posterior, confidence, own))

        with mapper(self._threads) as each:
            list(each(call_batch, self._batches))
        return results

    def ties(self) -> sparse.csr_matrix:
        return self._matrix([candidates.tied for _, candidates in self._batches])

    def likelihoods(self) -> sparse.csr_matrix:
        return self._matrix([candidates.likelihoods for _, candidates in self._batches])

    def posteriors(self, prior: Prior = UNIFORM) -> sparse.csr_matrix:
        """Reads by taxa, were the reference to hold every read's taxon."""
        return self._matrix(
            [
                posteriors(candidates, prior, self.model.library, self._presence_and_say(batch)[1])
                for batch, candidates in self._batches
            ]
        )

    def present_depth(self) -> np.ndarray:
        """How many ranks of each read's taxon the reference more likely has than lacks."""
        return (self.model.presence.by_rank(self._least, self._lengths) >= 0.5).sum(axis=1)

    def _presence_and_say(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weights are those of known taxa, so they count as far as a read's genus is known."""
        presence = self.model.presence.by_rank(self._least[batch], self._lengths[batch])
        genus = max(species_level(self.taxa.titles) - 2, 0)
        return presence, np.where(self._least[batch] == 0, 1, presence[:, genus])

    def _presence_of_names(
        self, presence: np.ndarray, taxon: np.ndarray, prior: Prior, is_exact: np.ndarray
    ) -> np.ndarray:
        # A blank rank claims nothing, so it is as safe as the name above it.
        is_claim = self.taxa.is_named[taxon] | (np.arange(presence.shape[1]) == 0)
        presence = np.where(is_claim, presence, 1)
        if prior.weights is not None:
            commonness = prior.weights[taxon] / prior.weights.mean()
            odds = np.where(is_exact & prior.decides_ties, commonness.clip(1, TWIN_ODDS), 1)[
                :, None
            ]
            presence = odds * presence / (1 + (odds - 1) * presence)
            ruled_out = np.flatnonzero(commonness == 0)
            presence[ruled_out, self.taxa.depth[taxon[ruled_out]] - 1] = 0
        return np.minimum.accumulate(presence, axis=1)

    def _matrix(self, values: list[np.ndarray]) -> sparse.csr_matrix:
        parts = [sparse.csr_matrix((0, len(self.taxa)), dtype=np.float32)]
        for own, (batch, candidates) in zip(values, self._batches):
            parts.append(
                sparse.csr_matrix(
                    (own, candidates.taxa, candidates.bounds),
                    (len(batch), len(self.taxa)),
                    copy=True,
                )
            )
            parts[-1].eliminate_zeros()
        order = np.concatenate([np.zeros(0, int), *(batch for batch, _ in self._batches)])
        return sparse.vstack(parts, "csr")[np.argsort(order)]
