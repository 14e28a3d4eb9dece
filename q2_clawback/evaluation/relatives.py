"""The reference sequences near each real variant, and the stretch of them that it covers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..classifier.batches import map_batches
from ..classifier.neighbors.alignment import UNALIGNED
from ..classifier.neighbors.library import Library
from ..classifier.neighbors.matching import Matcher
from ..classifier.neighbors.model import BATCH_SIZE, LONGEST_REFERENCE
from ..classifier.neighbors.seeds import CODE_OF
from ..compiled import compiled
from ..progress import Progress, silent
from ..sequences.packed import Sequences
from ..sequences.reference import Reference
from ..sequences.strands import reverse_complemented

WORD = 8
# So many shared words, from the start of a variant, say where it begins in a relative.
WORDS_TO_PLACE_BY = 15
TWIN_TRIALS = 500


class Pairs(NamedTuple):
    """Variants, in order, each beside an entry of the library and the edit distance to it."""

    variant: np.ndarray
    entry: np.ndarray
    distance: np.ndarray

    def take(self, which: np.ndarray | slice) -> Pairs:
        return Pairs(*(column[which] for column in self))


@dataclass(frozen=True)
class Relatives:
    """`variants` are those `on_target`, on the reference's strand and cut to what it covers.
    `twinned` is the share of their relatives whose read another sequence holds too."""

    library: Library
    on_target: np.ndarray
    variants: Sequences
    pairs: Pairs
    twinned: float

    @cached_property
    def least(self) -> np.ndarray:
        """Each variant's distance from the reference."""
        firsts = np.flatnonzero(np.diff(self.pairs.variant, prepend=-1))
        return np.minimum.reduceat(self.pairs.distance, firsts)

    @cached_property
    def nearest(self) -> Pairs:
        return self.pairs.take(self.pairs.distance == self.least[self.pairs.variant])

    def inexact_share(self, abundance: np.ndarray) -> float:
        """Of the reads, given each variant's, those that no reference sequence holds."""
        return abundance[self.least > 0].sum() / abundance.sum()

    def stretches(self, pairs: Pairs, length: int | None = None) -> Sequences:
        """Each entry from where its variant starts, and as long as that unless given a length."""
        reads, whole = self.variants.take(pairs.variant), self.library.sequences.take(pairs.entry)
        starts = whole.starts + _offsets(*reads.arrays, *whole.arrays).clip(0)
        stops = starts + (reads.lengths if length is None else min(length, LONGEST_REFERENCE))
        return Sequences(whole.ids, whole.letters, starts, np.minimum(stops, whole.stops))

    def save(self, path: str) -> None:
        with open(path, "wb") as file:
            np.savez(file, self.on_target, self.twinned, self.pairs, *self.variants.arrays)

    @classmethod
    def load(cls, path: str, reference: Reference) -> Relatives:
        with np.load(path) as stored:
            on_target, twinned, pairs, *arrays = stored.values()
        variants = Sequences(np.flatnonzero(on_target), *arrays)
        return cls(Library(reference), on_target, variants, Pairs(*pairs), float(twinned))


def find_relatives(
    reference: Reference, given: Sequences, threads: int = 1, progress: Progress = silent
) -> Relatives:
    reference.sequences.check_lengths(LONGEST_REFERENCE, "reference sequences")
    library = Library(reference)
    matcher = Matcher(library)
    flips, starts, stops = np.zeros((3, len(given)), np.int64)

    def relate(batch: np.ndarray) -> np.ndarray:
        flips[batch] = matcher.are_reversed(given.take(batch), "auto")
        turned = reverse_complemented(given.take(batch), flips[batch] > 0)
        found = matcher.match(turned)
        starts[batch] = found.reads.starts - turned.starts
        stops[batch] = found.reads.stops - turned.starts
        read = np.repeat(np.arange(len(batch)), np.diff(found.shortlists.bounds))
        pairs = np.array([batch[read], found.shortlists.entries, found.distances], np.int32)
        return pairs[:, np.maximum(found.least[read], found.distances) < UNALIGNED]

    everything, step = np.arange(len(given)), "Finding the variants' relatives"
    batches = map_batches(relate, given, everything, BATCH_SIZE, threads, progress, step)
    pairs = np.hstack([own for _, own in batches])
    pairs = pairs[:, np.argsort(pairs[0], kind="stable")]
    on_target = np.bincount(pairs[0], minlength=len(given)) > 0
    pairs[0] = (np.cumsum(on_target) - 1)[pairs[0]]
    turned = reverse_complemented(given, flips > 0)
    covered = Sequences(given.ids, turned.letters, turned.starts + starts, turned.starts + stops)
    relatives = Relatives(library, on_target, covered.take(on_target), Pairs(*pairs), 0)
    return (
        replace(relatives, twinned=_twinned(relatives, matcher)) if on_target.any() else relatives
    )


def _twinned(relatives: Relatives, matcher: Matcher) -> float:
    tried = relatives.pairs.take(slice(0, None, len(relatives.pairs.entry) // TWIN_TRIALS + 1))
    itself = np.column_stack([tried.entry, tried.entry + 1]).astype(np.int64)
    least = matcher.match(relatives.stretches(tried), itself).least
    return np.mean((least == 0) | (relatives.library.copies[tried.entry] > 1))


@compiled
def _offsets(
    letters: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    entry_letters: np.ndarray,
    entry_starts: np.ndarray,
    entry_stops: np.ndarray,
) -> np.ndarray:
    """Where each read starts in its entry: the median of what its first shared words say."""
    offsets, votes = np.zeros(len(starts), np.int64), np.zeros(WORDS_TO_PLACE_BY, np.int64)
    owner, position = np.full(4**WORD, -1, np.int32), np.zeros(4**WORD, np.int32)
    for pair in range(len(starts)):
        word = count = 0
        for place, letter in enumerate(entry_letters[entry_starts[pair] : entry_stops[pair]]):
            word = (word << 2 | CODE_OF[letter] & 3) & (4**WORD - 1)
            if place >= WORD - 1:
                position[word] = -1 if owner[word] == pair else place
                owner[word] = pair
        for place, letter in enumerate(letters[starts[pair] : stops[pair]]):
            word = (word << 2 | CODE_OF[letter] & 3) & (4**WORD - 1)
            if place >= WORD - 1 and count < len(votes) and owner[word] == pair:
                votes[count] = position[word] - place
                count += position[word] >= 0
        for vote in votes[:count]:
            if (votes[:count] < vote).sum() <= count // 2 < (votes[:count] <= vote).sum():
                offsets[pair] = vote
    return offsets
