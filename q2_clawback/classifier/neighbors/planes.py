"""The library as bits, and finding where in an entry a read lies."""

from __future__ import annotations

import numpy as np

from ...compiled import kernel, set_bits
from ...sequences.packed import Sequences
from .seeds import CODE_OF, UNKNOWN
from .votes import ONE

# The bases that each letter stands for, as the bits of A, C, G and T.
BASES_OF = np.full(256, 15, np.uint8)
BASES_OF[list(b"ACMGRSVTWYHKDB")] = range(1, 15)
ALL = ~np.uint64(0)
# An exact match this long places a read.
ANCHOR = 12
ANCHOR_SLOTS = 2**13
REPEATED = 2**15
# The places at which anchors are sought in one word of bits. Every step divides it.
SCANNED = 48
NOWHERE = -(2**40)
# Of 64 bases, 16 agree by chance, and this many once in a billion.
AGREEING = 40


def lay_out(entries: Sequences) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Words by bases, saying which of 64 letters can be each; and each entry's first word and
    length. A spare word lies between entries. Like every place past an end, it can be anything."""
    first_word = np.append(1, 1 + np.cumsum(entries.lengths // 64 + 2))
    planes = np.full((first_word[-1], 4), ALL)
    _lay_out(*entries.arrays, first_word, planes)
    return planes, first_word, entries.lengths


@kernel
def _lay_out(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    first_word: np.ndarray,
    planes: np.ndarray,
) -> None:
    for entry in range(len(starts)):
        for word in range((stops[entry] - starts[entry] + 63) // 64):
            as_planes(
                letters[starts[entry] + 64 * word : stops[entry]], planes[first_word[entry] + word]
            )


@kernel
def as_planes(letters: np.ndarray, out: np.ndarray) -> None:
    """Of the first 64 letters."""
    a = c = g = t = ALL
    for place in range(min(len(letters), 64)):
        lacks, bit = np.uint64(15 - BASES_OF[letters[place]]), np.uint64(place)
        a, c = a ^ (lacks & ONE) << bit, c ^ (lacks >> ONE & ONE) << bit
        g, t = g ^ (lacks >> np.uint64(2) & ONE) << bit, t ^ (lacks >> np.uint64(3)) << bit
    out[0], out[1], out[2], out[3] = a, c, g, t


@kernel
def stretch(planes: np.ndarray, first: int, length: int, place: int) -> tuple:
    """The four planes of the 64 letters from any place, in an entry or past its ends."""
    word, shift = min(max(place >> 6, -1), length >> 6), np.uint64(place & 63)
    low, rest = np.uint64(first + word), np.uint64(63) - shift
    outside = ALL if place < -64 or place > length else np.uint64(0)
    return (
        planes[low, 0] >> shift | planes[low + ONE, 0] << ONE << rest | outside,
        planes[low, 1] >> shift | planes[low + ONE, 1] << ONE << rest | outside,
        planes[low, 2] >> shift | planes[low + ONE, 2] << ONE << rest | outside,
        planes[low, 3] >> shift | planes[low + ONE, 3] << ONE << rest | outside,
    )


@kernel
def agrees(planes: np.ndarray, first: int, length: int, place: int, read: np.ndarray) -> bool:
    """Whether the planes of a part of a read plainly belong at this place."""
    a, c, g, t = stretch(planes, first, length, place)
    vague = a & c & g & t | read[0] & read[1] & read[2] & read[3]
    return set_bits((a & read[0] | c & read[1] | g & read[2] | t & read[3]) & ~vague) >= AGREEING


@kernel
def mark_anchors(letters: np.ndarray, anchors: np.ndarray, stamp: int) -> None:
    """Note where each k-mer of a read first ends. Marks of another stamp are stale."""
    low = high = run = 0
    for place in range(len(letters)):
        code = CODE_OF[letters[place]]
        low, high = low >> 1 | (code & 1) << ANCHOR - 1, high >> 1 | (code >> 1 & 1) << ANCHOR - 1
        run = run + 1 if code != UNKNOWN else 0
        if run >= ANCHOR:
            key = low | high << ANCHOR
            mark, slot = stamp << 2 * ANCHOR | key, _slot(key)
            is_repeat = anchors[slot] >> 16 == mark
            anchors[slot] = anchors[slot] | REPEATED if is_repeat else mark << 16 | place + 1


@kernel
def _slot(key: int) -> int:
    return np.uint64(key * 2654435761 >> 16 & ANCHOR_SLOTS - 1)


@kernel
def find_diagonal(
    planes: np.ndarray,
    first: int,
    length: int,
    anchors: np.ndarray,
    stamp: int,
    origin: int,
    step: int,
) -> int:
    """Where a read starts in an entry, by the anchor nearest to `origin`, or NOWHERE. An anchor
    that the read has twice counts only if there is no other."""
    last, doubtful = length - ANCHOR, NOWHERE
    origin = max(min(origin, last), 0)
    for near in range(0, max(origin, last - origin) + 1, SCANNED):
        before = _code_bits(planes, first, length, origin - near - SCANNED)
        after = _code_bits(planes, first, length, origin + near)
        away = 0
        while away < SCANNED:
            for side in range(2):
                (low, high), shift = (after, away) if side else (before, SCANNED - away)
                key = low >> shift & 2**ANCHOR - 1 | (high >> shift & 2**ANCHOR - 1) << ANCHOR
                found = anchors[_slot(key)]
                if found >> 16 == stamp << 2 * ANCHOR | key:
                    place = origin + near + away if side else origin - near - away
                    if 0 <= place <= last:
                        diagonal = place + ANCHOR - (found & REPEATED - 1)
                        if not found & REPEATED:
                            return diagonal
                        doubtful = diagonal if doubtful == NOWHERE else doubtful
            away += step
    return doubtful


@kernel
def _code_bits(planes: np.ndarray, first: int, length: int, place: int) -> tuple[int, int]:
    """The low and the high bits of the codes of 64 letters."""
    _, c, g, t = stretch(planes, first, length, place)
    return np.int64(c | t), np.int64(g | t)
