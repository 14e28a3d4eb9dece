"""generate-class-weights and sequence-variants-from-samples, on the worked example."""

import biom
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from q2_types.feature_data import DNAIterator

from q2_clawback import generate_class_weights, sequence_variants_from_samples
from q2_clawback.plugin.example_data import taxonomy_artifact
from tests.support.oracles import (
    case_reference,
    read_case,
    sequences_artifact,
    table_artifact,
    weights_of,
)

TAXA = list(read_case("taxonomy.tsv").Taxon)
SAMPLES = read_case("samples.tsv")
CLASSIFIED = read_case("classification.tsv").Taxon


def smoothed(shares, unobserved=1e-6):
    return pytest.approx((1 - unobserved) * np.array(shares) + unobserved / len(shares), rel=1e-12)


@pytest.fixture
def weigh(clawback):
    def run(samples=SAMPLES, classified=CLASSIFIED, reference=None, **parameters):
        (weights,) = clawback.generate_class_weights(
            **(reference or case_reference()),
            samples=table_artifact(samples),
            taxonomy_classification=taxonomy_artifact(classified),
            **parameters,
        )
        return weights_of(weights)

    return run


def test_worked_example(weigh):
    weights = weigh()
    assert list(weights.index) == TAXA
    assert weights.to_numpy() == smoothed([0.6, 0.3, 0.1, 0])
    assert weigh(normalise=True).to_numpy() == smoothed([1 / 3, 1 / 6, 1 / 2, 0])


@pytest.mark.parametrize("allow", [False, True])
def test_nothing_to_weigh_is_refused(weigh, allow):
    with pytest.raises(ValueError, match="has no reads"):
        weigh(SAMPLES * 0, allow_weight_outside_reference=allow)
    with pytest.raises(ValueError, match="No read was classified" if allow else "does not match"):
        weigh(classified=CLASSIFIED + "x", allow_weight_outside_reference=allow)


@pytest.mark.parametrize("unobserved", [-0.1, 1.1, float("nan")])
def test_unobserved_weight_is_a_share(weigh, unobserved):
    with pytest.raises(ValueError, match="from 0 to 1"):
        weigh(unobserved_weight=unobserved)


@pytest.mark.parametrize("unobserved", [0, 1])
def test_the_ends_of_the_range_are_valid(weigh, unobserved):
    weights = weigh(unobserved_weight=unobserved)
    assert weights.to_numpy() == smoothed([0.6, 0.3, 0.1, 0], unobserved)


def test_spacing_does_not_matter(weigh):
    tight = weigh(classified=read_case("classification-tight.tsv").Taxon)
    pd.testing.assert_series_equal(tight, weigh())


def test_truncated_names_are_refused_or_left_out(weigh):
    truncated = read_case("classification-truncated.tsv").Taxon
    with pytest.raises(ValueError, match=r"truncated: 1 .*g__Primus.*--p-confidence disable"):
        weigh(classified=truncated)
    weights = weigh(classified=truncated, allow_weight_outside_reference=True)
    assert weights.to_numpy() == smoothed([6 / 7, 0, 1 / 7, 0])


@pytest.mark.parametrize(("normalise", "shares"), [(False, [6, 0, 1]), (True, [2, 0, 3])])
def test_unassigned_reads_are_left_out(weigh, capsys, normalise, shares):
    weights = weigh(classified=CLASSIFIED.replace(TAXA[1], "Unassigned"), normalise=normalise)
    assert weights.to_numpy() == smoothed(np.array([*shares, 0]) / sum(shares))
    assert f"'Unassigned' ({1 / 6 if normalise else 0.3:.1%})" in capsys.readouterr().err


def test_sequences_without_a_taxon_are_skipped(weigh, capsys):
    weights = weigh(reference=case_reference("taxonomy-missing.tsv"))
    assert weights.to_numpy() == smoothed([0.6, 0.3, 0.1])
    assert "Skipped 1 reference sequences without a taxon: 'r4'" in capsys.readouterr().err
    unrelated = {**case_reference(), "reference_taxonomy": taxonomy_artifact(CLASSIFIED)}
    with pytest.raises(ValueError, match="4 of the 4 reference sequences have no taxon"):
        weigh(reference=unrelated)


def test_a_taxonomy_that_labels_few_sequences_is_refused(weigh):
    taxonomy = taxonomy_artifact(pd.Series(TAXA, ["r1", "r2 old", "r3 old", "r4 old"]))
    with pytest.raises(ValueError, match=r"3 of the 4 .* no taxon.*'r2'.*'r2 old'.*same release"):
        weigh(reference={**case_reference(), "reference_taxonomy": taxonomy})


def test_a_taxonomy_with_an_empty_column_is_refused():
    sequences = case_reference()["reference_sequences"].view(DNAIterator)
    taxonomy = pd.Series(np.nan, ["r1", "r2", "r3", "r4"])
    with pytest.raises(ValueError, match="Taxon column is empty for 4 of the 4"):
        generate_class_weights(taxonomy, sequences, biom.example_table, CLASSIFIED.to_frame())


def test_unclassified_features_and_impossible_counts_are_refused(weigh):
    with pytest.raises(ValueError, match="1 of 3 features in the samples are not in the class"):
        weigh(classified=CLASSIFIED[:2])
    with pytest.raises(ValueError, match="3 negative"):
        weigh(-SAMPLES)


def test_lower_case_ids_keep_their_spelling(clawback):
    (sequences,) = clawback.sequence_variants_from_samples(
        table_artifact(SAMPLES.rename(str.lower))
    )
    sequences.validate()
    assert sequences.view(pd.Series).map(str).to_dict() == {s.lower(): s for s in SAMPLES.index}


def test_hashed_ids_need_representative_sequences(clawback):
    named = dict(zip(["4f1a", "OTU_2", "3"], SAMPLES.index))
    samples = table_artifact(SAMPLES.set_axis(list(named)))
    with pytest.raises(ValueError, match=r"3 feature ids.*--i-representative-sequences"):
        clawback.sequence_variants_from_samples(samples)
    with pytest.raises(ValueError, match="2 of 3 features have no representative"):
        clawback.sequence_variants_from_samples(samples, sequences_artifact([("3", "ACGT")]))
    given = sequences_artifact(reversed(named.items()))
    (sequences,) = clawback.sequence_variants_from_samples(samples, given)
    assert sequences.view(pd.Series).map(str).to_dict() == named


REFERENCE = case_reference()
counts = st.lists(st.lists(st.integers(0, 50), min_size=4, max_size=4), min_size=3, max_size=3)


@given(counts.map(np.array).filter(np.any), st.booleans(), st.floats(0, 1))
def test_plain_python_calls_follow_the_formula_and_change_nothing(matrix, normalise, unobserved):
    table = biom.Table(matrix, SAMPLES.index, list("abcd"))
    weights = generate_class_weights(
        REFERENCE["reference_taxonomy"].view(pd.Series),
        REFERENCE["reference_sequences"].view(DNAIterator),
        table,
        CLASSIFIED.to_frame(),
        unobserved,
        normalise,
    )
    totals = (matrix / np.maximum(matrix.sum(axis=0), 1) if normalise else matrix).sum(axis=1)
    assert weights.data("Weight") == smoothed([*totals / totals.sum(), 0], unobserved)
    assert (table.matrix_data.toarray() == matrix).all()


def test_plain_python_callers_get_a_dna_iterator():
    variants = sequence_variants_from_samples(biom.Table(np.ones((1, 1)), ["acgt"], ["s"]))
    assert isinstance(variants, DNAIterator)
    assert [(dna.metadata["id"], str(dna)) for dna in variants] == [("acgt", "ACGT")]
