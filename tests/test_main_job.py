"""From a redbiom server to calls with a bespoke classifier, on real data.

CLAWBACK_WHOLE=1 uses the whole reference and table, which takes several minutes.
"""

import os
import re
import subprocess

import biom
import numpy as np
import pandas as pd
import pytest
from qiime2 import Artifact, Visualization
from qiime2.plugins import feature_classifier

from benchmarks.inputs import save_reference, table_path
from benchmarks.pooled import load_reference
from benchmarks.processes import STOCK as ORIGINAL
from benchmarks.processes import options
from tests.support.oracles import weights_of
from tests.support.redbiom_server import RedbiomServer

CONTEXT = "Deblur_2021.09-Illumina-16S-V4-150nt-ac8c0b"
WHOLE = bool(os.environ.get("CLAWBACK_WHOLE"))
STOCK = feature_classifier.actions
FORCING = "classify-sklearn"

# Run by the original plugin's own Python, on the same server.
ORIGINAL_WEIGHTS = """
import sys, biom, qiime2
from qiime2.plugins import clawback, feature_classifier
sequences = qiime2.Artifact.import_data("FeatureData[Sequence]", "dna-sequences.fasta")
taxonomy = qiime2.Artifact.import_data("FeatureData[Taxonomy]", "taxonomy.tsv")
(classifier,) = feature_classifier.actions.fit_classifier_naive_bayes(sequences, taxonomy)
for normalise in (False, True):
    (weights,) = clawback.actions.assemble_weights_from_Qiita(
        classifier, taxonomy, sequences, ["human-gut"], sys.argv[1], normalise=normalise
    )
    weights.view(biom.Table).to_dataframe(dense=True).to_csv(f"original-{normalise}.csv")
"""


@pytest.fixture(scope="module")
def work(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("main-job")
    reference = load_reference("gg97-v4")
    kept = np.arange(0, len(reference.sequences), 1 if WHOLE else 100)
    save_reference(reference.take(kept), folder / "reference")
    return folder


@pytest.fixture(scope="module")
def reference(work):
    return [Artifact.load(work / f"reference-{name}.qza") for name in ("sequences", "taxonomy")]


@pytest.fixture(scope="module")
def uniform(reference):
    return STOCK.fit_classifier_naive_bayes(*reference).classifier


@pytest.fixture(scope="module")
def habitats(data):
    table = pd.read_csv(data / "samples/moving-pictures/habitat.tsv", sep="\t", index_col=0)
    return table[:: 1 if WHOLE else 20].rename(columns={"habitat": "sample_type"})


@pytest.fixture(scope="module", autouse=True)
def server(habitats):
    table = Artifact.load(table_path("moving-pictures")).view(biom.Table)
    with RedbiomServer() as server, server.as_host():
        server.load(CONTEXT, table.filter(habitats.index).remove_empty(), habitats)
        yield server


@pytest.fixture(scope="module")
def through_the_api(clawback, reference, uniform, server, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLAWBACK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        inputs = uniform, *reference[::-1], ["human-gut"], CONTEXT
        return {
            (engine, normalise): clawback.assemble_weights_from_Qiita(
                *inputs, normalise=normalise, engine=engine
            ).class_weight
            for engine, normalise in [("auto", False), (FORCING, False), (FORCING, True)]
        }


def test_forced_weights_equal_the_originals_and_shared_ones_are_near(
    through_the_api, reference, work
):
    python = ORIGINAL.with_name("python")
    if not python.exists():
        pytest.skip("the original plugin is not built; run ci/build-env original")
    # Its release can read neither the archives nor the temporary cache of a later one.
    for artifact in reference:
        artifact.export_data(str(work))
    environment = {**os.environ, "TMPDIR": str(work), "PYTHONPATH": ""}
    subprocess.run([python, "-c", ORIGINAL_WEIGHTS, CONTEXT], cwd=work, env=environment, check=True)
    for (engine, normalise), weights in through_the_api.items():
        original = pd.read_csv(
            work / f"original-{normalise}.csv", index_col=0, float_precision="round_trip"
        )
        ours = weights_of(weights)
        assert list(ours.index) == list(original.index)
        if engine == FORCING:
            np.testing.assert_allclose(ours, original.Weight, rtol=1e-9, atol=0)
        else:
            assert (ours - original.Weight).abs().sum() / 2 < 0.1


def test_the_command_and_the_api_give_the_same_bespoke_calls(
    qiime, clawback, work, reference, uniform, through_the_api, habitats, open_page
):
    def run(plugin, action, **values):
        qiime(plugin, action, *options(**values), cwd=work)

    uniform.save(str(work / "uniform.qza"))
    sequences, taxonomy = "reference-sequences.qza", "reference-taxonomy.qza"
    run("clawback", "summarize-Qiita-metadata-category-and-contexts", o_visualization="qiita.qzv")
    run(
        "clawback",
        "assemble-weights-from-Qiita",
        i_classifier="uniform.qza",
        i_reference_taxonomy=taxonomy,
        i_reference_sequences=sequences,
        p_metadata_value="human-gut",
        p_context=CONTEXT,
        o_class_weight="weights.qza",
    )
    run(
        "feature-classifier",
        "fit-classifier-naive-bayes",
        i_reference_reads=sequences,
        i_reference_taxonomy=taxonomy,
        i_class_weight="weights.qza",
        o_classifier="gut.qza",
    )
    mouse = table_path("mouse-gut")
    run("clawback", "sequence-variants-from-samples", i_samples=mouse, o_sequences="reads.qza")
    run(
        "feature-classifier",
        "classify-sklearn",
        i_reads="reads.qza",
        i_classifier="gut.qza",
        o_classification="calls.qza",
    )

    (summary,) = clawback.summarize_Qiita_metadata_category_and_contexts()
    (bespoke,) = STOCK.fit_classifier_naive_bayes(*reference, through_the_api["auto", False])
    (reads,) = clawback.sequence_variants_from_samples(Artifact.load(mouse))
    calls = STOCK.classify_sklearn(reads, bespoke).classification.view(pd.Series)

    pd.testing.assert_series_equal(Artifact.load(work / "calls.qza").view(pd.Series), calls)
    assert calls.str.contains("p__Firmicutes|p__Bacteroidetes").mean() > 0.5
    assert (calls != STOCK.classify_sklearn(reads, uniform).classification.view(pd.Series)).any()
    gut_samples = (habitats.sample_type == "human-gut").sum()
    for page in (summary, Visualization.load(work / "qiita.qzv")):
        assert re.search(rf"human-gut\s+{gut_samples}\b", open_page(page).text())
