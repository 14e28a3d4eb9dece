"""Finds the reference taxa that the labels of a profile, or of another reference, stand for."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from ..taxonomy import SEPARATOR, Taxonomy
from .names import LETTERED, Name, names_in
from .renamed import CATCH_ALL, COMMON_EPITHET, GENERA, PHYLA, former_genus

Lineage = tuple[Name, ...]
Taxa = frozenset[int]

# An epithet takes the gender of its genus: Eubacterium rectale, Agathobacter rectalis.
GENDER = re.compile(r"(us|os|um|a|is|e)$")
# A species counts as found in its genus or family. A higher rank is too loose to prove a fit.
CLOSE_RANKS = 3
# An epithet that more of the reference's genera use, as they do flavus, is shared by chance.
MOST_GENERA = 3
SPLIT_GENERA = set(GENERA.values())
HOSTS = {
    *("homo", "mus", "metazoa", "animalia", "chordata", "vertebrata", "arthropoda", "mollusca"),
    *("viridiplantae", "streptophyta", "phragmoplastophyta", "embryophyta"),
}
NOTHING: Taxa = frozenset()


class Match(NamedTuple):
    """The positions of the taxa that share a label's weight, and the name that found them.

    `is_kept` says that this was the label's deepest name, and `is_close` that it was near to it.
    """

    taxa: Taxa = NOTHING
    is_close: bool = False
    name: Name | None = None
    is_kept: bool = False


def match_names(labels: Sequence[str], taxa: Sequence[str], hosts: bool = True) -> list[Match]:
    """For each label, the taxon spelled the same, or else those under its deepest known name.

    Without `hosts`, animals and plants find nothing, unless they are what the reference is for.
    """
    lineages = [names_in(label) for label in labels]
    reference = _Reference(taxa)
    # In a table that has Prevotella copri_A, Prevotella copri no longer covers it.
    literal = any(
        names and names[0].spelled in reference.spelled and LETTERED.search(label)
        for label, names in zip(labels, lineages)
    )
    matcher = _Matcher(reference, lineages, literal)
    same = Taxonomy(taxa).locate(label.replace("|", SEPARATOR) for label in labels).tolist()
    matches = [
        Match(frozenset([taxon]), True, is_kept=True) if taxon >= 0 else matcher.match(names)
        for taxon, names in zip(same, lineages)
    ]
    unwanted = set() if hosts else reference.host_names()
    return [
        Match() if unwanted and any(name.keys[0] in unwanted for name in names) else match
        for names, match in zip(lineages, matches)
    ]


def _genus_and_stem(species: str) -> tuple[str, str]:
    genus, _, epithet = species.partition(" ")
    return genus, GENDER.sub("", epithet)


def _key_at(names: Lineage, rank: str) -> str:
    return next((name.keys[0] for name in names if name.rank == rank), "")


class _Reference:
    """A reference's taxa, by each of their names."""

    def __init__(self, taxa: Sequence[str]) -> None:
        self.lineages = [names_in(label) for label in taxa]
        members = defaultdict(list)
        self.by_stem: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for taxon, names in enumerate(self.lineages):
            for name in names:
                members[name].append(taxon)
        spelled, keyed, bracketed = (defaultdict[str, list[int]](list) for _ in range(3))
        for name, found in members.items():
            spelled[name.spelled] += found
            # SILVA files some species under an unrelated genus, which must not rename them.
            for key in name.keys[:1] if name.is_species else name.keys:
                (bracketed if name.is_bracketed and " " not in key else keyed)[key] += found
                if " " in key:
                    genus, stem = _genus_and_stem(key)
                    self.by_stem[stem] += [(genus, taxon) for taxon in found]
        self.spelled, self.keyed, self.bracketed = (
            {key: frozenset(found) for key, found in lists.items()}
            for lists in (spelled, keyed, bracketed)
        )
        self.keys_at = cache(self._keys_at)

    def under(self, *keys: str) -> Taxa:
        groups = [self.keyed.get(key, NOTHING) for key in keys]
        return groups[0] if len(groups) == 1 else NOTHING.union(*groups)

    def _keys_at(self, taxa: Taxa, rank: str) -> set[str]:
        """The families, orders or classes that these taxa lie in."""
        return {_key_at(self.lineages[taxon], rank) for taxon in taxa} - {""}

    def is_in_own_genus(self, taxon: int) -> bool:
        return taxon in self.under(self.lineages[taxon][0].keys[0].split()[0])

    def host_names(self) -> set[str]:
        """Animals and plants, whose names SILVA also gives to the bacteria found in them."""
        hosts = self.under(*HOSTS)
        if 2 * len(hosts) > len(self.lineages):
            return set()
        species = (names[0].keys[0] for names in map(self.lineages.__getitem__, hosts))
        return HOSTS | {key for key in species if self.under(key.split()[0]) <= hosts}


class _Matcher:
    """Matches labels as a set: what some of them name is not what the others mean."""

    def __init__(self, reference: _Reference, lineages: list[Lineage], literal: bool) -> None:
        self.reference, self.literal = reference, literal
        names = {name for lineage in lineages for name in lineage}
        self.named = {key for name in names for key in name.keys}
        self.named |= {former_genus(key) for key in self.named if " " not in key}
        self.members = defaultdict(set)
        for above in {names[names[0].is_species :] for names in lineages if names}:
            for depth in range(1, len(above)):
                self.members[above[depth:]].add(above[depth - 1 :])
        self.by_members = cache(self._by_members)
        self.clade = cache(self._clade)
        self.rest = cache(self._rest)

    def match(self, names: Lineage) -> Match:
        is_species = bool(names) and names[0].is_species
        if is_species and (found := self._species(names[0], names[1:])):
            return Match(found, True, names[0], True)
        # A species of a catch-all genus needs its family to vouch for the genus.
        is_doubtful = is_species and names[0].is_latin and names[1].keys[0] in CATCH_ALL
        skips_genus = is_species and names[0].is_bracketed and names[0].keys[1:] == ()
        skips_genus |= is_doubtful and not self._in_family(names[1:])
        for depth in range(is_species + skips_genus, len(names)):
            name = names[depth]
            as_named = self.clade(names[depth:])
            if found := as_named or self.by_members(names[depth:]):
                if name.rank in ("p", "c", "o", "f"):
                    found = self.rest(found, name, depth > 0 and names[depth - 1].rank == "g")
                passed = sum(lower.is_latin for lower in names[:depth])
                return Match(found, passed < CLOSE_RANKS, name, depth == 0 and bool(as_named))
        return Match()

    def _species(self, name: Name, above: Lineage) -> Taxa:
        is_plain = name.spelled in name.keys
        spelled = self.reference.spelled.get(name.spelled) if self.literal or not is_plain else None
        found = spelled or next(filter(None, map(self.reference.under, name.keys)), None)
        found = self._narrow(found or self._moved_species(name, above), above)
        # SILVA also gives a species's name to strays in other genera.
        return frozenset(filter(self.reference.is_in_own_genus, found)) or found

    def _moved_species(self, name: Name, above: Lineage) -> Taxa:
        """The species under a former or later genus: a known one, or the only one in its family."""
        reference = self.reference
        genus, stem = _genus_and_stem(name.keys[0])
        namesakes = reference.by_stem.get(stem, []) if name.is_latin else []
        renamed = [taxon for g, taxon in namesakes if former_genus(g) == former_genus(genus)]
        is_rare = 0 < len({other for other, _ in namesakes}) <= MOST_GENERA
        if renamed or not is_rare or COMMON_EPITHET.fullmatch(name.keys[0].split()[1]):
            return frozenset(renamed)
        own = reference.under(genus)
        kin = (
            self.clade(above) or self._kin(above) or own or reference.bracketed.get(genus, NOTHING)
        )
        families = {_key_at(above, "f")} - {""} | reference.keys_at(own & kin, "f")
        found = defaultdict(list)
        for other, taxon in namesakes:
            names = reference.lineages[taxon]
            is_near = _key_at(names, "f") in families or (
                bool(CATCH_ALL & {genus, other})
                and _key_at(names, "c") in reference.keys_at(kin, "c")
            )
            # Two genera that both sides know hold different species, unless one is being split up.
            is_move = not own or bool(SPLIT_GENERA & {genus, other})
            if is_near and is_move and names[0].keys[0] not in self.named:
                found[other].append(taxon)
        return frozenset(*found.values()) if len(found) == 1 else NOTHING

    def _clade(self, names: Lineage) -> Taxa:
        """The taxa under the first of these names, if the others agree with their lineage."""
        name, above, reference = names[0], names[1:], self.reference
        if name.is_bracketed and len(name.keys) == 1:
            return self._in_family(names, reference.bracketed.get(name.keys[0], NOTHING))
        is_plain = PHYLA.get(name.spelled, name.spelled) in name.keys
        keys = name.keys[: 1 if name.is_bracketed else None]
        candidates = [
            reference.spelled.get(name.spelled) if self.literal or not is_plain else None,
            *map(reference.under, keys),
            reference.under(*{former_genus(keys[0])} - CATCH_ALL),
        ]
        found = next(filter(None, candidates), NOTHING)
        if name.rank in ("p", "c", "o", "f"):
            return self._narrow(found, above)
        return self._in_family(names, found) or self._genus_elsewhere(name, found, above)

    def _kin(self, names: Lineage) -> Taxa:
        """The nearest clade above the first of these names that the reference has."""
        clades = (self.clade(names[depth:]) for depth in range(1, len(names)))
        return next(filter(None, clades), NOTHING)

    def _by_members(self, names: Lineage) -> Taxa:
        """A clade that the reference lacks is wherever the other labels in it are found."""
        rank = {"f": "f", "o": "o", "c": "o"}.get(names[0].rank)
        members = self.members.get(names, ()) if rank else ()
        found = NOTHING.union(*(self.clade(lower) or self.by_members(lower) for lower in members))
        return self.reference.under(*self.reference.keys_at(found, rank))

    def _in_family(self, names: Lineage, found: Taxa | None = None) -> Taxa:
        found = self.reference.under(names[0].keys[0]) if found is None else found
        return found & self.reference.under(_key_at(names, "f"))

    def _genus_elsewhere(self, name: Name, found: Taxa, above: Lineage) -> Taxa:
        """A genus outside the label's family: reclassified within its class, or only a namesake."""
        reference = self.reference
        kin = self._kin((name, *above))
        if kin and found:
            if name.keys[0] in CATCH_ALL and reference.under(_key_at(above, "f")):
                return NOTHING
            near = reference.under(*reference.keys_at(kin, "c"))
            found = found & kin or found & near or self._as_type_genus(name, found, kin)
        if len(reference.keys_at(found, "f")) < 2:
            return found
        # Of namesakes in several families, the genus is the one that has the type species: its
        # family is named after it, or GTDB gives it no suffix, or it is the largest.
        plain = found & reference.spelled.get(name.spelled, NOTHING) or found
        sizes = Counter(_key_at(reference.lineages[taxon], "f") for taxon in plain)
        largest = [family for family, size in sizes.items() if size == max(sizes.values())]
        return self._as_type_genus(name, found, found) or found & reference.under(*largest)

    def _as_type_genus(self, name: Name, found: Taxa, kin: Taxa) -> Taxa:
        """Those in a family that is named after the genus, and in the phylum of their kin."""
        reference = self.reference
        stem = name.keys[0][: max(len(name.keys[0]) - 3, 4)]
        families = [key for key in reference.keys_at(found, "f") if key.startswith(stem)]
        found &= reference.under(*families)
        return found if reference.keys_at(found, "p") <= reference.keys_at(kin, "p") else NOTHING

    def _narrow(self, found: Taxa, above: Iterable[Name]) -> Taxa:
        """Of namesakes in several lineages, those that also share the nearest higher name."""
        shared = (found & self.reference.under(name.keys[0]) for name in above)
        return found if len(found) < 2 else next(filter(None, shared), found)

    def _rest(self, found: Taxa, name: Name, lacks_genus: bool) -> Taxa:
        """A label that stops at a clade means the part of it that no other label names."""
        reference = self.reference

        # Only genera are compared, as references draw their families and orders differently.
        rest = frozenset(t for t in found if _key_at(reference.lineages[t], "g") not in self.named)
        if not rest and lacks_genus and name.rank == "f":
            # The reference draws the family tighter, and has only codes for what it left out.
            order = reference.under(*reference.keys_at(found, "o"))
            rest = frozenset(t for t in order if not _key_at(reference.lineages[t], "f").isalpha())
        return rest or found
