"""The page of blend-weights: which habitats the samples resemble."""

import numpy as np
import pandas as pd

from ..weights.blend import KEPT_SHARE, fit_mixture, keep_every_habitat
from .page import render
from .table import Table


def write_blend(output_dir: str, split_reads: pd.DataFrame, unmatched: float) -> None:
    """`split_reads` is variants by habitats; `unmatched` counts the reads left out of it."""
    fitted = fit_mixture(split_reads.to_numpy())
    mixture = pd.DataFrame(
        {
            "Weights": split_reads.columns,
            "Fitted share": np.round(fitted, 6),
            "Share in the blend": keep_every_habitat(fitted),
        }
    ).sort_values("Fitted share", ascending=False, kind="stable")
    formats = {"Fitted share": "bar", "Share in the blend": "percent"}
    render(
        "blend.html",
        output_dir,
        leaders=mixture.iloc[:2, :2].to_numpy().tolist(),
        kept_share=KEPT_SHARE,
        sets=len(mixture),
        reads=split_reads.to_numpy().sum(),
        unmatched=unmatched,
        mixture=Table("mixture", mixture, formats, page_size=50),
    )
