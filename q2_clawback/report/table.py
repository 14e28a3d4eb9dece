"""A table that can be searched, sorted, paged and downloaded.

    Table("scores", frame, {"Error": "percent", "Command": "copy"}, filters=["Habitat"])

The frame's column names are the headings, its order is the first order, and its index is ignored.
A column is shown by its dtype, as `text`, `count` or `number`, unless `formats` says:

    percent   a share from 0 to 1
    bar       the same, with a bar
    lineage   text that wraps between ranks
    id        one line of fixed-width text, cut short: hashes and sequences
    copy      fixed-width text with a button that copies it

Each column in `filters` gets a menu of its values. The browser draws one page of rows at a time,
from data inside the page, so 200,000 rows stay quick and nothing is fetched.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

CELL_BREAK = re.compile(r"[\t\r\n\0]")
FORMULA = re.compile(r"\s*[=+\-@]")


@dataclass(frozen=True)
class Table:
    """`name` is the element's id and the stem of the TSV file: ours, never a user's text."""

    name: str
    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    filters: Sequence[str] = ()
    page_size: int = 20

    template = "table.html"

    def columns(self) -> list[dict[str, Any]]:
        """What table.js reads. Text is stored once, sorted, and rows hold its position."""
        columns = []
        for heading, values in self.frame.items():
            column: dict[str, Any] = {"heading": str(heading)}
            if _is_numeric(values):
                usual = "count" if pd.api.types.is_integer_dtype(values) else "number"
                numbers = values.to_numpy(float, na_value=np.nan)
                column["values"] = np.where(np.isfinite(numbers), numbers, None).tolist()
            else:
                usual = "text"
                texts = _as_text(values)
                distinct = texts.unique().tolist()
                column["texts"] = sorted(distinct, key=str.casefold)
                column["values"] = pd.Index(column["texts"], object).get_indexer(texts).tolist()
                if heading in self.filters:
                    column["menu"] = distinct
            columns.append({**column, "format": self.formats.get(heading, usual)})
        return columns

    def save(self, folder: Path) -> None:
        """Write every row as TSV, with numbers in full."""
        inert = pd.concat(
            [
                values if _is_numeric(values) else _as_text(values).map(_as_cell)
                for _, values in self.frame.reset_index(drop=True).items()
            ],
            axis=1,
        )
        headings = [_as_cell(str(heading)) for heading in self.frame.columns]
        inert.to_csv(folder / f"{self.name}.tsv", sep="\t", header=headings, index=False)


def _is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def _as_text(values: pd.Series) -> pd.Series:
    return values.astype(object).where(values.notna(), "").map(str)


def _as_cell(text: str) -> str:
    """Text that stays in one cell, and that a spreadsheet will not run as a formula."""
    text = CELL_BREAK.sub(" ", text)
    return "'" + text if FORMULA.match(text) else text
