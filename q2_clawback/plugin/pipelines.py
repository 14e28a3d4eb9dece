"""Pipelines from samples, the user's own or Qiita's, to class weights and classifiers."""

from typing import Any

import pandas as pd
from q2_types.feature_data import DNAFASTAFormat
from q2_types.feature_table import FeatureTable, Frequency
from qiime2.plugin import Choices, Int, Range, Str

from ..machine import thread_count
from ..messages import few
from ..sequences.reference import Reference
from ..taxonomy import locate
from ..weights.from_counts import UNOBSERVED_WEIGHT, check_unobserved_weight
from ..weights.tally import MAX_UNMATCHED, check_max_unmatched
from ..weights.variants import check_ids_are_sequences
from . import example_data
from .classifying import STOCK_CLASSIFIER, use_classifier
from .qiita import FETCH_ARGUMENTS, FETCH_EXAMPLE, peek_features, qiita_citations
from .registration import Argument, register_action
from .releases import ClassifierFormat, TaxonomicClassifier, finished, protect_provenance
from .taxon_counts import count_taxa_in_parts
from .views import as_pipeline, as_reference
from .vocabulary import CLASS_WEIGHT, SHARED

ARGUMENTS = {
    **SHARED,
    **FETCH_ARGUMENTS,
    "classifier": Argument(
        TaxonomicClassifier, "A classifier trained on this reference, with uniform weights."
    ),
    "engine": Argument(
        Str % Choices("auto", "classify-sklearn"),
        "'auto' runs naive Bayes classifiers on clawback's own engine, and other kinds through "
        "classify-sklearn. 'classify-sklearn' always uses that: the same weights, more slowly.",
    ),
    "reads_per_batch": Argument(
        Int % Range(1, None) | Str % Choices("auto"),
        "Reads per batch when classify-sklearn is used. Smaller batches take less memory.",
    ),
}


def assemble_weights_from_samples(
    ctx,
    samples,
    reference_sequences,
    reference_taxonomy,
    representative_sequences=None,
    unobserved_weight=UNOBSERVED_WEIGHT,
    normalise=False,
    max_unmatched=MAX_UNMATCHED,
    n_jobs=1,
    num_partitions=None,
):
    """Make class weights from your own samples, for any marker gene.

    Classifies every sequence variant to full depth with uniform weights, and gives each
    reference taxon its share of the reads. Use samples from the habitat that you study; more
    samples, from more studies, make better weights.
    """
    protect_provenance(ctx)
    _check_shares(unobserved_weight, max_unmatched)
    reference = reference_sequences, reference_taxonomy
    counts = count_taxa_in_parts(
        ctx, samples, *reference, representative_sequences, n_jobs, num_partitions
    )
    weigh = ctx.get_action("clawback", "weigh_taxa")
    (weights,) = weigh(counts, *reference, unobserved_weight, normalise, False, max_unmatched)
    return weights


def assemble_weights_from_Qiita(
    ctx,
    classifier,
    reference_taxonomy,
    reference_sequences,
    metadata_value,
    context,
    unobserved_weight=UNOBSERVED_WEIGHT,
    normalise=False,
    metadata_key="sample_type",
    n_jobs=1,
    reads_per_batch="auto",
    allow_weight_outside_reference=False,
    representative_sequences=None,
    where=None,
    exclude_studies=None,
    min_reads=0,
    max_samples=None,
    random_seed=0,
    preparations="keep",
    connections=4,
    max_unmatched=MAX_UNMATCHED,
    engine="auto",
    num_partitions=None,
):
    """Make class weights from Qiita's public samples, with a trained classifier.

    Fetches the samples of a habitat, classifies their sequence variants to full depth, and gives
    each reference taxon its share of the reads. If you have no classifier, use
    fit-classifier-from-Qiita, or fetch-Qiita-samples and then assemble-weights-from-samples.
    """
    arguments = dict(locals())
    protect_provenance(ctx)
    _check_shares(unobserved_weight, max_unmatched)
    reference = reference_sequences, reference_taxonomy
    through_sklearn = _needs_classify_sklearn(classifier, _view_reference(*reference), engine)
    samples = _fetch_samples(**arguments)
    inputs = samples, *reference, representative_sequences
    if through_sklearn:
        counts = _count_through_sklearn(
            ctx, inputs, classifier, reads_per_batch, max_unmatched, n_jobs
        )
    else:
        counts = count_taxa_in_parts(ctx, *inputs, n_jobs, num_partitions, classifier)
    (weights,) = ctx.get_action("clawback", "weigh_taxa")(
        counts,
        *reference,
        unobserved_weight,
        normalise,
        allow_weight_outside_reference,
        max_unmatched,
    )
    return weights


def fit_classifier_from_Qiita(
    ctx,
    reference_sequences,
    reference_taxonomy,
    metadata_value,
    context,
    metadata_key="sample_type",
    representative_sequences=None,
    where=None,
    exclude_studies=None,
    min_reads=0,
    max_samples=None,
    random_seed=0,
    preparations="keep",
    connections=4,
    unobserved_weight=UNOBSERVED_WEIGHT,
    normalise=False,
    max_unmatched=MAX_UNMATCHED,
    n_jobs=1,
    num_partitions=None,
):
    """Make a classifier for a habitat from a reference and Qiita's public samples.

    Fetches the samples of the habitat, makes class weights from them, and trains a stock naive
    Bayes classifier with those weights. Keep the samples: Qiita changes, and they let you make
    the same weights again.
    """
    arguments = dict(locals())
    from ..classifier.stock.pipelines import check_exportable

    protect_provenance(ctx)
    _check_shares(unobserved_weight, max_unmatched)
    reference = reference_sequences, reference_taxonomy
    check_exportable(_view_reference(*reference))
    samples = _fetch_samples(**arguments)
    weights = assemble_weights_from_samples(
        ctx,
        samples,
        *reference,
        representative_sequences,
        unobserved_weight,
        normalise,
        max_unmatched,
        n_jobs,
        num_partitions,
    )
    (classifier,) = ctx.get_action("clawback", "fit_classifier")(*reference, finished(weights))
    return classifier, weights, samples


def _check_shares(unobserved_weight: float, max_unmatched: float) -> None:
    check_unobserved_weight(unobserved_weight)
    check_max_unmatched(max_unmatched)


def _view_reference(sequences: Any, taxonomy: Any) -> Reference:
    return as_reference(sequences.view(DNAFASTAFormat), taxonomy.view(pd.Series))


def _fetch_samples(ctx: Any, representative_sequences: Any, normalise: bool, **others: Any) -> Any:
    """Fetch with those of a pipeline's arguments that the fetch takes."""
    selection = {name: others[name] for name in FETCH_ARGUMENTS}
    if normalise and selection["preparations"] == "keep":
        # Otherwise a sample that was prepared three times would have three says.
        selection["preparations"] = "merge"
    if representative_sequences is None:
        check_ids_are_sequences(peek_features(selection["context"]))
    (samples,) = ctx.get_action("clawback", "fetch_Qiita_samples")(**selection)
    return finished(samples)


def _needs_classify_sklearn(classifier: Any, reference: Reference, engine: str) -> bool:
    """Also refuses, before any download, a classifier that cannot serve."""
    from ..classifier.stock.pipelines import unsupported_part

    with as_pipeline(classifier.view(ClassifierFormat)) as pipeline:
        classes = list(pipeline.classes_)
        if (locate(classes, reference.taxa) < 0).all():
            raise ValueError(
                f"None of the classifier's {len(classes):,} taxa ({few(classes, 1)}) is in the "
                f"reference ({few(reference.taxa, 1)}). Give the reference that it was trained on."
            )
        # classify-sklearn loses the first read of a classifier that gives no probabilities.
        if not hasattr(pipeline, "predict_proba"):
            return False
        return engine == "classify-sklearn" or unsupported_part(pipeline) is not None


def _count_through_sklearn(
    ctx: Any, inputs: Any, classifier: Any, reads_per_batch: Any, max_unmatched: float, n_jobs: Any
) -> list[Any]:
    (variants,) = ctx.get_action("clawback", "screen_variants")(*inputs, max_unmatched, n_jobs)
    (names,) = ctx.get_action("feature_classifier", "classify_sklearn")(
        finished(variants),
        classifier,
        reads_per_batch=reads_per_batch,
        n_jobs=thread_count(n_jobs),
        confidence="disable",
        read_orientation="same",
    )
    count = ctx.get_action("clawback", "count_taxa")
    (counts,) = count(*inputs, taxonomy_classification=finished(names), n_jobs=n_jobs)
    return [finished(counts)]


def weigh_your_own_samples(use: Any) -> None:
    inputs = {"samples": example_data.use_samples(use), **example_data.use_reference(use)}
    example_data.run(use, "assemble_weights_from_samples", {"class_weight": "weights"}, **inputs)


def weigh_public_gut_samples(use: Any) -> None:
    reference = example_data.use_reference(use)
    example_data.run(
        use,
        "assemble_weights_from_Qiita",
        {"class_weight": "gut_weights"},
        classifier=use_classifier(use, reference),
        **reference,
        **FETCH_EXAMPLE,
    )


def make_a_gut_classifier(use: Any) -> None:
    example_data.run(
        use,
        "fit_classifier_from_Qiita",
        {"classifier": "gut_classifier", "class_weight": "gut_weights", "samples": "gut_samples"},
        **example_data.use_reference(use),
        **FETCH_EXAMPLE,
    )


def register(plugin: Any, citations: Any) -> None:
    everything = {
        "classifier": STOCK_CLASSIFIER,
        **CLASS_WEIGHT,
        "samples": Argument(FeatureTable[Frequency], "The samples behind the weights."),
    }
    qiita = qiita_citations(citations)
    for function, outputs, example, cited in [
        (assemble_weights_from_samples, CLASS_WEIGHT, weigh_your_own_samples, ()),
        (assemble_weights_from_Qiita, CLASS_WEIGHT, weigh_public_gut_samples, qiita),
        (fit_classifier_from_Qiita, everything, make_a_gut_classifier, qiita),
    ]:
        register_action(plugin.pipelines, function, ARGUMENTS, outputs, [example], cited)
