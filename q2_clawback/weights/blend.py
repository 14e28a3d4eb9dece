"""Finds the mixture of several habitats' weights that best explains some reads."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from ..classifier.batches import map_batches
from ..classifier.naive_bayes.model import NaiveBayes
from ..classifier.naive_bayes.posterior import Posterior
from ..classifier.priors import align_weights, log_weights
from ..progress import Progress, silent
from ..sequences.packed import Sequences

# Spread evenly over the habitats after the fit, so that none is ruled out.
KEPT_SHARE = 0.05


def stack_weights(weights: Sequence[pd.Series], taxa: Sequence[str]) -> np.ndarray:
    """Habitats by taxa. Each row sums to 1."""
    stacked = np.array([align_weights(one, taxa) for one in weights])
    return stacked / stacked.sum(axis=1, keepdims=True)


def habitat_likelihoods(
    model: NaiveBayes,
    reads: Sequences,
    weights: np.ndarray,
    threads: int = 1,
    progress: Progress = silent,
) -> np.ndarray:
    """Reads by habitats: P(read | habitat), scaled so that each row sums to 1."""
    by_taxon = weights.T[model.tree.order]
    pooled = by_taxon.sum(axis=1)
    ratios = by_taxon / np.where(pooled > 0, pooled, 1)[:, None]

    def explain(batch: np.ndarray) -> np.ndarray:
        posterior = Posterior(model.score(reads.take(batch)), model.tree, log_weights(pooled), True)
        sums = np.zeros((len(batch), len(weights)))
        for taxa, rows, posteriors in posterior.by_block():
            sums[rows] += posteriors @ ratios[taxa]
        return sums / sums.sum(axis=1, keepdims=True)

    likelihoods = np.empty((len(reads), len(weights)))
    for batch, sums in map_batches(explain, reads, model.batch_size, threads, progress):
        likelihoods[batch] = sums
    return likelihoods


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


def keep_every_habitat(shares: np.ndarray) -> np.ndarray:
    return (1 - KEPT_SHARE) * shares + KEPT_SHARE / len(shares)
