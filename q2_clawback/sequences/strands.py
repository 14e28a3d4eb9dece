"""Reverse complements. Apart from `sequences`, which must load without numba."""

import numpy as np

from ..compiled import compiled
from .packed import NUCLEOTIDES

COMPLEMENT = np.frombuffer(bytes.maketrans(NUCLEOTIDES, b"TGCAYRMKSWVHDBN"), np.uint8)


@compiled
def copy_strands(
    letters: np.ndarray, starts: np.ndarray, stops: np.ndarray, flips: np.ndarray, out: np.ndarray
) -> None:
    """Write the sequences to `out` one after another, reverse-complemented where marked."""
    for read in range(len(starts)):
        own = letters[starts[read] : stops[read]]
        if flips[read]:
            backwards = own[::-1]
            for position in range(len(own)):
                out[position] = COMPLEMENT[backwards[position]]
        else:
            for position in range(len(own)):
                out[position] = own[position]
        out = out[len(own) :]
