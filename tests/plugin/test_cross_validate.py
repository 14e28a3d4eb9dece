import shutil

import biom
import numpy as np
import pandas as pd
import pytest
import qiime2
from qiime2.plugin import ValidationError

from q2_clawback.evaluation import end_to_end
from q2_clawback.evaluation.scores import COLUMNS, Scores
from q2_clawback.plugin.example_data import sequences_artifact, taxonomy_artifact
from q2_clawback.plugin.steps import Steps
from q2_clawback.plugin.views import biom_file, fasta_of, weights_table
from q2_clawback.sequences.strands import reverse_complemented
from q2_clawback.weights.class_weights import ClassWeights
from tests.support.made_up import cross_validated, random_dna, sequences_of, twin_samples, twins

SAMPLES = [f"1.{number}0" for number in range(10)]
CONTRACT = "habitat weighting fold level error_rate wrong_rate f_measure bray_curtis tar tdr"


def column(values):
    frame = pd.DataFrame({"column": values}, pd.Index(SAMPLES[: len(values)], name="id"))
    return qiime2.Metadata(frame).get_column("column")


@pytest.fixture(scope="module")
def inputs():
    """Every read of the twins is counted as alpha: 90% of five samples, and 20% of five."""
    reference = twins()
    taxonomy = pd.Series(
        np.array(reference.taxa.labels)[reference.taxon_of], reference.sequences.ids
    )
    counts = np.repeat([[900, 200], [100, 800]], 5, axis=1)
    table = biom.Table(counts, [random_dna(1), random_dna(2)], SAMPLES)
    return {
        "samples": qiime2.Artifact.import_data("FeatureTable[Frequency]", table),
        "reference_sequences": qiime2.Artifact.import_data(
            "FeatureData[Sequence]", fasta_of(reference.sequences)
        ),
        "reference_taxonomy": taxonomy_artifact(taxonomy),
    }


def species_errors(scores):
    return scores.query("level == 3").groupby(["habitat", "weighting"])["error_rate"].mean()


def test_the_command_scores_every_weighting_and_draws_the_page(qiime, inputs, tmp_path, open_page):
    for name, artifact in inputs.items():
        artifact.save(str(tmp_path / name))
    rows = [f"{sample}\t{'NA' if n < 5 else '-80'}\t{n % 5}" for n, sample in enumerate(SAMPLES)]
    (tmp_path / "metadata.tsv").write_text("\n".join(["sample-id\tsite\tsubject", *rows]))
    qiime(
        *("clawback", "cross-validate", "--output-dir", "out", "--p-read-length", 100),
        *("--p-protocol", "paper"),
        *(word for name in inputs for word in (f"--i-{name.replace('_', '-')}", f"{name}.qza")),
        *("--m-habitats-file", "metadata.tsv", "--m-habitats-column", "site"),
        *("--m-groups-file", "metadata.tsv", "--m-groups-column", "subject"),
        cwd=tmp_path,
    )
    scores = qiime2.Artifact.load(tmp_path / "out" / "scores.qza").view(pd.DataFrame)
    assert list(scores.columns) == CONTRACT.split()
    assert species_errors(scores).to_dict() == pytest.approx(
        {
            **{("NA", name): 0 for name in ("bespoke", "average", "-80")},
            **{("-80", name): 0 for name in ("bespoke", "average", "NA")},
            ("NA", "uniform"): 0.9,
            ("-80", "uniform"): 0.2,
        }
    )
    page = open_page(qiime2.Visualization.load(tmp_path / "out" / "visualization.qzv"))
    assert "55.0% with uniform weights and 0% with bespoke" in page.text(".answer")
    assert "5 groups" in page.text("#method")


def forced_weights(shotgun=False):
    weights = ClassWeights(twins().taxa, np.array([0.55, 1e-6, 0.45]), shotgun)
    file = biom_file(weights_table(weights))
    return qiime2.Artifact.import_data("FeatureTable[RelativeFrequency]", file)


def test_forced_weights_are_no_gain_by_default(clawback, inputs):
    scores = clawback.cross_validate(**inputs, class_weight=forced_weights(), folds=2).scores
    found = scores.view(Scores)
    assert (found.protocol, found.setting("method")) == ("end-to-end", "neighbors")
    errors = species_errors(found.scores)["all samples"]
    assert errors["given"] == errors["bespoke"] == errors["uniform"] > 0.4
    assert found.scores["wrong_rate"].max() == 0


def test_the_papers_protocol_takes_forced_weights_for_a_gain(clawback, inputs):
    arguments = {"class_weight": forced_weights(), "folds": 2, "protocol": "paper"}
    found = clawback.cross_validate(**inputs, **arguments).scores.view(Scores)
    assert found.setting("method") == "naive-bayes"
    assert species_errors(found.scores)["all samples", "given"] == 0


def test_the_shotgun_mark_reaches_the_folds(clawback, inputs):
    scores = clawback.cross_validate(**inputs, class_weight=forced_weights(True), folds=2).scores
    given = scores.view(pd.DataFrame).query("weighting == 'given'")
    assert given["error_rate"].tolist() == given["wrong_rate"].tolist()


def test_a_habitat_cannot_share_its_name_with_given_weights(clawback, inputs):
    habitats = column(["given"] * 5 + ["gut"] * 5)
    with pytest.raises(ValueError, match="use 'given' to name a weighting"):
        clawback.cross_validate(**inputs, habitats=habitats, class_weight=forced_weights())


def test_hashed_reversed_and_stray_variants(clawback, inputs):
    reads = reverse_complemented(sequences_of([random_dna(seed) for seed in (1, 2, 3)]))
    counts = np.array([[30] * 9 + [0], [70] * 9 + [0], [5] * 10])
    table = biom.Table(counts, ["c", "b", "a"], SAMPLES)
    arguments = {
        **inputs,
        "samples": qiime2.Artifact.import_data("FeatureTable[Frequency]", table),
        "representative_sequences": sequences_artifact(zip("cba", dict(reads.records()).values())),
        "folds": 2,
    }
    found = clawback.cross_validate(**arguments).scores.view(Scores)
    assert species_errors(found.scores).tolist() == pytest.approx([0.3, 0.3])
    assert found.setting("empty_samples") == "1"
    with pytest.raises(ValueError, match="unlike anything in the reference"):
        clawback.cross_validate(**arguments, max_unmatched=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"habitats": column(["gut"] * 9)}, "not in the habitats metadata: '1.90'"),
        ({"groups": column([1, 2] * 5)}, "at least 5 groups"),
        ({"folds": 11}, "at least 11 samples"),
        ({"folds": 6, "protocol": "paper"}, "too small to stratify.*end-to-end"),
    ],
)
def test_bad_input_is_refused_before_any_classifying(
    clawback, inputs, monkeypatch, arguments, message
):
    monkeypatch.delattr(Steps, "each")
    with pytest.raises(ValueError, match=message):
        clawback.cross_validate(**inputs, **arguments)


@pytest.mark.skipif(qiime2.__version__.startswith("2022"), reason="2022.11 cannot resume")
def test_a_failed_run_resumes_at_the_fold_that_failed(clawback, inputs, monkeypatch, tmp_path):
    started, score_fold = [], end_to_end.score_fold

    def fail_once(reference, relatives, design, fold, *rest):
        started.append(fold)
        if started == [1, 2]:
            raise MemoryError
        return score_fold(reference, relatives, design, fold, *rest)

    monkeypatch.setattr(end_to_end, "score_fold", fail_once)
    arguments = {**inputs, "habitats": column([7] * 5 + [8] * 5), "folds": 2}
    cache = qiime2.Cache(tmp_path / "cache")
    with cache.create_pool("pool"):
        with pytest.raises(MemoryError):
            clawback.cross_validate(**arguments)
        scores = clawback.cross_validate(**arguments).scores.view(pd.DataFrame)
    assert started == [1, 2, 2]
    assert set(scores["fold"]) == {1, 2}
    assert set(scores["habitat"]) == {"7", "8"}


@pytest.fixture
def stored(clawback, tmp_path):
    names = ["NA", "007", "=1+1", "'=1+1", 'tab\tand "quote" é']
    samples, habitats = twin_samples(**dict.fromkeys(names, (80, 20, 100)))
    found = cross_validated(twins(), samples, habitats, folds=2)
    artifact = qiime2.Artifact.import_data("ClawbackScores", found)
    artifact.export_data(tmp_path / "export")
    return found, tmp_path / "export"


def test_stored_scores_come_back_exactly_and_hold_no_formula(stored):
    found, folder = stored
    again = qiime2.Artifact.import_data("ClawbackScores", folder).view(Scores)
    for name in COLUMNS:
        pd.testing.assert_frame_equal(getattr(again, name), getattr(found, name), check_exact=True)
    lines = (folder / "scores.tsv").read_text("utf-8").splitlines()
    assert lines[0].split("\t") == CONTRACT.split()
    assert not any(line.startswith("=") for line in lines)


def test_a_table_without_its_columns_is_refused(stored):
    _, folder = stored
    shutil.copy(folder / "taxa.tsv", folder / "scores.tsv")
    with pytest.raises(ValidationError, match="must have the columns habitat, weighting"):
        qiime2.Artifact.import_data("ClawbackScores", folder)


def test_weights_help_a_real_table_by_the_papers_protocol(clawback, data):
    reference = data / "references" / "gg97-v4"
    paths = data / "samples/mouse-gut/table.qza", reference / "seqs.qza", reference / "taxonomy.qza"
    scores, _ = clawback.cross_validate(
        *map(qiime2.Artifact.load, paths), folds=2, read_length=100, protocol="paper"
    )
    species = scores.view(pd.DataFrame).query("level == 7").groupby("weighting")["error_rate"]
    assert 0.03 < species.mean()["bespoke"] < species.mean()["uniform"] < 0.4
