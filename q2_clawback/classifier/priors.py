"""Class weights as the prior of a classifier."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..messages import few
from ..taxonomy import locate


def align_weights(weights: pd.Series, taxa: Sequence[str]) -> np.ndarray:
    """The weight of each taxon, matched by label. Weights of other taxa are dropped."""
    found = locate(taxa, weights.index.tolist())
    missing = np.flatnonzero(found < 0)
    if len(missing):
        raise ValueError(
            f"{len(missing):,} of the {len(taxa):,} reference taxa have no class weight: "
            f"{few(taxa[taxon] for taxon in missing)}. The weights were probably made for another "
            "reference or release. Carry them over with `qiime clawback transfer-weights`, or "
            "make them again from this reference."
        )
    # Taxa that differ only in spacing share the one weight that stands for them.
    sharers = np.bincount(found, minlength=len(weights))
    aligned = weights.to_numpy(float)[found] / sharers[found]
    if not aligned.sum() > 0:
        raise ValueError(
            f"All {len(taxa):,} reference taxa have a class weight of zero. Make the weights again "
            "from this reference, or carry them over with `qiime clawback transfer-weights`."
        )
    return aligned if sharers.all() else aligned / aligned.sum()


def log_weights(weights: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(weights)
