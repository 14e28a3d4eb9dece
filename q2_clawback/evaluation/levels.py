"""Names for the levels of a reference, which need not be the usual seven."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from ..taxonomy import ranks

RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
RANK_OF_PREFIX = {f"{rank[0]}__": rank for rank in RANKS}


def level_names(taxa: Sequence[str]) -> list[str]:
    """The rank that most labels' prefixes give each level, or else its number."""
    names = []
    for level, column in enumerate(zip_longest(*map(ranks, taxa)), start=1):
        [(prefix, _)] = Counter(name[:3] for name in column if name is not None).most_common(1)
        names.append(RANK_OF_PREFIX.get(prefix, f"level {level}"))
    return names


def species_level(names: list[str]) -> int:
    """The level, from 1, that holds species; the deepest if none is known to."""
    return names.index("species") + 1 if "species" in names else len(names)
