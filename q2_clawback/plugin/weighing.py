"""Actions that turn classified samples into class weights."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
import skbio
from q2_types.feature_data import DNAFASTAFormat, DNAIterator, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format

from ..sequences.packed import Sequences
from ..weights import average
from ..weights.class_weights import ClassWeights
from ..weights.from_counts import (
    UNOBSERVED_WEIGHT,
    check_unobserved_weight,
    weights_from_classification,
)
from ..weights.from_samples import weights_from_taxon_counts
from ..weights.tally import MAX_UNMATCHED, merged_and_checked
from ..weights.variants import variant_sequences
from .registration import action, plugin
from .views import (
    ClawbackWeights,
    as_counts,
    as_reference,
    as_representatives,
    as_weights,
    biom_file,
    fasta_of,
    weights_table,
)
from .vocabulary import CLASS_WEIGHT, Argument

ARGUMENTS = {
    "taxonomy_classification": Argument(
        FeatureData[Taxonomy],
        "The taxon of each feature in the samples, classified against this reference with "
        "confidence set to 'disable'. Unassigned features are left out.",
    ),
}


class ClawbackVariants(DNAIterator):
    """A DNAIterator to Python callers, which QIIME 2 saves without scikit-bio's slow writer."""

    def __init__(self, sequences: Sequences) -> None:
        self.sequences = sequences

    def __iter__(self) -> Iterator[skbio.DNA]:
        return (skbio.DNA(dna, metadata={"id": name}) for name, dna in self.sequences.records())


@plugin.register_transformer
def _save_weights(table: ClawbackWeights) -> BIOMV210Format:
    return biom_file(table)


@plugin.register_transformer
def _save_variants(variants: ClawbackVariants) -> DNAFASTAFormat:
    return fasta_of(variants.sequences)


@action(sequences=Argument(FeatureData[Sequence], "One sequence per feature."))
def sequence_variants_from_samples(
    samples: BIOMV210Format, representative_sequences: DNAFASTAFormat = None
) -> ClawbackVariants:
    """Extract the sequence variants of a table, to classify them.

    Tables from Qiita's Deblur contexts have the sequences themselves as feature ids. Each
    becomes a sequence whose id is that feature id.
    """
    table = as_counts(samples)
    if not len(table.features):
        raise ValueError("The table has no features. Check the filters that made it.")
    return ClawbackVariants(variant_sequences(table, as_representatives(representative_sequences)))


@action(ARGUMENTS, class_weight=CLASS_WEIGHT)
def generate_class_weights(
    reference_taxonomy: pd.Series,
    reference_sequences: DNAFASTAFormat,
    samples: BIOMV210Format,
    taxonomy_classification: pd.DataFrame,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    normalise: bool = False,
    allow_weight_outside_reference: bool = False,
) -> ClawbackWeights:
    """Make class weights from samples that you have already classified.

    A taxon's weight is its share of the reads, plus a small offset that every taxon of the
    reference gets. This is the paper's formula, which gives each read to one species even if
    several share it. assemble-weights-from-samples shares it, and so adds no false names.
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


@action(class_weight=CLASS_WEIGHT)
def _weigh_taxa(
    taxon_counts: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    prior_weight: BIOMV210Format = None,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    normalise: bool = False,
    allow_weight_outside_reference: bool = False,
    max_unmatched: float = MAX_UNMATCHED,
) -> ClawbackWeights:
    """Make class weights from the count-taxa tables of every partition."""
    counts = merged_and_checked([*map(as_counts, taxon_counts)], max_unmatched)
    taxa = as_reference(reference_sequences, reference_taxonomy).taxa
    choices = unobserved_weight, normalise, allow_weight_outside_reference
    return weights_table(weights_of_counts(counts, taxa, prior_weight, *choices))


def weights_of_counts(counts: Any, taxa: Any, prior_weight: Any, *choices: Any) -> ClassWeights:
    """`choices` go to `weights_from_taxon_counts`."""
    weights = weights_from_taxon_counts(counts, taxa, *choices)
    if prior_weight is not None:
        # The prior has divided the tied reads, so these weights know of ties what it does.
        prior = as_weights(prior_weight).fitted_to(taxa, "Prior weights")
        weights = replace(prior, values=weights.values).noting(*weights.accounts)
    return weights


@action(class_weight=CLASS_WEIGHT)
def average_weights(class_weights: BIOMV210Format) -> ClawbackWeights:
    """Average several sets of class weights.

    Takes the mean weight of each taxon, matching taxa by label and giving each set the same
    say. Use the average of many habitats when you have no weights for your own: it is usually
    better than uniform weights. Every set must be for the same reference.
    """
    return weights_table(average.average_weights([as_weights(view) for view in class_weights]))
