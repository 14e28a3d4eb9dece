"""The classifying steps of the pipelines: from a table of variants to a table of taxa."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import biom
import numpy as np
import pandas as pd
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import Int, Range

from ..counts import Counts
from ..machine import thread_count
from ..sequences.reference import Reference
from ..weights.from_counts import labels_of
from ..weights.tally import (
    MAX_UNMATCHED,
    UNMATCHED,
    check_matched,
    partition_of,
    tally,
)
from ..weights.variants import variant_sequences
from .registration import action
from .releases import ClassifierFormat, TaxonomicClassifier
from .terminal import terminal_progress
from .views import as_counts, as_pipeline, as_reference, as_representatives, fasta_of
from .vocabulary import SHARED, Argument, Table

PARTITION_ARGUMENTS = {
    "partition": Argument(Int % Range(1, None), "Which part of the variants to count, from 1."),
    "num_partitions": Argument(
        SHARED["num_partitions"].type, "How many equal parts the variants are split into."
    ),
}
ARGUMENTS = {
    "classifier": Argument(
        TaxonomicClassifier, "Name the variants with this classifier and not from the reference."
    ),
    "taxonomy_classification": Argument(
        FeatureData[Taxonomy], "Take the names of the variants from here instead of classifying."
    ),
    **PARTITION_ARGUMENTS,
}


@action(ARGUMENTS, taxon_counts=Argument(Table, "Reads by taxon and sample."))
def count_taxa(
    samples: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    representative_sequences: DNAFASTAFormat = None,
    classifier: ClassifierFormat = None,
    taxonomy_classification: pd.Series = None,
    partition: int = 1,
    num_partitions: int = 1,
    n_jobs: int = 1,
) -> biom.Table:
    """Count each sample's reads by taxon, with every name forced to full depth.

    A step of the pipelines, which you need only to look inside them. Reads unlike the whole
    reference are counted as 'Unmatched reads'. Forced names suit weights, but are not results to
    publish: for those, use classify.
    """
    from ..classifier.stock.pipelines import whole_names

    if classifier is not None and taxonomy_classification is not None:
        raise ValueError("Give either a classifier or a classification, not both.")
    reference = as_reference(reference_sequences, reference_taxonomy)
    inputs = samples, representative_sequences, reference, n_jobs
    with assessed_variants(*inputs, partition, num_partitions) as (counts, assessed):
        alike, labels = assessed.on_target, np.full(len(counts.features), UNMATCHED, object)
        if taxonomy_classification is not None:
            labels[alike] = labels_of(counts.features[alike], taxonomy_classification)
        elif classifier is not None:
            with as_pipeline(classifier) as pipeline:
                variants = assessed.reads.take(alike)
                labels[alike] = whole_names(pipeline, variants, assessed.threads, assessed.progress)
        else:
            labels[alike] = assessed.calls([None], None)[0].labels()[alike]
    return tally(counts, labels).to_biom()


@action(sequences=Argument(FeatureData[Sequence], "The variants that were kept."))
def _screen_variants(
    samples: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    representative_sequences: DNAFASTAFormat = None,
    max_unmatched: float = MAX_UNMATCHED,
    n_jobs: int = 1,
) -> DNAFASTAFormat:
    """Extract the variants that resemble the reference, each turned to its strand."""
    reference = as_reference(reference_sequences, reference_taxonomy)
    with assessed_variants(samples, representative_sequences, reference, n_jobs) as (counts, found):
        check_matched(counts, found.on_target, max_unmatched)
        return fasta_of(found.reads.take(found.on_target))


@contextmanager
def assessed_variants(
    samples: Any,
    representatives: Any,
    reference: Reference,
    n_jobs: Any,
    partition: int = 1,
    partitions: int = 1,
) -> Iterator[tuple[Counts, Any]]:
    """The counts of the features that have reads, and their screened assessment."""
    from ..classifier.naive_bayes.model import NaiveBayes

    counts = partition_of(as_counts(samples), partition, partitions)
    variants = variant_sequences(counts.features, as_representatives(representatives))
    with terminal_progress() as progress:
        model = NaiveBayes.fit(reference, progress)
        yield counts, model.assess(variants, "auto", thread_count(n_jobs), progress, screen=True)
