"""Tells one build of the server's database from another.

Feature indices mean something in one build only, and a rebuild need not leave a timestamp. So a
build is known by its content.
"""

from __future__ import annotations

import hashlib
import json
import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .client import Client, Forbidden

LANDMARKS = 256
WITNESSES = 24


class Rebuilt(Exception):
    """The server's database changed while it was being read."""


class Survey(NamedTuple):
    """Its JSON names the cache's folder. The lists are None where the server will not show them."""

    dates: list[str] | None
    preparations: int
    features: int
    landmarks: dict[int, str]
    counts: list[str] | None


def look_up(
    client: Client, context: str, indices: Sequence[int], witnesses: Callable[[], list[int]] = list
) -> Iterator[tuple[int, str | None]]:
    """The feature name at each index, and at the witnesses that are added to every request."""
    key = f"{context}:feature-index-inverted"
    if indices or witnesses():
        for asked, names in client.call_in_batches("HMGET", indices, lambda: [key, *witnesses()]):
            yield from zip(asked[1:], names)


def spread_features(client: Client, context: str, count: int) -> tuple[int, dict[int, str]]:
    """The number of features in a context, and the names at `count` evenly spread indices."""
    total = client.call("HLEN", f"{context}:feature-index-inverted")
    indices = sorted({step * (total - 1) // (count - 1) for step in range(count)}) if total else []
    found = look_up(client, context, indices)
    return total, {index: name for index, name in found if name is not None}


class Build:
    """One context as the server holds it now, and the feature names learned from it so far."""

    def __init__(self, client: Client, context: str) -> None:
        self._client = client
        self.context = context
        self._first = self._survey()
        self.fingerprint = hashlib.sha256(json.dumps(self._first).encode()).hexdigest()
        self.allows_lists = self._first.counts is not None
        self._names = dict(self._first.landmarks)
        self._landmarks = list(self._names)
        self._learned: list[int] = []
        self._random = random.Random(0)

    def confirm(self) -> None:
        """Raise `Rebuilt` unless the server still holds this build."""
        parts = zip(self._first, self._survey())
        # A server that stops showing lists has not changed for that.
        if any(then != now for then, now in parts if None not in (then, now)):
            raise Rebuilt

    def names(self, indices: Sequence[int]) -> list[str]:
        """The names at indices that were read since this object was made.

        Each request also asks for some names that are already known. Redis answers a request at
        one instant, so if those have not moved, the new ones are of the same build.
        """
        unknown = [index for index in indices if index not in self._names]
        for index, name in look_up(self._client, self.context, unknown, self._witnesses):
            if name is None or self._names.setdefault(index, name) != name:
                raise Rebuilt
        self._learned += unknown
        return [self._names[index] for index in indices]

    def _witnesses(self) -> list[int]:
        """Indices from all over the context, and from the samples that are being fetched."""
        return [
            index
            for known in (self._landmarks, self._learned)
            for index in self._random.sample(known, min(len(known), WITNESSES // 2))
        ]

    def _survey(self) -> Survey:
        client, context = self._client, self.context
        workers = client.workers
        dates = workers.submit(self._list_head, "state:timestamps")
        preparations = workers.submit(client.call, "SCARD", f"{context}:samples-represented")
        features, landmarks = spread_features(client, context, LANDMARKS)
        # One feature's counts give away a build with the same names and other data.
        counts = self._list_head(f"{context}:feature:{next(iter(landmarks.values()), '')}")
        return Survey(dates.result(), preparations.result(), features, landmarks, counts)

    def _list_head(self, key: str) -> list[str] | None:
        try:
            return self._client.call("LRANGE", key, 0, 199)
        except Forbidden:
            return None
