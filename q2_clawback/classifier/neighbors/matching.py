"""Places reads in the library: their strand, the part that it covers, and their neighbours."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...sequences.packed import Sequences
from ...sequences.strands import reverse_complemented
from .alignment import UNALIGNED, distances
from .coverage import covered
from .library import Library
from .planes import lay_out
from .search import SeedIndex, Shortlists, nothing_hidden

# References hold a few stray sequences of other genes. A read that matches one is still off target
# if it has less than this share of the gene's common seeds that a typical sequence has.
STRANGE = 0.25
# Among many whole genes, some entry has up to this many votes of a read on the wrong strand.
CHANCE_VOTES = 6


class Matches(NamedTuple):
    """`reads` are cut to what the reference covers, of which `lengths` bases were aligned.
    `distances` runs beside the shortlists; `least` is each read's smallest, which is
    UNALIGNED if it is off target."""

    reads: Sequences
    shortlists: Shortlists
    distances: np.ndarray
    lengths: np.ndarray
    least: np.ndarray

    @property
    def matched(self) -> np.ndarray:
        """The bases that agree with the nearest entry, less those that would by chance."""
        return np.maximum(self.lengths / 2 - self.least, 0)

    def nearest(self) -> np.ndarray:
        """The first entry at each read's least distance, or -1."""
        bounds, entries, _ = self.shortlists
        at_least = np.flatnonzero(self.distances == np.repeat(self.least, np.diff(bounds)))
        firsts = np.append(entries[at_least], -1)[np.searchsorted(at_least, bounds[:-1])]
        return np.where(self.least < UNALIGNED, firsts, -1)


class Matcher:
    def __init__(self, library: Library) -> None:
        self.index, self.laid_out = SeedIndex(library.sequences), lay_out(library.sequences)
        sample = library.sequences.take(slice(None, None, len(library) // 500 + 1))
        shared = (
            self.index.familiarity(sample) / np.maximum(sample.lengths, 1)
            - self.index.own_familiarity
        )
        self.least_familiarity = STRANGE * np.median(shared)

    def match(self, reads: Sequences, hidden: np.ndarray | None = None) -> Matches:
        """For reads on the reference's strand. See `SeedIndex.shortlists` for `hidden`."""
        hidden = nothing_hidden(reads) if hidden is None else hidden
        shortlists = self.index.shortlists(reads, hidden)
        cut = covered(reads, shortlists, self.laid_out)
        was_cut = cut.lengths < reads.lengths
        if was_cut.any():
            # Seeds from the rest of the read must not choose its neighbours.
            again = self.index.shortlists(cut.take(was_cut), hidden[was_cut])
            shortlists = shortlists.replaced(was_cut, again)
        edits, lengths, least = distances(cut, shortlists, self.laid_out)
        least[self.index.familiarity(cut) < self.least_familiarity * lengths] = UNALIGNED
        return Matches(cut, shortlists, edits, lengths, least)

    def are_reversed(self, reads: Sequences, orientation: str) -> np.ndarray:
        """The strand with the more familiar seeds wins, or else the one that matches better."""
        if orientation in ("same", "reverse-complement"):
            return np.full(len(reads), orientation != "same")
        strands = reads, reverse_complemented(reads)
        same, opposite = map(self.index.familiarity, strands)
        is_reversed = opposite > same
        most, least = np.maximum(same, opposite), np.minimum(same, opposite)
        # A read that is strange on both strands is not worth aligning twice.
        unclear = np.flatnonzero(
            (most <= 2 * least) & (most >= self.least_familiarity * reads.lengths)
        )
        if len(unclear):
            same, opposite = (self.index.most_votes(one.take(unclear)) for one in strands)
            is_reversed[unclear] = opposite > same
            most, least = np.maximum(same, opposite), np.minimum(same, opposite)
            unclear = unclear[(least > CHANCE_VOTES) | (most <= 2 * CHANCE_VOTES)]
        if len(unclear):
            same, opposite = (self.match(strand.take(unclear)).matched for strand in strands)
            is_reversed[unclear] = opposite > same
        return is_reversed
