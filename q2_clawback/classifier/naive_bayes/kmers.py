"""Hashed k-mers, exactly as scikit-learn's HashingVectorizer makes them from DNA."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...compiled import compiled
from ...sequences.packed import Sequences

SPACE = ord(" ")
LOWER_CASE_BIT = 32
IS_BASE = np.isin(np.arange(256), list(b"ACGT"))


class Kmers(NamedTuple):
    """Read i has `features[bounds[i]:bounds[i + 1]]`, with repeats, over `norm[i]`."""

    bounds: np.ndarray
    features: np.ndarray
    norm: np.ndarray


@dataclass(frozen=True)
class KmerSettings:
    """The vectorizer's settings. The defaults are those of fit-classifier-naive-bayes."""

    shortest: int = 7
    longest: int = 7
    features: int = 8192
    padded: bool = True
    lowercase: bool = True
    binary: bool = False
    norm: str | None = "l2"

    def hashed(self, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        """Bounds and features: the k-mers of each sequence, in the order that they occur."""
        return _hash_all(
            sequences.letters,
            sequences.starts,
            sequences.stops,
            self.shortest,
            self.longest,
            self.features,
            int(self.padded),
            LOWER_CASE_BIT * self.lowercase,
        )

    def kmers(self, sequences: Sequences) -> Kmers:
        bounds, features = self.hashed(sequences)
        if self.binary:
            counts = self.counts(sequences)
            bounds, features = counts.indptr.astype(np.int64), counts.indices.astype(np.uint32)
        if self.norm == "l2":
            norm = np.sqrt(_sums_of_squared_counts(bounds, features, self.features))
        else:
            norm = np.diff(bounds).astype(float) if self.norm == "l1" else np.ones(len(sequences))
        norm[norm == 0] = 1
        return Kmers(bounds, features, norm)

    def counts(self, sequences: Sequences) -> sparse.csr_matrix:
        """How often each sequence has each feature."""
        bounds, features = self.hashed(sequences)
        shape = (len(sequences), self.features)
        counts = sparse.csr_matrix((np.ones(len(features), np.int32), features, bounds), shape)
        counts.sum_duplicates()
        return counts

    def are_readable(self, sequences: Sequences) -> np.ndarray:
        """Which sequences have enough of A, C, G and T to make one k-mer."""
        return _have_bases(sequences.letters, sequences.starts, sequences.stops, self.shortest)


STOCK = KmerSettings()


@compiled(inline="always")
def _rotated(word: np.uint32, bits: int) -> np.uint32:
    return np.uint32((word << np.uint32(bits)) | (word >> np.uint32(32 - bits)))


@compiled(inline="always")
def _scrambled(word: np.uint32) -> np.uint32:
    word = _rotated(np.uint32(word * np.uint32(0xCC9E2D51)), 15)
    return np.uint32(word * np.uint32(0x1B873593))


@compiled
def _murmur3(words: np.ndarray, size: int, features: int, out: np.ndarray) -> None:
    """MurmurHash3 of the `size` bytes at each position; `words` holds the four that start there.

    Each step of the hash is a loop over positions, which the compiler vectorises.
    """
    out[:] = 0
    for offset in range(0, size - 3, 4):
        following = words[offset:]
        for i in range(len(out)):
            state = _rotated(np.uint32(out[i] ^ _scrambled(following[i])), 13)
            out[i] = state * np.uint32(5) + np.uint32(0xE6546B64)
    tail, tail_mask = words[size - size % 4 :], np.uint32((1 << 8 * (size % 4)) - 1)
    for i in range(len(out)):
        state = np.uint32(out[i] ^ _scrambled(np.uint32(tail[i] & tail_mask)) ^ np.uint32(size))
        state = np.uint32((state ^ (state >> np.uint32(16))) * np.uint32(0x85EBCA6B))
        state = np.uint32((state ^ (state >> np.uint32(13))) * np.uint32(0xC2B2AE35))
        out[i] = abs(np.int32(state ^ (state >> np.uint32(16))))
    if features & (features - 1):
        for i in range(len(out)):
            out[i] %= np.uint32(features)
    else:
        for i in range(len(out)):
            out[i] &= np.uint32(features - 1)


@compiled
def _hash_all(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    shortest: int,
    longest: int,
    features: int,
    padding: int,
    case_bit: int,
) -> tuple[np.ndarray, np.ndarray]:
    room, widest = 0, 0
    for read in range(len(starts)):
        room += stops[read] - starts[read] + 2
        widest = max(widest, stops[read] - starts[read] + 2)
    bounds = np.zeros(len(starts) + 1, np.int64)
    out = np.empty(room * (longest - shortest + 1), np.uint32)
    text, words = np.empty(widest + 4, np.uint32), np.empty(widest + 1, np.uint32)
    used = 0
    for read in range(len(starts)):
        sequence = letters[starts[read] : stops[read]]
        width = len(sequence) + 2 * padding if len(sequence) else 0
        text[0] = SPACE
        inside = text[padding:]
        for i in range(len(sequence)):
            inside[i] = sequence[i] | case_bit
        inside[len(sequence)] = SPACE
        for i in range(width + 1):
            words[i] = text[i] | text[i + 1] << 8 | text[i + 2] << 16 | text[i + 3] << 24
        for k in range(shortest, longest + 1):
            # A padded sequence that is shorter than k counts once, whole.
            size = min(k, width) if padding else k
            if 0 < size <= width:
                _murmur3(words, size, features, out[used : used + width - size + 1])
                used += width - size + 1
            if k >= width:
                break
        bounds[read + 1] = used
    return bounds, out[:used]


@compiled
def _sums_of_squared_counts(bounds: np.ndarray, features: np.ndarray, size: int) -> np.ndarray:
    sums = np.empty(len(bounds) - 1)
    seen = np.zeros(size, np.int32)
    for read in range(len(sums)):
        total = 0
        own = features[bounds[read] : bounds[read + 1]]
        for feature in own:
            total += 2 * seen[feature] + 1
            seen[feature] += 1
        for feature in own:
            seen[feature] = 0
        sums[read] = total
    return sums


@compiled
def _have_bases(
    letters: np.ndarray, starts: np.ndarray, stops: np.ndarray, needed: int
) -> np.ndarray:
    enough = np.zeros(len(starts), np.bool_)
    for read in range(len(starts)):
        found, position = 0, starts[read]
        while found < needed and position < stops[read]:
            found += IS_BASE[letters[position]]
            position += 1
        enough[read] = found == needed
    return enough
