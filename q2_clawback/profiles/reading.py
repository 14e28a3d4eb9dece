"""Reads MetaPhlAn's and Bracken's tables, as they were written or as a spreadsheet saved them."""

from __future__ import annotations

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from scipy import sparse

from ..counts import Counts
from ..messages import few
from .clades import counted_once

LARGEST_FILE = 10**9
# The layout is worked out from this many rows; the rest are streamed.
HEAD = 500
LINE_START = 2000

NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,'\u2019\s]*(e[+-]?\d+)?\s*%?", re.IGNORECASE)
GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
SPACER = re.compile(r"(?<=\d)['\u2019\s](?=\d{3}(?!\d))")
ZERO = {"", "0", "0.0"}
ABSENT = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
LINEAGE = re.compile(r"[a-z]__|.*\|", re.IGNORECASE)
BINOMIAL = re.compile(r"\[?[A-Z][a-z]+\]?[ _][a-z]{2}")
LABEL_WORD = re.compile(r"(sample|taxon|taxa|clade|species|feature|name)(?![a-z])", re.IGNORECASE)
RANK_CODE = re.compile(r"[URDKPCOFGS]\d?|-")
DEFAULT_SAMPLE = re.compile(r"metaphlan\d?_analysis", re.IGNORECASE)

NAME_HEADINGS = ("clade_name", "name")
COUNT_HEADINGS = ("new_est_reads", "estimated_number_of_reads_from_the_clade")
SHARE_HEADINGS = ("relative_abundance", "new_est_reads", "fraction_total_reads")
NOT_SAMPLES = {
    *("ncbi_tax_id", "clade_taxid", "taxid", "tax_id", "coverage"),
    *("taxonomy_id", "taxonomy_lvl", "kraken_assigned_reads", "added_reads"),
}
TOTALS = {"total", "totals", "sum", "grand_total"}

NO_TABLE = (
    "The file has no rows with a taxon and an abundance. Give the table that MetaPhlAn or Bracken "
    "wrote. From a spreadsheet, save it as tab- or comma-separated text."
)


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def is_comment(self) -> bool:
        return next(filter(str.strip, self.cells)).lstrip().startswith("#")


class Column(NamedTuple):
    at: int
    title: str
    heading: str
    cells: list[str]


class Layout(NamedTuple):
    first_line: int
    name_column: int
    samples: dict[int, str]
    width: int
    is_counts: bool


def read_profiles(path: str | Path, counts: bool = False) -> Counts:
    """The table in a file, each clade counted once: as shares of each sample, or as read counts."""
    path = Path(path)
    if path.stat().st_size > LARGEST_FILE:
        raise ValueError(
            f"The file is larger than {LARGEST_FILE / 1e9:g} GB. Keep only its species rows, or "
            "import its samples in parts and merge the tables."
        )
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=99)
    try:
        rows = _rows(str(text.best() or "").replace("\0", "").splitlines(keepends=True))
        head = list(islice(rows, HEAD))
        layout = _layout(head, path.stem, counts)
        table = counted_once(_read_body(chain(head, rows), layout, counts))
    except csv.Error as error:
        raise ValueError(f"{NO_TABLE} ({error})") from error
    return table if counts else table.normalised()


def _rows(lines: list[str]) -> Iterator[Row]:
    starts = [line[:LINE_START] for line in lines[:HEAD] if re.match(r"[^#\w]*\w", line)]

    def separates(mark: str) -> bool:
        rows = (next(csv.reader([line], delimiter=mark)) for line in starts)
        numeric = sum(any(NUMBER.fullmatch(cell.strip()) for cell in row[1:]) for row in rows)
        return 4 * numeric > len(starts)

    # Commas come last, as they may be decimal marks.
    delimiter = next(filter(separates, "\t;,"), "\t")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return (Row(reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))


def _heading(cell: str) -> str:
    return re.sub(r"\W+", "_", cell.casefold()).strip("_")


def _is_word(cell: str) -> bool:
    return cell[:1].isalpha() and cell.casefold() not in ABSENT


def _is_taxon(row: Row) -> bool:
    """Whether a row is plainly a taxon with its abundance, and not a heading or metadata."""
    words = [cell for cell in row.filled if not NUMBER.fullmatch(cell)]
    if row.is_comment or not words or len(words) == len(row.filled):
        return False
    is_binomial = BINOMIAL.match(words[0]) and not LABEL_WORD.match(words[0])
    return bool(LINEAGE.match(words[0]) or is_binomial or words[0] in ("UNKNOWN", "UNCLASSIFIED"))


def _header(head: list[Row]) -> Row | None:
    top = head[: next((at for at, row in enumerate(head) if _is_taxon(row)), len(head))]
    known = {"clade_name", *COUNT_HEADINGS, *SHARE_HEADINGS, *NOT_SAMPLES}
    for row in top:
        if known.intersection(map(_heading, row.filled)) and len(row.filled) > 1:
            return row
    # Titles are narrower than the header, and MetaPhlAn 2 writes its header as a comment.
    wide = [row for row in top if any(map(str.strip, row.cells[1:]))]
    wide = [row for row in wide if not row.is_comment] or wide[-1:]
    return max(wide, key=lambda row: sum(bool(c.strip()) for c in row.cells[1:]), default=None)


def _layout(head: list[Row], file_name: str, counts: bool) -> Layout:
    header = _header(head)
    header_line = header.line if header else 0
    body = [row for row in head if row.line > header_line and not row.is_comment]
    body = [row for row in body if len(row.filled) > 1]
    if not any(NUMBER.fullmatch(cell) for row in body for cell in row.filled):
        raise ValueError(NO_TABLE)
    titles = [cell.strip() for cell in header.cells] if header else [""] * len(body[0].cells)
    if {len(row.cells) for row in body} == {len(titles) + 1} and body[0].cell(len(titles)):
        titles.insert(0, "")  # R leaves out the heading of the row names.
    columns = [
        Column(at, title, _heading(title), [row.cell(at) for row in body])
        for at, title in enumerate(titles)
    ]
    name_column = _name_column(columns)
    samples, is_counts = _sample_columns(columns, name_column, counts)
    if len(samples) == 1:
        samples = {at: _only_sample(name, head, file_name) for at, name in samples.items()}
    _check_sample_names(samples)
    first_line = _first_line(body, name_column, list(samples), header_line)
    return Layout(first_line, name_column, samples, len(titles), is_counts)


def _name_column(columns: list[Column]) -> int:
    others = [column for column in columns if column.heading not in NOT_SAMPLES]
    if any(_has_rank_codes(column) for column in others):
        raise ValueError(
            "This is a Kraken-style report, with a column of rank codes. Give the table that "
            "Bracken wrote with -o, with its header."
        )
    named = (column for column in others if column.heading in NAME_HEADINGS)
    worded = (c for c in others if 2 * sum(map(_is_name, c.cells)) > len(c.cells))
    for column in chain(named, worded):
        return column.at
    raise ValueError(NO_TABLE)


def _has_rank_codes(column: Column) -> bool:
    return all(RANK_CODE.fullmatch(cell) for cell in (column.title or "-", *column.cells))


def _sample_columns(
    columns: list[Column], name_column: int, counts: bool
) -> tuple[dict[int, str], bool]:
    """The sample in each column of abundances, and whether the header calls them read counts."""
    position = {column.heading: column.at for column in columns}
    for heading in COUNT_HEADINGS + SHARE_HEADINGS if counts else SHARE_HEADINGS:
        if heading in position:
            if counts and heading not in COUNT_HEADINGS:
                raise ValueError(_not_counts(f"has only the column {heading}"))
            return {position[heading]: ""}, heading in COUNT_HEADINGS
    combined = {c.at: c.title[: -len("_num")] for c in columns if c.heading.endswith("_num")}
    if combined and any(heading.endswith("_frac") for heading in position):
        return combined, True

    def is_sample(column: Column) -> bool:
        if column.at == name_column or column.heading in NOT_SAMPLES | TOTALS:
            return False
        if any(map(NUMBER.fullmatch, column.cells)):
            # Row numbers have no heading, and stand before the names.
            return bool(column.title) or column.at > name_column
        return bool(column.title) and not any(_is_word(c) or "|" in c for c in column.cells)

    samples = {column.at: column.title for column in filter(is_sample, columns)}
    if not samples:
        raise ValueError(NO_TABLE)
    return samples, False


def _is_name(cell: str) -> bool:
    return _is_word(cell.lstrip("['"))


def _only_sample(title: str, head: list[Row], file_name: str) -> str:
    stated = [row.cell(1) for row in head if _heading(row.cell(0)) == "sampleid"]
    names = (name for name in (title, *stated) if name and not DEFAULT_SAMPLE.fullmatch(name))
    return next(names, file_name)


def _check_sample_names(samples: dict[int, str]) -> None:
    nameless = [str(column + 1) for column, name in samples.items() if not name]
    if nameless:
        raise ValueError(
            f"{len(nameless):,} columns of numbers have no heading (columns {few(nameless)}). "
            "Keep the header line that the profiler wrote, or name each sample."
        )
    repeated = [name for name, uses in Counter(samples.values()).items() if uses > 1]
    if repeated:
        raise ValueError(
            f"{len(repeated):,} sample names head more than one column: {few(repeated)}. Give "
            "each sample its own name."
        )


def _is_metadata(name: str, values: list[str]) -> bool:
    """Whether a row describes the samples in words, as `body_site` or a repeated header does."""
    if len(values) == 1 and BINOMIAL.match(name) and not LABEL_WORD.match(name):
        return False
    filled = [value for value in values if value.casefold() not in ABSENT]
    return not LINEAGE.match(name) and 2 * sum(map(_is_word, filled)) > len(filled)


def _first_line(body: list[Row], name_column: int, columns: list[int], header_line: int) -> int:
    """Where the taxa start: below the rows of metadata, some of which may hold only numbers."""
    last = header_line
    for row in body:
        values = [row.cell(column) for column in columns]
        if _is_metadata(row.cell(name_column), values) and (len(columns) > 1 or row is body[0]):
            last = row.line
        elif _is_taxon(row):
            return last + 1
    return header_line + 1


def _read_body(rows: Iterator[Row], layout: Layout, counts: bool) -> Counts:
    names, lines, bounds = [], [], [0]
    columns, codes = array("i"), array("i")
    texts: dict[str, int] = {}
    for row in rows:
        name = " ".join(row.cell(layout.name_column).split())
        if row.line < layout.first_line or row.is_comment or _heading(name) in TOTALS:
            continue
        if any(map(str.strip, row.cells[layout.width :])):
            raise ValueError(
                f"Line {row.line:,} has more cells than the header's {layout.width:,}: "
                f"{few(row.filled, 6)}. Put quotes around any name that holds the separator."
            )
        cells = row.cells + [""] * (layout.width - len(row.cells))
        values = {
            sample: cells[column].strip()
            for sample, column in enumerate(layout.samples)
            if cells[column] not in ZERO
        }
        is_note = not values and len(row.filled) == 1
        is_header = _heading(name) in NAME_HEADINGS
        is_words = len(values) > 1 and _is_metadata(name, list(values.values()))
        is_units = not (name or any(map(NUMBER.fullmatch, values.values())))
        if is_note or is_header or is_words or is_units:
            continue
        if not name:
            raise ValueError(f"Line {row.line:,} has abundances but no name. Name or delete it.")
        names.append(name)
        lines.append(row.line)
        columns.extend(values)
        codes.extend(texts.setdefault(text, len(texts)) for text in values.values())
        bounds.append(len(codes))
    if not names:
        raise ValueError(NO_TABLE)

    numbers = _numbers(list(texts), layout.is_counts)[np.array(codes, np.intp)]

    def examples(bad: np.ndarray) -> str:
        first, spellings = np.flatnonzero(bad)[:4], list(texts)
        rows = np.searchsorted(bounds, first, "right") - 1
        return few(f"{spellings[codes[at]]} on line {lines[row]}" for at, row in zip(first, rows))

    bad = ~np.isfinite(numbers) | (numbers < 0)
    if bad.any():
        raise ValueError(
            f"The abundance cannot be read in {bad.sum():,} of the cells: {examples(bad)}. Use "
            "numbers from 0 up, all with the same decimal mark."
        )
    if counts and (numbers % 1).any():
        raise ValueError(_not_counts(f"has fractions, such as {examples(numbers % 1 > 0)}"))
    samples = np.array(list(layout.samples.values()), object)
    matrix = sparse.csr_matrix((numbers, columns, bounds), (len(names), len(samples)))
    matrix.eliminate_zeros()
    table = Counts(np.array(names, object), samples, matrix)
    return table.collapsed(*pd.factorize(table.features))


def _not_counts(reason: str) -> str:
    return (
        f"The file has no read counts: it {reason}. Import it as FeatureTable[RelativeFrequency], "
        "with the format that does not have Counts in its name."
    )


def _numbers(texts: list[str], is_counts: bool) -> np.ndarray:
    """The value of each spelling, or NaN. The table as a whole decides what a comma means."""
    bare = [SPACER.sub("", text.rstrip("% ")) for text in texts]
    telling = [text for text in bare if not GROUPED.fullmatch(text) and NUMBER.fullmatch(text)]
    marks = {max(".,", key=text.rfind) for text in telling if "." in text or "," in text}
    doubtful = [text for text in bare if "," in text and GROUPED.fullmatch(text)]
    if doubtful and not marks and not is_counts:
        raise ValueError(
            f"In {few(doubtful)}, the comma could mark decimals or thousands. Save the table "
            "with decimal points and without thousands separators."
        )
    decimal, thousands = (",", ".") if marks == {","} else (".", ",")

    def value(text: str) -> float:
        if text.casefold() in ABSENT:
            return 0.0
        if is_counts and GROUPED.fullmatch(text) and not marks:
            return float(re.sub("[.,]", "", text))
        whole, mark, fraction = text.partition(decimal)
        if GROUPED.fullmatch(whole):
            whole = whole.replace(thousands, "")
        if thousands in whole or not NUMBER.fullmatch(text):
            return np.nan
        try:
            return float(f"{whole}.{fraction}" if mark else whole)
        except ValueError:
            return np.nan

    scale = [0.01 if text.endswith("%") else 1.0 for text in texts]
    return np.array([value(text) for text in bare], float) * scale
