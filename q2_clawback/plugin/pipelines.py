"""Pipelines from samples, the user's own or Qiita's, to class weights and classifiers."""

from typing import Any

from q2_types.feature_table import FeatureTable, Frequency
from qiime2.plugin import Choices, Int, Range, Str

from ..machine import thread_count
from ..messages import few
from ..sequences.reference import Reference
from ..weights.from_counts import UNOBSERVED_WEIGHT, check_unobserved_weight
from ..weights.tally import MAX_UNMATCHED, check_max_unmatched
from ..weights.variants import check_ids_are_sequences
from .classifying import STOCK_CLASSIFIER
from .qiita import FETCH_ARGUMENTS, QIITA_PAPERS
from .registration import action
from .releases import ClassifierFormat, TaxonomicClassifier
from .steps import Steps
from .terminal import hushed, terminal_progress
from .views import as_pipeline, say_accounts, view_reference
from .vocabulary import CLASS_WEIGHT, Argument

ARGUMENTS = {
    **FETCH_ARGUMENTS,
    "classifier": Argument(
        TaxonomicClassifier, "A classifier trained on this reference, with uniform weights."
    ),
    "engine": Argument(
        Str % Choices("auto", "classify-sklearn"),
        "'auto' runs naive Bayes classifiers on clawback's own engine, which shares a read among "
        "the taxa that tie for it, and other kinds through classify-sklearn. 'classify-sklearn' "
        "always uses that, and gives each read to one taxon: the paper's numbers, more slowly.",
    ),
    "reads_per_batch": Argument(
        Int % Range(1, None) | Str % Choices("auto"),
        "Reads per batch when classify-sklearn is used. Smaller batches take less memory.",
    ),
}


@action(class_weight=CLASS_WEIGHT)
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
    prior_weight=None,
):
    """Make class weights from your own samples, for any marker gene.

    Divides the reads of every sequence variant among the taxa that it could be, and gives each
    reference taxon its share of all the reads. Use samples from the habitat that you study; more
    samples, from more studies, make better weights.
    """
    job = _Job(locals())
    view_reference(*job.reference)
    return job.weights(samples)


@action(ARGUMENTS, QIITA_PAPERS, class_weight=CLASS_WEIGHT)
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

    Fetches the samples of a habitat, divides each variant among its best taxa, and gives
    each reference taxon its share of the reads. If you have no classifier, use
    fit-classifier-from-Qiita, or fetch-Qiita-samples and then assemble-weights-from-samples.
    """
    job = _Job(locals())
    through_sklearn = _needs_classify_sklearn(classifier, view_reference(*job.reference), engine)
    return job.weights(job.fetch(), classifier, through_sklearn)


@action(
    ARGUMENTS,
    QIITA_PAPERS,
    classifier=STOCK_CLASSIFIER,
    class_weight=CLASS_WEIGHT,
    samples=Argument(FeatureTable[Frequency], "The samples behind the weights."),
)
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
    job = _Job(locals())
    from ..classifier.stock.pipelines import check_exportable

    check_exportable(view_reference(*job.reference))
    samples = job.fetch()
    weights = job.weights(samples)
    with hushed():
        return job.run("fit_classifier", *job.reference, weights), weights, samples


class _Job(Steps):
    """The steps from samples to weights, which take what they need of a pipeline's arguments."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        super().__init__(arguments["ctx"])
        self.given = dict(arguments)
        self.reference = self.given["reference_sequences"], self.given["reference_taxonomy"]
        self.variants = self.own("representative_sequences", "n_jobs")
        check_unobserved_weight(self.given["unobserved_weight"])
        check_max_unmatched(self.given["max_unmatched"])

    def own(self, *names: str) -> dict[str, Any]:
        return {name: self.given[name] for name in names if name in self.given}

    def fetch(self) -> Any:
        from ..qiita.fetch import peek_features

        selection = self.own(*FETCH_ARGUMENTS)
        if self.given["normalise"] and selection["preparations"] == "keep":
            # Otherwise a sample that was prepared three times would have three says.
            selection["preparations"] = "merge"
        if self.given["representative_sequences"] is None:
            with terminal_progress() as progress:
                check_ids_are_sequences(peek_features(selection["context"], progress))
        return self.run("fetch_Qiita_samples", **selection)

    def count(self, samples: Any, classifier: Any) -> list[Any]:
        partitions, inputs = self.given["num_partitions"], (samples, *self.reference)
        return self.in_parts(
            "_count_taxa",
            partitions,
            *inputs,
            classifier=classifier,
            **self.variants,
            **self.own("prior_weight"),
        )

    def count_through_sklearn(self, samples: Any, classifier: Any) -> list[Any]:
        inputs = samples, *self.reference
        names = self.run(
            "classify_sklearn",
            self.run("_screen_variants", *inputs, **self.variants, **self.own("max_unmatched")),
            classifier,
            plugin="feature_classifier",
            reads_per_batch=self.given["reads_per_batch"],
            n_jobs=thread_count(self.given["n_jobs"]),
            confidence="disable",
            read_orientation="same",
        )
        return [self.run("count_taxa", *inputs, taxonomy_classification=names, **self.variants)]

    def weights(self, samples: Any, classifier: Any = None, through_sklearn: bool = False) -> Any:
        count = self.count_through_sklearn if through_sklearn else self.count
        names = "unobserved_weight", "normalise", "allow_weight_outside_reference", "max_unmatched"
        with hushed():
            inputs = count(samples, classifier), *self.reference
            weights = self.run("_weigh_taxa", *inputs, **self.own(*names, "prior_weight"))
        say_accounts(weights)
        return weights


def _needs_classify_sklearn(classifier: Any, reference: Reference, engine: str) -> bool:
    """Also refuses, before any download, a classifier that cannot serve."""
    from ..classifier.stock.pipelines import unsupported_part

    with as_pipeline(classifier.view(ClassifierFormat)) as pipeline:
        classes = list(pipeline.classes_)
        if (reference.taxa.locate(classes) < 0).all():
            raise ValueError(
                f"None of the classifier's {len(classes):,} taxa ({few(classes, 1)}) is in the "
                f"reference ({few(reference.taxa, 1)}). Give the reference that it was trained on."
            )
        # classify-sklearn loses the first read of a classifier that gives no probabilities.
        if not hasattr(pipeline, "predict_proba"):
            return False
        return engine == "classify-sklearn" or unsupported_part(pipeline) is not None
