"""The Novel trial: reads of known species, and of species and genera that the reference lacks."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_clawback.evaluation.simulation import expected_labels
from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference
from q2_clawback.taxonomy import Taxonomy

REMOVED = 0.12
READS_PER_KIND = 1500
GENUS, SPECIES = 5, 6
KINDS = ("known", "new species", "new genus")


class Novel(NamedTuple):
    """Read i is of the kind `KINDS[kind[i]]`, and `truth[i]` is as much as training can name."""

    training: Reference
    reads: Sequences
    kind: np.ndarray
    truth: np.ndarray


def novel_trial(reference: Reference, seed: int, read_length: int | None = None) -> Novel:
    """Of each kind, as many reads, one from each of its species."""
    rng, taxa = np.random.default_rng(seed), reference.taxa
    is_drawn = rng.random(len(taxa.paths)) < REMOVED
    no_genus, no_species = (
        is_drawn[taxa.clade[:, r]] & taxa.is_named[:, r] for r in (GENUS, SPECIES)
    )
    is_kept = ~(no_genus | no_species)
    training = reference.take(is_kept[reference.taxon_of])
    genus_remains = training.taxa.known_depth(taxa) > GENUS
    shuffled = rng.permutation(len(reference.sequences))
    one_each = shuffled[np.unique(reference.taxon_of[shuffled], return_index=True)[1]]
    pools = [
        rng.permutation(one_each[kind]) for kind in (is_kept, no_species & genus_remains, no_genus)
    ]
    size = min(READS_PER_KIND, *map(len, pools))
    chosen = np.concatenate([pool[:size] for pool in pools])
    reads = reference.sequences.take(chosen)
    truth = expected_labels(taxa, training.taxa)[reference.taxon_of[chosen]]
    return Novel(
        training,
        reads.trimmed(read_length or reads.lengths.max()),
        np.repeat(range(3), size),
        truth,
    )


def judged(
    truth: np.ndarray, calls: np.ndarray, levels: int = SPECIES + 1
) -> tuple[np.ndarray, np.ndarray]:
    """Which calls are errors, and which are false names. Blank ranks are no name."""
    both = Taxonomy([*truth, *calls])
    named = both.is_named[:, :levels] * np.arange(1, min(levels, both.clade.shape[1]) + 1)
    (wanted, given), (true_clades, called_clades) = (
        np.split(one, 2) for one in (named.max(axis=1), both.clade)
    )
    is_false = (given > 0) & (true_clades != called_clades)[np.arange(len(calls)), given - 1]
    return is_false | (given != wanted), is_false
