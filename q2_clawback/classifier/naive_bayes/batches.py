"""Splits reads into batches of similar ones, and works through them on several threads."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, TypeVar

import numpy as np

from ...compiled import compiled, set_bits
from ...progress import Progress
from ...sequences.packed import Sequences

Result = TypeVar("Result")

# Longer reads make smaller batches, so that memory does not grow with their length.
TYPICAL_LENGTH = 150
SORTED_LETTERS = 128
SMALLEST_BATCH = 256
# Each read is followed by the most similar of the next so many, judged on a sketch of its 7-mers.
LOOKAHEAD = 192
SKETCH_WORDS = 16


def map_batches(
    work: Callable[[np.ndarray], Result],
    reads: Sequences,
    which: np.ndarray,
    batch_size: int,
    threads: int,
    progress: Progress,
    step: str,
    similar: bool,
) -> Iterator[tuple[np.ndarray, Result]]:
    """Give the positions of each batch of reads, and what `work` made of those positions.

    Threads share `batch_size` between them, so that more threads do not take more memory.
    """
    if not len(which):
        return
    order = which
    if similar:
        prefixes = _prefixes(reads.letters, reads.starts[which], reads.stops[which])
        order = which[np.argsort(prefixes.view(f"S{SORTED_LETTERS}").ravel(), kind="stable")]
        del prefixes
    load = np.cumsum(np.maximum(reads.lengths[order] / TYPICAL_LENGTH, 1))
    count = min(
        threads * -(-load[-1] // batch_size), -(-load[-1] // min(batch_size, SMALLEST_BATCH))
    )
    edges = np.searchsorted(load, load[-1] * np.arange(1, count) / count, "right")
    batches = [batch for batch in np.split(order, edges) if len(batch)]

    def run(batch: np.ndarray) -> tuple[np.ndarray, Result]:
        if similar:
            batch = batch[_tour(_sketches(reads.letters, reads.starts[batch], reads.stops[batch]))]
        return batch, work(batch)

    pool, done = ThreadPoolExecutor(threads), 0
    try:
        progress(step, done, len(which))
        for batch, result in pool.map(run, batches):
            done += len(batch)
            progress(step, done, len(which))
            yield batch, result
    finally:
        pool.shutdown(cancel_futures=True)


@compiled
def _prefixes(letters: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    prefixes = np.zeros((len(starts), SORTED_LETTERS), np.uint8)
    for read in range(len(starts)):
        own = letters[starts[read] : stops[read]]
        for position in range(min(len(own), SORTED_LETTERS)):
            prefixes[read, position] = own[position]
    return prefixes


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
