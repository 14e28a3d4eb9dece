"""How the scores of a cross-validation are stored: a folder of plain TSV tables.

The steps of one run also pass each other the relatives of the variants.
"""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from qiime2.plugin import BinaryFileFormat, SemanticType, TextFileFormat, ValidationError, model

from ..evaluation.scores import COLUMNS, REMEDY, Scores, check_scores, parse_table

ClawbackScores = SemanticType("ClawbackScores")
ClawbackFoldScores = SemanticType("ClawbackFoldScores")
ClawbackRelatives = SemanticType("ClawbackRelatives")

# Text that a spreadsheet would run is stored behind an apostrophe, which reading takes off.
FORMULA = r"'*\s*[=+\-@]"
UNGUARDED, GUARDED = re.compile(f"^(?={FORMULA})"), re.compile(f"^'(?={FORMULA})")


class ClawbackScoreTableFormat(TextFileFormat):
    """One table of the scores: tab-separated UTF-8 under a line of column names."""

    def _validate_(self, level: str) -> None:
        _read_table(self.path, rows=5 if level == "min" else None)


class ClawbackScoresDirectoryFormat(model.DirectoryFormat):
    """The scores of a cross-validation, or of one of its folds."""

    scores = model.File("scores.tsv", format=ClawbackScoreTableFormat)
    distances = model.File("distances.tsv", format=ClawbackScoreTableFormat)
    taxa = model.File("taxa.tsv", format=ClawbackScoreTableFormat)
    habitats = model.File("habitats.tsv", format=ClawbackScoreTableFormat)
    settings = model.File("settings.tsv", format=ClawbackScoreTableFormat)


class ClawbackRelativesFormat(BinaryFileFormat):
    """NumPy arrays, which only the release that wrote them reads."""

    def _validate_(self, level: str) -> None:
        if not zipfile.is_zipfile(self.path):
            raise ValidationError("This is not a NumPy archive. Run cross-validate again.")


ClawbackRelativesDirectoryFormat = model.SingleFileDirectoryFormat(
    "ClawbackRelativesDirectoryFormat", "relatives.npz", ClawbackRelativesFormat
)


@contextmanager
def _as_validation_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValidationError(str(error)) from error


@_as_validation_error()
def _read_table(path: Path, rows: Any = None) -> pd.DataFrame:
    try:
        # A habitat may be called NA. Read as a row, the header fixes the number of columns.
        cells = pd.read_csv(path, sep="\t", header=None, dtype=str, na_filter=False, nrows=rows)
    except ValueError as error:
        cause = str(error).strip()
        raise ValueError(
            f"{path.name} is not a tab-separated UTF-8 table: {cause}. {REMEDY}"
        ) from error
    cells = cells.set_axis(cells.iloc[0].str.strip().str.lower().tolist(), axis=1).iloc[1:]
    table = parse_table(path.stem, cells.loc[:, ~cells.columns.duplicated()])
    return _replace_in_text(table, path.stem, GUARDED, "")


def _replace_in_text(table: pd.DataFrame, name: str, old: re.Pattern, new: str) -> pd.DataFrame:
    texts = [column for column, kind in COLUMNS[name].items() if kind is str]
    return table.assign(**{text: table[text].str.replace(old, new, regex=True) for text in texts})


def write_scores(found: Scores) -> ClawbackScoresDirectoryFormat:
    folder = ClawbackScoresDirectoryFormat()
    for name in COLUMNS:
        table = _replace_in_text(getattr(found, name), name, UNGUARDED, "'")
        table.to_csv(Path(str(folder), f"{name}.tsv"), sep="\t", index=False)
    return folder


def read_scores(folder: ClawbackScoresDirectoryFormat) -> Scores:
    return Scores(**{name: _read_table(Path(str(folder), f"{name}.tsv")) for name in COLUMNS})


def view_scores(folder: ClawbackScoresDirectoryFormat) -> pd.DataFrame:
    return _read_table(Path(str(folder), "scores.tsv"))


def check_every_fold(data: Scores, level: str) -> None:
    with _as_validation_error():
        check_scores(data)


def check_own_fold(data: Scores, level: str) -> None:
    with _as_validation_error():
        check_scores(data, every_fold=False)


def register(plugin: Any) -> None:
    plugin.register_formats(ClawbackScoreTableFormat, ClawbackScoresDirectoryFormat)
    plugin.register_formats(ClawbackRelativesFormat, ClawbackRelativesDirectoryFormat)
    plugin.register_semantic_types(ClawbackScores, ClawbackFoldScores, ClawbackRelatives)
    plugin.register_semantic_type_to_format(ClawbackRelatives, ClawbackRelativesDirectoryFormat)
    for semantic_type in (ClawbackScores, ClawbackFoldScores):
        plugin.register_semantic_type_to_format(semantic_type, ClawbackScoresDirectoryFormat)
    for transformer in (write_scores, read_scores, view_scores):
        plugin.register_transformer(transformer)
    plugin.register_validator(ClawbackScores)(check_every_fold)
    plugin.register_validator(ClawbackFoldScores)(check_own_fold)
