"""blend-weights, and the steps that it is made of."""

from typing import Any

import biom
import numpy as np
import pandas as pd
from q2_types.feature_data import DNAFASTAFormat
from q2_types.feature_table import BIOMV210Format, FeatureTable, Frequency
from qiime2.plugin import List, Visualization
from scipy import sparse

from ..machine import thread_count
from ..weights.tally import (
    MAX_UNMATCHED,
    UNMATCHED,
    check_max_unmatched,
    check_unmatched_share,
    merge_tables,
)
from . import example_data
from .registration import Argument, register_action
from .releases import finished, protect_provenance
from .taxon_counts import PARTITION_ARGUMENTS, in_parts, read_variants
from .terminal import terminal_progress
from .views import as_counts, as_reference, as_weights, set_names, weights_table
from .vocabulary import CLASS_WEIGHT, SHARED

ARGUMENTS = {
    **SHARED,
    "habitat_counts": Argument(
        List[FeatureTable[Frequency]], "Tables from count-habitats, made with the same weights."
    ),
}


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
    mixture. Blend the samples of one habitat at a time.
    """
    protect_provenance(ctx)
    check_max_unmatched(max_unmatched)
    set_names(labels, len(class_weights))
    inputs = class_weights, reference_sequences, reference_taxonomy
    counts = in_parts(
        ctx,
        "count_habitats",
        num_partitions,
        samples,
        *inputs,
        representative_sequences,
        n_jobs=n_jobs,
    )
    (weights,) = ctx.get_action("clawback", "mix_weights")(counts, *inputs, max_unmatched)
    weights = finished(weights)
    (visualization,) = ctx.get_action("clawback", "summarize_blend")(counts, labels)
    return weights, visualization


def count_habitats(
    samples: BIOMV210Format,
    class_weights: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    representative_sequences: DNAFASTAFormat = None,
    partition: int = 1,
    num_partitions: int = 1,
    n_jobs: int = 1,
) -> biom.Table:
    """Divide each variant's reads between habitats, by how likely it is in each.

    A step of blend-weights. The columns are the sets of weights, numbered from 1, and
    'Unmatched reads' for variants that are unlike the whole reference.
    """
    from ..classifier.naive_bayes.model import NaiveBayes
    from ..classifier.screening import screen
    from ..weights.blend import habitat_likelihoods, stack_weights

    reference = as_reference(reference_sequences, reference_taxonomy)
    weights = stack_weights([as_weights(view) for view in class_weights], reference.taxa)
    counts, variants = read_variants(samples, representative_sequences, partition, num_partitions)
    threads = thread_count(n_jobs)
    shares = np.zeros((len(variants), len(weights) + 1))
    with terminal_progress() as progress:
        model = NaiveBayes.fit(reference, progress)
        alike, variants = screen(model, variants, threads, progress)
        shares[alike, :-1] = habitat_likelihoods(model, variants, weights, threads, progress)
    shares[~alike, -1] = 1
    columns = [*map(str, range(1, len(weights) + 1)), UNMATCHED]
    return biom.Table(
        sparse.csr_matrix(shares * counts.feature_totals[:, None]), counts.features, columns
    )


def mix_weights(
    habitat_counts: BIOMV210Format,
    class_weights: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    max_unmatched: float = MAX_UNMATCHED,
) -> biom.Table:
    """Mix weights in the shares that best explain the reads.

    A step of blend-weights, after count-habitats.
    """
    from ..weights.blend import fit_mixture, keep_every_habitat, stack_weights

    split_reads, _ = _split_reads(habitat_counts, max_unmatched)
    if split_reads.shape[1] != len(class_weights):
        raise ValueError(
            f"The tables were made with {split_reads.shape[1]} sets of weights, but "
            f"{len(class_weights)} are given. Give the same sets, in the same order."
        )
    taxa = as_reference(reference_sequences, reference_taxonomy).taxa
    weights = stack_weights([as_weights(view) for view in class_weights], taxa)
    return weights_table(pd.Series(keep_every_habitat(fit_mixture(split_reads)) @ weights, taxa))


def summarize_blend(output_dir: str, habitat_counts: BIOMV210Format, labels: list = None) -> None:
    """Show the mixture of habitats that best explains the reads.

    The last step of blend-weights.
    """
    from ..report.blend import write_blend

    split_reads, unmatched = _split_reads(habitat_counts, max_unmatched=1)
    names = set_names(labels, split_reads.shape[1])
    write_blend(output_dir, pd.DataFrame(split_reads, columns=names), unmatched)


def _split_reads(views: Any, max_unmatched: float) -> tuple[np.ndarray, float]:
    """The matched variants by habitats, and the number of reads that were not matched."""
    counts = merge_tables([as_counts(view) for view in views])
    if counts.samples[-1] != UNMATCHED:
        raise ValueError("These are not tables from count-habitats. Use blend-weights for samples.")
    table = counts.matrix.toarray()
    unmatched = table[:, -1].sum()
    check_unmatched_share(unmatched, unmatched + table[:, :-1].sum(), max_unmatched)
    return table[table[:, :-1].any(axis=1), :-1], unmatched


def _use_inputs(use: Any) -> dict[str, Any]:
    weights = [example_data.use_weights(use, habitat) for habitat in example_data.HABITATS]
    return {"class_weights": weights, **example_data.use_reference(use)}


def _use_counts(use: Any, inputs: dict[str, Any]) -> list[Any]:
    samples, outputs = example_data.use_samples(use), {"habitat_counts": "habitat_counts"}
    return list(example_data.run(use, "count_habitats", outputs, samples=samples, **inputs))


def blend_gut_and_soil(use: Any) -> None:
    example_data.run(
        use,
        "blend_weights",
        {"class_weight": "blended_weights", "visualization": "mixture"},
        samples=example_data.use_samples(use),
        **_use_inputs(use),
        labels=list(example_data.HABITATS),
    )


def divide_reads_between_habitats(use: Any) -> None:
    _use_counts(use, _use_inputs(use))


def mix_gut_and_soil(use: Any) -> None:
    inputs = _use_inputs(use)
    outputs = {"class_weight": "blended_weights"}
    example_data.run(use, "mix_weights", outputs, habitat_counts=_use_counts(use, inputs), **inputs)


def show_the_mixture(use: Any) -> None:
    counts = _use_counts(use, _use_inputs(use))
    example_data.run(use, "summarize_blend", {"visualization": "mixture"}, habitat_counts=counts)


def register(plugin: Any, citations: Any) -> None:
    blend = {**CLASS_WEIGHT, "visualization": Argument(Visualization, "Each habitat's share.")}
    counts = {"habitat_counts": Argument(FeatureTable[Frequency], "Reads by variant and habitat.")}
    stepwise = {**ARGUMENTS, **PARTITION_ARGUMENTS}
    register_action(plugin.pipelines, blend_weights, ARGUMENTS, blend, [blend_gut_and_soil])
    register_action(
        plugin.methods, count_habitats, stepwise, counts, [divide_reads_between_habitats]
    )
    register_action(plugin.methods, mix_weights, ARGUMENTS, CLASS_WEIGHT, [mix_gut_and_soil])
    register_action(plugin.visualizers, summarize_blend, ARGUMENTS, examples=[show_the_mixture])
