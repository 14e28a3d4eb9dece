"""From the distances to a read's shortlist to the likelihood of each taxon on it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...compiled import kernel, set_bits
from .alignment import UNALIGNED
from .library import Library
from .matching import Matches
from .seeds import CODE_OF

# Fitted to held-out Greengenes sequences. docs/classifying.md has the formula and the reasons.
DISTANCE = 4.2
TYPICALITY = 1.9
SUPPORT = 0.5
VARIETY = 1.4
# A sequence that is this many differences further than its taxon's nearest counts for 1/e.
BANDWIDTH = 5
# Every taxon is taken to have this many more sequences like the read, so a few prove little.
ASSUMED_SEQUENCES = 6

# A taxon's vocabulary is the 7-mers of all its sequences. One difference changes about 5 of them.
WORD = 7
WORDS = 4**WORD
WORDS_PER_DIFFERENCE = 0.75 * WORD
# No weight can make up for a log-likelihood this far behind.
HOPELESS = 12.0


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
        rows, known = self.row_of[library.taxon_of], np.zeros(len(self.vocabularies), np.int64)
        _learn_words(*library.sequences.arrays, rows, self.vocabularies, known)
        # Words repeat as a vocabulary fills, and a full one knows a read's new words by chance.
        self.chance = (known / WORDS) ** 4
        words = -WORDS * np.log1p(-known / (WORDS + 1))
        entries = np.bincount(library.taxon_of)[is_varied]
        mean_length = np.bincount(library.taxon_of, library.sequences.lengths)[is_varied] / entries
        sequences_worth = np.maximum(words / mean_length, 1)
        self.variety = VARIETY * np.log(
            sequences_worth * (1 + ASSUMED_SEQUENCES) / (entries + ASSUMED_SEQUENCES)
        )

    def candidates(self, matches: Matches) -> Candidates:
        """A read that is off target has none."""
        reads, shortlists, distances = matches[:3]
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
            self.chance,
            self.variety,
        )
        _weigh_taxa(
            *reads.arrays,
            *shortlists[:2],
            distances,
            matches.least,
            *taxa,
            *found,
            np.zeros(WORDS // 64, np.uint64),
        )
        return Candidates(
            found.bounds, *(column[: found.bounds[-1]].copy() for column in found[1:])
        )


@kernel
def _add_words(letters: np.ndarray, vocabulary: np.ndarray) -> None:
    word = 0
    for place in range(len(letters)):
        word = (word << 2 | CODE_OF[letters[place]] & 3) & (WORDS - 1)
        vocabulary[np.uint64(word >> 6)] |= np.uint64(place >= WORD - 1) << np.uint64(word & 63)


@kernel
def _learn_words(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    rows: np.ndarray,
    vocabularies: np.ndarray,
    known: np.ndarray,
) -> None:
    for entry in range(len(starts)):
        if rows[entry] >= 0:
            _add_words(letters[starts[entry] : stops[entry]], vocabularies[rows[entry]])
    for row in range(len(vocabularies)):
        for bits in vocabularies[row]:
            known[row] += set_bits(bits)


@kernel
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
    chance: np.ndarray,
    variety: np.ndarray,
    bounds: np.ndarray,
    taxa: np.ndarray,
    likelihoods: np.ndarray,
    tied: np.ndarray,
    words: np.ndarray,
) -> None:
    used = 0
    for read in range(len(starts)):
        least = leasts[read]
        words[:] = 0
        _add_words(letters[starts[read] : stops[read]], words)
        end = listed[read]
        while end < listed[read + 1] and least < UNALIGNED:
            first, taxon, nearest = end, taxon_of[entries[end]], UNALIGNED
            while end < listed[read + 1] and taxon_of[entries[end]] == taxon:
                nearest, end = min(nearest, distances[end]), end + 1
            score = -DISTANCE * (np.sqrt(nearest + 1) - np.sqrt(least + 1))
            row, unknown = row_of[taxon], float(nearest)
            # An exact match rules out every taxon without one, whatever the weights.
            if score < -HOPELESS or nearest > least == 0:
                continue
            if row >= 0:
                missing, like, support = 0, 0.0, 0.0
                for place in range(len(words)):
                    missing += set_bits(words[place] & ~vocabularies[row, place])
                unknown = min(missing / WORDS_PER_DIFFERENCE + chance[row] * nearest, nearest)
                for pair in range(first, end):
                    closeness = np.exp((nearest - distances[pair]) / BANDWIDTH)
                    like, support = like + copies[entries[pair]] * closeness, support + closeness
                typical = (like + ASSUMED_SEQUENCES) / (sizes[taxon] + ASSUMED_SEQUENCES)
                score += TYPICALITY * np.log(typical)
                score += SUPPORT * np.log(support) + variety[row] if least else 0.0
            score -= DISTANCE * (np.sqrt(unknown + 1) - np.sqrt(least + 1))
            taxa[used], likelihoods[used], tied[used] = taxon, np.exp(score), nearest == least
            used += score > -HOPELESS or nearest == least
        bounds[read + 1] = used
