"""What a cross-validation found, as plain tables."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..messages import few
from .design import AVERAGE, BESPOKE, GIVEN, UNIFORM

END_TO_END, PAPER = "end-to-end", "paper"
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
# The columns that say what a row is about. The others hold its figures.
KEYS = {
    "scores": ["habitat", "weighting", "fold", "level"],
    "distances": ["habitat", "weighting", "fold"],
    "taxa": ["habitat", "fold", "taxon"],
    "habitats": ["habitat"],
    "settings": ["setting"],
}
SHARES = {"error_rate", "wrong_rate", "f_measure", "bray_curtis", "tar", "tdr"}
SHARES |= {"uniform_error", "bespoke_error"}
ROUNDING = 1e-9
# Weightings that are not named for a habitat.
WEIGHTINGS = (UNIFORM, AVERAGE, BESPOKE, GIVEN)
WHOLE_SETTINGS = (
    *("folds", "random_seed", "groups", "empty_samples", "samples_without_habitat"),
    *("reference_sequences", "distinct_sequences", "reference_taxa", "taxa_with_one_sequence"),
    "median_length",
)
SETTINGS = (*WHOLE_SETTINGS, "confidence", "method", "read_length", "levels")
REMEDY = (
    "Import the tables as `qiime tools export` wrote them, with no title, total or other row "
    "added or removed."
)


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

    @property
    def protocol(self) -> str:
        """Release 1.0.0 knew only the paper's, and stored no such setting."""
        return self.settings.set_index("setting")["value"].get("protocol", PAPER)


def parse_table(name: str, cells: pd.DataFrame) -> pd.DataFrame:
    """One table, from its cells as text. Columns that a later version may add are ignored."""
    columns = COLUMNS[name]
    if absent := [column for column in columns if column not in cells]:
        raise ValueError(
            f"{name}.tsv must have the columns {', '.join(columns)}, separated by tabs, but its "
            f"first line lacks {few(absent)}. {REMEDY}"
        )
    cells = cells.loc[(cells != "").any(axis=1), list(columns)]
    numeric = {column: kind for column, kind in columns.items() if kind is not str}
    figures = {}
    for column, kind in numeric.items():
        texts = cells[column].to_numpy(object)
        numbers = pd.to_numeric(texts, errors="coerce")
        if kind is int:
            what, sound = "a whole number", np.isfinite(numbers) & (numbers == np.round(numbers))
        elif column in SHARES:
            what, sound = "a share from 0 to 1", (numbers >= -ROUNDING) & (numbers <= 1 + ROUNDING)
        else:
            what, sound = "a number", ~np.isnan(numbers)
        if (wrong := ~sound & ((texts != "") | (kind is int))).any():
            rows = cells.loc[wrong, [*KEYS[name], column]]
            _refuse(name, f"has rows whose {column} is not {what}", rows)
        # Python's float gives back every digit that was written, and pandas's parser does not.
        figures[column] = np.array([float(text or "nan") for text in texts]).astype(kind)
    return cells.assign(**figures).reset_index(drop=True)


def check_scores(found: Scores, every_fold: bool = True) -> None:
    """Refuse tables that are not those of one whole cross-validation, or of some of its folds."""
    rows = {name: getattr(found, name)[keys] for name, keys in KEYS.items()}
    for name, keys in rows.items():
        if keys.empty:
            raise ValueError(f"{name}.tsv has a header but no rows. {REMEDY}")
        _refuse(name, "repeats rows", keys[keys.duplicated()])
    _check_settings(found.settings)

    habitats = found.habitats["habitat"].tolist()
    folds = range(1, int(found.setting("folds")) + 1)
    levels = range(1, found.setting("levels").count(";") + 2)
    known: dict[str, Collection] = {
        "habitat": habitats,
        "weighting": [*WEIGHTINGS, *habitats],
        "fold": folds,
        "level": levels,
    }
    for name, keys in rows.items():
        for column in keys.columns.intersection(list(known)):
            source = "settings.tsv" if column in ("fold", "level") else "habitats.tsv"
            strays = keys[~keys[column].isin(known[column])]
            _refuse(name, f"has rows whose {column} is not one that {source} gives", strays)

    unscored = rows["habitats"][~found.habitats["habitat"].isin(found.scores["habitat"])]
    _refuse("scores", "lacks habitats that habitats.tsv gives", unscored)
    taxa = found.taxa[["taxon"]].drop_duplicates()
    twice = taxa[taxa["taxon"].str.replace("\N{NO-BREAK SPACE}", " ").duplicated(keep=False)]
    _refuse("taxa", "spells taxa both with spaces and with no-break spaces", twice)

    if not every_fold:
        known["fold"] = found.scores["fold"].unique()
    used = {UNIFORM, BESPOKE, *found.scores["weighting"], *found.distances["weighting"]}
    known["weighting"] = sorted(used.union([AVERAGE, *habitats] if habitats[1:] else []))
    for name in ("scores", "distances", "taxa"):
        columns = [column for column in KEYS[name] if column in known]
        due = pd.MultiIndex.from_product([known[column] for column in columns], names=columns)
        absent = due[~due.isin(pd.MultiIndex.from_frame(rows[name][columns]))].to_frame()
        if "weighting" in absent:  # A habitat's own weights are called bespoke.
            absent = absent[absent["weighting"] != absent["habitat"]]
        _refuse(name, "lacks rows that the other tables call for", absent)


def _check_settings(settings: pd.DataFrame) -> None:
    absent = [name for name in SETTINGS if name not in set(settings["setting"])]
    _refuse("settings", "lacks rows", pd.DataFrame({"setting": absent}))
    whole = settings[settings["setting"].isin(WHOLE_SETTINGS)]
    wrong = whole[~whole["value"].str.fullmatch(r"\s*\d+\s*")]
    _refuse("settings", "has rows whose value is not a whole number", wrong)


def _refuse(name: str, fault: str, rows: pd.DataFrame) -> None:
    if len(rows):
        examples = (
            ", ".join(f"{column}={cell}" for column, cell in dict(zip(rows, row)).items())
            for row in rows.itertuples(index=False)
        )
        raise ValueError(f"{name}.tsv {fault} ({len(rows):,} in all): {few(examples)}. {REMEDY}")
