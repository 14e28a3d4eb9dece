"""The chance that the reference has a read's taxon at each rank, learnt from the reference itself.

Pieces of its own sequences are classified with nothing, themselves, or one of their clades hidden.
A logistic curve of the distance that is left then says how often a name holds.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear
from scipy.special import expit

from ...sequences.packed import Sequences
from ...taxonomy import species_level
from ..assessment import UNIFORM
from .library import Library
from .likelihood import Likelihood
from .matching import Matcher
from .posterior import likeliest
from .search import nothing_hidden

PIECES = 1500
SHORTEST_PIECE, LONGEST_PIECE = 80, 2000
# The world that confidence is true of: reads that equal a reference sequence, and reads of a new
# strain, species, genus and higher taxon, in these proportions.
KNOWN, NEW_STRAIN, NEW_SPECIES, NEW_GENUS, NEW_HIGHER = 1.25, 0.35, 1.0, 1.0, 0.15
# A species with one sequence does not show how its strains vary. They differ by this share.
STRAIN_DISTANCE = 0.003
# A reference that leaves most sequences without a species already offers unnamed taxa, which
# compete in the posterior. New taxa then count for less, though not among reads this distant.
DISTANT_FOR_SPECIES, DISTANT = 0.1, 0.25
# No reference is taken to be so incomplete that its own sequences cannot be named.
EXACT_MATCH = 0.75
# The cautious default: the distance at which a species, a genus and so on up is as likely to be
# new as known. It counts for as much as a reference of this many taxa.
EVEN_ODDS = np.array([0.005, 0.04, 0.13, 0.18, 0.22, 0.25, 0.4])
DEFAULT_TAXA = 20


class Trials(NamedTuple):
    """For each piece, its least distance and its length; by rank, whether its name holds, and
    how much that counts."""

    least: np.ndarray
    lengths: np.ndarray
    holds: np.ndarray
    say: np.ndarray


class Presence:
    def __init__(self, library: Library, matcher: Matcher, likelihood: Likelihood) -> None:
        taxa = library.taxa
        trials = _trials(library, matcher, likelihood)
        self.lengths = np.maximum(np.quantile(trials.lengths, [0.01, 1]), 1)
        features = self._features(trials.least, trials.lengths)
        self.coefficients = np.array(
            [_logistic_fit(features, *own) for own in zip(trials.holds.T, trials.say.T)]
        )
        species = species_level(taxa.titles) - 1
        named = np.average(taxa.is_named[:, species], weights=library.sizes)
        self.discount, heights = -2 * np.log(max(named, 0.1)), species - np.arange(len(taxa.titles))
        # One difference can be an error of sequencing, which should cost no more than the species.
        self.forgiven = np.where(heights > 0, 2 / 3, 0)
        self.distant = np.where(heights > 0, DISTANT, DISTANT_FOR_SPECIES)
        self.even_odds = EVEN_ODDS[np.clip(heights, 0, len(EVEN_ODDS) - 1)]
        # A rank at which no piece met a new taxon has shown nothing of how far off one would be.
        met_new = (trials.say * ~trials.holds).sum(axis=0) > 0
        self.trust = np.where(met_new | (heights > 1), len(taxa) / (len(taxa) + DEFAULT_TAXA), 0)

    def by_rank(self, least: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Reads by ranks. It never rises down the ranks."""
        pair_of, pairs = pd.factorize(least + 1j * lengths)  # Most reads share theirs.
        least, lengths = pairs.real, pairs.imag
        chances, single = self._curves(least, lengths), least == 1
        chances[single] += self.forgiven * (
            self._curves(0 * least[single], lengths[single]) - chances[single]
        )
        chances[least == 0] = np.maximum(chances[least == 0], EXACT_MATCH)
        return np.minimum.accumulate(chances, axis=1)[pair_of]

    def _curves(self, least: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        features, share = self._features(least, lengths), (least / np.maximum(lengths, 1))[:, None]
        # Not a matrix product, whose rounding can depend on a read's place in the batch.
        logits = sum(np.outer(column, own) for column, own in zip(features.T, self.coefficients.T))
        learnt = expit(logits + self.discount * np.maximum(1 - (share / self.distant) ** 2, 0))
        default = expit((1 - np.sqrt(share / self.even_odds)) * (2.5 + 30 * self.even_odds))
        return self.trust * learnt + (1 - self.trust) * default

    def _features(self, least: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """An intercept and four measures of nearness, for the shortest and the longest reads."""
        root = np.sqrt(np.minimum(least / np.maximum(lengths, 1), 0.5))
        nearness = np.column_stack([root**0, least == 0, -np.sqrt(root), -root, -(root**2)])
        longness = np.interp(np.log(np.maximum(lengths, 1)), np.log(self.lengths), [0, 1])[:, None]
        return np.stack([nearness * (1 - longness), nearness * longness], axis=2).reshape(
            len(least), 10
        )


def _trials(library: Library, matcher: Matcher, likelihood: Likelihood) -> Trials:
    taxa, rng = library.taxa, np.random.default_rng(0)
    turns = (np.arange(PIECES) + 0.5) / PIECES * library.copies.sum()
    entries = np.searchsorted(np.cumsum(library.copies), turns)
    pieces, taxon = (
        _pieces(library.sequences.take(entries).trimmed(LONGEST_PIECE), rng),
        library.taxon_of[entries],
    )
    is_alone = np.bincount(library.taxon_of)[taxon] == 1

    def trial(share: float, chosen: np.ndarray, hidden: np.ndarray, is_new: bool) -> Trials:
        matches = matcher.match(pieces.take(chosen), hidden[chosen])
        called, posterior = likeliest(likelihood.candidates(matches), UNIFORM, library)
        # Doubt among the taxa that are present is the posterior's to express.
        holds = (taxa.clade[called] == taxa.clade[taxon[chosen]]) | (not is_new)
        return Trials(
            matches.least, matches.lengths, holds, share * posterior * taxa.is_named[called]
        )

    known = trial(KNOWN, np.arange(PIECES), nothing_hidden(pieces), False)
    lone = Trials(*(column[is_alone] for column in known))
    trials = [
        known,
        lone._replace(
            least=rng.poisson(STRAIN_DISTANCE * lone.lengths), say=lone.say * NEW_STRAIN / KNOWN
        ),
        trial(NEW_STRAIN, ~is_alone, np.column_stack([entries, entries + 1]), False),
    ]
    species = species_level(taxa.titles) - 1
    genus = max(species - 1, 0)
    higher = np.minimum(rng.integers(1, max(genus, 2), PIECES), genus)
    for share, rank in (NEW_SPECIES, species), (NEW_GENUS, genus), (NEW_HIGHER, higher):
        trials.append(
            trial(share, taxa.is_named[taxon, rank], library.clade_of(entries, rank), True)
        )
    return Trials(*map(np.concatenate, zip(*trials)))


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
    """By Newton's method. Only the two intercepts may be negative, so that a nearer read is never
    less sure. A slight ridge serves features that do not vary."""
    coefficients, ridge = np.zeros(features.shape[1]), 0.01 * np.eye(features.shape[1])
    lowest = np.where(np.arange(len(ridge)) < 2, -np.inf, 0)
    for _ in range(10):
        chances = expit(features @ coefficients)
        slope = features.T @ (weights * (outcomes - chances)) - ridge @ coefficients
        root = np.linalg.cholesky(
            (features.T * (weights * chances * (1 - chances))) @ features + ridge
        )
        target = root.T @ coefficients + np.linalg.solve(root, slope)
        coefficients = lsq_linear(root.T, target, (lowest, np.inf), method="bvls").x
    return coefficients
