"""Finds the mixture of several habitats' weights that best explains some reads."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize

from ..classifier.naive_bayes.assessment import ScoredReads
from ..counts import Counts
from ..taxonomy import Taxonomy
from .class_weights import ClassWeights
from .tally import UNMATCHED, check_unmatched_share

# Spread evenly over the habitats after the fit, so that none is ruled out.
KEPT_SHARE = 0.05


def stack_weights(weights: Sequence[ClassWeights], taxa: Taxonomy) -> np.ndarray:
    """Habitats by taxa. Each row sums to 1."""
    stacked = np.array([one.prior(taxa) for one in weights])
    return stacked / stacked.sum(axis=1, keepdims=True)


def split_by_habitat(counts: Counts, assessed: ScoredReads, stacked: np.ndarray) -> Counts:
    """Each variant's reads, divided by P(read | habitat). The last column has the unmatched."""
    pooled = stacked.sum(axis=0)
    sums = assessed.means(pooled, (stacked / np.where(pooled > 0, pooled, 1)).T)
    sums = np.column_stack([sums, ~assessed.on_target])
    split = sums / sums.sum(axis=1, keepdims=True) * counts.feature_totals[:, None]
    columns = np.array([*map(str, range(1, len(stacked) + 1)), UNMATCHED], object)
    return Counts(counts.features, columns, sparse.csr_matrix(split))


def blend(
    split: Counts, weights: Sequence[ClassWeights], taxa: Taxonomy, max_unmatched: float
) -> tuple[ClassWeights, pd.DataFrame]:
    """The blended weights, and the reads and shares of each column of `split_by_habitat`."""
    table, reads = split.matrix.toarray()[:, :-1], split.sample_totals
    check_unmatched_share(reads[-1], reads.sum(), max_unmatched)
    fitted = fit_mixture(table[table.any(axis=1)])
    shares = (1 - KEPT_SHARE) * fitted + KEPT_SHARE / len(fitted)
    mixture = {"reads": reads, "fitted": np.append(fitted, 0), "blended": np.append(shares, 0)}
    values, shotgun = shares @ stack_weights(weights, taxa), all(one.shotgun for one in weights)
    return ClassWeights(taxa, values, shotgun), pd.DataFrame(mixture, split.samples)


def fit_mixture(split_reads: np.ndarray) -> np.ndarray:
    """The maximum-likelihood share of each habitat.

    `split_reads` is variants by habitats: each variant's reads, divided by likelihood.
    """
    reads = split_reads.sum(axis=1)
    likelihoods, abundances = split_reads / reads[:, None], reads / reads.sum()

    # At this loss's minimum the shares sum to 1, so they need no other constraint than a bound.
    def loss(shares: np.ndarray) -> tuple[float, np.ndarray]:
        mixed = likelihoods @ shares
        return shares.sum() - abundances @ np.log(mixed), 1 - (abundances / mixed) @ likelihoods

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
