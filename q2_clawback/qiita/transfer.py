"""Downloads the counts of preparations, saving them in batches as they arrive."""

from __future__ import annotations

import random
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Callable, NamedTuple

import numpy as np
import pandas as pd

from .build import Build, Rebuilt
from .cache import Batch, Cache
from .client import Client, Forbidden
from .table import Columns

# Batches grow with the download, so that they cost few requests and an interruption loses little.
SMALLEST_BATCH, LARGEST_BATCH, BATCH_SHARE = 8, 256, 1 / 8
LONGEST_UNSAVED_SECONDS = 5
READ_AHEAD = 64
# How many of the cached preparations that a fetch uses are compared with the server's.
FEWEST_CHECKED, MOST_CHECKED, CHECKED_SHARE = 3, 16, 1 / 10


class Reply(NamedTuple):
    """One preparation's counts. Its features are the server's indices, or else names."""

    preparation: str
    features: np.ndarray
    counts: np.ndarray


class Transfer:
    """Fills `columns` from the cache where it can, and from one build of the server otherwise."""

    def __init__(self, client: Client, build: Build, cache: Cache) -> None:
        self.columns = Columns()
        self._client, self._build, self._cache = client, build, cache
        self._by_index = build.allows_lists
        self._downloaded = self._cached = self._checked = 0

    def fetch(self, preparations: Sequence[str], advance: Callable[[int], None]) -> None:
        """Get these preparations; `advance` is told how many of them have arrived."""
        missing = set(preparations)
        for batch in self._cache.read(missing):
            self.columns.add(batch, missing)
            missing.difference_update(batch.preparations)
            advance(len(preparations) - len(missing))

        self._spot_check([name for name in preparations if name not in missing])

        done = len(preparations) - len(missing)
        wanted = [name for name in preparations if name in missing]
        empty = []
        for replies in self._download(wanted, lambda count: advance(done + count)):
            empty += [reply.preparation for reply in replies if not reply.counts.size]
            self._keep([reply for reply in replies if reply.counts.size])
        if empty:
            # A server that is being reloaded also has no data, so ask again once it is whole.
            self._build.confirm()
            self._keep(self._client.map(self._read, empty))

    def finish(self) -> None:
        """Raise `Rebuilt` if what was downloaded may come from two builds."""
        if self._downloaded:
            self._build.confirm()

    def _spot_check(self, cached: Sequence[str]) -> None:
        """Raise `Rebuilt` if any of a few cached preparations has other counts on the server."""
        self._cached += len(cached)
        due = min(max(FEWEST_CHECKED, int(self._cached * CHECKED_SHARE)), MOST_CHECKED)
        # Not seeded, so that each fetch checks others.
        chosen = random.SystemRandom().sample(cached, min(due - self._checked, len(cached)))
        self._checked += len(chosen)
        if not all(map(self.columns.holds, self._batches(self._client.map(self._read, chosen)))):
            raise Rebuilt

    def _download(
        self, preparations: Sequence[str], advance: Callable[[int], None]
    ) -> Iterator[list[Reply]]:
        """Batches of replies in order of arrival, so that a stalled one holds back no other."""
        arrived: SimpleQueue[Future] = SimpleQueue()
        waiting = iter(preparations)
        requests = set()

        def request(count: int) -> None:
            for name in islice(waiting, count):
                future = self._client.workers.submit(self._read, name)
                requests.add(future)
                future.add_done_callback(arrived.put)

        request(READ_AHEAD)
        done = 0
        try:
            while requests:
                size = min(max(SMALLEST_BATCH, self._downloaded * BATCH_SHARE), LARGEST_BATCH)
                deadline = time.monotonic() + LONGEST_UNSAVED_SECONDS
                replies: list[Reply] = []
                while requests and len(replies) < size:
                    try:
                        future = arrived.get(timeout=max(0, deadline - time.monotonic()))
                    except Empty:
                        break
                    requests.remove(future)
                    replies.append(future.result())
                    request(1)
                    advance(done + len(replies))
                done += len(replies)
                self._downloaded += len(replies)
                yield replies
        finally:
            for future in requests:
                future.cancel()

    def _read(self, preparation: str) -> Reply:
        context = self._build.context
        if self._by_index:
            try:
                counts = self._client.number_pairs(f"{context}:sample:{preparation}")
                return _reply(preparation, counts, np.int64)
            except Forbidden:
                self._by_index = False
        counts = self._client.run_script("fetch-sample", context, preparation)
        return _reply(preparation, counts or {}, object)

    def _keep(self, replies: Collection[Reply]) -> None:
        for batch in self._batches(replies):
            self._cache.write(batch)
            self.columns.add(batch, set(batch.preparations))

    def _batches(self, replies: Collection[Reply]) -> Iterator[Batch]:
        # A batch has both kinds of reply only if the server forbids LRANGE in mid-download.
        for named in (False, True):
            if alike := [reply for reply in replies if (reply.features.dtype == object) == named]:
                rows, features = pd.factorize(np.concatenate([reply.features for reply in alike]))
                yield Batch(
                    [reply.preparation for reply in alike],
                    features.tolist() if named else self._build.names(features.tolist()),
                    np.array([reply.counts.size for reply in alike]),
                    rows,
                    np.concatenate([reply.counts for reply in alike]),
                )


def _reply(preparation: str, counts: dict, feature_type: type) -> Reply:
    features = np.array(list(counts), feature_type)
    values = np.fromiter(counts.values(), np.int64, len(counts))
    return Reply(preparation, features[values > 0], values[values > 0])
