"""Actions that classify reads, and that make or change stock classifiers."""

from typing import Any

import pandas as pd
from q2_feature_classifier.custom import LowMemoryMultinomialNB
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import Choices, Str

from ..classifier.stock.pickles import save_pipeline
from ..machine import thread_count
from .registration import action
from .releases import ClassifierFormat, TaxonomicClassifier
from .terminal import terminal_progress
from .views import as_pipeline, as_reference, as_sequences, as_threshold, as_weights
from .vocabulary import Argument

ARGUMENTS = {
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
CLASSIFICATION = Argument(FeatureData[Taxonomy], "The taxon and the confidence of each read.")
PAPERS = ["bokulich2018optimizing"]
STOCK_CLASSIFIER = Argument(
    TaxonomicClassifier, "A stock classifier, which classify-sklearn loads without this plugin."
)


@action(ARGUMENTS, PAPERS, classification=CLASSIFICATION)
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
    from ..classifier import methods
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
                weights.prior(reference.taxa)  # Refuses before a large fit, not after.
            model = methods.fit(reference, method, progress)
            del reference
        else:
            with as_pipeline(classifier) as pipeline:
                model = stock.import_pipeline(pipeline, progress)
        prior = None if weights is None else weights.prior(model.taxa)
        assessed = model.assess(sequences, read_orientation, thread_count(n_jobs), progress)
        (calls,) = assessed.calls([prior], as_threshold(confidence))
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


@action(ARGUMENTS, PAPERS, classifier=STOCK_CLASSIFIER)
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

    reference = as_reference(reference_sequences, reference_taxonomy)
    prior = None if class_weight is None else as_weights(class_weight).prior(reference.taxa)
    result = ClassifierFormat()
    with terminal_progress() as progress:
        pipeline = stock.export_pipeline(reference, prior, LowMemoryMultinomialNB, progress)
        save_pipeline(pipeline, result.path, progress)
    return result


@action(ARGUMENTS, PAPERS, reweighted_classifier=STOCK_CLASSIFIER)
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
        save_pipeline(stock.reweighted(pipeline, weights.prior), result.path, progress)
    return result
