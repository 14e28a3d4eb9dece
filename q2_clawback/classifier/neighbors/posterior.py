"""From a read's candidates and a prior to its likeliest lineage, were its taxon among them."""

from __future__ import annotations

import numpy as np

from ...compiled import kernel
from ...taxonomy import Taxonomy
from ..assessment import Prior
from .likelihood import Candidates

# The likelihood was fitted together with this power of the weights.
SHARPNESS = 1.4
# Weights are never known well enough to stand against a read's nearest taxa at longer odds.
SUREST_WEIGHTS = 1e4


def posteriors(candidates: Candidates, prior: Prior) -> np.ndarray:
    weights = (
        np.ones(len(candidates.taxa))
        if prior.weights is None
        else prior.weights[candidates.taxa] ** SHARPNESS
    )
    _apply_weights(
        candidates.bounds, candidates.likelihoods, candidates.tied, prior.decides_ties, weights
    )
    return weights


def likeliest(
    candidates: Candidates, prior: Prior, taxa: Taxonomy
) -> tuple[np.ndarray, np.ndarray]:
    """Each read's taxon, and the posterior of its lineage down to each rank; 0 without any."""
    reads = len(candidates.bounds) - 1
    taxon, by_rank = np.zeros(reads, np.int64), np.zeros((reads, taxa.clade.shape[1]))
    _descend(*candidates[:2], posteriors(candidates, prior), taxa.clade, taxon, by_rank)
    return taxon, by_rank


@kernel
def _apply_weights(
    bounds: np.ndarray,
    likelihoods: np.ndarray,
    tied: np.ndarray,
    decide_ties: bool,
    weights: np.ndarray,
) -> None:
    """Turn the candidates' weights into their posteriors."""
    for read in range(len(bounds) - 1):
        own = range(bounds[read], bounds[read + 1])
        pooled = ties = heaviest = total = 0.0
        for place in own:
            pooled, ties = pooled + weights[place] * tied[place], ties + tied[place]
            heaviest = max(heaviest, weights[place])
        raised = max(pooled, heaviest / SUREST_WEIGHTS, 1e-200)
        for place in own:
            if tied[place]:
                weights[place] = raised * (
                    weights[place] / pooled if decide_ties and pooled > 0 else 1 / ties
                )
            weights[place] *= likelihoods[place]
            total += weights[place]
        for place in own:
            weights[place] /= total


@kernel
def _descend(
    bounds: np.ndarray,
    taxa: np.ndarray,
    posteriors: np.ndarray,
    clade: np.ndarray,
    taxon: np.ndarray,
    by_rank: np.ndarray,
) -> None:
    """From the top rank down, follow the clade with the largest posterior."""
    for read in range(len(taxon)):
        low, high = bounds[read], bounds[read + 1]
        for rank in range(clade.shape[1] * (high > low)):
            place, last, most = low, high, -1.0
            while place < last:
                first, mass = place, 0.0
                while place < last and clade[taxa[place], rank] == clade[taxa[first], rank]:
                    place, mass = place + 1, mass + posteriors[place]
                if mass > most:
                    low, high, most = first, place, mass
            taxon[read], by_rank[read, rank] = taxa[low], most
