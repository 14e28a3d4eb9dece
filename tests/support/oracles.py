"""The stock classifier, which the engine must agree with, and inputs for both."""

from functools import cache
from pathlib import Path

import biom
import numpy as np
import pandas as pd
import skbio
from q2_feature_classifier._skl import _specific_fitters, predict
from q2_feature_classifier.classifier import pipeline_from_spec
from q2_types.feature_table import BIOMV210Format
from qiime2 import Artifact

from q2_clawback.classifier.assessment import UNIFORM
from q2_clawback.plugin.example_data import taxonomy_artifact
from q2_clawback.plugin.views import as_counts, fasta_of, weights_table
from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference
from q2_clawback.taxonomy import Taxonomy
from q2_clawback.weights.class_weights import ClassWeights

CASES = Path(__file__).parents[1] / "cases"


def pack(strings):
    return Sequences.from_records((f"read{n}", string) for n, string in enumerate(strings))


def reverse_complement(string):
    return str(skbio.DNA(string).reverse_complement())


def reference_of(frame):
    return Reference.join(Sequences.from_records(frame.sequence.items()), frame.taxon)


def frame_of(reference):
    sequences = [letters for _, letters in reference.sequences.records()]
    return pd.DataFrame(
        {"sequence": sequences, "taxon": pd.Index(reference.taxa.labels)[reference.taxon_of]}
    )


def stock_pipeline(frame, weights=None, **settings):
    pipeline = pipeline_from_spec(_specific_fitters[0][1]).set_params(**settings)
    if weights is not None:
        pipeline.set_params(classify__class_prior=tuple(weights.sort_index()))
    return pipeline.fit([sequence.encode() for sequence in frame.sequence], list(frame.taxon))


def stock_calls(pipeline, strings, confidence):
    reads = [skbio.DNA(string, metadata={"id": n}) for n, string in enumerate(strings)]
    _, labels, confidences = zip(*predict(reads, pipeline, confidence=confidence))
    return np.array(labels, object), np.array(confidences)


@cache
def greengenes_sample():
    """Real full-length sequences of a few hundred taxa, some with degenerate bases."""
    from examples import greengenes

    return greengenes.full_length().sample(1500, random_state=0)


def sequences_artifact(records):
    return Artifact.import_data("FeatureData[Sequence]", fasta_of(Sequences.from_records(records)))


def reference_artifacts(frame):
    return {
        "reference_sequences": sequences_artifact(frame.sequence.items()),
        "reference_taxonomy": taxonomy_artifact(frame.taxon),
    }


def table_artifact(frame):
    """From a DataFrame of features by samples."""
    table = biom.Table(frame.to_numpy(float), frame.index, frame.columns)
    return Artifact.import_data("FeatureTable[Frequency]", table)


def class_weights(by_label, shotgun=False):
    series = pd.Series(by_label, dtype=float)
    return ClassWeights(Taxonomy(series.index), series.to_numpy(), shotgun)


def series_of(weights):
    return pd.Series(weights.values, weights.taxa.labels)


def classify(
    model, reads, weights=None, confidence=0.7, orientation="auto", ties="weights", **options
):
    prior = UNIFORM if weights is None else class_weights(weights).fitted_to(model.taxa).prior(ties)
    return model.assess(reads, orientation, **options).calls([prior], confidence)[0]


def weights_artifact(weights):
    return Artifact.import_data(
        "FeatureTable[RelativeFrequency]", weights_table(class_weights(weights))
    )


def weights_of(artifact):
    table = as_counts(artifact.view(BIOMV210Format))
    assert list(table.samples) == ["Weight"]
    return pd.Series(table.feature_totals, table.features)


def read_case(name):
    return pd.read_csv(CASES / name, sep="\t", index_col=0)


def case_reference(taxonomy="taxonomy.tsv"):
    return {
        "reference_sequences": Artifact.import_data(
            "FeatureData[Sequence]", str(CASES / "reference.fasta")
        ),
        "reference_taxonomy": taxonomy_artifact(read_case(taxonomy).Taxon),
    }


def case_frame(taxonomy="taxonomy.tsv"):
    sequences = (CASES / "reference.fasta").read_text().split()[1::2]
    return read_case(taxonomy).rename(columns=str.lower).assign(sequence=sequences)
