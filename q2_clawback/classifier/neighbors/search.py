"""Shortlists the entries that hold the most of a read's rarest seeds.

The index lists, for each seed, the blocks of 64 entries that have it, with a bit for each entry.
Relatives stand together, so one vector instruction counts a seed for many of them. Seeds that the
whole reference shares say little and cost much: a read spends a fixed budget on its rarest, and
its time hardly grows with the reference.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from ...compiled import aligned_zeros, are_arrays, kernel, prefetch, set_bits
from ...sequences.packed import Sequences
from .seeds import SEEDS, seeds_of

BLOCK = 64
SHORTLIST = 48
# Entries that tie for the most votes may all hold the read, so all are kept, up to this many.
MOST_TIES = 4096
BUDGET = 4000
FEWEST_VOTES = 24
MOST_VOTES = 255
# Every second k-mer is a seed, and fewer in a reference with more letters than this.
DENSE_LETTERS = 2**28
ONE = np.uint64(1)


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
        room = np.empty(entries.lengths.max() + 1, np.uint32)
        self.bounds = np.zeros(SEEDS + 1, np.uint32)
        self.blocks, self.masks = np.empty(0, np.uint32), np.empty(0, np.uint64)
        arguments = *entries.arrays, self.sparseness, room
        _post(*arguments, self.bounds[1:], self.blocks, self.masks, np.zeros(SEEDS, np.uint32))
        self.commonness = np.log1p(self.bounds[1:], dtype=np.float32)
        np.cumsum(self.bounds, out=self.bounds)
        self.blocks, self.masks = (
            np.zeros(self.bounds[-1], kind) for kind in (np.uint32, np.uint64)
        )
        _post(
            *arguments, self.bounds[:-1].copy(), self.blocks, self.masks, np.zeros(SEEDS, np.uint32)
        )

    def familiarity(self, reads: Sequences) -> np.ndarray:
        """How common each read's seeds are in the reference, which hints at its strand."""
        sums = np.zeros(len(reads))
        _sum_over_seeds(*reads.arrays, self.sparseness, _room(reads), self.commonness, sums)
        return sums

    def shortlists(self, reads: Sequences, hidden: np.ndarray) -> Shortlists:
        """`hidden` has, for each read, the first and the end of the entries that it may not see."""
        index = self.bounds, self.blocks, self.masks, self.sparseness
        votes = aligned_zeros((-(-self.size // BLOCK), BLOCK), np.uint8)
        # Only the pages that are written take memory.
        room = len(reads) * (MOST_TIES + SHORTLIST)
        lists = Shortlists(
            np.zeros(len(reads) + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.uint8)
        )
        _search(
            *reads.arrays,
            hidden,
            *index,
            _room(reads),
            votes,
            np.empty(len(votes), np.uint32),
            *lists,
            votes.ravel(),
            aligned_zeros((BLOCK,), np.uint8),
            np.zeros(MOST_VOTES, np.int32),
        )
        return Shortlists(lists.bounds, *(one[: lists.bounds[-1]] for one in lists[1:]))


def _room(reads: Sequences) -> np.ndarray:
    return np.empty(reads.lengths.max(initial=0) + 1, np.uint32)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    votes = context.make_array(signature.args[0])(context, builder, values[0]).data
    rows = builder.bitcast(votes, ir.VectorType(ir.IntType(8), BLOCK).as_pointer())
    return builder.gep(rows, [values[1]])


@intrinsic
def _vote(typing: Any, votes: Any, block: Any, mask: Any) -> Any:
    """Add 1 to each of `votes[block]` whose bit is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = _row(context, builder, signature, values)
        bits = builder.bitcast(values[2], ir.VectorType(ir.IntType(1), BLOCK))
        before = builder.load(row, align=1)
        builder.store(builder.add(before, builder.zext(bits, before.type)), row, align=1)
        return context.get_dummy_value()

    if are_arrays((votes, types.uint8)):
        return types.void(votes, types.intp, types.uint64), generate


@intrinsic
def _at_least(typing: Any, votes: Any, block: Any, bar: Any) -> Any:
    """A bit for each of `votes[block]` that reaches the bar."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        own = builder.load(_row(context, builder, signature, values), align=1)
        bars = builder.insert_element(own, values[2], ir.IntType(32)(0))
        bars = builder.shuffle_vector(bars, bars, ir.VectorType(ir.IntType(32), BLOCK)(None))
        return builder.bitcast(builder.icmp_unsigned(">=", own, bars), ir.IntType(BLOCK))

    if are_arrays((votes, types.uint8)):
        return types.uint64(votes, types.intp, types.uint8), generate


@intrinsic
def _raise_peaks(typing: Any, votes: Any, block: Any, peaks: Any) -> Any:
    """`peaks = maximum(peaks, votes[block])`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = _row(context, builder, signature, values)
        peaks = builder.bitcast(
            context.make_array(signature.args[2])(context, builder, values[2]).data, row.type
        )
        own, best = builder.load(row, align=1), builder.load(peaks, align=1)
        builder.store(
            builder.select(builder.icmp_unsigned(">", own, best), own, best), peaks, align=1
        )
        return context.get_dummy_value()

    if are_arrays((votes, types.uint8), (peaks, types.uint8)):
        return types.void(votes, types.intp, peaks), generate


@kernel
def _post(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    sparseness: int,
    seeds: np.ndarray,
    ends: np.ndarray,
    blocks: np.ndarray,
    masks: np.ndarray,
    last_block: np.ndarray,
) -> None:
    """Advance each seed's end once for every block that has it, and post it if there is room."""
    for entry in range(len(starts)):
        block, bit = entry // BLOCK, ONE << np.uint64(entry % BLOCK)
        for seed in seeds[: seeds_of(letters[starts[entry] : stops[entry]], sparseness, seeds)]:
            ends[seed] += last_block[seed] <= block
            last_block[seed] = block + 1
            if len(masks):
                blocks[ends[seed] - 1] = block
                masks[ends[seed] - 1] |= bit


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
    bounds: np.ndarray,
    blocks: np.ndarray,
    masks: np.ndarray,
    sparseness: int,
    seeds: np.ndarray,
    votes: np.ndarray,
    leading: np.ndarray,
    ends: np.ndarray,
    entries: np.ndarray,
    counts: np.ndarray,
    by_entry: np.ndarray,
    peaks: np.ndarray,
    sizes: np.ndarray,
) -> None:
    for read in range(len(starts)):
        found = seeds_of(letters[starts[read] : stops[read]], sparseness, seeds)
        if found > MOST_VOTES:
            for place in range(MOST_VOTES):
                seeds[place] = seeds[place * found // MOST_VOTES]
            found = MOST_VOTES
        for place in range(found):
            sizes[place] = bounds[seeds[place] + 1] - bounds[seeds[place]]
        # The longest list that may be read grows until the budget is spent.
        longest, cost, used = 16, 0, 0
        while cost <= BUDGET or used < FEWEST_VOTES:
            longest, cost, used = longest * 3 // 2, 0, 0
            for size in sizes[:found]:
                cost, used = cost + size * (size <= longest), used + (0 < size <= longest)
            if longest >= len(votes):
                break
        for seed in seeds[:found]:
            prefetch(blocks, bounds[seed])
            prefetch(masks, bounds[seed])
        for seed in seeds[:found]:
            if bounds[seed + 1] - bounds[seed] <= longest:
                for posting in range(bounds[seed], bounds[seed + 1]):
                    _vote(votes, blocks[posting], masks[posting])
        by_entry[hidden[read, 0] : hidden[read, 1]] = 0

        # Each lane has an entry as good as its peak, so the lowest peak is a bar that 64 reach.
        peaks[:] = 0
        for block in range(len(votes)):
            _raise_peaks(votes, block, peaks)
        bar, best = MOST_VOTES, 0
        for peak in peaks:
            bar, best = min(bar, peak), max(best, peak)
        bar, kept = max(bar, 1), 0
        for block in range(len(votes)):
            leading[kept] = block
            kept += _at_least(votes, block, bar) != 0
        reach, ahead, too_high = _count(votes, leading[:kept], bar), 0, best + 1
        while too_high - bar > 1:
            middle = (bar + too_high) // 2
            count = _count(votes, leading[:kept], middle)
            if count >= SHORTLIST:
                bar, reach = middle, count
            else:
                too_high, ahead = middle, count

        # Of more ties for the last place than there is room for, take some from all over.
        ties = reach - ahead
        room = min(
            ties, MOST_TIES if bar >= best - 1 and 2 * bar > used else SHORTLIST + 16 - ahead
        )
        end, turn = ends[read], 0
        for block in leading[:kept]:
            bits = _at_least(votes, block, bar)
            while bits:
                entry = BLOCK * np.int64(block) + np.int64(trailing_zeros(bits))
                bits &= bits - ONE
                if by_entry[entry] == bar:
                    turn += room
                    if turn < ties:
                        continue
                    turn -= ties
                entries[end], counts[end] = entry, by_entry[entry]
                end += 1
        ends[read + 1] = end
        by_entry[:] = 0


@kernel
def _count(votes: np.ndarray, blocks: np.ndarray, bar: int) -> int:
    count = 0
    for block in blocks:
        count += set_bits(_at_least(votes, block, bar))
    return count
