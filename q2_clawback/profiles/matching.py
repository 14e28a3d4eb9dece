"""Finds the reference taxa that a profile's names stand for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..taxonomy import SEPARATOR, Taxonomy
from .names import LETTERED, Name, names_in
from .renamed import GENERA, PHYLA

# An epithet takes the gender of its genus: Eubacterium rectale, Agathobacter rectalis.
GENDER = re.compile(r"(us|um|a|is|e)$")
# A species counts as found in its genus or family. A higher rank is too loose to prove a fit.
CLOSE_RANKS = 3


class Match(NamedTuple):
    """The positions of the taxa that share a name's abundance, and the name that found them."""

    taxa: frozenset[int] = frozenset()
    is_close: bool = False
    name: Name | None = None


def match_names(labels: Sequence[str], taxa: Sequence[str]) -> list[Match]:
    """For each label, the taxon spelled the same, or else those under its deepest known name."""
    index = _Index(taxa)
    lineages = [names_in(label) for label in labels]
    # In a table that has Prevotella copri_A, Prevotella copri no longer covers it.
    literal = any(
        LETTERED.search(label) and names and names[0].spelled in index.spelled
        for label, names in zip(labels, lineages)
    )
    same = Taxonomy(taxa).locate(label.replace("|", SEPARATOR) for label in labels).tolist()
    return [
        Match(frozenset([taxon]), is_close=True) if taxon >= 0 else index.match(names, literal)
        for taxon, names in zip(same, lineages)
    ]


def _before_renaming(species: str) -> str:
    genus, _, epithet = species.partition(" ")
    return f"{GENERA.get(genus, genus)} {GENDER.sub('', epithet)}"


class _Index:
    def __init__(self, taxa: Sequence[str]) -> None:
        spelled, keyed, renamed = defaultdict(list), defaultdict(list), defaultdict(list)
        for taxon, label in enumerate(taxa):
            for name in names_in(label):
                spelled[name.spelled].append(taxon)
                # SILVA files some species under an unrelated genus, which must not rename them.
                for key in name.keys[:1] if name.is_species else name.keys:
                    keyed[key].append(taxon)
                    if " " in key:
                        renamed[_before_renaming(key)].append(taxon)
        self.spelled, self.keyed, self.renamed = (
            {key: frozenset(found) for key, found in lists.items()}
            for lists in (spelled, keyed, renamed)
        )
        self.narrowed: dict[tuple[frozenset[int], frozenset[int]], frozenset[int]] = {}

    def match(self, names: list[Name], literal: bool) -> Match:
        for depth, name in enumerate(names):
            found = self._find(name, literal)
            if found:
                passed = sum(lower.is_latin for lower in names[:depth])
                return Match(self._narrow(found, names[depth + 1 :]), passed < CLOSE_RANKS, name)
        return Match()

    def _find(self, name: Name, literal: bool) -> frozenset[int]:
        first = name.keys[0]
        is_plain = PHYLA.get(name.spelled, name.spelled) in name.keys
        candidates = [
            self.spelled.get(name.spelled) if literal or not is_plain else None,
            *map(self.keyed.get, name.keys),
            self.renamed.get(_before_renaming(first)),
            self.keyed.get(GENERA.get(first, "")),
        ]
        return next(filter(None, candidates), frozenset())

    def _narrow(self, found: frozenset[int], above: list[Name]) -> frozenset[int]:
        """Of namesakes in several lineages, keep those that also share the nearest higher name."""
        for name in above:
            pair = found, self.keyed.get(name.keys[0], frozenset())
            if pair not in self.narrowed:
                self.narrowed[pair] = pair[0] & pair[1]
            if self.narrowed[pair]:
                return self.narrowed[pair]
        return found
