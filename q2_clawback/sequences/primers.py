"""The region between two primers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..compiled import compiled
from ..messages import few
from .landmarks import End, Landmarks
from .packed import Sequences
from .placement import Placement, Placer, are_whole_genes
from .strands import reverse_complemented

BASES_OF = dict(
    zip("ACGTRYKMSWBDHVN", "A C G T AG CT GT AC CG AT CGT AGT ACT ACG ACGT".split())  # noqa: SIM905
)
LENGTHS = range(10, 64)
# A sequence holds a primer if no more than this share of its bases mismatch, whatever `identity`.
MISMATCHES_HELD = 0.2
# A trimmed reference may keep its primers in a few sequences.
SHARE_STILL_TRIMMED = 0.1
REACH = 400
# How far from where the landmarks put it a primer is sought, besides their own uncertainty.
LEEWAY = 10
# The evidence of a primer's site, counted in k-mers.
HITS_OF_A_SITE = 1000


class Sites(NamedTuple):
    """A primer's best match in each sequence."""

    # The edge that faces the region.
    position: np.ndarray
    edits: np.ndarray
    # Without gaps, which make a match by chance far likelier.
    mismatches: np.ndarray


@dataclass(frozen=True)
class Primer:
    text: str
    # 1 if the region follows its site, as for the forward primer; -1 if it precedes it.
    direction: int
    # For each letter of a sequence, the bases of the primer that it matches, as bits.
    matches: np.ndarray
    landmarks: Landmarks | None = None
    # A match with no more mismatches than this needs no second opinion.
    sure: int = 1

    @classmethod
    def parse(cls, text: str, direction: int) -> Primer:
        name, text = "forward" if direction > 0 else "reverse", "".join(text.split()).upper()
        foreign = sorted(set(text) - set(BASES_OF))
        if foreign:
            raise ValueError(
                f"The {name} primer {few([text])} has letters that are not DNA: {few(foreign)}. "
                f"Give its bases from 5' to 3', not its name, using only {''.join(BASES_OF)}; "
                "write N for inosine."
            )
        if len(text) not in LENGTHS:
            raise ValueError(
                f"The {name} primer {few([text])} has {len(text):,} bases, but needs {LENGTHS[0]} "
                f"to {LENGTHS[-1]}. Give all of the part that binds the gene, without adapters."
            )
        pairing = str.maketrans("ACGT", "ACGT" if direction > 0 else "TGCA")
        matches = np.zeros(256, np.int64)
        for letter, bases in BASES_OF.items():
            if letter != "N":  # A run of N would match any primer.
                own = set(bases.translate(pairing))
                bits = (1 << place for place, code in enumerate(text) if own & set(BASES_OF[code]))
                matches[ord(letter)] = sum(bits)
        return cls(text, direction, matches)

    def __len__(self) -> int:
        return len(self.text)

    @property
    def tolerated(self) -> int:
        return int(MISMATCHES_HELD * len(self))

    def search(self, sequences: Sequences) -> Sites:
        sites = Sites(*np.full((3, len(sequences)), len(self), np.int64))
        origins = sequences.starts if self.direction > 0 else sequences.stops - 1
        lengths = sequences.lengths
        _search(
            sequences.letters, origins, lengths, self.direction, self.matches, len(self), *sites
        )
        return sites if self.direction > 0 else sites._replace(position=lengths - sites.position)

    def search_near(self, sequences: Sequences, end: End) -> Sites:
        """Search around the end where it was found, and otherwise everywhere."""
        lengths = sequences.lengths
        leeway = np.where(end.found, LEEWAY + end.distance, lengths)
        edges = np.sort([end.position, end.position - self.direction * len(self)], axis=0)
        low, high = (edges[0] - leeway).clip(0, lengths), (edges[1] + leeway).clip(0, lengths)
        sites = self.search(
            replace(sequences, starts=sequences.starts + low, stops=sequences.starts + high)
        )
        return sites._replace(position=sites.position + low)

    def taught_by(self, sample: Sequences, sites: Sites) -> Primer:
        """With the landmarks of its site, if the sequences that reach that site mostly hold it."""
        held = sites.mismatches <= self.tolerated
        if not held.any():
            return self
        usual = int(np.median(sites.mismatches[held]))
        sure = min(usual + 1, self.tolerated)
        guides = sites.mismatches <= sure
        landmarks = Landmarks.learn(
            sample.take(guides), sites.position[guides], self.direction * REACH
        )
        taught = replace(self, landmarks=landmarks, sure=sure)
        end, edits = taught.locate(sample)
        judged = edits[end.found & (edits >= 0)]
        return taught if len(judged) and np.median(judged) <= self.tolerated else self

    def locate(self, sequences: Sequences) -> tuple[End, np.ndarray]:
        """Its end of the region, and the edits in its site: -1 if a sequence stops short of it."""
        position, edits, mismatches = self.search(sequences)
        end = End(position, np.zeros_like(position), np.full_like(position, HITS_OF_A_SITE))
        doubtful = mismatches > self.sure
        for field, settled in zip((*end, edits), self._settle(sequences.take(doubtful))):
            field[doubtful] = settled
        return end, edits

    def _settle(self, sequences: Sequences) -> tuple[np.ndarray, ...]:
        """Where the primer matches poorly, let the landmarks say where its site should be."""
        if self.landmarks is None:
            return *End.unknown(len(sequences)), np.full(len(sequences), -1)
        end = self.landmarks.locate(sequences)
        sites = self.search_near(sequences, end)
        room = end.position if self.direction > 0 else sequences.lengths - end.position
        reached = end.found & (room >= len(self) + end.distance)
        bound = (sites.mismatches <= self.tolerated + 1) | (sites.edits < self.tolerated)
        bound |= reached & (abs(sites.position - end.position) <= 3)
        return (
            np.where(bound, sites.position, end.position),
            np.where(bound, 0, end.distance),
            end.hits + bound,
            np.where(bound | reached, sites.edits, -1),
        )


def region_between(
    forward: Primer, reverse: Primer, identity: float, sample: Sequences
) -> Placer | None:
    """How to place the region, or None if the sample seems to have been cut at these primers."""
    primers = forward, reverse
    strands = sample, reverse_complemented(sample)
    # A match by chance says nothing of the strand.
    plus, minus = (
        sum(np.minimum(one.search(strand).mismatches, one.tolerated + 1) for one in primers)
        for strand in strands
    )
    sample = reverse_complemented(sample, minus < plus)
    sites = [primer.search(sample) for primer in primers]
    held = [np.mean(own.mismatches <= one.tolerated) for one, own in zip(primers, sites)]
    forward, reverse = primers = (
        forward.taught_by(sample, sites[0]),
        reverse.taught_by(sample, sites[1]),
    )
    absent = [primer.text for primer in primers if primer.landmarks is None]
    if not are_whole_genes(sample):
        if len(absent) == len(primers) or max(held) < SHARE_STILL_TRIMMED:
            return None
    elif absent:
        raise ValueError(
            f"The reference's sequences are as long as whole genes, but {len(absent)} of the 2 "
            f"primers did not match them: {few(absent)}. Check that the primers are for this "
            "gene, and give each from 5' to 3' without adapters. If the reference was already cut "
            "at these primers, use it as it is; if you are unsure of them, give reads instead."
        )

    def place(sequences: Sequences) -> Placement:
        (first, f_edits), (last, r_edits) = forward.locate(sequences), reverse.locate(sequences)
        placement = Placement.between(sequences, first, last)
        edits = f_edits.clip(0) + r_edits.clip(0)
        unlike = 1 - edits / (len(forward) + len(reverse)) < identity - 1e-9
        placement.evidence[unlike] = placement.whole[unlike] = placement.spans[unlike] = 0
        return placement

    return place


@compiled
def _search(
    letters: np.ndarray,
    origins: np.ndarray,
    lengths: np.ndarray,
    step: int,
    matches: np.ndarray,
    size: int,
    positions: np.ndarray,
    edits: np.ndarray,
    mismatches: np.ndarray,
) -> None:
    """Take the first perfect match, or else walk again with the bit vectors of Myers (1999)."""
    for sequence in range(len(origins)):
        origin, prefixes = origins[sequence], 0
        least, fewest, best = size, size, 0
        for walked in range(lengths[sequence]):
            prefixes = (2 * prefixes + 1) & matches[letters[np.uint64(origin + step * walked)]]
            if prefixes >= 1 << size - 1:
                least, fewest, best = 0, 0, walked + 1
                break
        rises, falls, distance = -1, 0, size
        for walked in range(lengths[sequence] if least else 0):
            same = matches[letters[np.uint64(origin + step * walked)]] | falls
            level = ((same & rises) + rises ^ rises) | same
            up, down = falls | ~(level | rises), rises & level
            distance += (up >> size - 1 & 1) - (down >> size - 1 & 1)
            rises, falls = down << 1 | ~(level | up << 1), up << 1 & level
            if distance <= least and 2 * distance < size:
                wrong = size
                for back in range(min(size, walked + 1)):
                    wrong -= (
                        matches[letters[origin + step * (walked - back)]] >> size - 1 - back & 1
                    )
                if distance < least or wrong < fewest:
                    least, fewest, best = distance, wrong, walked + 1
        positions[sequence], edits[sequence], mismatches[sequence] = best, least, fewest
