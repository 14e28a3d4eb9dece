"""The two tables of a naive Bayes estimator, stored as the steps that make them.

They take 131 kB for each taxon, but most counts are zero and the other table follows from the
counts. The steps are calls of numpy and scipy, so any unpickler ends with the usual arrays.
"""

from __future__ import annotations

import mmap
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from ..naive_bayes.lanes import LANES

STEPS = sparse.csr_matrix, getattr, np.add, np.log, np.subtract


class Deferred:
    """A call that is made when its pickle is loaded."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def __call__(self, *arguments: Any) -> Deferred:
        return Deferred(self, *arguments)

    def __reduce__(self) -> tuple[Any, tuple]:
        return self.function, self.arguments


def deferred_tables(blocks: Iterable[np.ndarray], alpha: float) -> tuple[Deferred, Deferred]:
    """`feature_count_` and `feature_log_prob_`, from the counts in blocks of rows."""
    parts = []
    for counts in blocks:
        is_held, width = counts != 0, counts.shape[1]
        places = np.flatnonzero(is_held)
        columns = (places % width).astype(np.min_scalar_type(width))
        # Summed densely, as scikit-learn does: its last bit decides between tied taxa.
        totals = (counts + alpha).sum(axis=1)
        parts.append((counts.ravel()[places], columns, np.count_nonzero(is_held, axis=1), totals))
    values, columns, sizes, totals = map(np.concatenate, zip(*parts))
    rows = values, columns, np.append(0, np.cumsum(sizes))
    table = Deferred(getattr, Deferred(sparse.csr_matrix, rows, (len(sizes), width)), "toarray")()
    # The later steps work in place: an unpickler keeps every result until it has finished.
    smoothed = Deferred(np.add, table, alpha)
    logs = Deferred(np.log, smoothed, smoothed)
    return table, Deferred(np.subtract, logs, np.log(totals)[:, None], logs)


def rows_in_blocks(counts: np.ndarray | Deferred, order: np.ndarray) -> Iterator[np.ndarray]:
    """The rows of a `feature_count_` in the order given, LANES at a time."""
    for first in range(0, len(order), LANES):
        rows = order[first : first + LANES]
        if isinstance(counts, Deferred):
            yield _filled(rows, *_sparse_form(counts))
        else:
            yield np.array(counts[rows])
            if isinstance(counts.base, mmap.mmap):
                # Pages already read would otherwise count as this process's memory.
                counts.base.madvise(mmap.MADV_DONTNEED)


def stored_bytes(counts: np.ndarray | Deferred) -> int:
    """Of both tables."""
    if isinstance(counts, Deferred):
        return sum(part.nbytes for part in _sparse_form(counts)[0])
    return 2 * counts.nbytes


def _sparse_form(counts: Deferred) -> tuple:
    """What `csr_matrix` will be given: the values, columns and bounds of the rows; the shape."""
    return counts.function.arguments[0].arguments


def _filled(rows: np.ndarray, stored: tuple, shape: tuple[int, int]) -> np.ndarray:
    values, columns, bounds = map(np.asarray, stored)
    block = np.zeros((len(rows), shape[1]))
    for own, start, stop in zip(block, bounds[rows], bounds[rows + 1]):
        own[columns[start:stop]] = values[start:stop]
    return block
