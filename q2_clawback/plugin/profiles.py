"""Weights from shotgun profiles."""

import pandas as pd
from q2_types.feature_data import DNAFASTAFormat
from q2_types.feature_table import BIOMV210Format, FeatureTable, Frequency, RelativeFrequency

from .profile_formats import register_formats
from .registration import action, plugin
from .views import ClawbackWeights, as_counts, as_reference, weights_table
from .vocabulary import CLASS_WEIGHT, Argument

register_formats(plugin)

ARGUMENTS = {
    "profiles": Argument(
        FeatureTable[Frequency | RelativeFrequency],
        "Abundances by sample, with lineages or species names as the feature ids. To make this "
        "from a profiler's table, run `qiime tools import --type "
        "'FeatureTable[RelativeFrequency]'` with `--input-format ClawbackMetaPhlAnFormat` or "
        "`ClawbackBrackenFormat`, which also reads Kraken's reports.",
    ),
}


@action(ARGUMENTS, class_weight=CLASS_WEIGHT)
def assemble_weights_from_profiles(
    profiles: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    unobserved_weight: float = 1e-6,
    normalise: bool = False,
) -> ClawbackWeights:
    """Assemble class weights from shotgun profiles.

    Matches the names in MetaPhlAn, Kraken or similar profiles of your habitat to the taxa of a
    reference, across the conventions of Greengenes, SILVA, GTDB and NCBI. A species that the
    reference lacks gives its weight to its genus, or to the nearest higher rank. A table that
    lists every rank is counted once. Stops if most of the abundance finds no taxon.
    """
    from ..weights.from_profiles import weights_from_profiles

    reference = as_reference(reference_sequences, reference_taxonomy)
    return weights_table(
        weights_from_profiles(as_counts(profiles), reference, unobserved_weight, normalise)
    )
