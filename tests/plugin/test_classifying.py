import json
import pickle
import resource

import numpy as np
import pandas as pd
import psutil
import pytest
from qiime2 import Artifact
from qiime2.plugins import feature_classifier
from sklearn.pipeline import Pipeline

import q2_clawback
from examples.greengenes import v4_region
from q2_clawback import machine
from q2_clawback.classifier.stock import pipelines as stock
from tests.support.oracles import (
    case_reference,
    greengenes_sample,
    read_case,
    reference_artifacts,
    sequences_artifact,
    weights_artifact,
)

STOCK = feature_classifier.actions
AS_STOCK = {"method": "naive-bayes"}


@pytest.fixture(scope="module")
def training():
    return v4_region(greengenes_sample()[:300])


@pytest.fixture(scope="module")
def reference(training):
    return reference_artifacts(training)


@pytest.fixture(scope="module")
def reads():
    return sequences_artifact(v4_region(greengenes_sample()[-100:]).sequence.str[:120].items())


@pytest.fixture(scope="module")
def weights(training):
    taxa = training.taxon.unique()
    return pd.Series(np.random.default_rng(0).dirichlet(np.ones(len(taxa))), taxa)


@pytest.fixture(scope="module")
def bespoke(reference, weights):
    return STOCK.fit_classifier_naive_bayes(*reference.values(), weights_artifact(weights))[0]


@pytest.fixture(scope="module")
def expected(reads, bespoke):
    return STOCK.classify_sklearn(reads, bespoke, read_orientation="same")


def assert_same_calls(results, expected):
    found, wanted = (
        calls.view(pd.DataFrame).astype({"Confidence": float}) for (calls,) in (results, expected)
    )
    pd.testing.assert_frame_equal(found, wanted, rtol=0, atol=2e-5)


@pytest.mark.parametrize("n_jobs", [1, 2, 0, -1, "auto"])
def test_classify_from_a_reference(clawback, reads, reference, weights, expected, n_jobs):
    shuffled = weights_artifact(weights.sample(frac=1, random_state=0))
    found = clawback.classify(reads, **reference, class_weight=shuffled, n_jobs=n_jobs, **AS_STOCK)
    assert_same_calls(found, expected)


def test_a_classifier_brings_its_weights_unless_others_replace_them(
    clawback, reads, reference, weights, bespoke, expected
):
    assert_same_calls(clawback.classify(reads, classifier=bespoke, **AS_STOCK), expected)
    flat = weights_artifact(weights * 0 + 1 / len(weights))
    replaced = clawback.classify(
        reads, classifier=bespoke, class_weight=flat, confidence="disable", **AS_STOCK
    )
    assert_same_calls(
        replaced, clawback.classify(reads, **reference, confidence="disable", **AS_STOCK)
    )


def test_plain_python_calls_take_the_usual_views(reads, bespoke, expected):
    calls = q2_clawback.classify(
        reads.view(pd.Series), classifier=bespoke.view(Pipeline), **AS_STOCK
    )
    assert calls.Taxon.to_dict() == expected.classification.view(pd.Series).to_dict()


def test_fitted_and_reweighted_classifiers_are_the_stock_one(
    clawback, reads, reference, weights, bespoke, expected
):
    class_weight = weights_artifact(weights)
    (uniform,) = clawback.fit_classifier(**reference)
    wanted = bespoke.view(Pipeline)
    for (classifier,) in (
        clawback.fit_classifier(**reference, class_weight=class_weight),
        clawback.reweight_classifier(uniform, class_weight),
    ):
        classifier.validate()
        pipeline = classifier.view(Pipeline)
        assert pipeline[0].get_params() == wanted[0].get_params()
        assert pipeline[1].get_params() == wanted[1].get_params()
        for name, value in vars(wanted[1]).items():
            np.testing.assert_array_equal(getattr(pipeline[1], name), value, name)
        assert b"clawback" not in pickle.dumps(pipeline)
        assert_same_calls(
            STOCK.classify_sklearn(reads, classifier, read_orientation="same"), expected
        )
        assert_same_calls(clawback.classify(reads, classifier=classifier, **AS_STOCK), expected)


def test_a_renamed_taxon_is_refused(clawback, reads):
    renamed = weights_artifact(read_case("weights-renamed.tsv").Weight)
    (classifier,) = clawback.fit_classifier(**case_reference())
    for attempt in (
        lambda: clawback.classify(reads, **case_reference(), class_weight=renamed),
        lambda: clawback.fit_classifier(**case_reference(), class_weight=renamed),
        lambda: clawback.reweight_classifier(classifier, renamed),
    ):
        with pytest.raises(ValueError, match=r"1 of the 4 .*s__alpha.*transfer-weights"):
            attempt()


def test_weights_of_extra_taxa_are_dropped(clawback, reads, reference, weights, expected):
    superset = pd.concat([pd.Series({"k__Other": 0.5}), weights / 2])
    tight = weights_artifact(superset.rename(lambda label: label.replace("; ", ";")))
    assert_same_calls(
        clawback.classify(reads, **reference, class_weight=tight, **AS_STOCK), expected
    )


def test_several_columns_of_weights_are_refused(clawback, reads, reference, weights):
    two = pd.DataFrame([weights, weights], ["gut", "soil"])
    table = Artifact.import_data("FeatureTable[RelativeFrequency]", two)
    with pytest.raises(ValueError, match=r"has 2\. .*average-weights"):
        clawback.classify(reads, **reference, class_weight=table)


def test_a_classifier_of_another_version_is_refused_unread(clawback, reads, outdated_classifier):
    with pytest.raises(ValueError, match=r"scikit-learn 0\.21\.2.*the reference sequences"):
        clawback.classify(reads, classifier=outdated_classifier)


def test_a_real_outdated_classifier(clawback, reads, data):
    classifier = Artifact.load(data / "classifiers" / "sklearn-0.21.2.qza")
    with pytest.raises(ValueError, match=r"scikit-learn 0\.21\.2"):
        clawback.classify(reads, classifier=classifier)


def test_other_kinds_of_classifier_are_sent_to_classify_sklearn(
    clawback, reads, reference, weights
):
    steps = [
        ["kmers", {"__type__": "feature_extraction.text.HashingVectorizer", "n_features": 8}],
        ["classify", {"__type__": "neighbors.KNeighborsClassifier"}],
    ]
    (classifier,) = STOCK.fit_classifier_sklearn(*reference.values(), json.dumps(steps))
    with pytest.raises(ValueError, match=r"KNeighborsClassifier.*classify-sklearn"):
        clawback.classify(reads, classifier=classifier)
    with pytest.raises(ValueError, match="Only a naive Bayes classifier can be reweighted"):
        clawback.reweight_classifier(classifier, weights_artifact(weights))


def test_the_source_of_names_must_be_unambiguous(clawback, reads, reference, bespoke):
    half = {"reference_taxonomy": reference["reference_taxonomy"]}
    for inputs in ({}, half, {**reference, "classifier": bespoke}):
        with pytest.raises(ValueError, match="Give either both"):
            clawback.classify(reads, **inputs)
    with pytest.raises(ValueError, match="which a classifier does not keep"):
        clawback.classify(reads, classifier=bespoke, method="neighbors")


def test_a_classifier_too_large_for_the_machine_is_refused(clawback, reference, monkeypatch):
    monkeypatch.setattr(stock, "usable_memory", lambda: 10**6)
    with pytest.raises(ValueError, match=r"GB of memory.*qiime clawback classify"):
        clawback.fit_classifier(**reference)


def test_usable_memory_heeds_ulimit(monkeypatch):
    cap = psutil.Process().memory_info().vms + 10**8
    monkeypatch.setattr(resource, "getrlimit", lambda _: (cap, cap))
    assert machine.usable_memory() == pytest.approx(10**8, rel=0.2)
