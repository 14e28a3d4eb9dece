"""The default names and their evidence, through the classify action."""

import pandas as pd
import pytest
import qiime2
import qiime2.plugin.util
from hypothesis import given, settings
from hypothesis import strategies as st
from q2_types.feature_data import TSVTaxonomyFormat
from qiime2 import Artifact

from benchmarks.pooled import load_reference
from q2_clawback.plugin.calls_table import ClawbackCalls
from tests.support.made_up import random_dna
from tests.support.oracles import (
    CASES,
    frame_of,
    read_case,
    reference_artifacts,
    reverse_complement,
    sequences_artifact,
    weights_artifact,
)

TAXA = read_case("ties-taxonomy.tsv").Taxon
GEMINA = TAXA["t1"].rpartition(";")[0]
READS = dict(
    zip(["tied", "exact", "novel"], (CASES / "ties-reads.fasta").read_text().split()[1::2])
)
FORCED = pd.Series([0.9, 1e-7, 1e-7, 1e-7, 0.1], TAXA)


@pytest.fixture(scope="module")
def reference():
    return {
        "reference_sequences": Artifact.import_data(
            "FeatureData[Sequence]", str(CASES / "ties-reference.fasta")
        ),
        "reference_taxonomy": Artifact.import_data(
            "FeatureData[Taxonomy]", str(CASES / "ties-taxonomy.tsv")
        ),
    }


@pytest.fixture
def classify(clawback, reference):
    def run(reads=READS, **options):
        source = {} if "classifier" in options else reference
        (result,) = clawback.classify(
            sequences_artifact(reads.items()), **source, evidence=True, **options
        )
        return result.view(qiime2.Metadata).to_dataframe()

    return run


def test_each_name_comes_with_its_reason(classify):
    found = classify({**READS, "stray": random_dna(0, 150)})
    assert list(found) == [
        "Taxon",
        "Confidence",
        "Identity",
        "Nearest",
        "Basis",
        "Candidates",
        "Unweighted",
    ]
    assert found.Taxon[["tied", "exact", "stray"]].tolist() == [GEMINA, TAXA["long"], "Unassigned"]
    assert "s__" not in found.Taxon["novel"]
    assert TAXA["long"].startswith(found.Taxon["novel"])
    assert found.Basis.tolist() == ["ambiguous", "sequence", "novel", "off-target"]
    assert found.Identity[:3].astype(float).tolist() == [1, 1, 0.92]
    assert found.Nearest[:3].tolist() == ["t1", "long", "long"]
    assert found.Candidates["tied"] == "s__Gemina prima, s__Gemina secunda, s__Gemina tertia"
    assert found.loc["stray", ["Identity", "Nearest", "Candidates"]].isna().all()
    assert found.Unweighted.equals(found.Taxon)


def test_forced_weights_decide_a_tie_only_on_request(classify):
    shared, decided = (
        classify(class_weight=weights_artifact(FORCED), ties=ties) for ties in ("auto", "weights")
    )
    assert shared.Taxon[:2].tolist() == [GEMINA, TAXA["long"]]
    assert decided.loc["tied", ["Taxon", "Basis", "Unweighted"]].tolist() == [
        TAXA["t1"],
        "weights",
        GEMINA,
    ]


def test_a_classifier_shares_ties_and_sets_strays_aside_unless_stock_calls_are_asked_for(
    clawback, classify, reference
):
    (classifier,) = clawback.fit_classifier(**reference, class_weight=weights_artifact(FORCED))
    reads = {**READS, "stray": "AG" * 75}
    auto = classify(reads, classifier=classifier)
    assert auto.Taxon[["tied", "stray"]].tolist() == [GEMINA, "Unassigned"]
    assert float(auto.Confidence["tied"]) == pytest.approx(1)
    stock = classify(reads, classifier=classifier, method="naive-bayes")
    assert stock.loc["tied", ["Taxon", "Basis", "Unweighted"]].tolist() == [
        TAXA["t1"],
        "weights",
        GEMINA,
    ]
    assert stock.Taxon["stray"] != "Unassigned"


def test_naive_bayes_from_a_reference_also_shows_the_nearest_sequence(classify):
    exact = classify(method="naive-bayes").loc["exact"]
    assert (exact.Taxon, exact.Nearest) == (TAXA["near"], "long")


def test_both_is_another_name_for_auto(classify):
    turned = {name: reverse_complement(read) for name, read in READS.items()}
    pd.testing.assert_frame_equal(classify(turned, read_orientation="both"), classify())


def test_a_long_list_of_candidates_ends_in_a_count(clawback):
    frame = pd.DataFrame({"taxon": [f"g__Gemina; s__e{n:02}" for n in range(62)]}).rename(str)
    reference = reference_artifacts(frame.assign(sequence=READS["tied"]))
    (result,) = clawback.classify(
        sequences_artifact([("a", READS["tied"])]), **reference, evidence=True
    )
    listed = result.view(pd.DataFrame).Candidates["a"].split(", ")
    assert listed == [*(f"g__Gemina s__e{n:02}" for n in range(50)), "and 12 more"]


def test_mostly_off_target_reads_are_refused(classify):
    reads = {**READS, **{f"stray{n}": random_dna(n, 150) for n in range(4)}}
    with pytest.raises(ValueError, match=r"57\.1% of the reads \(4 of 7\).*stray0.*max-unmatched"):
        classify(reads)
    assert classify(reads, max_unmatched=0.6).Basis.value_counts()["off-target"] == 4


def test_fungal_reads_are_refused_by_a_16s_reference(clawback, data):
    reads = Artifact.import_data("FeatureData[Sequence]", str(data / "mocks/mock-9/seqs.fasta"))
    with pytest.raises(ValueError, match="unlike anything in the reference"):
        clawback.classify(
            reads, **reference_artifacts(frame_of(load_reference("gtdb89-v4")).rename(str))
        )


@pytest.mark.parametrize("method", ["auto", "naive-bayes"])
def test_a_genome_among_the_reads_is_refused(classify, method):
    with pytest.raises(ValueError, match=r"1 of the 4 reads are longer than 20,000 nt: 'genome'"):
        classify({**READS, "genome": "ACGT" * 5001}, method=method)


def test_q2_taxa_takes_the_evidence(clawback, reference):
    from qiime2.plugins import taxa

    (result,) = clawback.classify(sequences_artifact(READS.items()), **reference, evidence=True)
    table = Artifact.import_data("FeatureTable[Frequency]", read_case("ties-samples.tsv").T)
    (genera,) = taxa.actions.collapse(table, result, 6)
    assert genera.view(pd.DataFrame).sum().max() == 900


@settings(max_examples=10)
@given(
    st.lists(
        st.tuples(st.text('ab;" \xe9', max_size=5), st.floats(0, 1) | st.just(float("nan"))),
        min_size=1,
    )
)
def test_calls_are_saved_as_q2_types_saves_them(clawback, rows):
    frame = (
        pd.DataFrame(rows, columns=["Taxon", "Identity"])
        .rename('"{}'.format)
        .rename_axis("Feature ID")
    )
    ours, stock = (
        qiime2.plugin.util.transform(kind(frame), to_type=TSVTaxonomyFormat)
        for kind in (ClawbackCalls, pd.DataFrame)
    )
    assert ours.path.read_bytes() == stock.path.read_bytes()
