"""Finds the mixture of several habitats' weights that best explains some reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize

from ..counts import Counts
from ..taxonomy import Taxonomy
from .class_weights import ClassWeights, mixed
from .tally import UNMATCHED, check_unmatched_share

if TYPE_CHECKING:
    from ..classifier.neighbors.assessment import AlignedReads

# Spread evenly over the habitats after the fit, so that none is ruled out.
KEPT_SHARE = 0.05


def fitted_sets(weights: Sequence[ClassWeights], taxa: Taxonomy) -> list[ClassWeights]:
    return [one.fitted_to(taxa, f"Set {n} of the blend") for n, one in enumerate(weights, start=1)]


def split_by_habitat(counts: Counts, assessed: AlignedReads, sets: list[ClassWeights]) -> Counts:
    """Each variant's reads, divided by P(read | habitat). The last column has the unmatched."""
    stacked = np.array([one.shares for one in sets])
    # A variant that no habitat has is equally likely in all.
    sums = (assessed.likelihoods() @ stacked.T + 1e-300) * assessed.on_target[:, None]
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
    return mixed(fitted_sets(weights, taxa), shares), pd.DataFrame(mixture, split.samples)


def fit_mixture(split_reads: np.ndarray) -> np.ndarray:
    """The maximum-likelihood share of each habitat.

    `split_reads` is variants by habitats: each variant's reads, divided by likelihood.
    """
    reads = split_reads.sum(axis=1)
    likelihoods, abundances = split_reads / reads[:, None], reads / reads.sum()

    # At this loss's minimum the shares sum to 1, so they need no other constraint than a bound.
    def loss(shares: np.ndarray) -> tuple[float, np.ndarray]:
        explained = likelihoods @ shares
        return shares.sum() - abundances @ np.log(explained), 1 - (
            abundances / explained
        ) @ likelihoods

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
