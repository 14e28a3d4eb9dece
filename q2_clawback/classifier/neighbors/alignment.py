"""The edit distance from a read to the best-matching stretch of each entry on its shortlist.

An exact match of a few bases gives the diagonal. Around it lies a band of 64, which the bit-vector
algorithm of Myers (1999), in Hyyrö's (2003) diagonal form, fills for many entries side by side.
"""

from __future__ import annotations

import numpy as np

from ...compiled import compiled, set_bits
from ...sequences.packed import Sequences
from .search import ONE, Shortlists
from .seeds import CODE_OF, UNKNOWN

# The bases that each letter stands for, as the bits of A, C, G and T.
BASES_OF = np.full(256, 15, np.uint8)
BASES_OF[list(b"ACMGRSVTWYHKDB")] = range(1, 15)
ALL = ~np.uint64(0)
LANES = 64
ANCHOR = 12
ANCHOR_SLOTS = 2**14
NOWHERE = -(2**40)
# So many of the entries with most votes say, by their median, where the reference starts and ends.
JURY = 7
# A run of N this long joins two reads, which are aligned apart.
JOIN = 5
# An entry that lacks part of a read may differ there. This many bases count as one difference.
UNSEEN_PER_DIFFERENCE = 50
# The differences that a chance anchor is worth, where it lets an entry hang off the read.
CHANCE_MATCH = 4
# Less than this can be a primer, or chance.
SHORTEST_COVER = 50
UNALIGNED = 2**30


class Aligner:
    def __init__(self, entries: Sequences) -> None:
        self.lengths = entries.lengths
        # A spare word lies between entries. Like every place past an end, it matches anything.
        self.first_word = np.append(1, 1 + np.cumsum(self.lengths // 64 + 2))
        self.planes = np.full((self.first_word[-1], 4), ALL)
        _lay_out(*entries.arrays, self.first_word, self.planes)

    def covered(self, reads: Sequences, shortlists: Shortlists) -> Sequences:
        """The reads without what runs past the reference, such as primers or another region."""
        starts, stops = reads.starts.copy(), reads.stops.copy()
        _cover(
            reads.letters, starts, stops, self.planes, self.first_word, self.lengths, *shortlists
        )
        return Sequences(reads.ids, reads.letters, starts, stops)

    def distances(self, reads: Sequences, shortlists: Shortlists) -> tuple[np.ndarray, ...]:
        """The distance to each listed entry; and for each read, the bases aligned and the least."""
        edits, unseen = np.zeros((2, len(shortlists.entries)), np.int32)
        lengths, least = np.zeros(len(reads), np.int64), np.full(len(reads), UNALIGNED)
        windows = np.full((reads.lengths.max(initial=0) // 64 + 2, UNKNOWN + 1, LANES), ALL)
        entries = self.planes, self.first_word, self.lengths
        _align(*reads.arrays, *entries, *shortlists, windows, edits, unseen, lengths, least)
        return edits, lengths, least


@compiled
def _lay_out(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    first_word: np.ndarray,
    planes: np.ndarray,
) -> None:
    """For every 64 letters of each entry, which can be A, C, G and T."""
    bases = np.zeros(64, np.uint8)
    eights = bases.view(np.uint64)
    for entry in range(len(starts)):
        for word in range((stops[entry] - starts[entry] + 63) // 64):
            own = letters[starts[entry] + 64 * word : stops[entry]]
            bases[:] = 15
            for place in range(min(len(own), 64)):
                bases[place] = BASES_OF[own[place]]
            for base in range(4):
                plane = np.uint64(0)
                for byte in range(8):
                    # The product gathers the lowest bit of eight bytes into its top byte.
                    bits = eights[byte] >> np.uint64(base) & np.uint64(0x0101010101010101)
                    plane |= (
                        bits * np.uint64(0x0102040810204080) >> np.uint64(56) << np.uint64(8 * byte)
                    )
                planes[first_word[entry] + word, base] = plane


@compiled(inline="always")
def _funnel(low: np.uint64, high: np.uint64, shift: np.uint64) -> np.uint64:
    return low >> shift | high << ONE << np.uint64(63) - shift


@compiled(inline="always")
def _slot(key: int) -> int:
    return np.uint64(key * 2654435761 >> 16 & ANCHOR_SLOTS - 1)


@compiled
def _mark_anchors(letters: np.ndarray, anchors: np.ndarray, stamp: int) -> None:
    """Note where each k-mer of a read first ends. Marks of another stamp are stale."""
    low = high = run = 0
    for place in range(len(letters)):
        code = CODE_OF[letters[place]]
        low, high = low >> 1 | (code & 1) << ANCHOR - 1, high >> 1 | (code >> 1 & 1) << ANCHOR - 1
        run = run + 1 if code != UNKNOWN else 0
        if run >= ANCHOR:
            key = low | high << ANCHOR
            mark, slot = stamp << 2 * ANCHOR | key, _slot(key)
            if anchors[slot] >> 16 != mark:
                anchors[slot] = mark << 16 | place + 1


@compiled
def _diagonal(
    planes: np.ndarray,
    first: int,
    length: int,
    anchors: np.ndarray,
    stamp: int,
    origin: int,
    step: int,
) -> int:
    """Where a read starts in an entry, by the anchor nearest to `origin`."""
    last = length - ANCHOR
    origin = max(min(origin, last), 0)
    for away in range(0, max(origin, last - origin) + 1, step):
        for side in (-1, 1):
            place = origin + side * away
            if 0 <= place <= last:
                word, shift = np.uint64(first + (place >> 6)), np.uint64(place & 63)
                after = word + ONE
                low = _funnel(
                    planes[word, 1] | planes[word, 3], planes[after, 1] | planes[after, 3], shift
                )
                high = _funnel(
                    planes[word, 2] | planes[word, 3], planes[after, 2] | planes[after, 3], shift
                )
                key = np.int64(low) & 2**ANCHOR - 1 | (np.int64(high) & 2**ANCHOR - 1) << ANCHOR
                found = anchors[_slot(key)]
                if found >> 16 == stamp << 2 * ANCHOR | key:
                    return place + ANCHOR - (found & 65535)
    return NOWHERE


@compiled
def _jury(votes: np.ndarray, jury: np.ndarray) -> int:
    """Write the places of the most votes to `jury`, and count them."""
    size = 0
    for place in range(len(votes)):
        seat = size
        while seat > 0 and votes[jury[seat - 1]] < votes[place]:
            jury[seat] = jury[seat - 1]
            seat -= 1
        jury[seat], size = place, min(size + 1, JURY)
    return size


@compiled
def _median(values: np.ndarray) -> int:
    """The upper one. It sorts the values."""
    for done in range(1, len(values)):
        for place in range(done, 0, -1):
            if values[place] < values[place - 1]:
                values[place], values[place - 1] = values[place - 1], values[place]
    return values[len(values) // 2]


@compiled
def _cover(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    planes: np.ndarray,
    first_word: np.ndarray,
    lengths: np.ndarray,
    bounds: np.ndarray,
    entries: np.ndarray,
    votes: np.ndarray,
) -> None:
    anchors, jury = np.zeros(ANCHOR_SLOTS, np.int64), np.zeros(JURY + 1, np.int64)
    before, after = np.zeros(JURY, np.int64), np.zeros(JURY, np.int64)
    for read in range(len(starts)):
        width, placed, diagonal = stops[read] - starts[read], 0, 0
        _mark_anchors(letters[starts[read] : stops[read]], anchors, read + 1)
        own = votes[bounds[read] : bounds[read + 1]]
        for place in jury[: _jury(own, jury)]:
            if 2 * own[place] < own[jury[0]] and placed:
                break
            entry = entries[bounds[read] + place]
            first, length = first_word[entry], lengths[entry]
            start = _diagonal(planes, first, length, anchors, read + 1, diagonal, 1)
            if start != NOWHERE:
                diagonal = start
                end = width + _diagonal(planes, first, length, anchors, read + 1, start + width, 1)
                before[placed], after[placed] = max(-start, 0), max(end - length, 0)
                placed += 1
        if placed:
            head, tail = _median(before[:placed]), _median(after[:placed])
            if width - head - tail >= SHORTEST_COVER:
                starts[read], stops[read] = starts[read] + head, stops[read] - tail


@compiled
def _align(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    planes: np.ndarray,
    first_word: np.ndarray,
    lengths: np.ndarray,
    bounds: np.ndarray,
    entries: np.ndarray,
    votes: np.ndarray,
    windows: np.ndarray,
    edits: np.ndarray,
    unseen: np.ndarray,
    aligned: np.ndarray,
    nearest: np.ndarray,
) -> None:
    anchors, stamp = np.zeros(ANCHOR_SLOTS, np.int64), 0
    state, least = np.zeros((3, LANES), np.uint64), np.zeros(LANES, np.int64)
    for read in range(len(starts)):
        start = starts[read]
        while start < stops[read]:
            stop, run = start, 0
            while stop < stops[read] and run < JOIN:
                run = run + 1 if CODE_OF[letters[stop]] == UNKNOWN else 0
                stop += 1
            piece, start = letters[start : stop - run], stop
            while start < stops[read] and CODE_OF[letters[start]] == UNKNOWN:
                start += 1
            if len(piece) < ANCHOR:
                continue
            aligned[read] += len(piece)
            stamp, diagonal = stamp + 1, 0
            _mark_anchors(piece, anchors, stamp)
            for first in range(bounds[read], bounds[read + 1], LANES):
                lanes = min(LANES, bounds[read + 1] - first)
                for lane in range(lanes):
                    entry = entries[first + lane]
                    word, length = first_word[entry], lengths[entry]
                    found = _diagonal(
                        planes, word, length, anchors, stamp, diagonal + len(piece) // 2, 3
                    )
                    diagonal = diagonal if found == NOWHERE else found
                    unseen[first + lane] += _load_window(
                        planes, word, length, diagonal, len(piece), windows, lane
                    )
                _fill_bands(
                    piece, windows, (lanes + 7) // 8 * 8, state[0], state[1], state[2], least
                )
                for lane in range(lanes):
                    edits[first + lane] += least[lane]
        for pair in range(bounds[read], bounds[read + 1]):
            seen = aligned[read] - unseen[pair]
            # Unrelated DNA differs in half of its bases, give or take the root of its length.
            if 2 * seen <= aligned[read] or edits[pair] > seen / 2 - 2 * np.sqrt(
                seen
            ) - CHANCE_MATCH * (seen < aligned[read]):
                edits[pair] = UNALIGNED
            elif unseen[pair]:
                edits[pair] = (
                    edits[pair] * aligned[read] / seen + unseen[pair] / UNSEEN_PER_DIFFERENCE
                )
            nearest[read] = min(nearest[read], edits[pair])


@compiled
def _load_window(
    planes: np.ndarray,
    first: int,
    length: int,
    diagonal: int,
    width: int,
    windows: np.ndarray,
    lane: int,
) -> int:
    """Copy the band's part of an entry to a lane. Count the read's bases that it cannot see."""
    origin, shift, unseen = diagonal - 32 >> 6, np.uint64(diagonal - 32 & 63), 0
    for word in range(width // 64 + 2):
        low = np.uint64(first + min(max(origin + word, -1), length // 64 + 1))
        high = np.uint64(first + min(max(origin + word + 1, -1), length // 64 + 1))
        anything = ALL
        for base in range(4):
            anything &= _funnel(planes[low, base], planes[high, base], shift)
        reach = min(max(width + 32 - 64 * word, 0), 64)
        under_read = ALL >> np.uint64(64 - reach) if reach else np.uint64(0)
        under_read &= ALL << np.uint64(32) if word == 0 else ALL
        unseen += set_bits(anything & under_read)
        # Only those bases match for free, or the band would slide the read off the entry.
        for base in range(4):
            plane = _funnel(planes[low, base], planes[high, base], shift)
            windows[word, base, lane] = plane & (under_read | ~anything)
    return unseen


@compiled
def _fill_bands(
    piece: np.ndarray,
    windows: np.ndarray,
    lanes: int,
    rises: np.ndarray,
    falls: np.ndarray,
    equal: np.ndarray,
    least: np.ndarray,
) -> None:
    """`rises` and `falls` hold how the distance changes down the band; `equal` counts the steps
    along its top edge that cost nothing."""
    for lane in range(lanes):
        rises[lane] = falls[lane] = equal[lane] = 0
    for place in range(len(piece)):
        word, code, shift = np.uint64(place >> 6), CODE_OF[piece[place]], np.uint64(place & 63)
        for lane in range(lanes):
            match = _funnel(windows[word, code, lane], windows[word + ONE, code, lane], shift)
            rise, fall = rises[lane], falls[lane]
            free = ((match & rise) + rise ^ rise) | match | fall
            rise_across = fall | ~(rise | free)
            rises[lane] = rise & free | ~(free >> ONE | rise_across)
            falls[lane] = free >> ONE & rise_across
            equal[lane] += free & ONE
    for lane in range(lanes):
        equal[lane] = least[lane] = len(piece) - np.int64(equal[lane])
    for bit in range(np.uint64(63)):
        for lane in range(lanes):
            equal[lane] += (rises[lane] >> bit & ONE) - (falls[lane] >> bit & ONE)
            least[lane] = min(least[lane], np.int64(equal[lane]))
