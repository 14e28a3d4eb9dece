"""The edit distance from a read to the best-matching stretch of each entry on its shortlist."""

from __future__ import annotations

import numpy as np

from ...compiled import aligned_zeros, kernel, prefetch, set_bits
from ...sequences.packed import Sequences
from .bands import LANES, ROWS, fill_bands
from .planes import (
    ALL,
    ANCHOR,
    ANCHOR_SLOTS,
    NOWHERE,
    agrees,
    as_planes,
    find_diagonal,
    mark_anchors,
    stretch,
)
from .search import Shortlists
from .seeds import CODE_OF, UNKNOWN

# A run of N this long joins two reads, which are aligned apart.
JOIN = 5
# An entry that lacks part of a read may differ there. This many bases count as one difference.
UNSEEN_PER_DIFFERENCE = 50
# The differences that a chance anchor is worth, where it lets an entry hang off the read.
CHANCE_MATCH = 4
UNALIGNED = 2**30


def distances(reads: Sequences, shortlists: Shortlists, laid_out: tuple) -> tuple[np.ndarray, ...]:
    """The distance to each listed entry; and for each read, the bases aligned and the least."""
    edits, unseen = np.zeros((2, len(shortlists.entries)), np.int32)
    aligned, least = np.zeros(len(reads), np.int64), np.full(len(reads), UNALIGNED)
    longest = reads.lengths.max(initial=0)
    windows = aligned_zeros((longest // 64 + 2, ROWS, LANES), np.uint64)
    windows[:] = ALL
    room = (
        windows,
        np.zeros(ANCHOR_SLOTS, np.int64),
        np.zeros(longest, np.uint8),
        np.zeros(4, np.uint64),
        np.zeros(LANES, np.int64),
    )
    _align(*reads.arrays, *laid_out, *shortlists[:2], edits, unseen, aligned, *room)
    _settle(shortlists.bounds, edits, unseen, aligned, least)
    return edits, aligned, least


@kernel
def _align(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    planes: np.ndarray,
    first_word: np.ndarray,
    lengths: np.ndarray,
    bounds: np.ndarray,
    entries: np.ndarray,
    edits: np.ndarray,
    unseen: np.ndarray,
    aligned: np.ndarray,
    windows: np.ndarray,
    anchors: np.ndarray,
    codes: np.ndarray,
    middle: np.ndarray,
    found: np.ndarray,
) -> None:
    stamp = diagonal = 0
    for read in range(len(starts)):
        # The read before was probably of the same region.
        for entry in entries[bounds[read] : bounds[read + 1]]:
            for line in range(3):
                prefetch(planes, 4 * (first_word[entry] + (diagonal - 32 >> 6)) + 8 * line)
        start = starts[read]
        while start < stops[read]:
            width, run = 0, 0
            for letter in letters[start : stops[read]]:
                codes[width], width = CODE_OF[letter], width + 1
                run = run + 1 if CODE_OF[letter] == UNKNOWN else 0
                if run == JOIN:
                    break
            piece, start, width = letters[start : start + width - run], start + width, width - run
            while start < stops[read] and CODE_OF[letters[start]] == UNKNOWN:
                start += 1
            if width < ANCHOR:
                continue
            aligned[read] += width
            stamp, is_marked, diagonal, centre = stamp + 1, False, 0, max(width // 2 - 32, 0)
            as_planes(piece[centre:], middle)
            for batch in range(bounds[read], bounds[read + 1], LANES):
                lanes = min(LANES, bounds[read + 1] - batch)
                for lane in range(lanes):
                    first, length = (
                        first_word[entries[batch + lane]],
                        lengths[entries[batch + lane]],
                    )
                    # Relatives stand together, and mostly share the diagonal of the one before.
                    if not agrees(planes, first, length, diagonal + centre, middle):
                        if not is_marked:
                            mark_anchors(piece, anchors, stamp)
                        own = find_diagonal(
                            planes, first, length, anchors, stamp, diagonal + width // 2, 3
                        )
                        is_marked, diagonal = True, diagonal if own == NOWHERE else own
                    unseen[batch + lane] += _load_window(
                        planes, first, length, diagonal, width, windows, lane
                    )
                fill_bands(codes, width, windows, found)
                for lane in range(lanes):
                    edits[batch + lane] += found[lane]


@kernel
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
    unseen, at = 0, np.uint64(lane)
    for word in range((width + 126) // 64):
        a, c, g, t = stretch(planes, first, length, diagonal - 32 + 64 * word)
        reach = min(width + 32 - 64 * word, 64)
        under_read = ALL >> np.uint64(64 - reach) if reach > 0 else np.uint64(0)
        under_read &= ALL << np.uint64(32) if word == 0 else ALL
        unseen += set_bits(a & c & g & t & under_read)
        # Only those bases match for free, or the band would slide the read off the entry.
        kept = under_read | ~(a & c & g & t)
        windows[word, 0, at], windows[word, 1, at] = a & kept, c & kept
        windows[word, 2, at], windows[word, 3, at] = g & kept, t & kept
    return unseen


@kernel
def _settle(
    bounds: np.ndarray,
    edits: np.ndarray,
    unseen: np.ndarray,
    aligned: np.ndarray,
    least: np.ndarray,
) -> None:
    """Scale each distance to the whole read, unless chance could have given it."""
    for read in range(len(least)):
        for pair in range(bounds[read], bounds[read + 1]):
            seen = aligned[read] - unseen[pair]
            # Unrelated DNA differs in half of its bases, give or take the root of its length.
            chance = seen / 2 - 2 * np.sqrt(seen) - CHANCE_MATCH * (unseen[pair] > 0)
            if 2 * seen <= aligned[read] or edits[pair] > chance:
                edits[pair] = UNALIGNED
            elif unseen[pair]:
                edits[pair] = (
                    edits[pair] * aligned[read] / seen + unseen[pair] / UNSEEN_PER_DIFFERENCE
                )
            least[read] = min(least[read], edits[pair])
