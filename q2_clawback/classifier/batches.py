"""Splits reads into batches of similar ones, and works through them on several threads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Callable, TypeVar

import numpy as np

from ..compiled import kernel
from ..machine import mapper
from ..progress import Progress
from ..sequences.packed import Sequences
from .assessment import LONGEST_READ

Result = TypeVar("Result")

# Longer reads make smaller batches, so that memory does not grow with their length.
TYPICAL_LENGTH = 150
# Reads are sorted by their first letters, four to a byte.
SORTED_BYTES = 32
SMALLEST_BATCH = 256


def map_batches(
    work: Callable[[np.ndarray], Result],
    reads: Sequences,
    which: np.ndarray,
    batch_size: int,
    threads: int,
    progress: Progress,
    step: str = "Classifying reads",
    similar: bool = True,
) -> Iterator[tuple[np.ndarray, Result]]:
    """Give the positions of each batch of reads, and what `work` made of those positions.

    Threads share `batch_size` between them, so that more threads do not take more memory.
    """
    reads.check_lengths(LONGEST_READ, "reads")
    if not len(which):
        return
    order = which
    if similar:
        prefixes = np.zeros((len(which), SORTED_BYTES), np.uint8)
        _pack(reads.letters, reads.starts[which], reads.stops[which], prefixes)
        order = which[np.argsort(prefixes.view(f"S{SORTED_BYTES}").ravel(), kind="stable")]
        del prefixes
    load = np.cumsum(np.maximum(reads.lengths[order] / TYPICAL_LENGTH, 1))
    count = min(
        threads * -(-load[-1] // batch_size), -(-load[-1] // min(batch_size, SMALLEST_BATCH))
    )
    edges = np.searchsorted(load, load[-1] * np.arange(1, count) / count, "right")
    batches = [batch for batch in np.split(order, edges) if len(batch)]

    progress(step, done := 0, len(which))
    with mapper(threads) as each:
        for batch, result in zip(batches, each(work, batches)):
            done += len(batch)
            progress(step, done, len(which))
            yield batch, result


@kernel
def _pack(letters: np.ndarray, starts: np.ndarray, stops: np.ndarray, prefixes: np.ndarray) -> None:
    for read in range(len(starts)):
        own = letters[starts[read] : stops[read]]
        for position in range(min(len(own), 4 * SORTED_BYTES)):
            prefixes[read, position >> 2] |= (own[position] >> 1 & 3) << 6 - 2 * (position & 3)
