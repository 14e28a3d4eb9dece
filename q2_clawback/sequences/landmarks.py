"""Finds one end of a region in a sequence, by the k-mers that lie near that end in others."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..compiled import compiled
from .packed import Sequences

K = 14
NO_KMER = -1
CODE_OF = np.full(256, NO_KMER, np.int64)
CODE_OF[list(b"ACGT")] = range(4)
# K-mers are learnt from this far outside the region, where its primer binds.
FLANK = 60
LONGEST_REACH = 4000
# A table of this size stays in the processor's cache. The commoner k-mer keeps a contested slot.
SLOT_BITS = 18
GOLDEN = 2654435761
LANDMARK = np.dtype([("kmer", np.int32), ("to_end", np.int16), ("guides", np.int16)])
# All k-mers vote on roughly where the end is; the nearest then move it by up to this much.
LONGEST_INDEL = 64
# Chance seldom gives as many k-mers in one place, with as many guides behind them.
FEWEST_HITS = 4
FEWEST_GUIDES = 10


class End(NamedTuple):
    """One end of the region in each sequence. It may lie beyond the sequence's own end."""

    position: np.ndarray
    # From the nearest evidence: the farther, the likelier that an indel lies between.
    distance: np.ndarray
    # The k-mers that support it. With none, the end was not found.
    hits: np.ndarray

    @classmethod
    def unknown(cls, count: int) -> End:
        return cls(*np.zeros((3, count), np.int64))

    @property
    def found(self) -> np.ndarray:
        return self.hits > 0


@dataclass(frozen=True)
class Landmarks:
    table: np.ndarray

    @classmethod
    def learn(cls, guides: Sequences, ends: np.ndarray, inwards: int) -> Landmarks:
        """From the position of the end in each guide, and the `inwards` letters of the region
        that follow it, or precede it if that is negative."""
        reach = min(abs(inwards), LONGEST_REACH)
        steps = np.arange(-FLANK, reach + 1) if inwards > 0 else np.arange(-reach, FLANK + 1)
        places = (guides.starts + ends)[:, None] + steps
        inside = (places >= guides.starts[:, None]) & (places < guides.stops[:, None])
        inside[:, -1] = False
        windows = np.where(inside, guides.letters.take(places, mode="clip"), np.uint8(0))
        kmers = kmers_of(windows)
        sightings = np.sort((kmers * len(steps) + np.arange(len(steps)))[kmers != NO_KMER])
        kmers, columns = np.divmod(sightings, len(steps))

        table = np.zeros(1 << SLOT_BITS, LANDMARK)
        table["kmer"] = NO_KMER - 1
        if len(kmers):
            firsts = np.flatnonzero(np.diff(kmers, prepend=NO_KMER))
            counts = np.diff(firsts, append=len(kmers))
            usual = columns[firsts + counts // 2]
            agreeing = np.add.reduceat(abs(columns - usual.repeat(counts)) <= 2, firsts, dtype=int)
            distinct = kmers[firsts]
            # One quick sort of plain numbers: by slot, then by guides, carrying the index.
            claims = np.sort(_slot(distinct) << 44 | agreeing << 28 | np.arange(len(distinct)))
            slots = claims >> 44
            won = np.append(slots[:-1] != slots[1:], True)
            winners = claims[won] & (1 << 28) - 1
            for field, values in zip(table.dtype.names, (distinct, -steps[usual], agreeing)):
                table[field][slots[won]] = values[winners]
        return cls(table)

    def locate(self, sequences: Sequences) -> End:
        end, longest = End.unknown(len(sequences)), sequences.lengths.max(initial=0)
        _locate(
            sequences.letters,
            sequences.starts,
            sequences.stops,
            self.table,
            np.empty((4, longest), np.int64),
            np.zeros(longest + 2 * LONGEST_REACH + 1),
            *end,
        )
        return end


def kmers_of(rows: np.ndarray) -> np.ndarray:
    """The k-mer that starts at each letter. Rows must end in something that is not a base."""
    kmers = np.full(rows.size, NO_KMER, np.int64)
    _encode(rows.ravel(), kmers)
    return kmers.reshape(rows.shape)


def _slot(kmer: np.ndarray) -> np.ndarray:
    return (kmer * GOLDEN >> 32 - SLOT_BITS) & ((1 << SLOT_BITS) - 1)


_compiled_slot = compiled(_slot, inline="always")


@compiled
def _encode(letters: np.ndarray, kmers: np.ndarray) -> None:
    kmer = run = 0
    for place in range(len(letters)):
        code = CODE_OF[letters[place]]
        kmer = kmer << 2 | code & 3
        run = run + 1 if code >= 0 else 0
        if place >= K - 1:
            kmers[np.uint64(place - K + 1)] = kmer & (4**K - 1) if run >= K else NO_KMER


@compiled
def _locate(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    table: np.ndarray,
    scratch: np.ndarray,
    tally: np.ndarray,
    positions: np.ndarray,
    distances: np.ndarray,
    supports: np.ndarray,
) -> None:
    kmers, votes, to_end, guides = scratch[0], scratch[1], scratch[2], scratch[3]
    for sequence in range(len(starts)):
        _encode(letters[starts[sequence] : stops[sequence]], kmers)
        hits = 0
        for place in range(stops[sequence] - starts[sequence] - K + 1):
            landmark = table[np.uint64(_compiled_slot(kmers[place]))]
            if landmark.kmer == kmers[place]:
                votes[hits] = place + landmark.to_end + LONGEST_REACH
                to_end[hits], guides[hits] = landmark.to_end, landmark.guides
                hits += 1

        rough = exact = support = backing = 0
        most = 0.0
        for hit in range(hits):
            tally[votes[hit]] += guides[hit]
        for hit in range(hits):
            if tally[votes[hit]] > most:
                rough, most = votes[hit], tally[votes[hit]]
            tally[votes[hit]] = 0

        for hit in range(hits):
            if abs(votes[hit] - rough) <= LONGEST_INDEL:
                gap = max(0, -to_end[hit], to_end[hit] - K)
                tally[votes[hit]] += np.sqrt(guides[hit]) / (8 + gap) ** 2
                support += 1
                backing += guides[hit]
        most, nearest = 0.0, LONGEST_REACH
        for hit in range(hits):
            if tally[votes[hit]] > most:
                exact, most, nearest = votes[hit], tally[votes[hit]], LONGEST_REACH
            if votes[hit] == exact:
                nearest = min(nearest, max(0, -to_end[hit], to_end[hit] - K))
            tally[votes[hit]] = 0

        if support >= FEWEST_HITS and backing >= FEWEST_GUIDES:
            positions[sequence], distances[sequence] = exact - LONGEST_REACH, nearest
            supports[sequence] = support
