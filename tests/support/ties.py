"""Five species, of which three share the read `tied`. It has 90% of the reads, `exact` has 8%, and
`novel`, which is 92% identical to its nearest, has 2%."""

from functools import cache

import pandas as pd
from qiime2 import Artifact

from q2_clawback.plugin.example_data import taxonomy_artifact

from .oracles import CASES, read_case, table_artifact

TAXONOMY = read_case("ties-taxonomy.tsv").Taxon
TAXA = list(TAXONOMY)
COUNTS = read_case("ties-samples.tsv")


@cache
def ties_fasta(name):
    return Artifact.import_data("FeatureData[Sequence]", str(CASES / f"ties-{name}.fasta"))


def ties_reference(taxonomy=TAXONOMY):
    return {
        "reference_sequences": ties_fasta("reference"),
        "reference_taxonomy": taxonomy_artifact(taxonomy),
    }


def ties_samples(counts=COUNTS):
    return {"samples": table_artifact(counts), "representative_sequences": ties_fasta("reads")}


def ties_reads():
    return ties_fasta("reads").view(pd.Series).map(str)
