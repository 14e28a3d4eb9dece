"""Carries class weights from one reference to another, by way of its sequences."""

from __future__ import annotations

from dataclasses import replace
from hashlib import blake2b

import numpy as np
import pandas as pd

from ..classifier.naive_bayes.assessment import ScoredReads
from ..classifier.naive_bayes.model import NaiveBayes
from ..messages import few
from ..profiles.matching import match_names
from ..progress import Progress, silent
from ..sequences.packed import Sequences
from ..sequences.reference import Reference
from .account import Account
from .class_weights import ClassWeights
from .from_counts import UNOBSERVED_WEIGHT, check_unobserved_weight
from .renaming import is_species, onto_source, with_offset

# Each taxon is classified through a few of its sequences, and through more as its weight grows.
FEWEST_SEQUENCES = 10
SEQUENCES_PER_WEIGHT = 500_000
# How strongly a taxon's weight leans to its typical sequences. From 2 to 4 it hardly matters.
TYPICALITY = 3.0
MOST_LOST = 0.5


def transfer_weights(
    weights: ClassWeights,
    source: Reference,
    target: Reference,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    threads: int = 1,
    progress: Progress = silent,
) -> ClassWeights:
    check_unobserved_weight(unobserved_weight)
    on_source = onto_source(weights, source)
    on_source = replace(on_source, values=on_source.shares)

    quotas = FEWEST_SEQUENCES + on_source.values * SEQUENCES_PER_WEIGHT
    chosen = _evenly_spaced(source.taxon_of, quotas)
    sequences, taxon_of = source.sequences.take(chosen), source.taxon_of[chosen]
    twin = _unchanged_taxon(sequences, taxon_of, source, target)
    if weights.shotgun:
        # They are evidence about the species, which its sequence would share with all that tie.
        twin = np.where(twin < 0, _same_species(source, target)[taxon_of], twin)
    moves = twin < 0
    model = NaiveBayes.fit(target, progress)
    moved = ScoredReads(model, sequences.take(moves), "auto", threads, progress, screen=True)
    usable = ~moves
    usable[moves] = moved.on_target

    has_usable = np.bincount(taxon_of, usable, len(source.taxa)) > 0
    _check_references_overlap(on_source.values, has_usable, source)
    usable_weights, account = on_source.onto(source.taxa, has_usable)
    # Shares within a taxon matter only if it has several sequences, and some of them move.
    divided = (np.bincount(taxon_of, moves & usable) > 0) & (np.bincount(taxon_of, usable) > 1)
    shares, rated = usable.astype(float), usable & divided[taxon_of]
    if rated.any():
        shares[rated] = _typicality(
            sequences.take(rated), taxon_of[rated], source, threads, progress
        )
    shares[usable] *= (
        usable_weights.values[taxon_of[usable]] / np.bincount(taxon_of, shares)[taxon_of[usable]]
    )

    carried = np.zeros(len(target.taxa))
    np.add.at(carried, twin[~moves], shares[~moves])
    carried += moved.totals(shares[moves])
    unmoved = np.bincount(taxon_of, shares * ~moves, len(source.taxa))
    kept = np.minimum(unmoved, on_source.values).sum()
    account = Account(kept, max(1 - kept - account.lost.sum(), 0), account.lost)
    carried = with_offset(carried, ~np.isin(np.arange(len(carried)), twin), unobserved_weight)
    return replace(on_source, taxa=target.taxa, values=carried).noting(
        account.line("Weight, carried over by sequence")
    )


def _typicality(
    sequences: Sequences, taxon_of: np.ndarray, source: Reference, threads: int, progress: Progress
) -> np.ndarray:
    """A taxon's weight came from reads that the source's classifier called as that taxon, so a
    sequence counts for more if it would be called so too, and if it is near the centre."""
    scored = ScoredReads(NaiveBayes.fit(source, progress), sequences, "same", threads, progress)
    posterior, fit = scored.fit_to(taxon_of)
    return (posterior + np.finfo(float).eps) * np.exp(TYPICALITY * fit)


def _same_species(source: Reference, target: Reference) -> np.ndarray:
    """For each source taxon, the one target taxon that is the same species by name, or -1."""
    matches = match_names(source.taxa.labels, target.taxa.labels)
    return np.array([min(m.taxa) if len(m.taxa) == 1 and is_species(m) else -1 for m in matches])


def _check_references_overlap(
    weights: np.ndarray, has_usable: np.ndarray, source: Reference
) -> None:
    lost = pd.Series(weights, source.taxa.labels)[~has_usable].sort_values(ascending=False)
    if lost.sum() > MOST_LOST * weights.sum():
        raise ValueError(
            f"{lost.sum() / weights.sum():.0%} of the weight is on {len(lost):,} taxa whose source "
            f"sequences are unlike anything in the new reference, such as {few(lost.index)}. Both "
            "must be of one gene, and the new reference must cover the source's region: trim the "
            "source to it with `qiime clawback trim-reference`."
        )


def _evenly_spaced(taxon_of: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    """A mask of up to its quota of each taxon's sequences."""
    number = pd.Series(taxon_of).groupby(taxon_of).cumcount().to_numpy()
    quota = quotas.astype(int)[taxon_of]
    return number * quota % np.bincount(taxon_of)[taxon_of] < quota


def _unchanged_taxon(
    sequences: Sequences, taxon_of: np.ndarray, source: Reference, target: Reference
) -> np.ndarray:
    """The target taxon that has the same label and also holds the sequence or its id, or -1."""
    namesakes = target.taxa.locate(source.taxa)[taxon_of]
    taxa = target.taxon_of.tolist()
    held = {*zip(taxa, target.sequences.ids), *zip(taxa, _digests(target.sequences))}
    entries = zip(namesakes.tolist(), sequences.ids, _digests(sequences))
    kept = [(taxon, name) in held or (taxon, digest) in held for taxon, name, digest in entries]
    return np.where(kept, namesakes, -1)


def _digests(sequences: Sequences) -> list[bytes]:
    return [blake2b(letters, digest_size=12).digest() for letters in sequences.as_bytes()]
