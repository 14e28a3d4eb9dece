"""Class weights from the reads counted for each taxon: the paper's formula."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..counts import Counts
from ..messages import few
from ..taxonomy import Taxonomy, is_unassigned
from .account import Account
from .class_weights import ClassWeights
from .variants import check_not_transposed

UNOBSERVED_WEIGHT = 1e-6


def check_unobserved_weight(unobserved_weight: float) -> None:
    if not 0 <= unobserved_weight <= 1:
        raise ValueError(
            f"unobserved_weight is a share, so it must be from 0 to 1, not {unobserved_weight}. "
            f"The default, {UNOBSERVED_WEIGHT}, suits most uses."
        )


def check_has_reads(samples: Counts) -> None:
    if not samples.matrix.data.any():
        raise ValueError(
            f"The table has no reads: all counts in its {len(samples.samples):,} samples are "
            "zero. Check the filters that made it, and use a table with reads."
        )


def class_weights(
    totals: np.ndarray, taxa: Taxonomy, unobserved_weight: float = UNOBSERVED_WEIGHT
) -> ClassWeights:
    """(1 - u) p + u / K, for K taxa with shares p of the totals and the unobserved weight u."""
    check_unobserved_weight(unobserved_weight)
    if not totals.sum() > 0:
        raise ValueError(
            f"No read was classified as any of the {len(taxa):,} reference taxa, so there is "
            "nothing to make weights from. Classify the reads against this same reference, "
            "with `--p-confidence disable`."
        )
    shares = totals / totals.sum()
    return ClassWeights(taxa, (1 - unobserved_weight) * shares + unobserved_weight / len(taxa))


def weights_from_classification(
    samples: Counts,
    classification: pd.Series,
    taxa: Taxonomy,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    normalise: bool = False,
    allow_outside: bool = False,
) -> ClassWeights:
    """Weights from samples and the taxon of each of their features."""
    check_has_reads(samples)
    check_not_transposed(samples, classification.index)
    with_reads = samples.take_features(samples.feature_totals > 0)
    label_of, labels = pd.factorize(labels_of(with_reads.features, classification))
    found = taxa.locate(labels)
    if not allow_outside:
        refuse_strays([one for one in labels[found < 0] if not is_unassigned(one)], taxa)
    counts = with_reads.normalised() if normalise else with_reads
    weights = class_weights(
        counts.collapsed(found[label_of], taxa.labels).feature_totals, taxa, unobserved_weight
    )
    shares = pd.Series(np.bincount(label_of, counts.feature_totals) / counts.matrix.sum(), labels)
    return weights.noting(
        Account(shares[found >= 0].sum(), 0, shares[found < 0]).line("Classified reads")
    )


def labels_of(features: np.ndarray, classification: pd.Series) -> np.ndarray:
    labels = classification.reindex(features)
    unclassified = features[labels.isna().to_numpy()]
    if len(unclassified):
        raise ValueError(
            f"{len(unclassified):,} of {len(features):,} features in the samples are not in the "
            f"classification: {few(unclassified)}. Classify the sequences of this same table; "
            "`qiime clawback sequence-variants-from-samples` extracts them."
        )
    return labels.to_numpy(object)


def refuse_strays(strays: Sequence[str], taxa: Taxonomy) -> None:
    """Say why the reference lacks these labels."""
    if not strays:
        return
    parsed = Taxonomy(strays)
    are_known = taxa.known_depth(parsed) == parsed.depth
    truncated = [label for label, known in zip(strays, are_known) if known]
    if len(truncated) == len(strays):
        raise ValueError(
            f"The classification is truncated: {len(truncated):,} of its taxa stop short of a "
            f"reference taxon, such as {few(truncated)}. Weights need whole names, so classify "
            "again with `--p-confidence disable`. To leave those reads out instead, pass "
            "`--p-allow-weight-outside-reference`."
        )
    foreign = sorted(set(strays).difference(truncated))
    raise ValueError(
        f"The classification does not match the reference, which lacks {len(foreign):,} of its "
        f"taxa, such as {few(foreign)}. Classify against this same reference with "
        "`--p-confidence disable`, or leave those reads out with "
        "`--p-allow-weight-outside-reference`."
    )
