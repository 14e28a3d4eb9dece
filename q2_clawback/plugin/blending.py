"""blend-weights, and the steps that it is made of."""

from functools import partial

import biom
import numpy as np
import pandas as pd
from q2_types.feature_data import DNAFASTAFormat
from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import List, Visualization

from ..messages import percent
from ..weights.class_weights import completed_sets
from ..weights.tally import MAX_UNMATCHED, check_max_unmatched, summed
from .registration import action
from .steps import Steps
from .taxon_counts import PARTITION_ARGUMENTS, counted, variants_of
from .terminal import hushed, say
from .views import (
    ClawbackWeights,
    as_counts,
    as_reference,
    as_weights,
    say_accounts,
    set_names,
    view_reference,
    weights_table,
)
from .vocabulary import CLASS_WEIGHT, Argument, Table

ARGUMENTS = {
    "habitat_counts": Argument(List[Table], "Reads by variant and habitat, in every partition."),
    "mixture": Argument(Table, "The reads and the shares of each habitat."),
}


@action(class_weight=CLASS_WEIGHT, visualization=Argument(Visualization, "Each habitat's share."))
def blend_weights(  # type: ignore[no-untyped-def]
    ctx,
    samples,
    class_weights,
    reference_sequences,
    reference_taxonomy,
    representative_sequences=None,
    labels=None,
    max_unmatched=MAX_UNMATCHED,
    n_jobs=1,
    num_partitions=None,
):
    """Mix the weights of several habitats to suit your samples.

    For samples whose habitat has no weights, or is in doubt. Finds the mixture of the given
    weights that best explains your reads, keeps a small share for every habitat, and shows the
    mixture and how well it fits. Blend the samples of one habitat at a time.
    """
    from ..weights.blend import Fit

    check_max_unmatched(max_unmatched)
    labels, steps = set_names(labels, len(class_weights)), Steps(ctx)
    inputs = class_weights, reference_sequences, reference_taxonomy
    view_reference(reference_sequences, reference_taxonomy)
    with hushed():
        counts = steps.in_parts(
            "_count_habitats",
            num_partitions,
            samples,
            *inputs,
            representative_sequences,
            n_jobs=n_jobs,
        )
        weights, mixture = steps.run("_mix_weights", counts, *inputs, max_unmatched)
    say_accounts(weights)
    fit = Fit.of(_frame_of(mixture.view(BIOMV210Format)))
    if fit.is_poor:
        say(f"The blend fits poorly: no set expects {percent(fit.unexpected_share)} of the reads.")
    return weights, steps.run("_summarize_blend", mixture, labels)


@action(PARTITION_ARGUMENTS, habitat_counts=Argument(Table, "Reads by variant and habitat."))
def _count_habitats(
    samples: BIOMV210Format,
    class_weights: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    representative_sequences: DNAFASTAFormat = None,
    partition: int = 1,
    num_partitions: int = 1,
    n_jobs: int = 1,
) -> biom.Table:
    """Divide each variant's reads between habitats, by how likely it is in each."""
    from ..weights.blend import split_by_habitat

    reference = as_reference(reference_sequences, reference_taxonomy)
    sets = completed_sets([*map(as_weights, class_weights)], reference.taxa)
    split = partial(split_by_habitat, habitats=np.array([one.shares for one, _ in sets]))
    variants = variants_of(samples, representative_sequences, partition, num_partitions)
    return counted(*variants, reference, n_jobs, split).to_biom()


@action(ARGUMENTS, class_weight=CLASS_WEIGHT, mixture=ARGUMENTS["mixture"])
def _mix_weights(
    habitat_counts: BIOMV210Format,
    class_weights: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    max_unmatched: float = MAX_UNMATCHED,
) -> (ClawbackWeights, pd.DataFrame):  # type: ignore[syntax]
    """Mix weights in the shares that best explain the reads."""
    from ..weights.blend import blend

    split = summed([*map(as_counts, habitat_counts)])
    taxa = as_reference(reference_sequences, reference_taxonomy).taxa
    weights, mixture = blend(split, [*map(as_weights, class_weights)], taxa, max_unmatched)
    return weights_table(weights), mixture


@action(ARGUMENTS)
def _summarize_blend(output_dir: str, mixture: BIOMV210Format, labels: list) -> None:
    """Show the mixture of habitats that best explains the reads."""
    from ..report.blend import write_blend

    write_blend(output_dir, _frame_of(mixture), labels)


def _frame_of(mixture: BIOMV210Format) -> pd.DataFrame:
    """Not by the framework's view, which fails on a genus whose name is not ASCII."""
    table = as_counts(mixture)
    return pd.DataFrame(table.matrix.toarray().T, table.samples, table.features)
