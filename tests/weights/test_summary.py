import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.weights import summary as summaries
from q2_clawback.weights.summary import concentration
from tests.support.oracles import class_weights

TAXA = ["g__A; s__x", "g__A; s__y", "g__B; s__x", "g__B; s__"]


def summarize(sets):
    return summaries.summarize({name: class_weights(one) for name, one in sets.items()})


def test_concentration_of_a_worked_example():
    found = concentration(np.array([0.125, 0.5, 0.25, 0.125]))
    assert found == pytest.approx((4, 2, 0.5, 2**1.75, 1, 4, 0.25))


@pytest.mark.parametrize(
    ("shares", "at_offset"),
    [([0.6, 0.3, 0.1], 0), ([0.6, 0.3, 0.1 - 2.5e-7, 2.5e-7], 1), ([1, 0, 0], 2), ([0.25] * 4, 4)],
)
def test_taxa_with_only_the_offset(shares, at_offset):
    assert concentration(np.array(shares)).at_offset == at_offset


def test_ranks_are_summed_by_lineage_heaviest_first():
    genus, species = summarize({"one": pd.Series([1, 2, 3, 4], TAXA)}).by_rank
    assert (genus.title, genus.names) == ("Genus", ["B", "A"])
    assert genus.weights[:, 0] == pytest.approx([0.7, 0.3])
    assert species.names == ["B, unnamed", "B x", "A y", "A x"]


def test_sets_are_aligned_by_label_whatever_their_order_and_spacing():
    first = pd.Series([0.5, 0.0, 0.5, 0.0], TAXA)
    second = pd.Series({"g__C;s__x": 0.1, "g__B;s__x": 0.5, "g__A;s__y": 0.4})
    summary = summarize({"first": first, "second": second})
    assert summary.distances.loc["first", "second"].tolist() == pytest.approx([0.1, 0.5])
    assert (summary.shared_taxa, summary.taxa) == (2, 5)


@given(st.lists(st.lists(st.integers(1, 99), min_size=4, max_size=4), min_size=2, max_size=4))
def test_distance_is_the_weight_not_shared_and_grows_with_depth(counts):
    sets = {str(at): pd.Series(row, TAXA) / sum(row) for at, row in enumerate(counts)}
    for (one, other), (genus, species) in summarize(sets).distances.iterrows():
        assert species == pytest.approx(1 - np.minimum(sets[one], sets[other]).sum(), abs=1e-9)
        assert genus <= species + 1e-9
