"""What a cross-validation found, as plain tables."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

COLUMNS: dict[str, dict[str, type]] = {
    "scores": {
        "habitat": str,
        "weighting": str,
        "fold": int,
        "level": int,
        "error_rate": float,
        "wrong_rate": float,
        "f_measure": float,
        "bray_curtis": float,
        "tar": float,
        "tdr": float,
    },
    "distances": {"habitat": str, "weighting": str, "fold": int, "distance": float},
    "taxa": {
        "habitat": str,
        "fold": int,
        "taxon": str,
        "reads": float,
        "uniform_error": float,
        "bespoke_error": float,
    },
    "habitats": {"habitat": str, "samples": int, "reads": float, "confusion_index": float},
    "settings": {"setting": str, "value": str},
}


@dataclass(frozen=True)
class Scores:
    """One table for each entry of `COLUMNS`. docs/cross-validation.md describes them."""

    scores: pd.DataFrame
    distances: pd.DataFrame
    taxa: pd.DataFrame
    habitats: pd.DataFrame
    settings: pd.DataFrame

    def setting(self, name: str) -> str:
        return self.settings.set_index("setting")["value"][name]
