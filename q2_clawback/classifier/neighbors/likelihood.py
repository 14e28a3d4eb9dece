"""From the distances to a read's shortlist to the likelihood of each taxon on it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...compiled import compiled, set_bits
from .alignment import UNALIGNED
from .library import Library
from .matching import Matches
from .seeds import CODE_OF

# The three terms' strengths. docs/classifying.md gives the formula and the reason for each term.
P = np.array([4.2, 2.7, 2.2, 0.2, 4.0, 4.0, 0.05, 9.9])
# A taxon's vocabulary is the 7-mers of all its sequences. One difference changes about 5 of them.
WORD = 7
WORDS = 4**WORD
WORDS_PER_DIFFERENCE = 0.75 * WORD
# Weights can overturn odds up to this, and no more: they are never known so well.
SUREST_WEIGHTS = 1000.0
# With equal weights, all inexact taxa together have no more than this against an exact one.
INEXACT_ODDS = 0.05


class Candidates(NamedTuple):
    """Read i may be of `taxa[bounds[i]:bounds[i + 1]]`, which stand in the taxonomy's order.
    Those that are `tied` are at its least distance."""

    bounds: np.ndarray
    taxa: np.ndarray
    likelihoods: np.ndarray
    tied: np.ndarray


class Likelihood:
    def __init__(self, library: Library) -> None:
        self.library = library
        is_varied = np.bincount(library.taxon_of) > 1
        self.row_of = np.where(is_varied, np.cumsum(is_varied) - 1, -1)
        self.vocabularies = np.zeros((is_varied.sum(), WORDS // 64), np.uint64)
        self.fullness = np.zeros(len(self.vocabularies))
        rows = self.row_of[library.taxon_of]
        _learn_words(*library.sequences.arrays, rows, self.vocabularies, self.fullness)

    def candidates(self, matches: Matches) -> Candidates:
        """A read that matches no better than chance has none."""
        reads, shortlists, distances = matches[:3]
        least = np.where(matches.margins >= 0, matches.least, UNALIGNED)
        room, library = len(distances), self.library
        kinds = np.int32, np.float32, np.bool_
        found = Candidates(
            np.zeros(len(reads) + 1, np.int64), *(np.empty(room, kind) for kind in kinds)
        )
        taxa = (
            library.taxon_of,
            library.copies,
            library.sizes,
            self.row_of,
            self.vocabularies,
            self.fullness,
        )
        _weigh_taxa(*reads.arrays, *shortlists[:2], distances, least, *taxa, *found, P)
        return Candidates(
            found.bounds, *(column[: found.bounds[-1]].copy() for column in found[1:])
        )


@compiled
def _add_words(letters: np.ndarray, vocabulary: np.ndarray) -> None:
    word = 0
    for place in range(len(letters)):
        word = (word << 2 | CODE_OF[letters[place]] & 3) & (WORDS - 1)
        vocabulary[np.uint64(word >> 6)] |= np.uint64(place >= WORD - 1) << np.uint64(word & 63)


@compiled
def _learn_words(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    rows: np.ndarray,
    vocabularies: np.ndarray,
    fullness: np.ndarray,
) -> None:
    for entry in range(len(starts)):
        if rows[entry] >= 0:
            _add_words(letters[starts[entry] : stops[entry]], vocabularies[rows[entry]])
    for row in range(len(vocabularies)):
        for bits in vocabularies[row]:
            fullness[row] += set_bits(bits) / WORDS


@compiled
def _weigh_taxa(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    listed: np.ndarray,
    entries: np.ndarray,
    distances: np.ndarray,
    leasts: np.ndarray,
    taxon_of: np.ndarray,
    copies: np.ndarray,
    sizes: np.ndarray,
    row_of: np.ndarray,
    vocabularies: np.ndarray,
    fullness: np.ndarray,
    bounds: np.ndarray,
    taxa: np.ndarray,
    likelihoods: np.ndarray,
    tied: np.ndarray,
    P: np.ndarray,
) -> None:
    words, used = np.zeros(WORDS // 64, np.uint64), 0
    for read in range(len(starts)):
        least = leasts[read]
        words[:] = 0
        _add_words(letters[starts[read] : stops[read]], words)
        end, weakest_tie, others = listed[read], np.inf, 0.0
        while end < listed[read + 1] and least < UNALIGNED:
            first, taxon, nearest = end, taxon_of[entries[end]], UNALIGNED
            while end < listed[read + 1] and taxon_of[entries[end]] == taxon:
                nearest, end = min(nearest, distances[end]), end + 1
            score = -P[0] * (np.sqrt(nearest + 1) - np.sqrt(least + 1))
            row, unknown, like = row_of[taxon], float(nearest), 0.0
            if score < -P[7] or (row < 0 and nearest > least == 0):
                continue
            if row >= 0:
                missing = 0
                for place in range(len(words)):
                    missing += set_bits(words[place] & ~vocabularies[row, place])
                if missing and nearest > least == 0:
                    continue
                # A full vocabulary knows a new word by chance.
                unknown = min(
                    missing / WORDS_PER_DIFFERENCE + fullness[row] ** P[5] * nearest, nearest
                )
                for pair in range(first, end):
                    like += copies[entries[pair]] * np.exp(-P[3] * (distances[pair] - nearest))
                score += P[2] * np.log((like + P[4]) / (sizes[taxon] + P[4]))
            likelihood = np.exp(score - P[1] * np.log((1 + unknown) / (1 + least)))
            taxa[used], likelihoods[used], tied[used] = taxon, likelihood, nearest == least
            weakest_tie = min(weakest_tie, likelihood) if nearest == least else weakest_tie
            others += likelihood * (nearest > least)
            used += 1
        bounds[read + 1] = used
        if least == 0 and others > P[6] * weakest_tie:
            for place in range(bounds[read], used):
                likelihoods[place] *= 1.0 if tied[place] else P[6] * weakest_tie / others
