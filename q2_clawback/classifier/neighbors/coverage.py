"""Cuts reads to the part that the reference covers."""

from __future__ import annotations

import numpy as np

from ...compiled import kernel
from ...sequences.packed import Sequences
from .planes import ANCHOR, ANCHOR_SLOTS, NOWHERE, agrees, as_planes, find_diagonal, mark_anchors
from .search import Shortlists

# So many of the entries with most votes say, by their median, where the reference starts and ends.
JURY = 7
# Less than this can be a primer, or chance.
SHORTEST_COVER = 50


def covered(reads: Sequences, shortlists: Shortlists, laid_out: tuple) -> Sequences:
    """The reads without what runs past the reference, such as primers or another region."""
    starts, stops = reads.starts.copy(), reads.stops.copy()
    room = (
        np.zeros(ANCHOR_SLOTS, np.int64),
        *np.zeros((3, JURY + 1), np.int64),
        np.zeros(4, np.uint64),
    )
    _cover(reads.letters, starts, stops, *laid_out, *shortlists, *room)
    return Sequences(reads.ids, reads.letters, starts, stops)


@kernel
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
    anchors: np.ndarray,
    jury: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    opening: np.ndarray,
) -> None:
    for read in range(len(starts)):
        width, placed, whole, diagonal = stops[read] - starts[read], 0, 0, 0
        as_planes(letters[starts[read] : stops[read]], opening)
        is_marked = False
        own = votes[bounds[read] : bounds[read + 1]]
        for place in jury[: _choose_jury(own, jury)]:
            if 2 * whole > JURY or (2 * own[place] < own[jury[0]] and placed):
                break
            entry = entries[bounds[read] + place]
            first, length = first_word[entry], lengths[entry]
            start, end = 0, width
            # Most reads start where the entry does, and are no longer.
            if width > length or not agrees(planes, first, length, 0, opening):
                if not is_marked:
                    mark_anchors(letters[starts[read] : stops[read]], anchors, read + 1)
                start = find_diagonal(planes, first, length, anchors, read + 1, diagonal, 1)
                is_marked, last = True, start + width - ANCHOR
                if start != NOWHERE:
                    diagonal = start
                    end += find_diagonal(planes, first, length, anchors, read + 1, last, 1)
            if start != NOWHERE:
                _insert(before, placed, max(-start, 0))
                _insert(after, placed, max(end - length, 0))
                placed, whole = placed + 1, whole + (start >= 0 and end <= length)
        head, tail = before[placed // 2], after[placed // 2]
        if not placed:  # Nothing anchors it, so there is nothing to align.
            stops[read] = starts[read]
        elif width - head - tail >= SHORTEST_COVER:
            starts[read], stops[read] = starts[read] + head, stops[read] - tail


@kernel
def _choose_jury(votes: np.ndarray, jury: np.ndarray) -> int:
    """Write the places of the most votes to `jury`, and count them."""
    size = 0
    for place in range(len(votes)):
        seat = size
        while seat > 0 and votes[jury[seat - 1]] < votes[place]:
            jury[seat] = jury[seat - 1]
            seat -= 1
        jury[seat], size = place, min(size + 1, JURY)
    return size


@kernel
def _insert(values: np.ndarray, size: int, value: int) -> None:
    """Into the first `size` values, which are sorted."""
    while size > 0 and values[size - 1] > value:
        values[size], size = values[size - 1], size - 1
    values[size] = value
