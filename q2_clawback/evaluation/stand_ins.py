"""For each real variant, a simulated read that is like it and whose true taxon is known.

A variant that the reference holds stands for itself, and is of any one of the sequences that hold
it. A stranger, an organism that the reference lacks, is played by a relative that is held out of
the reference and is then as far from it as the variant was. No weights have a say in this.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..classifier.neighbors.assessment import AlignedReads
from ..classifier.neighbors.model import Neighbors
from ..progress import Progress, silent
from ..sequences.packed import Sequences
from ..sequences.reference import Reference
from ..taxonomy import Taxonomy, species_level
from .relatives import Pairs, Relatives

# The share of a stranger's relatives that may be held out in one fold, and the most that are.
HELD_OUT, RELATIVES_TRIED = 0.2, 12
# For species and then genera: the share that are held out whole, of those from which every variant
# differs by this much.
NOVEL = ((0.05, 0.01), (0.2, 0.05))
# The log odds against a relative: for its distance from the variant, and for lying nearer to or
# farther from the reference than the variant (both in roots of the number of differences); and
# for having nearest taxa that agree to another rank than the variant's.
REMOTE, OTHER_DISTANCE, OTHER_RANK = 2.0, 4.0, 6.0


class World(NamedTuple):
    """Variant i is played by `reads[read_of[i]]`, of the whole reference's taxon `taxon_of[i]`.
    `classifier` knows only the `training` part of the reference."""

    training: Reference
    classifier: Neighbors
    reads: Sequences
    read_of: np.ndarray
    taxon_of: np.ndarray


def draw_world(
    reference: Reference,
    relatives: Relatives,
    abundance: np.ndarray,
    read_length: int | None,
    rng: np.random.Generator,
    threads: int = 1,
    progress: Progress = silent,
) -> World:
    """A stranger with no relative to spare stands for itself, as a strain of its nearest."""
    library, nearest = relatives.library, relatives.nearest
    own = nearest.take(_draw(nearest.variant, np.log(library.copies[nearest.entry]), rng))
    selves = relatives.variants if read_length is None else relatives.stretches(own, read_length)
    read_of, source = own.variant.copy(), own.entry.copy()

    is_stranger = rng.random(len(source)) < _hidden_strangers(relatives, abundance)
    training, tried = _hold_out(reference, relatives, is_stranger | (relatives.least > 0), rng)
    classifier = Neighbors(training, progress)
    _, first, in_pool = np.unique(tried.entry, return_index=True, return_inverse=True)
    pool = relatives.stretches(tried.take(first), read_length)
    if len(pool):
        assessed = classifier.assess(pool, "same", threads, progress)
        odds = -_unlikeness(relatives, tried, assessed, in_pool)
        usable = np.flatnonzero(np.isfinite(odds))
        chosen = usable[_draw(tried.variant[usable], odds[usable], rng)]
        played = tried.variant[chosen]
        read_of[played], source[played] = len(selves) + in_pool[chosen], tried.entry[chosen]
    used, read_of = np.unique(read_of, return_inverse=True)
    reads = Sequences.from_records([*selves.records(), *pool.records()]).take(used)
    return World(training, classifier, reads, read_of, library.taxon_of[source])


def _hidden_strangers(relatives: Relatives, abundance: np.ndarray) -> float:
    """The share of the exact reads that come from strangers, which happen to share a known read.

    They are to the inexact reads as the reference's sequences with a twin are to those without.
    """
    inexact, twinned = relatives.inexact_share(abundance), relatives.twinned
    return min(inexact * twinned / max((1 - inexact) * (1 - twinned), 1e-9), 1)


def _hold_out(
    reference: Reference, relatives: Relatives, is_stranger: np.ndarray, rng: np.random.Generator
) -> tuple[Reference, Pairs]:
    """What is left of the reference, and the strangers with their relatives that were taken out."""
    library, pairs, nearest = relatives.library, relatives.pairs, relatives.nearest
    is_novel = _novel_taxa(relatives, rng)
    is_free = (rng.random(len(library)) < HELD_OUT) | is_novel[library.taxon_of]
    is_free[nearest.entry[~is_stranger[nearest.variant]]] = False
    free = pairs.take(is_free[pairs.entry] & is_stranger[pairs.variant])
    by_variant = free.variant * (free.distance.max(initial=0) + 1.0)
    order = np.argsort(by_variant + free.distance + rng.random(len(by_variant)), kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(free.variant, free.variant)
    tried = free.take(order[turn < RELATIVES_TRIED])

    is_gone = is_novel & np.isin(np.arange(len(is_novel)), library.taxon_of[tried.entry])
    is_held = pd.Index(reference.sequences.ids).isin(library.ids[np.unique(tried.entry)])
    is_kept = ~is_gone[reference.taxon_of] & ~is_held
    return (reference.take(is_kept), tried) if is_kept.any() else (reference, tried.take(slice(0)))


def _novel_taxa(relatives: Relatives, rng: np.random.Generator) -> np.ndarray:
    """Marks the taxa of some species and genera that no variant comes close to."""
    variant, entry, distance = relatives.pairs
    taxa, apart = relatives.library.taxa, distance / relatives.variants.lengths[variant]
    is_novel = np.zeros(len(taxa), bool)
    for rank, (share, beyond) in zip(reversed(range(species_level(taxa.titles))), NOVEL):
        is_drawn = rng.random(len(taxa.paths)) < share
        is_drawn[taxa.clade[relatives.library.taxon_of[entry[apart < beyond]], rank]] = False
        is_novel |= is_drawn[taxa.clade[:, rank]] & taxa.is_named[:, rank]
    return is_novel


def _unlikeness(
    relatives: Relatives, tried: Pairs, pool: AlignedReads, in_pool: np.ndarray
) -> np.ndarray:
    """The log odds against each relative as its variant's stand-in; NaN if it is off target."""
    library, nearest, ties = relatives.library, relatives.nearest, pool.ties().tocoo()
    differences = (1 - pool.nearest()[0][in_pool]) * relatives.variants.lengths[tried.variant]
    own_rank = _agreed_depth(pool.taxa, ties.row, ties.col).reindex(in_pool)
    real_rank = _agreed_depth(library.taxa, nearest.variant, library.taxon_of[nearest.entry])
    return (
        REMOTE * np.sqrt(tried.distance)
        + OTHER_DISTANCE * abs(np.sqrt(differences) - np.sqrt(relatives.least[tried.variant]))
        + OTHER_RANK * (own_rank.to_numpy() != real_rank.to_numpy()[tried.variant])
    )


def _agreed_depth(taxa: Taxonomy, read: np.ndarray, taxon: np.ndarray) -> pd.Series:
    """By read, how deep the names go on which all of its taxa agree."""
    places = pd.Series(taxa.place[taxon]).groupby(read).agg(["min", "max"])
    first, last = taxa.order[places.to_numpy().T]
    shared = (taxa.clade[first] == taxa.clade[last]).sum(axis=1)
    return pd.Series(taxa.named_depths[first, shared], places.index)


def _draw(group: np.ndarray, log_odds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The position of one member of each group, by the Gumbel-max trick. Groups are in order."""
    keys, is_first = log_odds + rng.gumbel(size=len(group)), np.diff(group, prepend=-1) > 0
    best = np.maximum.reduceat(keys, np.flatnonzero(is_first))
    winners = np.flatnonzero(keys == best[np.cumsum(is_first) - 1])
    return winners[np.diff(group[winners], prepend=-1) > 0]
