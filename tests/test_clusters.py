"""Pipelines on Parsl's HighThroughputExecutor, with two workers on loopback."""

from pathlib import Path

import pandas as pd
import pytest
import qiime2
from qiime2 import Artifact

from benchmarks.processes import options
from q2_clawback.plugin import example_data
from tests.support.oracles import reference_artifacts, table_artifact, weights_artifact, weights_of

EXAMPLES = Path(__file__).parents[1] / "examples"

pytestmark = pytest.mark.skipif(
    not qiime2.__version__.startswith(("2024", "2025")),
    reason="2022.11 has no Parsl, and the test environment's q2cli cannot start it under rachis",
)


@pytest.fixture(scope="module")
def inputs():
    """One read in ten is a stray, so a low max_unmatched fails after the slow steps."""
    records = pd.DataFrame(example_data.reference_records(), columns=["id", "sequence", "taxon"])
    table = example_data.sample_table().to_dataframe(dense=True)
    table.loc["G" * 100] = table.sum() // 9
    return {"samples": table_artifact(table), **reference_artifacts(records.set_index("id"))}


@pytest.fixture
def in_parallel(qiime, inputs, tmp_path):
    saved = {f"i_{name}": one.save(str(tmp_path / name)) for name, one in inputs.items()}
    qiime2.Cache(tmp_path / "cache")

    def run(action, *flags, check=True, **values):
        given = options(**saved, **values, parallel_config=EXAMPLES / "two-workers.toml")
        return qiime(
            "clawback", action, *given, *flags, "--use-cache", "cache", cwd=tmp_path, check=check
        )

    return run


def steps_in(folder, action):
    """The record of each run of a step that is kept under the folder, by its artifact's UUID."""
    records = folder.glob("**/action/action.yaml")
    texts = {(path.parents[1] / "metadata.yaml").read_text(): path.read_text() for path in records}
    return {uuid: text for uuid, text in texts.items() if f"action: {action}\n" in text}


def test_partitions_run_on_workers_and_resume_after_a_failure(
    clawback, inputs, in_parallel, tmp_path
):
    action = "assemble-weights-from-samples"
    failed = in_parallel(action, check=False, p_max_unmatched=0.01, o_class_weight="weights.qza")
    assert "unlike anything in the reference" in failed.stderr
    kept = steps_in(tmp_path / "cache" / "data", "_count_taxa")
    assert len(kept) == 4
    assert all("HighThroughputExecutor" in record for record in kept.values())

    done = in_parallel(action, "--verbose", o_class_weight="weights.qza")
    assert done.stderr.count(" kept, ") == 1
    weights = Artifact.load(tmp_path / "weights.qza")
    assert steps_in(weights._archiver.provenance_dir, "_count_taxa") == kept
    (serial,) = clawback.assemble_weights_from_samples(**inputs)
    pd.testing.assert_series_equal(weights_of(weights), weights_of(serial), check_exact=True)


def test_folds_run_on_workers_and_give_the_serial_scores(clawback, inputs, in_parallel, tmp_path):
    habitats = qiime2.CategoricalMetadataColumn(example_data.sample_habitats())
    habitats.save(str(tmp_path / "habitats.tsv"))
    column = {"m_habitats_file": "habitats.tsv", "m_habitats_column": "habitat"}
    in_parallel("cross-validate", **column, p_folds=3, output_dir="folds")
    scores = Artifact.load(tmp_path / "folds" / "scores.qza")
    folds = steps_in(scores._archiver.provenance_dir, "_score_fold").values()
    assert ["HighThroughputExecutor" in record for record in folds] == [True] * 3
    serial = clawback.cross_validate(**inputs, habitats=habitats, folds=3).scores
    pd.testing.assert_frame_equal(
        scores.view(pd.DataFrame), serial.view(pd.DataFrame), check_exact=True
    )


def test_a_parallel_blend_is_the_serial_one(clawback, inputs, in_parallel, tmp_path):
    sets = {name: pd.Series(one, example_data.TAXA) for name, one in example_data.SHARES.items()}
    paths = [weights_artifact(one).save(str(tmp_path / name)) for name, one in sets.items()]
    in_parallel("blend-weights", i_class_weights=paths, output_dir="blend")
    serial = clawback.blend_weights(class_weights=[Artifact.load(p) for p in paths], **inputs)
    found = weights_of(Artifact.load(tmp_path / "blend" / "class_weight.qza"))
    pd.testing.assert_series_equal(found, weights_of(serial.class_weight), rtol=1e-9)


def test_names_assigned_in_parallel_are_the_serial_ones(clawback, inputs, in_parallel, tmp_path):
    in_parallel("assign-taxonomy", p_num_partitions=2, output_dir="names")
    calls, weights = (
        Artifact.load(tmp_path / "names" / f"{name}.qza")
        for name in ("classification", "class_weight")
    )
    parts = steps_in(calls._archiver.provenance_dir, "_name_variants").values()
    assert ["HighThroughputExecutor" in record for record in parts] == [True] * 2
    serial = clawback.assign_taxonomy(**inputs)
    found, expected = (
        one.view(pd.DataFrame).astype({"Confidence": float})
        for one in (calls, serial.classification)
    )
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9)
    pd.testing.assert_series_equal(weights_of(weights), weights_of(serial.class_weight), rtol=1e-9)


def test_a_parallel_fit_from_qiita_gives_the_serial_weights(
    qiime, clawback, inputs, example_host, tmp_path
):
    reference = {name: one for name, one in inputs.items() if name != "samples"}
    saved = {f"i_{name}": one.save(str(tmp_path / name)) for name, one in reference.items()}
    given = options(**saved, p_metadata_value="gut", p_context="V4", output_dir="gut")
    config = "--parallel-config", EXAMPLES / "two-workers.toml"
    qiime("clawback", "fit-classifier-from-Qiita", *given, *config, cwd=tmp_path)
    serial = clawback.fit_classifier_from_Qiita(**reference, metadata_value=["gut"], context="V4")
    found = weights_of(Artifact.load(tmp_path / "gut" / "class_weight.qza"))
    pd.testing.assert_series_equal(found, weights_of(serial.class_weight), check_exact=True)


def test_the_slurm_example_is_a_valid_configuration():
    from qiime2.sdk import parallel_config

    renamed = hasattr(parallel_config, "load_config_from_file")  # Since 2024.10.
    load = (
        parallel_config.load_config_from_file if renamed else parallel_config.get_config_from_file
    )
    config, _ = load(EXAMPLES / "slurm.toml")
    assert type(config.executors[0].provider).__name__ == "SlurmProvider"
