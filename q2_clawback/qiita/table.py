"""Collects the counts of preparations, and builds one sparse table from them."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np
from scipy import sparse

from ..counts import Counts
from .cache import Batch


def _split(batch: Batch, rows: np.ndarray) -> Iterator[tuple[str, tuple[np.ndarray, np.ndarray]]]:
    """Each preparation with its rows and counts, where `rows` renumbers the batch's features."""
    stops = np.cumsum(batch.lengths)
    for name, start, stop in zip(batch.preparations, stops - batch.lengths, stops):
        yield name, (rows[batch.rows[start:stop]], batch.counts[start:stop])


class Columns:
    """The counts of each preparation, with every feature's name held once."""

    def __init__(self) -> None:
        self._rows: dict[str, int] = {}
        self._columns: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def add(self, batch: Batch, wanted: Container[str]) -> None:
        known = self._rows
        rows = np.array([known.setdefault(name, len(known)) for name in batch.features], np.int32)
        self._columns.update(pair for pair in _split(batch, rows) if pair[0] in wanted)

    def holds(self, batch: Batch) -> bool:
        """Whether each of the batch's preparations is here, with the same counts."""
        rows = np.array([self._rows.get(name, -1) for name in batch.features], np.int32)
        return all(
            dict(zip(*column)) == dict(zip(*self._columns[name]))
            for name, column in _split(batch, rows)
        )

    def reads(self, preparation: str) -> int:
        return int(self._columns[preparation][1].sum())

    def table(self, sources: Mapping[str, Sequence[str]]) -> Counts:
        """A column for each name, summing its preparations. Both axes are sorted."""
        samples = sorted(sources)
        parts = [self._columns[name] for sample in samples for name in sources[sample]]
        lengths = [sum(self._columns[name][0].size for name in sources[s]) for s in samples]
        rows = np.concatenate([rows for rows, _ in parts])
        counts = np.concatenate([counts for _, counts in parts], dtype=float)

        names = list(self._rows)
        used = np.zeros(len(names), bool)
        used[rows] = True
        order = sorted(np.flatnonzero(used).tolist(), key=names.__getitem__)
        position = np.zeros(len(names), np.int32)
        position[order] = np.arange(len(order))

        matrix = sparse.csc_matrix(
            (counts, position[rows], np.cumsum([0, *lengths])), (len(order), len(samples))
        ).tocsr()
        matrix.sum_duplicates()
        return Counts(np.array(names, object)[order], np.array(samples, object), matrix)
