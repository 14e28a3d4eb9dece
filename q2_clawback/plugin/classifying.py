"""Actions that classify reads, and that make or change stock classifiers."""

from typing import Any

import numpy as np
import pandas as pd
from q2_feature_classifier.custom import LowMemoryMultinomialNB
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import Bool, Choices, Str

from ..classifier.assessment import LONGEST_READ, Prior
from ..classifier.evidence import check_on_target, table_of_calls
from ..classifier.methods import NAIVE_BAYES, fit
from ..machine import thread_count
from ..weights.tally import MAX_UNMATCHED
from .calls_table import ClawbackCalls
from .registration import action
from .releases import ClassifierFormat, TaxonomicClassifier
from .terminal import say, terminal_progress
from .views import as_pipeline, as_reference, as_sequences, as_threshold, as_weights, fitted
from .vocabulary import CONFIDENCE, Argument, Share

ARGUMENTS = {
    "reads": Argument(FeatureData[Sequence], "The sequences to classify."),
    "classifier": Argument(
        TaxonomicClassifier,
        "A naive Bayes classifier that was trained with the installed scikit-learn.",
    ),
    "read_orientation": Argument(
        Str % Choices("same", "reverse-complement", "auto", "both"),
        "The direction of the reads relative to the reference. "
        "'auto' and 'both' decide for each read.",
    ),
    "ties": Argument(
        Str % Choices("auto", "share", "weights"),
        "Among taxa that a read cannot tell apart, 'share' evens out the weights and 'weights' "
        "lets them decide. 'auto' lets them decide only if they came from shotgun profiles, or "
        "with the method naive-bayes.",
    ),
    "evidence": Argument(
        Bool,
        "Add the columns Identity, Nearest, Basis, Candidates and Unweighted, which say why each "
        "read has its name and what else it could be.",
    ),
    "max_unmatched": Argument(
        Share,
        "Reads of another region or gene are Unassigned. Stop if they are more than this share of "
        "the sequences, which suggests the wrong reference. The method naive-bayes names them all.",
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
    confidence: float = CONFIDENCE,
    read_orientation: str = "auto",
    method: str = "auto",
    n_jobs: int = 1,
    ties: str = "auto",
    evidence: bool = False,
    max_unmatched: float = MAX_UNMATCHED,
) -> ClawbackCalls:
    """Classify reads, straight from a reference or with a trained classifier.

    From the reference sequences and taxonomy, which need no training, a name stops where several
    taxa share the read or the reference may lack the organism. A naive Bayes classifier can be
    given instead. Class weights make the taxa that are common in your habitat likelier; they
    replace any weights that a classifier was trained with.
    """
    _check_source(reference_sequences, reference_taxonomy, classifier, method)
    weights = None if class_weight is None else as_weights(class_weight)
    sequences = as_sequences(reads)
    if not len(sequences):
        raise ValueError("There are no reads to classify. Check the filters that made them.")
    sequences.check_lengths(LONGEST_READ, "reads")
    threads, aligned = thread_count(n_jobs), None
    with terminal_progress() as progress:
        if classifier is None:
            reference = as_reference(reference_sequences, reference_taxonomy)
            # Unfit weights are refused before a large fit, not after.
            weights = weights and fitted(weights, reference.taxa)
            model = fit(reference, method, progress)
            if evidence and method == NAIVE_BAYES:  # It aligns nothing by itself.
                aligned = fit(reference).assess(sequences, read_orientation, threads, progress)
            del reference
        else:
            from ..classifier.naive_bayes.assessment import NaiveBayesClassifier
            from ..classifier.stock.pipelines import import_pipeline

            with as_pipeline(classifier) as pipeline:
                model = NaiveBayesClassifier(
                    import_pipeline(pipeline, progress), method != NAIVE_BAYES
                )
            weights = weights and fitted(weights, model.taxa)
        assessed = model.assess(sequences, read_orientation, threads, progress)
        if method != NAIVE_BAYES:
            check_on_target(assessed, sequences.ids, max_unmatched)
        ties = "weights" if (ties, method) == ("auto", NAIVE_BAYES) else ties
        prior = weights.prior(ties) if weights else Prior(None, ties == "weights")
        table = table_of_calls(assessed, prior, as_threshold(confidence), evidence, aligned)
    if not assessed.on_target.all():
        strays = np.count_nonzero(~assessed.on_target)
        say(f"{strays:,} of {len(sequences):,} reads are unlike the reference, and Unassigned.")
    return ClawbackCalls(table.set_axis(pd.Index(sequences.ids, name="Feature ID")))


def _check_source(sequences: Any, taxonomy: Any, classifier: Any, method: str) -> None:
    given = [view is not None for view in (sequences, taxonomy, classifier)]
    if given not in ([True, True, False], [False, False, True]):
        raise ValueError(
            "Give either both `--i-reference-sequences` and `--i-reference-taxonomy`, or "
            "`--i-classifier` alone."
        )
    if classifier is not None and method == "neighbors":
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
    from ..classifier.stock.pickles import save_pipeline

    reference = as_reference(reference_sequences, reference_taxonomy)
    prior = (
        None if class_weight is None else fitted(as_weights(class_weight), reference.taxa).values
    )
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
    from ..classifier.stock.pickles import save_pipeline

    weights = as_weights(class_weight)
    result = ClassifierFormat()
    with as_pipeline(classifier) as pipeline, terminal_progress() as progress:
        changed = stock.reweighted(pipeline, lambda taxa: fitted(weights, taxa).values, progress)
        save_pipeline(changed, result.path, progress)
    return result
