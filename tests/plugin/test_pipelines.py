import inspect
import json
from hashlib import md5

import biom
import numpy as np
import pandas as pd
import pytest
from qiime2 import Artifact
from qiime2.plugins import feature_classifier
from sklearn.pipeline import Pipeline

import q2_clawback
from benchmarks.pooled import load_reference
from examples.greengenes import v4_region
from q2_clawback.plugin.qiita import FETCH_ARGUMENTS
from q2_clawback.weights import assessing
from tests.support.oracles import (
    case_frame,
    frame_of,
    greengenes_sample,
    read_case,
    reference_artifacts,
    reverse_complement,
    sequences_artifact,
    stock_calls,
    stock_pipeline,
    table_artifact,
    weights_of,
)
from tests.support.redbiom_server import RedbiomServer

CONTEXT = "Deblur-16S-V4-150nt"
STOCK = feature_classifier.actions


@pytest.fixture(scope="module")
def training():
    return v4_region(greengenes_sample()[:400])


@pytest.fixture(scope="module")
def reference(training):
    return reference_artifacts(training)


@pytest.fixture(scope="module")
def classifier(reference):
    return STOCK.fit_classifier_naive_bayes(*reference.values()).classifier


def table_of(reads):
    reads = sorted({read for read in reads if set(read) <= set("ACGT")})
    counts = np.random.default_rng(0).poisson([1, 5, 20], (len(reads), 3)) + 1
    return pd.DataFrame(counts, reads, ["1.a", "1.b", "2.c"])


@pytest.fixture(scope="module")
def table():
    bacteria = greengenes_sample().query("taxon.str.startswith('k__Bacteria')", engine="python")
    return table_of(v4_region(bacteria[-120:]).sequence.str[:150])


@pytest.fixture(scope="module")
def other_region():
    return table_of(greengenes_sample()[-120:].sequence.str[900:1050])


@pytest.fixture(scope="module")
def expected(training):
    """Weights by scikit-learn. A read goes to its best taxon or, if `shared`, evenly to those
    within a tenth of it."""
    uniform = stock_pipeline(training)

    def weights(table, normalise=False, pipeline=uniform, shared=False):
        reads = [read.encode() for read in table.index]
        if shared:
            chances = pipeline.predict_proba(reads)
            marks = chances >= 0.9 * chances.max(axis=1, keepdims=True)
        else:
            marks = pipeline.predict(reads)[:, None] == pipeline.classes_
        amounts = (table / table.sum() if normalise else table).sum(axis=1).to_numpy()
        totals = pd.Series(amounts / marks.sum(axis=1) @ marks, pipeline.classes_)
        shares = totals / totals.sum()
        return pytest.approx(((1 - 1e-6) * shares + 1e-6 / len(shares)).to_dict(), rel=1e-8)

    return weights


def hashed(table):
    ids = [md5(read.encode()).hexdigest() for read in table.index]
    return table.set_axis(ids), sequences_artifact(zip(ids, table.index))


@pytest.fixture(scope="module")
def server(table):
    def load(context, frame, tag, metadata=None):
        server.load(
            context, biom.Table(frame.to_numpy(), frame.index, frame.columns), metadata, tag
        )

    with RedbiomServer() as server:
        load(CONTEXT, table, "1", pd.DataFrame({"sample_type": "gut"}, table.columns))
        load("OTUs", hashed(table)[0], "1")
        load("Repeated", table, "1")
        for tag in "23":
            load("Repeated", table[["1.a"]], tag)
        yield server


@pytest.fixture
def from_qiita(clawback, classifier, reference, server):
    def run(context=CONTEXT, classifier=classifier, **parameters):
        return clawback.assemble_weights_from_Qiita(
            classifier, **reference, metadata_value=["gut"], context=context, **parameters
        ).class_weight

    with server.as_host():
        yield run


@pytest.fixture
def from_samples(clawback, reference):
    def run(table, **parameters):
        samples = table_artifact(table)
        (weights,) = clawback.assemble_weights_from_samples(samples, **reference, **parameters)
        return weights_of(weights).to_dict()

    return run


def steps_of(artifact):
    files = artifact._archiver.provenance_dir.glob("**/action.yaml")
    return "".join(file.read_text() for file in files)


@pytest.fixture(scope="module")
def plain(clawback, reference, table):
    (weights,) = clawback.assemble_weights_from_samples(table_artifact(table), **reference)
    return weights_of(weights).to_dict()


@pytest.mark.parametrize("normalise", [False, True])
def test_results_do_not_depend_on_partitions_or_runs(from_samples, table, normalise, monkeypatch):
    whole = from_samples(table, normalise=normalise)
    monkeypatch.setattr(assessing, "VARIANTS_AT_ONCE", 7)
    assert from_samples(table, normalise=normalise, num_partitions=3) == whole


@pytest.mark.parametrize("with_classifier", [False, True])
def test_forced_counts_are_the_papers(
    clawback, reference, classifier, table, training, with_classifier
):
    given = {"classifier": classifier} if with_classifier else {}
    (counts,) = clawback.count_taxa(
        table_artifact(table), **reference, **given, assignment="forced"
    )
    labels = stock_pipeline(training).predict([read.encode() for read in table.index])
    found = counts.view(pd.DataFrame).T
    assert not found.loc["Unmatched reads"].any()
    assert found.drop("Unmatched reads").to_dict() == table.groupby(labels).sum().to_dict()


def test_our_weights_train_the_stock_fitter(clawback, reference, training, table):
    (weights,) = clawback.assemble_weights_from_samples(table_artifact(table), **reference)
    fitted = STOCK.fit_classifier_naive_bayes(*reference.values(), weights)[0].view(Pipeline)[-1]
    priors = dict(zip(fitted.classes_, np.exp(fitted.class_log_prior_)))
    assert priors == pytest.approx(weights_of(weights).to_dict(), rel=1e-12)


def test_reversed_and_lower_case_reads_give_the_same_weights(from_samples, table, plain):
    ids = [
        reverse_complement(read) if n % 2 else read.lower() for n, read in enumerate(table.index)
    ]
    assert from_samples(table.set_axis(ids)) == plain


@pytest.mark.parametrize(("before", "after"), [(170, 0), (0, 120)], ids=["V3-V4", "V4-V5"])
def test_longer_reads_give_the_weights_of_their_v4_part(
    clawback, from_samples, training, reference, classifier, before, after
):
    genes, longer = greengenes_sample().sequence, {}
    for name, v4 in training.sequence[:60].items():
        start = genes[name].find(v4)
        longer[v4] = genes[name][start - before : start + len(v4) + after]
    table = table_of(v4 for v4, read in longer.items() if set(read) <= set("ACGT"))
    tables = table, table.rename(longer)
    v4, long = (pd.Series(from_samples(one)) for one in tables)
    assert (long - v4).abs().sum() / 2 < 0.01
    counts = [
        clawback.count_taxa(table_artifact(one), **reference, classifier=classifier)[0]
        for one in tables
    ]
    v4, long = (one.view(pd.DataFrame).sum() for one in counts)
    assert long.sub(v4, fill_value=0).abs().sum() / 2 < 0.02 * v4.sum()


def test_a_reference_taxon_called_unassigned_gets_its_weight(clawback):
    frame = case_frame().assign(taxon=["Unassigned", "k__A", "k__B", "k__C"])
    samples = table_artifact(read_case("samples.tsv"))
    (weights,) = clawback.assemble_weights_from_samples(samples, **reference_artifacts(frame))
    assert weights_of(weights).to_numpy() == pytest.approx([0.6, 0.3, 0.1, 0], abs=1e-6)


def test_real_its_reads_pass_the_screen_and_weigh_as_the_separate_steps_do(clawback, data):
    reference = reference_artifacts(frame_of(load_reference("unite-its")).rename(str))
    samples = Artifact.import_data("FeatureTable[Frequency]", str(data / "mocks/mock-9/table.biom"))
    reads = Artifact.import_data("FeatureData[Sequence]", str(data / "mocks/mock-9/seqs.fasta"))
    (counts,) = clawback.count_taxa(
        samples, **reference, representative_sequences=reads, assignment="forced"
    )
    (weights,) = clawback._weigh_taxa([counts], **reference, max_unmatched=0.002)
    (names,) = clawback.classify(reads, **reference, confidence="disable", method="naive-bayes")
    (stepwise,) = clawback.generate_class_weights(
        **reference, samples=samples, taxonomy_classification=names
    )
    np.testing.assert_allclose(weights_of(weights), weights_of(stepwise), atol=0.002)


def test_hashed_ids_are_read_through_their_representatives(from_samples, table, plain):
    samples, sequences = hashed(table)
    assert from_samples(samples, representative_sequences=sequences) == plain
    with pytest.raises(ValueError, match="--i-representative-sequences"):
        from_samples(samples)


def test_stray_reads_are_left_out_and_too_many_refused(from_samples, table, other_region, plain):
    mixed = pd.concat([table, other_region[:20], table_of(["G" * 150, "AG" * 75])])
    assert (pd.Series(from_samples(mixed)) - pd.Series(plain)).abs().sum() / 2 < 0.02
    with pytest.raises(ValueError, match=r"unlike anything in the reference.*another region"):
        from_samples(mixed, max_unmatched=0.05)
    with pytest.raises(ValueError, match=r"(99|100)\.\d% of the reads"):
        from_samples(other_region)
    with pytest.raises(ValueError, match=r"100\.0% of the reads"):
        from_samples(table_of(["G" * 150]), max_unmatched=1)


@pytest.mark.parametrize("engine", ["auto", "classify-sklearn"])
def test_our_engine_shares_ties_and_classify_sklearn_forces(from_qiita, table, expected, engine):
    weights = from_qiita(engine=engine, n_jobs=-1 if engine == "auto" else 1)
    assert weights_of(weights).to_dict() == expected(table, shared=engine == "auto")
    assert ("action: classify_sklearn" in steps_of(weights)) == (engine == "classify-sklearn")


@pytest.mark.parametrize(
    ("kind", "through_sklearn"),
    [("neighbors.KNeighborsClassifier", True), ("linear_model.RidgeClassifier", False)],
)
def test_other_kinds_of_classifier(from_qiita, reference, table, expected, kind, through_sklearn):
    kmers = {"analyzer": "char", "ngram_range": [5, 5], "n_features": 512}
    steps = [
        ["kmers", {"__type__": "feature_extraction.text.HashingVectorizer", **kmers}],
        ["classify", {"__type__": kind}],
    ]
    (classifier,) = STOCK.fit_classifier_sklearn(*reference.values(), json.dumps(steps))
    weights = from_qiita(classifier=classifier)
    assert weights_of(weights).to_dict() == expected(table, pipeline=classifier.view(Pipeline))
    assert ("action: classify_sklearn" in steps_of(weights)) == through_sklearn


def test_a_sample_prepared_three_times_counts_once(from_qiita, table, expected):
    weights = from_qiita("Repeated", normalise=True)
    assert weights_of(weights).to_dict() == expected(table, normalise=True, shared=True)


def test_an_otu_context_needs_sequences(from_qiita, table, expected, tmp_path):
    with pytest.raises(ValueError, match="--i-representative-sequences"):
        from_qiita("OTUs")
    assert not list(tmp_path.glob("clawback-cache/**/*.*"))
    weights = from_qiita("OTUs", representative_sequences=hashed(table)[1])
    assert weights_of(weights).to_dict() == expected(table, shared=True)


def test_bad_input_is_refused_before_the_server_is_asked(
    clawback, classifier, reference, outdated_classifier, training
):
    """No server is running here, so a request would end in another error."""
    renamed = reference_artifacts(training.assign(taxon="x" + training.taxon))
    for inputs, parameters, message in [
        ((outdated_classifier, reference), {}, r"scikit-learn 0\.21\.2"),
        ((classifier, renamed), {}, "None of the classifier's"),
        ((classifier, reference), {"unobserved_weight": 2}, "from 0 to 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            clawback.assemble_weights_from_Qiita(
                inputs[0], **inputs[1], metadata_value=["gut"], context=CONTEXT, **parameters
            )


def test_one_command_from_a_habitat_to_a_classifier(
    clawback, reference, training, server, table, from_samples, capsys
):
    with server.as_host():
        classifier, weights, samples = clawback.fit_classifier_from_Qiita(
            **reference, metadata_value=["gut"], context="V4", exclude_studies=[2]
        )
    assert capsys.readouterr().err.count(" kept, ") == 1
    assert list(samples.view(biom.Table).ids()) == ["1.a.1", "1.b.1"]
    assert weights_of(weights).to_dict() == pytest.approx(from_samples(table[["1.a", "1.b"]]))
    found = stock_calls(classifier.view(Pipeline), table.index, 0.7)
    wanted = stock_calls(stock_pipeline(training, weights_of(weights)), table.index, 0.7)
    np.testing.assert_array_equal(found, wanted)


def defaults_of(action):
    parameters = inspect.signature(getattr(q2_clawback, action)).parameters.values()
    return {one.name: one.default for one in parameters if one.name not in ("ctx", "output_dir")}


@pytest.mark.parametrize("action", ["assemble_weights_from_Qiita", "fit_classifier_from_Qiita"])
def test_pipelines_take_every_option_of_the_fetch(action):
    own = defaults_of(action)
    assert {name: own[name] for name in FETCH_ARGUMENTS} == defaults_of("fetch_Qiita_samples")


@pytest.mark.parametrize(
    ("action", "required", "optional"),
    [
        ("summarize_Qiita_metadata_category_and_contexts", "", {"category": "sample_type"}),
        ("fetch_Qiita_samples", "metadata_value context", {"metadata_key": "sample_type"}),
        ("sequence_variants_from_samples", "samples", {}),
        (
            "generate_class_weights",
            "reference_taxonomy reference_sequences samples taxonomy_classification",
            {
                "unobserved_weight": 1e-6,
                "normalise": False,
                "allow_weight_outside_reference": False,
            },
        ),
        (
            "assemble_weights_from_Qiita",
            "classifier reference_taxonomy reference_sequences metadata_value context",
            {
                "unobserved_weight": 1e-6,
                "normalise": False,
                "metadata_key": "sample_type",
                "n_jobs": 1,
                "reads_per_batch": "auto",
                "allow_weight_outside_reference": False,
            },
        ),
    ],
)
def test_the_original_arguments_come_first_and_new_ones_are_optional(action, required, optional):
    original = [*((name, inspect.Parameter.empty) for name in required.split()), *optional.items()]
    arguments = list(defaults_of(action).items())
    assert arguments[: len(original)] == original
    assert all(default is not inspect.Parameter.empty for _, default in arguments[len(original) :])
