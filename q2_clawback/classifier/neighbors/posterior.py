"""From a read's candidates and a prior to its likeliest lineage, were its taxon among them."""

from __future__ import annotations

import numpy as np

from ...compiled import kernel
from ...taxonomy import species_level
from ..assessment import Prior
from .library import Library
from .likelihood import Candidates

# The likelihood was fitted together with this power of the weights.
SHARPNESS = 1.4
# Weights are never known well enough to stand against a read's nearest taxa at longer odds.
SUREST_WEIGHTS = 1e4
# If one family holds this much of a tie, a tied sequence from another is probably mislabelled.
CLEAR_MAJORITY = 0.75


def posteriors(
    candidates: Candidates, prior: Prior, library: Library, say: np.ndarray | float = 1.0
) -> np.ndarray:
    """`say` is how far the weights count for each read, from 0 to 1."""
    bounds, own, likelihoods, tied = candidates
    power = SHARPNESS * np.repeat(np.broadcast_to(say, len(bounds) - 1), np.diff(bounds))
    taxa, weights = (
        library.taxa,
        np.ones(len(own)) if prior.weights is None else prior.weights[own] ** power,
    )
    # What each tied taxon claims of the tie's pooled weight.
    claims = library.breadths[own]
    if prior.weights is not None and prior.decides_ties:
        claims, family = weights, species_level(taxa.titles) - 3
        if family >= 0:
            families = np.where(taxa.is_named[:, family], taxa.clade[:, family], -1)
            _distrust_strays(bounds, tied, families[own], weights)
    _apply_weights(bounds, likelihoods, tied, claims + 1e-250, weights)
    return weights


def likeliest(
    candidates: Candidates, prior: Prior, library: Library, say: np.ndarray | float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Each read's taxon, and the posterior of its lineage down to each rank; 0 without any."""
    reads, taxa = len(candidates.bounds) - 1, library.taxa
    taxon, by_rank = np.zeros(reads, np.int64), np.zeros((reads, taxa.clade.shape[1]))
    _descend(
        *candidates[:2], posteriors(candidates, prior, library, say), taxa.clade, taxon, by_rank
    )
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
    claims: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Turn the candidates' weights into their posteriors."""
    for read in range(len(bounds) - 1):
        own = range(bounds[read], bounds[read + 1])
        pooled = claimed = heaviest = total = 0.0
        for place in own:
            pooled += weights[place] * tied[place]
            claimed += claims[place] * tied[place]
            heaviest = max(heaviest, weights[place])
        raised = max(pooled, heaviest / SUREST_WEIGHTS, 1e-200)
        for place in own:
            if tied[place]:
                weights[place] = raised * (claims[place] / claimed)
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
