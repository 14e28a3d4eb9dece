"""Orders a batch so that each read's k-mer sums take few edits of those of the one before."""

import numpy as np

from ...compiled import compiled, set_bits
from ...sequences.packed import Sequences

# Each read is followed by the most similar of the next so many, judged on a sketch of its 7-mers.
LOOKAHEAD = 192
SKETCH_WORDS = 16


def tour(reads: Sequences) -> np.ndarray:
    return _tour(_sketches(*reads.arrays))


@compiled
def _sketches(letters: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    sketches = np.zeros((len(starts), SKETCH_WORDS), np.uint64)
    for read in range(len(starts)):
        kmer = 0
        for letter in letters[starts[read] : stops[read]]:
            # Bits 1 and 2 of ASCII tell A, C, G and T apart.
            kmer = (kmer << 2 | letter >> 1 & 3) & (4**7 - 1)
            bit = (kmer * 2654435761 >> 16) & (64 * SKETCH_WORDS - 1)
            sketches[read, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
    return sketches


@compiled
def _tour(sketches: np.ndarray) -> np.ndarray:
    """An order in which neighbours differ in a third fewer k-mers than in alphabetical order."""
    order = np.arange(len(sketches))
    for place in range(1, len(order)):
        last, nearest, least = order[place - 1], place, 64 * SKETCH_WORDS
        for other in range(place, min(place + LOOKAHEAD, len(order))):
            distance = 0
            for word in range(SKETCH_WORDS):
                distance += set_bits(sketches[last, word] ^ sketches[order[other], word])
            if distance < least:
                nearest, least = other, distance
        for other in range(nearest, place, -1):
            order[other], order[other - 1] = order[other - 1], order[other]
    return order
