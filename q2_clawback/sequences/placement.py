"""Where a region lies in each sequence of a reference, and on which strand."""

from __future__ import annotations

from typing import Callable, NamedTuple

import numpy as np
import pandas as pd

from .landmarks import End
from .packed import Sequences
from .strands import reverse_complemented

# A reference of shorter sequences may have been trimmed already, and so have lost its primers.
SHORTEST_WHOLE_GENE = 900
# With both ends found and this much evidence, the other strand is not tried.
CONCLUSIVE = 50
# Ends this close are the same end.
SLACK = 5


class Placement(NamedTuple):
    """Positions count along the strand that holds the region."""

    starts: np.ndarray
    stops: np.ndarray
    flipped: np.ndarray
    # Zero where the region was not found.
    evidence: np.ndarray
    # Whether the sequence holds both ends of the region.
    whole: np.ndarray
    # The region's length with what the sequence lacks of it, or 0 if an end was not found.
    spans: np.ndarray
    # How far the region is known to run past the sequence's ends.
    lacking: np.ndarray

    @classmethod
    def between(cls, sequences: Sequences, first: End, last: End) -> Placement:
        """The sequence's own end stands in for one that is unknown, or too uncertain to cut at."""
        lengths = sequences.lengths
        has_start = first.found & (first.position >= first.distance)
        has_stop = last.found & (lengths - last.position >= last.distance)
        starts = np.where(has_start, first.position, 0).clip(0, lengths)
        stops = np.where(has_stop, last.position, lengths).clip(0, lengths)
        placed = starts < stops
        return cls(
            starts,
            stops,
            np.zeros(len(sequences), bool),
            (first.hits + last.hits) * placed,
            has_start & has_stop & placed,
            (last.position - first.position).clip(0) * (first.found & last.found & placed),
            (-first.position).clip(0) + (last.position - lengths).clip(0),
        )


# Places a region on the forward strand of each sequence.
Placer = Callable[[Sequences], Placement]


def on_either_strand(place: Placer, sequences: Sequences) -> Placement:
    forward = place(sequences)
    again = np.flatnonzero((forward.spans == 0) | (forward.evidence < CONCLUSIVE))
    reverse = place(reverse_complemented(sequences.take(again)))
    reverse.flipped[:] = True
    better = reverse.evidence > forward.evidence[again]
    for field, other in zip(forward, reverse):
        field[again[better]] = other[better]
    return forward


def drawn(sequences: Sequences, count: int) -> Sequences:
    """A sample that depends on the ids alone, and so is the same in every run and any order."""
    lots = pd.util.hash_array(sequences.ids.astype(object), categorize=False)
    return sequences.take(np.argsort(lots, kind="stable")[:count])


def are_whole_genes(sequences: Sequences) -> bool:
    return bool(np.median(sequences.lengths) >= SHORTEST_WHOLE_GENE)
