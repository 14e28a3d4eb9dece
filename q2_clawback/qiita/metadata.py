"""Qiita's metadata as plain text, in which many spellings mean one key or value."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from ..messages import few
from .client import Client

SUGGESTIONS = 5
# Only the commonest spellings are searched for slips: comparing takes 50 microseconds each.
MOST_COMPARED = 20_000
DECIMAL = re.compile(r"[+-]?\d+\.\d*")
# The `qiime` command refuses curly quotes and long dashes, so they must have a plain spelling.
TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
SUMMARY_HINT = "`qiime clawback summarize-Qiita-metadata-category-and-contexts`"


def typeable(text: str) -> str:
    """The text on one line, with plain quotes and dashes and no space at either end."""
    return " ".join(unicodedata.normalize("NFC", text).translate(TYPOGRAPHY).split())


def folded(text: str) -> str:
    """What the spellings of a value share: `Stool` and `stool `, or `9606` and `9606.0`."""
    text = typeable(text).casefold()
    return text.rstrip("0").rstrip(".") if DECIMAL.fullmatch(text) else text


def spellings(values: Iterable[str]) -> dict[str, Counter[str]]:
    """How often each spelling occurs, grouped by folded value; the commonest comes first."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for spelling, count in sorted(Counter(values).items(), key=lambda item: (-item[1], item[0])):
        groups[folded(spelling)][spelling] = count
    return dict(groups)


def nearest(text: str, choices: Sequence[str]) -> list[str]:
    """The choices that contain the text or look like it, or else the first ones."""
    wanted = folded(text)
    by_fold = defaultdict(list)
    for choice in choices[:MOST_COMPARED]:
        by_fold[folded(choice)].append(choice)
    alike = difflib.get_close_matches(wanted, by_fold, SUGGESTIONS, cutoff=0.6)
    containing = [fold for fold in by_fold if wanted in fold]
    folds = dict.fromkeys([*alike[:2], *containing, *alike]) or by_fold
    return [choice for fold in folds for choice in by_fold[fold]][:SUGGESTIONS]


def with_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{few([name])} ({samples(count)})" for name, count in counts.items())


def samples(count: int) -> str:
    return f"{count:,} sample{'' if count == 1 else 's'}"


def suggest_values(unknown: Sequence[str], counts: Mapping[str, int]) -> str:
    """A line for each of the first few unknown values, with the nearest known ones."""
    commonest = sorted(counts, key=lambda value: (-counts[value], value))
    return "".join(
        f"\n  nearest to {few([value])}: "
        + (with_counts({near: counts[near] for near in nearest(value, commonest)}) or "none")
        for value in unknown[:3]
    )


class Metadata:
    """The server's metadata. Each key is downloaded once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._columns: dict[str, dict[str, str]] = {}

    @cached_property
    def keys(self) -> list[str]:
        return sorted(self._client.call("SMEMBERS", "metadata:categories-represented", bulk=True))

    def ids(self) -> list[str]:
        return self._client.call("SMEMBERS", "metadata:samples-represented", bulk=True)

    def column(self, key: str, advice: str = "") -> dict[str, str]:
        """The value of each id that has one, under any spelling of the key."""
        if key not in self._columns:
            wanted = folded(key)
            stored = [name for name in self.keys if folded(name) == wanted]
            if not stored:
                raise ValueError(self._unknown_key(key) + advice)
            column = {}
            # Where an id has both, the key as it was typed wins.
            for name in sorted(stored, key=lambda name: name == key):
                column.update(self._client.call("HGETALL", f"metadata:category:{name}", bulk=True))
            self._columns[key] = column
        return self._columns[key]

    def matching(self, key: str, values: Collection[str]) -> set[str]:
        """The ids that have any of the values, all of which must exist."""
        column = self.column(key)
        groups = spellings(column.values())
        unknown = [value for value in values if folded(value) not in groups]
        if unknown:
            counts = {next(iter(group)): sum(group.values()) for group in groups.values()}
            raise ValueError(
                f"No sample has {few(unknown)} as its {key!r} ({len(unknown):,} of the "
                f"{len(values):,} values given).{suggest_values(unknown, counts)}\n"
                f"Quote a value that has spaces. {SUMMARY_HINT} lists every value."
            )
        wanted = {spelling for value in values for spelling in groups[folded(value)]}
        return {name for name, value in column.items() if value in wanted}

    def _unknown_key(self, key: str) -> str:
        if not self.keys:
            return f"The server at {self._client.address} has no metadata. Check REDBIOM_HOST."
        near = nearest(key, self.keys)
        sizes = self._client.map(
            lambda k: self._client.call("HLEN", f"metadata:category:{k}"), near
        )
        return (
            f"None of the {len(self.keys):,} metadata keys is {few([key])}. The nearest: "
            f"{with_counts(dict(zip(near, sizes)))}. Use one of these."
        )
