"""Splits the reference into folds, and stands in for the taxa that one side of a split lacks."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from ..classifier.assessment import UNIFORM
from ..classifier.methods import NAIVE_BAYES, fit
from ..progress import Progress, silent
from ..sequences.reference import Reference


def large_taxa(reference: Reference, folds: int) -> np.ndarray:
    """Marks the taxa that have a sequence for every fold."""
    sizes = np.bincount(reference.taxon_of)
    if sizes.max() < folds:
        remedy = f"Set --p-folds to {sizes.max()}, or use" if sizes.max() > 1 else "Use"
        raise ValueError(
            f"The reference is too small to stratify: {folds:,} folds need a taxon with "
            f"{folds:,} sequences, and the largest of its {len(sizes):,} taxa has {sizes.max()}. "
            f"A taxon is tested on some of its sequences after training on the others. {remedy} a "
            "reference with several sequences per taxon. `--p-protocol end-to-end` takes any."
        )
    return sizes >= folds


def stratify(
    reference: Reference, folds: int, threads: int = 1, progress: Progress = silent
) -> np.ndarray:
    """The stratum of each sequence: its taxon if that is large, or else the nearest large one."""
    large = reference.take(large_taxa(reference, folds)[reference.taxon_of])
    everything = np.ones(len(reference.taxa), bool)
    return nearest_taxa(reference, everything, large, threads, progress)[reference.taxon_of]


def fold_sequences(strata: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """The fold, from 1, of each sequence: every stratum is shuffled and dealt to the folds."""
    fold_of = np.empty(len(strata), np.intp)
    fold_of[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata)) % folds + 1
    return fold_of


def nearest_taxa(
    reference: Reference,
    wanted: np.ndarray,
    part: Reference,
    threads: int = 1,
    progress: Progress = silent,
) -> np.ndarray:
    """For each `wanted` taxon of the reference, its stand-in among the taxa of a `part` of it.

    That is the taxon itself where the part has it. Otherwise a uniform classifier is trained on
    the part, and the taxon's sequences vote with the confidence of their calls. Taxa that are
    not wanted get -1.
    """
    position = {label: index for index, label in enumerate(part.taxa)}
    nearest = np.where(wanted, [position.get(label, -1) for label in reference.taxa], -1)
    missing = wanted & (nearest < 0)
    if missing.any():
        voters = missing[reference.taxon_of]
        sequences = reference.sequences.take(voters)
        (calls,) = (
            fit(part, NAIVE_BAYES).assess(sequences, "same", threads, progress).calls([UNIFORM], 0)
        )
        votes = sparse.csr_matrix(
            (calls.confidence * (calls.depth > 0), (reference.taxon_of[voters], calls.taxon)),
            (len(reference.taxa), len(part.taxa)),
        )
        nearest[missing] = np.ravel(votes[missing].argmax(axis=1))
    return nearest
