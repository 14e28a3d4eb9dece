"""Picks out the reads that resemble the reference, and turns them to its strand."""

import numpy as np

from ..progress import Progress, silent
from ..sequences.packed import Sequences
from .batches import map_batches
from .naive_bayes.model import NaiveBayes
from .naive_bayes.resemblance import are_like_reference
from .orientation import are_reversed


def screen(
    model: NaiveBayes, reads: Sequences, threads: int = 1, progress: Progress = silent
) -> tuple[np.ndarray, Sequences]:
    """A mask of the reads that are like the reference, and those reads in its orientation."""

    def screen_batch(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        batch = reads.take(positions)
        flips = are_reversed(model, batch, "auto")
        return are_like_reference(model, batch.reverse_complemented(flips)), flips

    alike, flips = np.zeros((2, len(reads)), bool)
    readable = model.settings.are_readable(reads)
    for batch, found in map_batches(
        screen_batch, reads, model.batch_size, threads, progress, "Screening reads", readable
    ):
        alike[batch], flips[batch] = found
    return alike, reads.take(alike).reverse_complemented(flips[alike])
