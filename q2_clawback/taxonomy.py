"""The one place where a label is parsed, compared, cut or matched."""

from __future__ import annotations

import re
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

SEPARATOR = ";"
UNASSIGNED = "Unassigned"
PREFIX = re.compile(r"(?:([a-z]{1,2}|D_\d+)?__)?\s*(.*)", re.IGNORECASE | re.DOTALL)
# What SILVA, UNITE and others write where they have no name.
PLACEHOLDER = re.compile(
    r"(|(unassigned|unclassified|uncultured|unidentified|unknown|ambiguous)([ _].*)?"
    r"|(.*[ _])?metagenome)",
    re.IGNORECASE,
)
TITLES = ("Domain", "Kingdom", "Phylum", "Class", "Order", "Family", "Genus", "Species", "Strain")
RANK_TITLES = dict(zip("dkpcofgst", TITLES))


def ranks(label: str) -> tuple[str, ...]:
    """The names in a label, from the top rank down, whatever the spacing."""
    names = map(str.strip, label.strip().rstrip(SEPARATOR).split(SEPARATOR))
    return tuple(map(sys.intern, names))  # Relatives share most, and then compare at once.


def split_prefix(name: str) -> tuple[str, str]:
    """`g__Blautia` gives ("g", "Blautia"), and `s__` gives ("s", "")."""
    match = PREFIX.match(name)
    assert match
    return (match[1] or "").lower(), match[2]


def is_unassigned(label: str) -> bool:
    return label.strip().casefold() in ("", UNASSIGNED.casefold())


class Taxonomy:
    """Labels, in the order given, and the tree that they make. Ranks count from 0, the top."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels = list(labels)

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[str]:
        return iter(self.labels)

    def __getitem__(self, taxon: int) -> str:
        return self.labels[taxon]

    @cached_property
    def lineages(self) -> list[tuple[str, ...]]:
        return [(UNASSIGNED,) if is_unassigned(label) else ranks(label) for label in self.labels]

    @cached_property
    def depth(self) -> np.ndarray:
        return np.fromiter(map(len, self.lineages), np.int32, len(self))

    def cut(self, taxon: int, depth: int) -> str:
        """The top `depth` ranks of a label, in its own spelling."""
        if depth >= self.depth[taxon]:
            return self[taxon]
        return SEPARATOR.join(self[taxon].split(SEPARATOR)[:depth]) if depth else UNASSIGNED

    def locate(self, labels: Iterable[str]) -> np.ndarray:
        """The taxon of each label, or -1. An exact match wins; then the first of the same ranks."""
        wanted, exact = list(labels), self._by_label
        found = np.fromiter((exact.get(label, -1) for label in wanted), np.intp, len(wanted))
        missed = np.flatnonzero(found < 0)
        found[missed] = [self._by_ranks.get(ranks(wanted[index]), -1) for index in missed]
        return found

    @cached_property
    def _by_label(self) -> dict[str, int]:
        return {label: taxon for taxon, label in enumerate(self)}

    @cached_property
    def _by_ranks(self) -> dict[tuple[str, ...], int]:
        return {ranks(self[taxon]): taxon for taxon in reversed(range(len(self)))}

    def known_depth(self, others: Taxonomy) -> np.ndarray:
        """How many ranks of each of the others, from the top, this taxonomy has."""
        known, depths = self._ancestries, []
        for path in others.lineages:
            while path not in known:
                path = path[:-1]
            depths.append(len(path))
        return np.array(depths)

    @cached_property
    def _ancestries(self) -> dict[tuple[str, ...], tuple[int, ...]]:
        """For the root and then every clade, as first met: the clades from the top down to it."""
        known: dict[tuple[str, ...], tuple[int, ...]] = {(): ()}
        for path in self.lineages:
            depth = len(path)
            while (ancestry := known.get(path[:depth])) is None:
                depth -= 1
            for end in range(depth + 1, len(path) + 1):
                known[path[:end]] = ancestry = (*ancestry, len(known) - 1)
        return known

    @cached_property
    def clade(self) -> np.ndarray:
        """Taxa by ranks: a number for the lineage down to there, or all of it if it is shorter."""
        rows, deepest = map(self._ancestries.__getitem__, self.lineages), int(self.depth.max())
        return np.array([row + row[-1:] * (deepest - len(row)) for row in rows])

    @cached_property
    def paths(self) -> list[tuple[str, ...]]:
        """The ranks of each clade."""
        return list(self._ancestries)[1:]

    @cached_property
    def order(self) -> np.ndarray:
        """The taxa, sorted so that every clade is one run of them."""
        return np.array(sorted(range(len(self)), key=[*zip(self.lineages, self)].__getitem__))

    @cached_property
    def place(self) -> np.ndarray:
        """Where each taxon stands in `order`."""
        return np.argsort(self.order)

    @cached_property
    def alphabetical(self) -> np.ndarray:
        """Where each taxon stands among the labels sorted as plain text."""
        return np.argsort(sorted(range(len(self)), key=self.labels.__getitem__))

    @cached_property
    def runs(self) -> tuple[np.ndarray, np.ndarray]:
        """Taxa by ranks: where the clade starts and ends in `order`. Past a label it is empty."""
        run = np.cumsum(np.diff(self.clade[self.order], axis=0, prepend=-1) != 0, axis=0).T
        first, end = (
            np.array([own.searchsorted(own, side) for own in run], np.int32).T[self.place]
            for side in ("left", "right")
        )
        return first, np.where(np.arange(len(run)) < self.depth[:, None], end, first)

    @cached_property
    def _ends(self) -> list[tuple[str, str]]:
        """The prefix and the name of each clade's last rank."""
        return [split_prefix(path[-1]) for path in self.paths]

    @cached_property
    def _ends_named(self) -> list[bool]:
        return [not PLACEHOLDER.fullmatch(name) for _, name in self._ends]

    @cached_property
    def is_named(self) -> np.ndarray:
        """Taxa by ranks. False past a label's end, and at a blank such as `s__` or `uncultured`."""
        named = np.array(self._ends_named)
        return named[self.clade] & (np.arange(self.clade.shape[1]) < self.depth[:, None])

    @cached_property
    def titles(self) -> list[str]:
        """The rank that most labels' prefixes give each level, or else its number."""
        by_level: list[list[str]] = [[] for _ in range(self.clade.shape[1])]
        for path, (prefix, _) in zip(self.paths, self._ends):
            if path[-1] != UNASSIGNED:
                by_level[len(path) - 1].append(prefix)
        titles: list[str] = []
        for level, prefixes in enumerate(map(Counter, by_level), 1):
            title = RANK_TITLES.get(max(prefixes, key=prefixes.__getitem__, default=""))
            titles.append(title if title and title not in titles else f"Level {level}")
        return titles

    @cached_property
    def named_depths(self) -> np.ndarray:
        """Taxa by depths from 0: how deep the names go when the label is cut there."""
        levels = self.is_named * np.arange(1, self.clade.shape[1] + 1)
        return np.maximum.accumulate(np.pad(levels, ((0, 0), (1, 0))), axis=1)

    def members(self, clades: Taxonomy) -> list[np.ndarray]:
        """The taxa in each of some clades of this taxonomy."""
        firsts = (self.order[bisect_left(self._sorted_lineages, path)] for path in clades.lineages)
        first, end = self.runs
        return [self.order[first[t, d - 1] : end[t, d - 1]] for t, d in zip(firsts, clades.depth)]

    @cached_property
    def _sorted_lineages(self) -> list[tuple[str, ...]]:
        return [self.lineages[taxon] for taxon in self.order.tolist()]

    def last_name(self, taxon: int) -> str:
        """A label's last rank. If that is blank or an epithet, it starts from the name above."""
        path, start = self.lineages[taxon], self.depth[taxon] - 1
        while start and not (
            self.is_named[taxon, start] and not split_prefix(path[start])[1][0].islower()
        ):
            start -= 1
        return " ".join(path[start:])

    def lineage(self, clade: int) -> str:
        return "; ".join(self.paths[clade])

    def name(self, clade: int, rank: int | None = None) -> str:
        """A clade's deepest name, as a biologist writes it, marked if it lies above `rank`."""
        ancestry = self._ancestries[self.paths[clade]]
        parts = [self._ends[one] for one in ancestry]
        named = [position for position, one in enumerate(ancestry) if self._ends_named[one]]
        if not named:
            return UNASSIGNED
        prefix, name = parts[named[-1]]
        if prefix == "s" and " " not in name:  # In GTDB, an underscore starts a suffix.
            name = name.replace("_", " ")
        if name[0].islower():  # An epithet says little by itself.
            above = (n for _, n in reversed(parts[: named[-1]]) if n and not n[0].islower())
            name = f"{next(above, '')} {name}".strip()
        return name if rank in (None, named[-1]) else f"{name}, unnamed"


def species_level(titles: list[str]) -> int:
    """The level, from 1, that holds species; the deepest if none is known to."""
    return next((at for at, one in enumerate(titles, 1) if one.lower() == "species"), len(titles))
