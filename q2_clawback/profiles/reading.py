"""Reads the tables of MetaPhlAn, Kraken and Bracken, and plain tables of taxa by samples."""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ..counts import Counts
from ..messages import few
from .clades import counted_once
from .names import ID_ADVICE, is_unclassified
from .sheet import ABSENT, Numbers, is_number, is_word, rows_of

# Headings: the abundances of MetaPhlAn and Bracken, the best first; names; what is no sample.
COUNTS = ("new_est_reads", "estimated_number_of_reads_from_the_clade")
SHARES = ("relative_abundance", "new_est_reads", "fraction_total_reads")
NAMES = ("clade_name", "name", "taxonomy", "lineage", "taxon", "species")
RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
AVERAGE = re.compile(r"(mean|average|avg|median)(_(rel\w+|abundance))?")
ANNOTATION = re.compile(
    r"(\w+_)?tax(on|onomy)?_?(ids?|lvl)(_\w+)?|(ncbi_|otu_)?id|no|index|row(_n\w+)?|unnamed_0|#"
    r"|rank|coverage|(kraken_assigned|added)_reads|average_genome\w+|additional_species\w*|notes?"
    r"|(grand_|row_)?(totals?|sum)(_reads)?|sd|sem?|std|st_?d?_?dev|variance|min|max|prevalence"
)
# Rows: one of a Kraken report; totals and facts about samples; names that are plainly taxa.
KRAKEN = re.compile(r"((?:[^\t]*\t){3,}) *([URDKPCOFGS]\d*|-)\t *\d[\d.,e+E]*\t *[^\d\s]")
MEASURE = re.compile(
    r"(?i)(grand|(sub)?totals?|sum|mean|average|median|samples?|subject|taxon|taxa|clade|species"
    r"|name|feature|body|host|age|bmi|weight|height|sex|visit|days?|weeks?|time(point)?|batch|ph"
    r"|reads?|depth|library|sequencing|number|shannon|simpson|richness|study|group)(?![a-z])"
)
LINEAGE = re.compile(r"[a-zA-Z]__|D_\d+__|[dk]_[A-Z]|.*\||\w+; ?[A-Z]|UNKNOWN$|UNCLASSIFIED$")
BINOMIAL = re.compile(r"['\[]?[A-Z][a-z]{2,}\]?(_[A-Z]+)?[ _](?!id\b)[a-z]{2}|Candidatus[ _]")
NO_TABLE = (
    "The file has no rows with a taxon and an abundance. Give the table that MetaPhlAn, Kraken or "
    "Bracken wrote. From a spreadsheet, save it as tab- or comma-separated text."
)
NOT_KRAKEN = "The columns are not in the order of a Kraken 2 report. Give one as it was written."
NO_COUNTS = (
    "The file has no read counts: it has {}. Import it as FeatureTable[RelativeFrequency], with "
    "the format that does not have Counts in its name."
)


def read_profiles(path: str | Path, counts: bool = False) -> tuple[Counts, pd.DataFrame]:
    """Each clade counted once, as shares or as reads; and the samples' metadata, as text."""
    rows = rows_of(Path(path))
    head = {line: [cell.rstrip() for cell in row] for line, row in islice(rows, 60)}
    headings = {_heading(cell) for row in head.values() for cell in row[:9] + row[-9:]}
    is_kraken = any(KRAKEN.match("\t".join(row)) for row in head.values())
    is_kraken &= headings.isdisjoint(["taxonomy_lvl", "clade_name"])
    layout = _KrakenReport(head) if is_kraken else _Table(head, counts)
    samples = _sample_names(list(layout.samples.values()), head.values(), Path(path).stem)
    table, metadata = _read(chain(head.items(), rows), layout, samples, counts)
    del head
    table = counted_once(table)
    return table if counts else table.normalised(), pd.DataFrame(metadata, samples)


def _heading(cell: str) -> str:
    return re.sub(r"\W+", "_", cell.casefold()).strip("_") or cell


def _is_comment(row: list[str]) -> bool:
    return next(filter(str.strip, row)).lstrip().startswith("#") and row[0] != "#"


def _is_taxon(name: str) -> bool:
    return bool(LINEAGE.match(name) or (BINOMIAL.match(name) and not MEASURE.match(name)))


class _Table:
    """A header that names the columns, as MetaPhlAn, Bracken and spreadsheets write."""

    def __init__(self, head: dict[int, list[str]], counts: bool) -> None:
        self.header_line = _header_line(head)
        below = {n: row for n, row in head.items() if n > self.header_line and not _is_comment(row)}
        body = [row for row in below.values() if any(map(is_number, row))]
        if not body:
            raise ValueError(NO_TABLE)
        titles = [title.strip() for title in head.get(self.header_line, [""] * len(body[0]))]
        if {len(row) for row in body[:-1] or body} == {len(titles) + 1} and body[0][-1]:
            titles.insert(0, "")  # R leaves out the heading of the row names.
        self.width, keys = len(titles), [_heading(title) for title in titles]
        columns = [[row[at] for row in body if at < len(row)] for at in range(self.width)]
        text = [at for at, c in enumerate(columns) if sum(map(is_word, c)) > sum(map(is_number, c))]
        named = [at for name in NAMES for at in text if keys[at] == name]
        choices = named or [at for at in text if keys[at] not in ("taxonomy_lvl", "rank")]
        if {"tot_all", "taxreads"}.intersection(keys) or not choices:
            raise ValueError(NOT_KRAKEN if choices else f"{NO_TABLE} {ID_ADVICE}")
        self.first = first = choices[0]
        self.ranks = {at: rank[0] for rank in RANKS for at in text if keys[at] == rank}
        if len(self.ranks) < 2 or (named and "species" not in keys):
            self.ranks = {}
        if {keys[first] or "?", "sample", "sample_id"} & {keys[at] for at in text if at != first}:
            raise ValueError(
                "The table repeats its names. Give one row a taxon, one column a sample."
            )
        # A column of words is an annotation. So are row numbers, with no heading, before the names.
        used = [at for at, c in enumerate(columns) if titles[at] or (at > first and any(c))]
        used = [at for at in used if at not in text and not any(map(LINEAGE.match, columns[at]))]
        numeric = {at: keys[at] for at in used if not ANNOTATION.fullmatch(keys[at])}
        self.samples, self.is_counts = _samples(numeric, titles, counts)
        names = {line: row[first].strip() for line, row in below.items() if row[first:]}
        start = next((line for line, name in names.items() if _is_taxon(name)), 0)
        if not start and 2 * sum(map(_is_taxon, self.samples.values())) > len(self.samples) > 1:
            raise ValueError(f"The taxa are columns: {few(self.samples.values())}. Transpose them.")
        # Above the taxa, a row of words or a name such as `crp` shows that the metadata goes on.
        ends = [n for n in names if re.fullmatch(r"(?!un|oth)[a-z_]+|[A-Z_]+", names[n])]
        ends += [n for n in names if all(map(is_word, below[n][first + 1 :][:9]))]
        self.last_metadata = max((line for line in ends if line < start), default=0)
        self.is_prefixed = 2 * sum("__" in name for name in names.values()) > len(names)
        self.title, self.start = titles[first], start

    def name_of(self, row: list[str]) -> str | None:
        cells = [(rank, row[at].strip().split("__")[-1]) for at, rank in self.ranks.items()]
        parts = [f"{rank}__{name * (name.lower() not in ABSENT)}" for rank, name in cells if name]
        lone = " ".join(" ".join(row[at] for at in self.ranks or [self.first]).split())
        return "|".join(parts) if parts and not MEASURE.match(lone) else lone

    def is_metadata(self, name: str, values: list[str], line: int) -> bool:
        if _is_taxon(name) or is_unclassified(name):
            return False
        worded = 2 * sum(map(is_word, values)) > max(sum(map(bool, values)), 2)
        if worded or MEASURE.match(name) or name == self.title or line <= self.last_metadata:
            return True
        if self.is_prefixed and line > self.start:
            raise ValueError(f"{few([name])} on line {line:,} is not a taxon. Delete its row.")
        return self.is_prefixed


def _header_line(head: dict[int, list[str]]) -> int:
    widths = {}
    for line, row in head.items():
        name = next(filter(is_word, row), "").strip()
        has_values = any(map(is_number, row)) or (LINEAGE.match(row[0]) and any(row[1:]))
        if has_values and _is_taxon(name) and not _is_comment(row):
            break
        if any(row[1:]) and {"clade_name", *COUNTS, *SHARES}.intersection(map(_heading, row)):
            return line
        if any(row[1:]):  # Titles are narrower, and some headers are written as the last comment.
            is_aside = _is_comment(row) and _heading(row[0]) not in ("sampleid", "classification")
            widths[line] = (0, line) if is_aside else (sum(map(bool, row[1:])), -line)
    return max(widths, key=widths.__getitem__, default=0)


def _samples(keys: dict[int, str], titles: list[str], counts: bool) -> tuple[dict[int, str], bool]:
    """The sample in each column of abundances, and whether the header calls them read counts."""
    preferred = COUNTS + SHARES if counts else SHARES
    if known := next((key for key in preferred if key in keys.values()), None):
        if unknown := [titles[at] for at, key in keys.items() if key not in COUNTS + SHARES]:
            raise ValueError(f"Other numbers stand beside {known}: {few(unknown)}. Delete them.")
        if counts and known not in COUNTS:
            raise ValueError(NO_COUNTS.format(f"only the column {known}"))
        return {at: "" for at, key in keys.items() if key == known}, known in COUNTS
    combined = {at: titles[at][:-4] for at, key in keys.items() if key.endswith("_num")}
    if combined and any(key.endswith("_frac") for key in keys.values()):
        return combined, True
    chosen = [at for at, key in keys.items() if not AVERAGE.fullmatch(key)] or list(keys)
    if (nameless := [at + 1 for at in chosen if not titles[at]]) and len(chosen) > 1:
        raise ValueError(f"Columns {few(nameless)} have numbers but no heading. Name each sample.")
    return {at: titles[at] for at in chosen}, False


class _KrakenReport(_Table):
    """A tree, drawn by indents. Rows between the main ranks are within their clade's count."""

    def __init__(self, head: dict[int, list[str]]) -> None:
        matches = ((line, KRAKEN.match("\t".join(row))) for line, row in head.items())
        start, self.code = next((line, m[1].count("\t")) for line, m in matches if m)
        if self.code % 2 == 0:
            raise ValueError(NOT_KRAKEN)
        self.header_line, self.width = start - 1, len(head[start])
        self.is_counts, self.title, self.above = True, "", list[tuple[int, str]]()
        # combine_kreports.py puts two columns for each sample after the totals, as minimizers do.
        titles = next((r for r in head.values() if "tot_all" in map(_heading, r)), [""] * self.code)
        columns = range(3, self.code, 2) if self.code > 5 or any(titles) else [1]
        self.samples = {at: titles[at].strip()[: -len("_all")] for at in columns}

    def name_of(self, row: list[str]) -> str | None:
        code, name, above = row[self.code].strip().lower(), row[self.code + 2], self.above
        indent = len(name) - len(name.lstrip())
        while above and (above[-1][0] >= indent or above[-1][1].startswith(code + "__")):
            above.pop()
        if any(part for _, part in above) and indent > above[-1][0] + 2:
            raise ValueError(f"{few([name.strip()])} is not below its clade. Do not sort a report.")
        above.append((indent, f"{code}__{name.strip()}" if code in [*"dkpcofgs"] else ""))
        lineage = "|".join(part for _, part in above if part)
        return lineage if above[-1][1] else "UNCLASSIFIED" if code == "u" else None


def _sample_names(names: list[str], head: Iterable[list[str]], file_name: str) -> list[str]:
    if len(names) == 1:
        stated = names + [row[1] for row in head if row[1:] and _heading(row[0]) == "sampleid"]
        return [next((n for n in stated if n and not _heading(n).endswith("_analysis")), file_name)]
    if repeated := [name for name, uses in Counter(names).items() if name and uses > 1]:
        raise ValueError(f"Some names head more than one column: {few(repeated)}. Rename them.")
    return [name or f"{file_name}_{at}" for at, name in enumerate(names, 1)]


def _read(rows: Iterable, layout: _Table, samples: list[str], counts: bool) -> tuple[Counts, dict]:
    names, metadata, numbers, columns, bounds = [], {}, Numbers(), array("i"), [0]
    for line, row in (one for one in rows if one[0] > layout.header_line):
        filled = [cell.strip() for cell in row if cell.strip()]
        is_note = len(filled) == 1 and not (_is_taxon(filled[0]) or is_number(filled[0]))
        if _is_comment(row) or is_note or (len(filled) == 1 and re.match(r"\w+( \S+){2}", row[0])):
            continue
        cells = row + [""] * (layout.width - len(row))
        name, values = layout.name_of(cells), [cells[at] for at in layout.samples]
        if len(row) <= max(layout.samples, default=0) or any(map(str.strip, row[layout.width :])):
            raise ValueError(
                f"Line {line:,} has {'fewer' if len(row) < layout.width else 'more'} cells than "
                f"the header's {layout.width:,}: {few(row, 6)}. Copy the file again if it was cut "
                "short, write 0 for absence, and quote any name that holds the separator."
            )
        if name == "" and any(map(is_number, values)):
            raise ValueError(f"Line {line:,} has abundances but no name. Name or delete it.")
        if name and layout.is_metadata(name, values, line):
            metadata[name] = [value.strip() for value in values]
        elif name:
            present = [at for at, value in enumerate(values) if value not in ("0", "0.0", "")]
            numbers.read([values[at] for at in present], line)
            names.append(name)
            columns.extend(present)
            bounds.append(len(columns))
    if not (names and samples):
        raise ValueError(NO_TABLE)
    if layout.title in metadata and len(set(names)) < len(names):
        raise ValueError("The header and taxa come twice. Give each profile a column of its own.")
    shape = len(names), len(samples)
    matrix = sparse.csr_matrix((np.frombuffer(numbers.values), columns, bounds), shape)
    numbers.settle(layout.is_counts, np.allclose(matrix.sum(axis=0).A1, 100, rtol=0.01), counts)
    matrix.data = np.frombuffer(numbers.values)
    if counts and len(fractions := matrix.data[matrix.data % 1 > 0]):
        raise ValueError(NO_COUNTS.format(f"fractions, such as {few(fractions)}"))
    table = Counts(np.array(names, object), np.array(samples, object), matrix)
    return table.collapsed(*pd.factorize(table.features)), metadata
