"""Naive Bayes against q2-feature-classifier, on real sequences."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import TypingError, njit

from examples.greengenes import v4_region
from q2_clawback.classifier import methods
from q2_clawback.classifier.assessment import UNIFORM
from q2_clawback.classifier.naive_bayes.assessment import NaiveBayesClassifier
from q2_clawback.classifier.naive_bayes.lanes import LANES, largest_sum
from q2_clawback.classifier.stock.pipelines import import_pipeline
from q2_clawback.machine import thread_count
from tests.support.oracles import (
    case_frame,
    class_weights,
    classify,
    greengenes_sample,
    pack,
    reference_of,
    reverse_complement,
    stock_calls,
    stock_pipeline,
)


def fit(reference):
    return methods.fit(reference, "naive-bayes")


@pytest.fixture(scope="module")
def training():
    return v4_region(greengenes_sample()[:1000])


@pytest.fixture(scope="module")
def model(training):
    return fit(reference_of(training))


@pytest.fixture(scope="module")
def reads():
    """Amplicons, short and degenerate reads, whole genes and random sequence."""
    unseen = greengenes_sample()[1000:]
    v4 = v4_region(unseen).sequence
    rng = np.random.default_rng(0)
    return [
        *v4[:100],
        *v4.str[:150],
        *v4[:50].str[:20],
        *(read[:40] + "NRY" + read[43:100] for read in v4[:50]),
        *unseen.sequence[:20],
        *("".join(rng.choice(list("ACGT"), 100)) for _ in range(20)),
    ]


@pytest.fixture(scope="module")
def weights(training):
    taxa = training.taxon.unique()
    shares = np.random.default_rng(0).dirichlet(np.full(len(taxa), 0.2))
    shares[:5] = 0
    return pd.Series(shares / shares.sum(), taxa)


def assert_stock_calls(calls, pipeline, reads, confidence):
    labels, confidences = stock_calls(pipeline, reads, confidence)
    assert calls.labels().tolist() == labels.tolist()
    np.testing.assert_allclose(calls.confidence, confidences, rtol=0, atol=2e-5)


@pytest.mark.parametrize("confidence", [0.7, 0.0, 0.99, "disable"])
@pytest.mark.parametrize("weighted", [False, True])
def test_calls_are_the_stock_classifiers(model, training, reads, weights, confidence, weighted):
    weights = weights if weighted else None
    threshold = None if confidence == "disable" else confidence
    calls = classify(model, pack(reads), weights, threshold, "same")
    assert_stock_calls(calls, stock_pipeline(training, weights), reads, confidence)


@pytest.mark.parametrize(
    "options",
    [
        {"feat_ext__ngram_range": (6, 8), "feat_ext__n_features": 5000, "classify__alpha": 0.1},
        {"feat_ext__ngram_range": (12, 12), "feat_ext__n_features": 70_000},
        {"feat_ext__analyzer": "char", "feat_ext__lowercase": False, "classify__fit_prior": True},
        {"feat_ext__binary": True, "feat_ext__norm": None},
        {"feat_ext__norm": "l1"},
    ],
    ids=str,
)
def test_a_classifier_keeps_its_own_settings(training, reads, options):
    pipeline = stock_pipeline(training[:200], **options)
    calls = classify(
        NaiveBayesClassifier(import_pipeline(pipeline), False), pack(reads), orientation="same"
    )
    assert_stock_calls(calls, pipeline, reads, 0.7)


def test_ties_go_the_way_of_the_stock_classifier(training):
    """Species that share a sequence, or differ only past the end of the read."""
    rows = [
        (f"k__K; g__G{genus}; s__{species}", sequence[:200] + ending + sequence[201:])
        for genus, sequence in enumerate(training.sequence[:60])
        for species, ending in zip("edcba", "ACGTA")
    ]
    frame = pd.DataFrame(rows, columns=["taxon", "sequence"]).rename(index=str)
    reads = list(training.sequence[:60].str[:150])
    calls = classify(fit(reference_of(frame)), pack(reads), None, None, "same")
    assert_stock_calls(calls, stock_pipeline(frame), reads, "disable")


@settings(max_examples=15)
@given(seed=st.integers(0, 999), threads=st.integers(1, 3), batch_size=st.integers(20, 500))
def test_a_call_depends_on_its_read_alone(model, reads, seed, threads, batch_size):
    expected = classify(model, pack(reads))
    chosen = np.random.default_rng(seed).choice(len(reads), 300)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model.model, "batch_size", batch_size)
        calls = classify(model, pack(reads).take(chosen), threads=threads)
    assert calls.labels().tolist() == expected.labels()[chosen].tolist()
    assert calls.confidence.tolist() == expected.confidence[chosen].tolist()


def test_many_priors_give_what_each_gives_alone(model, reads, weights):
    together = model.assess(pack(reads), "same").calls(
        [UNIFORM, class_weights(weights).fitted_to(model.taxa).prior("weights")], 0.7
    )
    for calls, own in zip(together, [None, weights]):
        alone = classify(model, pack(reads), own, orientation="same")
        assert calls.labels().tolist() == alone.labels().tolist()
        assert calls.confidence.tolist() == alone.confidence.tolist()


def test_each_read_gets_its_own_orientation(model, reads):
    forward = reads[:500]
    expected = classify(model, pack(forward), orientation="same")
    mixed = [reverse_complement(read) if n % 3 else read for n, read in enumerate(forward)]
    backward = pack(map(reverse_complement, forward))
    for calls in (
        classify(model, pack(mixed)),
        classify(model, backward, orientation="reverse-complement"),
    ):
        assert calls.labels().tolist() == expected.labels().tolist()
        assert calls.confidence.tolist() == expected.confidence.tolist()


@pytest.mark.parametrize(("threshold", "reported"), [(None, -1), (0.0, 1), (0.7, 1)])
def test_reads_without_a_kmer_are_unassigned(model, reads, threshold, reported):
    unreadable = ["", "ACGTAC", "N" * 150, "NNNNANNNNRYNN"]
    calls = classify(model, pack([*unreadable, reads[0]]), confidence=threshold)
    assert calls.labels()[:4].tolist() == ["Unassigned"] * 4
    assert calls.confidence[:4].tolist() == [reported] * 4
    assert calls.labels()[4].startswith("k__")


def test_confidence_is_summed_by_lineage_when_a_label_is_a_prefix():
    frame = case_frame("taxonomy-uneven.tsv")
    sequences = list(frame.sequence)
    chimera = sequences[0][:25] + sequences[1][25:50] + sequences[2][50:75]
    pipeline = stock_pipeline(frame)
    posterior = pd.Series(pipeline.predict_proba([chimera])[0], pipeline.classes_)
    assert posterior.filter(like="s__").max() < 0.7
    calls = classify(fit(reference_of(frame)), pack([chimera]))
    assert calls.labels().tolist() == ["k__Bacteria; p__Firmicutes; g__Primus"]
    assert calls.confidence[0] == pytest.approx(posterior.filter(like="Primus").sum(), abs=1e-5)


def test_shared_ties_are_what_pooling_the_weights_gives_in_scikit_learn(training):
    rows = [(f"k;g{n // 3};s{n}", training.sequence.iloc[n // 4]) for n in range(24)]
    frame = pd.DataFrame(rows, columns=["taxon", "sequence"]).rename(index=str)
    weights = pd.Series(np.random.default_rng(0).dirichlet(np.ones(24)), frame.taxon)
    read = frame.sequence.iloc[0]
    pooled = weights.mask((frame.sequence == read).to_numpy(), weights[:4].mean())
    calls = classify(fit(reference_of(frame)), pack([read]), weights, ties="share")
    assert calls.labels()[0] == "k;g0"
    assert_stock_calls(calls, stock_pipeline(frame, pooled), [read], 0.7)


def test_progress_reaches_its_total(model, reads):
    reports = []
    classify(model, pack(reads), progress=lambda *report: reports.append(report))
    assert reports[-1] == ("Classifying reads", len(reads), len(reads))


def test_all_cores_has_three_spellings():
    assert thread_count(0) == thread_count(-1) == thread_count("auto") == thread_count(10**6)
    assert thread_count(1) == thread_count(-(10**6)) == 1


@pytest.mark.parametrize("log_prior", [np.nan, -np.inf])
def test_a_classifier_without_a_usable_prior_is_refused(training, log_prior):
    pipeline = stock_pipeline(training[:20])
    pipeline[1].class_log_prior_[:] = log_prior
    with pytest.raises(ValueError, match=r"not numbers.*reweight-classifier"):
        import_pipeline(pipeline)


@pytest.mark.parametrize(
    "block",
    [np.ones((2, LANES), np.float32), np.ones((2, 2 * LANES))[:, ::2], np.ones((LANES, 2)).T],
)
def test_vector_instructions_refuse_arrays_of_another_type_or_layout(block):
    largest = njit(lambda block, offsets: largest_sum(block, 1, offsets))
    assert largest(np.ascontiguousarray(block, float), np.arange(float(LANES))) == LANES
    with pytest.raises(TypingError):
        largest(block, np.arange(float(LANES)))
