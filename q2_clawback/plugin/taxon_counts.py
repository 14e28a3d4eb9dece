"""The classifying steps of the pipelines: from a table of variants to a table of taxa."""

from functools import partial
from typing import Any, Optional

import biom
import numpy as np
import pandas as pd
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import Choices, Int, Range, Str
from scipy import sparse

from ..classifier.assessment import LONGEST_READ, UNIFORM, Prior
from ..classifier.methods import NAIVE_BAYES, fit
from ..counts import Counts
from ..machine import thread_count
from ..sequences.packed import Sequences
from ..sequences.reference import Reference
from ..weights.assessing import Counter, counted_in_runs
from ..weights.from_counts import labels_of
from ..weights.from_samples import divided, shared_counts
from ..weights.tally import MAX_UNMATCHED, UNMATCHED, check_matched, partition_of, tally
from ..weights.variants import variant_sequences
from .registration import action
from .releases import ClassifierFormat, TaxonomicClassifier
from .terminal import terminal_progress
from .views import (
    as_counts,
    as_pipeline,
    as_reference,
    as_representatives,
    as_weights,
    fasta_of,
    fitted,
)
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
TAXON_COUNTS = Argument(Table, "Reads by taxon and sample.")


@action(ARGUMENTS, taxon_counts=TAXON_COUNTS)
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
    prior = prior_of(prior_weight, reference.taxa)
    is_forced = assignment == "forced" or taxonomy_classification is not None
    variants = variants_of(samples, representative_sequences, partition, num_partitions)
    run = partial(counted, *variants, reference, n_jobs, as_the_paper=is_forced)
    if classifier is not None:
        with as_pipeline(classifier) as pipeline:
            return run(partial(_by_classifier, pipeline, is_forced, n_jobs)).to_biom()
    if is_forced:
        return run(partial(_forced, prior, taxonomy_classification)).to_biom()
    return run(partial(shared_counts, prior=prior)).to_biom()


@action(ARGUMENTS, taxon_counts=TAXON_COUNTS)
def _count_taxa(
    samples: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    representative_sequences: DNAFASTAFormat = None,
    prior_weight: BIOMV210Format = None,
    classifier: ClassifierFormat = None,
    partition: int = 1,
    num_partitions: int = 1,
    n_jobs: int = 1,
    assignment: str = "shared",
) -> biom.Table:
    """Count each sample's reads by taxon, as a step that can be resumed.

    QIIME 2 finds an earlier result only if a step's inputs all come before its parameters.
    """
    return count_taxa(**locals())


def _by_classifier(
    pipeline: Any, is_forced: bool, n_jobs: Any, counts: Counts, assessed: Any
) -> Counts:
    from ..classifier.stock.pipelines import best_taxa

    alike, threads = assessed.on_target, thread_count(n_jobs)
    with terminal_progress() as progress:
        best, names = best_taxa(pipeline, assessed.reads.take(alike), threads, progress, is_forced)
    return divided(counts, sparse.identity(len(alike), format="csc")[:, alike] @ best, names)


def _forced(prior: Prior, names: Optional[pd.Series], counts: Counts, assessed: Any) -> Counts:
    alike = assessed.on_target
    labels = np.full(len(alike), UNMATCHED, object)
    if names is None:
        labels[alike] = assessed.calls([prior], None)[0].labels()[alike]
    else:
        labels[alike] = labels_of(counts.features[alike], names)
    return tally(counts, labels)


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
    counts, variants = variants_of(samples, representative_sequences)
    with terminal_progress() as progress:
        model = fit(reference, NAIVE_BAYES, progress, screens=True)
        found = model.assess(variants, "auto", thread_count(n_jobs), progress)
    check_matched(counts, found.on_target, max_unmatched)
    return fasta_of(found.reads.take(found.on_target))


def prior_of(weights: Any, taxa: Any) -> Prior:
    return UNIFORM if weights is None else fitted(as_weights(weights), taxa).prior()


def variants_of(
    samples: Any, representatives: Any, partition: int = 1, partitions: int = 1
) -> tuple[Counts, Sequences]:
    """The counts and the sequences of the features that have reads."""
    counts = partition_of(as_counts(samples), partition, partitions)
    variants = variant_sequences(counts, as_representatives(representatives))
    variants.check_lengths(LONGEST_READ, "reads")
    return counts, variants


def counted(
    counts: Counts,
    variants: Sequences,
    reference: Reference,
    n_jobs: Any,
    count: Counter,
    as_the_paper: bool = False,
) -> Counts:
    """What `count` makes of the variants' assessment."""
    with terminal_progress() as progress:
        model = fit(reference, NAIVE_BAYES if as_the_paper else "auto", progress, screens=True)
        return counted_in_runs(counts, variants, model, count, thread_count(n_jobs), progress)
