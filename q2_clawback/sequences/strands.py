"""Reverse complements. Apart from `packed`, which must load without numba."""

from __future__ import annotations

import numpy as np

from ..compiled import compiled
from .packed import NUCLEOTIDES, Sequences

COMPLEMENT = np.frombuffer(bytes.maketrans(NUCLEOTIDES, b"TGCAYRMKSWVHDBN"), np.uint8)


def reverse_complemented(sequences: Sequences, where: np.ndarray | bool = True) -> Sequences:
    """The opposite strand of the sequences marked by `where`; the others as they are."""
    if not np.any(where):
        return sequences
    lengths, flips = sequences.lengths, np.full(len(sequences), where)
    stops, letters = np.cumsum(lengths), np.empty(lengths.sum(), np.uint8)
    _copy_strands(sequences.letters, sequences.starts, sequences.stops, flips, letters)
    return Sequences(sequences.ids, letters, stops - lengths, stops)


@compiled
def _copy_strands(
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
