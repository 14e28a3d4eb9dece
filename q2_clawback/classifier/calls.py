"""The outcome of classifying: a taxon for each read, cut at the rank that is trusted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..taxonomy import Taxonomy

NO_CONFIDENCE = -1.0


@dataclass(frozen=True)
class Calls:
    """Read i is named by the top `depth[i]` ranks of `taxa[taxon[i]]`; 0 is Unassigned.

    A name `is_novel` if it stops because the reference may lack the taxon, and not at a tie.
    """

    taxa: Taxonomy
    taxon: np.ndarray
    depth: np.ndarray
    confidence: np.ndarray
    is_novel: np.ndarray

    @classmethod
    def unassigned(cls, taxa: Taxonomy, reads: int, threshold: float | None) -> Calls:
        confidence = np.full(reads, NO_CONFIDENCE if threshold is None else 1.0)
        return cls(
            taxa,
            np.zeros(reads, np.int64),
            np.zeros(reads, np.int64),
            confidence,
            np.zeros(reads, bool),
        )

    @classmethod
    def at_full_depth(cls, taxa: Taxonomy, taxon: np.ndarray) -> Calls:
        return cls(
            taxa,
            taxon,
            taxa.depth[taxon],
            np.full(len(taxon), NO_CONFIDENCE),
            np.zeros(len(taxon), bool),
        )

    @classmethod
    def cut(
        cls,
        taxa: Taxonomy,
        taxon: np.ndarray,
        posterior: np.ndarray,
        threshold: float | None,
        presence: np.ndarray | float = 1.0,
    ) -> Calls:
        """Keep the ranks at which posterior times presence, both reads by ranks, reaches the
        threshold. If none does, report the doubt in the top one."""
        if threshold is None:
            return cls.at_full_depth(taxa, taxon)
        by_rank, reads = posterior * presence, np.arange(len(taxon))
        reached = np.logical_and.accumulate(by_rank >= threshold, axis=1)
        depth = np.minimum(reached.sum(axis=1), taxa.depth[taxon])
        confidence = np.where(depth > 0, by_rank[reads, depth - 1], 1 - by_rank[:, 0])
        doubts_presence = presence < np.maximum(posterior, threshold)
        return cls(
            taxa,
            taxon,
            depth,
            confidence,
            doubts_presence[reads, np.minimum(depth, by_rank.shape[1] - 1)],
        )

    def put(self, reads: np.ndarray, calls: Calls) -> None:
        self.taxon[reads], self.depth[reads] = calls.taxon, calls.depth
        self.confidence[reads], self.is_novel[reads] = calls.confidence, calls.is_novel

    def named_depth(self) -> np.ndarray:
        """The depth of each call without the blank ranks at its end."""
        return self.taxa.named_depths[self.taxon, self.depth]

    def labels(self) -> np.ndarray:
        depths = self.taxa.depth.max() + 1
        distinct, name_of = np.unique(self.taxon * depths + self.depth, return_inverse=True)
        names = [self.taxa.cut(*divmod(n, depths)) for n in distinct.tolist()]
        return np.array(names, object)[name_of]
