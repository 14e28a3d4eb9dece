"""The cells of a delimited file, and the numbers in them, however a spreadsheet saved them."""

from __future__ import annotations

import io
import re
from array import array
from collections.abc import Iterator
from functools import lru_cache
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_path

from ..messages import few

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
END = "\1"
AS_TEXT = {"sep": "\2", "names": [0], "dtype": str, "na_filter": False, "skip_blank_lines": False}
ABSENT = {"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "n.d."}
SPACER = re.compile(r"(?<=\d)['\u2019\s](?=\d{3}(?!\d))")
# What a number says of its file's decimal mark. The two that could be thousands say nothing.
WHOLE, EITHER_POINT, EITHER_COMMA, POINT, COMMA, UNREADABLE = range(6)
SPELLINGS = re.compile(
    r"\+?(?:(\d+(?:e[+-]?\d+)?)|([1-9]\d{0,2}\.\d{3})|([1-9]\d{0,2},\d{3})"
    r"|((?:[1-9]\d{0,2}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d*)?(?:e[+-]?\d+)?)"
    r"|((?:[1-9]\d{0,2}(?:\.\d{3})+|\d+|(?=,\d))(?:,\d*)?(?:e[+-]?\d+)?))\s*(?:%|$)"
)


def rows_of(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with its line. Only a part of the file is held at a time."""
    encoding = getattr(from_path(path, cp_isolation=ENCODINGS, threshold=99).best(), "encoding", "")
    with path.open(encoding=encoding or "latin_1") as file:
        starts = [line[:2000] for line in islice(file, 500) if re.match(r"[^#\w]*\w", line)]
        # Commas come last, as they may be decimal marks.
        before = {d: sum(bool(re.search(d + r'[" ]*[+-]?\d', s)) for s in starts) for d in "\t;,"}
        mark = next((mark for mark in before if 4 * before[mark] > len(starts)), "\t")
        file.seek(0)
        numbered = count(1)
        while lines := file.readlines(2**17):
            # No cell spans lines, so a stray quote cannot swallow the rows below it.
            lines = [s.replace('"', "") if s.count('"') % 2 else s for s in lines]
            lines = [re.sub(f'[\0-\2\ufeff\n]| +(?="[^{mark}\n])', "", s) for s in lines]
            # One cell a record: pandas is slow with thousands of columns, and pads short lines.
            text = io.StringIO("".join(f"{END}{mark}{line}{mark}" for line in lines) + END)
            cells = pd.read_csv(text, lineterminator=mark, **AS_TEXT)[0].to_numpy()
            ends = np.flatnonzero(cells == END)
            for start, end, line in zip(ends, ends[1:], numbered):
                if any(map(str.strip, cells[start + 1 : end])):
                    yield line, cells[start + 1 : end].tolist()


@lru_cache(maxsize=2**10)
def _number(cell: str) -> tuple[float, int]:
    text = cell.strip().casefold()
    match = SPELLINGS.fullmatch(text) or SPELLINGS.fullmatch(SPACER.sub("", text))
    if not match or not match.lastindex:
        return (0.0, WHOLE) if text in ABSENT else (np.nan, UNREADABLE)
    kind = match.lastindex - 1
    digits = match[kind + 1].replace({POINT: ",", COMMA: "."}.get(kind, " "), "")
    return float(digits.replace(",", ".")) / (100 if text[-1] == "%" else 1), kind


def is_number(cell: str) -> bool:
    return cell.strip().casefold() not in ABSENT and _number(cell.lstrip("-"))[1] != UNREADABLE


def is_word(cell: str) -> bool:
    return cell.lstrip(" ['")[:1].isalpha() and cell.strip().casefold() not in ABSENT


class Numbers:
    """Cells' values. 1,234 and 1.234 count as decimals until the whole table has had its say."""

    def __init__(self) -> None:
        self.values, self.kinds, self.first = array("d"), array("b"), dict[int, str]()

    def read(self, cells: list[str], line: int) -> None:
        for cell in cells:
            value, kind = _number(cell)
            self.values.append(value)
            self.kinds.append(kind)
            if value and kind not in self.first:
                self.first[kind] = f"{cell.strip()} on line {line:,}"

    def settle(self, are_counts: bool, are_per_cent: bool, wants_counts: bool) -> None:
        values, kinds = np.frombuffer(self.values), np.frombuffer(self.kinds, np.int8)
        marks = [kind for kind in (POINT, COMMA) if kind in self.first]
        bad = [UNREADABLE] if UNREADABLE in self.first else marks if len(marks) > 1 else []
        if bad:
            raise ValueError(
                f"The abundance cannot be read in {np.isin(kinds, bad).sum():,} of the cells: "
                f"{few(map(self.first.get, bad))}. Use numbers from 0 up, with one decimal mark."
            )
        either = [kind for kind in (EITHER_POINT, EITHER_COMMA) if kind in self.first]
        matters = wants_counts or len(self.first) > 1  # Else the shares are the same either way.
        if either and matters and not (marks or are_counts or are_per_cent):
            raise ValueError(
                f"In {few(map(self.first.get, either))}, the mark could stand for decimals or "
                "thousands. Save the table with no thousands separators, or with four decimals."
            )
        thousands = [EITHER_COMMA if m == POINT else EITHER_POINT for m in marks]
        grouped = np.isin(kinds, np.int8(thousands or (either if are_counts else [])))
        values[grouped] = np.round(values[grouped] * 1000)
