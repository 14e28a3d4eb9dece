"""The outcome of classifying: a taxon for each read, cut at the rank that is trusted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..taxonomy import Taxonomy

NO_CONFIDENCE = -1.0


@dataclass(frozen=True)
class Calls:
    """Read i is named by the top `depth[i]` ranks of `taxa[taxon[i]]`; 0 is Unassigned."""

    taxa: Taxonomy
    taxon: np.ndarray
    depth: np.ndarray
    confidence: np.ndarray

    @classmethod
    def unassigned(cls, taxa: Taxonomy, reads: int, threshold: float | None) -> Calls:
        confidence = np.full(reads, NO_CONFIDENCE if threshold is None else 1.0)
        return cls(taxa, np.zeros(reads, np.int64), np.zeros(reads, np.int64), confidence)

    @classmethod
    def at_full_depth(cls, taxa: Taxonomy, taxon: np.ndarray) -> Calls:
        return cls(taxa, taxon, taxa.depth[taxon], np.full(len(taxon), NO_CONFIDENCE))

    @classmethod
    def cut(cls, taxa: Taxonomy, taxon: np.ndarray, by_rank: np.ndarray, threshold: float) -> Calls:
        """Keep the ranks that reach the threshold. If none does, report the doubt in the top."""
        depth = np.minimum((by_rank >= threshold).sum(axis=1), taxa.depth[taxon])
        kept = by_rank[np.arange(len(taxon)), depth - 1]
        return cls(taxa, taxon, depth, np.where(depth > 0, kept, 1 - by_rank[:, 0]))

    def put(self, reads: np.ndarray, calls: Calls) -> None:
        self.taxon[reads], self.depth[reads] = calls.taxon, calls.depth
        self.confidence[reads] = calls.confidence

    def labels(self) -> np.ndarray:
        depths = self.taxa.depth.max() + 1
        distinct, name_of = np.unique(self.taxon * depths + self.depth, return_inverse=True)
        names = [self.taxa.cut(*divmod(n, depths)) for n in distinct.tolist()]
        return np.array(names, object)[name_of]
