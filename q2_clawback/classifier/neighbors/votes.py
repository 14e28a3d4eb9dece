"""Counts a read's votes for 64 entries at a time, and lists the entries with the most."""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from ...compiled import are_arrays, kernel, set_bits

BLOCK = 64
MOST_VOTES = 255
SHORTLIST = 48
# Entries that tie for the most votes may all hold the read, so all are kept, up to this many.
MOST_TIES = 4096
ONE = np.uint64(1)
ROW = ir.VectorType(ir.IntType(8), BLOCK)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    votes = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(votes, ROW.as_pointer()), [values[1]])


@intrinsic
def vote(typing: Any, votes: Any, block: Any, mask: Any) -> Any:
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
def at_least(typing: Any, votes: Any, block: Any, bar: Any) -> Any:
    """A bit for each of `votes[block]` that reaches the bar."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        own = builder.load(_row(context, builder, signature, values), align=1)
        bars = builder.insert_element(own, values[2], ir.IntType(32)(0))
        bars = builder.shuffle_vector(bars, bars, ir.VectorType(ir.IntType(32), BLOCK)(None))
        return builder.bitcast(builder.icmp_unsigned(">=", own, bars), ir.IntType(BLOCK))

    if are_arrays((votes, types.uint8)):
        return types.uint64(votes, types.intp, types.uint8), generate


@intrinsic
def find_peaks(typing: Any, votes: Any, blocks: Any, peaks: Any) -> Any:
    """`peaks[:] = votes[:blocks].max(axis=0)`. A plain loop would store it after every block."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        highest = cgutils.alloca_once_value(builder, ROW(None))
        with cgutils.for_range(builder, values[1]) as loop:
            own = builder.load(_row(context, builder, signature, (values[0], loop.index)), align=1)
            best = builder.load(highest)
            builder.store(builder.select(builder.icmp_unsigned(">", own, best), own, best), highest)
        peaks = context.make_array(signature.args[2])(context, builder, values[2]).data
        builder.store(builder.load(highest), builder.bitcast(peaks, ROW.as_pointer()), align=1)
        return context.get_dummy_value()

    if are_arrays((votes, types.uint8), (peaks, types.uint8)):
        return types.void(votes, types.intp, peaks), generate


@kernel
def find_bar(votes: np.ndarray, blocks: np.ndarray, cast: int, wanted: int) -> int:
    """The most votes that so many entries of these blocks have, but at least 1."""
    bar, too_high = 1, cast + 1
    while too_high - bar > 1:
        middle = (bar + too_high) // 2
        is_reached = _count(votes, blocks, middle) >= wanted
        bar, too_high = (middle, too_high) if is_reached else (bar, middle)
    return bar


@kernel
def list_leaders(
    votes: np.ndarray, blocks: np.ndarray, cast: int, entries: np.ndarray, counts: np.ndarray
) -> int:
    """Write the entries of these blocks with most of the votes cast, in order, and count them."""
    bar = find_bar(votes, blocks, cast, SHORTLIST)
    ahead = _count(votes, blocks, bar + 1)
    # Of more ties for the last place than there is room for, take some from all over.
    ties = _count(votes, blocks, bar) - ahead
    are_close = 2 * bar > cast and not _count(votes, blocks, bar + 2)
    room, listed, turn = min(ties, MOST_TIES if are_close else BLOCK - ahead), np.uint64(0), 0
    for block in blocks:
        bits = at_least(votes, block, bar)
        while bits:
            lane = trailing_zeros(bits)
            bits &= bits - ONE
            entries[listed], counts[listed] = np.uint64(BLOCK * block) + lane, votes[block, lane]
            is_tie = votes[block, lane] == bar
            turn += room * is_tie
            listed += np.uint64((turn >= ties) | ~is_tie)
            turn -= ties * (turn >= ties)
    return np.int64(listed)


@kernel
def _count(votes: np.ndarray, blocks: np.ndarray, bar: int) -> int:
    count = 0
    for block in blocks:
        count += set_bits(at_least(votes, block, bar))
    return count if bar <= MOST_VOTES else 0
