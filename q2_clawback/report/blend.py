"""The page of blend-weights: which habitats the samples resemble."""

import pandas as pd

from ..weights.blend import KEPT_SHARE
from .page import render
from .table import Table


def write_blend(output_dir: str, found: pd.DataFrame, labels: list[str]) -> None:
    """`found` is the mixture that `weights.blend.blend` gives; its last row is the unmatched."""
    sets = found.iloc[:-1]
    mixture = pd.DataFrame(
        {
            "Weights": labels,
            "Fitted share": sets["fitted"].round(6),
            "Share in the blend": sets["blended"],
        }
    ).sort_values("Fitted share", ascending=False, kind="stable")
    formats = {"Fitted share": "bar", "Share in the blend": "percent"}
    render(
        "blend.html",
        output_dir,
        leaders=mixture.iloc[:2, :2].to_numpy().tolist(),
        kept_share=KEPT_SHARE,
        sets=len(mixture),
        reads=sets["reads"].sum(),
        unmatched=found["reads"].iloc[-1],
        mixture=Table("mixture", mixture, formats, page_size=50),
    )
