"""Contexts, which each hold the samples that were processed in one way, and their preparations.

A preparation is one sequencing of a sample, and is named `<tag>_<sample>`.
"""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from ..messages import few
from .client import Client
from .metadata import SUMMARY_HINT, samples, typeable

MOST_LISTED = 12
# The lists of all Qiita's contexts come to about 100 MB, so only some are ever read: the first few,
# and any others that fit within this many preparations.
ALWAYS_READ, MOST_PREPARATIONS = 3, 100_000


def sample_of(preparation: str) -> str:
    return preparation.partition("_")[2]


def study_of(sample: str) -> str:
    """The study number, or '' for an id that does not start with one."""
    study, dot, _ = sample.partition(".")
    return study if dot else ""


def column_name(preparation: str) -> str:
    tag, _, sample = preparation.partition("_")
    return f"{sample}.{tag}"


class Context:
    """The preparations that a context lists."""

    def __init__(self, client: Client, name: str) -> None:
        self.name = name
        self._listed = set(client.call("SMEMBERS", f"{name}:samples-represented", bulk=True))
        self.samples: dict[str, list[str]] = defaultdict(list)
        for preparation in self._listed:
            if sample := sample_of(preparation):
                self.samples[sample].append(preparation)

    def preparations(self, ids: Iterable[str]) -> set[str]:
        """Those that metadata ids stand for: all of a sample's, or the one that an id names."""
        found = set()
        for name in ids:
            if name in self.samples:
                found.update(self.samples[name])
            elif name in self._listed:
                found.add(name)
        return found


def describe_contexts(client: Client) -> dict[str, str]:
    """The description of each context, by name."""
    contexts = client.call("HGETALL", "state:contexts")
    if not contexts:
        raise ValueError(
            f"The server at {client.address} has no contexts. It may be being rebuilt: try again "
            "later, or check REDBIOM_HOST."
        )
    return dict(sorted(contexts.items()))


def candidates(part: str, names: Collection[str]) -> list[str]:
    """The contexts that a name or a part of one may mean. A whole name wins."""
    if part in names:
        return [part]
    wanted = typeable(part).casefold()
    containing = [name for name in names if wanted and wanted in name.casefold()]
    return [name for name in containing if name.casefold() == wanted] or containing


def resolve(part: str, names: Collection[str]) -> str:
    """The one context that a name or a part of one means."""
    found = matching(part, names)
    if len(found) > 1:
        raise ValueError(
            f"The context {few([part])} is part of {len(found):,} names:{_lines(found)}\n"
            f"Give more of the name. {SUMMARY_HINT} shows which hold your samples."
        )
    return found[0]


def matching(part: str, names: Collection[str]) -> list[str]:
    """The `candidates`, of which there must be some."""
    if found := candidates(part, names):
        return found
    raise ValueError(
        f"There is no context {few([part])}. Names change when Qiita reprocesses its data. The "
        f"nearest:{_lines(most_alike(part, names))}\nChoose one. {SUMMARY_HINT} lists them all."
    )


def most_alike(part: str, names: Iterable[str]) -> list[str]:
    """The names by the words that they share with `part`, such as V4 or 150nt, then by spelling."""
    part = part.casefold()

    def likeness(name: str) -> tuple[int, float]:
        ours, theirs = (set(re.findall(r"[^\W_]+", text)) for text in (part, name.casefold()))
        return len(ours & theirs), difflib.SequenceMatcher(None, part, name.casefold()).ratio()

    return sorted(names, key=likeness, reverse=True)


def count_preparations(client: Client, names: Sequence[str]) -> dict[str, int]:
    def count(name: str) -> int:
        return client.call("SCARD", f"{name}:samples-represented")

    return dict(zip(names, client.map(count, names, "Sizing contexts")))


def affordable(sizes: Mapping[str, int]) -> list[str]:
    """The contexts whose lists are worth downloading, given in order of interest."""
    chosen: list[str] = []
    total = 0
    for name, size in sizes.items():
        if len(chosen) < ALWAYS_READ or total + size <= MOST_PREPARATIONS:
            chosen.append(name)
            total += size
    return chosen


def other_holders(client: Client, context: str, names: Iterable[str], ids: Collection[str]) -> str:
    """Advice for a message: which of the contexts most like this one hold these ids."""

    def count(name: str) -> tuple[int, int]:
        other = Context(client, name)
        return len(set(map(sample_of, other.preparations(ids)))), len(other.samples)

    others = most_alike(context, (name for name in names if name != context))
    searched = affordable(count_preparations(client, others))
    counts = dict(zip(searched, client.map(count, searched, "Searching contexts")))
    holders = [
        f"{name}: {counts[name][0]:,} matching, of {samples(counts[name][1])}"
        for name in sorted(counts, key=counts.__getitem__, reverse=True)
        if counts[name][0]
    ]
    if holders:
        return f"Choose a context that holds these samples:{_lines(holders)}"
    if len(searched) < len(others):
        return (
            f"Nor have they in the {len(searched):,} nearest of the {len(others):,} other "
            f"contexts. Look for one with {SUMMARY_HINT}."
        )
    return f"No other context holds these samples. Choose other values with {SUMMARY_HINT}."


def _lines(items: Sequence[str]) -> str:
    more = len(items) - MOST_LISTED
    lines = [*items[:MOST_LISTED], f"and {more:,} more"] if more > 0 else items
    return "".join(f"\n  {line}" for line in lines)
