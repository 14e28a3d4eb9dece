"""Pages that show what weights look like, and what they changed."""

import pandas as pd
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Taxonomy
from q2_types.feature_table import BIOMV210Format, FeatureTable, Frequency

from ..weights.variants import check_not_transposed
from .registration import action
from .terminal import say, terminal_progress
from .views import as_counts, as_reference, as_weights, set_names
from .vocabulary import SHARED, Argument

SUMMARY_ARGUMENTS = {
    "class_weights": SHARED["class_weights"]._replace(help="One or more sets of weights."),
    "reference_sequences": SHARED["reference_sequences"]._replace(
        help="The sequences that the weights are for. With their taxonomy, they add the confusion "
        "index to the page."
    ),
}
COMPARISON_ARGUMENTS = {
    "baseline": Argument(FeatureData[Taxonomy], "Calls made without weights, or with other ones."),
    "weighted": Argument(
        FeatureData[Taxonomy], "Calls for the same sequences, made with the same reference."
    ),
    "samples": Argument(
        FeatureTable[Frequency],
        "The table that the sequences came from. With it, reads are counted as well as variants, "
        "and the most abundant changes come first.",
    ),
}


@action(SUMMARY_ARGUMENTS)
def summarize_weights(
    output_dir: str,
    class_weights: BIOMV210Format,
    reference_sequences: DNAFASTAFormat = None,
    reference_taxonomy: pd.Series = None,
    labels: list = None,
    random_seed: int = 0,
) -> None:
    """Summarize and compare sets of class weights.

    Shows the top taxa at each rank, how concentrated the weights are, how many taxa have only the
    offset, and the distances between sets. Given the reference, it adds the confusion index: how
    much of the weight is on similar sequences with different names.
    """
    from ..report.weights import write_summary
    from ..weights.summary import summarize

    if (reference_sequences is None) != (reference_taxonomy is None):
        raise ValueError(
            "The confusion index needs both reference_sequences and reference_taxonomy, but only "
            "one was given. Give both, or neither."
        )
    sets = dict(zip(set_names(labels, len(class_weights)), map(as_weights, class_weights)))
    confusion = None
    if reference_sequences is not None:
        from ..evaluation.confusion import confusion_indices

        reference = as_reference(reference_sequences, reference_taxonomy)
        for label, weights in sets.items():
            say(weights.fitted_to(reference.taxa, label).accounts[-1])
        with terminal_progress() as progress:
            confusion = confusion_indices(reference, list(sets.values()), random_seed, progress)
    write_summary(output_dir, summarize(sets), confusion)


@action(COMPARISON_ARGUMENTS)
def compare_classifications(
    output_dir: str, baseline: pd.DataFrame, weighted: pd.DataFrame, samples: BIOMV210Format = None
) -> None:
    """Show what class weights changed in a classification.

    Counts the reads and variants that are named deeper, shallower or differently at each rank, and
    lists every changed call. Search it for any rare organism that matters to you, to see whether
    the weights gave its reads to a common relative.
    """
    from ..evaluation.comparison import compare
    from ..report.comparison import write_comparison

    reads = None
    if samples is not None:
        table = as_counts(samples)
        check_not_transposed(table, weighted.index)
        reads = pd.Series(table.feature_totals, table.features)
    # As plain functions, actions also take a taxonomy's other usual view.
    calls = (c.to_frame("Taxon") if c.ndim == 1 else c for c in (baseline, weighted))
    write_comparison(output_dir, compare(next(calls), next(calls), reads))
