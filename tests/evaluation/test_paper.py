import numpy as np
import pandas as pd
import pytest
from scipy import stats

from q2_clawback.evaluation import paper, protocol
from tests.support.made_up import (
    ALPHA,
    BETA,
    GAMMA,
    cross_validated,
    random_dna,
    reference_of,
    twin_samples,
    twins,
)
from tests.support.oracles import series_of

SAMPLES, HABITATS = twin_samples(gut=(800, 200, 1000), soil=(100, 900, 1000))


def means(found, metric="error_rate", level=3):
    at_level = found.scores[found.scores["level"] == level]
    return at_level.groupby(["habitat", "weighting"])[metric].mean().to_dict()


@pytest.fixture(scope="module")
def two_habitats():
    return cross_validated(twins(), SAMPLES, HABITATS)


def test_every_weighting_has_the_error_that_its_prior_implies(two_habitats):
    # Uniform and average weights leave the twins under 0.7, so their names stop at the genus.
    errors = {"uniform": (0.5, 0.5), "average": (0.5, 0.5), "bespoke": (0.1, 0.05)}
    expected = {
        (h, w): error for w, both in errors.items() for h, error in zip(("gut", "soil"), both)
    }
    expected |= {("gut", "soil"): 0.4, ("soil", "gut"): 0.45}
    assert means(two_habitats) == pytest.approx(expected)
    wrong = {key: 0 if key[1] in ("uniform", "average") else e for key, e in expected.items()}
    assert means(two_habitats, "wrong_rate") == pytest.approx(wrong)
    assert set(means(two_habitats, level=2).values()) == {0}
    assert len(two_habitats.scores) == 8 * 5 * 3


def test_distances_taxa_and_confusion_of_the_worked_example(two_habitats):
    distances = two_habitats.distances.query("habitat == 'gut'").groupby("weighting")["distance"]
    weights = {
        "bespoke": (8, 2, 10),
        "soil": (1, 9, 10),
        "average": (9, 11, 20),
        "uniform": (1, 1, 1),
    }
    assert distances.mean().to_dict() == pytest.approx(
        {name: stats.entropy(weights["bespoke"], one) for name, one in weights.items()}, abs=1e-5
    )
    taxa = two_habitats.taxa.query("habitat == 'gut' and fold == 2").set_index("taxon")
    assert taxa[["reads", "uniform_error", "bespoke_error"]].T.to_dict("list") == {
        ALPHA: [800, 1, 0],
        BETA: [200, 1, 1],
        GAMMA: [1000, 0, 0],
    }
    assert np.exp(two_habitats.habitats["confusion_index"]).tolist() == pytest.approx(
        [2 * 0.4 * 0.1, 2 * 0.05 * 0.45], rel=1e-4
    )


def test_one_habitat_has_only_uniform_and_bespoke_weights():
    found = cross_validated(twins(), twin_samples(gut=(800, 200, 1000))[0], confidence=0.9)
    assert means(found) == {("all samples", "uniform"): 0.5, ("all samples", "bespoke"): 0.5}


@pytest.fixture
def spy(monkeypatch):
    """Records the training ids, the reads and the weights of each fold's classifier."""
    folds, classify = [], paper.classify_test_sequences

    def spy_on_classify(training, test, weightings, *rest):
        sets = [*map(series_of, weightings.values())]
        folds.append(
            {"training": set(training.sequences.ids), "reads": test.sequences, "weightings": sets}
        )
        return classify(training, test, weightings, *rest)

    monkeypatch.setattr(paper, "classify_test_sequences", spy_on_classify)
    return folds


def unrelated(taxa, sequences):
    return reference_of(
        {f"k; s{t}": [random_dna([t, n]) for n in range(sequences)] for t in range(taxa)}
    )


def test_no_classifier_sees_a_sequence_that_it_is_tested_on(spy):
    reference = unrelated(20, 5)
    samples = {f"s{number}": dict.fromkeys(reference.taxa, 10) for number in range(5)}
    found = cross_validated(reference, samples, confidence=None)
    for fold in spy:
        assert fold["training"] == set(reference.sequences.ids) - set(fold["reads"].ids)
    assert sorted(i for fold in spy for i in fold["reads"].ids) == sorted(reference.sequences.ids)
    # Unrelated sequences can be named only by having been seen.
    assert min(means(found, level=2).values()) > 0.8


@pytest.mark.parametrize("grouped", [False, True])
def test_no_weights_see_a_sample_or_group_that_they_are_tested_on(spy, grouped):
    # Each sample, or each subject in both its habitats, has a taxon of its own.
    reference = unrelated(20, 5)
    owner = {f"s{number}": number // 2 if grouped else number for number in range(20)}
    samples = {sample: {f"k; s{taxon}": 10} for sample, taxon in owner.items()}
    habitats = {sample: ("gut", "skin")[number % 2] for number, sample in enumerate(owner)}
    groups = {sample: str(subject) for sample, subject in owner.items()} if grouped else None
    found = cross_validated(reference, samples, habitats, groups)
    everything = {f"k; s{taxon}" for taxon in owner.values()}
    for number, fold in enumerate(spy, start=1):
        tested = set(found.taxa["taxon"][found.taxa["fold"] == number])
        _, average, *own = (set(one.index[one > 1e-6]) for one in fold["weightings"])
        assert len(tested) == len(everything) / 5
        assert average == set.union(*own) == everything - tested


def test_a_taxon_missing_from_one_side_is_mapped_to_the_nearest(spy):
    rare = "k__K; g__H; s__rare"
    reference = reference_of(
        {ALPHA: [random_dna(1)] * 5, GAMMA: [random_dna(2)] * 5, rare: [random_dna(2)[:-3]]}
    )
    found = cross_validated(reference, {f"s{n}": {ALPHA: 70, rare: 30} for n in range(5)})
    [(number, fold)] = [(n, f) for n, f in enumerate(spy, start=1) if "r10" not in f["training"]]
    assert fold["weightings"][-1].to_dict() == pytest.approx({ALPHA: 0.7, GAMMA: 0.3}, abs=1e-5)
    # There the right call is the genus, so naming the species that it resembles is false.
    species = found.scores.query("level == 3 and weighting == 'bespoke'").set_index("fold")
    assert species.loc[number, "wrong_rate"] == pytest.approx(0.3)
    # In the other folds its reads are made of gamma's sequence, which says nothing about it.
    assert all(set(f["reads"].ids) & {f"r{n}" for n in range(5, 10)} for f in spy if f is not fold)
    untested = found.taxa[found.taxa["bespoke_error"].isna()]
    assert untested["taxon"].tolist() == [rare] * 4


def test_read_length_hides_what_lies_beyond_it():
    start = random_dna(0, 60)
    reference = reference_of(
        {t: [start + random_dna(n, 60)] * 5 for n, t in ((1, ALPHA), (2, BETA))}
    )
    samples = {f"s{number}": {ALPHA: 5, BETA: 5} for number in range(5)}
    assert set(means(cross_validated(reference, samples, read_length=10**30)).values()) == {0}
    assert set(means(cross_validated(reference, samples, read_length=50)).values()) == {1}


def test_the_seed_alone_decides_the_result():
    reference = unrelated(6, 7)
    samples = {f"s{n}": dict(zip(reference.taxa, range(n + 1, 20))) for n in range(6)}
    first, again, other = (
        cross_validated(reference, samples, folds=2, confidence=None, random_seed=seed).scores
        for seed in (1, 1, 2)
    )
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)


def test_batches_of_samples_do_not_change_the_scores(two_habitats, monkeypatch):
    monkeypatch.setattr(protocol, "SAMPLES_PER_BATCH", 1)
    found = cross_validated(twins(), SAMPLES, HABITATS)
    pd.testing.assert_frame_equal(found.scores, two_habitats.scores)
