"""Contexts, which each hold the samples that were processed in one way, and their preparations.

A preparation is one sequencing of a sample, and is named `<tag>_<sample>`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from ..messages import few
from ..progress import Progress
from .client import Client
from .metadata import SUMMARY_HINT, samples, typeable

MOST_LISTED = 12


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


def list_holders(
    client: Client, names: Sequence[str], ids: Collection[str], progress: Progress, empty: bool
) -> str:
    """Lines for a message: the contexts with most of these ids, and with none if `empty`."""

    def count(name: str) -> tuple[int, int]:
        context = Context(client, name)
        return len(set(map(sample_of, context.preparations(ids)))), len(context.samples)

    counts = dict(zip(names, client.map(count, names, "Searching contexts", progress)))
    ranked = sorted(counts, key=counts.__getitem__, reverse=True)
    lines = [
        f"\n  {name}: "
        + (f"{counts[name][0]:,} matching, of " if ids else "")
        + samples(counts[name][1])
        for name in ranked
        if empty or counts[name][0]
    ]
    more = len(lines) - MOST_LISTED
    return "".join(lines[:MOST_LISTED]) + (f"\n  and {more:,} more" if more > 0 else "")


def unresolved_context(
    client: Client, part: str, names: Sequence[str], ids: Collection[str], progress: Progress
) -> ValueError:
    """The refusal of a context that is unknown or ambiguous, for a search that found `ids`."""
    if several := candidates(part, names):
        return ValueError(
            f"The context {few([part])} is part of {len(several):,} names:"
            f"{list_holders(client, several, ids, progress, empty=True)}\nGive more of the name."
        )
    holders = list_holders(client, names, ids, progress, empty=not ids)
    return ValueError(
        f"There is no context {few([part])}. Names change when Qiita reprocesses its data. "
        + (other_contexts(holders) if ids else f"Choose one of these:{holders}")
    )


def other_contexts(holders: str) -> str:
    if not holders:
        return f"No other context holds these samples. Choose other values with {SUMMARY_HINT}."
    return f"Choose a context that holds these samples:{holders}"
