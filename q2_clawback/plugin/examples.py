"""The usage example of each action. An example gives the action's arguments."""

from functools import cached_property
from typing import Any, Callable

import pandas as pd
import qiime2

from . import example_data as data

EXAMPLES: dict[str, Callable] = {}
QUERY = {"metadata_value": ["gut"], "context": "V4-100nt"}


class Inputs:
    """Declares the made-up inputs to QIIME 2, each when an example first asks for it."""

    def __init__(self, use: Any) -> None:
        self.use = use

    def run(self, action: str, outputs: dict[str, str], **inputs: Any) -> Any:
        use = self.use
        named = use.UsageInputs(**inputs), use.UsageOutputNames(**outputs)
        return use.action(use.UsageAction("clawback", action), *named)

    def table(self, name: str, make: Callable, kind: str = "RelativeFrequency") -> Any:
        return self.use.init_artifact(
            name, lambda: qiime2.Artifact.import_data(f"FeatureTable[{kind}]", make())
        )

    def sequences(self, name: str, make: Callable) -> Any:
        return self.use.init_artifact(name, lambda: data.sequences_artifact(make()))

    def taxonomy(self, name: str, make: Callable) -> Any:
        return self.use.init_artifact(name, lambda: data.taxonomy_artifact(make()))

    def weights(self, habitat: str = "gut") -> Any:
        shares = [data.SHARES[habitat]]
        return self.table(f"{habitat}_weights", lambda: pd.DataFrame(shares, ["Weight"], data.TAXA))

    @cached_property
    def reference(self) -> dict[str, Any]:
        return {
            "reference_sequences": self.sequences(
                "reference_sequences", lambda: (record[:2] for record in data.reference_records())
            ),
            "reference_taxonomy": self.taxonomy("reference_taxonomy", data.reference_taxa),
        }

    def samples(self) -> dict[str, Any]:
        return {"samples": self.table("samples", data.sample_table, "Frequency")}

    def reads(self) -> Any:
        return self.sequences("reads", lambda: ((read, read) for read in data.variant_taxa().index))

    def habitats(self) -> dict[str, Any]:
        return {"class_weights": [*map(self.weights, data.HABITATS)], "labels": [*data.HABITATS]}

    def classifier(self) -> Any:
        return self.run("fit_classifier", {"classifier": "uniform"}, **self.reference)[0]


def examples_of(action: str, outputs: list[str]) -> dict[str, Callable]:
    def run(use: Any) -> None:
        inputs = Inputs(use)
        inputs.run(action, {name: name for name in outputs}, **EXAMPLES[action](inputs))

    return {EXAMPLES[action].__name__: run} if action in EXAMPLES else {}


def example(*actions: str) -> Callable:
    def keep(function: Callable) -> Callable:
        EXAMPLES.update(dict.fromkeys(actions, function))
        return function

    return keep


@example("classify")
def classify_with_weights(given: Inputs) -> dict:
    return {"reads": given.reads(), **given.reference, "class_weight": given.weights()}


@example("trim_reference")
def to_the_region_of_your_reads(given: Inputs) -> dict:
    reads = given.sequences("reads", lambda: ((one, one[20:]) for one in data.variant_taxa().index))
    return {**given.reference, "reads": reads}


@example("fit_classifier")
def train_with_weights(given: Inputs) -> dict:
    return {**given.reference, "class_weight": given.weights()}


@example("reweight_classifier")
def adapt_to_a_habitat(given: Inputs) -> dict:
    return {"classifier": given.classifier(), "class_weight": given.weights()}


@example("sequence_variants_from_samples")
def extract_variants(given: Inputs) -> dict:
    return given.samples()


@example("assign_taxonomy", "assemble_weights_from_samples", "count_taxa")
def from_your_own_samples(given: Inputs) -> dict:
    return {**given.samples(), **given.reference}


@example("generate_class_weights")
def weigh_classified_samples(given: Inputs) -> dict:
    names = given.taxonomy("classification", data.variant_taxa)
    return {**from_your_own_samples(given), "taxonomy_classification": names}


@example("summarize_Qiita_metadata_category_and_contexts")
def summarize_sample_types(given: Inputs) -> dict:
    return {}


@example("fetch_Qiita_samples")
def fetch_gut_samples(given: Inputs) -> dict:
    return QUERY


@example("assemble_weights_from_Qiita")
def weigh_public_gut_samples(given: Inputs) -> dict:
    return {"classifier": given.classifier(), **given.reference, **QUERY}


@example("fit_classifier_from_Qiita")
def make_a_gut_classifier(given: Inputs) -> dict:
    return {**given.reference, **QUERY}


@example("assemble_weights_from_profiles")
def from_species_names(given: Inputs) -> dict:
    species, shares = ["Primus alpha", "Secundus alpha", "Tertius gamma"], [[0.7, 0.2, 0.1]]
    profiles = given.table("profiles", lambda: pd.DataFrame(shares, ["gut"], species))
    return {"profiles": profiles, **given.reference}


@example("get_habitat_weights")
def weigh_human_stool(given: Inputs) -> dict:
    genera = {"Primus": "Bacteroides", "Secundus": "Alistipes", "Tertius": "Faecalibacterium"}
    taxonomy = given.taxonomy("gut_taxa", lambda: data.reference_taxa().replace(genera, regex=True))
    return {**given.reference, "reference_taxonomy": taxonomy, "habitat": "human-stool"}


@example("average_weights")
def average_two_habitats(given: Inputs) -> dict:
    return {"class_weights": given.habitats()["class_weights"]}


@example("transfer_weights")
def follow_a_renamed_genus(given: Inputs) -> dict:
    renamed = given.taxonomy(
        "renamed", lambda: data.reference_taxa().str.replace("Primus", "Novus")
    )
    source = dict(zip(["source_sequences", "source_taxonomy"], given.reference.values()))
    new = {**given.reference, "reference_taxonomy": renamed}
    return {"source_weight": given.weights(), **source, **new}


@example("blend_weights")
def blend_gut_and_soil(given: Inputs) -> dict:
    return {**from_your_own_samples(given), **given.habitats()}


@example("summarize_weights")
def two_habitats(given: Inputs) -> dict:
    return {**given.habitats(), **given.reference}


@example("compare_classifications")
def without_and_with_weights(given: Inputs) -> dict:
    genera = given.taxonomy("uniform", lambda: data.variant_taxa().str.removesuffix("; s__alpha"))
    species = given.taxonomy("weighted", data.variant_taxa)
    return {"baseline": genera, "weighted": species, **given.samples()}


@example("cross_validate")
def compare_two_habitats(given: Inputs) -> dict:
    table = given.use.init_metadata(
        "metadata", lambda: qiime2.Metadata(data.sample_habitats().to_frame())
    )
    habitats = given.use.get_metadata_column("habitats", "habitat", table)
    return {**from_your_own_samples(given), "habitats": habitats, "read_length": data.READ_LENGTH}


@example("summarize_scores")
def draw_stored_scores(given: Inputs) -> dict:
    outputs = {"scores": "scores", "visualization": "first_page"}
    return {"scores": given.run("cross_validate", outputs, **from_your_own_samples(given))[0]}
