"""What a method of classification gives the engine: log-likelihoods, a block of taxa at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from ...sequences.packed import Sequences
from ...taxonomy import TaxonTree
from .kmers import KmerSettings
from .lanes import LANES

# Stands for log(0), which vectorised arithmetic may assume never occurs.
IMPOSSIBLE = -1e30


def block_count(taxa: int) -> int:
    return -(-taxa // LANES)


def in_blocks(values: np.ndarray, filler: float) -> np.ndarray:
    """One value per taxon, as one row per block."""
    spare = -len(values) % LANES
    return np.pad(values, (0, spare), constant_values=filler).reshape(-1, LANES)


class Scores(Protocol):
    """The log-likelihoods of one batch of reads. Taxa are in the order of the model's tree."""

    def __len__(self) -> int: ...

    def block(self, index: int, reads: np.ndarray | None = None) -> np.ndarray:
        """Reads (all by default) by the LANES taxa of a block. Valid until the next call."""

    def exact(self, reads: np.ndarray, taxa: np.ndarray) -> np.ndarray:
        """The log-likelihood of each pair, to the last bit, for deciding close calls."""


class Model(Protocol):
    """A fitted method of classification."""

    tree: TaxonTree
    settings: KmerSettings
    # The prior that applies without weights, and the log-frequency of each k-mer over all taxa.
    log_prior: np.ndarray
    background: np.ndarray
    # How many reads to score at once, to balance speed and memory.
    batch_size: int

    def score(self, reads: Sequences) -> Scores: ...


class StoredScores:
    """Scores held in memory, so that many priors can be applied to them."""

    def __init__(self, blocks: np.ndarray, source: Scores | None = None) -> None:
        """`blocks` is indexed by block, read and lane. `source` decides close calls."""
        self.blocks = blocks
        self.source = source

    @classmethod
    def of(cls, scores: Scores, taxa: int) -> StoredScores:
        blocks = np.empty((block_count(taxa), len(scores), LANES))
        for index, block in enumerate(each_block(scores, taxa)):
            blocks[index] = block
        return cls(blocks, scores)

    def __len__(self) -> int:
        return self.blocks.shape[1]

    def block(self, index: int, reads: np.ndarray | None = None) -> np.ndarray:
        return self.blocks[index] if reads is None else self.blocks[index, reads]

    def exact(self, reads: np.ndarray, taxa: np.ndarray) -> np.ndarray:
        if self.source is not None:
            return self.source.exact(reads, taxa)
        return self.blocks[taxa // LANES, reads, taxa % LANES]


def each_block(scores: Scores, taxa: int) -> Iterator[np.ndarray]:
    return (scores.block(index) for index in range(block_count(taxa)))
