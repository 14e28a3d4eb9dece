"""Carries class weights from one reference to another, by way of its sequences."""

from __future__ import annotations

from dataclasses import replace
from hashlib import blake2b

import numpy as np
import pandas as pd

from ..classifier.naive_bayes.model import NaiveBayes
from ..messages import few
from ..progress import Progress, silent
from ..sequences.packed import Sequences
from ..sequences.reference import Reference
from .class_weights import ClassWeights
from .from_counts import UNOBSERVED_WEIGHT, check_unobserved_weight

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
    _check_weights_suit_source(weights, source)
    everyone = np.ones(len(source.taxa), bool)
    on_source, _ = replace(weights, values=weights.shares).onto(source.taxa, everyone)

    quotas = FEWEST_SEQUENCES + on_source.values * SEQUENCES_PER_WEIGHT
    chosen = _evenly_spaced(source.taxon_of, quotas)
    sequences, taxon_of = source.sequences.take(chosen), source.taxon_of[chosen]
    twin = _unchanged_taxon(sequences, taxon_of, source, target)
    moves = twin < 0
    model = NaiveBayes.fit(target, progress)
    moved = model.assess(sequences.take(moves), "auto", threads, progress, screen=True)
    usable = ~moves
    usable[moves] = moved.on_target

    has_usable = np.bincount(taxon_of, usable, len(source.taxa)) > 0
    _check_references_overlap(on_source.values, has_usable, source)
    to_carry = on_source.onto(source.taxa, has_usable)[0].values
    # Shares within a taxon matter only if it has several sequences, and some of them move.
    divided = (np.bincount(taxon_of, moves & usable) > 0) & (np.bincount(taxon_of, usable) > 1)
    shares, rated = usable.astype(float), usable & divided[taxon_of]
    if rated.any():
        # A taxon's weight came from reads that the source's classifier called as that taxon, so a
        # sequence counts for more if it would be called so too, and if it is near the centre.
        own = NaiveBayes.fit(source, progress).assess(sequences.take(rated), "same", threads)
        posterior, fit = own.fit_to(taxon_of[rated])
        shares[rated] = (posterior + np.finfo(float).eps) * np.exp(TYPICALITY * fit)
    shares[usable] *= to_carry[taxon_of[usable]] / np.bincount(taxon_of, shares)[taxon_of[usable]]

    carried = np.zeros(len(target.taxa))
    np.add.at(carried, twin[~moves], shares[~moves])
    carried += moved.totals(shares[moves])
    # The source's own offset has come along, so only taxa that are new need one.
    is_new = ~np.isin(np.arange(len(carried)), twin)
    carried[is_new] = np.maximum(carried[is_new], unobserved_weight / len(carried))
    return ClassWeights(target.taxa, carried / carried.sum(), weights.shotgun)


def _check_weights_suit_source(weights: ClassWeights, source: Reference) -> None:
    has_phylum = source.taxa.known_depth(weights.taxa) >= np.minimum(weights.taxa.depth, 2)
    shares = pd.Series(weights.shares, weights.taxa.labels)
    strangers = shares[~has_phylum].sort_values(ascending=False)
    if strangers.sum() > MOST_LOST:
        raise ValueError(
            f"{strangers.sum():.0%} of the weight is on {len(strangers):,} taxa with no relative "
            f"in the source taxonomy, such as {few(strangers.index)}. As the source, give the "
            "reference that these weights were made for."
        )


def _check_references_overlap(
    weights: np.ndarray, has_usable: np.ndarray, source: Reference
) -> None:
    lost = pd.Series(weights, source.taxa.labels)[~has_usable].sort_values(ascending=False)
    if lost.sum() > MOST_LOST * weights.sum():
        raise ValueError(
            f"{lost.sum() / weights.sum():.0%} of the weight is on {len(lost):,} taxa whose source "
            f"sequences are unlike anything in the new reference, such as {few(lost.index)}. Both "
            "must be of one gene, and the new reference must cover the source's region: trim the "
            "source to it with `qiime feature-classifier extract-reads`."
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
