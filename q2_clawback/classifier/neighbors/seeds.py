"""The k-mers by which reads and reference sequences find each other."""

from __future__ import annotations

import numpy as np

from ...compiled import kernel

# Long enough to be rare among a million, and short enough to survive at 80% identity.
SEED = 10
SEEDS = 4**SEED
UNKNOWN = 4
CODE_OF = np.full(256, UNKNOWN, np.uint8)
CODE_OF[list(b"ACGT")] = range(4)
U32 = np.uint32
A, C, G, T = b"ACGT"


@kernel
def seeds_of(letters: np.ndarray, sparseness: int, out: np.ndarray) -> int:
    """Write the seeds to `out`, and count them. Their hash picks one k-mer in `sparseness`, a
    power of 2, so that the same are picked everywhere. None spans a degenerate letter.

    The first two loops become vector instructions. They leave high bits in what is no seed.
    """
    for place in range(len(letters)):
        letter = letters[place]
        is_base = (letter == A) | (letter == C) | (letter == G) | (letter == T)
        out[place] = U32((letter >> 1 ^ letter >> 2) & 3) if is_base else ~U32(0)
    kmers, found = len(letters) - SEED + 1, np.uint64(0)
    for place in range(kmers):
        kmer = U32(0)
        for offset in range(SEED):
            kmer = U32(kmer << U32(2) | out[np.uint64(place + offset)])
        skipped = U32(U32(kmer * U32(2654435761)) >> U32(24) & U32(sparseness - 1))
        out[place] = U32(kmer | skipped << U32(2 * SEED))
    for place in range(kmers):
        kmer = out[found] = out[place]
        found += np.uint64(kmer < SEEDS)
    return np.int64(found)
