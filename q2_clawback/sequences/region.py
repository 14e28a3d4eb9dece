"""The region that some reads come from, found without their primers."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from ..messages import few
from .landmarks import NO_KMER, End, K, Landmarks, kmers_of
from .packed import Sequences
from .placement import Placement, Placer, are_whole_genes, drawn, on_either_strand

READS_DRAWN = 1000
SEQUENCES_TO_ORIENT_BY = 200
SHORTEST_REACH = 300
# DADA2 puts ten N between the halves of a pair that do not overlap.
JOINT = re.compile(b"N{5,}")
# A guide shares this many k-mers with what was learnt before it, one of them this near the end.
GUIDE_HITS = 12
GUIDE_DISTANCE = 12
# Ends this close are the same end.
SLACK = 5
# Shares of the reads.
FEWEST_ON_TARGET = 0.1
SECOND_STRAND = 0.25
RAGGED = 0.25
TRUNCATED = 0.98


@dataclass(frozen=True)
class Region:
    """Reads that were cut short have one end in common, and a length in place of the other."""

    start: Landmarks | None
    stop: Landmarks | None
    length: int

    @classmethod
    def of(cls, heads: Sequences, tails: Sequences) -> Region:
        """From the start of the heads to the end of the tails."""
        length = int(np.percentile(np.append(heads.lengths, tails.lengths), 95))
        return cls(
            Landmarks.learn(heads, np.zeros(len(heads), np.int64), length),
            Landmarks.learn(tails, tails.lengths, -length),
            length,
        )

    def ends(self, sequences: Sequences) -> tuple[End, End]:
        ends = [one.locate(sequences) for one in (self.start, self.stop) if one is not None]
        first, last = ends[0], ends[-1]
        if self.start is None:
            first = last._replace(position=last.position - self.length)
        if self.stop is None:
            last = first._replace(position=first.position + self.length)
        return first, last

    def place(self, sequences: Sequences) -> Placement:
        return Placement.between(sequences, *self.ends(sequences))

    def oriented(self, sequences: Sequences) -> Sequences:
        return sequences.reverse_complemented(on_either_strand(self.place, sequences).flipped)

    def relearnt(self, sample: Sequences) -> Region:
        """From the sequences that it is sure of, which know more taxa and what flanks the ends."""
        sample = self.oriented(sample)
        reach, learnt = max(self.length, SHORTEST_REACH), []
        for end, inwards in zip(self.ends(sample), (reach, -reach)):
            beyond = abs(end.position - end.position.clip(0, sample.lengths))
            sure = (end.hits >= GUIDE_HITS) & (end.distance <= GUIDE_DISTANCE + beyond)
            # A trimmed reference may stop far short of one end.
            sure |= (end.hits >= GUIDE_HITS) & (beyond > 0) & ~sure.any()
            learnt.append(Landmarks.learn(sample.take(sure), end.position[sure], inwards))
        return replace(self, start=learnt[0], stop=learnt[1])


def region_of(all_reads: Sequences, sample: Sequences) -> Placer | None:
    """How to place the reads' region, or None if the sample already fits it."""
    if not len(all_reads):
        raise ValueError("There are no reads. Give your representative sequences, or primers.")
    reads = drawn(all_reads, READS_DRAWN)
    flipped = _opposite_strand(reads, sample.take(slice(SEQUENCES_TO_ORIENT_BY)))
    reads = reads.reverse_complemented(flipped)
    heads, tails = _halves(reads)
    paired = bool(np.mean(heads.lengths < reads.lengths) > 0.5)
    leading = None if paired else _leading_strand(reads, flipped, sample)
    if leading is not None:
        heads, tails, paired = heads.take(leading), tails.take(~leading), True
    region = Region.of(heads, tails).relearnt(sample).relearnt(sample)

    first, last = region.ends(reads)
    on_target = np.maximum(first.hits, last.hits) >= GUIDE_HITS
    if on_target.mean() < FEWEST_ON_TARGET:
        raise ValueError(
            f"{np.sum(~on_target):,} of {len(reads):,} reads that were tried are unlike the "
            f"reference, such as {few(reads.ids[~on_target])}. Use a reference of the gene that "
            "you amplified, which has not been trimmed to another region."
        )
    cut_short = False
    if not paired:
        lengths = reads.lengths[on_target]
        misses = abs(first.position[on_target]), abs(last.position[on_target] - lengths)
        ragged = max(np.mean(miss > SLACK) for miss in misses) > RAGGED
        cut_short = ragged or np.mean(lengths == np.median(lengths)) >= TRUNCATED
    if not are_whole_genes(sample):
        flush = _flush_ends(region, sample)
        if all(flush) or (cut_short and any(flush)):
            return None
    if cut_short:
        # Indels scatter the end at which reads were cut; a primer fixes the other.
        at_start, at_stop = (np.count_nonzero(miss) for miss in misses)
        from_stop = at_stop < at_start if at_stop != at_start else flipped.mean() > 0.5
        length = int(np.percentile(lengths, 95))
        region = (
            Region(None, region.stop, length) if from_stop else Region(region.start, None, length)
        )
    return region.place


def _flush_ends(region: Region, sample: Sequences) -> list[bool]:
    """For each end of the region, whether the sequences mostly go no farther."""
    placement = on_either_strand(region.place, sample)
    placed = placement.evidence >= GUIDE_HITS
    spare = placement.starts, sample.lengths - placement.stops
    return [bool(np.sum(placed & (letters <= SLACK)) > placed.sum() / 2) for letters in spare]


def _halves(reads: Sequences) -> tuple[Sequences, Sequences]:
    """What precedes and what follows the joint of a pair; both are the whole of any other read."""
    joints = (JOINT.search(read, K, len(read) - K) for read in reads.as_bytes())
    spans = [joint.span() if joint else (n, 0) for joint, n in zip(joints, reads.lengths)]
    before, after = np.array(spans, np.int64).T
    return replace(reads, stops=reads.starts + before), replace(reads, starts=reads.starts + after)


def _leading_strand(reads: Sequences, flipped: np.ndarray, sample: Sequences) -> np.ndarray | None:
    """If the two strands were read from opposite ends of the region, the reads of its start."""
    if min(flipped.mean(), 1 - flipped.mean()) < SECOND_STRAND:
        return None
    plus, minus = (Region.of(own, own) for own in (reads.take(~flipped), reads.take(flipped)))
    sample = plus.oriented(sample)
    (one, _), (other, _) = plus.ends(sample), minus.ends(sample)
    shifts = (other.position - one.position)[np.minimum(one.hits, other.hits) >= GUIDE_HITS]
    shift = np.median(shifts) if len(shifts) else 0
    return None if abs(shift) <= SLACK else flipped ^ (shift > 0)


def _opposite_strand(reads: Sequences, sample: Sequences) -> np.ndarray:
    """The reads to turn so that all lie on one strand, even if the sample's own strands are mixed.

    In a matrix of sequences by k-mers, where a k-mer's reverse complement counts as minus one of
    it, the signs of the leading singular vector tell the strands apart.
    """
    both = [one + b" " for part in (reads, sample) for one in part.as_bytes()]
    kmers = kmers_of(np.frombuffer(bytearray().join(both), np.uint8))
    rows = np.arange(len(both)).repeat(list(map(len, both)))[kmers != NO_KMER]
    kmers = kmers[kmers != NO_KMER]
    opposites = sum((~kmers >> 2 * base & 3) << 2 * (K - 1 - base) for base in range(K))
    columns, distinct = pd.factorize(np.minimum(kmers, opposites))
    matrix = sparse.csr_matrix(
        (np.sign(opposites - kmers).astype(float), (rows, columns)), (len(both), len(distinct))
    ).sign()
    strands = np.append(np.full(len(reads), 1e-3), np.ones(len(sample)))
    for _ in range(20):
        strands = matrix @ (matrix.T @ strands)
    return strands[: len(reads)] < 0
