"""Finds the reference sequences that hold the most of a read's k-mers.

Each k-mer has a row of bits, one per sequence. Adding a read's rows counts its k-mers in every
sequence at once, and the counts stay sliced into bits: row p of `planes` holds bit p of each.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ...compiled import compiled, set_bits
from ...sequences.packed import Sequences
from ..naive_bayes.fitting import SEQUENCES_PER_STEP
from ..naive_bayes.kmers import STOCK

SHORTLIST = 64
# Sequences that tie for the last place are all kept, until the list is this long.
LONGEST_SHORTLIST = 2048
ONE = np.uint64(1)


class Shortlists(NamedTuple):
    """Read i has `sequences[bounds[i]:bounds[i + 1]]`, in order, with `shared` k-mers each."""

    bounds: np.ndarray
    sequences: np.ndarray
    shared: np.ndarray


class KmerIndex:
    def __init__(self, sequences: Sequences) -> None:
        # The last row stays empty, to fill up a read's last step.
        self.table = np.zeros((STOCK.features + 1, -(-len(sequences) // 64)), np.uint64)
        self.everyone = np.full(self.table.shape[1], ~np.uint64(0))
        self.everyone[-1] >>= np.uint64(-len(sequences) % 64)
        for first in range(0, len(sequences), SEQUENCES_PER_STEP):
            step = sequences.take(slice(first, first + SEQUENCES_PER_STEP))
            _mark(self.table, first, *STOCK.hashed(step))

    def shortlists(self, bounds: np.ndarray, features: np.ndarray) -> Shortlists:
        return Shortlists(*_search(self.table, self.everyone, bounds, features))


@compiled
def _mark(table: np.ndarray, first: int, bounds: np.ndarray, features: np.ndarray) -> None:
    for own in range(len(bounds) - 1):
        word, bit = divmod(first + own, 64)
        for feature in features[bounds[own] : bounds[own + 1]]:
            table[feature, word] |= ONE << np.uint64(bit)


@compiled
def _search(
    table: np.ndarray, everyone: np.ndarray, bounds: np.ndarray, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ends = np.zeros(len(bounds), np.int64)
    room = (len(bounds) - 1) * LONGEST_SHORTLIST
    sequences, shared = np.empty(room, np.int32), np.empty(room, np.int32)
    for read in range(len(bounds) - 1):
        planes = _count(table, features[bounds[read] : bounds[read + 1]])
        ahead, tied, places = _leaders(planes, everyone)
        used = ends[read]
        for word in range(len(ahead)):
            bits = ahead[word] | tied[word]
            while bits:
                bit = np.uint64(trailing_zeros(bits))
                bits &= bits - ONE
                if tied[word] >> bit & ONE:
                    places -= 1
                    if places < 0:
                        continue
                sequences[used], shared[used] = 64 * word + np.int64(bit), 0
                for plane in range(len(planes)):
                    shared[used] |= np.int64(planes[plane, word] >> bit & ONE) << plane
                used += 1
        ends[read + 1] = used
    return ends, sequences[: ends[-1]], shared[: ends[-1]]


@compiled
def _count(table: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Sum the rows into three planes. What carries over is a shorter table, for the next three."""
    rounds = 1
    while 8**rounds <= len(features):
        rounds += 1
    planes, rows = np.zeros((3 * rounds, table.shape[1]), np.uint64), features.astype(np.int64)
    for low in range(0, len(planes), 3):
        steps = -(-len(rows) // 8)
        rows = np.append(rows, np.full(8 * steps - len(rows), len(table) - 1))
        carries = np.empty((steps + 1, table.shape[1]), np.uint64)
        carries[-1] = 0
        ones, twos, fours = planes[low], planes[low + 1], planes[low + 2]
        for step in range(steps):
            _add_eight_rows(table, rows[8 * step :], ones, twos, fours, carries[step])
        table, rows = carries, np.arange(steps)
    return planes


@compiled(inline="always")
def _add_bits(a: np.uint64, b: np.uint64, c: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The carry and the sum of three bits, 64 times over."""
    return a & b | (a ^ b) & c, a ^ b ^ c


@compiled
def _add_eight_rows(
    table: np.ndarray,
    rows: np.ndarray,
    ones: np.ndarray,
    twos: np.ndarray,
    fours: np.ndarray,
    eights: np.ndarray,
) -> None:
    a, b, c, d = table[rows[0]], table[rows[1]], table[rows[2]], table[rows[3]]
    e, f, g, h = table[rows[4]], table[rows[5]], table[rows[6]], table[rows[7]]
    for word in range(len(ones)):
        first, one = _add_bits(ones[word], a[word], b[word])
        second, one = _add_bits(one, c[word], d[word])
        early, two = _add_bits(twos[word], first, second)
        first, one = _add_bits(one, e[word], f[word])
        second, ones[word] = _add_bits(one, g[word], h[word])
        late, twos[word] = _add_bits(two, first, second)
        eights[word], fours[word] = _add_bits(fours[word], early, late)


@compiled
def _leaders(planes: np.ndarray, everyone: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Who is ahead of the shortlist's last place, who ties for it, and the room left for those."""
    ahead, tied, count = np.zeros_like(everyone), everyone.copy(), 0
    for plane in range(len(planes) - 1, -1, -1):
        bits, rising = planes[plane], 0
        for word in range(len(bits)):
            rising += set_bits(tied[word] & bits[word])
        if count + rising >= SHORTLIST:
            for word in range(len(bits)):
                tied[word] &= bits[word]
        else:
            count += rising
            for word in range(len(bits)):
                ahead[word] |= tied[word] & bits[word]
                tied[word] &= ~bits[word]
    return ahead, tied, LONGEST_SHORTLIST - count
