"""Actions that classify reads, and that make or change stock classifiers."""

from typing import Any

import pandas as pd
from q2_feature_classifier.custom import LowMemoryMultinomialNB
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import Choices, Str

from ..classifier.priors import align_weights
from ..classifier.stock.pickles import save_pipeline
from ..machine import thread_count
from . import example_data
from .registration import Argument, register_action
from .releases import ClassifierFormat, TaxonomicClassifier
from .terminal import terminal_progress
from .views import as_pipeline, as_reference, as_sequences, as_threshold, as_weights
from .vocabulary import SHARED

ARGUMENTS = {
    **SHARED,
    "reads": Argument(FeatureData[Sequence], "The sequences to classify."),
    "classifier": Argument(
        TaxonomicClassifier,
        "A naive Bayes classifier that was trained with the installed scikit-learn.",
    ),
    "read_orientation": Argument(
        Str % Choices("same", "reverse-complement", "auto"),
        "The direction of the reads relative to the reference. 'auto' decides for each read.",
    ),
}
STOCK_CLASSIFIER = Argument(
    TaxonomicClassifier, "A stock classifier, which classify-sklearn loads without this plugin."
)


def classify(
    reads: DNAFASTAFormat,
    reference_sequences: DNAFASTAFormat = None,
    reference_taxonomy: pd.Series = None,
    classifier: ClassifierFormat = None,
    class_weight: BIOMV210Format = None,
    confidence: float = 0.7,
    read_orientation: str = "auto",
    method: str = "naive-bayes",
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Classify reads, straight from a reference or with a trained classifier.

    Gives the calls of classify-sklearn in a fraction of its time and memory. Give either the
    reference sequences and taxonomy, which need no training, or a naive Bayes classifier. Class
    weights make the taxa that are common in your habitat likelier; they replace any weights
    that a classifier was trained with.
    """
    from ..classifier import engine
    from ..classifier.stock import pipelines as stock

    _check_source(reference_sequences, reference_taxonomy, classifier, method)
    weights = None if class_weight is None else as_weights(class_weight)
    sequences = as_sequences(reads)
    if not len(sequences):
        raise ValueError("There are no reads to classify. Check the filters that made them.")
    with terminal_progress() as progress:
        if classifier is None:
            reference = as_reference(reference_sequences, reference_taxonomy)
            if weights is not None:
                align_weights(weights, reference.taxa)  # Refuses before a large fit, not after.
            model = engine.fit(reference, method, progress)
            del reference
        else:
            with as_pipeline(classifier) as pipeline:
                model = stock.import_pipeline(pipeline, progress)
        threshold, threads = as_threshold(confidence), thread_count(n_jobs)
        calls = engine.classify(
            model, sequences, weights, threshold, read_orientation, threads, progress
        )
    index = pd.Index(sequences.ids, name="Feature ID")
    return pd.DataFrame({"Taxon": calls.labels(), "Confidence": calls.confidence}, index)


def _check_source(sequences: Any, taxonomy: Any, classifier: Any, method: str) -> None:
    given = [view is not None for view in (sequences, taxonomy, classifier)]
    if given not in ([True, True, False], [False, False, True]):
        raise ValueError(
            "Give either both `--i-reference-sequences` and `--i-reference-taxonomy`, or "
            "`--i-classifier` alone."
        )
    if classifier is not None and method != "naive-bayes":
        raise ValueError(
            f"The method {method!r} compares reads with reference sequences, which a classifier "
            "does not keep. Give `--i-reference-sequences` and `--i-reference-taxonomy` instead."
        )


def fit_classifier(
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    class_weight: BIOMV210Format = None,
) -> ClassifierFormat:
    """Train a stock naive Bayes classifier.

    Makes the classifier that fit-classifier-naive-bayes makes with its defaults, but faster,
    and matches weights to taxa by label. You need one only for other tools: clawback's classify
    works from the reference.
    """
    from ..classifier.stock import pipelines as stock

    weights = None if class_weight is None else as_weights(class_weight)
    reference = as_reference(reference_sequences, reference_taxonomy)
    result = ClassifierFormat()
    with terminal_progress() as progress:
        pipeline = stock.export_pipeline(reference, weights, LowMemoryMultinomialNB, progress)
        save_pipeline(pipeline, result.path, progress)
    return result


def reweight_classifier(
    classifier: ClassifierFormat, class_weight: BIOMV210Format
) -> ClassifierFormat:
    """Give a trained naive Bayes classifier new class weights.

    Replaces the classifier's weights without training it again. The result is the classifier
    that training with these weights would have made.
    """
    from ..classifier.stock import pipelines as stock

    weights = as_weights(class_weight)
    result = ClassifierFormat()
    with as_pipeline(classifier) as pipeline, terminal_progress() as progress:
        save_pipeline(stock.reweighted(pipeline, weights), result.path, progress)
    return result


def classify_with_weights(use: Any) -> None:
    example_data.run(
        use,
        "classify",
        {"classification": "taxonomy"},
        reads=example_data.use_reads(use),
        **example_data.use_reference(use),
        class_weight=example_data.use_weights(use),
    )


def train_with_weights(use: Any) -> None:
    example_data.run(
        use,
        "fit_classifier",
        {"classifier": "gut_classifier"},
        **example_data.use_reference(use),
        class_weight=example_data.use_weights(use),
    )


def use_classifier(use: Any, reference: dict[str, Any]) -> Any:
    return example_data.run(use, "fit_classifier", {"classifier": "uniform"}, **reference)[0]


def adapt_to_a_habitat(use: Any) -> None:
    example_data.run(
        use,
        "reweight_classifier",
        {"reweighted_classifier": "gut_classifier"},
        classifier=use_classifier(use, example_data.use_reference(use)),
        class_weight=example_data.use_weights(use),
    )


def register(plugin: Any, citations: Any) -> None:
    classification = Argument(FeatureData[Taxonomy], "The taxon and the confidence of each read.")
    for function, outputs, example in [
        (classify, {"classification": classification}, classify_with_weights),
        (fit_classifier, {"classifier": STOCK_CLASSIFIER}, train_with_weights),
        (reweight_classifier, {"reweighted_classifier": STOCK_CLASSIFIER}, adapt_to_a_habitat),
    ]:
        cited = [citations["bokulich2018optimizing"]]
        register_action(plugin.methods, function, ARGUMENTS, outputs, [example], cited)
