"""A small made-up world for the usage examples: a reference, samples and weights."""

from typing import Any

import biom
import numpy as np
import pandas as pd
import qiime2

from ..sequences.packed import Sequences
from .views import fasta_of

HABITATS = ("gut", "soil")
SAMPLES_PER_HABITAT = 10
SEQUENCES_PER_TAXON = 6
READ_LENGTH = 100
TAXA = [
    f"k__Bacteria; p__{phylum}; c__{phylum}ia; o__{phylum}ales; f__{phylum}aceae; "
    f"g__{genus}; s__{species}"
    for phylum, genus in [("Prim", "Primus"), ("Prim", "Secundus"), ("Alter", "Tertius")]
    for species in ("alpha", "beta")
]
SHARES = {"gut": [0.6, 0.02, 0.3, 0.02, 0.05, 0.01], "soil": [0.02, 0.3, 0.02, 0.1, 0.06, 0.5]}


def _mutated(bases: np.ndarray, changes: int, rng: np.random.Generator) -> np.ndarray:
    copy = bases.copy()
    copy[rng.choice(len(bases), changes, replace=False)] += rng.integers(1, 4, changes)
    return copy % 4


def reference_records() -> list[tuple[str, str, str]]:
    """The id, sequence and taxon of each reference sequence."""
    rng = np.random.default_rng(0)
    ancestor = rng.integers(0, 4, 150)
    genera = [_mutated(ancestor, 20, rng) for _ in TAXA[::2]]
    records: list[tuple[str, str, str]] = []
    for index, taxon in enumerate(TAXA):
        species = _mutated(genera[index // 2], 2, rng)
        for _ in range(SEQUENCES_PER_TAXON):
            sequence = "".join("ACGT"[base] for base in _mutated(species, 3, rng))
            records.append((f"r{len(records) + 1}", sequence, taxon))
    return records


def reference_taxa() -> pd.Series:
    return pd.Series({name: taxon for name, _, taxon in reference_records()})


def variant_taxa() -> pd.Series:
    """The true taxon of each sequence variant, indexed by its sequence."""
    return pd.Series({sequence[:READ_LENGTH]: taxon for _, sequence, taxon in reference_records()})


def sample_habitats() -> pd.Series:
    habitats = {
        f"{study}.{habitat}{number}": habitat
        for study, habitat in enumerate(HABITATS, start=1)
        for number in range(SAMPLES_PER_HABITAT)
    }
    return pd.Series(habitats, name="habitat").rename_axis("sample-id")


def sample_table() -> biom.Table:
    rng = np.random.default_rng(0)
    taxa, habitats = variant_taxa(), sample_habitats()
    means = [[400 * SHARES[habitat][TAXA.index(taxon)] for habitat in habitats] for taxon in taxa]
    return biom.Table(rng.poisson(means), taxa.index, habitats.index)


def sequences_artifact(records: Any) -> qiime2.Artifact:
    fasta = fasta_of(Sequences.from_records(records))
    return qiime2.Artifact.import_data("FeatureData[Sequence]", fasta)


def taxonomy_artifact(taxa: pd.Series) -> qiime2.Artifact:
    frame = taxa.rename("Taxon").rename_axis("Feature ID").to_frame()
    return qiime2.Artifact.import_data("FeatureData[Taxonomy]", frame)
