"""The action that carries weights to another reference."""

import pandas as pd
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format

from ..machine import thread_count
from ..weights.from_counts import UNOBSERVED_WEIGHT
from .registration import action
from .terminal import terminal_progress
from .views import ClawbackWeights, as_reference, as_weights, weights_table
from .vocabulary import CLASS_WEIGHT, SHARED, Argument, Weights

ARGUMENTS = {
    "source_weight": Argument(Weights, "The weights to carry over."),
    "source_sequences": Argument(
        FeatureData[Sequence],
        "The sequences of the reference that the weights were made for, trimmed to no more than "
        "the region that the new reference covers. Without them, names are matched.",
    ),
    "source_taxonomy": Argument(FeatureData[Taxonomy], "The taxonomy of the source sequences."),
    "reference_sequences": Argument(
        FeatureData[Sequence], "The sequences of the new reference. Required."
    ),
    "reference_taxonomy": Argument(
        FeatureData[Taxonomy], "The taxonomy of the new reference. Required."
    ),
    "unobserved_weight": SHARED["unobserved_weight"]._replace(
        help="No new taxon gets less than this over the number of taxa, so it can still be called."
    ),
}


@action(ARGUMENTS, class_weight=CLASS_WEIGHT)
def transfer_weights(
    source_weight: BIOMV210Format,
    source_sequences: DNAFASTAFormat = None,
    source_taxonomy: pd.Series = None,
    reference_sequences: DNAFASTAFormat = None,
    reference_taxonomy: pd.Series = None,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    n_jobs: int = 1,
) -> ClawbackWeights:
    """Carry class weights over to another reference or release.

    Without the source reference, matches the names in the labels. With it, which is more
    accurate, classifies each source taxon's sequences against the new reference, and moves its
    weight to the taxa that they match. Taxa that the sequences cannot tell apart share it. If you
    have the samples behind the weights, assemble-weights-from-samples is better still.
    """
    # They follow the optional source in the order of arguments, so they too need a default.
    if reference_sequences is None or reference_taxonomy is None:
        raise ValueError(
            "Give the new reference: `--i-reference-sequences` and `--i-reference-taxonomy`."
        )
    if (source_sequences is None) != (source_taxonomy is None):
        raise ValueError(
            "Give both `--i-source-sequences` and `--i-source-taxonomy`, or neither to carry "
            "the weights by name."
        )
    weights = as_weights(source_weight)
    target = as_reference(reference_sequences, reference_taxonomy)
    if source_sequences is None:
        from ..weights.renaming import transfer_by_names

        return weights_table(transfer_by_names(weights, target, unobserved_weight))
    from ..weights import transfer

    source = as_reference(source_sequences, source_taxonomy)
    with terminal_progress() as progress:
        carried = transfer.transfer_weights(
            weights, source, target, unobserved_weight, thread_count(n_jobs), progress
        )
    return weights_table(carried)
