"""Carries class weights from one reference to another, by names or by way of its sequences."""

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
from ..taxonomy import Taxonomy
from .by_names import account_of, spread
from .class_weights import Account, ClassWeights
from .from_counts import UNOBSERVED_WEIGHT, check_unobserved_weight

# Each taxon is classified through a few of its sequences, and through more as its weight grows.
FEWEST_SEQUENCES = 10
SEQUENCES_PER_WEIGHT = 500_000
# How strongly a taxon's weight leans to its typical sequences. From 2 to 4 it hardly matters.
TYPICALITY = 3.0
MOST_LOST = 0.5


def transfer_by_names(
    weights: ClassWeights, target: Reference, unobserved_weight: float = UNOBSERVED_WEIGHT
) -> ClassWeights:
    check_unobserved_weight(unobserved_weight)
    matches = match_names(weights.taxa.labels, target.taxa.labels)
    remedy = "If you have the reference that the weights were made for, give it as the source."
    account = account_of(
        pd.Series(weights.shares, weights.taxa.labels), matches, target, "weight", remedy
    )
    carried = _with_offset(
        spread(weights.shares, matches, target),
        weights.taxa.locate(target.taxa) < 0,
        unobserved_weight,
    )
    return replace(weights, taxa=target.taxa, values=carried).noting(
        account.line("Weight, carried over by name")
    )


def transfer_weights(
    weights: ClassWeights,
    source: Reference,
    target: Reference,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    threads: int = 1,
    progress: Progress = silent,
) -> ClassWeights:
    check_unobserved_weight(unobserved_weight)
    on_source = _onto_source(weights, source)

    quotas = FEWEST_SEQUENCES + on_source.values * SEQUENCES_PER_WEIGHT
    chosen = _evenly_spaced(source.taxon_of, quotas)
    sequences, taxon_of = source.sequences.take(chosen), source.taxon_of[chosen]
    twin = _unchanged_taxon(sequences, taxon_of, source, target)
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
        # A taxon's weight came from reads that the source's classifier called as that taxon, so a
        # sequence counts for more if it would be called so too, and if it is near the centre.
        own = ScoredReads(
            NaiveBayes.fit(source, progress), sequences.take(rated), "same", threads, progress
        )
        posterior, fit = own.fit_to(taxon_of[rated])
        shares[rated] = (posterior + np.finfo(float).eps) * np.exp(TYPICALITY * fit)
    shares[usable] *= (
        usable_weights.values[taxon_of[usable]] / np.bincount(taxon_of, shares)[taxon_of[usable]]
    )

    carried = np.zeros(len(target.taxa))
    np.add.at(carried, twin[~moves], shares[~moves])
    carried += moved.totals(shares[moves])
    kept = np.minimum(
        np.bincount(taxon_of, shares * ~moves, len(source.taxa)), on_source.values
    ).sum()
    account = Account(kept, max(1 - kept - account.lost.sum(), 0), account.lost)
    carried = _with_offset(carried, ~np.isin(np.arange(len(carried)), twin), unobserved_weight)
    return replace(on_source, taxa=target.taxa, values=carried).noting(
        account.line("Weight, carried over by sequence")
    )


def _with_offset(carried: np.ndarray, is_new: np.ndarray, unobserved_weight: float) -> np.ndarray:
    """The source's own offset has come along, so only taxa that are new need one."""
    carried = np.maximum(carried, is_new * unobserved_weight / len(carried))
    return carried / carried.sum()


def _onto_source(weights: ClassWeights, source: Reference) -> ClassWeights:
    """A label that the source lacks goes to its relatives if the source spells the lineage alike,
    and otherwise to the taxa that its names match."""
    shares, labels = weights.shares, np.array(weights.taxa.labels, object)
    is_alike = source.taxa.known_depth(weights.taxa) >= np.maximum(weights.taxa.depth - 2, 2).clip(
        max=weights.taxa.depth
    )
    values, account = np.zeros(len(source.taxa)), Account(0, 0, pd.Series([], dtype=float))
    if not is_alike.all():
        matches = [
            match
            for match, alike in zip(match_names(labels, source.taxa.labels), is_alike)
            if not alike
        ]
        remedy = "As the source, give the reference that these weights were made for."
        account = account_of(
            pd.Series(shares, labels)[~is_alike], matches, source, "weight", remedy
        )
        values = spread(shares[~is_alike], matches, source)
    if shares[is_alike].any():
        alike = ClassWeights(Taxonomy(labels[is_alike]), shares[is_alike])
        inherited, own = alike.onto(source.taxa, np.ones(len(source.taxa), bool))
        values, part = values + inherited.values, shares[is_alike].sum()
        account = account._replace(
            kept=account.kept + part * own.kept, moved=account.moved + part * own.moved
        )
    return replace(weights, taxa=source.taxa, values=values / values.sum()).noting(
        account.line("Weight, laid onto the source")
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
