"""average-weights."""

from typing import Any

import biom
from q2_types.feature_table import BIOMV210Format

from ..weights import average
from . import example_data
from .registration import register_action
from .views import as_weights, weights_table
from .vocabulary import CLASS_WEIGHT, SHARED


def average_weights(class_weights: BIOMV210Format) -> biom.Table:
    """Average several sets of class weights.

    Takes the mean weight of each taxon, matching taxa by label and giving each set the same
    say. Use the average of many habitats when you have no weights for your own: it is usually
    better than uniform weights. Every set must be for the same reference.
    """
    return weights_table(average.average_weights([as_weights(view) for view in class_weights]))


def average_two_habitats(use: Any) -> None:
    weights = [example_data.use_weights(use, habitat) for habitat in example_data.HABITATS]
    example_data.run(
        use, "average_weights", {"class_weight": "average_weights"}, class_weights=weights
    )


def register(plugin: Any, citations: Any) -> None:
    register_action(
        plugin.methods, average_weights, SHARED, CLASS_WEIGHT, examples=[average_two_habitats]
    )
