"""How well a reference tells its taxa apart, in the stretch of the gene that some reads cover."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ..sequences.packed import Sequences
from ..sequences.placement import SLACK, drawn
from ..sequences.reference import Reference

if TYPE_CHECKING:
    from ..classifier.neighbors.model import Neighbors

GUIDES = 200
TAXA_TRIED = 2000
WORD = 12
GENUS_IDENTITY = 0.95
# From 100% down, in steps of 0.5%.
IDENTITIES = 1 - np.arange(31) / 200


class Separation(NamedTuple):
    """Lists run over the ranks. They are plain, so that they can be stored as JSON."""

    length: int  # of the stretch
    named: list[float]  # the share of the reference's sequences that have a name at the rank
    tried: list[int]  # sequences with a name at the rank, each of another taxon
    alone: list[int]  # those of them that no sequence outside their clade equals
    known: list[list[float]]  # by IDENTITIES: the chance that the reference has the read's clade

    @property
    def identities(self) -> np.ndarray:
        return IDENTITIES

    def known_at(self, identity: float) -> list[float]:
        return [known[np.abs(IDENTITIES - identity).argmin()] for known in self.known]

    def is_coherent(self, species: int) -> bool:
        """Whether a read as far off as another genus usually is would seem a new species."""
        return self.known_at(GENUS_IDENTITY)[species] < 0.5


def separation(
    reference: Reference, model: Neighbors, variants: Sequences, reads: np.ndarray
) -> Separation:
    """Classify a sequence of each taxon, cut as the most abundant variants are."""
    taxa, sequences = reference.taxa, reference.sequences
    position = pd.Index(sequences.ids)
    shuffled = position.get_indexer(drawn(sequences, len(sequences)).ids)
    one_each = shuffled[np.unique(reference.taxon_of[shuffled], return_index=True)[1]]
    tried = drawn(sequences.take(one_each), TAXA_TRIED)
    taxon = reference.taxon_of[position.get_indexer(tried.ids)]

    guides = model.assess(variants.take(np.lexsort((variants.ids, -reads))[:GUIDES]))
    found = guides.on_target
    nearest = sequences.take(position.get_indexer(guides.nearest()[1][found]))
    pieces = _cut_like(tried, guides.reads.take(found), nearest)
    assessed = model.assess(pieces, "auto")
    ties = assessed.ties().tocoo()
    is_shared = np.zeros(taxa.clade[taxon].shape, bool)
    np.logical_or.at(is_shared, ties.row, taxa.clade[ties.col] != taxa.clade[taxon[ties.row]])
    counted = taxa.is_named[taxon] & assessed.on_target[:, None]

    length = int(np.median(pieces.lengths))
    known = model.presence.by_rank((1 - IDENTITIES) * length, np.full(len(IDENTITIES), length))
    return Separation(
        length,
        taxa.is_named[reference.taxon_of].mean(axis=0).tolist(),
        counted.sum(axis=0).tolist(),
        (counted & ~is_shared).sum(axis=0).tolist(),
        known.T.tolist(),
    )


def _cut_like(sequences: Sequences, reads: Sequences, nearest: Sequences) -> Sequences:
    """Leave out of each sequence what the reads typically leave out of their nearest."""
    pairs = zip(reads.as_bytes(), nearest.as_bytes())
    starts = np.array([whole.find(read[:WORD]) for read, whole in pairs], int)
    placed = starts >= 0
    if not placed.any():
        return sequences
    start, length, spare = (
        int(np.median(values[placed]))
        for values in (starts, reads.lengths, nearest.lengths - starts - reads.lengths)
    )
    skipped = np.where(sequences.lengths > start + length // 2, start, 0)
    rest = replace(sequences, starts=sequences.starts + skipped)
    return rest.trimmed(length) if spare > SLACK else rest
