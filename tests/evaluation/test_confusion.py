import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import HashingVectorizer

from q2_clawback.evaluation import confusion
from tests.support.made_up import mutated, random_dna, reference_of
from tests.support.oracles import class_weights

TAXA = ["a; b; c", "a; b; d", "a; e; f", "g; h; i", "a; b", "a;b;c"]


def confusion_indices(reference, sets, *rest, **options):
    return confusion.confusion_indices(reference, [*map(class_weights, sets)], *rest, **options)


def brute_force(reference, weights):
    vectorizer = HashingVectorizer(
        analyzer="char_wb", ngram_range=(7, 7), n_features=8192, alternate_sign=False, norm=None
    )
    kmers = vectorizer.transform([one for _, one in reference.sequences.records()])
    kmers = kmers[:, np.unique(kmers.indices)].toarray()
    labels = [reference.taxa[taxon] for taxon in reference.taxon_of]
    shares = [weights[label] / weights.sum() / labels.count(label) for label in labels]
    total = 0
    for i, j in np.argwhere(cdist(kmers, kmers, "braycurtis") < 0.25):
        one, other = (labels[k].replace(" ", "").split(";") for k in (i, j))
        shared = max(d for d in range(min(len(one), len(other)) + 1) if one[:d] == other[:d])
        total += shares[i] * shares[j] * (max(len(one), len(other)) - shared)
    return total


def test_worked_example():
    shared = random_dna(1)
    reference = reference_of(
        {"a; b; c": [shared, random_dna(2)], "a; b; d": [shared], "x; y; z": [shared]}
    )
    weights = pd.Series({"x; y; z": 0.1, "a; b; c": 0.6, "a; b; d": 0.3})
    expected = 2 * (0.3 * 0.3 * 1 + 0.3 * 0.1 * 3 + 0.3 * 0.1 * 3)
    assert confusion_indices(reference, [weights]) == pytest.approx([np.log(expected)])


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.sampled_from([30, 120, 400]))
def test_small_references_match_the_sum_over_all_pairs(seed, length):
    rng = np.random.default_rng(seed)
    # Repeats give k-mer counts above one, and the changes put pairs on both sides of the limit.
    ancestor = random_dna(seed, length) + "ACN" * 6
    reference = reference_of(
        {
            taxon: [
                mutated(ancestor, rng.integers(length // 25 + 2), rng)[rng.integers(8) :]
                for _ in range(rng.integers(1, 7))
            ]
            for taxon in TAXA
        }
    )
    weights = [pd.Series(rng.random(len(TAXA)), TAXA[::-1]) for _ in range(2)]
    expected = [brute_force(reference, one) for one in weights]
    assert np.exp(confusion_indices(reference, weights)) == pytest.approx(expected)


def test_unlike_sequences_cannot_be_confused():
    reference = reference_of({"a; b": [random_dna(1)] * 2, "a; c": [random_dna(2), "ACG"]})
    assert confusion_indices(reference, [pd.Series(0.5, reference.taxa.labels)]) == [-np.inf]


def test_large_references_are_sampled_without_bias_and_with_a_seed():
    rng = np.random.default_rng(0)
    ancestor = random_dna(0)
    reference = reference_of(
        {
            f"a; {taxon % 5}; {taxon}": [mutated(ancestor, 2, rng) for _ in range(1 + taxon % 20)]
            for taxon in range(60)
        }
    )
    weights = pd.Series(rng.lognormal(0, 3, 60), reference.taxa.labels)
    estimates = [
        confusion_indices(reference, [weights], seed, most_letters=120 * 150)[0]
        for seed in [0, *range(60)]
    ]
    assert estimates[0] == estimates[1] != estimates[2]
    assert np.exp(estimates).mean() == pytest.approx(brute_force(reference, weights), rel=0.05)
