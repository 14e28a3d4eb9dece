"""Class weights for human habitats, from the Human Microbiome Project's shotgun profiles."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..messages import few
from ..sequences.reference import Reference
from ..taxonomy import Taxonomy, species_level
from .class_weights import ClassWeights

AREAS = {
    "human-stool": "Gut",
    "human-oral": "Oral_cavity",
    "human-nose": "Airway",
    "human-skin": "Skin",
    "human-vagina": "Vagina",
}
# The project saw 400 species in healthy Americans; other people carry others. The more weight is
# kept for those, the fewer of their reads go to a common relative. A tenth is as much as can be
# spared if a species that ties with all its unseen relatives is still to be called at 0.9.
UNSEEN_SHARE = 0.1


def habitat_weights(habitat: str, reference: Reference) -> ClassWeights:
    """Shotgun-marked weights, in which each of the habitat's samples has the same say."""
    if habitat not in AREAS:
        raise ValueError(f"There is no habitat {few([habitat])}. Choose from {few(AREAS, 9)}.")
    # The plugin reads AREAS when `qiime` starts, which must not wait for these.
    from ..profiles.hmp import profiles_of
    from .from_profiles import weights_from_profiles

    profiles = profiles_of(AREAS[habitat])
    remedy = "Habitat weights need a reference of bacteria, named to genus or species."
    seen = weights_from_profiles(profiles, reference, 0, normalise=True, remedy=remedy)
    unseen = _among_relatives(seen.values, seen.taxa)
    return replace(seen, values=(1 - UNSEEN_SHARE) * seen.values + UNSEEN_SHARE * unseen)


def _among_relatives(shares: np.ndarray, taxa: Taxonomy) -> np.ndarray:
    """Each share spread evenly: a third over its genus, a third over its family, a third over all.

    Seen species take part too, so that a rare one never weighs less than an unseen neighbor.
    """
    species = species_level(taxa.titles) - 1
    spreads = [np.full(len(taxa), 1 / len(taxa))]
    for rank in (species - 1, species - 2):
        _, clade, sizes = np.unique(
            taxa.clade[:, max(rank, 0)], return_inverse=True, return_counts=True
        )
        spreads.append((np.bincount(clade, shares) / sizes)[clade])
    return np.mean(spreads, axis=0)
