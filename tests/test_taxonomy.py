import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.taxonomy import TaxonTree, locate, truncate

# "a-" and "a b" sort between "a" and "a;", which is what separates a lineage in plain text order.
lineages = st.lists(st.sampled_from(["a", "a-", "a b", "b"]), min_size=1, max_size=4).map(tuple)


@given(st.lists(lineages, min_size=1, max_size=30, unique=True))
def test_shared_depth_is_the_length_of_the_common_prefix(taxa):
    tree = TaxonTree(["; ".join(lineage) for lineage in taxa])
    ordered = [taxa[position] for position in tree.order]
    for index, own in enumerate(ordered):
        expected = [
            sum(own[:depth] == other[:depth] for depth in range(1, min(len(own), len(other)) + 1))
            for other in ordered
        ]
        found = tree.shared_depth(np.full(len(tree), index), np.arange(len(tree)))
        assert found.tolist() == expected


def test_an_exact_label_wins_over_another_spelling():
    among = ["a; b", "a;b", "a; c"]
    assert locate(["a;b", "a; b", "a;c", " a ;c; ", "a"], among).tolist() == [1, 0, 2, 2, -1]


def test_truncation_keeps_the_spelling():
    assert [truncate("a; b;c", depth) for depth in range(4)] == [
        "Unassigned",
        "a",
        "a; b",
        "a; b;c",
    ]
