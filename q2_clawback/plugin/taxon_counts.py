"""The classifying steps of the pipelines: from a table of variants to a table of taxa."""

from typing import Any, Optional

import biom
import numpy as np
import pandas as pd
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format, FeatureTable, Frequency
from qiime2.plugin import Int, Range

from ..counts import Counts
from ..machine import thread_count
from ..progress import Progress
from ..sequences.packed import Sequences
from ..weights.from_counts import check_has_reads, labels_of
from ..weights.tally import (
    MAX_UNMATCHED,
    UNMATCHED,
    check_matched,
    matched_only,
    merge_tables,
    partition_of,
    tally,
)
from ..weights.variants import variant_sequences
from . import example_data
from .registration import Argument, register_action
from .releases import ClassifierFormat, TaxonomicClassifier, finished, runs_in_parallel
from .terminal import terminal_progress
from .views import as_counts, as_pipeline, as_reference, as_representatives, fasta_of
from .vocabulary import SHARED

PARALLEL_PARTITIONS = 4

PARTITION_ARGUMENTS = {
    "partition": Argument(Int % Range(1, None), "Which part of the variants to count, from 1."),
    "num_partitions": Argument(
        SHARED["num_partitions"].type, "How many equal parts the variants are split into."
    ),
}
ARGUMENTS = {
    **SHARED,
    "classifier": Argument(
        TaxonomicClassifier, "Name the variants with this classifier and not from the reference."
    ),
    "taxonomy_classification": Argument(
        FeatureData[Taxonomy], "Take the names of the variants from here instead of classifying."
    ),
    **PARTITION_ARGUMENTS,
}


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
    from ..classifier import engine, screening
    from ..classifier.naive_bayes.model import NaiveBayes

    if classifier is not None and taxonomy_classification is not None:
        raise ValueError("Give either a classifier or a classification, not both.")
    counts, variants = read_variants(samples, representative_sequences, partition, num_partitions)
    threads = thread_count(n_jobs)
    labels = np.full(len(variants), UNMATCHED, object)
    with terminal_progress() as progress:
        model = NaiveBayes.fit(as_reference(reference_sequences, reference_taxonomy), progress)
        alike, variants = screening.screen(model, variants, threads, progress)
        if taxonomy_classification is not None:
            labels[alike] = labels_of(variants.ids, taxonomy_classification)
        elif classifier is not None:
            del model
            labels[alike] = _names_from(classifier, variants, threads, progress)
        else:
            labels[alike] = engine.whole_names(model, variants, threads, progress)
    return tally(counts, labels).to_biom()


def _names_from(classifier: Any, variants: Sequences, threads: int, progress: Progress) -> Any:
    from ..classifier import engine
    from ..classifier.stock import pipelines as stock

    with as_pipeline(classifier) as pipeline:
        if stock.unsupported_part(pipeline):
            return stock.predict(pipeline, variants)
        model = stock.import_pipeline(pipeline, progress)
    return engine.whole_names(model, variants, threads, progress)


def screen_variants(
    samples: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    representative_sequences: DNAFASTAFormat = None,
    max_unmatched: float = MAX_UNMATCHED,
    n_jobs: int = 1,
) -> DNAFASTAFormat:
    """Extract the variants that resemble the reference, each turned to its strand.

    The step that prepares reads for classify-sklearn in the pipelines. Use it yourself to see
    which variants they leave out.
    """
    from ..classifier import screening
    from ..classifier.naive_bayes.model import NaiveBayes

    counts, variants = read_variants(samples, representative_sequences)
    with terminal_progress() as progress:
        model = NaiveBayes.fit(as_reference(reference_sequences, reference_taxonomy), progress)
        alike, variants = screening.screen(model, variants, thread_count(n_jobs), progress)
    check_matched(counts, alike, max_unmatched)
    return fasta_of(variants)


def read_variants(
    samples: Any, representative_sequences: Any, partition: int = 1, partitions: int = 1
) -> tuple[Counts, Sequences]:
    """The counts and the sequences of the features that have reads."""
    counts = as_counts(samples)
    check_has_reads(counts)
    counts = partition_of(counts, partition, partitions)
    return counts, variant_sequences(counts.features, as_representatives(representative_sequences))


def count_taxa_in_parts(
    ctx: Any,
    samples: Any,
    reference_sequences: Any,
    reference_taxonomy: Any,
    representative_sequences: Any,
    n_jobs: Any,
    num_partitions: Optional[int] = None,
    classifier: Any = None,
) -> list[Any]:
    inputs = samples, reference_sequences, reference_taxonomy, representative_sequences, classifier
    return in_parts(ctx, "count_taxa", num_partitions, *inputs, n_jobs=n_jobs)


def in_parts(
    ctx: Any, action: str, num_partitions: Optional[int], *inputs: Any, n_jobs: Any
) -> list[Any]:
    """Run a step on each partition of the variants, side by side under --parallel."""
    partitions = num_partitions or (PARALLEL_PARTITIONS if runs_in_parallel(ctx) else 1)
    step = ctx.get_action("clawback", action)
    started = [
        step(*inputs, partition=partition + 1, num_partitions=partitions, n_jobs=n_jobs)
        for partition in range(partitions)
    ]
    return [finished(table) for (table,) in started]


def as_taxon_counts(views: Any, max_unmatched: float) -> Counts:
    """One table of taxa by samples from those of count-taxa, without the unmatched reads."""
    counts = merge_tables([as_counts(view) for view in views])
    check_has_reads(counts)
    return matched_only(tally(counts, counts.features), max_unmatched)


def use_taxon_counts(use: Any, reference: dict[str, Any]) -> Any:
    samples, outputs = example_data.use_samples(use), {"taxon_counts": "taxon_counts"}
    return example_data.run(use, "count_taxa", outputs, samples=samples, **reference)[0]


def count_reads_by_taxon(use: Any) -> None:
    use_taxon_counts(use, example_data.use_reference(use))


def keep_variants_like_the_reference(use: Any) -> None:
    inputs = {"samples": example_data.use_samples(use), **example_data.use_reference(use)}
    example_data.run(use, "screen_variants", {"sequences": "variants"}, **inputs)


def register(plugin: Any, citations: Any) -> None:
    counts = {"taxon_counts": Argument(FeatureTable[Frequency], "Reads by taxon and sample.")}
    kept = {"sequences": Argument(FeatureData[Sequence], "The variants that were kept.")}
    register_action(plugin.methods, count_taxa, ARGUMENTS, counts, [count_reads_by_taxon])
    register_action(
        plugin.methods, screen_variants, ARGUMENTS, kept, [keep_variants_like_the_reference]
    )
