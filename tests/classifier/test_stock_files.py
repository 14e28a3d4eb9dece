"""Every way of storing a classifier opens here, and what we store opens in the stock plugin."""

import gzip
import json
import tarfile

import joblib
import numpy as np
import pytest
import sklearn
from qiime2 import Artifact
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import Pipeline

from examples.greengenes import v4_region
from q2_clawback.classifier.stock.pickles import (
    PICKLE_FILE,
    TAR_FILE,
    VERSION_FILE,
    opened_pipeline,
    save_pipeline,
)
from q2_clawback.classifier.stock.pipelines import reweighted
from q2_clawback.classifier.stock.tables import rows_in_blocks
from q2_clawback.plugin.releases import ClassifierFormat
from tests.support.oracles import greengenes_sample, stock_pipeline


@pytest.fixture(scope="module")
def training():
    return v4_region(greengenes_sample()[:300])


def rising(taxa):
    return np.arange(1, len(taxa) + 1) / sum(range(len(taxa) + 1))


def as_stock(pipeline, folder):
    Artifact.import_data("TaxonomicClassifier", pipeline).export_data(folder)


def as_release_1(pipeline, folder):
    (folder / VERSION_FILE).write_text(json.dumps({"sklearn-version": sklearn.__version__}))
    joblib.dump(pipeline, folder / PICKLE_FILE, compress=("gzip", 1))
    with tarfile.open(folder / TAR_FILE, "w") as tar:
        tar.add(folder / PICKLE_FILE, PICKLE_FILE)


def as_ours(pipeline, folder):
    save_pipeline(reweighted(pipeline, rising), folder)


def reweighted_and_loaded_by_stock(folder):
    result = ClassifierFormat()
    with opened_pipeline(folder) as pipeline:
        save_pipeline(reweighted(pipeline, rising), result.path)
    return Artifact.import_data("TaxonomicClassifier", result).view(Pipeline)


@pytest.mark.parametrize("features", [200, 8192, 70_000])
@pytest.mark.parametrize("store", [as_stock, as_release_1, as_ours])
def test_tables_survive_to_the_last_bit(training, tmp_path, store, features):
    fitted = stock_pipeline(training, feat_ext__n_features=features)
    store(fitted, tmp_path)
    order = np.random.default_rng(0).permutation(len(fitted.classes_))
    with opened_pipeline(tmp_path) as pipeline:
        rows = np.vstack([*rows_in_blocks(pipeline[-1].feature_count_, order)])
    np.testing.assert_array_equal(rows, fitted[-1].feature_count_[order])

    found = reweighted_and_loaded_by_stock(tmp_path)[-1]
    for table in "feature_count_", "feature_log_prob_":
        assert type(getattr(found, table)) is np.ndarray
        np.testing.assert_array_equal(getattr(found, table), getattr(fitted[-1], table))
    assert found.class_prior == tuple(rising(found.classes_))


def test_our_pickle_is_small_and_names_nothing_of_ours(training, tmp_path):
    fitted = stock_pipeline(training)
    as_ours(fitted, tmp_path)
    with tarfile.open(tmp_path / TAR_FILE) as tar:
        pickle = gzip.decompress(tar.extractfile(PICKLE_FILE).read())
    assert len(pickle) < fitted[-1].feature_count_.nbytes / 5
    assert b"clawback" not in pickle


def test_another_kind_of_naive_bayes_keeps_its_own_tables(training, tmp_path):
    fitted = Pipeline([stock_pipeline(training).steps[0], ("classify", BernoulliNB())])
    as_ours(fitted.fit(training.sequence, training.taxon), tmp_path)
    found = reweighted_and_loaded_by_stock(tmp_path)[-1]
    np.testing.assert_array_equal(found.feature_log_prob_, fitted[-1].feature_log_prob_)
