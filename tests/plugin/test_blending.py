import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples.greengenes import v4_region
from q2_clawback.classifier.naive_bayes.model import NaiveBayes
from q2_clawback.weights.blend import fit_mixture, split_by_habitat
from tests.support.made_up import counts_of
from tests.support.oracles import (
    case_frame,
    case_reference,
    greengenes_sample,
    pack,
    reference_of,
    stock_pipeline,
    table_artifact,
    weights_artifact,
    weights_of,
)

FRAME = case_frame()
HABITATS = np.array([[0.7, 0.3, 0, 0], [0, 0.2, 0.8, 0], [0, 0, 0, 1]])
LABELS = ["<b>gut</b>", "soil", "sea"]


@pytest.fixture
def blend(clawback):
    def run(strays=0, **parameters):
        reads = pd.Series([*(1000 * np.array([0.75, 0.25, 0]) @ HABITATS), strays])
        table = reads.set_axis([*FRAME.sequence, "AC" * 40]).to_frame("sample")
        weights = [weights_artifact(pd.Series(one, FRAME.taxon)[::-1]) for one in HABITATS]
        return clawback.blend_weights(
            table_artifact(table), weights, **case_reference(), **parameters
        )

    return run


@pytest.mark.parametrize("partitions", [None, 5])
def test_a_known_mixture_is_found_and_every_habitat_keeps_a_share(blend, partitions):
    weights, _ = blend(strays=100, num_partitions=partitions)
    shares = 0.95 * np.array([0.75, 0.25, 0]) + 0.05 / 3
    assert weights_of(weights).to_dict() == pytest.approx(
        dict(zip(FRAME.taxon, shares @ HABITATS)), abs=1e-5
    )


def test_the_page_shows_the_mixture(blend, open_page):
    page = open_page(blend(labels=LABELS).visualization)
    assert "<b>gut</b> has 75.0% and soil 25.0%" in page.text(".answer")
    assert [row["Weights"] for row in page.rows("mixture")] == LABELS


def test_bad_labels_and_foreign_reads_are_refused(blend):
    with pytest.raises(ValueError, match="need 3 different labels"):
        blend(labels=LABELS[:2])
    with pytest.raises(ValueError, match=r"75\.0% of the reads .* unlike anything"):
        blend(strays=3000)


def test_habitat_likelihoods_agree_with_scikit_learn():
    training = v4_region(greengenes_sample()[:400])
    reads = list(v4_region(greengenes_sample()[-50:]).sequence.str[:60])
    reference, pipeline = reference_of(training), stock_pipeline(training)
    weights = np.random.default_rng(0).dirichlet(np.full(len(reference.taxa), 0.3), 3)
    by_class = pd.DataFrame(weights.T, reference.taxa.labels).loc[pipeline.classes_].to_numpy()
    expected = pipeline.predict_proba(reads) @ by_class
    assessed, counts = (
        NaiveBayes.fit(reference).assess(pack(reads)),
        counts_of({"s": [1] * len(reads)}),
    )
    found = split_by_habitat(counts, assessed, weights).matrix.toarray()[:, :-1]
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=1e-5)


@given(st.integers(0, 999), st.integers(1, 20), st.integers(1, 200))
def test_no_habitat_could_raise_the_likelihood(seed, habitats, variants):
    """The Karush-Kuhn-Tucker condition of the maximum."""
    rng = np.random.default_rng(seed)
    likelihoods = rng.dirichlet(np.full(habitats, 0.1), variants)
    abundances = rng.dirichlet(np.ones(variants))
    shares = fit_mixture(likelihoods * abundances[:, None])
    assert ((abundances / (likelihoods @ shares)) @ likelihoods).max() < 1 + 1e-3
