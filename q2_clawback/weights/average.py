"""The mean of several sets of weights."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..messages import few
from ..taxonomy import locate


def average_weights(weights: Sequence[pd.Series]) -> pd.Series:
    """The mean by label, in the order and spelling of the first set. Each set has an equal say."""
    if not weights:
        raise ValueError("There are no weights to average. Give at least one set.")
    taxa = weights[0].index
    total = np.zeros(len(taxa))
    for number, one in enumerate(weights, start=1):
        position = locate(one.index, taxa)
        unshared = [*one.index[position < 0], *taxa[locate(taxa, one.index) < 0]]
        if unshared:
            raise ValueError(
                f"Sets 1 and {number} of the weights are for different references: "
                f"{len(unshared):,} taxa are in only one of them, such as {few(unshared)}. Move "
                "them to one reference with `qiime clawback transfer-weights`."
            )
        total += np.bincount(position, one.to_numpy() / one.sum(), len(taxa))
    return pd.Series(total / len(weights), taxa)
