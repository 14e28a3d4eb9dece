import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from q2_clawback.counts import Counts
from q2_clawback.evaluation.design import fold_samples


def split(habitats=None, groups=None, folds=3, seed=0, reads=None):
    reads = [1] * len(habitats or groups) if reads is None else reads
    names = np.array([f"s{number:03}" for number in range(len(reads))], object)
    counts = Counts(np.array(["taxon"], object), names, sparse.csr_matrix([reads], dtype=float))
    habitats, groups = (c and pd.Series(c, names[: len(c)]) for c in (habitats, groups))
    return fold_samples(counts, habitats, groups, folds, seed)


@given(st.lists(st.integers(3, 12), min_size=1, max_size=4), st.integers(0, 1000))
def test_each_habitat_is_dealt_evenly_to_the_folds(sizes, seed):
    design = split([f"h{h}" for h, size in enumerate(sizes) for _ in range(size)], seed=seed)
    for habitat in range(len(sizes)):
        tested = np.bincount(design.fold_of[design.habitat_of == habitat], minlength=4)[1:]
        assert np.ptp(tested) <= 1


@given(st.integers(0, 1000))
def test_a_group_is_tested_in_one_fold_for_all_its_habitats(seed):
    rng = np.random.default_rng(seed)
    habitats = [habitat for habitat in ("gut", "skin", "mouth") for _ in range(12)]
    groups = [f"g{g}" for _ in range(3) for g in np.repeat(rng.permutation(8)[:4], [6, 3, 2, 1])]
    design = split(habitats, groups, seed=seed)
    assert (pd.Series(design.fold_of).groupby(np.array(groups)).nunique() == 1).all()
    assert (pd.Series(design.fold_of).groupby(np.array(habitats)).nunique() == 3).all()


def test_the_seed_decides_the_folds_and_the_order_of_samples_does_not():
    first = split(reads=[1] * 30)
    backwards = fold_samples(first.counts.take_samples(np.arange(30)[::-1]), None, None, 3, 0)
    assert list(backwards.counts.samples) == list(first.counts.samples)
    assert (backwards.fold_of == first.fold_of).all()
    assert (split(reads=[1] * 30, seed=1).fold_of != first.fold_of).any()


def test_empty_samples_and_blank_habitats_are_left_out_and_counted():
    design = split(["gut", np.nan, "gut", "gut", "gut"], reads=[1, 1, 0, 1, 1, 0])
    assert list(design.counts.samples) == ["s000", "s003", "s004"]
    assert (design.empty_samples, design.samples_without_habitat) == (2, 1)


def test_numbers_name_habitats_as_they_were_typed():
    assert split([10317.0] * 3 + [2.5] * 3).habitats == ["10317", "2.5"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reads": [0, 0, 0]}, "no reads"),
        ({"reads": [1, 1, 0]}, "3 samples with reads, but the table has 2. Set --p-folds to 2"),
        ({"habitats": list("aaabbc")}, r"2 of the 3 habitats have fewer: 'c \(1\)', 'b \(2\)'"),
        ({"groups": list("aabb")}, "at least 3 groups"),
        ({"habitats": list("aaa"), "reads": [1] * 4}, "1 of the table's 4 .* habitats .* 's003'"),
        ({"groups": list("abc"), "reads": [1] * 4}, "not in the groups metadata"),
        ({"groups": [*"abc", np.nan]}, "no value in the groups column: 's003'"),
        ({"habitats": [np.nan] * 3}, "blank for every sample"),
        ({"habitats": [str(number) for number in range(101)]}, "101 values.* limit is 100"),
        ({"habitats": ["average"] * 3}, "'average' to name a weighting"),
        ({"habitats": ["gut", "Gut", "gut"]}, "differ only in case: 'gut', 'Gut'"),
        # Three subjects, each sharing a habitat with each other one, cannot go into two folds.
        ({"habitats": list("xxyyzz"), "groups": list("abbcca"), "folds": 2}, "Use fewer folds"),
    ],
)
def test_samples_that_cannot_be_split_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        split(**arguments)
