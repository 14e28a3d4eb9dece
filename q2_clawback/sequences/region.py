"""The region that some reads come from, found without their primers."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from ..messages import few
from .landmarks import LONGEST_INDEL, NO_KMER, End, K, Landmarks, kmers_of
from .packed import Sequences
from .placement import SLACK, Placement, Placer, are_whole_genes, drawn, on_either_strand
from .strands import reverse_complemented

READS_DRAWN = 1000
SEQUENCES_TO_ORIENT_BY = 200
SEQUENCES_SEARCHED = 50_000
REGIONS_TRIED = 3
SHORTEST_REACH = 300
# DADA2 puts ten N between the halves of a pair that do not overlap.
JOINT = re.compile(b"N{5,}")
# A guide shares this many k-mers with what was learnt before it, one of them this near the end.
GUIDE_HITS = 12
GUIDE_DISTANCE = 12
SHORTEST_OVERLAP = 40
# Shares of the reads.
FEWEST_ON_TARGET = 0.3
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
        return cls(_heads(heads), Landmarks.learn(tails, tails.lengths, -length), length)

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

    def overlaps(self, placement: Placement) -> np.ndarray:
        """The sequences that hold some of the region, and do not merely lie beside it."""
        held = np.minimum(placement.stops - placement.starts, self.length - placement.lacking)
        return (placement.evidence >= GUIDE_HITS) & (held >= min(SHORTEST_OVERLAP, self.length / 2))

    def oriented(self, sequences: Sequences) -> Sequences:
        return reverse_complemented(sequences, on_either_strand(self.place, sequences).flipped)

    def relearnt(self, sample: Sequences) -> Region:
        """From the sequences that it is sure of, which know more taxa and what flanks the ends."""
        sample = self.oriented(sample)
        first, last = self.ends(sample)
        reach = max(self.length, SHORTEST_REACH)
        start, stop = _landmarks_of(sample, first, reach), _landmarks_of(sample, last, -reach)
        return Region(start, stop, self.length)


@dataclass(frozen=True)
class Fit:
    """A region, and the reads that were turned to its strand."""

    region: Region
    reads: Sequences
    flipped: np.ndarray
    on_target: np.ndarray
    # Whether both ends were read, with a gap of unknown length between.
    paired: bool

    @classmethod
    def of(cls, reads: Sequences, sample: Sequences) -> Fit:
        flipped = _opposite_strand(reads, sample.take(slice(SEQUENCES_TO_ORIENT_BY)))
        reads = reverse_complemented(reads, flipped)
        heads, tails = _halves(reads)
        paired = bool(np.mean(heads.lengths < reads.lengths) > 0.5)
        leading = None if paired else _leading_strand(reads, flipped, sample)
        if leading is not None:
            heads, tails, paired = heads.take(leading), tails.take(~leading), True
        elif not paired:
            heads = tails = _of_one_region(reads)
        region = Region.of(heads, tails).relearnt(sample).relearnt(sample)
        if paired:
            spans = on_either_strand(region.place, sample).spans
            region = replace(region, length=int(np.median(spans[spans > 0])) if spans.any() else 0)
        return cls(region, reads, flipped, region.overlaps(region.place(reads)), paired)

    def anchored(self) -> Region | None:
        """If the reads were cut short, the region that runs their length from their primer."""
        reads, region = self.reads.take(self.on_target), self.region
        first, last = region.ends(reads)
        misses = abs(first.position), abs(last.position - reads.lengths)
        ragged = max(np.mean(miss > SLACK) for miss in misses) > RAGGED
        truncated = np.mean(reads.lengths == np.median(reads.lengths)) >= TRUNCATED
        if self.paired or not (ragged or truncated):
            return None
        # Indels scatter the end at which reads were cut; a primer fixes the other.
        at_start, at_stop = map(np.count_nonzero, misses)
        from_stop = at_stop < at_start if at_stop != at_start else self.flipped.mean() > 0.5
        length = int(np.percentile(reads.lengths, 95))
        return (
            Region(None, region.stop, length) if from_stop else Region(region.start, None, length)
        )


def region_of(all_reads: Sequences, reference: Sequences, sample: Sequences) -> Placer | None:
    """How to place the reads' region, or None if the reference already fits it."""
    if not len(all_reads):
        raise ValueError("There are no reads. Give your representative sequences, or primers.")
    reads = drawn(all_reads, READS_DRAWN)
    fit = Fit.of(reads, sample)
    if fit.on_target.mean() < 0.5:
        # In a region as variable as ITS, a random sample may hold no relative of most reads.
        sample = _most_like(reads, drawn(reference, SEQUENCES_SEARCHED), len(sample))
        fit = Fit.of(reads, sample)
    if fit.on_target.mean() < FEWEST_ON_TARGET:
        strays = reads.ids[~fit.on_target]
        raise ValueError(
            f"{len(strays):,} of {len(reads):,} reads that were tried are unlike the reference, "
            f"such as {few(pd.unique(strays))}. Use a reference of the gene that you amplified, "
            "which has not been trimmed to another region."
        )
    anchored = fit.anchored()
    if not are_whole_genes(reference):
        flush = _flush_ends(fit.region, sample)
        if all(flush) or (anchored is not None and any(flush)):
            return None
    return (anchored or fit.region).place


def _landmarks_of(sample: Sequences, end: End, inwards: int) -> Landmarks:
    beyond = abs(end.position - end.position.clip(0, sample.lengths))
    sure = (end.hits >= GUIDE_HITS) & (end.distance <= GUIDE_DISTANCE + beyond)
    # A trimmed reference may stop far short of one end.
    sure |= (end.hits >= GUIDE_HITS) & (beyond > 0) & ~sure.any()
    return Landmarks.learn(sample.take(sure), end.position[sure], inwards)


def _of_one_region(reads: Sequences) -> Sequences:
    """The reads that start in one place, if most do.

    A minority from a longer or more conserved region could otherwise outvote them.
    """
    left = reads
    for _ in range(REGIONS_TRIED):
        rows, kmers = _kmers_by_sequence(left)
        if not len(kmers):
            break
        distinct, counts = np.unique(kmers, return_counts=True)
        seeds = left.take(np.unique(rows[kmers == distinct[counts.argmax()]]))
        start = _heads(seeds).locate(left)
        together = start.found & (abs(start.position) <= LONGEST_INDEL)
        if together.sum() > len(reads) / 2:
            return left.take(together)
        left = left.take(~together)
    return reads


def _heads(reads: Sequences) -> Landmarks:
    return Landmarks.learn(reads, np.zeros(len(reads), np.int64), reads.lengths.max())


def _most_like(reads: Sequences, candidates: Sequences, count: int) -> Sequences:
    evidence = on_either_strand(Region.of(reads, reads).place, candidates).evidence
    return candidates.take(np.argsort(-evidence, kind="stable")[:count])


def _flush_ends(region: Region, sample: Sequences) -> list[bool]:
    """For each end of the region, whether the sequences mostly go no farther."""
    sample = region.oriented(sample)
    first, last = region.ends(sample)
    placement = Placement.between(sample, first, last)
    # A sequence that lies beside the region counts against both.
    voters, overlaps = np.sum(first.hits + last.hits >= GUIDE_HITS), region.overlaps(placement)
    spare = placement.starts, sample.lengths - placement.stops
    return [bool(np.sum(overlaps & (letters <= SLACK)) > voters / 2) for letters in spare]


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


def _kmers_by_sequence(*sets: Sequences) -> tuple[np.ndarray, np.ndarray]:
    """Which sequence, counting through all the sets, holds each k-mer; and the k-mers."""
    texts = [one + b" " for sequences in sets for one in sequences.as_bytes()]
    kmers = kmers_of(np.frombuffer(bytearray().join(texts), np.uint8))
    rows = np.arange(len(texts)).repeat([len(text) for text in texts])
    return rows[kmers != NO_KMER], kmers[kmers != NO_KMER]


def _opposite_strand(reads: Sequences, sample: Sequences) -> np.ndarray:
    """The reads to turn so that all lie on one strand, even if the sample's own strands are mixed.

    In a matrix of sequences by k-mers, where a k-mer's reverse complement counts as minus one of
    it, the signs of the leading singular vector tell the strands apart.
    """
    rows, kmers = _kmers_by_sequence(reads, sample)
    opposites = sum((~kmers >> 2 * base & 3) << 2 * (K - 1 - base) for base in range(K))
    columns, distinct = pd.factorize(np.minimum(kmers, opposites))
    matrix = sparse.csr_matrix(
        (np.sign(opposites - kmers).astype(float), (rows, columns)),
        (len(reads) + len(sample), len(distinct)),
    ).sign()
    strands = np.append(np.full(len(reads), 1e-3), np.ones(len(sample)))
    for _ in range(20):
        strands = matrix @ (matrix.T @ strands)
    return strands[: len(reads)] < 0
