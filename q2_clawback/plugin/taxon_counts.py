"""The classifying steps of the pipelines: from a table of variants to a table of taxa."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import biom
import numpy as np
import pandas as pd
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import Choices, Int, Range, Str
from scipy import sparse

from ..classifier.assessment import LONGEST_READ, UNIFORM
from ..classifier.methods import NAIVE_BAYES, fit
from ..counts import Counts
from ..machine import thread_count
from ..progress import Progress
from ..sequences.reference import Reference
from ..weights.from_counts import labels_of
from ..weights.from_samples import divided, shared_counts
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
from .views import as_counts, as_pipeline, as_reference, as_representatives, as_weights, fasta_of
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
    "assignment": Argument(
        Str % Choices("shared", "forced"),
        "'shared' divides a read among the taxa that it could be, and counts a novel one for its "
        "clade. 'forced' gives it to the best taxon of naive Bayes, as the paper does.",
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
    prior_weight: BIOMV210Format = None,
    assignment: str = "shared",
) -> biom.Table:
    """Count each sample's reads by taxon.

    A step of the pipelines, which you need only to look inside them. Reads unlike the whole
    reference are counted as 'Unmatched reads'. These counts suit weights, but are not results to
    publish: for those, use classify.
    """
    sources = [classifier, taxonomy_classification, prior_weight]
    if sum(source is not None for source in sources) > 1:
        raise ValueError("Give at most one of a classifier, a classification and prior weights.")
    reference = as_reference(reference_sequences, reference_taxonomy)
    prior = (
        UNIFORM
        if prior_weight is None
        else as_weights(prior_weight).fitted_to(reference.taxa).prior()
    )
    is_forced = assignment == "forced" or taxonomy_classification is not None
    inputs = samples, representative_sequences, reference, n_jobs, partition, num_partitions
    with assessed_variants(*inputs, is_forced) as (counts, assessed, progress):
        alike = assessed.on_target
        if classifier is not None:
            from ..classifier.stock.pipelines import best_taxa

            with as_pipeline(classifier) as pipeline:
                best, names = best_taxa(
                    pipeline, assessed.reads.take(alike), thread_count(n_jobs), progress, is_forced
                )
            return divided(
                counts, sparse.identity(len(alike), format="csc")[:, alike] @ best, names
            ).to_biom()
        if not is_forced:
            return shared_counts(counts, assessed, prior).to_biom()
        labels = np.full(len(alike), UNMATCHED, object)
        if taxonomy_classification is None:
            labels[alike] = assessed.calls([prior], None)[0].labels()[alike]
        else:
            labels[alike] = labels_of(counts.features[alike], taxonomy_classification)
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
    inputs = samples, representative_sequences, reference, n_jobs
    with assessed_variants(*inputs, as_the_paper=True) as (counts, found, _):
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
    as_the_paper: bool = False,
) -> Iterator[tuple[Counts, Any, Progress]]:
    """The counts of the features that have reads, and their assessment."""
    counts = partition_of(as_counts(samples), partition, partitions)
    variants = variant_sequences(counts, as_representatives(representatives))
    variants.check_lengths(LONGEST_READ, "reads")
    with terminal_progress() as progress:
        model = fit(reference, NAIVE_BAYES if as_the_paper else "auto", progress, screens=True)
        yield counts, model.assess(variants, "auto", thread_count(n_jobs), progress), progress
