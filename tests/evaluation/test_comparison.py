from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.evaluation.comparison import compare

# Each variant's reads, baseline call and weighted call.
CALLS = {
    "same": (1000, "f__E; g__Esch; s__coli", "f__E;g__Esch;s__coli"),
    "overruled": (3, "f__E; g__Salm; s__enterica", "f__E; g__Esch; s__coli"),
    "deeper": (200, "f__B; g__Bact; s__", "f__B; g__Bact; s__ovatus"),
    "shallower": (40, "f__B; g__Bact; s__ovatus", "f__B"),
    "padded": (7, "f__B", "f__B; g__; s__"),
    "rescued": (50, "Unassigned", "f__E"),
}


def frame(labels):
    return pd.DataFrame({"Taxon": pd.Series(labels, dtype=object)})


@pytest.fixture(scope="module")
def worked():
    reads, before, after = ({name: row[at] for name, row in CALLS.items()} for at in range(3))
    weighted = frame(after).assign(Confidence=["0.9", "0.8", "-1", "0.7", "1", "1"])
    return compare(frame(before), weighted[::-1], pd.Series({**reads, "stray": 5}))


def test_changed_calls_come_most_abundant_first(worked):
    assert worked.changed[["variant", "reads", "change", "rank"]].to_numpy().tolist() == [
        ["deeper", 200, "Deeper", "Species"],
        ["rescued", 50, "Deeper", "Family"],
        ["shallower", 40, "Shallower", "Genus"],
        ["padded", 7, "Empty ranks only", "Genus"],
        ["overruled", 3, "Different", "Genus"],
    ]
    assert worked.changed["weighted_confidence"].fillna(0).tolist() == [0, 1, 0.7, 1, 0.8]
    assert worked.unclassified_reads == 5


def test_reads_by_rank(worked):
    outcomes = ["Same", "Deeper", "Shallower", "Different", "Unnamed"]
    assert worked.by_rank["reads"].unstack()[outcomes].T.to_dict("list") == {
        "Family": [1250, 50, 0, 0, 0],
        "Genus": [1200, 0, 40, 3, 57],
        "Species": [1000, 200, 40, 3, 57],
    }


def test_names_show_what_they_lost_and_to_whom(worked):
    columns = ["baseline_reads", "weighted_reads", "lost_reads", "became"]
    species = worked.taxa[worked.taxa["rank"] == "Species"].set_index("name")
    assert species[columns].T.to_dict("list") == {
        "Salm enterica": [3, 0, 3, "Esch coli"],
        "Esch coli": [1000, 1003, 0, ""],
        "Bact ovatus": [40, 200, 40, "B"],
    }


lineage = st.lists(st.sampled_from("ab"), max_size=8).map(tuple)


@given(st.lists(st.tuples(lineage, lineage), min_size=1, max_size=12))
def test_tallies_equal_a_count_by_hand_at_any_depth(pairs):
    before, after = (frame([";".join(p[at]) or "Unassigned" for p in pairs]) for at in (0, 1))
    result = compare(before, after)
    expected = Counter()
    for old, new in pairs:
        for depth in range(1, max(len(old), len(new)) + 1):
            if min(len(old), len(new)) >= depth:
                outcome = "Same" if old[:depth] == new[:depth] else "Different"
            else:
                outcome = "Deeper" if len(new) >= depth else "Shallower"
            expected[f"Level {depth}", outcome] += 1
    found = result.by_rank["variants"].drop("Unnamed", level=1)
    assert found[found > 0].to_dict() == expected
    assert len(result.changed) == sum(old != new for old, new in pairs)


def test_only_shared_variants_are_compared():
    result = compare(frame({"a": "x", "b": "x", "c": "x"}), frame({"a": "y", "d": "x"}))
    assert (result.only_baseline, result.only_weighted, len(result.changed)) == (2, 1, 1)


def test_refuses_inputs_that_share_no_variant():
    with pytest.raises(ValueError, match=r"no variant in common.*'a'.*'b'"):
        compare(frame({"a": "x"}), frame({"b": "x"}))
    with pytest.raises(ValueError, match=r"has reads in the samples.*'ACGT'"):
        compare(frame({"a": "x"}), frame({"a": "y"}), pd.Series({"ACGT": 5}))
