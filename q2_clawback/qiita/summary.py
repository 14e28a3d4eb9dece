"""What the server holds under one metadata key: its values, and where their samples have data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from ..progress import Progress, silent
from .client import Client, Forbidden, url_sized
from .contexts import (
    Context,
    affordable,
    count_preparations,
    describe_contexts,
    matching,
    sample_of,
    study_of,
)
from .metadata import Metadata, spellings, typeable

MOST_VALUES = 2_000
# Finding the empty preparations means sending every one's name back to a shared server.
MOST_CHECKED = 20_000


class Summary(NamedTuple):
    """`value` is a spelling that can be typed. `holdings` has a row per value and context.

    A context whose list was not read has no holdings, and no number of `samples` in `contexts`.
    """

    server: str
    distinct_values: int
    values: pd.DataFrame
    holdings: pd.DataFrame
    contexts: pd.DataFrame
    empties_left_out: bool


def summarize(key: str, part: str | None = None, progress: Progress = silent) -> Summary:
    """Count the samples and studies of the commonest values, in all and in the chief contexts.

    `part` keeps only the contexts that have it in their names.
    """
    with Client(progress=progress) as client:
        descriptions = describe_contexts(client)
        names = matching(part, descriptions) if part else list(descriptions)
        column = Metadata(client).column(key)
        groups = [group for fold, group in spellings(column.values()).items() if fold]
        groups.sort(key=lambda group: -sum(group.values()))
        shown = {typeable(next(iter(group))): group for group in groups[:MOST_VALUES]}
        value_of = {spelling: value for value, group in shown.items() for spelling in group}
        ids = _grouped((value_of[s], name) for name, s in column.items() if s in value_of)

        def survey(name: str) -> tuple[int, dict[str, list[str]]]:
            context = Context(client, name)
            found = ((value, list(context.preparations(ids[value]))) for value in shown)
            return len(context.samples), {value: names for value, names in found if names}

        sizes = count_preparations(client, names)
        # Only Deblur's features are sequences, which class weights need.
        chief = sorted(names, key=lambda name: ("deblur" not in name.casefold(), -sizes[name]))
        read = affordable({name: sizes[name] for name in chief})
        surveys = dict(zip(read, client.map(survey, read, "Reading contexts")))
        listed = {name: held for name, (_, held) in surveys.items()}
        empty = _empty_preparations(client, listed)

    holdings = []
    sample_named = {}
    for context, held in listed.items():
        for value, preparations in held.items():
            sample_named.update({name: sample_of(name) for name in preparations if name in column})
            if with_data := [name for name in preparations if (context, name) not in (empty or ())]:
                holdings.append((value, context, *_sizes(map(sample_of, with_data))))
    values = [
        (value, dict(group), *_sizes(sample_named.get(name, name) for name in ids[value]))
        for value, group in shown.items()
    ]
    counted = {name: count for name, (count, _) in surveys.items()}
    contexts = [(name, sizes[name], counted.get(name), descriptions[name]) for name in names]
    return Summary(
        client.address,
        len(groups),
        pd.DataFrame(values, columns=["value", "spellings", "samples", "studies"]),
        pd.DataFrame(holdings, columns=["value", "context", "samples", "studies"]),
        pd.DataFrame(contexts, columns=["context", "preparations", "samples", "description"]),
        empty is not None,
    )


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for group, member in pairs:
        groups[group].append(member)
    return groups


def _sizes(samples: Iterable[str]) -> tuple[int, int]:
    """The numbers of distinct samples and studies."""
    distinct = set(samples)
    return len(distinct), len(set(map(study_of, distinct)) - {""})


def _empty_preparations(
    client: Client, listed: dict[str, dict[str, list[str]]]
) -> Collection[tuple[str, str]] | None:
    """The (context, preparation) pairs that are listed but have no counts, if we may ask."""
    if sum(len(names) for held in listed.values() for names in held.values()) > MOST_CHECKED:
        return None
    pairs = {
        f"{context}:sample:{name}": (context, name)
        for context, held in listed.items()
        for names in held.values()
        for name in names
    }

    def absent(keys: list[str]) -> list[str]:
        found = []
        for asked, present in client.call_in_batches("EXISTS", keys):
            if not present:
                found += asked
            elif present < len(asked):
                half = len(asked) // 2
                found += absent(asked[:half]) + absent(asked[half:])
        return found

    with suppress(Forbidden):
        return {pairs[key] for keys in client.map(absent, list(url_sized(pairs))) for key in keys}
    return None
