"""From a selection to a table of counts."""

from __future__ import annotations

from contextlib import suppress

from ..counts import Counts
from ..messages import few
from ..progress import Progress, silent
from .build import Build, Rebuilt, spread_features
from .cache import Cache
from .client import Client, ServerError
from .contexts import Context, candidates, describe_contexts, other_holders, resolve
from .metadata import Metadata, samples
from .selection import Selection
from .transfer import Transfer

ATTEMPTS = 3
PEEKED_FEATURES = 8


def fetch_samples(
    selection: Selection, context: str, connections: int = 4, progress: Progress = silent
) -> Counts:
    """Download the selected samples from the context with this name, or with it in its name."""
    with Client(connections, progress) as client:
        for attempt in range(ATTEMPTS):
            with suppress(Rebuilt):
                return _fetch_from_one_build(client, selection, context, use_cache=not attempt)
    raise ServerError(
        f"The database of the redbiom server at {client.address} changed, or lacked feature "
        f"names, in each of {ATTEMPTS} attempts. It is probably being rebuilt: try again later."
    )


def peek_features(context: str, progress: Progress = silent) -> list[str]:
    """A few feature names; none if the context is unknown or ambiguous, which a fetch explains."""
    with Client(1, progress) as client:
        found = candidates(context, describe_contexts(client))
        if len(found) != 1:
            return []
        return list(spread_features(client, found[0], PEEKED_FEATURES)[1].values())


def _fetch_from_one_build(
    client: Client, selection: Selection, part: str, use_cache: bool
) -> Counts:
    metadata = Metadata(client)
    names = list(describe_contexts(client))
    build = Build(client, resolve(part, names))
    listing = client.workers.submit(Context, client, build.context)
    ids = metadata.matching(selection.key, selection.values)
    context = listing.result()

    def no_data(subject: str) -> ValueError:
        return ValueError(
            f"None of the {subject} with {few(selection.values)} as {selection.key!r} has data "
            f"in {context.name}. {other_holders(client, context.name, names, ids)}"
        )

    matched = context.preparations(ids)
    if not matched:
        raise no_data(samples(len(ids)))
    order = selection.draw_order(selection.narrow(matched, context, metadata))

    cache = Cache(client.url, context.name, build.fingerprint)
    if not use_cache:
        cache.discard()  # Its files may be stale, and in a folder that we cannot change.
    transfer = Transfer(client, build, cache)
    try:
        sources = _draw(order, selection, transfer, client.report)
        transfer.finish()
    except Rebuilt:
        cache.discard()
        raise
    if sources:
        return transfer.columns.table(sources)

    deepest = max(transfer.columns.reads(name) for prepared in order for name in prepared)
    if not deepest:
        raise no_data(f"{samples(len(order))} selected")
    raise ValueError(
        f"min_reads ({selection.min_reads:,}) leaves none of the {samples(len(order))} selected. "
        f"The deepest preparation has {deepest:,} reads. Lower min_reads."
    )


def _draw(
    order: list[list[str]], selection: Selection, transfer: Transfer, progress: Progress
) -> dict[str, list[str]]:
    """Download samples in order until enough have enough reads; give the table's columns."""
    sources: dict[str, list[str]] = {}
    wanted = selection.max_samples or len(order)
    start = done = total = 0

    def advance(count: int) -> None:
        progress("Downloading samples", done + count, total)

    while drawn := order[start : start + wanted]:
        preparations = [name for prepared in drawn for name in prepared]
        start, done, total = start + len(drawn), total, total + len(preparations)
        transfer.fetch(preparations, advance)
        for prepared in drawn:
            columns = selection.columns(prepared, transfer.columns.reads)
            sources.update(columns)
            wanted -= bool(columns)
    return sources
