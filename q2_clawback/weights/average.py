"""The mean of several sets of weights."""

from collections.abc import Sequence

import numpy as np

from ..messages import few
from .class_weights import MOST_UNWEIGHTED, ClassWeights, mixed


def average_weights(weights: Sequence[ClassWeights]) -> ClassWeights:
    """The mean by label, in the order and spelling of the first set. Each set has an equal say."""
    if not weights:
        raise ValueError("There are no weights to average. Give at least one set.")
    taxa, count = weights[0].taxa, len(weights)
    for number, one in enumerate(weights, start=1):
        account = one.onto(taxa)[1]
        unshared = [*account.lost.index, *account.unweighted]
        if len(unshared) >= MOST_UNWEIGHTED * len(taxa):
            raise ValueError(
                f"Sets 1 and {number} of the weights are for different references: "
                f"{len(unshared):,} taxa are in only one of them, such as {few(unshared)}. Move "
                "them to one reference with `qiime clawback transfer-weights`."
            )
    return mixed(weights, np.full(count, 1 / count), taxa, f"Mean of {count:,} sets of weights")
