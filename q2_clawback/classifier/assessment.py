"""What every method of classification offers: it assesses reads once, and priors come after."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ..progress import Progress, silent
from ..sequences.packed import Sequences
from ..taxonomy import Taxonomy
from .calls import Calls


class Assessment(Protocol):
    """What some reads say of their taxa. A prior has a weight for each of the classifier's."""

    # Turned to the reference's strand. Only those on target are given to any taxon.
    reads: Sequences
    on_target: np.ndarray

    def calls(self, priors: Sequence[np.ndarray | None], confidence: float | None) -> list[Calls]:
        """The names under each prior, or the classifier's own. Without a threshold, whole."""


class Classifier(Protocol):
    taxa: Taxonomy

    def assess(
        self,
        reads: Sequences,
        orientation: str = "auto",
        threads: int = 1,
        progress: Progress = silent,
    ) -> Assessment: ...
