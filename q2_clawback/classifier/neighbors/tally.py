"""Counts the votes of a read's seeds, in a large library only where a leader can be.

No entry has more votes than its block has seeds. Those ceilings are cheap to count, and some
hundred blocks reach the shortlist's bar, however large the library is.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ...compiled import aligned_zeros, kernel
from .votes import BLOCK, MOST_VOTES, ONE, SHORTLIST, at_least, find_bar, find_peaks, vote

# Up to this many blocks, it is faster to count every vote. The leaders are the same.
FEW_BLOCKS = 3072
# So many blocks, those with the highest ceilings, are counted first.
HOPEFUL_BLOCKS = 96


class Tally(NamedTuple):
    """Room for one read at a time. `by_entry` is `votes`, flat."""

    votes: np.ndarray
    by_entry: np.ndarray
    leading: np.ndarray
    peaks: np.ndarray


class Ceilings(NamedTuple):
    """Laid out as votes are, with a block in place of an entry."""

    table: np.ndarray
    by_block: np.ndarray
    rows: np.ndarray
    postings: np.ndarray


def tally_for(entries: int) -> tuple[Tally, Ceilings | None]:
    """Without ceilings, numba does not compile what uses them."""
    votes = aligned_zeros((-(-entries // BLOCK), BLOCK), np.uint8)
    leading, peaks = np.empty(len(votes), np.uint32), aligned_zeros((BLOCK,), np.uint8)
    tally = Tally(votes, votes.ravel(), leading, peaks)
    if len(votes) <= FEW_BLOCKS:
        return tally, None
    table = aligned_zeros((-(-len(votes) // BLOCK), BLOCK), np.uint8)
    rows = np.arange(len(table), dtype=np.uint32)
    postings = np.empty(MOST_VOTES * len(votes) + 1, np.uint32)
    return tally, Ceilings(table, table.ravel(), rows, postings)


@kernel
def count_votes(
    voters: np.ndarray, index: tuple, hidden: np.ndarray, tally: Tally, ceilings: Ceilings | None
) -> int:
    """Write to `leading`, in order, blocks that hold all the leaders, and count them.
    `hidden` is the part of `by_entry` that may get no votes."""
    if ceilings is not None:
        return _count_hopeful(voters, index, hidden, tally, ceilings)
    bounds, blocks, masks = index
    for seed in voters:
        for posting in range(bounds[seed], bounds[seed + 1]):
            vote(tally.votes, blocks[posting], masks[posting])
    hidden[:] = 0
    # Each lane has an entry as good as its peak, so the lowest peak is a bar that 64 reach.
    find_peaks(tally.votes, len(tally.votes), tally.peaks)
    bar, kept = MOST_VOTES, 0
    for peak in tally.peaks:
        bar = min(bar, max(peak, 1))
    for block in range(len(tally.votes)):
        tally.leading[np.uint64(kept)] = block
        kept += at_least(tally.votes, block, bar) != 0
    return kept


@kernel
def _count_hopeful(
    voters: np.ndarray, index: tuple, hidden: np.ndarray, tally: Tally, ceilings: Ceilings
) -> int:
    """Count the blocks whose ceilings reach a floor, and lower that until it is below the bar."""
    (bounds, blocks, masks), (table, by_block, rows, postings) = index, ceilings
    by_block[:] = 0
    for seed in voters:
        for block in blocks[bounds[seed] : bounds[seed + 1]]:
            by_block[block] += 1
    bar = find_bar(table, rows, len(voters), HOPEFUL_BLOCKS)
    floor, kept = MOST_VOTES + 1, 0
    while bar < floor:
        picked, added, floor = np.uint64(0), np.uint64(floor - bar), bar
        for seed in voters:
            for posting in range(bounds[seed], bounds[seed + 1]):
                postings[picked] = posting
                picked += np.uint64(np.uint64(by_block[blocks[posting]] - floor) < added)
        for posting in postings[:picked]:
            vote(tally.votes, blocks[posting], masks[posting])
        hidden[:], kept = 0, 0
        for row in rows:
            bits = at_least(table, row, floor)
            while bits:
                tally.leading[kept] = BLOCK * row + np.int64(trailing_zeros(bits))
                bits, kept = bits & bits - ONE, kept + 1
        bar = find_bar(tally.votes, tally.leading[:kept], len(voters), SHORTLIST)
    return kept


@kernel
def clear_votes(tally: Tally, ceilings: Ceilings | None, leading: np.ndarray) -> None:
    if ceilings is not None:
        for block in leading:
            for lane in range(BLOCK):
                tally.votes[block, lane] = 0
    else:
        tally.by_entry[:] = 0
