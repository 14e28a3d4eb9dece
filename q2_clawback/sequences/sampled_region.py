"""Trims a reference for a table of samples, in which variants count by their reads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .packed import Sequences
from .placement import are_whole_genes
from .region import READS_DRAWN
from .trimming import Trimmed, trim

# One variant, perhaps the host's, should not be all that the region is learnt from.
MOST_COPIES = READS_DRAWN // 20


def trim_to_samples(
    reference: Sequences, variants: Sequences, reads: np.ndarray, **choices: Any
) -> Trimmed | None:
    """Cut to the region of most reads. `choices` go to `trim`.

    None if no region is found in a reference that is short already. It can serve as it is, and
    classifying will show how many reads it does not cover.
    """
    refusals = []
    for guides in _guides(variants, reads):
        try:
            return trim(reference, guides, **choices)
        except ValueError as refusal:
            refusals.append(refusal)
    if are_whole_genes(reference):
        raise refusals[0]
    return None


def _guides(variants: Sequences, reads: np.ndarray) -> Iterator[Sequences]:
    """Reads drawn evenly from all, without and with many copies of one; then each variant once."""
    order = np.lexsort((variants.ids, -reads))
    turns = (np.arange(READS_DRAWN) + 0.5) / READS_DRAWN * reads.sum()
    copies = np.bincount(np.searchsorted(np.cumsum(reads[order]), turns), minlength=len(order))
    yield variants.take(order.repeat(np.minimum(copies, MOST_COPIES)))
    if copies.max() > MOST_COPIES:
        yield variants.take(order.repeat(copies))
    yield variants.take(reads > 0)
