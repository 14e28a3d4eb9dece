"""The mean of several sets of weights."""

from collections.abc import Sequence

import numpy as np

from ..messages import few
from .class_weights import ClassWeights


def average_weights(weights: Sequence[ClassWeights]) -> ClassWeights:
    """The mean by label, in the order and spelling of the first set. Each set has an equal say."""
    if not weights:
        raise ValueError("There are no weights to average. Give at least one set.")
    taxa = weights[0].taxa
    total = np.zeros(len(taxa))
    for number, one in enumerate(weights, start=1):
        aligned, account = one.onto(taxa)
        unshared = [*account.lost.index, *(taxa[t] for t in np.flatnonzero(account.unweighted))]
        if unshared:
            raise ValueError(
                f"Sets 1 and {number} of the weights are for different references: "
                f"{len(unshared):,} taxa are in only one of them, such as {few(unshared)}. Move "
                "them to one reference with `qiime clawback transfer-weights`."
            )
        total += aligned.values / one.values.sum()
    return ClassWeights(taxa, total / len(weights), all(one.shotgun for one in weights))
