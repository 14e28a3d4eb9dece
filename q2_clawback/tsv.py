"""Writes a table as pandas's `to_csv` would, which is slow with long text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Callable

import numpy as np
import pandas as pd

NEEDS_QUOTES = re.compile('["\t\r\n]')


def cells_of(column: pd.Series, as_text: Callable[[Any], str] = str) -> list[str]:
    """Each distinct value is formatted once. A missing one, coded -1, is the empty cell."""
    codes, values = pd.factorize(column)
    return np.array([*map(as_text, values.tolist()), ""], object)[codes].tolist()


def write_tsv(path: str | Path, headings: Iterable[str], columns: Iterable[Sequence[str]]) -> None:
    quoted = [_quoted([heading, *cells]) for heading, cells in zip(headings, columns)]
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in map("\t".join, zip(*quoted)))


def _quoted(cells: list[str]) -> list[str]:
    if not any('"' in cell or "\t" in cell or "\n" in cell for cell in cells):
        return cells
    return ['"{}"'.format(c.replace('"', '""')) if NEEDS_QUOTES.search(c) else c for c in cells]
