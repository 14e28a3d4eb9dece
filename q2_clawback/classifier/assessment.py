"""What every method of classification offers: it assesses reads once, and priors come after."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from ..progress import Progress, silent
from ..sequences.packed import Sequences
from ..taxonomy import Taxonomy
from .calls import Calls

# Above whole ribosomal operons. A record of megabases would hold a thread, and Ctrl-C, for minutes.
LONGEST_READ = 20_000


class Prior(NamedTuple):
    """A weight for each of the classifier's taxa; without any, its own. Unless they decide ties,
    the weights of the taxa that a read cannot tell apart are pooled and shared evenly."""

    weights: np.ndarray | None = None
    decides_ties: bool = True


UNIFORM = Prior()


class Assessment(Protocol):
    """What some reads say of their taxa. Only those on target are given to any."""

    taxa: Taxonomy
    on_target: np.ndarray
    has_own_prior: bool

    @property
    def reads(self) -> Sequences:
        """On the reference's strand and, if the method aligns, cut to what the reference covers."""

    def calls(self, priors: Sequence[Prior], confidence: float | None) -> list[Calls]:
        """The names under each prior. Without a threshold they are whole."""

    def ties(self) -> sparse.csr_matrix:
        """Reads by taxa: marks the best taxa, which the read cannot tell apart."""

    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        """The identity and the id of each read's nearest reference sequence; else NaN and ''."""


class Classifier(Protocol):
    taxa: Taxonomy

    def assess(
        self,
        reads: Sequences,
        orientation: str = "auto",
        threads: int = 1,
        progress: Progress = silent,
    ) -> Assessment: ...
