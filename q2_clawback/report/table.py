"""A table that can be searched, sorted, paged and downloaded.

    Table("scores", frame, {"Error": "percent", "Command": "copy"}, filters=["Habitat"])

The frame's column names are the headings, its order is the first order, and its index is ignored.
A column is shown by its dtype, as `text`, `count` or `number`, unless `formats` says:

    percent   a share from 0 to 1
    bar       the same, with a bar
    lineage   text that wraps between ranks
    id        one line of fixed-width text, cut short: hashes and sequences
    list      a long text, in a box that scrolls
    copy      fixed-width text with a button that copies it

Each column in `filters` gets a menu of its values. A column of rank titles sorts from the top rank
down. The browser draws one page of rows at a time, from data inside the page, so 200,000 rows stay
quick and nothing is fetched. A repeated text is stored once and a number in full, so round the
figures of a long table. The link downloads the rows that the search leaves, in the order shown.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..taxonomy import RANK_TITLES
from ..tsv import cells_of, write_tsv

CELL_BREAK = re.compile(r"[\t\r\n\0]")
FORMULA = re.compile(r"\s*[=+\-@]")
# A numbered level stands where it would among the usual seven, which start at the kingdom.
RANK_ORDER = {title.casefold(): place for place, title in enumerate(RANK_TITLES.values())}
RANK_ORDER.update({f"level {level}": level for level in range(1, 100)})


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
                column["values"] = _as_numbers(values)
            else:
                usual = "text"
                texts = _as_text(values)
                distinct = texts.unique().tolist()
                are_ranks = all(text.casefold() in RANK_ORDER for text in distinct if text)
                column["texts"] = sorted(distinct, key=_rank_order if are_ranks else str.casefold)
                column["values"] = pd.Index(column["texts"], object).get_indexer(texts).tolist()
                if heading in self.filters:
                    column["menu"] = column["texts"] if are_ranks else distinct
            columns.append({**column, "format": self.formats.get(heading, usual)})
        return columns

    def save(self, folder: Path) -> None:
        """Write every row as TSV, for programs that read the exported folder."""
        columns = (
            cells_of(values, _as_figure)
            if _is_numeric(values)
            else cells_of(_as_text(values), _as_cell)
            for _, values in self.frame.items()
        )
        headings = [_as_cell(str(heading)) for heading in self.frame.columns]
        write_tsv(folder / f"{self.name}.tsv", headings, columns)


def _is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def _as_numbers(values: pd.Series) -> list[float | None]:
    numbers = values.to_numpy(float, na_value=np.nan).tolist()
    return [int(n) if n.is_integer() else n if math.isfinite(n) else None for n in numbers]


def _as_figure(number: float) -> str:
    return str(number).removesuffix(".0")


def _rank_order(title: str) -> int:
    return RANK_ORDER.get(title.casefold(), len(RANK_ORDER))


def _as_text(values: pd.Series) -> pd.Series:
    return values.astype(object).where(values.notna(), "").map(str)


def _as_cell(text: str) -> str:
    """Text that stays in one cell, and that a spreadsheet will not run as a formula."""
    text = CELL_BREAK.sub(" ", text)
    return "'" + text if FORMULA.match(text) else text
