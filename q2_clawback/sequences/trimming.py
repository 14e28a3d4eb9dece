"""Cuts a reference to the region that was amplified."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..machine import mapper
from ..messages import few
from ..progress import Progress, silent
from .packed import Sequences
from .placement import SLACK, Placement, Placer, are_whole_genes, drawn, on_either_strand
from .primers import Primer, region_between
from .reference import Reference, check_has_sequences
from .region import region_of
from .strands import reverse_complemented

SEQUENCES_DRAWN = 2000
LETTERS_PER_BATCH = 1 << 23
# As in extract-reads.
SHORTEST_AMPLICON = 50
STEP = "Trimming the reference"


@dataclass(frozen=True)
class Trimmed:
    """What is left of a reference, in its order: all of it, unchanged, if it was not `cut`."""

    sequences: Sequences
    cut: bool
    # The ids of the sequences in which the region was not found.
    lost: np.ndarray
    # How many of those that were kept end inside the region.
    partial: int = 0
    # Known only with a taxonomy: the labels that have no sequence left, and how many there were.
    lost_taxa: tuple[str, ...] = ()
    taxa: int = 0

    def account(self) -> str:
        """What was done and what it cost, for the user."""
        kept = len(self.sequences)
        if not self.cut:
            return f"The reference already fits the region; its {kept:,} sequences are unchanged."
        partial = f"; {self.partial:,} of them end inside the region" if self.partial else ""
        losses = f"Sequences lost: {len(self.lost):,}"
        if self.taxa:
            losses += f"; taxa lost: {len(self.lost_taxa):,} of {self.taxa:,}"
        if examples := few(self.lost_taxa if self.taxa else self.lost):
            losses += f" ({examples})"
        return (
            f"Trimmed {kept:,} of {kept + len(self.lost):,} reference sequences to a median of "
            f"{np.median(self.sequences.lengths):,.0f} nt{partial}. {losses}."
        )


def trim(
    reference: Sequences,
    reads: Sequences | None = None,
    f_primer: str | None = None,
    r_primer: str | None = None,
    identity: float = 0.8,
    labelled: Reference | None = None,
    threads: int = 1,
    progress: Progress = silent,
) -> Trimmed:
    """Cut to the region of the reads, or between the primers. Refuse to lose most sequences, or
    most of their taxa, if the same reference is given `labelled`."""
    check_choice(reads is not None, f_primer, r_primer)
    check_has_sequences(reference)
    sample = drawn(reference, SEQUENCES_DRAWN)
    if reads is None:
        primers = Primer.parse(f_primer or "", 1), Primer.parse(r_primer or "", -1)
        place = region_between(*primers, identity, sample)
    else:
        place = region_of(reads, reference, sample)
    if place is None:
        return Trimmed(reference, False, reference.ids[:0])

    placement = _place_all(place, reference, threads, progress)
    kept = _covering_enough(placement, are_whole_genes(reference))
    turn = placement.flipped[kept]
    if reads is not None and turn.sum() > len(turn) / 2:
        # Reads may lie on either strand, so only primers can turn the reference round.
        turn = ~turn
    amplicons = reverse_complemented(_amplicons(reference, placement).take(kept), turn)
    cut = bool(turn.any() or amplicons.lengths.sum() < reference.lengths.sum())
    lost, partial = reference.ids[~kept], np.count_nonzero(placement.lacking[kept] > SLACK)
    taxa = ((), 0) if labelled is None else (_lost_taxa(labelled, lost), len(labelled.taxa))
    trimmed = Trimmed(amplicons, cut, lost, partial, *taxa)
    _check_losses(trimmed, from_reads=reads is not None)
    return trimmed


def check_primers(f_primer: str | None, r_primer: str | None) -> None:
    if (f_primer is None) != (r_primer is None):
        raise ValueError(
            "Only one primer was given. Give both f_primer and r_primer, or neither: the region "
            "can be found from the reads."
        )
    if f_primer is not None and r_primer is not None:
        Primer.parse(f_primer, 1)
        Primer.parse(r_primer, -1)


def check_choice(has_reads: bool, f_primer: str | None, r_primer: str | None) -> None:
    check_primers(f_primer, r_primer)
    if has_reads == (f_primer is not None):
        raise ValueError(
            "Give either reads or the two primers, f_primer and r_primer, to show the region; "
            f"{'both were' if has_reads else 'neither was'} given."
        )


def _place_all(place: Placer, reference: Sequences, threads: int, progress: Progress) -> Placement:
    """In batches, since the other strand of a batch may have to be written out."""
    batch_of = np.cumsum(reference.lengths) // LETTERS_PER_BATCH
    batches = np.split(np.arange(len(reference)), np.flatnonzero(np.diff(batch_of)) + 1)
    parts = []
    with mapper(threads) as each:
        placed = each(lambda batch: on_either_strand(place, reference.take(batch)), batches)
        for batch, part in zip(batches, placed):
            parts.append(part)
            progress(STEP, batch[-1] + 1, len(reference))
    return Placement(*map(np.concatenate, zip(*parts)))


def _covering_enough(placement: Placement, whole_genes: bool) -> np.ndarray:
    """Whole amplicons, and sequences that end inside the region but hold most of it."""
    placed, lengths = placement.evidence > 0, placement.stops - placement.starts
    known = placement.spans[placement.spans > 0]
    if not whole_genes and placement.whole.sum() < placed.sum() / 2:
        # Most of a trimmed reference may lack one primer's site, and then shows its own lengths.
        known = lengths[placed]
    if len(known) <= placed.sum() / 10:  # The two ends are not on one strand of one sequence.
        return np.zeros_like(placed)
    shortest, longest = np.percentile(known, [5, 99])
    held = np.minimum(lengths, longest - placement.lacking)
    partial = (held > shortest / 2) & (lengths <= longest * 1.5)
    return placed & np.where(placement.whole, lengths >= min(SHORTEST_AMPLICON, shortest), partial)


def _amplicons(reference: Sequences, placement: Placement) -> Sequences:
    """The region's letters, on the strand on which each is stored."""
    flipped, first, last = placement.flipped, reference.starts, reference.stops
    starts = np.where(flipped, last - placement.stops, first + placement.starts)
    stops = np.where(flipped, last - placement.starts, first + placement.stops)
    return Sequences(reference.ids, reference.letters, starts, stops)


def _lost_taxa(reference: Reference, lost: np.ndarray) -> tuple[str, ...]:
    kept = reference.taxon_of[~pd.Index(reference.sequences.ids).isin(lost)]
    left = np.bincount(kept, minlength=len(reference.taxa))
    return tuple(sorted(reference.taxa[taxon] for taxon in np.flatnonzero(left == 0)))


def _check_losses(trimmed: Trimmed, from_reads: bool) -> None:
    for what, lost, kept in [
        ("sequences", trimmed.lost, len(trimmed.sequences)),
        ("taxa", trimmed.lost_taxa, trimmed.taxa - len(trimmed.lost_taxa)),
    ]:
        if len(lost) > kept:
            remedy = (
                "Use a reference of the gene that you amplified, which covers the reads' region."
                if from_reads
                else "Check that the reference covers the region and that each primer is written "
                "from 5' to 3', lower `identity`, or give reads instead."
            )
            raise ValueError(
                f"Trimming would lose {len(lost):,} of the reference's {len(lost) + kept:,} "
                f"{what}, such as {few(lost)}: the region was not found in them. {remedy}"
            )
