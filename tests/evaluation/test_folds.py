import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.evaluation.folds import fold_sequences, nearest_taxa, stratify
from tests.support.made_up import mutated, random_dna, reference_of

ONE, TWO, THREE = (random_dna(seed) for seed in (1, 2, 3))


def test_a_small_taxon_joins_the_large_one_that_it_resembles():
    like_two = mutated(TWO, 2, np.random.default_rng(0))
    reference = reference_of({"a; 1": [ONE] * 3, "a; small": [like_two] * 2, "b; 2": [TWO] * 4})
    assert stratify(reference, 3).tolist() == [0] * 3 + [1] * 6


def test_votes_count_by_their_confidence():
    # Two votes split three ways are worth less than one sure vote.
    triplets = {f"a; {name}": [ONE] for name in "xyz"}
    reference = reference_of({**triplets, "b; 2": [TWO], "a; missing": [ONE, ONE, TWO]})
    nearest = nearest_taxa(reference, np.arange(5) > 0, reference.take(np.arange(4)))
    assert nearest.tolist() == [-1, 1, 2, 3, 3]


def test_sequences_that_cannot_be_classified_have_no_vote():
    reference = reference_of({"a; 1": [ONE], "b; 2": [TWO], "b; missing": ["NNN", "NNN", TWO]})
    assert nearest_taxa(reference, np.ones(3, bool), reference.take(np.arange(2)))[2] == 1


@given(st.lists(st.integers(5, 23), min_size=1, max_size=6), st.integers(0, 1000))
def test_every_stratum_is_dealt_evenly(sizes, seed):
    rng = np.random.default_rng(seed)
    strata = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    fold_of = fold_sequences(strata, 5, rng)
    for stratum in range(len(sizes)):
        assert np.ptp(np.bincount(fold_of[strata == stratum], minlength=6)[1:]) <= 1


def test_a_reference_without_a_large_taxon_is_refused():
    with pytest.raises(ValueError, match=r"too small to stratify.* has 2.* Set --p-folds to 2"):
        stratify(reference_of({"a; 1": [ONE, TWO], "a; 2": [THREE]}), 5)
