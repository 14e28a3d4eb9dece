"""Shortlists the entries that hold the most of a read's rarest seeds.

The index lists, for each seed, the blocks of 64 entries that have it, with a bit for each entry.
Relatives stand together, so one vector instruction counts a seed for many of them. Seeds that the
whole reference shares say little and cost much: a read spends a fixed budget on its rarest.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...compiled import kernel, prefetch
from ...sequences.packed import Sequences
from .seeds import SEEDS, seeds_of
from .tally import Ceilings, Tally, clear_votes, count_votes, tally_for
from .votes import BLOCK, MOST_TIES, MOST_VOTES, ONE, SHORTLIST, list_leaders

# A read may read this many postings, but has at least so many seeds vote.
BUDGET, FEWEST_VOTES = 4000, 24
# Every second k-mer is a seed, and fewer in a reference with more letters than this.
DENSE_LETTERS = 2**28
# Postings are fetched from memory this many before they are written.
LOOK_AHEAD = 32


class Shortlists(NamedTuple):
    """Read i has `entries[bounds[i]:bounds[i + 1]]`, in order, with their `votes`."""

    bounds: np.ndarray
    entries: np.ndarray
    votes: np.ndarray

    def replaced(self, which: np.ndarray, others: Shortlists) -> Shortlists:
        """With the lists of the reads in the mask taken from `others`."""
        firsts, sizes = self.bounds[:-1].copy(), np.diff(self.bounds)
        firsts[which], sizes[which] = self.bounds[-1] + others.bounds[:-1], np.diff(others.bounds)
        bounds = np.append(0, np.cumsum(sizes))
        picks = np.arange(bounds[-1]) + np.repeat(firsts - bounds[:-1], sizes)
        return Shortlists(bounds, *(np.append(*pair)[picks] for pair in zip(self[1:], others[1:])))


class SeedIndex:
    def __init__(self, entries: Sequences) -> None:
        self.size, self.sparseness = len(entries), 2
        while entries.lengths.sum() > DENSE_LETTERS * self.sparseness / 2:
            self.sparseness *= 2
        # What a base adds to `familiarity` by being in one block alone.
        self.own_familiarity = np.log(2) / self.sparseness
        self.bounds = np.zeros(SEEDS + 1, np.uint32)
        self.blocks, self.masks = np.empty(0, np.uint32), np.empty(0, np.uint64)
        room = _room(entries), np.empty(SEEDS + 1, np.uint32), np.full(SEEDS, np.uint64(0))
        arguments = *entries.arrays, self.sparseness, *room
        _post(*arguments, self.bounds[1:], self.blocks, self.masks)
        self.commonness = np.log1p(self.bounds[1:], dtype=np.float32)
        np.cumsum(self.bounds, out=self.bounds)
        self.blocks, self.masks = (
            np.empty(self.bounds[-1], kind) for kind in (np.uint32, np.uint64)
        )
        _post(*arguments, self.bounds[:-1].copy(), self.blocks, self.masks)

    def familiarity(self, reads: Sequences) -> np.ndarray:
        """How common each read's seeds are in the reference, which hints at its strand."""
        sums = np.zeros(len(reads))
        _sum_over_seeds(*reads.arrays, self.sparseness, _room(reads), self.commonness, sums)
        return sums

    def shortlists(self, reads: Sequences, hidden: np.ndarray) -> Shortlists:
        """`hidden` has, for each read, the first and the end of the entries that it may not see."""
        index = self.bounds, self.blocks, self.masks
        # Only the pages that are written take memory.
        room = len(reads) * (MOST_TIES + SHORTLIST)
        lists = Shortlists(
            np.zeros(len(reads) + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.uint8)
        )
        scratch = *tally_for(self.size), _room(reads), np.zeros(MOST_VOTES, np.int32)
        _search(*reads.arrays, hidden, index, self.sparseness, *lists, *scratch)
        return Shortlists(lists.bounds, *(one[: lists.bounds[-1]] for one in lists[1:]))

    def most_votes(self, reads: Sequences) -> np.ndarray:
        """Those of each read's leading entry."""
        bounds, _, votes = self.shortlists(reads, nothing_hidden(reads))
        return np.maximum.reduceat(np.append(votes, 0), bounds[:-1]) * (np.diff(bounds) > 0)


def nothing_hidden(reads: Sequences) -> np.ndarray:
    return np.zeros((len(reads), 2), np.int64)


def _room(reads: Sequences) -> np.ndarray:
    return np.empty(reads.lengths.max(initial=0) + 1, np.uint32)


@kernel
def _post(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    sparseness: int,
    seeds: np.ndarray,
    met: np.ndarray,
    holders: np.ndarray,
    ends: np.ndarray,
    blocks: np.ndarray,
    masks: np.ndarray,
) -> None:
    """Advance each seed's end once for every block that has it, and post it if there is room.

    A block's masks are finished in `holders`, which is left zero, so each posting is written once.
    """
    for first in range(0, len(starts), BLOCK):
        distinct = np.uint64(0)
        for entry in range(first, min(first + BLOCK, len(starts))):
            bit = ONE << np.uint64(entry - first)
            for seed in seeds[: seeds_of(letters[starts[entry] : stops[entry]], sparseness, seeds)]:
                met[distinct] = seed
                distinct += np.uint64(holders[seed] == 0)
                holders[seed] |= bit
        for place in range(np.int64(distinct)):
            seed = met[place]
            if len(masks):
                ahead = ends[met[min(place + LOOK_AHEAD, np.int64(distinct) - 1)]]
                prefetch(blocks, ahead)
                prefetch(masks, ahead)
                blocks[ends[seed]], masks[ends[seed]] = first // BLOCK, holders[seed]
            ends[seed] += 1
            holders[seed] = 0


@kernel
def _sum_over_seeds(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    sparseness: int,
    seeds: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    for read in range(len(starts)):
        total = 0.0
        for seed in seeds[: seeds_of(letters[starts[read] : stops[read]], sparseness, seeds)]:
            total += values[seed]
        sums[read] = total


@kernel
def _search(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    hidden: np.ndarray,
    index: tuple,
    sparseness: int,
    ends: np.ndarray,
    entries: np.ndarray,
    counts: np.ndarray,
    tally: Tally,
    ceilings: Ceilings | None,
    seeds: np.ndarray,
    sizes: np.ndarray,
) -> None:
    (bounds, blocks, masks), votes = index, tally.votes
    for read in range(len(starts)):
        found = seeds_of(letters[starts[read] : stops[read]], sparseness, seeds)
        if found > MOST_VOTES:
            for place in range(MOST_VOTES):
                seeds[place] = seeds[place * found // MOST_VOTES]
            found = MOST_VOTES
        for place in range(found):
            sizes[place] = bounds[seeds[place] + 1] - bounds[seeds[place]]
            prefetch(blocks, bounds[seeds[place]])
            prefetch(masks, bounds[seeds[place]])
        longest, cast = _longest_list(sizes[:found], len(votes)), 0
        for place in range(found):
            seeds[cast] = seeds[place]
            cast += (sizes[place] > 0) & (sizes[place] <= longest)
        unseen, start = tally.by_entry[hidden[read, 0] : hidden[read, 1]], ends[read]
        leading = tally.leading[: count_votes(seeds[:cast], index, unseen, tally, ceilings)]
        ends[read + 1] = start + list_leaders(votes, leading, cast, entries[start:], counts[start:])
        clear_votes(tally, ceilings, leading)


@kernel
def _longest_list(sizes: np.ndarray, blocks: int) -> int:
    """The longest list that may be read, which grows until the budget is spent."""
    longest, cost, used = 16, 0, 0
    while cost <= BUDGET or used < FEWEST_VOTES:
        longest, cost, used = longest * 3 // 2, 0, 0
        for size in sizes:
            cost, used = cost + size * (size <= longest), used + (0 < size <= longest)
        if longest >= blocks:
            break
    return longest
