"""Log-likelihoods, a block of taxa at a time."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from .lanes import LANES

# Stands for log(0), which vectorised arithmetic may assume never occurs.
IMPOSSIBLE = -1e30


def in_blocks(values: np.ndarray, filler: float) -> np.ndarray:
    """One value per taxon, as one row per block."""
    spare = -len(values) % LANES
    return np.pad(values, (0, spare), constant_values=filler).reshape(-1, LANES)


class Scores(Protocol):
    """The log-likelihoods of one batch of reads. Taxa are in the taxonomy's sorted `order`."""

    def __len__(self) -> int: ...

    def block(self, index: int, reads: np.ndarray | None = None) -> np.ndarray:
        """Reads (all by default) by the LANES taxa of a block. Valid until the next call."""

    def exact(self, reads: np.ndarray, taxa: np.ndarray) -> np.ndarray:
        """The log-likelihood of each pair, to the last bit, for deciding close calls."""


class StoredScores:
    """Scores held in memory, so that many priors can be applied to them."""

    def __init__(self, source: Scores, taxa: int) -> None:
        self.exact = source.exact
        self.blocks = np.empty((-(-taxa // LANES), len(source), LANES))
        for index in range(len(self.blocks)):
            self.blocks[index] = source.block(index)

    def __len__(self) -> int:
        return self.blocks.shape[1]

    def block(self, index: int, reads: np.ndarray | None = None) -> np.ndarray:
        return self.blocks[index] if reads is None else self.blocks[index, reads]
