"""The page of blend-weights: which habitats the samples resemble."""

import pandas as pd

from ..taxonomy import Taxonomy
from ..weights.blend import KEPT_SHARE, MOST_UNEXPECTED, RARE_SHARE, Fit
from .page import render
from .table import Table


def write_blend(output_dir: str, found: pd.DataFrame, labels: list[str]) -> None:
    """`found` is the mixture that `weights.blend.blend` gives."""
    sets, fit = found.iloc[: len(labels)], Fit.of(found)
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
        mixture=Table("mixture", mixture, formats, page_size=50),
        fit=fit,
        rare_share=RARE_SHARE,
        most_unexpected=MOST_UNEXPECTED,
        unexpected=_unexpected_table(fit) if len(fit.unexpected) else None,
    )


def _unexpected_table(fit: Fit) -> Table:
    genera = Taxonomy(fit.unexpected.index)
    frame = pd.DataFrame(
        {
            "Taxon": [genera.name(clade) for clade in genera.clade[:, -1]],
            "Share of the reads": fit.unexpected.to_numpy() / fit.used,
            "Lineage": genera.labels,
        }
    )
    formats = {"Share of the reads": "percent", "Lineage": "lineage"}
    return Table("unexpected", frame, formats, page_size=10)
