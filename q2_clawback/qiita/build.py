"""Tells one build of the server's database from another.

Feature indices mean something in one build only, and a rebuild need not leave a timestamp. So a
build is known by its content.
"""

from __future__ import annotations

import hashlib
import json
import random
from collections.abc import Sequence

from .client import Client, Forbidden, url_sized

LANDMARKS = 256
WITNESSES = 24


class Rebuilt(Exception):
    """The server's database changed while it was being read."""


def spread_features(client: Client, context: str, count: int) -> tuple[int, dict[int, str]]:
    """The number of features in a context, and the names at `count` evenly spread indices."""
    key = f"{context}:feature-index-inverted"
    total = client.call("HLEN", key)
    indices = sorted({step * (total - 1) // (count - 1) for step in range(count)}) if total else []
    names = client.call("HMGET", key, *indices) if indices else []
    return total, {index: name for index, name in zip(indices, names) if name is not None}


class Build:
    """One context as the server holds it now, and the feature names learned from it so far."""

    def __init__(self, client: Client, context: str) -> None:
        self._client = client
        self.context = context
        self.fingerprint, self._names, self.allows_lists = self._survey()
        self._landmarks = list(self._names)
        self._learned: list[int] = []
        self._random = random.Random(0)

    def confirm(self) -> None:
        """Raise `Rebuilt` unless the server still holds this build."""
        if self._survey()[0] != self.fingerprint:
            raise Rebuilt

    def names(self, indices: Sequence[int]) -> list[str]:
        """The names at indices that were read since this object was made.

        Each request also asks for some names that are already known. Redis answers a request at
        one instant, so if those have not moved, the new ones are of the same build.
        """
        unknown = [index for index in indices if index not in self._names]
        key = f"{self.context}:feature-index-inverted"
        for group in list(url_sized(unknown, spare=len(key) + 10 * WITNESSES)) or [[]]:
            asked = [*self._witnesses(), *group]
            names = self._client.call("HMGET", key, *asked) if asked else []
            for index, name in zip(asked, names):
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

    def _survey(self) -> tuple[str, dict[int, str], bool]:
        client, context = self._client, self.context
        workers = client.workers
        dates = workers.submit(self._list_head, "state:timestamps")
        preparations = workers.submit(client.call, "SCARD", f"{context}:samples-represented")
        features, landmarks = spread_features(client, context, LANDMARKS)
        # One feature's counts give away a build with the same names and other data.
        counts = self._list_head(f"{context}:feature:{next(iter(landmarks.values()), '')}")
        content = json.dumps([dates.result(), preparations.result(), features, landmarks, counts])
        return hashlib.sha256(content.encode()).hexdigest(), landmarks, counts is not None

    def _list_head(self, key: str) -> list[str] | None:
        try:
            return self._client.call("LRANGE", key, 0, 199)
        except Forbidden:
            return None
