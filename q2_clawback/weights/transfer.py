"""Carries class weights from one reference to another, by way of its sequences."""

from __future__ import annotations

from hashlib import blake2b

import numpy as np
import pandas as pd

from ..classifier.batches import map_batches
from ..classifier.naive_bayes.model import NaiveBayes
from ..classifier.naive_bayes.posterior import Posterior
from ..classifier.naive_bayes.resemblance import per_kmer
from ..classifier.screening import screen
from ..messages import few
from ..progress import Progress, silent
from ..sequences.packed import Sequences
from ..sequences.reference import Reference
from ..taxonomy import TaxonTree, locate, truncate
from .from_counts import UNOBSERVED_WEIGHT, check_unobserved_weight

# Each taxon is classified through a few of its sequences, and through more as its weight grows.
FEWEST_SEQUENCES = 10
SEQUENCES_PER_WEIGHT = 500_000
# How strongly a taxon's weight leans to its typical sequences. From 2 to 4 it hardly matters.
TYPICALITY = 3.0
MOST_LOST = 0.5


def transfer_weights(
    weights: pd.Series,
    source: Reference,
    target: Reference,
    unobserved_weight: float = UNOBSERVED_WEIGHT,
    threads: int = 1,
    progress: Progress = silent,
) -> pd.Series:
    check_unobserved_weight(unobserved_weight)
    weights = weights / weights.sum()
    on_source = _onto_taxa(weights, source.taxa, np.ones(len(source.taxa), bool))
    _check_weights_suit_source(weights, source)

    chosen = _evenly_spaced(source.taxon_of, FEWEST_SEQUENCES + on_source * SEQUENCES_PER_WEIGHT)
    sequences, taxon_of = source.sequences.take(chosen), source.taxon_of[chosen]
    twin = _unchanged_taxon(sequences, taxon_of, source, target)
    moves = twin < 0
    model = NaiveBayes.fit(target, progress)
    alike, moved = screen(model, sequences.take(moves), threads, progress)
    usable = ~moves
    usable[moves] = alike

    has_usable = np.bincount(taxon_of, usable, len(source.taxa)) > 0
    _check_references_overlap(on_source, has_usable, source)
    on_source = _onto_taxa(pd.Series(on_source, source.taxa), source.taxa, has_usable)
    # Shares within a taxon matter only if it has several sequences, and some of them move.
    divided = (np.bincount(taxon_of, moves & usable) > 0) & (np.bincount(taxon_of, usable) > 1)
    shares, rated = usable.astype(float), usable & divided[taxon_of]
    if rated.any():
        shares[rated] = _typicality(
            sequences.take(rated), taxon_of[rated], source, threads, progress
        )
    shares[usable] *= on_source[taxon_of[usable]] / np.bincount(taxon_of, shares)[taxon_of[usable]]

    carried = np.zeros(len(target.taxa))
    np.add.at(carried, twin[~moves], shares[~moves])
    carried += _spread_by_posterior(model, moved, shares[moves & usable], threads, progress)
    # The source's own offset has come along, so only taxa that are new need one.
    is_new = ~np.isin(np.arange(len(carried)), twin)
    carried[is_new] = np.maximum(carried[is_new], unobserved_weight / len(carried))
    return pd.Series(carried / carried.sum(), target.taxa)


def _onto_taxa(weights: pd.Series, taxa: list[str], eligible: np.ndarray) -> np.ndarray:
    """Weights of the eligible taxa. Any other's goes to its nearest eligible relatives, in
    proportion to their own."""
    found, values = locate(weights.index.tolist(), taxa), weights.to_numpy()
    stays = (found >= 0) & eligible[found]
    own = np.bincount(found[stays], values[stays], len(taxa)).astype(float)
    tree = TaxonTree([*taxa, *weights.index[~stays]])
    spare = np.zeros(np.count_nonzero(~stays))
    # The smallest positive number lets relatives that all have no weight share evenly.
    claims = np.append(eligible * (own + 1e-300), spare)[tree.order]
    orphaned = np.append(np.zeros(len(taxa)), values[~stays])[tree.order]
    claimants, gained = np.append(0, np.cumsum(claims > 0)), np.zeros(len(tree))
    for orphan in np.flatnonzero(orphaned):
        has_heirs = claimants[tree.end[orphan]] > claimants[tree.first[orphan]]
        if has_heirs.any():
            rank = np.flatnonzero(has_heirs)[-1]
            heirs = slice(tree.first[orphan, rank], tree.end[orphan, rank])
            gained[heirs] += orphaned[orphan] * (claims[heirs] / claims[heirs].sum())
    return own + gained[np.argsort(tree.order)[: len(taxa)]]


def _check_weights_suit_source(weights: pd.Series, source: Reference) -> None:
    def phylum(label: str) -> str:
        return truncate(label, 2)

    known = locate([*map(phylum, weights.index)], sorted(set(map(phylum, source.taxa)))) >= 0
    strangers = weights[~known].sort_values(ascending=False)
    if strangers.sum() > MOST_LOST:
        raise ValueError(
            f"{strangers.sum():.0%} of the weight is on {len(strangers):,} taxa with no relative "
            f"in the source taxonomy, such as {few(strangers.index)}. As the source, give the "
            "reference that these weights were made for."
        )


def _check_references_overlap(
    weights: np.ndarray, has_usable: np.ndarray, source: Reference
) -> None:
    lost = pd.Series(weights, source.taxa)[~has_usable].sort_values(ascending=False)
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
    namesakes = locate(source.taxa, target.taxa)[taxon_of]
    taxa = target.taxon_of.tolist()
    held = {*zip(taxa, target.sequences.ids), *zip(taxa, _digests(target.sequences))}
    entries = zip(namesakes.tolist(), sequences.ids, _digests(sequences))
    kept = [(taxon, name) in held or (taxon, digest) in held for taxon, name, digest in entries]
    return np.where(kept, namesakes, -1)


def _digests(sequences: Sequences) -> list[bytes]:
    return [blake2b(letters, digest_size=12).digest() for letters in sequences.as_bytes()]


def _typicality(
    sequences: Sequences, taxon_of: np.ndarray, source: Reference, threads: int, progress: Progress
) -> np.ndarray:
    """How well each sequence stands for the reads that gave its taxon its weight.

    Those were reads that the source's classifier called as that taxon, so a sequence counts for
    more if it would be called so too, and if it is near the taxon's centre.
    """
    model = NaiveBayes.fit(source, progress)
    own_taxon = np.argsort(model.tree.order)[taxon_of]

    def rate(batch: np.ndarray) -> np.ndarray:
        reads = sequences.take(batch)
        scores = model.score(reads)
        own = scores.exact(np.arange(len(batch)), own_taxon[batch])
        total = Posterior(scores, model.tree, np.zeros(len(model.tree)), True).log_evidence()
        posterior = np.exp(own - total) + np.finfo(float).eps
        return posterior * np.exp(TYPICALITY * per_kmer(model, reads, own))

    typicality = np.empty(len(sequences))
    for batch, rated in map_batches(rate, sequences, model.batch_size, threads, progress):
        typicality[batch] = rated
    return typicality


def _spread_by_posterior(
    model: NaiveBayes, sequences: Sequences, shares: np.ndarray, threads: int, progress: Progress
) -> np.ndarray:
    """Each taxon's part of the shares. Taxa that a sequence cannot tell apart split it evenly."""

    def spread(batch: np.ndarray) -> np.ndarray:
        scores, totals = model.score(sequences.take(batch)), np.zeros(len(model.tree))
        for taxa, reads, posteriors in Posterior(
            scores, model.tree, model.log_prior, True
        ).by_block():
            totals[model.tree.order[taxa]] = shares[batch[reads]] @ posteriors
        return totals

    batches = map_batches(spread, sequences, model.batch_size, threads, progress)
    return sum((totals for _, totals in batches), np.zeros(len(model.tree)))
