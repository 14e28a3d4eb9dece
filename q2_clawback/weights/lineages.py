"""Labels cut at every rank, for summing and comparing rank by rank."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..profiles.names import split_prefix
from ..taxonomy import UNASSIGNED, ranks

RANK_TITLES = {
    "d": "Domain",
    "k": "Kingdom",
    "p": "Phylum",
    "c": "Class",
    "o": "Order",
    "f": "Family",
    "g": "Genus",
    "s": "Species",
    "t": "Strain",
}


class Lineages:
    """`clade[i, r]` numbers the lineage of label i down to rank r, or all of it if it is shorter.

    Spacing does not matter. `is_named[i, r]` is false past a label's end and at an empty rank,
    such as `s__`. `paths[c]` holds the ranks of clade c, and `titles[r]` names rank r.
    """

    def __init__(self, labels: Sequence[str]) -> None:
        paths = [() if is_unassigned(label) else ranks(label) for label in labels]
        depth = max(1, *map(len, paths))
        numbers: dict[tuple[str, ...], int] = {}
        self.clade = np.array(
            [
                [numbers.setdefault(path[: rank + 1], len(numbers)) for rank in range(depth)]
                for path in paths
            ]
        )
        self.paths = list(numbers)

        lengths = np.array([len(path) for path in self.paths])
        ends = [split_prefix(path[-1] if path else "") for path in self.paths]
        has_name = np.array([bool(name) for _, name in ends])
        self.is_named = has_name[self.clade] & (lengths[self.clade] == np.arange(1, depth + 1))
        self.titles: list[str] = []
        for level in range(1, depth + 1):
            prefixes = Counter(ends[clade][0] for clade in np.flatnonzero(lengths == level))
            title = RANK_TITLES.get(max(prefixes, key=prefixes.__getitem__, default=""))
            self.titles.append(title if title and title not in self.titles else f"Level {level}")

    def lineage(self, clade: int) -> str:
        return "; ".join(self.paths[clade]) or UNASSIGNED

    def name(self, clade: int, rank: int | None = None) -> str:
        """A clade's deepest name, as a biologist writes it, marked if it lies above `rank`."""
        parts = [split_prefix(part) for part in self.paths[clade]]
        named = [position for position, (_, name) in enumerate(parts) if name]
        if not named:
            return UNASSIGNED
        prefix, name = parts[named[-1]]
        if prefix == "s" and " " not in name:  # In GTDB, an underscore starts a suffix.
            name = name.replace("_", " ")
        if name[0].islower():  # An epithet, or SILVA's `uncultured`, says little by itself.
            above = (n for _, n in reversed(parts[: named[-1]]) if n and not n[0].islower())
            name = f"{next(above, '')} {name}".strip()
        return name if rank in (None, named[-1]) else f"{name}, unnamed"


def is_unassigned(label: str) -> bool:
    return label.strip().casefold() in ("", UNASSIGNED.casefold())
