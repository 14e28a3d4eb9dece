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


@kernel
def seeds_of(letters: np.ndarray, sparseness: int, out: np.ndarray) -> int:
    """Write the seeds to `out`, and count them. Their hash picks one k-mer in `sparseness`, a
    power of 2, so that the same are picked everywhere. None spans a degenerate letter."""
    kmer, run, found = 0, 0, np.uint64(0)
    for letter in letters:
        code = CODE_OF[letter]
        kmer = (kmer << 2 | code & 3) & (SEEDS - 1)
        run = run + 1 if code != UNKNOWN else 0
        out[found] = kmer
        found += np.uint64((run >= SEED) & ((kmer * 2654435761 >> 24) & (sparseness - 1) == 0))
    return np.int64(found)
