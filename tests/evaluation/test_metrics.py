import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from q2_clawback.evaluation.metrics import aggregate_samples, score_samples, verdicts_on

LABELS = [
    "k__A; g__B; s__c",
    "k__A; g__B; s__d",
    "k__A; g__B; s__",
    "k__A; g__B_2; s__c",
    "k__Z; g__Y; s__x",
    "k__A; g__B",
    "k__A",
    "Unassigned",
]


def scored(expected, observed, reads):
    (verdicts,) = verdicts_on(expected, [observed], 3)
    return score_samples(verdicts, sparse.csr_matrix(np.array(reads, float)))


@pytest.mark.parametrize(
    ("expected", "observed", "errors", "wrong"),
    [
        ("a; b; c", "a; b; c", [0, 0, 0], [0, 0, 0]),
        ("a; b; c", "a;b;c", [0, 0, 0], [0, 0, 0]),
        ("a; b; c", "a; b; d", [0, 0, 1], [0, 0, 1]),
        ("a; b; c", "a; d; c", [0, 1, 1], [0, 1, 1]),
        ("a; b; c", "a; d", [0, 1, 1], [0, 1, 1]),
        ("a; b; c", "a", [0, 1, 1], [0, 0, 0]),
        ("a; b; cd", "a; b; c", [0, 0, 1], [0, 0, 1]),
        ("a; b; c", "Unassigned", [1, 1, 1], [0, 0, 0]),
        ("a; b", "a; b", [0, 0, 0], [0, 0, 0]),
        ("a; b", "a; b; d", [0, 0, 1], [0, 0, 1]),
        ("a; b", "a", [0, 1, 1], [0, 0, 0]),
        ("Unassigned", "Unassigned", [0, 0, 0], [0, 0, 0]),
        ("Unassigned", "a", [1, 1, 1], [1, 1, 1]),
    ],
)
def test_a_call_is_right_only_if_it_stops_where_expected(expected, observed, errors, wrong):
    scores = scored([expected], [observed], [[7]])
    assert scores["error_rate"].tolist() == errors
    assert scores["wrong_rate"].tolist() == wrong


@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1))
def test_metrics_agree_with_q2_quality_control(seed):
    from q2_quality_control._evaluate_taxonomy import _compute_prf
    from q2_quality_control._utilities import _compute_per_level_accuracy, _drop_nans_zeros

    rng = np.random.default_rng(seed)
    expected = ["k__A; g__B; s__c", "k__Z; g__Y; s__x", *rng.choice(LABELS, 12)]
    observed = ["k__A; g__B; s__d", "k__Z; g__Y; s__x", *rng.choice(LABELS, 12)]
    reads = rng.integers(1, 50, (14, 3)) * (rng.random((14, 3)) < 0.6)
    reads[:2] += 1
    ours = scored(expected, observed, reads).set_index(["sample", "level"])

    def composition(labels):
        table = pd.DataFrame(reads, columns=["0", "1", "2"]).groupby(np.array(labels)).sum().T
        return _drop_nans_zeros(table.div(table.sum(axis=1), axis=0))

    theirs, _ = _compute_per_level_accuracy(composition(expected), composition(observed), None, 3)
    assert len(theirs) == len(ours)
    for _, row in theirs.iterrows():
        sample, level = int(row["sample"]), row["level"]
        _, recall, f_measure = _compute_prf(expected, observed, range(3), reads[:, sample])
        found = ours.loc[sample, level][["error_rate", "f_measure", "bray_curtis", "tar", "tdr"]]
        assert found.tolist() == pytest.approx(
            [1 - recall[level], f_measure[level], row["Bray-Curtis"], row["TAR"], row["TDR"]]
        )


def test_samples_are_aggregated_as_the_paper_says():
    # The second sequence is always misnamed: 50%, 10% and 100% of the three samples' reads.
    scores = scored(
        ["a; b; c", "a; b; d"], ["a; b; c", "a; b; e"], [[500, 2700, 0], [500, 300, 999]]
    )
    species = aggregate_samples(scores, ["level"]).set_index("level").loc[3]
    assert species.to_dict() == pytest.approx(
        {
            "error_rate": 1799 / 4999,
            "wrong_rate": 1799 / 4999,
            "f_measure": 3200 / 4999,
            "bray_curtis": (0.5 + 0.1) / 2,
            "tar": (0.5 + 0.5 + 0) / 3,
            "tdr": (0.5 + 0.5 + 0) / 3,
        }
    )


def test_bray_curtis_is_missing_when_every_sample_is_shallow():
    scores = aggregate_samples(scored(["a; b; c"], ["a; b; d"], [[10, 999]]), ["level"])
    assert scores["bray_curtis"].isna().all()
    assert scores["error_rate"].tolist() == [0, 0, 1]
