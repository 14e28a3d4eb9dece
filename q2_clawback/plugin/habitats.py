"""Weights for human habitats."""

import pandas as pd
from q2_types.feature_data import DNAFASTAFormat
from qiime2.plugin import Choices, Str

from ..weights.habitats import AREAS, habitat_weights
from .registration import action
from .views import ClawbackWeights, as_reference, weights_table
from .vocabulary import CLASS_WEIGHT, Argument

HABITAT = Argument(Str % Choices(list(AREAS)), "The part of the body that your samples come from.")
HMP_CITATION = "hmp2012structure"


@action({"habitat": HABITAT}, cites=[HMP_CITATION], class_weight=CLASS_WEIGHT)
def get_habitat_weights(
    reference_sequences: DNAFASTAFormat, reference_taxonomy: pd.Series, habitat: str
) -> ClawbackWeights:
    """Get class weights for a human habitat.

    Matches the Human Microbiome Project's shotgun profiles of healthy adults to any reference.
    These weights can decide between species that share a read. A tenth of the weight is kept for
    species that the project did not see. The profiles (1.3 MB) are downloaded once, and cached.
    """
    reference = as_reference(reference_sequences, reference_taxonomy)
    return weights_table(habitat_weights(habitat, reference))
