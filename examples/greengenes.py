"""Greengenes 13_8 at 97% (McDonald et al. 2012), from the qiime-default-reference package."""

import re

import pandas as pd
import qiime_default_reference

from q2_clawback.sequences.packed import Sequences

# Between the primers 515F and 806R.
V4 = re.compile("GTG[CT]CAGC[AC]GCCGCGGTAA(.{240,270})ATTAGA[AT]ACCC[CGT][ACGT]GTAGTCC")


def full_length() -> pd.DataFrame:
    """The columns `sequence` and `taxon`, indexed by id."""
    sequences = Sequences.read_fasta(qiime_default_reference.get_reference_sequences())
    table = pd.read_csv(
        qiime_default_reference.get_reference_taxonomy(), sep="\t", names=["id", "taxon"], dtype=str
    ).set_index("id")
    return table.assign(sequence=pd.Series(dict(sequences.records())))


def v4_region(reference: pd.DataFrame) -> pd.DataFrame:
    """The V4 region of the sequences that match both primers exactly."""
    return reference.assign(sequence=reference.sequence.str.extract(V4, expand=False)).dropna()
