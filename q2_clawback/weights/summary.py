"""What sets of weights look like: rank by rank, how concentrated, and how far apart."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from scipy.spatial.distance import pdist

from ..taxonomy import Taxonomy
from .class_weights import ClassWeights

# A lone smallest weight is taken for the offset if it is no more than the default would give.
DEFAULT_OFFSET = 1e-6
SAME = 1e-6


class Concentration(NamedTuple):
    taxa: int
    at_offset: int
    offset_share: float
    effective_taxa: float
    taxa_for_half: int
    taxa_for_most: int
    from_uniform: float


class RankWeights(NamedTuple):
    """The clades of one rank, heaviest on average first; `weights` is clades by sets."""

    title: str
    names: list[str]
    lineages: list[str]
    weights: np.ndarray


class Summary(NamedTuple):
    """`distances` has a row for each pair of sets and a column for each rank."""

    labels: list[str]
    concentrations: list[Concentration]
    cumulative: list[np.ndarray]
    by_rank: list[RankWeights]
    distances: pd.DataFrame
    taxa: int
    shared_taxa: int
    shotgun: list[bool]
    accounts: list[tuple[str, ...]]


def summarize(sets: Mapping[str, ClassWeights]) -> Summary:
    """Each set is scaled to sum to 1. A taxon that a set lacks has no weight in it."""
    shares = [weights.shares for weights in sets.values()]
    labels = pd.Index(list(dict.fromkeys(label for one in sets.values() for label in one.taxa)))
    lineages = Taxonomy(labels.tolist())
    rows = [labels.get_indexer(one.taxa.labels) for one in sets.values()]
    by_rank = [_at_rank(lineages, rank, shares, rows) for rank in range(len(lineages.titles))]
    pairs = list(combinations(sets, 2))
    distances = pd.DataFrame(
        {rank.title: pdist(rank.weights.T, "braycurtis").round(10) for rank in by_rank},
        pd.MultiIndex.from_tuples(pairs, names=["first", "second"]),
    )
    sets_with = np.bincount(np.concatenate([np.unique(lineages.clade[own, -1]) for own in rows]))
    return Summary(
        labels=list(sets),
        concentrations=[concentration(one) for one in shares],
        cumulative=[_cumulative(one) for one in shares],
        by_rank=by_rank,
        distances=distances,
        taxa=np.count_nonzero(sets_with),
        shared_taxa=np.count_nonzero(sets_with == len(shares)),
        shotgun=[one.shotgun for one in sets.values()],
        accounts=[(*one.history, *one.accounts) for one in sets.values()],
    )


def concentration(shares: np.ndarray) -> Concentration:
    """Describe weights that sum to 1."""
    taxa, least = len(shares), shares.min()
    lightest = int(np.count_nonzero(shares <= least * (1 + SAME)))
    is_offset = lightest > 1 or least * taxa <= DEFAULT_OFFSET * (1 + SAME)
    half, most = np.searchsorted(_cumulative(shares), np.array([0.5, 0.99]) - 1e-12) + 1
    return Concentration(
        taxa=taxa,
        at_offset=lightest if is_offset else 0,
        offset_share=least * taxa if is_offset else np.nan,
        effective_taxa=np.exp(special.entr(shares).sum()),
        taxa_for_half=half,
        taxa_for_most=most,
        from_uniform=np.abs(shares - 1 / taxa).sum() / 2,
    )


def _cumulative(shares: np.ndarray) -> np.ndarray:
    return np.cumsum(np.sort(shares)[::-1])


def _at_rank(
    lineages: Taxonomy, rank: int, shares: list[np.ndarray], rows: list[np.ndarray]
) -> RankWeights:
    group_of, clades = pd.factorize(lineages.clade[:, rank])
    weights = np.column_stack(
        [np.bincount(group_of[own], one, len(clades)) for one, own in zip(shares, rows)]
    )
    order = np.argsort(-weights.sum(axis=1), kind="stable")
    return RankWeights(
        lineages.titles[rank],
        [lineages.name(clade, rank) for clade in clades[order]],
        [lineages.lineage(clade) for clade in clades[order]],
        weights[order],
    )
