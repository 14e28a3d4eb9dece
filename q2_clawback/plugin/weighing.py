"""Actions that turn classified samples into class weights."""

from collections.abc import Iterator
from typing import Any

import biom
import pandas as pd
import skbio
from q2_types.feature_data import DNAFASTAFormat, DNAIterator, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format

from ..sequences.packed import Sequences
from ..weights.from_counts import (
    UNOBSERVED_WEIGHT,
    check_unobserved_weight,
    weights_from_classification,
)
from ..weights.tally import MAX_UNMATCHED
from ..weights.variants import variant_sequences
from . import example_data
from .registration import Argument, register_action
from .taxon_counts import as_taxon_counts, use_taxon_counts
from .views import as_counts, as_reference, as_representatives, fasta_of, weights_table
from .vocabulary import CLASS_WEIGHT, SHARED

ARGUMENTS = {
    **SHARED,
    "taxonomy_classification": Argument(
        FeatureData[Taxonomy],
        "The taxon of each feature in the samples, classified against this reference with "
        "confidence set to 'disable'.",
    ),
}


class ClawbackVariants(DNAIterator):
    """A DNAIterator to Python callers, which QIIME 2 saves without scikit-bio's slow writer."""

    def __init__(self, sequences: Sequences) -> None:
        self.sequences = sequences

    def __iter__(self) -> Iterator[skbio.DNA]:
        return (skbio.DNA(dna, metadata={"id": name}) for name, dna in self.sequences.records())


def _save_variants(variants: ClawbackVariants) -> DNAFASTAFormat:
    return fasta_of(variants.sequences)


def sequence_variants_from_samples(
    samples: BIOMV210Format, representative_sequences: DNAFASTAFormat = None
) -> ClawbackVariants:
    """Extract the sequence variants of a table, to classify them.

    Tables from Qiita's Deblur contexts have the sequences themselves as feature ids. Each
    becomes a sequence whose id is that feature id.
    """
    features = as_counts(samples).features
    if not len(features):
        raise ValueError("The table has no features. Check the filters that made it.")
    return ClawbackVariants(
        variant_sequences(features, as_representatives(representative_sequences))
    )


def generate_class_weights(
    reference_taxonomy: pd.Series,
    reference_sequences: DNAFASTAFormat,
    samples: BIOMV210Format,
    taxonomy_classification: pd.DataFrame,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    normalise: bool = False,
    allow_weight_outside_reference: bool = False,
) -> biom.Table:
    """Make class weights from samples that you have already classified.

    A taxon's weight is its share of the reads, plus a small offset that every taxon of the
    reference gets. To classify and weigh in one step, use assemble-weights-from-samples.
    """
    check_unobserved_weight(unobserved_weight)
    weights = weights_from_classification(
        as_counts(samples),
        taxonomy_classification["Taxon"],
        as_reference(reference_sequences, reference_taxonomy).taxa,
        unobserved_weight,
        normalise,
        allow_weight_outside_reference,
    )
    return weights_table(weights)


def weigh_taxa(
    taxon_counts: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    normalise: bool = False,
    allow_weight_outside_reference: bool = False,
    max_unmatched: float = MAX_UNMATCHED,
) -> biom.Table:
    """Make class weights from tables of reads by taxon.

    The last step of the pipelines that assemble weights. Use it yourself to combine the
    count-taxa tables of several studies, or to try other settings without classifying again.
    """
    counts = as_taxon_counts(taxon_counts, max_unmatched)
    return generate_class_weights(
        reference_taxonomy,
        reference_sequences,
        counts,
        pd.DataFrame({"Taxon": counts.features}, counts.features),
        unobserved_weight,
        normalise,
        allow_weight_outside_reference,
    )


def extract_variants(use: Any) -> None:
    samples = example_data.use_samples(use)
    example_data.run(use, "sequence_variants_from_samples", {"sequences": "reads"}, samples=samples)


def weigh_classified_samples(use: Any) -> None:
    example_data.run(
        use,
        "generate_class_weights",
        {"class_weight": "weights"},
        **example_data.use_reference(use),
        samples=example_data.use_samples(use),
        taxonomy_classification=use.init_artifact(
            "classification", lambda: example_data.taxonomy_artifact(example_data.variant_taxa())
        ),
    )


def weigh_counted_taxa(use: Any) -> None:
    reference = example_data.use_reference(use)
    counts = [use_taxon_counts(use, reference)]
    example_data.run(
        use, "weigh_taxa", {"class_weight": "weights"}, taxon_counts=counts, **reference
    )


def register(plugin: Any, citations: Any) -> None:
    plugin.register_transformer(_save_variants)
    sequences = {"sequences": Argument(FeatureData[Sequence], "One sequence per feature.")}
    for function, outputs, example in [
        (sequence_variants_from_samples, sequences, extract_variants),
        (generate_class_weights, CLASS_WEIGHT, weigh_classified_samples),
        (weigh_taxa, CLASS_WEIGHT, weigh_counted_taxa),
    ]:
        register_action(plugin.methods, function, ARGUMENTS, outputs, [example])
