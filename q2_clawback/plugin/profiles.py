"""Weights from shotgun profiles."""

from typing import Any

import biom
import pandas as pd
import qiime2
from q2_types.feature_data import DNAFASTAFormat
from q2_types.feature_table import BIOMV210Format, FeatureTable, Frequency, RelativeFrequency

from . import example_data
from .profile_formats import register_formats
from .registration import Argument, register_action
from .views import as_counts, as_reference, weights_table
from .vocabulary import CLASS_WEIGHT, SHARED

ARGUMENTS = {
    **SHARED,
    "profiles": Argument(
        FeatureTable[Frequency | RelativeFrequency],
        "Abundances by sample, with lineages or species names as the feature ids. To make this "
        "from a profiler's table, run `qiime tools import --type "
        "'FeatureTable[RelativeFrequency]'` with `--input-format ClawbackMetaPhlAnFormat` or "
        "`ClawbackBrackenFormat`.",
    ),
}


def assemble_weights_from_profiles(
    profiles: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    unobserved_weight: float = 1e-6,
    normalise: bool = False,
) -> biom.Table:
    """Assemble class weights from shotgun profiles.

    Matches the names in MetaPhlAn, Bracken or similar profiles of your habitat to the taxa of a
    reference, across the conventions of Greengenes, SILVA, GTDB and NCBI. A species that the
    reference lacks gives its weight to its genus, or to the nearest higher rank. A table that
    lists every rank is counted once. Stops if most of the abundance finds no taxon.
    """
    from ..weights.from_profiles import weights_from_profiles

    reference = as_reference(reference_sequences, reference_taxonomy)
    return weights_table(
        weights_from_profiles(as_counts(profiles), reference, unobserved_weight, normalise)
    )


def from_species_names(use: Any) -> None:
    def profiles() -> qiime2.Artifact:
        species = ["Primus alpha", "Secundus alpha", "Tertius gamma"]
        table = pd.DataFrame([[0.7, 0.2, 0.1], [0.5, 0.4, 0.1]], ["gut1", "gut2"], species)
        return qiime2.Artifact.import_data("FeatureTable[RelativeFrequency]", table)

    example_data.run(
        use,
        "assemble_weights_from_profiles",
        {"class_weight": "shotgun_weights"},
        profiles=use.init_artifact("profiles", profiles),
        **example_data.use_reference(use),
    )


def register(plugin: Any, citations: Any) -> None:
    register_formats(plugin)
    register_action(
        plugin.methods,
        assemble_weights_from_profiles,
        ARGUMENTS,
        CLASS_WEIGHT,
        examples=[from_species_names],
    )
