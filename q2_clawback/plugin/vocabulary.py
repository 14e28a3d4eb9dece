"""Types and help for the arguments that several actions share."""

from typing import Any, NamedTuple

from q2_types.feature_data import FeatureData, Sequence, Taxonomy
from q2_types.feature_table import FeatureTable, Frequency, RelativeFrequency
from qiime2.plugin import Bool, Choices, Float, Int, List, Range, Str

CONFIDENCE = 0.7


class Argument(NamedTuple):
    """The QIIME 2 type and the help of an input, a parameter or an output."""

    type: Any
    help: str


Weights = FeatureTable[RelativeFrequency]
Table = FeatureTable[Frequency]
Share = Float % Range(0, 1, inclusive_end=True)

SHARED = {
    "reference_sequences": Argument(
        FeatureData[Sequence],
        "Reference sequences, ideally trimmed to the region that your primers amplify.",
    ),
    "reference_taxonomy": Argument(
        FeatureData[Taxonomy],
        "The taxon of each reference sequence. Sequences without one are skipped.",
    ),
    "samples": Argument(FeatureTable[Frequency], "Read counts of sequence variants by sample."),
    "representative_sequences": Argument(
        FeatureData[Sequence],
        "The sequence of each feature in the samples. Needed when the feature ids are hashes or "
        "OTU numbers and not the sequences themselves.",
    ),
    "class_weight": Argument(
        Weights,
        "How common each taxon is in the habitat. Weights are matched to taxa by label, and "
        "must cover 99% of them.",
    ),
    "prior_weight": Argument(
        Weights,
        "What you know of the habitat already, such as get-habitat-weights gives. If it comes from "
        "shotgun profiles, it divides the reads that several species share.",
    ),
    "class_weights": Argument(List[Weights], "Several sets of weights, such as one per habitat."),
    "labels": Argument(List[Str], "A name for each set of weights, in the same order."),
    "unobserved_weight": Argument(
        Float,
        "The share of the weight, from 0 to 1, that is spread evenly over all taxa, so that a "
        "taxon never seen in the habitat can still be called.",
    ),
    "normalise": Argument(
        Bool, "Give every sample the same say. Otherwise deeply sequenced samples count for more."
    ),
    "allow_weight_outside_reference": Argument(
        Bool, "Leave out reads classified as taxa that the reference lacks, instead of stopping."
    ),
    "max_unmatched": Argument(
        Share,
        "Reads unlike the whole reference, such as host DNA, are left out. Stop if they are more "
        "than this share of all reads, which suggests a reference for another region or gene.",
    ),
    "taxon_counts": Argument(List[Table], "Tables from count-taxa. They are added together."),
    "num_partitions": Argument(
        Int % Range(1, 1000, inclusive_end=True),
        "Classify the variants in this many separate steps, which --parallel runs side by side. "
        "By default 1, or 4 under --parallel. Results do not depend on it.",
    ),
    "confidence": Argument(
        Share | Str % Choices("disable"),
        "Cut each name at the deepest rank that is at least this likely to be right. 0 keeps whole "
        "names and reports their confidence; 'disable' keeps whole names and reports -1.",
    ),
    "method": Argument(
        Str % Choices("auto", "neighbors", "naive-bayes"),
        "'neighbors' aligns each read with its closest reference sequences, and allows for taxa "
        "that the reference lacks. 'naive-bayes' gives exactly the calls of classify-sklearn. "
        "'auto' is neighbors from a reference; from a classifier it is naive Bayes, with "
        "off-target reads Unassigned.",
    ),
    # Not the Threads type, which 2022.11 lacks and which refuses -1.
    "n_jobs": Argument(
        Int | Str % Choices("auto"),
        "Threads to use; 0, -1 or 'auto' means all cores. Results do not depend on it.",
    ),
    "random_seed": Argument(
        Int % Range(0, 2**32), "Seed of the random choices. The same seed gives the same result."
    ),
}

CLASS_WEIGHT = Argument(
    Weights, "One weight per reference taxon, for classify or fit-classifier-naive-bayes."
)
