"""Names for the levels of a reference, which need not be the usual seven."""

from __future__ import annotations

from collections.abc import Sequence

from ..weights.lineages import Lineages


def level_names(taxa: Sequence[str]) -> list[str]:
    """The rank that most labels' prefixes give each level, or else its number."""
    return [title.lower() for title in Lineages(taxa).titles]


def species_level(names: list[str]) -> int:
    """The level, from 1, that holds species; the deepest if none is known to."""
    return names.index("species") + 1 if "species" in names else len(names)
