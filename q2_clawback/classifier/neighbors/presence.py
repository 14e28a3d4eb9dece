"""The chance that the reference has a read's taxon at each rank, learnt from the reference itself.

Pieces of its own sequences are matched with nothing, themselves, their species or their genus
hidden. A logistic curve of the distance that is left then tells present taxa from absent ones.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from ...sequences.packed import Sequences
from ...taxonomy import species_level
from ..assessment import UNIFORM
from .library import Library
from .likelihood import Likelihood
from .matching import Matcher
from .posterior import likeliest

TRIALS = 2000
SHORTEST_PIECE = 80
# The world that confidence is true of: reads that equal a reference sequence, and reads of a new
# strain, species and genus.
MIX = np.array([1.5, 0.4, 1.0, 1.0])
# A species with one sequence does not show how its strains vary. They differ by this much.
STRAIN_DISTANCE = 0.003
BY_TAXON = 0.0
GT = 0.75
# The cautious default: the distance at which a species, a genus and so on up is as likely to be
# new as known. It has the say of this many trials.
EVEN_ODDS = (0.005, 0.04, 0.13, 0.18, 0.22, 0.25, 0.4)
DEFAULT_TRIALS = 20


class Presence:
    def __init__(self, library: Library, matcher: Matcher, likelihood: Likelihood) -> None:
        taxa, rng = library.taxa, np.random.default_rng(0)
        ranks, species = taxa.clade.shape[1], species_level(taxa.titles) - 1
        chances = library.copies / library.sizes[library.taxon_of] ** BY_TAXON
        turns = (np.arange(TRIALS) + 0.5) / TRIALS * chances.sum()
        entries = np.searchsorted(np.cumsum(chances), turns)
        pieces, taxon = _pieces(library.sequences.take(entries), rng), library.taxon_of[entries]
        runs = np.stack([library.clade_of(entries, rank) for rank in range(ranks)], axis=1)
        itself = np.column_stack([entries, entries + 1])
        is_alone = np.bincount(library.taxon_of)[taxon] == 1
        novelty = max(np.mean(library.sizes == 1) * len(taxa) / library.sizes.sum(), 0.01) ** GT

        tried = []
        for kind, (share, rank) in enumerate(zip(MIX, (None, None, species, max(species - 1, 0)))):
            hidden, is_new = itself * (kind > 0) * ~is_alone[:, None], np.zeros(TRIALS, bool)
            if rank is not None:
                is_new = taxa.is_named[taxon, rank]
                hidden = np.where(is_new[:, None], runs[:, rank], hidden)
            matches = matcher.match(pieces, hidden)
            called, posterior = likeliest(likelihood.candidates(matches), UNIFORM, taxa)
            least = matches.least + (kind == 1) * is_alone * rng.poisson(
                STRAIN_DISTANCE * matches.lengths
            )
            is_right = (taxa.clade[called] == taxa.clade[taxon]) | ~is_new[:, None]
            say = share * (novelty * is_new if rank is not None else np.ones(TRIALS))
            tried.append(
                (
                    least,
                    matches.lengths,
                    is_right,
                    say[:, None] * posterior * (taxa.is_named[called]),
                )
            )
        least, lengths, present, weights = map(np.concatenate, zip(*tried))

        self.lengths = max(pieces.lengths.min(), 1), max(pieces.lengths.max(), 1)
        features = self._features(least, lengths)
        self.coefficients = np.array(
            [_logistic_fit(features, *own) for own in zip(present.T, weights.T)]
        )
        self.trust = len(taxa) / (len(taxa) + DEFAULT_TRIALS)
        self.even_odds = np.array(EVEN_ODDS)[
            np.clip(species - np.arange(ranks), 0, len(EVEN_ODDS) - 1)
        ]

    def by_rank(self, least: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Reads by ranks. It never rises down the ranks."""
        features = self._features(least, lengths)
        # Not a matrix product, whose rounding can depend on a read's place in the batch.
        logits = sum(np.outer(column, own) for column, own in zip(features.T, self.coefficients.T))
        share = least / np.maximum(lengths, 1)
        default = expit(
            (1 - np.sqrt(share[:, None] / self.even_odds)) * (2.5 + 30 * self.even_odds)
        )
        return np.minimum.accumulate(
            self.trust * expit(logits) + (1 - self.trust) * default, axis=1
        )

    def _features(self, least: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        share, exact = np.minimum(least / np.maximum(lengths, 1), 0.5), least == 0
        size = np.log(np.clip(lengths, *self.lengths) / self.lengths[1])
        return np.column_stack(
            [
                np.ones(len(least)),
                exact,
                np.sqrt(share),
                share,
                size * ~exact,
                size * exact,
                size * np.sqrt(share),
            ]
        )


def _pieces(sequences: Sequences, rng: np.random.Generator) -> Sequences:
    """A third stay whole. Of the others, half start where their sequence does, as cut reads do."""
    whole, draws = sequences.lengths, rng.random((3, len(sequences)))
    shortest = np.minimum(SHORTEST_PIECE, whole)
    lengths = np.minimum(
        shortest * (whole / np.maximum(shortest, 1)) ** (1.5 * draws[0]), whole
    ).astype(np.int64)
    starts = sequences.starts + ((whole - lengths) * draws[1] * (draws[2] < 0.5)).astype(np.int64)
    return Sequences(sequences.ids, sequences.letters, starts, starts + lengths)


def _logistic_fit(features: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By Newton's method, with a slight ridge for features that do not vary."""
    coefficients, ridge = np.zeros(features.shape[1]), 1e-2 * np.eye(features.shape[1])
    for _ in range(12):
        chances = expit(features @ coefficients)
        slope = features.T @ (weights * (outcomes - chances)) - ridge @ coefficients
        curvature = (features.T * (weights * chances * (1 - chances))) @ features + ridge
        coefficients += np.linalg.solve(curvature, slope)
    return coefficients
