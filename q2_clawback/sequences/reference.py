"""Reference sequences joined to their taxa."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..messages import few
from ..taxonomy import Taxonomy
from .packed import Sequences


def check_has_sequences(reference: Sequences) -> None:
    if not len(reference):
        raise ValueError("The reference has no sequences. Import it again from its FASTA file.")


@dataclass(frozen=True)
class Reference:
    """Sequence i belongs to `taxa[taxon_of[i]]`. Taxa stand in order of first appearance."""

    sequences: Sequences
    taxa: Taxonomy
    taxon_of: np.ndarray
    # The ids of the sequences that were left out for lack of a taxon.
    skipped: tuple[str, ...] = ()

    @classmethod
    def join(cls, sequences: Sequences, taxonomy: pd.Series) -> Reference:
        """Keep the sequences that have a taxon, as the stock fitter does."""
        check_has_sequences(sequences)
        labels = taxonomy.reindex(sequences.ids).to_numpy(object)
        taxon_of, taxa = pd.factorize(np.where(labels == "", None, labels))
        labelled = taxon_of >= 0
        skipped = tuple(sequences.ids[~labelled])
        if len(skipped) > labelled.sum():
            if 2 * (blank := pd.Index(skipped).isin(taxonomy.index).sum()) > len(skipped):
                raise ValueError(
                    f"The Taxon column is empty for {blank:,} of the {len(sequences):,} reference "
                    f"sequences, such as {few(skipped)}. Put each label in the second column of "
                    "the taxonomy, or filter those sequences out."
                )
            raise ValueError(
                f"{len(skipped):,} of the {len(sequences):,} reference sequences have no taxon. "
                f"Their ids look like {few(skipped)}, and the taxonomy's like "
                f"{few(taxonomy.index)}. Use sequences and a taxonomy from the same release of one "
                "database; a FASTA id ends at its first space. To use a part of a reference, "
                "filter its sequences too."
            )
        return cls(sequences.take(labelled), Taxonomy(taxa), taxon_of[labelled], skipped)

    def take(self, which: np.ndarray) -> Reference:
        """Some of the sequences, with only the taxa that they belong to."""
        taxon_of, kept = pd.factorize(self.taxon_of[which])
        return Reference(
            self.sequences.take(which), Taxonomy(self.taxa[taxon] for taxon in kept), taxon_of
        )
