"""Carries class weights to a reference by the names in their labels."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..profiles.matching import Match, match_names
from ..sequences.reference import Reference
from ..taxonomy import Taxonomy
from .account import Account, combined
from .by_names import account_of, spread
from .class_weights import ClassWeights
from .from_counts import UNOBSERVED_WEIGHT, check_unobserved_weight

# A label is of a reference's own naming if that has all but its last two ranks, and a rank below
# the phylum.
UNKNOWN_RANKS, FEWEST_KNOWN_RANKS = 2, 3


def transfer_by_names(
    weights: ClassWeights, target: Reference, unobserved_weight: float = UNOBSERVED_WEIGHT
) -> ClassWeights:
    check_unobserved_weight(unobserved_weight)
    shares = pd.Series(weights.shares, weights.taxa.labels)
    matches = match_names(weights.taxa.labels, target.taxa.labels)
    remedy = "If you have the reference that the weights were made for, give it as the source."
    line = account_of(shares, matches, target, "weight", remedy).line(
        "Weight, carried over by name"
    )
    is_new = weights.taxa.locate(target.taxa) < 0
    carried = with_offset(spread(weights.shares, matches, target), is_new, unobserved_weight)
    return replace(weights, taxa=target.taxa, values=carried).noting(line)


def with_offset(carried: np.ndarray, is_new: np.ndarray, unobserved_weight: float) -> np.ndarray:
    """The source's own offset has come along, so only taxa that are new need one."""
    carried = np.maximum(carried, is_new * unobserved_weight / len(carried))
    return carried / carried.sum()


def is_species(match: Match) -> bool:
    """Whether the label's own species was found, and not only a clade above it."""
    return match.is_kept and (match.name is None or match.name.is_species)


def onto_source(weights: ClassWeights, source: Reference) -> ClassWeights:
    """A label that the source lacks goes to the taxa that its names match. If the source has the
    same naming but not the species, it goes to its relatives in proportion to their weights."""
    labels, taxa = weights.taxa, source.taxa
    is_missing = taxa.locate(labels) < 0
    if not is_missing.any():
        return weights.onto(taxa)[0]
    shares, matches = (
        pd.Series(weights.shares, labels.labels),
        match_names(labels.labels, taxa.labels),
    )
    needed = np.maximum(labels.depth - UNKNOWN_RANKS, FEWEST_KNOWN_RANKS)
    by_name = is_missing & ((taxa.known_depth(labels) < needed) | [*map(is_species, matches)])

    named = [matches[label] for label in np.flatnonzero(by_name)]
    remedy = "As the source, give the reference that these weights were made for."
    account = account_of(shares[by_name], named, source, "weight", remedy)
    values, rest = spread(weights.shares[by_name], named, source), shares[~by_name]
    if rest.any():
        inherited, own = ClassWeights(Taxonomy(rest.index), rest.to_numpy()).onto(
            taxa, np.ones(len(taxa), bool)
        )
        values += inherited.values
        account = combined([account, Account(own.kept, own.moved, own.lost)], [1, rest.sum()])
    return replace(weights, taxa=taxa, values=values).noting(
        account.line("Weight, laid onto the source")
    )
