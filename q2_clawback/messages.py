"""Wording shared by error messages."""

from collections.abc import Iterable
from itertools import islice

LONGEST_EXAMPLE = 200


def few(items: Iterable[object], limit: int = 3) -> str:
    """Quote the first few items, so that a message stays short however many there are."""
    first = [str(item) for item in islice(items, limit + 1)]
    quoted = [
        repr(text if len(text) <= LONGEST_EXAMPLE else text[:LONGEST_EXAMPLE] + "...")
        for text in first[:limit]
    ]
    return ", ".join(quoted) + (", ..." if len(first) > limit else "")
