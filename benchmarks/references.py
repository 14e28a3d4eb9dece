"""The public references, as the trials use them."""

from __future__ import annotations

from functools import cache

import numpy as np
import pandas as pd

from q2_clawback.sequences.reference import Reference
from q2_clawback.sequences.trimming import trim

from .pooled import load_reference

# 515F and 806R; 341F and 805R.
PRIMERS = {
    "V4": ("GTGYCAGCMGCCGCGGTAA", "GGACTACNVGGGTWTCTAAT"),
    "V3-V4": ("CCTACGGGNGGCWGCAG", "GACTACHVGGGTATCTAATCC"),
}


@cache
def reference_named(name: str) -> Reference:
    """A folder of data/references, and after a space the region to cut from it."""
    folder, _, region = name.partition(" ")
    whole = load_reference(folder)
    if not region:
        return whole
    cut = trim(whole.sequences, None, *PRIMERS[region]).sequences
    return Reference.join(cut, pd.Series(labels_of(whole), whole.sequences.ids))


def labels_of(reference: Reference) -> np.ndarray:
    return np.array(reference.taxa.labels, object)[reference.taxon_of]
