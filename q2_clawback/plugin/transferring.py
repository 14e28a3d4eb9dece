"""The action that carries weights to another reference."""

import biom
import pandas as pd
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy
from q2_types.feature_table import BIOMV210Format

from ..machine import thread_count
from ..weights.from_counts import UNOBSERVED_WEIGHT
from .registration import action
from .terminal import terminal_progress
from .views import as_reference, as_weights, weights_table
from .vocabulary import CLASS_WEIGHT, SHARED, Argument, Weights

ARGUMENTS = {
    "source_weight": Argument(Weights, "The weights to carry over."),
    "source_sequences": Argument(
        FeatureData[Sequence],
        "The sequences of the reference that the weights were made for, trimmed to no more than "
        "the region that the new reference covers.",
    ),
    "source_taxonomy": Argument(FeatureData[Taxonomy], "The taxonomy of the source sequences."),
    "reference_sequences": Argument(FeatureData[Sequence], "The sequences of the new reference."),
    "unobserved_weight": SHARED["unobserved_weight"]._replace(
        help="No new taxon gets less than this over the number of taxa, so it can still be called."
    ),
}


@action(ARGUMENTS, class_weight=CLASS_WEIGHT)
def transfer_weights(
    source_weight: BIOMV210Format,
    source_sequences: DNAFASTAFormat,
    source_taxonomy: pd.Series,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    n_jobs: int = 1,
) -> biom.Table:
    """Carry class weights over to another reference or release.

    Classifies each source taxon's sequences against the new reference, and moves its weight to
    the taxa that they match. Taxa that the sequences cannot tell apart share it. If you have the
    samples behind the weights, assemble-weights-from-samples is more accurate.
    """
    from ..weights import transfer

    weights = as_weights(source_weight)
    source = as_reference(source_sequences, source_taxonomy)
    target = as_reference(reference_sequences, reference_taxonomy)
    with terminal_progress() as progress:
        carried = transfer.transfer_weights(
            weights, source, target, unobserved_weight, thread_count(n_jobs), progress
        )
    return weights_table(carried)
