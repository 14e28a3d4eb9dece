"""The reference as the search needs it: one region, sorted by lineage, without repeats."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...compiled import kernel
from ...sequences.packed import Sequences
from ...sequences.reference import Reference
from .seeds import CODE_OF, SEED, SEEDS, seeds_of

# Trimmed references keep a few sequences in which a primer matched far away. Those this much
# longer than 95% of the others are cut, or reads of another region would be named from them alone.
OVERLONG = 1.25
TYPICAL_SAMPLE = 500
HASH_BASE = 1099511628211


class Library:
    """Entry i stands for `copies[i]` sequences of `taxon_of[i]`. Every clade is a run of entries,
    and nothing depends on the order of the reference."""

    def __init__(self, reference: Reference) -> None:
        self.taxa, self._ids = reference.taxa, reference.sequences.ids
        given, place = reference.sequences, self.taxa.place[reference.taxon_of]
        prefixes, hashes = np.zeros((2, len(given)), np.int64)
        powers = np.vander([HASH_BASE], given.lengths.max())[0].copy()
        _keys(*given.arrays, powers, prefixes, hashes)
        self._order = order = np.lexsort((hashes, prefixes, place))
        is_first = np.append(True, (np.diff(place[order]) != 0) | (np.diff(hashes[order]) != 0))
        self._firsts = np.flatnonzero(is_first)
        kept = order[is_first]
        self.sequences = _within_region(given.take(kept))
        self.taxon_of = reference.taxon_of[kept].astype(np.int32)
        self.copies = np.diff(self._firsts, append=len(order)).astype(np.int32)
        self.sizes = np.bincount(reference.taxon_of)
        # A taxon that ends in a blank, such as `g__Blautia; s__`, is many species and not one:
        # about the root of its distinct sequences.
        ends_named = self.taxa.is_named[np.arange(len(self.taxa)), self.taxa.depth - 1]
        self.breadths = np.where(ends_named, 1.0, np.sqrt(np.bincount(self.taxon_of)))
        self._first_entry = np.searchsorted(place[kept], np.arange(len(self.taxa) + 1))

    def __len__(self) -> int:
        return len(self.taxon_of)

    def clade_of(self, entries: np.ndarray, rank: int | np.ndarray) -> np.ndarray:
        """Two columns: the first and the end of the entries in each entry's clade at a rank."""
        taxa = self.taxon_of[entries]
        return np.column_stack([self._first_entry[edge[taxa, rank]] for edge in self.taxa.runs])

    @cached_property
    def ids(self) -> np.ndarray:
        """Of each entry's copies, the first in the alphabet."""
        return np.minimum.reduceat(self._ids[self._order], self._firsts)


def _within_region(sequences: Sequences) -> Sequences:
    """Cut each overlong sequence to the stretch that is most like the others."""
    typical = int(np.quantile(sequences.lengths, 0.95, method="higher"))
    is_overlong = sequences.lengths > OVERLONG * typical
    if not is_overlong.any() or typical <= SEED:
        return sequences
    others = np.flatnonzero(~is_overlong)
    room = np.empty(sequences.lengths.max() + 1, np.uint32)

    def kmers(letters: np.ndarray) -> np.ndarray:
        return room[
            : seeds_of(np.where(CODE_OF[letters] < 4, letters, letters.dtype.type(65)), 1, room)
        ].copy()

    def letters(entry: int) -> np.ndarray:
        return sequences.letters[sequences.starts[entry] : sequences.stops[entry]]

    sample = others[:: -(-len(others) // TYPICAL_SAMPLE)]
    commonness = np.log1p(
        np.bincount(np.concatenate([kmers(letters(e)) for e in sample]), minlength=SEEDS)
    )
    starts, stops, width = sequences.starts.copy(), sequences.stops.copy(), typical - SEED + 1
    for entry in np.flatnonzero(is_overlong):
        sums = np.append(0, np.cumsum(commonness[kmers(letters(entry))]))
        starts[entry] += np.argmax(sums[width:] - sums[:-width])
        stops[entry] = starts[entry] + typical
    return Sequences(sequences.ids, sequences.letters, starts, stops)


@kernel
def _keys(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    powers: np.ndarray,
    prefixes: np.ndarray,
    hashes: np.ndarray,
) -> None:
    """A sample of each sequence's first letters, so that like ones sort together, and its hash."""
    for sequence in range(len(starts)):
        own, digest = letters[starts[sequence] : stops[sequence]], 0
        factors = powers[len(powers) - len(own) :]
        for place in range(len(own)):
            digest += own[place] * factors[place]
        hashes[sequence] = digest
        for place in range(0, min(len(own), 124), 4):
            prefixes[sequence] = prefixes[sequence] << 2 | own[place] >> 1 & 3
