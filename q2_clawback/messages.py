"""Wording shared by error messages."""

import math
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


def percent(share: float) -> str:
    """One decimal, but a small share keeps two significant digits: rare is not absent."""
    if not math.isfinite(share):
        return "\N{EN DASH}"
    return f"{100 * share:.2g}%" if abs(share) < 0.001 else f"{share:.1%}"
