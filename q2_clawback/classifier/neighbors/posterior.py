"""From a read's candidates and a prior to its likeliest lineage, were its taxon among them."""

from __future__ import annotations

import numpy as np

from ...compiled import kernel
from ...taxonomy import Taxonomy, species_level
from ..assessment import Prior
from .likelihood import Candidates

# The likelihood was fitted together with this power of the weights.
SHARPNESS = 1.4
# Weights are never known well enough to stand against a read's nearest taxa at longer odds.
SUREST_WEIGHTS = 1e4
# If one family holds this much of a tie, a tied sequence from another is probably mislabelled.
CLEAR_MAJORITY = 0.75


def posteriors(candidates: Candidates, prior: Prior, taxa: Taxonomy) -> np.ndarray:
    weights = (
        np.ones(len(candidates.taxa))
        if prior.weights is None
        else prior.weights[candidates.taxa] ** SHARPNESS
    )
    family = species_level(taxa.titles) - 3
    if prior.weights is not None and prior.decides_ties and family >= 0:
        families = np.where(taxa.is_named[:, family], taxa.clade[:, family], -1)[candidates.taxa]
        _distrust_strays(candidates.bounds, candidates.tied, families, weights)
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
    _descend(*candidates[:2], posteriors(candidates, prior, taxa), taxa.clade, taxon, by_rank)
    return taxon, by_rank


@kernel
def _distrust_strays(
    bounds: np.ndarray, tied: np.ndarray, families: np.ndarray, weights: np.ndarray
) -> None:
    """Such a stray weighs no more than the mean of that family, however common its species is."""
    for read in range(len(bounds) - 1):
        own, leader, lead = range(bounds[read], bounds[read + 1]), -1, 0
        for place in own:  # Boyer and Moore's vote finds a majority, if there is one.
            if tied[place]:
                leader = leader if lead else families[place]
                lead += 1 if families[place] == leader else -1
        ties = members = total = 0.0
        for place in own:
            is_member = tied[place] and families[place] == leader
            ties, members, total = (
                ties + tied[place],
                members + is_member,
                total + weights[place] * is_member,
            )
        if leader >= 0 and members >= CLEAR_MAJORITY * ties:
            for place in own:
                if tied[place] and families[place] not in (leader, -1):
                    weights[place] = min(weights[place], total / members)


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
