"""The edit distance from a read to the best-matching stretch of each sequence on its shortlist.

This is the bit-vector algorithm of Myers (1999), with a bit for each base of the reference
sequence, run on a whole shortlist side by side.
"""

from __future__ import annotations

import numpy as np

from ...compiled import compiled
from ...sequences.packed import Sequences
from .search import ONE, Shortlists

# A degenerate letter matches nothing, as in the k-mers.
DEGENERATE = 4
CODE_OF = np.full(256, DEGENERATE, np.uint8)
CODE_OF[list(b"ACGT")] = range(4)
TOP_BIT = np.uint64(63)

# A read is cut to the part that all of its closest few sequences cover. An end of one is placed
# in the read by an exact match of ANCHOR bases, at one of these distances from that end.
CLOSEST_FEW = 8
ANCHOR = 12
ANCHOR_OFFSETS = (0, 6, 12, 18, 24, 30)
SHORTEST_OVERLAP = 40


def words_needed(sequences: Sequences) -> np.ndarray:
    return -(-sequences.lengths // 64)


class Aligner:
    def __init__(self, sequences: Sequences) -> None:
        """`sequences` must be in falling order of `words_needed`."""
        self.sequences = sequences.letters, sequences.starts, sequences.stops
        self.first_word = np.append(0, np.cumsum(words_needed(sequences)))
        self.bases = _base_masks(*self.sequences, self.first_word)

    def overlaps(self, reads: Sequences, shortlists: Shortlists) -> Sequences:
        """The reads without what runs past the reference, such as primers or another region."""
        edges = _overlaps(reads.letters, reads.starts, reads.stops, *self.sequences, *shortlists)
        return Sequences(reads.ids, reads.letters, *edges)

    def distances(self, reads: Sequences, shortlists: Shortlists) -> np.ndarray:
        return _all_distances(
            reads.letters, reads.starts, reads.stops, self.bases, self.first_word, *shortlists[:2]
        )


@compiled
def _base_masks(
    letters: np.ndarray, starts: np.ndarray, stops: np.ndarray, first_word: np.ndarray
) -> np.ndarray:
    """For every 64 letters of each sequence, which are A, C, G and T."""
    masks = np.zeros((first_word[-1], DEGENERATE), np.uint64)
    for sequence in range(len(starts)):
        for place, letter in enumerate(letters[starts[sequence] : stops[sequence]]):
            if CODE_OF[letter] != DEGENERATE:
                word = first_word[sequence] + (place >> 6)
                masks[word, CODE_OF[letter]] |= ONE << np.uint64(place & 63)
    return masks


@compiled
def _overlaps(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    reference: np.ndarray,
    reference_starts: np.ndarray,
    reference_stops: np.ndarray,
    bounds: np.ndarray,
    sequences: np.ndarray,
    shared: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    starts, stops = starts.copy(), stops.copy()
    for read in range(len(starts)):
        own, listed = letters[starts[read] : stops[read]], slice(bounds[read], bounds[read + 1])
        forward, backward = _anchors(own), _anchors(own[::-1])
        before = after = 0
        for place in np.argsort(-shared[listed], kind="mergesort")[:CLOSEST_FEW]:
            neighbor = sequences[listed][place]
            other = reference[reference_starts[neighbor] : reference_stops[neighbor]]
            before = max(before, _overhang(forward, other))
            after = max(after, _overhang(backward, other[::-1]))
        if len(own) - before - after >= SHORTEST_OVERLAP:
            starts[read] += before
            stops[read] -= after
    return starts, stops


@compiled
def _anchors(letters: np.ndarray) -> np.ndarray:
    """Each run of ANCHOR letters as a number."""
    codes, code = np.empty(len(letters), np.int64), 0
    for place in range(len(letters)):
        codes[place] = code = (code << 3 | CODE_OF[letters[place]]) & (8**ANCHOR - 1)
    return codes[ANCHOR - 1 :]


@compiled
def _overhang(anchors: np.ndarray, sequence: np.ndarray) -> int:
    """How many letters of a read come before the start of `sequence`."""
    own = _anchors(sequence[: ANCHOR_OFFSETS[-1] + ANCHOR])
    for offset in ANCHOR_OFFSETS:
        if offset < len(own):
            for place in range(len(anchors)):
                if anchors[place] == own[offset]:
                    return place - offset
    return 0


@compiled
def _all_distances(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    bases: np.ndarray,
    first_word: np.ndarray,
    bounds: np.ndarray,
    sequences: np.ndarray,
) -> np.ndarray:
    distances = np.empty(len(sequences), np.int64)
    for read in range(len(starts)):
        listed = slice(bounds[read], bounds[read + 1])
        codes = CODE_OF[letters[starts[read] : stops[read]]]
        distances[listed] = _distances(codes, bases, first_word, sequences[listed])
    return distances


@compiled
def _distances(
    codes: np.ndarray, bases: np.ndarray, first_word: np.ndarray, sequences: np.ndarray
) -> np.ndarray:
    """Work down the sequences 64 bases at a time, dropping each when it ends."""
    lanes = len(sequences)
    words = first_word[sequences + 1] - first_word[sequences]
    # Whether the distance rises (bit 0) or falls (bit 1) at each letter of the read, along the
    # last row done. Above the first, every letter is an insertion.
    steps = np.ones((len(codes), lanes), np.uint64)
    matches = np.zeros((DEGENERATE + 1, lanes), np.uint64)
    distance, least = np.full(lanes, len(codes)), np.full(lanes, len(codes))
    for word in range(words[0]):
        while words[lanes - 1] <= word:
            lanes -= 1
        for lane in range(lanes):
            for base in range(DEGENERATE):
                matches[base, lane] = bases[first_word[sequences[lane]] + word, base]
        # No rise down the first column: the read may start anywhere.
        rises, falls = np.zeros(lanes, np.uint64), np.zeros(lanes, np.uint64)
        for place in range(len(codes)):
            _next_column(matches[codes[place]], steps[place], rises, falls)
        for bit in range(np.uint64(64)):
            for lane in range(lanes):
                distance[lane] += np.int64(rises[lane] >> bit & ONE)
                distance[lane] -= np.int64(falls[lane] >> bit & ONE)
                least[lane] = min(least[lane], distance[lane])
    return least


@compiled(inline="always")
def _next_column(
    matches: np.ndarray, steps: np.ndarray, rises: np.ndarray, falls: np.ndarray
) -> None:
    for lane in range(len(rises)):
        rise, fall, rose, fell = rises[lane], falls[lane], steps[lane] & ONE, steps[lane] >> ONE
        free_down, match = matches[lane] | fall, matches[lane] | fell
        free_across = ((match & rise) + rise ^ rise) | match
        rise_across, fall_across = fall | ~(free_across | rise), rise & free_across
        steps[lane] = rise_across >> TOP_BIT | fall_across >> TOP_BIT << ONE
        rise_across, fall_across = rise_across << ONE | rose, fall_across << ONE | fell
        rises[lane] = fall_across | ~(free_down | rise_across)
        falls[lane] = rise_across & free_down
