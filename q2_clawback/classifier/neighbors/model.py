"""The classifier that aligns each read with its nearest reference sequences."""

from __future__ import annotations

import numpy as np

from ...progress import Progress, silent
from ...sequences.packed import Sequences
from ...sequences.reference import Reference
from ...sequences.strands import reverse_complemented
from ..batches import map_batches
from .assessment import AlignedReads
from .library import Library
from .likelihood import Candidates, Likelihood
from .matching import Matcher
from .presence import Presence

BATCH_SIZE = 2048
# Above any marker gene, operon or mitochondrial genome.
LONGEST_REFERENCE = 100_000


class Neighbors:
    def __init__(self, reference: Reference, progress: Progress = silent) -> None:
        reference.sequences.check_lengths(LONGEST_REFERENCE, "reference sequences")
        step = "Learning the reference"
        progress(step, 0, 3)
        self.taxa, self.library = reference.taxa, Library(reference)
        progress(step, 1, 3)
        self.matcher, self.likelihood = Matcher(self.library), Likelihood(self.library)
        progress(step, 2, 3)
        self.presence = Presence(self.library, self.matcher, self.likelihood)
        del self.library.sequences  # The matcher has them, in half the memory.

    def assess(
        self,
        reads: Sequences,
        orientation: str = "auto",
        threads: int = 1,
        progress: Progress = silent,
    ) -> AlignedReads:
        def assess_batch(batch: np.ndarray) -> tuple[np.ndarray, Candidates]:
            flips = self.matcher.are_reversed(reads.take(batch), orientation)
            turned = reverse_complemented(reads.take(batch), flips)
            matches = self.matcher.match(turned)
            covered = matches.reads.starts - turned.starts, matches.reads.stops - turned.starts
            facts = np.array(
                [flips, *covered, matches.lengths, matches.least, matches.nearest()], np.int32
            )
            return facts, self.likelihood.candidates(matches)

        everything = np.arange(len(reads))
        size = BATCH_SIZE * threads
        batches = list(map_batches(assess_batch, reads, everything, size, threads, progress))
        return AlignedReads(self, reads, batches, threads)
