"""Finds the mixture of several habitats' weights that best explains some reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize

from ..counts import Counts
from ..taxonomy import Taxonomy, species_level
from .class_weights import ClassWeights, mixed
from .tally import UNMATCHED, check_unmatched_share, merge_tables

if TYPE_CHECKING:
    from ..classifier.neighbors.assessment import AlignedReads

# Spread evenly over the habitats after the fit, so that none is ruled out.
KEPT_SHARE = 0.05
# A set of weights does not expect its lightest genera, which together hold this share of it.
RARE_SHARE = 0.01
# A fit is poor if genera that no set expects have more than this share of the reads.
MOST_UNEXPECTED = 0.03
UNEXPECTED = "Unexpected reads"


def split_by_habitat(counts: Counts, assessed: AlignedReads, habitats: np.ndarray) -> Counts:
    """`habitats` has a row of shares for each. Each variant's reads are divided by
    P(read | habitat), or go to the column UNMATCHED. Further rows count UNEXPECTED reads by genus.
    """
    likelihoods, reads = assessed.likelihoods(), counts.feature_totals
    # A variant that no habitat has is equally likely in all.
    sums = (likelihoods @ habitats.T + 1e-300) * assessed.on_target[:, None]
    sums = np.column_stack([sums, ~assessed.on_target])
    split = sums / sums.sum(axis=1, keepdims=True) * reads[:, None]
    columns = np.array([*map(str, range(1, len(habitats) + 1)), UNMATCHED], object)
    by_variant = Counts(counts.features, columns, sparse.csr_matrix(split))
    return merge_tables([by_variant, _unexpected(reads, likelihoods, habitats, assessed.taxa)])


def _unexpected(
    reads: np.ndarray, likelihoods: sparse.csr_matrix, habitats: np.ndarray, taxa: Taxonomy
) -> Counts:
    """The reads of genera that are rare in every habitat. The weights choose among a read's
    candidates, so that one which could be of an expected genus is."""
    prior = habitats.mean(axis=0) + 1e-100
    by_taxon = prior * (likelihoods.T @ (reads / np.maximum(likelihoods @ prior, 1e-200)))
    genus = taxa.clade[:, max(species_level(taxa.titles) - 2, 0)]
    by_genus = np.bincount(genus, by_taxon)
    for shares in habitats:
        weights = np.bincount(genus, shares)
        ascending = np.sort(weights)
        no_heavier = np.cumsum(ascending)[np.searchsorted(ascending, weights, "right") - 1]
        by_genus[no_heavier > RARE_SHARE] = 0
    found = np.flatnonzero(by_genus)
    labels = np.array([f"{UNEXPECTED}: {taxa.lineage(clade)}" for clade in found], object)
    return Counts(labels, np.array([UNEXPECTED], object), sparse.csr_matrix(by_genus[found, None]))


def blend(
    split: Counts, weights: Sequence[ClassWeights], taxa: Taxonomy, max_unmatched: float
) -> tuple[ClassWeights, pd.DataFrame]:
    """The blended weights, and a table of reads and shares: a row for each set, one for the
    unmatched, and one for each unexpected genus."""
    table, count = split.matrix.toarray(), len(weights)
    matched, unexpected = table[:, :count], pd.Series(table[:, -1], split.features)
    reads = pd.Series(split.sample_totals, split.samples).drop(UNEXPECTED)
    check_unmatched_share(reads[UNMATCHED], reads.sum(), max_unmatched)
    fitted = fit_mixture(matched[matched.any(axis=1)])
    shares = with_every_habitat(fitted)
    mixture = pd.DataFrame({"fitted": fitted, "blended": shares}, split.samples[:count])
    reads = pd.concat([reads, unexpected[unexpected > 0]])
    return (
        mixed(weights, shares, taxa, f"Blend of {count:,} sets of weights"),
        reads.to_frame("reads").join(mixture).fillna(0),
    )


def with_every_habitat(fitted: np.ndarray) -> np.ndarray:
    return (1 - KEPT_SHARE) * fitted + KEPT_SHARE / len(fitted)


class Fit(NamedTuple):
    """How well a mixture suits the reads: those used, those unlike the reference, and those used
    that no set expects, by genus, most first."""

    used: float
    unmatched: float
    unexpected: pd.Series

    @classmethod
    def of(cls, mixture: pd.DataFrame) -> Fit:
        """From the table that `blend` gives."""
        reads, sets = mixture["reads"], mixture.index.get_loc(UNMATCHED)
        genera = reads.iloc[sets + 1 :].rename(lambda row: row.removeprefix(f"{UNEXPECTED}: "))
        most_first = genera.sort_values(ascending=False, kind="stable")
        return cls(reads.iloc[:sets].sum(), reads[UNMATCHED], most_first)

    @property
    def unexpected_share(self) -> float:
        return self.unexpected.sum() / self.used

    @property
    def is_poor(self) -> bool:
        return self.unexpected_share > MOST_UNEXPECTED


def fit_mixture(split_reads: np.ndarray) -> np.ndarray:
    """The maximum-likelihood share of each habitat.

    `split_reads` is variants by habitats: each variant's reads, divided by likelihood.
    """
    reads = split_reads.sum(axis=1)
    likelihoods, abundances = split_reads / reads[:, None], reads / reads.sum()

    # At this loss's minimum the shares sum to 1, so they need no other constraint than a bound.
    def loss(shares: np.ndarray) -> tuple[float, np.ndarray]:
        explained = likelihoods @ shares
        slope = 1 - (abundances / explained) @ likelihoods
        return shares.sum() - abundances @ np.log(explained), slope

    habitats = likelihoods.shape[1]
    shares = minimize(
        loss,
        np.full(habitats, 1 / habitats),
        jac=True,
        method="L-BFGS-B",
        bounds=[(1e-9, None)] * habitats,
        options={"ftol": 1e-15, "gtol": 1e-8, "maxcor": 30},
    ).x
    return shares / shares.sum()
