"""The public references, as the trials use them."""

from __future__ import annotations

import re
from functools import cache

import numpy as np
import pandas as pd

from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference

from .pooled import load_reference

# Between 515F and 806R, and between 341F and 805R.
REGIONS = {
    "V4": "GTG[CT]CAGC[AC]GCCGCGGTAA(.{230,280})ATTAGA[AT]ACCC[CGT][ACGT]GTAGTCC",
    "V3-V4": "CCTACGGG[ACGT]GGC[AT]GCAG(.{380,450})GGATTAGATACCC[CGT][ACGT]GTAGTC",
}


@cache
def reference_named(name: str) -> Reference:
    """A folder of data/references, and after a space the region to cut from it."""
    folder, _, region = name.partition(" ")
    whole = load_reference(folder)
    if not region:
        return whole
    found = {name: re.search(REGIONS[region], gene) for name, gene in whole.sequences.records()}
    cut = Sequences.from_records((name, match[1]) for name, match in found.items() if match)
    return Reference.join(cut, pd.Series(labels_of(whole), whole.sequences.ids))


def labels_of(reference: Reference) -> np.ndarray:
    return np.array(reference.taxa.labels, object)[reference.taxon_of]
