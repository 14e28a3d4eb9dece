"""Reduces the names in a label to keys that are the same in Greengenes, SILVA, GTDB and NCBI."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ..taxonomy import SEPARATOR, ranks, split_prefix
from .renamed import PHYLA

# Bracken's kreport2mpa.py writes d_Bacteria|p_Firmicutes.
SHORT_PREFIX = re.compile(r"(?<![^|])([dkpcofgsx])_(?=[^_])")
WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
LATIN = re.compile(r"[a-z]{3,}(?:-[a-z]{3,})*")
# GTDB's Bacteroides_B and copri_A, and the number that Greengenes2 adds.
SUFFIX = re.compile(r"[a-z]{1,2}|\d+")
LETTERED = re.compile(r"[a-z]{3}_[A-Z]{1,2}(?![A-Za-z0-9])")

RANKS = "dpcofgs"
RANK_OF = {f"d_{depth}": rank for depth, rank in enumerate(RANKS)}
# Strains, and the ranks between Kraken's main ones.
SKIPPED_RANKS = {"t", "ss", "x"}
QUALIFIERS = {"candidatus", "ca", "cf", "aff"}
NO_NAME = {
    *("unassigned", "unclassified", "uncultured", "unidentified", "unknown", "other", "others"),
    *("na", "unmapped", "ambiguous", "metagenome", "containing"),
}
NO_EPITHET = NO_NAME | {"sp", "spp", "bacterium", "archaeon", "endosymbiont", "genomosp", "noname"}
BELOW_SPECIES = {"subsp", "ssp", "subspecies", "clade", "bv", "biovar", "serovar", "hmt", "hot"}
# Too wide to say anything about the weight of a taxon.
TOO_WIDE = {"root", "cellular", "bacteria", "archaea", "eukaryota", "fungi", "viruses", "incertae"}
VIRUS = {"phage", "prophage", "virus"}
ID_ADVICE = (
    "Numbers that stand for taxa, such as NCBI taxon ids, cannot be matched: replace them with "
    "lineages or species names. Kraken's and Bracken's own reports have these, and so does the "
    "taxonomy that `qiime taxa collapse` applies to a table."
)


class Name(NamedTuple):
    """One rank of a label. `spelled` keeps suffixes and strains; `keys` drop them.

    Brackets, as in [Eubacterium] rectale, say that the organism is not really of that genus.
    """

    spelled: str
    keys: tuple[str, ...]
    rank: str = ""
    is_bracketed: bool = False

    @property
    def is_species(self) -> bool:
        return self.rank == "s"

    @property
    def is_latin(self) -> bool:
        """False for a code, such as MetaPhlAn's GGB123, that no other database would know."""
        return all(LATIN.fullmatch(word) for word in self.keys[0].split())


def parts_of(label: str) -> tuple[str, ...]:
    """The ranks of a label that is joined by semicolons or by MetaPhlAn's bars."""
    if label[1:2] == "_" and label[2:3] != "_":
        label = SHORT_PREFIX.sub(r"\1__", label)
    return ranks(label.replace("|", SEPARATOR))


def words_of(name: str) -> list[str]:
    return [word for word in WORD.findall(name.casefold()) if word not in QUALIFIERS]


def is_unclassified(label: str) -> bool:
    """Whether a profile's row stands for the reads that the profiler could not name."""
    return all(set(words_of(split_prefix(part)[1])) <= NO_NAME for part in parts_of(label))


def names_in(label: str) -> tuple[Name, ...]:
    """The informative names in a lineage or a lone name, deepest first."""
    parts = parts_of(label)
    return _with_part(_names_above(parts[:-1]), parts[-1], len(parts) - 1, is_last=True)


@lru_cache(maxsize=2**16)
def _names_above(parts: tuple[str, ...]) -> tuple[Name, ...]:
    names: tuple[Name, ...] = ()
    for depth, part in enumerate(parts):
        names = _with_part(names, part, depth, is_last=False)
    return names


def _with_part(above: tuple[Name, ...], part: str, depth: int, is_last: bool) -> tuple[Name, ...]:
    rank, text = split_prefix(part)
    rank = RANK_OF.get(rank, rank)
    if rank in SKIPPED_RANKS or (above and above[0].is_species):
        return above
    if rank == "s" or (not rank and (is_last or depth >= 6) and _looks_like_species(text, above)):
        return _species_names(text, above)
    name = _higher_name(text, rank or _rank_by_ending(text, depth))
    # SILVA and RESCRIPt fill an empty rank with the name above it.
    is_filler = name and above and name.spelled == above[0].spelled and name.rank != "c"
    return (name, *above) if name and not is_filler else above


def _rank_by_ending(text: str, depth: int) -> str:
    if text.endswith(("aceae", "ales")):
        return "f" if text.endswith("aceae") else "o"
    return {2: "c", 5: "g"}.get(depth, "")


def _looks_like_species(text: str, above: tuple[Name, ...]) -> bool:
    words = words_of(text)
    if len(words) == 1:
        return bool(above) and text.islower()
    return any(map(_is_epithet, words[1:]))


@lru_cache(maxsize=2**16)
def _higher_name(text: str, rank: str) -> Name | None:
    words = words_of(text)
    if not words or words[0] in NO_NAME or words[0] in TOO_WIDE or words[-1] == "metagenome":
        return None
    if words[-1] in ("unclassified", "noname"):  # MetaPhlAn's g__Lachnospiraceae_noname
        words = words[:-1]
    spelled, is_bracketed = " ".join(words), text.startswith("[") and rank in ("g", "")
    if not LATIN.fullmatch(words[0]):
        return Name(spelled, (spelled,), rank)
    # SILVA has Escherichia-Shigella, Prevotella_9 and [Eubacterium]_hallii_group.
    keys = [PHYLA.get(word, word) for word in words[0].split("-")]
    if len(words) == 3 and words[2] == "group" and LATIN.fullmatch(words[1]):
        keys.insert(0, " ".join(words[:2]))
    return Name(spelled, tuple(keys), rank, is_bracketed)


def _species_names(text: str, above: tuple[Name, ...]) -> tuple[Name, ...]:
    words = words_of(text)
    if not words or "metagenome" in words or words[0] in ("ambiguous", "containing"):
        return above
    # Greengenes gives the epithet alone, and eHOMD may add a subspecies or a clade.
    if above and (len(words) == 1 or words[1] in BELOW_SPECIES or words[0] == "sp"):
        words = [above[0].spelled.split()[0], *words]
    elif len(words) > 1 and words[0] in NO_NAME:  # uncultured Bacteroides sp.
        words = words[1:2]
    if VIRUS.intersection(words):  # A phage is named after its host.
        return ()
    start = next((at for at in range(1, len(words)) if _is_epithet(words[at])), len(words))
    is_bracketed = text.startswith("[")
    genus = _higher_name("[" * is_bracketed + " ".join(words[:start]), "g")
    if not genus:
        return above
    spelled, epithet = " ".join(words), "".join(words[start : start + 1])
    if epithet in NO_EPITHET or not epithet:
        keys = [spelled] if len(words) > start + 1 else []
    else:
        # NCBI keeps Ruminococcus gnavus in a genus of another name.
        genera = [words[0], *(above[0].keys if above else [])]
        keys = [f"{name} {epithet}" for name in dict.fromkeys(genera)]
    species = (Name(spelled, tuple(keys), "s", is_bracketed),) if keys else ()
    return species + (above or (genus,))


def _is_epithet(word: str) -> bool:
    return word == "sp" or not SUFFIX.fullmatch(word)
