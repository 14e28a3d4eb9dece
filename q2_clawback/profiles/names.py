"""Reduces the names in a label to keys that are the same in Greengenes, SILVA, GTDB and NCBI."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ..taxonomy import SEPARATOR, ranks, split_prefix
from .renamed import PHYLA

WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
LATIN = re.compile(r"[a-z]{3,}(?:-[a-z]{3,})*")
# GTDB's Bacteroides_B and copri_A, and the number that Greengenes2 adds.
SUFFIX = re.compile(r"[a-z]{1,2}|\d+")
LETTERED = re.compile(r"[a-z]{3}_[A-Z]{1,2}(?![A-Za-z0-9])")

SPECIES_RANKS = {"s", "d_6"}
STRAIN_RANKS = {"t", "ss"}
QUALIFIERS = {"candidatus", "ca", "cf", "aff"}
NO_NAME = {"unassigned", "unclassified", "uncultured", "unidentified", "unknown", "other", "na"}
NO_EPITHET = NO_NAME | {"sp", "spp", "bacterium", "archaeon", "endosymbiont", "genomosp", "noname"}
# Too wide to say anything about the weight of a taxon.
TOO_WIDE = {"root", "cellular", "bacteria", "archaea", "eukaryota", "fungi", "viruses", "incertae"}
VIRUS = {"phage", "prophage", "virus"}


class Name(NamedTuple):
    """One rank of a label. `spelled` keeps suffixes and strains; `keys` drop them."""

    spelled: str
    keys: tuple[str, ...]
    is_species: bool = False

    @property
    def is_latin(self) -> bool:
        """False for a code, such as MetaPhlAn's GGB123, that no other database would know."""
        return all(LATIN.fullmatch(word) for word in self.keys[0].split())


def parts_of(label: str) -> tuple[str, ...]:
    """The ranks of a label that is joined by semicolons or by MetaPhlAn's bars."""
    return ranks(label.replace("|", SEPARATOR))


def words_of(name: str) -> list[str]:
    return [word for word in WORD.findall(name.casefold()) if word not in QUALIFIERS]


def is_unclassified(label: str) -> bool:
    """Whether a profile's row stands for the reads that the profiler could not name."""
    return all(set(words_of(split_prefix(part)[1])) <= NO_NAME for part in parts_of(label))


def names_in(label: str) -> list[Name]:
    """The informative names in a lineage or a lone name, deepest first."""
    parts = [split_prefix(part) for part in parts_of(label)]
    parts = [(rank, text) for rank, text in parts if rank not in STRAIN_RANKS]
    names: list[Name] = []
    for position, (rank, text) in enumerate(parts):
        last_unranked = not rank and position == len(parts) - 1
        if rank in SPECIES_RANKS or (last_unranked and _looks_like_species(text, names)):
            return _species_names(words_of(text), names)
        name = _higher_name(text)
        if name:
            names.insert(0, name)
    return names


def _looks_like_species(text: str, above: list[Name]) -> bool:
    words = words_of(text)
    if len(words) == 1:
        return bool(above) and text.islower()
    return any(map(_is_epithet, words[1:]))


@lru_cache(maxsize=2**16)
def _higher_name(text: str) -> Name | None:
    words = words_of(text)
    if not words or words[0] in NO_NAME or words[0] in TOO_WIDE:
        return None
    spelled = " ".join(words)
    if not LATIN.fullmatch(words[0]):
        return Name(spelled, (spelled,))
    # SILVA has Escherichia-Shigella, Prevotella_9 and [Eubacterium]_hallii_group.
    keys = [PHYLA.get(word, word) for word in words[0].split("-")]
    if len(words) == 3 and words[2] == "group" and LATIN.fullmatch(words[1]):
        keys.insert(0, " ".join(words[:2]))
    return Name(spelled, tuple(keys))


def _species_names(words: list[str], above: list[Name]) -> list[Name]:
    if len(words) == 1 and above:  # Greengenes gives the epithet alone.
        words = [above[0].spelled.split()[0], *words]
    elif len(words) > 1 and words[0] in NO_NAME:  # uncultured Bacteroides sp.
        words = words[1:2]
    if VIRUS.intersection(words):  # A phage is named after its host.
        return []
    start = next((at for at in range(1, len(words)) if _is_epithet(words[at])), len(words))
    genus = _higher_name(" ".join(words[:start]))
    if not genus:
        return above
    spelled, epithet = " ".join(words), "".join(words[start : start + 1])
    if epithet in NO_EPITHET or not epithet:
        keys = [spelled] if len(words) > start + 1 else []
    else:
        # NCBI keeps Ruminococcus gnavus in a genus of another name.
        genera = [words[0], *(above[0].keys if above else [])]
        keys = [f"{name} {epithet}" for name in dict.fromkeys(genera)]
    species = [Name(spelled, tuple(keys), is_species=True)] if keys else []
    return species + (above or [genus])


def _is_epithet(word: str) -> bool:
    return word == "sp" or not SUFFIX.fullmatch(word)
